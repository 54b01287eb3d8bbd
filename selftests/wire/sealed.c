// SPDX-License-Identifier: MIT
/* Sealed records: sound ones pass, and any other ends its link and delivers nothing. */
#include "kxs_test.h"
#include "support/keyed.h"

FIXTURE(sealed) {
	struct keyed ends;
	struct peer *peer;
};

FIXTURE_VARIANT(sealed) { void (*start)(struct keyed *ends); };
FIXTURE_VARIANT_ADD(sealed, at_a_listener) { keyed_bind };
FIXTURE_VARIANT_ADD(sealed, at_a_dialler) { keyed_connect };

FIXTURE_SETUP(sealed)
{
	self->ends = keyed_open(XS_PAIR, XS_PAIR);
	variant->start(&self->ends);
	self->peer = keyed_join(&self->ends);
}

FIXTURE_TEARDOWN(sealed) {}

/* A record with one whole message. */
static struct packet next_message(struct peer *peer)
{
	return peer_pack(peer, DATA, "\4\0\0\0text", 8);
}

static void deliver(struct keyed *ends, struct peer *peer, struct packet packet)
{
	CHECK(link_send(peer, packet.bytes, packet.len));
	expect(ends->socket, "text");
}

/* Returns the next connection, which shows that the socket still works. */
static struct peer *expect_tampering(struct keyed *ends, struct peer *peer, struct packet packet)
{
	link_post(peer, packet.bytes, packet.len);
	await_cause(ends->socket, KXS_EVENT_DISCONNECTED, KXS_CAUSE_TAMPERED);
	expect_nothing(ends->socket);
	link_await_disconnect(peer);
	link_close(peer);
	return keyed_join(ends);
}

TEST_F(sealed, messages_of_many_records_pass_each_way)
{
	static char large[600 * KIB], small[5000];

	fill_pattern(large, sizeof(large), 1);
	peer_write_part(self->peer, large, sizeof(large), false);
	memset(large, 0, sizeof(large));
	CHECK_EQ(xs_recv(self->ends.socket, large, sizeof(large), 0), sizeof(large));
	check_pattern(large, sizeof(large), 1);

	fill_pattern(small, sizeof(small), 2);
	CHECK_EQ(xs_send(self->ends.socket, small, sizeof(small), 0), sizeof(small));
	peer_expect_part(self->peer, small, sizeof(small), false);
}

TEST_F(sealed, a_changed_header_body_or_tag)
{
	static const size_t places[] = { 0, 2, 12, 31 };

	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		struct packet packet = next_message(self->peer);

		CHECK_EQ(packet.len, 32);
		packet.bytes[places[i]] ^= 1;
		self->peer = expect_tampering(&self->ends, self->peer, packet);
	}
}

TEST_F(sealed, a_cut_off_or_lengthened_record)
{
	static const size_t lengths[] = { 0, NOISE_TAG - 1, NOISE_TAG, 31, 36 };

	for (size_t i = 0; i < ARRAY_SIZE(lengths); i++) {
		struct packet packet = next_message(self->peer);

		packet.len = lengths[i];
		self->peer = expect_tampering(&self->ends, self->peer, packet);
	}
}

TEST_F(sealed, a_replayed_record)
{
	struct packet packet = next_message(self->peer);

	deliver(&self->ends, self->peer, packet);
	expect_tampering(&self->ends, self->peer, packet);
}

TEST_F(sealed, two_records_in_the_wrong_order)
{
	struct packet first = next_message(self->peer), second = next_message(self->peer);

	link_send(self->peer, second.bytes, second.len);
	expect_tampering(&self->ends, self->peer, first);
}

TEST_F(sealed, a_record_sent_back_to_its_sender)
{
	struct noise *noise = &self->peer->noise;

	/* It has the very number that the socket expects next. */
	while (noise->receive.count <= noise->send.count) {
		put(self->ends.socket, "text");
		peer_expect_part(self->peer, "text", 4, false);
	}
	while (noise->send.count < noise->receive.count - 1)
		peer_send(self->peer, CREDIT, "", 0);
	expect_tampering(&self->ends, self->peer, self->peer->last);
}

TEST_F(sealed, an_unsealed_message_or_goodbye)
{
	const struct packet data = { { DATA, [8] = 4, [12] = 't', 'e', 'x', 't' }, 16 };

	self->peer = expect_tampering(&self->ends, self->peer, data);
	expect_tampering(&self->ends, self->peer, (struct packet){ { FIN }, 8 });
}

TEST_F(sealed, a_message_whose_end_is_changed_is_not_delivered_in_part)
{
	struct packet end;

	peer_write_part(self->peer, "start", 5, true);
	end = next_message(self->peer);
	end.bytes[12] ^= 1;
	self->peer = expect_tampering(&self->ends, self->peer, end);
	deliver(&self->ends, self->peer, next_message(self->peer));
}

TEST_F(sealed, only_a_sealed_fin_is_a_clean_end)
{
	peer_send(self->peer, FIN, "", 0);
	await_cause(self->ends.socket, KXS_EVENT_DISCONNECTED, KXS_CAUSE_CLOSED);
	link_close(self->peer);

	link_disconnect(keyed_join(&self->ends));
	await_cause(self->ends.socket, KXS_EVENT_DISCONNECTED, KXS_CAUSE_CONNECTION_LOST);
}

TEST_F(sealed, each_link_has_fresh_keys)
{
	const struct noise old = self->peer->noise;
	struct packet recorded = next_message(self->peer);
	struct peer *peer;

	link_disconnect(self->peer);
	await_event(self->ends.socket, KXS_EVENT_DISCONNECTED);
	/* All that the peer brings is as before. */
	peer = keyed_meet(&self->ends);
	peer->noise.e = old.e;
	keyed_greet(&self->ends, peer);

	CHECK(memcmp(peer->noise.re, old.re, NOISE_KEY));
	CHECK(memcmp(peer->noise.receive.key, old.receive.key, NOISE_KEY));
	CHECK_EQ(peer->noise.send.count, old.send.count);
	expect_tampering(&self->ends, peer, recorded);
}

TEST_HARNESS_MAIN
