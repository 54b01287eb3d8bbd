// SPDX-License-Identifier: MIT
/* KXS_BUSY_POLL_US leaves a completion queue unarmed, and no way of waiting may suffer for it. */
#include "kxs_test.h"

static void *spinning(int type, int us)
{
	void *socket = open_socket(type);

	set_int(socket, KXS_BUSY_POLL_US, us);
	set_int(socket, KXS_HEARTBEAT_IVL, 0);
	return socket;
}

static void echo_late(const char *endpoint)
{
	void *pair = spinning(XS_PAIR, 300);

	seed_random(1);
	connect_to(pair, endpoint);
	for (;;) {
		uint32_t number = take_numbered(pair);

		usleep(random() % 2 * random() % 3000);
		put_numbered(pair, number, 64);
	}
}

TEST_F(remote, spinning_sleeping_and_poll_may_take_turns)
{
	void *pair = spinning(XS_PAIR, 2000);
	pid_t peer = spawn(echo_late, bind_fresh(pair));

	seed_random(0);
	for (uint32_t number = 0; number < 200; number++) {
		put_numbered(pair, number, number % 50 ? 64 : 300 * KIB);
		if (random() % 3 == 0)
			CHECK_EQ(ready(pair, POLLIN, PATIENCE), POLLIN);
		CHECK_EQ(take_numbered(pair), number);
	}
	kill_child(peer);
}

TEST(every_one_of_many_peers_is_heard)
{
	void *pull = spinning(XS_PULL, 100000), *pushes[12];

	for (size_t i = 0; i < ARRAY_SIZE(pushes); i++) {
		pushes[i] = open_socket(XS_PUSH);
		join(pull, pushes[i]);
	}
	for (uint32_t number = 0; number < 3 * ARRAY_SIZE(pushes); number++) {
		put_numbered(pushes[number % ARRAY_SIZE(pushes)], number, 64);
		CHECK_EQ(take_numbered(pull), number);
	}
}

static void *expect_return(void *pull)
{
	expect(pull, "back");
	return NULL;
}

TEST(a_spin_holds_up_neither_its_timeout_nor_a_devices_removal)
{
	void *pull = spinning(XS_PULL, 1000000), *push = open_socket(XS_PUSH);
	pthread_t reader;

	join(pull, push);
	set_int(pull, XS_RCVTIMEO, 20);
	CHECK_RANGE(TIMED(CHECK_EQ(receive_error(pull, 0), EAGAIN)), 19, slow(200));
	set_int(pull, XS_RCVTIMEO, 2 * PATIENCE);
	reader = start_thread(expect_return, pull);
	shell(DELETE_DEVICE " && " ADD_DEVICE);
	await_event(push, KXS_EVENT_DISCONNECTED);
	put(push, "back");
	await_thread(reader);
}

TEST_HARNESS_MAIN
