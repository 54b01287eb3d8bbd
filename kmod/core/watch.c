// SPDX-License-Identifier: GPL-2.0

#include <linux/slab.h>

#include "core/pipe.h"
#include "core/transport.h"
#include "core/watch.h"

#define NOTICE_COST	1000

struct queued_notice {
	struct list_head node;
	struct kxs_notice notice;
};

static struct kxs_notice *add(struct kxs_watch *watch)
{
	struct queued_notice *queued = NULL;

	if (watch->count < KXS_NOTICES_MAX)
		queued = kxs_pool_alloc(watch->sock->pool, KXS_MEMORY_SOCKETS, sizeof(*queued),
					GFP_ATOMIC | __GFP_ZERO);
	if (!queued) {
		watch->sock->events_lost++;
		return NULL;
	}
	kxs_spend(watch->sock, NOTICE_COST);
	list_add_tail(&queued->node, &watch->notices);
	watch->count++;
	wake_up_interruptible_poll(&watch->wait, EPOLLIN);
	return &queued->notice;
}

static struct kxs_notice *add_for(struct kxs_endpoint *ep, enum kxs_notice_type type, s32 tag)
{
	const struct kxs_endpoint *leader = NULL;
	struct kxs_notice *notice;

	if (!ep->sock->watch || ep->id >= KXS_INPROC_ID_BASE)
		return NULL;
	notice = add(ep->sock->watch);
	if (!notice)
		return NULL;
	if (ep->leader)
		leader = kxs_endpoint_from(ep->sock, ep->leader, true);
	notice->type = type;
	notice->flags = ep->bound ? KXS_NOTICE_INCOMING : 0;
	notice->tag = tag;
	strscpy(notice->text, leader && leader->id == ep->leader ? leader->text : ep->text,
		sizeof(notice->text));
	return notice;
}

void kxs_notify_endpoint(struct kxs_endpoint *ep, enum kxs_notice_type type, s32 tag)
{
	if (!ep->leader || type == KXS_NOTICE_TURNED_AWAY)
		add_for(ep, type, tag);
}

static void fill_in(struct kxs_notice *notice, u32 flags, u32 peer, const struct kxs_reason *reason)
{
	if (!notice)
		return;
	notice->flags |= flags;
	notice->peer = peer;
	notice->cause = reason->cause;
	notice->code = reason->code;
	notice->error = reason->error;
	notice->status = reason->status;
}

/* To a watch, a session is one connection, whatever links it takes. */
void kxs_notify_link(const struct kxs_link *link, enum kxs_notice_type type)
{
	if (link->sock->closed || (link->role != KXS_ROLE_NEW && !link->pipe))
		return;
	fill_in(add_for(link->ep, type, link->tag),
		(link->plain_stream ? KXS_NOTICE_BRIDGED : 0) |
		(link->pipe ? KXS_NOTICE_WAS_UP : 0), link->peer.id, &link->reason);
}

void kxs_notify_session_end(const struct kxs_pipe *pipe, const struct kxs_reason *reason)
{
	if (!pipe->sock->closed)
		fill_in(add_for(pipe->ep, KXS_NOTICE_ENDED, 0), KXS_NOTICE_WAS_UP, pipe->peer.id,
			reason);
}

int kxs_watch_post(struct kxs_watch *watch, const struct kxs_notice *notice)
{
	struct kxs_notice *added;

	kxs_socket_lock(watch->sock);
	added = add(watch);
	if (added)
		*added = *notice;
	kxs_socket_unlock(watch->sock);
	return added ? 0 : -ENOBUFS;
}

int kxs_watch_take(struct kxs_watch *watch, struct kxs_notice *notice)
{
	struct queued_notice *queued;

	kxs_socket_lock(watch->sock);
	queued = list_first_entry_or_null(&watch->notices, struct queued_notice, node);
	if (queued) {
		list_del(&queued->node);
		watch->count--;
	}
	kxs_socket_unlock(watch->sock);
	if (!queued)
		return -EAGAIN;
	*notice = queued->notice;
	kxs_pool_free(watch->sock->pool, KXS_MEMORY_SOCKETS, queued, sizeof(*queued));
	return 0;
}

struct kxs_watch *kxs_watch_create(struct kxs_socket *sock)
{
	struct kxs_watch *watch = kzalloc(sizeof(*watch), GFP_KERNEL_ACCOUNT);

	if (!watch)
		return ERR_PTR(-ENOMEM);
	watch->sock = sock;
	INIT_LIST_HEAD(&watch->notices);
	init_waitqueue_head(&watch->wait);

	kxs_socket_lock(sock);
	sock->watch = watch;
	kxs_socket_unlock(sock);
	kref_get(&sock->refs);
	return watch;
}

void kxs_watch_destroy(struct kxs_watch *watch)
{
	struct kxs_socket *sock = watch->sock;
	struct kxs_notice notice;

	kxs_socket_lock(sock);
	if (sock->watch == watch)
		sock->watch = NULL;
	kxs_socket_unlock(sock);
	while (!kxs_watch_take(watch, &notice))
		cond_resched();
	kfree(watch);
	kxs_socket_put(sock);
}
