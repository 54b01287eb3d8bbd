// SPDX-License-Identifier: GPL-2.0
/* Workarounds for faults of ib_core, rdma_cm, rxe and siw. Documentation/quirks.md lists them. */

#include <linux/cpu.h>
#include <linux/kthread.h>
#include <linux/netdevice.h>
#include <linux/sched/task.h>
#include <linux/slab.h>
#include <rdma/ib_addr.h>
#include <rdma/ib_cache.h>

#include "transport/rdma/rdma.h"

#define RESOLVE_MS_MIN	250
#define RESOLVE_MS_MAX	2000
#define FIRST_PING	(HZ / 50)

/* Counts the answers to address queries, which ib_core gives one at a time. */
static atomic_long_t address_answers;

static bool is_rxe(const struct ib_device *device)
{
	return device->ops.driver_id == RDMA_DRIVER_RXE;
}

static bool is_siw(const struct ib_device *device)
{
	return device->ops.driver_id == RDMA_DRIVER_SIW;
}

/*
 * ib_core sends its ARP request before it listens for the answer, and never sends
 * another. A quick answer, or a late one, would cost the whole deadline, so an address
 * is asked for in rounds of doubling length. This starts one, with a fresh id.
 */
int kxs_quirk_next_resolve_ms(struct kxs_rdma_conn *conn)
{
	struct kxs_quirks *quirks = &conn->quirks;

	quirks->address_answer = 0;
	quirks->resolve_ms = clamp(2 * quirks->resolve_ms, RESOLVE_MS_MIN, RESOLVE_MS_MAX);
	return quirks->resolve_ms;
}

/*
 * On device removal, rdma_cm cancels a route query with no lock, and oopses if the id
 * is being destroyed. So a dial joins its device before it asks for a route: our own
 * removal runs first, and leaves rdma_cm no id that has joined.
 */
int kxs_quirk_address_answered(struct kxs_rdma_conn *conn, const struct rdma_cm_event *event)
{
	WRITE_ONCE(conn->quirks.address_answer, atomic_long_inc_return(&address_answers));
	return event->event == RDMA_CM_EVENT_ADDR_RESOLVED ? kxs_rdma_device_join(conn) : 0;
}

/*
 * rdma_cm holds no reference to an id while it answers an address query, so destroying
 * the id can free the mutex that the answering worker is still unlocking. Cancelling
 * waits for that worker. It searches all the host's queries, so it is left out once a
 * later answer shows that the worker has moved on.
 */
void kxs_quirk_end_address_query(struct kxs_rdma_conn *conn)
{
	long answer = READ_ONCE(conn->quirks.address_answer);

	if (!answer || answer == atomic_long_read_acquire(&address_answers))
		rdma_addr_cancel(&conn->id->route.addr.dev_addr);
}

/*
 * When rxe finds no route for a connection manager's message, it fails the queue
 * pair that all such messages share, and no program can connect on that device
 * again. So while an interface is down or an address has just gone, no message
 * is sent, and an id whose destruction would send one is deferred. This cannot help
 * where rxe fails that queue pair by itself as the interface goes down.
 */
#define RECHECK_JIFFIES	(HZ / 4)

struct deferred_id {
	struct list_head node;
	struct rdma_cm_id *id;
	bool device_removed;
};

static void release_due(struct work_struct *work);

static LIST_HEAD(deferred_ids);
static DEFINE_MUTEX(deferred_mutex);
static DECLARE_DELAYED_WORK(release_work, release_due);

bool kxs_quirk_cm_message_unsafe(const struct rdma_cm_id *id)
{
	const struct rdma_addr *addr = &id->route.addr;
	const struct net_device *netdev;
	bool has_gid, running;

	if (!id->device || !is_rxe(id->device) || !addr->dev_addr.sgid_attr)
		return false;
	rcu_read_lock();
	netdev = rdma_read_gid_attr_ndev_rcu(addr->dev_addr.sgid_attr);
	has_gid = !IS_ERR(netdev);
	running = has_gid && netif_running(netdev);
	rcu_read_unlock();
	/* Once its GID has gone too, a message fails harmlessly before it reaches rxe. */
	return has_gid && !(running && kxs_rdma_is_local(addr->dev_addr.net, &addr->src_addr));
}

static int deferred_handler(struct rdma_cm_id *id, struct rdma_cm_event *event)
{
	struct deferred_id *deferred = id->context;

	if (event->event == RDMA_CM_EVENT_DEVICE_REMOVAL) {
		WRITE_ONCE(deferred->device_removed, true);
		mod_delayed_work(kxs_link_wq, &release_work, 0);
	}
	return 0;
}

static void release(bool all)
{
	struct deferred_id *deferred, *next;

	mutex_lock(&deferred_mutex);
	list_for_each_entry_safe(deferred, next, &deferred_ids, node) {
		if (!all && !READ_ONCE(deferred->device_removed) &&
		    kxs_quirk_cm_message_unsafe(deferred->id))
			continue;
		rdma_destroy_id(deferred->id);
		list_del(&deferred->node);
		kfree(deferred);
	}
	if (!list_empty(&deferred_ids))
		queue_delayed_work(kxs_link_wq, &release_work, RECHECK_JIFFIES);
	mutex_unlock(&deferred_mutex);
}

static void release_due(struct work_struct *work)
{
	release(false);
}

/* Takes the connection's id, which has no queue pair any more, and destroys it in time. */
void kxs_quirk_destroy_id_later(struct kxs_rdma_conn *conn)
{
	struct rdma_cm_id *id = conn->id;
	struct deferred_id *deferred = NULL;

	/* An id holds its namespace, which must be free to go. */
	if (net_eq(conn->link.sock->net, &init_net))
		deferred = kzalloc(sizeof(*deferred), GFP_KERNEL);
	if (!deferred) {
		rdma_destroy_id(id);
		return;
	}
	rdma_lock_handler(id);
	deferred->id = id;
	deferred->device_removed = conn->device_removed;
	id->context = deferred;
	id->event_handler = deferred_handler;
	rdma_unlock_handler(id);

	mutex_lock(&deferred_mutex);
	list_add_tail(&deferred->node, &deferred_ids);
	queue_delayed_work(kxs_link_wq, &release_work, RECHECK_JIFFIES);
	mutex_unlock(&deferred_mutex);
}

static long run_pending_tasklets(void *unused)
{
	local_bh_disable();
	local_bh_enable();
	return 0;
}

/* Twice, since a tasklet that is still running on one CPU is put off on another. */
static void flush_tasklets(void)
{
	int pass, cpu;

	cpus_read_lock();
	for (pass = 0; pass < 2; pass++)
		for_each_online_cpu(cpu)
			work_on_cpu(cpu, run_pending_tasklets, NULL);
	cpus_read_unlock();
}

/* Linux 6.1's rxe frees a completion queue, with its tasklet, even if that has yet to run. */
void kxs_quirk_flush_notifications(const struct ib_cq *cq)
{
	if (RXE_NOTIFIES_BY_TASKLET && is_rxe(cq->device))
		flush_tasklets();
}

/*
 * When rxe retransmits, it runs a queued registration again, which fails the queue pair. It does
 * not start an invalidation until all before it has completed, so one in front prevents that.
 */
bool kxs_quirk_repeats_registration(const struct rdma_cm_id *id)
{
	return is_rxe(id->device);
}

/*
 * rxe takes a late acknowledgment of an earlier send for the end of the answer to a read. At that
 * answer's next packet it warns, reports success for what it has so far, and fails the queue pair.
 * An answer of one packet has no middle. So this has ib_core make a request of each scatter entry,
 * and returns the most that an entry may hold. Elsewhere it returns 0.
 */
u32 kxs_quirk_read_by_packet(struct kxs_rdma_conn *conn)
{
	if (!is_rxe(conn->id->device))
		return 0;
	conn->qp->max_read_sge = 1;
	return kxs_rdma_path_mtu(conn->id);
}

/* rxe also reports success for a read that the peer has answered wrongly, or only in part. */
bool kxs_quirk_read_may_fall_short(const struct rdma_cm_id *id)
{
	return is_rxe(id->device);
}

/* siw and erdma give a consumer's reject a status that rdma_cm's helper passes over. */
const void *kxs_quirk_reject_data(struct rdma_cm_id *id, struct rdma_cm_event *event, u8 *len)
{
	const void *data = rdma_consumer_reject_data(id, event, len);

	if (data || !kxs_rdma_is_iwarp(id))
		return data;
	*len = event->param.conn.private_data_len;
	return event->param.conn.private_data;
}

/*
 * siw lends the pages of an unsignalled send of a page or more to TCP, which reads them after
 * the completion. This gives the length from which every send must be signalled.
 */
u32 kxs_quirk_signal_from(const struct rdma_cm_id *id)
{
	return is_siw(id->device) ? PAGE_SIZE : U32_MAX;
}

/*
 * siw finishes the answer to a read even if the peer invalidates the key meanwhile. It runs this
 * side's own invalidation only after that answer.
 */
bool kxs_quirk_read_outlasts_key(const struct rdma_cm_id *id)
{
	return is_siw(id->device);
}

/* siw connects with TCP, and waits for minutes if nobody answers: that must hold no worker. */
bool kxs_quirk_connect_blocks(const struct rdma_cm_id *id)
{
	return is_siw(id->device);
}

/* Blocks the link's work. @connect must unblock it. */
int kxs_quirk_connect_in_thread(struct kxs_rdma_conn *conn, int (*connect)(void *conn))
{
	struct task_struct *thread = kthread_create(connect, conn, "kxs-dial");

	if (IS_ERR(thread))
		return PTR_ERR(thread);
	conn->quirks.connect_thread = get_task_struct(thread);
	kxs_socket_lock(conn->link.sock);
	kxs_link_block(&conn->link);
	kxs_socket_unlock(conn->link.sock);
	wake_up_process(thread);
	return 0;
}

static void hello_unanswered(struct timer_list *timer)
{
	struct kxs_rdma_conn *conn = container_of(timer, struct kxs_rdma_conn, quirks.hello_timer);

	kxs_socket_lock(conn->link.sock);
	if (conn->link.state == KXS_LINK_DIALLING) {
		conn->ping_due = true;
		kxs_link_wake(&conn->link);
		conn->quirks.hello_interval *= 4;
		mod_timer(timer, jiffies + conn->quirks.hello_interval);
	}
	kxs_socket_unlock(conn->link.sock);
}

/*
 * A listener on siw overlooks a record that comes while it is still accepting,
 * until another follows. So a dialler follows an unanswered HELLO with PINGs.
 */
void kxs_quirk_follow_hello(struct kxs_rdma_conn *conn)
{
	if (conn->link.incoming || !kxs_rdma_is_iwarp(conn->id))
		return;
	conn->quirks.hello_interval = FIRST_PING;
	timer_setup(&conn->quirks.hello_timer, hello_unanswered, 0);
	mod_timer(&conn->quirks.hello_timer, jiffies + FIRST_PING);
}

void kxs_quirks_stop(struct kxs_rdma_conn *conn)
{
	struct kxs_quirks *quirks = &conn->quirks;

	if (quirks->connect_thread) {
		kthread_stop(quirks->connect_thread);
		put_task_struct(quirks->connect_thread);
	}
	if (conn->id && !conn->link.incoming)
		kxs_quirk_end_address_query(conn);
	if (quirks->hello_interval)
		timer_delete_sync(&quirks->hello_timer);
}

void kxs_quirks_exit(void)
{
	release(true);
	cancel_delayed_work_sync(&release_work);
}
