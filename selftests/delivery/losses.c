// SPDX-License-Identifier: MIT
/* However a connection ends, what it loses is counted, and fails the next flush. */
#include "kxs_test.h"

static void read_nothing(const char *endpoint)
{
	connect_to(with_short_queues(open_socket(XS_PULL)), endpoint);
	pause();
}

static uint64_t lost(void *socket)
{
	struct kxs_socket_info info = socket_info(socket);

	return info.traffic.dropped + info.in_doubt;
}

static void flush_fails_once(void *socket)
{
	FAILS(kxs_flush(socket, PATIENCE), ECONNRESET);
	/* Drops are known at once, and doubt only when the connection has been torn down. */
	if (kxs_flush(socket, PATIENCE))
		CHECK_EQ(errno, ECONNRESET);
	CHECK_EQ(kxs_flush(socket, PATIENCE), 0);
}

TEST_F(remote, a_killed_reader_fails_the_flush)
{
	void *push = with_short_queues(open_socket(XS_PUSH));
	pid_t reader = spawn(read_nothing, bind_fresh(push));
	uint32_t sent;

	await_peers(push, 1);
	sent = put_until_full(push, 0, 300 * KIB);
	kill_child(reader);
	flush_fails_once(push);
	CHECK_RANGE(lost(push), 1, sent);
}

TEST_F(all, a_refusal_for_size_fails_the_flush)
{
	void *push = open_socket(XS_PUSH), *pull = open_socket(XS_PULL);
	const uint64_t longest = 8;
	long before = module_counter("in_doubt");

	CHECK_EQ(xs_setsockopt(pull, XS_MAXMSGSIZE, &longest, sizeof(longest)), 0);
	join(pull, push);
	put(push, "fits");
	expect(pull, "fits");
	put(push, "does not fit");
	await_event(push, KXS_EVENT_DISCONNECTED);
	flush_fails_once(push);
	/* TCP does not say how many messages were taken. */
	CHECK_EQ(lost(push), transport_is("tcp") ? 2 : 1);
	CHECK(module_counter("in_doubt") > before);
}

TEST_F(all, an_orderly_end_leaves_no_doubt)
{
	void *push = open_socket(XS_PUSH), *pull = open_socket(XS_PULL);

	join(push, pull);
	put_sequence(push, 0, 50, 1000);
	expect_sequence(pull, 0, 50);
	close_socket(pull);
	await_cause(push, KXS_EVENT_DISCONNECTED, KXS_CAUSE_CLOSED);
	CHECK_EQ(kxs_flush(push, PATIENCE), 0);
	CHECK_EQ(lost(push), 0);
}

TEST_F(all, documented_drops_are_only_counted)
{
	void *router = open_socket(XS_XREP);

	join(router, open_socket(XS_XREQ));
	put(router, "nobody|hello");
	CHECK_EQ(kxs_flush(router, PATIENCE), 0);
	CHECK_EQ(lost(router), 1);
}

/* Returns how many it sent, most of which have found room only in the send ring. */
static uint32_t overfill(void *push)
{
	uint32_t sent = 0;

	while (sent < 40 && try_numbered(push, sent, 900))
		sent++;
	CHECK_RANGE(sent, 20, 40);
	CHECK_EQ(socket_info(push).traffic.tx_queued, sent);
	return sent;
}

static void *small_push(int linger)
{
	void *push = open_socket(XS_PUSH);

	set_int(push, XS_LINGER, linger);
	set_int(push, KXS_SNDBYTES, 8192);
	return push;
}

TEST_F(remote, a_shutdown_lets_the_send_ring_linger)
{
	const char *endpoint = fresh_endpoint();
	void *push = small_push(-1);
	int id = connect_to(push, endpoint);
	uint32_t sent = overfill(push);

	CHECK_EQ(xs_shutdown(push, id), 0);
	close_socket(push);
	expect_sequence(listen_at(XS_PULL, endpoint), 0, sent);
}

TEST_F(remote, a_shutdown_without_linger_counts_what_it_drops)
{
	void *push = small_push(0);
	int id = connect_to(push, fresh_endpoint());
	uint32_t sent = overfill(push);

	CHECK_EQ(xs_shutdown(push, id), 0);
	flush_fails_once(push);
	CHECK_EQ(lost(push), sent);
}

/* Queues five large replies for a client, and drops it. */
static void answer_and_drop(void *server, void *client)
{
	const struct kxs_refusal later = { .retry_ms = 60000 };

	set_int(server, XS_LINGER, -1);
	set_text(client, XS_IDENTITY, "c");
	set_int(client, XS_RECONNECT_IVL, 60000);
	join(server, client);
	put(client, "five, please");
	expect(server, "c|five, please");
	for (int n = 0; n < 5; n++) {
		CHECK_EQ(xs_send(server, "c", 1, XS_SNDMORE), 1);
		put_numbered(server, n, MIB);
	}
	CHECK_EQ(kxs_drop_peer(server, kxs_last_peer(server), &later), 0);
}

TEST_F(all, a_dropped_peer_gets_its_replies)
{
	void *server = open_socket(XS_XREP), *client = open_socket(XS_XREQ);

	answer_and_drop(server, client);
	expect_sequence(client, 0, 5);
	await_cause(server, KXS_EVENT_DISCONNECTED, KXS_CAUSE_DROPPED);
	CHECK_EQ(kxs_flush(server, PATIENCE), 0);
}

TEST_F(all, a_dropped_peer_is_not_heard_and_gets_five_seconds)
{
	void *server = open_socket(XS_XREP), *client = with_short_queues(open_socket(XS_XREQ));
	long start;

	set_int(server, XS_SNDBUF, 64 * KIB);
	set_int(client, XS_RCVHWM, 1);
	answer_and_drop(server, client);
	start = now_ms();
	put(client, "too late");
	FAILS(kxs_drop_peer(server, kxs_last_peer(server), NULL), ENOENT);
	await_cause(server, KXS_EVENT_DISCONNECTED, KXS_CAUSE_DROPPED);
	CHECK_RANGE(now_ms() - start, 4000, 5000 + slow(1000));
	expect_nothing(server);
	FAILS(kxs_flush(server, 2 * PATIENCE), ECONNRESET);
	CHECK_RANGE(lost(server), 1, 5);
}

TEST_HARNESS_MAIN
