// SPDX-License-Identifier: MIT
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>
#include <xatmi.h>
#include <xs/kxs.h>

#include "buffer.h"
#include "channel.h"
#include "clock.h"
#include "error.h"

int channel_send(void *socket, const struct header *header, const void *body)
{
	uint8_t bytes[HEADER_SIZE];

	header_encode(header, bytes);
	if (xs_send(socket, bytes, HEADER_SIZE, XS_DONTWAIT | (header->len ? XS_SNDMORE : 0)) < 0)
		return -1;
	return header->len && xs_send(socket, body, header->len, XS_DONTWAIT) < 0 ? -1 : 0;
}

static bool more_parts(void *socket)
{
	size_t size = sizeof(int);
	int more;

	return !xs_getsockopt(socket, XS_RCVMORE, &more, &size) && more;
}

/* Returns whether there were any. */
static bool discard_parts(void *socket)
{
	bool any = false;
	char byte;

	while (more_parts(socket) && xs_recv(socket, &byte, 1, XS_DONTWAIT) >= 0)
		any = true;
	return any;
}

static enum verdict receive_body(void *socket, struct message *message)
{
	const struct header *header = &message->header;

	if (header->type == TYPE_NONE)
		return MESSAGE_GOOD;
	if (header->len && !more_parts(socket))
		return MESSAGE_MALFORMED;
	message->body = buffer_new(header->type, header->len);
	if (!message->body)
		return MESSAGE_NO_MEMORY;
	if (header->len &&
	    xs_recv(socket, message->body, header->len, XS_DONTWAIT) != (int)header->len)
		return MESSAGE_MALFORMED;
	return body_is_valid(header, message->body) ? MESSAGE_GOOD : MESSAGE_MALFORMED;
}

enum verdict channel_receive_error(void)
{
	return errno == EAGAIN || errno == EINTR ? MESSAGE_NONE : MESSAGE_FAILED;
}

enum verdict channel_receive(void *socket, struct message *message)
{
	uint8_t bytes[HEADER_SIZE];
	enum verdict verdict;
	int size;

	message->body = NULL;
	size = xs_recv(socket, bytes, sizeof(bytes), XS_DONTWAIT);
	if (size < 0)
		return channel_receive_error();
	verdict = header_parse(bytes, size, &message->header);
	if (verdict == MESSAGE_GOOD)
		verdict = receive_body(socket, message);
	if (discard_parts(socket) && verdict == MESSAGE_GOOD)
		verdict = MESSAGE_MALFORMED;
	if (verdict != MESSAGE_GOOD) {
		buffer_free(message->body);
		message->body = NULL;
	}
	return verdict;
}

int check_service_name(const char *name)
{
	if (service_name_is_valid(name))
		return 0;
	return fail(TPEINVAL, "a service's name has 1 to %d characters", XATMI_SERVICE_NAME_LENGTH);
}

int channel_set(void *socket, int option, int value)
{
	return xs_setsockopt(socket, option, &value, sizeof(value));
}

static char *trim(char *text)
{
	size_t len;

	text += strspn(text, " \t\n");
	for (len = strlen(text); len && strchr(" \t\n", text[len - 1]); len--)
		text[len - 1] = '\0';
	return text;
}

int channel_set_session(void *socket)
{
	const char *text = getenv("KXS_ATMI_SESSION") ?: "";
	char *end;
	long long ms = strtoll(text, &end, 10);

	if (end[strspn(end, " \t\r\n")] || ms < 0 || ms > INT_MAX)
		return fail(TPESYSTEM, "KXS_ATMI_SESSION must be whole milliseconds, not %.32s",
			    text);
	if (ms && channel_set(socket, KXS_SESSION_TIMEOUT, ms))
		return fail(TPESYSTEM, "KXS_ATMI_SESSION needs a newer kxs module");
	return 0;
}

/* As strsep(), but what follows an rdma:// endpoint with no transport of its own is a rail. */
static char *next_endpoint(char **rest)
{
	char *start = *rest, *end = strchrnul(start, ',');
	bool has_rails = memmem(start, end - start, "rdma://", strlen("rdma://"));

	while (has_rails && *end) {
		char *next = strchrnul(end + 1, ',');

		if (!memchr(end, ':', next - end) || memmem(end, next - end, "://", strlen("://")))
			break;
		end = next;
	}
	*rest = *end ? end + 1 : NULL;
	*end = '\0';
	return trim(start);
}

int walk_endpoints(const char *list, int (*use)(const char *endpoint, void *context),
		   void *context)
{
	char *copy = strdup(list ?: ""), *rest = copy;
	int result = 0;

	if (!copy)
		return fail(TPEOS, "no memory for the list of endpoints");
	while (rest && !result) {
		const char *endpoint = next_endpoint(&rest);

		if (*endpoint)
			result = use(endpoint, context);
	}
	free(copy);
	return result;
}

int channel_attach(void *socket, int (*attach)(void *, const char *), const char *endpoint)
{
	int colons = 0;

	/* The scheme has one and the port another. */
	for (const char *at = endpoint; *at; at++)
		colons += *at == ':';
	return channel_set(socket, XS_IPV4ONLY, colons <= 2) ?: attach(socket, endpoint);
}

uint64_t fresh_number(void)
{
	uint64_t number;

	if (getrandom(&number, sizeof(number), GRND_NONBLOCK) == sizeof(number))
		return number;
	return clock_now() ^ (uint64_t)getpid() << 40;
}
