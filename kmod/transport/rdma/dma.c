// SPDX-License-Identifier: GPL-2.0
/*
 * DMA mappings of chunks. A chunk stays mapped for one device until it is freed, in queues and
 * as a spare, so steady traffic asks nothing of the IOMMU. That is not done where a mapping needs
 * syncing, as with bounce buffers: those are scarce, and the CPU adds to a chunk while it is sent.
 */

#include <linux/dma-mapping.h>
#include <linux/slab.h>

#include "transport/rdma/rdma.h"

/* A device's mapped chunks. Each holds a reference, as it may outlive the device. */
struct kxs_rdma_mappings {
	refcount_t refs;
	spinlock_t lock;		/* the list */
	struct list_head list;
	struct ib_device *device;
	bool needs_sync;
	bool removed;
};

struct mapping {
	struct kxs_rdma_mappings *owner;	/* or NULL */
	struct list_head node;		/* empty once the device has been removed */
	u64 dma;
	u32 len;
	enum dma_data_direction direction;
};

static_assert(sizeof(struct mapping) <= sizeof_field(struct kxs_chunk, cb));

static struct mapping *mapping_of(const struct kxs_chunk *chunk)
{
	return (struct mapping *)chunk->cb;
}

u64 kxs_rdma_chunk_dma(const struct kxs_chunk *chunk)
{
	return mapping_of(chunk)->dma;
}

struct kxs_rdma_mappings *kxs_rdma_mappings_create(struct ib_device *device)
{
	struct kxs_rdma_mappings *mappings = kzalloc(sizeof(*mappings), GFP_KERNEL);

	if (!mappings)
		return NULL;
	refcount_set(&mappings->refs, 1);
	spin_lock_init(&mappings->lock);
	INIT_LIST_HEAD(&mappings->list);
	mappings->device = device;
	return mappings;
}

static void mappings_put(struct kxs_rdma_mappings *mappings)
{
	if (refcount_dec_and_test(&mappings->refs))
		kfree(mappings);
}

static void unmap_locked(struct mapping *mapping)
{
	ib_dma_unmap_single(mapping->owner->device, mapping->dma, mapping->len, mapping->direction);
	list_del_init(&mapping->node);
}

/* The device has no connections any more. */
void kxs_rdma_mappings_destroy(struct kxs_rdma_mappings *mappings)
{
	struct mapping *mapping;

	WRITE_ONCE(mappings->removed, true);
	do {
		spin_lock_bh(&mappings->lock);
		mapping = list_first_entry_or_null(&mappings->list, struct mapping, node);
		if (mapping)
			unmap_locked(mapping);
		spin_unlock_bh(&mappings->lock);
		cond_resched();
	} while (mapping);
	mappings_put(mappings);
}

static void unmap(struct kxs_chunk *chunk)
{
	struct mapping *mapping = mapping_of(chunk);
	struct kxs_rdma_mappings *owner = mapping->owner;

	if (!owner)
		return;
	spin_lock_bh(&owner->lock);
	if (!list_empty(&mapping->node))
		unmap_locked(mapping);
	spin_unlock_bh(&owner->lock);
	mapping->owner = NULL;
	chunk->destructor = NULL;
	mappings_put(owner);
}

/* Replaces the chunk's mapping, if it has one. */
static bool map(struct kxs_rdma_mappings *mappings, struct kxs_chunk *chunk, u8 *data, u32 len,
		enum dma_data_direction direction)
{
	struct mapping *mapping = mapping_of(chunk);
	struct ib_device *device = mappings->device;
	u64 dma;

	unmap(chunk);
	dma = ib_dma_map_single(device, data, len, direction);
	if (ib_dma_mapping_error(device, dma))
		return false;
	kxs_count(KXS_COUNT_DMA_MAPPINGS, 1);
	if (!ib_uses_virt_dma(device) && dma_need_sync(device->dma_device, dma))
		WRITE_ONCE(mappings->needs_sync, true);
	refcount_inc(&mappings->refs);
	*mapping = (struct mapping){ mappings, .dma = dma, .len = len, .direction = direction };
	chunk->destructor = unmap;
	spin_lock_bh(&mappings->lock);
	list_add(&mapping->node, &mappings->list);
	spin_unlock_bh(&mappings->lock);
	return true;
}

/* The caller has the chunk alone. */
bool kxs_rdma_map_for_receive(struct kxs_rdma_conn *conn, struct kxs_chunk *chunk)
{
	return mapping_of(chunk)->owner == conn->mappings ||
	       map(conn->mappings, chunk, chunk->start, chunk->size, DMA_FROM_DEVICE);
}

/* The chunk leaves its receive buffer. */
void kxs_rdma_release_to_cpu(struct kxs_chunk *chunk)
{
	if (READ_ONCE(mapping_of(chunk)->owner->needs_sync))
		unmap(chunk);
}

static bool map_for_good(struct kxs_rdma_mappings *mappings, struct kxs_chunk *chunk)
{
	const struct kxs_rdma_mappings *owner = mapping_of(chunk)->owner;

	if (likely(owner == mappings))
		return true;
	/* Another device may be reading it. */
	if ((owner && !READ_ONCE(owner->removed)) || READ_ONCE(mappings->needs_sync) ||
	    !map(mappings, chunk, chunk->start, chunk->size, DMA_TO_DEVICE))
		return false;
	if (!READ_ONCE(mappings->needs_sync))
		return true;
	unmap(chunk);
	return false;
}

/*
 * Under the socket's lock: turns @sge's pointer into @chunk to a DMA address. @chunk may be
 * replaced by a clone, which holds a mapping of just those bytes.
 */
bool kxs_rdma_map_for_send(struct kxs_rdma_conn *conn, struct kxs_chunk **chunk, struct ib_sge *sge)
{
	u8 *data = (u8 *)(uintptr_t)sge->addr;
	struct kxs_chunk *clone;

	if (map_for_good(conn->mappings, *chunk)) {
		sge->addr = kxs_rdma_chunk_dma(*chunk) + (data - (*chunk)->start);
		return true;
	}
	clone = kxs_chunk_clone(conn->link.sock->pool, KXS_MEMORY_CONNECTIONS, *chunk, data,
				sge->length);
	if (!clone)
		return false;
	kxs_chunk_put(*chunk);
	*chunk = clone;
	if (!map(conn->mappings, clone, data, sge->length, DMA_TO_DEVICE))
		return false;
	sge->addr = kxs_rdma_chunk_dma(clone);
	return true;
}
