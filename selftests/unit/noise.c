// SPDX-License-Identifier: MIT
/* What the handshake and the record layer must refuse. */
#include <kselftest_harness.h>

#include "noise_model/model.h"

enum { ROOM = 128 };

static const u8 keys[][KXS_NOISE_KEY] = { "-one", "-two", "-three", "-four", "-five" };
static const u8 prologue[] = "both offers", payload[] = "payload";

/* A whole connection, with each side as it was before each message. */
FIXTURE(recorded) {
	struct side before[HANDSHAKE_MESSAGES + 1][2], sides[2];
	u8 messages[HANDSHAKE_MESSAGES][ROOM];
	int lens[HANDSHAKE_MESSAGES];
};

FIXTURE_SETUP(recorded)
{
	struct side *sides = self->sides;
	u8 heard[ROOM];

	start_side(&sides[RESPONDER], keys[0], keys[1], NULL, prologue, sizeof(prologue));
	start_side(&sides[INITIATOR], keys[2], keys[3], sides[RESPONDER].pair.public, prologue,
		   sizeof(prologue));
	for (int i = 0; i < HANDSHAKE_MESSAGES; i++) {
		memcpy(self->before[i], sides, sizeof(self->sides));
		self->lens[i] = kxs_noise_write(&sides[i % 2].noise, payload, sizeof(payload),
						self->messages[i]);
		ASSERT_EQ(kxs_noise_read(&sides[!(i % 2)].noise, self->messages[i], self->lens[i],
					 heard), (int)sizeof(payload));
	}
	memcpy(self->before[HANDSHAKE_MESSAGES], sides, sizeof(self->sides));
	split_side(&sides[INITIATOR]);
	split_side(&sides[RESPONDER]);
}

FIXTURE_TEARDOWN(recorded) {}

/* These three leave the side as it was. */
static bool reads(struct side side, const u8 *message, size_t len)
{
	u8 *exact = memcpy(malloc(len), message, len), heard[ROOM];
	int result = kxs_noise_read(&side.noise, exact, len, heard);

	free(exact);
	assert(result >= 0 || result == -EBADMSG);
	return result >= 0;
}

static bool writes(struct side side)
{
	u8 message[ROOM];

	return kxs_noise_write(&side.noise, payload, sizeof(payload), message) != -EBADMSG;
}

static bool opens(struct side side, const u8 *record, size_t len)
{
	u8 *exact = memcpy(malloc(len), record, len);
	bool good = kxs_cipher_open(&side.receive, exact, len);

	free(exact);
	return good;
}

static void check_only_exact(bool (*takes)(struct side side, const u8 *bytes, size_t len),
			     const struct side *side, u8 *bytes, size_t len)
{
	for (size_t bit = 0; bit < 8 * len; bit++) {
		bytes[bit / 8] ^= 1 << bit % 8;
		assert(!takes(*side, bytes, len));
		bytes[bit / 8] ^= 1 << bit % 8;
	}
	for (size_t other = 0; other <= ROOM; other++)
		assert(takes(*side, bytes, other) == (other == len));
}

static size_t seal(struct side *side, u8 *record)
{
	memcpy(record, payload, sizeof(payload));
	kxs_cipher_seal(&side->send, record, sizeof(payload));
	return sizeof(payload) + KXS_NOISE_TAG;
}

TEST_F(recorded, a_message_fails_with_any_bit_changed_or_any_other_length)
{
	for (int i = 0; i < HANDSHAKE_MESSAGES; i++)
		check_only_exact(reads, &self->before[i][!(i % 2)], self->messages[i],
				 self->lens[i]);
}

TEST_F(recorded, so_does_a_record)
{
	u8 record[ROOM] = {};

	for (int from = 0; from < 2; from++)
		check_only_exact(opens, &self->sides[!from], record,
				 seal(&self->sides[from], record));
}

TEST_F(recorded, each_call_works_only_in_its_turn)
{
	for (int step = 0; step <= HANDSHAKE_MESSAGES; step++) {
		for (int role = 0; role < 2; role++) {
			struct side *side = &self->before[step][role];

			EXPECT_EQ(writes(*side), step < HANDSHAKE_MESSAGES && role == step % 2);
			for (int i = 0; i < HANDSHAKE_MESSAGES; i++)
				EXPECT_EQ(reads(*side, self->messages[i], self->lens[i]),
					  i == step && role != step % 2);
		}
	}
}

TEST_F(recorded, a_record_opens_only_once_in_order_and_at_the_other_side)
{
	struct side *from = &self->sides[INITIATOR], *to = &self->sides[RESPONDER];
	u8 records[4][ROOM], copy[ROOM];
	size_t len = 0;

	for (int i = 0; i < 4; i++)
		len = seal(from, records[i]);
	EXPECT_FALSE(opens(*from, records[0], len));
	for (int next = 0; next < 4; next++) {
		for (int i = 0; i < 4; i++)
			EXPECT_EQ(opens(*to, records[i], len), i == next);
		ASSERT_TRUE(kxs_cipher_open(&to->receive, memcpy(copy, records[next], len), len));
	}
}

TEST_F(recorded, the_counter_does_not_wrap_at_32_bits)
{
	u8 record[ROOM];
	size_t len;

	self->sides[INITIATOR].send.nonce = UINT32_MAX;
	seal(&self->sides[INITIATOR], record);
	len = seal(&self->sides[INITIATOR], record);
	EXPECT_FALSE(opens(self->sides[RESPONDER], record, len));
	self->sides[RESPONDER].receive.nonce = 1ULL << 32;
	EXPECT_TRUE(opens(self->sides[RESPONDER], record, len));
}

TEST_F(recorded, a_replay_fails_against_a_new_ephemeral_key)
{
	struct side side;
	u8 bytes[ROOM];

	start_side(&side, keys[0], keys[4], NULL, prologue, sizeof(prologue));
	ASSERT_GE(kxs_noise_read(&side.noise, self->messages[0], self->lens[0], bytes), 0);
	ASSERT_GE(kxs_noise_write(&side.noise, payload, sizeof(payload), bytes), 0);
	EXPECT_FALSE(reads(side, self->messages[2], self->lens[2]));

	start_side(&side, keys[2], keys[4], self->sides[RESPONDER].pair.public, prologue,
		   sizeof(prologue));
	ASSERT_GE(kxs_noise_write(&side.noise, payload, sizeof(payload), bytes), 0);
	EXPECT_FALSE(reads(side, self->messages[1], self->lens[1]));
}

TEST_F(recorded, another_prologue_or_static_key_fails_the_first_message)
{
	struct side side;

	start_side(&side, keys[0], keys[1], NULL, prologue, sizeof(prologue) - 1);
	EXPECT_FALSE(reads(side, self->messages[0], self->lens[0]));
	start_side(&side, keys[4], keys[1], NULL, prologue, sizeof(prologue));
	EXPECT_FALSE(reads(side, self->messages[0], self->lens[0]));
}

TEST_F(recorded, a_public_key_without_its_secret_proves_nothing)
{
	struct side *thief = &self->before[2][INITIATOR];
	u8 message[ROOM];
	int len;

	memcpy(thief->noise.own_static.secret, keys[4], KXS_NOISE_KEY);
	len = kxs_noise_write(&thief->noise, payload, sizeof(payload), message);
	ASSERT_EQ(len, self->lens[2]);
	EXPECT_FALSE(reads(self->before[2][RESPONDER], message, len));
}

TEST(nothing_is_written_to_a_responder_of_low_order)
{
	static const u8 low[][KXS_NOISE_KEY] = { { 0 }, { 1 } };
	struct side side;

	for (size_t i = 0; i < ARRAY_SIZE(low); i++) {
		start_side(&side, keys[2], keys[3], low[i], prologue, sizeof(prologue));
		EXPECT_FALSE(writes(side));
	}
}

TEST(random_connections_deliver_only_what_was_sent)
{
	for_seeds(200, 2000, check_noise);
}

TEST_HARNESS_MAIN
