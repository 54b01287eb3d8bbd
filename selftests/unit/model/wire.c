// SPDX-License-Identifier: MIT
/* The model of the wire format is the tables of Documentation/wire.md, offset by offset. */
#include "model.h"
#include "transport/rdma/wire.h"

static enum kxs_cause offer_fault(const u8 *data, size_t len)
{
	if (len < 4 || memcmp(data, "KXSC", 4))
		return KXS_CAUSE_BAD_MAGIC;
	if (len < 5 || data[4] != 1)
		return KXS_CAUSE_BAD_VERSION;
	if (len < 24 || data[6] < 4 || data[6] > 64 || data[7] > 32 || len < 24U + data[7] ||
	    little_endian(data + 12, 4) < 512)
		return KXS_CAUSE_PROTOCOL;
	return KXS_CAUSE_NONE;
}

bool check_offer(const u8 *data, size_t len)
{
	enum kxs_cause fault = offer_fault(data, len);
	u8 expected[56] = {};
	struct kxs_wire_offer again;
	struct kxs_offer offer;

	memset(&offer, 0xa5, sizeof(offer));
	assert(kxs_wire_read_offer(data, len, &offer) == fault);
	if (fault) {
		assert(offer.type == KXS_TYPE_UNKNOWN && !offer.token_len);
		return false;
	}
	assert(offer.type == data[5] && offer.credits == data[6] && offer.token_len == data[7]);
	assert(offer.buffer_size == little_endian(data + 12, 4));

	/* Written again, it has lost only unknown features, reserved bytes and padding. */
	memcpy(expected, data, 24 + data[7]);
	expected[8] &= (data[8] & 0x4a) == 0x4a ? 0xff : 0x7d;
	memset(expected + 9, 0, 3);
	if (!(expected[8] & 0x02))
		memset(expected + 16, 0, 8);
	kxs_wire_write_offer(&again, &offer);
	assert(!memcmp(&again, expected, sizeof(expected)));
	return true;
}

static bool is_refusal(const u8 *data, size_t len)
{
	return len >= 20 && !memcmp(data, "KXSR", 4) && data[5] <= 128 && len >= 20U + data[5] &&
	       data[6] >= 1 && data[6] <= 63 && !data[7];
}

static struct kxs_reason reason_of(const u8 *data, size_t len)
{
	struct kxs_reason reason = { .cause = KXS_CAUSE_NO_REASON, .peer_type = KXS_TYPE_UNKNOWN };

	if (is_refusal(data, len)) {
		reason.cause = data[6];
		reason.retry_ms = little_endian(data + 8, 4);
		reason.code = little_endian(data + 12, 4);
		reason.peer_type = data[16];
		reason.flags = KXS_REASON_REMOTE;
		reason.data_len = data[5];
		memcpy(reason.data, data + 20, data[5]);
		return reason;
	}
	for (size_t i = 0; i < len && i < 148; i++) {
		if (!data[i])
			continue;
		reason.cause = KXS_CAUSE_FOREIGN;
		reason.retry_ms = KXS_RETRY_NEVER;
		reason.flags = KXS_REASON_REMOTE;
		reason.data[i] = data[i];
		reason.data_len = i + 1;
	}
	return reason;
}

bool check_reject(const u8 *data, size_t len)
{
	struct kxs_reason expected = reason_of(data, len), reason;
	struct kxs_wire_refusal again;
	u8 bytes[148] = {};

	/* All of it goes to a program, so no byte may be left as it was. */
	memset(&reason, 0xa5, sizeof(reason));
	kxs_wire_read_reject(data, len, &reason);
	assert(!memcmp(&reason, &expected, sizeof(reason)));
	assert(kxs_wire_read_refusal(data, len, &reason) == is_refusal(data, len));
	assert(!memcmp(&reason, &expected, sizeof(reason)));
	if (!is_refusal(data, len))
		return false;

	memcpy(bytes, data, 20 + data[5]);
	bytes[4] = 1;
	memset(bytes + 17, 0, 3);
	assert(kxs_wire_write_refusal(&again, &reason, data[16]) == 20U + data[5]);
	assert(!memcmp(&again, bytes, sizeof(bytes)));
	return true;
}

static bool is_record(const u8 *data, size_t len)
{
	static const size_t longest_body[] = {
		[1] = 255, [2] = SIZE_MAX, [5] = 148, [6] = 4, [7] = 152, [8] = 24, [9] = 295,
		[10] = 395, [11] = 504, [12] = 4, [13] = 4, [14] = 4
	};
	static const size_t shortest_body[] = {
		[6] = 4, [7] = 4, [8] = 24, [9] = 40, [10] = 48, [11] = 24, [12] = 4, [13] = 4,
		[14] = 4
	};
	u32 credits;

	if (len < 8 || data[0] < 1 || data[0] > 14 || len - 8 < shortest_body[data[0]])
		return false;
	credits = little_endian(data + 2, 2);
	if (credits > 64 || (credits && little_endian(data + 4, 4) < 512))
		return false;
	return len - 8 <= longest_body[data[0]] &&
	       ((data[0] != 2 && data[0] != 11) || len % 4 == 0);
}

static u64 wide(const u8 *data)
{
	return little_endian(data, 4) | (u64)little_endian(data + 4, 4) << 32;
}

static void check_note(const u8 *body)
{
	struct kxs_wire_note again;
	struct kxs_note note;

	kxs_wire_read_note(body, &note);
	assert(note.kind == little_endian(body, 4) && note.value == wide(body + 8) &&
	       note.detail == wide(body + 16));
	kxs_wire_write_note(&again, &note);
	assert(!memcmp(&again, body, 4) && !again.reserved && !memcmp(&again.value, body + 8, 16));
}

static void check_session(const u8 *body)
{
	struct kxs_wire_session again;
	struct kxs_hello hello;

	kxs_wire_read_session(body, &hello);
	assert(hello.key.handle == wide(body) && !memcmp(hello.key.secret, body + 8, 16) &&
	       hello.offset == wide(body + 24) && hello.standby == (body[32] & 1));
	kxs_wire_write_session(&again, &hello);
	assert(!memcmp(&again, body, 32) && wide((u8 *)&again + 32) == hello.standby);
}

static void check_slice(const u8 *body, size_t body_len)
{
	const u8 *end = body + body_len - 24;
	u64 len = little_endian(end + 12, 4), part_len = little_endian(end + 16, 4);
	u64 offset = little_endian(end + 20, 4);
	struct kxs_wire_slice again;
	struct kxs_slice slice;

	assert(kxs_wire_read_slice(body, body_len, &slice) ==
	       (len >= 4 && len <= 1048576 && len % 4 == 0 && offset % 4 == 0 &&
		part_len < 1 << 30 && offset + len <= part_len));
	assert(slice.address == wide(end) && slice.key == little_endian(end + 8, 4) &&
	       slice.len == len && slice.part_len == part_len && slice.offset == offset);
	kxs_wire_write_slice(&again, &slice);
	assert(sizeof(again) == 24 && !memcmp(&again, end, 24));
}

bool check_record(const u8 *data, size_t len)
{
	struct kxs_record record;
	bool good = kxs_wire_read_record(data, len, &record);

	assert(good == is_record(data, len));
	assert(!good || (record.type == data[0] && record.credits == little_endian(data + 2, 2) &&
			 record.buffer_size == little_endian(data + 4, 4)));
	assert(!good || record.acked == data[1]);
	if (good && data[0] == 8)
		check_note(data + 8);
	if (good && data[0] == 9)
		check_session(data + 8);
	if (good && data[0] == 11)
		check_slice(data + 8, len - 8);
	return good;
}

static bool check_proof_for(const u8 *data, size_t len, bool has_sessions)
{
	size_t head = has_sessions ? 76 : 36;
	bool good = len >= head && len - head <= 255 && data[0] <= 32;
	struct kxs_offer offer, expected;

	memset(&offer, 0xa5, sizeof(offer));
	offer.features = has_sessions ? 0x4e : 0x4c;
	memcpy(&expected, &offer, sizeof(offer));
	if (good) {
		/* Tokens are compared whole, so what follows one must be zeros. */
		expected.token_len = data[0];
		memcpy(memset(expected.token, 0, 32), data + 4, data[0]);
		expected.handle = has_sessions ? wide(data + 36) : 0;
	}
	assert(kxs_wire_read_proof(data, len, &offer) == good);
	assert(!memcmp(&offer, &expected, sizeof(offer)));
	return good;
}

bool check_proof(const u8 *data, size_t len)
{
	bool with_sessions = check_proof_for(data, len, true);

	return check_proof_for(data, len, false) || with_sessions;
}
