/* SPDX-License-Identifier: MIT */
/*
 * What a front end builds its API on, besides <xs/kxs_calls.h>. Handles come straight from
 * the program and are checked here. A failure is -1 or NULL, with errno set.
 */
#ifndef KXS_CORE_H
#define KXS_CORE_H

#include "objects.h"

/* Crossroads I/O and ZeroMQ agree on these numbers and this layout, so no call converts them. */
enum kxs_io_flag {
	KXS_DONTWAIT = 1,
	KXS_SNDMORE = 2
};

enum kxs_poll_event {
	KXS_POLLIN = 1,
	KXS_POLLOUT = 2,
	KXS_POLLERR = 4,
	KXS_POLLPRI = 8		/* ZeroMQ's alone, and only for an fd */
};

struct kxs_poll_item {
	void *socket;		/* if NULL, fd counts */
	int fd;
	short events;
	short revents;
} __attribute__((may_alias));

void *kxs_context_new(void);
/* Waits until each socket is closed and has lingered. After a failure it may be called again. */
int kxs_context_term(void *context);

void *kxs_socket_open(void *context, int type);
int kxs_socket_close(void *socket);

/* All that a bind or a connect can be told. */
struct kxs_endpoint_call {
	const char *text;
	bool bind;
	struct stream_profile *profile;	/* or NULL. With one, a tcp:// bind goes by its address */
	uint32_t leader;		/* as in struct kxs_endpoint_args */
};

/* Returns the module's ID of the endpoint, which the second takes with KXS_SHUTDOWN_*. */
int kxs_endpoint_add(struct kxs_socket *socket, const struct kxs_endpoint_call *call);
int kxs_endpoint_remove(struct kxs_socket *socket, uint32_t id, uint32_t flags);

/* The first two return the ID that the third takes, or 0 for inproc://. */
int kxs_bind(void *socket, const char *endpoint);
int kxs_connect(void *socket, const char *endpoint);
int kxs_shutdown(void *socket, int id);

/* The first fails with ENOTSUP on an older module. The second takes raw keys, or one in Z85. */
int kxs_keys_supported(const struct kxs_socket *socket);
int kxs_keys_set(const struct kxs_socket *socket, int option, const void *value, size_t len);

/* These return the size of the part, even if kxs_recv() had to cut it. */
int kxs_send(void *socket, const void *data, size_t len, int flags);
int kxs_recv(void *socket, void *data, size_t room, int flags);
int kxs_send_msg(void *socket, struct kxs_msg *msg, int flags);
int kxs_recv_msg(void *socket, struct kxs_msg *msg, int flags);
/* As kxs_send_msg() for a valid message, which keeps its content. */
int kxs_send_shared(void *socket, struct kxs_msg *msg, int flags);

/* A front end's kxs_msg_alloc(). */
int kxs_msg_init_for(void *socket, struct kxs_msg *msg, size_t size);

static inline bool kxs_socket_has_more(const struct kxs_socket *socket)
{
	return socket->rx.rest != KXS_REST_NONE;
}

/* Returns how many items have revents. */
int kxs_poll(struct kxs_poll_item *items, int count, int timeout);

/*
 * Edge-triggered readiness: an fd that turns readable when the socket's events may have
 * changed, and those events, which clears it. Call both with cancellation disabled.
 */
int kxs_socket_hint_fd(struct kxs_socket *socket);
int kxs_socket_events(struct kxs_socket *socket);
/* After EAGAIN. If this clears the fd, the call must look again: it may have missed a change. */
bool kxs_hint_cleared(const struct kxs_socket *socket);

#endif
