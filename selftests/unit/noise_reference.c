// SPDX-License-Identifier: MIT
/* The handshake and the record layer, byte for byte against python3-dissononce. */
#include <kselftest_harness.h>

#include "ciphers.h"
#include "noise_model/model.h"

enum { HONEST = 60, LOW_ORDER_KEYS = 7 };

struct field {
	u32 len;
	u8 bytes[40000];
};

static FILE *transcripts;
static struct field plain, wire;
static u8 result[sizeof(wire.bytes)];

static void open_transcripts(const char *kind, int count)
{
	const char *seed = getenv("KXS_TEST_SEED") ?: "1";
	char command[128];

	dprintf(STDOUT_FILENO, "# seed %s\n", seed);
	snprintf(command, sizeof(command), "selftests/unit/noise_model/transcripts.py %s %d %d",
		 kind, atoi(seed), count);
	transcripts = popen(command, "r");
	assert(transcripts);
}

static u32 read_field(struct field *field)
{
	assert(fread(&field->len, sizeof(field->len), 1, transcripts) == 1);
	field->len = le32toh(field->len);
	assert(field->len <= sizeof(field->bytes));
	assert(fread(field->bytes, 1, field->len, transcripts) == field->len);
	return field->len;
}

static void start_sides(struct side *sides)
{
	static struct field prologue, keys[4];

	read_field(&prologue);
	for (int i = 0; i < 4; i++)
		assert(read_field(&keys[i]) == KXS_NOISE_KEY);
	start_side(&sides[RESPONDER], keys[2].bytes, keys[3].bytes, NULL, prologue.bytes,
		   prologue.len);
	start_side(&sides[INITIATOR], keys[0].bytes, keys[1].bytes, sides[RESPONDER].pair.public,
		   prologue.bytes, prologue.len);
}

/* Fills plain and wire. Returns the sender, or -1 at the end of the connection. */
static int next_message(void)
{
	static struct field sender;

	if (!read_field(&sender))
		return -1;
	read_field(&plain);
	read_field(&wire);
	return sender.bytes[0];
}

static bool result_is(int len, const struct field *field)
{
	return len == (int)field->len && !memcmp(result, field->bytes, len);
}

/* Each side hears only dissononce's bytes, never the other's. */
static void check_message(struct side *sides)
{
	int from = next_message();

	assert(from >= 0);
	assert(result_is(kxs_noise_write(&sides[from].noise, plain.bytes, plain.len, result),
			 &wire));
	assert(result_is(kxs_noise_read(&sides[!from].noise, wire.bytes, wire.len, result),
			 &plain));
}

static void check_record(struct side *from, struct side *to)
{
	memcpy(result, plain.bytes, plain.len);
	kxs_cipher_seal(&from->send, result, plain.len);
	assert(result_is(plain.len + KXS_NOISE_TAG, &wire));
	assert(kxs_cipher_open(&to->receive, result, wire.len) && result_is(plain.len, &plain));
}

TEST(both_roles_write_and_read_the_same_bytes)
{
	struct side sides[2];
	int from, records = 0;

	open_transcripts("honest", HONEST);
	for (int i = 0; i < HONEST; i++) {
		start_sides(sides);
		for (int message = 0; message < HANDSHAKE_MESSAGES; message++)
			check_message(sides);
		ASSERT_EQ(memcmp(sides[RESPONDER].noise.peer_static, sides[INITIATOR].pair.public,
				 KXS_NOISE_KEY), 0);
		split_side(&sides[INITIATOR]);
		split_side(&sides[RESPONDER]);
		for (; (from = next_message()) >= 0; records++)
			check_record(&sides[from], &sides[!from]);
	}
	EXPECT_GE(records, 4 * HONEST);
	EXPECT_EQ(pclose(transcripts), 0);
}

TEST(a_key_of_low_order_fails_though_its_tag_is_right)
{
	struct side sides[2];

	open_transcripts("low-order", LOW_ORDER_KEYS * HANDSHAKE_MESSAGES);
	for (int i = 0; i < LOW_ORDER_KEYS * HANDSHAKE_MESSAGES; i++) {
		int from;

		start_sides(sides);
		for (int message = 0; message < i % HANDSHAKE_MESSAGES; message++)
			check_message(sides);
		from = next_message();
		ASSERT_EQ(kxs_noise_read(&sides[!from].noise, wire.bytes, wire.len, result),
			  -EBADMSG);
		ASSERT_EQ(next_message(), -1);
	}
	EXPECT_EQ(pclose(transcripts), 0);
}

TEST_HARNESS_MAIN
