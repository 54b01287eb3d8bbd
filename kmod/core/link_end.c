// SPDX-License-Identifier: GPL-2.0
/* What follows from a link's end: for the program, the pipe or its session, and the endpoint. */

#include "core/bridge.h"
#include "core/event.h"
#include "core/pattern.h"
#include "core/rail.h"
#include "core/session.h"
#include "core/transport.h"
#include "core/watch.h"

#define UNPROVEN_RETRY_MS	1000

/* It is a try on a path that the endpoint prefers, and can do without. */
bool kxs_link_has_fallback(const struct kxs_link *link)
{
	return link->transport != link->ep->transport;
}

static bool is_goodbye(const struct kxs_reason *reason)
{
	return reason->cause == KXS_CAUSE_CLOSED || reason->cause == KXS_CAUSE_EXITED;
}

struct kxs_reason kxs_link_close_reason(const struct kxs_link *link)
{
	const struct kxs_reason *reason = &link->reason;

	if (reason->cause && reason->cause <= KXS_CAUSE_LAST_DECISION && !is_goodbye(reason))
		return *reason;
	return (struct kxs_reason){
		.cause = link->sock->orphan ? KXS_CAUSE_EXITED : KXS_CAUSE_CLOSED,
		.retry_ms = link->sock->options.drain,
	};
}

/* On a plain stream, a peer that turns us away looks like one that accepts and then closes. */
static bool proved_good(const struct kxs_link *link)
{
	unsigned long trial = msecs_to_jiffies(link->ep->options.connect_timeout);

	return link->received || link->greets || time_is_before_jiffies(link->up_since + trial) ||
	       (is_goodbye(&link->reason) && (!link->plain_stream || link->confirmed));
}

static bool is_refusal(const struct kxs_link *link)
{
	const struct kxs_reason *reason = &link->reason;

	if (link->pipe)
		return !link->incoming && reason->retry_ms == KXS_RETRY_NEVER;
	return reason->cause == KXS_CAUSE_FOREIGN ||
	       (reason->cause <= KXS_CAUSE_LAST_DECISION && !is_goodbye(reason));
}

/* The peer has refused, or has closed with advice to stay away for a while. */
static bool peer_turns_away(const struct kxs_reason *reason)
{
	return (reason->flags & KXS_REASON_REMOTE) && (!is_goodbye(reason) || reason->retry_ms);
}

static void retry(struct kxs_link *link)
{
	if (link->rail)
		kxs_rails_retry(link);
	else
		kxs_endpoint_retry(link->ep, &link->reason);
}

static void report_pipes_end(struct kxs_link *link)
{
	struct kxs_pipe *pipe = link->pipe;

	/* ipc:// has no goodbye that could carry it. */
	if (is_goodbye(&link->reason) && !link->reason.retry_ms && !pipe->closing)
		link->reason.retry_ms = pipe->peer_advice;
	pipe->turned_away = peer_turns_away(&link->reason);
	kxs_event_add_end(pipe, &link->reason,
			  link->settled ? link->in_doubt : link->taken - link->confirmed,
			  link->peer_unread);
}

static void report_refused_try(struct kxs_link *link)
{
	struct kxs_pipe *pipe = list_first_entry_or_null(&link->ep->pipes, struct kxs_pipe,
							 ep_node);

	if (!pipe)
		return;
	pipe->turned_away = true;
	kxs_balance_rank(pipe);
	kxs_session_note_refusal(pipe, &link->reason);
}

/* Until a listener has proved its key, anyone could have sent its words. */
static void distrust(struct kxs_link *link)
{
	struct kxs_reason *reason = &link->reason;

	if (!link->sealed || link->incoming || kxs_key_is_set(link->peer.key))
		return;
	if ((reason->flags & KXS_REASON_REMOTE) || reason->retry_ms)
		reason->flags |= KXS_REASON_UNPROVEN;
	if (reason->retry_ms == KXS_RETRY_NEVER)
		reason->retry_ms = UNPROVEN_RETRY_MS;
}

/* Tells the program, the pattern and the endpoint that the link is over. */
void kxs_link_report_end(struct kxs_link *link)
{
	const struct kxs_reason *reason = &link->reason;
	bool orderly = reason->cause == KXS_CAUSE_CLOSED;
	struct kxs_endpoint *ep = link->ep;
	struct kxs_pipe *pipe = link->pipe;
	bool dialled = ep->dial == link;

	if (link->reported)
		return;
	link->reported = true;
	distrust(link);
	if (link->role == KXS_ROLE_STANDBY) {
		list_del_init(&link->standby_node);
		if (link->rail)
			kxs_rail_standby_ended(link);
		return;
	}
	/* The other path has no sessions, so a suspended one waits for this. */
	if (!pipe && kxs_link_has_fallback(link) && link->role == KXS_ROLE_NEW) {
		kxs_endpoint_fall_back(ep, link);
		return;
	}
	kxs_notify_link(link, KXS_NOTICE_ENDED);
	if (pipe)
		report_pipes_end(link);
	if (is_refusal(link)) {
		kxs_admission_note_refusal(ep, &link->peer, reason);
	} else if (dialled || !orderly) {
		ep->failures += !pipe;
		kxs_endpoint_note_failure(ep, &link->peer, reason);
		if (!pipe && !dialled)
			kxs_event_add(ep, KXS_EVENT_DISCONNECTED, &link->peer, reason);
	}
	if (dialled) {
		ep->dial = NULL;
		if (pipe && proved_good(link))
			ep->backoff_ms = 0;
		if (!link->answered)
			kxs_bridge_order(ep, KXS_ORDER_CANCEL, link->peer.id);
	}
	if (pipe)
		kxs_pipe_disconnect(pipe);
	else if (dialled && is_refusal(link))
		report_refused_try(link);
	if (dialled)
		retry(link);
}

/* The link is over, but to the pattern its peer is still there. */
void kxs_link_report_break(struct kxs_link *link)
{
	struct kxs_endpoint *ep = link->ep;

	link->reported = true;
	kxs_endpoint_note_failure(ep, &link->peer, &link->reason);
	kxs_session_suspend(link);
	if (ep->dial != link)
		return;
	ep->dial = NULL;
	ep->backoff_ms = 0;
	retry(link);
}
