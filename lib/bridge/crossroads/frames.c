// SPDX-License-Identifier: MIT
/*
 * The framing of Crossroads I/O 1.2. A frame is a length, a byte of flags and a body. The length
 * counts the flags too, and is one byte, or LONG_LENGTH and eight big-endian bytes.
 */
#include <string.h>
#include <sys/param.h>

#include "lib/base/part.h"
#include "lib/bridge/framing.h"

#define LONG_LENGTH	0xff
#define SHORT_HEADER	2
#define LONG_HEADER	10
#define FLAG_MORE	0x01

#define TLS_ALERT	0x15
#define TLS_HANDSHAKE	0x16
#define TLS_MAJOR	0x03

static uint8_t *put_header(uint8_t *out, size_t body_len, bool more)
{
	if (body_len + 1 < LONG_LENGTH) {
		*out++ = body_len + 1;
	} else {
		uint64_t length = htobe64(body_len + 1);

		*out++ = LONG_LENGTH;
		out = mempcpy(out, &length, sizeof(length));
	}
	*out++ = more ? FLAG_MORE : 0;
	return out;
}

static size_t greet(struct decoder *decoder, enum kxs_type type, const struct identity *own,
		    uint8_t *out)
{
	decoder->checks_opening = true;
	if (type != KXS_REQ && type != KXS_REP && type != KXS_XREQ && type != KXS_XREP)
		return 0;
	decoder->awaits_greeting = true;
	return (uint8_t *)mempcpy(put_header(out, own->len, false), own->bytes, own->len) - out;
}

static size_t encode(struct encoder *encoder, const uint8_t *parts, size_t len, uint8_t *out)
{
	const uint8_t *const end = parts + len, *const start = out;
	struct encoder at = *encoder;

	while (parts < end)
		parts = encode_part(&at, parts, end, &out, put_header);
	*encoder = at;
	return out - start;
}

/* The frames that most traffic consists of: short, and there in full. */
static const uint8_t *take_whole_frames(struct decoder *decoder, const uint8_t *wire,
					const uint8_t *end, uint8_t **out)
{
	bool more = decoder->more;
	uint8_t *to = *out;

	while (wire < end && wire[0] && wire[0] != LONG_LENGTH && wire[0] < end - wire) {
		size_t len = wire[0] - 1;

		more = wire[1] & FLAG_MORE;
		kxs_part_write(to, wire + SHORT_HEADER, len, more ? KXS_PART_MORE : 0);
		to += KXS_PART_SPACE(len);
		wire += SHORT_HEADER + len;
	}
	decoder->more = more;
	*out = to;
	return wire;
}

static void begin_frame(struct decoder *decoder, uint64_t body_len, bool more, uint8_t **out)
{
	if (decoder->awaits_greeting) {
		/* libzmq 4 sets flags on its identity, so they are ignored. */
		if (body_len > KXS_IDENTITY_MAX)
			decoder->failure = KXS_CAUSE_PROTOCOL;
		else if (!body_len)
			decoder->awaits_greeting = false;
	} else if (body_len > KXS_PART_LEN) {
		decoder->failure = KXS_CAUSE_TOO_BIG;
	} else {
		uint32_t header = htole32(body_len | (more ? KXS_PART_MORE : 0));

		decoder->more = more;
		*out = mempcpy(*out, &header, sizeof(header));
	}
	decoder->body_left = body_len;
}

/*
 * ZMTP opens as a long frame does, with flags that libxs never sends. Where a greeting is due,
 * libzmq makes that frame its identity, and goes on in this framing.
 */
static bool is_zmtp_signature(const struct decoder *decoder, uint64_t length, uint8_t flags)
{
	return decoder->may_be_zmtp && flags == ZMTP_SIGNATURE_END &&
	       (!decoder->awaits_greeting || length - 1 > KXS_IDENTITY_MAX);
}

static void take_header_byte(struct decoder *decoder, uint8_t byte, uint8_t **out)
{
	uint8_t *header = decoder->header;
	uint64_t length;

	header[decoder->header_len++] = byte;
	length = header[0];
	if (length == LONG_LENGTH) {
		if (decoder->header_len < LONG_HEADER - 1)
			return;
		memcpy(&length, header + 1, sizeof(length));
		length = be64toh(length);
	}

	if (!length && !decoder->may_be_zmtp) {
		/* Crossroads' manual says to pass over it. It has no flags. */
		decoder->header_len = 0;
	} else if (decoder->header_len == (header[0] == LONG_LENGTH ? LONG_HEADER : SHORT_HEADER)) {
		decoder->header_len = 0;
		if (is_zmtp_signature(decoder, length, byte))
			decoder->failure = KXS_CAUSE_FRAMING;
		else if (length)
			begin_frame(decoder, length - 1, byte & FLAG_MORE, out);
		decoder->may_be_zmtp = false;
		/* An empty frame has no flags after all: that was the next one's length. */
		if (!length && !decoder->failure)
			take_header_byte(decoder, byte, out);
	}
}

static void take_identity(struct decoder *decoder, const uint8_t *wire, size_t len)
{
	memcpy(decoder->peer.bytes + decoder->peer.len, wire, len);
	decoder->peer.len += len;
	decoder->awaits_greeting = decoder->body_left;
}

/* What an HTTP method is made of, less '~': libzmq 2 sends that as its flags. */
static bool is_method_letter(uint8_t c)
{
	return c > ' ' && c < '~' && !strchr("\"(),/:;<=>?@[\\]{}", c);
}

/*
 * The second byte would be a frame's flags, which libxs sends as 0 or 1, so none of its openings
 * is taken for these. "HTTP/", "PRI *" and "SSH-" all start as a method does.
 */
static bool opens_another_protocol(uint8_t first, uint8_t second)
{
	if (first == TLS_HANDSHAKE || first == TLS_ALERT)
		return second == TLS_MAJOR;
	/* An empty line may come before a request. */
	if (first == '\r')
		return second == '\n';
	return is_method_letter(first) && (is_method_letter(second) || second == ' ');
}

static void check_opening(struct decoder *decoder, const uint8_t *wire, size_t len)
{
	bool has_first = decoder->header_len;
	uint8_t first = has_first ? decoder->header[0] : wire[0];

	/* A lone length waits in the header, and gives no output. A zero is not kept there. */
	if (first && !has_first && len == 1)
		return;
	decoder->checks_opening = false;
	decoder->may_be_zmtp = first == LONG_LENGTH;
	if (first && opens_another_protocol(first, wire[has_first ? 0 : 1])) {
		decoder->header_len = 0;
		decoder->failure = KXS_CAUSE_PROTOCOL;
	}
}

static size_t decode(struct decoder *decoder, const uint8_t *wire, size_t len, uint8_t *out)
{
	const uint8_t *const end = wire + len, *const start = out;

	if (decoder->checks_opening && len)
		check_opening(decoder, wire, len);
	while (wire < end && !decoder->failure) {
		size_t n = MIN(decoder->body_left, (size_t)(end - wire));

		if (n) {
			decoder->body_left -= n;
			if (decoder->awaits_greeting)
				take_identity(decoder, wire, n);
			else
				decoder_take_body(decoder, wire, n, &out);
			wire += n;
			continue;
		}
		if (!decoder->header_len && !decoder->awaits_greeting)
			wire = take_whole_frames(decoder, wire, end, &out);
		if (wire < end)
			take_header_byte(decoder, *wire++, &out);
	}
	return out - start;
}

const struct framing crossroads_framing = {
	.greet = greet,
	.encode = encode,
	.decode = decode,
};
