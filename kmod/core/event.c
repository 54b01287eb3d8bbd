// SPDX-License-Identifier: GPL-2.0
/* A socket's bounded stream of events. Until the program asks for one, it costs one test. */

#include "core/endpoint.h"
#include "core/event.h"
#include "core/pattern.h"

#define EVENT_COST	2000

struct queued_event {
	struct list_head node;
	struct kxs_event event;
};

static void count_lost(struct kxs_socket *sock)
{
	sock->events_lost++;
	sock->events_lost_lately += sock->events_lost_lately != U32_MAX;
}

/* Returns the event for the caller to add to, or NULL. @peer and @reason may be NULL. */
struct kxs_event *kxs_event_add(struct kxs_endpoint *ep, enum kxs_event_type type,
				const struct kxs_peer *peer, const struct kxs_reason *reason)
{
	struct kxs_socket *sock = ep->sock;
	struct queued_event *queued = NULL;
	struct kxs_event *event;

	kxs_socket_assert_locked(ep->sock);
	if (!sock->options.event_queue)
		return NULL;
	if (sock->nr_events < sock->options.event_queue)
		queued = kxs_pool_alloc(sock->pool, KXS_MEMORY_SOCKETS, sizeof(*queued),
					GFP_ATOMIC | __GFP_ZERO);
	if (!queued) {
		count_lost(sock);
		return NULL;
	}
	kxs_spend(sock, EVENT_COST);
	event = &queued->event;
	event->type = type;
	event->time_ns = ktime_get_real_ns();
	event->endpoint = ep->id;
	event->peer_type = peer ? peer->type : KXS_TYPE_UNKNOWN;
	if (peer) {
		event->peer = peer->id;
		event->addr = peer->addr;
	}
	if (reason)
		event->reason = *reason;
	event->reason.local_type = sock->pattern->type;
	event->reason.peer_type = event->peer_type;
	strscpy(event->text, ep->text, sizeof(event->text));

	list_add_tail(&queued->node, &sock->events);
	sock->nr_events++;
	sock->wake |= EPOLLPRI;
	return event;
}

struct kxs_event *kxs_event_add_pipe(struct kxs_pipe *pipe, enum kxs_event_type type,
				     const struct kxs_reason *reason)
{
	struct kxs_event *event = kxs_event_add(pipe->ep, type, &pipe->peer, reason);

	if (event) {
		event->identity_len = pipe->identity.len;
		memcpy(event->identity, pipe->identity.bytes, pipe->identity.len);
	}
	return event;
}

/* The oldest event, or NULL. The caller frees it or puts it back. */
struct kxs_event *kxs_event_take(struct kxs_socket *sock)
{
	struct queued_event *queued;

	kxs_socket_assert_locked(sock);
	queued = list_first_entry_or_null(&sock->events, struct queued_event, node);
	if (!queued)
		return NULL;
	list_del(&queued->node);
	sock->nr_events--;
	queued->event.lost += sock->events_lost_lately;
	sock->events_lost_lately = 0;
	return &queued->event;
}

void kxs_event_put_back(struct kxs_socket *sock, struct kxs_event *event)
{
	list_add(&container_of(event, struct queued_event, event)->node, &sock->events);
	sock->nr_events++;
	sock->wake |= EPOLLPRI;
}

void kxs_event_free(struct kxs_socket *sock, struct kxs_event *event)
{
	kxs_pool_free(sock->pool, KXS_MEMORY_SOCKETS,
		      container_of(event, struct queued_event, event), sizeof(struct queued_event));
}

/* Drops the newest events past @keep. Freeing many can take long, so it is not done locked. */
void kxs_events_trim(struct kxs_socket *sock, unsigned int keep)
	__must_hold(&sock->lock)
{
	while (sock->nr_events > keep) {
		struct queued_event *queued = list_last_entry(&sock->events, typeof(*queued), node);

		list_del(&queued->node);
		sock->nr_events--;
		if (keep)
			count_lost(sock);
		kxs_socket_unlock(sock);
		kxs_event_free(sock, &queued->event);
		cond_resched();
		kxs_socket_lock(sock);
	}
}
