/* SPDX-License-Identifier: MIT */
/*
 * Filter plug-ins. They are the program's code, so they run at the subscriber,
 * here: while one has subscriptions, the module passes every message up.
 */
#ifndef KXS_FILTER_H
#define KXS_FILTER_H

#include <xs/xs.h>

#include "lib/core/core.h"

int plugin_add(struct kxs_context *context, const xs_filter_t *ops);

/* Finds the plug-in that the socket's XS_FILTER names. *@ops is NULL if it names none. */
int plugin_chosen(const struct kxs_socket *socket, const xs_filter_t **ops);

int filter_subscribe(struct kxs_socket *socket, const xs_filter_t *ops, const void *topic,
		     size_t len);
int filter_unsubscribe(struct kxs_socket *socket, const xs_filter_t *ops, const void *topic,
		       size_t len);

#endif
