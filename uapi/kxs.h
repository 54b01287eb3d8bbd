/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * The ioctls and rings of /dev/kxs, for libraries. Documentation/uapi.md is the guide.
 *
 * Every ioctl struct starts with its size as the caller knows it, and with
 * flags. Unknown flags and reserved fields must be zero. Fields marked "out"
 * are ignored on the way in. Layouts are the same for 32-bit programs.
 *
 * A struct grows only at its end. The module takes any size from the first
 * release's up, reads what is missing as zero, and writes no more than that size.
 */
#ifndef _UAPI_KXS_H
#define _UAPI_KXS_H

#include <linux/ioctl.h>
#include <linux/types.h>

#include "kxs_types.h"

#define KXS_ABI_VERSION		1
#define KXS_DEVICE		"/dev/kxs"

/* The errnos that stand for Crossroads' EFSM and ETERM. */
#define KXS_EFSM		EBADE
#define KXS_ETERM		ESHUTDOWN

/*
 * The part stream: how messages lie in the rings, in user pipes and on the
 * rdma:// wire. A part is a little-endian 32-bit header, its bytes, and padding
 * to a multiple of four. The first part without KXS_PART_MORE ends a message.
 */
#define KXS_PART_MORE		0x80000000U
#define KXS_PART_RESERVED	0x40000000U
#define KXS_PART_LEN		0x3fffffffU
#define KXS_PART_HEADER		4U
#define KXS_PART_SPACE(len)	(KXS_PART_HEADER + (((len) + 3U) & ~3U))

/*
 * The mapping of a socket: this page, then its rings. Each ring is mapped twice
 * in a row, so a message never wraps. Counters run freely, modulo 2^32.
 *
 * Sending. If KXS_STATE_BYPASS is clear, fewer than tx_grant messages have ever
 * been put in the ring, and the message takes at most KXS_RING_MESSAGE_MAX bytes
 * and fits between tx_head and tx_tail, write its parts at tx_head, and then:
 *
 *	program				kernel, when a burst ends
 *	(A) store-release tx_head	(C) clear KXS_STATE_BURST
 *	    full barrier		    full barrier
 *	(B) load state			(D) load-acquire tx_head
 *
 * and call KXS_IOC_KICK unless (B) saw KXS_STATE_BURST. The barriers make sure
 * that (B) sees (C) or (D) sees (A); otherwise the message would lie unsent.
 * Load tx_tail with acquire: it hands the space back. Anything else goes by
 * KXS_IOC_SEND, which alone may block, fail or drop. It is also the one call that
 * may lower tx_grant, as its message uses room too: read the grant again after it.
 *
 * Receiving. Load rx_count with acquire; each message is a struct kxs_rx_record
 * and its parts, directly after the one before. When done with one:
 *
 *	program				kernel, when a peer is held back
 *	(E) store-release rx_taken	(G) set KXS_STATE_STALLED
 *	    full barrier		    full barrier
 *	(F) load state			(H) load-acquire rx_taken
 *
 * The barrier and (F) are needed only when that emptied the ring; call
 * KXS_IOC_KICK if (F) saw KXS_STATE_STALLED. With the ring empty, call
 * KXS_IOC_RECV.
 */
struct kxs_control {
	/* Written by the kernel, seldom. */
	__u32 state;
	__u32 max_bytes;	/* of a message's parts together */
	__u32 max_parts;
	__u32 reserved0[29];
	/* Written by the kernel. */
	__u32 tx_tail;		/* bytes */
	__u32 tx_grant;		/* messages */
	__u32 reserved1[30];
	__u32 rx_count;		/* messages */
	__u32 reserved2[31];
	/* Written by the program. */
	__u32 tx_head;		/* bytes */
	__u32 reserved3[31];
	__u32 rx_taken;		/* messages */
	__u32 reserved4[31];
};

#define KXS_STATE_TERM		0x1	/* the context is terminating */
#define KXS_STATE_BURST		0x2	/* a timer will drain the send ring */
#define KXS_STATE_BYPASS	0x4	/* send by ioctl for now */
#define KXS_STATE_STALLED	0x8	/* a peer waits for the receive ring to empty */
#define KXS_STATE_CHECKS	0x10	/* a probe should bring the first part: KXS_SEND_FIRST */
#define KXS_STATE_ZERO_COPY	0x20	/* the socket has KXS_ZERO_COPY */

#define KXS_RING_MESSAGES	256
#define KXS_RING_MESSAGE_MAX	4032	/* of part stream */

#define KXS_RECORD_SKIP		0x1	/* unsubscribed since: pass over it */
#define KXS_RECORD_UNMATCHED	0x2	/* here only because of KXS_OPT_PASS_ALL */

struct kxs_rx_record {
	__u32 peer;
	__u16 flags;
	__u16 len;		/* of the part stream that follows */
};

struct kxs_context_args {
	__u32 size;
	__u32 flags;
};

#define KXS_CAN_SEND		0x1
#define KXS_CAN_RECV		0x2
#define KXS_SINGLE_PART		0x4	/* it sends messages of one part only */

struct kxs_socket_args {
	__u32 size;
	__u32 flags;
	__s32 context_fd;
	__u32 type;
	__u32 abilities;	/* out: KXS_CAN_SEND and the like */
	__u32 map_size;		/* out: mmap this much at offset 0, shared */
	__u32 tx_offset;	/* out: where each ring starts in the mapping */
	__u32 tx_size;		/* out: a power of two, or 0 for no ring */
	__u32 rx_offset;
	__u32 rx_size;
};

struct kxs_option_args {
	__u32 size;
	__u32 flags;
	__u32 name;
	__u32 len;		/* getting: room in, length out */
	__aligned_u64 value;
};

enum kxs_transport_id {
	KXS_TRANSPORT_INPROC,	/* text is the name */
	KXS_TRANSPORT_RDMA,	/* addr and source are the addresses */
	KXS_TRANSPORT_USER,	/* the bridge carries it */
	KXS_TRANSPORT_COUNT
};

#define KXS_ENDPOINT_LOOKUP	0x1	/* connect: the bridge finds each try's address */
#define KXS_ENDPOINT_UNFILTERED	0x2	/* no subscriptions travel: publish everything */
#define KXS_ENDPOINT_RDMA_FIRST	0x4	/* a bridged connect: each try starts on RDMA */
#define KXS_ENDPOINT_AUTHORIZE	0x8	/* an RDMA bind with keys: the bridge judges each key */

/* inproc endpoints take their IDs from here up; the others from 1. */
#define KXS_INPROC_ID_BASE	0x40000000

struct kxs_path {
	struct kxs_addr addr;
	struct kxs_addr source;
};

struct kxs_endpoint_args {
	__u32 size;
	__u32 flags;
	__u32 transport;
	__u32 id;		/* out */
	__u32 cause;		/* out, on failure too: what the errno leaves unsaid */
	__u32 reserved;
	__aligned_u64 cookie;	/* the bridge's name for it, unique in the context; or 0 */
	struct kxs_addr addr;	/* to bind with port 0 picks one, and puts it in the text */
	struct kxs_addr source;
	char text[KXS_ENDPOINT_MAX];
	__u32 buffer_bytes;	/* that the bridge may hold for each connection; 0: 256 KiB */
	__u32 reserved2;
	__u32 leader;		/* the ID of a bind that this one passes for in notices; or 0 */
	__u32 reserved3;
	/* An RDMA connect's further paths to the same peer. The rest are zeros. */
	struct kxs_path more_paths[KXS_RAILS_MAX - 1];
};

#define KXS_SHUTDOWN_DISCARD	0x1	/* also drop its peers' unread input */
#define KXS_SHUTDOWN_KEEP_PEERS	0x2	/* a bind only gives up its address */

struct kxs_shutdown_args {
	__u32 size;
	__u32 flags;
	__u32 id;
	__u32 reserved;
};

#define KXS_IO_DONTWAIT		0x1
/* Send nothing: wait, or fail, as the first part of a longer message must. */
#define KXS_SEND_PROBE		0x2
/* A probe or a grant has promised room: keep the message even if the room is gone. */
#define KXS_SEND_PROMISED	0x4
/* As KXS_SEND_PROBE, for a message whose first part starts with the data. */
#define KXS_SEND_FIRST		0x8
/*
 * Send nothing yet: keep these parts, all of which have more to follow. The last must have at
 * least KXS_RING_MESSAGE_MAX bytes. It never waits, and gives ENOBUFS unless memory is plentiful.
 */
#define KXS_SEND_MORE		0x10
/* The kept parts come first, and stay if the call fails. A send without this drops them. */
#define KXS_SEND_CONTINUES	0x20
/* In place of an address, data is the ID of a held region. The last part lies at its start. */
#define KXS_SEND_REGION		0x40
/* The module may keep the last part's pages. If it does, it clears cookie, and reports it later. */
#define KXS_SEND_LEND		0x80
/* Leave a part that is longer than len in place, and only report its size. */
#define KXS_RECV_WHOLE		0x2
/* A part that lies in a region may be handed over: see KXS_RESULT_REGION. */
#define KXS_RECV_REGION		0x4

/*
 * Set deadline_ns to 0 for each new call. The module stores the end of the timeout
 * there when a signal interrupts it, so that a restarted call does not start afresh.
 */
struct kxs_send_args {
	__u32 size;
	__u32 flags;
	__u32 head_len;
	__u32 len;
	__aligned_u64 head;	/* all parts but the last, as a part stream */
	__aligned_u64 data;	/* the bytes of the last part */
	__aligned_u64 deadline_ns;
	__aligned_u64 cookie;	/* with KXS_SEND_LEND, and then not 0 */
};

#define KXS_RESULT_RING		0x1	/* nothing was copied: look in the ring */
#define KXS_RESULT_MORE		0x2	/* the next part comes by ioctl too */
#define KXS_RESULT_UNMATCHED	0x4	/* as KXS_RECORD_UNMATCHED */
#define KXS_RESULT_REGION	0x8	/* data has got a struct kxs_hold, in place of the part */

/* Receives one part. A failed copy leaves the part where it was. */
struct kxs_recv_args {
	__u32 size;
	__u32 flags;
	__aligned_u64 data;
	__u32 len;
	__u32 part_len;		/* out */
	__u32 result;		/* out */
	__u32 peer;		/* out */
	__aligned_u64 deadline_ns;
};

/*
 * Regions: the memory of large parts, for sockets with KXS_ZERO_COPY. A region belongs to its
 * context, and to the process that first set that option in it. The module maps one when the
 * program first holds it. The mapping stays for later use, until KXS_IOC_RECLAIM reports it.
 */
struct kxs_hold {
	__u32 region;		/* an ID, until KXS_IOC_RELEASE has undone each hold */
	__u32 reserved;
	__aligned_u64 address;	/* of the part; or 0, if this process has lent it */
	__aligned_u64 cookie;	/* of those. They are not reported while they are held */
};

struct kxs_alloc_args {
	__u32 size;
	__u32 flags;
	__u32 len;		/* from KXS_ZERO_COPY_MIN to max_bytes */
	__u32 reserved;
	struct kxs_hold hold;	/* out */
};

struct kxs_release_args {
	__u32 size;
	__u32 flags;
	__u32 region;
	__u32 reserved;
};

/* Waits for one of the two. KXS_ETERM: KXS_IOC_TERM is done, and only held regions are left. */
struct kxs_reclaim_args {
	__u32 size;
	__u32 flags;
	__aligned_u64 cookie;	/* out: of lent pages that are no longer needed; or 0 */
	__aligned_u64 address;	/* out: or else of a mapping, for munmap() */
	__aligned_u64 len;	/* out */
};

/* The argument of KXS_IOC_KICK, by value. */
#define KXS_KICK_BURST		0x1	/* more sends follow: start a burst */

/* KXS_WAIT_FLUSHED gives ECONNRESET, once, after a connection's end dropped or left in doubt. */
enum kxs_wait_for {
	KXS_WAIT_PEER,		/* some peer is connected */
	KXS_WAIT_FLUSHED,	/* all that was sent has been delivered */
	KXS_WAIT_INPUT		/* the fd has POLLIN or POLLPRI; the ioctl returns which */
};

struct kxs_wait_args {
	__u32 size;
	__u32 flags;
	__u32 what;
	__s32 timeout_ms;	/* -1: for ever. EAGAIN when it runs out */
	__aligned_u64 deadline_ns;
};

#define KXS_PEER_ACCEPT		0x1	/* KXS_IOC_DECIDE: otherwise it refuses */

struct kxs_peer_args {
	__u32 size;
	__u32 flags;
	__u32 peer;
	__u32 reserved;
	struct kxs_refusal refusal;
};

/*
 * The three listings. Each call fills in the object with the lowest ID that is
 * at least id, or fails with ENOENT. Any open of the device may ask; it sees the
 * sockets of the caller's network namespace that the caller's user created, or
 * all of that namespace's with CAP_NET_ADMIN. On a socket's own fd,
 * KXS_INFO_SELF names that socket.
 */
#define KXS_INFO_SELF		0x1

/*
 * The bridge: a thread of the program that carries KXS_TRANSPORT_USER endpoints
 * and looks names up. The context's fd is readable while an order waits.
 */
enum kxs_order_type {
	/*
	 * Make one try, and forget the endpoint's earlier one. Answer with
	 * KXS_IOC_ATTACH or KXS_IOC_ANSWER; a late answer gets ESTALE.
	 */
	KXS_ORDER_TRY = 1,
	KXS_ORDER_CANCEL,	/* the try has run out of time, or is not wanted */
	KXS_ORDER_FORGET,	/* the endpoint is no more: the last order with this cookie */
	/*
	 * Only find the address, for KXS_ENDPOINT_RDMA_FIRST; or answer KXS_CAUSE_CLOSED to
	 * pass RDMA over. If this try fails, a TRY follows at once.
	 */
	KXS_ORDER_LOOK_UP,
	/* For KXS_ENDPOINT_AUTHORIZE: call KXS_IOC_CANDIDATE until it gives EAGAIN. */
	KXS_ORDER_AUTHORIZE
};

struct kxs_order {
	__u32 size;
	__u32 flags;
	__aligned_u64 cookie;	/* out */
	__u32 type;		/* out */
	__u32 serial;		/* out: names the try */
};

/*
 * A try has failed; or, with no cause, a lookup has found addr. If the bridge
 * dials that itself, the try goes on and awaits a further answer.
 */
struct kxs_answer_args {
	__u32 size;
	__u32 flags;
	__aligned_u64 cookie;
	__u32 serial;
	__u32 cause;
	__s32 error;
	__u32 reserved;
	struct kxs_addr addr;
};

/* A dialler that has proved its key, and has no place yet. Each is given once. */
struct kxs_candidate {
	__u32 size;
	__u32 flags;
	__aligned_u64 cookie;
	__u32 peer;		/* out, as is all that follows; it keeps this ID once admitted */
	__u32 type;
	struct kxs_addr addr;
	__u8 key[KXS_KEY_BYTES];
};

/* With KXS_PEER_ACCEPT it goes on to the socket's own checks. ENOENT: it has gone. */
struct kxs_verdict_args {
	__u32 size;
	__u32 flags;
	__aligned_u64 cookie;
	__u32 peer;
	__u32 reserved;
	struct kxs_refusal refusal;	/* sent with KXS_CAUSE_NOT_AUTHORIZED */
};

/*
 * A connection has been made or accepted. The ioctl returns a user pipe: a
 * non-blocking fd that is one peer of the socket. It fails with ECONNREFUSED
 * if the socket turns the peer away, with ENOBUFS if the peer should wait for
 * memory, and with ESTALE if it is no longer wanted.
 *
 * After KXS_IOC_PIPE_START, and once the peer is admitted, read() and write()
 * move part stream in multiples of four bytes, cut anywhere; until then they
 * give EAGAIN. write() may be short. read() gives 0 when the socket is closing
 * and has nothing more to send: deliver the rest, then close the fd. POLLHUP,
 * and EPIPE from either call, mean that the kernel has ended the connection.
 *
 * With KXS_ATTACH_HANDSHAKE only the peer's address is judged now. It takes no
 * place until KXS_IOC_PIPE_START, which must come within KXS_HANDSHAKE_TIMEOUT.
 */
#define KXS_ATTACH_HANDSHAKE	0x1

struct kxs_attach_args {
	__u32 size;
	__u32 flags;
	__aligned_u64 cookie;
	__u32 serial;		/* of the try; 0 for a bound endpoint */
	__u32 reserved;
	struct kxs_addr addr;	/* the peer's, if it has one */
	__s32 tag;		/* the bridge's own, for notices */
	__u32 reserved2;
};

/* The bridge answers each POLLPRI with a report. Without this, what it reads is delivered. */
#define KXS_PIPE_REPORTS	0x1
/* A handshake has told the peer's type and token. */
#define KXS_PIPE_TYPED		0x2

struct kxs_pipe_start_args {
	__u32 size;
	__u32 flags;
	__u32 identity_len;
	__u32 reserved;
	__u8 identity[KXS_IDENTITY_MAX + 1];
	__u32 type;
	__u32 token_len;
	__u8 token[KXS_TOKEN_MAX];
};

struct kxs_pipe_status {
	__u32 size;
	__u32 flags;
	__u32 peer;		/* out, as is all that follows */
	__u32 token_len;
	__u8 token[KXS_TOKEN_MAX];	/* to dial with */
	struct kxs_reason reason;	/* what to tell the peer, once the end has come */
};

#define KXS_PIPE_END_REMOTE	0x1	/* the peer decided, and said so */

/* Says why the fd is about to be closed. Without it, the cause is CONNECTION_LOST. */
struct kxs_pipe_end_args {
	__u32 size;
	__u32 flags;
	__u32 cause;
	__s32 error;
	__s32 status;
	__u32 peer_type;	/* 1 more than its enum kxs_type; or 0 */
	struct kxs_refusal refusal;
};

#define KXS_REPORT_ACKED	0x1	/* the peer's host has all that was read from the fd */
#define KXS_REPORT_RESET	0x2	/* the peer discarded an unknown amount of it */
#define KXS_REPORT_IDLE		0x4	/* no input waits to be written */
#define KXS_REPORT_DEAF		0x8	/* the peer can take no more, but input may remain */

/* What the report's ioctl returns once the socket has discarded input, or is going to. */
#define KXS_PIPE_DISCARDS	0x1

struct kxs_pipe_report_args {
	__u32 size;
	__u32 flags;
	__u32 unacked_bytes;
	__u32 reserved;
};

/*
 * Shows the module the connected AF_UNIX stream socket behind a started pipe that has
 * KXS_PIPE_REPORTS. Once the other end has been shown with the same protocol, the module
 * stops each pipe's read() after a whole message, waits until the other pipe has been
 * written as many messages, and moves the rest itself. All else goes on as before.
 */
#define KXS_JOIN_INPUT_ONLY	0x1	/* the bridge must go on carrying this pipe's output */

struct kxs_pipe_join_args {
	__u32 size;
	__u32 flags;
	__s32 fd;
	__u32 protocol;		/* the bridges' own number */
};

/*
 * KXS_IOC_WATCH returns a non-blocking fd that tells of each step of the socket's
 * connections, but for inproc ones, apart from its events. read() takes one notice, and
 * write() adds one of the caller's. Only a socket's newest such fd is told more.
 */
enum kxs_notice_type {
	KXS_NOTICE_LISTENING = 1,
	KXS_NOTICE_UNBOUND,
	KXS_NOTICE_TURNED_AWAY,	/* before it had a connection */
	KXS_NOTICE_DIALLING,
	KXS_NOTICE_ATTACHED,
	KXS_NOTICE_UP,
	KXS_NOTICE_ENDED,	/* a try or a connection */
	KXS_NOTICE_RETRYING,	/* tag is the delay, in ms */
	KXS_NOTICE_OWN = 256	/* and above: for write() */
};

#define KXS_NOTICE_INCOMING	0x1
#define KXS_NOTICE_BRIDGED	0x2	/* it was attached, and has a tag */
#define KXS_NOTICE_WAS_UP	0x4

#define KXS_NOTICES_MAX		4096	/* unread; further ones are lost */

struct kxs_notice {
	__u32 type;
	__u32 flags;
	__u32 peer;
	__s32 tag;
	__u32 cause;		/* these four as in struct kxs_reason */
	__u32 code;
	__s32 error;
	__s32 status;
	char text[KXS_ENDPOINT_MAX];
};

#define KXS_IOC_TYPE		0xbd

/* On any open of the device. VERSION returns KXS_ABI_VERSION. */
#define KXS_IOC_VERSION		_IO(KXS_IOC_TYPE, 0)
#define KXS_IOC_FEATURES	_IO(KXS_IOC_TYPE, 25)
#define KXS_IOC_SOCKET_INFO	_IO(KXS_IOC_TYPE, 1)	/* struct kxs_socket_info */
#define KXS_IOC_ENDPOINT_INFO	_IO(KXS_IOC_TYPE, 2)	/* struct kxs_endpoint_info */
#define KXS_IOC_PEER_INFO	_IO(KXS_IOC_TYPE, 3)	/* struct kxs_peer_info */
/* On a fresh open. EDQUOT: max_user_sockets. EMFILE: KXS_CONTEXT_MAX_SOCKETS. */
#define KXS_IOC_CONTEXT		_IO(KXS_IOC_TYPE, 4)	/* struct kxs_context_args */
#define KXS_IOC_SOCKET		_IO(KXS_IOC_TYPE, 5)	/* struct kxs_socket_args */
/* On a context or a socket. ENOSPC: max_subscriptions. */
#define KXS_IOC_SETOPT		_IO(KXS_IOC_TYPE, 6)	/* struct kxs_option_args */
/* On a context. TERM waits until each socket is closed and has lingered. */
#define KXS_IOC_TERM		_IO(KXS_IOC_TYPE, 7)
#define KXS_IOC_STOP		_IO(KXS_IOC_TYPE, 28)	/* as TERM, but it does not wait */
#define KXS_IOC_ORDER		_IO(KXS_IOC_TYPE, 8)	/* struct kxs_order; EAGAIN: none */
#define KXS_IOC_ANSWER		_IO(KXS_IOC_TYPE, 9)	/* struct kxs_answer_args */
#define KXS_IOC_ATTACH		_IO(KXS_IOC_TYPE, 10)	/* struct kxs_attach_args */
#define KXS_IOC_CANDIDATE	_IO(KXS_IOC_TYPE, 32)	/* struct kxs_candidate; EAGAIN: none */
#define KXS_IOC_VERDICT		_IO(KXS_IOC_TYPE, 33)	/* struct kxs_verdict_args */
#define KXS_IOC_RELEASE		_IO(KXS_IOC_TYPE, 35)	/* struct kxs_release_args */
#define KXS_IOC_RECLAIM		_IO(KXS_IOC_TYPE, 36)	/* struct kxs_reclaim_args */
/* On a socket; ENOTSOCK once it is closed. */
#define KXS_IOC_CLOSE		_IO(KXS_IOC_TYPE, 11)
#define KXS_IOC_GETOPT		_IO(KXS_IOC_TYPE, 12)	/* struct kxs_option_args */
#define KXS_IOC_BIND		_IO(KXS_IOC_TYPE, 13)	/* struct kxs_endpoint_args */
#define KXS_IOC_CONNECT		_IO(KXS_IOC_TYPE, 14)	/* struct kxs_endpoint_args */
#define KXS_IOC_SHUTDOWN	_IO(KXS_IOC_TYPE, 15)	/* struct kxs_shutdown_args */
/* EMSGSIZE: past max_bytes or max_parts. ENOBUFS: past the memory allowance. */
#define KXS_IOC_SEND		_IO(KXS_IOC_TYPE, 16)	/* struct kxs_send_args */
#define KXS_IOC_RECV		_IO(KXS_IOC_TYPE, 17)	/* struct kxs_recv_args */
#define KXS_IOC_KICK		_IO(KXS_IOC_TYPE, 18)
#define KXS_IOC_WAIT		_IO(KXS_IOC_TYPE, 19)	/* struct kxs_wait_args */
#define KXS_IOC_EVENT		_IO(KXS_IOC_TYPE, 20)	/* struct kxs_event */
#define KXS_IOC_DECIDE		_IO(KXS_IOC_TYPE, 21)	/* struct kxs_peer_args */
#define KXS_IOC_DROP		_IO(KXS_IOC_TYPE, 22)	/* struct kxs_peer_args */
#define KXS_IOC_WATCH		_IO(KXS_IOC_TYPE, 29)
#define KXS_IOC_ALLOC		_IO(KXS_IOC_TYPE, 34)	/* struct kxs_alloc_args */
/* On a user pipe. */
#define KXS_IOC_PIPE_START	_IO(KXS_IOC_TYPE, 23)	/* struct kxs_pipe_start_args */
#define KXS_IOC_PIPE_END	_IO(KXS_IOC_TYPE, 24)	/* struct kxs_pipe_end_args */
#define KXS_IOC_PIPE_REPORT	_IO(KXS_IOC_TYPE, 26)	/* struct kxs_pipe_report_args */
#define KXS_IOC_PIPE_STATUS	_IO(KXS_IOC_TYPE, 30)	/* struct kxs_pipe_status */
#define KXS_IOC_PIPE_JOIN	_IO(KXS_IOC_TYPE, 31)	/* struct kxs_pipe_join_args */
/* Counts more of the bridge's bytes, given by value, until the pipe ends; or ENOBUFS. */
#define KXS_IOC_PIPE_GROW	_IO(KXS_IOC_TYPE, 27)

/* The sizes in the first release of the structs that have grown, or that programs allocate. */
#define KXS_SEND_ARGS_SIZE_1		32
#define KXS_RECV_ARGS_SIZE_1		32
#define KXS_ENDPOINT_ARGS_SIZE_1	400
#define KXS_WAIT_ARGS_SIZE_1		16
#define KXS_ATTACH_ARGS_SIZE_1		48
#define KXS_PIPE_START_ARGS_SIZE_1	272
#define KXS_PIPE_END_ARGS_SIZE_1	16
#define KXS_SOCKET_INFO_SIZE_1		144
#define KXS_ENDPOINT_INFO_SIZE_1	616
#define KXS_PEER_INFO_SIZE_1		400
#define KXS_EVENT_SIZE_1		992

#endif /* _UAPI_KXS_H */
