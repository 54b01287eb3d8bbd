// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tools/common/cli.h"

#include "progress.h"
#include "session.h"
#include "socket.h"
#include "transfer.h"

#define fail(session, exit_status, format, ...) ({				\
	progress_clear();							\
	complain("%s: " format, (session)->options->connect, ##__VA_ARGS__);	\
	(session)->status = (exit_status);					\
	false;									\
})

/* After a call on the socket has failed: the endpoint knows better than errno why. */
static bool explain(struct session *session)
{
	const int timeout = session->options->timeout_ms;
	char cause[KXS_TEXT_MAX] = "no answer";
	struct kxs_endpoint_info info = {};

	if (errno != EAGAIN && errno != ECONNREFUSED) {
		const char *words = xs_strerror(errno);

		return fail(session, EXIT_FAILURE, "at %zu bytes: %s", session->size, words);
	}
	if (!kxs_get_endpoint(session->socket, session->endpoint, &info) && info.last_failure.cause)
		kxs_reason_text(&info.last_failure, cause, sizeof(cause));
	if (info.state == KXS_ENDPOINT_REFUSED)
		return fail(session, EXIT_REFUSED, "%s", cause);
	if (info.state != KXS_ENDPOINT_CONNECTED)
		return fail(session, EXIT_TIMEOUT, "not connected after %d ms: %s", timeout, cause);
	if (info.last_failure.cause)
		return fail(session, EXIT_TIMEOUT, "no answer within %d ms; last failure: %s",
			    timeout, cause);
	return fail(session, EXIT_TIMEOUT, "connected, but no kxsbench server answered in %d ms",
		    timeout);
}

static bool tell(struct session *session, enum operation operation, uint64_t value, size_t len)
{
	const bool zero_copy = session->options->zero_copy;

	*session->message = (struct header){ htole32(operation), session->id, htole64(value) };
	while (send_message(session->socket, session->message, len, zero_copy) < 0)
		if (errno != EINTR)
			return explain(session);
	return true;
}

/* Leaves the answer in the session's message. */
static bool ask(struct session *session, enum operation operation, uint64_t value, size_t len)
{
	const struct header *answer = session->message;
	/* The answer to a client that was interrupted may still be on its way. */
	int stale = operation == OP_BEGIN;

	if (!tell(session, operation, value, len))
		return false;
	for (;;) {
		const int got = receive_message(session->socket, session->message, len,
						session->options->zero_copy);

		if (got < 0 && errno == EINTR)
			continue;
		if (got < 0)
			return explain(session);
		if ((size_t)got == len && answer->session == session->id &&
		    le32toh(answer->operation) == operation)
			return true;
		if (!stale--)
			return fail(session, EXIT_FAILURE, "the peer is not a kxsbench server");
	}
}

bool session_open(struct session *session, void *context, const struct options *options)
{
	*session = (struct session){ .options = options, .id = getpid() ^ monotonic_ms() << 12 };
	session->socket = open_socket(context, options, CLIENT, &session->endpoint);
	if (!session->socket) {
		session->status = EXIT_FAILURE;
		return false;
	}
	progress_show("connecting to %s", options->connect);
	while (kxs_wait_peer(session->socket, options->timeout_ms))
		if (errno != EINTR)
			return explain(session);
	return session_begin(session, MESSAGE_MIN);
}

void session_close(struct session *session)
{
	if (session->socket)
		xs_close(session->socket);
	free(session->message);
}

bool session_begin(struct session *session, size_t size)
{
	free(session->message);
	session->size = size;
	session->message = malloc(size);
	if (!session->message)
		return fail(session, EXIT_FAILURE, "no memory for a message of %zu bytes", size);
	/* Untouched memory is all one page of zeros, which copies faster than real data. */
	memset(session->message, 'x', size);

	if (!ask(session, OP_BEGIN, size, MESSAGE_MIN))
		return false;
	if (le64toh(session->message->value) != size)
		return fail(session, EXIT_FAILURE, "the server has no memory for %zu bytes", size);
	return true;
}

bool session_ping(struct session *session, uint64_t number)
{
	if (!ask(session, OP_PING, number, session->size))
		return false;
	if (le64toh(session->message->value) != number)
		return fail(session, EXIT_FAILURE, "an answer came out of order");
	return true;
}

bool session_send(struct session *session, uint64_t number)
{
	return tell(session, OP_DATA, number, session->size);
}

bool session_confirm(struct session *session, uint64_t count)
{
	uint64_t counted;

	if (!ask(session, OP_REPORT, 0, MESSAGE_MIN))
		return false;
	counted = le64toh(session->message->value);
	if (counted != count)
		return fail(session, EXIT_FAILURE,
			    "%" PRIu64 " of %" PRIu64 " messages arrived whole and in order",
			    counted, count);
	return true;
}
