// SPDX-License-Identifier: GPL-2.0
/* Fair queuing and load balancing, on the socket's lists of ready pipes. */

#include "pattern/patterns.h"

int kxs_fair_peek(struct kxs_socket *sock, struct kxs_delivery *delivery)
{
	delivery->pipe = kxs_fair_next(sock);
	delivery->whole_pipe = !delivery->named;
	return delivery->pipe ? 0 : -EAGAIN;
}

int kxs_balance_room(struct kxs_socket *sock, int enough)
{
	struct kxs_pipe *pipe;
	int room = 0;

	list_for_each_entry(pipe, &sock->writable, writable) {
		kxs_spend(sock, 20);
		room += min_t(u32, kxs_pipe_room(pipe), enough - room);
		if (room == enough)
			break;
	}
	return room;
}

int kxs_balance_send_in(struct kxs_pipe *pipe, const u8 *envelope, size_t envelope_len,
			struct kxs_msg *msg)
{
	struct list_head *turns = &pipe->sock->writable;
	int err = kxs_pipe_send(pipe, envelope, envelope_len, msg);

	if (!err && kxs_pipe_writable(pipe) && !list_is_last(&pipe->writable, turns))
		list_move_tail(&pipe->writable, turns);
	return err;
}

int kxs_balance_send(struct kxs_socket *sock, struct kxs_msg *msg)
{
	struct kxs_pipe *pipe = kxs_balance_next(sock);

	return pipe ? kxs_balance_send_in(pipe, NULL, 0, msg) : -EAGAIN;
}

struct kxs_pipe *kxs_balance_sole_pipe(struct kxs_socket *sock)
{
	struct kxs_pipe *pipe = list_is_singular(&sock->writable) ? kxs_balance_next(sock) : NULL;

	return pipe && !pipe->conflates_tx ? pipe : NULL;
}

/* A burst longer than the mark would lose its end before the transport saw its start. */
int kxs_dropping_room(struct kxs_socket *sock, int enough)
{
	return min(sock->options.endpoint.sndhwm ?: INT_MAX, enough);
}

int kxs_send_or_drop(struct kxs_socket *sock, struct kxs_pipe *pipe, const u8 *envelope,
		     size_t envelope_len, struct kxs_msg *msg)
{
	if (pipe && (kxs_pipe_writable(pipe) || kxs_pipe_make_room(pipe)))
		return kxs_pipe_send(pipe, envelope, envelope_len, msg);
	kxs_note_drops(sock, pipe, 1);
	return 0;
}
