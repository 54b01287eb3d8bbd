// SPDX-License-Identifier: GPL-2.0

#include "transport/pump.h"

/* Spans that one run of the poller moves each way. */
#define POLL_SPANS	16
#define COPY_COST	16000

static bool has_output(const struct kxs_pump_end *end)
{
	return end->open && kxs_link_can_take(end->link);
}

/* What would only be discarded stays with its sender, unless that could block the other way. */
static u32 room(struct kxs_link *link)
{
	/* After an unbind, ZeroMQ's programs expect no more input. */
	bool deaf = link->discards || (link->sock->options.zeromq && kxs_link_closing(link));

	if (link->state != KXS_LINK_UP || link->sock->closed ||
	    (deaf && !kxs_link_has_output(link)))
		return 0;
	return kxs_link_room(link);
}

static void publish(struct kxs_pump_end *end)
{
	WRITE_ONCE(end->has_output, has_output(end));
	WRITE_ONCE(end->room, room(end->link));
}

/* A receiver must not be able to pin memory that is charged to somebody else. */
static bool may_keep(const struct kxs_pump *pump, const struct kxs_chunk *chunk)
{
	return unlikely(chunk->paged) ? pump->shares_regions : pump->shares;
}

/* Only a paged chunk is longer than this, and a copy is made in pieces. */
static u32 longest_span(const struct kxs_pump *pump)
{
	return pump->shares_regions ? U32_MAX : KXS_CHUNK_MAX;
}

static void deliver(const struct kxs_pump *pump, struct kxs_pump_end *to, struct kxs_span *span)
{
	struct kxs_chunk *chunk = span->chunk;

	if (!may_keep(pump, chunk) && chunk->pool != to->link->sock->pool)
		span->chunk = NULL;
	kxs_link_deliver(to->link, span);
	span->chunk = chunk;
	publish(to);
}

/* So it gets a copy. A long one is made here, with no socket's lock. */
static void copy_for(struct kxs_pump_end *to, struct kxs_span *span, int *cost)
{
	struct kxs_pool *pool = to->link->sock->pool;
	struct kxs_chunk *copy;

	if (!kxs_worth_keeping(span->len, KXS_CHUNK_MAX) || READ_ONCE(pool->input_tight))
		return;
	copy = kxs_chunk_get(pool, KXS_MEMORY_INPUT, KXS_CHUNK_MAX, GFP_ATOMIC);
	if (!copy)
		return;
	copy->writer = 0;
	span->data = memcpy(copy->start, span->data, span->len);
	kxs_count(KXS_COUNT_COPIED_BYTES, span->len);
	*cost += COPY_COST;
	kxs_chunk_put(span->chunk);
	span->chunk = copy;
}

/*
 * A socket with a ring could keep its own lock for as long as the ring is refilled. And only
 * the first lock that a task takes may lead to a second, or one kick could nest in another.
 */
static bool may_move_at_once(const struct kxs_pump *pump, const struct kxs_pump_end *from,
			     const struct kxs_pump_end *to)
{
	const struct kxs_socket *sock = from->link->sock;

	return !sock->has_tx_ring && sock != to->link->sock &&
	       softirq_count() == SOFTIRQ_DISABLE_OFFSET && has_output(from) &&
	       (pump->shares || from->link->output->len <= KXS_CHUNK_MIN);
}

/* With all three locks held. Returns true if that leaves the poller nothing to move. */
static bool move_locked(struct kxs_pump *pump, struct kxs_pump_end *from, struct kxs_pump_end *to)
{
	struct kxs_span *span = &from->pending;

	if (span->len || !to->room)
		return false;
	kxs_link_take(from->link, longest_span(pump), to->room, span);
	deliver(pump, to, span);
	publish(from);
	if (span->len)
		return false;
	kxs_chunk_put(span->chunk);
	return !from->has_output && !to->has_output && !to->pending.len;
}

static bool move_at_once(struct kxs_pump *pump, struct kxs_pump_end *from, struct kxs_pump_end *to)
{
	struct kxs_socket *peer = to->link->sock;
	bool done;

	if (!spin_trylock(&pump->poll_lock))
		return false;
	if (!spin_trylock_bh(&peer->lock)) {
		spin_unlock(&pump->poll_lock);
		return false;
	}
	/* After a pause it would wait for its lock, while this side's is held. */
	if (unlikely(peer->pauses)) {
		spin_unlock_bh(&peer->lock);
		done = false;
	} else {
		peer->budget = KXS_BUDGET;
		done = move_locked(pump, from, to);
		kxs_spend(from->link->sock, kxs_socket_unlock_counting(peer));
	}
	spin_unlock(&pump->poll_lock);
	return done;
}

void kxs_pump_kick(struct kxs_pump *pump, struct kxs_pump_end *end)
{
	struct kxs_pump_end *other = kxs_pump_other(pump, end);
	struct kxs_link *link = end->link;

	if (unlikely(link->note_due))
		WRITE_ONCE(end->has_note, true);
	if (link->state != end->known_state || kxs_link_closing(link))
		kxs_pump_note_change(pump);
	else if (!atomic_read(&pump->changed) && !link->note_due &&
		 may_move_at_once(pump, end, other) && move_at_once(pump, end, other))
		return;
	end->known_state = link->state;
	publish(end);
	/* Pairs with the poller's xchg(): a run that takes this kick sees what was published. */
	smp_store_release(&pump->kicked, true);
	/* Pairs with the poller's barrier: a run under way sees this, or a new one starts. */
	smp_mb();
	irq_poll_sched(&pump->poller);
}

static void pass_note(struct kxs_pump_end *from, struct kxs_pump_end *to, int *cost)
{
	struct kxs_note note;
	bool found;

	kxs_socket_lock(from->link->sock);
	found = from->open && from->link->note_due && kxs_link_next_note(from->link, &note);
	WRITE_ONCE(from->has_note, found);
	WRITE_ONCE(from->has_output, has_output(from));
	*cost += kxs_socket_unlock_counting(from->link->sock);
	if (!found)
		return;
	kxs_socket_lock(to->link->sock);
	kxs_link_take_note(to->link, &note);
	*cost += kxs_socket_unlock_counting(to->link->sock);
}

/* Adds to @cost. Returns true if it stopped with more to move. */
static bool move(struct kxs_pump *pump, struct kxs_pump_end *from, int *cost)
{
	struct kxs_pump_end *to = kxs_pump_other(pump, from);
	struct kxs_span *span = &from->pending;
	int budget;

	for (budget = POLL_SPANS; budget; budget--) {
		u32 room = READ_ONCE(to->room);

		if (unlikely(READ_ONCE(from->has_note)) && !span->len &&
		    READ_ONCE(to->link->state) >= KXS_LINK_UP) {
			pass_note(from, to, cost);
			continue;
		}
		if (!span->len && room && READ_ONCE(from->has_output)) {
			kxs_socket_lock(from->link->sock);
			if (has_output(from))
				kxs_link_take(from->link, longest_span(pump), room, span);
			WRITE_ONCE(from->has_output, has_output(from));
			*cost += kxs_socket_unlock_counting(from->link->sock);
			if (span->len && !may_keep(pump, span->chunk))
				copy_for(to, span, cost);
		}
		if (!span->len)
			return false;
		kxs_socket_lock(to->link->sock);
		deliver(pump, to, span);
		*cost += kxs_socket_unlock_counting(to->link->sock);
		if (span->len)
			return false;
		kxs_chunk_put(span->chunk);
		if (*cost >= KXS_BUDGET)
			break;
	}
	return true;
}

void kxs_pump_confirm(struct kxs_pump *pump, struct kxs_pump_end *end)
{
	const struct kxs_link *other = kxs_pump_other(pump, end)->link;

	end->link->peer_unread = READ_ONCE(other->unread);
	if (end->open)
		kxs_link_confirm(end->link, min(READ_ONCE(other->received), end->link->taken));
}

bool kxs_pump_follow_closing(struct kxs_pump *pump, struct kxs_pump_end *end)
{
	struct kxs_link *link = end->link;

	kxs_pump_confirm(pump, end);
	if (end->open && kxs_pump_other(pump, end)->closed)
		kxs_link_peer_closed(link);
	if (link->sock->closed && !end->closed && kxs_link_has_output(link)) {
		end->closed = true;
		kxs_link_wake(link);
	}
	if (kxs_link_finished(link) && !end->pending.len)
		return true;
	if (kxs_link_closing(link) || (link->sock->flushers && end->pending.len))
		kxs_pump_note_change(pump);
	return false;
}

static int pump_poll(struct irq_poll *poller, int budget)
{
	struct kxs_pump *pump = container_of(poller, struct kxs_pump, poller);
	int cost = 0;
	bool more;

	spin_lock(&pump->poll_lock);
	/* Look only after forgetting the kicks so far. */
	xchg(&pump->kicked, false);
	/* The directions take turns at going first, as one may use the whole budget. */
	pump->first ^= 1;
	more = move(pump, &pump->ends[pump->first], &cost);
	more |= cost >= KXS_BUDGET || move(pump, &pump->ends[!pump->first], &cost);
	if (atomic_read(&pump->changed) && atomic_xchg(&pump->changed, 0)) {
		pump->follow(pump);
		cost += KXS_BUDGET / 2;
	}
	/* Only a poller that stays scheduled can end the softirq's round. */
	more |= cost >= KXS_BUDGET;
	if (!more) {
		irq_poll_complete(poller);
		/* A kick that found the poller still scheduled has started nothing. */
		smp_mb();
		if (READ_ONCE(pump->kicked))
			irq_poll_sched(poller);
	}
	spin_unlock(&pump->poll_lock);
	return more ? budget : kxs_poll_work(cost);
}

void kxs_pump_init(struct kxs_pump *pump, struct kxs_link *first, struct kxs_link *second,
		   void (*follow)(struct kxs_pump *pump))
{
	const struct kxs_account *a = &first->sock->pool->account;
	const struct kxs_account *b = &second->sock->pool->account;

	irq_poll_init(&pump->poller, KXS_POLL_WEIGHT, pump_poll);
	spin_lock_init(&pump->poll_lock);
	pump->shares = uid_eq(a->uid, b->uid) && a->memcg == b->memcg;
	pump->shares_regions = pump->shares && first->sock->context == second->sock->context &&
			       first->ep->options.zero_copy && second->ep->options.zero_copy;
	pump->follow = follow;
	pump->ends[0].link = first;
	pump->ends[1].link = second;
	kref_get(&first->refs);
	kref_get(&second->refs);
}

void kxs_pump_stop(struct kxs_pump *pump)
{
	int i;

	irq_poll_disable(&pump->poller);
	/* A run that has completed the poller may not be out yet. */
	spin_lock_bh(&pump->poll_lock);
	spin_unlock_bh(&pump->poll_lock);
	for (i = 0; i < ARRAY_SIZE(pump->ends); i++)
		if (pump->ends[i].pending.len)
			kxs_chunk_put(pump->ends[i].pending.chunk);
}
