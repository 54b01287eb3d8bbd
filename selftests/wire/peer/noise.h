/* SPDX-License-Identifier: MIT */
/* Noise_XK_25519_ChaChaPoly_BLAKE2s on libsodium and libb2. It shares no code with the module. */
#ifndef WIRE_NOISE_H
#define WIRE_NOISE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { NOISE_KEY = 32, NOISE_TAG = 16 };

/* With a secret of zeros, it stands for a public key of low order: every exchange gives zeros. */
struct noise_pair {
	uint8_t secret[NOISE_KEY];
	uint8_t public[NOISE_KEY];
};

struct noise_cipher {
	uint8_t key[NOISE_KEY];
	uint64_t count;
};

struct noise {
	bool initiator;
	int messages;
	uint8_t h[NOISE_KEY], ck[NOISE_KEY], rs[NOISE_KEY], re[NOISE_KEY];
	struct noise_pair s, e;
	struct noise_cipher handshake;
	struct noise_cipher send, receive;	/* after the third message */
};

struct noise_pair noise_new_pair(void);
/* Only the initiator has a @responder. A test may replace e until that is sent. */
void noise_start(struct noise *noise, const struct noise_pair *own, const uint8_t *responder,
		 const void *prologue, size_t len);

/* These four return the length that they wrote, or -1 if the input does not decrypt. */
int noise_write(struct noise *noise, const void *payload, size_t len, uint8_t *message);
int noise_read(struct noise *noise, const void *message, size_t len, void *payload);
int noise_seal(struct noise *noise, void *record, size_t len);
int noise_open(struct noise *noise, void *record, size_t len);

static inline bool noise_is_done(const struct noise *noise)
{
	return noise->messages == 3;
}

#endif
