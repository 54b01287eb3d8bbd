// SPDX-License-Identifier: MIT
/* What becomes of unsent messages when their socket, or their process, ends. */
#include "kxs_test.h"

enum { MESSAGES = 200, ORPHAN_MS = 30000 };

static void *loaded_push(const char *endpoint, int linger)
{
	void *push = dial(XS_PUSH, endpoint);

	set_int(push, XS_LINGER, linger);
	put_sequence(push, 0, MESSAGES, 100);
	return push;
}

TEST_F(all, a_closed_socket_keeps_dialling_until_all_is_sent)
{
	const char *endpoint = fresh_endpoint();
	void *push = loaded_push(endpoint, -1), *pull;

	CHECK_EQ(xs_send(push, "unfinished", 10, XS_SNDMORE), 10);
	close_socket(push);
	pull = listen_at(XS_PULL, endpoint);
	expect_sequence(pull, 0, MESSAGES);
	await_cause(pull, KXS_EVENT_DISCONNECTED, KXS_CAUSE_CLOSED);
	expect_nothing(pull);
	close_socket(pull);
	end_context();
}

TEST_F(all, a_closed_listener_finishes_with_a_slow_peer)
{
	void *push = with_short_queues(open_socket(XS_PUSH));
	void *pull = with_short_queues(open_socket(XS_PULL));
	uint32_t sent;

	set_int(push, XS_LINGER, -1);
	join(push, pull);
	sent = put_until_full(push, 0, 10000);
	close_socket(push);
	expect_sequence(pull, 0, sent);
	await_cause(pull, KXS_EVENT_DISCONNECTED, KXS_CAUSE_CLOSED);
}

TEST_F(all, a_linger_of_zero_discards)
{
	const char *endpoint = fresh_endpoint();
	void *pull;

	close_socket(loaded_push(endpoint, 0));
	/* The bridge may be in the middle of a try, which it gives up a moment later. */
	if (transport_is("tcp") || transport_is("ipc"))
		end_context();
	pull = listen_at(XS_PULL, endpoint);
	expect_no_event(pull, KXS_EVENT_CONNECTED);
	expect_nothing(pull);
}

static void read_nothing(const char *endpoint)
{
	bind_to(with_short_queues(open_socket(XS_PULL)), endpoint);
	pause();
}

TEST_F(remote, linger_bounds_the_wait_for_a_stopped_reader)
{
	const char *endpoint = fresh_endpoint();
	void *push = with_short_queues(open_socket(XS_PUSH));

	spawn(read_nothing, endpoint);
	connect_to(push, endpoint);
	await_peers(push, 1);
	put_numbered(push, 0, 8);
	put_until_full(push, 1, 100 * KIB);
	FAILS(kxs_flush(push, 10), EAGAIN);
	set_int(push, XS_LINGER, 300);
	CHECK_RANGE(TIMED(close_socket(push); end_context()), 290, 300 + slow(700));
}

TEST_F(remote, a_shut_down_endpoint_lingers)
{
	const char *endpoint = fresh_endpoint();
	void *push = loaded_push(endpoint, -1);

	CHECK_EQ(xs_shutdown(push, 1), 0);
	expect_sequence(listen_at(XS_PULL, endpoint), 0, MESSAGES);
}

TEST_F(all, flush_waits_until_all_has_left)
{
	const char *endpoint = fresh_endpoint();
	void *push = loaded_push(endpoint, 0), *pull;

	FAILS(kxs_flush(push, 10), EAGAIN);
	pull = listen_at(XS_PULL, endpoint);
	CHECK_EQ(kxs_flush(push, PATIENCE), 0);
	close_socket(push);
	expect_sequence(pull, 0, MESSAGES);
}

/* Dies with whole messages queued and in the ring, and with half of another. */
static void die_sending(const char *endpoint)
{
	void *push = loaded_push(endpoint, -1);

	set_int(push, KXS_BURST_US, 1000000);
	put_numbered(push, MESSAGES, 100 * KIB);
	put_sequence(push, MESSAGES + 1, MESSAGES + 20, 16);
	CHECK_EQ(xs_send(push, "unfinished", 10, XS_SNDMORE), 10);
	halt();
}

static void leave_orphan(const char *endpoint)
{
	pid_t child = spawn(die_sending, endpoint);

	await_halt(child);
	kill_child(child);
}

static void expect_legacy(void *pull)
{
	expect_sequence(pull, 0, MESSAGES + 20);
	await_cause(pull, KXS_EVENT_DISCONNECTED, KXS_CAUSE_EXITED);
	expect_nothing(pull);
}

TEST(a_killed_process_still_sends_its_whole_messages)
{
	void *pull = with_short_queues(open_socket(XS_PULL));

	leave_orphan(bind_fresh(pull));
	expect_legacy(pull);
}

TEST(a_killed_process_still_finds_a_late_listener)
{
	const char *endpoint = fresh_endpoint();

	leave_orphan(endpoint);
	expect_legacy(listen_at(XS_PULL, endpoint));
}

TEST(an_orphan_gets_30_seconds)
{
	await_idle_module();
	leave_orphan(fresh_endpoint());
	CHECK_RANGE(TIMED(await_idle_module()), ORPHAN_MS - slow(1000), ORPHAN_MS + PATIENCE);
}

TEST(unloading_the_module_ends_an_orphan)
{
	await_idle_module();
	leave_orphan(fresh_endpoint());
	CHECK_EQ(module_counter("sockets"), 1);
	EVENTUALLY(read_number("/sys/module/kxs/refcnt") == 0);
	CHECK_RANGE(TIMED(shell("rmmod kxs")), 0, ORPHAN_MS / 2);
	shell("load-kxs");
}

TEST_HARNESS_MAIN
