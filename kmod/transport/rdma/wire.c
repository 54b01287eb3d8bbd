// SPDX-License-Identifier: GPL-2.0
/* Reading and writing the wire format. A reader looks only at its own copy of the input. */

#include "transport/rdma/wire.h"

#define OFFER_MAGIC	"KXSC"
#define REFUSAL_MAGIC	"KXSR"
#define REFUSAL_HEADER	offsetof(struct kxs_wire_refusal, data)

/* What InfiniBand carries in a connect and in a reject. */
static_assert(sizeof(struct kxs_wire_offer) == 56);
static_assert(sizeof(struct kxs_wire_refusal) == KXS_REASON_DATA_MAX);

static void copy_padded(void *to, size_t size, const void *from, size_t len)
{
	memset(to, 0, size);
	if (len)
		memcpy(to, from, min(len, size));
}

void kxs_wire_write_offer(struct kxs_wire_offer *wire, const struct kxs_offer *offer)
{
	*wire = (struct kxs_wire_offer){
		.version = KXS_WIRE_VERSION,
		.type = offer->type,
		.credits = offer->credits,
		.token_len = offer->token_len,
		.features = cpu_to_le32(offer->features | (offer->resumes ? KXS_WIRE_RESUMES : 0)),
		.buffer_size = cpu_to_le32(offer->buffer_size),
		.handle = cpu_to_le64(offer->handle),
	};
	memcpy(wire->magic, OFFER_MAGIC, sizeof(wire->magic));
	memcpy(wire->token, offer->token, sizeof(wire->token));
}

/* Returns what is wrong with it. Only the type is set then, and may be unknown. */
enum kxs_cause kxs_wire_read_offer(const void *data, size_t len, struct kxs_offer *offer)
{
	struct kxs_wire_offer wire;

	copy_padded(&wire, sizeof(wire), data, len);
	*offer = (struct kxs_offer){ .type = KXS_TYPE_UNKNOWN };
	if (memcmp(wire.magic, OFFER_MAGIC, sizeof(wire.magic)))
		return KXS_CAUSE_BAD_MAGIC;
	if (wire.version != KXS_WIRE_VERSION)
		return KXS_CAUSE_BAD_VERSION;
	if (wire.token_len > KXS_TOKEN_MAX || len < KXS_WIRE_ACCEPT_LEN + wire.token_len ||
	    wire.credits <= KXS_WIRE_RESERVE || wire.credits > KXS_WIRE_CREDITS_MAX ||
	    le32_to_cpu(wire.buffer_size) < KXS_WIRE_BUFFER_MIN)
		return KXS_CAUSE_PROTOCOL;
	offer->type = wire.type;
	offer->credits = wire.credits;
	offer->features = le32_to_cpu(wire.features) & KXS_WIRE_FEATURES;
	/* Sessions build on these two. */
	if (~offer->features & (KXS_WIRE_RECEIPTS | KXS_WIRE_NOTES))
		offer->features &= ~KXS_WIRE_SESSIONS;
	if (offer->features & KXS_WIRE_SESSIONS) {
		offer->handle = le64_to_cpu(wire.handle);
		offer->resumes = le32_to_cpu(wire.features) & KXS_WIRE_RESUMES;
	}
	offer->buffer_size = le32_to_cpu(wire.buffer_size);
	offer->token_len = wire.token_len;
	memcpy(offer->token, wire.token, wire.token_len);
	return KXS_CAUSE_NONE;
}

/* Returns its length. A cause that only this host saw goes as "closed". */
size_t kxs_wire_write_refusal(struct kxs_wire_refusal *wire, const struct kxs_reason *reason,
			      u8 type)
{
	bool decided = reason->cause <= KXS_CAUSE_LAST_DECISION;

	*wire = (struct kxs_wire_refusal){
		.version = KXS_WIRE_VERSION,
		.data_len = min_t(u8, reason->data_len, KXS_REFUSAL_MAX),
		.cause = cpu_to_le16(decided ? reason->cause : KXS_CAUSE_CLOSED),
		.retry_ms = cpu_to_le32(reason->retry_ms),
		.code = cpu_to_le32(reason->code),
		.type = type,
	};
	memcpy(wire->magic, REFUSAL_MAGIC, sizeof(wire->magic));
	memcpy(wire->data, reason->data, wire->data_len);
	return REFUSAL_HEADER + wire->data_len;
}

/* Sets all of @reason if it is a well-formed refusal, of any version; else nothing. */
bool kxs_wire_read_refusal(const void *data, size_t len, struct kxs_reason *reason)
{
	struct kxs_wire_refusal wire;
	u16 cause;

	copy_padded(&wire, sizeof(wire), data, len);
	cause = le16_to_cpu(wire.cause);
	if (memcmp(wire.magic, REFUSAL_MAGIC, sizeof(wire.magic)) ||
	    wire.data_len > KXS_REFUSAL_MAX || len < REFUSAL_HEADER + wire.data_len ||
	    !cause || cause > KXS_CAUSE_LAST_DECISION)
		return false;
	*reason = (struct kxs_reason){
		.cause = cause,
		.code = le32_to_cpu(wire.code),
		.retry_ms = le32_to_cpu(wire.retry_ms),
		.flags = KXS_REASON_REMOTE,
		.peer_type = wire.type,
		.data_len = wire.data_len,
	};
	memcpy(reason->data, wire.data, wire.data_len);
	return true;
}

/* Another program's private data. Its own trailing zeros cannot be told from padding. */
void kxs_wire_read_foreign(const void *data, size_t len, struct kxs_reason *reason)
{
	*reason = (struct kxs_reason){
		.cause = KXS_CAUSE_FOREIGN,
		.retry_ms = KXS_RETRY_NEVER,
		.flags = KXS_REASON_REMOTE,
		.peer_type = KXS_TYPE_UNKNOWN,
		.data_len = sizeof(reason->data),
	};
	copy_padded(reason->data, sizeof(reason->data), data, len);
	while (reason->data_len && !reason->data[reason->data_len - 1])
		reason->data_len--;
}

/* Sorts a consumer's reject into ours, another program's, or one with no reason. */
void kxs_wire_read_reject(const void *data, size_t len, struct kxs_reason *reason)
{
	if (kxs_wire_read_refusal(data, len, reason))
		return;
	kxs_wire_read_foreign(data, len, reason);
	if (!reason->data_len)
		*reason = (struct kxs_reason){
			.cause = KXS_CAUSE_NO_REASON,
			.peer_type = KXS_TYPE_UNKNOWN,
		};
}

static bool greeting_fits(size_t len, bool has_sessions)
{
	return len - (has_sessions ? sizeof(struct kxs_wire_session) : 0) <= KXS_IDENTITY_MAX;
}

/* Adds to a dialler's @offer what it left out for secrecy; or returns false. */
bool kxs_wire_read_proof(const void *data, size_t len, struct kxs_offer *offer)
{
	bool has_sessions = offer->features & KXS_WIRE_SESSIONS;
	struct kxs_wire_proof wire;
	struct kxs_hello hello = {};

	copy_padded(&wire, sizeof(wire), data, len);
	if (!greeting_fits(len - sizeof(wire), has_sessions) || wire.token_len > KXS_TOKEN_MAX)
		return false;
	offer->token_len = wire.token_len;
	copy_padded(offer->token, sizeof(offer->token), wire.token, wire.token_len);
	if (has_sessions)
		kxs_wire_read_session((const u8 *)data + sizeof(wire), &hello);
	offer->handle = hello.key.handle;
	return true;
}

/* Checks a record's header, and the length of its body. */
bool kxs_wire_read_record(const void *data, size_t len, struct kxs_record *record)
{
	struct kxs_wire_record wire;

	if (len < sizeof(wire))
		return false;
	memcpy(&wire, data, sizeof(wire));
	len -= sizeof(wire);
	record->type = wire.type;
	record->acked = wire.acked;
	record->credits = le16_to_cpu(wire.credits);
	record->buffer_size = le32_to_cpu(wire.buffer_size);
	if (record->credits &&
	    (record->credits > KXS_WIRE_CREDITS_MAX || record->buffer_size < KXS_WIRE_BUFFER_MIN))
		return false;
	switch (wire.type) {
	case KXS_RECORD_HELLO:
		return greeting_fits(len, false);
	case KXS_RECORD_DATA:
		return len % 4 == 0;
	case KXS_RECORD_CREDIT:
	case KXS_RECORD_PING:
		return !len;
	case KXS_RECORD_FIN:
		return len <= sizeof(struct kxs_wire_refusal);
	case KXS_RECORD_SLICE:
		return len % 4 == 0 && len >= sizeof(struct kxs_wire_slice) &&
		       len <= KXS_WIRE_BUFFER_MIN - sizeof(wire);
	case KXS_RECORD_CLOSING:
	case KXS_RECORD_FETCHED:
	case KXS_RECORD_GRANT:
	case KXS_RECORD_WANT:
		return len == sizeof(__le32);
	case KXS_RECORD_LAST:
		return len >= sizeof(__le32) && len <= sizeof(struct kxs_wire_receipt);
	case KXS_RECORD_NOTE:
		return len == sizeof(struct kxs_wire_note);
	case KXS_RECORD_SESSION:
		return greeting_fits(len, true);
	case KXS_RECORD_HANDSHAKE:
		return len >= KXS_NOISE_EPHEMERAL && len <= KXS_WIRE_HANDSHAKE_MAX;
	}
	return false;
}

void kxs_wire_write_note(struct kxs_wire_note *wire, const struct kxs_note *note)
{
	*wire = (struct kxs_wire_note){
		.kind = cpu_to_le32(note->kind),
		.value = cpu_to_le64(note->value),
		.detail = cpu_to_le64(note->detail),
	};
}

void kxs_wire_read_note(const void *data, struct kxs_note *note)
{
	struct kxs_wire_note wire;

	memcpy(&wire, data, sizeof(wire));
	*note = (struct kxs_note){
		le32_to_cpu(wire.kind), le64_to_cpu(wire.value), le64_to_cpu(wire.detail),
	};
}

void kxs_wire_write_session(struct kxs_wire_session *wire, const struct kxs_hello *hello)
{
	*wire = (struct kxs_wire_session){
		.handle = cpu_to_le64(hello->key.handle),
		.offset = cpu_to_le64(hello->offset),
		.flags = cpu_to_le32(hello->standby ? KXS_WIRE_STANDBY : 0),
	};
	memcpy(wire->secret, hello->key.secret, sizeof(wire->secret));
}

void kxs_wire_read_session(const void *data, struct kxs_hello *hello)
{
	struct kxs_wire_session wire;

	memcpy(&wire, data, sizeof(wire));
	*hello = (struct kxs_hello){
		.key.handle = le64_to_cpu(wire.handle),
		.offset = le64_to_cpu(wire.offset),
		.standby = le32_to_cpu(wire.flags) & KXS_WIRE_STANDBY,
	};
	memcpy(hello->key.secret, wire.secret, sizeof(hello->key.secret));
}

void kxs_wire_write_slice(struct kxs_wire_slice *wire, const struct kxs_slice *slice)
{
	*wire = (struct kxs_wire_slice){
		.address = cpu_to_le64(slice->address),
		.key = cpu_to_le32(slice->key),
		.len = cpu_to_le32(slice->len),
		.part_len = cpu_to_le32(slice->part_len),
		.offset = cpu_to_le32(slice->offset),
	};
}

/* Returns false unless the slice lies within its part. */
bool kxs_wire_read_slice(const void *data, size_t len, struct kxs_slice *slice)
{
	struct kxs_wire_slice wire;

	memcpy(&wire, (const u8 *)data + len - sizeof(wire), sizeof(wire));
	*slice = (struct kxs_slice){
		.address = le64_to_cpu(wire.address),
		.key = le32_to_cpu(wire.key),
		.len = le32_to_cpu(wire.len),
		.part_len = le32_to_cpu(wire.part_len),
		.offset = le32_to_cpu(wire.offset),
	};
	return slice->len && slice->len <= KXS_WIRE_SLICE_BYTES &&
	       (slice->len | slice->offset) % 4 == 0 && slice->part_len <= KXS_PART_LEN &&
	       (u64)slice->offset + slice->len <= slice->part_len;
}
