// SPDX-License-Identifier: GPL-2.0
/*
 * Paces a user's dials to one listener. ib_cm repeats every unanswered request on a timer and
 * queues all that it receives, so a crowd of them can bring in work faster than it is done, and
 * stall every program's handshakes on both hosts.
 */

#include <linux/hashtable.h>
#include <linux/jhash.h>
#include <linux/slab.h>

#include "transport/rdma/rdma.h"

#define HANDSHAKES_MAX	32

/* Neither a silent listener nor another user can hold up a dial that is not theirs. */
struct line_key {
	const struct net *net;
	kuid_t uid;
	struct kxs_addr listener;
} __packed;

/* Exists while it has handshakes. */
struct kxs_rdma_line {
	struct hlist_node node;
	struct line_key key;
	unsigned int handshakes;
	/* Newest first: under overload the oldest would only start in time to miss its deadline. */
	struct list_head waiting;
};

static DEFINE_HASHTABLE(lines, 10);
static DEFINE_SPINLOCK(lines_lock);	/* taken after a socket's lock */

/* Takes @spare, and clears it, if there is no such line yet. */
static struct kxs_rdma_line *find_line(const struct kxs_link *link, struct kxs_rdma_line **spare)
{
	const struct line_key key = {
		.net = link->sock->net,
		.uid = link->sock->pool->account.uid,
		.listener = link->peer.addr,
	};
	u32 hash = jhash(&key, sizeof(key), 0);
	struct kxs_rdma_line *line;

	hash_for_each_possible(lines, line, node, hash)
		if (!memcmp(&line->key, &key, sizeof(key)))
			return line;
	line = *spare;
	*spare = NULL;
	line->key = key;
	INIT_LIST_HEAD(&line->waiting);
	hash_add(lines, &line->node, hash);
	return line;
}

static int join_line(struct kxs_rdma_conn *conn)
{
	struct kxs_rdma_line *spare = kzalloc(sizeof(*spare), GFP_KERNEL);

	if (!spare)
		return -ENOMEM;
	INIT_LIST_HEAD(&conn->line_node);
	spin_lock_bh(&lines_lock);
	conn->line = find_line(&conn->link, &spare);
	if (conn->line->handshakes < HANDSHAKES_MAX)
		conn->line->handshakes++;
	else
		list_add(&conn->line_node, &conn->line->waiting);
	spin_unlock_bh(&lines_lock);
	kfree(spare);
	return 0;
}

/* Returns -EINPROGRESS if the dial must wait. Its link's work then runs when its turn comes. */
int kxs_rdma_take_turn(struct kxs_rdma_conn *conn)
{
	int err = conn->line ? 0 : join_line(conn);

	if (err)
		return err;
	spin_lock_bh(&lines_lock);
	err = list_empty(&conn->line_node) ? 0 : -EINPROGRESS;
	spin_unlock_bh(&lines_lock);
	return err;
}

static void pass_turn(struct kxs_rdma_line *line)
{
	struct kxs_rdma_conn *next;

	next = list_first_entry_or_null(&line->waiting, struct kxs_rdma_conn, line_node);
	if (next) {
		list_del_init(&next->line_node);
		/* If it is dead, its teardown passes the turn on. */
		kxs_link_schedule(&next->link);
	} else if (!--line->handshakes) {
		hash_del(&line->node);
		kfree(line);
	}
}

/* Gives up a turn, or a place in the line. Does nothing for a connection with neither. */
void kxs_rdma_end_turn(struct kxs_rdma_conn *conn)
{
	spin_lock_bh(&lines_lock);
	if (conn->line && list_empty(&conn->line_node))
		pass_turn(conn->line);
	else if (conn->line)
		list_del(&conn->line_node);
	conn->line = NULL;
	spin_unlock_bh(&lines_lock);
}
