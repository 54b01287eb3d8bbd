// SPDX-License-Identifier: MIT
/* The greeting, and the steps of a handshake that all mechanisms share. */

#include "internal.h"

#define SIGNATURE_START		0xff
#define SIGNATURE_SIZE		10
#define MAJOR			3
#define MINOR			1

struct greeting {
	uint8_t start;
	uint64_t padding;
	uint8_t end;
	uint8_t major, minor;
	char mechanism[20];
	uint8_t as_server;
	uint8_t filler[27];
	char maker[4];		/* the filler's end: see wire.md */
} __attribute__((packed));

_Static_assert(sizeof(struct greeting) == ZMTP_GREETING_SIZE, "RFC 37");

static const char kxs_mark[4] = "KXS\1";

const char *zmtp_mechanism_name(const struct zmtp *zmtp)
{
	return zmtp->security->mechanism->name;
}

/*
 * Only these types open with an identity in Crossroads' framing, which is what a signature looks
 * like there. That framing has no security, so it is for sockets that ask for none.
 */
static bool may_fall_back(const struct zmtp *zmtp)
{
	return zmtp->security->mechanism == &null_mechanism && !zmtp->security->domain.len &&
	       (zmtp->type == KXS_REQ || zmtp->type == KXS_REP || zmtp->type == KXS_XREQ ||
		zmtp->type == KXS_XREP);
}

static void send_greeting(struct zmtp *zmtp, size_t from, size_t to)
{
	struct greeting greeting = {
		.start = SIGNATURE_START,
		/* To a Crossroads peer this is a length: the identity's, or one that it refuses. */
		.padding = htobe64(may_fall_back(zmtp) ? zmtp->identity.len + 1 : INT64_MAX),
		.end = ZMTP_SIGNATURE_END,
		.major = MAJOR,
		.minor = MINOR,
		.as_server = zmtp->security->as_server,
	};

	strcpy(greeting.mechanism, zmtp_mechanism_name(zmtp));
	memcpy(greeting.maker, kxs_mark, sizeof(kxs_mark));
	buffer_add(zmtp->wire, (uint8_t *)&greeting + from, to - from);
	zmtp->sent_greeting = to == sizeof(greeting);
}

void zmtp_open(struct zmtp *zmtp)
{
	zmtp->peer_type = KXS_TYPE_UNKNOWN;
	send_greeting(zmtp, 0, may_fall_back(zmtp) ? SIGNATURE_SIZE : ZMTP_GREETING_SIZE);
}

void zmtp_free(struct zmtp *zmtp)
{
	if (zmtp->security->mechanism->free)
		zmtp->security->mechanism->free(zmtp);
	explicit_bzero(zmtp->credentials, sizeof(zmtp->credentials));
	buffer_free(&zmtp->properties);
	buffer_free(&zmtp->frame);
	buffer_free(&zmtp->held);
	buffer_free(&zmtp->part);
}

static void fall_back(struct zmtp *zmtp)
{
	if (!may_fall_back(zmtp)) {
		zmtp_fail(zmtp, KXS_CAUSE_FRAMING, ZMTP_UNSPECIFIED);
		return;
	}
	zmtp->phase = ZMTP_CROSSROADS;
	zmtp->decoder.checks_opening = true;
	zmtp->decoder.awaits_greeting = true;
	buffer_add(zmtp->wire, zmtp->identity.bytes, zmtp->identity.len);
	zmtp_take_crossroads(zmtp, zmtp->greeting, zmtp->greeting_len);
}

static void start_handshake(struct zmtp *zmtp, const struct greeting *peer)
{
	if (strncmp(peer->mechanism, zmtp_mechanism_name(zmtp), sizeof(peer->mechanism))) {
		zmtp_fail(zmtp, KXS_CAUSE_MECHANISM, ZMTP_MECHANISM_MISMATCH);
		zmtp->failure.data_len = strnlen(peer->mechanism, sizeof(peer->mechanism));
		memcpy(zmtp->failure.data, peer->mechanism, zmtp->failure.data_len);
		return;
	}
	zmtp->peer_has_commands = peer->major > MAJOR || peer->minor >= MINOR;
	zmtp->peer_is_kxs = !memcmp(peer->maker, kxs_mark, sizeof(kxs_mark));
	zmtp->phase = ZMTP_HANDSHAKE;
	zmtp->security->mechanism->start(zmtp);
}

/* Byte by byte, since each of several bytes may show that the peer is something else. */
const uint8_t *zmtp_take_greeting(struct zmtp *zmtp, const uint8_t *wire, const uint8_t *end)
{
	const struct greeting *peer = (const void *)zmtp->greeting;

	while (wire < end && zmtp->phase == ZMTP_GREETING && !zmtp->failure.cause) {
		size_t len = ++zmtp->greeting_len;

		zmtp->greeting[len - 1] = *wire++;
		if (peer->start != SIGNATURE_START || (len == SIGNATURE_SIZE && !(peer->end & 1)))
			fall_back(zmtp);
		else if (len == SIGNATURE_SIZE && !zmtp->sent_greeting)
			send_greeting(zmtp, SIGNATURE_SIZE, ZMTP_GREETING_SIZE);
		else if (len > SIGNATURE_SIZE && peer->major < MAJOR)
			zmtp_fail(zmtp, KXS_CAUSE_BAD_VERSION, ZMTP_UNSPECIFIED);
		else if (len == ZMTP_GREETING_SIZE)
			start_handshake(zmtp, peer);
	}
	return wire;
}

/* A listener keeps its last word until the module has decided, so a refused peer sends nothing. */
void zmtp_conclude(struct zmtp *zmtp, bool last_word)
{
	zmtp->introduced = true;
	if (last_word && !zmtp->dialled) {
		zmtp->phase = ZMTP_ADMITTING;
		return;
	}
	if (last_word)
		zmtp->security->mechanism->ready(zmtp);
	zmtp->phase = ZMTP_TRAFFIC;
}

static void take_held(struct zmtp *zmtp)
{
	struct buffer held = zmtp->held;

	zmtp->held = (struct buffer){};
	if (held.len)
		zmtp_input(zmtp, held.bytes, held.len);
	buffer_free(&held);
}

void zmtp_authenticated(struct zmtp *zmtp)
{
	const struct mechanism *mechanism = zmtp->security->mechanism;

	zmtp->phase = ZMTP_HANDSHAKE;
	if (mechanism->authenticated)
		mechanism->authenticated(zmtp);
	else
		zmtp_conclude(zmtp, true);
	take_held(zmtp);
}

void zmtp_admitted(struct zmtp *zmtp)
{
	zmtp->security->mechanism->ready(zmtp);
	zmtp->phase = ZMTP_TRAFFIC;
	take_held(zmtp);
}
