/* SPDX-License-Identifier: GPL-2.0 */
/* A connection's receive buffers, and the credits that its peer gets for them. */
#ifndef KXS_WINDOW_H
#define KXS_WINDOW_H

#include "transport/rdma/rdma.h"

enum kxs_record_seal {
	KXS_RECORD_SOUND,		/* it has been opened, or its link has no keys */
	KXS_RECORD_UNSEALED,
	KXS_RECORD_FORGED,
};

struct kxs_rdma_buffer {
	struct ib_cqe cqe;
	struct list_head node;
	struct kxs_chunk *chunks[KXS_RECV_CHUNKS];	/* all of one size */
	u32 nr_chunks;
	u32 size;
	u32 generation;			/* 0 for a small one */
	enum kxs_record_seal seal;
	enum kxs_record_type type;
	u32 len;			/* of the record that it got last */
	u32 at;				/* how much of that has been taken */
};

struct kxs_rdma_window {
	struct list_head idle_small;
	struct list_head idle_large;
	struct list_head posted;
	struct list_head arrived;	/* in order; they wait for memory, or for ESTABLISHED */
	struct list_head retired;	/* for the link's work to free */
	u32 nr_posted;
	u32 unannounced;		/* of those: the peer has no credit for them yet */
	u32 announce_size;		/* the smallest of these */
	u32 target;			/* how many may be posted */
	u32 step;			/* of growth */
	u32 wanted_step;
	u32 generation;			/* of the large buffers that suit the step */
	u32 filled;			/* buffers in a row */
	u32 to_flush;			/* buffers that were posted when it shrank */
	unsigned long last_busy;
	u64 writer;			/* what marks this connection's chunks; 0: no need */
};

bool kxs_rdma_share_has_room(const struct kxs_account *account, size_t added, bool first);

/* These three may sleep. */
int kxs_rdma_window_create(struct kxs_rdma_conn *conn);
void kxs_rdma_window_resize(struct kxs_rdma_conn *conn);
void kxs_rdma_window_destroy(struct kxs_rdma_conn *conn);

/* The rest need the socket's lock. */
void kxs_rdma_window_refill(struct kxs_rdma_conn *conn);
void kxs_rdma_window_tick(struct kxs_rdma_conn *conn);
void kxs_rdma_window_note(struct kxs_rdma_conn *conn, const struct kxs_rdma_buffer *buffer);
void kxs_rdma_buffer_sync(struct kxs_rdma_conn *conn, const struct kxs_rdma_buffer *buffer,
			  bool for_cpu);
void kxs_rdma_buffer_recycle(struct kxs_rdma_conn *conn, struct kxs_rdma_buffer *buffer);
struct kxs_chunk *kxs_rdma_swap_chunk(struct kxs_rdma_conn *conn, struct kxs_chunk **place);

static inline u32 kxs_rdma_peer_credits(const struct kxs_rdma_window *window)
{
	return window->nr_posted - window->unannounced;
}

/* With so few credits the peer must be given more. */
static inline u32 kxs_rdma_low_credits(const struct kxs_rdma_window *window)
{
	return window->target > KXS_WIRE_RESERVE ? (window->target + KXS_WIRE_RESERVE) / 2 : 1;
}

/* Are they worth a record of their own? Never after just one: that would echo for ever. */
static inline bool kxs_rdma_credits_due(const struct kxs_rdma_window *window)
{
	return window->unannounced && kxs_rdma_peer_credits(window) <= kxs_rdma_low_credits(window);
}

static inline void kxs_rdma_give_credits(struct kxs_rdma_window *window,
					 struct kxs_wire_record *record)
{
	record->credits = cpu_to_le16(window->unannounced);
	record->buffer_size = cpu_to_le32(window->announce_size);
	window->unannounced = 0;
}

#endif
