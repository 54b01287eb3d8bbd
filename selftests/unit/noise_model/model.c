// SPDX-License-Identifier: MIT
#include "ciphers.h"
#include "model.h"

#define KEY		KXS_NOISE_KEY
#define PAYLOAD_MAX	80

void start_side(struct side *side, const u8 *secret, const u8 *ephemeral, const u8 *responder,
		const u8 *prologue, size_t prologue_len)
{
	memset(side, 0xa5, sizeof(*side));
	memcpy(side->pair.secret, secret, KEY);
	assert(kxs_public_key(side->pair.public, secret));
	kxs_noise_start(&side->noise, &side->pair, responder, ephemeral, prologue, prologue_len);
}

void split_side(struct side *side)
{
	kxs_noise_split(&side->noise, &side->send, &side->receive);
	assert(sodium_is_zero((u8 *)&side->noise, sizeof(side->noise)));
}

/* Other bytes than @good, in an allocation of just their size. */
static u8 *spoil(const u8 *good, size_t good_len, size_t *len)
{
	u8 *bad;

	*len = choose(2) ? good_len : choose(good_len + KEY);
	bad = choose(4) ? memcpy(calloc(1, *len), good, min(*len, good_len)) : choose_bytes(*len);
	if (*len == good_len && !memcmp(bad, good, good_len))
		bad[choose(good_len)] ^= 1 + choose(255);
	return bad;
}

static void pass_message(struct side *from, struct side *to, size_t overhead)
{
	size_t len = choose(PAYLOAD_MAX), bad_len;
	u8 *payload = choose_bytes(len), *message = malloc(len + overhead), *heard = malloc(len);

	assert(kxs_noise_write(&from->noise, payload, len, message) == (int)(len + overhead));
	if (choose(2)) {
		u8 *bad = spoil(message, len + overhead, &bad_len);
		u8 *room = malloc(bad_len - min(bad_len, overhead));
		struct kxs_noise copy = to->noise;

		assert(kxs_noise_read(&copy, bad, bad_len, room) == -EBADMSG);
		free(room);
		free(bad);
	}
	assert(kxs_noise_read(&to->noise, message, len + overhead, heard) == (int)len);
	assert(!memcmp(heard, payload, len));
	free(heard);
	free(message);
	free(payload);
}

static bool opens(struct kxs_cipher cipher, const u8 *record, size_t len)
{
	u8 *copy = memcpy(malloc(len), record, len);
	bool good = kxs_cipher_open(&cipher, copy, len);

	free(copy);
	return good;
}

static void pass_record(struct side *from, struct side *to)
{
	size_t len = choose(PAYLOAD_MAX), sealed_len = len + KXS_NOISE_TAG, bad_len;
	u8 *plain = choose_bytes(len), *record = memcpy(malloc(sealed_len), plain, len), *bad;
	struct kxs_cipher before = to->receive;

	kxs_cipher_seal(&from->send, record, len);
	bad = spoil(record, sealed_len, &bad_len);
	assert(!kxs_cipher_open(&to->receive, bad, bad_len));
	assert(!memcmp(&before, &to->receive, sizeof(before)));
	/* Neither sent back to its sender, nor repeated, nor early. */
	assert(!opens(from->receive, record, sealed_len));
	before.nonce++;
	assert(!opens(before, record, sealed_len));
	before.nonce -= 2;
	assert(!opens(before, record, sealed_len));

	assert(kxs_cipher_open(&to->receive, record, sealed_len) && !memcmp(record, plain, len));
	free(bad);
	free(record);
	free(plain);
}

void check_noise(void)
{
	size_t prologue_len = choose(PAYLOAD_MAX);
	u8 *prologue = choose_bytes(prologue_len), *keys = choose_bytes(4 * KEY);
	struct side sides[2], *initiator = &sides[INITIATOR], *responder = &sides[RESPONDER];

	start_side(responder, keys, keys + KEY, NULL, prologue, prologue_len);
	start_side(initiator, keys + 2 * KEY, keys + 3 * KEY, responder->pair.public, prologue,
		   prologue_len);
	pass_message(initiator, responder, KXS_NOISE_EPHEMERAL);
	pass_message(responder, initiator, KXS_NOISE_EPHEMERAL);
	pass_message(initiator, responder, KXS_NOISE_STATIC);
	assert(!memcmp(responder->noise.peer_static, initiator->pair.public, KEY));
	split_side(initiator);
	split_side(responder);
	while (choices_left()) {
		int from = choose(2);

		pass_record(&sides[from], &sides[!from]);
	}
	free(keys);
	free(prologue);
}
