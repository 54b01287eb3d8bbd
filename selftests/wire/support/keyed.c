// SPDX-License-Identifier: MIT
#include <string.h>

#include "check.h"
#include "events.h"
#include "keyed.h"
#include "messages.h"
#include "sockets.h"

static void set_key(void *socket, int option, const uint8_t *key)
{
	CHECK_EQ(xs_setsockopt(socket, option, key, NOISE_KEY), 0);
}

struct keyed keyed_open(int socket_type, int peer_type)
{
	struct keyed keyed = {
		.socket = open_socket(socket_type), .port = fresh_port(),
		.socket_key = noise_new_pair(), .peer_key = noise_new_pair(),
		.offer = offer_of(peer_type),
	};

	set_key(keyed.socket, KXS_SECRET_KEY, keyed.socket_key.secret);
	/* The peer answers only while it waits for something. */
	set_int(keyed.socket, KXS_HEARTBEAT_IVL, 0);
	return keyed;
}

void keyed_bind(struct keyed *keyed)
{
	bind_to(keyed->socket, rdma_endpoint(NULL, keyed->port));
}

void keyed_connect(struct keyed *keyed)
{
	keyed->listener = link_listen(keyed->port);
	set_key(keyed->socket, KXS_SERVER_KEY, keyed->peer_key.public);
	connect_to(keyed->socket, rdma_endpoint(NULL, keyed->port));
}

void allow_only_peer_key(struct keyed *keyed)
{
	set_key(keyed->socket, KXS_ALLOW_KEYS, keyed->peer_key.public);
}

struct peer *keyed_meet(struct keyed *keyed)
{
	if (keyed->listener)
		return peer_accept_keys(keyed->listener, keyed->offer, &keyed->peer_key);
	return peer_dial_keys(keyed->port, keyed->offer, &keyed->peer_key,
			      keyed->socket_key.public);
}

struct peer *keyed_greet(struct keyed *keyed, struct peer *peer)
{
	struct kxs_event event;

	if (keyed->listener) {
		peer_take_proof(peer);
		CHECK(!memcmp(peer->noise.rs, keyed->socket_key.public, NOISE_KEY));
		peer_send(peer, HELLO, "", 0);
	} else {
		CHECK_EQ(peer_prove(peer, proof_of("", "", 0)).head.type, HELLO);
	}
	event = await_event(keyed->socket, KXS_EVENT_CONNECTED);
	CHECK(!memcmp(event.key, keyed->peer_key.public, NOISE_KEY));
	return peer;
}

struct peer *keyed_join(struct keyed *keyed)
{
	return keyed_greet(keyed, keyed_meet(keyed));
}

void check_both_ways(void *socket, struct peer *peer)
{
	peer_write_part(peer, "there", 5, false);
	expect(socket, "there");
	put(socket, "back");
	peer_expect_part(peer, "back", 4, false);
}

struct refusal refusal_in(struct record record, enum kxs_cause cause)
{
	struct refusal refusal;

	CHECK(record.head.type == FIN || record.head.type == LAST);
	memcpy(&refusal, record.body + (record.head.type == LAST ? 4 : 0), sizeof(refusal));
	CHECK(record.len >= REFUSAL_HEAD && !memcmp(refusal.magic, "KXSR", 4));
	CHECK_EQ(refusal.cause, cause);
	return refusal;
}
