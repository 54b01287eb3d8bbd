// SPDX-License-Identifier: GPL-2.0
/* A pipe's output: patterns add whole messages, and its link takes bytes. */

#include "core/pattern.h"
#include "core/session.h"
#include "core/transport.h"

/* Of queuing a message, of a fresh chunk for it, and of finding the end of a part. */
#define QUEUE_COST	100
#define CHUNK_COST	8000
#define HEADER_COST	15

static bool has_room(const struct kxs_pipe *pipe)
{
	return kxs_pipe_within_marks(pipe) &&
	       (pipe->tx.len < pipe->tx_floor || !READ_ONCE(pipe->sock->pool->output_tight) ||
		pipe->tx_limit == SIZE_MAX);
}

/* A dropped peer gets nothing new; a connect keeps the rest for its next connection. */
bool kxs_pipe_takes_output(const struct kxs_pipe *pipe)
{
	const struct kxs_link *link = pipe->link;

	if (pipe->closing)
		return false;
	if (likely(pipe->peer_intake != KXS_INTAKE_QUIESCED) &&
	    (likely(link) ? !link->vacated && link->state != KXS_LINK_DEAD :
			    kxs_pipe_has_peer(pipe)))
		return true;
	return pipe->dialled && !pipe->immediate && !(link && link->dropped);
}

void kxs_pipe_update_writable(struct kxs_pipe *pipe)
{
	struct kxs_socket *sock = pipe->sock;

	if (!kxs_pipe_takes_output(pipe) || !has_room(pipe) || kxs_pipe_passed_over(pipe)) {
		list_del_init(&pipe->writable);
	} else if (!kxs_pipe_writable(pipe)) {
		list_add_tail(&pipe->writable, &sock->writable);
		sock->todo |= KXS_TODO_OUTPUT;
		sock->wake |= EPOLLOUT;
	}
}

static void fall_behind(struct kxs_pipe *pipe)
{
	if (pipe->tx_floor == 1) {
		list_add(&pipe->behind, &pipe->sock->behind);
		return;
	}
	pipe->behind_since = jiffies;
	list_add_tail(&pipe->behind, &pipe->sock->behind);
}

static void catch_up(struct kxs_pipe *pipe)
{
	if (unlikely(!list_empty(&pipe->behind)))
		list_del_init(&pipe->behind);
	pipe->tx_floor = KXS_OUTPUT_FLOOR;
}

static int queued(struct kxs_pipe *pipe, u32 count)
{
	pipe->tx_messages += count;
	if (pipe->tx.len >= pipe->tx_floor && list_empty(&pipe->behind))
		fall_behind(pipe);
	if (!has_room(pipe))
		list_del_init(&pipe->writable);
	if (pipe->link)
		kxs_link_wake(pipe->link);
	return 0;
}

/* Drops all that the link has not begun to send. Returns the bytes that are left. */
size_t kxs_pipe_drop_unstarted(struct kxs_pipe *pipe)
{
	const struct kxs_cursor *cursor = &pipe->tx_cursor;
	u32 begun = kxs_cursor_in_message(cursor), dropped = pipe->tx_messages - begun;
	size_t keep = 0;

	if (!dropped)
		return pipe->tx.len;
	if (begun)
		keep = kxs_queue_rest_len(&pipe->tx, cursor->left, cursor->more, SIZE_MAX);
	kxs_spend(pipe->sock, kxs_queue_cost(pipe->tx.len) + (cursor->more ? KXS_BUDGET : 0));
	kxs_queue_truncate(&pipe->tx, keep);
	pipe->tx_messages = begun;
	kxs_note_drops(pipe->sock, pipe, dropped);
	return keep;
}

int kxs_pipe_send_first(struct kxs_pipe *pipe, const u8 *data, size_t len)
{
	struct kxs_queue queue = {};

	kxs_spend(pipe->sock, CHUNK_COST);
	if (kxs_queue_write(&queue, pipe->sock->pool, data, len))
		return -ENOMEM;
	kxs_queue_splice(&queue, &pipe->tx);
	kxs_queue_purge(&pipe->tx);
	pipe->tx = queue;
	return queued(pipe, 1);
}

int kxs_pipe_send_chain_copy(struct kxs_pipe *pipe, const struct kxs_queue *chain)
{
	kxs_spend(pipe->sock, 3 * CHUNK_COST + chain->len / 4);
	return kxs_queue_write_from(&pipe->tx, pipe->sock->pool, chain, chain->len) ?:
	       queued(pipe, 1);
}

int kxs_pipe_send_copy(struct kxs_pipe *pipe, const u8 *envelope, size_t envelope_len,
		       const struct kxs_msg *msg)
{
	size_t old_len = unlikely(pipe->conflates_tx) ? kxs_pipe_drop_unstarted(pipe) :
							pipe->tx.len;
	struct kxs_pool *pool = pipe->sock->pool;

	kxs_socket_assert_locked(pipe->sock);
	kxs_spend(pipe->sock, QUEUE_COST + msg->len / 4 +
			      (kxs_queue_room(&pipe->tx) < msg->len ? CHUNK_COST : 0));
	if (envelope_len && kxs_queue_write(&pipe->tx, pool, envelope, envelope_len))
		return -ENOMEM;
	if (unlikely(kxs_queue_write(&pipe->tx, pool, msg->data, msg->len))) {
		kxs_queue_truncate(&pipe->tx, old_len);
		return -ENOMEM;
	}
	kxs_count(KXS_COUNT_COPIED_BYTES, msg->len);
	return queued(pipe, msg->count);
}

int kxs_pipe_send(struct kxs_pipe *pipe, const u8 *envelope, size_t envelope_len,
		  struct kxs_msg *msg)
{
	kxs_socket_assert_locked(pipe->sock);
	if (!msg->chain)
		return kxs_pipe_send_copy(pipe, envelope, envelope_len, msg);
	if (pipe->conflates_tx)
		kxs_pipe_drop_unstarted(pipe);
	kxs_spend(pipe->sock, envelope_len ? CHUNK_COST : QUEUE_COST);
	if (envelope_len && kxs_queue_write(&pipe->tx, pipe->sock->pool, envelope, envelope_len))
		return -ENOMEM;
	kxs_queue_splice(&pipe->tx, msg->chain);
	return queued(pipe, 1);
}

bool kxs_link_closing(const struct kxs_link *link)
{
	return link->pipe && (link->pipe->closing || link->dropped);
}

bool kxs_link_finished(const struct kxs_link *link)
{
	return link->state == KXS_LINK_UP && kxs_link_closing(link) &&
	       kxs_pipe_output_done(link->pipe) && !(link->output && kxs_gaps_untold(link->pipe));
}

bool kxs_link_in_message(const struct kxs_link *link)
{
	return link->pipe && kxs_cursor_in_message(&link->pipe->tx_cursor);
}

static void take(struct kxs_link *link, u32 max_len, u32 max_messages, struct kxs_span *span)
{
	struct kxs_pipe *pipe = link->pipe;
	struct kxs_chunk *first = pipe->tx.first;
	u32 len = min_t(size_t, kxs_chunk_len(first), max_len), messages;

	kxs_socket_assert_locked(link->sock);
	if (len == pipe->tx.len && pipe->tx_messages <= max_messages) {
		/* All of it, as is usual: no need to look for the ends. */
		messages = pipe->tx_messages;
		pipe->tx_cursor = (struct kxs_cursor){};
	} else {
		len = kxs_stream_advance(&pipe->tx_cursor, first->head, len, max_messages,
					 &messages);
		kxs_spend(link->sock, pipe->tx_cursor.headers * HEADER_COST);
		pipe->taken_at = jiffies;
	}
	*span = (struct kxs_span){ first->origin, first->head, len };
	refcount_inc(&span->chunk->refs);
	kxs_queue_consume(&pipe->tx, len);
	pipe->tx_messages -= messages;
	link->taken += messages;
	pipe->traffic.sent += messages;
	pipe->traffic.sent_bytes += len;

	kxs_pipe_update_writable(pipe);
	if (messages && (link->sock->pattern->flags & KXS_PATTERN_TX_RING))
		link->sock->todo |= KXS_TODO_OUTPUT;
	if (!pipe->tx.len) {
		catch_up(pipe);
		kxs_wake_flushers(link->sock);
	}
}

bool kxs_link_gate_open(const struct kxs_link *link)
{
	const struct kxs_pipe *pipe = link->pipe;

	if (!link->output)
		return false;
	if (pipe->session && kxs_session_resending(pipe->session))
		return true;
	return pipe->tx.len && kxs_pipe_messages_allowed(pipe) &&
	       !(pipe->session && kxs_kept_full(pipe->session));
}

static noinline void take_gated(struct kxs_link *link, u32 max_len, u32 max_messages,
				struct kxs_span *span)
{
	struct kxs_pipe *pipe = link->pipe;
	struct kxs_session *session = pipe->session;
	unsigned long before = link->taken;

	if (session && kxs_session_resending(session)) {
		kxs_kept_resend(session, max_len, span);
	} else {
		take(link, max_len,
		     min3(max_messages, kxs_pipe_messages_allowed(pipe), KXS_SPAN_MESSAGES), span);
		if (session) {
			kxs_kept_add(session, span, link->taken - before);
			kxs_pipe_update_writable(pipe);
		}
	}
	if (pipe->rank == KXS_RANK_PASSED_OVER)
		kxs_balance_rank(pipe);
	if (link->stop_due || !kxs_gap_distance(pipe))
		kxs_link_wake_for_note(link);
}

void kxs_link_peek(const struct kxs_link *link, struct kxs_span *span)
{
	const struct kxs_pipe *pipe = link->pipe;
	const struct kxs_chunk *first = pipe->tx.first;

	if (pipe->session && kxs_session_resending(pipe->session))
		kxs_kept_peek(pipe->session, span);
	else
		*span = (struct kxs_span){ first->origin, first->head, kxs_chunk_len(first) };
}

void kxs_link_take(struct kxs_link *link, u32 max_len, u32 max_messages, struct kxs_span *span)
{
	if (unlikely(link->gated))
		take_gated(link, max_len, max_messages, span);
	else
		take(link, max_len, max_messages, span);
}

/* The rest of a message that a lost connection had begun is of no use to the next. */
void kxs_pipe_drop_started(struct kxs_pipe *pipe)
{
	const struct kxs_cursor *cursor = &pipe->tx_cursor;
	size_t len;

	if (!kxs_cursor_in_message(cursor))
		return;
	len = kxs_queue_rest_len(&pipe->tx, cursor->left, cursor->more, SIZE_MAX);
	kxs_spend(pipe->sock, kxs_queue_cost(len) + (cursor->more ? KXS_BUDGET : 0));
	kxs_queue_consume(&pipe->tx, len);
	pipe->tx_cursor = (struct kxs_cursor){};
	pipe->tx_messages--;
	kxs_note_loss(pipe->sock, pipe, 1);
}

/* On a pipe with a link, this must be followed by the link's end. */
void kxs_pipe_drop_output(struct kxs_pipe *pipe)
{
	u32 dropped = pipe->tx_messages;

	kxs_spend(pipe->sock, kxs_queue_cost(pipe->tx.len));
	kxs_queue_purge(&pipe->tx);
	catch_up(pipe);
	pipe->tx_messages = 0;
	pipe->tx_cursor = (struct kxs_cursor){};
	kxs_note_loss(pipe->sock, pipe, dropped);
	kxs_pipe_update_writable(pipe);
}

/* As the last pipes close, what the send ring has accepted must find one to linger in. */
void kxs_socket_disable_hwm(struct kxs_socket *sock)
{
	struct kxs_pipe *pipe;

	kxs_balance_deal_all(sock);
	list_for_each_entry(pipe, &sock->pipes, sock_node) {
		pipe->tx_hwm = INT_MAX;
		pipe->tx_limit = SIZE_MAX;
		kxs_pipe_update_writable(pipe);
	}
}

/* The first message of @from, which no link has begun, goes to the end of @to. */
int kxs_pipe_move_first(struct kxs_pipe *to, struct kxs_pipe *from)
{
	size_t len = kxs_queue_message_len(&from->tx, SIZE_MAX);
	int err;

	/* Every four bytes may have been a part. */
	kxs_spend(to->sock, QUEUE_COST + 5 * min_t(size_t, len, SZ_64K));
	/* A clone for each short message would cost more than its bytes. */
	if (len > KXS_CHUNK_MIN)
		err = kxs_queue_move(&to->tx, to->sock->pool, &from->tx, len);
	else
		err = kxs_queue_write_from(&to->tx, to->sock->pool, &from->tx, len);
	if (err)
		return err;
	if (len <= KXS_CHUNK_MIN)
		kxs_queue_consume(&from->tx, len);
	from->tx_messages--;
	return queued(to, 1);
}

/* The same for all of them. */
void kxs_pipe_splice_output(struct kxs_pipe *to, struct kxs_pipe *from)
{
	kxs_queue_splice(&to->tx, &from->tx);
	queued(to, from->tx_messages);
	from->tx_messages = 0;
	catch_up(from);
	kxs_pipe_update_writable(to);
	kxs_pipe_update_writable(from);
}

/* No link may be taking from either pipe. */
void kxs_pipe_move_output(struct kxs_pipe *to, struct kxs_pipe *from)
{
	kxs_pipe_splice_output(to, from);
	if (from->closing)
		kxs_pipe_close(from);
}
