// SPDX-License-Identifier: GPL-2.0
/*
 * The XK handshake, under the names that section 5 of the specification gives its steps:
 *
 *	<- s
 *	...
 *	-> e, es
 *	<- e, ee
 *	-> s, se
 */

#include "ciphers.h"
#include "transport/rdma/noise.h"

#define KEY		KXS_NOISE_KEY
#define TAG		KXS_NOISE_TAG
#define HASH_BLOCK	64
#define MESSAGES	3

static const char protocol[] = "Noise_XK_25519_ChaChaPoly_BLAKE2s";

/* RFC 2104. @out may be @key or @data. */
static void hmac(u8 *out, const u8 *key, const u8 *data, size_t len)
{
	u8 pad[HASH_BLOCK], inner[KEY];
	int i;

	for (i = 0; i < HASH_BLOCK; i++)
		pad[i] = (i < KEY ? key[i] : 0) ^ 0x36;
	kxs_hash(inner, pad, sizeof(pad), data, len);
	for (i = 0; i < HASH_BLOCK; i++)
		pad[i] ^= 0x36 ^ 0x5c;
	kxs_hash(out, pad, sizeof(pad), inner, sizeof(inner));
	memzero_explicit(pad, sizeof(pad));
	memzero_explicit(inner, sizeof(inner));
}

/* @first may be @chaining_key. */
static void hkdf(u8 *first, u8 *second, const u8 *chaining_key, const u8 *input, size_t len)
{
	u8 key[KEY], block[KEY + 1] = { 1 };

	hmac(key, chaining_key, input, len);
	hmac(block, key, block, 1);
	memcpy(first, block, KEY);
	block[KEY] = 2;
	hmac(second, key, block, sizeof(block));
	memzero_explicit(key, sizeof(key));
	memzero_explicit(block, sizeof(block));
}

static void mix_hash(struct kxs_noise *noise, const void *data, size_t len)
{
	kxs_hash(noise->hash, noise->hash, KEY, data, len);
}

/* False for a key of low order, with which anyone would know the result. */
static bool mix_dh(struct kxs_noise *noise, const u8 *secret, const u8 *public)
{
	u8 shared[KEY];

	if (!kxs_dh(shared, secret, public))
		return false;
	hkdf(noise->chaining_key, noise->cipher.key, noise->chaining_key, shared, KEY);
	noise->cipher.nonce = 0;
	memzero_explicit(shared, sizeof(shared));
	return true;
}

static void encrypt_and_hash(struct kxs_noise *noise, u8 *to, const u8 *from, size_t len)
{
	kxs_encrypt(to, from, len, noise->hash, KEY, noise->cipher.nonce++, noise->cipher.key);
	mix_hash(noise, to, len + TAG);
}

static bool decrypt_and_hash(struct kxs_noise *noise, u8 *to, const u8 *from, size_t len)
{
	if (!kxs_decrypt(to, from, len, noise->hash, KEY, noise->cipher.nonce++, noise->cipher.key))
		return false;
	mix_hash(noise, from, len);
	return true;
}

void kxs_noise_start(struct kxs_noise *noise, const struct kxs_noise_pair *own, const u8 *responder,
		     const u8 random[KXS_NOISE_KEY], const void *prologue, size_t prologue_len)
{
	memset(noise, 0, sizeof(*noise));
	noise->initiator = responder;
	noise->own_static = *own;
	memcpy(noise->own_ephemeral, random, KEY);
	if (responder)
		memcpy(noise->peer_static, responder, KEY);

	kxs_hash(noise->hash, protocol, sizeof(protocol) - 1, NULL, 0);
	memcpy(noise->chaining_key, noise->hash, KEY);
	mix_hash(noise, prologue, prologue_len);
	mix_hash(noise, responder ?: own->public, KEY);
}

/* The one exchange of the present message. Its writer has the key that it has just sent. */
static bool exchange(struct kxs_noise *noise)
{
	bool own_static = noise->messages == (noise->initiator ? 2 : 0);
	bool peer_static = noise->messages == (noise->initiator ? 0 : 2);

	return mix_dh(noise, own_static ? noise->own_static.secret : noise->own_ephemeral,
		      peer_static ? noise->peer_static : noise->peer_ephemeral);
}

static bool has_turn(const struct kxs_noise *noise, bool to_write)
{
	return noise->messages < MESSAGES && (noise->messages % 2 != noise->initiator) == to_write;
}

static size_t key_space(const struct kxs_noise *noise)
{
	return noise->messages == MESSAGES - 1 ? KEY + TAG : KEY;
}

int kxs_noise_write(struct kxs_noise *noise, const u8 *payload, size_t len, u8 *message)
{
	size_t at = key_space(noise);

	if (!has_turn(noise, true))
		return -EBADMSG;
	if (at > KEY)
		encrypt_and_hash(noise, message, noise->own_static.public, KEY);
	else if (kxs_public_key(message, noise->own_ephemeral))
		mix_hash(noise, message, KEY);
	else
		return -EBADMSG;
	if (!exchange(noise))
		return -EBADMSG;
	encrypt_and_hash(noise, message + at, payload, len);
	noise->messages++;
	return at + len + TAG;
}

int kxs_noise_read(struct kxs_noise *noise, const u8 *message, size_t len, u8 *payload)
{
	size_t at = key_space(noise);

	if (!has_turn(noise, false) || len < at + TAG)
		return -EBADMSG;
	if (at == KEY) {
		memcpy(noise->peer_ephemeral, message, KEY);
		mix_hash(noise, message, KEY);
	} else if (!decrypt_and_hash(noise, noise->peer_static, message, at)) {
		return -EBADMSG;
	}
	if (!exchange(noise) || !decrypt_and_hash(noise, payload, message + at, len - at))
		return -EBADMSG;
	noise->messages++;
	return len - at - TAG;
}

void kxs_noise_split(struct kxs_noise *noise, struct kxs_cipher *send, struct kxs_cipher *receive)
{
	hkdf(noise->initiator ? send->key : receive->key,
	     noise->initiator ? receive->key : send->key, noise->chaining_key, NULL, 0);
	send->nonce = 0;
	receive->nonce = 0;
	memzero_explicit(noise, sizeof(*noise));
}

void kxs_cipher_seal(struct kxs_cipher *cipher, u8 *data, size_t len)
{
	kxs_encrypt(data, data, len, NULL, 0, cipher->nonce++, cipher->key);
}

bool kxs_cipher_open(struct kxs_cipher *cipher, u8 *data, size_t len)
{
	if (len < TAG || !kxs_decrypt(data, data, len, NULL, 0, cipher->nonce, cipher->key))
		return false;
	cipher->nonce++;
	return true;
}
