// SPDX-License-Identifier: MIT
/* Long parts that others follow wait in the module, so that the library need not copy them. */
#include <sys/mman.h>

#include "growth.h"
#include "limited.h"

static int send_part(void *socket, size_t size, int flags)
{
	char *data = malloc(size + 1);
	int result;

	fill_pattern(data, size, size);
	result = xs_send(socket, data, size, flags);
	free(data);
	return result;
}

static void put_part(void *socket, size_t size, int flags)
{
	CHECK_EQ(send_part(socket, size, flags), size);
}

static void expect_part(void *socket, size_t size, bool more)
{
	char *data = malloc(size + 1);

	CHECK_EQ(xs_recv(socket, data, size + 1, 0), size);
	check_pattern(data, size, size);
	CHECK_EQ(get_int(socket, XS_RCVMORE), more);
	free(data);
}

TEST_F(all, a_long_part_is_copied_straight_to_the_module)
{
	void *pull = open_socket(XS_PULL), *push = open_socket(XS_PUSH);

	join(pull, push);
	CHECK_EQ(GROWTH("copied_bytes", put_part(push, MIB, XS_SNDMORE)), MIB);
	expect_nothing(pull);
	put_part(push, 3, 0);
	expect_part(pull, MIB, true);
	expect_part(pull, 3, false);
}

TEST_F(kernel, long_and_short_parts_keep_their_order_for_each_subscriber)
{
	void *pub = open_socket(XS_PUB), *subs[] = { open_socket(XS_SUB), open_socket(XS_SUB) };
	size_t sizes[6];

	seed_random(0);
	for (int i = 0; i < 2; i++) {
		join(pub, subs[i]);
		subscribe_at(pub, subs[i], "");
	}
	for (int round = 0; round < 25; round++) {
		int count = 1 + random() % ARRAY_SIZE(sizes);

		for (int i = 0; i < count; i++) {
			sizes[i] = random() % (random() % 2 ? 50 : 70000);
			put_part(pub, sizes[i], i + 1 < count ? XS_SNDMORE : 0);
		}
		for (int i = 0; i < 2 * count; i++)
			expect_part(subs[i / count], sizes[i % count], i % count + 1 < count);
	}
}

TEST(a_request_and_its_reply_may_have_them)
{
	void *rep = open_socket(XS_REP), *req = open_socket(XS_REQ);

	join(rep, req);
	for (int turn = 0; turn < 4; turn++) {
		put_part(turn % 2 ? rep : req, 50000, XS_SNDMORE);
		put_part(turn % 2 ? rep : req, 0, 0);
		expect_part(turn % 2 ? req : rep, 50000, true);
		expect_part(turn % 2 ? req : rep, 0, false);
	}
}

TEST(a_part_that_cannot_be_read_may_be_offered_again)
{
	char *torn = mmap(NULL, 128 * KIB, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	void *pull = open_socket(XS_PULL), *push = open_socket(XS_PUSH);

	CHECK(!mprotect(torn + 64 * KIB, 64 * KIB, PROT_NONE));
	join(pull, push);
	put_part(push, 20001, XS_SNDMORE);
	FAILS(xs_send(push, torn, 128 * KIB, XS_SNDMORE), EFAULT);
	put_part(push, 20002, XS_SNDMORE);
	FAILS(xs_send(push, torn, 128 * KIB, 0), EFAULT);
	put_part(push, 5, 0);
	expect_part(pull, 20001, true);
	expect_part(pull, 20002, true);
	expect_part(pull, 5, false);
}

TEST_F(limited, a_message_that_grows_too_long_leaves_nothing_behind)
{
	void *pull = open_socket(XS_PULL), *push;

	set_parameter("max_message_bytes", 3 * MIB);
	push = open_socket(XS_PUSH);
	join(pull, push);
	put_part(push, 2 * MIB, XS_SNDMORE);
	FAILS(send_part(push, 2 * MIB, XS_SNDMORE), EMSGSIZE);
	EVENTUALLY(module_counter("message_bytes") < MIB);
	put(push, "next");
	expect(pull, "next");

	put_part(push, 2 * MIB, XS_SNDMORE);
	close_socket(push);
	EVENTUALLY(module_counter("message_bytes") < MIB);
	expect_nothing(pull);
}

TEST_F(limited, with_little_memory_the_library_gathers_them)
{
	void *pull = socket_of(OTHER_USER, XS_PULL), *push = socket_of(USER, XS_PUSH);

	set_parameter("max_user_bytes", 16 * MIB);
	join(pull, push);
	put_part(push, MIB, XS_SNDMORE);
	CHECK_EQ(GROWTH("copied_bytes", put_part(push, 2 * MIB, XS_SNDMORE)), 0);
	put_part(push, 30000, 0);
	expect_part(pull, MIB, true);
	expect_part(pull, 2 * MIB, true);
	expect_part(pull, 30000, false);
}

TEST_HARNESS_MAIN
