// SPDX-License-Identifier: MIT
/* The rdma:// wire format. The bytes here are version 1 as recorded: they never change. */
#include <kselftest_harness.h>

#include "core/stream.h"
#include "model.h"
#include "transport/rdma/wire.h"

static const u8 offer_bytes[56] = {
	'K', 'X', 'S', 'C', 1, 3, 8, 5, 0, 0, 0, 0, 0x00, 0x10, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0,
	't', 'o', 'k', 'e', 'n',
};

static const u8 refusal_bytes[] = {
	'K', 'X', 'S', 'R', 1, 4, 1, 0, 0xe8, 0x03, 0, 0, 0x04, 0x03, 0x02, 0x01, 4, 0, 0, 0,
	'b', 'u', 's', 'y',
};

static const u8 data_bytes[] __attribute__((aligned(4))) = {
	2, 0, 3, 0, 0x00, 0x80, 0, 0,
	2, 0, 0, 0x80, 'h', 'i', 0, 0, 5, 0, 0, 0, 't', 'h', 'e', 'r', 'e', 0, 0, 0,
};

TEST(an_offer_has_its_recorded_bytes)
{
	const struct kxs_offer offer = {
		.type = KXS_REQ, .credits = 8, .buffer_size = 4096, .token_len = 5,
		.token = "token",
	};
	struct kxs_wire_offer wire;

	kxs_wire_write_offer(&wire, &offer);
	EXPECT_EQ(memcmp(&wire, offer_bytes, sizeof(offer_bytes)), 0);
	EXPECT_EQ(KXS_WIRE_ACCEPT_LEN, 24U);
	EXPECT_TRUE(check_offer(offer_bytes, sizeof(offer_bytes)));
}

TEST(a_refusal_has_its_recorded_bytes)
{
	const struct kxs_reason reason = {
		.cause = KXS_CAUSE_APPLICATION, .code = 0x01020304, .retry_ms = 1000,
		.data_len = 4, .data = "busy",
	};
	struct kxs_wire_refusal wire;

	ASSERT_EQ(kxs_wire_write_refusal(&wire, &reason, KXS_REP), sizeof(refusal_bytes));
	EXPECT_EQ(memcmp(&wire, refusal_bytes, sizeof(refusal_bytes)), 0);
	EXPECT_TRUE(check_reject(refusal_bytes, sizeof(refusal_bytes)));
}

TEST(a_data_record_has_its_recorded_bytes)
{
	const struct kxs_wire_record header = { KXS_RECORD_DATA, 0, htole16(3), htole32(32768) };
	u8 record[sizeof(data_bytes)] __attribute__((aligned(4)));

	memcpy(record, &header, sizeof(header));
	kxs_part_init(record + 8, 2, KXS_PART_MORE);
	memcpy(record + 12, "hi", 2);
	kxs_part_init(record + 16, 5, 0);
	memcpy(record + 20, "there", 5);
	EXPECT_EQ(memcmp(record, data_bytes, sizeof(record)), 0);
	EXPECT_TRUE(check_record(data_bytes, sizeof(data_bytes)));
}

TEST(what_only_this_host_saw_goes_as_closed)
{
	const struct kxs_reason reason = { .cause = KXS_CAUSE_SYSTEM, .data_len = 148 };
	struct kxs_wire_refusal wire;

	EXPECT_EQ(kxs_wire_write_refusal(&wire, &reason, KXS_PAIR), sizeof(wire));
	EXPECT_EQ(le16toh(wire.cause), 19);
}

/*
 * Checks @good cut or padded to each length, and each value of each of its first @header bytes at
 * the lengths where a rule changes. Returns how many of these were well-formed.
 */
static int check_neighbours(const u8 *good, size_t good_len, size_t header,
			    bool (*check)(const u8 *data, size_t len))
{
	static const size_t edges[] = { 8, 24, 36, 56, 76, 148, 156, 157, 263, 264, 403, 404 };
	int accepted = 0;

	for (size_t len = 0, edge = 0; len <= 404; len++) {
		/* One byte in, for an odd alignment. */
		u8 *room = calloc(1, len + 1), *data = memcpy(room + 1, good, min(len, good_len));

		accepted += check(data, len);
		for (size_t at = 0; len == edges[edge] && at < min(len, header); at++) {
			for (int step = 0; step < 256; step++) {
				data[at]++;
				accepted += check(data, len);
			}
		}
		edge += len == edges[edge];
		free(room);
	}
	return accepted;
}

TEST(each_field_is_judged_as_specified)
{
	EXPECT_GT(check_neighbours(offer_bytes, sizeof(offer_bytes), 24, check_offer), 0);
	EXPECT_GT(check_neighbours(refusal_bytes, sizeof(refusal_bytes), 20, check_reject), 0);
	EXPECT_GT(check_neighbours(data_bytes, sizeof(data_bytes), 8, check_record), 0);
	for (u8 type = KXS_RECORD_NOTE; type <= KXS_RECORD_SESSION; type++) {
		u8 record[48] = { type, [8] = 1, 2, 3, [20] = 4, [39] = 5 };
		size_t len = type == KXS_RECORD_NOTE ? 32 : 48;

		EXPECT_GT(check_neighbours(record, len, len, check_record), 0);
	}
}

TEST(so_is_each_field_of_a_proof)
{
	static const u8 proof[76] = { 5, [4] = 't', 'o', 'k', 'e', 'n', '!', [36] = 1, [43] = 8 };
	static const u8 record[56] = { KXS_RECORD_HANDSHAKE };

	EXPECT_GT(check_neighbours(proof, sizeof(proof), 44, check_proof), 0);
	EXPECT_GT(check_neighbours(record, sizeof(record), 8, check_record), 0);
}

TEST(so_is_each_field_of_a_slice)
{
	/* A part's header, and the second MiB of its two. */
	static const u8 slice[36] = {
		KXS_RECORD_SLICE, [10] = 0x20, [12] = 1, [19] = 2, 3, [26] = 0x10, [30] = 0x20,
		[34] = 0x10
	};
	struct kxs_slice read;

	EXPECT_TRUE(kxs_wire_read_slice(slice + 8, sizeof(slice) - 8, &read));
	EXPECT_GT(check_neighbours(slice, sizeof(slice), sizeof(slice), check_record), 0);
	for (u8 type = KXS_RECORD_FETCHED; type <= KXS_RECORD_WANT; type++)
		EXPECT_EQ(check_neighbours(&type, 1, 0, check_record), 1);
}

TEST(an_empty_reject_gives_no_reason)
{
	static const u8 zeros[148];
	struct kxs_reason reason;

	kxs_wire_read_reject(NULL, 0, &reason);
	EXPECT_EQ(reason.cause, (u32)KXS_CAUSE_NO_REASON);
	kxs_wire_read_reject(zeros, sizeof(zeros), &reason);
	EXPECT_EQ(reason.cause, (u32)KXS_CAUSE_NO_REASON);
}

TEST_HARNESS_MAIN
