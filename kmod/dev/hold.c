// SPDX-License-Identifier: GPL-2.0
/*
 * Regions as the program sees them: it holds the module's, and lends its own pages. Each mapping
 * has a file to itself, whose release shows that the mapping has gone, however that came about.
 */

#include <linux/anon_inodes.h>
#include <linux/file.h>
#include <linux/mman.h>
#include <linux/module.h>

#include "core/context.h"
#include "dev/hold.h"

static void drop_holds(struct kxs_region *region)
{
	lockdep_assert_held(&region->arena->mutex);
	xa_erase(&region->arena->held, region->id);
	region->holds = 0;
	if (!region->lent)
		kxs_region_count_hold(region, -1);
	kxs_region_put(region);
}

static int region_mmap(struct file *file, struct vm_area_struct *vma)
{
	struct kxs_region *region = file->private_data;
	unsigned long nr_pages = region->nr_pages;

	/* Only remap_file_pages() can ask for anything else. */
	if (vma->vm_pgoff || vma_pages(vma) != nr_pages)
		return -EINVAL;
	/* A child would see the bytes of later messages. */
	vm_flags_set(vma, VM_DONTCOPY | VM_DONTEXPAND);
	return vm_insert_pages(vma, vma->vm_start, region->pages, &nr_pages);
}

static int region_release(struct inode *inode, struct file *file)
{
	struct kxs_region *region = file->private_data;
	struct kxs_arena *arena;

	if (!region)
		return 0;
	arena = region->arena;
	kref_get(&arena->refs);
	mutex_lock(&arena->mutex);
	if (region->holds)
		drop_holds(region);
	kxs_region_unmapped(region);
	mutex_unlock(&arena->mutex);
	kxs_arena_put(arena);
	return 0;
}

static const struct file_operations region_fops = {
	.owner		= THIS_MODULE,
	.mmap		= region_mmap,
	.release	= region_release,
};

static int map_for_program(struct kxs_region *region)
{
	struct file *file = anon_inode_getfile("[kxs-region]", &region_fops, region, O_RDWR);
	unsigned long address;

	if (IS_ERR(file))
		return PTR_ERR(file);
	address = vm_mmap(file, 0, kxs_region_size(region), PROT_READ | PROT_WRITE, MAP_SHARED, 0);
	if (IS_ERR_VALUE(address))
		file->private_data = NULL;
	else
		kxs_region_mapped(region, address);
	fput(file);
	return IS_ERR_VALUE(address) ? (int)address : 0;
}

static int add_hold(struct kxs_region *region)
{
	int err;

	if (region->arena->closed)
		return -KXS_ETERM;
	if (region->holds)
		return region->holds < INT_MAX ? 0 : -EOVERFLOW;
	err = region->lent || region->address ? 0 : map_for_program(region);
	err = err ?: xa_alloc(&region->arena->held, &region->id, region, xa_limit_31b,
			      GFP_KERNEL_ACCOUNT);
	if (err)
		return err;
	refcount_inc(&region->refs);
	if (!region->lent)
		kxs_region_count_hold(region, 1);
	return 0;
}

/* The caller has a reference, and is the arena's process. */
int kxs_region_hold(struct kxs_region *region, struct kxs_hold *hold)
{
	int err;

	mutex_lock(&region->arena->mutex);
	err = add_hold(region);
	region->holds += !err;
	*hold = (struct kxs_hold){ region->id, 0, region->address, region->cookie };
	mutex_unlock(&region->arena->mutex);
	return err;
}

int kxs_region_release(struct kxs_arena *arena, u32 id)
{
	struct kxs_region *region;

	mutex_lock(&arena->mutex);
	region = xa_load(&arena->held, id);
	if (region && !--region->holds)
		drop_holds(region);
	mutex_unlock(&arena->mutex);
	return region ? 0 : -ENOENT;
}

/* The context has ended. Held loans have no mapping whose end would release them. */
void kxs_regions_close(struct kxs_context *context, bool abandon)
{
	struct kxs_arena *arena = kxs_context_last_arena(context);
	struct kxs_region *region;
	unsigned long id;

	if (!arena)
		return;
	mutex_lock(&arena->mutex);
	kxs_arena_close(arena, abandon);
	xa_for_each(&arena->held, id, region)
		if (region->lent)
			drop_holds(region);
	mutex_unlock(&arena->mutex);
}

struct kxs_region *kxs_region_find(struct kxs_arena *arena, u64 id, u32 len)
{
	struct kxs_region *region;

	mutex_lock(&arena->mutex);
	region = id <= INT_MAX ? xa_load(&arena->held, id) : NULL;
	if (region && (region->lent || len > kxs_region_size(region)))
		region = NULL;
	if (region)
		refcount_inc(&region->refs);
	mutex_unlock(&arena->mutex);
	return region;
}

int kxs_region_alloc(struct kxs_socket *sock, struct kxs_alloc_args *args)
{
	struct kxs_arena *arena = kxs_socket_arena(sock);
	struct kxs_region *region;
	int err;

	if (!arena || args->reserved || args->len < KXS_ZERO_COPY_MIN)
		return -EINVAL;
	if (args->len > kxs_send_limits(sock).message_bytes)
		return -EMSGSIZE;
	region = kxs_region_get(arena, args->len, READ_ONCE(sock->pool->node), false);
	if (!region)
		return -ENOBUFS;
	region->writer = 0;
	err = kxs_region_hold(region, &args->hold);
	kxs_region_put(region);
	return err;
}

/* Within RLIMIT_MEMLOCK, as for MSG_ZEROCOPY. */
struct kxs_region *kxs_region_pin(struct kxs_arena *arena, const struct kxs_send_args *args)
{
	unsigned long address = untagged_addr((unsigned long)u64_to_user_ptr(args->data));
	u32 offset = offset_in_page(address), nr_pages = PFN_UP(offset + args->len);
	struct kxs_region *region = kxs_region_new(arena, nr_pages);
	int pinned;

	if (region) {
		region->lent = true;
		region->offset = offset;
		region->cookie = args->cookie;
		pinned = mm_account_pinned_pages(&region->pin, args->len) ?:
			 pin_user_pages_fast(address - offset, nr_pages, FOLL_LONGTERM,
					     region->pages);
		region->nr_pages = max(pinned, 0);
		kxs_count(KXS_COUNT_LENT_BYTES, kxs_region_size(region));
		if (region->nr_pages == nr_pages && kxs_region_map(region)) {
			kxs_count(KXS_COUNT_PINS, 1);
			return region;
		}
		kxs_region_empty(region);
		kxs_region_free(region);
	}
	kxs_count(KXS_COUNT_PINS_REFUSED, 1);
	return NULL;
}
