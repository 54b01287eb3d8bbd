// SPDX-License-Identifier: MIT
/* Opening and closing sockets. */
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "lib/base/cancel_state.h"
#include "lib/base/compiler.h"
#include "core.h"
#include "handle.h"

struct kxs_socket *kxs_socket_get(void *handle)
{
	struct kxs_socket *socket = handle;

	if (unlikely(!kxs_handle_is(handle, KXS_MAGIC_SOCKET))) {
		kxs_handle_fail(KXS_MAGIC_SOCKET);
		return NULL;
	}
	if (unlikely(load_acquire(&socket->control->state) & KXS_STATE_TERM)) {
		kxs_fail(KXS_ERRNO_TERM);
		return NULL;
	}
	return socket;
}

int kxs_fd(void *handle)
{
	const struct kxs_socket *socket = kxs_socket_get(handle);

	return socket ? socket->fd : -1;
}

static int map_rings(struct kxs_socket *socket, const struct kxs_socket_args *args)
{
	void *map = mmap(NULL, args->map_size, PROT_READ | PROT_WRITE, MAP_SHARED, socket->fd, 0);

	if (map == MAP_FAILED)
		return kxs_fail(errno);

	socket->control = map;
	socket->map_size = args->map_size;
	if (args->tx_size) {
		socket->tx.ring = (unsigned char *)map + args->tx_offset;
		socket->tx.mask = args->tx_size - 1;
	}
	if (args->rx_size) {
		socket->rx.ring = (unsigned char *)map + args->rx_offset;
		socket->rx.mask = args->rx_size - 1;
	}
	return 0;
}

/* A child may hold the file open, so closing the fd would not be enough. */
static void close_file(int fd)
{
	ioctl(fd, KXS_IOC_CLOSE, 0UL);
	close(fd);
}

static int open_socket(struct kxs_socket *socket, struct kxs_context *context, int type)
{
	struct kxs_socket_args args = {
		.size = sizeof(args),
		.context_fd = context->fd,
		.type = type,
	};

	socket->fd = kxs_device_open();
	if (socket->fd < 0)
		return -1;
	if (kxs_ioctl(socket->fd, KXS_IOC_SOCKET, &args) < 0) {
		close(socket->fd);
		return -1;
	}
	if (map_rings(socket, &args)) {
		close_file(socket->fd);
		return -1;
	}

	socket->context = context;
	socket->type = type;
	socket->abilities = args.abilities;
	socket->hint_fd = -1;
	socket->bridge = (struct bridge_socket){
		&context->bridge, socket->fd, type, socket->control->max_bytes,
	};
	socket->tx.epoch = UINT64_MAX;
	kxs_msg_init(&socket->rx.bounce);
	kxs_handle_publish(socket, KXS_MAGIC_SOCKET);
	return 0;
}

void *kxs_socket_open(void *context, int type)
{
	struct kxs_socket *socket;
	int state;

	/* Pinned, or another thread that ends the context could close its fd under us. */
	if (!kxs_handle_pin(context, KXS_MAGIC_CONTEXT)) {
		kxs_handle_fail(KXS_MAGIC_CONTEXT);
		return NULL;
	}
	state = cancel_disable();
	socket = kxs_handle_alloc();
	if (socket && open_socket(socket, context, type)) {
		kxs_handle_free(socket);
		socket = NULL;
	}
	kxs_handle_unpin(context);
	cancel_restore(state);
	return socket;
}

int kxs_socket_close(void *handle)
{
	struct kxs_socket *socket = handle;
	int state;

	if (!kxs_handle_revoke(handle, KXS_MAGIC_SOCKET))
		return kxs_handle_fail(KXS_MAGIC_SOCKET);

	state = cancel_disable();
	if (socket->filter)
		socket->filter->free(socket->filter);
	bridge_close_socket(&socket->bridge);
	/* This may let the context end, so it is not to be touched afterwards. */
	close_file(socket->fd);
	munmap(socket->control, socket->map_size);
	if (socket->hint_fd >= 0)
		close(socket->hint_fd);
	free(socket->tx.gather.stream);
	kxs_msg_clear(&socket->rx.bounce);
	kxs_handle_free(socket);
	cancel_restore(state);
	return 0;
}
