/* SPDX-License-Identifier: MIT */
#ifndef KXS_KEY_TEXT_H
#define KXS_KEY_TEXT_H

#include <string.h>
#include <xs/kxs_calls.h>

#include "lib/base/z85.h"

#define KXS_KEY_DIGITS Z85_LEN(KXS_KEY_BYTES)

_Static_assert(Z85_LEN(KXS_KEY_BYTES) == KXS_KEY_TEXT_SIZE - 1, "a key's text and its NUL");

/* Zeros stand for no key. */
static inline bool kxs_key_is_set(const uint8_t *key)
{
	uint8_t bits = 0;

	for (int i = 0; i < KXS_KEY_BYTES; i++)
		bits |= key[i];
	return bits;
}

#endif
