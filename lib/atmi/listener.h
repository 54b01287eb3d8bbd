/* SPDX-License-Identifier: MIT */
/* A server's socket: one XREP, bound to the endpoints of KXS_ATMI_BIND. */
#ifndef ATMI_LISTENER_H
#define ATMI_LISTENER_H

#include <xs/kxs.h>

#include "channel.h"

struct caller {
	uint32_t peer;
	size_t identity_len;
	uint8_t identity[KXS_IDENTITY_MAX];
};

bool listener_wanted(void);
int listener_bind(void);
/* -1 if there is no socket. */
int listener_fd(void);
bool listener_has_clients(void);
void listener_refuse_newcomers(void);
/* Waits until what was sent has been delivered, or for @timeout_ms. */
void listener_flush(int timeout_ms);
/* Closing returns at once. Finishing waits a little for the last replies to leave. */
void listener_close(void);
void listener_finish(void);

enum verdict listener_receive(struct caller *caller, struct message *message);
/* Returns 0, or -1 with errno set: ENOBUFS if the caller leaves too much unread. */
int listener_send(const struct caller *caller, const struct header *header, const void *body);

/* Names one connection of one run of this server. */
uint64_t listener_session(const struct caller *caller);

bool listener_is_connected(const struct caller *caller);
void listener_drop(const struct caller *caller);

#endif
