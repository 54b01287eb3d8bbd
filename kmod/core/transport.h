/* SPDX-License-Identifier: GPL-2.0 */
/* Between the core and a transport. */
#ifndef KXS_TRANSPORT_H
#define KXS_TRANSPORT_H

#include "core/core.h"

struct kxs_transport {
	size_t link_size;	/* of its struct that starts with a struct kxs_link */
	u32 link_bytes;		/* all that an idle connection holds, by estimate */
	bool local;		/* its peers are in the same context */
	bool bridged;		/* the bridge makes its connections */

	/*
	 * These may sleep, and hold no socket lock. All are optional.
	 *
	 * check() finds what is wrong with an endpoint before it is added. listen()
	 * runs first in the caller of the bind, so with the caller's privileges.
	 * After unlisten() no request may come.
	 */
	int (*check)(struct kxs_endpoint *ep, enum kxs_cause *cause);
	int (*listen)(struct kxs_endpoint *ep, enum kxs_cause *cause);
	void (*unlisten)(struct kxs_endpoint *ep);
	/*
	 * A link's work calls advance() when a dial can start, when a request is
	 * admitted, and after kxs_link_schedule(); and last of all destroy(). Input
	 * that is delivered before destroy() returns is kept.
	 */
	void (*advance)(struct kxs_link *link);
	void (*destroy)(struct kxs_link *link);
	/* Does what kxs_link_hand_off() asked for, perhaps after destroy(). It does not sleep. */
	void (*poll)(struct kxs_link *link);

	/*
	 * These hold the socket's lock.
	 *
	 * kick(): the link has a new state, output, or room for input.
	 * tick(): about once a while, as long as it is up. Returns the next while.
	 * inquire(): find out soon how much of its output has arrived, and call
	 * kxs_link_confirm(). It is required.
	 */
	void (*kick)(struct kxs_link *link);
	unsigned long (*tick)(struct kxs_link *link);
	void (*inquire)(struct kxs_link *link);
	void (*describe)(const struct kxs_link *link, struct kxs_peer_info *info);
};

/* irq_poll's whole budget for one softirq. */
#define KXS_POLL_WEIGHT	256

/* What a poller that has finished returns, so that many cannot add up to one long softirq. */
static inline int kxs_poll_work(int cost)
{
	return min(cost / (KXS_BUDGET / KXS_POLL_WEIGHT) + 1, KXS_POLL_WEIGHT - 1);
}

const struct kxs_transport *kxs_transport_find(u32 id);

/* What is known of a dialler before it is admitted. */
struct kxs_request {
	struct kxs_addr addr;
	u8 type;
	struct kxs_token token;
	enum kxs_cause fault;	/* what the transport found wrong with it */
	struct kxs_reason advice;	/* what it must change, if it passes all else */
};

/* These two may sleep. A link does nothing until kxs_admit() or a dial starts it. */
struct kxs_link *kxs_link_alloc(struct kxs_endpoint *ep);
void kxs_link_put(struct kxs_link *link);

/*
 * In any context: wakes a call that sleeps on the socket, to run poll(). Returns
 * false if there is none to do it.
 */
bool kxs_link_hand_off(struct kxs_link *link);

/* The rest need the socket's lock. */

/*
 * Starts @link, which may be NULL for want of memory, and takes over the caller's
 * reference; or returns false, and in @refusal what to tell the dialler.
 */
bool kxs_admit(struct kxs_endpoint *ep, struct kxs_link *link, const struct kxs_request *request,
	       struct kxs_reason *refusal);

/* The listener can serve no more: it is unlistened, and tried again. */
void kxs_endpoint_lost(struct kxs_endpoint *ep, enum kxs_cause cause);

/* The handshake is done. The link is then up, or leaving if the peer is turned away. */
void kxs_link_up(struct kxs_link *link, const struct kxs_identity *identity);

/* Lets go of the pipe now, and gives the transport a while to say why. */
void kxs_link_leave(struct kxs_link *link, const struct kxs_reason *reason);
void kxs_link_dismiss(struct kxs_link *link, enum kxs_cause cause);

/* The one road to teardown. The first reason counts. */
void kxs_link_end(struct kxs_link *link, const struct kxs_reason *reason);
void kxs_link_fail(struct kxs_link *link, enum kxs_cause cause, int error);

void kxs_link_schedule(struct kxs_link *link);

/*
 * While something that cannot be interrupted is under way for a link, its work
 * does not run, not even to tear it down, and so holds no worker.
 */
static inline void kxs_link_block(struct kxs_link *link)
{
	link->blocked = true;
}

void kxs_link_unblock(struct kxs_link *link);

/* The peer takes no more messages. Its input still comes, but it holds no name or place. */
void kxs_link_peer_closed(struct kxs_link *link);

/* What to tell the peer when this side's output has ended. */
struct kxs_reason kxs_link_farewell(const struct kxs_link *link);

/* Has kick() called before the lock is dropped. */
static inline void kxs_link_wake(struct kxs_link *link)
{
	if (!list_empty(&link->woken))
		return;
	list_add_tail(&link->woken, &link->sock->woken_links);
	link->sock->todo |= KXS_TODO_LINKS;
}

static inline bool kxs_link_has_output(const struct kxs_link *link)
{
	return link->sending && link->pipe->tx.len;
}

/* No more output will come: time to say goodbye. */
static inline bool kxs_link_finished(const struct kxs_link *link)
{
	return link->state == KXS_LINK_UP && (link->pipe->closing || link->dropped) &&
	       !link->pipe->tx.len;
}

static inline void kxs_wake_flushers(struct kxs_socket *sock)
{
	if (sock->flushers)
		sock->wake |= KXS_WAKE_STATE;
}

/* The first @count messages that the link took have arrived. It may be fewer than said before. */
static inline void kxs_link_confirm(struct kxs_link *link, unsigned long count)
{
	if (link->confirmed == count)
		return;
	link->confirmed = count;
	kxs_wake_flushers(link->sock);
}

/* No more will be confirmed: counts the rest as in doubt. Only the first call does. */
void kxs_link_settle(struct kxs_link *link);

/* Takes the next output that lies together, within both bounds. There must be some. */
void kxs_link_take(struct kxs_link *link, u32 max_len, u32 max_messages, struct kxs_span *span);

/* How many more messages the peer should send. After 0, kick() tells when that changes. */
u32 kxs_link_room(struct kxs_link *link);

/* The transport has no memory for input: there is no room until kick() says so. */
void kxs_link_starve(struct kxs_link *link);

/*
 * Checks and queues input, whatever the room, and moves @span past what it used.
 * That is all of it unless memory is short; kick() then tells when to try again.
 * Bad input makes the link leave.
 */
void kxs_link_deliver(struct kxs_link *link, struct kxs_span *span);

#endif
