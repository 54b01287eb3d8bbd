// SPDX-License-Identifier: MIT
/* Z85 (RFC 32), which writes four bytes as five digits of base 85; and making CURVE keys. */

#include <endian.h>
#include <sodium.h>
#include <string.h>

#include "front.h"

#define BASE		85
#define WORD_DIGITS	5

static const char digits[] =
	"0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#";

char *zmq_z85_encode(char *text, const uint8_t *data, size_t len)
{
	char *out = text;
	uint32_t word;

	if (len % sizeof(word)) {
		kxs_fail_because(EINVAL, "Z85 takes a multiple of four bytes");
		return NULL;
	}
	for (size_t at = 0; at < len; at += sizeof(word), out += WORD_DIGITS) {
		memcpy(&word, data + at, sizeof(word));
		word = be32toh(word);
		for (int i = WORD_DIGITS - 1; i >= 0; i--, word /= BASE)
			out[i] = digits[word % BASE];
	}
	*out = '\0';
	return text;
}

static bool decode_word(const char *text, uint8_t *data)
{
	uint64_t value = 0;
	uint32_t word;

	for (int i = 0; i < WORD_DIGITS; i++)
		value = value * BASE + (strchr(digits, text[i]) - digits);
	word = htobe32(value);
	memcpy(data, &word, sizeof(word));
	return value <= UINT32_MAX;
}

uint8_t *zmq_z85_decode(uint8_t *data, const char *text)
{
	size_t len = strspn(text, digits);
	bool good = !text[len] && len % WORD_DIGITS == 0;

	for (size_t i = 0; good && i < len / WORD_DIGITS; i++)
		good = decode_word(text + i * WORD_DIGITS, data + i * sizeof(uint32_t));
	if (!good)
		kxs_fail_because(EINVAL, "That is not Z85");
	return good ? data : NULL;
}

int zmq_curve_keypair(char *public_text, char *secret_text)
{
	uint8_t public_key[CURVE_KEY_SIZE], secret_key[CURVE_KEY_SIZE];

	if (sodium_init() < 0)
		return kxs_fail(ENOTSUP);
	crypto_box_keypair(public_key, secret_key);
	zmq_z85_encode(public_text, public_key, sizeof(public_key));
	zmq_z85_encode(secret_text, secret_key, sizeof(secret_key));
	sodium_memzero(secret_key, sizeof(secret_key));
	return 0;
}

int zmq_curve_public(char *public_text, const char *secret_text)
{
	uint8_t public_key[CURVE_KEY_SIZE], secret_key[CURVE_KEY_SIZE];

	if (sodium_init() < 0)
		return kxs_fail(ENOTSUP);
	if (strlen(secret_text) != ZMQ_KEY_TEXT || !zmq_z85_decode(secret_key, secret_text))
		return kxs_fail_because(EINVAL, "A key is 40 characters of Z85");
	crypto_scalarmult_base(public_key, secret_key);
	zmq_z85_encode(public_text, public_key, sizeof(public_key));
	sodium_memzero(secret_key, sizeof(secret_key));
	return 0;
}
