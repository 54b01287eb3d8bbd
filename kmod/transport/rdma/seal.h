/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A connection with keys. Its handshake is computed in the link's work. Its records are sealed and
 * opened where plain ones are posted and polled, but outside the socket's lock.
 */
#ifndef KXS_SEAL_H
#define KXS_SEAL_H

#include "transport/rdma/window.h"

/* Of sealing or opening a record. */
#define KXS_SEAL_COST(len)	(3500 + 5 * (len))

enum kxs_handshake_step {
	KXS_HANDSHAKE_AWAITED,		/* the peer's next message */
	KXS_HANDSHAKE_COMPUTING,	/* the link's work has the handshake to itself */
	KXS_HANDSHAKE_TO_SEND,
	KXS_HANDSHAKE_PROVED,		/* the dialler's greeting waits for its admission */
	KXS_HANDSHAKE_OVER,
};

struct kxs_handshake {
	enum kxs_handshake_step step;
	struct kxs_noise noise;
	struct kxs_request request;
	u32 message_len, payload_len;
	u8 message[KXS_WIRE_HANDSHAKE_MAX];	/* the latest, in either direction */
	u8 payload[KXS_WIRE_HANDSHAKE_MAX];
};

struct kxs_rdma_seal {
	struct kxs_cipher receive;	/* under the poll_lock, once @opens */
	bool opens;
	bool broken;

	struct kxs_cipher send;		/* for whoever has set @sealing */
	bool sealing;
	bool kicked;			/* meanwhile */
	u32 count;			/* records that have a buffer, and are not sealed yet */
	struct kxs_chunk *buffers[KXS_CHAIN_MAX];
	struct kxs_chunk *reserve;	/* so that a lack of memory only slows it down */

	struct kxs_handshake handshake;
};

/* seal.c. The first three may sleep, and the fourth holds only the poll_lock. */
int kxs_rdma_seal_create(struct kxs_rdma_conn *conn);
void kxs_rdma_seal_stop(struct kxs_rdma_conn *conn);
void kxs_rdma_seal_destroy(struct kxs_rdma_conn *conn);
int kxs_rdma_open_records(struct kxs_rdma_conn *conn, struct ib_wc *wcs, int count);

u32 kxs_rdma_seal_add(struct kxs_rdma_conn *conn, size_t want);
void kxs_rdma_seal_chain(struct kxs_rdma_conn *conn, struct ib_send_wr *wrs);

static inline bool kxs_rdma_seal_has_room(const struct kxs_rdma_seal *seal)
{
	return seal->count < KXS_CHAIN_MAX && refcount_read(&seal->reserve->refs) == 1;
}

/* handshake.c. The first may sleep, and the others need the socket's lock. */
void kxs_rdma_handshake_compute(struct kxs_rdma_conn *conn);
bool kxs_rdma_handshake_take(struct kxs_rdma_conn *conn, const u8 *data, u32 len);
void kxs_rdma_handshake_conclude(struct kxs_rdma_conn *conn);

#endif
