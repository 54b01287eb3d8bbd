// SPDX-License-Identifier: MIT
/* Socket options, but for those of protection.c. */

#include <limits.h>
#include <string.h>

#include "lib/base/cancel_state.h"
#include "front.h"

#define TYPE(name)	(1 << KXS_##name)
#define STREAM		(1 << ZMQ_STREAM)
#define ANY		0xffff
#define PUBLISHERS	(TYPE(PUB) | TYPE(XPUB))
#define TTL_UNIT_MS	100
#define FIRST_OF_KXS	KXS_BURST_US

struct int_option {
	int initial, min, max;
	uint16_t in_module;	/* the option that gets the same value; or 0 */
	uint16_t passed_for;	/* the types for which it does. For the others it means nothing */
	uint16_t only_for;	/* the types that take it, if not all: then it is write-only */
	bool flag;		/* any value but 0 is 1 */
};

#define STORED(initial, min, max)	{ initial, min, max, 0, 0, 0, false }
#define PASSED(name, initial, min)	{ initial, min, INT_MAX, name, ANY, 0, false }
#define FLAG(name, passed_for)		{ 0, 0, INT_MAX, name, passed_for, 0, true }
#define OF_TYPES(name, passed_for, types) { 0, 0, INT_MAX, name, passed_for, types, true }

/* pass_on() has those that the module needs in another form. */
static const struct int_option int_options[ZMQ_OPTIONS] = {
	[ZMQ_RATE]			= PASSED(KXS_OPT_RATE, 100, 1),
	[ZMQ_RECOVERY_IVL]		= PASSED(KXS_OPT_RECOVERY_IVL, 10000, 0),
	[ZMQ_SNDBUF]			= STORED(-1, -1, INT_MAX),
	[ZMQ_RCVBUF]			= STORED(-1, -1, INT_MAX),
	[ZMQ_LINGER]			= PASSED(KXS_OPT_LINGER, -1, -1),
	[ZMQ_RECONNECT_IVL]		= STORED(100, -1, INT_MAX),
	[ZMQ_BACKLOG]			= PASSED(KXS_OPT_BACKLOG, 100, 0),
	[ZMQ_RECONNECT_IVL_MAX]		= PASSED(KXS_OPT_RECONNECT_IVL_MAX, 0, 0),
	[ZMQ_SNDHWM]			= PASSED(KXS_OPT_SNDHWM, 1000, 0),
	[ZMQ_RCVHWM]			= PASSED(KXS_OPT_RCVHWM, 1000, 0),
	[ZMQ_MULTICAST_HOPS]		= PASSED(KXS_OPT_MULTICAST_HOPS, 1, 1),
	[ZMQ_RCVTIMEO]			= PASSED(KXS_OPT_RCVTIMEO, -1, -1),
	[ZMQ_SNDTIMEO]			= PASSED(KXS_OPT_SNDTIMEO, -1, -1),
	[ZMQ_IPV4ONLY]			= STORED(1, 0, 1),
	[ZMQ_IPV6]			= STORED(0, 0, 1),
	[ZMQ_TCP_KEEPALIVE]		= STORED(-1, -1, 1),
	[ZMQ_TCP_KEEPALIVE_CNT]		= STORED(-1, -1, INT_MAX),
	[ZMQ_TCP_KEEPALIVE_IDLE]	= STORED(-1, -1, INT_MAX),
	[ZMQ_TCP_KEEPALIVE_INTVL]	= STORED(-1, -1, INT_MAX),
	[ZMQ_TCP_MAXRT]			= STORED(0, 0, INT_MAX),
	[ZMQ_TOS]			= STORED(0, 0, UINT8_MAX),
	[ZMQ_HANDSHAKE_IVL]		= PASSED(KXS_HANDSHAKE_TIMEOUT, 30000, 0),
	[ZMQ_CONNECT_TIMEOUT]		= STORED(0, 0, INT_MAX),
	[ZMQ_HEARTBEAT_IVL]		= STORED(0, 0, INT_MAX),
	[ZMQ_HEARTBEAT_TTL]		= STORED(0, 0, (UINT16_MAX + 1) * TTL_UNIT_MS - 1),
	[ZMQ_HEARTBEAT_TIMEOUT]		= STORED(-1, -1, INT_MAX),
	[ZMQ_USE_FD]			= STORED(-1, -1, INT_MAX),
	[ZMQ_MULTICAST_MAXTPDU]		= STORED(1500, 1, INT_MAX),
	[ZMQ_MULTICAST_LOOP]		= STORED(1, 0, 1),
	[ZMQ_LOOPBACK_FASTPATH]		= STORED(0, 0, 1),
	[ZMQ_IMMEDIATE]			= FLAG(KXS_IMMEDIATE, ANY),
	[ZMQ_CONFLATE]			= FLAG(KXS_CONFLATE, TYPE(PUSH) | TYPE(PULL) | TYPE(PUB) |
							     TYPE(SUB) | TYPE(XREQ)),
	[ZMQ_INVERT_MATCHING]		= FLAG(KXS_INVERT_MATCHING, PUBLISHERS | TYPE(SUB)),
	[ZMQ_ROUTER_MANDATORY]		= OF_TYPES(KXS_MANDATORY, ANY, TYPE(XREP)),
	[ZMQ_ROUTER_HANDOVER]		= OF_TYPES(KXS_HANDOVER, ANY, TYPE(XREP)),
	[ZMQ_ROUTER_RAW]		= OF_TYPES(0, 0, TYPE(XREP)),
	[ZMQ_PROBE_ROUTER]		= OF_TYPES(KXS_PROBE, ANY,
						   TYPE(REQ) | TYPE(XREQ) | TYPE(XREP)),
	[ZMQ_REQ_CORRELATE]		= OF_TYPES(KXS_REQ_CORRELATE, ANY, TYPE(REQ)),
	[ZMQ_REQ_RELAXED]		= OF_TYPES(KXS_REQ_RELAXED, ANY, TYPE(REQ)),
	[ZMQ_XPUB_VERBOSE]		= OF_TYPES(KXS_XPUB_VERBOSE, TYPE(XPUB), PUBLISHERS),
	[ZMQ_XPUB_VERBOSER]		= OF_TYPES(0, 0, PUBLISHERS),
	[ZMQ_XPUB_MANUAL]		= OF_TYPES(KXS_XPUB_MANUAL, ANY, TYPE(XPUB)),
	[ZMQ_XPUB_NODROP]		= OF_TYPES(KXS_XPUB_NODROP, ANY, PUBLISHERS),
	[ZMQ_STREAM_NOTIFY]		= { 1, 0, 1, 0, 0, STREAM, true },
};

/* The module's own defaults, for rdma://. A ZeroMQ program's 0 leaves them. */
enum { CONNECT_TIMEOUT = 5000, HEARTBEAT_IVL = 5000, HEARTBEAT_TIMEOUT = 7000 };

static const struct int_option *find_int(int option)
{
	if (option < 0 || option >= ZMQ_OPTIONS || !int_options[option].max)
		return NULL;
	return &int_options[option];
}

int take_int(const void *value, size_t len, int *number)
{
	if (!value || len != sizeof(*number))
		return kxs_fail_because(EINVAL, "Invalid argument: that option is an int");
	memcpy(number, value, len);
	return 0;
}

int give_bytes(void *value, size_t *room, const void *bytes, size_t len)
{
	if (*room < len)
		return kxs_fail_because(EINVAL,
					"Invalid argument: the option's value does not fit");
	if (*room)
		memset(mempcpy(value, bytes, len), 0, *room - len);
	*room = len;
	return 0;
}

int give_string(void *value, size_t *room, const void *bytes, size_t len)
{
	char string[KXS_ENDPOINT_MAX] = "";

	return give_bytes(value, room, memcpy(string, bytes, len), len + 1);
}

int give_int(void *value, size_t *room, int number)
{
	return give_bytes(value, room, &number, sizeof(number));
}

static int pass_heartbeats(const struct kxs_socket *socket, int ivl, int timeout)
{
	if (!ivl || timeout <= 0)
		timeout = ivl && timeout ? ivl : HEARTBEAT_TIMEOUT;
	return set_in_module(socket, KXS_HEARTBEAT_IVL, ivl ?: HEARTBEAT_IVL) ?:
	       set_in_module(socket, KXS_HEARTBEAT_TIMEOUT, timeout);
}

static int pass_on(struct kxs_socket *socket, int option, int value)
{
	struct front_socket *front = front_of(socket);
	const struct int_option *known = &int_options[option];

	switch (option) {
	case ZMQ_SNDBUF:
	case ZMQ_RCVBUF:
		return set_in_module(socket, option, value < 0 ? 0 : value);
	case ZMQ_RECONNECT_IVL:
		return set_in_module(socket, KXS_REDIAL, value > 0) ?:
		       value > 0 ? set_in_module(socket, KXS_OPT_RECONNECT_IVL, value) : 0;
	case ZMQ_IPV4ONLY:
	case ZMQ_IPV6:
		front->options[ZMQ_IPV4ONLY + ZMQ_IPV6 - option] = !value;
		return set_in_module(socket, KXS_OPT_IPV4ONLY, value == (option == ZMQ_IPV4ONLY));
	case ZMQ_TCP_KEEPALIVE:
		return set_in_module(socket, KXS_OPT_KEEPALIVE, value > 0);
	case ZMQ_TOS:
		return set_in_module(socket, KXS_TOS, value ?: -1);
	case ZMQ_CONNECT_TIMEOUT:
		return set_in_module(socket, KXS_CONNECT_TIMEOUT, value ?: CONNECT_TIMEOUT);
	case ZMQ_HEARTBEAT_IVL:
		return pass_heartbeats(socket, value, front->options[ZMQ_HEARTBEAT_TIMEOUT]);
	case ZMQ_HEARTBEAT_TIMEOUT:
		return pass_heartbeats(socket, front->options[ZMQ_HEARTBEAT_IVL], value);
	case ZMQ_XPUB_VERBOSER:
		if (front->type != KXS_XPUB)
			return 0;
		return set_in_module(socket, KXS_XPUB_VERBOSE, 2 * value);
	case ZMQ_ROUTER_RAW:
		socket->two_parts = value;
		return 0;
	}
	if (!(known->passed_for & (1 << front->type)))
		return 0;
	return set_in_module(socket, known->in_module, value);
}

static int set_int(struct kxs_socket *socket, int option, int value)
{
	const struct int_option *known = &int_options[option];
	struct front_socket *front = front_of(socket);

	if (known->only_for && !(known->only_for & (1 << front->type)))
		return kxs_fail_because(EINVAL,
			"Invalid argument: this type of socket does not have that option");
	if (value < known->min || value > known->max)
		return kxs_fail_because(EINVAL,
					"Invalid argument: the option's value is out of range");
	if (known->flag)
		value = !!value;
	if (option == ZMQ_HEARTBEAT_TTL)
		value -= value % TTL_UNIT_MS;
	if (pass_on(socket, option, value))
		return -1;
	front->options[option] = value;
	return 0;
}

int options_init(struct kxs_socket *socket)
{
	struct front_socket *front = front_of(socket);
	const int *inherited = front->context->options;
	int session = front->context->session_timeout;

	for (int i = 0; i < ZMQ_OPTIONS; i++)
		front->options[i] = int_options[i].initial;
	if (set_in_module(socket, KXS_OPT_ZEROMQ, true) ||
	    (session && set_in_module(socket, KXS_SESSION_TIMEOUT, session)) ||
	    (front->context->zero_copy && set_in_module(socket, KXS_ZERO_COPY, true)) ||
	    (front->type == ZMQ_STREAM && set_in_module(socket, KXS_MANDATORY, true)) ||
	    (load_acquire(&inherited[ZMQ_IPV6]) && set_int(socket, ZMQ_IPV6, true)))
		return -1;
	if (!load_acquire(&inherited[ZMQ_BLOCKY]) || front->type == KXS_SUB ||
	    front->type == KXS_XSUB)
		return set_int(socket, ZMQ_LINGER, 0);
	return 0;
}

static int set_bytes(const struct kxs_socket *socket, int name, const void *value, size_t len)
{
	if (!value && len)
		return kxs_fail(EINVAL);
	if (!kxs_set_option(socket->fd, name, value, len))
		return 0;
	if (len > KXS_TOPIC_MAX && errno == EINVAL)
		return kxs_fail_because(EINVAL,
			"Invalid argument: a topic or a welcome may have at most 2048 bytes");
	return errno == ENOTSUP ? kxs_fail(EINVAL) : -1;
}

static int unknown_option(void)
{
	return kxs_fail_because(EINVAL, "Invalid argument: kxs's libzmq has no such option");
}

static int set_option(struct kxs_socket *socket, int option, const void *value, size_t len)
{
	int number = 0, result;

	if (find_int(option))
		return take_int(value, len, &number) ?: set_int(socket, option, number);
	switch (option) {
	case ZMQ_AFFINITY:
	case ZMQ_MAXMSGSIZE:
	case ZMQ_ROUTING_ID:
	case ZMQ_SUBSCRIBE:
	case ZMQ_UNSUBSCRIBE:
	case FIRST_OF_KXS ... KXS_SECRET_KEY - 1:
	case KXS_ZERO_COPY + 1 ... KXS_OPT_EVENTFD - 1:
		return set_bytes(socket, option, value, len);
	case KXS_ZERO_COPY:
		return kxs_require(socket->context, KXS_FEATURE_ZERO_COPY) ?:
		       set_bytes(socket, option, value, len);
	case ZMQ_XPUB_WELCOME_MSG:
		return set_bytes(socket, KXS_XPUB_WELCOME, value, len);
	case ZMQ_CONNECT_ROUTING_ID:
		result = set_bytes(socket, KXS_CONNECT_IDENTITY, value, len);
		front_of(socket)->has_connect_id |= !result;
		return result;
	}
	result = protection_set(socket, option, value, len);
	return result > 0 ? unknown_option() : result;
}

int zmq_setsockopt(void *handle, int option, const void *value, size_t len)
{
	struct kxs_socket *socket = kxs_socket_get(handle);

	return socket ? set_option(socket, option, value, len) : -1;
}

static OUT_OF_LINE int get_readiness(struct kxs_socket *socket, int option, void *value,
				     size_t *room)
{
	int state = cancel_disable();
	int number = option == ZMQ_FD ? kxs_socket_hint_fd(socket) : kxs_socket_events(socket);

	cancel_restore(state);
	return number < 0 ? -1 : give_int(value, room, number);
}

static OUT_OF_LINE int get_option(struct kxs_socket *socket, int option, void *value, size_t *room)
{
	const struct front_socket *front = front_of(socket);
	const struct int_option *known = find_int(option);
	int result;

	if (known && !known->only_for)
		return give_int(value, room, front->options[option]);
	switch (option) {
	case ZMQ_TYPE:
		return give_int(value, room, front->type);
	case ZMQ_THREAD_SAFE:
		return give_int(value, room, false);
	case ZMQ_FD:
	case ZMQ_EVENTS:
		return get_readiness(socket, option, value, room);
	case ZMQ_LAST_ENDPOINT:
		return give_string(value, room, front->last_endpoint, strlen(front->last_endpoint));
	case ZMQ_AFFINITY:
	case ZMQ_MAXMSGSIZE:
	case ZMQ_ROUTING_ID:
	case FIRST_OF_KXS ... KXS_SECRET_KEY - 1:
	case KXS_ALLOW_KEYS ... KXS_OPT_EVENTFD - 1:
		return kxs_get_option(socket->fd, option, value, room);
	}
	result = protection_get(&front->protection, option, value, room);
	return result > 0 ? unknown_option() : result;
}

int zmq_getsockopt(void *handle, int option, void *value, size_t *room)
{
	struct kxs_socket *socket = kxs_socket_get(handle);

	if (!socket)
		return -1;
	if (!room || (!value && *room))
		return kxs_fail(EINVAL);
	if (option == ZMQ_RCVMORE)
		return give_int(value, room, kxs_socket_has_more(socket));
	return get_option(socket, option, value, room);
}
