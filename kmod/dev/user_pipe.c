// SPDX-License-Identifier: GPL-2.0
/* A user pipe as a file: the bridge reads a peer's output from it, and writes its input. */

#include <linux/anon_inodes.h>
#include <linux/compat.h>
#include <linux/module.h>

#include "dev/dev.h"
#include "transport/user.h"

static_assert(offsetof(struct kxs_pipe_start_args, type) == KXS_PIPE_START_ARGS_SIZE_1);
static_assert(offsetof(struct kxs_pipe_end_args, status) == KXS_PIPE_END_ARGS_SIZE_1);

static int link_error(const struct kxs_link *link)
{
	if (link->state == KXS_LINK_UP)
		return 0;
	return link->state > KXS_LINK_UP ? -EPIPE : -EAGAIN;
}

static void fail(struct kxs_link *link, int error)
{
	kxs_socket_lock(link->sock);
	kxs_link_fail(link, KXS_CAUSE_SYSTEM, error);
	kxs_socket_unlock(link->sock);
}

static ssize_t user_pipe_read(struct file *file, char __user *to, size_t room, loff_t *pos)
{
	struct kxs_link *link = file->private_data;
	bool more = true;
	size_t done = 0;
	int err = 0;

	room = round_down(room, 4);
	if (!room)
		return -EINVAL;
	while (done < room && more) {
		struct kxs_span span = {};
		u32 messages;

		kxs_socket_lock(link->sock);
		messages = kxs_user_output(link);
		if (messages)
			kxs_link_take(link, min_t(size_t, room - done, KXS_CHUNK_MAX), messages,
				      &span);
		else if (!kxs_user_finished(link))
			err = link_error(link) ?: -EAGAIN;
		more = kxs_user_output(link) || link->sock->todo;
		kxs_socket_unlock(link->sock);
		if (!span.len)
			break;
		err = copy_to_user(to + done, span.data, span.len) ? -EFAULT : 0;
		kxs_chunk_put(span.chunk);
		if (err) {
			/* The stream has a hole now. */
			fail(link, EFAULT);
			return err;
		}
		kxs_count(KXS_COUNT_COPIED_BYTES, span.len);
		done += span.len;
		cond_resched();
	}
	return done ?: err;
}

/* Returns how much of @len was taken. */
static int write_piece(struct kxs_link *link, const char __user *from, size_t len)
{
	struct kxs_chunk *chunk = kxs_chunk_alloc(link->sock->pool, KXS_MEMORY_INPUT, len,
						  GFP_KERNEL);
	struct kxs_span span = { chunk };
	int result;

	if (chunk) {
		span.data = chunk->head;
		span.len = min_t(size_t, len, chunk->end - chunk->head);
		len = span.len;
		if (copy_from_user(span.data, from, len)) {
			kxs_chunk_put(chunk);
			return -EFAULT;
		}
		kxs_count(KXS_COUNT_COPIED_BYTES, len);
	}
	kxs_socket_lock(link->sock);
	result = link_error(link);
	if (!result && !chunk)
		kxs_link_starve(link);
	if (!result && kxs_link_room(link) && chunk) {
		kxs_link_deliver(link, &span);
		result = len - span.len;
		/* The pump may be waiting for just these. */
		if (kxs_user_link(link)->pump)
			kxs_link_wake(link);
	}
	kxs_socket_unlock(link->sock);
	if (chunk)
		kxs_chunk_put(chunk);
	return result ?: -EAGAIN;
}

static ssize_t user_pipe_write(struct file *file, const char __user *from, size_t len, loff_t *pos)
{
	size_t done = 0;

	if (len % 4)
		return -EINVAL;
	while (done < len) {
		int result = write_piece(file->private_data, from + done, len - done);

		if (result < 0)
			return done ?: result;
		done += result;
		cond_resched();
	}
	return done;
}

static __poll_t user_pipe_poll(struct file *file, poll_table *table)
{
	struct kxs_link *link = file->private_data;
	__poll_t mask;

	poll_wait(file, &kxs_user_link(link)->wait, table);
	kxs_socket_lock(link->sock);
	mask = kxs_user_readiness(link);
	kxs_socket_unlock(link->sock);
	return mask;
}

static int start(struct kxs_link *link, const void __user *user_args)
{
	struct kxs_pipe_start_args args;
	int err = kxs_args_in(&args, sizeof(args), KXS_PIPE_START_ARGS_SIZE_1, user_args,
			      KXS_PIPE_REPORTS | KXS_PIPE_TYPED);

	if (err)
		return err;
	if (args.reserved || args.identity_len > KXS_IDENTITY_MAX ||
	    args.type > KXS_TYPE_UNKNOWN || args.token_len > KXS_TOKEN_MAX)
		return -EINVAL;
	kxs_socket_lock(link->sock);
	err = kxs_user_start(link, &args);
	kxs_socket_unlock(link->sock);
	return err;
}

static int end(struct kxs_link *link, const void __user *user_args)
{
	struct kxs_pipe_end_args args;
	struct kxs_reason reason;
	int err = kxs_args_in(&args, sizeof(args), KXS_PIPE_END_ARGS_SIZE_1, user_args,
			      KXS_PIPE_END_REMOTE);

	if (err)
		return err;
	if (!args.cause || args.peer_type > KXS_TYPE_COUNT || !kxs_refusal_is_valid(&args.refusal))
		return -EINVAL;
	kxs_reason_from(&reason, args.cause, &args.refusal);
	reason.error = args.error;
	reason.status = args.status;
	if ((args.flags & KXS_PIPE_END_REMOTE) || args.cause == KXS_CAUSE_CLOSED)
		reason.flags = KXS_REASON_REMOTE;
	kxs_ipc_take_stock(link);
	kxs_socket_lock(link->sock);
	if (args.peer_type && link->state < KXS_LINK_UP)
		link->peer.type = args.peer_type - 1;
	kxs_user_end(link, &reason);
	kxs_socket_unlock(link->sock);
	return 0;
}

static int status(struct kxs_link *link, void __user *user_args)
{
	struct kxs_pipe_status args;
	int err = kxs_args_in(&args, sizeof(args), sizeof(args), user_args, 0);

	if (err)
		return err;
	args = (struct kxs_pipe_status){ .size = args.size };
	kxs_socket_lock(link->sock);
	args.peer = link->peer.id;
	if (link->state == KXS_LINK_DIALLING) {
		args.token_len = link->ep->options.token.len;
		memcpy(args.token, link->ep->options.token.bytes, sizeof(args.token));
	}
	args.reason = kxs_link_close_reason(link);
	kxs_socket_unlock(link->sock);
	return copy_to_user(user_args, &args, sizeof(args)) ? -EFAULT : 0;
}

static int report(struct kxs_link *link, const void __user *user_args)
{
	const u32 flags = KXS_REPORT_ACKED | KXS_REPORT_RESET | KXS_REPORT_IDLE | KXS_REPORT_DEAF;
	struct kxs_pipe_report_args args;
	int result = kxs_args_in(&args, sizeof(args), sizeof(args), user_args, flags);

	if (result || args.reserved)
		return result ?: -EINVAL;
	kxs_socket_lock(link->sock);
	result = kxs_user_report(link, &args);
	kxs_socket_unlock(link->sock);
	return result;
}

static int join(struct kxs_link *link, const void __user *user_args)
{
	struct kxs_pipe_join_args args;

	return kxs_args_in(&args, sizeof(args), sizeof(args), user_args, KXS_JOIN_INPUT_ONLY) ?:
	       kxs_ipc_join(link, &args);
}

static int grow(struct kxs_link *link, unsigned long bytes)
{
	int err;

	kxs_socket_lock(link->sock);
	err = link_error(link);
	if (!err && (bytes > INT_MAX - link->window_bytes ||
		     !kxs_pool_charge(link->sock->pool, KXS_MEMORY_WINDOW_ESTIMATE, bytes)))
		err = -ENOBUFS;
	if (!err)
		link->window_bytes += bytes;
	kxs_socket_unlock(link->sock);
	return err;
}

static long user_pipe_ioctl(struct file *file, unsigned int cmd, unsigned long arg)
{
	switch (cmd) {
	case KXS_IOC_PIPE_START:
		return start(file->private_data, (const void __user *)arg);
	case KXS_IOC_PIPE_END:
		return end(file->private_data, (const void __user *)arg);
	case KXS_IOC_PIPE_STATUS:
		return status(file->private_data, (void __user *)arg);
	case KXS_IOC_PIPE_JOIN:
		return join(file->private_data, (const void __user *)arg);
	case KXS_IOC_PIPE_GROW:
		return grow(file->private_data, arg);
	case KXS_IOC_PIPE_REPORT:
		return report(file->private_data, (const void __user *)arg);
	}
	return -ENOTTY;
}

static int user_pipe_release(struct inode *inode, struct file *file)
{
	struct kxs_link *link = file->private_data;

	kxs_socket_lock(link->sock);
	kxs_user_end(link, &(struct kxs_reason){ .cause = KXS_CAUSE_CONNECTION_LOST });
	kxs_socket_unlock(link->sock);
	kxs_link_put(link);
	return 0;
}

static const struct file_operations user_pipe_fops = {
	.owner		= THIS_MODULE,
	.read		= user_pipe_read,
	.write		= user_pipe_write,
	.poll		= user_pipe_poll,
	.unlocked_ioctl	= user_pipe_ioctl,
	.compat_ioctl	= compat_ptr_ioctl,
	.release	= user_pipe_release,
};

/* Returns the new fd. */
int kxs_user_pipe_attach(struct kxs_context *context, const struct kxs_attach_args *args)
{
	struct kxs_link *link = kxs_user_attach(context, args);
	int fd;

	if (IS_ERR(link))
		return PTR_ERR(link);
	fd = anon_inode_getfd("[kxs-pipe]", &user_pipe_fops, link, O_RDWR | O_CLOEXEC | O_NONBLOCK);
	if (fd < 0) {
		fail(link, -fd);
		kxs_link_put(link);
	}
	return fd;
}
