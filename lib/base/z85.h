/* SPDX-License-Identifier: MIT */
/* Z85 (ZeroMQ's RFC 32), which writes four bytes as five digits of base 85. */
#ifndef KXS_Z85_H
#define KXS_Z85_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define Z85_BYTES	4
#define Z85_DIGITS	5
/* Of the text for @bytes, without its NUL. */
#define Z85_LEN(bytes)	((bytes) / Z85_BYTES * Z85_DIGITS)

/* @len is a multiple of Z85_BYTES. The text gets a NUL. */
void z85_encode(char *text, const uint8_t *data, size_t len);
/* False, and @data is then partly written, unless the @len characters are whole words of Z85. */
bool z85_decode(uint8_t *data, const char *text, size_t len);
bool z85_is_digit(char c);

#endif
