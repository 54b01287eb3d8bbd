// SPDX-License-Identifier: MIT
/* ipc:// between two kxs sockets, whose data the module moves. */
#include <signal.h>

#include "growth.h"
#include "limited.h"

FIXTURE(ipc) {};
FIXTURE_VARIANT(ipc) { bool zmtp; };
FIXTURE_VARIANT_ADD(ipc, crossroads) { false };
FIXTURE_VARIANT_ADD(ipc, zmtp) { true };

static bool zmtp;

FIXTURE_SETUP(ipc)
{
	use_transport("ipc");
	zmtp = variant->zmtp;
}

FIXTURE_TEARDOWN(ipc) {}

static void *speaking(void *socket)
{
	set_int(socket, KXS_ZMTP, zmtp);
	return socket;
}

static void *ipc_socket(int type)
{
	return speaking(open_socket(type));
}

TEST_F(ipc, a_message_is_copied_only_in_and_out)
{
	void *a = ipc_socket(XS_PAIR), *b = ipc_socket(XS_PAIR);

	join(a, b);
	CHECK_EQ(copies(a, b), 200);
	CHECK_EQ(copies(b, a), 200);
}

TEST_F(ipc, subscriptions_still_work)
{
	void *pub = ipc_socket(XS_PUB), *sub = ipc_socket(XS_SUB);

	join(pub, sub);
	subscribe_at(pub, sub, "a");
	put(pub, "b");
	put(pub, "a");
	expect(sub, "a");
	subscribe_at(pub, sub, "");
	CHECK_EQ(copies(pub, sub), 200);
}

static void send_backlog(const char *endpoint)
{
	void *push = ipc_socket(XS_PUSH);

	seed_random(getpid());
	connect_to(push, endpoint);
	for (uint32_t number = 0; number < 60; number++)
		put_numbered(push, number, 8 + random() % (random() % 8 ? 3000 : 300000));
	CHECK_EQ(kxs_flush(push, PATIENCE), 0);
}

static void receive_backlog_late(const char *endpoint)
{
	void *pull = ipc_socket(XS_PULL);

	set_int(pull, XS_RCVHWM, 3);
	bind_to(pull, endpoint);
	halt();
	expect_sequence(pull, 0, 60);
	await_event(pull, KXS_EVENT_DISCONNECTED);
}

/* A dialler with no handshake to wait for fills the socket before its listener shows its end. */
TEST_F(ipc, nothing_overtakes_what_went_through_the_bridges)
{
	for (int round = 0; round < 3; round++) {
		const char *endpoint = fresh_endpoint();
		pid_t receiver = spawn(receive_backlog_late, endpoint), sender;

		await_halt(receiver);
		sender = spawn(send_backlog, endpoint);
		sleep_ms(4 * QUIET);
		kill(receiver, SIGCONT);
		await_exit(sender);
		await_exit(receiver);
	}
}

TEST_F(ipc, a_short_queue_still_takes_what_a_socket_buffer_would)
{
	void *pull = ipc_socket(XS_PULL), *push = ipc_socket(XS_PUSH);

	set_int(pull, XS_RCVHWM, 1);
	set_int(push, XS_SNDHWM, 1);
	join(pull, push);
	put_sequence(push, 0, 100, 1000);
	CHECK_RANGE(put_until_full(push, 100, 1000), 100, 400);
	expect_sequence(pull, 0, 100);
}

static void read_one_and_halt(const char *endpoint)
{
	void *pull = ipc_socket(XS_PULL);

	connect_to(pull, endpoint);
	expect(pull, "first");
	halt();
}

TEST_F(ipc, a_stopped_peer_holds_nothing_of_a_socket_that_has_closed)
{
	void *push;
	pid_t reader;

	await_idle_module();
	push = ipc_socket(XS_PUSH);
	reader = spawn(read_one_and_halt, bind_fresh(push));
	put(push, "first");
	await_halt(reader);
	put_sequence(push, 0, 8, MIB);
	CHECK_EQ(kxs_flush(push, PATIENCE), 0);
	close_socket(push);
	EVENTUALLY(module_counter("sockets") == 1);
	kill_child(reader);
}

TEST_F(ipc, a_killed_reader_leaves_only_unsent_messages_lost)
{
	void *push = ipc_socket(XS_PUSH);
	pid_t reader = spawn(read_one_and_halt, bind_fresh(push));
	struct kxs_socket_info info;
	uint32_t end;

	put(push, "first");
	await_halt(reader);
	end = put_until_full(push, 0, 400);
	kill_child(reader);
	await_event(push, KXS_EVENT_DISCONNECTED);
	FAILS(kxs_flush(push, PATIENCE), ECONNRESET);
	info = socket_info(push);
	CHECK_EQ(info.traffic.sent + info.traffic.dropped, 1 + end);
	CHECK_EQ(info.in_doubt, 0);
}

TEST_F(limited, another_users_queue_is_charged_to_that_user)
{
	void *pull = socket_of(OTHER_USER, XS_PULL), *push = socket_of(USER, XS_PUSH);

	use_transport("ipc");
	join(pull, push);
	CHECK_EQ(copies(push, pull), 300);
	put_sequence(push, 0, 12, MIB);
	CHECK_EQ(kxs_flush(push, PATIENCE), 0);
	/* Were the sender still charged for those, this could not fit. */
	set_parameter("max_user_bytes", 8 * MIB);
	put_numbered(push, 12, 2 * MIB);
	expect_sequence(pull, 0, 13);
}

TEST_HARNESS_MAIN
