// SPDX-License-Identifier: GPL-2.0
/*
 * A connection's queue pair. rdma_cm usually moves it through its states, but then an
 * accepted one gets the traffic class of the dialler's request. So a listener that has
 * KXS_TOS moves its own.
 */

#include <rdma/ib_addr.h>
#include <rdma/ib_cache.h>

#include "transport/rdma/slice.h"

static bool is_roce(const struct rdma_cm_id *id)
{
	return rdma_protocol_roce(id->device, id->port_num);
}

/* A key works on any queue pair of its protection domain, and keys are easy to guess. */
static int choose_pd(struct kxs_rdma_conn *conn)
{
	struct ib_pd *pd = conn->reads_in ? ib_alloc_pd(conn->id->device, 0) : conn->pd;

	conn->pd = IS_ERR(pd) ? NULL : pd;
	return PTR_ERR_OR_ZERO(pd);
}

/* What it has made by the time it fails is left to the teardown. */
int kxs_rdma_qp_create(struct kxs_rdma_conn *conn)
{
	struct rdma_cm_id *id = conn->id;
	const struct ib_device_attr *limits = &id->device->attrs;
	/* It needs no event handler: a failure flushes its receives, and that ends the link. */
	struct ib_qp_init_attr attr = {
		.qp_type = IB_QPT_RC,
		.sq_sig_type = IB_SIGNAL_REQ_WR,
		.port_num = id->port_num,
		.cap = {
			.max_send_wr = KXS_RDMA_REQUESTS,
			.max_recv_wr = KXS_RDMA_REQUESTS,
			.max_send_sge = min_t(u32, 1 + KXS_SEND_SPANS, limits->max_send_sge),
			.max_recv_sge = min_t(u32, KXS_RECV_CHUNKS, limits->max_recv_sge),
			.max_inline_data = kxs_inline_bytes(id->device->ops.driver_id,
							    limits->max_send_sge),
		},
	};
	struct ib_qp *qp;
	int err;

	/* A record's header and its data are two pieces. */
	if (attr.cap.max_send_sge < 2)
		return -EOPNOTSUPP;
	conn->max_send_spans = attr.cap.max_send_sge - 1;
	/* A sealed record is opened in one piece. */
	conn->max_recv_chunks = conn->seal ? 1 : attr.cap.max_recv_sge;
	conn->max_inline = attr.cap.max_inline_data;
	WRITE_ONCE(conn->link.sock->pool->node, ibdev_to_node(id->device));
	if (conn->reads_out) {
		/* ib_core adds at least one request for each read. */
		attr.cap.max_send_wr += KXS_EXPOSE_REQUESTS + KXS_READ_REQUESTS - KXS_READS;
		attr.cap.max_rdma_ctxs = KXS_READS;
	}
	err = kxs_rdma_device_join(conn) ?: choose_pd(conn) ?:
	      kxs_rdma_cq_create(conn, attr.cap.max_send_wr + attr.cap.max_rdma_ctxs +
				       attr.cap.max_recv_wr);
	if (err)
		return err;
	attr.send_cq = conn->cq;
	attr.recv_cq = conn->cq;
	if (!conn->link.incoming || conn->link.ep->options.tos < 0 || !is_roce(id)) {
		err = rdma_create_qp(id, conn->pd, &attr);
		conn->qp = id->qp;
		return err;
	}
	qp = ib_create_qp(conn->pd, &attr);
	if (IS_ERR(qp))
		return PTR_ERR(qp);
	conn->qp = qp;
	return kxs_rdma_qp_move(conn, IB_QPS_INIT);
}

/* Does nothing for a queue pair that rdma_cm moves. */
int kxs_rdma_qp_move(struct kxs_rdma_conn *conn, enum ib_qp_state state)
{
	struct ib_qp_attr attr = { .qp_state = state };
	int err, mask;

	if (conn->id->qp)
		return 0;
	err = rdma_init_qp_attr(conn->id, &attr, &mask);
	if (err)
		return err;
	attr.max_rd_atomic = conn->reads_out;
	attr.max_dest_rd_atomic = conn->reads_in;
	rdma_ah_retrieve_grh(&attr.ah_attr)->traffic_class = conn->link.ep->options.tos;
	return ib_modify_qp(conn->qp, &attr, mask);
}

void kxs_rdma_qp_destroy(struct kxs_rdma_conn *conn)
{
	if (conn->id->qp)
		rdma_destroy_qp(conn->id);
	else
		ib_destroy_qp(conn->qp);
}

/* On RoCE the dialler's own port decides the path's MTU. These two give 0 elsewhere. */
u32 kxs_rdma_path_mtu(const struct rdma_cm_id *id)
{
	return is_roce(id) ? max(ib_mtu_enum_to_int(id->route.path_rec->mtu), 0) : 0;
}

u32 kxs_rdma_port_mtu(const struct rdma_cm_id *id)
{
	const struct ib_gid_attr *gid = id->route.addr.dev_addr.sgid_attr;
	const struct net_device *netdev;
	int mtu = 0;

	if (!is_roce(id) || !gid)
		return 0;
	rcu_read_lock();
	netdev = rdma_read_gid_attr_ndev_rcu(gid);
	if (!IS_ERR(netdev))
		mtu = ib_mtu_enum_to_int(iboe_get_mtu(READ_ONCE(netdev->mtu)));
	rcu_read_unlock();
	return max(mtu, 0);
}

/* A dialler that knows this cause dials again at once, with the MTU in its code. */
void kxs_rdma_mtu_reason(const struct rdma_cm_id *id, struct kxs_reason *reason)
{
	*reason = (struct kxs_reason){
		.cause = KXS_CAUSE_MTU,
		.code = kxs_rdma_port_mtu(id),
		.retry_ms = 1,
	};
	reason->data_len = scnprintf((char *)reason->data, KXS_REFUSAL_MAX,
				     "RDMA MTU %u at the dialler, %u at the listener",
				     kxs_rdma_path_mtu(id), reason->code);
}

/* Under the socket's lock, before a connect. */
void kxs_rdma_adopt_mtu(struct kxs_rdma_conn *conn)
{
	const struct kxs_reason *last = kxs_link_last_failure(&conn->link);

	if (last->cause == KXS_CAUSE_MTU && last->code < kxs_rdma_path_mtu(conn->id))
		conn->id->route.path_rec->mtu = ib_mtu_int_to_enum(last->code);
}
