// SPDX-License-Identifier: GPL-2.0
/* KXS_IOC_SEND: one whole message, of any size. */

#include <linux/sched/signal.h>

#include "dev/builder.h"

#define SEND_FLAGS	(KXS_IO_DONTWAIT | KXS_SEND_PROBE | KXS_SEND_PROMISED | KXS_SEND_FIRST | \
			 KXS_SEND_MORE | KXS_SEND_CONTINUES | BY_REFERENCE)
#define BY_REFERENCE	(KXS_SEND_REGION | KXS_SEND_LEND)

/* A message of one part up to this long waits on the stack, and needs no chunk of its own. */
#define SHORT_BYTES	252

/* A send waits for memory only as long as the output that holds it keeps moving. */
#define MEMORY_RETRY_MS		20
#define MEMORY_STUCK_JIFFIES	(10 * HZ)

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
	kxs_count(KXS_COUNT_COPIED_BYTES, args->len);
	return send_or_wait(sfile, &msg, NULL, wait);
}

static int shed_for_memory(struct kxs_socket *sock, const struct kxs_builder *builder)
{
	bool shed = true;

	while (shed && !kxs_builder_fits(builder)) {
		kxs_socket_lock(sock);
		shed = kxs_socket_shed(sock, NULL);
		kxs_socket_unlock(sock);
		kxs_pool_shrink(sock->pool);
	}
	return shed ? 0 : -ENOBUFS;
}

static int wait_for_memory(struct kxs_socket *sock, const struct kxs_builder *builder,
			   struct kxs_wait *wait)
{
	unsigned long stuck_at = jiffies + MEMORY_STUCK_JIFFIES;
	long seen = kxs_account_output(&sock->pool->account);
	int err = 0;

	while (!err && !kxs_builder_fits(builder)) {
		long output = kxs_account_output(&sock->pool->account);

		if (output != seen)
			stuck_at = jiffies + MEMORY_STUCK_JIFFIES;
		seen = output;
		wait->look_again = ktime_add_ms(ktime_get(), MEMORY_RETRY_MS);
		kxs_socket_lock(sock);
		if (!(sock->links[KXS_LINK_UP] + sock->nr_suspended) ||
		    time_is_before_jiffies(stuck_at))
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
static int build_when_it_fits(struct kxs_socket *sock, struct kxs_builder *builder,
			      const struct kxs_send_args *args, struct kxs_wait *wait)
{
	int err = -ENOBUFS;

	if (builder->total <= SZ_1M || kxs_builder_fits(builder))
		err = kxs_build(builder, args);
	while (unlikely(err == -ENOBUFS)) {
		kxs_builder_rewind(builder);
		kxs_pool_shrink(sock->pool);
		if (fatal_signal_pending(current))
			return -EINTR;
		if (drops(sock))
			err = shed_for_memory(sock, builder);
		else
			err = wait_for_memory(sock, builder, wait);
		if (err)
			return err;
		err = kxs_build(builder, args);
	}
	return err;
}

static int send_any(struct kxs_sfile *sfile, struct kxs_send_args *args, struct kxs_wait *wait)
{
	bool promised = args->flags & KXS_SEND_PROMISED;
	struct kxs_builder builder;
	int err = kxs_builder_start(&builder, sfile, args);

	if (err)
		return err;
	/* Copy much only when it has somewhere to go. */
	if (args->len > KXS_RING_MESSAGE_MAX && !promised)
		err = send_or_wait(sfile, NULL, NULL, wait);
	err = err ?: build_when_it_fits(sfile->sock, &builder, args, wait);
	if (!err) {
		struct kxs_msg msg = kxs_msg_from_queue(&builder.queue);

		msg.count = !(args->flags & KXS_SEND_FIRST);
		err = send_or_wait(sfile, &msg, promised ? &builder.queue : NULL, wait);
	}
	if (err && builder.kept_len) {
		kxs_builder_rewind(&builder);
		kxs_builder_keep(&builder, sfile);
	}
	kxs_builder_finish(&builder, sfile->sock, args, !err);
	return err;
}

static __always_inline int send(struct kxs_sfile *sfile, struct kxs_send_args *args,
				struct kxs_wait *wait)
{
	if (args->flags & KXS_SEND_PROBE)
		return send_or_wait(sfile, NULL, NULL, wait);
	if (args->len <= SHORT_BYTES && !args->head_len &&
	    !(args->flags & (KXS_SEND_PROMISED | KXS_SEND_CONTINUES)))
		return send_short(sfile, args, wait);
	return send_any(sfile, args, wait);
}

/* ZeroMQ's programs know no ENOBUFS. To them a lack of memory is a full queue. */
static noinline int send_when_short(struct kxs_sfile *sfile, struct kxs_send_args *args,
				    struct kxs_wait *wait)
{
	struct kxs_socket *sock = sfile->sock;
	int err;

	if (drops(sock) && !(sock->pattern->flags & KXS_PATTERN_TAKES_TURNS)) {
		kxs_socket_lock(sock);
		kxs_note_loss(sock, NULL, 1);
		kxs_socket_unlock(sock);
		kxs_forget_parts(sfile);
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

static bool reference_is_valid(const struct kxs_send_args *args)
{
	u32 flags = args->flags & BY_REFERENCE;

	return flags != BY_REFERENCE && args->len >= KXS_ZERO_COPY_MIN &&
	       !!args->cookie == (flags == KXS_SEND_LEND);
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
	if (args.head_len % 4 || ((args.head_len || (args.flags & KXS_SEND_MORE)) &&
				  (sock->pattern->flags & KXS_PATTERN_SINGLE_PART)))
		return -EINVAL;
	if (args.len > kxs_send_limits(sock).message_bytes)
		return -EMSGSIZE;
	if (unlikely((args.flags & BY_REFERENCE) || args.cookie) && !reference_is_valid(&args))
		return -EINVAL;
	if (unlikely(READ_ONCE(sfile->kept.queue.len)) && !(args.flags & KXS_SEND_CONTINUES))
		kxs_forget_parts(sfile);
	if (unlikely(args.flags & KXS_SEND_MORE)) {
		err = kxs_keep_parts(sfile, &args);
	} else {
		wait.timeout_ms = args.flags & KXS_IO_DONTWAIT ? 0 :
				  READ_ONCE(sock->options.sndtimeo);
		wait.deadline = args.deadline_ns;
		err = send(sfile, &args, &wait);
		if (unlikely(err == -ENOBUFS) && READ_ONCE(sock->options.zeromq))
			err = send_when_short(sfile, &args, &wait);
	}
	if (unlikely(args.flags & KXS_SEND_LEND) && !args.cookie &&
	    clear_user(&user_args->cookie, sizeof(args.cookie)))
		return -EFAULT;
	return kxs_wait_result(&wait, err, user_args, args.size);
}
