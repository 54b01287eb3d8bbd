/* SPDX-License-Identifier: GPL-2.0 */
/* A link whose far end is an fd in the bridge. dev/user_pipe.c is that fd. */
#ifndef KXS_USER_H
#define KXS_USER_H

#include "core/transport.h"

struct kxs_user_link {
	struct kxs_link link;
	bool attached;
	bool started;
	bool report_wanted;
	wait_queue_head_t wait;
	struct kxs_identity identity;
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

#endif
