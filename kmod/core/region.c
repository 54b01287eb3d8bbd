// SPDX-License-Identifier: GPL-2.0
/* A region's pages: allocating, mapping and freeing them, and showing them to a queue or a card. */

#include <linux/sched/mm.h>
#include <linux/vmalloc.h>

#include "core/arena.h"

/* Large runs make short scatter lists, but are not worth any reclaim. */
#define RUN_BYTES	SZ_1M

struct kxs_region *kxs_region_new(struct kxs_arena *arena, u32 nr_pages)
{
	struct kxs_pool *pool = arena->pool;
	struct mem_cgroup *previous;
	struct kxs_region *region;

	region = kxs_pool_alloc(pool, KXS_MEMORY_SOCKETS, sizeof(*region), GFP_KERNEL | __GFP_ZERO);
	if (!region)
		return NULL;
	previous = set_active_memcg(pool->account.memcg);
	region->pages = kvcalloc(nr_pages, sizeof(*region->pages), KXS_REGION_GFP);
	set_active_memcg(previous);
	kref_get(&arena->refs);
	region->arena = arena;
	region->since = jiffies;
	refcount_set(&region->refs, 1);
	if (region->pages)
		return region;
	kxs_region_free(region);
	return NULL;
}

bool kxs_region_map(struct kxs_region *region)
{
	region->base = vmap(region->pages, region->nr_pages, VM_MAP,
			    region->lent ? PAGE_KERNEL_RO : PAGE_KERNEL);
	return region->base;
}

/* Adds up to 2^@order pages, and lowers @order if it must. */
static bool add_run(struct kxs_region *region, int node, unsigned int *order)
{
	const gfp_t run_gfp = (KXS_REGION_GFP & ~(__GFP_RECLAIM | __GFP_RETRY_MAYFAIL));
	struct page *page;
	u32 i;

	while (!(page = alloc_pages_node(node, (*order ? run_gfp : KXS_REGION_GFP) | __GFP_ZERO,
					 *order))) {
		if (!*order)
			return false;
		--*order;
	}
	split_page(page, *order);
	for (i = 0; i < BIT(*order); i++)
		region->pages[region->nr_pages++] = page + i;
	return true;
}

/* The caller has charged @nr_pages. Those that it gets are uncharged as they are freed. */
bool kxs_region_populate(struct kxs_region *region, u32 nr_pages, int node)
{
	struct mem_cgroup *previous = set_active_memcg(region->arena->pool->account.memcg);
	unsigned int order = get_order(RUN_BYTES);

	while (region->nr_pages < nr_pages) {
		order = min_t(unsigned int, order, ilog2(nr_pages - region->nr_pages));
		if (!add_run(region, node, &order))
			break;
		cond_resched();
	}
	set_active_memcg(previous);
	return region->nr_pages == nr_pages && kxs_region_map(region);
}

void kxs_region_empty(struct kxs_region *region)
{
	if (region->base)
		vunmap(region->base);
	if (region->lent) {
		unpin_user_pages(region->pages, region->nr_pages);
		mm_unaccount_pinned_pages(&region->pin);
		kxs_count(KXS_COUNT_LENT_BYTES, -kxs_region_size(region));
	} else {
		release_pages(region->pages, region->nr_pages);
		kxs_pool_uncharge(region->arena->pool, KXS_MEMORY_REGIONS, kxs_region_size(region));
	}
	kvfree(region->pages);
	if (region->published)
		atomic_dec(&region->arena->published);
	if (region->copy)
		kxs_chunk_put(region->copy);
}

void kxs_region_free(struct kxs_region *region)
{
	struct kxs_arena *arena = region->arena;

	kxs_pool_free(arena->pool, KXS_MEMORY_SOCKETS, region, sizeof(*region));
	kxs_arena_put(arena);
}

static void put_region(struct kxs_chunk *chunk)
{
	kxs_region_put(chunk->region);
}

void kxs_region_attach(struct kxs_region *region, struct kxs_chunk *chunk)
{
	chunk->region = region;
	chunk->destructor = put_region;
	chunk->part_len = chunk->size;
	chunk->start = kxs_region_data(region);
	chunk->head = chunk->start;
	chunk->tail = chunk->start + round_down(chunk->size, 4);
	chunk->end = chunk->tail;
}

int kxs_region_scatter(const struct kxs_region *region, const u8 *data, u32 len, u32 max_segment,
		       struct sg_table *table, gfp_t gfp)
{
	u32 offset = offset_in_page(data);

	return sg_alloc_table_from_pages_segment(table,
						 region->pages + PFN_DOWN(data - region->base),
						 PFN_UP(offset + len), offset, len, max_segment,
						 gfp | __GFP_NOWARN);
}
