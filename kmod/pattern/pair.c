// SPDX-License-Identifier: GPL-2.0
/* PAIR: one peer at a time, whichever endpoint brings it. */

#include "pattern/patterns.h"

struct pair {
	struct kxs_pipe *connected;
};

static struct pair *pair_of(struct kxs_socket *sock)
{
	return (struct pair *)sock->state;
}

/* With no peer, messages wait in one place: where some wait already, or the first connect. */
static struct kxs_pipe *output_pipe(struct kxs_socket *sock)
{
	struct kxs_pipe *pipe = pair_of(sock)->connected, *first = NULL;

	if (pipe && !pipe->closing && kxs_pipe_has_peer(pipe))
		return pipe;
	list_for_each_entry(pipe, &sock->pipes, sock_node) {
		kxs_spend(sock, 20);
		if (pipe->closing || kxs_pipe_peer_dropped(pipe) ||
		    (kxs_pipe_connected(pipe) && !pipe->dialled))
			continue;
		if (pipe->tx.len)
			return pipe;
		first = first ?: pipe;
	}
	return first;
}

static enum kxs_cause pair_up(struct kxs_pipe *pipe)
{
	struct kxs_pipe *waiting = output_pipe(pipe->sock);

	if (waiting && waiting != pipe && !kxs_pipe_has_peer(waiting) && !pipe->closing)
		kxs_pipe_move_output(pipe, waiting);
	pair_of(pipe->sock)->connected = pipe;
	return KXS_CAUSE_NONE;
}

static void pair_down(struct kxs_pipe *pipe)
{
	if (pair_of(pipe->sock)->connected == pipe)
		pair_of(pipe->sock)->connected = NULL;
	kxs_socket_changed(pipe->sock);
}

static struct kxs_pipe *pair_holder(struct kxs_socket *sock, const struct kxs_identity *identity)
{
	return pair_of(sock)->connected;
}

static struct kxs_pipe *pair_sole_pipe(struct kxs_socket *sock)
{
	struct kxs_pipe *pipe = output_pipe(sock);

	return pipe && kxs_pipe_writable(pipe) ? pipe : NULL;
}

static int pair_room(struct kxs_socket *sock, int enough)
{
	struct kxs_pipe *pipe = pair_sole_pipe(sock);

	return pipe ? min_t(u32, kxs_pipe_room(pipe), enough) : 0;
}

static int pair_send(struct kxs_socket *sock, struct kxs_msg *msg)
{
	struct kxs_pipe *pipe = pair_sole_pipe(sock);

	return pipe ? kxs_pipe_send(pipe, NULL, 0, msg) : -EAGAIN;
}

const struct kxs_pattern kxs_pair_pattern = {
	.type		= KXS_PAIR,
	.peers		= BIT(KXS_PAIR),
	.flags		= KXS_PATTERN_RINGS | KXS_PATTERN_ONE_PEER,
	.socket_size	= sizeof(struct pair),
	.up		= pair_up,
	.down		= pair_down,
	.holder		= pair_holder,
	.room		= pair_room,
	.send		= pair_send,
	.sole_pipe	= pair_sole_pipe,
	.peek		= kxs_fair_peek,
};
