/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The objects of kxs.
 *
 *	context -< socket -< endpoint -< link	one connection, or one try at one
 *				      -< pipe	one peer's pair of queues
 *
 * A link that is up is joined to a pipe. An accepted peer's pipe ends with its
 * link; a connect has one pipe for good, and its links come and go.
 *
 * Lock order:
 *
 *	the file's reader mutex
 *	socket->setup		binding, dialling, and the list of endpoints
 *	context->mutex		its sockets, inproc names and errands
 *	the RDMA device list; rdma_cm's handler mutex
 *	an RDMA connection's poll_lock, or an inproc pair's pump_lock
 *	socket->lock		all else in a socket and below it; a second only by trylock
 *	context->lock, pool->lock, other leaves
 *
 * Code under socket->lock calls across layers only to look or to queue. What
 * follows from a change (moving ring contents, sending, freeing pipes, waking
 * sleepers) is noted in socket->todo and done by kxs_socket_unlock(), so no
 * pattern or transport is ever entered twice for one socket.
 *
 * Work under the lock has a budget. A loop whose length a program or a peer decides
 * spends from it, and when it runs out either yields the lock or defers the rest.
 *
 * Lifetimes:
 *
 *  - A context is held by its file and its sockets; a socket by its file, its
 *    endpoints and its links. The last put of either may sleep.
 *  - An endpoint is freed by its own work, once it has been stopped and has no
 *    pipes or links. It may linger long after the file has gone.
 *  - A link is torn down by its own work, which alone does what may sleep for it.
 *    A transport may hold a reference for longer; the link is then DEAD.
 *  - A pipe that has left its endpoint is freed when its input has been read.
 */
#ifndef KXS_CORE_H
#define KXS_CORE_H

#include <linux/idr.h>
#include <linux/kref.h>
#include <linux/list.h>
#include <linux/mutex.h>
#include <linux/poll.h>
#include <linux/rbtree.h>
#include <linux/sched.h>
#include <linux/sizes.h>
#include <linux/wait.h>
#include <linux/workqueue.h>

#include "compat.h"
#include "core/limits.h"
#include "core/queue.h"
#include "core/stream.h"

#define KXS_FEATURES	(KXS_FEATURE_IN_DOUBT | KXS_FEATURE_DEADLINE | KXS_FEATURE_PIPE_REPORT | \
			 KXS_FEATURE_BUFFERS)

/* How long the output of a dead process may linger, and the output for a dropped peer. */
#define KXS_ORPHAN_MS		30000
#define KXS_DROPPED_MS		5000

/* What a queue may hold even when memory is tight. */
#define KXS_OUTPUT_FLOOR	SZ_64K
#define KXS_INPUT_FLOOR		SZ_16K

/* Each connection is counted as holding this much input, which is let in however tight. */
#define KXS_INPUT_ESTIMATE	(2 * KXS_INPUT_FLOOR)

/* Roughly in instructions: for a holder of a socket's lock, and as much again for settling. */
#define KXS_BUDGET		300000

/* The routing parts at the front of a request or a survey. */
#define KXS_ENVELOPE_BYTES	KXS_RING_MESSAGE_MAX
#define KXS_ENVELOPE_PARTS	(KXS_ENVELOPE_BYTES / 8)

/* Wake-up keys for what poll() has no bit for. */
#define KXS_WAKE_STATE		EPOLLMSG
#define KXS_WAKE_HAND_OFF	EPOLLWRBAND
#define KXS_WAKE_ALL		(EPOLLIN | EPOLLOUT | EPOLLPRI | EPOLLERR | KXS_WAKE_STATE)

/* Apart, since an endpoint's work may wait for a link's. A link's never waits for either. */
extern struct workqueue_struct *kxs_endpoint_wq, *kxs_link_wq;

struct kxs_errand;
struct kxs_fanout;
struct kxs_pattern;
struct kxs_socket;
struct kxs_transport;

struct kxs_context {
	struct kref refs;
	struct kxs_account account;
	struct mutex mutex;		/* see above */
	struct list_head sockets;
	struct rb_root inproc_names;
	struct rb_root local_dials;	/* by the name that they dial */
	struct rb_root errands;
	unsigned int nr_errands;
	unsigned int max_sockets;
	bool has_had_socket;
	bool terminating;
	bool orphaned;			/* its file is gone, and with it the bridge */
	atomic_t open_sockets;
	atomic_t busy;			/* open sockets, and endpoints with output */
	spinlock_t lock;		/* the orders */
	struct list_head orders;
	wait_queue_head_t wait;
};

struct kxs_identity {
	u8 len;
	u8 bytes[KXS_IDENTITY_MAX];
};

/* The bytes past @len are zero. */
struct kxs_token {
	u8 len;
	u8 bytes[KXS_TOKEN_MAX];
};

/* The options that a bind or a connect copies. */
struct kxs_endpoint_options {
	int sndhwm, rcvhwm, sndbytes, rcvbytes;
	int reconnect_ivl, reconnect_ivl_max, connect_timeout;
	int heartbeat_ivl, heartbeat_timeout;
	int backlog, protocol, tos;
	u64 maxmsgsize;
	struct kxs_identity identity;
	struct kxs_token token;
};

struct kxs_options {
	int linger, rcvtimeo, sndtimeo, survey_timeout, filter;
	int burst_us, busy_poll_us, event_queue, req_reset;
	int max_peers, drain, ask, ask_timeout;
	struct kxs_endpoint_options endpoint;
	/* Only kept for the bridge. */
	int rate, recovery_ivl, multicast_hops, sndbuf, rcvbuf, ipv4only, keepalive;
	u64 affinity;

	struct kxs_token required_token;
	bool refusing;
	struct kxs_refusal refusal;
	unsigned int nr_ranges;
	struct kxs_range *ranges;
};

enum kxs_link_state {
	KXS_LINK_NEW,
	KXS_LINK_DIALLING,
	KXS_LINK_ASKING,	/* incoming, and the program is to decide */
	KXS_LINK_ADMITTED,	/* incoming, in its handshake */
	KXS_LINK_UP,
	KXS_LINK_LEAVING,	/* has no pipe any more, and is saying goodbye */
	KXS_LINK_DEAD,
	KXS_LINK_STATES
};

enum kxs_todo {
	KXS_TODO_OUTPUT = BIT(0),	/* there may be room for what the program sent */
	KXS_TODO_INPUT = BIT(1),	/* there may be something for it to receive */
	KXS_TODO_LINKS = BIT(2),
	KXS_TODO_PIPES = BIT(3),
	KXS_TODO_RESUME = BIT(4),	/* work that was deferred */
};

/* Deferred work that the program caused, and that its next call must wait for. */
enum kxs_unfinished {
	KXS_UNFINISHED_FANOUT = BIT(0),
	KXS_UNFINISHED_RING = BIT(1),
	KXS_UNFINISHED_REFILTER = BIT(2),
};

/* The program's side of an open socket. All run under the socket's lock. */
struct kxs_front_ops {
	void (*output)(struct kxs_socket *sock);
	void (*input)(struct kxs_socket *sock);
	/* The pattern may no longer want some of the input that the front holds. */
	void (*refilter)(struct kxs_socket *sock, bool from_start);
	/* Adds the messages that were accepted, but are in no pipe yet. */
	void (*add_waiting)(struct kxs_socket *sock, struct kxs_traffic *sum);
};

struct kxs_socket {
	spinlock_t lock;		/* see above */
	int budget;
	unsigned int todo;
	unsigned int unfinished;
	__poll_t wake;
	bool closed;
	bool orphan;			/* closed only by the end of its process */
	bool terminating;
	const struct kxs_pattern *pattern;
	const struct kxs_front_ops *front_ops;
	void *front;
	struct kxs_pool *pool;
	wait_queue_head_t wait;
	struct kxs_link *hand_off;	/* atomic: NULL, a sleeper's offer, or a link for it */
	struct eventfd_ctx *eventfd;
	struct kxs_fanout *fanout;
	struct work_struct resume_work;
	struct delayed_work hand_off_work;

	struct list_head pipes;		/* that still have their endpoint */
	struct list_head readable;	/* with a whole message, in turn */
	struct list_head writable;	/* with room, in turn */
	struct list_head behind;	/* with a backlog of output, the oldest first */
	struct list_head stuck;		/* have shed all but a message that they had begun */
	struct list_head waiting;	/* for a reservation, in turn */
	struct list_head filling;	/* have one, and their message is not whole yet */
	struct list_head starved;	/* for want of the allocator's memory */
	size_t reserved;
	unsigned int stranded_pipes;
	unsigned long next_stall_check;
	struct list_head spent_pipes;
	struct list_head woken_links;
	struct kxs_pipe *reading;	/* its first message is being read part by part */
	unsigned int stalled_pipes;
	unsigned int flushers;
	bool output_lost;		/* until a flush has reported it */
	unsigned int unsettled_links;	/* have left their pipes with output unconfirmed */
	unsigned int vacated_links;	/* are up, but hold no name or place */
	struct rb_root pipes_by_id;	/* all of them */
	u32 last_peer_id;
	unsigned int links[KXS_LINK_STATES];
	struct timer_list memory_timer;

	struct mutex setup;		/* see above */
	struct list_head endpoints;	/* changing it takes both locks */
	struct rb_root endpoints_by_id;	/* a stopped one may share its ID */
	unsigned int live_endpoints;
	unsigned int refused_endpoints;
	struct ida endpoint_ids;
	u32 inproc_endpoints;

	struct list_head events;
	unsigned int nr_events;
	u32 events_lost_lately;
	u64 events_lost;
	u32 refusals;
	u64 in_doubt;
	struct kxs_traffic past;	/* what no present pipe accounts for */

	struct kref refs;
	u32 id;
	struct kxs_context *context;
	struct list_head context_node;
	struct net *net;
	struct pid *pid;
	char comm[TASK_COMM_LEN];
	u32 max_bytes, max_parts;
	struct kxs_options options;
	u8 *scratch;			/* KXS_RING_MESSAGE_MAX bytes, under the lock */
	u8 state[] __aligned(8);	/* the pattern's */
};

struct kxs_endpoint {
	struct kxs_socket *sock;
	const struct kxs_transport *transport;
	struct list_head node;
	struct rb_node id_node;
	struct rb_node name_node;	/* of a local dial */
	u32 id;
	u32 flags;
	u32 peers;
	u32 link_bytes;			/* what each of its connections is counted as */
	enum kxs_endpoint_state state;
	enum kxs_cause lost;		/* why the listener last failed */
	bool bound;
	bool listening;			/* under socket->setup */
	bool stopped;
	bool lingered;			/* its time for that is up */
	bool finished;			/* stopped, and no output is left */
	struct list_head pipes;
	struct list_head links;
	struct kxs_link *dial;		/* the present try, or its connection */
	void *listener;			/* the transport's */
	struct kxs_errand *errand;
	struct delayed_work work;
	struct timer_list linger_timer;
	u32 backoff_ms;
	u8 busy_doublings;		/* of the advice in the next BUSY */
	u32 failures;
	struct kxs_reason last_failure;
	u64 failed_ns;
	struct kxs_addr failed_peer;
	struct kxs_addr addr;
	struct kxs_addr source;
	struct kxs_endpoint_options options;
	char text[KXS_ENDPOINT_MAX];
};

struct kxs_peer {
	u32 id;
	u8 type;
	struct kxs_addr addr;
};

/* The start of a transport's own struct. */
struct kxs_link {
	struct kxs_socket *sock;
	const struct kxs_transport *transport;
	struct kxs_pipe *pipe;
	enum kxs_link_state state;
	bool incoming;
	bool answered;			/* it does not wait for the bridge */
	bool reported;			/* its end has been acted on */
	bool blocked;			/* its work must not run: see kxs_link_block() */
	bool sending;			/* it is up, and its peer still takes messages */
	bool dropped;			/* by the program; its output lingers */
	bool vacated;			/* dropped, or its peer takes no more */
	bool discards;			/* input has been thrown away, or will be */
	bool announces;			/* its peer says when it closes, whatever is queued */
	bool unsettled;			/* it counts in socket->unsettled_links */
	bool settled;			/* what is in doubt has been counted */
	bool reporting;			/* inquire() leads to idle_reports */
	u8 idle_reports;		/* in a row that found no input waiting */
	u8 challenges;			/* times it has waited for a holder to prove alive */
	/* In messages: given to the transport; known to have arrived; queued as input. */
	unsigned long taken, confirmed, received;
	u32 unacked_bytes;
	u32 window_bytes;		/* that the bridge has added */
	unsigned long up_since;
	unsigned long linger_until;	/* once dropped */
	unsigned long challenged_until;
	struct list_head woken;
	struct kxs_endpoint *ep;
	struct list_head node;
	struct kxs_peer peer;
	enum kxs_cause timeout_cause;	/* what it means if the deadline passes now */
	struct kref refs;
	struct work_struct work;
	struct timer_list timer;
	struct kxs_reason reason;	/* of its end */
};

struct kxs_pipe {
	struct kxs_socket *sock;
	struct kxs_link *link;

	struct kxs_queue tx;
	u32 tx_messages;
	u32 tx_hwm;
	size_t tx_limit;
	struct kxs_cursor tx_cursor;	/* how far the transport is into the first message */
	struct list_head writable;
	u32 tx_floor;			/* 1 from shedding until the link has caught up */
	struct list_head behind;	/* or stuck */
	unsigned long behind_since;
	unsigned long taken_at;
	struct hlist_node fanout_node;

	struct kxs_queue rx;
	u32 rx_messages;
	u32 rx_held;			/* messages that the front has, unread */
	u32 rx_hwm;
	size_t rx_limit;
	size_t rx_partial;		/* bytes after the last whole message */
	struct kxs_cursor rx_cursor;
	struct kxs_stream_limits rx_limits;
	struct list_head readable;
	/* One connect's input in order: a pipe is not readable while it has an earlier one. */
	struct kxs_pipe *earlier;
	struct kxs_pipe *later;

	bool dialled;
	bool unfiltered;		/* subscriptions do not travel on it */
	bool closing;			/* takes no more output */
	bool kept;			/* a pattern's own, with no peer */
	bool stalled;			/* its link waits for room */
	bool stranded;			/* holds the input of a connection that has ended */
	struct list_head starved;
	size_t reserved;		/* for its first message */
	struct list_head reserve_node;	/* waiting or filling */
	size_t filled;			/* rx_partial, as of filled_at */
	unsigned long filled_at;
	struct kxs_endpoint *ep;	/* NULL once only its input remains */
	u32 endpoint_id;
	u32 origin;			/* unlike peer.id, the same across reconnects */
	struct list_head sock_node;	/* in socket->pipes, later in spent_pipes */
	struct list_head ep_node;
	struct rb_node id_node;
	struct kxs_peer peer;
	struct kxs_identity identity;
	u32 subscriptions;
	struct kxs_traffic traffic;	/* but for the queue depths */
	u8 state[] __aligned(8);	/* the pattern's */
};

/* context.c */
struct kxs_context *kxs_context_create(void);
void kxs_context_put(struct kxs_context *context);
int kxs_context_set_max_sockets(struct kxs_context *context, int max_sockets);
int kxs_context_add(struct kxs_context *context, struct kxs_socket *sock);
void kxs_context_remove(struct kxs_context *context, struct kxs_socket *sock);
void kxs_context_add_dial(struct kxs_endpoint *ep);
void kxs_context_remove_dial(struct kxs_endpoint *ep);
void kxs_context_hurry(struct kxs_context *context, const char *text);
void kxs_context_unbusy(struct kxs_context *context);
int kxs_context_terminate(struct kxs_context *context);
void kxs_context_release(struct kxs_context *context);

/* order.c */
int kxs_errand_create(struct kxs_endpoint *ep, u64 cookie);
void kxs_errand_order(struct kxs_endpoint *ep, enum kxs_order_type type, u32 serial);
void kxs_errand_end(struct kxs_endpoint *ep, bool announce);
struct kxs_endpoint *kxs_errand_endpoint(struct kxs_context *context, u64 cookie);
struct kxs_link *kxs_errand_answered(struct kxs_endpoint *ep, u32 serial,
				     const struct kxs_addr *addr);
bool kxs_order_waits(struct kxs_context *context);
int kxs_order_take(struct kxs_context *context, struct kxs_order *order);
int kxs_order_answer(struct kxs_context *context, const struct kxs_answer_args *answer);
void kxs_orders_free(struct kxs_context *context);

/* socket.c */
struct kxs_socket *kxs_socket_create(struct kxs_context *context, u32 type);
void kxs_socket_put(struct kxs_socket *sock);
struct kxs_socket *kxs_socket_next(u32 id);
void kxs_socket_close(struct kxs_socket *sock);
void kxs_sockets_abort(void);

/* settle.c; all but the first need the lock, and the last two may sleep. */
void kxs_socket_resume_work(struct work_struct *work);
void kxs_socket_settle(struct kxs_socket *sock);
int kxs_socket_unlock_counting(struct kxs_socket *sock) __releases(&sock->lock);
void kxs_socket_yield(struct kxs_socket *sock);
int kxs_socket_catch_up(struct kxs_socket *sock);

static inline void kxs_spend(struct kxs_socket *sock, int cost)
{
	sock->budget -= cost;
}

static inline bool kxs_may_work(const struct kxs_socket *sock)
{
	return likely(sock->budget > 0);
}

/* False if the budget is spent. The caller is then run again later, or a sleeper is woken. */
static inline bool kxs_work_or_defer(struct kxs_socket *sock)
{
	if (kxs_may_work(sock))
		return true;
	sock->todo |= KXS_TODO_RESUME;
	return false;
}

/* For a loop that may sleep: call it where the lock may be dropped. */
static inline void kxs_spend_or_yield(struct kxs_socket *sock, int cost)
{
	kxs_spend(sock, cost);
	if (!kxs_may_work(sock))
		kxs_socket_yield(sock);
}

static inline void kxs_socket_lock(struct kxs_socket *sock)
	__acquires(&sock->lock)
{
	spin_lock_bh(&sock->lock);
	sock->budget = KXS_BUDGET;
}

static inline void kxs_socket_unlock(struct kxs_socket *sock)
	__releases(&sock->lock)
{
	if (sock->todo || sock->wake)
		kxs_socket_settle(sock);
	spin_unlock_bh(&sock->lock);
}

/* The error that every call on the socket now gives, or 0. */
static inline int kxs_socket_error(const struct kxs_socket *sock)
{
	if (unlikely(sock->closed))
		return -ENOTSOCK;
	return unlikely(sock->terminating) ? -KXS_ETERM : 0;
}

/* Every endpoint has been refused for good, so waiting is of no use. */
static inline bool kxs_socket_refused(const struct kxs_socket *sock)
{
	return sock->refused_endpoints && sock->refused_endpoints == sock->live_endpoints;
}

static inline struct kxs_stream_limits kxs_socket_limits(const struct kxs_socket *sock,
							 bool envelope)
{
	return (struct kxs_stream_limits){
		.part_bytes = KXS_PART_LEN,
		.message_bytes = sock->max_bytes + (envelope ? KXS_ENVELOPE_BYTES : 0),
		.message_parts = sock->max_parts + (envelope ? KXS_ENVELOPE_PARTS : 0),
	};
}

/* Something has changed that may concern any caller. */
static inline void kxs_socket_changed(struct kxs_socket *sock)
{
	sock->todo |= KXS_TODO_OUTPUT | KXS_TODO_INPUT;
	sock->wake |= EPOLLIN | EPOLLOUT | KXS_WAKE_STATE;
}

/* option.c: these two take the lock. */
int kxs_option_set(struct kxs_socket *sock, u32 name, const void *value, u32 len);
int kxs_option_get(struct kxs_socket *sock, u32 name, void *value, u32 room);
void kxs_options_init(struct kxs_options *options);

/* endpoint.c: the first four may sleep; from the fourth on they need the lock. */
int kxs_endpoint_add(struct kxs_socket *sock, struct kxs_endpoint_args *args, bool bind);
int kxs_endpoint_shutdown(struct kxs_socket *sock, u32 id);
void kxs_endpoint_unlisten(struct kxs_endpoint *ep);
void kxs_endpoint_stop(struct kxs_endpoint *ep, int linger);
struct kxs_endpoint *kxs_endpoint_from(struct kxs_socket *sock, u32 id, bool lingering);
void kxs_endpoint_check(struct kxs_endpoint *ep);
void kxs_endpoint_hurry(struct kxs_endpoint *ep);
void kxs_endpoint_note_failure(struct kxs_endpoint *ep, const struct kxs_peer *peer,
			       const struct kxs_reason *reason);
void kxs_endpoint_retry(struct kxs_endpoint *ep, const struct kxs_reason *reason);

/* link.c, beside the upcalls in transport.h. The first three need no lock. */
bool kxs_hand_off_offer(struct kxs_socket *sock);
void kxs_hand_off_finish(struct kxs_socket *sock);
void kxs_hand_off_work(struct work_struct *work);
bool kxs_link_start(struct kxs_link *link, enum kxs_link_state state, struct kxs_reason *refusal);
void kxs_link_admit(struct kxs_link *link);

/* delivery.c, beside the upcalls in pattern.h and transport.h; all need the lock. */
void kxs_note_loss(struct kxs_socket *sock, struct kxs_pipe *pipe, u32 count);
void kxs_link_await_settling(struct kxs_link *link);
bool kxs_socket_flushed(struct kxs_socket *sock);

/* departure.c, beside the upcalls in transport.h; all need the lock. */
void kxs_link_drop(struct kxs_link *link, const struct kxs_reason *reason);
struct kxs_link *kxs_challenge_holder(struct kxs_socket *sock, const struct kxs_identity *identity);
bool kxs_link_outwait(struct kxs_link *link, struct kxs_link *holder);
bool kxs_link_challenged(const struct kxs_link *link);

/* The links that hold, or are about to take, a peer's place. */
static inline unsigned int kxs_socket_places_taken(const struct kxs_socket *sock)
{
	return sock->links[KXS_LINK_ADMITTED] + sock->links[KXS_LINK_UP] - sock->vacated_links;
}

/* admission.c; all need the lock. */
bool kxs_socket_full(const struct kxs_socket *sock, enum kxs_cause *cause);
bool kxs_socket_hoards_input(const struct kxs_socket *sock, struct kxs_reason *refusal);
bool kxs_refuse_for_memory(struct kxs_reason *refusal, const char *limit);
int kxs_admission_decide(struct kxs_socket *sock, u32 peer, const struct kxs_refusal *refusal);
int kxs_admission_drop(struct kxs_socket *sock, u32 peer, const struct kxs_refusal *refusal);
void kxs_admission_note_refusal(struct kxs_endpoint *ep, const struct kxs_peer *peer,
				const struct kxs_reason *reason);

/* event.c; all need the lock, and the last may sleep. */
struct kxs_event *kxs_event_add(struct kxs_endpoint *ep, enum kxs_event_type type,
				const struct kxs_peer *peer, const struct kxs_reason *reason);
struct kxs_event *kxs_event_add_pipe(struct kxs_pipe *pipe, enum kxs_event_type type,
				     const struct kxs_reason *reason);
struct kxs_event *kxs_event_take(struct kxs_socket *sock);
void kxs_event_put_back(struct kxs_socket *sock, struct kxs_event *event);
void kxs_event_free(struct kxs_socket *sock, struct kxs_event *event);
void kxs_events_trim(struct kxs_socket *sock, unsigned int keep);

/* pipe.c; all need the lock. */
struct kxs_pipe *kxs_pipe_create(struct kxs_socket *sock, struct kxs_endpoint *ep);
struct kxs_pipe *kxs_pipe_find(struct kxs_socket *sock, u32 id);
struct kxs_pipe *kxs_pipe_from(struct kxs_socket *sock, u32 id);
u32 kxs_peer_id_next(struct kxs_socket *sock);
enum kxs_cause kxs_pipe_connect(struct kxs_pipe *pipe, struct kxs_link *link,
				const struct kxs_identity *identity);
void kxs_pipe_disconnect(struct kxs_pipe *pipe);
void kxs_pipe_close(struct kxs_pipe *pipe);
void kxs_pipe_remove(struct kxs_pipe *pipe);
void kxs_pipe_trim(struct kxs_pipe *pipe);
void kxs_pipe_check_spent(struct kxs_pipe *pipe);
void kxs_pipe_free(struct kxs_pipe *pipe);
void kxs_pipe_add_traffic(const struct kxs_pipe *pipe, struct kxs_traffic *sum);

/* pipe_tx.c and pipe_rx.c, beside the upcalls in pattern.h and transport.h */
void kxs_pipe_update_writable(struct kxs_pipe *pipe);
void kxs_pipe_drop_started(struct kxs_pipe *pipe);
void kxs_socket_lift_marks(struct kxs_socket *sock);
void kxs_pipe_drop_partial(struct kxs_pipe *pipe);
void kxs_pipe_resume(struct kxs_pipe *pipe);
void kxs_socket_drop_input(struct kxs_socket *sock);	/* may sleep */

bool kxs_pipe_takes_output(const struct kxs_pipe *pipe);

/* What it costs to drop @len queued bytes. */
static inline int kxs_queue_cost(size_t len)
{
	return 500 + min_t(size_t, len, SZ_2M) / 16;
}

static inline bool kxs_pipe_within_marks(const struct kxs_pipe *pipe)
{
	return pipe->tx_messages < pipe->tx_hwm && pipe->tx.len < pipe->tx_limit;
}

/* reserve.c; all but the first need the lock. */
void kxs_memory_timer(struct timer_list *timer);
void kxs_socket_starved(struct kxs_socket *sock);
bool kxs_pipe_reserve(struct kxs_pipe *pipe);
void kxs_pipe_filled(struct kxs_pipe *pipe);
void kxs_pipe_stop_filling(struct kxs_pipe *pipe);
void kxs_pipe_strand(struct kxs_pipe *pipe);
void kxs_pipe_unreserve(struct kxs_pipe *pipe);

/* shed.c; all need the lock. */
bool kxs_socket_shed(struct kxs_socket *sock, const struct kxs_pipe *needy);

/* fanout.c; the last needs the lock. */
int kxs_fanout_create(struct kxs_socket *sock);
void kxs_fanout_destroy(struct kxs_socket *sock);
int kxs_fanout_resume(struct kxs_socket *sock);

#endif
