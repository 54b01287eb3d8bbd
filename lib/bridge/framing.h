/* SPDX-License-Identifier: MIT */
/*
 * A framing turns the module's part stream into a wire's bytes and back. Its functions are pure
 * and streaming: each takes all of its input, however that was cut, and holds back at most a
 * header. So no length on the wire ever makes anyone allocate.
 */
#ifndef KXS_BRIDGE_FRAMING_H
#define KXS_BRIDGE_FRAMING_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <xs/kxs_uapi.h>

#include "lib/base/part.h"

/* The most output that @len bytes of input can give. */
#define FRAMING_ENCODED_MAX(len)	((len) + (len) / 32 + 8)
#define FRAMING_DECODED_MAX(len)	(3 * (len) + 8)
#define FRAMING_GREETING_MAX		(KXS_IDENTITY_MAX + 10)

#define ZMTP_SIGNATURE_END		0x7f

struct identity {
	uint8_t len;
	uint8_t bytes[KXS_IDENTITY_MAX];
};

/* Zeroed, both stand at the start of a message, with no greeting to come. */
struct encoder {
	uint32_t body_left;	/* of the current part, without its padding */
	bool more;		/* another part follows that one */
};

struct decoder {
	enum kxs_cause failure;	/* once set, nothing more is decoded */
	uint32_t body_left;
	bool more;
	bool awaits_greeting;	/* peer is not yet complete */
	bool checks_opening;	/* the connection's first two bytes are yet to be checked */
	bool may_be_zmtp;	/* its first frame is a long one, and under way */
	uint8_t header_len;
	uint8_t carry_len;
	uint8_t header[10];
	uint8_t carry[4];	/* a body's bytes that do not fill a word yet */
	struct identity peer;
};

/* Each of the first three returns how many bytes it put in @out. */
struct framing {
	/* Readies a zeroed @decoder for a new connection, and gives the bytes that open it. */
	size_t (*greet)(struct decoder *decoder, enum kxs_type type, const struct identity *own,
			uint8_t *out);
	/* @len is a multiple of four. */
	size_t (*encode)(struct encoder *encoder, const uint8_t *parts, size_t len, uint8_t *out);
	/* Gives a multiple of four: on failure, all that came before the bad frame. */
	size_t (*decode)(struct decoder *decoder, const uint8_t *wire, size_t len, uint8_t *out);
};

extern const struct framing crossroads_framing;

/* The room that @len bytes of a body take in the part stream. */
static inline size_t padded(size_t len)
{
	return (len + 3) & ~(size_t)3;
}

/* Adds to the part stream @len bytes of a body, which body_left no longer counts. */
static inline void decoder_take_body(struct decoder *decoder, const uint8_t *wire, size_t len,
				     uint8_t **out)
{
	size_t total = decoder->carry_len + len, odd = total % 4;
	uint8_t *body = *out;

	memcpy(mempcpy(body, decoder->carry, decoder->carry_len), wire, len);
	if (decoder->body_left) {
		memcpy(decoder->carry, body + total - odd, odd);
		decoder->carry_len = odd;
		*out += total - odd;
	} else {
		memset(body + total, 0, padded(total) - total);
		decoder->carry_len = 0;
		*out += padded(total);
	}
}

static inline bool decoder_between_messages(const struct decoder *decoder)
{
	return !decoder->header_len && !decoder->body_left && !decoder->more;
}

/* Frames the next part at @parts, or as much of it as lies before @end. Returns what follows. */
static inline const uint8_t *encode_part(struct encoder *at, const uint8_t *parts,
					 const uint8_t *end, uint8_t **out,
					 uint8_t *put_header(uint8_t *out, size_t len, bool more))
{
	size_t len;

	if (!at->body_left) {
		uint32_t header = kxs_part_header(parts);

		parts += KXS_PART_HEADER;
		at->body_left = header & KXS_PART_LEN;
		at->more = header & KXS_PART_MORE;
		*out = put_header(*out, at->body_left, at->more);
	}
	len = MIN(at->body_left, (size_t)(end - parts));
	kxs_copy(*out, parts, len);
	*out += len;
	at->body_left -= len;
	return parts + padded(len);
}

#endif
