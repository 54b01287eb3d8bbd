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

/* Returns the fd, or -1 with errno set. This fills in the size and the cookie of @args. */
int pipe_attach(const struct endpoint *endpoint, struct kxs_attach_args *args);
/* These two return 0 or an errno, and fill in the size of @args. */
int pipe_start(int fd, const struct identity *peer, struct kxs_pipe_start_args *args);
int pipe_status(int fd, struct kxs_pipe_status *args);
/* Tells the module KXS_REPORT_*. Returns whether the socket discards this peer's input. */
bool pipe_report(int fd, uint32_t flags, uint32_t unacked_bytes);

/* Attaches, starts and watches a peer with no address or identity. Returns 0 or an errno. */
int pipe_open_anonymous(const struct endpoint *endpoint, struct watch *pipe, uint32_t events);

/* Tells the module @why, and closes @pipe if it is open. */
void pipe_end(struct loop *loop, struct watch *pipe, struct ending why);
/* The same with all of a reason, which needs KXS_FEATURE_ZEROMQ. */
void pipe_end_because(struct loop *loop, struct watch *pipe, const struct kxs_reason *reason);

#endif
