// SPDX-License-Identifier: MIT
/* Contexts: their start and their end. */
#include <unistd.h>

#include "lib/base/cancel_state.h"
#include "arena.h"
#include "core.h"
#include "handle.h"

struct kxs_context *kxs_context_get(void *handle)
{
	if (kxs_handle_is(handle, KXS_MAGIC_CONTEXT))
		return handle;
	kxs_handle_fail(KXS_MAGIC_CONTEXT);
	return NULL;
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
	pthread_mutex_init(&context->arena_lock, NULL);
	bridge_init(&context->bridge, fd, context->features);
	kxs_handle_publish(context, KXS_MAGIC_CONTEXT);
	return context;
}

void *kxs_context_new(void)
{
	int state = cancel_disable();
	void *context = new_context();

	cancel_restore(state);
	return context;
}

int kxs_require(void *handle, uint32_t features)
{
	const struct kxs_context *context = kxs_context_get(handle);

	if (!context)
		return -1;
	if (features & ~context->features)
		return kxs_fail_because(ENOTSUP,
					"The kxs module lacks that feature: upgrade and reload it");
	return 0;
}

static void free_context(struct kxs_context *context)
{
	int state = cancel_disable();

	kxs_arena_stop(context);
	bridge_stop(&context->bridge);
	if (context->free_api_data)
		context->free_api_data(context->api_data);
	close(context->fd);
	kxs_handle_free(context);
	cancel_restore(state);
}

int kxs_context_term(void *handle)
{
	struct kxs_context *context = kxs_context_get(handle);

	if (!context || kxs_ioctl_blocking(context->fd, KXS_IOC_TERM, NULL) < 0)
		return -1;
	if (!kxs_handle_revoke(handle, KXS_MAGIC_CONTEXT))
		return kxs_handle_fail(KXS_MAGIC_CONTEXT);
	free_context(context);
	return 0;
}
