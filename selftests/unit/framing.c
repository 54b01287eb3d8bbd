// SPDX-License-Identifier: MIT
/* Crossroads' framing: its exact bytes, and the same result however the input is cut. */
#include <kselftest_harness.h>
#include <sys/param.h>

#include "lib/bridge/framing.h"
#include "lib/base/part.h"

#define ROOM 65536
#define TEXT(literal) ((struct span){ (const uint8_t *)(literal), sizeof(literal) - 1 })
#define SPAN(bytes) ((struct span){ (bytes).data, (bytes).len })

struct span {
	const uint8_t *data;
	size_t len;
};

struct bytes {
	size_t len;
	uint8_t data[ROOM];
};

static struct bytes parts, wire, result;
static struct decoder decoder;

static bool holds(const struct bytes *bytes, struct span wanted)
{
	return bytes->len == wanted.len && !memcmp(bytes->data, wanted.data, wanted.len);
}

static void add_part(struct span body, bool more)
{
	kxs_part_write(parts.data + parts.len, body.data, body.len, more ? KXS_PART_MORE : 0);
	parts.len += KXS_PART_SPACE(body.len);
}

/* In pieces of up to @longest bytes. Buffers are no larger than promised, for ASan to check. */
static void convert(struct encoder *encoder, const uint8_t *in, size_t len, size_t longest,
		    struct bytes *to)
{
	for (to->len = 0; len;) {
		size_t cut = 1 + rand() % longest, n = MIN(len, encoder ? padded(cut) : cut), made;
		uint8_t *out = malloc(encoder ? FRAMING_ENCODED_MAX(n) : FRAMING_DECODED_MAX(n));
		uint8_t *piece = memcpy(malloc(n), in, n);

		made = encoder ? crossroads_framing.encode(encoder, piece, n, out) :
				 crossroads_framing.decode(&decoder, piece, n, out);
		if (!encoder && made % 4)
			abort();
		memcpy(to->data + to->len, out, made);
		to->len += made;
		in += n;
		len -= n;
		free(piece);
		free(out);
	}
}

static void encode(size_t longest)
{
	convert(&(struct encoder){}, parts.data, parts.len, longest, &wire);
}

/* As a new connection of a socket of @type. */
static void decode(enum kxs_type type, struct span in, size_t longest)
{
	decoder = (struct decoder){};
	crossroads_framing.greet(&decoder, type, &(struct identity){}, result.data);
	convert(NULL, in.data, in.len, longest, &result);
}

TEST(frames_are_those_of_libxs)
{
	static const uint8_t zeros[254];

	add_part(TEXT("hi"), true);
	add_part(TEXT(""), false);
	encode(ROOM);
	EXPECT_TRUE(holds(&wire, TEXT("\3\1hi\1\0")));

	parts.len = 0;
	add_part((struct span){ zeros, 253 }, false);
	add_part((struct span){ zeros, 254 }, true);
	encode(ROOM);
	EXPECT_EQ(wire.len, 2 + 253 + 10 + 254U);
	EXPECT_EQ(memcmp(wire.data, "\xfe\0", 2), 0);
	EXPECT_EQ(memcmp(wire.data + 255, "\xff\0\0\0\0\0\0\0\xff\1", 10), 0);
}

TEST(only_the_request_types_greet)
{
	const struct identity me = { 2, "me" };

	for (int type = 0; type < KXS_TYPE_COUNT; type++) {
		bool greets = type >= KXS_REQ && type <= KXS_XREP;

		decoder = (struct decoder){};
		wire.len = crossroads_framing.greet(&decoder, type, &me, wire.data);
		EXPECT_TRUE(greets ? holds(&wire, TEXT("\3\0me")) : !wire.len);
		EXPECT_EQ(decoder.awaits_greeting, greets);
	}
}

TEST(identities_of_every_length_are_taken_off_the_stream)
{
	struct identity own;

	add_part(TEXT("hi"), false);
	for (int len = 0; len <= KXS_IDENTITY_MAX; len++) {
		uint8_t greeting[FRAMING_GREETING_MAX + 4];
		size_t n;

		own.len = len;
		memset(own.bytes, len, len);
		n = crossroads_framing.greet(&decoder, KXS_REQ, &own, greeting);
		memcpy(greeting + n, "\3\0hi", 4);
		decode(KXS_XREP, (struct span){ greeting, n + 4 }, 1 + len % 40);
		ASSERT_FALSE(decoder.awaits_greeting);
		ASSERT_EQ(memcmp(&decoder.peer, &own, 1 + len), 0);
		ASSERT_TRUE(holds(&result, SPAN(parts)));
	}
}

TEST(odd_but_legal_frames_are_understood)
{
	add_part(TEXT("hi"), false);
	/* Zero lengths, short and long; a long length that is small; unknown flags. */
	decode(KXS_PULL, TEXT("\0\xff\0\0\0\0\0\0\0\0\xff\0\0\0\0\0\0\0\3\xfehi\0"), ROOM);
	EXPECT_TRUE(holds(&result, SPAN(parts)));
	EXPECT_TRUE(decoder_between_messages(&decoder));
	/* How libzmq 4 opens. */
	decode(KXS_REQ, TEXT("\xff\0\0\0\0\0\0\0\1\x7f\3\0hi"), ROOM);
	EXPECT_TRUE(holds(&result, SPAN(parts)));
}

TEST(other_protocols_give_no_message_however_they_are_cut)
{
	static const char *const openings[] = {
		"GET / HTTP/1.1", "POST /", "OPTIONS *", "M-SEARCH *", "get /", "X /", "\r\nGET /",
		"PRI * HTTP/2.0", "HTTP/1.1 400 Bad Request", "SSH-2.0-OpenSSH_9.2",
		"\x16\x03\x01\x02", "\x15\x03\x03",
	};
	static const size_t cuts[] = { 1, 3, ROOM };

	for (size_t i = 0; i < ARRAY_SIZE(openings); i++) {
		/* Enough to fill whatever frame the first byte would announce. */
		wire.len = sprintf((char *)wire.data, "%-600s", openings[i]);
		for (int round = 0; round < 3 * KXS_TYPE_COUNT; round++) {
			decode(round / 3, SPAN(wire), cuts[round % 3]);
			ASSERT_EQ(decoder.failure, KXS_CAUSE_PROTOCOL) TH_LOG("opening %zu", i);
			ASSERT_EQ(result.len + decoder.peer.len, 0U);
		}
	}
}

TEST(every_opening_of_libxs_and_libzmq_passes)
{
	/* libxs's two; libzmq 3's on an identity; libzmq 2's two. */
	static const uint8_t flags[] = { 0, 1, 0x40, 0x7e, 0x7f };

	for (int length = 1; length < 0xff; length++) {
		for (size_t i = 0; i < 2 * ARRAY_SIZE(flags); i++) {
			wire.len = 1 + length;
			memset(wire.data, 'E', wire.len);
			wire.data[0] = length;
			wire.data[1] = flags[i / 2];
			decode(KXS_PULL, SPAN(wire), i % 2 ? 1 : ROOM);
			ASSERT_EQ(decoder.failure, KXS_CAUSE_NONE);
			ASSERT_EQ(result.len, KXS_PART_SPACE(length - 1));
		}
	}
}

TEST(only_the_opening_of_a_connection_is_judged)
{
	wire.len = sprintf((char *)wire.data, "%c%c%-72s", 1, 0, "GET /");
	decode(KXS_PULL, SPAN(wire), 1);
	EXPECT_EQ(result.len, KXS_PART_SPACE(0) + KXS_PART_SPACE('G' - 1));

	/* Multicast has no connection, and does not greet. */
	decoder = (struct decoder){};
	convert(NULL, wire.data + 2, wire.len - 2, ROOM, &result);
	EXPECT_EQ(result.len, KXS_PART_SPACE('G' - 1));
}

TEST(a_bad_length_fails_after_what_came_before_it)
{
	add_part(TEXT("hi"), false);
	decode(KXS_PULL, TEXT("\3\0hi\xff\0\0\0\0\x40\0\0\1\0\3\0no"), ROOM);
	EXPECT_EQ(decoder.failure, KXS_CAUSE_TOO_BIG);
	EXPECT_TRUE(holds(&result, SPAN(parts)));
	decode(KXS_PULL, TEXT("\xff\0\0\0\1\0\0\0\3\0no"), ROOM);
	EXPECT_EQ(decoder.failure, KXS_CAUSE_TOO_BIG);
	decode(KXS_PULL, TEXT("\xff\0\0\0\0\x40\0\0\0\0"), ROOM);
	EXPECT_EQ(decoder.failure, KXS_CAUSE_NONE);
	EXPECT_EQ(kxs_part_header(result.data), KXS_PART_LEN);
	decode(KXS_REP, TEXT("\xff\0\0\0\0\0\0\1\1\0x"), ROOM);
	EXPECT_EQ(decoder.failure, KXS_CAUSE_PROTOCOL);
	EXPECT_TRUE(decoder.awaits_greeting);
}

TEST(any_messages_come_through_any_cuts)
{
	static const size_t sizes[] = { 2, 8, 70, 260, 1500 }, cuts[] = { 1, 5, 300, ROOM };
	uint8_t body[1500];

	srand(1);
	for (size_t i = 0; i < sizeof(body); i++)
		body[i] = rand() % 4 ? rand() : 0xff;
	for (int round = 0; round < 400; round++) {
		parts.len = 0;
		for (int left = 1 + rand() % 20; left--;) {
			size_t len = round % 7 ? rand() % sizes[rand() % 5] : 254;

			add_part((struct span){ body, len }, left && rand() % 2);
		}
		encode(cuts[rand() % 4]);
		decode(KXS_PULL, SPAN(wire), cuts[rand() % 4]);
		ASSERT_TRUE(holds(&result, SPAN(parts))) TH_LOG("round %d", round);
		ASSERT_TRUE(decoder_between_messages(&decoder));
		wire.len--;
		decode(KXS_PULL, SPAN(wire), ROOM);
		ASSERT_FALSE(decoder_between_messages(&decoder));
	}
}

TEST(any_bytes_decode_alike_however_they_are_cut)
{
	static const uint8_t likely[] = { 0, 0, 0, 0, 0, 0, 1, 2, 2, 3, 0xff };

	srand(2);
	for (int round = 0; round < 3000; round++) {
		enum kxs_type type = round % 2 ? KXS_PULL : KXS_XREP;
		enum kxs_cause failure;

		wire.len = rand() % 200;
		for (size_t i = 0; i < wire.len; i++)
			wire.data[i] = rand() % 30 ? likely[rand() % sizeof(likely)] : rand();
		decode(type, SPAN(wire), ROOM);
		parts = result;
		failure = decoder.failure;
		decode(type, SPAN(wire), 3);
		ASSERT_TRUE(holds(&result, SPAN(parts))) TH_LOG("round %d", round);
		ASSERT_EQ(decoder.failure, failure);
	}
}

TEST_HARNESS_MAIN
