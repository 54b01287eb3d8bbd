// SPDX-License-Identifier: MIT
/*
 * From the wire to the part stream. A frame is a byte of flags, a length in one byte or in eight
 * big-endian ones, and a body. Plain data passes through in pieces; any other frame is collected,
 * in a buffer that grows only as its bytes arrive.
 */

#include "internal.h"

static bool is_publisher(const struct zmtp *zmtp)
{
	return zmtp->type == KXS_PUB || zmtp->type == KXS_XPUB;
}

static bool passes_data_through(const struct zmtp *zmtp)
{
	return zmtp->phase == ZMTP_TRAFFIC && !zmtp->security->mechanism->open &&
	       !is_publisher(zmtp);
}

void zmtp_take_crossroads(struct zmtp *zmtp, const uint8_t *wire, size_t len)
{
	uint8_t *out = buffer_room(zmtp->parts, FRAMING_DECODED_MAX(len));

	if (out)
		zmtp->parts->len += crossroads_framing.decode(&zmtp->decoder, wire, len, out);
	if (zmtp->decoder.failure)
		zmtp_fail(zmtp, zmtp->decoder.failure, 0);
	zmtp->introduced = !zmtp->decoder.awaits_greeting;
}

static void put_subscription(struct zmtp *zmtp, bool on, struct span topic)
{
	const uint8_t header[] = { 0, on ? SUBSCRIPTION_ON : SUBSCRIPTION_OFF, 0,
				   SUBSCRIPTION_PREFIX };
	uint32_t len = sizeof(header) + topic.len, part_header = htole32(len);
	static const uint8_t padding[3];

	buffer_add(zmtp->parts, &part_header, sizeof(part_header));
	buffer_add(zmtp->parts, header, sizeof(header));
	buffer_add(zmtp->parts, topic.data, topic.len);
	buffer_add(zmtp->parts, padding, padded(len) - len);
}

static void take_ping(struct zmtp *zmtp, struct span body)
{
	if (body.len < sizeof(uint16_t)) {
		zmtp_fail_protocol(zmtp, ZMTP_MALFORMED_COMMAND);
		return;
	}
	zmtp->peer_ttl = (body.data[0] << 8 | body.data[1]) * TTL_UNIT_MS;
	span_skip(&body, sizeof(uint16_t));
	zmtp->context_len = MIN(body.len, sizeof(zmtp->context));
	memcpy(zmtp->context, body.data, zmtp->context_len);
	zmtp->pong_due = true;
	zmtp_output(zmtp, NULL, 0);
}

/* PONG, like any command that is not known, only shows that the peer lives. */
static void take_command(struct zmtp *zmtp, struct span command)
{
	bool on = command_is(&command, "SUBSCRIBE");

	if (on || command_is(&command, "CANCEL")) {
		if (zmtp->decoder.more)
			zmtp_fail_protocol(zmtp, ZMTP_UNEXPECTED_COMMAND);
		else if (is_publisher(zmtp))
			put_subscription(zmtp, on, command);
	} else if (command_is(&command, "PING")) {
		take_ping(zmtp, command);
	} else {
		zmtp_take_refusal(zmtp, command);
	}
}

static void take_part(struct zmtp *zmtp, struct span part, bool more)
{
	uint8_t *out;

	/* ZMTP 3.0 subscribes by message, and so does libzmq's XSUB. */
	if (is_publisher(zmtp) && !more && !zmtp->decoder.more && part.len && part.data[0] <= 1) {
		put_subscription(zmtp, part.data[0], (struct span){ part.data + 1, part.len - 1 });
		return;
	}
	zmtp->decoder.more = more;
	out = buffer_room(zmtp->parts, KXS_PART_SPACE(part.len));
	if (!out)
		return;
	kxs_part_write(out, part.data, part.len, more ? KXS_PART_MORE : 0);
	zmtp->parts->len += KXS_PART_SPACE(part.len);
}

static void take_collected(struct zmtp *zmtp)
{
	const struct mechanism *mechanism = zmtp->security->mechanism;
	struct span frame = { zmtp->frame.bytes ?: zmtp->greeting, zmtp->frame.len };
	uint8_t flags = zmtp->frame_flags;

	if (zmtp->frame.failed) {
		zmtp_fail(zmtp, KXS_CAUSE_NO_MEMORY, 0);
	} else if (zmtp->phase == ZMTP_HANDSHAKE) {
		if (!zmtp_take_refusal(zmtp, frame))
			mechanism->command(zmtp, frame);
	} else if (!mechanism->open || mechanism->open(zmtp, &frame, &flags)) {
		if (flags & FRAME_COMMAND)
			take_command(zmtp, frame);
		else
			take_part(zmtp, frame, flags & FRAME_MORE);
	}
	buffer_empty(&zmtp->frame, BUFFER_KEPT);
}

static uint64_t longest_frame(const struct zmtp *zmtp, uint8_t flags)
{
	if (zmtp->phase == ZMTP_HANDSHAKE || (flags & FRAME_COMMAND) || is_publisher(zmtp))
		return COMMAND_MAX + SEAL_OVERHEAD;
	if (zmtp->security->mechanism->open)
		return MAX(zmtp->max_part, COMMAND_MAX) + SEAL_OVERHEAD;
	return zmtp->max_part;
}

static void begin_frame(struct zmtp *zmtp, uint8_t flags, uint64_t len)
{
	uint32_t part_header = htole32(len | (flags & FRAME_MORE ? KXS_PART_MORE : 0));

	/* Under CURVE, libzmq sets the command flag on no frame, and RFC 26 on all. */
	if (zmtp->phase == ZMTP_TRAFFIC && zmtp->security->mechanism->open)
		flags &= ~FRAME_COMMAND;
	if (len > longest_frame(zmtp, flags)) {
		zmtp_fail(zmtp, KXS_CAUSE_TOO_BIG, 0);
		return;
	}
	zmtp->decoder.body_left = len;
	zmtp->frame_flags = flags;
	zmtp->collects = (flags & FRAME_COMMAND) || !passes_data_through(zmtp);
	if (!zmtp->collects) {
		zmtp->decoder.more = flags & FRAME_MORE;
		buffer_add(zmtp->parts, &part_header, sizeof(part_header));
	} else if (!len) {
		take_collected(zmtp);
	}
}

static void take_header_byte(struct zmtp *zmtp, uint8_t byte)
{
	struct decoder *decoder = &zmtp->decoder;
	uint8_t flags = decoder->header_len ? decoder->header[0] : byte;
	uint64_t len;

	if (flags > (FRAME_COMMAND | FRAME_LONG) || flags == (FRAME_COMMAND | FRAME_MORE)) {
		zmtp_fail_protocol(zmtp, ZMTP_UNSPECIFIED);
		return;
	}
	decoder->header[decoder->header_len++] = byte;
	if (decoder->header_len < (flags & FRAME_LONG ? FRAME_LONG_HEADER : FRAME_SHORT_HEADER))
		return;
	decoder->header_len = 0;
	memcpy(&len, decoder->header + 1, sizeof(len));
	begin_frame(zmtp, flags, flags & FRAME_LONG ? be64toh(len) : byte);
}

static const uint8_t *take_body(struct zmtp *zmtp, const uint8_t *wire, const uint8_t *end)
{
	size_t len = MIN(zmtp->decoder.body_left, (size_t)(end - wire));
	uint8_t *out;

	zmtp->decoder.body_left -= len;
	if (zmtp->collects) {
		buffer_add(&zmtp->frame, wire, len);
		if (!zmtp->decoder.body_left)
			take_collected(zmtp);
		return wire + len;
	}
	out = buffer_room(zmtp->parts, len + 8);
	if (out) {
		decoder_take_body(&zmtp->decoder, wire, len, &out);
		zmtp->parts->len = out - zmtp->parts->bytes;
	}
	return wire + len;
}

/* The frames that most traffic consists of: short data, and there in full. */
static const uint8_t *take_whole_frames(struct zmtp *zmtp, const uint8_t *wire, const uint8_t *end)
{
	uint8_t *out = buffer_room(zmtp->parts, FRAMING_DECODED_MAX((size_t)(end - wire)));
	bool more = zmtp->decoder.more;

	if (!out)
		return wire;
	while (end - wire >= FRAME_SHORT_HEADER && wire[0] <= FRAME_MORE &&
	       wire[1] <= end - wire - FRAME_SHORT_HEADER) {
		size_t len = wire[1];

		more = wire[0];
		kxs_part_write(out, wire + FRAME_SHORT_HEADER, len, more ? KXS_PART_MORE : 0);
		out += KXS_PART_SPACE(len);
		wire += FRAME_SHORT_HEADER + len;
	}
	zmtp->decoder.more = more;
	zmtp->parts->len = out - zmtp->parts->bytes;
	return wire;
}

static const uint8_t *take_frames(struct zmtp *zmtp, const uint8_t *wire, const uint8_t *end)
{
	if (zmtp->decoder.body_left)
		return take_body(zmtp, wire, end);
	if (!zmtp->decoder.header_len && passes_data_through(zmtp) && zmtp->max_part >= UINT8_MAX)
		wire = take_whole_frames(zmtp, wire, end);
	if (wire < end)
		take_header_byte(zmtp, *wire++);
	return wire;
}

void zmtp_input(struct zmtp *zmtp, const uint8_t *wire, size_t len)
{
	const uint8_t *const end = wire + len;

	while (wire < end && !zmtp->failure.cause) {
		zmtp->peer_ttl = 0;
		switch (zmtp->phase) {
		case ZMTP_GREETING:
			wire = zmtp_take_greeting(zmtp, wire, end);
			break;
		case ZMTP_AUTHENTICATING:
		case ZMTP_ADMITTING:
			buffer_add(&zmtp->held, wire, end - wire);
			if (zmtp->held.failed)
				zmtp_fail(zmtp, KXS_CAUSE_NO_MEMORY, 0);
			return;
		case ZMTP_CROSSROADS:
			zmtp_take_crossroads(zmtp, wire, end - wire);
			return;
		default:
			wire = take_frames(zmtp, wire, end);
		}
	}
}
