// SPDX-License-Identifier: GPL-2.0
/* Charged allocations, and a few spare chunks so that steady traffic allocates nothing. */

#include <linux/log2.h>
#include <linux/sched/mm.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#include "core/socket.h"

/* Spare chunks that a socket keeps while it streams, a default queue's worth, and a while later. */
#define SPARE_BYTES	SZ_16M
#define IDLE_BYTES	SZ_32K
#define TRIM_AFTER	HZ

static_assert(sizeof(struct kxs_chunk) <= KXS_CHUNK_HEADER);
static_assert(const_ilog2(KXS_CHUNK_MAX / KXS_CHUNK_MIN) + 1 == KXS_CHUNK_SIZES);

/* Enough for a message of 1 MiB. */
#define PUT_AT_ONCE	40

#define NO_SHARE	KXS_SHARES

static const struct {
	enum kxs_share share;
	enum kxs_counter counter;
} uses[] = {
	[KXS_MEMORY_OUTPUT]		= { KXS_SHARE_OUTPUT, KXS_COUNT_MESSAGE_BYTES },
	[KXS_MEMORY_INPUT]		= { KXS_SHARE_INPUT, KXS_COUNT_MESSAGE_BYTES },
	[KXS_MEMORY_SOCKETS]		= { KXS_SHARE_FIXED, KXS_COUNT_SOCKET_BYTES },
	[KXS_MEMORY_CONNECTIONS]	= { NO_SHARE, KXS_COUNT_CONNECTION_BYTES },
	[KXS_MEMORY_ESTIMATE]		= { KXS_SHARE_FIXED, KXS_COUNT_ESTIMATED_BYTES },
	[KXS_MEMORY_WINDOWS]		= { KXS_SHARE_WINDOWS, KXS_COUNT_CONNECTION_BYTES },
	[KXS_MEMORY_WINDOW_ESTIMATE]	= { KXS_SHARE_WINDOWS, KXS_COUNT_ESTIMATED_BYTES },
	[KXS_MEMORY_REGIONS]		= { KXS_SHARE_REGIONS, KXS_COUNT_REGION_BYTES },
};

static void trim_work(struct work_struct *work);
static void reap_work(struct work_struct *work);

struct kxs_pool *kxs_pool_create(void)
{
	struct kxs_pool *pool = kzalloc(sizeof(*pool), GFP_KERNEL_ACCOUNT);
	int err;

	if (!pool)
		return ERR_PTR(-ENOMEM);
	err = kxs_account_open(&pool->account);
	if (err) {
		kfree(pool);
		return ERR_PTR(err);
	}
	refcount_set(&pool->refs, 1);
	pool->node = NUMA_NO_NODE;
	spin_lock_init(&pool->lock);
	INIT_DELAYED_WORK(&pool->trim_work, trim_work);
	INIT_WORK(&pool->reap_work, reap_work);
	return pool;
}

static void pool_put(struct kxs_pool *pool)
{
	if (!refcount_dec_and_test(&pool->refs))
		return;
	kxs_account_close(&pool->account);
	kfree(pool);
}

static bool is_tight(const struct kxs_pool *pool, enum kxs_share share)
{
	return atomic_long_read(&pool->bytes) > READ_ONCE(kxs_max_socket_bytes) ||
	       kxs_account_tight(&pool->account, share);
}

/* A pool sees what others have taken or freed only when it does so itself, or here. */
void kxs_pool_update(struct kxs_pool *pool)
{
	WRITE_ONCE(pool->output_tight, is_tight(pool, KXS_SHARE_OUTPUT));
	WRITE_ONCE(pool->input_tight, is_tight(pool, KXS_SHARE_INPUT));
}

static void count(struct kxs_pool *pool, enum kxs_memory use, long size)
{
	kxs_count(uses[use].counter, size);
	if (uses[use].counter != KXS_COUNT_ESTIMATED_BYTES)
		atomic_long_add(size, &pool->bytes);
	if (use == KXS_MEMORY_OUTPUT) {
		atomic_long_add(size, &pool->output_bytes);
		WRITE_ONCE(pool->output_tight, is_tight(pool, KXS_SHARE_OUTPUT));
	} else if (use == KXS_MEMORY_INPUT) {
		WRITE_ONCE(pool->input_tight, is_tight(pool, KXS_SHARE_INPUT));
	}
}

static void adjust(struct kxs_pool *pool, enum kxs_memory use, long size)
{
	if (uses[use].share != NO_SHARE)
		kxs_account_add(&pool->account, uses[use].share, size);
	count(pool, use, size);
}

bool kxs_pool_charge(struct kxs_pool *pool, enum kxs_memory use, size_t size)
{
	if (uses[use].share != NO_SHARE &&
	    !kxs_account_charge(&pool->account, uses[use].share, size)) {
		WRITE_ONCE(pool->refused, true);
		return false;
	}
	count(pool, use, size);
	return true;
}

/* For what exists already, whether it fits or not. */
void kxs_pool_force(struct kxs_pool *pool, enum kxs_memory use, size_t size)
{
	adjust(pool, use, size);
}

void kxs_pool_uncharge(struct kxs_pool *pool, enum kxs_memory use, size_t size)
{
	adjust(pool, use, -(long)size);
}

/*
 * GFP_ATOMIC may take a cgroup past its limit, where GFP_NOWAIT would fail for
 * as long as page cache fills it. The account bounds that excess.
 */
static void *allocate(struct kxs_pool *pool, size_t size, gfp_t gfp)
{
	struct mem_cgroup *previous;
	void *memory;

	if (gfpflags_allow_blocking(gfp))
		gfp |= size > PAGE_SIZE ? __GFP_NORETRY : __GFP_RETRY_MAYFAIL;
	else if (size > PAGE_SIZE)
		gfp &= ~__GFP_HIGH;
	previous = set_active_memcg(pool->account.memcg);
	memory = kmalloc_node(size, gfp | __GFP_ACCOUNT | __GFP_NOWARN, READ_ONCE(pool->node));
	set_active_memcg(previous);
	if (!memory)
		WRITE_ONCE(pool->refused, false);
	return memory;
}

void *kxs_pool_alloc(struct kxs_pool *pool, enum kxs_memory use, size_t size, gfp_t gfp)
{
	void *memory;

	size = kmalloc_size_roundup(size);
	if (!kxs_pool_charge(pool, use, size))
		return NULL;
	memory = allocate(pool, size, gfp);
	if (!memory)
		kxs_pool_uncharge(pool, use, size);
	return memory;
}

void kxs_pool_free(struct kxs_pool *pool, enum kxs_memory use, void *memory, size_t size)
{
	if (!memory)
		return;
	kfree(memory);
	kxs_pool_uncharge(pool, use, kmalloc_size_roundup(size));
}

/* The errno for an allocation that has just failed. */
int kxs_pool_error(const struct kxs_pool *pool)
{
	return READ_ONCE(pool->refused) ? -ENOBUFS : -ENOMEM;
}

static struct kxs_chunk **spares(struct kxs_pool *pool, enum kxs_memory use, u32 size)
{
	return &pool->spare[use][ilog2(size / KXS_CHUNK_MIN)];
}

static bool has_spares(enum kxs_memory use)
{
	return use == KXS_MEMORY_OUTPUT || use == KXS_MEMORY_INPUT;
}

/* It is charged as @size bytes, and has none yet. */
static struct kxs_chunk *chunk_new(struct kxs_pool *pool, enum kxs_memory use, u32 size, gfp_t gfp)
{
	struct kxs_chunk *chunk;

	if (!kxs_pool_charge(pool, use, KXS_CHUNK_HEADER + size))
		return NULL;
	chunk = allocate(pool, sizeof(*chunk), gfp | __GFP_ZERO);
	if (!chunk) {
		kxs_pool_uncharge(pool, use, KXS_CHUNK_HEADER + size);
		return NULL;
	}
	refcount_inc(&pool->refs);
	chunk->pool = pool;
	chunk->size = size;
	chunk->use = use;
	return chunk;
}

static void chunk_free(struct kxs_chunk *chunk)
{
	struct kxs_pool *pool = chunk->pool;

	if (chunk->destructor)
		chunk->destructor(chunk);
	if (!chunk->paged)
		kfree(chunk->start);
	kxs_pool_uncharge(pool, chunk->use, KXS_CHUNK_HEADER + chunk->size);
	kfree(chunk);
	pool_put(pool);
}

static struct kxs_chunk *take_spare(struct kxs_pool *pool, enum kxs_memory use, u32 size)
{
	struct kxs_chunk **list = spares(pool, use, size), *chunk;

	spin_lock_bh(&pool->lock);
	chunk = *list;
	if (chunk) {
		*list = chunk->next;
		pool->spare_bytes -= size;
	}
	spin_unlock_bh(&pool->lock);
	return chunk;
}

static bool keep_spare(struct kxs_pool *pool, struct kxs_chunk *chunk)
{
	struct kxs_chunk **list = spares(pool, chunk->use, chunk->size);
	bool kept;

	if (chunk->use == KXS_MEMORY_INPUT ? READ_ONCE(pool->input_tight) :
					     READ_ONCE(pool->output_tight))
		return false;
	spin_lock_bh(&pool->lock);
	kept = pool->spare_bytes < SPARE_BYTES && !pool->closed;
	if (kept) {
		chunk->next = *list;
		*list = chunk;
		pool->spare_bytes += chunk->size;
		if (pool->spare_bytes > IDLE_BYTES && !delayed_work_pending(&pool->trim_work))
			queue_delayed_work(kxs_link_wq, &pool->trim_work, TRIM_AFTER);
	}
	spin_unlock_bh(&pool->lock);
	return kept;
}

struct kxs_chunk *kxs_chunk_get(struct kxs_pool *pool, enum kxs_memory use, u32 size, gfp_t gfp)
{
	struct kxs_chunk *chunk = has_spares(use) ? take_spare(pool, use, size) : NULL;

	chunk = chunk ?: chunk_new(pool, use, size, gfp);
	if (!chunk)
		return NULL;
	chunk->start = chunk->start ?: allocate(pool, size, gfp);
	if (!chunk->start) {
		chunk_free(chunk);
		return NULL;
	}
	chunk->next = NULL;
	chunk->head = chunk->start;
	chunk->tail = chunk->start;
	chunk->end = chunk->start + size;
	chunk->origin = chunk;
	refcount_set(&chunk->refs, 1);
	return chunk;
}

struct kxs_chunk *kxs_chunk_alloc(struct kxs_pool *pool, enum kxs_memory use, size_t want,
				  gfp_t gfp)
{
	u32 size = KXS_CHUNK_MIN;
	struct kxs_chunk *chunk;

	while (size < KXS_CHUNK_MAX && size < want)
		size *= 2;
	chunk = kxs_chunk_get(pool, use, size, gfp);
	if (!chunk && size > KXS_CHUNK_MIN)
		chunk = kxs_chunk_get(pool, use, KXS_CHUNK_MIN, gfp);
	if (chunk)
		chunk->writer = 0;
	return chunk;
}

struct kxs_chunk *kxs_chunk_paged(struct kxs_pool *pool, enum kxs_memory use, u32 size)
{
	struct kxs_chunk *chunk = chunk_new(pool, use, size, GFP_KERNEL);

	if (!chunk)
		return NULL;
	chunk->paged = true;
	chunk->origin = chunk;
	refcount_set(&chunk->refs, 1);
	return chunk;
}

struct kxs_chunk *kxs_chunk_clone(struct kxs_pool *pool, enum kxs_memory use,
				  struct kxs_chunk *origin, u8 *data, size_t len)
{
	struct kxs_chunk *clone = chunk_new(pool, use, 0, GFP_ATOMIC);

	if (!clone)
		return NULL;
	refcount_inc(&origin->refs);
	clone->head = data;
	clone->tail = data + len;
	clone->end = clone->tail;
	clone->origin = origin;
	clone->paged = origin->paged;
	/* The sender pays for these bytes, but only the reader's share can hold it back. */
	if (use == KXS_MEMORY_INPUT && !(origin->paged && origin->use == use)) {
		clone->borrowed = len;
		kxs_account_add(&pool->account, KXS_SHARE_INPUT, len);
	}
	return clone;
}

void kxs_chunk_put(struct kxs_chunk *chunk)
{
	struct kxs_chunk *origin = chunk->origin;

	if (chunk != origin) {
		if (chunk->borrowed)
			kxs_account_add(&chunk->pool->account, KXS_SHARE_INPUT, -chunk->borrowed);
		chunk_free(chunk);
	}
	if (refcount_dec_and_test(&origin->refs) &&
	    !(has_spares(origin->use) && !origin->paged && keep_spare(origin->pool, origin)))
		chunk_free(origin);
}

void kxs_chunks_put(struct kxs_chunk *first, struct kxs_chunk *last)
{
	struct kxs_pool *pool = first->pool;
	int i;

	for (i = 0; i < PUT_AT_ONCE; i++) {
		struct kxs_chunk *next = first->next;
		bool done = first == last;

		kxs_chunk_put(first);
		if (done)
			return;
		first = next;
	}
	spin_lock_bh(&pool->lock);
	last->next = pool->garbage;
	WRITE_ONCE(pool->garbage, first);
	spin_unlock_bh(&pool->lock);
	queue_work(kxs_link_wq, &pool->reap_work);
}

void kxs_pool_reap(struct kxs_pool *pool)
{
	while (READ_ONCE(pool->garbage)) {
		struct kxs_chunk *chunk;

		spin_lock_bh(&pool->lock);
		chunk = pool->garbage;
		if (chunk)
			WRITE_ONCE(pool->garbage, chunk->next);
		spin_unlock_bh(&pool->lock);
		if (chunk)
			kxs_chunk_put(chunk);
		cond_resched();
	}
}

static void reap_work(struct work_struct *work)
{
	kxs_pool_reap(container_of(work, struct kxs_pool, reap_work));
}

/* The small sizes, which lone messages use, go last. */
static void trim(struct kxs_pool *pool, u32 keep)
{
	struct kxs_chunk *chunk;
	u32 size;

	for (size = KXS_CHUNK_MAX; size >= KXS_CHUNK_MIN; size /= 2) {
		while (READ_ONCE(pool->spare_bytes) > keep &&
		       (chunk = take_spare(pool, KXS_MEMORY_OUTPUT, size) ?:
				take_spare(pool, KXS_MEMORY_INPUT, size))) {
			chunk_free(chunk);
			cond_resched();
		}
	}
}

static void trim_work(struct work_struct *work)
{
	trim(container_of(work, struct kxs_pool, trim_work.work), IDLE_BYTES);
}

void kxs_pool_shrink(struct kxs_pool *pool)
{
	kxs_pool_reap(pool);
	trim(pool, 0);
}

/* Chunks that another socket still reads keep the pool until they are put. */
void kxs_pool_destroy(struct kxs_pool *pool)
{
	spin_lock_bh(&pool->lock);
	pool->closed = true;
	spin_unlock_bh(&pool->lock);
	cancel_delayed_work_sync(&pool->trim_work);
	cancel_work_sync(&pool->reap_work);
	kxs_pool_shrink(pool);
	pool_put(pool);
}
