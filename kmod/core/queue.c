// SPDX-License-Identifier: GPL-2.0
/* Byte queues. Their user provides the locking. */

#include "core/queue.h"
#include "core/stream.h"

static void append(struct kxs_queue *queue, const struct kxs_queue *chain)
{
	if (queue->len) {
		WRITE_ONCE(queue->last->next, chain->first);
	} else {
		kxs_queue_purge(queue);
		queue->first = chain->first;
	}
	queue->last = chain->last;
	queue->len += chain->len;
}

void kxs_queue_add(struct kxs_queue *queue, struct kxs_chunk *chunk)
{
	append(queue, &(struct kxs_queue){ chunk, chunk, kxs_chunk_len(chunk) });
}

/* Adds an empty chunk, which the caller must write to or truncate away. */
bool kxs_queue_grow(struct kxs_queue *queue, struct kxs_pool *pool, enum kxs_memory use,
		    size_t want, gfp_t gfp)
{
	struct kxs_chunk *chunk = kxs_chunk_alloc(pool, use, want, gfp);

	if (chunk)
		kxs_queue_add(queue, chunk);
	return chunk;
}

int kxs_queue_write_slow(struct kxs_queue *queue, struct kxs_pool *pool, const u8 *data,
			 size_t len)
{
	size_t old_len = queue->len;

	while (len) {
		size_t piece;

		/* A queue that is building up gets large chunks, and so few of them. */
		if (!kxs_queue_room(queue) &&
		    !kxs_queue_grow(queue, pool, KXS_MEMORY_OUTPUT, max(len, 8 * old_len),
				    GFP_ATOMIC)) {
			kxs_queue_truncate(queue, old_len);
			return -ENOMEM;
		}
		piece = min(len, kxs_queue_room(queue));
		memcpy(queue->last->tail, data, piece);
		kxs_queue_commit(queue, piece);
		data += piece;
		len -= piece;
	}
	return 0;
}

/* As kxs_queue_write(), with the first @len bytes of @from. */
int kxs_queue_write_from(struct kxs_queue *queue, struct kxs_pool *pool,
			 const struct kxs_queue *from, size_t len)
{
	struct kxs_reader reader = kxs_queue_reader(from);
	size_t old_len = queue->len;

	while (len) {
		const u8 *data;
		size_t piece = kxs_reader_next(&reader, len, &data);

		if (kxs_queue_write(queue, pool, data, piece)) {
			kxs_queue_truncate(queue, old_len);
			return -ENOMEM;
		}
		len -= piece;
	}
	return 0;
}

/* Appends the bytes of @chunk as output, without copying them; or fails for want of memory. */
bool kxs_queue_share(struct kxs_queue *queue, struct kxs_pool *pool, const struct kxs_chunk *chunk)
{
	struct kxs_chunk *clone = kxs_chunk_clone(pool, KXS_MEMORY_OUTPUT, chunk->origin,
						  chunk->head, kxs_chunk_len(chunk));

	if (clone)
		kxs_queue_add(queue, clone);
	return clone;
}

/* Moves all of @from to the end of @queue. */
void kxs_queue_splice(struct kxs_queue *queue, struct kxs_queue *from)
{
	if (!from->len)
		return;
	append(queue, from);
	*from = (struct kxs_queue){};
}

/* Moves the first @len bytes of @from, which has more, to the end of @queue with no copy. */
int kxs_queue_move(struct kxs_queue *queue, struct kxs_pool *pool, struct kxs_queue *from,
		   size_t len)
{
	struct kxs_queue whole = { .first = from->first };
	struct kxs_chunk *chunk = from->first, *clone = NULL;

	for (; whole.len + kxs_chunk_len(chunk) <= len; chunk = chunk->next) {
		whole.len += kxs_chunk_len(chunk);
		whole.last = chunk;
	}
	if (whole.len < len) {
		clone = kxs_chunk_clone(pool, KXS_MEMORY_OUTPUT, chunk->origin, chunk->head,
					len - whole.len);
		if (!clone)
			return -ENOMEM;
		chunk->head += len - whole.len;
	}
	from->first = chunk;
	from->len -= len;
	if (whole.last) {
		whole.last->next = NULL;
		append(queue, &whole);
	}
	if (clone)
		kxs_queue_add(queue, clone);
	return 0;
}

void kxs_queue_consume_slow(struct kxs_queue *queue, size_t len)
{
	struct kxs_chunk *first = queue->first, *emptied = NULL;

	queue->len -= len;
	while (len) {
		struct kxs_chunk *chunk = queue->first;
		size_t piece = min(len, kxs_chunk_len(chunk));

		chunk->head += piece;
		len -= piece;
		if (kxs_chunk_len(chunk) || kxs_chunk_is_kept(chunk))
			break;
		queue->first = chunk->next;
		if (!queue->first)
			queue->last = NULL;
		emptied = chunk;
	}
	if (emptied)
		kxs_chunks_put(first, emptied);
}

/* Keeps only the first @len bytes. */
void kxs_queue_truncate(struct kxs_queue *queue, size_t len)
{
	struct kxs_chunk **link = &queue->first, *last = queue->last, *chunk;

	queue->len = len;
	queue->last = NULL;
	for (; len; link = &chunk->next) {
		chunk = *link;
		if (len < kxs_chunk_len(chunk)) {
			/* The bytes cut off may be on loan: never write over them. */
			WRITE_ONCE(chunk->tail, chunk->head + len);
			chunk->end = chunk->tail;
		}
		len -= kxs_chunk_len(chunk);
		queue->last = chunk;
	}
	if (*link)
		kxs_chunks_put(*link, last);
	WRITE_ONCE(*link, NULL);
}

/* Passes over up to @max bytes that lie together, and points @data at them. */
size_t kxs_reader_next(struct kxs_reader *reader, size_t max, const u8 **data)
{
	size_t len = READ_ONCE(reader->chunk->tail) - reader->at;

	if (!len) {
		reader->chunk = READ_ONCE(reader->chunk->next);
		reader->at = reader->chunk->head;
		len = READ_ONCE(reader->chunk->tail) - reader->at;
	}
	len = min(len, max);
	*data = reader->at;
	reader->at += len;
	return len;
}

void kxs_queue_copy_slow(const struct kxs_queue *queue, u8 *to, size_t len)
{
	struct kxs_reader reader = kxs_queue_reader(queue);

	while (len) {
		const u8 *data;
		size_t piece = kxs_reader_next(&reader, len, &data);

		memcpy(to, data, piece);
		to += piece;
		len -= piece;
	}
}

/*
 * The length of what remains of the first message, which must be whole: @left bytes
 * of a part, and if @more, further parts. The count stops once it is past @enough.
 */
size_t kxs_queue_rest_len(const struct kxs_queue *queue, u32 left, bool more, size_t enough)
{
	const struct kxs_chunk *chunk = queue->first;
	size_t len = left, chunk_start = 0, chunk_end = kxs_chunk_len(chunk);

	while (more && len <= enough) {
		u32 header;

		while (len >= chunk_end) {
			chunk = chunk->next;
			chunk_start = chunk_end;
			chunk_end += kxs_chunk_len(chunk);
		}
		header = kxs_part_header(chunk->head + (len - chunk_start));
		len += kxs_part_space(header);
		more = header & KXS_PART_MORE;
	}
	return len;
}

/* The length of the first @count messages, which must be whole. */
size_t kxs_queue_messages_len(const struct kxs_queue *queue, u32 count)
{
	struct kxs_reader reader = kxs_queue_reader(queue);
	struct kxs_cursor cursor = {};
	size_t len = 0;

	while (count) {
		const u8 *data;
		u32 piece = kxs_reader_next(&reader, KXS_CHUNK_MAX, &data), ends;

		len += kxs_stream_advance(&cursor, data, piece, count, &ends);
		count -= ends;
	}
	return len;
}
