/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Between the core and a pattern. A pattern sees its socket and its pipes, and never a link or an
 * endpoint. Every call here needs the socket's lock.
 */
#ifndef KXS_PATTERN_H
#define KXS_PATTERN_H

#include "core/fanout.h"
#include "core/pipe.h"

/* The message that the program would get next: the first one of @pipe. */
struct kxs_delivery {
	struct kxs_pipe *pipe;
	u32 skip;		/* bytes of envelope that the program does not get */
	u32 peer;		/* the sender, if that is not the pipe's peer; needs an envelope */
	bool named;		/* the pipe's identity goes in front, as a part */
	bool unmatched;
	/* The pipe's further messages would pass as they are too, if they start with @prefix. */
	bool whole_pipe;
	u16 prefix_len;
	const u8 *prefix;
};

enum kxs_verdict {
	KXS_WANTED,
	KXS_UNMATCHED,		/* the library decides */
	KXS_UNWANTED,
	KXS_UNDECIDED,		/* the budget ran out: ask again */
};

enum kxs_pattern_flags {
	KXS_PATTERN_TX_RING = BIT(0),
	KXS_PATTERN_RX_RING = BIT(1),
	KXS_PATTERN_TAKES_TURNS = BIT(2),	/* a send and a receive never overlap */
	KXS_PATTERN_SINGLE_PART = BIT(3),
	KXS_PATTERN_ONE_PEER = BIT(4),
	KXS_PATTERN_ENVELOPES = BIT(5),		/* its peers' messages carry one */
	KXS_PATTERN_RAW = BIT(6),		/* and the program sees it */
	KXS_PATTERN_REPLAYS = BIT(7),		/* each connection gets its output afresh */
	KXS_PATTERN_DROPS = BIT(8),		/* for a full peer, and never blocks */
	KXS_PATTERN_FANS_OUT = BIT(9),
	KXS_PATTERN_BALANCES = BIT(10),		/* any peer will do for any message */
	KXS_PATTERN_TELLS_GAPS = BIT(11),
};

struct kxs_pattern {
	enum kxs_type type;
	u16 peers;		/* a bit for each type that it talks to */
	u16 flags;
	u16 socket_size;	/* of socket->state and pipe->state, which start as zeros */
	u16 pipe_size;

	/*
	 * Every op is optional. Unless it says otherwise, it runs under the socket's lock, perhaps
	 * in a softirq, and must not sleep.
	 */

	/* No lock, and may sleep: nobody else has the socket. destroy() follows a failure too. */
	int (*init)(struct kxs_socket *sock);
	void (*destroy)(struct kxs_socket *sock);
	/* An option that the core does not know. @value is in kernel memory. */
	int (*set_option)(struct kxs_socket *sock, u32 name, const void *value, u32 len);

	/* The pipe is new, and has no peer yet. */
	void (*add)(struct kxs_pipe *pipe);
	/* A peer is about to join it. A cause turns that peer away, and no down() follows. */
	enum kxs_cause (*up)(struct kxs_pipe *pipe);
	/* Its peer has gone. Its whole messages are still there, and it may come up again. */
	void (*down)(struct kxs_pipe *pipe);
	/* It takes no more output. Only peek() may find it after this. */
	void (*remove)(struct kxs_pipe *pipe);
	/* Load balancing has moved the last of @from's output to @to. */
	void (*moved)(struct kxs_pipe *to, struct kxs_pipe *from);
	/* The pipe that has the name or the place that a peer with @identity needs, or NULL. */
	struct kxs_pipe *(*holder)(struct kxs_socket *sock, const struct kxs_identity *identity);
	/* Whole messages have arrived. With neither this nor peek(), input is ignored. */
	void (*input)(struct kxs_pipe *pipe);

	/* Goes on with what it deferred. */
	void (*resume)(struct kxs_socket *sock);

	/* How many messages send() would take now, up to @enough; or its error. */
	int (*room)(struct kxs_socket *sock, int enough);
	/* Queues or drops @msg; or returns an error, such as -EAGAIN, and leaves it. */
	int (*send)(struct kxs_socket *sock, struct kxs_msg *msg);
	/*
	 * Under options.no_drop: what send() would now say to a message that starts with @msg's
	 * first part; or for NULL, to the most welcome one.
	 */
	int (*check)(struct kxs_socket *sock, const struct kxs_msg *msg);
	/* The pipe that all the next messages would go to as they are, if there is one. */
	struct kxs_pipe *(*sole_pipe)(struct kxs_socket *sock);
	/*
	 * For a fan-out: makes @msg the whole messages, up to @max in @len bytes at its data, that
	 * are known to have the same recipients. False if there are none.
	 */
	bool (*find_run)(struct kxs_socket *sock, struct kxs_msg *msg, u32 len, u32 max);
	/* For a fan-out: adds each recipient, and returns true; or false to be called again. */
	bool (*collect)(struct kxs_socket *sock, const struct kxs_msg *msg);
	/* Queues @msg for one of them, in place of doing so only if it has room. */
	void (*deliver)(struct kxs_pipe *pipe, const struct kxs_msg *msg);

	/* Finds the next message, discarding malformed ones but changing no state; or an error. */
	int (*peek)(struct kxs_socket *sock, struct kxs_delivery *delivery);
	/* The program takes what peek() found: @delivery, or for NULL the error. */
	void (*take)(struct kxs_socket *sock, const struct kxs_delivery *delivery);
	/*
	 * What would peek() now make of this message? @len is at least a part's header.
	 * @key tells it from the one filtered before.
	 */
	enum kxs_verdict (*filter)(struct kxs_socket *sock, const u8 *data, size_t len, u64 key);
	/* When peek() will stop saying -EAGAIN by itself. */
	ktime_t (*deadline)(struct kxs_socket *sock);
};

const struct kxs_pattern *kxs_pattern_find(u32 type);

/* It has a peer that takes messages, and may go on doing so. */
bool kxs_pipe_has_peer(const struct kxs_pipe *pipe);
/* Its link may still take from it, if only to finish what a dropped peer was owed. */
bool kxs_pipe_is_sending(const struct kxs_pipe *pipe);
/* The program has dropped its peer, whose output lingers. */
bool kxs_pipe_peer_dropped(const struct kxs_pipe *pipe);

/* To a pattern, a suspended session is only a slow connection. */
static inline bool kxs_pipe_connected(const struct kxs_pipe *pipe)
{
	return pipe->link || pipe->session;
}

/* Output. A pipe that is not writable takes more only when its pattern insists. */
static inline bool kxs_pipe_writable(const struct kxs_pipe *pipe)
{
	return !list_empty(&pipe->writable);
}

static inline u32 kxs_pipe_room(const struct kxs_pipe *pipe)
{
	return pipe->tx_hwm - pipe->tx_messages;
}

/* Each queues all, or returns -ENOMEM. The first uses up a chain; the second takes none. */
int kxs_pipe_send(struct kxs_pipe *pipe, const u8 *envelope, size_t envelope_len,
		  struct kxs_msg *msg);
int kxs_pipe_send_copy(struct kxs_pipe *pipe, const u8 *envelope, size_t envelope_len,
		       const struct kxs_msg *msg);
/* For a message with a chain, of at most KXS_UPSTREAM_MAX bytes. */
int kxs_pipe_send_chain_copy(struct kxs_pipe *pipe, const struct kxs_queue *chain);
/* Ahead of all that is queued, on a pipe that is coming up. */
int kxs_pipe_send_first(struct kxs_pipe *pipe, const u8 *data, size_t len);
/* For a type that drops: may @pipe, which is not writable, have room at others' expense? */
bool kxs_pipe_make_room(struct kxs_pipe *pipe);

/* Counts messages dropped at a full queue or for want of a route. @pipe may be NULL. */
void kxs_note_drops(struct kxs_socket *sock, struct kxs_pipe *pipe, u32 count);
/* For a connection's end: this also fails the next flush. */
void kxs_pipe_drop_output(struct kxs_pipe *pipe);
void kxs_pipe_move_output(struct kxs_pipe *to, struct kxs_pipe *from);

/* Input. The pipe must have a whole message. */
static inline size_t kxs_pipe_message_len(const struct kxs_pipe *pipe, size_t enough)
{
	u32 header = kxs_part_header(pipe->rx.first->head);

	if (likely(!(header & KXS_PART_MORE)))
		return kxs_part_space(header);
	return kxs_queue_message_len(&pipe->rx, enough);
}

/* Up to @max of the first message's bytes, in one piece, until the lock is dropped. */
static inline const u8 *kxs_pipe_peek(struct kxs_pipe *pipe, size_t max, size_t *len)
{
	*len = min(kxs_pipe_message_len(pipe, max), max);
	return kxs_queue_peek(&pipe->rx, *len, pipe->sock->scratch);
}

void kxs_pipe_emptied(struct kxs_pipe *pipe);

/* The first message has been consumed: the next pipe gets its turn. */
static inline void kxs_pipe_next_message(struct kxs_pipe *pipe)
{
	if (!--pipe->rx_messages)
		kxs_pipe_emptied(pipe);
	else if (!list_is_last(&pipe->readable, &pipe->sock->readable))
		list_move_tail(&pipe->readable, &pipe->sock->readable);
}

void kxs_pipe_discard(struct kxs_pipe *pipe);
void kxs_pipe_discard_all(struct kxs_pipe *pipe);

/* Queues a message for the program on a pipe that has no peer. */
int kxs_pipe_post(struct kxs_pipe *pipe, const u8 *data, size_t len);

int kxs_pipe_post_from(struct kxs_pipe *pipe, const u8 *envelope, size_t envelope_len,
		       const struct kxs_queue *from, size_t len);
/* Ends the pipe's connection. The pipe stays valid until the lock is dropped. */
void kxs_pipe_reject(struct kxs_pipe *pipe, enum kxs_cause cause);

#endif
