/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * The numbers and records of kxs that programs use, whichever library they call.
 *
 * A record that starts with its size grows only at its end. Fields marked "out"
 * are filled in by the module. Layouts are the same for 32-bit programs.
 */
#ifndef _UAPI_KXS_TYPES_H
#define _UAPI_KXS_TYPES_H

#include <linux/types.h>

/* What KXS_IOC_FEATURES returns. The first release has none, and fails it with ENOTTY. */
#define KXS_FEATURE_IN_DOUBT	0x1	/* in_doubt, unacked_bytes and failed_ns */
#define KXS_FEATURE_DEADLINE	0x2	/* deadline_ns */
#define KXS_FEATURE_PIPE_REPORT	0x4	/* KXS_PIPE_REPORTS and KXS_IOC_PIPE_REPORT */
#define KXS_FEATURE_BUFFERS	0x8	/* KXS_OPT_ALLOWANCE, buffer_bytes, KXS_IOC_PIPE_GROW */
#define KXS_FEATURE_ZEROMQ	0x10	/* the options from KXS_ZMTP on, and all that ZMTP needs */
#define KXS_FEATURE_KEPT_PARTS	0x20	/* KXS_SEND_MORE and KXS_SEND_CONTINUES */
#define KXS_FEATURE_PIPE_JOIN	0x40	/* KXS_IOC_PIPE_JOIN */
#define KXS_FEATURE_SESSIONS	0x80	/* the options from KXS_SESSION_TIMEOUT on, and rails */
#define KXS_FEATURE_KEYS	0x100	/* the options from KXS_SECRET_KEY on, and peers' keys */
#define KXS_FEATURE_ZERO_COPY	0x200	/* KXS_ZERO_COPY, and the ioctls for regions */

#define KXS_ENDPOINT_MAX	320	/* an endpoint's text, with its NUL */
#define KXS_IDENTITY_MAX	255
#define KXS_TOKEN_MAX		32
#define KXS_REFUSAL_MAX		128	/* a program's own bytes in a refusal */
#define KXS_REASON_DATA_MAX	148	/* the bytes of a foreign program's reject */
#define KXS_TOPIC_MAX		2048	/* a subscription; also how far matching looks */
#define KXS_UPSTREAM_MAX	65536	/* part stream of XSUB's other messages, for ZeroMQ */
#define KXS_RANGES_MAX		64
#define KXS_RAILS_MAX		4	/* paths to one peer */
#define KXS_KEY_BYTES		32	/* a Curve25519 key, secret or public */
#define KXS_KEYS_MAX		1024	/* in KXS_ALLOW_KEYS */
#define KXS_ZERO_COPY_MIN	262144	/* a shorter part is always copied */

/* Numbered as in Crossroads I/O. */
enum kxs_type {
	KXS_PAIR,
	KXS_PUB,
	KXS_SUB,
	KXS_REQ,
	KXS_REP,
	KXS_XREQ,
	KXS_XREP,
	KXS_PULL,
	KXS_PUSH,
	KXS_XPUB,
	KXS_XSUB,
	KXS_SURVEYOR,
	KXS_RESPONDENT,
	KXS_XSURVEYOR,
	KXS_XRESPONDENT,
	KXS_TYPE_COUNT,
	KXS_TYPE_UNKNOWN = 255		/* the transport does not tell */
};

/* Why a connection was refused, failed or ended. */
enum kxs_cause {
	KXS_CAUSE_NONE,

	/* One side's decision. These numbers travel in refusal records. */
	KXS_CAUSE_APPLICATION = 1,	/* the program refused: see code and data */
	KXS_CAUSE_BAD_MAGIC = 2,	/* the request was not a kxs request */
	KXS_CAUSE_BAD_VERSION = 3,
	KXS_CAUSE_WRONG_TYPE = 4,
	KXS_CAUSE_PAIR_TAKEN = 5,
	KXS_CAUSE_PEER_LIMIT = 6,	/* KXS_MAX_PEERS */
	KXS_CAUSE_ADDRESS_DENIED = 7,	/* KXS_ALLOW */
	KXS_CAUSE_BAD_TOKEN = 8,	/* KXS_REQUIRE_TOKEN */
	KXS_CAUSE_DRAINING = 9,		/* KXS_DRAIN */
	KXS_CAUSE_BUSY = 10,		/* too many undecided requests */
	KXS_CAUSE_UNDECIDED = 11,	/* the program did not decide in time */
	KXS_CAUSE_IDENTITY_IN_USE = 12,
	KXS_CAUSE_DROPPED = 13,		/* the program dropped this peer */
	KXS_CAUSE_PROTOCOL = 14,	/* a malformed request, record or frame */
	KXS_CAUSE_TOO_BIG = 15,		/* a message past the size or part limit */
	KXS_CAUSE_NO_MEMORY = 16,
	KXS_CAUSE_CONNECTION_LIMIT = 17,	/* max_user_connections */
	KXS_CAUSE_SUBSCRIPTION_LIMIT = 18,	/* max_subscriptions, KXS_TOPIC_MAX */
	KXS_CAUSE_CLOSED = 19,		/* the socket or the endpoint was closed */
	KXS_CAUSE_EXITED = 20,		/* the process ended with the socket open */
	KXS_CAUSE_MTU = 21,		/* code is the listener's RDMA MTU; data names both */
	KXS_CAUSE_FRAMING = 22,		/* one side speaks ZMTP, and the other does not */
	KXS_CAUSE_MECHANISM = 23,	/* ZMTP's security mechanisms differ */
	KXS_CAUSE_NOT_AUTHORIZED = 24,	/* by a ZAP handler: code is its status */
	KXS_CAUSE_SESSION_UNKNOWN = 25,	/* the listener has restarted, or given it up */
	KXS_CAUSE_NO_KEYS = 26,		/* one side has keys, and the other has none */
	KXS_CAUSE_WRONG_SERVER_KEY = 27,	/* KXS_SERVER_KEY is not this listener's */
	KXS_CAUSE_KEY_DENIED = 28,	/* KXS_ALLOW_KEYS */
	KXS_CAUSE_LAST_DECISION = 63,

	/* What this host saw. */
	KXS_CAUSE_FOREIGN = 64,		/* another program owns the port: see data */
	KXS_CAUSE_NO_REASON = 65,	/* an empty reject: the listener went away */
	KXS_CAUSE_NO_LISTENER = 66,
	KXS_CAUSE_REJECTED = 67,	/* by the connection manager, otherwise */
	KXS_CAUSE_TIMEOUT = 68,		/* no answer within KXS_CONNECT_TIMEOUT */
	KXS_CAUSE_UNREACHABLE = 69,	/* nobody has that address */
	KXS_CAUSE_NO_ROUTE = 70,
	KXS_CAUSE_NO_DEVICE = 71,	/* no RDMA device, or none for that address */
	KXS_CAUSE_DEVICE_REMOVED = 72,
	KXS_CAUSE_LOOPBACK = 73,
	KXS_CAUSE_UNKNOWN_NAME = 74,
	KXS_CAUSE_CONNECTION_LOST = 75,	/* ended with no goodbye */
	KXS_CAUSE_PEER_SILENT = 76,	/* no acknowledgment, or no heartbeat */
	KXS_CAUSE_SYSTEM = 77,		/* see error */
	KXS_CAUSE_SESSION_EXPIRED = 78,	/* not resumed within KXS_SESSION_TIMEOUT */
	KXS_CAUSE_SESSION_DISPLACED = 79,	/* a newcomer needed its name, place or memory */
	KXS_CAUSE_TAMPERED = 80		/* a sealed record was changed, repeated or left out */
};

#define KXS_RETRY_NEVER		0xffffffffU

#define KXS_REASON_REMOTE	0x1	/* the peer decided, and said so */
#define KXS_REASON_UNPROVEN	0x2	/* but before it had proved its key: it may be forged */

struct kxs_reason {
	__u32 cause;		/* enum kxs_cause; a newer peer may send others */
	__u32 code;		/* the refusing program's own */
	__u32 retry_ms;		/* 0: no advice; or KXS_RETRY_NEVER */
	__s32 error;		/* a positive errno, or 0 */
	__s32 status;		/* the connection manager's or the completion's, or 0 */
	__u8 flags;		/* KXS_REASON_* */
	__u8 local_type;	/* enum kxs_type */
	__u8 peer_type;
	__u8 data_len;
	char status_text[44];	/* status in the kernel's words */
	__u8 data[KXS_REASON_DATA_MAX];	/* a peer's bytes: escape them to show them */
};

/* What a program refuses with. */
struct kxs_refusal {
	__u32 code;
	__u32 retry_ms;		/* 0: no advice; or KXS_RETRY_NEVER */
	__u32 data_len;
	__u32 reserved;
	__u8 data[KXS_REFUSAL_MAX];
};

struct kxs_addr {
	__u16 family;		/* AF_INET, AF_INET6, or 0 for none */
	__u16 port;		/* in host order */
	__u32 scope;		/* an IPv6 scope's interface index */
	__u8 bytes[16];		/* in network order; IPv4 uses the first four */
};

struct kxs_range {
	struct kxs_addr addr;	/* port and scope are ignored */
	__u32 prefix_len;
	__u32 reserved;
};

/*
 * Socket options. Numbers below 1000 are Crossroads' (see xs/xs.h). Values are
 * ints and times are in ms unless noted. Options marked * act at once; the rest
 * are copied by each later bind or connect.
 */
enum kxs_option {
	KXS_OPT_AFFINITY = 4,
	KXS_OPT_IDENTITY = 5,
	KXS_OPT_SUBSCRIBE = 6,
	KXS_OPT_UNSUBSCRIBE = 7,
	KXS_OPT_RATE = 8,
	KXS_OPT_RECOVERY_IVL = 9,
	KXS_OPT_SNDBUF = 11,
	KXS_OPT_RCVBUF = 12,
	KXS_OPT_TYPE = 16,
	KXS_OPT_LINGER = 17,
	KXS_OPT_RECONNECT_IVL = 18,
	KXS_OPT_BACKLOG = 19,
	KXS_OPT_RECONNECT_IVL_MAX = 21,
	KXS_OPT_MAXMSGSIZE = 22,
	KXS_OPT_SNDHWM = 23,
	KXS_OPT_RCVHWM = 24,
	KXS_OPT_MULTICAST_HOPS = 25,
	KXS_OPT_RCVTIMEO = 27,
	KXS_OPT_SNDTIMEO = 28,
	KXS_OPT_IPV4ONLY = 31,
	KXS_OPT_KEEPALIVE = 32,
	KXS_OPT_PROTOCOL = 33,
	KXS_OPT_FILTER = 34,		/* the module subscribes under 1 and 2 only */
	KXS_OPT_SURVEY_TIMEOUT = 35,

	KXS_BURST_US = 1000,		/* * longest wait of a burst in us; 50; 0: none */
	KXS_BUSY_POLL_US = 1001,	/* * spin this long before sleeping; 0 */
	KXS_SNDBYTES = 1002,		/* bytes queued for each peer; 16 MiB */
	KXS_RCVBYTES = 1003,		/* bytes queued from each peer; 16 MiB */
	KXS_CONNECT_TIMEOUT = 1004,	/* deadline of one try or handshake; 5000 */
	KXS_HEARTBEAT_IVL = 1005,	/* probe a peer silent this long; 5000; 0: never */
	KXS_HEARTBEAT_TIMEOUT = 1006,	/* give up this long after the probe; 7000 */
	KXS_TOS = 1007,			/* RoCE type of service, 0 to 255; -1: the port's */
	KXS_TOKEN = 1008,		/* set only; up to KXS_TOKEN_MAX bytes to dial with */
	KXS_REQUIRE_TOKEN = 1009,	/* * set only; the bytes to demand; empty: none */
	KXS_MAX_PEERS = 1010,		/* * 0: no limit */
	KXS_ALLOW = 1011,		/* * an array of struct kxs_range; empty: anyone */
	KXS_DRAIN = 1012,		/* * refuse newcomers with this retry advice; 0: off */
	KXS_REFUSE = 1013,		/* * struct kxs_refusal for everyone; empty: off */
	KXS_ASK = 1014,			/* * 1: the program decides each request */
	KXS_ASK_TIMEOUT = 1015,		/* * how long it may take; 3000 */
	KXS_EVENT_QUEUE = 1016,		/* * how many events are kept; 0: none */
	KXS_REQ_RESET = 1017,		/* * 1: REQ may ask again once its peer is lost */
	KXS_ZMTP = 1018,		/* 1: tcp:// and ipc:// speak ZeroMQ's protocol */
	KXS_HANDSHAKE_TIMEOUT = 1019,	/* deadline of a ZMTP handshake; 30000; 0: none */
	KXS_REDIAL = 1020,		/* 1; 0: a connect ends with its first try or connection */
	KXS_IMMEDIATE = 1021,		/* 1: a connect has a queue only while it is connected */
	KXS_CONFLATE = 1022,		/* 1: each queue keeps only its newest message */
	KXS_PROBE = 1023,		/* 1: an empty message opens each connection */
	KXS_ANY_IDENTITY = 1024,	/* * 1: identities may start with a zero byte */
	KXS_CONNECT_IDENTITY = 1025,	/* set only; XREP's name for the next connect's peer */
	KXS_MANDATORY = 1026,		/* * 1: XREP waits or fails in place of dropping */
	KXS_HANDOVER = 1027,		/* * 1: at XREP, a newcomer takes an identity in use */
	KXS_REQ_RELAXED = 1028,		/* * 1: REQ may ask again before the reply has come */
	KXS_REQ_CORRELATE = 1029,	/* * 1: REQ numbers its requests, and checks replies */
	KXS_XPUB_VERBOSE = 1030,	/* * 1: XPUB shows every subscribe; 2: every cancel too */
	KXS_XPUB_MANUAL = 1031,		/* * 1: it only shows them, and the program subscribes */
	KXS_XPUB_WELCOME = 1032,	/* * set only; a message for each new peer; empty: none */
	KXS_XPUB_NODROP = 1033,		/* * 1: a publisher waits for a full subscriber */
	KXS_INVERT_MATCHING = 1034,	/* * 1: a subscription names what is not wanted */
	KXS_SESSION_TIMEOUT = 1035,	/* how long a broken connection may be resumed; 0: not */
	KXS_QUIESCE = 1036,		/* * 1, for good: peers send no more; then ENODATA */
	KXS_REROUTE = 1037,		/* 1: an absent peer's share goes to the connected ones */
	KXS_GAP_EVENTS = 1038,		/* * 1: a subscriber gets KXS_EVENT_GAP */
	/* Keys have KXS_KEY_BYTES each. ENOPKG: this kernel lacks the ciphers. */
	KXS_SECRET_KEY = 1039,		/* set only; this socket's own */
	KXS_PUBLIC_KEY = 1040,		/* get only; that of KXS_SECRET_KEY; empty: none */
	KXS_SERVER_KEY = 1041,		/* the public key of the listener to connect to */
	KXS_ALLOW_KEYS = 1042,		/* * an array of diallers' public keys; empty: any */
	KXS_ZERO_COPY = 1043,		/* 1: large parts cross without being copied */

	/* For libkxs. */
	KXS_OPT_EVENTFD = 2000,		/* set only; signalled when readiness may change */
	KXS_OPT_PASS_ALL = 2001,	/* 1: SUB also gets what matches nothing, marked */
	KXS_OPT_ALLOWANCE = 2002,	/* get only; the memory that applies to it, in KiB */
	KXS_OPT_ZEROMQ = 2003,		/* 1: ZeroMQ's conventions, as uapi.md lists them */
	KXS_OPT_BIND_ALLOW = 2004	/* set only; as KXS_ALLOW, but each later bind copies it */
};

#define KXS_CONTEXT_MAX_SOCKETS	1	/* the one option of a context */

enum kxs_event_type {
	KXS_EVENT_LISTENING = 1,
	KXS_EVENT_CONNECTED,
	KXS_EVENT_REFUSED,	/* by the peer (KXS_REASON_REMOTE), or by this socket */
	KXS_EVENT_DISCONNECTED,
	KXS_EVENT_RETRYING,	/* a dial or a lost listener is tried again in delay_ms */
	KXS_EVENT_SUBSCRIBED,	/* at the publisher: data holds the topic's start */
	KXS_EVENT_UNSUBSCRIBED,
	KXS_EVENT_REQUEST,	/* under KXS_ASK: data holds the token */
	KXS_EVENT_GAP,		/* under KXS_GAP_EVENTS: see missed and position */

	/* Under KXS_SESSION_TIMEOUT. A session ends with KXS_EVENT_DISCONNECTED. */
	KXS_EVENT_NO_SESSION,	/* the connection that has just come up is a plain one */
	KXS_EVENT_SUSPENDED,	/* the connection broke, and nothing is lost so far */
	KXS_EVENT_RESUMED,
	KXS_EVENT_STANDBY_UP,	/* the rail to addr is ready to take over */
	KXS_EVENT_STANDBY_DOWN
};

struct kxs_event {
	__u32 size;
	__u32 flags;
	__s32 timeout_ms;	/* in: -1 waits for ever. EAGAIN when it runs out */
	__u32 type;		/* out, as is all that follows */
	__aligned_u64 time_ns;	/* CLOCK_REALTIME */
	__u32 lost;		/* events with no room or memory since the last one read */
	__u32 endpoint;
	__u32 peer;		/* names one connection of this socket; 0: none */
	__u32 delay_ms;
	__u8 peer_type;
	__u8 identity_len;
	__u8 data_len;
	__u8 reserved[5];
	struct kxs_addr addr;	/* the peer's */
	struct kxs_reason reason;
	__u8 data[128];
	__u8 identity[KXS_IDENTITY_MAX + 1];
	char text[KXS_ENDPOINT_MAX];	/* the endpoint's */
	/* For KXS_EVENT_DISCONNECTED, of the messages that were sent to the peer: */
	__u32 in_doubt;		/* these are not known to have reached its socket */
	__u32 unread;		/* these did, but it closed before it had read them */
	/* For KXS_EVENT_GAP: */
	__aligned_u64 missed;	/* messages that the publisher dropped */
	__aligned_u64 position;	/* messages of this connection that came before them */

	__u8 key[KXS_KEY_BYTES];	/* the public key that the peer has proved; or zeros */
};

struct kxs_traffic {
	__aligned_u64 sent;		/* messages handed to a transport */
	__aligned_u64 sent_bytes;	/* of part stream */
	__aligned_u64 received;
	__aligned_u64 received_bytes;
	__aligned_u64 dropped;		/* outgoing messages that were given up */
	__aligned_u64 tx_queued;
	__aligned_u64 tx_queued_bytes;
	__aligned_u64 rx_queued;
	__aligned_u64 rx_queued_bytes;
};

struct kxs_socket_info {
	__u32 size;
	__u32 flags;
	__u32 id;		/* in and out; the rest is out */
	__u32 type;
	__u32 pid;		/* of the creator; 0 if not in the caller's namespace */
	__u32 uid;
	__u32 closed;		/* 1: only its output lingers */
	__u32 endpoints;
	__u32 peers;		/* connected */
	__u32 refused;		/* requests this socket turned away */
	__aligned_u64 events_lost;
	__aligned_u64 memory;	/* bytes held for queues and subscriptions */
	struct kxs_traffic traffic;	/* of all peers, past ones too */
	char comm[16];
	__aligned_u64 in_doubt;	/* of traffic.sent: not known to have arrived, and never will be */
	__aligned_u64 unacked_bytes;	/* in the bridge's sockets, as of the latest flush */
	__aligned_u64 missed;	/* messages that its publishers say they dropped for it */
};

enum kxs_endpoint_state {
	KXS_ENDPOINT_LISTENING = 1,
	KXS_ENDPOINT_CONNECTING,
	KXS_ENDPOINT_CONNECTED,
	KXS_ENDPOINT_WAITING,	/* for the next try */
	KXS_ENDPOINT_REFUSED	/* for good */
};

enum kxs_rail_state {
	KXS_RAIL_IDLE = 1,	/* not in use, and has not failed */
	KXS_RAIL_CONNECTING,
	KXS_RAIL_ACTIVE,
	KXS_RAIL_STANDBY,
	KXS_RAIL_DOWN,
	KXS_RAIL_REFUSED	/* for good */
};

struct kxs_rail_info {
	struct kxs_addr addr;
	__u32 state;
	__u32 failures;
	__u32 cause;		/* of the last of those */
	__u32 reserved;
};

struct kxs_endpoint_info {
	__u32 size;
	__u32 flags;
	__u32 id;		/* in and out */
	__u32 socket;		/* in */
	__u32 state;		/* out, as is all that follows */
	__u32 bound;		/* 1: a bind; 0: a connect */
	__u32 peers;
	__u32 failures;		/* tries that failed, or requests that were refused */
	struct kxs_addr addr;	/* what it is bound to, or dialled last */
	struct kxs_addr failed_peer;
	struct kxs_reason last_failure;	/* stays when a later try succeeds */
	char text[KXS_ENDPOINT_MAX];
	__aligned_u64 failed_ns;	/* when last_failure was, in CLOCK_REALTIME */
	__u32 nr_rails;		/* 0 for an endpoint with one path */
	__u32 reserved;
	struct kxs_rail_info rails[KXS_RAILS_MAX];
};

enum kxs_peer_state {
	KXS_PEER_AWAITED = 1,	/* a connect's queue, with no connection now */
	KXS_PEER_CONNECTED,
	KXS_PEER_CLOSING,
	KXS_PEER_GONE,		/* only its unread messages remain */
	KXS_PEER_SUSPENDED	/* its session waits to be resumed */
};

/* What a socket says about further messages. */
enum kxs_intake {
	KXS_INTAKE_OPEN,
	KXS_INTAKE_DRAINING,	/* KXS_DRAIN: other peers are preferred */
	KXS_INTAKE_QUIESCED	/* KXS_QUIESCE: it is sent no more */
};

struct kxs_peer_info {
	__u32 size;
	__u32 flags;
	__u32 id;		/* in and out */
	__u32 socket;		/* in */
	__u32 endpoint;		/* out, as is all that follows */
	__u32 state;
	__u32 subscriptions;
	__u32 tx_credits;	/* rdma://: records that each side may still send */
	__u32 rx_credits;
	__u8 type;
	__u8 identity_len;
	__u16 reserved;
	__aligned_u64 credit_stalls;
	struct kxs_traffic traffic;
	struct kxs_addr addr;
	__u8 identity[KXS_IDENTITY_MAX + 1];
	__u32 on_rdma;		/* 1: RDMA carries it now, whatever the endpoint's text says */
	__u32 reserved2;
	__u32 session;		/* 1: it has one */
	__u32 intake;		/* the peer's enum kxs_intake */
	__aligned_u64 kept_bytes;	/* sent, and kept until the peer acknowledges them */
	__aligned_u64 missed;	/* messages that it says it dropped for this subscriber */
	__u8 key[KXS_KEY_BYTES];	/* the public key that it has proved; or zeros */
};

#endif /* _UAPI_KXS_TYPES_H */
