// SPDX-License-Identifier: MIT
#include <errno.h>
#include <string.h>

#include <xs/kxs.h>

#include "transfer.h"

static int close_and_return(xs_msg_t *msg, int result)
{
	const int error = errno;

	xs_msg_close(msg);
	errno = error;
	return result;
}

int send_message(void *socket, const struct header *message, size_t len, bool zero_copy)
{
	xs_msg_t msg;

	if (!zero_copy || len < KXS_ZERO_COPY_MIN)
		return xs_send(socket, message, len, 0);
	if (kxs_msg_alloc(socket, &msg, len))
		return -1;
	memcpy(xs_msg_data(&msg), message, sizeof(*message));
	return close_and_return(&msg, xs_sendmsg(socket, &msg, 0));
}

int receive_message(void *socket, struct header *message, size_t room, bool zero_copy)
{
	xs_msg_t msg;
	int len;

	if (!zero_copy || room < KXS_ZERO_COPY_MIN)
		return xs_recv(socket, message, room, 0);
	xs_msg_init(&msg);
	len = xs_recvmsg(socket, &msg, 0);
	if (len >= (int)sizeof(*message))
		memcpy(message, xs_msg_data(&msg), sizeof(*message));
	return close_and_return(&msg, len);
}
