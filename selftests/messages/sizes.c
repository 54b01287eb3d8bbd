// SPDX-License-Identifier: MIT
/* Every size from nothing up to the default limits, and one past each limit. */
#include "kxs_test.h"

enum { MAX_BYTES = 256 * MIB, MAX_PARTS = 65536 };

static void *joined_push(void *pull)
{
	void *push = open_socket(XS_PUSH);

	join(pull, push);
	return push;
}

static int print_disconnections(void *socket)
{
	struct kxs_event event;
	int count = 0;

	while (!kxs_next_event(socket, &event, 0))
		if (event.type == KXS_EVENT_DISCONNECTED) {
			fprintf(stderr, "# %s\n", event_text(&event));
			count++;
		}
	return count;
}

/* A long message takes a while, but one whose connection has ended will never come. */
static int receive_while_connected(void *push, void *pull, char *buffer, size_t size)
{
	int received;

	while ((received = xs_recv(pull, buffer, size, 0)) < 0 && errno == EAGAIN) {
		CHECK_EQ(print_disconnections(push) + print_disconnections(pull), 0);
		fprintf(stderr, "# so far %llu bytes\n",
			(unsigned long long)socket_info(pull).traffic.received_bytes);
	}
	return received;
}

static void pass_sizes(void *push, void *pull, size_t first, size_t last)
{
	char *buffer = malloc(last + 1);

	CHECK(buffer);
	for (size_t size = first; size <= last; size++) {
		fill_pattern(buffer, size, size);
		CHECK_EQ(xs_send(push, buffer, size, 0), size);
	}
	for (size_t size = first; size <= last; size++) {
		memset(buffer, '?', size + 1);
		CHECK_EQ(receive_while_connected(push, pull, buffer, size + 1), size);
		check_pattern(buffer, size, size);
		CHECK_EQ(buffer[size], '?');
	}
	free(buffer);
}

TEST_F(all, sizes_around_every_boundary_arrive_intact)
{
	void *pull = open_socket(XS_PULL), *push = joined_push(pull);

	pass_sizes(push, pull, 0, 300);
	pass_sizes(push, pull, KXS_RING_MESSAGE_MAX - 16, 4 * KIB + 8);
	for (size_t size = 8 * KIB; size <= 64 * KIB; size *= 2)
		pass_sizes(push, pull, size - 13, size + 1);
	pass_sizes(push, pull, MIB - 1, MIB + 1);
}

TEST_F_TIMEOUT(all, the_largest_message_arrives_intact, 120)
{
	void *pull = open_socket(XS_PULL), *push = joined_push(pull);

	pass_sizes(push, pull, MAX_BYTES, MAX_BYTES);
}

TEST_F(all, one_byte_more_is_refused_and_the_socket_carries_on)
{
	void *pull = open_socket(XS_PULL), *push = joined_push(pull);
	void *zeros = calloc(1, MAX_BYTES + 1);

	FAILS(xs_send(push, zeros, MAX_BYTES + 1, 0), EMSGSIZE);
	CHECK_EQ(xs_send(push, zeros, 1, XS_SNDMORE), 1);
	FAILS(xs_send(push, zeros, MAX_BYTES, 0), EMSGSIZE);
	put(push, "next");
	expect(pull, "next");
}

static void put_leading_parts(void *push, uint32_t count)
{
	for (uint32_t n = 0; n < count; n++)
		CHECK_EQ(xs_send(push, &n, n % 5, XS_SNDMORE), n % 5);
}

TEST_F(all, the_most_parts_arrive_intact)
{
	void *pull = open_socket(XS_PULL), *push = joined_push(pull);
	uint32_t part;

	put_leading_parts(push, MAX_PARTS - 1);
	put(push, "last");
	for (uint32_t n = 0; n < MAX_PARTS - 1; n++) {
		CHECK_EQ(xs_recv(pull, &part, sizeof(part), 0), n % 5);
		CHECK(!memcmp(&part, &n, n % 5) && get_int(pull, XS_RCVMORE));
	}
	expect(pull, "last");
}

TEST_F(all, one_part_more_is_refused_and_the_socket_carries_on)
{
	void *pull = open_socket(XS_PULL), *push = joined_push(pull);

	put_leading_parts(push, MAX_PARTS - 1);
	CHECK_EQ(send_error(push, XS_SNDMORE), EMSGSIZE);
	put(push, "next");
	expect(pull, "next");
}

TEST_HARNESS_MAIN
