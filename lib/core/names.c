// SPDX-License-Identifier: MIT
/* The names of socket types, and the names and words of causes. */
#include "names.h"
#include "lib/base/compiler.h"
#include "uapi/kxs_names.h"

/* Both ends of a refusal show these words, so they take neither side. */
static const char *const advice[] = {
	[KXS_CAUSE_NONE] = "no failure",
	[KXS_CAUSE_APPLICATION] = "the program refused",
	[KXS_CAUSE_BAD_MAGIC] = "the request was not a kxs request",
	[KXS_CAUSE_BAD_VERSION] =
		"the wire versions differ: upgrade the older side",
	[KXS_CAUSE_WRONG_TYPE] = "wrong socket type",
	[KXS_CAUSE_PAIR_TAKEN] = "the pair is taken: it already has its peer",
	[KXS_CAUSE_PEER_LIMIT] = "the peer limit is reached (KXS_MAX_PEERS)",
	[KXS_CAUSE_ADDRESS_DENIED] =
		"the dialler's address is not allowed (KXS_ALLOW)",
	[KXS_CAUSE_BAD_TOKEN] = "the token is wrong or missing (KXS_TOKEN)",
	[KXS_CAUSE_DRAINING] = "the listener is draining, and takes no new peers",
	[KXS_CAUSE_BUSY] =
		"the listener is busy: too many requests wait (XS_BACKLOG, max_pending_requests)",
	[KXS_CAUSE_UNDECIDED] =
		"the program did not decide in time (KXS_ASK_TIMEOUT)",
	[KXS_CAUSE_IDENTITY_IN_USE] =
		"the identity is in use: give each peer its own XS_IDENTITY",
	[KXS_CAUSE_DROPPED] = "the program dropped the connection",
	[KXS_CAUSE_PROTOCOL] =
		"protocol error: a malformed request, record or frame",
	[KXS_CAUSE_TOO_BIG] =
		"a message was too big (XS_MAXMSGSIZE, max_message_bytes, max_message_parts)",
	[KXS_CAUSE_NO_MEMORY] =
		"out of memory (max_user_bytes, max_host_bytes, or the cgroup's memory.max)",
	[KXS_CAUSE_CONNECTION_LIMIT] =
		"the user has too many connections (max_user_connections)",
	[KXS_CAUSE_SUBSCRIPTION_LIMIT] =
		"too many subscriptions, or one too long (max_subscriptions, KXS_TOPIC_MAX)",
	[KXS_CAUSE_CLOSED] = "the socket or its endpoint was closed",
	[KXS_CAUSE_EXITED] = "the program exited or was killed with its socket open",
	[KXS_CAUSE_MTU] = "the MTUs differ: give both interfaces the same",
	[KXS_CAUSE_FRAMING] =
		"one side speaks ZeroMQ's ZMTP and the other does not: set KXS_ZMTP, or kxscat's --zmtp",
	[KXS_CAUSE_MECHANISM] = "the security mechanisms differ: give both sides the same",
	[KXS_CAUSE_NOT_AUTHORIZED] = "not authorized by the ZAP handler",
	[KXS_CAUSE_SESSION_UNKNOWN] =
		"the session is unknown: the listener has restarted, or has given it up",
	[KXS_CAUSE_NO_KEYS] =
		"one side has keys and the other has none: give both theirs (KXS_SECRET_KEY)",
	[KXS_CAUSE_WRONG_SERVER_KEY] =
		"the dialler's server key is not this listener's public key (KXS_SERVER_KEY)",
	[KXS_CAUSE_KEY_DENIED] = "the dialler's key is not allowed (KXS_ALLOW_KEYS)",
	[KXS_CAUSE_FOREIGN] = "a foreign program, not kxs, owns that port",
	[KXS_CAUSE_NO_REASON] = "no reason given: the listener may have gone away",
	[KXS_CAUSE_NO_LISTENER] =
		"nobody listens: check the endpoint, and that the server runs",
	[KXS_CAUSE_REJECTED] = "rejected by the connection manager",
	[KXS_CAUSE_TIMEOUT] =
		"timed out with no answer: check the host and its firewall (KXS_CONNECT_TIMEOUT)",
	[KXS_CAUSE_UNREACHABLE] =
		"unreachable: no host answers for that address",
	[KXS_CAUSE_NO_ROUTE] = "no route to that address: check `ip route`",
	[KXS_CAUSE_NO_DEVICE] =
		"no RDMA device for that address: run `rdma link add rxe0 type rxe netdev IFACE`",
	[KXS_CAUSE_DEVICE_REMOVED] =
		"the RDMA device was removed: check `rdma link`",
	[KXS_CAUSE_LOOPBACK] =
		"RDMA has no loopback: use an RDMA interface's address, or inproc, ipc or tcp",
	[KXS_CAUSE_UNKNOWN_NAME] =
		"unknown name: the host name does not resolve",
	[KXS_CAUSE_CONNECTION_LOST] = "connection lost, with no goodbye",
	[KXS_CAUSE_PEER_SILENT] =
		"the peer went silent: its host or the network may be down",
	[KXS_CAUSE_SYSTEM] = "system error",
	[KXS_CAUSE_SESSION_EXPIRED] = "the session was not resumed in time (KXS_SESSION_TIMEOUT)",
	[KXS_CAUSE_SESSION_DISPLACED] =
		"the suspended session gave way to a newcomer, perhaps the same peer restarted",
	[KXS_CAUSE_TAMPERED] =
		"a sealed record was changed, repeated or left out on its way: check the fabric",
};

const char *kxs_type_name(int type)
{
	return kxs_name_of_type(type);
}

const char *kxs_cause_name(int cause)
{
	return kxs_name_of_cause(cause);
}

const char *kxs_cause_advice(enum kxs_cause cause)
{
	if ((unsigned int)cause < LENGTH_OF(advice) && advice[cause])
		return advice[cause];
	return "a cause unknown to this version";
}
