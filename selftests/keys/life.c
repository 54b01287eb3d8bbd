// SPDX-License-Identifier: MIT
/* Sealed connections end, come back and move as plain ones do. */
#include "support.h"

TEST(a_closed_socket_lingers_and_says_goodbye)
{
	void *pull = server(XS_PULL), *push = client(XS_PUSH);
	const char *endpoint = fresh_endpoint();

	set_int(push, XS_LINGER, -1);
	put_sequence(dialling(push, endpoint), 0, 10, 50 * KIB);
	CHECK_EQ(xs_close(push), 0);
	bind_to(pull, endpoint);
	expect_sequence(pull, 0, 10);
	await_cause(pull, KXS_EVENT_DISCONNECTED, KXS_CAUSE_CLOSED);
}

static void send_and_leave(void *pull, const char *endpoint, const char *secret, size_t size)
{
	void *push = as_client_with(open_socket(XS_PUSH), secret, SERVER_PUBLIC);

	put_numbered(dialling(push, endpoint), 0, size);
	CHECK_EQ(kxs_flush(push, PATIENCE), 0);
	close_socket(push);
	await_event(pull, KXS_EVENT_DISCONNECTED);
}

TEST(a_message_names_its_sender_after_that_has_left)
{
	void *pull = server(XS_PULL), *bystander = client(XS_PUSH);
	const char *endpoint = join(pull, bystander);

	/* One comes through the ring, and one by ioctl. */
	send_and_leave(pull, endpoint, CLIENT_SECRET, 8);
	send_and_leave(pull, endpoint, OTHER_SECRET, 100 * KIB);
	take_numbered(pull);
	check_sender(pull, CLIENT_PUBLIC);
	take_numbered(pull);
	close_socket(bystander);
	await_event(pull, KXS_EVENT_DISCONNECTED);
	check_sender(pull, OTHER_PUBLIC);
}

static void queue_and_halt(const char *endpoint)
{
	void *push = client(XS_PUSH);

	set_int(push, XS_LINGER, -1);
	put_sequence(dialling(push, endpoint), 0, 5, 20 * KIB);
	halt();
}

TEST(a_dead_programs_socket_still_shakes_hands_and_delivers)
{
	const char *endpoint = fresh_endpoint();
	pid_t child = spawn(queue_and_halt, endpoint);
	void *pull = server(XS_PULL);

	await_halt(child);
	kill_child(child);
	bind_to(pull, endpoint);
	expect_sequence(pull, 0, 5);
	check_sender(pull, CLIENT_PUBLIC);
	await_cause(pull, KXS_EVENT_DISCONNECTED, KXS_CAUSE_EXITED);
}

TEST(a_dialler_comes_back_after_a_shutdown)
{
	void *pull = server(XS_PULL), *push = client(XS_PUSH);
	const char *endpoint = fresh_endpoint();

	connect_to(push, endpoint);
	for (int round = 0; round < 3; round++) {
		int id;

		EVENTUALLY((id = xs_bind(pull, endpoint)) >= 0);
		put(push, "again");
		expect(pull, "again");
		CHECK_EQ(xs_shutdown(pull, id), 0);
		await_cause(push, KXS_EVENT_DISCONNECTED, KXS_CAUSE_CLOSED);
	}
}

TEST(closing_at_any_moment_of_a_handshake_leaves_nothing)
{
	seed_random(0);
	for (int round = 0; round < 24; round++) {
		void *both[2] = { server(XS_PAIR), client(XS_PAIR) };

		set_int(both[0], KXS_ASK, round % 3 == 0);
		connect_to(both[1], bind_fresh(both[0]));
		usleep(random() % slow(40000));
		close_socket(both[round % 2]);
		close_socket(both[!(round % 2)]);
	}
	end_context();
	await_idle_module();
}

TEST(a_session_moves_between_rails_and_loses_nothing)
{
	void *a = with_session(server(XS_PAIR)), *b = with_session(client(XS_PAIR));
	int port = fresh_port(), id;

	shell("second-rail");
	bind_to(a, rdma_endpoint(NULL, port));
	bind_to(a, rdma_endpoint("198.51.100.1", port));
	id = connect_to(b, rails_endpoint(NULL, port));
	await_rails(b, id, KXS_RAIL_ACTIVE, KXS_RAIL_STANDBY);

	put_sequence(a, 0, 10, 100 * KIB);
	put_sequence(b, 0, 10, 100 * KIB);
	shell(DELETE_DEVICE " && " ADD_DEVICE);
	expect_sequence(a, 0, 10);
	expect_sequence(b, 0, 10);
	await_rails(b, id, KXS_RAIL_STANDBY, KXS_RAIL_ACTIVE);
	check_key(await_event(a, KXS_EVENT_RESUMED).key, CLIENT_PUBLIC);
	put(b, "on the second rail");
	expect(a, "on the second rail");
	check_sender(a, CLIENT_PUBLIC);
	expect_no_event(b, KXS_EVENT_DISCONNECTED);
}

TEST(a_session_resumes_without_being_asked_about_again)
{
	void *pull = with_session(server(XS_PULL)), *push = with_session(client(XS_PUSH));
	uint32_t peer;

	set_int(pull, KXS_ASK, 1);
	connect_to(push, bind_fresh(pull));
	peer = await_event(pull, KXS_EVENT_REQUEST).peer;
	CHECK_EQ(kxs_accept(pull, peer), 0);
	await_peers(push, 1);
	put_sequence(push, 0, 10, 50 * KIB);
	shell(DELETE_DEVICE);
	await_event(push, KXS_EVENT_SUSPENDED);
	put_sequence(push, 10, 20, 50 * KIB);
	shell(ADD_DEVICE);
	expect_sequence(pull, 0, 20);
	CHECK_EQ(kxs_last_peer(pull), peer);
}

TEST_HARNESS_MAIN
