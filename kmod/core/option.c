// SPDX-License-Identifier: GPL-2.0
/* Socket options. Values arrive in kernel memory, and are checked here. */

#include <linux/slab.h>
#include <linux/socket.h>

#include "core/context.h"
#include "core/endpoint.h"
#include "core/event.h"
#include "core/pattern.h"

struct int_option {
	u16 name;
	u16 offset;
	int initial, min, max;
};

/* An option that only some types have. */
struct restriction {
	u16 name;
	u16 types;
};

#define OPTION(name, field, initial, min, max) \
	{ name, offsetof(struct kxs_options, field), initial, min, max }

static const struct int_option int_options[] = {
	OPTION(KXS_OPT_RATE,		rate,			100,	1, INT_MAX),
	OPTION(KXS_OPT_RECOVERY_IVL,	recovery_ivl,		10000,	0, INT_MAX),
	OPTION(KXS_OPT_SNDBUF,		sndbuf,			0,	0, INT_MAX),
	OPTION(KXS_OPT_RCVBUF,		rcvbuf,			0,	0, INT_MAX),
	OPTION(KXS_OPT_LINGER,		linger,			-1,	INT_MIN, INT_MAX),
	OPTION(KXS_OPT_RECONNECT_IVL,	endpoint.reconnect_ivl,	100,	0, INT_MAX),
	OPTION(KXS_OPT_BACKLOG,		endpoint.backlog,	100,	0, INT_MAX),
	OPTION(KXS_OPT_RECONNECT_IVL_MAX, endpoint.reconnect_ivl_max, 0, 0, INT_MAX),
	OPTION(KXS_OPT_SNDHWM,		endpoint.sndhwm,	1000,	0, INT_MAX),
	OPTION(KXS_OPT_RCVHWM,		endpoint.rcvhwm,	1000,	0, INT_MAX),
	OPTION(KXS_OPT_MULTICAST_HOPS,	multicast_hops,		1,	1, INT_MAX),
	OPTION(KXS_OPT_RCVTIMEO,	rcvtimeo,		-1,	INT_MIN, INT_MAX),
	OPTION(KXS_OPT_SNDTIMEO,	sndtimeo,		-1,	INT_MIN, INT_MAX),
	OPTION(KXS_OPT_IPV4ONLY,	ipv4only,		1,	0, 1),
	OPTION(KXS_OPT_KEEPALIVE,	keepalive,		0,	0, 1),
	OPTION(KXS_OPT_PROTOCOL,	endpoint.protocol,	0,	0, INT_MAX),
	OPTION(KXS_OPT_FILTER,		filter,			1,	INT_MIN, INT_MAX),
	OPTION(KXS_OPT_SURVEY_TIMEOUT,	survey_timeout,		-1,	INT_MIN, INT_MAX),
	OPTION(KXS_BURST_US,		burst_us,		50,	0, USEC_PER_SEC),
	OPTION(KXS_BUSY_POLL_US,	busy_poll_us,		0,	0, USEC_PER_SEC),
	OPTION(KXS_SNDBYTES,		endpoint.sndbytes,	SZ_16M,	1, INT_MAX),
	OPTION(KXS_RCVBYTES,		endpoint.rcvbytes,	SZ_16M,	1, INT_MAX),
	OPTION(KXS_CONNECT_TIMEOUT,	endpoint.connect_timeout, 5000,	1, INT_MAX),
	OPTION(KXS_HEARTBEAT_IVL,	endpoint.heartbeat_ivl,	5000,	0, INT_MAX),
	OPTION(KXS_HEARTBEAT_TIMEOUT,	endpoint.heartbeat_timeout, 7000, 1, INT_MAX),
	OPTION(KXS_TOS,			endpoint.tos,		-1,	-1, U8_MAX),
	OPTION(KXS_MAX_PEERS,		max_peers,		0,	0, INT_MAX),
	OPTION(KXS_DRAIN,		drain,			0,	0, INT_MAX),
	OPTION(KXS_ASK,			ask,			0,	0, 1),
	OPTION(KXS_ASK_TIMEOUT,		ask_timeout,		3000,	1, INT_MAX),
	OPTION(KXS_EVENT_QUEUE,		event_queue,		0,	0, 65536),
	OPTION(KXS_REQ_RESET,		req_reset,		0,	0, 1),
	OPTION(KXS_ZMTP,		zmtp,			0,	0, 1),
	OPTION(KXS_HANDSHAKE_TIMEOUT,	endpoint.handshake_timeout, 30000, 0, INT_MAX),
	OPTION(KXS_REDIAL,		endpoint.redial,	1,	0, 1),
	OPTION(KXS_IMMEDIATE,		endpoint.immediate,	0,	0, 1),
	OPTION(KXS_CONFLATE,		endpoint.conflate,	0,	0, 1),
	OPTION(KXS_PROBE,		endpoint.probe,		0,	0, 1),
	OPTION(KXS_ANY_IDENTITY,	any_identity,		0,	0, 1),
	OPTION(KXS_MANDATORY,		no_drop,		0,	0, 1),
	OPTION(KXS_HANDOVER,		handover,		0,	0, 1),
	OPTION(KXS_REQ_RELAXED,		req_relaxed,		0,	0, 1),
	OPTION(KXS_REQ_CORRELATE,	req_correlate,		0,	0, 1),
	OPTION(KXS_XPUB_VERBOSE,	verbose,		0,	0, 2),
	OPTION(KXS_XPUB_MANUAL,		manual,			0,	0, 1),
	OPTION(KXS_XPUB_NODROP,		no_drop,		0,	0, 1),
	OPTION(KXS_INVERT_MATCHING,	invert,			0,	0, 1),
	OPTION(KXS_SESSION_TIMEOUT,	endpoint.session_timeout, 0,	0, INT_MAX),
	OPTION(KXS_QUIESCE,		quiesce,		0,	1, 1),
	OPTION(KXS_REROUTE,		endpoint.reroute,	0,	0, 1),
	OPTION(KXS_GAP_EVENTS,		gap_events,		0,	0, 1),
	OPTION(KXS_ZERO_COPY,		endpoint.zero_copy,	0,	0, 1),
	OPTION(KXS_OPT_ZEROMQ,		zeromq,			0,	1, 1),
};

#define PUBLISHERS	(BIT(KXS_PUB) | BIT(KXS_XPUB))

static const struct restriction restrictions[] = {
	{ KXS_OPT_SURVEY_TIMEOUT, BIT(KXS_SURVEYOR) },
	{ KXS_CONFLATE,		BIT(KXS_PUSH) | BIT(KXS_PULL) | BIT(KXS_PUB) | BIT(KXS_SUB) |
				BIT(KXS_XREQ) },
	{ KXS_PROBE,		BIT(KXS_REQ) | BIT(KXS_XREQ) | BIT(KXS_XREP) },
	{ KXS_CONNECT_IDENTITY,	BIT(KXS_XREP) },
	{ KXS_MANDATORY,	BIT(KXS_XREP) },
	{ KXS_HANDOVER,		BIT(KXS_XREP) },
	{ KXS_REQ_RELAXED,	BIT(KXS_REQ) },
	{ KXS_REQ_CORRELATE,	BIT(KXS_REQ) },
	{ KXS_XPUB_VERBOSE,	BIT(KXS_XPUB) },
	{ KXS_XPUB_MANUAL,	BIT(KXS_XPUB) },
	{ KXS_XPUB_WELCOME,	PUBLISHERS },
	{ KXS_XPUB_NODROP,	PUBLISHERS },
	{ KXS_INVERT_MATCHING,	PUBLISHERS | BIT(KXS_SUB) },
	{ KXS_QUIESCE,		(u16)~(BIT(KXS_PUSH) | BIT(KXS_PUB)) },
	{ KXS_REROUTE,		BIT(KXS_PUSH) | BIT(KXS_REQ) | BIT(KXS_XREQ) },
	{ KXS_GAP_EVENTS,	BIT(KXS_SUB) | BIT(KXS_XSUB) },
};

/* The event queue that KXS_ASK and KXS_GAP_EVENTS bring if there is none. */
#define IMPLIED_EVENT_QUEUE	256

static int *int_field(struct kxs_options *options, const struct int_option *option)
{
	return (void *)options + option->offset;
}

static const struct int_option *find_int(u32 name)
{
	int i;

	for (i = 0; i < ARRAY_SIZE(int_options); i++)
		if (int_options[i].name == name)
			return &int_options[i];
	return NULL;
}

void kxs_options_init(struct kxs_options *options)
{
	int i;

	for (i = 0; i < ARRAY_SIZE(int_options); i++)
		*int_field(options, &int_options[i]) = int_options[i].initial;
	options->endpoint.maxmsgsize = U64_MAX;
}

static bool applies(const struct kxs_socket *sock, u32 name)
{
	int i;

	for (i = 0; i < ARRAY_SIZE(restrictions); i++)
		if (restrictions[i].name == name)
			return restrictions[i].types & BIT(sock->type);
	return true;
}

static void take_zeromq_defaults(struct kxs_options *options)
{
	options->zmtp = true;
	options->any_identity = true;
	options->endpoint.sndhwm = options->endpoint.rcvhwm;
	/* Its marks count only messages. The allowance still bounds the bytes. */
	options->endpoint.sndbytes = INT_MAX;
	options->endpoint.rcvbytes = INT_MAX;
}

static void spread_marks(struct kxs_socket *sock)
{
	const struct kxs_endpoint_options *marks = &sock->options.endpoint;
	struct kxs_endpoint *ep;
	struct kxs_pipe *pipe;

	list_for_each_entry(ep, &sock->endpoints, node) {
		ep->options.sndhwm = marks->sndhwm;
		ep->options.rcvhwm = marks->rcvhwm;
	}
	list_for_each_entry(pipe, &sock->pipes, sock_node) {
		kxs_pipe_set_marks(pipe, marks);
		kxs_pipe_update_writable(pipe);
		kxs_pipe_resume(pipe);
	}
	kxs_socket_withdraw_grant(sock);
}

static void act_on_change(struct kxs_socket *sock, u32 name)
{
	switch (name) {
	case KXS_OPT_ZEROMQ:
		take_zeromq_defaults(&sock->options);
		break;
	case KXS_OPT_SNDHWM:
	case KXS_OPT_RCVHWM:
		if (sock->options.zeromq)
			spread_marks(sock);
		break;
	case KXS_INVERT_MATCHING:
		if (sock->pattern->filter)
			kxs_socket_refilter(sock);
		break;
	case KXS_DRAIN:
	case KXS_QUIESCE:
		kxs_socket_tell_intake(sock);
		break;
	case KXS_REQ_RESET:
	case KXS_REQ_RELAXED:
	case KXS_MANDATORY:
	case KXS_XPUB_NODROP:
		kxs_socket_changed(sock);
	}
}

static int set_int(struct kxs_socket *sock, const struct int_option *option, const int *value,
		   u32 len)
{
	struct kxs_options *options = &sock->options;

	if (len != sizeof(*value) || *value < option->min || *value > option->max)
		return -EINVAL;
	*int_field(options, option) = *value;
	if ((options->ask || options->gap_events) && !options->event_queue)
		options->event_queue = IMPLIED_EVENT_QUEUE;
	act_on_change(sock, option->name);
	return 0;
}

static int set_u64(u64 *field, const void *value, u32 len)
{
	if (len != sizeof(*field))
		return -EINVAL;
	memcpy(field, value, len);
	return 0;
}

static int set_identity(const struct kxs_options *options, struct kxs_identity *identity,
			const u8 *value, u32 len)
{
	/* Generated identities start with a zero. */
	if (!len || len > KXS_IDENTITY_MAX || (!value[0] && !options->any_identity))
		return -EINVAL;
	identity->len = len;
	memcpy(identity->bytes, value, len);
	return 0;
}

static int set_token(struct kxs_token *token, const void *value, u32 len)
{
	if (len > KXS_TOKEN_MAX)
		return -EINVAL;
	token->len = len;
	memcpy_and_pad(token->bytes, sizeof(token->bytes), value, len, 0);
	return 0;
}

static int set_refusal(struct kxs_options *options, const struct kxs_refusal *refusal, u32 len)
{
	if (len) {
		if (len != sizeof(*refusal) || refusal->data_len > KXS_REFUSAL_MAX ||
		    refusal->reserved)
			return -EINVAL;
		options->refusal = *refusal;
	}
	options->refusing = len;
	return 0;
}

int kxs_ranges_copy(struct kxs_ranges *ranges, const struct kxs_range *list, unsigned int count)
{
	struct kxs_range *copy = NULL;

	if (count) {
		copy = kmemdup(list, count * sizeof(*list),
			       GFP_ATOMIC | __GFP_ACCOUNT | __GFP_NOWARN);
		if (!copy)
			return -ENOMEM;
	}
	kfree(ranges->list);
	*ranges = (struct kxs_ranges){ count, copy };
	return 0;
}

static int set_ranges(struct kxs_ranges *place, const struct kxs_range *ranges, u32 len)
{
	u32 i, count = len / sizeof(*ranges);

	if (len % sizeof(*ranges) || count > KXS_RANGES_MAX)
		return -EINVAL;
	for (i = 0; i < count; i++) {
		u16 family = ranges[i].addr.family;

		if ((family != AF_INET && family != AF_INET6) || ranges[i].reserved ||
		    ranges[i].prefix_len > (family == AF_INET ? 32 : 128))
			return -EINVAL;
	}
	return kxs_ranges_copy(place, ranges, count);
}

static int set_option(struct kxs_socket *sock, u32 name, const void *value, u32 len)
{
	const struct int_option *option = find_int(name);
	struct kxs_options *options = &sock->options;

	if (!applies(sock, name))
		return -EOPNOTSUPP;
	if (option)
		return set_int(sock, option, value, len);
	switch (name) {
	case KXS_OPT_AFFINITY:
		return set_u64(&options->affinity, value, len);
	case KXS_OPT_MAXMSGSIZE:
		return set_u64(&options->endpoint.maxmsgsize, value, len);
	case KXS_OPT_IDENTITY:
		return set_identity(options, &options->endpoint.identity, value, len);
	case KXS_CONNECT_IDENTITY:
		return set_identity(options, &options->endpoint.peer_identity, value, len);
	case KXS_TOKEN:
		return set_token(&options->endpoint.token, value, len);
	case KXS_REQUIRE_TOKEN:
		return set_token(&options->required_token, value, len);
	case KXS_REFUSE:
		return set_refusal(options, value, len);
	case KXS_ALLOW:
		return set_ranges(&options->allowed, value, len);
	case KXS_OPT_BIND_ALLOW:
		return set_ranges(&options->bind_allowed, value, len);
	}
	if (!sock->pattern->set_option)
		return -EINVAL;
	return sock->pattern->set_option(sock, name, value, len);
}

static int give(void *value, u32 room, const void *field, u32 len)
{
	if (room < len)
		return -EINVAL;
	if (len)
		memcpy(value, field, len);
	return len;
}

static int give_key(void *value, u32 room, const u8 *key)
{
	return give(value, room, key, kxs_key_is_set(key) ? KXS_KEY_BYTES : 0);
}

static int read_option(struct kxs_socket *sock, u32 name, void *value, u32 room)
{
	const struct int_option *option = find_int(name);
	struct kxs_options *options = &sock->options;
	struct kxs_identity *identity = &options->endpoint.identity;
	int type = sock->pattern->type, kib;

	if (!applies(sock, name))
		return -EOPNOTSUPP;
	if (option)
		return give(value, room, int_field(options, option), sizeof(int));
	switch (name) {
	case KXS_OPT_TYPE:
		return give(value, room, &type, sizeof(type));
	case KXS_OPT_ALLOWANCE:
		kib = min_t(u64, kxs_account_allowance(&sock->pool->account) >> 10, INT_MAX);
		return give(value, room, &kib, sizeof(kib));
	case KXS_OPT_AFFINITY:
		return give(value, room, &options->affinity, sizeof(u64));
	case KXS_OPT_MAXMSGSIZE:
		return give(value, room, &options->endpoint.maxmsgsize, sizeof(u64));
	case KXS_OPT_IDENTITY:
		return give(value, room, identity->bytes, identity->len);
	case KXS_REFUSE:
		return give(value, room, &options->refusal,
			    options->refusing ? sizeof(options->refusal) : 0);
	case KXS_ALLOW:
		return give(value, room, options->allowed.list,
			    options->allowed.count * sizeof(*options->allowed.list));
	case KXS_PUBLIC_KEY:
		return give_key(value, room, options->endpoint.keys.public);
	case KXS_SERVER_KEY:
		return give_key(value, room, options->endpoint.keys.server);
	case KXS_ALLOW_KEYS:
		return give(value, room, options->allowed_keys.keys, options->allowed_keys.len);
	}
	return -EINVAL;
}

int kxs_option_set(struct kxs_socket *sock, u32 name, const void *value, u32 len)
{
	struct kxs_arena *arena = NULL;
	int err;

	if (name == KXS_SECRET_KEY || name == KXS_SERVER_KEY || name == KXS_ALLOW_KEYS)
		return kxs_keys_set(sock, name, value, len);
	if (name == KXS_ZERO_COPY && memchr_inv(value, 0, len)) {
		arena = kxs_context_need_arena(sock->context);
		if (!arena)
			return READ_ONCE(sock->context->ended) ? -KXS_ETERM : -ENOMEM;
	}

	kxs_socket_lock(sock);
	if (arena)
		WRITE_ONCE(sock->arena, arena);
	err = kxs_socket_catch_up(sock) ?: kxs_socket_error(sock) ?:
	      set_option(sock, name, value, len);
	kxs_socket_catch_up(sock);
	kxs_events_trim(sock, sock->options.event_queue);
	kxs_socket_unlock(sock);
	return err;
}

/* Returns the value's length. */
int kxs_option_get(struct kxs_socket *sock, u32 name, void *value, u32 room)
{
	int len;

	kxs_socket_lock(sock);
	len = kxs_socket_error(sock) ?: read_option(sock, name, value, room);
	kxs_socket_unlock(sock);
	return len;
}
