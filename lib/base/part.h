/* SPDX-License-Identifier: MIT */
/* Reading and writing the part stream of uapi/kxs.h. */
#ifndef KXS_PART_H
#define KXS_PART_H

#include <endian.h>
#include <stdint.h>
#include <string.h>

#include <xs/kxs_uapi.h>

#define KXS_SHORT_MAX 64

/* Copies the first and the last @width bytes, which may overlap. */
#define COPY_ENDS(to, from, len, width) do {					\
	memcpy(to, from, width);						\
	memcpy((to) + (len) - (width), (from) + (len) - (width), width);	\
} while (0)

/* memcpy() that makes no call for up to KXS_SHORT_MAX bytes, and takes NULL for none. */
static __always_inline void kxs_copy(unsigned char *to, const unsigned char *from, size_t len)
{
	if (len > KXS_SHORT_MAX)
		memcpy(to, from, len);
	else if (len >= 32)
		COPY_ENDS(to, from, len, 32);
	else if (len >= 16)
		COPY_ENDS(to, from, len, 16);
	else if (len >= 8)
		COPY_ENDS(to, from, len, 8);
	else if (len >= 4)
		COPY_ENDS(to, from, len, 4);
	else if (len >= 2)
		COPY_ENDS(to, from, len, 2);
	else if (len)
		*to = *from;
}

/* Fills KXS_PART_SPACE(@len) bytes. @flags is KXS_PART_MORE or 0. */
static __always_inline void kxs_part_write(unsigned char *at, const void *data, size_t len,
					   uint32_t flags)
{
	uint32_t header = htole32(len | flags);

	/* The padding travels, so it must not show an earlier message's bytes. */
	memset(at + KXS_PART_SPACE(len) - sizeof(header), 0, sizeof(header));
	memcpy(at, &header, sizeof(header));
	kxs_copy(at + KXS_PART_HEADER, data, len);
}

static inline uint32_t kxs_part_header(const unsigned char *at)
{
	uint32_t header;

	memcpy(&header, at, sizeof(header));
	return le32toh(header);
}

#endif
