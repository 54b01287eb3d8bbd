/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A pipe: one peer's pair of queues. An accepted peer's pipe ends with its link; a connect has
 * one pipe for good, and its links come and go. A pipe that has left its endpoint is freed when
 * its input has been read. pattern.h has what a pattern may call.
 */
#ifndef KXS_PIPE_H
#define KXS_PIPE_H

#include "core/queue.h"
#include "core/socket.h"

/* What a queue may hold even when memory is tight. */
#define KXS_OUTPUT_FLOOR	SZ_64K
#define KXS_INPUT_FLOOR		SZ_16K

/* Each connection is counted as holding this much input, which is let in however tight. */
#define KXS_INPUT_ESTIMATE	(2 * KXS_INPUT_FLOOR)

struct kxs_endpoint;
struct kxs_hello;
struct kxs_link;
struct kxs_note;
struct kxs_session;

/* How load balancing sees a pipe. */
enum kxs_rank {
	KXS_RANK_PLAIN,		/* it gets its share, though it has no peer now */
	KXS_RANK_PREFERRED,
	KXS_RANK_PASSED_OVER,	/* while any is preferred */
};

/* What a publisher has dropped for its present subscriber. */
struct kxs_gaps {
	struct list_head untold;
	struct list_head unconfirmed;	/* told within a session, which may need them again */
	u64 sent_before;		/* the pipe's counts as the connection began */
	u64 dropped_before;
	u64 told;			/* messages */
	u32 count;			/* in both lists */
};

struct kxs_pipe {
	struct kxs_socket *sock;
	struct kxs_link *link;
	struct kxs_session *session;	/* with no link, it is suspended */

	struct kxs_queue tx;
	u32 tx_messages;
	u32 tx_hwm;
	size_t tx_limit;
	size_t tx_kept;			/* bytes that its session may have to send again */
	struct kxs_cursor tx_cursor;	/* how far the transport is into the first message */
	struct list_head writable;
	u32 tx_floor;			/* 1 from shedding until the link has caught up */
	struct list_head behind;	/* or stuck */
	unsigned long behind_since;
	unsigned long taken_at;
	struct hlist_node fanout_node;
	enum kxs_rank rank;
	struct list_head rank_node;
	struct list_head donor_node;
	enum kxs_intake peer_intake;
	u32 peer_advice;		/* in ms, for when that peer closes */
	u64 stop_at;			/* the traffic.sent that a quiesced peer is owed */
	struct kxs_gaps gaps;

	struct kxs_queue rx;
	u32 rx_messages;
	u32 rx_held;			/* messages in the receive ring, unread */
	u32 rx_hwm;
	size_t rx_limit;
	size_t rx_partial;		/* bytes after the last whole message */
	size_t rx_copied;		/* since the last that were queued by reference */
	struct kxs_cursor rx_cursor;
	struct kxs_stream_limits rx_limits;
	struct list_head readable;
	/* One connect's input in order: a pipe is not readable while it has an earlier one. */
	struct kxs_pipe *earlier;
	struct kxs_pipe *later;
	u64 missed;			/* what its peer says that it dropped */

	bool dialled;
	bool immediate;			/* it takes output only while it is connected */
	bool conflates_tx, conflates_rx;
	bool unfiltered;		/* subscriptions do not travel on it */
	bool closing;			/* takes no more output */
	bool refused;			/* its endpoint has been, for good */
	bool turned_away;		/* its last peer was draining, or refused */
	bool output_stopped;		/* its quiesced peer has been told so */
	bool input_stopped;		/* its peer has said that it sends no more */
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
	u32 tx_mark, rx_mark;		/* how far each way had got when recall.c last looked */
	struct kxs_traffic traffic;	/* but for the queue depths */
	u8 state[] __aligned(8);	/* the pattern's */
};

/* For the core and dev/. All need the socket's lock. */
struct kxs_pipe *kxs_pipe_create(struct kxs_socket *sock, struct kxs_endpoint *ep);
struct kxs_pipe *kxs_pipe_find(struct kxs_socket *sock, u32 id);
struct kxs_pipe *kxs_pipe_from(struct kxs_socket *sock, u32 id);
void kxs_pipe_set_marks(struct kxs_pipe *pipe, const struct kxs_endpoint_options *options);
u32 kxs_peer_id_next(struct kxs_socket *sock);
enum kxs_cause kxs_pipe_connect(struct kxs_pipe *pipe, struct kxs_link *link,
				const struct kxs_identity *identity, const struct kxs_hello *hello);
void kxs_pipe_disconnect(struct kxs_pipe *pipe);
void kxs_pipe_leave(struct kxs_pipe *pipe, const struct kxs_reason *reason);
void kxs_pipe_close(struct kxs_pipe *pipe);
void kxs_pipe_remove(struct kxs_pipe *pipe);
void kxs_pipe_trim(struct kxs_pipe *pipe);
void kxs_pipe_check_spent(struct kxs_pipe *pipe);
void kxs_pipe_free(struct kxs_pipe *pipe);
void kxs_pipe_add_traffic(const struct kxs_pipe *pipe, struct kxs_traffic *sum);

/* pipe_tx.c, pipe_rx.c and delivery.c */
void kxs_note_loss(struct kxs_socket *sock, struct kxs_pipe *pipe, u32 count);
void kxs_pipe_update_writable(struct kxs_pipe *pipe);
void kxs_pipe_drop_started(struct kxs_pipe *pipe);
size_t kxs_pipe_drop_unstarted(struct kxs_pipe *pipe);
void kxs_socket_disable_hwm(struct kxs_socket *sock);
void kxs_pipe_drop_partial(struct kxs_pipe *pipe);
void kxs_pipe_conflate(struct kxs_pipe *pipe);
void kxs_pipe_stop_input(struct kxs_pipe *pipe);
void kxs_pipe_resume(struct kxs_pipe *pipe);
void kxs_socket_drop_input(struct kxs_socket *sock);	/* may sleep */
bool kxs_pipe_takes_output(const struct kxs_pipe *pipe);
void kxs_pipe_splice_output(struct kxs_pipe *to, struct kxs_pipe *from);
int kxs_pipe_move_first(struct kxs_pipe *to, struct kxs_pipe *from);
void kxs_pipe_pause_input(struct kxs_pipe *pipe);
void kxs_note_doubt(struct kxs_socket *sock, unsigned long count);

static inline bool kxs_pipe_suspended(const struct kxs_pipe *pipe)
{
	return !pipe->link && pipe->session;
}

static inline bool kxs_pipe_passed_over(const struct kxs_pipe *pipe)
{
	return unlikely(pipe->rank == KXS_RANK_PASSED_OVER) && !list_empty(&pipe->sock->preferred);
}

/* Nothing is queued, and nothing waits to be acknowledged. */
static inline bool kxs_pipe_output_done(const struct kxs_pipe *pipe)
{
	return !pipe->tx.len && !pipe->tx_kept;
}

/* What it costs to drop @len queued bytes. */
static inline int kxs_queue_cost(size_t len)
{
	return 500 + min_t(size_t, len, SZ_2M) / 16;
}

static inline bool kxs_pipe_within_marks(const struct kxs_pipe *pipe)
{
	return pipe->tx_messages < pipe->tx_hwm && pipe->tx.len + pipe->tx_kept < pipe->tx_limit;
}

/* balance.c */
void kxs_balance_rank(struct kxs_pipe *pipe);
void kxs_balance_deal(struct kxs_socket *sock);
void kxs_balance_deal_all(struct kxs_socket *sock);
void kxs_balance_collect(struct kxs_pipe *to);
bool kxs_balance_can_give(const struct kxs_pipe *pipe);
void kxs_balance_hand_over(struct kxs_pipe *pipe);
bool kxs_balance_holds_output(const struct kxs_pipe *pipe);

/* gap.c and note.c */
void kxs_gaps_reset(struct kxs_pipe *pipe);
void kxs_gaps_rewind(struct kxs_pipe *pipe);
void kxs_gap_add(struct kxs_pipe *pipe);
bool kxs_gaps_untold(const struct kxs_pipe *pipe);
u32 kxs_gap_distance(const struct kxs_pipe *pipe);
bool kxs_gap_tell(struct kxs_pipe *pipe, struct kxs_note *note);
void kxs_gap_hear(struct kxs_pipe *pipe, const struct kxs_note *note);
u32 kxs_pipe_messages_allowed(const struct kxs_pipe *pipe);

/* reserve.c; the timer takes the lock. */
void kxs_memory_timer(struct timer_list *timer);
void kxs_socket_starved(struct kxs_socket *sock);
bool kxs_pipe_reserve(struct kxs_pipe *pipe);
void kxs_pipe_filled(struct kxs_pipe *pipe);
void kxs_pipe_pause_filling(struct kxs_pipe *pipe);
void kxs_pipe_stop_filling(struct kxs_pipe *pipe);
void kxs_pipe_strand(struct kxs_pipe *pipe);
void kxs_pipe_unreserve(struct kxs_pipe *pipe);

/* recall.c */
bool kxs_chunk_is_overdue(const struct kxs_chunk *origin);

/* shed.c */
bool kxs_socket_shed(struct kxs_socket *sock, const struct kxs_pipe *requester);

#endif
