/* SPDX-License-Identifier: GPL-2.0 */
/* One message for many pipes. Finding and serving them may take several holds of the lock. */
#ifndef KXS_FANOUT_H
#define KXS_FANOUT_H

#include "core/pipe.h"

/*
 * Whole, checked messages on their way out: one, unless the pattern takes runs.
 * The first KXS_RING_MESSAGE_MAX bytes lie together at @data. Anything longer is
 * in @chain. Of a part in a region, @data has only the header; and for a fan-out
 * whose first part it is, the topic.
 */
struct kxs_msg {
	const u8 *data;
	size_t len;
	struct kxs_queue *chain;
	u32 count;
};

struct kxs_fanout {
	struct hlist_head pipes;	/* that are still to get it */
	bool collecting;
	const u8 *envelope;
	size_t envelope_len;
	struct kxs_msg msg;
	struct kxs_queue clones;	/* of its chain, for the next pipe */
	const struct kxs_chunk *uncloned;
	/* Its bytes, once its sender has returned. */
	struct kxs_queue chain;
	u8 *data;
};

int kxs_fanout_create(struct kxs_socket *sock);
void kxs_fanout_destroy(struct kxs_socket *sock);

/* The rest need the socket's lock. */

/*
 * Gives @msg to the pipes that collect() adds, or to all. It may finish after the lock
 * was dropped, and no other send comes before that; @envelope must last as long.
 */
void kxs_fanout_send(struct kxs_socket *sock, const void *envelope, size_t envelope_len,
		     struct kxs_msg *msg);

/* A pipe that is added twice gets the message once. */
static inline void kxs_fanout_add(struct kxs_fanout *fanout, struct kxs_pipe *pipe)
{
	if (hlist_unhashed(&pipe->fanout_node))
		hlist_add_head(&pipe->fanout_node, &fanout->pipes);
}

int kxs_fanout_resume(struct kxs_socket *sock);

#endif
