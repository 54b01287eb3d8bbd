// SPDX-License-Identifier: GPL-2.0
/* A watch as a file, which is read and written one notice at a time. */

#include <linux/anon_inodes.h>
#include <linux/module.h>

#include "core/watch.h"
#include "dev/dev.h"

static ssize_t watch_read(struct file *file, char __user *to, size_t room, loff_t *pos)
{
	struct kxs_notice notice;
	int err = room < sizeof(notice) ? -EINVAL : kxs_watch_take(file->private_data, &notice);

	if (err)
		return err;
	return copy_to_user(to, &notice, sizeof(notice)) ? -EFAULT : sizeof(notice);
}

static ssize_t watch_write(struct file *file, const char __user *from, size_t len, loff_t *pos)
{
	struct kxs_notice notice;

	if (len != sizeof(notice))
		return -EINVAL;
	if (copy_from_user(&notice, from, sizeof(notice)))
		return -EFAULT;
	if (notice.type < KXS_NOTICE_OWN)
		return -EINVAL;
	return kxs_watch_post(file->private_data, &notice) ?: (ssize_t)len;
}

static __poll_t watch_poll(struct file *file, poll_table *table)
{
	struct kxs_watch *watch = file->private_data;
	__poll_t mask;

	poll_wait(file, &watch->wait, table);
	kxs_socket_lock(watch->sock);
	mask = watch->count ? EPOLLIN | EPOLLRDNORM : 0;
	kxs_socket_unlock(watch->sock);
	return mask;
}

static int watch_release(struct inode *inode, struct file *file)
{
	kxs_watch_destroy(file->private_data);
	return 0;
}

static const struct file_operations watch_fops = {
	.owner		= THIS_MODULE,
	.read		= watch_read,
	.write		= watch_write,
	.poll		= watch_poll,
	.release	= watch_release,
};

/* Returns the new fd. */
int kxs_watch_open(struct kxs_socket *sock)
{
	struct kxs_watch *watch = kxs_watch_create(sock);
	int fd;

	if (IS_ERR(watch))
		return PTR_ERR(watch);
	fd = anon_inode_getfd("[kxs-watch]", &watch_fops, watch, O_RDWR | O_CLOEXEC | O_NONBLOCK);
	if (fd < 0)
		kxs_watch_destroy(watch);
	return fd;
}
