// SPDX-License-Identifier: MIT
/* The calls of core/pool.h, on malloc(). */
#include "model.h"

void *kxs_pool_alloc(struct kxs_pool *pool, enum kxs_memory use, size_t size, gfp_t gfp)
{
	if (pool->fail_in && !--pool->fail_in) {
		pool->failures++;
		return NULL;
	}
	pool->bytes += size;
	return memset(malloc(size), 0xa5, size);
}

void kxs_pool_free(struct kxs_pool *pool, enum kxs_memory use, void *memory, size_t size)
{
	if (!memory)
		return;
	assert(size <= pool->bytes);
	pool->bytes -= size;
	free(memory);
}

static struct kxs_chunk *chunk_new(struct kxs_pool *pool, size_t room)
{
	size_t size = sizeof(struct kxs_chunk) + room;
	struct kxs_chunk *chunk = kxs_pool_alloc(pool, KXS_MEMORY_OUTPUT, size, GFP_ATOMIC);

	if (chunk)
		*chunk = (struct kxs_chunk){
			.head = (u8 *)(chunk + 1),
			.tail = (u8 *)(chunk + 1),
			.end = (u8 *)chunk + size,
			.origin = chunk,
			.pool = pool,
			.refs = 1,
			.size = size,
		};
	return chunk;
}

struct kxs_chunk *kxs_chunk_alloc(struct kxs_pool *pool, enum kxs_memory use, size_t want,
				  gfp_t gfp)
{
	return chunk_new(pool, min(2 * want, pool->chunk_room));
}

struct kxs_chunk *kxs_chunk_clone(struct kxs_pool *pool, enum kxs_memory use,
				  struct kxs_chunk *origin, u8 *data, size_t len)
{
	struct kxs_chunk *clone = chunk_new(pool, 0);

	if (!clone)
		return NULL;
	assert(origin->origin == origin);
	origin->refs++;
	clone->origin = origin;
	clone->head = data;
	clone->tail = data + len;
	clone->end = clone->tail;
	return clone;
}

void kxs_chunk_put(struct kxs_chunk *chunk)
{
	struct kxs_chunk *origin = chunk->origin;

	if (chunk != origin)
		kxs_pool_free(chunk->pool, KXS_MEMORY_OUTPUT, chunk, chunk->size);
	if (!--origin->refs)
		kxs_pool_free(origin->pool, KXS_MEMORY_OUTPUT, origin, origin->size);
}

void kxs_chunks_put(struct kxs_chunk *first, struct kxs_chunk *last)
{
	while (first != last) {
		struct kxs_chunk *next = first->next;

		kxs_chunk_put(first);
		first = next;
	}
	kxs_chunk_put(last);
}
