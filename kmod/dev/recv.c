// SPDX-License-Identifier: GPL-2.0
/* KXS_IOC_RECV: refills the ring, or copies one part straight from its pipe. */

#include "dev/hold.h"

#define RECV_FLAGS	(KXS_IO_DONTWAIT | KXS_RECV_WHOLE | KXS_RECV_REGION)

/* From find_message(): the program must look in the ring first. */
#define IN_RING		1

static int peek(struct kxs_sfile *sfile, struct kxs_delivery *delivery)
{
	struct kxs_socket *sock = sfile->sock;
	int err;

	/* The request is not out of turn: it is only waiting for a peer. */
	if (unlikely(sfile->overflow.len) && (sock->pattern->flags & KXS_PATTERN_TAKES_TURNS))
		err = -EAGAIN;
	else
		err = sock->pattern->peek(sock, delivery);
	if (err != -EAGAIN)
		return err;
	if (unlikely(sock->options.quiesce) && kxs_socket_input_over(sock))
		return -ENODATA;
	return kxs_socket_gave_up(sock) ? -ECONNREFUSED : err;
}

int kxs_recv_ready(struct kxs_sfile *sfile)
{
	struct kxs_socket *sock = sfile->sock;
	struct kxs_delivery delivery = {};

	if (!sock->pattern->peek)
		return -EOPNOTSUPP;
	if (sock->reading)
		return 0;
	kxs_ring_fill(sock);
	return kxs_ring_has_message(sfile) ? 0 : peek(sfile, &delivery);
}

/* Makes sock->reading the pipe to copy from; or returns IN_RING, or an error. */
static int find_message(struct kxs_sfile *sfile)
{
	struct kxs_socket *sock = sfile->sock;
	const struct kxs_pattern *pattern = sock->pattern;
	struct kxs_delivery delivery = {};
	int err;

	if (!pattern->peek)
		return -EOPNOTSUPP;
	if (sock->reading)
		return 0;
	if (sfile->rx) {
		kxs_ring_fill(sock);
		if (sfile->rx_count != sfile->rx_taken)
			return IN_RING;
	}
	err = peek(sfile, &delivery);
	if (pattern->take && err != -EAGAIN && err != -KXS_EFSM)
		pattern->take(sock, err ? NULL : &delivery);
	if (err)
		return err;
	if (delivery.skip)
		kxs_queue_consume(&delivery.pipe->rx, delivery.skip);
	if (delivery.named)
		sfile->reading_name = delivery.pipe->identity;
	sfile->reading_peer = delivery.peer ?: delivery.pipe->peer.id;
	sfile->reading_unmatched = delivery.unmatched;
	sock->reading = delivery.pipe;
	sock->last_sender = delivery.pipe->peer.id;
	return 0;
}

static int await_message(struct kxs_sfile *sfile, u32 flags, struct kxs_wait *wait)
{
	struct kxs_socket *sock = sfile->sock;
	int result;

	wait->timeout_ms = flags & KXS_IO_DONTWAIT ? 0 : sock->options.rcvtimeo;
	do {
		result = kxs_sfile_enter(sfile) ?: find_message(sfile);
		if (sock->pattern->deadline)
			wait->look_again = sock->pattern->deadline(sock);
	} while (kxs_wait(sock, wait, EPOLLIN, &result));
	return result;
}

/* The reader mutex keeps the message in place, and nothing writes what has been queued. */
static int copy_out(struct kxs_reader *reader, u8 __user *to, size_t len)
{
	kxs_count(KXS_COUNT_COPIED_BYTES, len);
	while (len) {
		const u8 *data;
		size_t piece = kxs_reader_next(reader, len, &data);

		if (copy_to_user(to, data, piece))
			return -EFAULT;
		to += piece;
		len -= piece;
		if (len)
			cond_resched();
	}
	return 0;
}

static void consume_part(struct kxs_sfile *sfile, u32 header)
{
	struct kxs_socket *sock = sfile->sock;
	struct kxs_pipe *pipe;

	kxs_socket_lock(sock);
	pipe = sock->reading;
	kxs_queue_consume(&pipe->rx, kxs_part_space(header));
	if (!(header & KXS_PART_MORE)) {
		sock->reading = NULL;
		kxs_pipe_next_message(pipe);
		if (unlikely(pipe->conflates_rx))
			kxs_pipe_conflate(pipe);
		if (sfile->rx)
			sock->todo |= KXS_TODO_INPUT;
		if (sock->pattern->flags & KXS_PATTERN_TAKES_TURNS)
			sock->wake |= EPOLLOUT;
	}
	kxs_pipe_resume(pipe);
	kxs_socket_unlock(sock);
	/* The next message may count on this one's memory, and a worker could be late. */
	if (unlikely(READ_ONCE(sock->pool->garbage)))
		kxs_pool_reap(sock->pool);
}

static int results_out(struct kxs_recv_args __user *user_args, const struct kxs_recv_args *args)
{
	const size_t start = offsetof(struct kxs_recv_args, part_len);

	return copy_to_user((u8 __user *)user_args + start, (const u8 *)args + start,
			    KXS_RECV_ARGS_SIZE_1 - start) ? -EFAULT : 0;
}

/* The region that has the whole part at @reader, if the program may hold it. */
static struct kxs_region *whole_region(struct kxs_socket *sock, struct kxs_reader reader, u32 len)
{
	u32 even = round_down(len, 4);
	const struct kxs_chunk *origin;
	const u8 *data;

	if (kxs_reader_next(&reader, even, &data) != even || !reader.chunk->paged)
		return NULL;
	origin = reader.chunk->origin;
	if (data != origin->start || origin->part_len != len ||
	    origin->region->arena != kxs_socket_arena(sock))
		return NULL;
	/* The odd bytes came in the stream. Only a region that was fetched lacks them. */
	if (even < len && origin->use == KXS_MEMORY_INPUT) {
		kxs_reader_next(&reader, len - even, &data);
		memcpy(origin->start + even, data, len - even);
	}
	return origin->region;
}

/* Returns -EAGAIN if the part has to be copied. */
static noinline int hand_over(struct kxs_socket *sock, const struct kxs_reader *reader,
			      struct kxs_recv_args *args, struct kxs_recv_args __user *user_args)
{
	struct kxs_region *region = whole_region(sock, *reader, args->part_len);
	struct kxs_hold hold;

	if (!region || args->len < sizeof(hold) || kxs_region_hold(region, &hold))
		return -EAGAIN;
	args->result |= KXS_RESULT_REGION;
	if (!copy_to_user(u64_to_user_ptr(args->data), &hold, sizeof(hold)) &&
	    !results_out(user_args, args))
		return 0;
	kxs_region_release(region->arena, hold.region);
	return -EFAULT;
}

static int receive_part(struct kxs_sfile *sfile, struct kxs_reader *reader,
			struct kxs_recv_args *args, struct kxs_recv_args __user *user_args)
{
	struct kxs_identity *name = &sfile->reading_name;
	u8 __user *to = u64_to_user_ptr(args->data);
	u32 header = name->len | KXS_PART_MORE, len;
	const u8 *data;

	if (!name->len) {
		kxs_reader_next(reader, KXS_PART_HEADER, &data);
		header = kxs_part_header(data);
	}
	args->part_len = kxs_part_len(header);
	args->peer = sfile->reading_peer;
	args->result = (header & KXS_PART_MORE ? KXS_RESULT_MORE : 0) |
		       (sfile->reading_unmatched ? KXS_RESULT_UNMATCHED : 0);
	if (unlikely(args->flags & KXS_RECV_REGION) && args->part_len >= KXS_ZERO_COPY_MIN) {
		int err = hand_over(sfile->sock, reader, args, user_args);

		if (!err)
			consume_part(sfile, header);
		if (err != -EAGAIN)
			return err;
	}
	if (results_out(user_args, args))
		return -EFAULT;
	if ((args->flags & KXS_RECV_WHOLE) && args->part_len > args->len)
		return 0;

	len = min(args->len, args->part_len);
	if (name->len ? copy_to_user(to, name->bytes, min_t(u32, len, KXS_IDENTITY_MAX)) :
			copy_out(reader, to, len))
		return -EFAULT;
	if (name->len)
		name->len = 0;
	else
		consume_part(sfile, header);
	return 0;
}

long kxs_recv_ioctl(struct kxs_sfile *sfile, struct kxs_recv_args __user *user_args)
{
	struct kxs_socket *sock = sfile->sock;
	struct kxs_reader reader = {};
	struct kxs_recv_args args;
	struct kxs_wait wait = {};
	int result;

	result = kxs_args_in(&args, sizeof(args), KXS_RECV_ARGS_SIZE_1, user_args, RECV_FLAGS);
	if (result)
		return result;
	if (mutex_lock_interruptible(&sfile->reader))
		return -ERESTARTNOHAND;
	wait.deadline = args.deadline_ns;
	kxs_socket_lock(sock);
	result = await_message(sfile, args.flags, &wait);
	if (!result)
		reader = kxs_queue_reader(&sock->reading->rx);
	kxs_socket_unlock(sock);
	if (result == IN_RING)
		result = put_user(KXS_RESULT_RING, &user_args->result);
	else if (!result)
		result = receive_part(sfile, &reader, &args, user_args);
	mutex_unlock(&sfile->reader);
	return kxs_wait_result(&wait, result, user_args, args.size);
}
