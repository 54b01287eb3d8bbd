// SPDX-License-Identifier: MIT
/* No framing: each read is a message, and an empty message to send closes the connection. */

#include "lib/base/part.h"
#include "connection.h"

struct raw {
	struct connection conn;
	struct encoder encoder;
	bool closed;		/* by the program */
};

static struct raw *to_raw(struct connection *conn)
{
	return container_of(conn, struct raw, conn);
}

static void raw_input(struct connection *conn, const uint8_t *wire, size_t len)
{
	if (to_raw(conn)->closed)
		return;
	kxs_part_write(conn->bridge->output, wire, len, 0);
	connection_deliver(conn, conn->bridge->output, KXS_PART_SPACE(len));
}

static void notify(struct connection *conn)
{
	if (conn->profile->notifies)
		raw_input(conn, NULL, 0);
}

static void raw_open(struct connection *conn, const struct stream_settings *settings UNUSED)
{
	connection_introduce(conn, &(struct buffer){});
	connection_start(conn, &(struct identity){}, &(struct kxs_pipe_start_args){});
	notify(conn);
}

static void raw_output(struct connection *conn, const uint8_t *parts, size_t len)
{
	const uint8_t *const end = parts + len;
	struct raw *raw = to_raw(conn);
	uint8_t *out = conn->bridge->output;

	while (parts < end && !raw->closed) {
		if (!raw->encoder.body_left) {
			raw->encoder.body_left = kxs_part_header(parts) & KXS_PART_LEN;
			raw->closed = !raw->encoder.body_left;
			parts += KXS_PART_HEADER;
		}
		len = MIN(raw->encoder.body_left, (size_t)(end - parts));
		out = mempcpy(out, parts, len);
		parts += padded(len);
		raw->encoder.body_left -= len;
	}
	connection_send(conn, conn->bridge->output, out - conn->bridge->output);
	if (raw->closed && conn->output == OUTPUT_OPEN)
		connection_finish(conn);
}

static bool raw_input_ends(struct connection *conn)
{
	notify(conn);
	return true;
}

static void raw_close(struct connection *conn, struct kxs_reason *reason)
{
	if (to_raw(conn)->closed && conn->dialled)
		reason->retry_ms = KXS_RETRY_NEVER;
}

const struct protocol raw_protocol = {
	.size = sizeof(struct raw),
	.open = raw_open,
	.input = raw_input,
	.output = raw_output,
	.input_ends = raw_input_ends,
	.close = raw_close,
};
