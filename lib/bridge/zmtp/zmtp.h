/* SPDX-License-Identifier: MIT */
/*
 * One end of a ZMTP 3.1 connection (RFC 37), as a pure state machine. Each call appends to @wire
 * what goes to the peer, and to @parts what goes to the module. Input may be cut anywhere.
 */
#ifndef KXS_BRIDGE_ZMTP_H
#define KXS_BRIDGE_ZMTP_H

#include "lib/bridge/buffer.h"
#include "lib/bridge/framing.h"
#include "lib/bridge/profile.h"

#define ZMTP_GREETING_SIZE	64
#define ZMTP_PING_CONTEXT_MAX	16

enum zmtp_phase {
	ZMTP_GREETING,
	ZMTP_HANDSHAKE,
	ZMTP_AUTHENTICATING,	/* until zmtp_authenticated() */
	ZMTP_ADMITTING,		/* until zmtp_admitted() */
	ZMTP_TRAFFIC,
	ZMTP_CROSSROADS		/* the peer knows only that framing, which is ZMTP 1.0's */
};

struct token {
	uint8_t len;
	uint8_t bytes[KXS_TOKEN_MAX];
};

struct zmtp {
	/* The caller sets these, and zeros the rest. */
	const struct security *security;
	enum kxs_type type;
	bool dialled;
	bool congested;			/* the socket takes nothing now, so heartbeats wait */
	uint32_t max_part;
	struct identity identity;
	struct token token;
	struct buffer *wire, *parts;

	enum zmtp_phase phase;
	struct kxs_reason failure;	/* once it has a cause, nothing more is read */
	/* Once the peer has said what it is. Its identity is decoder.peer. */
	bool introduced;
	uint8_t peer_type;
	struct token peer_token;
	struct buffer properties;	/* names and values in turn, each with its NUL */
	struct short_string credentials[2];
	unsigned int credential_count;
	int peer_ttl;			/* in ms, if the last thing that came was a PING with one */

	uint8_t greeting[ZMTP_GREETING_SIZE];
	uint8_t greeting_len;
	bool sent_greeting;
	bool peer_is_kxs;
	bool peer_has_commands;		/* for subscriptions: it speaks 3.1 or later */
	bool widened;			/* asked for everything, in place of another filter */
	unsigned int step;		/* the mechanism's */
	void *keys;			/* the mechanism's */

	struct decoder decoder;
	uint8_t frame_flags;
	bool collects;			/* the frame that is coming in is needed whole */
	struct buffer frame, held;	/* held: input that came while the handshake waited */
	struct encoder encoder;
	bool continues;			/* the part going out is not the first of its message */
	struct buffer part;
	bool ping_due, pong_due;
	uint16_t ttl;
	uint8_t context_len, context[ZMTP_PING_CONTEXT_MAX];
};

void zmtp_open(struct zmtp *zmtp);
void zmtp_free(struct zmtp *zmtp);
void zmtp_input(struct zmtp *zmtp, const uint8_t *wire, size_t len);
/* @len is a multiple of four. With none, this only sends the heartbeats that are due. */
void zmtp_output(struct zmtp *zmtp, const uint8_t *parts, size_t len);
void zmtp_ping(struct zmtp *zmtp, int ttl_ms);

void zmtp_authenticated(struct zmtp *zmtp);
void zmtp_admitted(struct zmtp *zmtp);
/* Tells the peer as much of @reason as it can understand. */
void zmtp_refuse(struct zmtp *zmtp, const struct kxs_reason *reason);
const char *zmtp_mechanism_name(const struct zmtp *zmtp);

/* Adds the properties in ZMTP's form at @data to @list; or returns false if they are malformed. */
bool zmtp_add_properties(struct buffer *list, const uint8_t *data, size_t len);
void zmtp_add_property(struct buffer *list, const char *name, const void *value, size_t len);

static inline bool zmtp_is_subscriber(const struct zmtp *zmtp)
{
	return zmtp->type == KXS_SUB || zmtp->type == KXS_XSUB;
}

#endif
