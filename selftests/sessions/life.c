// SPDX-License-Identifier: MIT
/* What a session promises, and each way in which it ends. */
#include "limited.h"
#include "support/relay.h"

static void *session_socket(int type)
{
	return with_session(open_socket(type));
}

static struct relay *join_by_relay(void *listener, void *dialler)
{
	int port = fresh_port();
	struct relay *relay = relay_start(port, NULL);

	bind_to(listener, rdma_endpoint(NULL, port));
	connect_to(dialler, relay->endpoint);
	await_event(listener, KXS_EVENT_CONNECTED);
	await_event(dialler, KXS_EVENT_CONNECTED);
	return relay;
}

static void suspend(struct relay *relay, void *listener, void *dialler)
{
	relay_cut(relay);
	await_event(listener, KXS_EVENT_SUSPENDED);
	await_event(dialler, KXS_EVENT_SUSPENDED);
}

/* These leave the socket, and their peer never gets them. */
static void put_into_the_void(struct relay *relay, void *socket, uint32_t first, uint32_t end)
{
	uint64_t sent = socket_info(socket).traffic.sent;

	relay->swallows = true;
	put_sequence(socket, first, end, 8);
	EVENTUALLY(socket_info(socket).traffic.sent == sent + end - first);
}

static struct kxs_peer_info first_peer(void *socket)
{
	struct kxs_peer_info info;

	CHECK_EQ(kxs_next_peer(socket, 0, &info), 0);
	return info;
}

TEST(a_flush_waits_for_the_peers_socket_and_outlasts_a_cut)
{
	void *pull = session_socket(XS_PULL), *push = session_socket(XS_PUSH);
	struct relay *relay = join_by_relay(pull, push);

	put_into_the_void(relay, push, 0, 3);
	FAILS(kxs_flush(push, 4 * QUIET), EAGAIN);
	suspend(relay, pull, push);
	CHECK_EQ(first_peer(push).state, KXS_PEER_SUSPENDED);
	CHECK_EQ(first_peer(push).kept_bytes, 3 * 12);
	FAILS(kxs_flush(push, QUIET), EAGAIN);
	relay_mend(relay);
	CHECK_EQ(kxs_flush(push, PATIENCE), 0);
	CHECK_EQ(socket_info(pull).traffic.received, 3);
	CHECK_EQ(first_peer(push).kept_bytes, 0);
	await_event(pull, KXS_EVENT_RESUMED);
	expect_sequence(pull, 0, 3);
}

TEST(what_is_kept_counts_in_bytes_but_not_in_messages)
{
	void *pull = session_socket(XS_PULL), *push = session_socket(XS_PUSH);
	struct relay *relay;
	uint32_t end;

	set_int(push, XS_SNDHWM, 1);
	set_int(push, KXS_SNDBYTES, 36);
	relay = join_by_relay(pull, push);
	relay->swallows = true;
	end = put_until_full(push, 0, 8);
	CHECK_RANGE(first_peer(push).kept_bytes, 24, 36);
	relay_cut(relay);
	relay_mend(relay);
	expect_sequence(pull, 0, end);
}

TEST(an_idle_receiver_acknowledges_by_itself)
{
	void *pull = session_socket(XS_PULL), *push = session_socket(XS_PUSH);

	join(pull, push);
	put(push, "one");
	expect(pull, "one");
	WITHIN(slow(500), !first_peer(push).kept_bytes);
}

TEST(when_the_time_runs_out_the_doubt_is_told_and_never_replayed)
{
	void *pull = open_socket(XS_PULL), *push = open_socket(XS_PUSH);
	struct relay *relay;

	set_int(pull, KXS_SESSION_TIMEOUT, 300);
	set_int(push, KXS_SESSION_TIMEOUT, 300);
	relay = join_by_relay(pull, push);
	put_into_the_void(relay, push, 0, 3);
	suspend(relay, pull, push);
	put_sequence(push, 3, 5, 8);
	CHECK_EQ(await_cause(push, KXS_EVENT_DISCONNECTED, KXS_CAUSE_SESSION_EXPIRED).in_doubt, 3);
	await_cause(pull, KXS_EVENT_DISCONNECTED, KXS_CAUSE_SESSION_EXPIRED);
	FAILS(kxs_flush(push, 0), ECONNRESET);
	relay_mend(relay);
	expect_sequence(pull, 3, 5);
	CHECK_EQ(socket_info(push).in_doubt, 3);
}

static void restart_listener(bool with_sessions)
{
	void *pull = session_socket(XS_PULL), *push = session_socket(XS_PUSH);
	struct relay *relay = join_by_relay(pull, push);

	put_into_the_void(relay, push, 0, 2);
	suspend(relay, pull, push);
	close_socket(pull);
	pull = with_sessions ? session_socket(XS_PULL) : open_socket(XS_PULL);
	bind_to(pull, rdma_endpoint(NULL, relay->target));
	put_sequence(push, 2, 4, 8);
	relay_mend(relay);
	CHECK_EQ(await_cause(push, KXS_EVENT_DISCONNECTED, KXS_CAUSE_SESSION_UNKNOWN).in_doubt, 2);
	expect_sequence(pull, 2, 4);
	CHECK_EQ(first_peer(pull).session, with_sessions);
}

TEST(a_restarted_listener_gets_only_what_was_never_sent)
{
	restart_listener(true);
}

TEST(so_does_one_that_has_no_sessions)
{
	restart_listener(false);
}

TEST(only_a_lost_session_resets_a_request)
{
	void *rep = session_socket(XS_REP), *req = open_socket(XS_REQ);
	struct relay *relay;

	set_int(req, KXS_REQ_RESET, 1);
	set_int(req, KXS_SESSION_TIMEOUT, slow(1000));
	relay = join_by_relay(rep, req);
	put(req, "first");
	expect(rep, "first");
	suspend(relay, rep, req);
	put(rep, "answer");
	CHECK_EQ(receive_error(req, XS_DONTWAIT), EAGAIN);
	relay_mend(relay);
	expect(req, "answer");
	put(req, "second");
	expect(rep, "second");
	relay_cut(relay);
	CHECK_EQ(receive_error(req, 0), ECONNRESET);
}

TEST_F(all, a_peer_without_sessions_gets_a_plain_connection_and_that_is_told)
{
	for (int listens = 0; listens < 2; listens++) {
		void *asks = session_socket(XS_PAIR), *plain = open_socket(XS_PAIR);

		join(listens ? asks : plain, listens ? plain : asks);
		await_event(asks, KXS_EVENT_CONNECTED);
		expect_event(asks, KXS_EVENT_NO_SESSION);
		expect_no_event(plain, KXS_EVENT_NO_SESSION);
		put(asks, "works");
		expect(plain, "works");
	}
}

static void newcomer_displaces(void *listener, int type)
{
	void *old = session_socket(type), *fresh = session_socket(type);
	struct relay *relay;

	set_text(old, XS_IDENTITY, "worker");
	set_text(fresh, XS_IDENTITY, "worker");
	relay = join_by_relay(listener, old);
	suspend(relay, listener, old);
	connect_to(fresh, rdma_endpoint(NULL, relay->target));
	await_cause(listener, KXS_EVENT_DISCONNECTED, KXS_CAUSE_SESSION_DISPLACED);
	expect_event(listener, KXS_EVENT_CONNECTED);
	relay_mend(relay);
	await_cause(old, KXS_EVENT_DISCONNECTED, KXS_CAUSE_SESSION_UNKNOWN);
}

TEST(a_suspended_session_gives_up_a_pair_a_name_and_a_place)
{
	void *pull = session_socket(XS_PULL);

	newcomer_displaces(session_socket(XS_PAIR), XS_PAIR);
	newcomer_displaces(session_socket(XS_XREP), XS_XREQ);
	set_int(pull, KXS_MAX_PEERS, 1);
	newcomer_displaces(pull, XS_PUSH);
}

TEST(a_resume_passes_what_stops_newcomers_but_not_the_ranges)
{
	void *pull = session_socket(XS_PULL), *push = session_socket(XS_PUSH);
	struct relay *relay = join_by_relay(pull, push);

	set_int(pull, KXS_MAX_PEERS, 1);
	set_int(pull, KXS_DRAIN, 60000);
	set_int(pull, KXS_ASK, 1);
	refuse_all(pull, (struct kxs_refusal){ .retry_ms = KXS_RETRY_NEVER });
	suspend(relay, pull, push);
	put(push, "through");
	relay_mend(relay);
	expect(pull, "through");

	CHECK_EQ(kxs_allow(pull, DEAD_ADDRESS), 0);
	suspend(relay, pull, push);
	relay_mend(relay);
	await_cause(push, KXS_EVENT_DISCONNECTED, KXS_CAUSE_ADDRESS_DENIED);
}

TEST(a_closed_dialler_resumes_while_it_lingers)
{
	void *a = session_socket(XS_PAIR), *b = session_socket(XS_PAIR);
	struct relay *relay = join_by_relay(a, b);

	put(a, "never read");
	CHECK_EQ(kxs_flush(a, PATIENCE), 0);
	put_into_the_void(relay, b, 0, 3);
	put_sequence(b, 3, 40, 3000);
	set_int(b, XS_LINGER, -1);
	close_socket(b);
	relay_cut(relay);
	relay_mend(relay);
	expect_sequence(a, 0, 5);
	relay_cut(relay);
	relay_mend(relay);
	expect_sequence(a, 5, 40);
	CHECK_EQ(await_cause(a, KXS_EVENT_DISCONNECTED, KXS_CAUSE_CLOSED).unread, 1);
}

TEST(two_sockets_that_close_with_output_do_not_wait_for_each_other)
{
	const char *endpoint;
	void *a, *b, *next;

	await_idle_module();
	a = with_short_queues(session_socket(XS_PAIR));
	b = with_short_queues(session_socket(XS_PAIR));
	endpoint = join(a, b);
	put_until_full(a, 0, 100 * KIB);
	put_until_full(b, 0, 100 * KIB);
	set_int(a, XS_LINGER, -1);
	set_int(b, XS_LINGER, -1);
	close_socket(a);
	close_socket(b);
	/* What the dialler has not sent lingers for its next connection. */
	next = open_socket(XS_PAIR);
	EVENTUALLY(xs_bind(next, endpoint) > 0);
	EVENTUALLY(module_counter("sockets") == 1);
}

TEST(a_drop_or_a_shutdown_ends_a_suspended_session)
{
	void *pull = session_socket(XS_PULL), *push = session_socket(XS_PUSH);
	struct relay *relay = join_by_relay(pull, push);

	put_into_the_void(relay, push, 0, 2);
	suspend(relay, pull, push);
	CHECK_EQ(kxs_drop_peer(pull, first_peer(pull).id, NULL), 0);
	await_cause(pull, KXS_EVENT_DISCONNECTED, KXS_CAUSE_DROPPED);
	CHECK_EQ(xs_shutdown(push, 1), 0);
	CHECK_EQ(await_cause(push, KXS_EVENT_DISCONNECTED, KXS_CAUSE_CLOSED).in_doubt, 2);
}

TEST(load_balancing_passes_a_suspended_peer_over)
{
	void *push = session_socket(XS_PUSH), *away = session_socket(XS_PULL);
	void *here = session_socket(XS_PULL);
	struct relay *relay = join_by_relay(push, away);

	suspend(relay, push, away);
	put(push, "waits");
	EVENTUALLY(first_peer(push).traffic.tx_queued == 1);
	join(push, here);
	put_sequence(push, 0, 10, 8);
	expect_sequence(here, 0, 10);
	relay_mend(relay);
	expect(away, "waits");
}

static void take_some_and_halt(const char *endpoint)
{
	void *pull = session_socket(XS_PULL);

	connect_to(pull, endpoint);
	expect_sequence(pull, 0, 3);
	EVENTUALLY(socket_info(pull).traffic.received == 10);
	halt();
}

TEST(a_kill_ends_the_session_at_once)
{
	void *push = session_socket(XS_PUSH);
	pid_t child = spawn(take_some_and_halt, bind_fresh(push));
	struct kxs_event event;

	put_sequence(push, 0, 10, 8);
	await_halt(child);
	kill_child(child);
	event = await_cause(push, KXS_EVENT_DISCONNECTED, KXS_CAUSE_EXITED);
	CHECK_EQ(event.in_doubt, 0);
	CHECK_EQ(event.unread, 7);
}

enum { LARGE = 700 * KIB, LARGE_MESSAGES = 24 };

static void send_large(const char *endpoint)
{
	void *push = session_socket(XS_PUSH);

	set_int(push, XS_SNDTIMEO, -1);
	connect_to(push, endpoint);
	put_sequence(push, 0, LARGE_MESSAGES, LARGE);
	CHECK_EQ(kxs_flush(push, -1), 0);
}

static void send_large_in_cgroup(const char *endpoint)
{
	confine(16 * MIB);
	send_large(endpoint);
}

static void receive_large_in_cgroup(const char *endpoint)
{
	void *pull;

	confine(16 * MIB);
	pull = session_socket(XS_PULL);
	set_int(pull, XS_RCVTIMEO, -1);
	bind_to(pull, endpoint);
	for (uint32_t number = 0; number < LARGE_MESSAGES; sleep_ms(slow(40)))
		CHECK_EQ(take_numbered(pull), number++);
	await_cause(pull, KXS_EVENT_DISCONNECTED, KXS_CAUSE_EXITED);
}

TEST_F(limited, large_messages_outlast_their_device_in_a_small_cgroup)
{
	const char *endpoint = text_of("rdma://*:%d", fresh_port());
	long connects = module_counter("connects");
	pid_t receiver = spawn(receive_large_in_cgroup, endpoint);
	pid_t sender = spawn(send_large_in_cgroup,
			     rdma_endpoint(NULL, atoi(strrchr(endpoint, ':') + 1)));

	for (int round = 1; round <= 2; round++) {
		EVENTUALLY(module_counter("connects") >= connects + 2 * round);
		sleep_ms(slow(50));
		shell(DELETE_DEVICE " && " ADD_DEVICE);
	}
	await_exit(sender);
	await_exit(receiver);
	check_nobody_was_killed();
}

TEST_HARNESS_MAIN
