// SPDX-License-Identifier: MIT
/* Readers that do not read, programs that hoard, and little memory. */
#include "counting.h"
#include "limited.h"

static void listen_and_halt(const char *endpoint)
{
	void *pull = open_zero(XS_PULL);

	bind_to(pull, endpoint);
	await_peers(pull, 1);
	halt();
}

TEST(a_send_does_not_wait_for_the_peers_program)
{
	const char *endpoint = fresh_endpoint();
	pid_t reader = spawn(listen_and_halt, endpoint);
	void *push = open_zero(XS_PUSH);

	connect_to(push, endpoint);
	await_halt(reader);
	for (int i = 0; i < 4; i++)
		await_return(put_lent(push, i, LARGE, XS_DONTWAIT));
	CHECK_EQ(kxs_flush(push, PATIENCE), 0);
	kill_child(reader);
}

TEST_F(kernel, back_pressure_bounds_memory_and_idle_regions_go)
{
	void *push, *pull;
	uint32_t sent = 0;

	await_no_regions();
	push = with_short_queues(open_zero(XS_PUSH));
	pull = with_short_queues(open_zero(XS_PULL));
	join(pull, push);
	/* Two queues of 4, and 6 slices between them. */
	do {
		while (try_numbered(push, sent, LARGE))
			CHECK_RANGE(++sent, 1, 20);
	} while (ready(push, POLLOUT, slow(300)));
	CHECK_RANGE(module_counter("region_bytes"), 4 * LARGE, 2 * 20 * LARGE);
	expect_sequence(pull, 0, sent);
	WITHIN(3000 + PATIENCE, !module_counter("region_bytes"));
	put_allocated(push, sent, LARGE, 0);
	CHECK_EQ(take_numbered(pull), sent);
}

TEST_F(limited, a_hoarder_gets_copies_once_its_allowance_is_used)
{
	static xs_msg_t held[48];
	void *push, *pull;

	await_no_regions();
	set_parameter("max_user_bytes", 8 * MIB);
	become_user(USER);
	push = open_zero(XS_PUSH);
	pull = open_zero(XS_PULL);
	join(pull, push);
	for (size_t i = 0; i < ARRAY_SIZE(held); i++) {
		put_somehow(push, i, LARGE);
		xs_msg_init(&held[i]);
		CHECK_EQ(xs_recvmsg(pull, &held[i], 0), LARGE);
	}
	CHECK_RANGE(module_counter("region_bytes"), 4 * MIB, 9 * MIB);
	for (size_t i = 0; i < ARRAY_SIZE(held); i++)
		CHECK_EQ(check_numbered(xs_msg_data(&held[i]), LARGE), i);
}

enum { SENDERS = 6, EACH = 3 };

static void read_in_small_cgroup(const char *endpoint)
{
	uint32_t next[SENDERS] = {};
	void *pull;

	confine(32 * MIB);
	pull = with_endless_queues(open_zero(XS_PULL));
	bind_to(pull, endpoint);
	await_peers(pull, SENDERS);
	sleep_ms(slow(500));
	for (int i = 0; i < SENDERS * EACH; i++) {
		uint32_t number = take_numbered(pull);

		CHECK_EQ(number % EACH, next[number / EACH]++);
	}
}

TEST_F(limited, senders_cannot_overrun_a_reader_in_a_small_cgroup)
{
	const char *endpoint = fresh_endpoint();
	pid_t reader = spawn(read_in_small_cgroup, endpoint);

	for (int sender = 0; sender < SENDERS; sender++) {
		void *push = open_zero(XS_PUSH);

		connect_to(push, endpoint);
		for (int i = 0; i < EACH; i++)
			put_somehow(push, sender * EACH + i, 2 * MIB + i);
	}
	await_exit(reader);
	check_nobody_was_killed();
}

TEST_HARNESS_MAIN
