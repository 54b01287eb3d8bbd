// SPDX-License-Identifier: MIT
/* Opening and closing sockets, and the calls on them that are the core's. */

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/uio.h>

#include "lib/base/cancel_state.h"
#include "lib/core/handle.h"
#include "peers.h"

int zmq_close(void *handle)
{
	struct front_socket *front;
	int state;

	if (!kxs_handle_is(handle, KXS_MAGIC_SOCKET))
		return is_inherited(handle) ? 0 : kxs_handle_fail(KXS_MAGIC_SOCKET);
	front = front_of(handle);
	state = cancel_disable();
	peer_table_close(front->peers);
	__atomic_sub_fetch(&front->context->sockets, 1, __ATOMIC_RELAXED);
	/* This may let the context end. The monitor has yet to tell of it. */
	kxs_socket_close(handle);
	monitor_stop(front->monitor);
	peer_put(front->last_peer);
	endpoints_free(front);
	protection_free(&front->protection);
	free(front);
	cancel_restore(state);
	return 0;
}

static int set_up(struct kxs_socket *socket)
{
	struct front_socket *front = front_of(socket);
	struct front_context *context = front->context;

	if (__atomic_add_fetch(&context->sockets, 1, __ATOMIC_RELAXED) >
	    load_acquire(&context->options[ZMQ_MAX_SOCKETS]))
		return kxs_fail_because(EMFILE,
			"Too many open sockets in this context: close some, or raise ZMQ_MAX_SOCKETS");
	socket->clears_hint = true;
	socket->two_parts = is_raw(front);
	front->protection.security.mechanism = &null_mechanism;
	front->peers = peer_table_create(socket);
	return front->peers ? options_init(socket) : -1;
}

void *zmq_socket(void *context, int type)
{
	struct front_socket *front;
	struct kxs_socket *socket;
	int error;

	if (kxs_context_get(context) && (type < 0 || type > ZMQ_STREAM)) {
		kxs_fail_because(EINVAL,
				 "There is no such type of socket, or it is one of the drafts");
		return NULL;
	}
	front = calloc(1, sizeof(*front));
	socket = front ? kxs_socket_open(context, type == ZMQ_STREAM ? KXS_XREP : type) : NULL;
	if (!socket) {
		free(front);
		return NULL;
	}
	socket->api_data = front;
	front->context = socket->context->api_data;
	front->type = type;
	if (!set_up(socket))
		return socket;
	error = errno;
	zmq_close(socket);
	errno = error;
	return NULL;
}

int zmq_send(void *socket, const void *data, size_t len, int flags)
{
	return kxs_send(socket, data, len, flags);
}

int zmq_send_const(void *socket, const void *data, size_t len, int flags)
{
	return kxs_send(socket, data, len, flags);
}

int zmq_recv(void *socket, void *data, size_t len, int flags)
{
	return kxs_recv(socket, data, len, flags);
}

int zmq_sendiov(void *socket, const struct iovec *parts, size_t count, int flags)
{
	int result = 0;

	if (!kxs_socket_get(socket))
		return -1;
	if (!parts || !count)
		return kxs_fail(EINVAL);
	for (size_t i = 0; i < count && result >= 0; i++)
		result = kxs_send(socket, parts[i].iov_base, parts[i].iov_len,
				  i + 1 < count ? flags : flags & ~KXS_SNDMORE);
	return result;
}

static int receive_copy(void *socket, struct iovec *part, int flags)
{
	struct kxs_msg msg;
	int len;

	kxs_msg_init(&msg);
	len = kxs_recv_msg(socket, &msg, flags);
	if (len >= 0) {
		*part = (struct iovec){ malloc(len ?: 1), len };
		if (part->iov_base)
			memcpy(part->iov_base, kxs_msg_data(&msg), len);
		else
			len = kxs_fail(ENOMEM);
	}
	kxs_msg_close(&msg);
	return len;
}

/* The program frees each part. */
int zmq_recviov(void *socket, struct iovec *parts, size_t *count, int flags)
{
	size_t room;

	if (!kxs_socket_get(socket))
		return -1;
	if (!parts || !count || !*count)
		return kxs_fail(EINVAL);
	room = MIN(*count, INT_MAX);
	*count = 0;
	do {
		if (receive_copy(socket, &parts[*count], flags) < 0)
			return -1;
	} while (++*count < room && kxs_socket_has_more(socket));
	return *count;
}

int zmq_poll(struct kxs_poll_item *items, int count, long timeout)
{
	return kxs_poll(items, count, timeout < 0 ? -1 : MIN(timeout, INT_MAX));
}
