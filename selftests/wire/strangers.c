// SPDX-License-Identifier: MIT
/* A dialler that has proved no key holds no place or name, and starves nobody. */
#include <stdatomic.h>

#include "kxs_test.h"
#include "limited.h"
#include "support/keyed.h"

enum { FLOODERS = 4, HANDSHAKES = 100 };

/* One that has only connected, and one that has had the listener's answer. */
static struct peer *add_strangers(struct keyed *ends)
{
	struct peer *peer;

	keyed_meet(ends);
	peer = keyed_meet(ends);
	peer_exchange(peer);
	return peer;
}

static void check_place_is_free(struct keyed *ends, enum kxs_cause full)
{
	const struct proof proof = proof_of("", "", 0);
	struct peer *slow_one = add_strangers(ends);
	struct record answer;

	CHECK_EQ(socket_info(ends->socket).peers, 0);
	keyed_join(ends);
	peer_send_handshake(slow_one, &proof);
	CHECK(peer_receive(slow_one, &answer, PATIENCE));
	refusal_in(answer, full);
	CHECK_EQ(socket_info(ends->socket).peers, 1);
}

TEST(strangers_do_not_take_a_pair)
{
	struct keyed ends = keyed_open(XS_PAIR, XS_PAIR);

	keyed_bind(&ends);
	check_place_is_free(&ends, KXS_CAUSE_PAIR_TAKEN);
}

TEST(strangers_do_not_count_as_peers)
{
	struct keyed ends = keyed_open(XS_PULL, XS_PUSH);

	set_int(ends.socket, KXS_MAX_PEERS, 1);
	keyed_bind(&ends);
	check_place_is_free(&ends, KXS_CAUSE_PEER_LIMIT);
}

TEST(a_name_is_neither_held_nor_taken_over_without_the_key)
{
	const struct proof named = proof_of("", "name", 4);
	struct keyed ends = keyed_open(XS_XREP, XS_XREQ), stranger = ends;
	struct peer *owner, *forger;

	stranger.peer_key = noise_new_pair();
	allow_only_peer_key(&ends);
	keyed_bind(&ends);
	refusal_in(peer_prove(keyed_meet(&stranger), named), KXS_CAUSE_KEY_DENIED);
	owner = keyed_meet(&ends);
	CHECK_EQ(peer_prove(owner, named).head.type, HELLO);

	set_int(ends.socket, KXS_HANDOVER, 1);
	refusal_in(peer_prove(keyed_meet(&stranger), named), KXS_CAUSE_KEY_DENIED);
	forger = keyed_meet(&ends);
	forger->noise.s.secret[5] ^= 1;
	peer_exchange(forger);
	peer_send_handshake(forger, &named);
	peer_expect_hang_up(forger);

	put(ends.socket, "name|yours");
	peer_expect_part(owner, "yours", 5, false);
}

TEST(a_stranger_that_stalls_is_timed_out)
{
	struct keyed ends = keyed_open(XS_PULL, XS_PUSH);

	set_int(ends.socket, KXS_CONNECT_TIMEOUT, slow(500));
	keyed_bind(&ends);
	peer_expect_hang_up(add_strangers(&ends));
	await_cause(ends.socket, KXS_EVENT_DISCONNECTED, KXS_CAUSE_TIMEOUT);
}

TEST_F(limited, strangers_are_bounded_and_their_room_comes_back)
{
	struct keyed ends = keyed_open(XS_PAIR, XS_PAIR);
	struct peer *served, *strangers[2], *late;

	set_parameter("max_pending_requests", ARRAY_SIZE(strangers));
	keyed_bind(&ends);
	served = keyed_join(&ends);
	for (size_t i = 0; i < ARRAY_SIZE(strangers); i++) {
		strangers[i] = keyed_meet(&ends);
		peer_exchange(strangers[i]);
	}
	ends.offer.features = KEYS;
	CHECK(!link_dial(&late, ends.port, &ends.offer, sizeof(ends.offer)));
	CHECK_EQ(late->heard.refusal.cause, KXS_CAUSE_BUSY);
	check_both_ways(ends.socket, served);

	link_close(strangers[0]);
	EVENTUALLY(link_dial(&late, ends.port, &ends.offer, sizeof(ends.offer)));
}

static atomic_int handshakes;

/* Each costs the listener its whole handshake. */
static void *flood(void *argument)
{
	while (handshakes++ < HANDSHAKES) {
		struct peer *peer = keyed_meet(argument);

		refusal_in(peer_prove(peer, proof_of("", "", 0)), KXS_CAUSE_KEY_DENIED);
		link_close(peer);
	}
	return NULL;
}

TEST(a_flood_of_handshakes_leaves_a_peer_served)
{
	struct keyed ends = keyed_open(XS_PAIR, XS_PAIR), stranger = ends;
	pthread_t flooders[FLOODERS];
	struct peer *served;
	int trips;

	stranger.peer_key = noise_new_pair();
	allow_only_peer_key(&ends);
	keyed_bind(&ends);
	served = keyed_join(&ends);
	for (int i = 0; i < FLOODERS; i++)
		flooders[i] = start_thread(flood, &stranger);
	for (trips = 0; handshakes < HANDSHAKES; trips++)
		CHECK_RANGE(TIMED(check_both_ways(ends.socket, served)), 0, slow(2000));
	for (int i = 0; i < FLOODERS; i++)
		await_thread(flooders[i]);
	TH_LOG("%d round trips during %d handshakes", trips, HANDSHAKES);
	CHECK(trips >= HANDSHAKES / 10);
	EVENTUALLY(socket_info(ends.socket).refused == HANDSHAKES);
}

TEST_HARNESS_MAIN
