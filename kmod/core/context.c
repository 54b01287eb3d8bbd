// SPDX-License-Identifier: GPL-2.0
/* Contexts: the sockets that end together, and share inproc names and a bridge. */

#include <linux/slab.h>

#include "core/arena.h"
#include "core/bridge.h"
#include "core/context.h"
#include "core/endpoint.h"

#define DEFAULT_MAX_SOCKETS	512
#define ENDPOINT_COST		2000

struct kxs_context *kxs_context_create(void)
{
	struct kxs_context *context = kzalloc(sizeof(*context), GFP_KERNEL_ACCOUNT);
	int err;

	if (!context)
		return ERR_PTR(-ENOMEM);
	err = kxs_account_open(&context->account);
	if (err)
		goto free;
	if (!kxs_account_take(&context->account, KXS_QUOTA_SOCKETS)) {
		err = -EDQUOT;
		goto close_account;
	}
	kref_init(&context->refs);
	mutex_init(&context->mutex);
	INIT_LIST_HEAD(&context->sockets);
	context->max_sockets = DEFAULT_MAX_SOCKETS;
	spin_lock_init(&context->lock);
	INIT_LIST_HEAD(&context->orders);
	init_waitqueue_head(&context->wait);
	kxs_count(KXS_COUNT_CONTEXTS, 1);
	return context;

close_account:
	kxs_account_close(&context->account);
free:
	kfree(context);
	return ERR_PTR(err);
}

static void context_free(struct kref *refs)
{
	struct kxs_context *context = container_of(refs, struct kxs_context, refs);

	kxs_bridge_free_orders(context);
	if (context->arena)
		kxs_arena_put(context->arena);
	kxs_account_return(&context->account, KXS_QUOTA_SOCKETS);
	kxs_account_close(&context->account);
	kxs_count(KXS_COUNT_CONTEXTS, -1);
	kfree(context);
}

void kxs_context_put(struct kxs_context *context)
{
	kref_put(&context->refs, context_free);
}

/* As in Crossroads, it is accepted but has no effect once there has been a socket. */
int kxs_context_set_max_sockets(struct kxs_context *context, int max_sockets)
{
	if (max_sockets < 0)
		return -EINVAL;
	mutex_lock(&context->mutex);
	if (!context->has_had_socket)
		context->max_sockets = max_sockets;
	mutex_unlock(&context->mutex);
	return 0;
}

/* Makes it if there is none. It lasts as long as the context. */
struct kxs_arena *kxs_context_need_arena(struct kxs_context *context)
{
	struct kxs_arena *arena;

	mutex_lock(&context->mutex);
	arena = context->arena;
	if (!arena && !context->ended) {
		arena = kxs_arena_create();
		/* Pairs with kxs_context_arena(). */
		smp_store_release(&context->arena, arena);
	}
	mutex_unlock(&context->mutex);
	return arena;
}

/* The one to close, or NULL. None is made after this. */
struct kxs_arena *kxs_context_last_arena(struct kxs_context *context)
{
	mutex_lock(&context->mutex);
	context->ended = true;
	mutex_unlock(&context->mutex);
	return context->arena;
}

int kxs_context_add(struct kxs_context *context, struct kxs_socket *sock)
{
	int err = 0;

	mutex_lock(&context->mutex);
	if (context->terminating) {
		err = -KXS_ETERM;
	} else if (atomic_read(&context->open_sockets) >= context->max_sockets) {
		err = -EMFILE;
	} else {
		context->has_had_socket = true;
		atomic_inc(&context->open_sockets);
		atomic_inc(&context->busy);
		kref_get(&context->refs);
		sock->context = context;
		list_add_tail(&sock->context_node, &context->sockets);
	}
	mutex_unlock(&context->mutex);
	return err;
}

void kxs_context_remove(struct kxs_context *context, struct kxs_socket *sock)
{
	mutex_lock(&context->mutex);
	list_del(&sock->context_node);
	mutex_unlock(&context->mutex);
}

void kxs_context_unbusy(struct kxs_context *context)
{
	if (atomic_dec_and_test(&context->busy))
		wake_up_interruptible_poll(&context->wait, KXS_WAKE_STATE);
}

/* Puts @previous, which is NULL at first, and returns a reference to the next socket or NULL. */
static struct kxs_socket *next_socket(struct kxs_context *context, struct kxs_socket *previous)
{
	struct kxs_socket *sock = list_prepare_entry(previous, &context->sockets, context_node);
	struct kxs_socket *next = NULL;

	mutex_lock(&context->mutex);
	list_for_each_entry_continue(sock, &context->sockets, context_node) {
		if (kref_get_unless_zero(&sock->refs)) {
			next = sock;
			break;
		}
	}
	mutex_unlock(&context->mutex);
	if (previous)
		kxs_socket_put(previous);
	return next;
}

/* Calls @visit with both of each socket's locks, so that it may yield the inner one. */
static void visit_sockets(struct kxs_context *context, void (*visit)(struct kxs_socket *sock))
{
	struct kxs_socket *sock = NULL;

	while ((sock = next_socket(context, sock))) {
		mutex_lock(&sock->setup);
		kxs_socket_lock(sock);
		visit(sock);
		kxs_socket_unlock(sock);
		mutex_unlock(&sock->setup);
	}
}

static void terminate(struct kxs_socket *sock)
{
	struct kxs_endpoint *ep;

	sock->terminating = true;
	kxs_socket_changed(sock);
	sock->wake |= KXS_WAKE_ALL;
	list_for_each_entry(ep, &sock->endpoints, node) {
		kxs_endpoint_stop_waiting(ep);
		kxs_spend_or_yield(sock, ENDPOINT_COST);
	}
}

void kxs_context_stop(struct kxs_context *context)
{
	mutex_lock(&context->mutex);
	WRITE_ONCE(context->terminating, true);
	mutex_unlock(&context->mutex);
	visit_sockets(context, terminate);
}

int kxs_context_terminate(struct kxs_context *context)
{
	kxs_context_stop(context);

	if (wait_event_interruptible(context->wait, !atomic_read(&context->busy)))
		return -ERESTARTNOHAND;
	return 0;
}

static void cut_linger_short(struct kxs_socket *sock)
{
	struct kxs_endpoint *ep;

	list_for_each_entry(ep, &sock->endpoints, node)
		if (ep->stopped)
			kxs_endpoint_stop(ep, KXS_ORPHAN_MS);
}

/* The file has gone, so nobody waits for what still lingers. */
void kxs_context_release(struct kxs_context *context)
{
	WRITE_ONCE(context->orphaned, true);
	visit_sockets(context, cut_linger_short);
	kxs_context_put(context);
}
