// SPDX-License-Identifier: MIT
/* The calls on sockets that are the core's, under Crossroads' names. */
#include <xs/kxs.h>

#include "lib/core/core.h"

#define SAME_PLACE(field) (offsetof(xs_pollitem_t, field) == offsetof(struct kxs_poll_item, field))

_Static_assert(XS_DONTWAIT == KXS_DONTWAIT && XS_SNDMORE == KXS_SNDMORE, "the core's flags");
_Static_assert(XS_POLLIN == KXS_POLLIN && XS_POLLOUT == KXS_POLLOUT && XS_POLLERR == KXS_POLLERR,
	       "the core's events");
_Static_assert(sizeof(xs_pollitem_t) == sizeof(struct kxs_poll_item) && SAME_PLACE(socket) &&
	       SAME_PLACE(fd) && SAME_PLACE(events) && SAME_PLACE(revents), "the core's items");

void *xs_socket(void *context, int type)
{
	return kxs_socket_open(context, type);
}

int xs_close(void *socket)
{
	return kxs_socket_close(socket);
}

int xs_fd(void *socket)
{
	return kxs_fd(socket);
}

int xs_bind(void *socket, const char *endpoint)
{
	return kxs_bind(socket, endpoint);
}

int xs_connect(void *socket, const char *endpoint)
{
	return kxs_connect(socket, endpoint);
}

int xs_shutdown(void *socket, int id)
{
	return kxs_shutdown(socket, id);
}

int xs_send(void *socket, const void *data, size_t len, int flags)
{
	return kxs_send(socket, data, len, flags);
}

int xs_recv(void *socket, void *data, size_t len, int flags)
{
	return kxs_recv(socket, data, len, flags);
}

int xs_sendmsg(void *socket, xs_msg_t *msg, int flags)
{
	return kxs_send_msg(socket, (struct kxs_msg *)msg, flags);
}

int xs_recvmsg(void *socket, xs_msg_t *msg, int flags)
{
	return kxs_recv_msg(socket, (struct kxs_msg *)msg, flags);
}

int xs_poll(xs_pollitem_t *items, int count, int timeout)
{
	return kxs_poll((struct kxs_poll_item *)items, count, timeout);
}

int kxs_msg_alloc(void *socket, void *msg, size_t size)
{
	return kxs_msg_init_for(socket, msg, size);
}
