/* SPDX-License-Identifier: MIT */
/* Both sides of a Noise connection, with whatever happens to the bytes between them. */
#ifndef NOISE_MODEL_H
#define NOISE_MODEL_H

#include "choices.h"
#include "transport/rdma/noise.h"

enum { INITIATOR, RESPONDER, HANDSHAKE_MESSAGES = 3 };

struct side {
	struct kxs_noise_pair pair;
	struct kxs_noise noise;
	struct kxs_cipher send, receive;
};

/* Only the initiator has a @responder. */
void start_side(struct side *side, const u8 *secret, const u8 *ephemeral, const u8 *responder,
		const u8 *prologue, size_t prologue_len);
/* It checks that the handshake's state is wiped. */
void split_side(struct side *side);

/*
 * A connection with chosen keys and payloads, in which any message or record may first come
 * changed. What is changed must fail, and what is not must arrive.
 */
void check_noise(void);

#endif
