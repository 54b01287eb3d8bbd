// SPDX-License-Identifier: GPL-2.0
/* KXS_IOC_SEND: one whole message, of any size. */

#include <linux/sched/signal.h>

#include "dev/dev.h"

#define SEND_FLAGS	(KXS_IO_DONTWAIT | KXS_SEND_PROBE | KXS_SEND_PROMISED | KXS_SEND_FIRST)

/* A message of one part up to this long waits on the stack, and needs no chunk of its own. */
#define SHORT_BYTES	252

/* A send waits for memory only as long as the output that holds it keeps moving. */
#define MEMORY_RETRY_MS		20
#define MEMORY_STUCK_JIFFIES	(10 * HZ)

/* A message being copied in, with no lock held. */
struct builder {
	struct kxs_queue queue;
	struct kxs_pool *pool;
	size_t total;
	struct kxs_cursor cursor;
	struct kxs_stream_limits limits;
};

static int make_room(struct builder *builder)
{
	struct kxs_queue *queue = &builder->queue;

	if (kxs_queue_room(queue))
		return 0;
	if (queue->len) {
		if (fatal_signal_pending(current))
			return -EINTR;
		cond_resched();
	}
	if (!kxs_queue_grow(queue, builder->pool, KXS_MEMORY_OUTPUT, builder->total - queue->len,
			    GFP_KERNEL))
		return kxs_pool_error(builder->pool);
	return 0;
}

/* Checks the last @len bytes, in which no message may end. */
static int check_head(struct builder *builder, u32 len)
{
	struct kxs_scan scan;
	int err = kxs_stream_scan(&builder->cursor, &builder->limits,
				  builder->queue.last->tail - len, len, &scan);

	return err == -EPROTO || scan.messages ? -EINVAL : err;
}

static int copy_in(struct builder *builder, const u8 __user *from, u32 len, bool is_head)
{
	struct kxs_queue *queue = &builder->queue;

	while (len) {
		int err = make_room(builder);
		u32 piece;

		if (err)
			return err;
		piece = min_t(size_t, len, kxs_queue_room(queue));
		if (copy_from_user(queue->last->tail, from, piece))
			return -EFAULT;
		kxs_queue_commit(queue, piece);
		err = is_head ? check_head(builder, piece) : 0;
		if (err)
			return err;
		from += piece;
		len -= piece;
	}
	return 0;
}

static int build(struct builder *builder, const struct kxs_send_args *args)
{
	const struct kxs_cursor *cursor = &builder->cursor;
	struct kxs_queue *queue = &builder->queue;
	u32 padding = -args->len % 4;
	int err;

	err = copy_in(builder, u64_to_user_ptr(args->head), args->head_len, true);
	if (err)
		return err;
	if (cursor->left)
		return -EINVAL;
	if (args->len > builder->limits.message_bytes - cursor->bytes ||
	    cursor->parts >= builder->limits.message_parts)
		return -EMSGSIZE;
	err = make_room(builder);
	if (err)
		return err;
	*(__le32 *)queue->last->tail = cpu_to_le32(args->len);
	kxs_queue_commit(queue, KXS_PART_HEADER);
	err = copy_in(builder, u64_to_user_ptr(args->data), args->len, false);
	if (!err && padding) {
		/* A chunk's room is a multiple of four, so this fits. */
		memset(queue->last->tail, 0, padding);
		kxs_queue_commit(queue, padding);
	}
	return err;
}

int kxs_send_ready(struct kxs_sfile *sfile)
{
	struct kxs_socket *sock = sfile->sock;
	int room;

	if (!sock->pattern->send)
		return -EOPNOTSUPP;
	if ((sock->pattern->flags & KXS_PATTERN_TAKES_TURNS) &&
	    (sock->reading || sfile->overflow.len))
		return -KXS_EFSM;
	room = sfile->tx_blocked ? 0 : sock->pattern->room(sock, 1);
	if (room)
		return min(room, 0);
	return kxs_socket_gave_up(sock) ? -ECONNREFUSED : -EAGAIN;
}

static int try_send(struct kxs_sfile *sfile, struct kxs_msg *msg, struct kxs_queue *promised)
{
	struct kxs_socket *sock = sfile->sock;
	int err = kxs_sfile_enter(sfile) ?: kxs_send_ready(sfile);

	if (!msg)
		return err;
	if (unlikely(!msg->count))
		return err ?: kxs_send_check(sock, msg);
	err = err ?: sock->pattern->send(sock, msg);
	if (likely(!err))
		return 0;
	if (err == -ENOMEM)
		return kxs_pool_error(sock->pool);
	/* Its peer was there for the first part, and a later one cannot fail for that. */
	if (err == -EHOSTUNREACH && promised) {
		kxs_note_loss(sock, NULL, 1);
		return 0;
	}
	if (err != -EAGAIN || !promised || sfile->overflow.len)
		return err;
	kxs_queue_splice(&sfile->overflow, promised);
	kxs_ring_output(sock);
	return 0;
}

/*
 * Sends @msg; with none, or a count of 0, only waits until that could be done. A message
 * that was promised room comes with its queue, to be kept if that room has gone.
 */
static int send_or_wait(struct kxs_sfile *sfile, struct kxs_msg *msg, struct kxs_queue *promised,
			struct kxs_wait *wait)
{
	struct kxs_socket *sock = sfile->sock;
	int err;

	kxs_socket_lock(sock);
	do {
		err = try_send(sfile, msg, promised);
	} while (kxs_wait(sock, wait, EPOLLOUT, &err));
	kxs_ring_regrant(sfile);
	kxs_socket_unlock(sock);
	return err;
}

static int send_short(struct kxs_sfile *sfile, const struct kxs_send_args *args,
		      struct kxs_wait *wait)
{
	u8 part[KXS_PART_SPACE(SHORT_BYTES)] __aligned(4) __uninitialized;
	struct kxs_msg msg = {
		.data = part,
		.len = KXS_PART_SPACE(args->len),
		.count = !(args->flags & KXS_SEND_FIRST),
	};

	kxs_part_init(part, args->len, 0);
	if (copy_from_user(part + KXS_PART_HEADER, u64_to_user_ptr(args->data), args->len))
		return -EFAULT;
	return send_or_wait(sfile, &msg, NULL, wait);
}

/* With a chunk's header for each chunk, and a last one that is barely used. */
static bool fits(const struct builder *builder)
{
	return !kxs_account_shortage(&builder->pool->account, KXS_SHARE_OUTPUT,
				     builder->total + builder->total / 256 + KXS_CHUNK_MAX);
}

static int shed_for_memory(struct kxs_socket *sock, const struct builder *builder)
{
	bool shed = true;

	while (shed && !fits(builder)) {
		kxs_socket_lock(sock);
		shed = kxs_socket_shed(sock, NULL);
		kxs_socket_unlock(sock);
		kxs_pool_shrink(sock->pool);
	}
	return shed ? 0 : -ENOBUFS;
}

static int wait_for_memory(struct kxs_socket *sock, const struct builder *builder,
			   struct kxs_wait *wait)
{
	unsigned long stuck_at = jiffies + MEMORY_STUCK_JIFFIES;
	long seen = kxs_account_output(&sock->pool->account);
	int err = 0;

	while (!err && !fits(builder)) {
		long output = kxs_account_output(&sock->pool->account);

		if (output != seen)
			stuck_at = jiffies + MEMORY_STUCK_JIFFIES;
		seen = output;
		wait->look_again = ktime_add_ms(ktime_get(), MEMORY_RETRY_MS);
		kxs_socket_lock(sock);
		if (!sock->links[KXS_LINK_UP] || time_is_before_jiffies(stuck_at))
			err = -EAGAIN;
		err = kxs_socket_error(sock) ?: err ?: kxs_wait_for_change(sock, wait, EPOLLERR);
		kxs_socket_unlock(sock);
		kxs_pool_shrink(sock->pool);
	}
	wait->look_again = 0;
	return err == -EAGAIN ? -ENOBUFS : err;
}

static bool drops(const struct kxs_socket *sock)
{
	return (sock->pattern->flags & KXS_PATTERN_DROPS) && !READ_ONCE(sock->options.no_drop);
}

/* A sender that falls short gives back what it had, so that another can finish. */
static int build_when_it_fits(struct kxs_socket *sock, struct builder *builder,
			      const struct kxs_send_args *args, struct kxs_wait *wait)
{
	int err = builder->total > SZ_1M && !fits(builder) ? -ENOBUFS : build(builder, args);

	while (unlikely(err == -ENOBUFS)) {
		kxs_queue_purge(&builder->queue);
		builder->cursor = (struct kxs_cursor){};
		kxs_pool_shrink(sock->pool);
		if (fatal_signal_pending(current))
			return -EINTR;
		if (drops(sock))
			err = shed_for_memory(sock, builder);
		else
			err = wait_for_memory(sock, builder, wait);
		if (err)
			return err;
		err = build(builder, args);
	}
	return err;
}

static int send_any(struct kxs_sfile *sfile, const struct kxs_send_args *args,
		    struct kxs_wait *wait)
{
	struct builder builder = {
		.pool = sfile->sock->pool,
		.total = (size_t)args->head_len + KXS_PART_SPACE(args->len),
		.limits = kxs_send_limits(sfile->sock),
	};
	bool promised = args->flags & KXS_SEND_PROMISED;
	int err = 0;

	/* Copy much only when it has somewhere to go. */
	if (args->len > KXS_RING_MESSAGE_MAX && !promised)
		err = send_or_wait(sfile, NULL, NULL, wait);
	err = err ?: build_when_it_fits(sfile->sock, &builder, args, wait);
	if (!err) {
		struct kxs_msg msg = kxs_msg_from_queue(&builder.queue);

		msg.count = !(args->flags & KXS_SEND_FIRST);
		err = send_or_wait(sfile, &msg, promised ? &builder.queue : NULL, wait);
	}
	kxs_queue_purge(&builder.queue);
	return err;
}

static __always_inline int send(struct kxs_sfile *sfile, const struct kxs_send_args *args,
				struct kxs_wait *wait)
{
	if (args->flags & KXS_SEND_PROBE)
		return send_or_wait(sfile, NULL, NULL, wait);
	if (args->len <= SHORT_BYTES && !args->head_len && !(args->flags & KXS_SEND_PROMISED))
		return send_short(sfile, args, wait);
	return send_any(sfile, args, wait);
}

/* ZeroMQ's programs know no ENOBUFS. To them a lack of memory is a full queue. */
static noinline int send_when_short(struct kxs_sfile *sfile, const struct kxs_send_args *args,
				    struct kxs_wait *wait)
{
	struct kxs_socket *sock = sfile->sock;
	int err;

	if (drops(sock) && !(sock->pattern->flags & KXS_PATTERN_TAKES_TURNS)) {
		kxs_socket_lock(sock);
		kxs_note_loss(sock, NULL, 1);
		kxs_socket_unlock(sock);
		return 0;
	}
	/* After EAGAIN they would send the earlier parts again. */
	if (args->flags & KXS_SEND_PROMISED)
		return send(sfile, args, &(struct kxs_wait){ .timeout_ms = -1 });
	do {
		wait->look_again = ktime_add_ms(ktime_get(), MEMORY_RETRY_MS);
		kxs_socket_lock(sock);
		err = kxs_socket_error(sock) ?: kxs_wait_for_change(sock, wait, EPOLLERR);
		kxs_socket_unlock(sock);
		wait->look_again = 0;
		err = err ?: send(sfile, args, wait);
	} while (err == -ENOBUFS);
	return err;
}

long kxs_send_ioctl(struct kxs_sfile *sfile, struct kxs_send_args __user *user_args)
{
	struct kxs_socket *sock = sfile->sock;
	struct kxs_send_args args;
	struct kxs_wait wait = {};
	int err;

	err = kxs_args_in(&args, sizeof(args), KXS_SEND_ARGS_SIZE_1, user_args, SEND_FLAGS);
	if (err)
		return err;
	if (args.head_len % 4 ||
	    (args.head_len && (sock->pattern->flags & KXS_PATTERN_SINGLE_PART)))
		return -EINVAL;
	if (args.len > kxs_send_limits(sock).message_bytes)
		return -EMSGSIZE;
	wait.timeout_ms = args.flags & KXS_IO_DONTWAIT ? 0 : READ_ONCE(sock->options.sndtimeo);
	wait.deadline = args.deadline_ns;
	err = send(sfile, &args, &wait);
	if (unlikely(err == -ENOBUFS) && READ_ONCE(sock->options.zeromq))
		err = send_when_short(sfile, &args, &wait);
	return kxs_wait_result(&wait, err, user_args, args.size);
}
