// SPDX-License-Identifier: GPL-2.0
/* The life of a connection, alike on every transport: its states, deadlines and end. */

#include "core/event.h"
#include "core/pattern.h"
#include "core/rail.h"
#include "core/session.h"
#include "core/transport.h"
#include "core/watch.h"
#include "inspect/trace.h"

#define TO(state)	BIT(KXS_LINK_##state)

static const u16 transitions[KXS_LINK_STATES] = {
	[KXS_LINK_NEW]		= TO(DIALLING) | TO(GREETING) | TO(ASKING) | TO(ADMITTED),
	[KXS_LINK_GREETING]	= TO(ASKING) | TO(ADMITTED) | TO(LEAVING) | TO(DEAD),
	[KXS_LINK_DIALLING]	= TO(STANDBY) | TO(UP) | TO(LEAVING) | TO(DEAD),
	[KXS_LINK_ASKING]	= TO(ADMITTED) | TO(LEAVING) | TO(DEAD),
	[KXS_LINK_ADMITTED]	= TO(STANDBY) | TO(UP) | TO(LEAVING) | TO(DEAD),
	[KXS_LINK_STANDBY]	= TO(DIALLING) | TO(UP) | TO(LEAVING) | TO(DEAD),
	[KXS_LINK_UP]		= TO(LEAVING) | TO(DEAD),
	[KXS_LINK_LEAVING]	= TO(DEAD),
};

#define GOODBYE_MS	5000
/* Leaves time for the next path within a second. */
#define PREFERRED_PATH_MS 800
/* With a standby at hand, a cut is acted on within a second. The standby is probed less often. */
#define FAILOVER_PROBE_MS	200
#define FAILOVER_TIMEOUT_MS	400
#define STANDBY_PROBE_MS	1000
#define STANDBY_TIMEOUT_MS	2000
#define CHANGE_COST	3000

static int time_allowed(const struct kxs_link *link)
{
	const struct kxs_endpoint_options *options = &link->ep->options;

	if (link->state == KXS_LINK_ASKING)
		return link->sock->options.ask_timeout;
	if (link->state == KXS_LINK_LEAVING)
		return GOODBYE_MS;
	if (link->greets && link->state < KXS_LINK_ASKING)
		return options->handshake_timeout ?: INT_MAX;
	if (kxs_link_has_fallback(link) || link->stood_by)
		return min(options->connect_timeout, PREFERRED_PATH_MS);
	return options->connect_timeout;
}

struct kxs_heartbeat kxs_link_heartbeat(const struct kxs_link *link)
{
	int interval = link->ep->options.heartbeat_ivl;
	int timeout = link->ep->options.heartbeat_timeout;

	if (link->rail && link->state == KXS_LINK_STANDBY) {
		interval = STANDBY_PROBE_MS;
		timeout = STANDBY_TIMEOUT_MS;
	} else if (kxs_rails_have_standby(link->ep)) {
		interval = min_not_zero(interval, FAILOVER_PROBE_MS);
		timeout = min(timeout, FAILOVER_TIMEOUT_MS);
	}
	return (struct kxs_heartbeat){ msecs_to_jiffies(interval), msecs_to_jiffies(timeout) };
}

const struct kxs_reason *kxs_link_last_failure(const struct kxs_link *link)
{
	return link->rail ? &link->rail->last_failure : &link->ep->last_failure;
}

static void set_deadline(struct kxs_link *link)
{
	mod_timer(&link->timer, jiffies + msecs_to_jiffies(time_allowed(link)) + 1);
}

void kxs_link_greet(struct kxs_link *link)
{
	link->greets = true;
	set_deadline(link);
}

/* Every change of state is made here, and sets the state's deadline. */
static bool change_state(struct kxs_link *link, enum kxs_link_state state)
{
	struct kxs_socket *sock = link->sock;

	kxs_socket_assert_locked(sock);
	if (!(transitions[link->state] & BIT(state)))
		return false;
	if (link->state != KXS_LINK_NEW)
		sock->links[link->state]--;
	sock->links[state]++;
	sock->vacated_links -= link->vacated && link->state == KXS_LINK_UP;
	link->ep->peers += (state == KXS_LINK_UP) - (link->state == KXS_LINK_UP);
	link->output = state == KXS_LINK_UP ? &link->pipe->tx : NULL;
	WRITE_ONCE(link->state, state);
	trace_kxs_connection(link);
	kxs_link_wake(link);
	kxs_spend(sock, CHANGE_COST);
	if (sock->options.quiesce)
		sock->wake |= EPOLLIN;

	if (state == KXS_LINK_DEAD)
		queue_work(kxs_link_wq, &link->work);
	else if (state != KXS_LINK_UP && state != KXS_LINK_STANDBY)
		set_deadline(link);
	else if (link->transport->tick)
		mod_timer(&link->timer, jiffies + link->transport->tick(link));
	return true;
}

void kxs_link_schedule(struct kxs_link *link)
{
	if (READ_ONCE(link->state) != KXS_LINK_DEAD)
		queue_work(kxs_link_wq, &link->work);
}

void kxs_link_unblock(struct kxs_link *link)
{
	kxs_socket_assert_locked(link->sock);
	link->blocked = false;
	if (link->state == KXS_LINK_DEAD)
		queue_work(kxs_link_wq, &link->work);
}

void kxs_link_end(struct kxs_link *link, const struct kxs_reason *reason)
{
	bool resumable = reason->cause > KXS_CAUSE_LAST_DECISION && kxs_session_outlasts(link);

	kxs_socket_assert_locked(link->sock);
	if (link->state == KXS_LINK_DEAD)
		return;
	if (!link->reported && !link->dropped)
		link->reason = *reason;
	change_state(link, KXS_LINK_DEAD);
	if (resumable) {
		kxs_link_report_break(link);
	} else if (link->pipe) {
		/* A pipe stays until the teardown has brought in the last of its input. */
		kxs_balance_rank(link->pipe);
		kxs_pipe_update_writable(link->pipe);
	} else {
		kxs_link_report_end(link);
	}
}

void kxs_link_fail(struct kxs_link *link, enum kxs_cause cause, int error)
{
	kxs_link_end(link, &(struct kxs_reason){ .cause = cause, .error = error });
}

void kxs_link_leave(struct kxs_link *link, const struct kxs_reason *reason)
{
	kxs_socket_assert_locked(link->sock);
	if (link->reported)
		return;
	/* Also when dead: a goodbye found during the teardown is the better reason. */
	if (!link->dropped)
		link->reason = *reason;
	if (!change_state(link, KXS_LINK_LEAVING))
		change_state(link, KXS_LINK_DEAD);
	kxs_link_report_end(link);
}

void kxs_link_reject(struct kxs_link *link, enum kxs_cause cause)
{
	kxs_link_leave(link, &(struct kxs_reason){ .cause = cause });
}

void kxs_link_refuse(struct kxs_link *link, const struct kxs_reason *reason)
{
	if (link->sealed)
		kxs_link_leave(link, reason);
	else
		kxs_link_end(link, reason);
}

static void uncount_stranger(struct kxs_link *link)
{
	link->sock->strangers -= link->stranger;
	link->stranger = false;
}

void kxs_link_ask(struct kxs_link *link)
{
	uncount_stranger(link);
	change_state(link, KXS_LINK_ASKING);
}

void kxs_link_admit(struct kxs_link *link)
{
	kxs_socket_assert_locked(link->sock);
	uncount_stranger(link);
	change_state(link, KXS_LINK_ADMITTED);
	kxs_link_schedule(link);
}

void kxs_link_stand_by(struct kxs_link *link)
{
	link->role = KXS_ROLE_STANDBY;
	change_state(link, KXS_LINK_STANDBY);
	if (link->rail)
		kxs_rail_up(link);
}

/* A dialler's standby repeats its handshake, this time to resume. */
void kxs_link_take_over(struct kxs_link *link)
{
	link->role = KXS_ROLE_RESUME;
	link->stood_by = true;
	change_state(link, KXS_LINK_DIALLING);
}

/* Brings the link up on a pipe that is ready for it. */
void kxs_link_join(struct kxs_link *link, struct kxs_pipe *pipe)
{
	struct kxs_endpoint *ep = link->ep;

	pipe->link = link;
	pipe->turned_away = false;
	link->pipe = pipe;
	link->gated = pipe->session;
	link->up_since = jiffies ?: 1;
	change_state(link, KXS_LINK_UP);
	kxs_link_wake_for_note(link);
	kxs_balance_rank(pipe);
	kxs_pipe_update_writable(pipe);
	ep->duplicate = false;
	if (!link->incoming)
		ep->state = KXS_ENDPOINT_CONNECTED;
	if (link->rail)
		kxs_rail_up(link);
	kxs_count(KXS_COUNT_CONNECTS, 1);
	link->sock->wake |= KXS_WAKE_STATE;
}

/* Is the name or the place that @link needs free? -EAGAIN: it waits to find out. */
static int claim(struct kxs_link *link, const struct kxs_identity *identity, enum kxs_cause *cause)
{
	struct kxs_socket *sock = link->sock;
	struct kxs_link *holder;

	kxs_session_make_way(link, identity);
	holder = kxs_challenge_holder(sock, identity);
	if (holder && sock->options.handover)
		kxs_link_reject(holder, KXS_CAUSE_IDENTITY_IN_USE);
	else if (holder && kxs_link_await_holder(link, holder))
		return -EAGAIN;
	else if (holder && (sock->pattern->flags & KXS_PATTERN_ONE_PEER))
		*cause = KXS_CAUSE_PAIR_TAKEN;
	else if (!link->incoming && (sock->pattern->flags & KXS_PATTERN_ONE_PEER))
		kxs_socket_full(sock, cause);
	return 0;
}

void kxs_link_up(struct kxs_link *link, const struct kxs_identity *identity,
		 const struct kxs_hello *hello)
{
	enum kxs_cause cause = KXS_CAUSE_NONE;
	struct kxs_socket *sock = link->sock;
	struct kxs_endpoint *ep = link->ep;
	struct kxs_pipe *pipe;

	kxs_socket_assert_locked(link->sock);
	if (!(transitions[link->state] & TO(UP)) || kxs_session_greet(link, hello))
		return;
	if (ep->options.peer_identity.len)
		identity = &ep->options.peer_identity;
	else if (identity->len && !identity->bytes[0] && !sock->options.any_identity &&
		 !link->greets)
		cause = KXS_CAUSE_PROTOCOL;
	if (!cause && claim(link, identity, &cause))
		return;
	if (cause) {
		kxs_link_reject(link, cause);
		return;
	}

	pipe = link->incoming ? kxs_pipe_create(sock, ep) :
				list_first_entry(&ep->pipes, struct kxs_pipe, ep_node);
	cause = pipe ? kxs_pipe_connect(pipe, link, identity, hello) : KXS_CAUSE_NO_MEMORY;
	if (cause) {
		if (pipe && link->incoming)
			kxs_pipe_remove(pipe);
		kxs_link_reject(link, cause);
		return;
	}
	kxs_session_choose_key(ep);
	kxs_link_join(link, pipe);
	if (sock->closed && pipe->closing)
		kxs_balance_collect(pipe);
	WRITE_ONCE(ep->joined, ep->joined + 1);
	kxs_event_add_pipe(pipe, KXS_EVENT_CONNECTED, NULL);
	if (ep->options.session_timeout && !pipe->session)
		kxs_event_add_pipe(pipe, KXS_EVENT_NO_SESSION, NULL);
	kxs_notify_link(link, KXS_NOTICE_UP);
}

static void tick(struct kxs_link *link)
{
	if (link->dropped && time_is_before_eq_jiffies(link->linger_until)) {
		kxs_link_leave(link, &link->reason);
		return;
	}
	if (link->pipe)
		kxs_pipe_trim(link->pipe);
	if (link->transport->tick)
		mod_timer(&link->timer, jiffies + link->transport->tick(link));
	if (link->dropped)
		timer_reduce(&link->timer, link->linger_until);
}

static void expire(struct kxs_link *link)
{
	if (link->state == KXS_LINK_ASKING)
		kxs_link_refuse(link, &(struct kxs_reason){ .cause = KXS_CAUSE_UNDECIDED });
	else if (link->state == KXS_LINK_UP || link->state == KXS_LINK_STANDBY)
		tick(link);
	else if (link->state < KXS_LINK_UP && link->challenges)
		kxs_link_wake(link);
	else
		kxs_link_fail(link, link->timeout_cause, 0);
}

static void link_timer(struct timer_list *timer)
{
	struct kxs_link *link = container_of(timer, struct kxs_link, timer);

	kxs_socket_lock(link->sock);
	/* The state may have changed while this waited for the lock. */
	if (!timer_pending(timer) && link->state != KXS_LINK_DEAD)
		expire(link);
	kxs_socket_unlock(link->sock);
}

static void tear_down(struct kxs_link *link)
{
	struct kxs_socket *sock = link->sock;

	timer_delete_sync(&link->timer);
	if (link->transport->destroy)
		link->transport->destroy(link);
	kxs_account_return(&sock->pool->account, KXS_QUOTA_CONNECTIONS);
	kxs_pool_uncharge(sock->pool, KXS_MEMORY_ESTIMATE, link->ep->link_bytes);
	kxs_pool_uncharge(sock->pool, KXS_MEMORY_WINDOW_ESTIMATE, link->window_bytes);
	kxs_count(KXS_COUNT_CONNECTIONS, -1);

	kxs_socket_lock(sock);
	kxs_link_report_end(link);
	kxs_link_settle(link);
	/* A kick that was deferred cannot wait any longer. */
	if (!list_empty(&link->woken)) {
		list_del_init(&link->woken);
		link->transport->kick(link);
	}
	uncount_stranger(link);
	list_del(&link->node);
	sock->links[KXS_LINK_DEAD]--;
	kxs_endpoint_check(link->ep);
	link->ep = NULL;
	kxs_socket_unlock(sock);

	/* It may have been queued again between starting and seeing the link dead. */
	cancel_work(&link->work);
	kxs_link_put(link);
}

static void link_work(struct work_struct *work)
{
	struct kxs_link *link = container_of(work, struct kxs_link, work);
	enum kxs_link_state state;
	bool blocked;

	kxs_socket_lock(link->sock);
	state = link->state;
	blocked = link->blocked;
	kxs_socket_unlock(link->sock);
	if (blocked)
		return;
	if (state == KXS_LINK_DEAD)
		tear_down(link);
	else if (link->transport->advance)
		link->transport->advance(link);
}

struct kxs_link *kxs_link_alloc(struct kxs_endpoint *ep)
{
	const struct kxs_transport *transport = READ_ONCE(ep->path);
	struct kxs_link *link = kxs_pool_alloc(ep->sock->pool, KXS_MEMORY_CONNECTIONS,
					       transport->link_size, GFP_KERNEL | __GFP_ZERO);

	if (!link)
		return NULL;
	kref_get(&ep->sock->refs);
	link->sock = ep->sock;
	link->ep = ep;
	link->transport = transport;
	link->incoming = ep->bound;
	link->sealed = ep->sealed && transport->seals;
	link->answered = true;
	link->peer.type = KXS_TYPE_UNKNOWN;
	link->timeout_cause = KXS_CAUSE_TIMEOUT;
	kref_init(&link->refs);
	INIT_LIST_HEAD(&link->woken);
	INIT_LIST_HEAD(&link->standby_node);
	INIT_WORK(&link->work, link_work);
	timer_setup(&link->timer, link_timer, 0);
	return link;
}

static void link_free(struct kref *refs)
{
	struct kxs_link *link = container_of(refs, struct kxs_link, refs);
	struct kxs_socket *sock = link->sock;

	kxs_pool_free(sock->pool, KXS_MEMORY_CONNECTIONS, link, link->transport->link_size);
	kxs_socket_put(sock);
}

void kxs_link_put(struct kxs_link *link)
{
	kref_put(&link->refs, link_free);
}

/* Hands the caller's reference to the endpoint, or says in @refusal what is short. */
bool kxs_link_start(struct kxs_link *link, enum kxs_link_state state, struct kxs_reason *refusal)
{
	struct kxs_pool *pool = link->sock->pool;
	size_t bytes = link->ep->link_bytes;

	kxs_socket_assert_locked(link->sock);
	if (!kxs_account_take(&pool->account, KXS_QUOTA_CONNECTIONS)) {
		*refusal = (struct kxs_reason){ .cause = KXS_CAUSE_CONNECTION_LIMIT };
		return false;
	}
	if (!kxs_pool_charge(pool, KXS_MEMORY_ESTIMATE, bytes)) {
		const char *limit = kxs_account_shortage(&pool->account, KXS_SHARE_FIXED, bytes);

		kxs_account_return(&pool->account, KXS_QUOTA_CONNECTIONS);
		return kxs_refuse_for_memory(refusal, limit ?: "");
	}
	kxs_count(KXS_COUNT_CONNECTIONS, 1);
	link->peer.id = kxs_peer_id_next(link->sock);
	list_add_tail(&link->node, &link->ep->links);
	change_state(link, state);
	return true;
}
