// SPDX-License-Identifier: MIT
/* Crossroads' frames on a connection. A peer is admitted before a byte is read. */

#include "lib/bridge/connection.h"

struct crossroads {
	struct connection conn;
	struct encoder encoder;
	struct decoder decoder;
};

static struct crossroads *to_crossroads(struct connection *conn)
{
	return container_of(conn, struct crossroads, conn);
}

static void start_if_greeted(struct connection *conn)
{
	const struct decoder *decoder = &to_crossroads(conn)->decoder;

	if (conn->started || decoder->awaits_greeting)
		return;
	connection_start(conn, &decoder->peer, &(struct kxs_pipe_start_args){});
	connection_join(conn, WIRE_CROSSROADS, 0);
}

static void crossroads_open(struct connection *conn, const struct stream_settings *settings)
{
	uint8_t greeting[FRAMING_GREETING_MAX];

	connection_send(conn, greeting,
			crossroads_framing.greet(&to_crossroads(conn)->decoder, settings->type,
						 &settings->identity, greeting));
	start_if_greeted(conn);
}

static void crossroads_input(struct connection *conn, const uint8_t *wire, size_t len)
{
	struct decoder *decoder = &to_crossroads(conn)->decoder;
	uint8_t *parts = conn->bridge->output;

	len = crossroads_framing.decode(decoder, wire, len, parts);
	conn->ending.cause = decoder->failure;
	conn->discarded |= !!decoder->failure;
	start_if_greeted(conn);
	connection_deliver(conn, parts, len);
}

static void crossroads_output(struct connection *conn, const uint8_t *parts, size_t len)
{
	uint8_t *wire = conn->bridge->output;

	connection_send(conn, wire,
			crossroads_framing.encode(&to_crossroads(conn)->encoder, parts, len, wire));
}

static bool crossroads_input_ends(struct connection *conn)
{
	return decoder_between_messages(&to_crossroads(conn)->decoder);
}

static void crossroads_farewell(struct connection *conn)
{
	if (!to_crossroads(conn)->encoder.body_left)
		connection_mark_discards(conn);
}

static void crossroads_close(struct connection *conn, struct kxs_reason *reason)
{
	if (reason->cause != KXS_CAUSE_FRAMING)
		return;
	/* Each further connection would give the peer more messages to misread. */
	if (conn->bridge->features & KXS_FEATURE_ZEROMQ)
		reason->retry_ms = KXS_RETRY_NEVER;
	pipe_report(conn->pipe.fd, KXS_REPORT_RESET, 0);
}

const struct protocol crossroads_protocol = {
	.size = sizeof(struct crossroads),
	.open = crossroads_open,
	.input = crossroads_input,
	.output = crossroads_output,
	.input_ends = crossroads_input_ends,
	.farewell = crossroads_farewell,
	.close = crossroads_close,
};
