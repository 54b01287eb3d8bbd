/* SPDX-License-Identifier: GPL-2.0 */
/* Noise_XK_25519_ChaChaPoly_BLAKE2s, as in revision 34 of the Noise Protocol Framework. */
#ifndef KXS_NOISE_H
#define KXS_NOISE_H

#include "pure.h"

#define KXS_NOISE_KEY		32
#define KXS_NOISE_TAG		16
/* What each handshake message adds to its payload: an ephemeral key, or a sealed static one. */
#define KXS_NOISE_EPHEMERAL	(KXS_NOISE_KEY + KXS_NOISE_TAG)
#define KXS_NOISE_STATIC	(KXS_NOISE_KEY + 2 * KXS_NOISE_TAG)

struct kxs_noise_pair {
	u8 secret[KXS_NOISE_KEY];
	u8 public[KXS_NOISE_KEY];
};

/* One direction's key. */
struct kxs_cipher {
	u8 key[KXS_NOISE_KEY];
	u64 nonce;
};

/* A handshake in progress. After a failure it is of no more use, and its user wipes it. */
struct kxs_noise {
	bool initiator;
	u8 messages;			/* written or read so far */
	u8 hash[KXS_NOISE_KEY];
	u8 chaining_key[KXS_NOISE_KEY];
	struct kxs_cipher cipher;
	struct kxs_noise_pair own_static;
	u8 own_ephemeral[KXS_NOISE_KEY];	/* the secret */
	u8 peer_static[KXS_NOISE_KEY];
	u8 peer_ephemeral[KXS_NOISE_KEY];
};

/* Only the initiator has a @responder, which is that side's public key. @random is a new secret. */
void kxs_noise_start(struct kxs_noise *noise, const struct kxs_noise_pair *own, const u8 *responder,
		     const u8 random[KXS_NOISE_KEY], const void *prologue, size_t prologue_len);

/* Each returns the length that it wrote; or -EBADMSG, also out of turn. They may not overlap. */
int kxs_noise_write(struct kxs_noise *noise, const u8 *payload, size_t len, u8 *message);
int kxs_noise_read(struct kxs_noise *noise, const u8 *message, size_t len, u8 *payload);

/* After the third message. It wipes @noise. */
void kxs_noise_split(struct kxs_noise *noise, struct kxs_cipher *send, struct kxs_cipher *receive);

/* In place. Sealing adds KXS_NOISE_TAG bytes to @len, and opening counts them in it. */
void kxs_cipher_seal(struct kxs_cipher *cipher, u8 *data, size_t len);
bool kxs_cipher_open(struct kxs_cipher *cipher, u8 *data, size_t len);

#endif
