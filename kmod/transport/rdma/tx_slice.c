// SPDX-License-Identifier: GPL-2.0
/* Sending paged output, as slices or as copies; and the records that answer and grant slices. */

#include "transport/rdma/slice.h"
#include "transport/rdma/tx.h"

/* FETCHED, GRANT and WANT. Only the first has a @key. */
static void add_count(struct kxs_rdma_conn *conn, struct chain *chain, enum kxs_record_type type,
		      u32 count, u32 key)
{
	__le32 *place = &conn->tx->area->counts[conn->tx->head % SLOTS];
	struct ib_send_wr *wr = kxs_rdma_begin(conn, chain, type);

	if (type == KXS_RECORD_FETCHED) {
		wr->opcode = IB_WR_SEND_WITH_INV;
		wr->ex.invalidate_rkey = key;
	}
	add_from_area(conn, wr, place, sizeof(*place));
	*place = cpu_to_le32(count);
	kxs_rdma_finish(conn, chain, sizeof(*place), false);
}

void kxs_rdma_add_counts(struct kxs_rdma_conn *conn, struct chain *chain)
{
	u32 count, key;

	while (can_post_control(conn) && kxs_rdma_next_fetched(conn, &key, &count))
		add_count(conn, chain, KXS_RECORD_FETCHED, count, key);
	if (can_post_control(conn) && kxs_rdma_next_grant(conn, &count))
		add_count(conn, chain, KXS_RECORD_GRANT, count, 0);
	while (can_post_control(conn) && kxs_rdma_next_want(conn, &count))
		add_count(conn, chain, KXS_RECORD_WANT, count, 0);
}

/* Exposes the next output, if it is paged, in the DATA of @len bytes at @wr, or in a new record. */
bool kxs_rdma_add_slice(struct kxs_rdma_conn *conn, struct chain *chain,
			struct ib_send_wr *wr, u32 len)
{
	struct kxs_rdma_tx *tx = conn->tx;
	struct kxs_wire_slice *place = &tx->area->slices[tx->next_slice];
	struct kxs_slice slice;
	struct kxs_span next;

	if (HEADER_BYTES + len + sizeof(*place) > KXS_WIRE_BUFFER_MIN ||
	    (wr && wr->num_sge > conn->max_send_spans) ||
	    !completed(tx, tx->slice_heads[tx->next_slice]) || !kxs_link_can_take(&conn->link) ||
	    !kxs_link_peek_paged(&conn->link, &next) || !kxs_rdma_exposes(conn) ||
	    !kxs_rdma_expose(conn, &next, &slice))
		return false;
	wr = wr ?: kxs_rdma_begin(conn, chain, KXS_RECORD_DATA);
	tx->area->headers[tx->head % SLOTS].type = KXS_RECORD_SLICE;
	add_from_area(conn, wr, place, sizeof(*place));
	kxs_wire_write_slice(place, &slice);
	/* Its completion frees the registration's place in the send queue. */
	kxs_rdma_finish(conn, chain, len + sizeof(*place), true);
	note_data(conn, len + slice.len);
	tx->slice_heads[tx->next_slice] = tx->head;
	tx->next_slice = (tx->next_slice + 1) % KXS_WIRE_SLICES_MAX;
	return true;
}

/* A region's pages are scattered, so a record gets a copy. That must go on with output full. */
bool kxs_rdma_take_copy(struct kxs_rdma_conn *conn, u32 room, bool first,
			struct kxs_span *span)
{
	struct kxs_link *link = &conn->link;
	struct kxs_chunk *copy;

	if (kxs_rdma_exposes(conn))
		return false;
	copy = kxs_chunk_alloc(link->sock->pool, KXS_MEMORY_OUTPUT, min(room, span->len),
			       GFP_ATOMIC);
	if (!copy && first)
		copy = kxs_chunk_alloc(link->sock->pool, KXS_MEMORY_CONNECTIONS, 0, GFP_ATOMIC);
	if (!copy) {
		timer_reduce(&link->timer, jiffies + KXS_SLICE_RETRY);
		return false;
	}
	kxs_link_take(link, min(room, copy->size), U32_MAX, span);
	span->data = memcpy(copy->start, span->data, span->len);
	kxs_count(KXS_COUNT_COPIED_BYTES, span->len);
	kxs_spend(link->sock, span->len / 2);
	kxs_chunk_put(span->chunk);
	span->chunk = copy;
	return true;
}
