/* SPDX-License-Identifier: MIT */
/* User pipes: fds that are each one peer of a socket. uapi/kxs.h has their rules. */
#ifndef KXS_BRIDGE_PIPE_H
#define KXS_BRIDGE_PIPE_H

#include "internal.h"

/* Why a try or a connection ended. */
struct ending {
	enum kxs_cause cause;
	int error;
};

extern const struct ending ending_closed;

struct ending ending_from_errno(int error);

/* Returns the fd, or -1 with errno set. @serial is 0 for a bound endpoint. */
int pipe_attach(const struct endpoint *endpoint, uint32_t serial, const struct kxs_addr *peer);

/* Returns 0 or an errno. */
int pipe_start(int fd, const struct identity *peer, uint32_t flags);

/* Tells the module KXS_REPORT_*. Returns whether the socket discards this peer's input. */
bool pipe_report(int fd, uint32_t flags, uint32_t unacked_bytes);

/* Attaches, starts and watches a peer with no address or identity. Returns 0 or an errno. */
int pipe_open_anonymous(const struct endpoint *endpoint, struct watch *pipe, uint32_t events);

/* Tells the module @why, and closes @pipe if it is open. */
void pipe_end(struct loop *loop, struct watch *pipe, struct ending why);

#endif
