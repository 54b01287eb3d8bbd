// SPDX-License-Identifier: GPL-2.0
/* A socket's life. */

#include <linux/nsproxy.h>
#include <linux/pid.h>
#include <linux/slab.h>
#include <linux/xarray.h>
#include <net/net_namespace.h>

#include "core/context.h"
#include "core/event.h"
#include "core/pattern.h"
#include "core/session.h"
#include "core/transport.h"

static DEFINE_XARRAY_ALLOC1(sockets);
static DECLARE_WAIT_QUEUE_HEAD(sockets_gone);
static u32 next_socket_id;

static void socket_init(struct kxs_socket *sock, const struct kxs_pattern *pattern)
{
	spin_lock_init(&sock->lock);
	mutex_init(&sock->setup);
	init_waitqueue_head(&sock->wait);
	INIT_LIST_HEAD(&sock->pipes);
	INIT_LIST_HEAD(&sock->readable);
	INIT_LIST_HEAD(&sock->writable);
	INIT_LIST_HEAD(&sock->behind);
	INIT_LIST_HEAD(&sock->stuck);
	INIT_LIST_HEAD(&sock->waiting);
	INIT_LIST_HEAD(&sock->filling);
	INIT_LIST_HEAD(&sock->starved);
	INIT_LIST_HEAD(&sock->preferred);
	INIT_LIST_HEAD(&sock->passed_over);
	INIT_LIST_HEAD(&sock->donors);
	INIT_LIST_HEAD(&sock->suspended);
	INIT_LIST_HEAD(&sock->spent_pipes);
	INIT_LIST_HEAD(&sock->woken_links);
	INIT_LIST_HEAD(&sock->endpoints);
	sock->events_end = &sock->events;
	ida_init(&sock->endpoint_ids);
	timer_setup(&sock->memory_timer, kxs_memory_timer, 0);
	timer_setup(&sock->session_timer, kxs_session_timer, 0);
	INIT_WORK(&sock->resume_work, kxs_socket_resume_work);
	INIT_DELAYED_WORK(&sock->recall_work, kxs_socket_recall_work);
	kxs_hand_off_init(&sock->hand_off);
	sock->next_stall_check = jiffies;
	kref_init(&sock->refs);
	kxs_options_init(&sock->options);
	sock->pattern = pattern;
	sock->type = pattern->type;
	sock->peer_types = pattern->peers;
	sock->has_tx_ring = pattern->flags & KXS_PATTERN_TX_RING;
	sock->net = get_net(current->nsproxy->net_ns);
	sock->pid = get_pid(task_tgid(current));
	get_task_comm(sock->comm, current->group_leader);

	/* A message that could never fit the account is refused by its header. */
	sock->max_bytes = min3((unsigned long)READ_ONCE(kxs_max_message_bytes),
			       kxs_account_allowance(&sock->pool->account) / 4 * 3,
			       (unsigned long)KXS_PART_LEN - KXS_ENVELOPE_BYTES);
	sock->max_parts = clamp(READ_ONCE(kxs_max_message_parts), 1U, KXS_PART_LEN / 8);
}

static void socket_free(struct kref *refs)
{
	struct kxs_socket *sock = container_of(refs, struct kxs_socket, refs);
	struct kxs_context *context = sock->context;
	struct kxs_pool *pool = sock->pool;
	struct kxs_pipe *pipe;
	u32 id = sock->id;

	if (context)
		kxs_context_remove(context, sock);
	cancel_delayed_work_sync(&sock->recall_work);
	/* With no link left, only a timer can start the work, and neither can start a timer. */
	timer_delete_sync(&sock->session_timer);
	timer_delete_sync(&sock->memory_timer);
	cancel_work_sync(&sock->resume_work);
	kxs_hand_off_destroy(&sock->hand_off);
	if (sock->pattern->destroy)
		sock->pattern->destroy(sock);
	while ((pipe = kxs_pipe_from(sock, 0)))
		kxs_pipe_free(pipe);
	kxs_fanout_destroy(sock);
	kfree(sock->options.allowed.list);
	kfree(sock->options.bind_allowed.list);
	kxs_pool_free(pool, KXS_MEMORY_SOCKETS, sock->options.allowed_keys.keys,
		      sock->options.allowed_keys.len);
	memzero_explicit(&sock->options, sizeof(sock->options));
	if (sock->eventfd)
		eventfd_ctx_put(sock->eventfd);
	ida_destroy(&sock->endpoint_ids);
	put_pid(sock->pid);
	put_net(sock->net);
	kxs_pool_free(pool, KXS_MEMORY_SOCKETS, sock->scratch, KXS_RING_MESSAGE_MAX);
	if (id)
		xa_erase(&sockets, id);
	kxs_pool_free(pool, KXS_MEMORY_SOCKETS, sock, sizeof(*sock) + sock->pattern->socket_size);
	kxs_account_return(&pool->account, KXS_QUOTA_SOCKETS);
	kxs_pool_destroy(pool);
	if (context)
		kxs_context_put(context);
	kxs_count(KXS_COUNT_SOCKETS, -1);
	wake_up(&sockets_gone);
}

void kxs_socket_put(struct kxs_socket *sock)
{
	kref_put(&sock->refs, socket_free);
}

static struct kxs_socket *socket_alloc(const struct kxs_pattern *pattern)
{
	struct kxs_pool *pool = kxs_pool_create();
	struct kxs_socket *sock;
	int err = -EDQUOT;

	if (IS_ERR(pool))
		return ERR_CAST(pool);
	if (!kxs_account_take(&pool->account, KXS_QUOTA_SOCKETS))
		goto destroy_pool;
	sock = kxs_pool_alloc(pool, KXS_MEMORY_SOCKETS, sizeof(*sock) + pattern->socket_size,
			      GFP_KERNEL | __GFP_ZERO);
	if (sock) {
		sock->pool = pool;
		socket_init(sock, pattern);
		kxs_count(KXS_COUNT_SOCKETS, 1);
		return sock;
	}
	err = kxs_pool_error(pool);
	kxs_account_return(&pool->account, KXS_QUOTA_SOCKETS);
destroy_pool:
	kxs_pool_destroy(pool);
	return ERR_PTR(err);
}

/* The result must be closed before it is put. */
struct kxs_socket *kxs_socket_create(struct kxs_context *context, u32 type)
{
	const struct kxs_pattern *pattern = kxs_pattern_find(type);
	struct kxs_socket *sock;
	int err;

	if (!pattern)
		return ERR_PTR(-EINVAL);
	sock = socket_alloc(pattern);
	if (IS_ERR(sock))
		return sock;
	sock->scratch = kxs_pool_alloc(sock->pool, KXS_MEMORY_SOCKETS, KXS_RING_MESSAGE_MAX,
				       GFP_KERNEL);
	if (!sock->scratch ||
	    ((pattern->flags & KXS_PATTERN_FANS_OUT) && kxs_fanout_create(sock)) ||
	    (pattern->init && pattern->init(sock)))
		err = kxs_pool_error(sock->pool);
	else
		err = xa_alloc_cyclic(&sockets, &sock->id, sock, xa_limit_31b, &next_socket_id,
				      GFP_KERNEL);
	if (err >= 0)
		err = kxs_context_add(context, sock);
	if (err) {
		kxs_socket_put(sock);
		return ERR_PTR(err);
	}
	return sock;
}

/* The pattern no longer wants some messages: those in the receive ring are filtered again. */
void kxs_socket_refilter(struct kxs_socket *sock)
{
	kxs_socket_assert_locked(sock);
	sock->sfile_ops->refilter(sock, true);
}

/* A reference to the socket with the lowest ID from @id up, or NULL. */
struct kxs_socket *kxs_socket_next(u32 id)
{
	struct kxs_socket *sock;
	unsigned long index;

	xa_lock(&sockets);
	xa_for_each_start(&sockets, index, sock, id)
		if (kref_get_unless_zero(&sock->refs))
			break;
	xa_unlock(&sockets);
	return sock;
}

/*
 * Ends a socket that its file has marked closed and has left. The listeners
 * are gone on return, so their addresses are free; the output lingers.
 */
void kxs_socket_close(struct kxs_socket *sock)
{
	struct kxs_endpoint *ep;
	int linger;

	mutex_lock(&sock->setup);
	kxs_socket_lock(sock);
	linger = sock->options.linger;
	if (sock->orphan && (linger < 0 || linger > KXS_ORPHAN_MS))
		linger = KXS_ORPHAN_MS;
	sock->options.event_queue = 0;
	kxs_events_trim(sock, 0);
	list_for_each_entry(ep, &sock->endpoints, node)
		kxs_endpoint_stop(ep, linger);
	kxs_socket_unlock(sock);
	list_for_each_entry(ep, &sock->endpoints, node) {
		kxs_endpoint_unlisten(ep);
		cond_resched();
	}
	mutex_unlock(&sock->setup);

	atomic_dec(&sock->context->open_sockets);
	kxs_context_unbusy(sock->context);
}

/* For module exit, when only orphans are left. */
void kxs_sockets_abort(void)
{
	struct kxs_endpoint *ep;
	struct kxs_socket *sock;
	struct kxs_link *link;
	u32 id = 0;

	while ((sock = kxs_socket_next(id + 1))) {
		id = sock->id;
		mutex_lock(&sock->setup);
		kxs_socket_lock(sock);
		list_for_each_entry(ep, &sock->endpoints, node) {
			kxs_endpoint_stop(ep, 0);
			list_for_each_entry(link, &ep->links, node)
				kxs_link_fail(link, KXS_CAUSE_CLOSED, 0);
		}
		kxs_socket_unlock(sock);
		mutex_unlock(&sock->setup);
		kxs_socket_put(sock);
	}
	wait_event(sockets_gone, xa_empty(&sockets));
}
