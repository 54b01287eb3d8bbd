/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The memory of large parts. A region is pages that the module has allocated, or that a program
 * has lent. A context's arena keeps the first kind for reuse, mapped as they are, and tells the
 * program which mappings and loans it may take back. Regions hold their arena, and may outlive
 * the context.
 */
#ifndef KXS_ARENA_H
#define KXS_ARENA_H

#include <linux/mutex.h>
#include <linux/scatterlist.h>
#include <linux/skbuff.h>
#include <linux/xarray.h>

#include "core/limits.h"
#include "uapi/kxs.h"

struct kxs_arena {
	struct kref refs;
	struct kxs_pool *pool;
	struct mm_struct *mm;		/* the only one that gets its mappings and cookies */

	struct mutex mutex;		/* holding and mapping */
	struct xarray held;

	spinlock_t lock;		/* the rest, and the regions' states */
	struct list_head idle;		/* the latest first */
	struct list_head returned;	/* for the program to reclaim */
	size_t idle_bytes;
	unsigned int owed;		/* mappings and loans that it has not reclaimed */
	unsigned int nr_held;		/* of those mappings */
	bool forced;			/* a region has ever been */
	bool closed;
	bool abandoned;			/* nobody will reclaim anything */
	atomic_t published;		/* loans */
	struct delayed_work trim_work;
	wait_queue_head_t wait;
};

enum kxs_region_state {
	KXS_REGION_BUSY,
	KXS_REGION_IDLE,
	KXS_REGION_RETURNED,
	KXS_REGION_RECLAIMED,		/* and still mapped */
};

struct kxs_region {
	struct kxs_arena *arena;
	refcount_t refs;		/* while it is busy */
	enum kxs_region_state state;
	struct list_head node;
	struct work_struct free_work;
	struct page **pages;
	u32 nr_pages;
	u8 *base;			/* the kernel's mapping */
	unsigned long since;		/* when it was lent, or fell idle */
	u64 writer;			/* as in a chunk */

	u32 id;				/* while the program holds it */
	u32 holds;
	unsigned long address;		/* the program's mapping, or 0 */

	bool lent;
	bool published;			/* to many peers, of which none may keep it for long */
	bool reports;			/* the program awaits @cookie */
	u64 cookie;
	u32 offset;			/* of the part, in the first page */
	struct mmpin pin;
	struct kxs_chunk *copy;		/* for those peers */
};

static inline size_t kxs_region_size(const struct kxs_region *region)
{
	return (size_t)region->nr_pages << PAGE_SHIFT;
}

static inline u8 *kxs_region_data(const struct kxs_region *region)
{
	return region->base + region->offset;
}

/* arena.c. The first five may sleep. */
struct kxs_arena *kxs_arena_create(void);
void kxs_arena_close(struct kxs_arena *arena, bool abandon);
void kxs_arena_put(struct kxs_arena *arena);
int kxs_arena_reclaim(struct kxs_arena *arena, struct kxs_reclaim_args *args);
struct kxs_region *kxs_region_get(struct kxs_arena *arena, u32 len, int node, bool force);
void kxs_region_put(struct kxs_region *region);
void kxs_region_mapped(struct kxs_region *region, unsigned long address);
void kxs_region_unmapped(struct kxs_region *region);
void kxs_region_count_hold(struct kxs_region *region, int change);
void kxs_region_lend(struct kxs_region *region);

/* region.c. All but the last two may sleep. */
#define KXS_REGION_GFP	(GFP_KERNEL_ACCOUNT | __GFP_RETRY_MAYFAIL | __GFP_NOWARN)

/* It has room for @nr_pages, and none yet. */
struct kxs_region *kxs_region_new(struct kxs_arena *arena, u32 nr_pages);
bool kxs_region_populate(struct kxs_region *region, u32 nr_pages, int node);
bool kxs_region_map(struct kxs_region *region);
void kxs_region_empty(struct kxs_region *region);
void kxs_region_free(struct kxs_region *region);
/* Passes a reference to a new paged chunk, which then has all of its part but the odd bytes. */
void kxs_region_attach(struct kxs_region *region, struct kxs_chunk *chunk);
int kxs_region_scatter(const struct kxs_region *region, const u8 *data, u32 len, u32 max_segment,
		       struct sg_table *table, gfp_t gfp);

#endif
