// SPDX-License-Identifier: GPL-2.0
/*
 * A connection's completion queue. It works as an IB_POLL_SOFTIRQ queue does,
 * with one difference, for which the core's helpers have no hook: if a call is
 * asleep on the socket, that task is woken to do the polling. It would be woken
 * next anyway, and a provider that notifies from a worker would otherwise cost
 * a switch to ksoftirqd for every message.
 */

#include "transport/rdma/seal.h"

#define COMPLETION_COST	4000
#define POLL_BATCH	8
#define SEALED_BATCH	3
#define DRAIN_POLL_MS	20
#define UNARMED_NS	NSEC_PER_MSEC

/* Runs completions, and adds to @cost. Returns true if it has emptied the queue. */
static bool process(struct kxs_rdma_conn *conn, int *cost)
{
	struct ib_wc wcs[POLL_BATCH] __uninitialized;
	int batch = conn->seal ? SEALED_BATCH : POLL_BATCH, count, i;

	do {
		count = ib_poll_cq(conn->cq, batch, wcs);
		if (count <= 0)
			return true;
		if (conn->seal)
			*cost += kxs_rdma_open_records(conn, wcs, count);
		kxs_socket_lock(conn->link.sock);
		/* A provider may report an error that belongs to no request. */
		for (i = 0; i < count; i++)
			if (wcs[i].wr_cqe)
				wcs[i].wr_cqe->done(conn->cq, &wcs[i]);
		*cost += count * COMPLETION_COST + kxs_socket_unlock_counting(conn->link.sock);
	} while (count == batch && *cost < KXS_BUDGET);
	return count < batch;
}

static void arm(struct kxs_rdma_conn *conn)
{
	if (!conn->unarmed &&
	    ib_req_notify_cq(conn->cq, IB_CQ_NEXT_COMP | IB_CQ_REPORT_MISSED_EVENTS) > 0)
		irq_poll_sched(&conn->poller);
}

static int poll_in_softirq(struct irq_poll *poller, int budget)
{
	struct kxs_rdma_conn *conn = container_of(poller, struct kxs_rdma_conn, poller);
	int cost = 0;
	bool emptied;

	spin_lock(&conn->poll_lock);
	/* Only a poller that stays scheduled can end the softirq's round. */
	emptied = process(conn, &cost) && cost < KXS_BUDGET;
	if (emptied) {
		irq_poll_complete(poller);
		arm(conn);
	}
	spin_unlock(&conn->poll_lock);
	return emptied ? kxs_poll_work(cost) : budget;
}

static void poll_locked(struct kxs_rdma_conn *conn)
{
	int cost = 0;

	if (process(conn, &cost))
		arm(conn);
	else
		irq_poll_sched(&conn->poller);
}

void kxs_rdma_poll(struct kxs_link *link)
{
	struct kxs_rdma_conn *conn = kxs_rdma_conn(link);

	spin_lock_bh(&conn->poll_lock);
	if (conn->polling)
		poll_locked(conn);
	spin_unlock_bh(&conn->poll_lock);
}

/* A poller that has found its message is likely to be back soon. The timer is for if it is not. */
void kxs_rdma_busy_poll(struct kxs_link *link, bool again)
{
	struct kxs_rdma_conn *conn = kxs_rdma_conn(link);

	if (!again && !READ_ONCE(conn->unarmed))
		return;
	spin_lock_bh(&conn->poll_lock);
	if (conn->polling) {
		if (again && !hrtimer_is_queued(&conn->arm_timer))
			hrtimer_start(&conn->arm_timer, UNARMED_NS, HRTIMER_MODE_REL_SOFT);
		WRITE_ONCE(conn->unarmed, again);
		poll_locked(conn);
	}
	spin_unlock_bh(&conn->poll_lock);
}

static enum hrtimer_restart arm_again(struct hrtimer *timer)
{
	kxs_rdma_busy_poll(&container_of(timer, struct kxs_rdma_conn, arm_timer)->link, false);
	return HRTIMER_NORESTART;
}

/* May run in interrupt context. */
static void notified(struct ib_cq *cq, void *context)
{
	struct kxs_rdma_conn *conn = context;

	if (READ_ONCE(conn->link.state) != KXS_LINK_UP || !kxs_link_hand_off(&conn->link))
		irq_poll_sched(&conn->poller);
}

int kxs_rdma_cq_create(struct kxs_rdma_conn *conn, int entries)
{
	static atomic_t next_vector;
	struct ib_device *device = conn->id->device;
	int node = ibdev_to_node(device);
	u32 node_cpus = node == NUMA_NO_NODE ? 0 : cpumask_weight(cpumask_of_node(node));
	u32 vectors = kxs_vectors_to_use(device->num_comp_vectors, num_online_cpus(), node_cpus);
	const struct ib_cq_init_attr attr = {
		.cqe = entries,
		.comp_vector = (u32)atomic_inc_return(&next_vector) % vectors,
	};
	struct ib_cq *cq = ib_create_cq(device, notified, NULL, conn, &attr);

	if (IS_ERR(cq))
		return PTR_ERR(cq);
	spin_lock_init(&conn->poll_lock);
	init_completion(&conn->flushed);
	hrtimer_setup(&conn->arm_timer, arm_again, CLOCK_MONOTONIC, HRTIMER_MODE_REL_SOFT);
	irq_poll_init(&conn->poller, KXS_POLL_WEIGHT, poll_in_softirq);
	conn->cq = cq;
	conn->polling = true;
	return min(ib_req_notify_cq(cq, IB_CQ_NEXT_COMP), 0);
}

/*
 * Brings in all that has completed. ib_drain_qp() is only for a queue from ib_alloc_cq():
 * after a fatal error, mlx5's would wait for ever on this one.
 */
void kxs_rdma_drain(struct kxs_rdma_conn *conn)
{
	struct ib_qp_attr attr = { .qp_state = IB_QPS_ERR };
	u32 waited_ms = 0;

	ib_modify_qp(conn->qp, &attr, IB_QP_STATE);
	kxs_rdma_poll(&conn->link);
	while (!kxs_drain_is_over(READ_ONCE(conn->window->nr_posted), waited_ms)) {
		wait_for_completion_timeout(&conn->flushed, msecs_to_jiffies(DRAIN_POLL_MS));
		waited_ms += DRAIN_POLL_MS;
		kxs_rdma_poll(&conn->link);
	}
}

/* No completion runs after this. The queue pair may go next, and then the queue. */
void kxs_rdma_cq_stop(struct kxs_rdma_conn *conn)
{
	irq_poll_disable(&conn->poller);
	/* This also waits for a softirq that has completed the poller but is not out yet. */
	spin_lock_bh(&conn->poll_lock);
	conn->polling = false;
	spin_unlock_bh(&conn->poll_lock);
	hrtimer_cancel(&conn->arm_timer);
}

void kxs_rdma_cq_destroy(struct kxs_rdma_conn *conn)
{
	kxs_quirk_flush_notifications(conn->cq);
	ib_destroy_cq(conn->cq);
}
