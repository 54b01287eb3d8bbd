// SPDX-License-Identifier: GPL-2.0
/* Taking the envelope off a question, and sending the answer back in it. */

#include "pattern/patterns.h"

static struct kxs_replier *replier_of(struct kxs_socket *sock)
{
	return (struct kxs_replier *)sock->state;
}

int kxs_replier_init(struct kxs_socket *sock)
{
	struct kxs_replier *replier = replier_of(sock);

	replier->envelope = kxs_pool_alloc(sock->pool, KXS_MEMORY_SOCKETS, KXS_ENVELOPE_BYTES,
					   GFP_KERNEL);
	return replier->envelope ? 0 : -ENOMEM;
}

void kxs_replier_destroy(struct kxs_socket *sock)
{
	kxs_pool_free(sock->pool, KXS_MEMORY_SOCKETS, replier_of(sock)->envelope,
		      KXS_ENVELOPE_BYTES);
}

/* The pipe's next peer did not ask, so it must not get these answers. */
void kxs_replier_down(struct kxs_pipe *pipe)
{
	if (replier_of(pipe->sock)->asker == pipe)
		replier_of(pipe->sock)->asker = NULL;
	kxs_pipe_drop_output(pipe);
}

int kxs_replier_room(struct kxs_socket *sock, int enough)
{
	return replier_of(sock)->replying ? 1 : -KXS_EFSM;
}

int kxs_replier_send(struct kxs_socket *sock, struct kxs_msg *msg)
{
	struct kxs_replier *replier = replier_of(sock);
	int err;

	if (!replier->replying)
		return -KXS_EFSM;
	err = kxs_send_or_drop(sock, replier->asker, replier->envelope, replier->envelope_len, msg);
	if (err)
		return err;
	replier->replying = false;
	if (kxs_fair_next(sock) || kxs_socket_refused(sock))
		sock->wake |= EPOLLIN;
	return 0;
}

/* The length of the envelope at @data, or 0 if it does not end there with a part after it. */
static u32 envelope_len(const u8 *data, size_t len, kxs_envelope_end_fn *ends)
{
	u32 header = kxs_part_header(data), at = 0;

	while ((header & KXS_PART_MORE) && kxs_part_space(header) < len - at) {
		u32 previous = header;

		at += kxs_part_space(header);
		header = kxs_part_header(data + at);
		if (ends(previous, header))
			return at;
	}
	return 0;
}

int kxs_replier_peek(struct kxs_socket *sock, struct kxs_delivery *delivery,
		     kxs_envelope_end_fn *ends)
{
	if (replier_of(sock)->replying)
		return -KXS_EFSM;
	while (kxs_fair_look(sock, delivery)) {
		size_t len;
		const u8 *data = kxs_pipe_peek(delivery->pipe, KXS_ENVELOPE_BYTES, &len);

		delivery->skip = envelope_len(data, len, ends);
		if (delivery->skip)
			return 0;
		kxs_pipe_discard(delivery->pipe);
	}
	return -EAGAIN;
}

void kxs_replier_take(struct kxs_socket *sock, const struct kxs_delivery *delivery)
{
	struct kxs_replier *replier = replier_of(sock);

	if (!delivery)
		return;
	kxs_queue_copy(&delivery->pipe->rx, replier->envelope, delivery->skip);
	replier->envelope_len = delivery->skip;
	replier->asker = kxs_pipe_connected(delivery->pipe) ? delivery->pipe : NULL;
	replier->replying = true;
}
