// SPDX-License-Identifier: GPL-2.0
/* A pipe's input: its link adds bytes, and they become readable as whole messages. */

#include "core/arena.h"
#include "core/pattern.h"
#include "core/session.h"
#include "core/transport.h"

#define HEADER_COST	25
#define PIECE_COST	1000

/* More than TCP's buffers at both ends hold by default. */
#define CHALLENGE_BYTES		SZ_16M

static bool may_pass_marks(const struct kxs_pipe *pipe)
{
	return pipe->rx.len < pipe->link->buffer_bytes ||
	       (kxs_link_challenged(pipe->link) && pipe->rx.len < pipe->rx_limit + CHALLENGE_BYTES);
}

static u32 room(struct kxs_pipe *pipe)
{
	u32 unread = pipe->rx_messages + pipe->rx_held, messages = pipe->rx_hwm - unread;

	/* While we have output, keep granting credits, or both sides could deadlock. */
	if (unlikely(kxs_link_ignores_input(pipe->link)))
		return pipe->tx.len || pipe->link->plain_stream ? INT_MAX : 0;
	if (unlikely(!list_empty(&pipe->starved)))
		return 0;
	/* With no whole message to read, only more input can make progress. */
	if (unread >= pipe->rx_hwm || (pipe->rx_messages && pipe->rx.len >= pipe->rx_limit)) {
		if (!may_pass_marks(pipe))
			return 0;
		messages = INT_MAX;
	}
	if (pipe->rx.len >= KXS_INPUT_FLOOR && READ_ONCE(pipe->sock->pool->input_tight) &&
	    (pipe->rx_messages || !kxs_pipe_reserve(pipe)))
		return 0;
	return messages;
}

static void set_stalled(struct kxs_pipe *pipe, bool stalled)
{
	if (pipe->stalled == stalled)
		return;
	pipe->stalled = stalled;
	pipe->sock->stalled_pipes += stalled ? 1 : -1;
	if (stalled)
		pipe->sock->todo |= KXS_TODO_INPUT;
}

u32 kxs_link_room(struct kxs_link *link)
{
	u32 messages;

	kxs_socket_assert_locked(link->sock);
	if (!link->pipe)
		return link->state < KXS_LINK_UP ? INT_MAX : 0;
	messages = room(link->pipe);
	set_stalled(link->pipe, !messages);
	return messages;
}

/* Call when input has been read. */
void kxs_pipe_resume(struct kxs_pipe *pipe)
{
	if (pipe->stalled && room(pipe)) {
		set_stalled(pipe, false);
		kxs_link_wake(pipe->link);
	} else if (!pipe->ep) {
		kxs_pipe_check_spent(pipe);
	}
}

void kxs_link_starve(struct kxs_link *link)
{
	struct kxs_pipe *pipe = link->pipe;

	kxs_socket_assert_locked(link->sock);
	if (list_empty(&pipe->starved))
		list_add_tail(&pipe->starved, &pipe->sock->starved);
	kxs_socket_starved(pipe->sock);
}

static void add_messages(struct kxs_pipe *pipe, u32 count)
{
	struct kxs_socket *sock = pipe->sock;

	if (!pipe->rx_messages && !pipe->earlier)
		list_add_tail(&pipe->readable, &sock->readable);
	pipe->rx_messages += count;
	if (sock->pattern->flags & KXS_PATTERN_RX_RING)
		sock->todo |= KXS_TODO_INPUT;
	sock->wake |= EPOLLIN;
}

static u32 append_reference(struct kxs_pipe *pipe, const struct kxs_span *span)
{
	struct kxs_pool *pool = pipe->sock->pool;
	struct kxs_chunk *chunk = span->chunk;

	if (chunk->pool == pool && chunk->use == KXS_MEMORY_INPUT) {
		refcount_inc(&chunk->refs);
		chunk->head = span->data;
		chunk->tail = span->data + span->len;
		chunk->end = chunk->tail;
	} else {
		chunk = kxs_chunk_clone(pool, KXS_MEMORY_INPUT, chunk, span->data, span->len);
		if (!chunk)
			return 0;
		kxs_spend(pipe->sock, PIECE_COST);
	}
	kxs_queue_add(&pipe->rx, chunk);
	pipe->rx_copied = 0;
	return span->len;
}

static u32 append_copy(struct kxs_pipe *pipe, const struct kxs_span *span)
{
	struct kxs_queue *rx = &pipe->rx;
	u32 len;

	/* Copies that pile up get large chunks. The short end of a large message does not. */
	if (!kxs_queue_room(rx) &&
	    !kxs_queue_grow(rx, pipe->sock->pool, KXS_MEMORY_INPUT,
			    max_t(size_t, span->len, min(rx->len, pipe->rx_copied)), GFP_ATOMIC))
		return 0;
	len = min_t(size_t, span->len, kxs_queue_room(rx));
	memcpy(rx->last->tail, span->data, len);
	kxs_queue_commit(rx, len);
	pipe->rx_copied += len;
	kxs_count(KXS_COUNT_COPIED_BYTES, len);
	kxs_spend(pipe->sock, len / 2);
	return len;
}

/* The slices of a part grow into one chunk, which is what can be handed to the program. */
static noinline u32 append_paged(struct kxs_pipe *pipe, const struct kxs_span *span)
{
	struct kxs_chunk *last = pipe->rx.last, *chunk = span->chunk;

	if (last == chunk && last->tail == span->data) {
		last->end += span->len;
		kxs_queue_commit(&pipe->rx, span->len);
		return span->len;
	}
	/* The first slice of a region that was fetched brings its chunk. */
	if (chunk->use == KXS_MEMORY_INPUT && span->data == chunk->start) {
		refcount_inc(&chunk->refs);
		chunk->tail = span->data + span->len;
		chunk->end = chunk->tail;
	} else {
		chunk = kxs_chunk_clone(pipe->sock->pool, KXS_MEMORY_INPUT, chunk, span->data,
					span->len);
		if (!chunk)
			return 0;
	}
	kxs_queue_add(&pipe->rx, chunk);
	pipe->rx_copied = 0;
	if (span->chunk->region->published)
		kxs_socket_watch_loans(pipe->sock);
	return span->len;
}

static bool is_paged(const struct kxs_span *span)
{
	return span->chunk && unlikely(span->chunk->paged);
}

/* Appends the start of @span, and returns the length of that. */
static u32 append(struct kxs_pipe *pipe, const struct kxs_span *span)
{
	if (is_paged(span))
		return append_paged(pipe, span);
	if (span->chunk && kxs_worth_keeping(span->len, span->chunk->size))
		return append_reference(pipe, span);
	return append_copy(pipe, span);
}

/* Keeps only the newest whole message. */
void kxs_pipe_conflate(struct kxs_pipe *pipe)
{
	size_t len;

	if (pipe->rx_messages < 2 || pipe->sock->reading == pipe)
		return;
	len = kxs_queue_messages_len(&pipe->rx, pipe->rx_messages - 1);
	kxs_spend(pipe->sock, kxs_queue_cost(len) + 4 * min_t(size_t, len, SZ_64K));
	kxs_queue_consume(&pipe->rx, len);
	pipe->rx_messages = 1;
}

void kxs_link_deliver(struct kxs_link *link, struct kxs_span *span)
{
	const struct kxs_pattern *pattern = link->sock->pattern;
	struct kxs_pipe *pipe = link->pipe;
	u32 messages = 0;
	int err = 0;

	kxs_socket_assert_locked(link->sock);
	if (unlikely(!pipe || kxs_link_ignores_input(link) ||
		     !(pattern->peek || pattern->input))) {
		link->discards = true;
		span->len = 0;
		return;
	}
	/* A program can write to a region, so no header may lie there. */
	if (is_paged(span) && span->len > pipe->rx_cursor.left)
		err = -EPROTO;
	while (span->len && !err) {
		u32 len = append(pipe, span);
		struct kxs_scan scan;

		if (unlikely(!len)) {
			kxs_link_starve(link);
			break;
		}
		/* What is queued is what is checked: the peer may still reach a copy's source. */
		err = kxs_stream_scan(&pipe->rx_cursor, &pipe->rx_limits, pipe->rx.last->tail - len,
				      len, &scan);
		pipe->rx_partial = scan.messages ? len - scan.whole : pipe->rx_partial + len;
		pipe->traffic.received_bytes += len;
		kxs_spend(link->sock, PIECE_COST + pipe->rx_cursor.headers * HEADER_COST);
		messages += scan.messages;
		span->data += len;
		span->len -= len;
	}
	if (messages) {
		if (unlikely(!list_empty(&pipe->reserve_node)))
			kxs_pipe_filled(pipe);
		WRITE_ONCE(link->received, link->received + messages);
		pipe->traffic.received += messages;
		add_messages(pipe, messages);
		if (pattern->input)
			pattern->input(pipe);
		else if (unlikely(pipe->conflates_rx))
			kxs_pipe_conflate(pipe);
	}
	if (unlikely(err)) {
		span->len = 0;
		kxs_link_reject(link, err == -EMSGSIZE ? KXS_CAUSE_TOO_BIG : KXS_CAUSE_PROTOCOL);
	}
}

int kxs_pipe_post(struct kxs_pipe *pipe, const u8 *data, size_t len)
{
	int err = kxs_queue_write(&pipe->rx, pipe->sock->pool, data, len);

	kxs_socket_assert_locked(pipe->sock);
	if (!err)
		add_messages(pipe, 1);
	return err;
}

/* The same for the first message of @from, which stays there; with @envelope in front. */
int kxs_pipe_post_from(struct kxs_pipe *pipe, const u8 *envelope, size_t envelope_len,
		       const struct kxs_queue *from, size_t len)
{
	struct kxs_pool *pool = pipe->sock->pool;
	size_t old_len = pipe->rx.len;

	if (kxs_queue_write(&pipe->rx, pool, envelope, envelope_len) ||
	    kxs_queue_write_from(&pipe->rx, pool, from, len)) {
		kxs_queue_truncate(&pipe->rx, old_len);
		return -ENOMEM;
	}
	add_messages(pipe, 1);
	return 0;
}

void kxs_pipe_emptied(struct kxs_pipe *pipe)
{
	struct kxs_pipe *later = pipe->later;

	list_del_init(&pipe->readable);
	if (unlikely(pipe->reserved || pipe->stranded))
		kxs_pipe_unreserve(pipe);
	if (likely(!later))
		return;
	pipe->later = NULL;
	later->earlier = NULL;
	if (later->rx_messages)
		list_add_tail(&later->readable, &pipe->sock->readable);
}

void kxs_pipe_discard(struct kxs_pipe *pipe)
{
	size_t len = kxs_pipe_message_len(pipe, SIZE_MAX);

	kxs_socket_assert_locked(pipe->sock);
	/* Every four bytes may have been a part. */
	kxs_spend(pipe->sock, 200 + 5 * min_t(size_t, len, SZ_64K));
	kxs_queue_consume(&pipe->rx, len);
	kxs_pipe_next_message(pipe);
	kxs_pipe_resume(pipe);
}

void kxs_pipe_discard_all(struct kxs_pipe *pipe)
{
	if (!pipe->rx_messages)
		return;
	kxs_spend(pipe->sock, kxs_queue_cost(pipe->rx.len));
	kxs_queue_consume(&pipe->rx, pipe->rx.len - pipe->rx_partial);
	pipe->rx_messages = 0;
	kxs_pipe_emptied(pipe);
	kxs_pipe_resume(pipe);
}

/* The connection has ended: keep only whole messages. */
void kxs_pipe_drop_partial(struct kxs_pipe *pipe)
{
	kxs_spend(pipe->sock, kxs_queue_cost(pipe->rx_partial));
	if (pipe->rx_partial || !pipe->rx.len)
		kxs_queue_truncate(&pipe->rx, pipe->rx.len - pipe->rx_partial);
	pipe->rx_partial = 0;
	pipe->rx_cursor = (struct kxs_cursor){};
	kxs_pipe_stop_filling(pipe);
	set_stalled(pipe, false);
}

/* Its session is suspended. An unfinished message stays, for the next link to go on with. */
void kxs_pipe_pause_input(struct kxs_pipe *pipe)
{
	kxs_pipe_pause_filling(pipe);
	kxs_pipe_strand(pipe);
	set_stalled(pipe, false);
}

/* Drops its input, and all that is still to come. A message that is half read stays whole. */
void kxs_pipe_stop_input(struct kxs_pipe *pipe)
{
	if (pipe->link) {
		pipe->link->deaf = true;
		pipe->link->discards |= pipe->rx.len || pipe->rx_held;
		kxs_pipe_drop_partial(pipe);
		kxs_link_wake(pipe->link);
	} else if (pipe->session) {
		pipe->session->deaf = true;
		kxs_pipe_drop_partial(pipe);
	}
	if (pipe->sock->reading != pipe)
		kxs_pipe_discard_all(pipe);
}

/* For a closed socket, whose further input is ignored. Nobody may be reading. */
void kxs_socket_drop_input(struct kxs_socket *sock)
{
	struct kxs_pipe *pipe;
	u32 id = 0;

	sock->reading = NULL;
	while ((pipe = kxs_pipe_from(sock, id))) {
		int cost = PIECE_COST + kxs_queue_cost(pipe->rx.len);

		id = pipe->peer.id + 1;
		kxs_pipe_stop_filling(pipe);
		kxs_pipe_unreserve(pipe);
		kxs_queue_purge(&pipe->rx);
		pipe->rx_partial = 0;
		pipe->rx_messages = 0;
		pipe->rx_held = 0;
		list_del_init(&pipe->readable);
		kxs_pipe_resume(pipe);
		if (!id)
			break;
		kxs_spend_or_yield(sock, cost);
	}
}
