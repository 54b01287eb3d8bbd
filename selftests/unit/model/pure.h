/* SPDX-License-Identifier: MIT */
/* Takes the place of kmod/pure.h, so that the module's pure files build as userspace. */
#ifndef KXS_PURE_H
#define KXS_PURE_H

#include <assert.h>
#include <endian.h>
#include <errno.h>
#include <linux/types.h>
#include <stdbool.h>
#include <stddef.h>
#include <string.h>
#include <sys/param.h>

typedef __u8 u8;
typedef __u16 u16;
typedef __u32 u32;
typedef __u64 u64;
typedef enum { GFP_KERNEL, GFP_ATOMIC } gfp_t;
typedef unsigned int refcount_t;

#define refcount_read(refs)	(*(refs))
#define READ_ONCE(x)		(x)
#define WRITE_ONCE(x, value)	((x) = (value))
#define memzero_explicit	explicit_bzero
#define __packed		__attribute__((packed))
#define likely(x)		(x)
#define unlikely(x)		(x)
#define min			MIN
#define max			MAX
#define min_t(type, a, b)	MIN((type)(a), (type)(b))
#define cpu_to_le16		htole16
#define cpu_to_le32		htole32
#define le16_to_cpu		le16toh
#define le32_to_cpu		le32toh
#define cpu_to_le64		htole64
#define le64_to_cpu		le64toh

#endif
