// SPDX-License-Identifier: MIT
/* The model reads the whole stream at once, in numbers too wide to overflow. */
#include "core/stream.h"
#include "model.h"

struct reading {
	u32 *ends;		/* of the whole messages */
	u32 count;
	int error;
	u32 good_len;		/* where the bad header is, or all */
};

static struct reading read_all(const u8 *data, u32 len, const struct kxs_stream_limits *limits)
{
	struct reading reading = { .ends = malloc(len), .good_len = len };
	uint64_t at = 0, bytes = 0, parts = 0;

	while (at < len) {
		u32 header = little_endian(data + at, 4), size = header % (1 << 30);

		bytes += size;
		parts++;
		if (header >> 30 & 1)
			reading.error = -EPROTO;
		else if (size > limits->part_bytes || bytes > limits->message_bytes ||
			 parts > limits->message_parts)
			reading.error = -EMSGSIZE;
		if (reading.error) {
			reading.good_len = at;
			break;
		}
		at += 4 + roundup(size, 4);
		if (at <= len && !(header >> 31)) {
			reading.ends[reading.count++] = at;
			bytes = 0;
			parts = 0;
		}
	}
	return reading;
}

/* How many messages, up to @most, end after @from and by @to; and where the last of them does. */
static u32 ends_within(const struct reading *reading, u32 from, u32 to, u32 most, u32 *last)
{
	u32 count = 0;

	*last = from;
	for (u32 i = 0; i < reading->count && reading->ends[i] <= to && count < most; i++) {
		if (reading->ends[i] > from) {
			*last = reading->ends[i];
			count++;
		}
	}
	return count;
}

static u8 *cut_piece(const u8 *data, u32 left, u32 *len)
{
	u32 wanted = choices_left() ? 4U << choose(8) : left;

	*len = min(wanted, left);
	return memcpy(malloc(*len), data, *len);
}

static void check_scan(const u8 *data, u32 len, const struct kxs_stream_limits *limits)
{
	struct reading reading = read_all(data, len, limits);
	struct kxs_cursor cursor = {};
	int error = 0;

	for (u32 at = 0, size, last; at < len && !error; at += size) {
		u8 *piece = cut_piece(data + at, len - at, &size);
		struct kxs_scan scan;

		error = kxs_stream_scan(&cursor, limits, piece, size, &scan);
		assert(error == (reading.good_len < at + size ? reading.error : 0));
		assert(scan.messages == ends_within(&reading, at, at + size, UINT32_MAX, &last));
		assert(scan.whole == last - at);
		assert(error || kxs_cursor_in_message(&cursor) == (scan.whole != size));
		free(piece);
	}
	free(reading.ends);
}

static void check_advance(const u8 *data, const struct reading *reading)
{
	struct kxs_cursor cursor = {};

	for (u32 at = 0, size, passed; at < reading->good_len; at += passed) {
		u8 *piece = cut_piece(data + at, reading->good_len - at, &size);
		u32 most = choices_left() ? 1 + choose(4) : UINT32_MAX, messages, last;

		passed = kxs_stream_advance(&cursor, piece, size, most, &messages);
		assert(messages == ends_within(reading, at, at + size, most, &last));
		assert(passed == (messages == most ? last - at : size));
		assert(kxs_cursor_in_message(&cursor) == (last != at + passed));
		free(piece);
	}
}

static void check_alike(const u8 *data, u32 len, const struct reading *reading)
{
	u32 most = 1 + choose(32), prefix_len = len < 8 ? 0 : choose(3), at = 0, count, messages;
	const u8 *prefix = len < 8 ? (const u8 *)"" : data + 4;

	for (count = 0; count < most && count < reading->count; count++) {
		u32 header = little_endian(data + at, 4);

		if (header >> 31 || header < prefix_len ||
		    memcmp(data + at + 4, prefix, prefix_len))
			break;
		at = reading->ends[count];
	}
	assert(kxs_stream_alike(data, len, most, prefix, prefix_len, &messages) == at);
	assert(messages == count);
}

void check_stream(const u8 *data, u32 len)
{
	const struct kxs_stream_limits widest = { KXS_PART_LEN, 1U << 31, UINT32_MAX };
	struct reading reading = read_all(data, len, &widest);
	u32 most = 1 + choose(32), messages, last;
	struct kxs_stream_limits limits;

	limits.part_bytes = choose(64);
	limits.message_bytes = choose(256);
	limits.message_parts = choose(8);
	check_scan(data, len, &limits);
	check_scan(data, len, &widest);
	check_advance(data, &reading);
	check_alike(data, len, &reading);

	len = kxs_stream_whole(data, len, most, &messages);
	assert(messages == ends_within(&reading, 0, UINT32_MAX, most, &last));
	assert(len == last);
	free(reading.ends);
}
