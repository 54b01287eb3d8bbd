/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Between the core and a transport. A transport sees its links and their endpoints, and never a
 * pipe or a pattern.
 */
#ifndef KXS_TRANSPORT_H
#define KXS_TRANSPORT_H

#include "core/admission.h"
#include "core/endpoint.h"
#include "core/link.h"
#include "core/note.h"

/* Only open(), kick() and inquire() are required. */
struct kxs_transport {
	size_t link_size;	/* of its struct that starts with a struct kxs_link */
	u32 link_bytes;		/* all that an idle connection holds, by estimate */
	u32 seal_bytes;		/* and what keys add to that */
	u32 slice_bytes;	/* or KXS_ZERO_COPY */
	bool dials_at_once;	/* a try never waits, so a connect returns only after its first */
	bool in_process;	/* so keys mean nothing to it */
	bool seals;		/* it honours keys */

	/*
	 * Checks a new endpoint, and may set its ID, priv and link_bytes. It may sleep, and holds
	 * socket->setup.
	 */
	int (*open)(struct kxs_endpoint *ep, const struct kxs_endpoint_args *args,
		    enum kxs_cause *cause);
	/*
	 * The endpoint is being freed, perhaps after open() failed. Its first path is told too,
	 * which has seen no open(). It may sleep.
	 */
	void (*release)(struct kxs_endpoint *ep);
	/*
	 * Takes the address. It may sleep, and holds socket->setup. The first call is made by the
	 * caller of the bind, so with that caller's privileges.
	 */
	int (*listen)(struct kxs_endpoint *ep, enum kxs_cause *cause);
	/* The bind is done, and admits requests. It may sleep, and holds socket->setup. */
	void (*listening)(struct kxs_endpoint *ep);
	/* After this no request may come. It may sleep, and holds socket->setup. */
	void (*unlisten)(struct kxs_endpoint *ep);
	/* Is it certain that no dial can succeed any more? It holds the socket's lock. */
	bool (*cannot_connect)(const struct kxs_endpoint *ep);

	/* The bridge has looked up a dial's address. It holds the socket's lock. */
	void (*resolved)(struct kxs_link *link);
	/*
	 * Runs in the link's work: when a dial can start, when a request is admitted, and after
	 * kxs_link_schedule(). It may sleep, and holds no lock.
	 */
	void (*advance)(struct kxs_link *link);
	/* The last call from that work. Input that is delivered before it returns is kept. */
	void (*destroy)(struct kxs_link *link);
	/* Does what kxs_link_hand_off() asked for, perhaps after destroy(). It must not sleep. */
	void (*poll)(struct kxs_link *link);
	/*
	 * Looks for input, and leaves notifications off for a short while. With !@again, it only
	 * turns them on. It holds no lock, must not sleep, and may come after destroy().
	 */
	void (*busy_poll)(struct kxs_link *link, bool again);

	/* The link has a new state, output, or room for input. It holds the socket's lock. */
	void (*kick)(struct kxs_link *link);
	/* While it is up or stands by. It holds the lock, and returns jiffies until the next. */
	unsigned long (*tick)(struct kxs_link *link);
	/* Finds out soon how much output has arrived, for kxs_link_confirm(). It holds the lock. */
	void (*inquire)(struct kxs_link *link);
	/* Adds what only the transport knows to @info. It holds the lock. */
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

/* These two may sleep. A link does nothing until kxs_admit() or a dial starts it. */
struct kxs_link *kxs_link_alloc(struct kxs_endpoint *ep);
void kxs_link_put(struct kxs_link *link);

/*
 * In any context: wakes a call that sleeps on the socket, to run poll(). Returns
 * false if there is none to do it.
 */
bool kxs_link_hand_off(struct kxs_link *link);

/* The rest need the socket's lock. */

/* A handshake begins, with a deadline of its own. */
void kxs_link_greet(struct kxs_link *link);
/*
 * The handshake is done. The link is then up or stands by; or leaves, if the peer is turned
 * away. @hello is NULL unless it has sessions.
 */
void kxs_link_up(struct kxs_link *link, const struct kxs_identity *identity,
		 const struct kxs_hello *hello);

/* What a link with sessions says in its handshake. A standby says it again as it takes over. */
void kxs_link_hello(const struct kxs_link *link, struct kxs_hello *hello);
/* The peer's socket has @bytes more of the session's stream. They must have been taken. */
void kxs_link_acknowledge(struct kxs_link *link, u32 bytes);
/* Its session is held up until the peer acknowledges something. */
bool kxs_link_wants_ack(const struct kxs_link *link);

/* In jiffies. An interval of 0 means no probes. */
struct kxs_heartbeat {
	unsigned long interval, timeout;
};

struct kxs_heartbeat kxs_link_heartbeat(const struct kxs_link *link);
/* Why the last try on the same path failed. */
const struct kxs_reason *kxs_link_last_failure(const struct kxs_link *link);

/* Lets go of the pipe now, and gives the transport a little time to say why. */
void kxs_link_leave(struct kxs_link *link, const struct kxs_reason *reason);
/* Turns a request away: by a goodbye if its connection is up already. */
void kxs_link_refuse(struct kxs_link *link, const struct kxs_reason *reason);
void kxs_link_reject(struct kxs_link *link, enum kxs_cause cause);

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
struct kxs_reason kxs_link_close_reason(const struct kxs_link *link);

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
	return link->output && link->output->len;
}

bool kxs_link_gate_open(const struct kxs_link *link);

/* Output may have to wait for a note, an acknowledgment or another peer. */
static inline bool kxs_link_can_take(const struct kxs_link *link)
{
	return unlikely(link->gated) ? kxs_link_gate_open(link) : kxs_link_has_output(link);
}

/* Has kxs_link_next_note() looked again, by a kick(). */
static inline void kxs_link_wake_for_note(struct kxs_link *link)
{
	link->note_due = link->has_notes;
	kxs_link_wake(link);
}

/* Call while link->note_due. A note goes before any further output, and before a goodbye. */
bool kxs_link_next_note(struct kxs_link *link, struct kxs_note *note);
/* Acts on the peer's, once all the input before it has been delivered. */
void kxs_link_take_note(struct kxs_link *link, const struct kxs_note *note);

/* If its process is ending, sets link->unread without waiting for the socket to close. */
void kxs_link_foresee_close(struct kxs_link *link);

/* Its pipe gets no more output. */
bool kxs_link_closing(const struct kxs_link *link);

/* And it has taken all of that: time to say goodbye. */
bool kxs_link_finished(const struct kxs_link *link);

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

/* Takes the next output that lies together, within both bounds, if kxs_link_can_take(). */
void kxs_link_take(struct kxs_link *link, u32 max_len, u32 max_messages, struct kxs_span *span);

/* Shows what it would take, with no bounds and no reference. */
void kxs_link_peek(const struct kxs_link *link, struct kxs_span *span);

/* Is that in a paged chunk? Only then is @span filled in for certain. */
static inline bool kxs_link_peek_paged(const struct kxs_link *link, struct kxs_span *span)
{
	if (likely(!link->sock->arena))
		return false;
	kxs_link_peek(link, span);
	return span->chunk->paged;
}

/* It has taken the start of a message, but not its end. */
bool kxs_link_in_message(const struct kxs_link *link);

/* It has output, and the peer has given it no credit. */
void kxs_link_note_stall(const struct kxs_link *link);

/* How many more messages the peer should send. After 0, kick() tells when that changes. */
u32 kxs_link_room(struct kxs_link *link);

/* The transport has no memory for input: there is no room until kick() says so. */
void kxs_link_starve(struct kxs_link *link);

/* Would a reference to @len bytes of a chunk of @size pin little else? */
static inline bool kxs_worth_keeping(u32 len, u32 size)
{
	return len > size / 2;
}

/*
 * Checks and queues input, whatever the room, and moves @span past what it used.
 * That is all of it unless memory is short; kick() then tells when to try again.
 * Bad input makes the link leave. If the span has a chunk that is worth keeping, the
 * bytes are not copied; and if that is an input chunk of the socket's own, which must
 * then be in no queue, this cannot fall short. A paged chunk is never copied, and must
 * hold nothing but payload.
 */
void kxs_link_deliver(struct kxs_link *link, struct kxs_span *span);

#endif
