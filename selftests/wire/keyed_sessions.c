// SPDX-License-Identifier: MIT
/* A session belongs to two static keys, and outlasts what a forger can do. */
#include "kxs_test.h"
#include "support/keyed.h"

enum { ALL = SESSIONS | RECEIPTS | NOTES };

static const struct session key = { .handle = 0x1122334455667788, .secret = "fifteen letters" };

static struct keyed open_with_session(int socket_type, int peer_type)
{
	struct keyed ends = keyed_open(socket_type, peer_type);

	with_session(ends.socket);
	ends.offer.features = ALL;
	return ends;
}

static struct record greet(struct peer *peer, struct session session)
{
	return peer_prove(peer, proof_of("", &session, sizeof(session)));
}

FIXTURE(begun) {
	struct keyed ends;
	struct peer *peer;
	void *pull;
};

FIXTURE_SETUP(begun)
{
	self->ends = open_with_session(XS_PULL, XS_PUSH);
	self->pull = self->ends.socket;
	keyed_bind(&self->ends);
	self->peer = keyed_meet(&self->ends);
	CHECK_EQ(greet(self->peer, key).head.type, SESSION);
	await_event(self->pull, KXS_EVENT_CONNECTED);
	self->ends.offer.features |= RESUMES;
}

FIXTURE_TEARDOWN(begun) {}

static void check_carries(void *pull, struct peer *peer)
{
	peer_write_part(peer, "mine", 4, false);
	expect(pull, "mine");
}

/* The socket must have had @offset bytes. */
static void check_resumes(struct keyed *ends, uint64_t offset)
{
	struct peer *peer = keyed_meet(ends);
	struct record answer = greet(peer, key);
	struct session wanted = key;

	wanted.offset = offset;
	CHECK(answer.head.type == SESSION && !memcmp(answer.body, &wanted, sizeof(wanted)));
	await_event(ends->socket, KXS_EVENT_RESUMED);
	check_carries(ends->socket, peer);
}

TEST_F(begun, another_dialler_key_cannot_resume_it_or_stand_by)
{
	struct keyed thief = self->ends;
	struct session standby = key;

	thief.peer_key = noise_new_pair();
	standby.standby = 1;
	refusal_in(greet(keyed_meet(&thief), key), KXS_CAUSE_SESSION_UNKNOWN);
	refusal_in(greet(keyed_meet(&thief), standby), KXS_CAUSE_SESSION_UNKNOWN);
	check_carries(self->pull, self->peer);
	expect_no_event(self->pull, KXS_EVENT_SUSPENDED);
	check_resumes(&self->ends, 8);
}

TEST_F(begun, nor_take_its_handle_for_a_new_session)
{
	struct keyed thief = self->ends;

	thief.peer_key = noise_new_pair();
	thief.offer.features = ALL;
	check_carries(self->pull, self->peer);
	refusal_in(greet(keyed_meet(&thief), key), KXS_CAUSE_SESSION_UNKNOWN);
	check_resumes(&self->ends, 8);
}

TEST_F(begun, it_cannot_be_resumed_under_another_listener_key)
{
	struct keyed second = self->ends;

	second.socket_key = noise_new_pair();
	second.port = fresh_port();
	CHECK_EQ(xs_setsockopt(self->pull, KXS_SECRET_KEY, second.socket_key.secret, NOISE_KEY), 0);
	keyed_bind(&second);
	refusal_in(greet(keyed_meet(&second), key), KXS_CAUSE_SESSION_UNKNOWN);
	check_resumes(&self->ends, 0);
}

TEST_F(begun, a_standby_has_keys_of_its_own)
{
	struct peer *standby = keyed_meet(&self->ends);
	struct session session = key;

	session.standby = 1;
	standby->noise.e = self->peer->noise.e;
	CHECK_EQ(greet(standby, session).head.type, SESSION);
	CHECK(memcmp(standby->noise.send.key, self->peer->noise.send.key, NOISE_KEY));
	peer_send(standby, SESSION, &key, sizeof(key));
	peer_expect(standby, SESSION);
	await_event(self->pull, KXS_EVENT_RESUMED);
	check_carries(self->pull, standby);
}

TEST_F(begun, tampering_only_suspends_it)
{
	struct packet changed;

	check_carries(self->pull, self->peer);
	changed = peer_pack(self->peer, DATA, "\4\0\0\0lost", 8);
	changed.bytes[12] ^= 1;
	link_send(self->peer, changed.bytes, changed.len);
	await_cause(self->pull, KXS_EVENT_SUSPENDED, KXS_CAUSE_TAMPERED);
	check_resumes(&self->ends, 8);
}

/* Answers the dialler's SESSION with its own key. */
static struct session answer(struct peer *peer)
{
	struct proof proof = peer_take_proof(peer);
	struct session session;

	CHECK_EQ(proof.len, sizeof(session));
	memcpy(&session, proof.greeting, sizeof(session));
	peer_send(peer, SESSION, &session, sizeof(session));
	return session;
}

TEST(a_forged_refusal_does_not_end_a_diallers_session)
{
	const struct refusal unknown = {
		.magic = { 'K', 'X', 'S', 'R' }, .version = 1, .cause = KXS_CAUSE_SESSION_UNKNOWN,
	};
	struct keyed ends = open_with_session(XS_PUSH, XS_PULL);
	struct session begun, resumed;
	struct peer *peer;

	keyed_connect(&ends);
	peer = keyed_meet(&ends);
	begun = answer(peer);
	put(ends.socket, "kept");
	peer_expect_part(peer, "kept", 4, false);
	link_close(peer);

	link_reject(link_await_request(ends.listener), &unknown, REFUSAL_HEAD);
	peer = keyed_meet(&ends);
	peer_expect_handshake(peer);
	peer_send(peer, FIN, &unknown, REFUSAL_HEAD);

	peer = keyed_meet(&ends);
	CHECK(!peer->heard.offer.handle && (peer->heard.offer.features & RESUMES));
	resumed = answer(peer);
	CHECK(!memcmp(&resumed, &begun, sizeof(begun)));
	peer_expect(peer, NOTE);
	peer_expect_part(peer, "kept", 4, false);
}

TEST_HARNESS_MAIN
