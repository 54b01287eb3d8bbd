// SPDX-License-Identifier: MIT
/* Each pattern's session is cut at every step of the handshake, and then at random bytes. */
#include "kxs_test.h"
#include "support/relay.h"

enum { CUTS = 24, BATCH = 8 };

/* Each step of the first handshake, each of a later one, and then anywhere. */
static unsigned int plan(unsigned int nth)
{
	if (nth < 2 * HANDSHAKE_STEPS)
		return nth % HANDSHAKE_STEPS;
	return random() % 8 ? HANDSHAKE_STEPS + random() % 60 : random() % HANDSHAKE_STEPS;
}

static size_t random_size(void)
{
	return 8 + random() % (random() % 8 ? 200 : 6000);
}

/* Whatever the cuts, it is all one connection. */
static void expect_number(void *socket, uint32_t number)
{
	static struct { void *socket; uint32_t peer; } seen[2];
	int at = seen[0].socket && seen[0].socket != socket;

	CHECK_EQ(take_numbered(socket), number);
	seen[at].socket = socket;
	seen[at].peer = seen[at].peer ?: kxs_last_peer(socket);
	CHECK_EQ(kxs_last_peer(socket), seen[at].peer);
}

static void put_batch(void *socket, uint32_t round)
{
	for (int i = 0; i < BATCH; i++)
		put_numbered(socket, round * BATCH + i, random_size());
}

static void expect_batch(void *socket, uint32_t round)
{
	for (int i = 0; i < BATCH; i++)
		expect_number(socket, round * BATCH + i);
}

static void one_way(void *from, void *to, uint32_t round)
{
	put_batch(from, round);
	expect_batch(to, round);
}

static void both_ways(void *a, void *b, uint32_t round)
{
	/* A bound PAIR waits for its peer, so the dialler's go first. */
	put_batch(b, round);
	put_batch(a, round);
	expect_batch(a, round);
	expect_batch(b, round);
}

static void publish(void *xpub, void *sub, uint32_t round)
{
	/* It is made once, and must last. */
	if (!round) {
		set_text(sub, XS_SUBSCRIBE, "");
		expect(xpub, "%00%01%00%01");
	}
	one_way(xpub, sub, round);
	FAILS(xs_recv(xpub, NULL, 0, XS_DONTWAIT), EAGAIN);
}

static void ask(void *asker, void *answerer, uint32_t round)
{
	if (!round && get_int(asker, XS_TYPE) == XS_SURVEYOR)
		CHECK_EQ(kxs_wait_peer(asker, PATIENCE), 0);
	put_numbered(asker, round, random_size());
	expect_number(answerer, round);
	put_numbered(answerer, round, random_size());
	expect_number(asker, round);
}

/* The route is the one that was made up for the first connection. */
static void route(void *xreq, void *xrep, uint32_t round)
{
	static char first[KXS_IDENTITY_MAX], name[KXS_IDENTITY_MAX];
	int len;

	put_numbered(xreq, round, random_size());
	len = xs_recv(xrep, name, sizeof(name), 0);
	CHECK(len > 0);
	if (!round)
		memcpy(first, name, len);
	CHECK(!memcmp(first, name, len));
	expect_number(xrep, round);
	for (int i = 0; i < BATCH; i++) {
		CHECK_EQ(xs_send(xrep, first, len, XS_SNDMORE), len);
		put_numbered(xrep, round * BATCH + i, random_size());
	}
	expect_batch(xreq, round);
}

FIXTURE(pattern) {};
FIXTURE_VARIANT(pattern) {
	int first, second;
	void (*round)(void *first, void *second, uint32_t round);
	bool first_binds;
};

FIXTURE_VARIANT_ADD(pattern, push_dials) { XS_PUSH, XS_PULL, one_way, false };
FIXTURE_VARIANT_ADD(pattern, push_binds) { XS_PUSH, XS_PULL, one_way, true };
FIXTURE_VARIANT_ADD(pattern, pair) { XS_PAIR, XS_PAIR, both_ways, true };
FIXTURE_VARIANT_ADD(pattern, pub_binds) { XS_XPUB, XS_SUB, publish, true };
FIXTURE_VARIANT_ADD(pattern, pub_dials) { XS_XPUB, XS_SUB, publish, false };
FIXTURE_VARIANT_ADD(pattern, req_dials) { XS_REQ, XS_REP, ask, false };
FIXTURE_VARIANT_ADD(pattern, req_binds) { XS_REQ, XS_REP, ask, true };
FIXTURE_VARIANT_ADD(pattern, xrep_binds) { XS_XREQ, XS_XREP, route, false };
FIXTURE_VARIANT_ADD(pattern, survey) { XS_SURVEYOR, XS_RESPONDENT, ask, true };
FIXTURE_SETUP(pattern) {}
FIXTURE_TEARDOWN(pattern) {}

TEST_F(pattern, every_message_arrives_once_and_in_order)
{
	void *first = with_session(open_socket(variant->first));
	void *second = with_session(open_socket(variant->second));
	int port = fresh_port();
	struct relay *relay;

	seed_random(variant->first * 2 + variant->first_binds);
	relay = relay_start(port, plan);
	set_int(first, KXS_REQ_RESET, 1);
	bind_to(variant->first_binds ? first : second, rdma_endpoint(NULL, port));
	connect_to(variant->first_binds ? second : first, relay->endpoint);
	for (uint32_t round = 0; relay->cuts < CUTS; round++)
		variant->round(first, second, round);
	CHECK_EQ(kxs_flush(first, PATIENCE), 0);
	CHECK_EQ(kxs_flush(second, PATIENCE), 0);
	CHECK_EQ(socket_info(first).traffic.dropped + socket_info(second).traffic.dropped, 0);
	CHECK_EQ(socket_info(first).traffic.sent, socket_info(second).traffic.received);
	CHECK_EQ(socket_info(second).traffic.sent, socket_info(first).traffic.received);
}

TEST(gaps_are_told_once_and_in_their_place)
{
	void *pub = with_session(open_socket(XS_PUB)), *sub = with_session(open_socket(XS_SUB));
	uint32_t sent = 0, next = 0, received = 0;
	int port = fresh_port();
	struct relay *relay;

	seed_random(99);
	relay = relay_start(port, plan);
	set_int(pub, XS_SNDHWM, 5);
	set_int(sub, XS_RCVHWM, 0);
	set_int(sub, KXS_GAP_EVENTS, 1);
	set_int(sub, KXS_EVENT_QUEUE, 65536);
	bind_to(pub, rdma_endpoint(NULL, port));
	connect_to(sub, relay->endpoint);
	subscribe_at(pub, sub, "");
	for (; relay->cuts < CUTS; sent += 30) {
		put_sequence(pub, sent, sent + 30, 400);
		sleep_ms(20);
	}
	CHECK_EQ(kxs_flush(pub, PATIENCE), 0);
	CHECK(socket_info(pub).traffic.dropped);
	while (next < sent) {
		struct kxs_event gap = { .position = socket_info(pub).traffic.sent };

		if (next - received < socket_info(pub).traffic.dropped)
			gap = await_event(sub, KXS_EVENT_GAP);
		for (; received < gap.position; received++)
			CHECK_EQ(take_numbered(sub), next++);
		next += gap.missed;
	}
	CHECK_EQ(next, sent);
}

TEST_HARNESS_MAIN
