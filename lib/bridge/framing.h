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

#include <xs/kxs_uapi.h>

/* The most output that @len bytes of input can give. */
#define FRAMING_ENCODED_MAX(len)	((len) + (len) / 32 + 8)
#define FRAMING_DECODED_MAX(len)	(3 * (len) + 8)
#define FRAMING_GREETING_MAX		(KXS_IDENTITY_MAX + 10)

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

static inline bool decoder_between_messages(const struct decoder *decoder)
{
	return !decoder->header_len && !decoder->body_left && !decoder->more;
}

#endif
