// SPDX-License-Identifier: GPL-2.0
/*
 * Sending. The device reads a record's header from one mapped area, and its data from the queue's
 * own chunks; a short record goes inline instead. Records are posted in chains.
 */

#include "transport/rdma/slice.h"
#include "transport/rdma/tx.h"

#define POST_COST	5000

/* A signalled send frees all before it: ask for one after this many, or this much. */
#define SIGNAL_RECORDS	16
#define SIGNAL_BYTES	SZ_64K

void kxs_rdma_release_slot(struct slot *slot)
{
	int i;

	for (i = 0; i < KXS_SEND_SPANS && slot->chunks[i]; i++) {
		kxs_chunk_put(slot->chunks[i]);
		slot->chunks[i] = NULL;
	}
}

/* A card acknowledges before its socket has the data. A session needs more. */
void kxs_rdma_confirm(struct kxs_rdma_conn *conn)
{
	unsigned long count = conn->tx->arrived, before;

	if (conn->link.has_sessions)
		return;
	if (conn->exposer && kxs_rdma_awaits_fetch(conn, &before) && (long)(count - before) > 0)
		count = before;
	kxs_link_confirm(&conn->link, count);
}

static void send_done(struct ib_cq *cq, struct ib_wc *wc)
{
	struct slot *last = slot_of(wc->wr_cqe), *slot = NULL;
	struct kxs_rdma_conn *conn = cq->cq_context;
	struct kxs_rdma_tx *tx = conn->tx;

	if (likely(wc->status == IB_WC_SUCCESS)) {
		while (slot != last && tx->tail != tx->head) {
			slot = &tx->slots[tx->tail++ % SLOTS];
			kxs_rdma_release_slot(slot);
		}
		tx->arrived = last->taken;
		kxs_rdma_confirm(conn);
		kxs_link_wake(&conn->link);
	} else {
		kxs_rdma_completion_failed(conn, wc->status);
	}
}

static u32 *credit_size(struct kxs_rdma_conn *conn, u32 nth)
{
	return &conn->credit_sizes[(conn->first_credit + nth) % KXS_WIRE_CREDITS_MAX];
}

bool kxs_rdma_add_credits(struct kxs_rdma_conn *conn, u32 count, u32 buffer_size)
{
	u32 size = round_down(buffer_size, 4);

	if (count > KXS_WIRE_CREDITS_MAX - conn->credits)
		return false;
	for (; count; count--, conn->credits++)
		*credit_size(conn, conn->credits) = size;
	return true;
}

/* Returns false if it is for more than was sent. */
bool kxs_rdma_take_ack(struct kxs_rdma_conn *conn, u8 acked)
{
	struct kxs_rdma_tx *tx = conn->tx;
	u32 bytes = 0;

	if ((u8)(acked - tx->data_acked) > (u8)(tx->data_sent - tx->data_acked))
		return false;
	while (tx->data_acked != acked)
		bytes += tx->data_lens[tx->data_acked++ % KXS_WIRE_UNACKED_MAX];
	if (bytes)
		kxs_link_acknowledge(&conn->link, bytes);
	return true;
}

static void signal_last(struct kxs_rdma_tx *tx, struct ib_send_wr *wr)
{
	wr->send_flags |= IB_SEND_SIGNALED;
	tx->signalled_head = tx->head;
	tx->unsignalled_bytes = 0;
}

static void post_chain(struct kxs_rdma_conn *conn, struct chain *chain)
{
	struct ib_send_wr *wr = &chain->wrs[chain->count - 1];
	int err;

	wr->next = NULL;
	if (conn->tx->unsignalled_bytes >= SIGNAL_BYTES)
		signal_last(conn->tx, wr);
	kxs_count(KXS_COUNT_DOORBELLS, 1);
	err = ib_post_send(conn->qp, chain->wrs, NULL);
	if (unlikely(err))
		kxs_link_fail(&conn->link, KXS_CAUSE_CONNECTION_LOST, -err);
	for (wr = chain->wrs; wr; wr = wr->next)
		if (wr->send_flags & IB_SEND_INLINE)
			kxs_rdma_release_slot(slot_of(wr->wr_cqe));
	chain->count = 0;
}

struct ib_send_wr *kxs_rdma_begin(struct kxs_rdma_conn *conn, struct chain *chain,
				  enum kxs_record_type type)
{
	struct kxs_rdma_tx *tx = conn->tx;
	struct kxs_wire_record *header = &tx->area->headers[tx->head % SLOTS];
	struct ib_send_wr *wr = &chain->wrs[chain->count];

	*wr = (struct ib_send_wr){
		.next = wr + 1,
		.wr_cqe = &tx->slots[tx->head % SLOTS].cqe,
		.sg_list = chain->sges[chain->count],
		.opcode = IB_WR_SEND,
	};
	add_from_area(conn, wr, header, HEADER_BYTES);
	header->type = type;
	header->acked = conn->taken;
	conn->acked = conn->taken;
	/*
	 * A note may come just before a goodbye, and credits would draw DATA that nobody reads.
	 * Those of an unsealed record could be forged.
	 */
	if (unlikely((type == KXS_RECORD_NOTE && conn->credits > 1) ||
		     (conn->seal && !chain->seals)))
		header->credits = 0;
	else
		kxs_rdma_give_credits(conn->window, header);
	return wr;
}

static bool map_entries(struct kxs_rdma_conn *conn, struct ib_send_wr *wr)
{
	struct slot *slot = slot_of(wr->wr_cqe);
	int i;

	for (i = 0; i < wr->num_sge; i++) {
		struct ib_sge *sge = &wr->sg_list[i];

		if (i && slot->chunks[i - 1]) {
			if (!kxs_rdma_map_for_send(conn, &slot->chunks[i - 1], sge))
				return false;
			conn->tx->unsignalled_bytes += sge->length;
		} else {
			sge->addr = area_dma(conn->tx, sge->addr);
			ib_dma_sync_single_for_device(conn->pd->device, sge->addr, sge->length,
						      DMA_TO_DEVICE);
		}
	}
	return true;
}

/* Adds the record that was begun, with a body of @len bytes, to the chain. */
void kxs_rdma_finish(struct kxs_rdma_conn *conn, struct chain *chain, u32 len, bool signal)
{
	struct ib_send_wr *wr = &chain->wrs[chain->count];
	struct kxs_rdma_tx *tx = conn->tx;

	if (chain->seals) {
		kxs_spend(conn->link.sock, KXS_SEAL_COST(len));
		tx->unsignalled_bytes += conn->seal->buffers[chain->count]->size;
		signal |= conn->seal->buffers[chain->count] == conn->seal->reserve;
	} else if (HEADER_BYTES + len <= conn->max_inline) {
		wr->send_flags = IB_SEND_INLINE;
	} else if (unlikely(!map_entries(conn, wr))) {
		kxs_link_fail(&conn->link, KXS_CAUSE_NO_MEMORY, 0);
		return;
	}
	kxs_spend(conn->link.sock, POST_COST);
	slot_of(wr->wr_cqe)->taken = conn->link.taken;
	tx->head++;
	if (signal || conn->answer_due || tx->head - tx->signalled_head >= SIGNAL_RECORDS)
		signal_last(tx, wr);
	conn->answer_due = false;
	conn->first_credit++;
	conn->credits--;
	if (++chain->count == KXS_CHAIN_MAX && !chain->seals)
		post_chain(conn, chain);
}

/* @place is in the send area, and gets a copy of @body. */
void kxs_rdma_add_control(struct kxs_rdma_conn *conn, struct chain *chain,
			  enum kxs_record_type type, void *place, const void *body, u32 len)
{
	struct ib_send_wr *wr = kxs_rdma_begin(conn, chain, type);

	if (chain->seals)
		kxs_rdma_seal_add(conn, HEADER_BYTES + len + KXS_NOISE_TAG);
	if (len) {
		add_from_area(conn, wr, place, len);
		memcpy(place, body, len);
	}
	kxs_rdma_finish(conn, chain, len, type != KXS_RECORD_HELLO && type != KXS_RECORD_CREDIT);
}

/* Returns false if the next output cannot go in a record. Sealing copies it anyway. */
static __always_inline bool take_span(struct kxs_rdma_conn *conn, const struct chain *chain,
				      u32 room, bool first, struct kxs_span *span)
{
	if (kxs_link_peek_paged(&conn->link, span) && !chain->seals)
		return kxs_rdma_take_copy(conn, room, first, span);
	kxs_link_take(&conn->link, room, U32_MAX, span);
	return true;
}

/* Returns false if the output must wait. */
static bool add_data(struct kxs_rdma_conn *conn, struct chain *chain)
{
	u32 room = *credit_size(conn, 0) - HEADER_BYTES, len = 0;
	struct kxs_link *link = &conn->link;
	struct ib_send_wr *wr;
	struct kxs_span span;

	if (chain->seals) {
		size_t want = min_t(size_t, link->output->len + KXS_NOISE_TAG, room);

		room = min(room, kxs_rdma_seal_add(conn, HEADER_BYTES + want) - (u32)HEADER_BYTES) -
		       KXS_NOISE_TAG;
	}
	if (!take_span(conn, chain, room, true, &span))
		return conn->exposer && kxs_rdma_add_slice(conn, chain, NULL, 0);
	wr = kxs_rdma_begin(conn, chain, KXS_RECORD_DATA);
	do {
		slot_of(wr->wr_cqe)->chunks[wr->num_sge - 1] = span.chunk;
		add_entry(conn, wr, span.data, span.len);
		len += span.len;
	} while (len < room && wr->num_sge <= conn->max_send_spans && kxs_link_can_take(link) &&
		 kxs_may_work(link->sock) && take_span(conn, chain, room - len, false, &span));
	if (conn->exposer && kxs_rdma_add_slice(conn, chain, wr, len))
		return true;
	kxs_rdma_finish(conn, chain, len,
			HEADER_BYTES + KXS_NOISE_TAG + len >= conn->tx->signal_from);
	note_data(conn, len);
	return true;
}

static void send_data(struct kxs_rdma_conn *conn, struct chain *chain)
{
	struct kxs_link *link = &conn->link;

	while (kxs_link_can_take(link) && can_post(conn)) {
		bool was_stalled = conn->tx->stalled;

		if (!kxs_may_work(link->sock)) {
			kxs_link_wake(link);
			break;
		}
		conn->tx->stalled = conn->credits <= KXS_WIRE_RESERVE ||
				    (u8)(conn->tx->data_sent - conn->tx->data_acked) ==
				    KXS_WIRE_UNACKED_MAX;
		if (!conn->tx->stalled && add_data(conn, chain))
			continue;
		conn->tx->stalled = true;
		if (!was_stalled) {
			conn->credit_stalls++;
			kxs_link_note_stall(link);
		}
		break;
	}
}

/* The body of HELLO, or with sessions of SESSION, which counts as sent. Returns its length. */
u32 kxs_rdma_write_greeting(struct kxs_rdma_conn *conn, u8 *body)
{
	const struct kxs_identity *identity = &conn->link.ep->options.identity;
	u32 len = kxs_rdma_hides_identity(conn->link.ep, conn->features) ? 0 : identity->len;
	u32 skip = conn->link.has_sessions ? sizeof(struct kxs_wire_session) : 0;
	struct kxs_wire_session session;
	struct kxs_hello hello;

	conn->tx->sent_standby = conn->link.role == KXS_ROLE_STANDBY;
	conn->tx->sent_hello = !conn->tx->sent_standby;
	if (skip) {
		kxs_link_hello(&conn->link, &hello);
		kxs_wire_write_session(&session, &hello);
		memcpy(body, &session, skip);
	}
	memcpy(body + skip, identity->bytes, len);
	return skip + len;
}

static void send_hello(struct kxs_rdma_conn *conn, struct chain *chain)
{
	struct greeting greeting;

	kxs_rdma_add_control(conn, chain,
			     conn->link.has_sessions ? KXS_RECORD_SESSION : KXS_RECORD_HELLO,
			     &conn->tx->area->greeting, &greeting,
			     kxs_rdma_write_greeting(conn, (u8 *)&greeting));
}

/* Returns false while it must wait. A standby greets again when it takes over. */
static noinline bool greet(struct kxs_rdma_conn *conn, struct chain *chain)
{
	if (conn->tx->sent_standby && conn->link.role == KXS_ROLE_STANDBY)
		return true;
	/* The listener answers once it has taken the dialler's HELLO. */
	if ((conn->link.incoming && conn->link.state < KXS_LINK_STANDBY) || !can_post_control(conn))
		return false;
	send_hello(conn, chain);
	return true;
}

static noinline void send_notes(struct kxs_rdma_conn *conn, struct chain *chain)
{
	struct kxs_rdma_tx *tx = conn->tx;
	struct kxs_wire_note wire;
	struct kxs_note note;

	while (completed(tx, tx->note_heads[tx->notes % NOTES]) && can_post_control(conn) &&
	       kxs_link_next_note(&conn->link, &note)) {
		kxs_wire_write_note(&wire, &note);
		kxs_rdma_add_control(conn, chain, KXS_RECORD_NOTE,
				     &tx->area->notes[tx->notes % NOTES], &wire, sizeof(wire));
		tx->note_heads[tx->notes++ % NOTES] = tx->head;
	}
}

/*
 * The FIN is stuck behind the output, but the peer must know now that nobody reads. With a session
 * it would otherwise wait for acknowledgments that never come.
 */
static bool closing_due(const struct kxs_rdma_conn *conn)
{
	const struct kxs_link *link = &conn->link;

	if (link->has_sessions)
		return link->pipe && kxs_link_ignores_input(link) && !conn->tx->sent_closing;
	return link->sock->closed && link->announces && !conn->tx->sent_closing &&
	       kxs_link_has_output(link);
}

static void send_closing(struct kxs_rdma_conn *conn, struct chain *chain)
{
	__le32 messages = cpu_to_le32(conn->link.received);

	conn->tx->sent_closing = true;
	kxs_rdma_add_control(conn, chain, KXS_RECORD_CLOSING, &conn->tx->area->closing, &messages,
			     sizeof(messages));
}

static void send_fin(struct kxs_rdma_conn *conn, struct chain *chain)
{
	const struct kxs_link *link = &conn->link;
	const struct kxs_reason reason = kxs_link_close_reason(link);
	struct kxs_wire_receipt receipt = { .messages = cpu_to_le32(link->received) };
	void *place = &conn->tx->area->fin;
	size_t len = 0;

	if (!conn->got_fin && (reason.cause != KXS_CAUSE_CLOSED || reason.retry_ms) &&
	    (reason.cause != KXS_CAUSE_EXITED || link->announces))
		len = kxs_wire_write_refusal(&receipt.refusal, &reason, link->sock->type);
	conn->tx->sent_fin = true;
	if (link->announces)
		kxs_rdma_add_control(conn, chain, KXS_RECORD_LAST, place, &receipt,
				     sizeof(__le32) + len);
	else
		kxs_rdma_add_control(conn, chain, KXS_RECORD_FIN, place, &receipt.refusal, len);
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

static bool all_fetched(const struct kxs_rdma_conn *conn)
{
	unsigned long before;

	return !conn->exposer || !kxs_rdma_awaits_fetch(conn, &before);
}

static void add_records(struct kxs_rdma_conn *conn, struct chain *chain)
{
	struct kxs_link *link = &conn->link;
	struct kxs_rdma_tx *tx = conn->tx;

	if (unlikely(!tx->sent_hello && !tx->sent_fin) && link->state != KXS_LINK_LEAVING &&
	    !greet(conn, chain))
		return;
	if (likely(!tx->sent_fin)) {
		if (unlikely(link->note_due))
			send_notes(conn, chain);
		send_data(conn, chain);
		if (link->has_sessions && kxs_link_wants_ack(link))
			kxs_rdma_inquire(link);
		if (unlikely(link->state == KXS_LINK_LEAVING ||
			     (kxs_link_finished(link) && all_fetched(conn)))) {
			if (can_post_control(conn) && !link->note_due)
				send_fin(conn, chain);
		} else if (unlikely(closing_due(conn)) && can_post_control(conn)) {
			send_closing(conn, chain);
		} else if (unlikely(conn->ping_due) && can_post_control(conn)) {
			conn->ping_due = false;
			kxs_rdma_add_control(conn, chain, KXS_RECORD_PING, NULL, NULL, 0);
		}
	} else if (completed(tx, tx->fin_head) && link->state != KXS_LINK_DEAD) {
		finish(conn);
	}
	if (conn->features & KXS_WIRE_SLICES)
		kxs_rdma_add_counts(conn, chain);
	if ((conn->answer_due || kxs_rdma_credits_due(conn->window)) && can_post_control(conn))
		kxs_rdma_add_control(conn, chain, KXS_RECORD_CREDIT, NULL, NULL, 0);
}

static noinline void transmit_sealed(struct kxs_rdma_conn *conn, struct chain *chain)
{
	chain->seals = conn->got_first;
	if (!chain->seals)
		kxs_rdma_add_unsealed(conn, chain);
	else if (conn->seal->sealing)
		conn->seal->kicked = true;
	else
		add_records(conn, chain);
	if (chain->count && chain->seals && !kxs_rdma_seal_to_post(conn, chain))
		chain->count = 0;
}

void kxs_rdma_transmit(struct kxs_rdma_conn *conn)
{
	struct chain chain __uninitialized;

	chain.count = 0;
	chain.seals = false;
	if (conn->seal)
		transmit_sealed(conn, &chain);
	else
		add_records(conn, &chain);
	if (chain.count)
		post_chain(conn, &chain);
}

/* Any signalled record confirms all before it; but a session needs an answer. */
void kxs_rdma_inquire(struct kxs_link *link)
{
	struct kxs_rdma_conn *conn = kxs_rdma_conn(link);
	struct kxs_rdma_tx *tx = conn->tx;

	if (link->has_sessions) {
		if (tx->inquired_head == tx->data_head)
			return;
		tx->inquired_head = tx->data_head;
		conn->ping_due = true;
		kxs_link_wake(link);
	} else if ((s32)(tx->data_head - tx->signalled_head) > 0 && !conn->answer_due) {
		conn->answer_due = true;
		kxs_link_wake(link);
	}
}

static size_t area_size(const struct kxs_rdma_conn *conn)
{
	return conn->exposer ? sizeof(struct send_area) : offsetof(struct send_area, slices);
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
	tx->signal_from = kxs_quirk_signal_from(conn->id);
	for (i = 0; i < SLOTS; i++)
		tx->slots[i].cqe.done = send_done;

	area = kxs_pool_alloc(pool, KXS_MEMORY_CONNECTIONS, area_size(conn),
			      GFP_KERNEL | __GFP_ZERO);
	if (!area)
		return -ENOMEM;
	tx->area_dma = ib_dma_map_single(device, area, area_size(conn), DMA_TO_DEVICE);
	if (ib_dma_mapping_error(device, tx->area_dma)) {
		kxs_pool_free(pool, KXS_MEMORY_CONNECTIONS, area, area_size(conn));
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
	for (i = 0; i < SLOTS; i++)
		kxs_rdma_release_slot(&tx->slots[i]);
	if (tx->area)
		ib_dma_unmap_single(conn->pd->device, tx->area_dma, area_size(conn), DMA_TO_DEVICE);
	kxs_pool_free(pool, KXS_MEMORY_CONNECTIONS, tx->area, area_size(conn));
	kxs_pool_free(pool, KXS_MEMORY_CONNECTIONS, tx, sizeof(*tx));
}
