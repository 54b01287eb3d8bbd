// SPDX-License-Identifier: MIT
#include <blake2.h>
#include <sodium.h>
#include <string.h>

#include "check.h"
#include "noise.h"

#define PROTOCOL "Noise_XK_25519_ChaChaPoly_BLAKE2s"

static void hash(uint8_t *out, const void *head, size_t head_len, const void *tail, size_t tail_len)
{
	blake2s_state state;

	blake2s_init(&state, NOISE_KEY);
	blake2s_update(&state, head, head_len);
	blake2s_update(&state, tail, tail_len);
	blake2s_final(&state, out, NOISE_KEY);
}

static void hmac(uint8_t *out, const uint8_t *key, const void *data, size_t len)
{
	uint8_t inner[BLAKE2S_BLOCKBYTES], outer[BLAKE2S_BLOCKBYTES], digest[NOISE_KEY];

	memset(inner, 0x36, sizeof(inner));
	memset(outer, 0x5c, sizeof(outer));
	for (int i = 0; i < NOISE_KEY; i++) {
		inner[i] ^= key[i];
		outer[i] ^= key[i];
	}
	hash(digest, inner, sizeof(inner), data, len);
	hash(out, outer, sizeof(outer), digest, sizeof(digest));
}

static void hkdf(const uint8_t *ck, const void *input, size_t len, uint8_t *one, uint8_t *two)
{
	uint8_t key[NOISE_KEY], next[NOISE_KEY + 1] = { [NOISE_KEY] = 2 };

	hmac(key, ck, input, len);
	hmac(one, key, "\1", 1);
	hmac(two, key, memcpy(next, one, NOISE_KEY), sizeof(next));
}

/* The guests are little-endian. */
static int aead(struct noise_cipher *cipher, bool encrypts, const uint8_t *ad, void *out,
		const void *in, size_t len)
{
	size_t ad_len = ad ? NOISE_KEY : 0;
	unsigned long long written;
	uint8_t nonce[12] = {};

	memcpy(nonce + 4, &cipher->count, sizeof(cipher->count));
	cipher->count++;
	if (encrypts)
		crypto_aead_chacha20poly1305_ietf_encrypt(out, &written, in, len, ad, ad_len, NULL,
							  nonce, cipher->key);
	else if (crypto_aead_chacha20poly1305_ietf_decrypt(out, &written, NULL, in, len, ad, ad_len,
							   nonce, cipher->key))
		return -1;
	return written;
}

static void mix_hash(struct noise *noise, const void *data, size_t len)
{
	hash(noise->h, noise->h, NOISE_KEY, data, len);
}

static void mix_key(struct noise *noise, const struct noise_pair *own, const uint8_t *remote)
{
	uint8_t shared[NOISE_KEY] = {};

	if (!sodium_is_zero(own->secret, NOISE_KEY))
		CHECK_EQ(crypto_scalarmult(shared, own->secret, remote), 0);
	hkdf(noise->ck, shared, sizeof(shared), noise->ck, noise->handshake.key);
	noise->handshake.count = 0;
}

static int encrypt_and_hash(struct noise *noise, uint8_t *out, const void *in, size_t len)
{
	int written = aead(&noise->handshake, true, noise->h, out, in, len);

	mix_hash(noise, out, written);
	return written;
}

static int decrypt_and_hash(struct noise *noise, void *out, const void *in, size_t len)
{
	int written = aead(&noise->handshake, false, noise->h, out, in, len);

	mix_hash(noise, in, len);
	return written;
}

static void count_message(struct noise *noise)
{
	struct noise_cipher *first = noise->initiator ? &noise->send : &noise->receive;
	struct noise_cipher *second = noise->initiator ? &noise->receive : &noise->send;

	noise->messages++;
	if (noise_is_done(noise))
		hkdf(noise->ck, "", 0, first->key, second->key);
}

struct noise_pair noise_new_pair(void)
{
	struct noise_pair pair;

	CHECK(sodium_init() >= 0);
	CHECK_EQ(crypto_box_keypair(pair.public, pair.secret), 0);
	return pair;
}

void noise_start(struct noise *noise, const struct noise_pair *own, const uint8_t *responder,
		 const void *prologue, size_t len)
{
	*noise = (struct noise){ .initiator = responder, .s = *own, .e = noise_new_pair() };
	if (responder)
		memcpy(noise->rs, responder, NOISE_KEY);
	hash(noise->h, PROTOCOL, strlen(PROTOCOL), "", 0);
	memcpy(noise->ck, noise->h, NOISE_KEY);
	mix_hash(noise, prologue, len);
	mix_hash(noise, responder ?: own->public, NOISE_KEY);
}

int noise_write(struct noise *noise, const void *payload, size_t len, uint8_t *message)
{
	int at = NOISE_KEY;

	if (noise->messages < 2) {
		mix_hash(noise, memcpy(message, noise->e.public, NOISE_KEY), NOISE_KEY);
		mix_key(noise, &noise->e, noise->initiator ? noise->rs : noise->re);
	} else {
		at = encrypt_and_hash(noise, message, noise->s.public, NOISE_KEY);
		mix_key(noise, &noise->s, noise->re);
	}
	at += encrypt_and_hash(noise, message + at, payload, len);
	count_message(noise);
	return at;
}

int noise_read(struct noise *noise, const void *message, size_t len, void *payload)
{
	size_t at = NOISE_KEY + (noise->messages < 2 ? 0 : NOISE_TAG);
	int written;

	CHECK(len >= at + NOISE_TAG);
	if (noise->messages < 2) {
		mix_hash(noise, memcpy(noise->re, message, NOISE_KEY), NOISE_KEY);
		mix_key(noise, noise->initiator ? &noise->e : &noise->s, noise->re);
	} else {
		if (decrypt_and_hash(noise, noise->rs, message, at) < 0)
			return -1;
		mix_key(noise, &noise->e, noise->rs);
	}
	written = decrypt_and_hash(noise, payload, message + at, len - at);
	count_message(noise);
	return written;
}

int noise_seal(struct noise *noise, void *record, size_t len)
{
	return aead(&noise->send, true, NULL, record, record, len);
}

int noise_open(struct noise *noise, void *record, size_t len)
{
	return aead(&noise->receive, false, NULL, record, record, len);
}
