// SPDX-License-Identifier: GPL-2.0
/* Endpoints: listening, dialling with back-off, and lingering once stopped. */

#include <linux/random.h>
#include <linux/slab.h>

#include "core/bridge.h"
#include "core/context.h"
#include "core/event.h"
#include "core/pattern.h"
#include "core/rail.h"
#include "core/session.h"
#include "core/transport.h"
#include "core/watch.h"

#define BUSY_DOUBLINGS_MAX	4
#define UNPROVEN_ADVICE_MAX	4000
#define DUPLICATE_LINGER	HZ
#define STEP_COST		2000

static void run_in(struct kxs_endpoint *ep, u32 ms)
{
	ms = ep->lingered ? 0 : min_t(u32, ms, INT_MAX);
	mod_delayed_work(kxs_endpoint_wq, &ep->work, msecs_to_jiffies(ms));
}

static u32 jitter(u32 below)
{
	return reciprocal_scale(get_random_u32(), below);
}

static u32 next_delay(struct kxs_endpoint *ep, u32 advice)
{
	u32 first = ep->options.reconnect_ivl, longest = ep->options.reconnect_ivl_max;
	u32 delay = max(ep->backoff_ms, first);

	if (longest > first)
		ep->backoff_ms = min(2 * max(delay, 1U), longest);
	if (advice)
		return advice + jitter(advice / 4 + 1);
	return max(delay + jitter(first), 1U);
}

/* A crowd that kept its pace could leave a busy listener no time to work it off. */
static u32 heed_advice(struct kxs_endpoint *ep, const struct kxs_reason *reason)
{
	bool busy = reason->cause == KXS_CAUSE_BUSY;
	u8 doublings = busy ? ep->busy_doublings : 0;

	ep->busy_doublings = busy ? min(doublings + 1, BUSY_DOUBLINGS_MAX) : 0;
	return min_t(u64, (u64)reason->retry_ms << doublings,
		     reason->flags & KXS_REASON_UNPROVEN ? UNPROVEN_ADVICE_MAX : INT_MAX);
}

/* No connection can come any more, so lingering for one is of no use. */
static bool cannot_connect(const struct kxs_endpoint *ep)
{
	if (ep->bridge_request && !(ep->flags & KXS_ENDPOINT_AUTHORIZE) &&
	    READ_ONCE(ep->sock->context->orphaned))
		return true;
	return ep->transport->cannot_connect && ep->transport->cannot_connect(ep);
}

static struct kxs_pipe *first_pipe(struct kxs_endpoint *ep)
{
	return list_first_entry_or_null(&ep->pipes, struct kxs_pipe, ep_node);
}

static void drop_pipe(struct kxs_pipe *pipe)
{
	kxs_balance_hand_over(pipe);
	kxs_pipe_drop_output(pipe);
	kxs_pipe_reject(pipe, KXS_CAUSE_CLOSED);
	kxs_pipe_remove(pipe);
}

/* These three hold socket->setup, and may yield the lock. */
static void drop_pipes(struct kxs_endpoint *ep)
{
	struct kxs_pipe *pipe;

	while ((pipe = first_pipe(ep))) {
		drop_pipe(pipe);
		kxs_spend_or_yield(ep->sock, STEP_COST);
	}
}

static void close_pipes(struct kxs_endpoint *ep)
{
	struct kxs_pipe *pipe;

	while ((pipe = first_pipe(ep)) && !pipe->closing) {
		list_move_tail(&pipe->ep_node, &ep->pipes);
		kxs_pipe_close(pipe);
		kxs_spend_or_yield(ep->sock, STEP_COST);
	}
}

static void end_requests(struct kxs_endpoint *ep)
{
	LIST_HEAD(unseen);

	/* A link that goes meanwhile takes itself off either list. None can come. */
	list_splice_init(&ep->links, &unseen);
	while (!list_empty(&unseen)) {
		struct kxs_link *link = list_first_entry(&unseen, struct kxs_link, node);

		list_move_tail(&link->node, &ep->links);
		if (link->incoming && link->state < KXS_LINK_UP)
			kxs_link_fail(link, KXS_CAUSE_CLOSED, 0);
		kxs_spend_or_yield(ep->sock, STEP_COST);
	}
}

/* Call when a pipe or a link has gone. */
void kxs_endpoint_check(struct kxs_endpoint *ep)
{
	struct kxs_link *link;

	if (!list_empty(&ep->pipes))
		return;
	if (!ep->stopped) {
		if (ep->retired)
			run_in(ep, 0);
		return;
	}
	if (!ep->finished) {
		ep->finished = true;
		list_for_each_entry(link, &ep->links, node)
			if (link->state < KXS_LINK_UP)
				kxs_link_fail(link, KXS_CAUSE_CLOSED, 0);
		kxs_context_unbusy(ep->sock->context);
	}
	if (list_empty(&ep->links))
		run_in(ep, 0);
}

void kxs_endpoint_note_failure(struct kxs_endpoint *ep, const struct kxs_peer *peer,
			       const struct kxs_reason *reason)
{
	kxs_socket_assert_locked(ep->sock);
	ep->last_failure = *reason;
	ep->failed_ns = ktime_get_real_ns();
	ep->last_failure.local_type = ep->sock->pattern->type;
	ep->last_failure.peer_type = peer ? peer->type : KXS_TYPE_UNKNOWN;
	ep->failed_peer = peer ? peer->addr : (struct kxs_addr){};
}

/* Another path is worth a try, with no wait. */
void kxs_endpoint_try_next(struct kxs_endpoint *ep)
{
	ep->state = KXS_ENDPOINT_WAITING;
	if (!ep->finished)
		run_in(ep, 0);
}

/* The preferred path has failed. Only the last failure tells of that. */
void kxs_endpoint_fall_back(struct kxs_endpoint *ep, const struct kxs_link *failed)
{
	if (failed->reason.cause != KXS_CAUSE_CLOSED)
		kxs_endpoint_note_failure(ep, &failed->peer, &failed->reason);
	ep->dial = NULL;
	WRITE_ONCE(ep->path, ep->transport);
	kxs_endpoint_try_next(ep);
}

/* ZeroMQ takes a duplicate's messages and ignores them, so its programs expect to get out. */
static void limit_duplicates_linger(struct kxs_endpoint *ep)
{
	if (ep->duplicate && ep->sock->options.zeromq)
		timer_reduce(&ep->linger_timer, jiffies + DUPLICATE_LINGER);
}

static bool gives_up(const struct kxs_endpoint *ep, const struct kxs_reason *reason)
{
	/* An inproc connect is not a try: it waits for its bind. */
	if (!ep->options.redial && !ep->bound && !ep->transport->dials_at_once)
		return true;
	return reason->retry_ms == KXS_RETRY_NEVER || (ep->stopped && cannot_connect(ep));
}

/* A try or a connection has ended for @reason: wait for the next, or give up. */
void kxs_endpoint_retry(struct kxs_endpoint *ep, const struct kxs_reason *reason)
{
	struct kxs_event *event;
	u32 delay;

	kxs_socket_assert_locked(ep->sock);
	ep->state = KXS_ENDPOINT_WAITING;
	if (ep->finished)
		return;
	WRITE_ONCE(ep->path, ep->first_path);
	ep->duplicate |= reason->cause == KXS_CAUSE_IDENTITY_IN_USE;
	if (ep->stopped)
		limit_duplicates_linger(ep);
	if (gives_up(ep, reason)) {
		ep->state = KXS_ENDPOINT_REFUSED;
		ep->sock->refused_endpoints += !ep->stopped;
		if (first_pipe(ep))
			kxs_pipe_leave(first_pipe(ep), reason);
		if (first_pipe(ep))
			drop_pipe(first_pipe(ep));
		kxs_socket_changed(ep->sock);
		return;
	}
	delay = next_delay(ep, heed_advice(ep, reason));
	event = kxs_event_add(ep, KXS_EVENT_RETRYING, NULL, reason);
	if (event) {
		event->delay_ms = delay;
		event->addr = ep->addr;
	}
	if (!ep->bound && !ep->sock->closed)
		kxs_notify_endpoint(ep, KXS_NOTICE_RETRYING, delay);
	run_in(ep, delay);
}

static void retry_for(struct kxs_endpoint *ep, struct kxs_reason *reason)
{
	/* Advice is for peers. This side has its own back-off. */
	reason->retry_ms = 0;
	ep->failures++;
	kxs_endpoint_note_failure(ep, NULL, reason);
	kxs_endpoint_retry(ep, reason);
}

static void retry_because(struct kxs_endpoint *ep, enum kxs_cause cause, int error)
{
	retry_for(ep, &(struct kxs_reason){ .cause = cause, .error = error });
}

/* Cuts short the wait for the next try. */
void kxs_endpoint_retry_now(struct kxs_endpoint *ep)
{
	kxs_socket_assert_locked(ep->sock);
	if (ep->state == KXS_ENDPOINT_WAITING && !ep->finished)
		run_in(ep, 0);
}

/* If no dial can succeed any more, the try that gives up for good need not wait its turn. */
void kxs_endpoint_stop_waiting(struct kxs_endpoint *ep)
{
	if (ep->transport->cannot_connect && ep->transport->cannot_connect(ep))
		kxs_endpoint_retry_now(ep);
}

void kxs_endpoint_lost(struct kxs_endpoint *ep, enum kxs_cause cause)
{
	/* If its bind has not finished, that will act on it. */
	ep->lost = cause;
	if (ep->state != KXS_ENDPOINT_LISTENING || ep->stopped)
		return;
	retry_because(ep, cause, 0);
	run_in(ep, 0);
}

static bool must_wait_turn(struct kxs_endpoint *ep)
{
	const struct kxs_socket *sock = ep->sock;

	/* A new peer would send after the program has been told that nothing more comes. */
	if (sock->options.quiesce && !sock->closed && !first_pipe(ep)->session)
		return true;
	/* Two tries at once could both be accepted, and one of them would lose messages. */
	return (sock->pattern->flags & KXS_PATTERN_ONE_PEER) &&
	       sock->links[KXS_LINK_DIALLING] + kxs_socket_places_taken(sock);
}

static void start_try(struct kxs_endpoint *ep, struct kxs_link *link)
{
	const struct kxs_session *session = first_pipe(ep)->session;

	ep->state = KXS_ENDPOINT_CONNECTING;
	ep->dial = link;
	link->role = session ? KXS_ROLE_RESUME : KXS_ROLE_NEW;
	link->handle = session ? session->key.handle : ep->next_key.handle;
	link->rail = ep->rails ? &ep->rails->rail[ep->rails->chosen] : NULL;
	link->peer.addr = ep->addr;
	link->source = ep->source;
	link->answered = !ep->bridge_request;
	if (ep->flags & KXS_ENDPOINT_LOOKUP)
		link->timeout_cause = KXS_CAUSE_UNKNOWN_NAME;
	if (link->transport == ep->first_path)
		kxs_notify_link(link, KXS_NOTICE_DIALLING);
	if (link->transport != ep->transport)
		kxs_bridge_order(ep, KXS_ORDER_LOOK_UP, link->peer.id);
	else if (ep->bridge_request)
		kxs_bridge_order(ep, KXS_ORDER_TRY, link->peer.id);
	else
		kxs_link_schedule(link);
}

static void dial(struct kxs_endpoint *ep)
{
	struct kxs_link *link = kxs_link_alloc(ep);
	struct kxs_socket *sock = ep->sock;
	struct kxs_reason reason;
	bool started = false;

	kxs_socket_lock(sock);
	if (ep->finished || ep->state != KXS_ENDPOINT_WAITING) {
		/* Stopped meanwhile. */
	} else if (!link) {
		retry_because(ep, KXS_CAUSE_NO_MEMORY, 0);
	} else if (!first_pipe(ep)->tx.len && !first_pipe(ep)->session &&
		   kxs_socket_unread_excess(sock, &reason)) {
		retry_for(ep, &reason);
	} else if (must_wait_turn(ep)) {
		run_in(ep, next_delay(ep, 0));
	} else if (!kxs_link_start(link, KXS_LINK_DIALLING, &reason)) {
		retry_for(ep, &reason);
	} else {
		kref_get(&link->refs);
		start_try(ep, link);
		started = true;
	}
	kxs_socket_unlock(sock);

	/* Programs count on such a connection being there when the call returns. */
	if (started && ep->transport->dials_at_once)
		flush_work(&link->work);
	if (link)
		kxs_link_put(link);
}

static int listen(struct kxs_endpoint *ep, enum kxs_cause *cause)
{
	int err = ep->transport->listen ? ep->transport->listen(ep, cause) : 0;

	ep->listening = !err;
	return err;
}

void kxs_endpoint_unlisten(struct kxs_endpoint *ep)
{
	if (ep->listening && ep->transport->unlisten)
		ep->transport->unlisten(ep);
	ep->listening = false;
}

static void listen_again(struct kxs_endpoint *ep)
{
	enum kxs_cause cause = KXS_CAUSE_SYSTEM;
	int err;

	kxs_endpoint_unlisten(ep);
	/* Set first, so that a loss right after listen() is not taken for the last one. */
	kxs_socket_lock(ep->sock);
	ep->state = KXS_ENDPOINT_LISTENING;
	kxs_socket_unlock(ep->sock);
	err = listen(ep, &cause);
	kxs_socket_lock(ep->sock);
	if (err) {
		retry_because(ep, cause, -err);
	} else {
		ep->backoff_ms = 0;
		kxs_event_add(ep, KXS_EVENT_LISTENING, NULL, NULL);
	}
	kxs_socket_unlock(ep->sock);
}

static void endpoint_free(struct kxs_endpoint *ep, bool was_added)
{
	struct kxs_socket *sock = ep->sock;

	kxs_bridge_request_end(ep, was_added);
	if (ep->transport->release)
		ep->transport->release(ep);
	if (ep->first_path != ep->transport && ep->first_path->release)
		ep->first_path->release(ep);
	timer_delete_sync(&ep->linger_timer);
	cancel_delayed_work(&ep->work);
	kxs_rails_destroy(ep);
	kfree(ep->allowed.list);
	memzero_explicit(&ep->options, sizeof(ep->options));
	kxs_pool_free(sock->pool, KXS_MEMORY_SOCKETS, ep, sizeof(*ep));
	kxs_account_return(&sock->pool->account, KXS_QUOTA_ENDPOINTS);
	kxs_count(KXS_COUNT_ENDPOINTS, -1);
	kxs_socket_put(sock);
}

static void endpoint_work(struct work_struct *work)
{
	struct kxs_endpoint *ep = container_of(work, struct kxs_endpoint, work.work);
	struct kxs_socket *sock = ep->sock;
	bool over, waiting;

	mutex_lock(&sock->setup);
	kxs_socket_lock(sock);
	if (ep->lingered)
		drop_pipes(ep);
	if (ep->retired && !ep->stopped && list_empty(&ep->pipes))
		kxs_endpoint_stop(ep, 0);
	over = ep->finished && list_empty(&ep->links);
	waiting = ep->state == KXS_ENDPOINT_WAITING && !ep->finished;
	if (over) {
		list_del(&ep->node);
		rb_erase(&ep->id_node, &sock->endpoints_by_id);
	}
	kxs_socket_unlock(sock);
	if (waiting && !ep->bound)
		dial(ep);
	else if (waiting && !ep->stopped && !ep->retired)
		listen_again(ep);
	else if (ep->rails && !over)
		kxs_rails_dial_standbys(ep);
	mutex_unlock(&sock->setup);
	if (over)
		endpoint_free(ep, true);
}

static void linger_expired(struct timer_list *timer)
{
	struct kxs_endpoint *ep = container_of(timer, struct kxs_endpoint, linger_timer);

	kxs_socket_lock(ep->sock);
	ep->lingered = true;
	run_in(ep, 0);
	kxs_socket_unlock(ep->sock);
}

/*
 * Takes no more peers or messages, and gives what is queued @linger ms to leave.
 * A further call can only shorten that. Each is made under socket->setup, and may
 * yield the lock. The first is followed by kxs_endpoint_unlisten().
 */
void kxs_endpoint_stop(struct kxs_endpoint *ep, int linger)
{
	struct kxs_socket *sock = ep->sock;

	kxs_socket_assert_locked(ep->sock);
	kxs_spend_or_yield(sock, STEP_COST);
	if (!ep->stopped) {
		ep->stopped = true;
		sock->live_endpoints--;
		sock->refused_endpoints -= ep->state == KXS_ENDPOINT_REFUSED;
		if (ep->id < KXS_INPROC_ID_BASE)
			ida_free(&sock->endpoint_ids, ep->id);
		if (ep->bound) {
			kxs_notify_endpoint(ep, KXS_NOTICE_UNBOUND, 0);
			end_requests(ep);
		}
		close_pipes(ep);
		kxs_endpoint_check(ep);
		kxs_socket_changed(sock);
	}
	if (ep->finished)
		return;
	if (READ_ONCE(sock->context->orphaned) && (linger < 0 || linger > KXS_ORPHAN_MS))
		linger = KXS_ORPHAN_MS;
	if (!linger ||
	    (ep->bridge_request && cannot_connect(ep) && ep->state != KXS_ENDPOINT_CONNECTED))
		drop_pipes(ep);
	else if (linger > 0)
		timer_reduce(&ep->linger_timer, jiffies + msecs_to_jiffies(linger) + 1);
	limit_duplicates_linger(ep);
	kxs_endpoint_stop_waiting(ep);
}

static struct kxs_endpoint *endpoint_alloc(struct kxs_socket *sock,
					   const struct kxs_endpoint_args *args, bool bind)
{
	const struct kxs_transport *transport = kxs_transport_find(args->transport);
	struct kxs_endpoint *ep;

	if (!transport)
		return ERR_PTR(-EPROTONOSUPPORT);
	if ((args->flags & KXS_ENDPOINT_LOOKUP) && (bind || !transport->resolved))
		return ERR_PTR(-EINVAL);
	if ((args->flags & KXS_ENDPOINT_RDMA_FIRST) &&
	    (bind || args->transport != KXS_TRANSPORT_USER || args->source.port))
		return ERR_PTR(-EINVAL);
	if ((args->flags & KXS_ENDPOINT_AUTHORIZE) && !bind)
		return ERR_PTR(-EINVAL);
	if (!kxs_account_take(&sock->pool->account, KXS_QUOTA_ENDPOINTS))
		return ERR_PTR(-EMFILE);
	ep = kxs_pool_alloc(sock->pool, KXS_MEMORY_SOCKETS, sizeof(*ep), GFP_KERNEL | __GFP_ZERO);
	if (!ep) {
		kxs_account_return(&sock->pool->account, KXS_QUOTA_ENDPOINTS);
		return ERR_PTR(kxs_pool_error(sock->pool));
	}
	kxs_count(KXS_COUNT_ENDPOINTS, 1);
	kref_get(&sock->refs);
	ep->sock = sock;
	ep->transport = transport;
	ep->first_path = args->flags & KXS_ENDPOINT_RDMA_FIRST ?
			 kxs_transport_find(KXS_TRANSPORT_RDMA) : transport;
	ep->path = ep->first_path;
	ep->leader = args->leader;
	ep->flags = args->flags;
	ep->bound = bind;
	ep->link_bytes = KXS_INPUT_ESTIMATE + transport->link_bytes;
	ep->addr = args->addr;
	ep->source = args->source;
	strscpy(ep->text, args->text, sizeof(ep->text));
	INIT_LIST_HEAD(&ep->pipes);
	INIT_LIST_HEAD(&ep->links);
	INIT_DELAYED_WORK(&ep->work, endpoint_work);
	timer_setup(&ep->linger_timer, linger_expired, 0);
	return ep;
}

static int take_id(struct kxs_endpoint *ep)
{
	struct kxs_socket *sock = ep->sock;

	if (ep->id)
		return ep->id;
	return ida_alloc_range(&sock->endpoint_ids, 1, KXS_INPROC_ID_BASE - 1, GFP_KERNEL_ACCOUNT);
}

static int compare_id(const void *key, const struct rb_node *node)
{
	u32 id = *(const u32 *)key, other = rb_entry(node, struct kxs_endpoint, id_node)->id;

	return (id > other) - (id < other);
}

static bool id_less(struct rb_node *a, const struct rb_node *b)
{
	return compare_id(&rb_entry(a, struct kxs_endpoint, id_node)->id, b) < 0;
}

static int compare_from(const void *key, const struct rb_node *node)
{
	return compare_id(key, node) > 0;
}

/* The live endpoint with the lowest ID from @id up, or NULL; with @lingering, those count too. */
struct kxs_endpoint *kxs_endpoint_from(struct kxs_socket *sock, u32 id, bool lingering)
{
	struct rb_node *node;

	rb_for_each(node, &id, &sock->endpoints_by_id, compare_from) {
		struct kxs_endpoint *ep = rb_entry(node, struct kxs_endpoint, id_node);

		if (!ep->stopped || (lingering && !ep->finished))
			return ep;
	}
	return NULL;
}

static bool name_is_taken(const struct kxs_endpoint *ep)
{
	const struct kxs_identity *name = &ep->options.peer_identity;
	const struct kxs_pipe *holder =
		name->len ? ep->sock->pattern->holder(ep->sock, name) : NULL;

	return holder && !holder->closing;
}

/* Once it has a state, requests are admitted; so nothing may fail after this. */
static int publish(struct kxs_endpoint *ep)
{
	struct kxs_socket *sock = ep->sock;

	if (!ep->bound) {
		if (name_is_taken(ep))
			return -EEXIST;
		if (!kxs_pipe_create(sock, ep))
			return kxs_pool_error(sock->pool);
		sock->options.endpoint.peer_identity.len = 0;
	}
	ep->state = ep->bound ? KXS_ENDPOINT_LISTENING : KXS_ENDPOINT_WAITING;
	list_add_tail(&ep->node, &sock->endpoints);
	rb_add(&ep->id_node, &sock->endpoints_by_id, id_less);
	sock->live_endpoints++;
	atomic_inc(&sock->context->busy);
	if (ep->bound) {
		kxs_event_add(ep, KXS_EVENT_LISTENING, NULL, NULL);
		kxs_notify_endpoint(ep, KXS_NOTICE_LISTENING, 0);
	}
	if (ep->lost)
		kxs_endpoint_lost(ep, ep->lost);
	sock->todo |= KXS_TODO_OUTPUT;
	return 0;
}

static int copy_options(struct kxs_endpoint *ep, enum kxs_cause *cause)
{
	struct kxs_socket *sock = ep->sock;
	const struct kxs_ranges *allowed = &sock->options.bind_allowed;
	int err;

	kxs_socket_lock(sock);
	err = kxs_socket_error(sock);
	ep->options = sock->options.endpoint;
	err = err ?: kxs_keys_apply(ep, cause);
	if (ep->bound) {
		ep->options.peer_identity.len = 0;
		err = err ?: kxs_ranges_copy(&ep->allowed, allowed->list, allowed->count);
	}
	kxs_session_choose_key(ep);
	kxs_socket_unlock(sock);
	return err;
}

static int endpoint_start(struct kxs_endpoint *ep, const struct kxs_endpoint_args *args,
			  enum kxs_cause *cause)
{
	struct kxs_socket *sock = ep->sock;
	int err, id;

	err = copy_options(ep, cause) ?: kxs_rails_create(ep, args) ?:
	      ep->transport->open(ep, args, cause);
	ep->link_bytes = max_t(u32, ep->link_bytes,
			       KXS_INPUT_ESTIMATE + ep->first_path->link_bytes +
			       (ep->sealed ? ep->first_path->seal_bytes :
				ep->options.zero_copy ? ep->first_path->slice_bytes : 0));
	if (!err && !ep->bridge_request &&
	    (ep->flags & (KXS_ENDPOINT_LOOKUP | KXS_ENDPOINT_AUTHORIZE)))
		err = kxs_bridge_request_create(ep, args->cookie);
	id = err ?: take_id(ep);
	if (id < 0)
		return id;
	ep->id = id;
	err = ep->bound ? listen(ep, cause) : 0;
	if (!err) {
		kxs_socket_lock(sock);
		err = publish(ep);
		kxs_socket_unlock(sock);
	}
	if (err && id < KXS_INPROC_ID_BASE)
		ida_free(&sock->endpoint_ids, id);
	if (!err && !ep->bound)
		dial(ep);
	else if (!err && ep->transport->listening)
		ep->transport->listening(ep);
	return err;
}

/* Binds or connects, and fills in the ID and the cause in @args. */
int kxs_endpoint_add(struct kxs_socket *sock, struct kxs_endpoint_args *args, bool bind)
{
	struct kxs_endpoint *ep = endpoint_alloc(sock, args, bind);
	enum kxs_cause cause = KXS_CAUSE_NONE;
	int err;

	if (IS_ERR(ep)) {
		args->cause = PTR_ERR(ep) == -EMFILE ? KXS_CAUSE_CONNECTION_LIMIT : KXS_CAUSE_NONE;
		return PTR_ERR(ep);
	}
	mutex_lock(&sock->setup);
	err = endpoint_start(ep, args, &cause);
	args->id = ep->id;
	args->cause = cause;
	mutex_unlock(&sock->setup);
	if (err)
		endpoint_free(ep, false);
	return err;
}

/* What the send ring holds has been accepted. If no other pipe can take it, it lingers here. */
static void take_over_ring(struct kxs_endpoint *ep)
{
	struct kxs_socket *sock = ep->sock;
	struct kxs_pipe *pipe;

	list_for_each_entry(pipe, &sock->pipes, sock_node)
		if (pipe->ep != ep && !pipe->closing)
			return;
	kxs_socket_disable_hwm(sock);
	sock->sfile_ops->output(sock);
	kxs_socket_catch_up(sock);
}

static void discard_input(struct kxs_endpoint *ep)
{
	struct kxs_socket *sock = ep->sock;
	struct kxs_pipe *pipe;
	u32 id = 1;

	while (id && (pipe = kxs_pipe_from(sock, id))) {
		id = pipe->peer.id + 1;
		if (pipe->endpoint_id == ep->id && (!pipe->ep || pipe->ep == ep))
			kxs_pipe_stop_input(pipe);
		kxs_spend_or_yield(sock, STEP_COST / 10);
	}
	if (sock->sfile)
		sock->sfile_ops->discard(sock, ep->id);
}

static void shut_down(struct kxs_endpoint *ep, u32 flags)
{
	if ((flags & KXS_SHUTDOWN_KEEP_PEERS) && ep->bound && !list_empty(&ep->pipes)) {
		ep->retired = true;
		return;
	}
	take_over_ring(ep);
	if (flags & KXS_SHUTDOWN_DISCARD)
		discard_input(ep);
	kxs_endpoint_stop(ep, ep->sock->options.linger);
}

int kxs_endpoint_shutdown(struct kxs_socket *sock, u32 id, u32 flags)
{
	struct kxs_endpoint *found;
	int err;

	mutex_lock(&sock->setup);
	kxs_socket_lock(sock);
	found = kxs_endpoint_from(sock, id, false);
	err = kxs_socket_error(sock) ?: found && found->id == id ? 0 : -EINVAL;
	if (!err)
		shut_down(found, flags);
	kxs_socket_unlock(sock);
	if (!err)
		kxs_endpoint_unlisten(found);
	mutex_unlock(&sock->setup);
	return err;
}
