/* SPDX-License-Identifier: GPL-2.0 */
/* The part stream of uapi/kxs.h. Pointers and lengths here are multiples of four. */
#ifndef KXS_STREAM_H
#define KXS_STREAM_H

#include "pure.h"
#include "uapi/kxs.h"

static inline u32 kxs_part_header(const u8 *part)
{
	return le32_to_cpu(*(const __le32 *)part);
}

static inline u32 kxs_part_len(u32 header)
{
	return header & KXS_PART_LEN;
}

static inline u32 kxs_part_space(u32 header)
{
	return KXS_PART_SPACE(kxs_part_len(header));
}

/* Starts a part of @len bytes: the header, and zeros where the padding will be. */
static inline void kxs_part_init(u8 *part, u32 len, u32 flags)
{
	*(__le32 *)(part + KXS_PART_SPACE(len) - 4) = 0;
	*(__le32 *)part = cpu_to_le32(len | flags);
}

struct kxs_stream_limits {
	u32 part_bytes;
	u32 message_bytes;
	u32 message_parts;
};

/* A place in a stream. All zeros is the start of a message. */
struct kxs_cursor {
	u32 left;	/* of the current part, with its padding */
	u32 parts;	/* of the current message so far */
	u32 bytes;
	u32 headers;	/* read by the latest call, which is what that cost */
	bool more;
};

struct kxs_scan {
	u32 messages;	/* that ended */
	u32 whole;	/* bytes up to the end of the last of them */
};

int kxs_stream_scan(struct kxs_cursor *cursor, const struct kxs_stream_limits *limits,
		    const u8 *data, u32 len, struct kxs_scan *scan);
u32 kxs_stream_advance(struct kxs_cursor *cursor, const u8 *data, u32 len, u32 max_messages,
		       u32 *messages);
u32 kxs_stream_whole(const u8 *data, u32 len, u32 max_messages, u32 *messages);
u32 kxs_stream_alike(const u8 *data, u32 len, u32 max_messages, const u8 *prefix, u32 prefix_len,
		     u32 *messages);

static inline bool kxs_cursor_in_message(const struct kxs_cursor *cursor)
{
	return cursor->left || cursor->more;
}

#endif
