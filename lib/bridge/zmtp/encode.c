// SPDX-License-Identifier: MIT
/* From the part stream to the wire, with heartbeats between messages. */

#include "internal.h"

static bool heartbeat_due(const struct zmtp *zmtp)
{
	return zmtp->ping_due || zmtp->pong_due;
}

static void send_heartbeats(struct zmtp *zmtp)
{
	uint16_t ttl = htobe16(zmtp->ttl);

	if (zmtp->congested || zmtp->encoder.body_left || zmtp->encoder.more)
		return;
	if (zmtp->pong_due)
		zmtp_send_command(zmtp, "PONG", zmtp->context, zmtp->context_len);
	if (zmtp->ping_due)
		zmtp_send_command(zmtp, "PING", &ttl, sizeof(ttl));
	zmtp->pong_due = false;
	zmtp->ping_due = false;
}

void zmtp_ping(struct zmtp *zmtp, int ttl_ms)
{
	zmtp->ttl = MIN(ttl_ms / TTL_UNIT_MS, UINT16_MAX);
	zmtp->ping_due = true;
	send_heartbeats(zmtp);
}

/* ZMTP has only prefixes. For any other filter the publisher must send everything. */
static void send_subscription(struct zmtp *zmtp, struct span message)
{
	uint8_t on = message.data[1] == SUBSCRIPTION_ON;
	bool is_prefix = !message.data[2] && message.data[3] == SUBSCRIPTION_PREFIX;
	struct span topic = { message.data + SUBSCRIPTION_HEADER, 0 };

	if (is_prefix)
		topic.len = message.len - SUBSCRIPTION_HEADER;
	zmtp->widened |= !is_prefix;
	if (zmtp->widened && !topic.len && !on)
		return;
	if (zmtp->peer_has_commands)
		zmtp_send_command(zmtp, on ? "SUBSCRIBE" : "CANCEL", topic.data, topic.len);
	else
		zmtp_send_frame(zmtp, 0, (struct span[]){ { &on, 1 }, topic });
}

static void send_part(struct zmtp *zmtp, struct span part)
{
	if (zmtp_is_subscriber(zmtp) && !zmtp->continues && !zmtp->encoder.more &&
	    part.len >= SUBSCRIPTION_HEADER && !part.data[0])
		send_subscription(zmtp, part);
	else
		zmtp_send_frame(zmtp, zmtp->encoder.more ? FRAME_MORE : 0,
				(struct span[]){ part, {} });
}

/* For parts that must be whole before they can be sent. */
static const uint8_t *collect_part(struct zmtp *zmtp, const uint8_t *parts, const uint8_t *end)
{
	struct encoder *encoder = &zmtp->encoder;
	size_t len;

	if (!encoder->body_left) {
		zmtp->continues = encoder->more;
		encoder->body_left = kxs_part_header(parts) & KXS_PART_LEN;
		encoder->more = kxs_part_header(parts) & KXS_PART_MORE;
		parts += KXS_PART_HEADER;
	}
	len = MIN(encoder->body_left, (size_t)(end - parts));
	encoder->body_left -= len;
	if (!encoder->body_left && !zmtp->part.len) {
		send_part(zmtp, (struct span){ (uint8_t *)parts, len });
		return parts + padded(len);
	}
	buffer_add(&zmtp->part, parts, len);
	if (zmtp->part.failed) {
		zmtp_fail(zmtp, KXS_CAUSE_NO_MEMORY, 0);
		return end;
	}
	if (!encoder->body_left) {
		send_part(zmtp, (struct span){ zmtp->part.bytes, zmtp->part.len });
		buffer_empty(&zmtp->part, BUFFER_KEPT);
	}
	return parts + padded(len);
}

static uint8_t *put_header(uint8_t *out, size_t len, bool more)
{
	return frame_put_header(out, len, more ? FRAME_MORE : 0);
}

/* Stops early at the end of a part if a heartbeat waits. */
static const uint8_t *pass_through(struct zmtp *zmtp, const uint8_t *parts, const uint8_t *end)
{
	uint8_t *out = buffer_room(zmtp->wire, FRAMING_ENCODED_MAX((size_t)(end - parts)));
	const uint8_t *stop = heartbeat_due(zmtp) ? parts + 1 : end;
	struct encoder at = zmtp->encoder;

	if (!out)
		return end;
	while (parts < stop)
		parts = encode_part(&at, parts, end, &out, put_header);
	zmtp->encoder = at;
	zmtp->wire->len = out - zmtp->wire->bytes;
	return parts;
}

void zmtp_output(struct zmtp *zmtp, const uint8_t *parts, size_t len)
{
	bool collects = zmtp->security->mechanism->seal || zmtp_is_subscriber(zmtp);
	const uint8_t *const end = len ? parts + len : parts;

	if (zmtp->phase == ZMTP_CROSSROADS && len) {
		uint8_t *out = buffer_room(zmtp->wire, FRAMING_ENCODED_MAX(len));

		if (out)
			zmtp->wire->len += crossroads_framing.encode(&zmtp->encoder, parts, len,
								     out);
		return;
	}
	for (;;) {
		if (heartbeat_due(zmtp))
			send_heartbeats(zmtp);
		if (parts == end)
			return;
		parts = (collects ? collect_part : pass_through)(zmtp, parts, end);
	}
}
