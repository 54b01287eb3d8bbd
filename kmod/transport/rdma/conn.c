// SPDX-License-Identifier: GPL-2.0
/* A connection's set-up, its heartbeat and its teardown. */

#include "transport/rdma/seal.h"
#include "transport/rdma/slice.h"

#define LONGEST_TICK	(5 * HZ)

void kxs_rdma_completion_failed(struct kxs_rdma_conn *conn, enum ib_wc_status status)
{
	struct kxs_reason reason = { .cause = KXS_CAUSE_CONNECTION_LOST };

	/* A reject flushes the receives before its event comes, and only that says why. */
	if (status == IB_WC_WR_FLUSH_ERR && conn->phase != KXS_RDMA_ESTABLISHED)
		return;
	if (status == IB_WC_RETRY_EXC_ERR)
		reason.cause = KXS_CAUSE_PEER_SILENT;
	else if (status == IB_WC_LOC_LEN_ERR || status == IB_WC_RNR_RETRY_EXC_ERR)
		reason.cause = KXS_CAUSE_PROTOCOL;
	if (status != IB_WC_WR_FLUSH_ERR) {
		reason.status = status;
		strscpy(reason.status_text, ib_wc_status_msg(status), sizeof(reason.status_text));
	}
	kxs_link_end(&conn->link, &reason);
}

/* Makes all that a connect or an accept needs. What is left half made, the teardown frees. */
int kxs_rdma_conn_prepare(struct kxs_rdma_conn *conn)
{
	int err = conn->reads_in ? kxs_rdma_exposer_create(conn) ?: kxs_rdma_fetcher_create(conn) :
				   kxs_rdma_seal_create(conn);

	return err ?: kxs_rdma_qp_create(conn) ?: kxs_rdma_tx_create(conn) ?:
	       kxs_rdma_window_create(conn);
}

/* Works from any half-built state. The link is dead, so nothing posts any more. */
static void rdma_destroy(struct kxs_link *link)
{
	struct kxs_rdma_conn *conn = kxs_rdma_conn(link);
	bool silent = conn->phase >= KXS_RDMA_REQUESTED && kxs_quirk_cm_message_unsafe(conn->id);

	kxs_quirks_stop(conn);
	if (conn->seal)
		kxs_rdma_seal_stop(conn);
	if (conn->phase == KXS_RDMA_REQUESTED && !silent)
		kxs_rdma_reject(conn->id, link->sock, &link->reason);
	if (conn->phase >= KXS_RDMA_CONNECTING && !silent)
		rdma_disconnect(conn->id);
	/* Only an established connection has sent, or has input that must not be lost. */
	if (conn->phase == KXS_RDMA_ESTABLISHED) {
		kxs_rdma_drain(conn);
		kxs_socket_lock(link->sock);
		conn->drained = true;
		while (!kxs_rdma_rx_process(conn))
			kxs_socket_yield(link->sock);
		kxs_socket_unlock(link->sock);
	}
	if (conn->cq)
		kxs_rdma_cq_stop(conn);
	kxs_rdma_fetcher_stop(conn);
	if (conn->qp)
		kxs_rdma_qp_destroy(conn);
	if (conn->cq)
		kxs_rdma_cq_destroy(conn);
	if (silent)
		kxs_quirk_destroy_id_later(conn);
	else if (conn->id)
		rdma_destroy_id(conn->id);
	kxs_rdma_throttle_leave(conn);
	kxs_rdma_window_destroy(conn);
	kxs_rdma_tx_destroy(conn);
	kxs_rdma_seal_destroy(conn);
	kxs_rdma_fetcher_destroy(conn);
	kxs_rdma_exposer_destroy(conn);
	kxs_rdma_device_leave(conn);
}

static void rdma_kick(struct kxs_link *link)
{
	struct kxs_rdma_conn *conn = kxs_rdma_conn(link);

	if (conn->phase != KXS_RDMA_ESTABLISHED || link->state == KXS_LINK_DEAD)
		return;
	if (conn->seal)
		kxs_rdma_handshake_conclude(conn);
	if (!list_empty(&conn->window->arrived) && !kxs_rdma_rx_process(conn))
		kxs_link_wake(link);
	kxs_rdma_window_refill(conn);
	kxs_rdma_transmit(conn);
	if (conn->features & KXS_WIRE_SLICES)
		kxs_rdma_post_reads(conn);
}

/* An idle queue pair never notices that its peer has died, so ask. */
static unsigned long rdma_tick(struct kxs_link *link)
{
	const struct kxs_heartbeat heartbeat = kxs_link_heartbeat(link);
	unsigned long interval = heartbeat.interval, now = jiffies, next;
	struct kxs_rdma_conn *conn = kxs_rdma_conn(link);

	kxs_rdma_window_tick(conn);
	if (conn->features & KXS_WIRE_SLICES) {
		kxs_rdma_fetcher_tick(conn);
		kxs_rdma_exposer_tick(conn);
	}
	/* A copy of paged output may have had to wait for memory. */
	if (link->sock->arena)
		kxs_link_wake(link);
	if (conn->acked != conn->taken) {
		conn->answer_due = true;
		kxs_link_wake(link);
	}
	if (!interval)
		return LONGEST_TICK;
	if (!conn->probing && time_after_eq(now, conn->last_heard + interval)) {
		conn->probing = true;
		conn->probe_deadline = now + heartbeat.timeout + 1;
		conn->ping_due = true;
		kxs_link_wake(link);
	}
	next = conn->probing ? conn->probe_deadline : conn->last_heard + interval;
	if (time_after(next, now))
		return min3(next - now, interval, (unsigned long)LONGEST_TICK);
	kxs_link_fail(link, KXS_CAUSE_PEER_SILENT, 0);
	return LONGEST_TICK;
}

static void rdma_describe(const struct kxs_link *link, struct kxs_peer_info *info)
{
	const struct kxs_rdma_conn *conn = kxs_rdma_conn(link);

	info->credit_stalls = conn->credit_stalls;
	if (link->state != KXS_LINK_UP)
		return;
	info->on_rdma = true;
	info->tx_credits = conn->credits;
	info->rx_credits = kxs_rdma_peer_credits(conn->window);
}

const struct kxs_transport kxs_rdma_transport = {
	.link_size	= sizeof(struct kxs_rdma_conn),
	.link_bytes	= KXS_RDMA_LINK_BYTES,
	.seal_bytes	= KXS_CHUNK_MIN + SZ_2K,
	.slice_bytes	= KXS_SLICE_LINK_BYTES,
	.seals		= true,
	.open		= kxs_rdma_open,
	.release	= kxs_rdma_release,
	.listen		= kxs_rdma_listen,
	.unlisten	= kxs_rdma_unlisten,
	.resolved	= kxs_link_schedule,
	.advance	= kxs_rdma_advance,
	.destroy	= rdma_destroy,
	.poll		= kxs_rdma_poll,
	.busy_poll	= kxs_rdma_busy_poll,
	.kick		= rdma_kick,
	.tick		= rdma_tick,
	.inquire	= kxs_rdma_inquire,
	.describe	= rdma_describe,
};
