// SPDX-License-Identifier: MIT
/* What a listener with keys makes of each dialler's handshake. */
#include <sodium.h>

#include "kxs_test.h"
#include "support/keyed.h"

static const struct noise_pair low_order[] = { {}, { .public = { 1 } } };

FIXTURE(listener) {
	struct keyed ends;
	void *pair;
};

FIXTURE_SETUP(listener)
{
	self->ends = keyed_open(XS_PAIR, XS_PAIR);
	self->pair = self->ends.socket;
	set_text(self->pair, XS_IDENTITY, "listener");
	keyed_bind(&self->ends);
}

/* No dialler has got in, and a good one still can. */
FIXTURE_TEARDOWN(listener)
{
	expect_nothing(self->pair);
	CHECK_EQ(socket_info(self->pair).peers, 0);
	check_both_ways(self->pair, keyed_join(&self->ends));
}

static void expect_unsealed_refusal(void *socket, struct peer *peer)
{
	peer_send_handshake(peer, NULL);
	refusal_in(peer_await_answer(peer), KXS_CAUSE_WRONG_SERVER_KEY);
	await_cause(socket, KXS_EVENT_REFUSED, KXS_CAUSE_WRONG_SERVER_KEY);
	link_close(peer);
}

static void expect_tampering(void *socket, struct peer *peer)
{
	struct kxs_event event = await_cause(socket, KXS_EVENT_DISCONNECTED, KXS_CAUSE_TAMPERED);

	CHECK(sodium_is_zero(event.key, sizeof(event.key)));
	peer_expect_hang_up(peer);
}

static struct refusal sealed_refusal(struct keyed *ends, struct proof proof, enum kxs_cause cause)
{
	struct peer *peer = keyed_meet(ends);
	struct refusal refusal = refusal_in(peer_prove(peer, proof), cause);
	struct kxs_event event = await_cause(ends->socket, KXS_EVENT_REFUSED, cause);

	CHECK(!memcmp(event.key, ends->peer_key.public, NOISE_KEY));
	link_close(peer);
	return refusal;
}

TEST_F(listener, an_offer_without_keys_or_with_a_token_is_rejected)
{
	struct offer offer = offer_of(XS_PAIR);
	struct peer *peer;

	CHECK(!link_dial(&peer, self->ends.port, &offer, sizeof(offer)));
	CHECK_EQ(peer->heard.refusal.cause, 26);
	await_cause(self->pair, KXS_EVENT_REFUSED, KXS_CAUSE_NO_KEYS);

	offer.features = KEYS;
	offer.token_len = 1;
	CHECK(!link_dial(&peer, self->ends.port, &offer, sizeof(offer)));
	CHECK_EQ(peer->heard.refusal.cause, KXS_CAUSE_PROTOCOL);
}

TEST(a_listener_without_keys_rejects_an_offer_with_them)
{
	struct offer offer = offer_of(XS_PAIR);
	int port = fresh_port();
	void *pair = listen_at(XS_PAIR, rdma_endpoint(NULL, port));
	struct peer *peer;

	offer.features = KEYS;
	CHECK(!link_dial(&peer, port, &offer, sizeof(offer)));
	CHECK_EQ(peer->heard.refusal.cause, 26);
	await_cause(pair, KXS_EVENT_REFUSED, KXS_CAUSE_NO_KEYS);
}

TEST_F(listener, a_plain_record_in_place_of_the_proof_gets_no_answer)
{
	static const struct packet plain[] = {
		{ { HELLO }, 8 }, { { DATA, [8] = 1, [12] = 'x' }, 16 }, { { CREDIT }, 8 },
		{ { PING, 0, 1, 0, 0, 2 }, 8 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(plain); i++) {
		struct peer *peer = keyed_meet(&self->ends);

		peer_exchange(peer);
		link_send(peer, plain[i].bytes, plain[i].len);
		await_cause(self->pair, KXS_EVENT_REFUSED, KXS_CAUSE_PROTOCOL);
		peer_expect_hang_up(peer);
	}
}

TEST_F(listener, another_listeners_key_is_refused)
{
	struct noise_pair other = noise_new_pair();

	expect_unsealed_refusal(self->pair, peer_dial_keys(self->ends.port, self->ends.offer,
							   &self->ends.peer_key, other.public));
}

/* The dialler's view of one byte differs, as if that had been changed on its way. */
TEST_F(listener, a_changed_offer_or_accept_is_refused)
{
	static const size_t places[] = {
		5, 8, 23, ACCEPT_LEN + 6, ACCEPT_LEN + 8, ACCEPT_LEN + 23
	};
	struct keyed *ends = &self->ends;

	ends->offer.features = KEYS;
	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		struct peer *peer = keyed_meet(ends);
		uint8_t prologue[2 * ACCEPT_LEN];

		memcpy(mempcpy(prologue, &ends->offer, ACCEPT_LEN), &peer->heard, ACCEPT_LEN);
		prologue[places[i]] ^= 0x08;
		noise_start(&peer->noise, &ends->peer_key, ends->socket_key.public, prologue,
			    sizeof(prologue));
		expect_unsealed_refusal(self->pair, peer);
	}
}

TEST_F(listener, a_key_of_low_order_is_refused)
{
	const struct proof proof = proof_of("", "", 0);

	for (size_t i = 0; i < ARRAY_SIZE(low_order); i++) {
		struct peer *peer = keyed_meet(&self->ends);

		peer->noise.e = low_order[i];
		expect_unsealed_refusal(self->pair, peer);

		peer = keyed_meet(&self->ends);
		peer->noise.s = low_order[i];
		peer_exchange(peer);
		peer_send_handshake(peer, &proof);
		expect_tampering(self->pair, peer);
	}
}

TEST_F(listener, an_allowed_key_without_its_secret_proves_nothing)
{
	const struct proof proof = proof_of("", "", 0);
	struct peer *peer = keyed_meet(&self->ends);

	allow_only_peer_key(&self->ends);
	peer->noise.s.secret[5] ^= 1;
	peer_exchange(peer);
	peer_send_handshake(peer, &proof);
	expect_tampering(self->pair, peer);
}

TEST_F(listener, a_recorded_handshake_gains_nothing)
{
	const struct proof proof = proof_of("", "", 0);
	struct peer *peer = keyed_meet(&self->ends);
	struct packet first, second, third, data;

	first = peer_pack_handshake(peer, NULL);
	link_send(peer, first.bytes, first.len);
	peer_expect_handshake(peer);
	second = peer->last;
	third = peer_pack_handshake(peer, &proof);
	link_send(peer, third.bytes, third.len);
	peer_expect(peer, HELLO);
	data = peer_pack(peer, DATA, "\3\0\0\0pay", 8);
	link_send(peer, data.bytes, data.len);
	expect(self->pair, "pay");
	link_disconnect(peer);
	await_event(self->pair, KXS_EVENT_DISCONNECTED);

	peer = keyed_meet(&self->ends);
	link_send(peer, first.bytes, first.len);
	CHECK_EQ(peer_await_answer(peer).head.type, HANDSHAKE);
	CHECK(memcmp(peer->last.bytes, second.bytes, second.len));
	link_send(peer, third.bytes, third.len);
	expect_tampering(self->pair, peer);
}

TEST_F(listener, refusals_after_the_handshake_are_sealed_and_keep_their_words)
{
	const struct kxs_refusal no = { .code = 503, .retry_ms = 7, .data_len = 2, .data = "no" };
	const struct proof plain = proof_of("", "", 0);
	struct keyed other = self->ends;
	struct refusal refusal;

	refuse_all(self->pair, no);
	refusal = sealed_refusal(&self->ends, plain, KXS_CAUSE_APPLICATION);
	CHECK(!memcmp(&refusal, "KXSR\1\2\1\0\7\0\0\0\xf7\1\0\0\0\0\0\0no", 22));

	/* Whoever lacks the key or the token does not learn them. */
	allow_only_peer_key(&self->ends);
	other.peer_key = noise_new_pair();
	CHECK_EQ(sealed_refusal(&other, plain, KXS_CAUSE_KEY_DENIED).data_len, 0);
	set_text(self->pair, KXS_REQUIRE_TOKEN, "token");
	CHECK_EQ(sealed_refusal(&self->ends, plain, KXS_CAUSE_BAD_TOKEN).data_len, 0);
	sealed_refusal(&self->ends, proof_of("token", "", 0), KXS_CAUSE_APPLICATION);
	set_text(self->pair, KXS_REQUIRE_TOKEN, "");
	set_text(self->pair, KXS_REFUSE, "");

	other = self->ends;
	other.offer.type = XS_PUSH;
	CHECK_EQ(sealed_refusal(&other, plain, KXS_CAUSE_WRONG_TYPE).retry_ms, KXS_RETRY_NEVER);
	sealed_refusal(&self->ends, (struct proof){ .token_len = 33 }, KXS_CAUSE_PROTOCOL);
}

TEST_F(listener, nothing_is_taken_from_a_dialler_that_awaits_the_programs_word)
{
	const struct proof proof = proof_of("token", "", 0);
	struct peer *peer = keyed_meet(&self->ends);
	struct kxs_event request;

	set_int(self->pair, KXS_ASK, 1);
	peer_exchange(peer);
	peer_send_handshake(peer, &proof);
	request = await_event(self->pair, KXS_EVENT_REQUEST);
	CHECK(!memcmp(request.key, self->ends.peer_key.public, NOISE_KEY));
	CHECK(request.data_len == 5 && !memcmp(request.data, "token", 5));
	peer_write_part(peer, "too soon", 8, false);
	await_cause(self->pair, KXS_EVENT_REFUSED, KXS_CAUSE_PROTOCOL);
	link_close(peer);
	set_int(self->pair, KXS_ASK, 0);
}

TEST_HARNESS_MAIN
