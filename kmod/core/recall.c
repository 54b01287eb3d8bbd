// SPDX-License-Identifier: GPL-2.0
/*
 * A publisher's lent pages. Once a subscriber has stalled, what waits for it is moved to a copy,
 * which all such subscribers share, so that the program gets its pages back.
 */

#include "core/arena.h"
#include "core/session.h"

#define STALLED_FOR	HZ
#define PIPE_COST	200
#define CHUNK_COST	20

void kxs_socket_watch_loans(struct kxs_socket *sock)
{
	queue_delayed_work(kxs_link_wq, &sock->recall_work, STALLED_FOR);
}

bool kxs_chunk_is_overdue(const struct kxs_chunk *origin)
{
	return origin->paged && origin->region->published &&
	       time_is_before_eq_jiffies(origin->region->since + STALLED_FOR);
}

static struct kxs_chunk *find_in(struct kxs_socket *sock, const struct kxs_queue *queue)
{
	const struct kxs_chunk *chunk;

	for (chunk = queue->first; chunk; chunk = chunk->next) {
		if (chunk != chunk->origin && kxs_chunk_is_overdue(chunk->origin))
			return chunk->origin;
		kxs_spend(sock, CHUNK_COST);
	}
	return NULL;
}

static void move_in(struct kxs_queue *queue, struct kxs_chunk *loan, struct kxs_chunk *copy)
{
	struct kxs_chunk *chunk;

	for (chunk = queue->first; chunk; chunk = chunk->next) {
		if (chunk == loan || chunk->origin != loan)
			continue;
		chunk->head = copy->start + (chunk->head - loan->start);
		chunk->tail = copy->start + (chunk->tail - loan->start);
		chunk->end = chunk->tail;
		chunk->origin = copy;
		refcount_inc(&copy->refs);
		kxs_chunk_put(loan);
		return;
	}
}

/* A receive copies from its pipe without the lock. */
static bool input_is_at_rest(const struct kxs_pipe *pipe)
{
	struct kxs_socket *sock = pipe->sock;

	return sock->reading != pipe || (sock->sfile && !sock->sfile_ops->receiving(sock));
}

static struct kxs_chunk *find_loan(struct kxs_pipe *pipe, bool output, bool input)
{
	struct kxs_chunk *loan = NULL;

	if (output)
		loan = (pipe->session ? kxs_kept_find_loan(pipe->session) : NULL) ?:
		       find_in(pipe->sock, &pipe->tx);
	return loan ?: input && input_is_at_rest(pipe) ? find_in(pipe->sock, &pipe->rx) : NULL;
}

/* The result lasts as long as @loan. */
static struct kxs_chunk *copy_of(const struct kxs_chunk *loan)
{
	struct kxs_chunk *copy = READ_ONCE(loan->region->copy);
	struct kxs_region *region;

	if (copy)
		return copy;
	copy = kxs_chunk_paged(loan->pool, KXS_MEMORY_OUTPUT, loan->part_len);
	if (!copy)
		return NULL;
	region = kxs_region_get(loan->region->arena, loan->part_len, loan->pool->node, true);
	if (!region) {
		kxs_chunk_put(copy);
		return NULL;
	}
	region->writer = 0;
	kxs_region_attach(region, copy);
	for (u32 at = 0; at < loan->part_len; at += SZ_1M) {
		memcpy(copy->start + at, loan->start + at, min_t(u32, loan->part_len - at, SZ_1M));
		cond_resched();
	}
	kxs_count(KXS_COUNT_COPIED_BYTES, loan->part_len);
	if (cmpxchg(&loan->region->copy, NULL, copy))
		kxs_chunk_put(copy);
	return READ_ONCE(loan->region->copy);
}

/* The pipe may go whenever the lock is dropped. */
static void recall_from(struct kxs_socket *sock, u32 id, bool output, bool input)
	__must_hold(&sock->lock)
{
	struct kxs_pipe *pipe = kxs_pipe_find(sock, id);
	struct kxs_chunk *loan, *copy;

	while (pipe && (loan = find_loan(pipe, output, input))) {
		refcount_inc(&loan->refs);
		kxs_socket_unlock(sock);
		copy = copy_of(loan);
		cond_resched();
		kxs_socket_lock(sock);
		pipe = copy ? kxs_pipe_find(sock, id) : NULL;
		if (pipe) {
			move_in(&pipe->tx, loan, copy);
			if (pipe->session)
				kxs_kept_move(pipe->session, loan, copy);
			if (input_is_at_rest(pipe))
				move_in(&pipe->rx, loan, copy);
		}
		kxs_chunk_put(loan);
	}
}

static bool is_still(u32 *mark, u32 now)
{
	bool still = *mark == now;

	*mark = now;
	return still;
}

void kxs_socket_recall_work(struct work_struct *work)
{
	struct kxs_socket *sock = container_of(work, struct kxs_socket, recall_work.work);
	struct kxs_pipe *pipe;
	u32 id = 0;

	kxs_socket_lock(sock);
	while ((pipe = kxs_pipe_from(sock, id))) {
		const struct kxs_traffic *traffic = &pipe->traffic;

		id = pipe->peer.id;
		recall_from(sock, id, is_still(&pipe->tx_mark, traffic->sent_bytes - pipe->tx_kept),
			    is_still(&pipe->rx_mark, traffic->received_bytes - pipe->rx.len));
		if (!++id)
			break;
		kxs_spend_or_yield(sock, PIPE_COST);
	}
	if (atomic_read(&sock->arena->published))
		kxs_socket_watch_loans(sock);
	kxs_socket_unlock(sock);
}
