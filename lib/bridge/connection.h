/* SPDX-License-Identifier: MIT */
#ifndef KXS_BRIDGE_CONNECTION_H
#define KXS_BRIDGE_CONNECTION_H

#include "internal.h"
#include "settings.h"

/*
 * Makes the connected socket @fd a peer of @endpoint's socket. From then on the connection owns
 * @fd and needs nothing of the endpoint. Returns 0, or an errno and leaves @fd alone.
 */
int connection_open(struct endpoint *endpoint, const struct stream_settings *settings, int fd,
		    uint32_t serial, const struct kxs_addr *peer);

#endif
