/* SPDX-License-Identifier: GPL-2.0 */
/* A socket's keys. A key of zeros stands for none. */
#ifndef KXS_KEYS_H
#define KXS_KEYS_H

#include <linux/string.h>

#include "uapi/kxs.h"

struct kxs_endpoint;
struct kxs_socket;

struct kxs_keys {
	u8 secret[KXS_KEY_BYTES];
	u8 public[KXS_KEY_BYTES];
	u8 server[KXS_KEY_BYTES];
};

struct kxs_key_list {
	u8 *keys;
	u32 len;		/* in bytes */
};

static inline bool kxs_key_is_set(const u8 *key)
{
	return memchr_inv(key, 0, KXS_KEY_BYTES);
}

static inline bool kxs_same_key(const u8 *a, const u8 *b)
{
	return !memcmp(a, b, KXS_KEY_BYTES);
}

/* It may sleep, and takes the socket's locks. */
int kxs_keys_set(struct kxs_socket *sock, u32 name, const u8 *value, u32 len);

/* These need the lock. */
int kxs_keys_apply(struct kxs_endpoint *ep, enum kxs_cause *cause);
bool kxs_key_allowed(const struct kxs_socket *sock, const u8 *key);

#endif
