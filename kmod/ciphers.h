/* SPDX-License-Identifier: GPL-2.0 */
/*
 * BLAKE2s, X25519 and ChaCha20-Poly1305, from the kernel's libraries. The last two are optional.
 * The unit tests and the fuzzers have a header of their own in place of this one.
 */
#ifndef KXS_CIPHERS_H
#define KXS_CIPHERS_H

#include <crypto/blake2s.h>
#include <crypto/chacha20poly1305.h>
#include <crypto/curve25519.h>

#include "compat.h"

#define KXS_HAS_CIPHERS	(IS_REACHABLE(CONFIG_CRYPTO_LIB_CURVE25519) && \
			 IS_REACHABLE(CONFIG_CRYPTO_LIB_CHACHA20POLY1305))

/* Of @first and @second joined. @out may be either. */
static inline void kxs_hash(u8 *out, const void *first, size_t first_len, const void *second,
			    size_t second_len)
{
	struct blake2s_ctx ctx;

	blake2s_init(&ctx, BLAKE2S_HASH_SIZE);
	blake2s_update(&ctx, first, first_len);
	blake2s_update(&ctx, second, second_len);
	blake2s_final(&ctx, out);
}

static inline bool kxs_public_key(u8 *public, const u8 *secret)
{
	return KXS_HAS_CIPHERS && curve25519_generate_public(public, secret);
}

static inline bool kxs_dh(u8 *shared, const u8 *secret, const u8 *public)
{
	return KXS_HAS_CIPHERS && curve25519(shared, secret, public);
}

static inline void kxs_encrypt(u8 *to, const u8 *from, size_t len, const u8 *ad, size_t ad_len,
			       u64 nonce, const u8 *key)
{
	if (KXS_HAS_CIPHERS)
		chacha20poly1305_encrypt(to, from, len, ad, ad_len, nonce, key);
}

/* @len counts the tag. */
static inline bool kxs_decrypt(u8 *to, const u8 *from, size_t len, const u8 *ad, size_t ad_len,
			       u64 nonce, const u8 *key)
{
	return KXS_HAS_CIPHERS && chacha20poly1305_decrypt(to, from, len, ad, ad_len, nonce, key);
}

#endif
