/* SPDX-License-Identifier: MIT */
/* Takes the place of kmod/ciphers.h, with the same primitives from libb2 and libsodium. */
#ifndef KXS_CIPHERS_H
#define KXS_CIPHERS_H

#include <blake2.h>
#include <sodium.h>

#include "pure.h"

static inline void kxs_hash(u8 *out, const void *first, size_t first_len, const void *second,
			    size_t second_len)
{
	blake2s_state state;

	blake2s_init(&state, BLAKE2S_OUTBYTES);
	blake2s_update(&state, first, first_len);
	blake2s_update(&state, second, second_len);
	blake2s_final(&state, out, BLAKE2S_OUTBYTES);
}

static inline bool kxs_public_key(u8 *public, const u8 *secret)
{
	return !crypto_scalarmult_base(public, secret);
}

/* As in the kernel, a key of low order leaves zeros. */
static inline bool kxs_dh(u8 *shared, const u8 *secret, const u8 *public)
{
	memset(shared, 0, crypto_scalarmult_BYTES);
	return !crypto_scalarmult(shared, secret, public);
}

static inline void kxs_encrypt(u8 *to, const u8 *from, size_t len, const u8 *ad, size_t ad_len,
			       u64 nonce, const u8 *key)
{
	const u32 words[] = { 0, htole32(nonce), htole32(nonce >> 32) };

	crypto_aead_chacha20poly1305_ietf_encrypt(to, NULL, from, len, ad, ad_len, NULL,
						  (const u8 *)words, key);
}

static inline bool kxs_decrypt(u8 *to, const u8 *from, size_t len, const u8 *ad, size_t ad_len,
			       u64 nonce, const u8 *key)
{
	const u32 words[] = { 0, htole32(nonce), htole32(nonce >> 32) };

	return !crypto_aead_chacha20poly1305_ietf_decrypt(to, NULL, NULL, from, len, ad, ad_len,
							  (const u8 *)words, key);
}

#endif
