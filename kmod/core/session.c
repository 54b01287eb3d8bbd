// SPDX-License-Identifier: GPL-2.0
/* The life of a session: it begins with a connection, is suspended and resumed, and ends. */

#include <crypto/algapi.h>
#include <linux/random.h>

#include "core/event.h"
#include "core/pattern.h"
#include "core/session.h"
#include "core/transport.h"
#include "core/watch.h"

#define END_COST	5000

static const struct kxs_reason displaced = { .cause = KXS_CAUSE_SESSION_DISPLACED };

static int compare_handle(const void *key, const struct rb_node *node)
{
	u64 handle = *(const u64 *)key;
	u64 other = rb_entry(node, struct kxs_session, node)->key.handle;

	return (handle > other) - (handle < other);
}

static bool handle_less(struct rb_node *a, const struct rb_node *b)
{
	return compare_handle(&rb_entry(a, struct kxs_session, node)->key.handle, b) < 0;
}

struct kxs_session *kxs_session_find(const struct kxs_socket *sock, u64 handle)
{
	struct rb_node *node = rb_find(&handle, &sock->sessions, compare_handle);

	return rb_entry_safe(node, struct kxs_session, node);
}

/* A key serves for the tries that lead to one connection. */
void kxs_session_choose_key(struct kxs_endpoint *ep)
{
	if (!ep->bound && ep->options.session_timeout)
		get_random_bytes(&ep->next_key, sizeof(ep->next_key));
}

int kxs_session_create(struct kxs_pipe *pipe, const struct kxs_hello *hello)
{
	struct kxs_socket *sock = pipe->sock;
	struct kxs_session *session = kxs_pool_alloc(sock->pool, KXS_MEMORY_SOCKETS,
						     sizeof(*session), GFP_ATOMIC | __GFP_ZERO);

	if (!session)
		return -ENOMEM;
	session->pipe = pipe;
	if (kxs_kept_create(session)) {
		kxs_pool_free(sock->pool, KXS_MEMORY_SOCKETS, session, sizeof(*session));
		return -ENOMEM;
	}
	INIT_LIST_HEAD(&session->standbys);
	INIT_LIST_HEAD(&session->suspended_node);
	session->received_before = pipe->traffic.received_bytes;
	session->key = hello->key;
	if (!pipe->dialled)
		rb_add(&session->node, &sock->sessions, handle_less);
	pipe->session = session;
	return 0;
}

static void stop_waiting(struct kxs_session *session)
{
	session->pipe->sock->nr_suspended -= !list_empty(&session->suspended_node);
	list_del_init(&session->suspended_node);
}

/* A link that ends leaves the list. */
static void end_first_standby(struct kxs_session *session)
{
	kxs_link_fail(list_first_entry(&session->standbys, struct kxs_link, standby_node),
		      KXS_CAUSE_CLOSED, 0);
}

void kxs_session_destroy(struct kxs_pipe *pipe)
{
	struct kxs_session *session = pipe->session;
	struct kxs_socket *sock = pipe->sock;

	if (!session)
		return;
	while (!list_empty(&session->standbys))
		end_first_standby(session);
	stop_waiting(session);
	if (!pipe->dialled)
		rb_erase(&session->node, &sock->sessions);
	kxs_kept_destroy(session);
	pipe->session = NULL;
	memzero_explicit(&session->key, sizeof(session->key));
	kxs_pool_free(sock->pool, KXS_MEMORY_SOCKETS, session, sizeof(*session));
}

/* If this link broke now, could another take over? A closing listener can accept none. */
bool kxs_session_outlasts(const struct kxs_link *link)
{
	const struct kxs_pipe *pipe = link->pipe;

	if (link->state != KXS_LINK_UP || !pipe->session || link->dropped)
		return false;
	if (!pipe->dialled)
		return !pipe->closing;
	return link->ep->options.redial && !(pipe->closing && kxs_pipe_output_done(pipe));
}

static void start_waiting(struct kxs_session *session)
{
	struct kxs_socket *sock = session->pipe->sock;
	struct kxs_session *before;

	session->deadline = jiffies + msecs_to_jiffies(session->pipe->ep->options.session_timeout);
	list_for_each_entry_reverse(before, &sock->suspended, suspended_node)
		if (!time_after(before->deadline, session->deadline))
			break;
	list_add(&session->suspended_node, &before->suspended_node);
	sock->nr_suspended++;
	timer_reduce(&sock->session_timer, session->deadline);
}

/* Takes the pipe from its link at once. What that has not delivered yet will be sent again. */
void kxs_session_suspend(struct kxs_link *link)
{
	struct kxs_pipe *pipe = link->pipe;
	struct kxs_session *session = pipe->session;

	kxs_event_add_pipe(pipe, KXS_EVENT_SUSPENDED, &link->reason);
	session->taken = link->taken;
	session->confirmed = link->confirmed;
	session->received = link->received;
	session->in_doubt = link->in_doubt;
	session->unread = link->unread;
	session->peer_closed = link->vacated;
	session->deaf = link->deaf;
	link->settled = true;
	link->pipe = NULL;
	pipe->link = NULL;
	kxs_pipe_pause_input(pipe);
	start_waiting(session);
	kxs_balance_rank(pipe);
	kxs_pipe_update_writable(pipe);
}

/* With two binds, a peer can come back through the other. */
static void move_to_endpoint(struct kxs_pipe *pipe, struct kxs_endpoint *ep)
{
	struct kxs_endpoint *old = pipe->ep;

	if (old == ep)
		return;
	list_move_tail(&pipe->ep_node, &ep->pipes);
	pipe->ep = ep;
	pipe->endpoint_id = ep->id;
	kxs_endpoint_check(old);
}

static void resume(struct kxs_link *link, struct kxs_session *session, u64 offset)
{
	struct kxs_pipe *pipe = session->pipe;

	stop_waiting(session);
	list_del_init(&link->standby_node);
	if (!session->peer_closed)
		kxs_kept_rewind(session, offset);
	kxs_gaps_rewind(pipe);
	move_to_endpoint(pipe, link->ep);
	pipe->peer.addr = link->peer.addr;
	link->peer = pipe->peer;
	link->role = KXS_ROLE_RESUME;
	link->taken = session->taken;
	link->confirmed = session->confirmed;
	link->received = session->received;
	link->in_doubt = session->in_doubt;
	link->unread = session->unread;
	link->settled = session->peer_closed;
	link->deaf = session->deaf;
	link->told_intake = -1;
	kxs_link_join(link, pipe);
	if (session->peer_closed)
		kxs_link_peer_closed(link);
	kxs_wake_flushers(link->sock);
	kxs_event_add_pipe(pipe, KXS_EVENT_RESUMED, NULL);
}

static bool has_key(const struct kxs_hello *hello, const struct kxs_session_key *key)
{
	return hello && !crypto_memneq(&hello->key, key, sizeof(*key));
}

static bool can_resume_at(const struct kxs_session *session, u64 offset)
{
	return session->peer_closed || kxs_kept_covers(session, offset);
}

static void accept_standby(struct kxs_link *link, struct kxs_session *session)
{
	const struct kxs_link *other;
	unsigned int count = 0;

	/* The oldest may be one whose dialler has given it up. */
	list_for_each_entry(other, &session->standbys, standby_node)
		count++;
	if (count >= KXS_RAILS_MAX)
		end_first_standby(session);
	list_add_tail(&link->standby_node, &session->standbys);
	kxs_link_stand_by(link);
}

/* With two binds, this side's key may differ too. */
static bool joins_same_ends(const struct kxs_link *link, const struct kxs_pipe *pipe)
{
	return link->peer.type == pipe->peer.type && kxs_same_key(link->peer.key, pipe->peer.key) &&
	       kxs_same_key(link->ep->options.keys.public, pipe->ep->options.keys.public);
}

/* All is checked before the old link is touched, so a bad request harms only itself. */
static enum kxs_cause greet_dialler(struct kxs_link *link, const struct kxs_hello *hello)
{
	struct kxs_session *session = kxs_session_find(link->sock, link->handle);
	struct kxs_link *old;

	if (!session || !has_key(hello, &session->key) || !joins_same_ends(link, session->pipe))
		return KXS_CAUSE_SESSION_UNKNOWN;
	if (hello->standby) {
		if (link->state == KXS_LINK_STANDBY)
			return KXS_CAUSE_PROTOCOL;
		accept_standby(link, session);
		return KXS_CAUSE_NONE;
	}
	old = session->pipe->link;
	if (old && !kxs_session_outlasts(old))
		return KXS_CAUSE_SESSION_UNKNOWN;
	if (!can_resume_at(session, hello->offset))
		return KXS_CAUSE_PROTOCOL;
	/* It may still look alive, and this side's offset is final only once it is cut. */
	if (old)
		kxs_link_fail(old, KXS_CAUSE_CONNECTION_LOST, 0);
	resume(link, session, hello->offset);
	return KXS_CAUSE_NONE;
}

static struct kxs_pipe *dialled_pipe(const struct kxs_link *link)
{
	return list_first_entry_or_null(&link->ep->pipes, struct kxs_pipe, ep_node);
}

static enum kxs_cause greet_listener(struct kxs_link *link, const struct kxs_hello *hello)
{
	struct kxs_session *session = dialled_pipe(link)->session;
	bool standby = link->role == KXS_ROLE_STANDBY;

	if (!has_key(hello, &session->key))
		return KXS_CAUSE_SESSION_UNKNOWN;
	if (hello->standby != standby || link->state == KXS_LINK_STANDBY ||
	    (!hello->standby && !can_resume_at(session, hello->offset)))
		return KXS_CAUSE_PROTOCOL;
	if (hello->standby)
		kxs_link_stand_by(link);
	else
		resume(link, session, hello->offset);
	return KXS_CAUSE_NONE;
}

static bool begins_session(const struct kxs_link *link, const struct kxs_hello *hello)
{
	return hello->key.handle == link->handle && !hello->offset && !hello->standby &&
	       (link->incoming || has_key(hello, &link->ep->next_key));
}

/* A handshake is done. Returns false if the link brings a new peer; else it has been dealt with. */
bool kxs_session_greet(struct kxs_link *link, const struct kxs_hello *hello)
{
	static const struct kxs_reason forgotten = {
		.cause = KXS_CAUSE_SESSION_UNKNOWN, .flags = KXS_REASON_REMOTE,
	};
	enum kxs_cause cause;

	/* Another try of the same dialler has overtaken this one. */
	if (link->incoming && hello && link->role == KXS_ROLE_NEW &&
	    kxs_session_find(link->sock, link->handle))
		link->role = KXS_ROLE_RESUME;
	/* A listener without sessions has taken the old one's place. */
	if (!link->incoming && !hello && link->role == KXS_ROLE_RESUME) {
		link->role = KXS_ROLE_NEW;
		kxs_session_end(dialled_pipe(link), &forgotten);
		return link->state == KXS_LINK_DEAD;
	}
	if (link->role != KXS_ROLE_NEW)
		cause = link->incoming ? greet_dialler(link, hello) : greet_listener(link, hello);
	else if (hello && !begins_session(link, hello))
		cause = KXS_CAUSE_PROTOCOL;
	else
		return false;
	if (cause)
		kxs_link_reject(link, cause);
	return true;
}

void kxs_link_hello(const struct kxs_link *link, struct kxs_hello *hello)
{
	const struct kxs_session *session = link->incoming ?
		kxs_session_find(link->sock, link->handle) : dialled_pipe(link)->session;

	*hello = (struct kxs_hello){
		.key = session ? session->key : link->ep->next_key,
		.standby = link->role == KXS_ROLE_STANDBY,
	};
	if (session && link->role == KXS_ROLE_RESUME)
		hello->offset = session->pipe->traffic.received_bytes - session->received_before;
}

/* Gives up a suspended session. What it kept is in doubt, and no other peer ever gets it. */
void kxs_session_end(struct kxs_pipe *pipe, const struct kxs_reason *reason)
{
	const struct kxs_session *session = pipe->session;
	struct kxs_link *dial = pipe->ep->dial;
	u32 doubt = session->peer_closed ? 0 : session->taken - session->confirmed;

	kxs_socket_assert_locked(pipe->sock);
	kxs_spend(pipe->sock, END_COST);
	kxs_note_doubt(pipe->sock, doubt);
	kxs_event_add_end(pipe, reason, doubt + session->in_doubt, 0);
	kxs_notify_session_end(pipe, reason);
	kxs_endpoint_note_failure(pipe->ep, &pipe->peer, reason);
	kxs_pipe_disconnect(pipe);
	if (dial && dial->role == KXS_ROLE_RESUME)
		kxs_link_fail(dial, KXS_CAUSE_CLOSED, 0);
}

/* A try at resuming has failed. A proven refusal ends the session, unless it is a passing one. */
void kxs_session_note_refusal(struct kxs_pipe *pipe, const struct kxs_reason *reason)
{
	switch (reason->cause) {
	case KXS_CAUSE_BUSY:
	case KXS_CAUSE_NO_MEMORY:
	case KXS_CAUSE_CONNECTION_LIMIT:
	case KXS_CAUSE_MTU:
		return;
	}
	/* One that is for good may be about this rail alone. If not, the endpoint gives up. */
	if (kxs_pipe_suspended(pipe) && reason->flags == KXS_REASON_REMOTE &&
	    reason->retry_ms != KXS_RETRY_NEVER)
		kxs_session_end(pipe, reason);
}

static struct kxs_session *first_suspended(struct kxs_socket *sock)
{
	return list_first_entry_or_null(&sock->suspended, struct kxs_session, suspended_node);
}

/* Ends the suspended session that would expire first. False if there is none. */
bool kxs_session_displace(struct kxs_socket *sock)
{
	struct kxs_session *session = first_suspended(sock);

	if (session)
		kxs_session_end(session->pipe, &displaced);
	return session;
}

/* The newcomer may well be the same peer after a restart, and must not be locked out. */
void kxs_session_make_way(struct kxs_link *link, const struct kxs_identity *identity)
{
	struct kxs_socket *sock = link->sock;
	unsigned int peers = sock->links[KXS_LINK_UP] - sock->vacated_links;
	struct kxs_pipe *holder;

	if (!sock->nr_suspended)
		return;
	holder = sock->pattern->holder ? sock->pattern->holder(sock, identity) : NULL;
	if (holder && kxs_pipe_suspended(holder))
		kxs_session_end(holder, &displaced);
	if (link->incoming && sock->options.max_peers &&
	    peers + sock->nr_suspended >= sock->options.max_peers)
		kxs_session_displace(sock);
}

void kxs_session_timer(struct timer_list *timer)
{
	static const struct kxs_reason expired = { .cause = KXS_CAUSE_SESSION_EXPIRED };
	struct kxs_socket *sock = container_of(timer, struct kxs_socket, session_timer);
	struct kxs_session *session;

	kxs_socket_lock(sock);
	while ((session = first_suspended(sock)) && kxs_may_work(sock) &&
	       time_is_before_eq_jiffies(session->deadline))
		kxs_session_end(session->pipe, &expired);
	if (session)
		timer_reduce(timer, session->deadline);
	kxs_socket_unlock(sock);
}
