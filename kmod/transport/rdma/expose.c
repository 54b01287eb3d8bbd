// SPDX-License-Identifier: GPL-2.0
/* The sender's side of slices: it registers each for the peer to read, until the peer has it. */

#include "transport/rdma/slice.h"

#define SLICES		KXS_WIRE_SLICES_MAX
#define EXPOSE_COST	40000

/* After the peer had no memory for a grant, or this side none for a registration. */
#define COPY_FOR	HZ
/* Grants hold the peer's memory, so unused ones go back. */
#define KEEP_GRANTS_FOR	(4 * HZ)
#define FETCH_TIMEOUT	(10 * HZ)

struct exposed {
	struct ib_cqe cqe;		/* of an invalidation of this side's */
	struct ib_mr *mr;
	struct kxs_chunk *chunk;	/* NULL while the peer can read nothing here */
	struct sg_table pages;
	unsigned long taken_before;	/* messages that ended before it */
};

struct kxs_rdma_exposer {
	struct exposed slots[SLICES];
	u32 first;			/* the oldest that is not fetched */
	u32 unfetched;
	u32 grants;
	u32 to_return;
	bool asked;			/* so the peer goes on granting */
	bool ask_due;
	bool wants_mrs, has_mrs;
	bool copies;
	unsigned long copies_since;
	unsigned long moved_at;		/* a slice was fetched, or became the oldest */
};

int kxs_rdma_exposer_create(struct kxs_rdma_conn *conn)
{
	conn->exposer = kxs_pool_alloc(conn->link.sock->pool, KXS_MEMORY_CONNECTIONS,
				       sizeof(*conn->exposer), GFP_KERNEL | __GFP_ZERO);
	return conn->exposer ? 0 : -ENOMEM;
}

/* Lent pages seldom start on a boundary. */
static u32 slice_pages(const struct kxs_rdma_conn *conn)
{
	return min_t(u32, conn->pd->device->attrs.max_fast_reg_page_list_len,
		     KXS_WIRE_SLICE_BYTES / PAGE_SIZE + 1);
}

static void copy_for_now(struct kxs_rdma_conn *conn)
{
	conn->exposer->copies = true;
	conn->exposer->copies_since = jiffies;
	kxs_link_wake(&conn->link);
}

/* Many connections never send a slice, and a region costs a card a firmware command. */
void kxs_rdma_exposer_tend(struct kxs_rdma_conn *conn)
{
	struct kxs_rdma_exposer *exposer = conn->exposer;
	struct exposed *slot;

	if (!READ_ONCE(exposer->wants_mrs))
		return;
	for (slot = exposer->slots; slot < exposer->slots + SLICES; slot++) {
		struct ib_mr *mr = slot->mr ?: ib_alloc_mr(conn->pd, IB_MR_TYPE_MEM_REG,
							   slice_pages(conn));

		if (IS_ERR(mr))
			break;
		slot->mr = mr;
	}
	kxs_socket_lock(conn->link.sock);
	exposer->wants_mrs = false;
	exposer->has_mrs = slot == exposer->slots + SLICES;
	if (!exposer->has_mrs)
		copy_for_now(conn);
	kxs_link_wake(&conn->link);
	kxs_socket_unlock(conn->link.sock);
}

static void unmap(struct kxs_rdma_conn *conn, struct exposed *slot)
{
	ib_dma_unmap_sgtable_attrs(conn->pd->device, &slot->pages, DMA_TO_DEVICE, 0);
	sg_free_table(&slot->pages);
}

static void withdraw(struct kxs_rdma_conn *conn, struct exposed *slot)
{
	unmap(conn, slot);
	kxs_chunk_put(slot->chunk);
	slot->chunk = NULL;
}

/* The queue pair has gone. */
void kxs_rdma_exposer_destroy(struct kxs_rdma_conn *conn)
{
	struct kxs_rdma_exposer *exposer = conn->exposer;
	struct exposed *slot;

	if (!exposer)
		return;
	for (slot = exposer->slots; slot < exposer->slots + SLICES; slot++) {
		if (slot->mr)
			ib_dereg_mr(slot->mr);
		if (slot->chunk)
			withdraw(conn, slot);
	}
	kxs_pool_free(conn->link.sock->pool, KXS_MEMORY_CONNECTIONS, exposer, sizeof(*exposer));
}

/* Otherwise paged output is to be copied into records. */
bool kxs_rdma_exposes(const struct kxs_rdma_conn *conn)
{
	return (conn->features & KXS_WIRE_SLICES) &&
	       (!conn->exposer->copies ||
		!time_in_range(jiffies, conn->exposer->copies_since,
			       conn->exposer->copies_since + COPY_FOR));
}

static bool is_ready(struct kxs_rdma_conn *conn)
{
	struct kxs_rdma_exposer *exposer = conn->exposer;

	exposer->copies = false;
	if (!exposer->has_mrs && !exposer->wants_mrs) {
		exposer->wants_mrs = true;
		kxs_link_schedule(&conn->link);
	}
	if (!exposer->grants && !exposer->asked) {
		exposer->asked = true;
		exposer->ask_due = true;
	}
	return exposer->has_mrs && exposer->grants;
}

static bool map(struct kxs_rdma_conn *conn, struct exposed *slot, const struct kxs_span *span,
		u32 len)
{
	struct ib_device *device = conn->pd->device;
	struct sg_table *pages = &slot->pages;

	if (kxs_region_scatter(span->chunk->region, span->data, len, ib_dma_max_seg_size(device),
			       pages, GFP_ATOMIC))
		return false;
	if (ib_dma_map_sgtable_attrs(device, pages, DMA_TO_DEVICE, 0)) {
		sg_free_table(pages);
		return false;
	}
	kxs_count(KXS_COUNT_DMA_MAPPINGS, 1);
	if (ib_map_mr_sg(slot->mr, pages->sgl, pages->nents, NULL, PAGE_SIZE) == pages->nents)
		return true;
	unmap(conn, slot);
	return false;
}

static int post_registration(struct kxs_rdma_conn *conn, struct ib_mr *mr)
{
	struct ib_reg_wr reg = {
		.wr.opcode = IB_WR_REG_MR,
		.mr = mr,
		.access = IB_ACCESS_REMOTE_READ,
	};
	struct ib_send_wr fence = {
		.next = &reg.wr,
		.opcode = IB_WR_LOCAL_INV,
		.ex.invalidate_rkey = mr->rkey,
	};

	/* It starts as a DMA address, which on a software provider is a kernel pointer. */
	mr->iova = offset_in_page(mr->iova);
	ib_update_fast_reg_key(mr, ib_inc_rkey(mr->rkey));
	reg.key = mr->rkey;
	kxs_count(KXS_COUNT_DOORBELLS, 1);
	return ib_post_send(conn->qp, kxs_quirk_repeats_registration(conn->id) ? &fence : &reg.wr,
			    NULL);
}

/*
 * Takes the start of @next from the link, and exposes it as @slice. If it cannot, the link is
 * woken when that has changed.
 */
bool kxs_rdma_expose(struct kxs_rdma_conn *conn, const struct kxs_span *next,
		     struct kxs_slice *slice)
{
	struct kxs_rdma_exposer *exposer = conn->exposer;
	struct exposed *slot = &exposer->slots[(exposer->first + exposer->unfetched) % SLICES];
	u32 most = slice_pages(conn) * PAGE_SIZE - offset_in_page(next->data);
	u32 len = min3(next->len, KXS_WIRE_SLICE_BYTES, round_down(most, 4));
	struct kxs_span span;
	int err;

	if (!is_ready(conn) || slot->chunk)
		return false;
	kxs_spend(conn->link.sock, EXPOSE_COST);
	if (!map(conn, slot, next, len)) {
		copy_for_now(conn);
		return false;
	}
	err = post_registration(conn, slot->mr);
	if (err) {
		unmap(conn, slot);
		kxs_link_fail(&conn->link, KXS_CAUSE_CONNECTION_LOST, -err);
		return false;
	}
	slot->taken_before = conn->link.taken;
	kxs_link_take(&conn->link, len, U32_MAX, &span);
	slot->chunk = span.chunk;
	*slice = (struct kxs_slice){
		.address = slot->mr->iova,
		.key = slot->mr->rkey,
		.len = len,
		.part_len = span.chunk->part_len,
		.offset = span.data - span.chunk->start,
	};
	exposer->grants--;
	if (!exposer->unfetched++)
		exposer->moved_at = jiffies;
	return true;
}

static bool add_grants(struct kxs_rdma_exposer *exposer, u32 count)
{
	if (count > SLICES - exposer->grants - exposer->unfetched)
		return false;
	exposer->grants += count;
	return true;
}

/* These two return false if the peer has broken the rules. */
bool kxs_rdma_take_grant(struct kxs_rdma_conn *conn, u32 count)
{
	if (!count) {
		conn->exposer->asked = false;
		copy_for_now(conn);
	} else if (!conn->exposer->unfetched) {
		conn->exposer->moved_at = jiffies;
	}
	return add_grants(conn->exposer, count);
}

static void invalidated(struct ib_cq *cq, struct ib_wc *wc)
{
	struct kxs_rdma_conn *conn = cq->cq_context;

	if (wc->status != IB_WC_SUCCESS) {
		kxs_rdma_completion_failed(conn, wc->status);
		return;
	}
	withdraw(conn, container_of(wc->wr_cqe, struct exposed, cqe));
	if (kxs_link_can_take(&conn->link))
		kxs_link_wake(&conn->link);
}

static void invalidate(struct kxs_rdma_conn *conn, struct exposed *slot)
{
	const struct ib_send_wr wr = {
		.wr_cqe = &slot->cqe,
		.opcode = IB_WR_LOCAL_INV,
		.send_flags = IB_SEND_SIGNALED,
		.ex.invalidate_rkey = slot->mr->rkey,
	};
	int err;

	if (conn->link.state == KXS_LINK_DEAD)
		return;
	slot->cqe.done = invalidated;
	err = ib_post_send(conn->qp, &wr, NULL);
	if (err)
		kxs_link_fail(&conn->link, KXS_CAUSE_CONNECTION_LOST, -err);
}

bool kxs_rdma_take_fetched(struct kxs_rdma_conn *conn, u32 count, const struct ib_wc *wc)
{
	struct kxs_rdma_exposer *exposer = conn->exposer;
	struct exposed *slot = &exposer->slots[exposer->first];

	if (!exposer->unfetched)
		return false;
	exposer->first = (exposer->first + 1) % SLICES;
	exposer->unfetched--;
	exposer->moved_at = jiffies;
	if ((wc->wc_flags & IB_WC_WITH_INVALIDATE) && wc->ex.invalidate_rkey == slot->mr->rkey &&
	    !kxs_quirk_read_outlasts_key(conn->id))
		withdraw(conn, slot);
	else
		invalidate(conn, slot);
	return add_grants(exposer, count);
}

/* Is a WANT due? It gives @returned grants back, or with none asks for some. */
bool kxs_rdma_next_want(struct kxs_rdma_conn *conn, u32 *returned)
{
	struct kxs_rdma_exposer *exposer = conn->exposer;
	bool due = exposer->to_return || exposer->ask_due;

	*returned = exposer->to_return;
	if (exposer->to_return)
		exposer->to_return = 0;
	else
		exposer->ask_due = false;
	return due;
}

/* If so, only the first @taken_before messages can have arrived. */
bool kxs_rdma_awaits_fetch(const struct kxs_rdma_conn *conn, unsigned long *taken_before)
{
	const struct kxs_rdma_exposer *exposer = conn->exposer;

	*taken_before = exposer->slots[exposer->first].taken_before;
	return exposer->unfetched;
}

void kxs_rdma_exposer_tick(struct kxs_rdma_conn *conn)
{
	unsigned long timeout = msecs_to_jiffies(conn->link.ep->options.heartbeat_timeout);
	struct kxs_rdma_exposer *exposer = conn->exposer;

	if (exposer->unfetched) {
		if (time_is_before_jiffies(exposer->moved_at + max(timeout, FETCH_TIMEOUT + 0UL)))
			kxs_link_fail(&conn->link, KXS_CAUSE_PEER_SILENT, 0);
	} else if (exposer->grants && !exposer->to_return &&
		   time_is_before_jiffies(exposer->moved_at + KEEP_GRANTS_FOR)) {
		exposer->to_return = exposer->grants;
		exposer->grants = 0;
		exposer->asked = false;
		kxs_link_wake(&conn->link);
	}
}
