// SPDX-License-Identifier: GPL-2.0
/*
 * The receiver's side of slices. The link's work finds each a place in a region and prepares its
 * reads, as both may sleep. The slices of a part go to one region, if memory allows.
 */

#include <rdma/rw.h>

#include "transport/rdma/slice.h"

/* A power of two, for counters that run freely. */
#define RING		8
/* The most that ib_core puts in one registration. */
#define READ_PAGES	256U
/* If each is a request. Two such reads fit the send queue, so that it never runs dry. */
#define READ_PACKETS	(KXS_READ_REQUESTS / 2)
#define READ_COST	10000

static_assert(RING >= KXS_WIRE_SLICES_MAX && RING >= KXS_READS);

struct fetch {
	struct kxs_slice slice;
	struct kxs_span place;		/* no chunk until the work has found one */
	u32 prepared;			/* bytes */
};

struct read {
	struct ib_cqe cqe;
	struct rdma_rw_ctx rw;
	struct sg_table pages;
	u32 requests;
	bool ends_slice;
};

struct kxs_rdma_fetcher {
	struct fetch fetches[RING];
	u32 arrived, prepared, fetched, answered, delivered;

	struct read reads[RING];
	u32 reads_prepared, reads_posted, reads_done;
	u32 requests;			/* that those hold in the send queue */

	u32 grants;			/* that the peer holds */
	u32 charged;			/* slices' worth of memory: at least what is in use */
	bool wanted;
	bool starved;

	/* The work's alone: the part whose next slice is expected, and how far that has got. */
	struct kxs_chunk *sink;
	u32 sink_len;
	u64 writer;			/* what marks this connection's regions; 0: no need */
};

static struct kxs_pool *pool_of(const struct kxs_rdma_conn *conn)
{
	return conn->link.sock->pool;
}

static u32 in_use(const struct kxs_rdma_fetcher *fetcher)
{
	return fetcher->grants + max(fetcher->arrived - fetcher->answered,
				     fetcher->arrived - fetcher->delivered);
}

static void uncharge_down_to(struct kxs_rdma_conn *conn, u32 slices)
{
	kxs_pool_uncharge(pool_of(conn), KXS_MEMORY_WINDOW_ESTIMATE,
			  (conn->fetcher->charged - slices) * KXS_WIRE_SLICE_BYTES);
	conn->fetcher->charged = slices;
}

int kxs_rdma_fetcher_create(struct kxs_rdma_conn *conn)
{
	static atomic64_t writers;

	conn->fetcher = kxs_pool_alloc(pool_of(conn), KXS_MEMORY_CONNECTIONS,
				       sizeof(*conn->fetcher), GFP_KERNEL | __GFP_ZERO);
	if (!conn->fetcher)
		return -ENOMEM;
	if (kxs_rdma_is_iwarp(conn->id) || kxs_quirk_read_may_fall_short(conn->id))
		conn->fetcher->writer = atomic64_inc_return(&writers);
	return 0;
}

/* A peer that can leave holes in a read must not find another's bytes in them. */
static void clear_for(struct kxs_region *region, u64 writer)
{
	u32 i;

	for (i = 0; writer && region->writer != writer && i < region->nr_pages; i++) {
		clear_highpage(region->pages[i]);
		cond_resched();
	}
	region->writer = writer;
}

/* What no grant has @promised is charged before it has come, so only while input is plentiful. */
static struct kxs_chunk *input_chunk(struct kxs_rdma_conn *conn, u32 len, bool promised)
{
	struct kxs_pool *pool = pool_of(conn);
	struct kxs_chunk *chunk = kxs_chunk_paged(pool, KXS_MEMORY_INPUT, len);
	struct kxs_region *region = NULL;

	if (!chunk)
		return NULL;
	if (promised || !READ_ONCE(pool->input_tight))
		region = kxs_region_get(conn->link.sock->arena, len, pool->node, promised);
	if (!region) {
		kxs_chunk_put(chunk);
		return NULL;
	}
	clear_for(region, conn->fetcher->writer);
	kxs_region_attach(region, chunk);
	return chunk;
}

static struct kxs_chunk *whole_part(struct kxs_rdma_conn *conn, u32 len)
{
	if (len < KXS_ZERO_COPY_MIN || len > conn->link.sock->max_bytes ||
	    len > conn->link.ep->options.maxmsgsize)
		return NULL;
	return input_chunk(conn, len, false);
}

static void drop_sink(struct kxs_rdma_fetcher *fetcher)
{
	if (fetcher->sink)
		kxs_chunk_put(fetcher->sink);
	WRITE_ONCE(fetcher->sink, NULL);
	fetcher->sink_len = 0;
}

static bool find_place(struct kxs_rdma_conn *conn, struct fetch *fetch)
{
	struct kxs_rdma_fetcher *fetcher = conn->fetcher;
	const struct kxs_slice *slice = &fetch->slice;
	struct kxs_chunk *chunk = fetcher->sink;

	if (!chunk || slice->offset != fetcher->sink_len || slice->part_len != chunk->part_len) {
		drop_sink(fetcher);
		chunk = slice->offset ? NULL : whole_part(conn, slice->part_len);
		WRITE_ONCE(fetcher->sink, chunk);
	}
	if (chunk) {
		refcount_inc(&chunk->refs);
		fetch->place = (struct kxs_span){ chunk, chunk->start + slice->offset, slice->len };
		fetcher->sink_len += slice->len;
		if (chunk->part_len - fetcher->sink_len < 4)
			drop_sink(fetcher);
		return true;
	}
	/* The grant has promised this much. The program will get a copy. */
	chunk = input_chunk(conn, slice->len, true);
	if (!chunk)
		return false;
	chunk->part_len = 0;
	fetch->place = (struct kxs_span){ chunk, chunk->start, slice->len };
	return true;
}

static u32 longest_read(const struct kxs_rdma_conn *conn, const u8 *to)
{
	u32 pages = min(conn->pd->device->attrs.max_fast_reg_page_list_len, READ_PAGES);

	/* Without a registration, each page may need a scatter entry. */
	if (!kxs_rdma_is_iwarp(conn->id))
		pages = min(pages, (KXS_READ_REQUESTS - 1) * conn->qp->max_read_sge);
	return pages * PAGE_SIZE - offset_in_page(to);
}

/* These two fill @table with the place for up to @len bytes, and return how many, or 0. */
static u32 scatter_pages(const struct kxs_rdma_conn *conn, const struct kxs_region *region,
			 const u8 *to, u32 len, struct sg_table *table)
{
	len = min(len, longest_read(conn, to));
	return kxs_region_scatter(region, to, len, ib_dma_max_seg_size(conn->pd->device), table,
				  GFP_KERNEL) ? 0 : len;
}

/* No entry crosses a multiple of @packet, and so none crosses a page. */
static u32 scatter_packets(const struct kxs_region *region, const u8 *to, u32 len, u32 packet,
			   struct sg_table *table)
{
	u32 start = to - region->base, at = start;
	u32 end = min(start + len, round_down(start, packet) + READ_PACKETS * packet);
	struct scatterlist *sg;
	int i;

	if (sg_alloc_table(table, DIV_ROUND_UP(end, packet) - start / packet,
			   GFP_KERNEL | __GFP_NOWARN))
		return 0;
	for_each_sgtable_sg(table, sg, i) {
		u32 next = min(round_up(at + 1, packet), end);

		sg_set_page(sg, region->pages[PFN_DOWN(at)], next - at, offset_in_page(at));
		at = next;
	}
	return end - start;
}

static void end_read(struct kxs_rdma_conn *conn, struct read *read)
{
	rdma_rw_ctx_destroy(&read->rw, conn->qp, conn->id->port_num, read->pages.sgl,
			    read->pages.orig_nents, DMA_FROM_DEVICE);
	sg_free_table(&read->pages);
}

static void read_done(struct ib_cq *cq, struct ib_wc *wc)
{
	struct read *read = container_of(wc->wr_cqe, struct read, cqe);
	struct kxs_rdma_conn *conn = cq->cq_context;
	struct kxs_rdma_fetcher *fetcher = conn->fetcher;

	if (wc->status != IB_WC_SUCCESS) {
		kxs_rdma_completion_failed(conn, wc->status);
		return;
	}
	/* One that follows a failed read must not fill its gap. */
	if (read != &fetcher->reads[fetcher->reads_done % RING])
		return;
	end_read(conn, read);
	fetcher->reads_done++;
	fetcher->requests -= read->requests;
	fetcher->fetched += read->ends_slice;
	conn->last_heard = jiffies;
	conn->probing = false;
	if (fetcher->prepared != fetcher->arrived &&
	    fetcher->reads_prepared - fetcher->reads_done == KXS_READS - 1)
		kxs_link_schedule(&conn->link);
	kxs_link_wake(&conn->link);
}

static bool prepare_read(struct kxs_rdma_conn *conn, struct fetch *fetch, struct read *read)
{
	const struct kxs_region *region = fetch->place.chunk->region;
	u32 len = fetch->slice.len - fetch->prepared, packet = kxs_quirk_read_by_packet(conn);
	const u8 *to = fetch->place.data + fetch->prepared;
	int requests;

	len = packet ? scatter_packets(region, to, len, packet, &read->pages) :
		       scatter_pages(conn, region, to, len, &read->pages);
	if (!len)
		return false;
	requests = rdma_rw_ctx_init(&read->rw, conn->qp, conn->id->port_num, read->pages.sgl,
				    read->pages.orig_nents, 0,
				    fetch->slice.address + fetch->prepared, fetch->slice.key,
				    DMA_FROM_DEVICE);
	if (requests < 0) {
		sg_free_table(&read->pages);
		return false;
	}
	kxs_count(KXS_COUNT_DMA_MAPPINGS, 1);
	/*
	 * There the read names its sink to the peer, by an address that may be a kernel pointer.
	 * ib_core has it invalidate that sink before it completes.
	 */
	if (kxs_rdma_is_iwarp(conn->id)) {
		read->rw.reg->mr->iova = offset_in_page(read->rw.reg->mr->iova);
		read->rw.reg->sge.addr = read->rw.reg->mr->iova;
	}
	fetch->prepared += len;
	read->cqe.done = read_done;
	read->requests = requests;
	read->ends_slice = fetch->prepared == fetch->slice.len;
	return true;
}

static bool can_prepare(const struct kxs_rdma_conn *conn)
{
	const struct kxs_rdma_fetcher *fetcher = conn->fetcher;

	return fetcher->prepared != fetcher->arrived && !fetcher->starved &&
	       fetcher->reads_prepared - fetcher->reads_done < KXS_READS &&
	       conn->link.state != KXS_LINK_DEAD;
}

void kxs_rdma_fetcher_tend(struct kxs_rdma_conn *conn)
{
	struct kxs_rdma_fetcher *fetcher = conn->fetcher;
	struct kxs_link *link = &conn->link;

	kxs_socket_lock(link->sock);
	while (can_prepare(conn)) {
		struct fetch *fetch = &fetcher->fetches[fetcher->prepared % RING];
		struct read *read = &fetcher->reads[fetcher->reads_prepared % RING];
		bool ready;

		kxs_socket_unlock(link->sock);
		cond_resched();
		ready = (fetch->place.chunk || find_place(conn, fetch)) &&
			prepare_read(conn, fetch, read);
		kxs_socket_lock(link->sock);
		if (ready) {
			fetcher->reads_prepared++;
			fetcher->prepared += read->ends_slice;
			kxs_rdma_post_reads(conn);
		} else {
			fetcher->starved = true;
			timer_reduce(&link->timer, jiffies + KXS_SLICE_RETRY);
		}
	}
	kxs_socket_unlock(link->sock);
}

void kxs_rdma_fetcher_tick(struct kxs_rdma_conn *conn)
{
	if (conn->fetcher->starved)
		kxs_link_schedule(&conn->link);
	conn->fetcher->starved = false;
	uncharge_down_to(conn, in_use(conn->fetcher));
}

void kxs_rdma_post_reads(struct kxs_rdma_conn *conn)
{
	struct kxs_rdma_fetcher *fetcher = conn->fetcher;

	while (fetcher->reads_posted != fetcher->reads_prepared &&
	       conn->link.state != KXS_LINK_DEAD) {
		struct read *read = &fetcher->reads[fetcher->reads_posted % RING];
		int err;

		if (fetcher->requests + read->requests > KXS_READ_REQUESTS)
			return;
		fetcher->requests += read->requests;
		fetcher->reads_posted++;
		kxs_spend(conn->link.sock, READ_COST);
		kxs_count(KXS_COUNT_DOORBELLS, 1);
		err = rdma_rw_ctx_post(&read->rw, conn->qp, conn->id->port_num, &read->cqe, NULL);
		if (err)
			kxs_link_fail(&conn->link, KXS_CAUSE_CONNECTION_LOST, -err);
	}
}

/* The queue pair has failed, and needs its registrations back before it can go. */
void kxs_rdma_fetcher_stop(struct kxs_rdma_conn *conn)
{
	struct kxs_rdma_fetcher *fetcher = conn->fetcher;

	while (fetcher && fetcher->reads_done != fetcher->reads_prepared)
		end_read(conn, &fetcher->reads[fetcher->reads_done++ % RING]);
}

/* The queue pair has gone, so nothing can write to the pages any more. */
void kxs_rdma_fetcher_destroy(struct kxs_rdma_conn *conn)
{
	struct kxs_rdma_fetcher *fetcher = conn->fetcher;
	struct fetch *fetch;

	if (!fetcher)
		return;
	uncharge_down_to(conn, 0);
	for (fetch = fetcher->fetches; fetch < fetcher->fetches + RING; fetch++)
		if (fetch->place.chunk)
			kxs_chunk_put(fetch->place.chunk);
	drop_sink(fetcher);
	kxs_pool_free(pool_of(conn), KXS_MEMORY_CONNECTIONS, fetcher, sizeof(*fetcher));
}

/* These two return false if the peer has broken the rules. */
bool kxs_rdma_take_want(struct kxs_rdma_conn *conn, u32 returned)
{
	struct kxs_rdma_fetcher *fetcher = conn->fetcher;

	if (returned > fetcher->grants)
		return false;
	fetcher->grants -= returned;
	fetcher->wanted = !returned;
	uncharge_down_to(conn, in_use(fetcher));
	return true;
}

bool kxs_rdma_take_slice(struct kxs_rdma_conn *conn, const struct kxs_slice *slice)
{
	struct kxs_rdma_fetcher *fetcher = conn->fetcher;

	if (!fetcher->grants)
		return false;
	fetcher->grants--;
	fetcher->fetches[fetcher->arrived++ % RING] = (struct fetch){ .slice = *slice };
	kxs_link_schedule(&conn->link);
	return true;
}

/* Is the next slice to deliver still on its way? */
bool kxs_rdma_is_fetching(const struct kxs_rdma_conn *conn)
{
	return conn->fetcher->delivered == conn->fetcher->fetched &&
	       conn->fetcher->fetched != conn->fetcher->arrived;
}

/* Returns false if it must wait, for its read or for memory. */
bool kxs_rdma_deliver_slice(struct kxs_rdma_conn *conn)
{
	struct kxs_rdma_fetcher *fetcher = conn->fetcher;
	struct fetch *fetch = &fetcher->fetches[fetcher->delivered % RING];

	if (fetcher->delivered == fetcher->fetched)
		return false;
	kxs_link_deliver(&conn->link, &fetch->place);
	if (fetch->place.len)
		return false;
	kxs_count(KXS_COUNT_FETCHED_BYTES, fetch->slice.len);
	kxs_chunk_put(fetch->place.chunk);
	fetch->place.chunk = NULL;
	fetcher->delivered++;
	return true;
}

static bool can_afford(struct kxs_rdma_conn *conn)
{
	u32 bytes = in_use(conn->fetcher) * KXS_WIRE_SLICE_BYTES;
	struct kxs_pool *pool = pool_of(conn);

	/* A part that has its region may finish. Any other is better off in records. */
	if (READ_ONCE(pool->input_tight) && (bytes || !READ_ONCE(conn->fetcher->sink)))
		return false;
	if (in_use(conn->fetcher) < conn->fetcher->charged)
		return true;
	if (bytes && (bytes + KXS_WIRE_SLICE_BYTES > conn->link.ep->options.rcvbytes ||
		      !kxs_rdma_share_has_room(&pool->account, KXS_WIRE_SLICE_BYTES, false)))
		return false;
	if (!kxs_pool_charge(pool, KXS_MEMORY_WINDOW_ESTIMATE, KXS_WIRE_SLICE_BYTES))
		return false;
	conn->fetcher->charged++;
	return true;
}

static bool may_grant(struct kxs_rdma_conn *conn)
{
	return conn->fetcher->wanted && in_use(conn->fetcher) < KXS_WIRE_SLICES_MAX &&
	       conn->link.state == KXS_LINK_UP && kxs_link_room(&conn->link);
}

static u32 grant(struct kxs_rdma_conn *conn)
{
	u32 count;

	for (count = 0; may_grant(conn) && can_afford(conn); count++)
		conn->fetcher->grants++;
	return count;
}

/* Is a FETCHED due? It takes @key away, and brings @count grants. */
bool kxs_rdma_next_fetched(struct kxs_rdma_conn *conn, u32 *key, u32 *count)
{
	struct kxs_rdma_fetcher *fetcher = conn->fetcher;

	if (fetcher->answered == fetcher->fetched)
		return false;
	*key = fetcher->fetches[fetcher->answered++ % RING].slice.key;
	*count = grant(conn);
	return true;
}

/* Is a GRANT due? With a @count of 0 it tells the peer to send copies. */
bool kxs_rdma_next_grant(struct kxs_rdma_conn *conn, u32 *count)
{
	struct kxs_rdma_fetcher *fetcher = conn->fetcher;

	/* Otherwise a FETCHED will bring them. */
	if (fetcher->answered != fetcher->arrived || !may_grant(conn))
		return false;
	*count = grant(conn);
	if (in_use(fetcher))
		return *count;
	fetcher->wanted = false;
	return true;
}
