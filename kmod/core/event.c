// SPDX-License-Identifier: GPL-2.0
/* A socket's bounded stream of events. Until the program asks for one, it costs one test. */

#include "core/endpoint.h"
#include "core/event.h"
#include "core/pattern.h"

#define EVENT_COST	2000

/*
 * A list_head or a key would take it into kmalloc's next size, and double its cost. So it ends
 * before the key unless it has one, and event.size tells which.
 */
struct kxs_queued_event {
	struct kxs_queued_event *next;
	struct kxs_event event;
};

static_assert(offsetof(struct kxs_queued_event, event.key) <= SZ_1K);

static size_t queued_size(size_t event_size)
{
	return offsetof(struct kxs_queued_event, event) + event_size;
}

static void count_lost(struct kxs_socket *sock, u32 count)
{
	sock->events_lost += count;
	sock->events_lost_lately += min(count, U32_MAX - sock->events_lost_lately);
}

/* Returns the event for the caller to add to, or NULL. @peer and @reason may be NULL. */
struct kxs_event *kxs_event_add(struct kxs_endpoint *ep, enum kxs_event_type type,
				const struct kxs_peer *peer, const struct kxs_reason *reason)
{
	struct kxs_socket *sock = ep->sock;
	struct kxs_queued_event *queued = NULL;
	struct kxs_event *event;
	bool has_key;
	size_t size;

	kxs_socket_assert_locked(ep->sock);
	if (!sock->options.event_queue)
		return NULL;
	has_key = peer && kxs_key_is_set(peer->key);
	size = has_key ? sizeof(*event) : offsetof(struct kxs_event, key);
	if (sock->nr_events < sock->options.event_queue)
		queued = kxs_pool_alloc(sock->pool, KXS_MEMORY_SOCKETS, queued_size(size),
					GFP_ATOMIC | __GFP_ZERO);
	if (!queued) {
		count_lost(sock, 1);
		return NULL;
	}
	kxs_spend(sock, EVENT_COST);
	event = &queued->event;
	event->size = size;
	event->type = type;
	event->time_ns = ktime_get_real_ns();
	event->endpoint = ep->id;
	event->peer_type = peer ? peer->type : KXS_TYPE_UNKNOWN;
	if (peer) {
		event->peer = peer->id;
		event->addr = peer->addr;
	}
	if (has_key)
		memcpy(event->key, peer->key, sizeof(event->key));
	if (reason)
		event->reason = *reason;
	event->reason.local_type = sock->pattern->type;
	event->reason.peer_type = event->peer_type;
	strscpy(event->text, ep->text, sizeof(event->text));

	*sock->events_end = queued;
	sock->events_end = &queued->next;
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

void kxs_event_add_end(struct kxs_pipe *pipe, const struct kxs_reason *reason, u32 in_doubt,
		       u32 unread)
{
	struct kxs_event *event = kxs_event_add_pipe(pipe, KXS_EVENT_DISCONNECTED, reason);

	/* Subscriptions are sent afresh, so none is ever lost. */
	if (event && !(pipe->sock->pattern->flags & KXS_PATTERN_REPLAYS)) {
		event->in_doubt = in_doubt;
		event->unread = unread;
	}
}

/* The oldest event, or NULL. The caller frees it or puts it back. */
struct kxs_event *kxs_event_take(struct kxs_socket *sock)
{
	struct kxs_queued_event *queued = sock->events;

	kxs_socket_assert_locked(sock);
	if (!queued)
		return NULL;
	sock->events = queued->next;
	if (!sock->events)
		sock->events_end = &sock->events;
	sock->nr_events--;
	queued->event.lost += sock->events_lost_lately;
	sock->events_lost_lately = 0;
	return &queued->event;
}

void kxs_event_put_back(struct kxs_socket *sock, struct kxs_event *event)
{
	struct kxs_queued_event *queued = container_of(event, struct kxs_queued_event, event);

	queued->next = sock->events;
	if (!queued->next)
		sock->events_end = &queued->next;
	sock->events = queued;
	sock->nr_events++;
	sock->wake |= EPOLLPRI;
}

void kxs_event_free(struct kxs_socket *sock, struct kxs_event *event)
{
	struct kxs_queued_event *queued = container_of(event, struct kxs_queued_event, event);

	kxs_pool_free(sock->pool, KXS_MEMORY_SOCKETS, queued, queued_size(event->size));
}

/* Drops the newest events past @keep. Freeing many can take long, so it is not done locked. */
void kxs_events_trim(struct kxs_socket *sock, unsigned int keep)
	__must_hold(&sock->lock)
{
	struct kxs_queued_event *queued, *next, **end = &sock->events;
	unsigned int i;

	if (sock->nr_events <= keep)
		return;
	for (i = 0; i < keep; i++)
		end = &(*end)->next;
	queued = *end;
	*end = NULL;
	sock->events_end = end;
	if (keep)
		count_lost(sock, sock->nr_events - keep);
	sock->nr_events = keep;
	kxs_socket_unlock(sock);
	for (; queued; queued = next) {
		next = queued->next;
		kxs_event_free(sock, &queued->event);
		cond_resched();
	}
	kxs_socket_lock(sock);
}
