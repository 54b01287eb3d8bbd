// SPDX-License-Identifier: MIT
/* The mechanisms that encrypt nothing: NULL (RFC 37) and PLAIN (RFC 24). */

#include "internal.h"

enum plain_step { AWAITS_HELLO, AWAITS_WELCOME, AWAITS_INITIATE, AWAITS_READY };

static void send_metadata(struct zmtp *zmtp, const char *command)
{
	uint8_t metadata[METADATA_MAX];

	zmtp_send_command(zmtp, command, metadata, zmtp_write_metadata(zmtp, metadata));
}

static void send_ready(struct zmtp *zmtp)
{
	send_metadata(zmtp, "READY");
}

static void null_authenticated(struct zmtp *zmtp)
{
	if (zmtp->dialled)
		send_ready(zmtp);
}

static void null_start(struct zmtp *zmtp)
{
	if (zmtp->security->domain.len)
		zmtp->phase = ZMTP_AUTHENTICATING;
	else
		null_authenticated(zmtp);
}

static void null_command(struct zmtp *zmtp, struct span command)
{
	if (!command_is(&command, "READY"))
		zmtp_fail_protocol(zmtp, ZMTP_UNEXPECTED_COMMAND);
	else if (zmtp_read_metadata(zmtp, command))
		zmtp_conclude(zmtp, !zmtp->dialled);
}

const struct mechanism null_mechanism = {
	.name = "NULL",
	.start = null_start,
	.command = null_command,
	.ready = send_ready,
	.authenticated = null_authenticated,
};

static void plain_start(struct zmtp *zmtp)
{
	const struct security *security = zmtp->security;
	uint8_t hello[2 * sizeof(struct short_string)], *end;

	if (security->as_server)
		return;
	end = mempcpy(hello, &security->user, 1 + security->user.len);
	end = mempcpy(end, &security->password, 1 + security->password.len);
	zmtp_send_command(zmtp, "HELLO", hello, end - hello);
	zmtp->step = AWAITS_WELCOME;
}

static void take_hello(struct zmtp *zmtp, struct span body)
{
	if (!take_short_string(&body, &zmtp->credentials[0]) ||
	    !take_short_string(&body, &zmtp->credentials[1]) || body.len) {
		zmtp_fail_protocol(zmtp, ZMTP_MALFORMED_HELLO);
		return;
	}
	zmtp->credential_count = 2;
	zmtp->phase = ZMTP_AUTHENTICATING;
}

static void plain_authenticated(struct zmtp *zmtp)
{
	zmtp_send_command(zmtp, "WELCOME", NULL, 0);
	zmtp->step = AWAITS_INITIATE;
}

static void take_welcome(struct zmtp *zmtp, struct span body)
{
	if (body.len) {
		zmtp_fail_protocol(zmtp, ZMTP_MALFORMED_WELCOME);
		return;
	}
	send_metadata(zmtp, "INITIATE");
	zmtp->step = AWAITS_READY;
}

static void plain_command(struct zmtp *zmtp, struct span command)
{
	static const char *const awaited[] = { "HELLO", "WELCOME", "INITIATE", "READY" };

	if (!command_is(&command, awaited[zmtp->step]))
		zmtp_fail_protocol(zmtp, ZMTP_UNEXPECTED_COMMAND);
	else if (zmtp->step == AWAITS_HELLO)
		take_hello(zmtp, command);
	else if (zmtp->step == AWAITS_WELCOME)
		take_welcome(zmtp, command);
	else if (zmtp_read_metadata(zmtp, command))
		zmtp_conclude(zmtp, zmtp->step == AWAITS_INITIATE);
}

const struct mechanism plain_mechanism = {
	.name = "PLAIN",
	.start = plain_start,
	.command = plain_command,
	.ready = send_ready,
	.authenticated = plain_authenticated,
};
