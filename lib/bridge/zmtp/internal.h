/* SPDX-License-Identifier: MIT */
/* What the parts of the ZMTP state machine share. */
#ifndef KXS_BRIDGE_ZMTP_INTERNAL_H
#define KXS_BRIDGE_ZMTP_INTERNAL_H

#include "lib/base/part.h"
#include "zmtp.h"

#define FRAME_MORE		0x01
#define FRAME_LONG		0x02
#define FRAME_COMMAND		0x04
#define FRAME_SHORT_HEADER	2
#define FRAME_LONG_HEADER	9
#define TTL_UNIT_MS		100
#define COMMAND_MAX		65536
/* The most that a mechanism adds to a frame. */
#define SEAL_OVERHEAD		33
/* A connection keeps no larger buffer between two frames. */
#define BUFFER_KEPT		4096

/* The module's subscription message starts with these, before the topic. */
#define SUBSCRIPTION_HEADER	4
#define SUBSCRIPTION_ON		1
#define SUBSCRIPTION_OFF	2
#define SUBSCRIPTION_PREFIX	1

/* Bytes that are being read from their front. */
struct span {
	uint8_t *data;
	size_t len;
};

struct mechanism {
	const char *name;
	/* The greetings have been exchanged. */
	void (*start)(struct zmtp *zmtp);
	/* A command of the handshake, other than a refusal. */
	void (*command)(struct zmtp *zmtp, struct span command);
	/* Sends the handshake's last command. */
	void (*ready)(struct zmtp *zmtp);
	/* Optional: ZAP has let the peer in. Without this, the handshake is then complete. */
	void (*authenticated)(struct zmtp *zmtp);
	/* Optional, for the frames after the handshake. open() works in place, or fails @zmtp. */
	void (*seal)(struct zmtp *zmtp, uint8_t flags, const struct span pieces[2]);
	bool (*open)(struct zmtp *zmtp, struct span *frame, uint8_t *flags);
	void (*free)(struct zmtp *zmtp);
};

static inline void span_skip(struct span *span, size_t len)
{
	span->data += len;
	span->len -= len;
}

static inline uint8_t *frame_put_header(uint8_t *out, size_t len, uint8_t flags)
{
	uint64_t long_len = htobe64(len);

	if (len > UINT8_MAX) {
		*out = flags | FRAME_LONG;
		return mempcpy(out + 1, &long_len, sizeof(long_len));
	}
	out[0] = flags;
	out[1] = len;
	return out + FRAME_SHORT_HEADER;
}

/* commands.c */
void zmtp_fail(struct zmtp *zmtp, enum kxs_cause cause, enum zmtp_fault fault);
static inline void zmtp_fail_protocol(struct zmtp *zmtp, enum zmtp_fault fault)
{
	zmtp_fail(zmtp, KXS_CAUSE_PROTOCOL, fault);
}

/* If @command has that name, this moves past it. */
bool command_is(struct span *command, const char *name);
bool take_short_string(struct span *from, struct short_string *string);
/* Room for the body of a frame of @len bytes, which is never sealed; or NULL. */
uint8_t *zmtp_add_frame(struct zmtp *zmtp, size_t len, uint8_t flags);
/* A frame that holds both pieces. After the handshake, these two seal it. */
void zmtp_send_frame(struct zmtp *zmtp, uint8_t flags, const struct span pieces[2]);
void zmtp_send_command(struct zmtp *zmtp, const char *name, const void *body, size_t len);
/* If @command is ERROR, or kxs's own REFUSAL, this fails @zmtp. */
bool zmtp_take_refusal(struct zmtp *zmtp, struct span command);

/* metadata.c */
#define METADATA_MAX	400
/* Writes what this side is, and returns its length. */
size_t zmtp_write_metadata(const struct zmtp *zmtp, uint8_t out[METADATA_MAX]);
/* Or fails @zmtp. */
bool zmtp_read_metadata(struct zmtp *zmtp, struct span metadata);

/* handshake.c */
const uint8_t *zmtp_take_greeting(struct zmtp *zmtp, const uint8_t *wire, const uint8_t *end);
/* The peer is known and let in. @last_word: the mechanism's ready() is still to come. */
void zmtp_conclude(struct zmtp *zmtp, bool last_word);

/* decode.c */
void zmtp_take_crossroads(struct zmtp *zmtp, const uint8_t *wire, size_t len);

#endif
