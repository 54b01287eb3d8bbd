/* SPDX-License-Identifier: GPL-2.0 */
/* A link whose far end is an fd in the bridge. dev/user_pipe.c is that fd. */
#ifndef KXS_USER_H
#define KXS_USER_H

#include "core/transport.h"

struct kxs_pump;
struct sock;

/* How its output travels. */
enum kxs_user_route {
	KXS_ROUTE_BRIDGE,
	KXS_ROUTE_SWITCHING,	/* the bridge gets only the rest of a message that it has begun */
	KXS_ROUTE_PUMP,
};

struct kxs_user_link {
	struct kxs_link link;
	bool attached;
	bool started;
	bool report_wanted;
	wait_queue_head_t wait;
	struct kxs_identity identity;

	/* For ipc.c. The first four are under its mutex. */
	struct sock *sk;		/* while it waits for its other end to be shown */
	struct rb_node node;
	u32 protocol;
	u32 join_flags;
	bool shown;
	struct kxs_pump *pump;		/* changing it takes that mutex too */
	enum kxs_user_route route;
	bool drained;			/* the pump has nothing more to do for its output */
};

static inline struct kxs_user_link *kxs_user_link(struct kxs_link *link)
{
	return container_of(link, struct kxs_user_link, link);
}

/* Returns a reference. It may sleep; the others need the socket's lock. */
struct kxs_link *kxs_user_attach(struct kxs_context *context, const struct kxs_attach_args *args);
int kxs_user_start(struct kxs_link *link, const struct kxs_pipe_start_args *args);
int kxs_user_report(struct kxs_link *link, const struct kxs_pipe_report_args *args);
void kxs_user_end(struct kxs_link *link, const struct kxs_reason *reason);
__poll_t kxs_user_readiness(struct kxs_link *link);
/* How many messages the bridge may read now; and whether it has read its last. */
u32 kxs_user_output(struct kxs_link *link);
bool kxs_user_finished(struct kxs_link *link);

/* ipc.c; the first two may sleep, and the others need the lock. */
int kxs_ipc_join(struct kxs_link *link, const struct kxs_pipe_join_args *args);
void kxs_ipc_take_stock(struct kxs_link *link);
void kxs_ipc_leave(struct kxs_link *link);
void kxs_ipc_kick(struct kxs_link *link);
void kxs_ipc_confirm(struct kxs_link *link);

#endif
