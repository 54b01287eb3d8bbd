// SPDX-License-Identifier: GPL-2.0
/*
 * Sending. A record's header and a small body go in its slot's part of one
 * mapped page; more data is read by the device from the queue's own chunks.
 */

#include "transport/rdma/rdma.h"

#define POST_COST	5000
#define SLOT_BYTES	112
#define HEADER_BYTES	sizeof(struct kxs_wire_record)

/* A signalled send frees all before it: ask for one after this many, or this much. */
#define SIGNAL_RECORDS	16
#define SIGNAL_BYTES	SZ_64K

/* The device reads this. HELLO, CLOSING and FIN are sent once each, and may not fit a slot. */
struct send_area {
	u8 slots[KXS_SEND_SLOTS][SLOT_BYTES];
	u8 identity[KXS_IDENTITY_MAX + 1];
	__le32 closing;
	struct kxs_wire_receipt fin;
};

struct slot {
	struct ib_cqe cqe;
	unsigned long taken;	/* messages, up to the end of this record */
	u32 nr_spans;
	struct {
		struct kxs_chunk *chunk;
		u64 dma;
		u32 len;
	} spans[KXS_SEND_SPANS];
};

/* The counters are of records, and run freely. */
struct kxs_rdma_tx {
	struct send_area *area;
	u64 area_dma;
	u32 max_spans;
	bool signal_spans;
	u32 head;
	u32 tail;
	u32 signalled_head;	/* head after the last signalled record */
	u32 data_head;		/* and after the last DATA */
	u32 fin_head;
	u32 unsignalled_bytes;
	bool sent_hello;
	bool sent_closing;
	bool sent_fin;
	bool stalled;
	struct slot slots[KXS_SEND_SLOTS];
};

/* A record being put together, in the slot at the head. */
struct draft {
	struct slot *slot;
	u8 *bytes;
	u32 nr_sges;
	struct ib_sge sges[1 + KXS_SEND_SPANS];
};

static bool completed(const struct kxs_rdma_tx *tx, u32 head)
{
	return head - tx->tail - 1 >= tx->head - tx->tail;
}

static void release(struct kxs_rdma_conn *conn, struct slot *slot)
{
	while (slot->nr_spans) {
		u32 i = --slot->nr_spans;

		ib_dma_unmap_single(conn->pd->device, slot->spans[i].dma, slot->spans[i].len,
				    DMA_TO_DEVICE);
		kxs_chunk_put(slot->spans[i].chunk);
	}
}

static void send_done(struct ib_cq *cq, struct ib_wc *wc)
{
	struct slot *last = container_of(wc->wr_cqe, struct slot, cqe), *slot = NULL;
	struct kxs_rdma_conn *conn = cq->cq_context;
	struct kxs_rdma_tx *tx = conn->tx;

	if (likely(wc->status == IB_WC_SUCCESS)) {
		while (slot != last && tx->tail != tx->head) {
			slot = &tx->slots[tx->tail++ % KXS_SEND_SLOTS];
			release(conn, slot);
		}
		kxs_link_confirm(&conn->link, last->taken);
		kxs_link_wake(&conn->link);
	} else {
		kxs_rdma_completion_failed(conn, wc->status);
	}
}

static u16 *credit_size(struct kxs_rdma_conn *conn, u32 nth)
{
	return &conn->credit_sizes[(conn->first_credit + nth) % KXS_WIRE_CREDITS_MAX];
}

bool kxs_rdma_add_credits(struct kxs_rdma_conn *conn, u32 count, u32 buffer_size)
{
	u16 size = round_down(min_t(u32, buffer_size, KXS_LARGE_BUFFER), 4);

	if (count > KXS_WIRE_CREDITS_MAX - conn->credits)
		return false;
	for (; count; count--, conn->credits++)
		*credit_size(conn, conn->credits) = size;
	return true;
}

static bool can_post(const struct kxs_rdma_conn *conn)
{
	return conn->tx->head - conn->tx->tail < KXS_SEND_SLOTS &&
	       conn->link.state != KXS_LINK_DEAD;
}

/* The last credit must give the peer the means to return it. */
static bool can_post_control(const struct kxs_rdma_conn *conn)
{
	return can_post(conn) && conn->credits > (kxs_rdma_rx_has_credits(conn) ? 0 : 1);
}

static void add_from_area(struct kxs_rdma_conn *conn, struct draft *draft, const void *start,
			  u32 len)
{
	draft->sges[draft->nr_sges++] = (struct ib_sge){
		.addr = conn->tx->area_dma + (start - (void *)conn->tx->area),
		.length = len,
		.lkey = conn->pd->local_dma_lkey,
	};
}

static void begin(struct kxs_rdma_conn *conn, struct draft *draft, enum kxs_record_type type)
{
	struct kxs_rdma_tx *tx = conn->tx;
	u32 index = tx->head % KXS_SEND_SLOTS;
	struct kxs_wire_record *record = (struct kxs_wire_record *)tx->area->slots[index];

	draft->slot = &tx->slots[index];
	draft->bytes = tx->area->slots[index];
	draft->nr_sges = 0;
	add_from_area(conn, draft, record, HEADER_BYTES);
	ib_dma_sync_single_for_cpu(conn->pd->device, draft->sges[0].addr, SLOT_BYTES,
				   DMA_TO_DEVICE);
	record->type = type;
	record->reserved = 0;
	kxs_rdma_rx_give_credits(conn, record);
}

static void post(struct kxs_rdma_conn *conn, struct draft *draft, bool signal)
{
	struct kxs_rdma_tx *tx = conn->tx;
	struct ib_send_wr wr = {
		.wr_cqe = &draft->slot->cqe,
		.sg_list = draft->sges,
		.num_sge = draft->nr_sges,
		.opcode = IB_WR_SEND,
	};
	int err;

	kxs_spend(conn->link.sock, POST_COST);
	tx->head++;
	draft->slot->taken = conn->link.taken;
	if (signal || conn->answer_due || tx->head - tx->signalled_head >= SIGNAL_RECORDS ||
	    tx->unsignalled_bytes >= SIGNAL_BYTES) {
		wr.send_flags = IB_SEND_SIGNALED;
		tx->signalled_head = tx->head;
		tx->unsignalled_bytes = 0;
	}
	conn->answer_due = false;
	conn->first_credit++;
	conn->credits--;
	ib_dma_sync_single_for_device(conn->pd->device, draft->sges[0].addr, SLOT_BYTES,
				      DMA_TO_DEVICE);
	err = ib_post_send(conn->qp, &wr, NULL);
	if (unlikely(err))
		kxs_link_fail(&conn->link, KXS_CAUSE_CONNECTION_LOST, -err);
}

/* @place is in the send area, and gets a copy of @body. */
static void post_control(struct kxs_rdma_conn *conn, enum kxs_record_type type, void *place,
			 const void *body, u32 len)
{
	struct ib_device *device = conn->pd->device;
	struct draft draft;

	begin(conn, &draft, type);
	if (len) {
		add_from_area(conn, &draft, place, len);
		ib_dma_sync_single_for_cpu(device, draft.sges[1].addr, len, DMA_TO_DEVICE);
		memcpy(place, body, len);
		ib_dma_sync_single_for_device(device, draft.sges[1].addr, len, DMA_TO_DEVICE);
	}
	post(conn, &draft, type != KXS_RECORD_HELLO && type != KXS_RECORD_CREDIT);
}

/* Takes over the span's reference. */
static bool add_span(struct kxs_rdma_conn *conn, struct draft *draft, const struct kxs_span *span)
{
	struct slot *slot = draft->slot;
	u64 dma;

	if (!slot->nr_spans && draft->sges[0].length + span->len <= SLOT_BYTES) {
		memcpy(draft->bytes + draft->sges[0].length, span->data, span->len);
		draft->sges[0].length += span->len;
		kxs_chunk_put(span->chunk);
		return true;
	}
	dma = ib_dma_map_single(conn->pd->device, span->data, span->len, DMA_TO_DEVICE);
	if (unlikely(ib_dma_mapping_error(conn->pd->device, dma))) {
		kxs_chunk_put(span->chunk);
		return false;
	}
	slot->spans[slot->nr_spans].chunk = span->chunk;
	slot->spans[slot->nr_spans].dma = dma;
	slot->spans[slot->nr_spans++].len = span->len;
	draft->sges[draft->nr_sges++] = (struct ib_sge){ dma, span->len, conn->pd->local_dma_lkey };
	conn->tx->unsignalled_bytes += span->len;
	return true;
}

static void post_data(struct kxs_rdma_conn *conn)
{
	u32 room = *credit_size(conn, 0) - HEADER_BYTES;
	struct draft draft;

	begin(conn, &draft, KXS_RECORD_DATA);
	do {
		struct kxs_span span;

		kxs_link_take(&conn->link, room, U32_MAX, &span);
		if (unlikely(!add_span(conn, &draft, &span))) {
			kxs_link_fail(&conn->link, KXS_CAUSE_NO_MEMORY, 0);
			return;
		}
		room -= span.len;
	} while (room && draft.slot->nr_spans < conn->tx->max_spans &&
		 kxs_link_has_output(&conn->link));
	post(conn, &draft, conn->tx->signal_spans && draft.slot->nr_spans);
	conn->tx->data_head = conn->tx->head;
}

static void send_data(struct kxs_rdma_conn *conn)
{
	struct kxs_link *link = &conn->link;

	while (kxs_link_has_output(link) && can_post(conn)) {
		bool was_stalled = conn->tx->stalled;

		if (!kxs_may_work(link->sock)) {
			kxs_link_wake(link);
			break;
		}
		conn->tx->stalled = conn->credits <= KXS_WIRE_RESERVE;
		if (!conn->tx->stalled) {
			post_data(conn);
			continue;
		}
		if (!was_stalled) {
			conn->credit_stalls++;
			kxs_link_note_stall(link);
		}
		break;
	}
}

static void send_hello(struct kxs_rdma_conn *conn)
{
	const struct kxs_identity *identity = &conn->link.ep->options.identity;

	conn->tx->sent_hello = true;
	post_control(conn, KXS_RECORD_HELLO, conn->tx->area->identity, identity->bytes,
		     kxs_rdma_hides_identity(conn->link.ep, conn->features) ? 0 : identity->len);
}

/* The FIN is stuck behind the output, but the peer must know now that nobody reads. */
static bool closing_due(const struct kxs_rdma_conn *conn)
{
	return conn->link.sock->closed && conn->link.announces && !conn->tx->sent_closing &&
	       kxs_link_has_output(&conn->link);
}

static void send_closing(struct kxs_rdma_conn *conn)
{
	__le32 messages = cpu_to_le32(conn->link.received);

	conn->tx->sent_closing = true;
	post_control(conn, KXS_RECORD_CLOSING, &conn->tx->area->closing, &messages,
		     sizeof(messages));
}

static void send_fin(struct kxs_rdma_conn *conn)
{
	const struct kxs_link *link = &conn->link;
	const struct kxs_reason reason = kxs_link_close_reason(link);
	struct kxs_wire_receipt receipt = { .messages = cpu_to_le32(link->received) };
	void *place = &conn->tx->area->fin;
	size_t len = 0;

	if (!conn->got_fin && reason.cause != KXS_CAUSE_CLOSED &&
	    (reason.cause != KXS_CAUSE_EXITED || link->announces))
		len = kxs_wire_write_refusal(&receipt.refusal, &reason, link->sock->type);
	conn->tx->sent_fin = true;
	if (link->announces)
		post_control(conn, KXS_RECORD_LAST, place, &receipt, sizeof(__le32) + len);
	else
		post_control(conn, KXS_RECORD_FIN, place, &receipt.refusal, len);
	conn->tx->fin_head = conn->tx->head;
}

/* The FIN has arrived, and so has all before it. */
static void finish(struct kxs_rdma_conn *conn)
{
	struct kxs_link *link = &conn->link;

	kxs_link_reject(link, KXS_CAUSE_CLOSED);
	/* A peer that breaks the rules is not waited for. */
	if (conn->got_fin || link->reason.cause == KXS_CAUSE_PROTOCOL)
		kxs_link_fail(link, KXS_CAUSE_CLOSED, 0);
}

void kxs_rdma_transmit(struct kxs_rdma_conn *conn)
{
	struct kxs_link *link = &conn->link;
	struct kxs_rdma_tx *tx = conn->tx;

	if (unlikely(!tx->sent_hello && !tx->sent_fin) && link->state != KXS_LINK_LEAVING) {
		/* The listener answers once it has taken the dialler's HELLO. */
		if (link->state == KXS_LINK_ADMITTED || !can_post_control(conn))
			return;
		send_hello(conn);
	}
	if (likely(!tx->sent_fin)) {
		send_data(conn);
		if (unlikely(link->state == KXS_LINK_LEAVING || kxs_link_finished(link))) {
			if (can_post_control(conn))
				send_fin(conn);
		} else if (unlikely(closing_due(conn)) && can_post_control(conn)) {
			send_closing(conn);
		} else if (unlikely(conn->ping_due) && can_post_control(conn)) {
			conn->ping_due = false;
			post_control(conn, KXS_RECORD_PING, NULL, NULL, 0);
		}
	} else if (completed(tx, tx->fin_head) && link->state != KXS_LINK_DEAD) {
		finish(conn);
	}
	if ((conn->answer_due || kxs_rdma_rx_credits_due(conn)) && can_post_control(conn))
		post_control(conn, KXS_RECORD_CREDIT, NULL, NULL, 0);
}

/* Any signalled record confirms all before it. */
void kxs_rdma_inquire(struct kxs_link *link)
{
	struct kxs_rdma_conn *conn = kxs_rdma_conn(link);
	struct kxs_rdma_tx *tx = conn->tx;

	if ((s32)(tx->data_head - tx->signalled_head) > 0 && !conn->answer_due) {
		conn->answer_due = true;
		kxs_link_wake(link);
	}
}

int kxs_rdma_tx_create(struct kxs_rdma_conn *conn)
{
	struct kxs_pool *pool = conn->link.sock->pool;
	struct ib_device *device = conn->pd->device;
	struct send_area *area;
	struct kxs_rdma_tx *tx;
	int i;

	tx = kxs_pool_alloc(pool, KXS_MEMORY_CONNECTIONS, sizeof(*tx), GFP_KERNEL | __GFP_ZERO);
	if (!tx)
		return -ENOMEM;
	conn->tx = tx;
	tx->max_spans = min_t(u32, KXS_SEND_SPANS, device->attrs.max_send_sge - 1);
	tx->signal_spans = kxs_quirk_signal_data_sends(conn->id);
	for (i = 0; i < KXS_SEND_SLOTS; i++)
		tx->slots[i].cqe.done = send_done;

	area = kxs_pool_alloc(pool, KXS_MEMORY_CONNECTIONS, sizeof(*area), GFP_KERNEL | __GFP_ZERO);
	if (!area)
		return -ENOMEM;
	tx->area_dma = ib_dma_map_single(device, area, sizeof(*area), DMA_TO_DEVICE);
	if (ib_dma_mapping_error(device, tx->area_dma)) {
		kxs_pool_free(pool, KXS_MEMORY_CONNECTIONS, area, sizeof(*area));
		return -ENOMEM;
	}
	tx->area = area;
	return 0;
}

void kxs_rdma_tx_destroy(struct kxs_rdma_conn *conn)
{
	struct kxs_pool *pool = conn->link.sock->pool;
	struct kxs_rdma_tx *tx = conn->tx;
	int i;

	if (!tx)
		return;
	for (i = 0; i < KXS_SEND_SLOTS; i++)
		release(conn, &tx->slots[i]);
	if (tx->area)
		ib_dma_unmap_single(conn->pd->device, tx->area_dma, sizeof(*tx->area),
				    DMA_TO_DEVICE);
	kxs_pool_free(pool, KXS_MEMORY_CONNECTIONS, tx->area, sizeof(*tx->area));
	kxs_pool_free(pool, KXS_MEMORY_CONNECTIONS, tx, sizeof(*tx));
}
