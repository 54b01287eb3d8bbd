// SPDX-License-Identifier: MIT
/* ZMTP on a connection: the state machine's input and output, its timers, ZAP and admission. */

#include <errno.h>
#include <sys/socket.h>

#include "lib/bridge/connection.h"
#include "lib/bridge/stream.h"
#include "stall.h"
#include "zap.h"

/* While ZAP is asked, reading goes on up to here, to notice a peer that gives up. */
#define HELD_MAX	4096
#define SHARED_KEPT	(2 * FRAMING_DECODED_MAX(BRIDGE_CHUNK))

struct zmtp_connection {
	struct connection conn;
	struct zmtp zmtp;
	struct zap_request zap;
	struct buffer vouched;		/* the properties that ZAP gave */
	struct timer ping, silence;
	bool established;
};

static struct zmtp_connection *to_zmtp(struct connection *conn)
{
	return container_of(conn, struct zmtp_connection, conn);
}

/* Under CURVE, the key that the peer has proved. */
static const uint8_t *key_of_peer(const struct zmtp *zmtp)
{
	if (strcmp(zmtp_mechanism_name(zmtp), "CURVE"))
		return NULL;
	return zmtp->security->as_server ? zmtp->credentials[0].bytes : zmtp->security->server_key;
}

static void start(struct zmtp_connection *zc)
{
	const struct zmtp *zmtp = &zc->zmtp;
	struct kxs_pipe_start_args args = {
		.flags = zmtp->phase == ZMTP_CROSSROADS ? 0 : KXS_PIPE_TYPED,
		.type = zmtp->peer_type,
		.token_len = zmtp->peer_token.len,
	};

	if (key_of_peer(zmtp))
		zap_add_key(&zc->vouched, key_of_peer(zmtp));
	/* The first of a name counts, so ZAP's come before the peer's own. */
	buffer_add(&zc->vouched, zmtp->properties.bytes, zmtp->properties.len);
	connection_introduce(&zc->conn, &zc->vouched);
	buffer_free(&zc->vouched);
	buffer_free(&zc->zmtp.properties);
	memcpy(args.token, zmtp->peer_token.bytes, args.token_len);
	if (zc->conn.ending.cause)
		return;
	connection_start(&zc->conn, &zmtp->decoder.peer, &args);
	/* Subscriptions change on their way through ZMTP. */
	if (zmtp->phase != ZMTP_CROSSROADS)
		connection_join(&zc->conn, WIRE_ZMTP,
				zmtp_is_subscriber(zmtp) ? KXS_JOIN_INPUT_ONLY : 0);
}

static void ask_handler(struct zmtp_connection *zc)
{
	char address[STREAM_ADDRESS_MAX];

	stream_peer_address(zc->conn.socket.fd, &zc->conn.addr, address);
	zap_ask(&zc->zap, zc->conn.bridge, &(struct zap_question){
		.security = zc->zmtp.security,
		.identity = &zc->zmtp.identity,
		.address = address,
		.mechanism = zmtp_mechanism_name(&zc->zmtp),
		.credentials = zc->zmtp.credentials,
		.credential_count = zc->zmtp.credential_count,
	});
}

static void follow_handshake(struct zmtp_connection *zc)
{
	struct connection *conn = &zc->conn;
	const struct zmtp *zmtp = &zc->zmtp;

	if (zmtp->phase == ZMTP_AUTHENTICATING && !zc->zap.bridge && !zmtp->failure.cause)
		ask_handler(zc);
	if (zmtp->introduced && !conn->started)
		start(zc);
	conn->awaits_admission = zmtp->phase == ZMTP_ADMITTING;
	conn->paused = conn->awaits_admission || zmtp->held.len > HELD_MAX;
	zc->established = zmtp->phase >= ZMTP_TRAFFIC && conn->started;
	if (zc->established && zmtp->phase == ZMTP_TRAFFIC && conn->profile->ping_ivl)
		timer_start(&conn->bridge->loop, &zc->ping, conn->profile->ping_ivl);
}

/* After each call of the state machine: passes on what it has made. */
static void act(struct zmtp_connection *zc)
{
	struct connection *conn = &zc->conn;
	struct zmtp *zmtp = &zc->zmtp;

	if (unlikely(zmtp->wire->failed || zmtp->parts->failed)) {
		connection_fail(conn, ending_from_errno(ENOMEM));
		conn->reset = true;
	} else {
		if (zmtp->wire->len)
			connection_send(conn, zmtp->wire->bytes, zmtp->wire->len);
		if (unlikely(!zc->established))
			follow_handshake(zc);
		if (zmtp->parts->len)
			connection_deliver(conn, zmtp->parts->bytes, zmtp->parts->len);
	}
	buffer_empty(zmtp->wire, SHARED_KEPT);
	buffer_empty(zmtp->parts, SHARED_KEPT);
	zmtp->congested = conn->to_socket.bytes;
	if (likely(!zmtp->failure.cause))
		return;
	connection_fail(conn, (struct ending){ zmtp->failure.cause, zmtp->failure.error });
	/* A peer that refuses has not taken all that it was sent. */
	conn->reset |= zmtp->failure.flags & KXS_REASON_REMOTE;
}

static void deny(struct zmtp_connection *zc, const struct zap_answer *answer)
{
	struct kxs_reason *failure = &zc->zmtp.failure;

	*failure = (struct kxs_reason){
		.cause = KXS_CAUSE_NOT_AUTHORIZED,
		.code = answer->fault ? 0 : answer->status,
		.error = answer->error,
		.status = answer->fault,
		.peer_type = zc->zmtp.peer_type,
	};
	if (failure->code == ZAP_NOT_NOW) {
		zc->conn.sent_fin = stall_peer(zc->conn.bridge, zc->conn.socket.fd);
	} else if (failure->code) {
		failure->retry_ms = KXS_RETRY_NEVER;
		zmtp_refuse(&zc->zmtp, failure);
	}
	/* Only now: the handler's words are for this side alone. */
	if (answer->no_handler) {
		failure->data_len = strlen(ZAP_NO_HANDLER);
		memcpy(failure->data, ZAP_NO_HANDLER, failure->data_len);
	} else {
		failure->data_len = MIN(answer->text.len, KXS_REFUSAL_MAX);
		memcpy(failure->data, answer->text.bytes, failure->data_len);
	}
}

static void zap_done(struct zap_request *request, const struct zap_answer *answer)
{
	struct zmtp_connection *zc = container_of(request, struct zmtp_connection, zap);

	if (!zap_admits(zc->zmtp.security, answer)) {
		deny(zc, answer);
	} else {
		buffer_add(&zc->vouched, answer->properties.bytes, answer->properties.len);
		zc->vouched.failed |= answer->properties.failed;
		zmtp_authenticated(&zc->zmtp);
	}
	act(zc);
	connection_settle(&zc->conn);
}

static void expect_input_within(struct zmtp_connection *zc, int ms)
{
	if (ms && list_empty(&zc->silence.link))
		timer_start(&zc->conn.bridge->loop, &zc->silence, ms);
}

static void send_ping(struct timer *timer)
{
	struct zmtp_connection *zc = container_of(timer, struct zmtp_connection, ping);
	const struct stream_profile *profile = zc->conn.profile;

	if (zc->conn.output != OUTPUT_OPEN)
		return;
	timer_start(&zc->conn.bridge->loop, timer, profile->ping_ivl);
	expect_input_within(zc, profile->ping_timeout);
	zmtp_ping(&zc->zmtp, profile->ping_ttl);
	act(zc);
	connection_settle(&zc->conn);
}

static void peer_fell_silent(struct timer *timer)
{
	struct connection *conn = &container_of(timer, struct zmtp_connection, silence)->conn;

	/* If this side is the one that does not read, the peer may well have spoken. */
	if (conn->to_pipe.bytes || stream_has_input(conn->socket.fd))
		return;
	connection_fail(conn, (struct ending){ .cause = KXS_CAUSE_PEER_SILENT });
	conn->reset = true;
	connection_settle(conn);
}

static void open_connection(struct connection *conn, const struct stream_settings *settings)
{
	struct zmtp_connection *zc = to_zmtp(conn);
	struct kxs_pipe_status status;

	zc->zmtp = (struct zmtp){
		.security = &conn->profile->security,
		.type = settings->type,
		.dialled = conn->dialled,
		.max_part = settings->max_part,
		.identity = settings->identity,
		.wire = &conn->bridge->wire,
		.parts = &conn->bridge->parts,
	};
	if (conn->dialled && !pipe_status(conn->pipe.fd, &status)) {
		zc->zmtp.token.len = status.token_len;
		memcpy(zc->zmtp.token.bytes, status.token, sizeof(status.token));
	}
	zc->zap.done = zap_done;
	timer_init(&zc->ping, send_ping);
	timer_init(&zc->silence, peer_fell_silent);
	zmtp_open(&zc->zmtp);
	act(zc);
}

static void input(struct connection *conn, const uint8_t *wire, size_t len)
{
	struct zmtp_connection *zc = to_zmtp(conn);

	timer_stop(&zc->silence);
	zmtp_input(&zc->zmtp, wire, len);
	expect_input_within(zc, zc->zmtp.peer_ttl);
	act(zc);
}

static void output(struct connection *conn, const uint8_t *parts, size_t len)
{
	to_zmtp(conn)->zmtp.congested = false;
	zmtp_output(&to_zmtp(conn)->zmtp, parts, len);
	act(to_zmtp(conn));
}

static void drained(struct connection *conn)
{
	output(conn, NULL, 0);
}

static bool input_ends(struct connection *conn)
{
	return decoder_between_messages(&to_zmtp(conn)->zmtp.decoder);
}

static void admitted(struct connection *conn)
{
	zmtp_admitted(&to_zmtp(conn)->zmtp);
	act(to_zmtp(conn));
}

static bool is_refusal(const struct kxs_reason *reason)
{
	return reason->cause && reason->cause != KXS_CAUSE_CLOSED &&
	       reason->cause != KXS_CAUSE_EXITED;
}

static void farewell(struct connection *conn)
{
	struct zmtp *zmtp = &to_zmtp(conn)->zmtp;
	struct kxs_pipe_status status;

	if (zmtp->encoder.body_left)
		return;
	if (zmtp->failure.cause == KXS_CAUSE_TOO_BIG && !zmtp->failure.flags)
		zmtp_refuse(zmtp, &zmtp->failure);
	else if (!zmtp->failure.cause && !pipe_status(conn->pipe.fd, &status) &&
		 is_refusal(&status.reason))
		zmtp_refuse(zmtp, &status.reason);
	if (zmtp->wire->len && !zmtp->wire->failed)
		send(conn->socket.fd, zmtp->wire->bytes, zmtp->wire->len, 0);
	buffer_empty(zmtp->wire, SHARED_KEPT);
	if (zmtp->phase >= ZMTP_TRAFFIC)
		connection_mark_discards(conn);
}

static void close_connection(struct connection *conn, struct kxs_reason *reason)
{
	struct zmtp_connection *zc = to_zmtp(conn);

	if (zc->zmtp.failure.cause)
		*reason = zc->zmtp.failure;
	zap_cancel(&zc->zap);
	timer_stop(&zc->ping);
	timer_stop(&zc->silence);
	buffer_free(&zc->vouched);
	zmtp_free(&zc->zmtp);
}

const struct protocol zmtp_protocol = {
	.size = sizeof(struct zmtp_connection),
	.greets = true,
	.open = open_connection,
	.input = input,
	.output = output,
	.input_ends = input_ends,
	.admitted = admitted,
	.drained = drained,
	.farewell = farewell,
	.close = close_connection,
};
