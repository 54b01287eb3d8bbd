// SPDX-License-Identifier: MIT
#include <stdlib.h>

#include <xs/kxs.h>

#include "tools/common/cli.h"

#include "protocol.h"
#include "server.h"
#include "transfer.h"

struct server {
	struct header *message;
	size_t size;
	uint64_t counted;
};

/* Returns the size that was granted. */
static size_t begin(struct server *server, uint64_t size)
{
	struct header *message = NULL;

	if (size >= MESSAGE_MIN && size <= MESSAGE_MAX)
		message = realloc(server->message, size);
	if (message) {
		server->message = message;
		server->size = size;
	}
	server->counted = 0;
	return server->size;
}

/* Turns the message into its answer, and returns that one's length; 0 for none. */
static size_t answer(struct server *server, size_t len)
{
	uint64_t value;

	if (len < MESSAGE_MIN || len > server->size)
		return 0;
	value = le64toh(server->message->value);
	switch (le32toh(server->message->operation)) {
	case OP_PING:
		return len;
	case OP_DATA:
		server->counted += value == server->counted && len == server->size;
		return 0;
	case OP_BEGIN:
		value = begin(server, value);
		break;
	case OP_REPORT:
		value = server->counted;
		break;
	default:
		return 0;
	}
	server->message->value = htole64(value);
	return MESSAGE_MIN;
}

/* A module that lacks the option does not have it set. */
static bool has_zero_copy(void *socket)
{
	int value;

	return !xs_getsockopt(socket, KXS_ZERO_COPY, &value, &(size_t){ sizeof(value) }) && value;
}

bool serve(void *socket)
{
	struct server server = { .message = malloc(MESSAGE_MIN), .size = MESSAGE_MIN };
	const bool zero_copy = has_zero_copy(socket);
	int error;

	while (server.message) {
		int len = receive_message(socket, server.message, server.size, zero_copy);

		if (len > 0)
			len = answer(&server, len);
		if (len > 0)
			len = send_message(socket, server.message, len, zero_copy);
		/* Whatever went wrong with one message, the client will time out and say so. */
		if (len < 0 && (errno == EMSGSIZE || errno == ENOBUFS))
			complain("cannot answer: %s", xs_strerror(errno));
		else if (len < 0 && errno != EINTR)
			break;
	}
	error = errno;
	if (error != ETERM)
		complain("cannot go on: %s", xs_strerror(error));
	free(server.message);
	return error == ETERM;
}
