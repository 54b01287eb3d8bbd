// SPDX-License-Identifier: MIT
/* Building and telling commands, and the two that end a connection. */

#include <ctype.h>
#include <stdio.h>

#include "uapi/kxs_names.h"
#include "internal.h"

/* The body of REFUSAL, which only kxs peers are sent. Its data follows. */
struct refusal {
	uint32_t code;
	uint32_t retry_ms;
	uint8_t cause;
	uint8_t type;
} __attribute__((packed));

#define ZAP_STATUS_LEN 3

/* Under PLAIN, libzmq sends this in place of ERROR and its length, and knows no other spelling. */
static const char plain_error[5] = "^RROR";

/* Another try would meet the same peer, as libzmq also assumes. */
void zmtp_fail(struct zmtp *zmtp, enum kxs_cause cause, enum zmtp_fault fault)
{
	if (zmtp->failure.cause)
		return;
	zmtp->failure = (struct kxs_reason){
		.cause = cause,
		.status = fault,
		.retry_ms = fault && zmtp->phase < ZMTP_TRAFFIC ? KXS_RETRY_NEVER : 0,
		.peer_type = KXS_TYPE_UNKNOWN,
	};
}

bool command_is(struct span *command, const char *name)
{
	size_t len = strlen(name);

	if (command->len <= len || command->data[0] != len || memcmp(command->data + 1, name, len))
		return false;
	span_skip(command, 1 + len);
	return true;
}

bool take_short_string(struct span *from, struct short_string *string)
{
	if (!from->len || from->data[0] >= from->len)
		return false;
	string->len = from->data[0];
	memcpy(string->bytes, from->data + 1, string->len);
	span_skip(from, 1 + string->len);
	return true;
}

uint8_t *zmtp_add_frame(struct zmtp *zmtp, size_t len, uint8_t flags)
{
	uint8_t *header = buffer_room(zmtp->wire, FRAME_LONG_HEADER + len), *body;

	if (!header)
		return NULL;
	body = frame_put_header(header, len, flags);
	zmtp->wire->len += body - header + len;
	return body;
}

void zmtp_send_frame(struct zmtp *zmtp, uint8_t flags, const struct span pieces[2])
{
	const struct mechanism *mechanism = zmtp->security->mechanism;
	uint8_t *body;

	if (zmtp->phase == ZMTP_TRAFFIC && mechanism->seal) {
		mechanism->seal(zmtp, flags, pieces);
		return;
	}
	body = zmtp_add_frame(zmtp, pieces[0].len + pieces[1].len, flags);
	if (!body)
		return;
	kxs_copy(body, pieces[0].data, pieces[0].len);
	kxs_copy(body + pieces[0].len, pieces[1].data, pieces[1].len);
}

void zmtp_send_command(struct zmtp *zmtp, const char *name, const void *body, size_t len)
{
	uint8_t head[16] = { strlen(name) };

	memcpy(head + 1, name, head[0]);
	zmtp_send_frame(zmtp, FRAME_COMMAND, (struct span[]){
		{ head, 1 + head[0] }, { (uint8_t *)body, len },
	});
}

static void send_refusal(struct zmtp *zmtp, const struct kxs_reason *reason)
{
	const struct refusal refusal = {
		htobe32(reason->code), htobe32(reason->retry_ms), reason->cause, zmtp->type,
	};
	size_t data_len = MIN(reason->data_len, KXS_REFUSAL_MAX);
	uint8_t body[sizeof(refusal) + KXS_REFUSAL_MAX];

	memcpy(mempcpy(body, &refusal, sizeof(refusal)), reason->data, data_len);
	zmtp_send_command(zmtp, "REFUSAL", body, sizeof(refusal) + data_len);
}

/* libzmq takes a reason of three digits for ZAP's status, so no other may look like one. */
static void send_error(struct zmtp *zmtp, const struct kxs_reason *reason)
{
	char body[64];

	if (reason->cause == KXS_CAUSE_NOT_AUTHORIZED)
		body[0] = snprintf(body + 1, sizeof(body) - 1, "%u", reason->code);
	else
		body[0] = snprintf(body + 1, sizeof(body) - 1, "%s",
				   kxs_name_of_cause(reason->cause));
	if (zmtp->security->mechanism != &plain_mechanism) {
		zmtp_send_command(zmtp, "ERROR", body, 1 + body[0]);
		return;
	}
	zmtp_send_frame(zmtp, FRAME_COMMAND, (struct span[]){
		{ (uint8_t *)plain_error, sizeof(plain_error) }, { (uint8_t *)body, 1 + body[0] },
	});
}

/* ERROR is final. A peer that should try again is better told nothing. */
void zmtp_refuse(struct zmtp *zmtp, const struct kxs_reason *reason)
{
	if (zmtp->phase == ZMTP_GREETING || zmtp->phase == ZMTP_CROSSROADS)
		return;
	if (zmtp->peer_is_kxs)
		send_refusal(zmtp, reason);
	else if (zmtp->phase < ZMTP_TRAFFIC && reason->retry_ms == KXS_RETRY_NEVER)
		send_error(zmtp, reason);
}

static void take_refusal(struct zmtp *zmtp, struct span body)
{
	struct refusal refusal = {};

	memcpy(&refusal, body.data, MIN(body.len, sizeof(refusal)));
	if (body.len < sizeof(refusal) || body.len > sizeof(refusal) + KXS_REFUSAL_MAX ||
	    !refusal.cause || refusal.cause > KXS_CAUSE_LAST_DECISION) {
		zmtp_fail_protocol(zmtp, ZMTP_MALFORMED_COMMAND);
		return;
	}
	zmtp->failure = (struct kxs_reason){
		.cause = refusal.cause,
		.code = be32toh(refusal.code),
		.retry_ms = be32toh(refusal.retry_ms),
		.flags = KXS_REASON_REMOTE,
		.peer_type = refusal.type,
		.data_len = body.len - sizeof(refusal),
	};
	memcpy(zmtp->failure.data, body.data + sizeof(refusal), zmtp->failure.data_len);
}

static void take_error(struct zmtp *zmtp, struct span body)
{
	struct kxs_reason *reason = &zmtp->failure;
	struct short_string text;

	if (!take_short_string(&body, &text)) {
		zmtp_fail_protocol(zmtp, ZMTP_MALFORMED_ERROR);
		return;
	}
	*reason = (struct kxs_reason){
		.cause = KXS_CAUSE_APPLICATION,
		.retry_ms = KXS_RETRY_NEVER,
		.flags = KXS_REASON_REMOTE,
		.peer_type = KXS_TYPE_UNKNOWN,
	};
	if (text.len == ZAP_STATUS_LEN && isdigit(text.bytes[0]) &&
	    !memcmp(text.bytes + 1, "00", 2)) {
		reason->cause = KXS_CAUSE_NOT_AUTHORIZED;
		reason->code = 100 * (text.bytes[0] - '0');
	} else {
		reason->data_len = MIN(text.len, KXS_REFUSAL_MAX);
		memcpy(reason->data, text.bytes, reason->data_len);
	}
}

static bool is_error(struct span *command)
{
	if (command->len < sizeof(plain_error) ||
	    memcmp(command->data, plain_error, sizeof(plain_error)))
		return command_is(command, "ERROR");
	span_skip(command, sizeof(plain_error));
	return true;
}

bool zmtp_take_refusal(struct zmtp *zmtp, struct span command)
{
	if (is_error(&command))
		take_error(zmtp, command);
	else if (zmtp->peer_is_kxs && command_is(&command, "REFUSAL"))
		take_refusal(zmtp, command);
	return zmtp->failure.cause;
}
