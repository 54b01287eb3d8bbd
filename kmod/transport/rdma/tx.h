/* SPDX-License-Identifier: GPL-2.0 */
/* Putting records together: what tx.c shares with tx_sealed.c and tx_slice.c. All need the lock. */
#ifndef KXS_TX_H
#define KXS_TX_H

#include "transport/rdma/seal.h"

#define HEADER_BYTES	sizeof(struct kxs_wire_record)
#define SLOTS		(KXS_RDMA_REQUESTS + 1)
#define NOTES		2

struct greeting {
	struct kxs_wire_session session;
	u8 identity[KXS_IDENTITY_MAX + 1];
};

/* The device reads this. CLOSING and FIN are sent once, and a greeting only after an answer. */
struct send_area {
	struct kxs_wire_record headers[SLOTS];
	struct greeting greeting;
	struct kxs_wire_note notes[NOTES];
	__le32 closing;
	struct kxs_wire_receipt fin;
	/* Only a connection with slices has the rest. */
	struct kxs_wire_slice slices[KXS_WIRE_SLICES_MAX];
	__le32 counts[SLOTS];
};

struct slot {
	struct ib_cqe cqe;
	unsigned long taken;	/* messages, up to the end of this record */
	struct kxs_chunk *chunks[KXS_SEND_SPANS];	/* NULL past the last */
};

/* The counters are of records, and run freely. */
struct kxs_rdma_tx {
	struct send_area *area;
	u64 area_dma;
	u32 signal_from;	/* a record of this many bytes is always signalled */
	u32 head;
	u32 tail;
	u32 signalled_head;	/* head after the last signalled record */
	u32 data_head;		/* and after the last DATA */
	u32 fin_head;
	u32 inquired_head;	/* data_head, when it last asked for an acknowledgment */
	u32 note_heads[NOTES];
	u32 notes;
	u32 slice_heads[KXS_WIRE_SLICES_MAX];
	u32 next_slice;
	unsigned long arrived;	/* messages, up to the last record that has completed */
	u32 unsignalled_bytes;
	/* With a session: DATA records, and the bytes of those that are not acknowledged. */
	u8 data_sent;
	u8 data_acked;
	u32 data_lens[KXS_WIRE_UNACKED_MAX];
	bool sent_standby;
	bool sent_hello;
	bool sent_closing;
	bool sent_fin;
	bool stalled;
	struct slot slots[SLOTS];
};

/* Records that are ready to post, and after them the one being put together. */
struct chain {
	u32 count;
	bool seals;
	struct ib_send_wr wrs[KXS_CHAIN_MAX];
	struct ib_sge sges[KXS_CHAIN_MAX][1 + KXS_SEND_SPANS];
};

static inline bool completed(const struct kxs_rdma_tx *tx, u32 head)
{
	return head - tx->tail - 1 >= tx->head - tx->tail;
}

static inline struct slot *slot_of(const struct ib_cqe *cqe)
{
	return container_of((struct ib_cqe *)cqe, struct slot, cqe);
}

static __always_inline bool can_post(const struct kxs_rdma_conn *conn)
{
	return conn->tx->head - conn->tx->tail < KXS_RDMA_REQUESTS &&
	       conn->link.state != KXS_LINK_DEAD &&
	       (!conn->seal || kxs_rdma_seal_has_room(conn->seal));
}

/* The last credit must give the peer the means to return it. */
static __always_inline bool can_post_control(const struct kxs_rdma_conn *conn)
{
	return can_post(conn) && conn->credits > (conn->window->unannounced ? 0 : 1);
}

/* Until the record is finished, its entries hold the CPU's addresses. */
static inline void add_entry(struct kxs_rdma_conn *conn, struct ib_send_wr *wr, const void *data,
			     u32 len)
{
	wr->sg_list[wr->num_sge++] = (struct ib_sge){
		.addr = (uintptr_t)data,
		.length = len,
		.lkey = conn->pd->local_dma_lkey,
	};
}

static inline u64 area_dma(const struct kxs_rdma_tx *tx, uintptr_t place)
{
	return tx->area_dma + (place - (uintptr_t)tx->area);
}

static inline void add_from_area(struct kxs_rdma_conn *conn, struct ib_send_wr *wr, void *place,
				 u32 len)
{
	ib_dma_sync_single_for_cpu(conn->pd->device, area_dma(conn->tx, (uintptr_t)place), len,
				   DMA_TO_DEVICE);
	add_entry(conn, wr, place, len);
}

/* A record with @len bytes of the stream is in the chain. */
static inline void note_data(struct kxs_rdma_conn *conn, u32 len)
{
	conn->tx->data_head = conn->tx->head;
	if (conn->link.has_sessions)
		conn->tx->data_lens[conn->tx->data_sent++ % KXS_WIRE_UNACKED_MAX] = len;
}

/* tx.c */
void kxs_rdma_release_slot(struct slot *slot);
struct ib_send_wr *kxs_rdma_begin(struct kxs_rdma_conn *conn, struct chain *chain,
				  enum kxs_record_type type);
void kxs_rdma_finish(struct kxs_rdma_conn *conn, struct chain *chain, u32 len, bool signal);
void kxs_rdma_add_control(struct kxs_rdma_conn *conn, struct chain *chain,
			  enum kxs_record_type type, void *place, const void *body, u32 len);

/* tx_sealed.c */
void kxs_rdma_add_unsealed(struct kxs_rdma_conn *conn, struct chain *chain);
bool kxs_rdma_seal_to_post(struct kxs_rdma_conn *conn, struct chain *chain);

/* tx_slice.c */
void kxs_rdma_add_counts(struct kxs_rdma_conn *conn, struct chain *chain);
bool kxs_rdma_add_slice(struct kxs_rdma_conn *conn, struct chain *chain, struct ib_send_wr *wr,
			u32 len);
bool kxs_rdma_take_copy(struct kxs_rdma_conn *conn, u32 room, bool first, struct kxs_span *span);

#endif
