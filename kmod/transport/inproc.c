// SPDX-License-Identifier: GPL-2.0
/*
 * inproc://. A poller moves spans between two links, with one socket's lock at a
 * time. It runs in a softirq, so as soon as the sender drops its own lock. A lone
 * message may go sooner, if its sender can have the other locks without waiting.
 */

#include <linux/types.h>
#include <linux/irq_poll.h>
#include <linux/slab.h>

#include "core/context.h"
#include "transport/transports.h"

/* Spans that one run of the poller moves each way. */
#define POLL_SPANS	16
/* Only a connect that is refused, or whose socket is busy binding too, takes this long. */
#define JOIN_TIMEOUT	(HZ / 2)

struct inproc_name {
	struct rb_node node;
	struct kxs_endpoint *ep;
};

struct inproc_end {
	struct kxs_link *link;
	/* Written under the link's lock, so that the poller need not take it to ask. */
	bool has_output;
	u32 room;
	bool closed;			/* its socket is, and only its output lingers */
	struct kxs_span pending;	/* taken from this end, not yet delivered */
	struct kxs_identity identity;
};

enum { DIALLER, LISTENER };

struct inproc_pair {
	struct irq_poll poller;
	spinlock_t poll_lock;		/* held by whoever moves spans */
	int kicked;			/* since the poller last began to look */
	u8 first;
	refcount_t users;
	atomic_t changed;
	struct inproc_end ends[2];
};

struct inproc_link {
	struct kxs_link link;
	struct inproc_pair *pair;
	enum kxs_link_state known_state;
};

static struct inproc_link *to_inproc(struct kxs_link *link)
{
	return container_of(link, struct inproc_link, link);
}

static void publish(struct inproc_end *end)
{
	struct kxs_link *link = end->link;

	WRITE_ONCE(end->has_output, kxs_link_has_output(link));
	WRITE_ONCE(end->room, link->state == KXS_LINK_UP ? kxs_link_room(link) : 0);
}

/*
 * A socket with a ring could keep its own lock for as long as the ring is refilled. And only
 * the first lock that a task takes may lead to a second, or one kick could nest in another.
 */
static bool may_move_at_once(const struct inproc_end *from, const struct inproc_end *to)
{
	const struct kxs_socket *sock = from->link->sock;

	return !sock->has_tx_ring && sock != to->link->sock &&
	       softirq_count() == SOFTIRQ_DISABLE_OFFSET && kxs_link_has_output(from->link);
}

/* With all three locks held. Returns true if that leaves the poller nothing to move. */
static bool move_locked(struct inproc_end *from, struct inproc_end *to)
{
	struct kxs_span *span = &from->pending;

	if (span->len || !to->room)
		return false;
	kxs_link_take(from->link, KXS_CHUNK_MAX, to->room, span);
	kxs_link_deliver(to->link, span);
	publish(to);
	publish(from);
	if (span->len)
		return false;
	kxs_chunk_put(span->chunk);
	return !from->has_output && !to->has_output && !to->pending.len;
}

static bool move_at_once(struct inproc_pair *pair, struct inproc_end *from, struct inproc_end *to)
{
	struct kxs_socket *peer = to->link->sock;
	bool done;

	if (!spin_trylock(&pair->poll_lock))
		return false;
	if (!spin_trylock_bh(&peer->lock)) {
		spin_unlock(&pair->poll_lock);
		return false;
	}
	peer->budget = KXS_BUDGET;
	done = move_locked(from, to);
	kxs_spend(from->link->sock, kxs_socket_unlock_counting(peer));
	spin_unlock(&pair->poll_lock);
	return done;
}

static void inproc_kick(struct kxs_link *link)
{
	struct inproc_link *inproc = to_inproc(link);
	/* Pairs with request(), which does not hold the dialler's lock. */
	struct inproc_pair *pair = smp_load_acquire(&inproc->pair);
	struct inproc_end *end, *other;

	if (!pair)
		return;
	end = &pair->ends[link->incoming ? LISTENER : DIALLER];
	other = &pair->ends[link->incoming ? DIALLER : LISTENER];
	if (link->state != inproc->known_state || kxs_link_closing(link))
		atomic_set(&pair->changed, 1);
	else if (!atomic_read(&pair->changed) && may_move_at_once(end, other) &&
		 move_at_once(pair, end, other))
		return;
	inproc->known_state = link->state;
	publish(end);
	/* Pairs with the poller's xchg(): a run that takes this kick sees what was published. */
	smp_store_release(&pair->kicked, true);
	/* Pairs with the poller's barrier: a run under way sees this, or a new one starts. */
	smp_mb();
	irq_poll_sched(&pair->poller);
}

/* Only the poller may read what the other end has received. */
static void inproc_inquire(struct kxs_link *link)
{
	struct inproc_pair *pair = to_inproc(link)->pair;

	atomic_set(&pair->changed, 1);
	kxs_link_wake(link);
}

/* Adds to @cost. Returns true if it stopped with more to move. */
static bool move(struct inproc_end *from, struct inproc_end *to, int *cost)
{
	struct kxs_span *span = &from->pending;
	int budget;

	for (budget = POLL_SPANS; budget; budget--) {
		u32 room = READ_ONCE(to->room);

		if (!span->len && room && READ_ONCE(from->has_output)) {
			kxs_socket_lock(from->link->sock);
			if (kxs_link_has_output(from->link))
				kxs_link_take(from->link, KXS_CHUNK_MAX, room, span);
			WRITE_ONCE(from->has_output, kxs_link_has_output(from->link));
			*cost += kxs_socket_unlock_counting(from->link->sock);
		}
		if (!span->len)
			return false;
		kxs_socket_lock(to->link->sock);
		kxs_link_deliver(to->link, span);
		publish(to);
		*cost += kxs_socket_unlock_counting(to->link->sock);
		if (span->len)
			return false;
		kxs_chunk_put(span->chunk);
		if (*cost >= KXS_BUDGET)
			break;
	}
	return true;
}

/* The end's state; and if it is over, in @reason what to tell the other. */
static enum kxs_link_state look_at(struct inproc_pair *pair, struct inproc_end *end,
				   const struct inproc_end *other, struct kxs_reason *reason)
{
	struct kxs_link *link = end->link;
	enum kxs_link_state state;

	kxs_socket_lock(link->sock);
	kxs_link_confirm(link, other->link->received);
	if (other->closed)
		kxs_link_peer_closed(link);
	if (link->sock->closed && !end->closed && kxs_link_has_output(link)) {
		end->closed = true;
		kxs_link_wake(link);
	}
	if (kxs_link_finished(link) && !end->pending.len)
		kxs_link_reject(link, KXS_CAUSE_CLOSED);
	else if (kxs_link_closing(link) || (link->sock->flushers && end->pending.len))
		atomic_set(&pair->changed, 1);
	state = link->state;
	if (state > KXS_LINK_UP) {
		*reason = kxs_link_close_reason(link);
		reason->flags = KXS_REASON_REMOTE;
	}
	kxs_socket_unlock(link->sock);
	return state;
}

static bool bring_up(struct inproc_end *end, const struct inproc_end *other)
{
	bool up;

	kxs_socket_lock(end->link->sock);
	kxs_link_up(end->link, &other->identity);
	up = end->link->state == KXS_LINK_UP;
	kxs_socket_unlock(end->link->sock);
	return up;
}

static void hang_up(struct inproc_end *end, const struct kxs_reason *reason)
{
	kxs_socket_lock(end->link->sock);
	/* An end that is over already keeps its own reason. */
	if (end->link->state <= KXS_LINK_UP)
		kxs_link_leave(end->link, reason);
	kxs_link_end(end->link, reason);
	kxs_socket_unlock(end->link->sock);
}

static void follow_states(struct inproc_pair *pair)
{
	struct inproc_end *dialler = &pair->ends[DIALLER], *listener = &pair->ends[LISTENER];
	enum kxs_link_state dialling, listening;
	struct kxs_reason reason;

	dialling = look_at(pair, dialler, listener, &reason);
	listening = look_at(pair, listener, dialler, &reason);
	if (dialling > KXS_LINK_UP || listening > KXS_LINK_UP) {
		hang_up(dialler, &reason);
		hang_up(listener, &reason);
	} else if (listening == KXS_LINK_ADMITTED && bring_up(listener, dialler)) {
		bring_up(dialler, listener);
	}
}

static int inproc_poll(struct irq_poll *poller, int budget)
{
	struct inproc_pair *pair = container_of(poller, struct inproc_pair, poller);
	int cost = 0;
	bool more;

	spin_lock(&pair->poll_lock);
	/* Look only after forgetting the kicks so far. */
	xchg(&pair->kicked, false);
	/* The directions take turns at going first, as one may use the whole budget. */
	pair->first ^= 1;
	more = move(&pair->ends[pair->first], &pair->ends[!pair->first], &cost);
	more |= cost >= KXS_BUDGET ||
		move(&pair->ends[!pair->first], &pair->ends[pair->first], &cost);
	if (atomic_read(&pair->changed) && atomic_xchg(&pair->changed, 0)) {
		follow_states(pair);
		cost += KXS_BUDGET / 2;
	}
	/* Only a poller that stays scheduled can end the softirq's round. */
	more |= cost >= KXS_BUDGET;
	if (!more) {
		irq_poll_complete(poller);
		/* A kick that found the poller still scheduled has started nothing. */
		smp_mb();
		if (READ_ONCE(pair->kicked))
			irq_poll_sched(poller);
	}
	spin_unlock(&pair->poll_lock);
	return more ? budget : kxs_poll_work(cost);
}

static int compare_text(const void *text, const struct rb_node *node)
{
	return strcmp(text, rb_entry(node, struct inproc_name, node)->ep->text);
}

static int compare_names(struct rb_node *a, const struct rb_node *b)
{
	return compare_text(rb_entry(a, struct inproc_name, node)->ep->text, b);
}

static bool name_less(struct rb_node *a, const struct rb_node *b)
{
	return compare_names(a, b) < 0;
}

/* A connect is listed by its name for as long as it lasts, so that a later bind finds it. */
static int inproc_open(struct kxs_endpoint *ep, const struct kxs_endpoint_args *args,
		       enum kxs_cause *cause)
{
	struct inproc_name *name = kzalloc(sizeof(*name), GFP_KERNEL_ACCOUNT);
	struct kxs_context *context = ep->sock->context;

	if (!name)
		return -ENOMEM;
	name->ep = ep;
	ep->priv = name;
	ep->id = KXS_INPROC_ID_BASE + ep->sock->serial_ids++ % KXS_INPROC_ID_BASE;
	if (ep->bound)
		return 0;
	mutex_lock(&context->mutex);
	rb_add(&name->node, &context->inproc_connects, name_less);
	mutex_unlock(&context->mutex);
	return 0;
}

static void unlist(struct kxs_endpoint *ep, struct rb_root *names)
{
	struct kxs_context *context = ep->sock->context;
	struct inproc_name *name = ep->priv;

	mutex_lock(&context->mutex);
	rb_erase(&name->node, names);
	mutex_unlock(&context->mutex);
}

static void inproc_release(struct kxs_endpoint *ep)
{
	if (ep->priv && !ep->bound)
		unlist(ep, &ep->sock->context->inproc_connects);
	kfree(ep->priv);
}

static int inproc_listen(struct kxs_endpoint *ep, enum kxs_cause *cause)
{
	struct kxs_context *context = ep->sock->context;
	struct inproc_name *name = ep->priv;
	bool taken;

	mutex_lock(&context->mutex);
	taken = rb_find_add(&name->node, &context->inproc_binds, compare_names);
	mutex_unlock(&context->mutex);
	return taken ? -EADDRINUSE : 0;
}

/* The connects that came first need wait no longer. */
static void inproc_listening(struct kxs_endpoint *listener)
{
	struct kxs_socket *sock = listener->sock;
	struct kxs_context *context = sock->context;
	struct rb_node *node;
	u32 waiting = 0;

	mutex_lock(&context->mutex);
	rb_for_each(node, listener->text, &context->inproc_connects, compare_text) {
		struct kxs_endpoint *ep = rb_entry(node, struct inproc_name, node)->ep;

		kxs_socket_lock(ep->sock);
		waiting += ep->state == KXS_ENDPOINT_WAITING && !ep->finished && ep->sock != sock;
		kxs_endpoint_retry_now(ep);
		kxs_socket_unlock(ep->sock);
		cond_resched();
	}
	mutex_unlock(&context->mutex);
	/* ZeroMQ's programs count on those connections being there when the bind returns. */
	if (READ_ONCE(sock->options.zeromq))
		wait_event_interruptible_timeout(sock->wait, READ_ONCE(listener->joined) >= waiting,
						 JOIN_TIMEOUT);
}

static void inproc_unlisten(struct kxs_endpoint *ep)
{
	unlist(ep, &ep->sock->context->inproc_binds);
}

/* Its peers are in the same context, so none can bind once that is ending. */
static bool inproc_cannot_connect(const struct kxs_endpoint *ep)
{
	const struct kxs_context *context = ep->sock->context;

	return READ_ONCE(context->orphaned) || READ_ONCE(context->terminating);
}

static void join(struct inproc_pair *pair, struct kxs_link *link)
{
	struct inproc_end *end = &pair->ends[link->incoming ? LISTENER : DIALLER];

	kref_get(&link->refs);
	end->link = link;
	link->announces = true;
	end->identity = link->ep->options.identity;
}

/* Asks @listener to admit @link. Returns their pair, or NULL and in @refusal why not. */
static struct inproc_pair *request(struct kxs_link *link, struct kxs_endpoint *listener,
				   struct kxs_reason *refusal)
{
	const struct kxs_request request = {
		.type = link->sock->type,
		.any_type = READ_ONCE(link->sock->options.zeromq),
		.token = link->ep->options.token,
	};
	struct inproc_pair *pair = kxs_pool_alloc(link->sock->pool, KXS_MEMORY_CONNECTIONS,
						  sizeof(*pair), GFP_KERNEL | __GFP_ZERO);
	struct kxs_link *far = pair ? kxs_link_alloc(listener) : NULL;
	bool admitted;

	kxs_socket_lock(listener->sock);
	admitted = kxs_admit(listener, far, &request, refusal);
	if (admitted) {
		irq_poll_init(&pair->poller, KXS_POLL_WEIGHT, inproc_poll);
		spin_lock_init(&pair->poll_lock);
		refcount_set(&pair->users, 2);
		join(pair, link);
		join(pair, far);
		to_inproc(far)->pair = pair;
		/* The poller may run as this lock is dropped, and kick either link. */
		smp_store_release(&to_inproc(link)->pair, pair);
	}
	kxs_socket_unlock(listener->sock);
	if (admitted)
		return pair;
	if (far)
		kxs_link_put(far);
	kxs_pool_free(link->sock->pool, KXS_MEMORY_CONNECTIONS, pair, sizeof(*pair));
	refusal->flags = KXS_REASON_REMOTE;
	return NULL;
}

static void inproc_advance(struct kxs_link *link)
{
	struct kxs_reason reason = { .cause = KXS_CAUSE_NO_LISTENER };
	struct kxs_context *context = link->sock->context;
	struct inproc_pair *pair = NULL;
	struct rb_node *node;

	if (link->incoming || to_inproc(link)->pair)
		return;
	mutex_lock(&context->mutex);
	node = rb_find(link->ep->text, &context->inproc_binds, compare_text);
	if (node) {
		struct kxs_endpoint *listener = rb_entry(node, struct inproc_name, node)->ep;

		kxs_socket_lock(link->sock);
		link->peer.type = listener->sock->type;
		kxs_socket_unlock(link->sock);
		pair = request(link, listener, &reason);
	}
	/* Still under the mutex, so that a bind either is found or finds this waiting. */
	kxs_socket_lock(link->sock);
	if (pair)
		kxs_link_wake(link);
	else
		kxs_link_end(link, &reason);
	kxs_socket_unlock(link->sock);
	mutex_unlock(&context->mutex);
}

static void inproc_destroy(struct kxs_link *link)
{
	struct inproc_pair *pair = to_inproc(link)->pair;
	struct kxs_link *dialler, *listener;
	int i;

	if (!pair)
		return;
	spin_lock_bh(&pair->poll_lock);
	kxs_socket_lock(link->sock);
	kxs_link_confirm(link, pair->ends[link->incoming ? DIALLER : LISTENER].link->received);
	inproc_kick(link);
	to_inproc(link)->pair = NULL;
	kxs_socket_unlock(link->sock);
	spin_unlock_bh(&pair->poll_lock);
	if (!refcount_dec_and_test(&pair->users))
		return;

	irq_poll_disable(&pair->poller);
	/* A run that has completed the poller may not be out yet. */
	spin_lock_bh(&pair->poll_lock);
	spin_unlock_bh(&pair->poll_lock);
	for (i = 0; i < ARRAY_SIZE(pair->ends); i++)
		if (pair->ends[i].pending.len)
			kxs_chunk_put(pair->ends[i].pending.chunk);
	dialler = pair->ends[DIALLER].link;
	listener = pair->ends[LISTENER].link;
	kxs_pool_free(dialler->sock->pool, KXS_MEMORY_CONNECTIONS, pair, sizeof(*pair));
	kxs_link_put(dialler);
	kxs_link_put(listener);
}

const struct kxs_transport kxs_inproc_transport = {
	.link_size	= sizeof(struct inproc_link),
	.link_bytes	= SZ_4K,
	.dials_at_once	= true,
	.open		= inproc_open,
	.release	= inproc_release,
	.listen		= inproc_listen,
	.listening	= inproc_listening,
	.unlisten	= inproc_unlisten,
	.cannot_connect	= inproc_cannot_connect,
	.advance	= inproc_advance,
	.destroy	= inproc_destroy,
	.kick		= inproc_kick,
	.inquire	= inproc_inquire,
};
