// SPDX-License-Identifier: GPL-2.0
/*
 * Sending with keys: first the handshake's records. Later a chain is put together as without keys,
 * and each record is then sealed into a buffer of its own.
 */

#include "transport/rdma/tx.h"

static void send_handshake(struct kxs_rdma_conn *conn, struct chain *chain)
{
	struct ib_send_wr *wr = kxs_rdma_begin(conn, chain, KXS_RECORD_HANDSHAKE);
	struct kxs_handshake *handshake = &conn->seal->handshake;
	struct kxs_chunk *reserve = conn->seal->reserve;

	memcpy(reserve->start, handshake->message, handshake->message_len);
	refcount_inc(&reserve->refs);
	slot_of(wr->wr_cqe)->chunks[0] = reserve;
	add_entry(conn, wr, reserve->start, handshake->message_len);
	kxs_rdma_finish(conn, chain, handshake->message_len, true);
	handshake->step = conn->seal->opens ? KXS_HANDSHAKE_OVER : KXS_HANDSHAKE_AWAITED;
}

static void send_refusal(struct kxs_rdma_conn *conn, struct chain *chain)
{
	struct kxs_wire_refusal refusal;
	u32 len = kxs_wire_write_refusal(&refusal, &conn->link.reason, conn->link.sock->type);

	conn->tx->sent_fin = true;
	kxs_rdma_add_control(conn, chain, KXS_RECORD_FIN, &conn->tx->area->fin, &refusal, len);
}

/* All that a connection with keys sends until its peer has sealed something. */
void kxs_rdma_add_unsealed(struct kxs_rdma_conn *conn, struct chain *chain)
{
	enum kxs_handshake_step step = conn->seal->handshake.step;
	struct kxs_link *link = &conn->link;

	if (link->state == KXS_LINK_LEAVING) {
		if (!link->incoming || link->reason.cause != KXS_CAUSE_WRONG_SERVER_KEY)
			kxs_link_fail(link, KXS_CAUSE_CLOSED, 0);
		else if (!conn->tx->sent_fin)
			send_refusal(conn, chain);
	} else if (step == KXS_HANDSHAKE_TO_SEND && can_post(conn)) {
		send_handshake(conn, chain);
	} else if (step == KXS_HANDSHAKE_AWAITED && conn->ping_due && can_post(conn) &&
		   conn->credits > KXS_WIRE_RESERVE) {
		conn->ping_due = false;
		kxs_rdma_add_control(conn, chain, KXS_RECORD_PING, NULL, NULL, 0);
	}
}

/* Returns false if the chain is not to be posted. */
bool kxs_rdma_seal_to_post(struct kxs_rdma_conn *conn, struct chain *chain)
{
	bool mapped = true;
	u32 i;

	kxs_rdma_seal_chain(conn, chain->wrs);
	for (i = 0; i < chain->count; i++) {
		struct ib_send_wr *wr = &chain->wrs[i];
		struct slot *slot = slot_of(wr->wr_cqe);

		kxs_rdma_release_slot(slot);
		slot->chunks[0] = conn->seal->buffers[i];
		if (wr->sg_list->length <= conn->max_inline)
			wr->send_flags |= IB_SEND_INLINE;
		else
			mapped &= kxs_rdma_map_for_send(conn, slot->chunks, wr->sg_list);
	}
	if (!mapped)
		kxs_link_fail(&conn->link, KXS_CAUSE_NO_MEMORY, 0);
	return conn->link.state != KXS_LINK_DEAD;
}
