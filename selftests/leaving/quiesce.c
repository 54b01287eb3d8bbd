// SPDX-License-Identifier: MIT
/* A receiver that leaves: "send me no more", and what its sender is told when it has gone. */
#include "noting.h"

enum { MESSAGES_MAX = 5000 };

static bool seen[MESSAGES_MAX];

static void note_seen(uint32_t number)
{
	CHECK(number < MESSAGES_MAX && !seen[number]);
	seen[number] = true;
}

/* Returns how many came before "that is all". */
static uint32_t read_to_the_end(void *socket)
{
	uint32_t count = 0, number;

	for (; xs_recv(socket, &number, sizeof(number), 0) >= 0; count++)
		note_seen(number);
	CHECK_EQ(errno, ENODATA);
	CHECK_EQ(ready(socket, POLLIN, 0), POLLIN);
	return count;
}

static void *slow_worker(void)
{
	return with_short_queues(new_socket(XS_PULL));
}

static void retire_one_of_two(bool push_binds, size_t size)
{
	void *push = new_socket(XS_PUSH), *leaver = slow_worker(), *stayer = slow_worker();
	uint32_t sent, count;

	memset(seen, 0, sizeof(seen));
	set_int(push, XS_SNDHWM, 30);
	join(push_binds ? push : leaver, push_binds ? leaver : push);
	join(push_binds ? push : stayer, push_binds ? stayer : push);
	sent = put_until_full(push, 0, size);
	set_int(leaver, KXS_QUIESCE, 1);
	count = read_to_the_end(leaver);
	close_socket(leaver);
	CHECK_EQ(await_event(push, KXS_EVENT_DISCONNECTED).unread, 0);
	CHECK(count < sent / 2);
	for (; count < sent; count++)
		note_seen(take_numbered(stayer));
	CHECK_EQ(kxs_flush(push, PATIENCE), 0);
	CHECK_EQ(socket_info(push).traffic.dropped, 0);
}

TEST_F(noting, a_worker_that_retires_loses_nothing)
{
	retire_one_of_two(true, 3000);
	retire_one_of_two(false, 50 * KIB);
}

TEST_F(noting, with_no_other_peer_the_rest_waits_for_one)
{
	void *push = new_socket(XS_PUSH), *leaver = slow_worker(), *next = new_socket(XS_PULL);
	const char *endpoint;
	uint32_t sent, count;

	set_int(push, XS_SNDHWM, 30);
	endpoint = join(push, leaver);
	sent = put_until_full(push, 0, 20 * KIB);
	set_int(leaver, KXS_QUIESCE, 1);
	await_intake(push, KXS_INTAKE_QUIESCED);
	count = read_to_the_end(leaver);
	CHECK(count < sent);
	CHECK_EQ(send_error(push, XS_DONTWAIT), EAGAIN);
	close_socket(leaver);
	await_event(push, KXS_EVENT_DISCONNECTED);
	connect_to(next, endpoint);
	expect_sequence(next, count, sent);
	CHECK_EQ(kxs_flush(push, PATIENCE), 0);
}

TEST_F(noting, a_sender_that_has_closed_still_sends_all)
{
	void *push = new_socket(XS_PUSH), *pull = slow_worker();
	uint32_t sent;

	set_int(push, XS_SNDHWM, 30);
	set_int(push, XS_LINGER, -1);
	join(pull, push);
	sent = put_until_full(push, 0, 20 * KIB);
	close_socket(push);
	set_int(pull, KXS_QUIESCE, 1);
	CHECK_EQ(read_to_the_end(pull), sent);
}

TEST_F(noting, what_was_routed_to_it_still_comes)
{
	void *xrep = new_socket(XS_XREP), *xreq = with_short_queues(new_socket(XS_XREQ));

	set_text(xreq, XS_IDENTITY, "w");
	set_int(xrep, KXS_MANDATORY, 1);
	join(xrep, xreq);
	for (uint32_t number = 0; number < 100; number++) {
		CHECK_EQ(xs_send(xrep, "w", 1, XS_SNDMORE), 1);
		put_numbered(xrep, number, 20 * KIB);
	}
	set_int(xreq, KXS_QUIESCE, 1);
	CHECK_EQ(read_to_the_end(xreq), 100);
	FAILS(xs_send(xrep, "w", 1, XS_SNDMORE), EHOSTUNREACH);
	put(xreq, "result");
	expect(xrep, "w|result");
}

TEST_F(noting, a_server_answers_its_last_request_and_the_next_goes_elsewhere)
{
	void *req = new_socket(XS_REQ), *old = new_socket(XS_REP), *next = new_socket(XS_REP);

	join(old, req);
	put(req, "first");
	CHECK(ready(old, POLLIN, PATIENCE));
	set_int(old, KXS_QUIESCE, 1);
	expect(old, "first");
	put(old, "answer");
	CHECK_EQ(receive_error(old, 0), ENODATA);
	expect(req, "answer");
	put(req, "second");
	join(next, req);
	expect(next, "second");
	put(next, "answer");
	expect(req, "answer");
}

TEST_F(kernel, a_quiesced_socket_takes_no_new_peer)
{
	void *pull = open_socket(XS_PULL), *far = open_socket(XS_PUSH);

	set_int(pull, KXS_QUIESCE, 1);
	connect_to(pull, bind_fresh(far));
	await_cause(dial(XS_PUSH, bind_fresh(pull)), KXS_EVENT_REFUSED, KXS_CAUSE_DRAINING);
	expect_no_event(far, KXS_EVENT_CONNECTED);
	CHECK_EQ(receive_error(pull, 0), ENODATA);
	check_contains(xs_strerror(ENODATA), "That is all");
	FAILS(xs_setsockopt(pull, KXS_QUIESCE, &(int){ 0 }, sizeof(int)), EINVAL);
	FAILS(xs_setsockopt(far, KXS_QUIESCE, &(int){ 1 }, sizeof(int)), ENOTSUP);
}

TEST(a_peer_that_cannot_be_told_counts_until_it_has_gone)
{
	void *pull = open_socket(XS_PULL), *push = open_socket(XS_PUSH);

	use_transport("tcp");
	join(pull, push);
	set_int(pull, KXS_QUIESCE, 1);
	put(push, "still");
	expect(pull, "still");
	CHECK_EQ(receive_error(pull, XS_DONTWAIT), EAGAIN);
	close_socket(push);
	CHECK_EQ(receive_error(pull, 0), ENODATA);
}

TEST_F(noting, a_draining_socket_that_closes_gives_its_advice)
{
	void *pull = new_socket(XS_PULL), *push = new_socket(XS_PUSH);

	join(pull, push);
	set_int(pull, KXS_DRAIN, 40000);
	await_intake(push, KXS_INTAKE_DRAINING);
	close_socket(pull);
	CHECK_EQ(await_event(push, KXS_EVENT_DISCONNECTED).reason.retry_ms, 40000);
	CHECK_RANGE(await_event(push, KXS_EVENT_RETRYING).delay_ms, 40000, 50001);
}

/* Some lie in the ring, and some behind one that is too large for it. */
static void put_mixed(void *push)
{
	put_sequence(push, 0, 8, 100);
	put_sequence(push, 8, 12, 9000);
}

static void *take_five(void *pull)
{
	expect_sequence(pull, 0, 5);
	EVENTUALLY(socket_info(pull).traffic.received == 12);
	return pull;
}

TEST_F(noting, a_close_tells_how_many_were_unread)
{
	void *pull = new_socket(XS_PULL), *push = new_socket(XS_PUSH);
	struct kxs_event event;

	join(pull, push);
	put_mixed(push);
	close_socket(take_five(pull));
	event = await_event(push, KXS_EVENT_DISCONNECTED);
	CHECK_EQ(event.unread, 7);
	CHECK_EQ(event.in_doubt, 0);
	check_contains(event_text(&event), "left unread: 7");
}

static void take_five_and_halt(const char *endpoint)
{
	take_five(dial(XS_PULL, endpoint));
	halt();
}

TEST(so_does_a_kill)
{
	for (int round = 0; round < 6; round++) {
		void *push = open_socket(XS_PUSH);
		pid_t child;

		use_transport(round ? "ipc" : "rdma");
		child = spawn(take_five_and_halt, bind_fresh(push));
		put_mixed(push);
		await_halt(child);
		kill_child(child);
		CHECK_EQ(await_event(push, KXS_EVENT_DISCONNECTED).unread, 7);
	}
}

TEST_HARNESS_MAIN
