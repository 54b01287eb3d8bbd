// SPDX-License-Identifier: GPL-2.0
/* Choosing among a connect's rails, and keeping standbys on those that it does not use. */

#include "core/event.h"
#include "core/rail.h"
#include "core/session.h"
#include "core/transport.h"

#define STANDBY_RETRY	HZ

int kxs_rails_create(struct kxs_endpoint *ep, const struct kxs_endpoint_args *args)
{
	struct kxs_rails *rails;
	int i;

	if (!args->more_paths[0].addr.family)
		return 0;
	if (ep->bound || ep->flags || args->transport != KXS_TRANSPORT_RDMA)
		return -EINVAL;
	rails = kxs_pool_alloc(ep->sock->pool, KXS_MEMORY_SOCKETS, sizeof(*rails),
			       GFP_KERNEL | __GFP_ZERO);
	if (!rails)
		return kxs_pool_error(ep->sock->pool);
	rails->rail[rails->count++].path = (struct kxs_path){ ep->addr, ep->source };
	for (i = 0; i < ARRAY_SIZE(args->more_paths) && args->more_paths[i].addr.family; i++)
		rails->rail[rails->count++].path = args->more_paths[i];
	ep->rails = rails;
	return 0;
}

void kxs_rails_destroy(struct kxs_endpoint *ep)
{
	kxs_pool_free(ep->sock->pool, KXS_MEMORY_SOCKETS, ep->rails, sizeof(*ep->rails));
}

/* The session that needs standbys now, or NULL. */
static struct kxs_session *carried_session(const struct kxs_endpoint *ep)
{
	return ep->dial && ep->dial->state == KXS_LINK_UP ? ep->dial->pipe->session : NULL;
}

static bool lacks_standby(const struct kxs_endpoint *ep, const struct kxs_rail *rail)
{
	return carried_session(ep) && rail != ep->dial->rail && !rail->standby && !rail->refused;
}

static void note_failure(struct kxs_rail *rail, const struct kxs_reason *reason, bool was_up)
{
	rail->down = true;
	rail->refused |= !was_up && reason->retry_ms == KXS_RETRY_NEVER;
	rail->failures++;
	rail->last_failure = *reason;
}

static void standby_failed(struct kxs_endpoint *ep, struct kxs_rail *rail,
			   const struct kxs_reason *reason)
{
	struct kxs_session *session = carried_session(ep);
	struct kxs_event *event;

	event = session && !rail->down ?
		kxs_event_add_pipe(session->pipe, KXS_EVENT_STANDBY_DOWN, reason) : NULL;
	if (event)
		event->addr = rail->path.addr;
	note_failure(rail, reason, false);
	if (session)
		queue_delayed_work(kxs_endpoint_wq, &ep->work, STANDBY_RETRY);
}

static void dial_standby(struct kxs_endpoint *ep, struct kxs_rail *rail)
{
	struct kxs_reason reason = { .cause = KXS_CAUSE_NO_MEMORY };
	struct kxs_link *link = kxs_link_alloc(ep);

	kxs_socket_lock(ep->sock);
	if (!lacks_standby(ep, rail)) {
		/* It has changed meanwhile. */
	} else if (!link || !kxs_link_start(link, KXS_LINK_DIALLING, &reason)) {
		standby_failed(ep, rail, &reason);
	} else {
		link->role = KXS_ROLE_STANDBY;
		link->handle = carried_session(ep)->key.handle;
		link->rail = rail;
		link->peer.addr = rail->path.addr;
		link->source = rail->path.source;
		list_add_tail(&link->standby_node, &carried_session(ep)->standbys);
		rail->standby = link;
		kxs_link_schedule(link);
		link = NULL;
	}
	kxs_socket_unlock(ep->sock);
	if (link)
		kxs_link_put(link);
}

void kxs_rails_dial_standbys(struct kxs_endpoint *ep)
{
	unsigned int i;

	for (i = 0; i < ep->rails->count; i++)
		dial_standby(ep, &ep->rails->rail[i]);
}

/* A dialled link is up, or stands by. */
void kxs_rail_up(struct kxs_link *link)
{
	struct kxs_endpoint *ep = link->ep;
	struct kxs_session *session = carried_session(ep);
	struct kxs_event *event;

	link->rail->down = false;
	if (link == ep->dial)
		ep->rails->tried = 0;
	if (!session)
		return;
	if (link == ep->dial) {
		queue_delayed_work(kxs_endpoint_wq, &ep->work, 0);
		return;
	}
	event = kxs_event_add_pipe(session->pipe, KXS_EVENT_STANDBY_UP, NULL);
	if (event)
		event->addr = link->peer.addr;
	/* It is probed more often from now on. */
	timer_reduce(&ep->dial->timer, jiffies);
}

void kxs_rail_standby_ended(struct kxs_link *link)
{
	const struct kxs_reason *reason = &link->reason;

	link->rail->standby = NULL;
	if (reason->cause != KXS_CAUSE_CLOSED || (reason->flags & KXS_REASON_REMOTE))
		standby_failed(link->ep, link->rail, reason);
}

static struct kxs_link *find_standby(const struct kxs_rails *rails)
{
	unsigned int i;

	for (i = 0; i < rails->count; i++)
		if (rails->rail[i].standby && rails->rail[i].standby->state == KXS_LINK_STANDBY)
			return rails->rail[i].standby;
	return NULL;
}

bool kxs_rails_have_standby(const struct kxs_endpoint *ep)
{
	return ep->rails && find_standby(ep->rails);
}

static void choose(struct kxs_endpoint *ep, const struct kxs_rail *rail)
{
	ep->rails->chosen = rail - ep->rails->rail;
	ep->addr = rail->path.addr;
	ep->source = rail->path.source;
}

static void fail_over(struct kxs_endpoint *ep, struct kxs_link *standby)
{
	choose(ep, standby->rail);
	standby->rail->standby = NULL;
	list_del_init(&standby->standby_node);
	ep->dial = standby;
	ep->state = KXS_ENDPOINT_CONNECTING;
	kxs_link_take_over(standby);
}

/* False if all have been refused. */
static bool choose_next(struct kxs_endpoint *ep)
{
	struct kxs_rails *rails = ep->rails;
	unsigned int i;

	for (i = 0; i < rails->count; i++)
		if (rails->rail[i].standby)
			kxs_link_fail(rails->rail[i].standby, KXS_CAUSE_CLOSED, 0);
	for (i = 1; i <= rails->count; i++) {
		const struct kxs_rail *rail = &rails->rail[(rails->chosen + i) % rails->count];

		if (!rail->refused) {
			choose(ep, rail);
			return true;
		}
	}
	return false;
}

/* The endpoint's dial has ended. Its back-off starts only when every rail has had a try. */
void kxs_rails_retry(struct kxs_link *link)
{
	bool decided = link->reason.cause <= KXS_CAUSE_LAST_DECISION, was_up = link->up_since;
	struct kxs_reason reason = link->reason;
	struct kxs_endpoint *ep = link->ep;
	struct kxs_rails *rails = ep->rails;
	struct kxs_link *standby = find_standby(rails);

	/* That is the peer's word, whatever path it came by. */
	if (ep->finished || (was_up && decided)) {
		kxs_endpoint_retry(ep, &reason);
		return;
	}
	note_failure(link->rail, &reason, was_up);
	if (standby) {
		fail_over(ep, standby);
		return;
	}
	if (choose_next(ep) && reason.retry_ms == KXS_RETRY_NEVER)
		reason.retry_ms = 0;
	if (!reason.retry_ms && ++rails->tried < rails->count && (ep->options.redial || !was_up)) {
		kxs_endpoint_try_next(ep);
		return;
	}
	rails->tried = 0;
	kxs_endpoint_retry(ep, &reason);
}

static enum kxs_rail_state state_of(const struct kxs_endpoint *ep, const struct kxs_rail *rail)
{
	const struct kxs_link *link = ep->dial && ep->dial->rail == rail ? ep->dial : rail->standby;

	if (link && link->state == KXS_LINK_UP)
		return KXS_RAIL_ACTIVE;
	if (link && link->state == KXS_LINK_STANDBY)
		return KXS_RAIL_STANDBY;
	if (rail->down)
		return rail->refused ? KXS_RAIL_REFUSED : KXS_RAIL_DOWN;
	return link ? KXS_RAIL_CONNECTING : KXS_RAIL_IDLE;
}

void kxs_rails_describe(const struct kxs_endpoint *ep, struct kxs_endpoint_info *info)
{
	unsigned int i;

	info->nr_rails = ep->rails ? ep->rails->count : 0;
	for (i = 0; i < info->nr_rails; i++) {
		const struct kxs_rail *rail = &ep->rails->rail[i];

		info->rails[i] = (struct kxs_rail_info){
			.addr = rail->path.addr,
			.state = state_of(ep, rail),
			.failures = rail->failures,
			.cause = rail->last_failure.cause,
		};
	}
}
