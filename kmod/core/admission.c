// SPDX-License-Identifier: GPL-2.0
/* Who may connect, and what the others are told. */

#include <crypto/algapi.h>
#include <net/ipv6.h>

#include "core/bridge.h"
#include "core/event.h"
#include "core/pattern.h"
#include "core/session.h"
#include "core/transport.h"
#include "core/watch.h"
#include "inspect/inspect.h"
#include "inspect/trace.h"

/* Advice for diallers that meet a passing shortage. */
#define CROWDED_RETRY_MS	250

/* IPv4 addresses become IPv4-mapped ones, as a dual-stack listener may see them. */
static struct in6_addr as_ipv6(const struct kxs_addr *addr)
{
	struct in6_addr result;

	memcpy(&result, addr->bytes, sizeof(result));
	if (addr->family == AF_INET)
		ipv6_addr_set_v4mapped(result.s6_addr32[0], &result);
	return result;
}

static bool in_ranges(const struct kxs_ranges *ranges, const struct kxs_addr *addr)
{
	struct in6_addr peer = as_ipv6(addr);
	unsigned int i;

	/* Peers with no address are on this host. */
	if (!ranges->count || !addr->family)
		return true;
	for (i = 0; i < ranges->count; i++) {
		const struct kxs_range *range = &ranges->list[i];
		struct in6_addr start = as_ipv6(&range->addr);
		unsigned int bits = range->prefix_len + (range->addr.family == AF_INET ? 96 : 0);

		if (ipv6_addr_v4mapped(&start) == ipv6_addr_v4mapped(&peer) &&
		    ipv6_prefix_equal(&start, &peer, bits))
			return true;
	}
	return false;
}

bool kxs_socket_full(const struct kxs_socket *sock, enum kxs_cause *cause)
{
	unsigned int peers = kxs_socket_places_taken(sock);

	if ((sock->pattern->flags & KXS_PATTERN_ONE_PEER) && peers)
		*cause = KXS_CAUSE_PAIR_TAKEN;
	else if (sock->options.max_peers && peers >= sock->options.max_peers)
		*cause = KXS_CAUSE_PEER_LIMIT;
	else
		return false;
	return true;
}

/* Returns false, and in @refusal the name of the limit or other words. */
bool kxs_refuse_for_memory(struct kxs_reason *refusal, const char *limit)
{
	*refusal = (struct kxs_reason){
		.cause = KXS_CAUSE_NO_MEMORY,
		.retry_ms = CROWDED_RETRY_MS,
		.data_len = strnlen(limit, KXS_REFUSAL_MAX),
	};
	memcpy(refusal->data, limit, refusal->data_len);
	return false;
}

/* Each new connection has fresh marks, so a peer that comes and goes could pile up input. */
bool kxs_socket_unread_excess(const struct kxs_socket *sock, struct kxs_reason *refusal)
{
	if (!sock->stranded_pipes ||
	    atomic_long_read(&sock->pool->bytes) <= READ_ONCE(kxs_max_socket_bytes))
		return false;
	kxs_refuse_for_memory(refusal, "max_socket_bytes");
	return true;
}

static bool crowded(const struct kxs_endpoint *ep)
{
	const struct kxs_socket *sock = ep->sock;
	unsigned int asking = sock->links[KXS_LINK_ASKING];

	if (asking + sock->links[KXS_LINK_ADMITTED] >= READ_ONCE(kxs_max_pending_requests))
		return true;
	/* A request that no event announces would only time out. */
	return sock->options.ask && (asking >= max(ep->options.backlog, 1) ||
				     sock->nr_events >= sock->options.event_queue);
}

void kxs_reason_from(struct kxs_reason *reason, enum kxs_cause cause,
		     const struct kxs_refusal *refusal)
{
	*reason = (struct kxs_reason){
		.cause = cause,
		.code = refusal->code,
		.retry_ms = refusal->retry_ms,
		.data_len = refusal->data_len,
	};
	memcpy(reason->data, refusal->data, refusal->data_len);
}

static bool refuse(struct kxs_reason *reason, enum kxs_cause cause, u32 retry_ms)
{
	*reason = (struct kxs_reason){ .cause = cause, .retry_ms = retry_ms };
	return false;
}

/* PAIR's peer may be dead. A dialler that cannot be told to come back waits to find out. */
static bool may_wait_for_place(const struct kxs_endpoint *ep, const struct kxs_request *request)
{
	const struct kxs_link *holder = kxs_challenge_holder(ep->sock, &(struct kxs_identity){});

	return holder && holder->reporting && request->anonymous &&
	       kxs_socket_places_taken(ep->sock) == 1;
}

static bool check_address(const struct kxs_endpoint *ep, const struct kxs_addr *addr,
			  struct kxs_reason *reason)
{
	if (ep->state != KXS_ENDPOINT_LISTENING || ep->stopped || ep->sock->closed)
		return refuse(reason, KXS_CAUSE_CLOSED, 0);
	if (!in_ranges(&ep->sock->options.allowed, addr) || !in_ranges(&ep->allowed, addr))
		return refuse(reason, KXS_CAUSE_ADDRESS_DENIED, KXS_RETRY_NEVER);
	return true;
}

/* Such a peer has its place already. It proves that in its handshake. */
static bool names_session(const struct kxs_socket *sock, const struct kxs_request *request)
{
	const struct kxs_session *session =
		request->has_sessions ? kxs_session_find(sock, request->handle) : NULL;

	return session && kxs_same_key(session->pipe->peer.key, request->key);
}

static bool check_form(const struct kxs_endpoint *ep, const struct kxs_request *request,
		       struct kxs_reason *reason)
{
	return check_address(ep, &request->addr, reason) &&
	       (!request->fault || refuse(reason, request->fault, KXS_RETRY_NEVER));
}

/* Unauthorized peers are refused first, so they learn nothing of the socket. */
static bool check_peer(const struct kxs_endpoint *ep, const struct kxs_request *request,
		       struct kxs_reason *reason)
{
	const struct kxs_socket *sock = ep->sock;
	const struct kxs_options *options = &sock->options;
	enum kxs_cause cause;

	if (!check_form(ep, request, reason))
		return false;
	if (options->required_token.len &&
	    crypto_memneq(&options->required_token, &request->token, sizeof(request->token)))
		return refuse(reason, KXS_CAUSE_BAD_TOKEN, KXS_RETRY_NEVER);
	if (names_session(sock, request))
		return true;
	if (request->resumes)
		return refuse(reason, KXS_CAUSE_SESSION_UNKNOWN, 0);
	if (options->refusing) {
		kxs_reason_from(reason, KXS_CAUSE_APPLICATION, &options->refusal);
		return false;
	}
	if (!request->anonymous && !request->any_type && !kxs_socket_talks_to(sock, request->type))
		return refuse(reason, KXS_CAUSE_WRONG_TYPE, KXS_RETRY_NEVER);
	if (options->drain || options->quiesce)
		return refuse(reason, KXS_CAUSE_DRAINING, options->drain ?: CROWDED_RETRY_MS);
	if (kxs_socket_full(sock, &cause) &&
	    (cause != KXS_CAUSE_PAIR_TAKEN || !may_wait_for_place(ep, request)))
		return refuse(reason, cause, CROWDED_RETRY_MS);
	return true;
}

static bool check_memory(const struct kxs_endpoint *ep, const struct kxs_link *link, bool resumes,
			 struct kxs_reason *reason)
{
	struct kxs_socket *sock = ep->sock;
	const char *limit;

	do {
		limit = kxs_account_shortage_for_peers(&sock->pool->account, ep->link_bytes);
	} while (limit && !resumes && kxs_may_work(sock) && kxs_session_displace(sock));
	if (limit)
		return kxs_refuse_for_memory(reason, limit);
	if (!resumes && kxs_socket_unread_excess(sock, reason))
		return false;
	return link || refuse(reason, KXS_CAUSE_NO_MEMORY, CROWDED_RETRY_MS);
}

static bool check_turn(const struct kxs_endpoint *ep, const struct kxs_request *request,
		       struct kxs_reason *reason)
{
	if (crowded(ep))
		return refuse(reason, KXS_CAUSE_BUSY, CROWDED_RETRY_MS);
	*reason = request->advice;
	return !reason->cause;
}

/* Records a refusal, by either side. */
void kxs_admission_note_refusal(struct kxs_endpoint *ep, const struct kxs_peer *peer,
				const struct kxs_reason *reason)
{
	bool remote = reason->flags & KXS_REASON_REMOTE;

	ep->failures++;
	ep->sock->refusals += !remote;
	kxs_count(remote ? KXS_COUNT_REFUSALS_RECEIVED : KXS_COUNT_REFUSALS_SENT, 1);
	kxs_endpoint_note_failure(ep, peer, reason);
	kxs_event_add(ep, KXS_EVENT_REFUSED, peer, reason);
	kxs_debugfs_note_refusal(ep);
	trace_kxs_refusal(ep, reason);
}

static void ask_program(struct kxs_link *link, const struct kxs_token *token)
{
	struct kxs_event *event = kxs_event_add(link->ep, KXS_EVENT_REQUEST, &link->peer, NULL);

	if (!event) {
		kxs_link_fail(link, KXS_CAUSE_NO_MEMORY, 0);
		return;
	}
	event->data_len = token->len;
	memcpy(event->data, token->bytes, token->len);
}

static bool start(struct kxs_link *link, const struct kxs_peer *peer, enum kxs_link_state state,
		  struct kxs_reason *refusal)
{
	link->peer = *peer;
	if (kxs_link_start(link, state, refusal))
		return true;
	refusal->retry_ms = CROWDED_RETRY_MS;
	return false;
}

static bool turn_away(struct kxs_endpoint *ep, const struct kxs_peer *peer,
		      const struct kxs_reason *refusal)
{
	if (refusal->cause != KXS_CAUSE_CLOSED) {
		kxs_admission_note_refusal(ep, peer, refusal);
		kxs_notify_endpoint(ep, KXS_NOTICE_TURNED_AWAY, 0);
	}
	return false;
}

bool kxs_admit(struct kxs_endpoint *ep, struct kxs_link *link, const struct kxs_request *request,
	       struct kxs_reason *refusal)
{
	const struct kxs_peer peer = { .type = request->type, .addr = request->addr };
	bool resumes = names_session(ep->sock, request), ask = ep->sock->options.ask && !resumes;

	kxs_socket_assert_locked(ep->sock);
	if (!check_peer(ep, request, refusal) || !check_memory(ep, link, resumes, refusal) ||
	    !check_turn(ep, request, refusal) ||
	    !start(link, &peer, ask ? KXS_LINK_ASKING : KXS_LINK_ADMITTED, refusal))
		return turn_away(ep, &peer, refusal);
	link->role = resumes ? KXS_ROLE_RESUME : KXS_ROLE_NEW;
	link->handle = request->handle;
	if (ask)
		ask_program(link, &request->token);
	else
		kxs_link_schedule(link);
	return true;
}

bool kxs_admit_to_greet(struct kxs_endpoint *ep, struct kxs_link *link, const struct kxs_addr *addr,
			struct kxs_reason *refusal)
{
	const struct kxs_peer peer = { .type = KXS_TYPE_UNKNOWN, .addr = *addr };

	kxs_socket_assert_locked(ep->sock);
	if (!check_address(ep, addr, refusal) || !check_memory(ep, link, false, refusal) ||
	    !start(link, &peer, KXS_LINK_GREETING, refusal))
		return turn_away(ep, &peer, refusal);
	return true;
}

void kxs_admit_greeted(struct kxs_link *link, const struct kxs_request *request)
{
	bool resumes = names_session(link->sock, request);
	struct kxs_reason refusal;

	kxs_socket_assert_locked(link->sock);
	link->peer.type = request->type;
	if (!check_peer(link->ep, request, &refusal) || !check_turn(link->ep, request, &refusal) ||
	    (link->sealed && !resumes && kxs_socket_unread_excess(link->sock, &refusal))) {
		kxs_link_refuse(link, &refusal);
		return;
	}
	link->role = resumes ? KXS_ROLE_RESUME : KXS_ROLE_NEW;
	link->handle = request->handle;
	if (link->sock->options.ask && !resumes) {
		kxs_link_ask(link);
		ask_program(link, &request->token);
	} else {
		kxs_link_admit(link);
	}
}

/* A stranger takes no place and displaces no session. It counts until it is admitted, or gone. */
bool kxs_admit_to_prove(struct kxs_endpoint *ep, struct kxs_link *link,
			const struct kxs_request *request, struct kxs_reason *refusal)
{
	const struct kxs_peer peer = { .type = request->type, .addr = request->addr };
	struct kxs_socket *sock = ep->sock;

	kxs_socket_assert_locked(sock);
	if (!check_form(ep, request, refusal) || !check_memory(ep, link, true, refusal))
		return turn_away(ep, &peer, refusal);
	*refusal = request->advice;
	if (sock->strangers >= READ_ONCE(kxs_max_pending_requests))
		refuse(refusal, KXS_CAUSE_BUSY, CROWDED_RETRY_MS);
	if (refusal->cause || !start(link, &peer, KXS_LINK_GREETING, refusal))
		return turn_away(ep, &peer, refusal);
	link->stranger = true;
	sock->strangers++;
	kxs_link_schedule(link);
	return true;
}

void kxs_admit_proved(struct kxs_link *link, const struct kxs_request *request)
{
	struct kxs_reason refusal;

	kxs_socket_assert_locked(link->sock);
	memcpy(link->peer.key, request->key, sizeof(link->peer.key));
	if (!kxs_key_allowed(link->sock, request->key)) {
		refuse(&refusal, KXS_CAUSE_KEY_DENIED, KXS_RETRY_NEVER);
		kxs_link_refuse(link, &refusal);
	} else if ((link->ep->flags & KXS_ENDPOINT_AUTHORIZE) &&
		   !names_session(link->sock, request)) {
		link->candidate = request;
		kxs_bridge_order(link->ep, KXS_ORDER_AUTHORIZE, 0);
	} else {
		kxs_admit_greeted(link, request);
	}
}

static bool is_candidate(const struct kxs_link *link)
{
	return link->candidate && link->state == KXS_LINK_GREETING;
}

int kxs_admission_nominate(struct kxs_endpoint *ep, struct kxs_candidate *candidate)
{
	struct kxs_link *link;

	list_for_each_entry_reverse(link, &ep->links, node) {
		if (!is_candidate(link) || link->nominated)
			continue;
		link->nominated = true;
		candidate->peer = link->peer.id;
		candidate->type = link->peer.type;
		candidate->addr = link->peer.addr;
		memcpy(candidate->key, link->peer.key, sizeof(candidate->key));
		return 0;
	}
	return -EAGAIN;
}

static struct kxs_link *find_link(struct kxs_endpoint *ep, u32 peer)
{
	struct kxs_link *link;

	list_for_each_entry_reverse(link, &ep->links, node)
		if (link->peer.id == peer)
			return link;
	return NULL;
}

/* The bridge lets a candidate go on, or refuses it with @refusal. */
int kxs_admission_verdict(struct kxs_endpoint *ep, u32 peer, const struct kxs_refusal *refusal)
{
	struct kxs_link *link = find_link(ep, peer);
	struct kxs_reason reason;

	if (!link || !is_candidate(link))
		return -ENOENT;
	if (refusal) {
		kxs_reason_from(&reason, KXS_CAUSE_NOT_AUTHORIZED, refusal);
		kxs_link_refuse(link, &reason);
	} else {
		kxs_admit_greeted(link, link->candidate);
	}
	return 0;
}

static struct kxs_link *find_request(struct kxs_socket *sock, u32 peer)
{
	struct kxs_endpoint *ep;

	list_for_each_entry(ep, &sock->endpoints, node) {
		struct kxs_link *link = find_link(ep, peer);

		if (link)
			return link->state == KXS_LINK_ASKING ? link : NULL;
	}
	return NULL;
}

/* Accepts a request, or refuses it with @refusal. The socket may have filled meanwhile. */
int kxs_admission_decide(struct kxs_socket *sock, u32 peer, const struct kxs_refusal *refusal)
{
	struct kxs_link *link = find_request(sock, peer);
	struct kxs_reason reason;
	enum kxs_cause cause;

	kxs_socket_assert_locked(sock);
	if (!link)
		return -ENOENT;
	if (refusal) {
		kxs_reason_from(&reason, KXS_CAUSE_APPLICATION, refusal);
	} else if (kxs_socket_full(sock, &cause)) {
		refuse(&reason, cause, CROWDED_RETRY_MS);
	} else {
		kxs_link_admit(link);
		return 0;
	}
	kxs_link_refuse(link, &reason);
	return 0;
}

int kxs_admission_drop(struct kxs_socket *sock, u32 peer, const struct kxs_refusal *refusal)
{
	struct kxs_pipe *pipe = kxs_pipe_find(sock, peer);
	struct kxs_reason reason;

	kxs_socket_assert_locked(sock);
	if (!pipe || !kxs_pipe_connected(pipe) || kxs_pipe_peer_dropped(pipe))
		return -ENOENT;
	kxs_reason_from(&reason, KXS_CAUSE_DROPPED, refusal);
	if (pipe->link)
		kxs_link_drop(pipe->link, &reason);
	else
		kxs_session_end(pipe, &reason);
	return 0;
}
