/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A queue of bytes in a chain of chunks. Small messages lie packed in a chunk,
 * large ones span many, and neither needs an allocation of its own. Lengths are
 * multiples of four, so a part's header never straddles two chunks.
 */
#ifndef KXS_QUEUE_H
#define KXS_QUEUE_H

#include "core/pool.h"

/* All zeros is empty. A chunk in it is empty only if it is the only one. */
struct kxs_queue {
	struct kxs_chunk *first;
	struct kxs_chunk *last;
	size_t len;
};

/* Bytes on loan. The holder puts @chunk when done; with no chunk they cannot be kept. */
struct kxs_span {
	struct kxs_chunk *chunk;
	u8 *data;
	u32 len;
};

/* Reads ahead without consuming. It needs no lock for bytes that were queued before it began. */
struct kxs_reader {
	const struct kxs_chunk *chunk;
	const u8 *at;
};

static inline size_t kxs_chunk_len(const struct kxs_chunk *chunk)
{
	return chunk->tail - chunk->head;
}

/* An emptied chunk goes on being filled if it is small, or is on loan and cannot be reused yet. */
static inline bool kxs_chunk_is_kept(const struct kxs_chunk *chunk)
{
	return !chunk->next && chunk->tail < chunk->end &&
	       (chunk->size == KXS_CHUNK_MIN || refcount_read(&chunk->refs) > 1);
}

static inline size_t kxs_queue_room(const struct kxs_queue *queue)
{
	return queue->last ? queue->last->end - queue->last->tail : 0;
}

/* Adds @len bytes that were written at the tail of the last chunk. */
static inline void kxs_queue_commit(struct kxs_queue *queue, size_t len)
{
	WRITE_ONCE(queue->last->tail, queue->last->tail + len);
	queue->len += len;
}

void kxs_queue_add(struct kxs_queue *queue, struct kxs_chunk *chunk);
bool kxs_queue_grow(struct kxs_queue *queue, struct kxs_pool *pool, enum kxs_memory use,
		    size_t want, gfp_t gfp);
int kxs_queue_write_slow(struct kxs_queue *queue, struct kxs_pool *pool, const u8 *data,
			 size_t len);
int kxs_queue_write_from(struct kxs_queue *queue, struct kxs_pool *pool,
			 const struct kxs_queue *from, size_t len);
bool kxs_queue_share(struct kxs_queue *queue, struct kxs_pool *pool, const struct kxs_chunk *chunk);
void kxs_queue_splice(struct kxs_queue *queue, struct kxs_queue *from);
int kxs_queue_move(struct kxs_queue *queue, struct kxs_pool *pool, struct kxs_queue *from,
		   size_t len);
void kxs_queue_consume_slow(struct kxs_queue *queue, size_t len);
void kxs_queue_truncate(struct kxs_queue *queue, size_t len);
void kxs_queue_copy_slow(const struct kxs_queue *queue, u8 *to, size_t len);
size_t kxs_reader_next(struct kxs_reader *reader, size_t max, const u8 **data);
size_t kxs_queue_messages_len(const struct kxs_queue *queue, u32 count);
size_t kxs_queue_rest_len(const struct kxs_queue *queue, u32 left, bool more, size_t enough);

static inline size_t kxs_queue_message_len(const struct kxs_queue *queue, size_t enough)
{
	return kxs_queue_rest_len(queue, 0, true, enough);
}

/* Appends all of @data as output, or returns -ENOMEM and appends nothing. */
static inline int kxs_queue_write(struct kxs_queue *queue, struct kxs_pool *pool, const u8 *data,
				  size_t len)
{
	if (unlikely(kxs_queue_room(queue) < len))
		return kxs_queue_write_slow(queue, pool, data, len);
	memcpy(queue->last->tail, data, len);
	kxs_queue_commit(queue, len);
	return 0;
}

/* The next four calls take a @len of at least 4 and at most the queue's. */
static inline void kxs_queue_consume(struct kxs_queue *queue, size_t len)
{
	struct kxs_chunk *first = queue->first;

	if (kxs_chunk_len(first) <= len && !kxs_chunk_is_kept(first)) {
		kxs_queue_consume_slow(queue, len);
		return;
	}
	first->head += len;
	queue->len -= len;
}

static inline void kxs_queue_copy(const struct kxs_queue *queue, u8 *to, size_t len)
{
	if (likely(kxs_chunk_len(queue->first) >= len))
		memcpy(to, queue->first->head, len);
	else
		kxs_queue_copy_slow(queue, to, len);
}

/* The first @len bytes in one piece: in place, or else copied to @scratch. */
static inline const u8 *kxs_queue_peek(const struct kxs_queue *queue, size_t len, u8 *scratch)
{
	if (likely(kxs_chunk_len(queue->first) >= len))
		return queue->first->head;
	kxs_queue_copy_slow(queue, scratch, len);
	return scratch;
}

static inline struct kxs_reader kxs_queue_reader(const struct kxs_queue *queue)
{
	return (struct kxs_reader){ queue->first, queue->first->head };
}

static inline void kxs_queue_purge(struct kxs_queue *queue)
{
	kxs_queue_truncate(queue, 0);
}

#endif
