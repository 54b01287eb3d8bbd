// SPDX-License-Identifier: MIT
/* What a dialler with keys tells, and believes, before and after its listener is proven. */
#include <sodium.h>

#include "kxs_test.h"
#include "support/keyed.h"

#define TOKEN "open sesame"
#define IDENTITY "the dialler"

enum { LONGEST_WAIT_MS = 5000 };

/* It has a token, an identity and a message to give away. */
FIXTURE(dialler) {
	struct keyed ends;
	void *pair;
};

FIXTURE_SETUP(dialler)
{
	self->ends = keyed_open(XS_PAIR, XS_PAIR);
	self->pair = with_session(self->ends.socket);
	set_text(self->pair, KXS_TOKEN, TOKEN);
	set_text(self->pair, XS_IDENTITY, IDENTITY);
	keyed_connect(&self->ends);
	put(self->pair, "secret");
}

FIXTURE_TEARDOWN(dialler) {}

static void check_real_listener_gets_all(struct keyed *ends)
{
	struct peer *peer = keyed_meet(ends);
	struct proof proof = peer_take_proof(peer), wanted;

	wanted = proof_of(TOKEN, IDENTITY, strlen(IDENTITY));
	CHECK_EQ(proof.len, wanted.len);
	CHECK(!memcmp(&proof, &wanted, offsetof(struct proof, greeting) + proof.len));
	peer_send(peer, HELLO, "", 0);
	peer_expect_part(peer, "secret", 6, false);
}

static struct refusal refusal_of(uint16_t cause, uint32_t retry_ms)
{
	return (struct refusal){
		.magic = { 'K', 'X', 'S', 'R' }, .version = 1, .cause = cause, .retry_ms = retry_ms,
		.code = 42, .type = XS_PAIR, .data_len = 7, .data = "go away",
	};
}

static struct kxs_reason expect_unproven(void *socket, enum kxs_cause cause)
{
	struct kxs_reason reason = await_cause(socket, KXS_EVENT_REFUSED, cause).reason;

	CHECK(reason.flags & KXS_REASON_UNPROVEN);
	CHECK_RANGE(await_event(socket, KXS_EVENT_RETRYING).delay_ms, 0, LONGEST_WAIT_MS);
	return reason;
}

static void check_words(struct kxs_reason reason)
{
	CHECK(reason.flags & KXS_REASON_REMOTE);
	CHECK(reason.code == 42 && reason.data_len == 7 && !memcmp(reason.data, "go away", 7));
}

static void expect_tampering(void *socket, struct peer *peer)
{
	await_cause(socket, KXS_EVENT_RETRYING, KXS_CAUSE_TAMPERED);
	peer_expect_hang_up(peer);
}

TEST_F(dialler, a_listener_without_keys_is_told_nothing)
{
	struct peer *peer = peer_accept(self->ends.listener, offer_of(XS_PAIR));
	const struct offer *offer = &peer->heard.offer;

	CHECK_EQ(offer->features & (KEYS | SESSIONS), KEYS | SESSIONS);
	CHECK(!offer->handle && !offer->token_len);
	CHECK(sodium_is_zero((const uint8_t *)offer->token, sizeof(offer->token)));
	expect_unproven(self->pair, KXS_CAUSE_NO_KEYS);
	peer_expect_hang_up(peer);
	check_real_listener_gets_all(&self->ends);
}

TEST_F(dialler, nor_is_one_that_claims_keys_and_sends_a_plain_hello)
{
	const struct record_head hello = { .type = HELLO };
	struct peer *peer = keyed_meet(&self->ends);

	peer_expect_handshake(peer);
	link_send(peer, &hello, sizeof(hello));
	await_cause(self->pair, KXS_EVENT_RETRYING, KXS_CAUSE_PROTOCOL);
	peer_expect_hang_up(peer);
	check_real_listener_gets_all(&self->ends);
}

TEST_F(dialler, nor_is_one_with_another_secret)
{
	struct peer *peer = keyed_meet(&self->ends);
	struct record first;

	peer->noise.s.secret[5] ^= 1;
	CHECK(peer_receive(peer, &first, PATIENCE));
	CHECK_EQ(first.len, 48);
	CHECK_EQ(noise_read(&peer->noise, first.body, first.len, NULL), -1);
	peer_send_handshake(peer, NULL);
	expect_tampering(self->pair, peer);
	check_real_listener_gets_all(&self->ends);
}

TEST_F(dialler, nor_is_one_with_a_key_of_low_order)
{
	struct peer *peer = keyed_meet(&self->ends);

	peer->noise.e = (struct noise_pair){ .public = { 1 } };
	peer_exchange(peer);
	expect_tampering(self->pair, peer);
	check_real_listener_gets_all(&self->ends);
}

TEST_F(dialler, nor_is_one_that_replays_the_real_listener)
{
	struct peer *peer = keyed_meet(&self->ends);
	struct packet recorded;

	peer_expect_handshake(peer);
	recorded = peer_pack_handshake(peer, NULL);
	link_send(peer, recorded.bytes, recorded.len);
	peer_expect_handshake(peer);
	link_close(peer);
	await_event(self->pair, KXS_EVENT_RETRYING);

	peer = keyed_meet(&self->ends);
	peer_expect_handshake(peer);
	link_send(peer, recorded.bytes, recorded.len);
	expect_tampering(self->pair, peer);
	check_real_listener_gets_all(&self->ends);
}

TEST_F(dialler, a_forged_reject_cannot_stop_it)
{
	struct refusal never = refusal_of(KXS_CAUSE_APPLICATION, KXS_RETRY_NEVER);

	link_reject(link_await_request(self->ends.listener), &never, sizeof(never));
	check_words(expect_unproven(self->pair, KXS_CAUSE_APPLICATION));
	link_reject(link_await_request(self->ends.listener), "foreign", 7);
	expect_unproven(self->pair, KXS_CAUSE_FOREIGN);
	check_real_listener_gets_all(&self->ends);
}

TEST_F(dialler, nor_can_an_unsealed_fin)
{
	struct refusal never = refusal_of(KXS_CAUSE_WRONG_SERVER_KEY, KXS_RETRY_NEVER);
	struct peer *peer = keyed_meet(&self->ends);

	peer_expect_handshake(peer);
	peer_send(peer, FIN, &never, sizeof(never));
	check_words(expect_unproven(self->pair, KXS_CAUSE_WRONG_SERVER_KEY));
	peer_expect_hang_up(peer);
	check_real_listener_gets_all(&self->ends);
}

TEST_F(dialler, nor_can_one_that_takes_the_place_of_a_sealed_answer)
{
	struct refusal never = refusal_of(KXS_CAUSE_KEY_DENIED, KXS_RETRY_NEVER);
	struct packet fin = { { FIN }, sizeof(struct record_head) + sizeof(never) };
	struct peer *peer = keyed_meet(&self->ends);

	peer_take_proof(peer);
	memcpy(fin.bytes + sizeof(struct record_head), &never, sizeof(never));
	link_send(peer, fin.bytes, fin.len);
	expect_tampering(self->pair, peer);
	check_real_listener_gets_all(&self->ends);
}

TEST_F(dialler, nor_can_an_accept_of_the_wrong_type)
{
	struct keyed forger = self->ends;
	struct peer *peer;

	forger.offer.type = XS_PUB;
	peer = keyed_meet(&forger);
	peer_expect_handshake(peer);
	link_close(peer);
	check_real_listener_gets_all(&self->ends);
}

TEST_F(dialler, forged_advice_delays_it_only_briefly)
{
	struct refusal hour = refusal_of(KXS_CAUSE_BUSY, 3600 * 1000);

	link_reject(link_await_request(self->ends.listener), &hour, sizeof(hour));
	check_words(expect_unproven(self->pair, KXS_CAUSE_BUSY));
}

TEST_F(dialler, a_sealed_refusal_is_proven_and_obeyed)
{
	struct refusal never = refusal_of(KXS_CAUSE_APPLICATION, KXS_RETRY_NEVER);
	struct peer *peer = keyed_meet(&self->ends);
	struct kxs_reason reason;

	peer_take_proof(peer);
	peer_send(peer, FIN, &never, sizeof(never));
	reason = await_cause(self->pair, KXS_EVENT_REFUSED, KXS_CAUSE_APPLICATION).reason;
	check_words(reason);
	CHECK_EQ(reason.flags, KXS_REASON_REMOTE);
	expect_no_event(self->pair, KXS_EVENT_RETRYING);
	CHECK_EQ(endpoint_info(self->pair, 1).state, KXS_ENDPOINT_REFUSED);
}

TEST_HARNESS_MAIN
