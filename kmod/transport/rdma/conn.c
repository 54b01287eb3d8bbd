// SPDX-License-Identifier: GPL-2.0
/* A connection's queue pair, its heartbeat and its teardown. */

#include "transport/rdma/rdma.h"

/* ib_drain_qp() needs a slot of its own in each work queue. */
#define SEND_DEPTH	(KXS_SEND_SLOTS + 1)
#define RECV_DEPTH	(KXS_LARGE_WINDOW + 1)

#define LONGEST_TICK	(5 * HZ)
#define FIRST_NUDGE	(HZ / 50)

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

/*
 * A listener on siw overlooks a record that comes while it is still accepting,
 * until another follows. So an unanswered HELLO is followed by PINGs.
 */
void kxs_rdma_nudge_later(struct kxs_rdma_conn *conn)
{
	conn->nudge_after = conn->nudge_after ? 4 * conn->nudge_after : FIRST_NUDGE;
	mod_timer(&conn->nudge_timer, jiffies + conn->nudge_after);
}

static void nudge(struct timer_list *timer)
{
	struct kxs_rdma_conn *conn = container_of(timer, struct kxs_rdma_conn, nudge_timer);

	kxs_socket_lock(conn->link.sock);
	if (conn->link.state == KXS_LINK_DIALLING) {
		conn->ping_due = true;
		kxs_link_wake(&conn->link);
		kxs_rdma_nudge_later(conn);
	}
	kxs_socket_unlock(conn->link.sock);
}

/*
 * What it has made by the time it fails is left to the teardown. The queue pair
 * needs no event handler: a failure flushes its receives, and that ends the link.
 */
int kxs_rdma_create_qp(struct kxs_rdma_conn *conn)
{
	struct ib_device *device = conn->id->device;
	struct ib_qp_init_attr attr = {
		.qp_type = IB_QPT_RC,
		.sq_sig_type = IB_SIGNAL_REQ_WR,
		.cap = {
			.max_send_wr = SEND_DEPTH,
			.max_recv_wr = RECV_DEPTH,
			.max_send_sge = min_t(u32, 1 + KXS_SEND_SPANS, device->attrs.max_send_sge),
			.max_recv_sge = 1,
		},
	};
	int err;

	timer_setup(&conn->nudge_timer, nudge, 0);
	/* A record's header and its data are two pieces. */
	if (attr.cap.max_send_sge < 2)
		return -EOPNOTSUPP;
	err = kxs_rdma_device_join(conn) ?: kxs_rdma_cq_create(conn, SEND_DEPTH + RECV_DEPTH);
	if (err)
		return err;
	attr.send_cq = conn->cq;
	attr.recv_cq = conn->cq;
	err = rdma_create_qp(conn->id, conn->pd, &attr);
	if (err)
		return err;
	conn->qp = conn->id->qp;
	return kxs_rdma_tx_create(conn) ?: kxs_rdma_rx_create(conn);
}

/* Works from any half-built state. The link is dead, so nothing posts any more. */
static void rdma_destroy(struct kxs_link *link)
{
	struct kxs_rdma_conn *conn = kxs_rdma_conn(link);
	bool silent = conn->phase >= KXS_RDMA_REQUESTED && kxs_rdma_must_keep_silent(conn->id);

	if (conn->id && !link->incoming)
		kxs_rdma_end_address_query(conn);
	if (conn->phase == KXS_RDMA_REQUESTED && !silent)
		kxs_rdma_reject(conn->id, link->sock, &link->reason);
	if (conn->phase >= KXS_RDMA_CONNECTING && !silent)
		rdma_disconnect(conn->id);
	/* Only an established connection has sent, or has input that must not be lost. */
	if (conn->phase == KXS_RDMA_ESTABLISHED) {
		timer_delete_sync(&conn->nudge_timer);
		kxs_rdma_drain(conn);
		kxs_socket_lock(link->sock);
		kxs_rdma_rx_process(conn);
		/* After a goodbye, from either side, the link has no pipe. */
		if (link->pipe && !kxs_rdma_data_arrived(conn))
			link->sock->output_in_doubt = true;
		kxs_socket_unlock(link->sock);
	}
	if (conn->cq)
		kxs_rdma_cq_stop(conn);
	if (conn->qp)
		rdma_destroy_qp(conn->id);
	if (conn->cq)
		kxs_rdma_cq_destroy(conn);
	if (silent)
		kxs_rdma_park(conn);
	else if (conn->id)
		rdma_destroy_id(conn->id);
	kxs_rdma_end_turn(conn);
	kxs_rdma_rx_destroy(conn);
	kxs_rdma_tx_destroy(conn);
	kxs_rdma_device_leave(conn);
}

static void rdma_kick(struct kxs_link *link)
{
	struct kxs_rdma_conn *conn = kxs_rdma_conn(link);

	if (conn->phase != KXS_RDMA_ESTABLISHED || link->state == KXS_LINK_DEAD)
		return;
	kxs_rdma_rx_process(conn);
	kxs_rdma_rx_refill(conn);
	kxs_rdma_transmit(conn);
}

/* An idle queue pair never notices that its peer has died, so ask. */
static unsigned long rdma_tick(struct kxs_link *link)
{
	const struct kxs_endpoint_options *options = &link->ep->options;
	unsigned long interval = msecs_to_jiffies(options->heartbeat_ivl), now = jiffies, next;
	struct kxs_rdma_conn *conn = kxs_rdma_conn(link);

	kxs_rdma_rx_tick(conn);
	if (!interval)
		return LONGEST_TICK;
	if (!conn->probing && time_after_eq(now, conn->last_heard + interval)) {
		conn->probing = true;
		conn->probe_deadline = now + msecs_to_jiffies(options->heartbeat_timeout) + 1;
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
	info->tx_credits = conn->credits;
	info->rx_credits = kxs_rdma_rx_peer_credits(conn);
}

const struct kxs_transport kxs_rdma_transport = {
	.link_size	= sizeof(struct kxs_rdma_conn),
	.check		= kxs_rdma_check,
	.listen		= kxs_rdma_listen,
	.unlisten	= kxs_rdma_unlisten,
	.advance	= kxs_rdma_advance,
	.destroy	= rdma_destroy,
	.poll		= kxs_rdma_poll,
	.kick		= rdma_kick,
	.tick		= rdma_tick,
	.acknowledged	= kxs_rdma_acknowledged,
	.describe	= rdma_describe,
};
