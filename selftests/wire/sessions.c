// SPDX-License-Identifier: MIT
/* Sessions and notes as wire.md has them, and resumes that are malformed or hostile. */
#include "kxs_test.h"
#include "peer/peer.h"

enum { ALL = SESSIONS | RECEIPTS | NOTES, PROTOCOL = 14, SESSION_UNKNOWN = 25 };

static const struct session key = { .handle = 0x1122334455667788, .secret = "fifteen letters" };

static struct offer offer_for(uint64_t handle, uint32_t features)
{
	struct offer offer = offer_of(XS_PAIR);

	offer.features = features;
	offer.handle = handle;
	return offer;
}

static struct session at(uint64_t offset)
{
	struct session session = key;

	session.offset = offset;
	return session;
}

/* Returns the offset that the listener states. */
static uint64_t greet(struct peer *peer, struct session session)
{
	struct record answer = peer_open(peer, SESSION, &session, sizeof(session));
	struct session heard;

	CHECK_EQ(answer.head.type, SESSION);
	CHECK_EQ(answer.len, sizeof(heard));
	memcpy(&heard, answer.body, sizeof(heard));
	CHECK(!memcmp(&heard, &key, offsetof(struct session, offset)));
	CHECK_EQ(heard.standby, session.standby);
	return heard.offset;
}

static struct note expect_note(struct peer *peer, enum note_kind kind)
{
	struct record record = peer_expect(peer, NOTE);
	struct note note;

	CHECK_EQ(record.len, sizeof(note));
	memcpy(&note, record.body, sizeof(note));
	CHECK_EQ(note.kind, kind);
	return note;
}

static void check_goodbye(struct record record, int cause)
{
	struct refusal refusal;

	CHECK_EQ(record.head.type, LAST);
	memcpy(&refusal, record.body + 4, sizeof(refusal));
	CHECK_EQ(refusal.cause, cause);
}

FIXTURE(joined) {
	void *pair;
	int port;
	struct peer *peer;
};

FIXTURE_SETUP(joined)
{
	self->port = fresh_port();
	self->pair = with_session(open_socket(XS_PAIR));
	/* The peer answers only while it waits for something. */
	set_int(self->pair, KXS_HEARTBEAT_IVL, 0);
	bind_to(self->pair, rdma_endpoint(NULL, self->port));
	self->peer = peer_dial(self->port, offer_for(key.handle, ALL));
	CHECK_EQ(self->peer->heard.offer.features, ALL);
	CHECK_EQ(greet(self->peer, key), 0);
}

FIXTURE_TEARDOWN(joined) {}

static struct peer *dial_again(int port)
{
	return peer_dial(port, offer_for(key.handle, ALL | RESUMES));
}

static void check_unharmed(void *pair, struct peer *peer)
{
	peer_write_part(peer, "still", 5, false);
	expect(pair, "still");
	put(pair, "here");
	peer_expect_part(peer, "here", 4, false);
	expect_no_event(pair, KXS_EVENT_SUSPENDED);
}

TEST_F(joined, both_streams_go_on_from_the_stated_offsets)
{
	struct peer *peer;
	char rest[8];

	put(self->pair, "abcdefghijkl");
	peer_expect_part(self->peer, "abcdefghijkl", 12, false);
	peer_write(self->peer, "\10\0\0\0half", 8);
	EVENTUALLY(socket_info(self->pair).traffic.received_bytes == 8);

	/* The old connection still looks alive. */
	peer = dial_again(self->port);
	CHECK_EQ(greet(peer, at(8)), 8);
	CHECK_EQ(expect_note(peer, INTAKE).value, 0);
	peer_read(peer, rest, sizeof(rest));
	CHECK(!memcmp(rest, "efghijkl", sizeof(rest)));
	peer_write(peer, "done", 4);
	expect(self->pair, "halfdone");

	FAILS(kxs_flush(self->pair, QUIET), EAGAIN);
	peer->acked = 1;
	peer_send(peer, CREDIT, "", 0);
	CHECK_EQ(kxs_flush(self->pair, PATIENCE), 0);
}

TEST_F(joined, a_standby_takes_over_with_a_second_greeting)
{
	struct session session = key;
	struct peer *standby = dial_again(self->port);

	session.standby = 1;
	greet(standby, session);
	check_unharmed(self->pair, self->peer);
	CHECK_EQ(greet(standby, at(8)), 12);
	await_event(self->pair, KXS_EVENT_RESUMED);
	peer_write_part(standby, "moved", 5, false);
	expect(self->pair, "moved");
}

TEST_F(joined, a_wrong_secret_or_offset_ends_only_its_own_connection)
{
	static const uint64_t offsets[] = { 4, 2, -4 };
	struct session stranger = key;

	stranger.secret[15] ^= 1;
	check_goodbye(peer_open(dial_again(self->port), SESSION, &stranger, sizeof(stranger)),
		      SESSION_UNKNOWN);
	for (size_t i = 0; i < ARRAY_SIZE(offsets); i++) {
		struct session wrong = at(offsets[i]);

		check_goodbye(peer_open(dial_again(self->port), SESSION, &wrong, sizeof(wrong)),
			      PROTOCOL);
	}
	check_goodbye(peer_open(dial_again(self->port), HELLO, "", 0), PROTOCOL);
	check_unharmed(self->pair, self->peer);
}

TEST_F(joined, an_unknown_handle_is_refused_before_any_queue_pair)
{
	struct offer offer = offer_for(key.handle + 1, ALL | RESUMES);
	struct peer *peer;

	CHECK(!link_dial(&peer, self->port, &offer, sizeof(offer)));
	CHECK_EQ(peer->heard.refusal.cause, SESSION_UNKNOWN);
	check_unharmed(self->pair, self->peer);
}

TEST_F(joined, an_acknowledgment_of_more_than_was_sent_is_malformed)
{
	self->peer->acked = 1;
	peer_send(self->peer, CREDIT, "", 0);
	await_cause(self->pair, KXS_EVENT_DISCONNECTED, KXS_CAUSE_PROTOCOL);
}

/* Returns false once the listener has said goodbye. */
static bool send_noise(struct peer *peer, bool knows_secret)
{
	struct record record = {
		.head = { random() % 2 ? SESSION : 1 + random() % 10, random() % 8 ? 0 : random() },
	};
	size_t len = record.head.type == NOTE ? sizeof(struct note) : sizeof(key);
	struct session session = at(random() % 2 ? 0 : 4 * (random() % 4));

	/* With the right key, only a standby leaves the session where it is. */
	session.standby = knows_secret || random() % 2;
	if (!knows_secret)
		((uint8_t *)&session)[random() % offsetof(struct session, offset)] ^= 1;
	memcpy(record.body, &session, sizeof(session));
	if (!(random() % 4))
		len = random() % 300;
	link_send(peer, &record, sizeof(record.head) + len);
	return link_try_receive(peer, &record, QUIET) != LINK_ENDED && record.head.type != LAST;
}

TEST_F(joined, random_resumes_never_disturb_the_session)
{
	seed_random(0);
	for (int round = 0; round < 60; round++) {
		struct offer offer = offer_for(key.handle, random() % 4 ? ALL | RESUMES : random());
		bool knows_secret = !(random() % 3);
		struct peer *peer;

		if (link_dial(&peer, self->port, &offer, sizeof(offer)))
			for (int left = 4; left && send_noise(peer, knows_secret); left--)
				;
		link_close(peer);
	}
	check_unharmed(self->pair, self->peer);
}

TEST(notes_stop_a_sender_and_tell_of_unread_messages)
{
	int port = fresh_port();
	void *pair = listen_at(XS_PAIR, rdma_endpoint(NULL, port));
	struct peer *peer = peer_dial(port, offer_for(0, RECEIPTS | NOTES));

	peer_greet(peer, "");
	peer_send(peer, NOTE, &(struct note){ .kind = 99 }, sizeof(struct note));
	peer_write_part(peer, "unread", 6, false);
	CHECK(ready(pair, POLLIN, PATIENCE));
	set_int(pair, KXS_DRAIN, 1234);
	CHECK_EQ(expect_note(peer, INTAKE).detail, 1234);
	peer_send(peer, NOTE, &(struct note){ INTAKE, 0, 2, 0 }, sizeof(struct note));
	expect_note(peer, STOPPED);
	CHECK_EQ(send_error(pair, XS_DONTWAIT), EAGAIN);
	close_socket(pair);
	CHECK_EQ(expect_note(peer, UNREAD).value, 1);
}

TEST_HARNESS_MAIN
