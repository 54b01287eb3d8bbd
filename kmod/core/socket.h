/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A socket, and its lock.
 *
 * Lock order:
 *
 *	the file's reader mutex
 *	arena->mutex		held regions; nothing below but leaves is taken under it
 *	socket->setup		binding, dialling, and the list of endpoints
 *	context->mutex		its sockets, inproc names and bridge requests
 *	the RDMA device list; rdma_cm's handler mutex; ipc.c's mutex
 *	the poll_lock of an RDMA connection or a pump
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
 * A socket is held by its file, its endpoints and its links. The last put may sleep.
 */
#ifndef KXS_SOCKET_H
#define KXS_SOCKET_H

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
#include "core/hand_off.h"
#include "core/limits.h"
#include "core/option.h"
#include "core/peer.h"
#include "core/stream.h"

/* How long the output of a dead process may linger. */
#define KXS_ORPHAN_MS		30000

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

struct kxs_arena;
struct kxs_context;
struct kxs_fanout;
struct kxs_pattern;
struct kxs_pipe;
struct kxs_queued_event;
struct kxs_socket;
struct kxs_watch;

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
struct kxs_sfile_ops {
	void (*output)(struct kxs_socket *sock);
	void (*input)(struct kxs_socket *sock);
	/* Takes note of what the program has read from the receive ring. */
	void (*retire)(struct kxs_socket *sock);
	/* The pattern may no longer want some of the input in the receive ring. */
	void (*refilter)(struct kxs_socket *sock, bool from_start);
	/* Nor is what the ring holds from that endpoint wanted. */
	void (*discard)(struct kxs_socket *sock, u32 endpoint);
	/* Is a receive under way? */
	bool (*receiving)(struct kxs_socket *sock);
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
	bool has_tx_ring;
	bool pauses;			/* a link may call kxs_socket_pause() */
	bool grant_stale;		/* the send ring's grant may count on room that has gone */
	u8 type;
	u16 peer_types;			/* a bit for each type that it talks to */
	const struct kxs_pattern *pattern;
	const struct kxs_sfile_ops *sfile_ops;
	void *sfile;
	struct kxs_pool *pool;
	struct kxs_arena *arena;	/* its context's, once it has had KXS_ZERO_COPY */
	wait_queue_head_t wait;
	struct eventfd_ctx *eventfd;
	struct kxs_fanout *fanout;
	struct work_struct resume_work;
	struct kxs_hand_off hand_off;

	struct list_head pipes;		/* that still have their endpoint */
	struct list_head readable;	/* with a whole message, in turn */
	struct list_head writable;	/* with room, in turn */
	struct list_head behind;	/* with a backlog of output, the oldest first */
	struct list_head stuck;		/* have shed all but a message that they had begun */
	struct list_head waiting;	/* for a reservation, in turn */
	struct list_head filling;	/* have one, and their message is not whole yet */
	struct list_head starved;	/* for want of the allocator's memory */
	struct list_head preferred;	/* by load balancing: see balance.c */
	struct list_head passed_over;
	struct list_head donors;	/* of those: have output for the preferred ones */
	size_t reserved;
	unsigned int stranded_pipes;
	unsigned long next_stall_check;
	struct list_head spent_pipes;
	struct list_head woken_links;
	struct kxs_pipe *reading;	/* its first message is being read part by part */
	struct kxs_pipe *last_spent;	/* programs ask about a message's sender later */
	u32 last_sender;		/* the peer whose message was read last */
	unsigned int stalled_pipes;
	unsigned int flushers;
	bool output_lost;		/* until a flush has reported it */
	unsigned int unsettled_links;	/* have left their pipes with output unconfirmed */
	unsigned int vacated_links;	/* are up, but hold no name or place */
	struct rb_root pipes_by_id;	/* all of them */
	u32 last_peer_id;
	unsigned int strangers;		/* sealed links that it has not admitted */
	unsigned int links[KXS_LINK_STATES];
	struct timer_list memory_timer;
	struct delayed_work recall_work;

	struct rb_root sessions;	/* those that it accepted, by handle */
	struct list_head suspended;	/* sessions, by deadline */
	unsigned int nr_suspended;
	struct timer_list session_timer;

	struct mutex setup;		/* see above */
	struct list_head endpoints;	/* changing it takes both locks */
	struct rb_root endpoints_by_id;	/* a stopped one may share its ID */
	unsigned int live_endpoints;
	unsigned int refused_endpoints;
	struct ida endpoint_ids;
	u32 serial_ids;			/* given out, from KXS_INPROC_ID_BASE up */

	struct kxs_queued_event *events, **events_end;
	unsigned int nr_events;
	u32 events_lost_lately;
	u64 events_lost;
	struct kxs_watch *watch;
	u32 refusals;
	u64 in_doubt;
	u64 missed;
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

/* These may sleep. */
struct kxs_socket *kxs_socket_create(struct kxs_context *context, u32 type);
void kxs_socket_put(struct kxs_socket *sock);
struct kxs_socket *kxs_socket_next(u32 id);
void kxs_socket_close(struct kxs_socket *sock);
void kxs_sockets_abort(void);

/* These need the lock. */
void kxs_socket_refilter(struct kxs_socket *sock);
bool kxs_socket_flushed(struct kxs_socket *sock);
void kxs_socket_count_unread(struct kxs_socket *sock);
void kxs_socket_tell_intake(struct kxs_socket *sock);
bool kxs_socket_input_over(struct kxs_socket *sock);

/* recall.c. Call the first when a publisher's lent pages enter the socket. */
void kxs_socket_watch_loans(struct kxs_socket *sock);
void kxs_socket_recall_work(struct work_struct *work);

/* settle.c; all but the first need the lock, and the last two may sleep. */
void kxs_socket_resume_work(struct work_struct *work);
void kxs_socket_settle(struct kxs_socket *sock);
int kxs_socket_unlock_counting(struct kxs_socket *sock) __releases(&sock->lock);
void kxs_socket_yield(struct kxs_socket *sock);
int kxs_socket_catch_up(struct kxs_socket *sock);

/*
 * For a transport's kick(), which runs when the lock is about to be dropped anyway: lets others
 * have it during long work. Bottom halves stay off. The second takes what the first returned.
 */
static inline int kxs_socket_pause(struct kxs_socket *sock)
	__releases(&sock->lock)
{
	int budget = sock->budget;

	spin_unlock(&sock->lock);
	return budget;
}

static inline void kxs_socket_unpause(struct kxs_socket *sock, int budget)
	__acquires(&sock->lock)
{
	spin_lock(&sock->lock);
	sock->budget = budget;
}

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

/* Sends and receives then fail. ZeroMQ's never do, so its programs are left to wait. */
static inline bool kxs_socket_gave_up(const struct kxs_socket *sock)
{
	return kxs_socket_refused(sock) && !sock->options.zeromq;
}

/* The next send must ask. */
static inline void kxs_socket_withdraw_grant(struct kxs_socket *sock)
{
	sock->grant_stale = sock->has_tx_ring;
	sock->todo |= KXS_TODO_OUTPUT;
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

static inline void kxs_socket_assert_locked(const struct kxs_socket *sock)
{
	lockdep_assert_held(&sock->lock);
}

static inline bool kxs_socket_talks_to(const struct kxs_socket *sock, u8 type)
{
	return type < KXS_TYPE_COUNT && (sock->peer_types & BIT(type));
}

/* The links that hold, or are about to take, a peer's place. */
static inline unsigned int kxs_socket_places_taken(const struct kxs_socket *sock)
{
	return sock->links[KXS_LINK_ADMITTED] + sock->links[KXS_LINK_UP] - sock->vacated_links;
}

static inline void kxs_wake_flushers(struct kxs_socket *sock)
{
	if (sock->flushers)
		sock->wake |= KXS_WAKE_STATE;
}

#endif
