/* SPDX-License-Identifier: MIT */
/* Bytes that grow as needed. All zeros is empty. */
#ifndef KXS_BRIDGE_BUFFER_H
#define KXS_BRIDGE_BUFFER_H

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

struct buffer {
	uint8_t *bytes;
	size_t len, capacity;
	bool failed;		/* memory ran out, and something is missing */
};

/* Room for @len more bytes at its end; or NULL. The caller adds what it uses to the length. */
static inline uint8_t *buffer_room(struct buffer *buffer, size_t len)
{
	if (!buffer->bytes || len > buffer->capacity - buffer->len) {
		size_t capacity = MAX(buffer->len + len + 64, buffer->capacity / 2 * 3);
		uint8_t *bytes = realloc(buffer->bytes, capacity);

		buffer->failed |= !bytes;
		if (!bytes)
			return NULL;
		buffer->bytes = bytes;
		buffer->capacity = capacity;
	}
	return buffer->bytes + buffer->len;
}

static inline void buffer_add(struct buffer *buffer, const void *bytes, size_t len)
{
	uint8_t *room = len ? buffer_room(buffer, len) : NULL;

	if (!room)
		return;
	memcpy(room, bytes, len);
	buffer->len += len;
}

static inline void buffer_add_byte(struct buffer *buffer, uint8_t byte)
{
	buffer_add(buffer, &byte, 1);
}

static inline void buffer_free(struct buffer *buffer)
{
	free(buffer->bytes);
	*buffer = (struct buffer){};
}

/* Keeps its memory for the next use, unless that is more than @keep bytes. */
static inline void buffer_empty(struct buffer *buffer, size_t keep)
{
	if (buffer->capacity > keep)
		buffer_free(buffer);
	buffer->len = 0;
	buffer->failed = false;
}

#endif
