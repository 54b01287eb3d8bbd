// SPDX-License-Identifier: MIT
/* xs sockets on ZMTP: admission after the handshake, and meeting ZeroMQ with and without it. */
#include <unistd.h>

#include "../bridge/support/raw.h"
#include "kxs_test.h"
#include "support/apis.h"

FIXTURE(zmtp) {};
FIXTURE_VARIANT(zmtp) { const char *scheme; };
FIXTURE_VARIANT_ADD(zmtp, tcp) { "tcp" };
FIXTURE_VARIANT_ADD(zmtp, ipc) { "ipc" };
FIXTURE_SETUP(zmtp) { use_transport(variant->scheme); }
FIXTURE_TEARDOWN(zmtp) {}

static void *open_zmtp(int type)
{
	void *socket = open_socket(type);

	set_int(socket, KXS_ZMTP, 1);
	return socket;
}

static void *dial_zmtp(int type, const char *endpoint)
{
	void *socket = open_zmtp(type);

	connect_to(socket, endpoint);
	return socket;
}

TEST_F(zmtp, a_token_is_checked)
{
	void *pull = open_zmtp(XS_PULL), *good = open_zmtp(XS_PUSH), *bad = open_zmtp(XS_PUSH);
	struct kxs_event event;

	set_text(pull, KXS_REQUIRE_TOKEN, "secret");
	set_text(good, KXS_TOKEN, "secret");
	set_text(bad, KXS_TOKEN, "guess");
	connect_to(bad, join(pull, good));
	event = await_cause(bad, KXS_EVENT_REFUSED, KXS_CAUSE_BAD_TOKEN);
	CHECK(event.reason.flags & KXS_REASON_REMOTE);
	FAILS(kxs_wait_peer(bad, PATIENCE), ECONNREFUSED);
	put(good, "in");
	expect(pull, "in");
}

TEST_F(zmtp, the_program_decides_and_its_words_travel)
{
	void *rep = open_zmtp(XS_REP), *req = open_zmtp(XS_REQ);
	struct kxs_event event;

	set_int(rep, KXS_ASK, 1);
	set_text(req, KXS_TOKEN, "v1");
	connect_to(req, bind_fresh(rep));
	put(req, "kept");
	event = await_event(rep, KXS_EVENT_REQUEST);
	CHECK_EQ(event.peer_type, XS_REQ);
	check_text((char *)event.data, "v1");
	CHECK_EQ(kxs_refuse(rep, event.peer, &(struct kxs_refusal){ 7, 30, 5, 0, "later" }), 0);
	event = await_cause(req, KXS_EVENT_REFUSED, KXS_CAUSE_APPLICATION);
	check_contains(event_text(&event), "\"later\"; code 7; retry after 30 ms");

	CHECK_EQ(kxs_accept(rep, await_event(rep, KXS_EVENT_REQUEST).peer), 0);
	expect(rep, "kept");
	put(rep, "last words");
	set_int(rep, XS_LINGER, -1);
	CHECK_EQ(kxs_drop_peer(rep, kxs_last_peer(rep), &(struct kxs_refusal){ 0, 0, 3, 0, "bye" }),
		 0);
	event = await_cause(req, KXS_EVENT_DISCONNECTED, KXS_CAUSE_DROPPED);
	check_contains(event_text(&event), "\"bye\"");
	expect(req, "last words");
}

TEST_F(zmtp, a_drain_loses_nothing_of_either_kind_of_peer)
{
	void *pull = open_zmtp(XS_PULL), *push;
	struct zsocket zpush = z_open(real(), ZMQ_PUSH);
	const char *endpoint = bind_fresh(pull);

	set_int(pull, KXS_DRAIN, 40);
	z_connect(zpush, endpoint);
	z_put(zpush, "kept");
	await_cause(pull, KXS_EVENT_REFUSED, KXS_CAUSE_DRAINING);
	push = dial_zmtp(XS_PUSH, endpoint);
	put(push, "kept");
	CHECK_EQ(await_cause(push, KXS_EVENT_REFUSED, KXS_CAUSE_DRAINING).reason.retry_ms, 40);
	set_int(pull, KXS_DRAIN, 0);
	expect(pull, "kept");
	expect(pull, "kept");
}

TEST_F(zmtp, a_wrong_type_is_final)
{
	void *pull = open_zmtp(XS_PULL);
	const char *endpoint = bind_fresh(pull);
	struct kxs_event event;

	event = await_cause(dial_zmtp(XS_SUB, endpoint), KXS_EVENT_REFUSED, KXS_CAUSE_WRONG_TYPE);
	check_contains(event_text(&event), "this sub cannot talk to the peer's pull");
	z_connect(z_open(real(), ZMQ_REQ), endpoint);
	EVENTUALLY(socket_info(pull).refused == 2);
	sleep_ms(4 * QUIET);
	CHECK_EQ(socket_info(pull).refused, 2);
}

TEST_F(zmtp, a_stranger_holds_no_place_and_is_cut_off_in_time)
{
	void *pair = open_zmtp(XS_PAIR);
	const char *endpoint;
	int stranger;

	set_int(pair, KXS_HANDSHAKE_TIMEOUT, slow(300));
	endpoint = bind_fresh(pair);
	stranger = raw_dial(endpoint);
	raw_expect(stranger, BYTES("\xff"));
	put(dial_zmtp(XS_PAIR, endpoint), "first");
	expect(pair, "first");
	raw_await_end(stranger);
	await_cause(pair, KXS_EVENT_DISCONNECTED, KXS_CAUSE_TIMEOUT);
	CHECK_EQ(socket_info(pair).peers, 1);
}

TEST_F(zmtp, a_close_ends_handshakes_under_way)
{
	void *pull = open_zmtp(XS_PULL);
	int stranger = raw_dial(bind_fresh(pull));

	raw_expect(stranger, BYTES("\xff"));
	close_socket(pull);
	raw_await_end(stranger);
	end_context();
}

TEST_F(zmtp, a_message_that_is_too_big_is_named_on_both_sides)
{
	void *pull = open_zmtp(XS_PULL), *push = open_zmtp(XS_PUSH);

	CHECK_EQ(xs_setsockopt(pull, XS_MAXMSGSIZE, &(uint64_t){ 8 }, sizeof(uint64_t)), 0);
	join(pull, push);
	put(push, "12345678");
	put(push, "123456789");
	await_cause(push, KXS_EVENT_DISCONNECTED, KXS_CAUSE_TOO_BIG);
	FAILS(kxs_flush(push, PATIENCE), ECONNRESET);
	expect(pull, "12345678");
	expect_nothing(pull);
}

TEST_F(zmtp, a_topic_filter_works_against_a_real_publisher)
{
	struct zsocket xpub = z_open(real(), ZMQ_XPUB);
	const char *endpoint = fresh_endpoint();
	void *sub;

	z_bind(xpub, endpoint);
	sub = dial_zmtp(XS_SUB, endpoint);
	set_int(sub, XS_FILTER, XS_FILTER_TOPIC);
	set_text(sub, XS_SUBSCRIBE, "a.*.c");
	z_expect(xpub, "\1");
	z_put(xpub, "a.b.d");
	z_put(xpub, "a.b.c");
	expect(sub, "a.b.c");
}

TEST_F(zmtp, an_untold_socket_reports_the_mismatch_and_gains_no_part)
{
	static const int types[][2] = {
		{ XS_PULL, ZMQ_PUSH }, { XS_PUSH, ZMQ_PULL }, { XS_SUB, ZMQ_PUB },
		{ XS_PUB, ZMQ_SUB },
		{ XS_PAIR, ZMQ_PAIR },
	};

	for (size_t i = 0; i < 2 * ARRAY_SIZE(types); i++) {
		struct zsocket other = z_open(i % 2 ? real() : ours(), types[i / 2][1]);
		const char *endpoint = fresh_endpoint();
		struct kxs_event event;
		void *socket;

		z_bind(other, endpoint);
		socket = dial(types[i / 2][0], endpoint);
		event = await_cause(socket, KXS_EVENT_REFUSED, KXS_CAUSE_FRAMING);
		check_contains(event_text(&event), "KXS_ZMTP");
		CHECK_EQ(socket_info(socket).traffic.received, 0);
	}
}

TEST_F(zmtp, untold_requests_and_replies_work_whole)
{
	for (int i = 0; i < 2; i++) {
		struct zsocket router = z_open(i ? real() : ours(), ZMQ_ROUTER);
		const char *endpoint = fresh_endpoint();
		void *req = open_socket(XS_REQ);

		z_bind(router, endpoint);
		set_text(req, XS_IDENTITY, "old");
		connect_to(req, endpoint);
		put(req, "one|two");
		z_expect(router, "old||one|two");
		z_put(router, "old||three");
		expect(req, "three");
	}
}

TEST_F(zmtp, the_old_framing_never_bypasses_a_mechanism_or_zap)
{
	for (int i = 0; i < 2; i++) {
		struct zsocket rep = z_open(ours(), ZMQ_REP);
		const char *endpoint = fresh_endpoint();
		int stranger;

		if (i)
			z_be_curve_server(rep);
		else
			z_set_text(rep, ZMQ_ZAP_DOMAIN, "global");
		z_bind(rep, endpoint);
		stranger = raw_dial(endpoint);
		raw_send(stranger, BYTES("\1\0\1\1\3\0hi"));
		raw_await_end(stranger);
		z_expect_nothing(rep);
	}
}

TEST_HARNESS_MAIN
