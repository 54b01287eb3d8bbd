/* SPDX-License-Identifier: GPL-2.0 */
/* A socket's memory: charged to its creator, whoever asks for it. */
#ifndef KXS_POOL_H
#define KXS_POOL_H

#include "pure.h"

#define KXS_CHUNK_MIN		4096
#define KXS_CHUNK_MAX		32768
#define KXS_CHUNK_HEADER	128	/* what a struct kxs_chunk is charged as */

struct kxs_pool;
struct kxs_region;

/* What memory is for. That decides its share of the allowance, and its counter in sysfs. */
enum kxs_memory {
	KXS_MEMORY_OUTPUT,
	KXS_MEMORY_INPUT,
	KXS_MEMORY_SOCKETS,
	KXS_MEMORY_CONNECTIONS,		/* within what admission has counted by estimate */
	KXS_MEMORY_ESTIMATE,
	KXS_MEMORY_WINDOWS,
	KXS_MEMORY_WINDOW_ESTIMATE,	/* the bridge's, and slices that a peer has been granted */
	KXS_MEMORY_REGIONS,
};

/*
 * A run of bytes in one queue. Bytes never change once written, so a clone
 * can lend them to another queue, and a device can read them, with no copy.
 *
 * A paged chunk is the exception. Its bytes lie in a region, where a program can
 * change them, so it holds nothing but payload of one part, and of any length.
 */
struct kxs_chunk {
	struct kxs_chunk *next;
	u8 *head;			/* the unread bytes start here */
	u8 *tail;			/* and end here */
	u8 *end;			/* room for more ends here */
	struct kxs_chunk *origin;	/* holds the bytes: itself, but for a clone */
	struct kxs_pool *pool;
	refcount_t refs;
	u32 size;			/* of the memory at @start; 0 for a clone */
	u8 use;				/* enum kxs_memory */
	bool paged;			/* and so are its clones */
	int borrowed;			/* a clone's bytes that count as input */
	u8 *start;			/* allocated apart, so that a device has it alone */

	/* A transport's. They start as zeros, and last while the chunk is a spare. */
	u64 writer;			/* nobody else's bytes are in it; or 0 */
	void (*destructor)(struct kxs_chunk *chunk);
	union {
		u64 cb[5];
		struct {		/* of a paged one that is no clone */
			struct kxs_region *region;
			u32 part_len;	/* of the part at @start; 0 if this is only a piece */
		};
	};
};

/* @gfp is GFP_KERNEL or GFP_ATOMIC, and perhaps __GFP_ZERO. None calls the OOM killer. */
void *kxs_pool_alloc(struct kxs_pool *pool, enum kxs_memory use, size_t size, gfp_t gfp);
void kxs_pool_free(struct kxs_pool *pool, enum kxs_memory use, void *memory, size_t size);

/* An empty chunk, with room for @want bytes if that is possible. */
struct kxs_chunk *kxs_chunk_alloc(struct kxs_pool *pool, enum kxs_memory use, size_t want,
				  gfp_t gfp);
/* One of just that size, which may hold what its last user left. */
struct kxs_chunk *kxs_chunk_get(struct kxs_pool *pool, enum kxs_memory use, u32 size, gfp_t gfp);
struct kxs_chunk *kxs_chunk_clone(struct kxs_pool *pool, enum kxs_memory use,
				  struct kxs_chunk *origin, u8 *data, size_t len);
/* A paged one, charged as @size bytes. It has no region yet. It may sleep. */
struct kxs_chunk *kxs_chunk_paged(struct kxs_pool *pool, enum kxs_memory use, u32 size);
void kxs_chunk_put(struct kxs_chunk *chunk);
/* Puts a chain of one pool's chunks. A worker does most of a long one. */
void kxs_chunks_put(struct kxs_chunk *first, struct kxs_chunk *last);

#endif
