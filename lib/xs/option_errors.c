// SPDX-License-Identifier: MIT
#include <xs/kxs.h>

#include "lib/base/compiler.h"
#include "lib/base/error.h"
#include "option_errors.h"

struct number_option {
	int name;
	size_t size;
	const char *bad_length, *bad_value;
};

#define INT_OPTION(name, values) {						\
	name, sizeof(int),							\
	"Wrong length: " #name " is an int, so give sizeof(int)",		\
	"Out of range: " #name " must be " values				\
}

#define U64_OPTION(name) {							\
	name, sizeof(uint64_t),							\
	"Wrong length: " #name " has 64 bits, so give a uint64_t and its size",	\
	NULL									\
}

static const struct number_option number_options[] = {
	U64_OPTION(XS_AFFINITY),
	U64_OPTION(XS_MAXMSGSIZE),
	INT_OPTION(XS_RATE, "1 or more, in kbit/s"),
	INT_OPTION(XS_RECOVERY_IVL, "0 or more, in ms"),
	INT_OPTION(XS_SNDBUF, "a number of bytes, or 0 for the system's"),
	INT_OPTION(XS_RCVBUF, "a number of bytes, or 0 for the system's"),
	INT_OPTION(XS_LINGER, "a time in ms, or -1 for no limit"),
	INT_OPTION(XS_RCVTIMEO, "a time in ms, or -1 for no limit"),
	INT_OPTION(XS_SNDTIMEO, "a time in ms, or -1 for no limit"),
	INT_OPTION(XS_SURVEY_TIMEOUT, "a time in ms, or -1 for no limit"),
	INT_OPTION(XS_RECONNECT_IVL, "0 or more, in ms"),
	INT_OPTION(XS_RECONNECT_IVL_MAX, "0 or more, in ms"),
	INT_OPTION(XS_BACKLOG, "0 or more"),
	INT_OPTION(XS_SNDHWM, "a number of messages, or 0 for no limit"),
	INT_OPTION(XS_RCVHWM, "a number of messages, or 0 for no limit"),
	INT_OPTION(XS_MULTICAST_HOPS, "1 or more"),
	INT_OPTION(XS_IPV4ONLY, "0 or 1"),
	INT_OPTION(XS_KEEPALIVE, "0 or 1"),
	INT_OPTION(XS_PROTOCOL, "0 or more"),
	INT_OPTION(XS_FILTER, "a filter's ID"),
	INT_OPTION(KXS_BURST_US, "from 0 to 1000000, in microseconds"),
	INT_OPTION(KXS_BUSY_POLL_US, "from 0 to 1000000, in microseconds"),
	INT_OPTION(KXS_SNDBYTES, "1 or more, in bytes"),
	INT_OPTION(KXS_RCVBYTES, "1 or more, in bytes"),
	INT_OPTION(KXS_CONNECT_TIMEOUT, "1 or more, in ms"),
	INT_OPTION(KXS_HEARTBEAT_TIMEOUT, "1 or more, in ms"),
	INT_OPTION(KXS_ASK_TIMEOUT, "1 or more, in ms"),
	INT_OPTION(KXS_HEARTBEAT_IVL, "a time in ms, or 0 for no heartbeats"),
	INT_OPTION(KXS_TOS, "from 0 to 255, or -1 for the default"),
	INT_OPTION(KXS_MAX_PEERS, "a number of peers, or 0 for no limit"),
	INT_OPTION(KXS_DRAIN, "retry advice in ms, or 0 for off"),
	INT_OPTION(KXS_ASK, "0 or 1"),
	INT_OPTION(KXS_EVENT_QUEUE, "from 0 to 65536"),
	INT_OPTION(KXS_REQ_RESET, "0 or 1"),
	INT_OPTION(KXS_ZMTP, "0 or 1"),
	INT_OPTION(KXS_HANDSHAKE_TIMEOUT, "a time in ms, or 0 for no limit"),
	INT_OPTION(KXS_REDIAL, "0 or 1"),
	INT_OPTION(KXS_IMMEDIATE, "0 or 1"),
	INT_OPTION(KXS_CONFLATE, "0 or 1"),
	INT_OPTION(KXS_PROBE, "0 or 1"),
	INT_OPTION(KXS_ANY_IDENTITY, "0 or 1"),
	INT_OPTION(KXS_MANDATORY, "0 or 1"),
	INT_OPTION(KXS_HANDOVER, "0 or 1"),
	INT_OPTION(KXS_REQ_RELAXED, "0 or 1"),
	INT_OPTION(KXS_REQ_CORRELATE, "0 or 1"),
	INT_OPTION(KXS_XPUB_MANUAL, "0 or 1"),
	INT_OPTION(KXS_XPUB_NODROP, "0 or 1"),
	INT_OPTION(KXS_INVERT_MATCHING, "0 or 1"),
	INT_OPTION(KXS_XPUB_VERBOSE, "0, 1 or 2"),
	INT_OPTION(KXS_SESSION_TIMEOUT, "a time in ms, or 0 for no sessions"),
	INT_OPTION(KXS_QUIESCE, "1: it cannot be undone"),
	INT_OPTION(KXS_REROUTE, "0 or 1"),
	INT_OPTION(KXS_GAP_EVENTS, "0 or 1"),
	INT_OPTION(KXS_ZERO_COPY, "0 or 1"),
};

static const char unknown_option[] =
	"Unknown option: xs_setsockopt(3) lists those of a socket";

static const struct number_option *find_number(int name)
{
	for (size_t i = 0; i < LENGTH_OF(number_options); i++)
		if (number_options[i].name == name)
			return &number_options[i];
	return NULL;
}

static int bad_subscription(int socket_type, size_t len)
{
	if (socket_type == XS_XSUB)
		return kxs_fail_because(EINVAL,
			"XS_XSUB subscribes by message, not by option: send the bytes 0 1 0 1 and the topic (0 2 0 1 to unsubscribe), or use XS_SUB");
	if (socket_type != XS_SUB)
		return kxs_fail_because(EINVAL,
			"This type of socket has no subscriptions: use XS_SUB");
	if (len > KXS_TOPIC_MAX)
		return kxs_fail_because(EINVAL,
			"The topic is longer than KXS_TOPIC_MAX, 2048 bytes: subscribe to its start");
	return kxs_fail_because(EINVAL,
		"No subscription can be made under this XS_FILTER: set it to XS_FILTER_PREFIX, XS_FILTER_TOPIC or a plug-in's ID");
}

static int bad_identity(size_t len)
{
	if (!len)
		return kxs_fail_because(EINVAL,
			"XS_IDENTITY cannot be empty: give 1 to 255 bytes, or leave it unset");
	if (len > KXS_IDENTITY_MAX)
		return kxs_fail_because(EINVAL, "XS_IDENTITY is too long: give at most 255 bytes");
	return kxs_fail_because(EINVAL,
		"XS_IDENTITY cannot start with a zero byte, which marks a generated one: start it with another, or set KXS_ANY_IDENTITY");
}

static int bad_refusal(const struct kxs_refusal *refusal, size_t len)
{
	if (len != sizeof(*refusal))
		return kxs_fail_because(EINVAL,
			"Wrong length: KXS_REFUSE takes a struct kxs_refusal, or 0 bytes for off");
	if (refusal->data_len > KXS_REFUSAL_MAX)
		return kxs_fail_because(EINVAL,
			"The refusal's data_len is too large: give at most 128 bytes");
	return kxs_fail_because(EINVAL,
		"The refusal's reserved field must be 0: zero the struct first");
}

static int bad_ranges(size_t len)
{
	if (len % sizeof(struct kxs_range))
		return kxs_fail_because(EINVAL,
			"Wrong length: KXS_ALLOW takes an array of struct kxs_range; kxs_allow() takes text");
	if (len / sizeof(struct kxs_range) > KXS_RANGES_MAX)
		return kxs_fail_because(EINVAL,
			"A socket may allow at most 64 ranges: use fewer, wider ones");
	return kxs_fail_because(EINVAL,
		"A range needs the family AF_INET or AF_INET6, a prefix_len that fits it, and 0 in reserved");
}

static int cannot_set(int socket_type, int option, const void *value, size_t len)
{
	const struct number_option *number = find_number(option);

	if (number)
		return kxs_fail_because(EINVAL, len == number->size ? number->bad_value :
								      number->bad_length);

	switch (option) {
	case XS_SUBSCRIBE:
	case XS_UNSUBSCRIBE:
		return bad_subscription(socket_type, len);
	case XS_IDENTITY:
	case KXS_CONNECT_IDENTITY:
		return bad_identity(len);
	case KXS_XPUB_WELCOME:
		return kxs_fail_because(EINVAL, "The welcome is too long: give at most 2048 bytes");
	case KXS_TOKEN:
	case KXS_REQUIRE_TOKEN:
		return kxs_fail_because(EINVAL,
			"The token is too long: give at most 32 bytes (KXS_TOKEN_MAX), such as a UUID without its dashes");
	case KXS_REFUSE:
		return bad_refusal(value, len);
	case KXS_ALLOW:
		return bad_ranges(len);
	case XS_RCVMORE:
	case XS_FD:
	case XS_EVENTS:
	case XS_TYPE:
		return kxs_fail_because(EINVAL,
			"That option cannot be set: read it with xs_getsockopt()");
	case KXS_PUBLIC_KEY:
		return kxs_fail_because(EINVAL,
			"KXS_PUBLIC_KEY cannot be set: it follows from KXS_SECRET_KEY");
	case KXS_OPT_EVENTFD:
	case KXS_OPT_PASS_ALL:
	case KXS_OPT_ZEROMQ:
	case KXS_OPT_BIND_ALLOW:
		return kxs_fail_because(EINVAL, "That option is the library's own: leave it alone");
	default:
		return kxs_fail_because(EINVAL, unknown_option);
	}
}

static int cannot_read(int option)
{
	const struct number_option *number = find_number(option);

	if (number)
		return kxs_fail_because(EINVAL, number->bad_length);

	switch (option) {
	case XS_RCVMORE:
	case XS_FD:
	case XS_EVENTS:
	case XS_TYPE:
		return kxs_fail_because(EINVAL,
			"Wrong length: that option is an int, so give sizeof(int)");
	case XS_IDENTITY:
	case KXS_REFUSE:
	case KXS_ALLOW:
	case KXS_PUBLIC_KEY:
	case KXS_SERVER_KEY:
	case KXS_ALLOW_KEYS:
		return kxs_fail_because(EINVAL,
			"The option's value does not fit: give a larger buffer and its size");
	case XS_SUBSCRIBE:
	case XS_UNSUBSCRIBE:
	case KXS_TOKEN:
	case KXS_REQUIRE_TOKEN:
	case KXS_SECRET_KEY:
	case KXS_CONNECT_IDENTITY:
	case KXS_XPUB_WELCOME:
		return kxs_fail_because(EINVAL,
			"That option cannot be read back: keep a copy of what was set");
	default:
		return kxs_fail_because(EINVAL, unknown_option);
	}
}

static int explain_other_errno(int option)
{
	if (errno == ENOTSUP && option == XS_SURVEY_TIMEOUT)
		return kxs_fail_because(ENOTSUP, "XS_SURVEY_TIMEOUT is only for XS_SURVEYOR");
	if (errno == ENOTSUP)
		return kxs_fail_because(ENOTSUP,
			"This type of socket does not have that option: see xs_setsockopt(3)");
	return -1;
}

int explain_set_failure(int socket_type, int option, const void *value, size_t len)
{
	if (errno != EINVAL)
		return explain_other_errno(option);
	return cannot_set(socket_type, option, value, len);
}

int explain_get_failure(int option)
{
	if (errno != EINVAL)
		return explain_other_errno(option);
	return cannot_read(option);
}
