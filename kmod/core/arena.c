// SPDX-License-Identifier: GPL-2.0
/* A region's life: busy, then idle for a while, then returned to the program or freed. */

#include <linux/sched/mm.h>

#include "core/arena.h"
#include "core/socket.h"

#define IDLE_FOR	(2 * HZ)
#define CANDIDATES	32

/* Returns true if the program is to be told. */
static bool report(struct kxs_region *region)
{
	struct kxs_arena *arena = region->arena;

	lockdep_assert_held(&arena->lock);
	region->state = arena->abandoned ? KXS_REGION_RECLAIMED : KXS_REGION_RETURNED;
	if (arena->abandoned)
		return false;
	list_add_tail(&region->node, &arena->returned);
	wake_up_interruptible(&arena->wait);
	return true;
}

static void free_work(struct work_struct *work)
{
	struct kxs_region *region = container_of(work, struct kxs_region, free_work);
	struct kxs_arena *arena = region->arena;
	bool reported;

	kxs_region_empty(region);
	/* Once it is reported, the program may free it and end the arena at any moment. */
	kref_get(&arena->refs);
	spin_lock_bh(&arena->lock);
	reported = region->reports && report(region);
	spin_unlock_bh(&arena->lock);
	if (!reported)
		kxs_region_free(region);
	kxs_arena_put(arena);
}

/* A mapped one stays, and stays charged, until the program has unmapped it. */
static void retire(struct kxs_region *region)
{
	if (region->address) {
		report(region);
		return;
	}
	INIT_WORK(&region->free_work, free_work);
	queue_work(kxs_link_wq, &region->free_work);
}

static void leave_idle(struct kxs_region *region)
{
	list_del(&region->node);
	region->arena->idle_bytes -= kxs_region_size(region);
	region->state = KXS_REGION_BUSY;
}

/* Retires the oldest, until at most @keep bytes are left and none of them is old. */
static void trim(struct kxs_arena *arena, size_t keep)
{
	struct kxs_region *region, *next;

	list_for_each_entry_safe_reverse(region, next, &arena->idle, node) {
		if (arena->idle_bytes <= keep && time_is_after_jiffies(region->since + IDLE_FOR))
			break;
		leave_idle(region);
		retire(region);
	}
}

static void trim_work(struct work_struct *work)
{
	struct kxs_arena *arena = container_of(work, struct kxs_arena, trim_work.work);

	spin_lock_bh(&arena->lock);
	trim(arena, SIZE_MAX);
	if (arena->idle_bytes)
		queue_delayed_work(kxs_link_wq, &arena->trim_work, IDLE_FOR / 2);
	spin_unlock_bh(&arena->lock);
}

struct kxs_arena *kxs_arena_create(void)
{
	struct kxs_arena *arena = kzalloc(sizeof(*arena), GFP_KERNEL_ACCOUNT);

	if (!arena)
		return NULL;
	arena->pool = kxs_pool_create();
	if (IS_ERR(arena->pool)) {
		kfree(arena);
		return NULL;
	}
	kref_init(&arena->refs);
	arena->mm = current->mm;
	mmgrab(arena->mm);
	mutex_init(&arena->mutex);
	xa_init_flags(&arena->held, XA_FLAGS_ALLOC1 | XA_FLAGS_ACCOUNT);
	spin_lock_init(&arena->lock);
	INIT_LIST_HEAD(&arena->idle);
	INIT_LIST_HEAD(&arena->returned);
	INIT_DELAYED_WORK(&arena->trim_work, trim_work);
	init_waitqueue_head(&arena->wait);
	return arena;
}

static void arena_free(struct kref *refs)
{
	struct kxs_arena *arena = container_of(refs, struct kxs_arena, refs);

	xa_destroy(&arena->held);
	mmdrop(arena->mm);
	kxs_pool_destroy(arena->pool);
	kfree(arena);
}

void kxs_arena_put(struct kxs_arena *arena)
{
	kref_put(&arena->refs, arena_free);
}

/* Returns false if nothing has been returned. */
static bool take_returned(struct kxs_arena *arena, struct kxs_reclaim_args *args)
{
	struct kxs_region *region, *loan = NULL;

	spin_lock_bh(&arena->lock);
	region = list_first_entry_or_null(&arena->returned, struct kxs_region, node);
	if (region) {
		list_del(&region->node);
		region->state = KXS_REGION_RECLAIMED;
		arena->owed--;
		args->cookie = region->cookie;
		args->address = region->address;
		args->len = kxs_region_size(region);
		loan = region->lent ? region : NULL;
		/* Another thread may be waiting for the last. */
		if (arena->closed)
			wake_up_interruptible(&arena->wait);
	}
	spin_unlock_bh(&arena->lock);
	if (loan)
		kxs_region_free(loan);
	return region;
}

/* Nothing is kept for reuse after this. With @abandon, nothing is reported either. */
void kxs_arena_close(struct kxs_arena *arena, bool abandon)
{
	struct kxs_reclaim_args unheard;

	spin_lock_bh(&arena->lock);
	arena->closed = true;
	arena->abandoned |= abandon;
	trim(arena, 0);
	spin_unlock_bh(&arena->lock);
	cancel_delayed_work_sync(&arena->trim_work);
	while (abandon && take_returned(arena, &unheard))
		cond_resched();
	wake_up_interruptible(&arena->wait);
}

static bool is_over(struct kxs_arena *arena)
{
	bool over;

	spin_lock_bh(&arena->lock);
	over = arena->closed && arena->owed == arena->nr_held;
	spin_unlock_bh(&arena->lock);
	return over;
}

int kxs_arena_reclaim(struct kxs_arena *arena, struct kxs_reclaim_args *args)
{
	while (!take_returned(arena, args)) {
		if (is_over(arena))
			return -KXS_ETERM;
		if (wait_event_interruptible(arena->wait,
					     !list_empty(&arena->returned) || is_over(arena)))
			return -ERESTARTSYS;
	}
	return 0;
}

static struct kxs_region *take_idle(struct kxs_arena *arena, u32 nr_pages)
{
	struct kxs_region *region, *found = NULL;
	int candidates = CANDIDATES;

	spin_lock_bh(&arena->lock);
	list_for_each_entry(region, &arena->idle, node) {
		if (region->nr_pages - nr_pages <= nr_pages / 2) {
			found = region;
			leave_idle(found);
			refcount_set(&found->refs, 1);
			break;
		}
		if (!--candidates)
			break;
	}
	/* Those that are left have the wrong sizes. */
	if (!found)
		trim(arena, kxs_account_allowance(&arena->pool->account) / 16);
	spin_unlock_bh(&arena->lock);
	return found;
}

static struct kxs_region *allocate(struct kxs_arena *arena, u32 nr_pages, int node, bool force)
{
	size_t size = (size_t)nr_pages << PAGE_SHIFT;
	struct kxs_region *region;

	if (force)
		kxs_pool_force(arena->pool, KXS_MEMORY_REGIONS, size);
	else if (!kxs_pool_charge(arena->pool, KXS_MEMORY_REGIONS, size))
		return NULL;
	region = kxs_region_new(arena, nr_pages);
	if (region && kxs_region_populate(region, nr_pages, node))
		return region;
	if (region) {
		size -= kxs_region_size(region);
		kxs_region_empty(region);
		kxs_region_free(region);
	}
	kxs_pool_uncharge(arena->pool, KXS_MEMORY_REGIONS, size);
	return NULL;
}

/* A region for @len bytes, with what its last user left. With @force it may pass the allowance. */
struct kxs_region *kxs_region_get(struct kxs_arena *arena, u32 len, int node, bool force)
{
	u32 nr_pages = PFN_UP(len);

	/* Otherwise those that were forced could end up held. */
	if (force)
		WRITE_ONCE(arena->forced, true);
	else if (READ_ONCE(arena->forced) &&
		 kxs_account_shortage(&arena->pool->account, KXS_SHARE_REGIONS, 0))
		return NULL;
	/* Eight sizes to each power of two, so that parts of like sizes fit the same regions. */
	return take_idle(arena, nr_pages) ?:
	       allocate(arena, round_up(nr_pages, rounddown_pow_of_two(nr_pages) / 8 ?: 1), node,
			force);
}

void kxs_region_put(struct kxs_region *region)
{
	struct kxs_arena *arena = region->arena;

	if (!refcount_dec_and_test(&region->refs))
		return;
	spin_lock_bh(&arena->lock);
	if (region->lent || arena->closed) {
		retire(region);
	} else {
		region->state = KXS_REGION_IDLE;
		region->since = jiffies;
		list_add(&region->node, &arena->idle);
		arena->idle_bytes += kxs_region_size(region);
		queue_delayed_work(kxs_link_wq, &arena->trim_work, IDLE_FOR);
	}
	spin_unlock_bh(&arena->lock);
}

/* The send of lent pages has succeeded, so the program awaits their cookie. */
void kxs_region_lend(struct kxs_region *region)
{
	spin_lock_bh(&region->arena->lock);
	region->reports = true;
	region->arena->owed++;
	spin_unlock_bh(&region->arena->lock);
}

void kxs_region_mapped(struct kxs_region *region, unsigned long address)
{
	spin_lock_bh(&region->arena->lock);
	region->address = address;
	region->arena->owed++;
	spin_unlock_bh(&region->arena->lock);
}

/* Whether it was asked to or not. The region is not held. */
void kxs_region_unmapped(struct kxs_region *region)
{
	struct kxs_arena *arena = region->arena;

	spin_lock_bh(&arena->lock);
	region->address = 0;
	arena->owed -= region->state != KXS_REGION_RECLAIMED;
	if (region->state == KXS_REGION_RETURNED)
		list_del(&region->node);
	if (region->state >= KXS_REGION_RETURNED)
		retire(region);
	if (arena->closed)
		wake_up_interruptible(&arena->wait);
	spin_unlock_bh(&arena->lock);
}

/* A mapped region has got its first hold, or lost its last. */
void kxs_region_count_hold(struct kxs_region *region, int change)
{
	spin_lock_bh(&region->arena->lock);
	region->arena->nr_held += change;
	spin_unlock_bh(&region->arena->lock);
}
