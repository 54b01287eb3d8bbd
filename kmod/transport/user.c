// SPDX-License-Identifier: GPL-2.0
/* The transport behind tcp://, ipc:// and pgm://, whose connections the bridge makes. */

#include "core/bridge.h"
#include "core/context.h"
#include "core/watch.h"
#include "transport/pump.h"
#include "transport/transports.h"
#include "transport/user.h"

#define DEFAULT_BUFFER_BYTES	SZ_256K

static int user_open(struct kxs_endpoint *ep, const struct kxs_endpoint_args *args,
		     enum kxs_cause *cause)
{
	ep->link_bytes += min_t(u32, args->buffer_bytes ?: DEFAULT_BUFFER_BYTES, INT_MAX);
	return kxs_bridge_request_create(ep, args->cookie);
}

/* The bridge dials the address, and answers again. */
static void user_resolved(struct kxs_link *link)
{
	link->answered = false;
}

u32 kxs_user_output(struct kxs_link *link)
{
	enum kxs_user_route route = kxs_user_link(link)->route;

	if (!kxs_link_has_output(link) || route == KXS_ROUTE_PUMP)
		return 0;
	return route == KXS_ROUTE_BRIDGE ? U32_MAX : kxs_link_in_message(link);
}

bool kxs_user_finished(struct kxs_link *link)
{
	const struct kxs_user_link *user = kxs_user_link(link);

	return kxs_link_finished(link) && (user->route != KXS_ROUTE_PUMP || user->drained);
}

__poll_t kxs_user_readiness(struct kxs_link *link)
{
	__poll_t mask = 0;

	if (link->state != KXS_LINK_UP)
		return link->state > KXS_LINK_UP ? EPOLLHUP : 0;
	if (kxs_user_output(link) || kxs_user_finished(link))
		mask |= EPOLLIN | EPOLLRDNORM;
	if (kxs_link_room(link))
		mask |= EPOLLOUT | EPOLLWRNORM;
	if (kxs_user_link(link)->report_wanted)
		mask |= EPOLLPRI;
	return mask;
}

static void user_kick(struct kxs_link *link)
{
	struct kxs_user_link *user = kxs_user_link(link);
	__poll_t mask;

	if (user->started && link->state < KXS_LINK_UP && link->state != KXS_LINK_ASKING)
		kxs_link_up(link, &user->identity, NULL);
	/* These wires have no goodbye: only the bridge's last report is worth waiting for. */
	if (link->state > KXS_LINK_UP && !link->reporting) {
		kxs_link_confirm(link, link->taken);
		kxs_link_fail(link, KXS_CAUSE_CLOSED, 0);
	}
	if (user->pump)
		kxs_ipc_kick(link);
	mask = user->attached ? kxs_user_readiness(link) : 0;
	if (mask)
		wake_up_interruptible_poll(&user->wait, mask);
}

static void user_inquire(struct kxs_link *link)
{
	struct kxs_user_link *user = kxs_user_link(link);

	if (user->pump) {
		kxs_pump_note_change(user->pump);
		kxs_link_wake(link);
	}
	if (!link->reporting) {
		kxs_link_confirm(link, link->taken);
	} else if (!user->report_wanted) {
		user->report_wanted = true;
		kxs_link_wake(link);
	}
}

int kxs_user_report(struct kxs_link *link, const struct kxs_pipe_report_args *args)
{
	bool refused = link->reason.cause && link->reason.cause != KXS_CAUSE_CLOSED;

	kxs_user_link(link)->report_wanted = false;
	link->unacked_bytes = args->unacked_bytes;
	if (!(args->flags & KXS_REPORT_IDLE))
		link->idle_reports = 0;
	else if (link->idle_reports < U8_MAX)
		link->idle_reports++;
	if (kxs_user_link(link)->route == KXS_ROUTE_PUMP)
		kxs_ipc_confirm(link);
	else if (args->flags & KXS_REPORT_RESET)
		kxs_link_confirm(link, 0);
	else if (args->flags & KXS_REPORT_ACKED)
		kxs_link_confirm(link, link->taken);
	if (args->flags & KXS_REPORT_DEAF)
		kxs_link_peer_closed(link);
	return link->discards || refused ? KXS_PIPE_DISCARDS : 0;
}

/* Now that it is known what the peer is. */
static void judge(struct kxs_link *link, const struct kxs_pipe_start_args *args)
{
	static const struct kxs_reason wrong_type = {
		.cause = KXS_CAUSE_WRONG_TYPE, .retry_ms = KXS_RETRY_NEVER,
	};
	bool typed = args->flags & KXS_PIPE_TYPED;
	struct kxs_request request = {
		.addr = link->peer.addr,
		.anonymous = !typed,
		.type = typed ? args->type : KXS_TYPE_UNKNOWN,
		.token.len = args->token_len,
	};

	memcpy(request.token.bytes, args->token, args->token_len);
	if (link->state == KXS_LINK_GREETING) {
		kxs_admit_greeted(link, &request);
	} else if (typed && !link->incoming) {
		link->peer.type = request.type;
		if (!kxs_socket_talks_to(link->sock, request.type))
			kxs_link_end(link, &wrong_type);
	}
}

int kxs_user_start(struct kxs_link *link, const struct kxs_pipe_start_args *args)
{
	struct kxs_user_link *user = kxs_user_link(link);

	if (user->started)
		return -EALREADY;
	if (link->state > KXS_LINK_UP)
		return -EPIPE;
	user->started = true;
	link->reporting = args->flags & KXS_PIPE_REPORTS;
	user->identity.len = args->identity_len;
	memcpy(user->identity.bytes, args->identity, user->identity.len);
	judge(link, args);
	kxs_link_wake(link);
	return 0;
}

void kxs_user_end(struct kxs_link *link, const struct kxs_reason *reason)
{
	static const struct kxs_reason closed = { .cause = KXS_CAUSE_CLOSED };

	if (kxs_link_finished(link))
		reason = &closed;
	/* All its input has been written already, so the pipe can go at once. */
	kxs_link_leave(link, reason);
	kxs_link_end(link, reason);
}

static struct kxs_link *hold(struct kxs_link *link, const struct kxs_attach_args *args)
{
	init_waitqueue_head(&kxs_user_link(link)->wait);
	kxs_user_link(link)->attached = true;
	link->plain_stream = true;
	link->tag = args->tag;
	if (args->flags & KXS_ATTACH_HANDSHAKE)
		kxs_link_greet(link);
	kxs_notify_link(link, KXS_NOTICE_ATTACHED);
	kref_get(&link->refs);
	return link;
}

static struct kxs_link *attach_dialled(struct kxs_endpoint *ep, const struct kxs_attach_args *args)
{
	struct kxs_link *link = NULL;

	kxs_socket_lock(ep->sock);
	/* The present try may be on another path, and so no user link. */
	if (ep->dial && ep->dial->transport == &kxs_user_transport)
		link = kxs_bridge_answered(ep, args->serial, &args->addr);
	link = link ? hold(link, args) : ERR_PTR(-ESTALE);
	kxs_socket_unlock(ep->sock);
	return link;
}

static struct kxs_link *attach_accepted(struct kxs_endpoint *ep, const struct kxs_attach_args *args)
{
	const struct kxs_request request = {
		.addr = args->addr,
		.anonymous = true,
		.type = KXS_TYPE_UNKNOWN,
	};
	struct kxs_link *link = kxs_link_alloc(ep);
	struct kxs_reason refusal;
	bool admitted;

	kxs_socket_lock(ep->sock);
	if (args->flags & KXS_ATTACH_HANDSHAKE)
		admitted = kxs_admit_to_greet(ep, link, &args->addr, &refusal);
	else
		admitted = kxs_admit(ep, link, &request, &refusal);
	if (admitted)
		hold(link, args);
	kxs_socket_unlock(ep->sock);
	if (admitted)
		return link;
	if (link)
		kxs_link_put(link);
	/* These wires cannot advise a retry, so the bridge keeps the peer waiting instead. */
	if (refusal.cause == KXS_CAUSE_NO_MEMORY)
		return ERR_PTR(-ENOBUFS);
	return ERR_PTR(refusal.cause == KXS_CAUSE_CLOSED ? -ESTALE : -ECONNREFUSED);
}

struct kxs_link *kxs_user_attach(struct kxs_context *context, const struct kxs_attach_args *args)
{
	struct kxs_endpoint *ep;
	struct kxs_link *link;

	mutex_lock(&context->mutex);
	ep = kxs_bridge_endpoint(context, args->cookie);
	if (!ep)
		link = ERR_PTR(-ESTALE);
	else if (ep->transport != &kxs_user_transport)
		link = ERR_PTR(-EINVAL);
	else
		link = ep->bound ? attach_accepted(ep, args) : attach_dialled(ep, args);
	mutex_unlock(&context->mutex);
	return link;
}

const struct kxs_transport kxs_user_transport = {
	.link_size	= sizeof(struct kxs_user_link),
	.link_bytes	= SZ_4K,
	.open		= user_open,
	.resolved	= user_resolved,
	.destroy	= kxs_ipc_leave,
	.kick		= user_kick,
	.inquire	= user_inquire,
};
