// SPDX-License-Identifier: GPL-2.0
/* The misc device and its file operations. */

#include <linux/compat.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/slab.h>

#include "core/bridge.h"
#include "core/context.h"
#include "dev/hold.h"
#include "inspect/inspect.h"

static int device_open(struct inode *inode, struct file *file)
{
	struct kxs_file *state = kzalloc(sizeof(*state), GFP_KERNEL_ACCOUNT);

	if (!state)
		return -ENOMEM;
	mutex_init(&state->setup);
	file->private_data = state;
	return stream_open(inode, file);
}

static int device_release(struct inode *inode, struct file *file)
{
	struct kxs_file *state = file->private_data;

	if (state->sfile)
		kxs_sfile_free(state->sfile);
	if (state->context) {
		kxs_regions_close(state->context, true);
		kxs_context_release(state->context);
	}
	kfree(state);
	return 0;
}

static long device_ioctl(struct file *file, unsigned int cmd, unsigned long arg)
{
	struct kxs_sfile *sfile = kxs_file_sfile(file->private_data);

	if (likely(sfile)) {
		switch (cmd) {
		case KXS_IOC_SEND:
			return kxs_send_ioctl(sfile, (struct kxs_send_args __user *)arg);
		case KXS_IOC_RECV:
			return kxs_recv_ioctl(sfile, (struct kxs_recv_args __user *)arg);
		case KXS_IOC_KICK:
			return kxs_ring_kick(sfile, arg);
		}
	}
	return kxs_control_ioctl(file->private_data, cmd, (void __user *)arg);
}

static __poll_t device_poll(struct file *file, poll_table *table)
{
	struct kxs_sfile *sfile = kxs_file_sfile(file->private_data);
	struct kxs_context *context;

	if (sfile)
		return kxs_sfile_poll(sfile, file, table);
	context = kxs_file_context(file->private_data);
	if (!context)
		return EPOLLERR;
	poll_wait(file, &context->wait, table);
	return kxs_bridge_has_orders(context) ? EPOLLIN | EPOLLRDNORM : 0;
}

static int device_mmap(struct file *file, struct vm_area_struct *vma)
{
	struct kxs_sfile *sfile = kxs_file_sfile(file->private_data);

	return sfile ? kxs_sfile_mmap(sfile, vma) : -ENODEV;
}

static void device_show_fdinfo(struct seq_file *out, struct file *file)
{
	struct kxs_sfile *sfile = kxs_file_sfile(file->private_data);

	if (sfile)
		kxs_show_fdinfo(out, sfile->sock);
}

static const struct file_operations device_fops = {
	.owner		= THIS_MODULE,
	.open		= device_open,
	.release	= device_release,
	.unlocked_ioctl	= device_ioctl,
	.compat_ioctl	= compat_ptr_ioctl,
	.poll		= device_poll,
	.mmap		= device_mmap,
	.show_fdinfo	= device_show_fdinfo,
};

/* NULL if @file is anything but a context. */
struct kxs_context *kxs_context_from_file(struct file *file)
{
	return file->f_op == &device_fops ? kxs_file_context(file->private_data) : NULL;
}

static struct miscdevice device = {
	.minor	= MISC_DYNAMIC_MINOR,
	.name	= "kxs",
	.fops	= &device_fops,
	.groups	= kxs_sysfs_groups,
};

int kxs_device_init(void)
{
	return misc_register(&device);
}

void kxs_device_exit(void)
{
	misc_deregister(&device);
}
