// SPDX-License-Identifier: MIT
#include <endian.h>
#include <string.h>

#include "z85.h"

#define BASE 85

static const char digits[] =
	"0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#";

bool z85_is_digit(char c)
{
	return memchr(digits, c, BASE);
}

void z85_encode(char *text, const uint8_t *data, size_t len)
{
	uint32_t word;

	for (size_t at = 0; at < len; at += Z85_BYTES, text += Z85_DIGITS) {
		memcpy(&word, data + at, sizeof(word));
		word = be32toh(word);
		for (int i = Z85_DIGITS - 1; i >= 0; i--, word /= BASE)
			text[i] = digits[word % BASE];
	}
	*text = '\0';
}

static bool decode_word(uint8_t *data, const char *text)
{
	uint64_t value = 0;
	uint32_t word;

	for (int i = 0; i < Z85_DIGITS; i++) {
		const char *digit = memchr(digits, text[i], BASE);

		if (!digit)
			return false;
		value = value * BASE + (digit - digits);
	}
	word = htobe32(value);
	memcpy(data, &word, sizeof(word));
	return value <= UINT32_MAX;
}

bool z85_decode(uint8_t *data, const char *text, size_t len)
{
	bool good = len % Z85_DIGITS == 0;

	for (size_t at = 0; good && at < len; at += Z85_DIGITS, data += Z85_BYTES)
		good = decode_word(data, text + at);
	return good;
}
