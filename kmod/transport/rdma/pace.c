// SPDX-License-Identifier: GPL-2.0
/*
 * Paces handshakes and teardowns. ib_cm repeats every unanswered request on a timer and works
 * through all messages in one queue, so a crowd of either can bring in work faster than it is
 * done, and stall every program's connections on both hosts.
 */

#include <linux/hashtable.h>
#include <linux/jhash.h>
#include <linux/slab.h>

#include "transport/rdma/rdma.h"

#define TURNS_MAX	32

/* A slow peer holds up no other peer's connections, and a user no other user's. */
struct line_key {
	const struct net *net;
	kuid_t uid;
	struct kxs_addr peer;	/* a listener for handshakes; with port 0, a host for teardowns */
} __packed;

/* Exists while some connection has a turn in it. */
struct kxs_rdma_line {
	struct hlist_node node;
	struct line_key key;
	unsigned int turns;
	struct list_head waiting;
};

static DEFINE_HASHTABLE(lines, 10);
static DEFINE_SPINLOCK(lines_lock);	/* taken after a socket's lock */

/* Takes @spare, and clears it, if there is no such line yet. */
static struct kxs_rdma_line *find_line(const struct line_key *key, struct kxs_rdma_line **spare)
{
	u32 hash = jhash(key, sizeof(*key), 0);
	struct kxs_rdma_line *line;

	hash_for_each_possible(lines, line, node, hash)
		if (!memcmp(&line->key, key, sizeof(*key)))
			return line;
	line = *spare;
	*spare = NULL;
	line->key = *key;
	INIT_LIST_HEAD(&line->waiting);
	hash_add(lines, &line->node, hash);
	return line;
}

static int join_line(struct kxs_rdma_conn *conn)
{
	struct kxs_rdma_line *spare = kzalloc(sizeof(*spare), GFP_KERNEL);
	bool teardown = conn->phase == KXS_RDMA_ESTABLISHED;
	struct line_key key = {
		.net = conn->link.sock->net,
		.uid = conn->link.sock->pool->account.uid,
		.peer = conn->link.peer.addr,
	};

	if (!spare)
		return -ENOMEM;
	if (teardown)
		key.peer.port = 0;
	INIT_LIST_HEAD(&conn->line_node);
	spin_lock_bh(&lines_lock);
	conn->line = find_line(&key, &spare);
	if (conn->line->turns < TURNS_MAX)
		conn->line->turns++;
	else if (teardown)
		list_add_tail(&conn->line_node, &conn->line->waiting);
	else	/* Under overload, the oldest dial would start just in time to miss its deadline. */
		list_add(&conn->line_node, &conn->line->waiting);
	spin_unlock_bh(&lines_lock);
	kfree(spare);
	return 0;
}

/*
 * Asks for a turn to dial or, once established, to be torn down. Returns -EINPROGRESS
 * if the connection must wait: its link's work then runs again when the turn has come.
 */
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
		/* Its teardown cannot end before it has had this lock. */
		kxs_link_resume(&next->link);
	} else if (!--line->turns) {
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
