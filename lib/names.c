// SPDX-License-Identifier: MIT
/* The names of socket types, and the names and words of causes. */
#include "compiler.h"
#include "internal.h"

static const char *const type_names[KXS_TYPE_COUNT] = {
	[KXS_PAIR] = "pair",
	[KXS_PUB] = "pub",
	[KXS_SUB] = "sub",
	[KXS_REQ] = "req",
	[KXS_REP] = "rep",
	[KXS_XREQ] = "xreq",
	[KXS_XREP] = "xrep",
	[KXS_PULL] = "pull",
	[KXS_PUSH] = "push",
	[KXS_XPUB] = "xpub",
	[KXS_XSUB] = "xsub",
	[KXS_SURVEYOR] = "surveyor",
	[KXS_RESPONDENT] = "respondent",
	[KXS_XSURVEYOR] = "xsurveyor",
	[KXS_XRESPONDENT] = "xrespondent",
};

/* Both ends of a refusal show these words, so they take neither side. */
static const struct cause {
	const char *name;
	const char *advice;
} causes[] = {
	[KXS_CAUSE_NONE] = { "none", "no failure" },
	[KXS_CAUSE_APPLICATION] = { "application", "the program refused" },
	[KXS_CAUSE_BAD_MAGIC] = { "bad-magic", "the request was not a kxs request" },
	[KXS_CAUSE_BAD_VERSION] = { "bad-version",
		"the wire versions differ: upgrade the older side" },
	[KXS_CAUSE_WRONG_TYPE] = { "wrong-type", "wrong socket type" },
	[KXS_CAUSE_PAIR_TAKEN] = { "pair-taken", "the pair is taken: it already has its peer" },
	[KXS_CAUSE_PEER_LIMIT] = { "peer-limit", "the peer limit is reached (KXS_MAX_PEERS)" },
	[KXS_CAUSE_ADDRESS_DENIED] = { "address-denied",
		"the dialler's address is not allowed (KXS_ALLOW)" },
	[KXS_CAUSE_BAD_TOKEN] = { "bad-token", "the token is wrong or missing (KXS_TOKEN)" },
	[KXS_CAUSE_DRAINING] = { "draining", "the listener is draining, and takes no new peers" },
	[KXS_CAUSE_BUSY] = { "busy",
		"the listener is busy: too many requests wait (XS_BACKLOG, max_pending_requests)" },
	[KXS_CAUSE_UNDECIDED] = { "undecided",
		"the program did not decide in time (KXS_ASK_TIMEOUT)" },
	[KXS_CAUSE_IDENTITY_IN_USE] = { "identity-in-use",
		"the identity is in use: give each peer its own XS_IDENTITY" },
	[KXS_CAUSE_DROPPED] = { "dropped", "the program dropped the connection" },
	[KXS_CAUSE_PROTOCOL] = { "protocol",
		"protocol error: a malformed request, record or frame" },
	[KXS_CAUSE_TOO_BIG] = { "too-big",
		"a message was too big (XS_MAXMSGSIZE, max_message_bytes, max_message_parts)" },
	[KXS_CAUSE_NO_MEMORY] = { "no-memory",
		"out of memory (max_user_bytes, max_host_bytes, or the cgroup's memory.max)" },
	[KXS_CAUSE_CONNECTION_LIMIT] = { "connection-limit",
		"the user has too many connections (max_user_connections)" },
	[KXS_CAUSE_SUBSCRIPTION_LIMIT] = { "subscription-limit",
		"too many subscriptions, or one too long (max_subscriptions, KXS_TOPIC_MAX)" },
	[KXS_CAUSE_CLOSED] = { "closed", "the socket or its endpoint was closed" },
	[KXS_CAUSE_EXITED] = { "exited", "the program exited or was killed with its socket open" },
	[KXS_CAUSE_MTU] = { "mtu", "the MTUs differ: give both interfaces the same" },
	[KXS_CAUSE_FOREIGN] = { "foreign", "a foreign program, not kxs, owns that port" },
	[KXS_CAUSE_NO_REASON] = { "no-reason", "no reason given: the listener may have gone away" },
	[KXS_CAUSE_NO_LISTENER] = { "no-listener",
		"nobody listens: check the endpoint, and that the server runs" },
	[KXS_CAUSE_REJECTED] = { "rejected", "rejected by the connection manager" },
	[KXS_CAUSE_TIMEOUT] = { "timeout",
		"timed out with no answer: check the host and its firewall (KXS_CONNECT_TIMEOUT)" },
	[KXS_CAUSE_UNREACHABLE] = { "unreachable",
		"unreachable: no host answers for that address" },
	[KXS_CAUSE_NO_ROUTE] = { "no-route", "no route to that address: check `ip route`" },
	[KXS_CAUSE_NO_DEVICE] = { "no-device",
		"no RDMA device for that address: run `rdma link add rxe0 type rxe netdev IFACE`" },
	[KXS_CAUSE_DEVICE_REMOVED] = { "device-removed",
		"the RDMA device was removed: check `rdma link`" },
	[KXS_CAUSE_LOOPBACK] = { "loopback",
		"RDMA has no loopback: use an RDMA interface's address, or inproc, ipc or tcp" },
	[KXS_CAUSE_UNKNOWN_NAME] = { "unknown-name",
		"unknown name: the host name does not resolve" },
	[KXS_CAUSE_CONNECTION_LOST] = { "connection-lost", "connection lost, with no goodbye" },
	[KXS_CAUSE_PEER_SILENT] = { "peer-silent",
		"the peer went silent: its host or the network may be down" },
	[KXS_CAUSE_SYSTEM] = { "system", "system error" },
};

static const struct cause *find_cause(unsigned int number)
{
	static const struct cause unknown = { "unknown", "a cause unknown to this version" };

	return number < LENGTH_OF(causes) && causes[number].name ? &causes[number] : &unknown;
}

const char *kxs_type_name(int type)
{
	return type >= 0 && type < KXS_TYPE_COUNT ? type_names[type] : "unknown";
}

const char *kxs_cause_name(int cause)
{
	return find_cause(cause)->name;
}

const char *kxs_cause_advice(enum kxs_cause cause)
{
	return find_cause(cause)->advice;
}
