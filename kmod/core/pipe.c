// SPDX-License-Identifier: GPL-2.0
/* The life of a pipe. pipe_tx.c and pipe_rx.c move its messages. */

#include "core/pattern.h"
#include "core/session.h"
#include "core/transport.h"

static const u8 empty_message[KXS_PART_HEADER] __aligned(4);

static size_t pipe_size(const struct kxs_socket *sock)
{
	return sizeof(struct kxs_pipe) + sock->pattern->pipe_size;
}

static bool id_less(struct rb_node *a, const struct rb_node *b)
{
	return rb_entry(a, struct kxs_pipe, id_node)->peer.id <
	       rb_entry(b, struct kxs_pipe, id_node)->peer.id;
}

/* The pipe with the lowest peer ID from @id up, or NULL. */
struct kxs_pipe *kxs_pipe_from(struct kxs_socket *sock, u32 id)
{
	struct rb_node *node = sock->pipes_by_id.rb_node;
	struct kxs_pipe *best = NULL;

	while (node) {
		struct kxs_pipe *pipe = rb_entry(node, struct kxs_pipe, id_node);

		if (pipe->peer.id >= id)
			best = pipe;
		node = pipe->peer.id >= id ? node->rb_left : node->rb_right;
	}
	return best;
}

struct kxs_pipe *kxs_pipe_find(struct kxs_socket *sock, u32 id)
{
	struct kxs_pipe *pipe = kxs_pipe_from(sock, id);

	return pipe && pipe->peer.id == id ? pipe : NULL;
}

u32 kxs_peer_id_next(struct kxs_socket *sock)
{
	while (!++sock->last_peer_id || kxs_pipe_find(sock, sock->last_peer_id))
		;
	return sock->last_peer_id;
}

static struct kxs_pipe *pipe_alloc(struct kxs_socket *sock, u32 id)
{
	struct kxs_pipe *pipe = kxs_pool_alloc(sock->pool, KXS_MEMORY_CONNECTIONS, pipe_size(sock),
					       GFP_ATOMIC | __GFP_ZERO);

	if (!pipe)
		return NULL;
	pipe->sock = sock;
	pipe->origin = id;
	pipe->peer.id = id;
	pipe->peer.type = KXS_TYPE_UNKNOWN;
	INIT_LIST_HEAD(&pipe->writable);
	INIT_LIST_HEAD(&pipe->readable);
	INIT_LIST_HEAD(&pipe->behind);
	INIT_LIST_HEAD(&pipe->starved);
	INIT_LIST_HEAD(&pipe->reserve_node);
	INIT_LIST_HEAD(&pipe->sock_node);
	INIT_LIST_HEAD(&pipe->rank_node);
	INIT_LIST_HEAD(&pipe->donor_node);
	INIT_LIST_HEAD(&pipe->gaps.untold);
	INIT_LIST_HEAD(&pipe->gaps.unconfirmed);
	pipe->tx_floor = KXS_OUTPUT_FLOOR;
	rb_add(&pipe->id_node, &sock->pipes_by_id, id_less);
	kxs_count(KXS_COUNT_PIPES, 1);
	return pipe;
}

void kxs_pipe_set_marks(struct kxs_pipe *pipe, const struct kxs_endpoint_options *options)
{
	pipe->tx_hwm = options->sndhwm && !pipe->conflates_tx ? options->sndhwm : INT_MAX;
	pipe->rx_hwm = options->rcvhwm && !pipe->conflates_rx ? options->rcvhwm : INT_MAX;
	pipe->tx_limit = pipe->conflates_tx ? INT_MAX : options->sndbytes;
	pipe->rx_limit = pipe->conflates_rx ? INT_MAX : options->rcvbytes;
}

static void set_limits(struct kxs_pipe *pipe, const struct kxs_endpoint_options *options)
{
	const struct kxs_socket *sock = pipe->sock;

	pipe->immediate = options->immediate;
	pipe->conflates_tx = options->conflate && sock->pattern->send;
	pipe->conflates_rx = options->conflate && sock->pattern->peek;
	kxs_pipe_set_marks(pipe, options);
	pipe->rx_limits = kxs_socket_limits(sock, sock->pattern->flags & KXS_PATTERN_ENVELOPES);
	pipe->rx_limits.part_bytes = min_t(u64, options->maxmsgsize, KXS_PART_LEN);
}

/* With no endpoint the pipe is a pattern's own, and lasts as long as the socket. */
struct kxs_pipe *kxs_pipe_create(struct kxs_socket *sock, struct kxs_endpoint *ep)
{
	struct kxs_pipe *pipe = pipe_alloc(sock, ep ? kxs_peer_id_next(sock) : 0);

	if (!pipe)
		return NULL;
	pipe->kept = !ep;
	if (!ep)
		return pipe;
	pipe->ep = ep;
	pipe->endpoint_id = ep->id;
	pipe->dialled = !ep->bound;
	pipe->identity = ep->options.peer_identity;
	pipe->unfiltered = (ep->flags & KXS_ENDPOINT_UNFILTERED) || ep->options.protocol == 1;
	set_limits(pipe, &ep->options);
	list_add_tail(&pipe->sock_node, &sock->pipes);
	list_add_tail(&pipe->ep_node, &ep->pipes);
	if (sock->pattern->add)
		sock->pattern->add(pipe);
	kxs_balance_rank(pipe);
	kxs_pipe_update_writable(pipe);
	return pipe;
}

/* Unread messages of the last connection must not pass for the next peer's. */
static bool set_input_aside(struct kxs_pipe *pipe)
{
	struct kxs_pipe *remains = pipe_alloc(pipe->sock, pipe->peer.id);

	if (!remains)
		return false;
	remains->origin = pipe->origin;
	remains->endpoint_id = pipe->endpoint_id;
	remains->peer = pipe->peer;
	remains->identity = pipe->identity;
	swap(remains->rx, pipe->rx);
	swap(remains->rx_messages, pipe->rx_messages);
	swap(remains->reserved, pipe->reserved);
	swap(remains->stranded, pipe->stranded);
	if (!pipe->earlier)
		list_replace_init(&pipe->readable, &remains->readable);
	remains->earlier = pipe->earlier;
	if (remains->earlier)
		remains->earlier->later = remains;
	remains->later = pipe;
	pipe->earlier = remains;
	if (pipe->sock->reading == pipe)
		pipe->sock->reading = remains;
	return true;
}

static enum kxs_cause tell_pattern_up(struct kxs_pipe *pipe)
{
	const struct kxs_pattern *pattern = pipe->sock->pattern;
	enum kxs_cause cause = pattern->up ? pattern->up(pipe) : KXS_CAUSE_NONE;

	if (cause || !pipe->ep->options.probe ||
	    !kxs_pipe_send_first(pipe, empty_message, KXS_PART_HEADER))
		return cause;
	if (pattern->down)
		pattern->down(pipe);
	return KXS_CAUSE_NO_MEMORY;
}

/* Readies the pipe for a link that brings a new peer, or says why not. */
enum kxs_cause kxs_pipe_connect(struct kxs_pipe *pipe, struct kxs_link *link,
				const struct kxs_identity *identity, const struct kxs_hello *hello)
{
	struct kxs_socket *sock = pipe->sock;
	enum kxs_cause cause;

	kxs_socket_assert_locked(pipe->sock);
	if (pipe->rx_messages && !set_input_aside(pipe))
		return KXS_CAUSE_NO_MEMORY;
	rb_erase(&pipe->id_node, &sock->pipes_by_id);
	pipe->peer = link->peer;
	rb_add(&pipe->id_node, &sock->pipes_by_id, id_less);
	pipe->identity = *identity;
	pipe->missed = 0;
	pipe->input_stopped = false;
	pipe->output_stopped = false;

	cause = tell_pattern_up(pipe);
	if (cause)
		return cause;
	kxs_gaps_reset(pipe);
	if (!hello || !kxs_session_create(pipe, hello))
		return KXS_CAUSE_NONE;
	if (sock->pattern->down)
		sock->pattern->down(pipe);
	return KXS_CAUSE_NO_MEMORY;
}

/* For the sockets whose sends tell whether a peer is there. */
static void note_less_room(const struct kxs_pipe *pipe)
{
	struct kxs_socket *sock = pipe->sock;

	if (sock->options.zeromq || pipe->immediate)
		kxs_socket_withdraw_grant(sock);
	if (sock->options.no_drop)
		sock->wake |= EPOLLOUT;
}

/* The peer has gone: its link has ended, or its suspended session. */
void kxs_pipe_disconnect(struct kxs_pipe *pipe)
{
	struct kxs_socket *sock = pipe->sock;

	kxs_socket_assert_locked(pipe->sock);
	if (pipe->link) {
		kxs_link_foresee_close(pipe->link);
		kxs_link_await_settling(pipe->link);
		pipe->link->pipe = NULL;
		pipe->link = NULL;
	}
	kxs_session_destroy(pipe);
	kxs_gaps_reset(pipe);
	kxs_pipe_drop_partial(pipe);
	kxs_pipe_drop_started(pipe);
	pipe->turned_away |= pipe->peer_intake != KXS_INTAKE_OPEN;
	pipe->peer_intake = KXS_INTAKE_OPEN;
	pipe->peer_advice = 0;
	kxs_balance_rank(pipe);
	if (pipe->immediate && !kxs_balance_can_give(pipe) && !kxs_balance_holds_output(pipe))
		kxs_pipe_drop_output(pipe);
	if (sock->pattern->down)
		sock->pattern->down(pipe);
	if (pipe->immediate)
		kxs_balance_hand_over(pipe);
	kxs_pipe_strand(pipe);
	note_less_room(pipe);
	if (pipe->dialled ? pipe->closing && !pipe->tx.len : !kxs_balance_holds_output(pipe))
		kxs_pipe_remove(pipe);
	else
		kxs_pipe_update_writable(pipe);
	sock->wake |= KXS_WAKE_STATE | (sock->options.quiesce ? EPOLLIN : 0);
}

bool kxs_pipe_has_peer(const struct kxs_pipe *pipe)
{
	if (unlikely(!pipe->link))
		return pipe->session && !pipe->session->peer_closed;
	return !pipe->link->vacated;
}

bool kxs_pipe_is_sending(const struct kxs_pipe *pipe)
{
	return pipe->link && pipe->link->output;
}

bool kxs_pipe_peer_dropped(const struct kxs_pipe *pipe)
{
	return pipe->link && pipe->link->dropped;
}

/* Ends its connection or its suspended session, if it has either. */
void kxs_pipe_leave(struct kxs_pipe *pipe, const struct kxs_reason *reason)
{
	if (pipe->link)
		kxs_link_leave(pipe->link, reason);
	else if (pipe->session)
		kxs_session_end(pipe, reason);
}

void kxs_pipe_reject(struct kxs_pipe *pipe, enum kxs_cause cause)
{
	kxs_pipe_leave(pipe, &(struct kxs_reason){ .cause = cause });
}

/* Takes no more output, and goes once what it has is sent. */
void kxs_pipe_close(struct kxs_pipe *pipe)
{
	kxs_socket_assert_locked(pipe->sock);
	pipe->closing = true;
	kxs_balance_rank(pipe);
	kxs_pipe_update_writable(pipe);
	if (pipe->link) {
		kxs_link_wake(pipe->link);
	} else if (!pipe->dialled || kxs_pipe_output_done(pipe)) {
		kxs_pipe_reject(pipe, KXS_CAUSE_CLOSED);
		kxs_pipe_remove(pipe);
	}
}

/* Takes a pipe with no link from its endpoint. Safe to repeat. */
void kxs_pipe_remove(struct kxs_pipe *pipe)
{
	struct kxs_socket *sock = pipe->sock;
	struct kxs_endpoint *ep = pipe->ep;

	if (!ep)
		return;
	pipe->closing = true;
	pipe->refused = ep->state == KXS_ENDPOINT_REFUSED;
	kxs_balance_hand_over(pipe);
	kxs_pipe_drop_output(pipe);
	if (sock->pattern->remove)
		sock->pattern->remove(pipe);
	note_less_room(pipe);
	hlist_del_init(&pipe->fanout_node);
	list_del_init(&pipe->sock_node);
	list_del(&pipe->ep_node);
	pipe->ep = NULL;
	kxs_balance_rank(pipe);
	kxs_pipe_check_spent(pipe);
	kxs_endpoint_check(ep);
	sock->wake |= KXS_WAKE_STATE;
}

/* An empty queue may still hold the chunk that it used last. */
void kxs_pipe_trim(struct kxs_pipe *pipe)
{
	if (!pipe->tx.len)
		kxs_queue_purge(&pipe->tx);
	if (!pipe->rx.len)
		kxs_queue_purge(&pipe->rx);
}

/* Programs ask for a message's key or properties after they have read it. */
static bool stays_listed(const struct kxs_pipe *pipe)
{
	const struct kxs_socket *sock = pipe->sock;

	if (sock->last_spent && sock->last_spent->peer.id == sock->last_sender)
		return false;
	return (sock->options.zeromq && pipe->peer.addr.family) ||
	       (pipe->peer.id == sock->last_sender && kxs_key_is_set(pipe->peer.key));
}

void kxs_pipe_check_spent(struct kxs_pipe *pipe)
{
	struct kxs_socket *sock = pipe->sock;

	if (pipe->ep || pipe->kept || pipe->rx_messages || pipe->rx_held ||
	    pipe == sock->last_spent)
		return;
	if (stays_listed(pipe) && list_empty(&pipe->sock_node)) {
		kxs_pipe_trim(pipe);
		swap(pipe, sock->last_spent);
		if (!pipe)
			return;
	}
	list_move_tail(&pipe->sock_node, &sock->spent_pipes);
	sock->todo |= KXS_TODO_PIPES;
}

void kxs_pipe_add_traffic(const struct kxs_pipe *pipe, struct kxs_traffic *sum)
{
	sum->sent += pipe->traffic.sent;
	sum->sent_bytes += pipe->traffic.sent_bytes;
	sum->received += pipe->traffic.received;
	sum->received_bytes += pipe->traffic.received_bytes;
	sum->dropped += pipe->traffic.dropped;
	sum->tx_queued += pipe->tx_messages;
	sum->tx_queued_bytes += pipe->tx.len;
	sum->rx_queued += pipe->rx_messages + pipe->rx_held;
	sum->rx_queued_bytes += pipe->rx.len;
}

void kxs_pipe_free(struct kxs_pipe *pipe)
{
	struct kxs_socket *sock = pipe->sock;

	if (pipe->earlier)
		pipe->earlier->later = pipe->later;
	if (pipe->later)
		pipe->later->earlier = pipe->earlier;
	kxs_queue_purge(&pipe->rx);
	kxs_pipe_unreserve(pipe);
	kxs_pipe_add_traffic(pipe, &sock->past);
	list_del(&pipe->sock_node);
	list_del(&pipe->readable);
	rb_erase(&pipe->id_node, &sock->pipes_by_id);
	kxs_pool_free(sock->pool, KXS_MEMORY_CONNECTIONS, pipe, pipe_size(sock));
	kxs_count(KXS_COUNT_PIPES, -1);
}
