// SPDX-License-Identifier: GPL-2.0

#include "core/pattern.h"

#define ADD_COST	15
#define CLONE_COST	800

int kxs_fanout_create(struct kxs_socket *sock)
{
	struct kxs_fanout *fanout = kxs_pool_alloc(sock->pool, KXS_MEMORY_SOCKETS, sizeof(*fanout),
						   GFP_KERNEL | __GFP_ZERO);

	if (!fanout)
		return -ENOMEM;
	sock->fanout = fanout;
	fanout->data = kxs_pool_alloc(sock->pool, KXS_MEMORY_SOCKETS, KXS_RING_MESSAGE_MAX,
				      GFP_KERNEL);
	return fanout->data ? 0 : -ENOMEM;
}

void kxs_fanout_destroy(struct kxs_socket *sock)
{
	struct kxs_fanout *fanout = sock->fanout;

	if (!fanout)
		return;
	kxs_queue_purge(&fanout->clones);
	kxs_queue_purge(&fanout->chain);
	kxs_pool_free(sock->pool, KXS_MEMORY_SOCKETS, fanout->data, KXS_RING_MESSAGE_MAX);
	kxs_pool_free(sock->pool, KXS_MEMORY_SOCKETS, fanout, sizeof(*fanout));
}

static bool collect_all(struct kxs_socket *sock, const struct kxs_msg *msg)
{
	struct kxs_pipe *pipe;

	list_for_each_entry(pipe, &sock->pipes, sock_node) {
		kxs_fanout_add(sock->fanout, pipe);
		kxs_spend(sock, ADD_COST);
	}
	return true;
}

/* A long message shares its chunks. Returns -EAGAIN if the budget runs out first. */
static int queue_clones(struct kxs_fanout *fanout, struct kxs_pipe *pipe)
{
	struct kxs_msg msg = { .chain = &fanout->clones, .count = 1 };
	struct kxs_socket *sock = pipe->sock;

	if (!fanout->clones.len)
		fanout->uncloned = fanout->msg.chain->first;
	for (; fanout->uncloned; fanout->uncloned = fanout->uncloned->next) {
		if (!kxs_work_or_defer(sock))
			return -EAGAIN;
		if (!kxs_queue_share(&fanout->clones, sock->pool, fanout->uncloned))
			return -ENOMEM;
		kxs_spend(sock, CLONE_COST);
	}
	return kxs_pipe_send(pipe, fanout->envelope, fanout->envelope_len, &msg);
}

/* For a pipe that cannot take a whole run as it is. */
static void queue_singly(const struct kxs_fanout *fanout, struct kxs_pipe *pipe)
{
	const u8 *end = fanout->msg.data + fanout->msg.len;
	struct kxs_msg msg = { .data = fanout->msg.data };
	u32 left = fanout->msg.count;

	do {
		msg.len = kxs_stream_whole(msg.data, end - msg.data, 1, &msg.count);
		if (kxs_pipe_send_copy(pipe, NULL, 0, &msg))
			break;
		msg.data += msg.len;
	} while (--left && kxs_pipe_within_marks(pipe));
	kxs_note_drops(pipe->sock, pipe, left);
}

static bool takes_run(const struct kxs_pipe *pipe, const struct kxs_msg *msg)
{
	return !pipe->conflates_tx && msg->count <= kxs_pipe_room(pipe) &&
	       pipe->tx.len + msg->len <= pipe->tx_limit;
}

static int queue(struct kxs_fanout *fanout, struct kxs_pipe *pipe)
{
	const struct kxs_msg *msg = &fanout->msg;

	if (unlikely(msg->chain))
		return queue_clones(fanout, pipe);
	if (msg->count == 1 || takes_run(pipe, msg))
		return kxs_pipe_send_copy(pipe, fanout->envelope, fanout->envelope_len, msg);
	queue_singly(fanout, pipe);
	return 0;
}

/* The pattern's check() found room in each pipe, and some may have lost it since. */
static bool was_promised_room(const struct kxs_pipe *pipe)
{
	return pipe->sock->options.no_drop && kxs_pipe_takes_output(pipe);
}

/* Others may have the message already, so a lack of memory is a drop and no error. */
static bool serve(struct kxs_fanout *fanout, struct kxs_pipe *pipe)
{
	int err = -ENOBUFS;

	if (likely(kxs_pipe_writable(pipe)) || was_promised_room(pipe) ||
	    kxs_pipe_make_room(pipe))
		err = queue(fanout, pipe);
	if (likely(!err))
		return true;
	if (err == -EAGAIN || (err == -ENOMEM && kxs_socket_shed(pipe->sock, pipe)))
		return false;
	if (!pipe->closing)
		kxs_note_drops(pipe->sock, pipe, fanout->msg.count);
	return true;
}

/* Returns false only with the budget spent. */
static bool run(struct kxs_socket *sock, struct kxs_fanout *fanout)
{
	const struct kxs_pattern *pattern = sock->pattern;

	if (fanout->collecting && !(pattern->collect ?: collect_all)(sock, &fanout->msg))
		return false;
	fanout->collecting = false;
	while (!hlist_empty(&fanout->pipes)) {
		struct kxs_pipe *pipe = hlist_entry(fanout->pipes.first, struct kxs_pipe,
						    fanout_node);

		if (!kxs_work_or_defer(sock))
			return false;
		kxs_spend(sock, ADD_COST * 4);
		if (unlikely(pattern->deliver))
			pattern->deliver(pipe, &fanout->msg);
		else if (!serve(fanout, pipe))
			continue;
		hlist_del_init(&pipe->fanout_node);
	}
	if (unlikely(fanout->clones.len))
		kxs_queue_purge(&fanout->clones);
	return true;
}

void kxs_fanout_send(struct kxs_socket *sock, const void *envelope, size_t envelope_len,
		     struct kxs_msg *msg)
{
	struct kxs_fanout *fanout = sock->fanout;

	fanout->collecting = true;
	fanout->envelope = envelope;
	fanout->envelope_len = envelope_len;
	fanout->msg = *msg;
	if (likely(run(sock, fanout)))
		return;
	if (msg->chain) {
		kxs_queue_splice(&fanout->chain, msg->chain);
		fanout->msg.chain = &fanout->chain;
	} else {
		fanout->msg.data = memcpy(fanout->data, msg->data, msg->len);
	}
	sock->unfinished |= KXS_UNFINISHED_FANOUT;
	sock->todo |= KXS_TODO_RESUME;
}

/* Returns -EAGAIN while the last message is still being given out. */
int kxs_fanout_resume(struct kxs_socket *sock)
{
	if (!(sock->unfinished & KXS_UNFINISHED_FANOUT))
		return 0;
	if (!run(sock, sock->fanout)) {
		sock->todo |= KXS_TODO_RESUME;
		return -EAGAIN;
	}
	kxs_queue_purge(&sock->fanout->chain);
	sock->unfinished &= ~KXS_UNFINISHED_FANOUT;
	/* What had to wait for this message goes before the next. */
	if (sock->pattern->resume)
		sock->pattern->resume(sock);
	return 0;
}
