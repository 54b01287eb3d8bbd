// SPDX-License-Identifier: GPL-2.0
/*
 * Throttles a user's dials to one listener. ib_cm repeats every unanswered request on a timer and
 * queues all that it receives, so a crowd of them can bring in work faster than it is done, and
 * stall every program's handshakes on both hosts.
 */

#include <linux/hashtable.h>
#include <linux/jhash.h>
#include <linux/slab.h>

#include "transport/rdma/rdma.h"

#define HANDSHAKES_MAX	32

/* Neither a silent listener nor another user can hold up a dial that is not theirs. */
struct throttle_key {
	const struct net *net;
	kuid_t uid;
	struct kxs_addr listener;
} __packed;

/* Exists while it has handshakes. */
struct kxs_rdma_throttle {
	struct hlist_node node;
	struct throttle_key key;
	unsigned int handshakes;
	/* Newest first: under overload the oldest would only start in time to miss its deadline. */
	struct list_head waiting;
};

static DEFINE_HASHTABLE(throttles, 10);
static DEFINE_SPINLOCK(throttles_lock);	/* taken after a socket's lock */

/* Takes @spare, and clears it, if there is no such throttle yet. */
static struct kxs_rdma_throttle *find_throttle(const struct kxs_link *link,
					       struct kxs_rdma_throttle **spare)
{
	const struct throttle_key key = {
		.net = link->sock->net,
		.uid = link->sock->pool->account.uid,
		.listener = link->peer.addr,
	};
	u32 hash = jhash(&key, sizeof(key), 0);
	struct kxs_rdma_throttle *throttle;

	hash_for_each_possible(throttles, throttle, node, hash)
		if (!memcmp(&throttle->key, &key, sizeof(key)))
			return throttle;
	throttle = *spare;
	*spare = NULL;
	throttle->key = key;
	INIT_LIST_HEAD(&throttle->waiting);
	hash_add(throttles, &throttle->node, hash);
	return throttle;
}

static int join_throttle(struct kxs_rdma_conn *conn)
{
	struct kxs_rdma_throttle *spare = kzalloc(sizeof(*spare), GFP_KERNEL);

	if (!spare)
		return -ENOMEM;
	INIT_LIST_HEAD(&conn->throttle_node);
	spin_lock_bh(&throttles_lock);
	conn->throttle = find_throttle(&conn->link, &spare);
	if (conn->throttle->handshakes < HANDSHAKES_MAX)
		conn->throttle->handshakes++;
	else
		list_add(&conn->throttle_node, &conn->throttle->waiting);
	spin_unlock_bh(&throttles_lock);
	kfree(spare);
	return 0;
}

/* Returns -EINPROGRESS if the dial must wait. Its link's work then runs when it may go on. */
int kxs_rdma_throttle_enter(struct kxs_rdma_conn *conn)
{
	int err = conn->throttle ? 0 : join_throttle(conn);

	if (err)
		return err;
	spin_lock_bh(&throttles_lock);
	err = list_empty(&conn->throttle_node) ? 0 : -EINPROGRESS;
	spin_unlock_bh(&throttles_lock);
	return err;
}

static void pass_slot(struct kxs_rdma_throttle *throttle)
{
	struct kxs_rdma_conn *next;

	next = list_first_entry_or_null(&throttle->waiting, struct kxs_rdma_conn, throttle_node);
	if (next) {
		list_del_init(&next->throttle_node);
		/* If it is dead, its teardown passes the slot on. */
		kxs_link_schedule(&next->link);
	} else if (!--throttle->handshakes) {
		hash_del(&throttle->node);
		kfree(throttle);
	}
}

/* Gives up a slot, or the wait for one. Does nothing for a connection with neither. */
void kxs_rdma_throttle_leave(struct kxs_rdma_conn *conn)
{
	spin_lock_bh(&throttles_lock);
	if (conn->throttle && list_empty(&conn->throttle_node))
		pass_slot(conn->throttle);
	else if (conn->throttle)
		list_del(&conn->throttle_node);
	conn->throttle = NULL;
	spin_unlock_bh(&throttles_lock);
}
