// SPDX-License-Identifier: MIT
/* Contexts: their start, their options and their end. */
#include <string.h>
#include <unistd.h>

#include "bridge/bridge.h"
#include "cancel_state.h"
#include "filter.h"
#include "handle.h"

void xs_version(int *major, int *minor, int *patch)
{
	if (major)
		*major = XS_VERSION_MAJOR;
	if (minor)
		*minor = XS_VERSION_MINOR;
	if (patch)
		*patch = XS_VERSION_PATCH;
}

static void *new_context(void)
{
	struct kxs_context_args args = { .size = sizeof(args) };
	struct kxs_context *context;
	int fd = kxs_device_open();

	if (fd < 0)
		return NULL;
	context = kxs_ioctl(fd, KXS_IOC_CONTEXT, &args) < 0 ? NULL : kxs_handle_alloc();
	if (!context) {
		close(fd);
		return NULL;
	}

	context->fd = fd;
	context->features = kxs_device_features(fd);
	pthread_mutex_init(&context->lock, NULL);
	kxs_handle_publish(context, KXS_MAGIC_CONTEXT);
	return context;
}

void *xs_init(void)
{
	int state = cancel_disable();
	void *context = new_context();

	cancel_restore(state);
	return context;
}

int kxs_require(void *handle, uint32_t features)
{
	const struct kxs_context *context = handle;

	if (!kxs_handle_is(handle, KXS_MAGIC_CONTEXT))
		return kxs_handle_fail(KXS_MAGIC_CONTEXT);
	if (features & ~context->features)
		return kxs_fail_because(ENOTSUP,
					"The kxs module lacks that feature: upgrade and reload it");
	return 0;
}

static void free_context(struct kxs_context *context)
{
	int state = cancel_disable();

	kxs_bridge_stop(context);
	kxs_plugins_free(context);
	close(context->fd);
	pthread_mutex_destroy(&context->lock);
	kxs_handle_free(context);
	cancel_restore(state);
}

int xs_term(void *handle)
{
	struct kxs_context *context = handle;

	if (!kxs_handle_is(handle, KXS_MAGIC_CONTEXT))
		return kxs_handle_fail(KXS_MAGIC_CONTEXT);
	if (kxs_ioctl_blocking(context->fd, KXS_IOC_TERM, NULL) < 0)
		return -1;
	if (!kxs_handle_revoke(handle, KXS_MAGIC_CONTEXT))
		return kxs_handle_fail(KXS_MAGIC_CONTEXT);
	free_context(context);
	return 0;
}

/* The module does the I/O, so a valid number changes nothing. */
static int check_io_threads(const void *value, size_t len)
{
	int threads;

	if (len != sizeof(threads))
		return kxs_fail(EINVAL);
	if (!value)
		return kxs_fail(EFAULT);
	memcpy(&threads, value, len);
	return threads < 1 ? kxs_fail(EINVAL) : 0;
}

int xs_setctxopt(void *handle, int option, const void *value, size_t len)
{
	struct kxs_context *context = handle;

	if (!kxs_handle_is(handle, KXS_MAGIC_CONTEXT))
		return kxs_handle_fail(KXS_MAGIC_CONTEXT);

	switch (option) {
	case XS_IO_THREADS:
		return check_io_threads(value, len);
	case XS_PLUGIN:
		return kxs_plugin_add(context, value);
	default:
		return kxs_set_option(context->fd, option, value, len);
	}
}
