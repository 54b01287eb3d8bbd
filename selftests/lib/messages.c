// SPDX-License-Identifier: MIT
#include <ctype.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "check.h"
#include "messages.h"
#include "sockets.h"

struct numbered {
	uint32_t number;
	uint32_t size;
	char pattern[];
};

void put(void *socket, const char *message)
{
	unsigned char part[strlen(message) + 1];

	do {
		size_t len = 0;

		for (; *message && *message != '|'; message++, len++) {
			part[len] = *message;
			if (*message == '%') {
				CHECK(sscanf(message + 1, "%2hhx", &part[len]) == 1);
				message += 2;
			}
		}
		CHECK_EQ(xs_send(socket, part, len, *message ? XS_SNDMORE : 0), len);
	} while (*message++);
}

const char *take(void *socket)
{
	unsigned char part[4096];
	size_t size;
	char *text;
	FILE *out = open_memstream(&text, &size);

	for (;;) {
		int len = xs_recv(socket, part, sizeof(part), 0);

		CHECK_RANGE(len, 0, sizeof(part));
		for (int i = 0; i < len; i++) {
			bool plain = isprint(part[i]) && !strchr("|%", part[i]);

			fprintf(out, plain ? "%c" : "%%%02x", part[i]);
		}
		if (!get_int(socket, XS_RCVMORE))
			break;
		fputc('|', out);
	}
	fclose(out);
	return text;
}

void expect(void *socket, const char *message)
{
	check_text(take(socket), message);
}

void expect_nothing(void *socket)
{
	char start[32] = "";

	ready(socket, POLLIN, QUIET);
	if (xs_recv(socket, start, sizeof(start) - 1, XS_DONTWAIT) >= 0)
		die("an unexpected message starts with \"%s\"", start);
	CHECK_EQ(errno, EAGAIN);
}

int send_error(void *socket, int flags)
{
	CHECK_EQ(xs_send(socket, "x", 1, flags), -1);
	return errno;
}

int receive_error(void *socket, int flags)
{
	char byte;

	CHECK_EQ(xs_recv(socket, &byte, 1, flags), -1);
	return errno;
}

static uint64_t pattern_word(uint32_t seed, size_t offset)
{
	return (((uint64_t)seed << 32) + offset + 1) * 0x9e3779b97f4a7c15ULL;
}

void fill_pattern(void *data, size_t size, uint32_t seed)
{
	uint64_t word;
	size_t at;

	for (at = 0; at + sizeof(word) <= size; at += sizeof(word)) {
		word = pattern_word(seed, at);
		memcpy(data + at, &word, sizeof(word));
	}
	word = pattern_word(seed, at);
	memcpy(data + at, &word, size - at);
}

void check_pattern(const void *data, size_t size, uint32_t seed)
{
	for (size_t at = 0; at < size; at += sizeof(uint64_t)) {
		uint64_t word = pattern_word(seed, at);

		if (size - at < sizeof(word) ? memcmp(data + at, &word, size - at) :
					       memcmp(data + at, &word, sizeof(word)))
			die("message %u of %zu bytes is wrong at byte %zu", seed, size, at);
	}
}

void fill_numbered(void *data, uint32_t number, size_t size)
{
	struct numbered head = { number, size };

	CHECK(data && size >= sizeof(head));
	fill_pattern(mempcpy(data, &head, sizeof(head)), size - sizeof(head), number);
}

uint32_t check_numbered(const void *data, size_t size)
{
	struct numbered head;

	CHECK(size >= sizeof(head));
	memcpy(&head, data, sizeof(head));
	CHECK_EQ(size, head.size);
	check_pattern(data + sizeof(head), size - sizeof(head), head.number);
	return head.number;
}

static bool send_numbered(void *socket, uint32_t number, size_t size, int flags)
{
	void *message = malloc(size);
	int sent;

	fill_numbered(message, number, size);
	sent = xs_send(socket, message, size, flags);
	CHECK(sent < 0 ? errno == EAGAIN : sent == (int)size);
	free(message);
	return sent >= 0;
}

void put_numbered(void *socket, uint32_t number, size_t size)
{
	if (!send_numbered(socket, number, size, 0))
		die("no room for message %u", number);
}

bool try_numbered(void *socket, uint32_t number, size_t size)
{
	return send_numbered(socket, number, size, XS_DONTWAIT);
}

uint32_t take_numbered(void *socket)
{
	xs_msg_t message;
	uint32_t number;

	xs_msg_init(&message);
	CHECK(xs_recvmsg(socket, &message, 0) >= 0);
	number = check_numbered(xs_msg_data(&message), xs_msg_size(&message));
	xs_msg_close(&message);
	return number;
}

void put_sequence(void *socket, uint32_t first, uint32_t end, size_t size)
{
	while (first < end)
		put_numbered(socket, first++, size);
}

void expect_sequence(void *socket, uint32_t first, uint32_t end)
{
	while (first < end)
		CHECK_EQ(take_numbered(socket), first++);
}

uint32_t put_until_full(void *socket, uint32_t first, size_t size)
{
	do {
		while (try_numbered(socket, first, size))
			first++;
	} while (ready(socket, POLLOUT, QUIET));
	return first;
}
