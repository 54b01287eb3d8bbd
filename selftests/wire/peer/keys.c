// SPDX-License-Identifier: MIT
#include <string.h>

#include "check.h"
#include "peer.h"

#define PROOF_HEAD offsetof(struct proof, greeting)

static void start(struct peer *peer, const struct offer *request, const struct offer *accept,
		  const struct noise_pair *own, const uint8_t *listener_key)
{
	char prologue[2 * ACCEPT_LEN];

	CHECK(peer->heard.offer.features & KEYS);
	memcpy(mempcpy(prologue, request, ACCEPT_LEN), accept, ACCEPT_LEN);
	noise_start(&peer->noise, own, listener_key, prologue, sizeof(prologue));
	peer->has_keys = true;
}

struct peer *peer_dial_keys(int port, struct offer offer, const struct noise_pair *own,
			    const uint8_t *listener_key)
{
	struct peer *peer;

	offer.features |= KEYS;
	peer = peer_dial(port, offer);
	start(peer, &offer, &peer->heard.offer, own, listener_key);
	return peer;
}

struct peer *peer_accept_keys(struct rdma_cm_id *listener, struct offer offer,
			      const struct noise_pair *own)
{
	struct peer *peer;

	offer.features |= KEYS;
	peer = peer_accept(listener, offer);
	start(peer, &peer->heard.offer, &offer, own, NULL);
	return peer;
}

struct proof proof_of(const char *token, const void *greeting, size_t len)
{
	struct proof proof = { .token_len = strlen(token), .len = len };

	memcpy(proof.token, token, proof.token_len);
	memcpy(proof.greeting, greeting, len);
	return proof;
}

struct packet peer_pack_handshake(struct peer *peer, const struct proof *proof)
{
	uint8_t message[PEER_BUFFER_SIZE];
	int len = noise_write(&peer->noise, proof, proof ? PROOF_HEAD + proof->len : 0, message);

	return peer_pack(peer, HANDSHAKE, message, len);
}

void peer_send_handshake(struct peer *peer, const struct proof *proof)
{
	struct packet packet = peer_pack_handshake(peer, proof);

	/* A message that is refused may end the connection before its send completes. */
	link_send(peer, packet.bytes, packet.len);
}

struct proof peer_expect_handshake(struct peer *peer)
{
	struct proof proof = {};
	struct record record;
	int len;

	if (peer->noise.initiator) {
		record = peer_await_answer(peer);
	} else {
		do
			CHECK(peer_receive(peer, &record, PATIENCE));
		while (record.head.type == PING);
	}
	CHECK_EQ(record.head.type, HANDSHAKE);
	CHECK(record.len <= NOISE_KEY + 2 * NOISE_TAG + PROOF_HEAD + sizeof(proof.greeting));
	len = noise_read(&peer->noise, record.body, record.len, &proof);
	if (noise_is_done(&peer->noise)) {
		CHECK(len >= (int)PROOF_HEAD);
		proof.len = len - PROOF_HEAD;
	} else {
		CHECK_EQ(len, 0);
	}
	return proof;
}

void peer_exchange(struct peer *peer)
{
	if (peer->noise.initiator)
		peer_send_handshake(peer, NULL);
	peer_expect_handshake(peer);
	if (!peer->noise.initiator)
		peer_send_handshake(peer, NULL);
}

struct record peer_prove(struct peer *peer, struct proof proof)
{
	struct record record;

	peer_exchange(peer);
	peer_send_handshake(peer, &proof);
	CHECK(peer_receive(peer, &record, PATIENCE));
	return record;
}

struct proof peer_take_proof(struct peer *peer)
{
	peer_exchange(peer);
	return peer_expect_handshake(peer);
}

void peer_expect_hang_up(struct peer *peer)
{
	struct record record;
	int len;

	link_await_disconnect(peer);
	while ((len = link_try_receive(peer, &record, 0)) >= 0)
		CHECK(len == sizeof(record.head) && record.head.type == PING);
}
