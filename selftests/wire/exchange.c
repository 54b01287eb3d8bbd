// SPDX-License-Identifier: MIT
/* A well-behaved peer on librdmacm, as the dialler and as the listener. */
#include "kxs_test.h"
#include "peer/peer.h"

FIXTURE(peer) {};
FIXTURE_VARIANT(peer) { bool dials; };
FIXTURE_VARIANT_ADD(peer, dials) { true };
FIXTURE_VARIANT_ADD(peer, listens) { false };
FIXTURE_SETUP(peer) {}
FIXTURE_TEARDOWN(peer) {}

/* Joins a new peer to @socket. *@hello becomes the socket's HELLO. */
static struct peer *greet(bool dials, void *socket, struct offer offer, const char *identity,
			  struct record *hello)
{
	int port = fresh_port();
	struct peer *peer;

	if (dials) {
		bind_to(socket, rdma_endpoint(NULL, port));
		peer = peer_dial(port, offer);
		*hello = peer_greet(peer, identity);
	} else {
		struct rdma_cm_id *listener = link_listen(port);

		connect_to(socket, rdma_endpoint(NULL, port));
		peer = peer_accept(listener, offer);
		*hello = peer_expect(peer, HELLO);
		peer_send(peer, HELLO, identity, strlen(identity));
	}
	CHECK_EQ(peer->heard.offer.type, get_int(socket, XS_TYPE));
	await_peers(socket, 1);
	return peer;
}

static struct peer *meet(bool dials, void *socket, int type)
{
	struct record hello;

	return greet(dials, socket, offer_of(type), "", &hello);
}

TEST_F(peer, the_example_of_the_page_goes_both_ways)
{
	static const char example[20] = "\2\0\0\x80hi\0\0\5\0\0\0there\0\0";
	void *pair = open_socket(XS_PAIR);
	struct peer *peer = meet(variant->dials, pair, XS_PAIR);

	peer_write(peer, example, sizeof(example));
	expect(pair, "hi|there");
	/* A record may end at any multiple of four. */
	for (size_t at = 0; at < sizeof(example); at += 4)
		peer_write(peer, example + at, 4);
	expect(pair, "hi|there");

	put(pair, "hi|there");
	peer_expect_part(peer, "hi", 2, true);
	peer_expect_part(peer, "there", 5, false);
}

static size_t size_of(int number)
{
	return number % 40 == 39 ? 70001 : number * 7;
}

TEST_F(peer, streams_far_outlast_the_first_credits)
{
	enum { MESSAGES = 120 };
	void *pair = open_socket(XS_PAIR);
	struct peer *peer = meet(variant->dials, pair, XS_PAIR);
	static char bytes[80000];

	for (int n = 0; n < MESSAGES; n++) {
		fill_pattern(bytes, size_of(n), n);
		peer_write_part(peer, bytes, size_of(n), false);
	}
	for (int n = 0; n < MESSAGES; n++) {
		CHECK_EQ(xs_recv(pair, bytes, sizeof(bytes), 0), size_of(n));
		CHECK_EQ(xs_send(pair, bytes, size_of(n), 0), size_of(n));
	}
	for (int n = 0; n < MESSAGES; n++) {
		fill_pattern(bytes, size_of(n), n);
		peer_expect_part(peer, bytes, size_of(n), false);
	}
}

TEST_F(peer, hello_carries_identities_and_unknown_bits_are_ignored)
{
	struct offer offer = offer_of(XS_REQ);
	void *xrep = open_socket(XS_XREP);
	struct record hello;
	struct peer *peer;

	offer.features = 0xf0000000;
	offer.handle = UINT64_MAX;
	set_text(xrep, XS_IDENTITY, "server");
	peer = greet(variant->dials, xrep, offer, "client", &hello);
	CHECK_EQ(peer->heard.offer.features, variant->dials ? 0 : RECEIPTS | MTU_ADVICE | NOTES);
	CHECK(hello.len == 6 && !memcmp(hello.body, "server", 6));

	peer_write_part(peer, "", 0, true);
	peer_write_part(peer, "request", 7, false);
	expect(xrep, "client||request");
	put(xrep, "client||reply");
	peer_expect_part(peer, "", 0, true);
	peer_expect_part(peer, "reply", 5, false);
}

TEST_F(peer, subscriptions_come_first_in_the_form_of_the_page)
{
	void *sub = open_socket(XS_SUB);
	struct peer *peer;

	set_text(sub, XS_SUBSCRIBE, "ab");
	peer = meet(variant->dials, sub, XS_PUB);
	peer_expect_part(peer, "\0\1\0\1ab", 6, false);
	peer_write_part(peer, "never asked for", 15, false);
	peer_write_part(peer, "abc", 3, false);
	expect(sub, "abc");
	set_text(sub, XS_UNSUBSCRIBE, "ab");
	peer_expect_part(peer, "\0\2\0\1ab", 6, false);
}

TEST_F(peer, surveys_are_numbered_in_turn)
{
	void *surveyor = open_socket(XS_SURVEYOR);
	struct peer *peer = meet(variant->dials, surveyor, XS_RESPONDENT);
	uint32_t first[2], second;

	put(surveyor, "one");
	put(surveyor, "two");
	peer_read(peer, first, sizeof(first));
	peer_expect_part(peer, "one", 3, false);
	second = htobe32(be32toh(first[1]) + 1);
	peer_expect_part(peer, &second, 4, true);
	peer_expect_part(peer, "two", 3, false);
	peer_write_part(peer, &second, 4, true);
	peer_write_part(peer, "answer", 6, false);
	expect(surveyor, "answer");
}

TEST_F(peer, a_stopped_reader_stalls_data_but_answers_pings)
{
	void *pull = with_short_queues(open_socket(XS_PULL));
	struct peer *peer = meet(variant->dials, pull, XS_PUSH);
	struct record record;
	int sent;

	for (sent = 0; sent < 4 || peer_await_credits(peer, 4 * QUIET); sent++) {
		CHECK(sent < 4 + 2 * MAX_CREDITS);
		peer_write_part(peer, "stuck", 5, false);
	}
	/* Far more than the credits that were kept back. */
	for (int n = 0; n < 20; n++) {
		peer_send(peer, PING, "", 0);
		CHECK(peer_receive(peer, &record, PATIENCE));
		CHECK_RANGE(peer->credits, 1, 3);
	}
	while (sent--)
		expect(pull, "stuck");
	peer_write_part(peer, "flowing", 7, false);
	expect(pull, "flowing");
}

/* Takes records up to the first of this type, and answers none. */
static void skip_to(struct peer *peer, enum record_type type)
{
	struct record record;

	do
		CHECK(peer_receive(peer, &record, PATIENCE));
	while (record.head.type != type);
}

TEST_F(peer, a_silent_peer_is_pinged_and_then_given_up)
{
	const int interval = slow(100), timeout = slow(200);
	void *pull = open_socket(XS_PULL);
	struct peer *peer;
	long spoke = 0;

	set_int(pull, KXS_HEARTBEAT_IVL, interval);
	set_int(pull, KXS_HEARTBEAT_TIMEOUT, timeout);
	peer = meet(variant->dials, pull, XS_PUSH);
	/* On iWARP, PINGs that followed HELLO may still be unread. They precede this answer. */
	peer_send(peer, PING, "", 0);
	skip_to(peer, CREDIT);
	for (int n = 0; n < 3; n++) {
		spoke = now_ms();
		peer_send(peer, CREDIT, "", 0);
		skip_to(peer, PING);
		CHECK_RANGE(now_ms() - spoke, interval - 10, interval + slow(500));
	}
	await_cause(pull, KXS_EVENT_DISCONNECTED, KXS_CAUSE_PEER_SILENT);
	CHECK_RANGE(now_ms() - spoke, interval + timeout - 20, interval + timeout + slow(700));
}

TEST_F(peer, closing_sends_the_rest_and_then_fin)
{
	void *push = open_socket(XS_PUSH);
	struct peer *peer = meet(variant->dials, push, XS_PULL);

	set_int(push, XS_LINGER, -1);
	put(push, "last words");
	close_socket(push);
	peer_expect_part(peer, "last words", 10, false);
	peer_expect(peer, FIN);
	peer_send(peer, FIN, "", 0);
	link_await_disconnect(peer);
	end_context();
}

TEST_F(peer, fin_is_answered_and_an_unfinished_message_discarded)
{
	void *pull = open_socket(XS_PULL);
	struct peer *peer = meet(variant->dials, pull, XS_PUSH);

	peer_write_part(peer, "whole", 5, false);
	peer_write_part(peer, "unfinished", 10, true);
	peer_send(peer, FIN, "", 0);
	peer_expect(peer, FIN);
	link_await_disconnect(peer);
	await_cause(pull, KXS_EVENT_DISCONNECTED, KXS_CAUSE_CLOSED);
	expect(pull, "whole");
	expect_nothing(pull);
}

TEST_F(peer, an_end_with_no_fin_is_a_lost_connection)
{
	void *pull = open_socket(XS_PULL);
	struct peer *peer = meet(variant->dials, pull, XS_PUSH);

	peer_write_part(peer, "whole", 5, false);
	peer_write(peer, "\x08\0\0\0half", 8);
	link_disconnect(peer);
	await_cause(pull, KXS_EVENT_DISCONNECTED, KXS_CAUSE_CONNECTION_LOST);
	expect(pull, "whole");
	expect_nothing(pull);
}

TEST_F(peer, a_dropped_peer_finds_the_reason_in_fin)
{
	const struct kxs_refusal why = { .code = 9, .retry_ms = 500, .data_len = 3, .data = "bye" };
	void *pull = open_socket(XS_PULL);
	struct peer *peer = meet(variant->dials, pull, XS_PUSH);
	struct record fin;

	CHECK_EQ(kxs_drop_peer(pull, await_event(pull, KXS_EVENT_CONNECTED).peer, &why), 0);
	fin = peer_expect(peer, FIN);
	CHECK_EQ(fin.len, REFUSAL_HEAD + 3);
	CHECK(!memcmp(fin.body, "KXSR\1\3\x0d\0\xf4\1\0\0\x09\0\0\0\7\0\0\0bye", fin.len));
}

static struct peer *meet_with_receipts(bool dials, void *socket, int type)
{
	struct offer offer = offer_of(type);
	struct record hello;

	offer.features = RECEIPTS;
	return greet(dials, socket, offer, "", &hello);
}

TEST_F(peer, what_a_receipt_leaves_out_is_in_doubt)
{
	void *push = open_socket(XS_PUSH);
	struct peer *peer = meet_with_receipts(variant->dials, push, XS_PULL);

	for (int i = 0; i < 3; i++) {
		put(push, "word");
		peer_expect_part(peer, "word", 4, false);
	}
	peer_send(peer, LAST, "\1\0\0\0", 4);
	CHECK_EQ(peer_expect(peer, LAST).len, 4);
	await_cause(push, KXS_EVENT_DISCONNECTED, KXS_CAUSE_CLOSED);
	CHECK_EQ(socket_info(push).in_doubt, 2);
	FAILS(kxs_flush(push, PATIENCE), ECONNRESET);
}

TEST_F(peer, a_receipt_for_more_than_was_sent_breaks_the_protocol)
{
	void *push = open_socket(XS_PUSH);
	struct peer *peer = meet_with_receipts(variant->dials, push, XS_PULL);

	peer_send(peer, CLOSING, "\1\0\0\0", 4);
	await_cause(push, KXS_EVENT_DISCONNECTED, KXS_CAUSE_PROTOCOL);
}

TEST_HARNESS_MAIN
