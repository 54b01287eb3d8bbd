// SPDX-License-Identifier: GPL-2.0
/* Finding the ends of messages in a part stream that arrives in pieces. */

#include "core/stream.h"

/**
 * kxs_stream_scan() - check the next piece of an untrusted stream
 * @cursor: where the last piece ended
 * @limits: what a message may hold
 * @data: the piece, in memory that nobody else writes
 * @len: its length
 * @scan: the whole messages found, also those ahead of an error
 *
 * A length is checked when its header is seen, before any of its bytes.
 *
 * Return: 0, -EPROTO or -EMSGSIZE.
 */
int kxs_stream_scan(struct kxs_cursor *cursor, const struct kxs_stream_limits *limits,
		    const u8 *data, u32 len, struct kxs_scan *scan)
{
	struct kxs_cursor at = *cursor;
	u32 messages = 0, whole = 0, done = 0;
	int err = 0;

	at.headers = 0;
	while (done < len) {
		if (!at.left) {
			u32 header = kxs_part_header(data + done);
			u32 part_len = kxs_part_len(header);

			if (unlikely(header & KXS_PART_RESERVED)) {
				err = -EPROTO;
				break;
			}
			at.bytes += part_len;
			if (unlikely(part_len > limits->part_bytes ||
				     at.bytes > limits->message_bytes ||
				     ++at.parts > limits->message_parts)) {
				err = -EMSGSIZE;
				break;
			}
			at.headers++;
			at.left = KXS_PART_SPACE(part_len);
			at.more = header & KXS_PART_MORE;
		}
		if (at.left > len - done) {
			at.left -= len - done;
			break;
		}
		done += at.left;
		at.left = 0;
		if (!at.more) {
			at.parts = 0;
			at.bytes = 0;
			messages++;
			whole = done;
		}
	}
	*cursor = at;
	scan->messages = messages;
	scan->whole = whole;
	return err;
}

/*
 * Moves over a stream that has been checked, stopping after @max_messages ends.
 * Returns the bytes passed, and in @messages the ends.
 */
u32 kxs_stream_advance(struct kxs_cursor *cursor, const u8 *data, u32 len, u32 max_messages,
		       u32 *messages)
{
	u32 left = cursor->left, ends = 0, done = 0, headers = 0;
	bool more = cursor->more;

	while (done < len) {
		if (!left) {
			u32 header = kxs_part_header(data + done);

			headers++;
			left = kxs_part_space(header);
			more = header & KXS_PART_MORE;
		}
		if (left > len - done) {
			left -= len - done;
			done = len;
			break;
		}
		done += left;
		left = 0;
		if (!more && ++ends == max_messages)
			break;
	}
	cursor->left = left;
	cursor->more = more;
	cursor->headers = headers;
	*messages = ends;
	return done;
}

/*
 * The length of the well-formed messages, up to @max_messages, that lie whole
 * at the start of @data; and in @messages their number.
 */
u32 kxs_stream_whole(const u8 *data, u32 len, u32 max_messages, u32 *messages)
{
	u32 done = 0, whole = 0, ends = 0;

	while (done < len) {
		u32 header = kxs_part_header(data + done);

		/* With the reserved bit taken as length, the part cannot fit. */
		done += KXS_PART_SPACE(header & ~KXS_PART_MORE);
		if (done > len)
			break;
		if (header & KXS_PART_MORE)
			continue;
		whole = done;
		if (++ends == max_messages)
			break;
	}
	*messages = ends;
	return whole;
}

/* The same for messages of one part that start with @prefix. */
u32 kxs_stream_alike(const u8 *data, u32 len, u32 max_messages, const u8 *prefix, u32 prefix_len,
		     u32 *messages)
{
	u32 done = 0, count;

	for (count = 0; count < max_messages && done < len; count++) {
		/* Either flag makes it too long. */
		u32 part_len = kxs_part_header(data + done);

		if (part_len > len - done - KXS_PART_HEADER || part_len < prefix_len ||
		    memcmp(data + done + KXS_PART_HEADER, prefix, prefix_len))
			break;
		done += KXS_PART_SPACE(part_len);
	}
	*messages = count;
	return done;
}
