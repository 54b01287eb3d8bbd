// SPDX-License-Identifier: MIT
/* Z85, and making CURVE keys. */

#include <sodium.h>
#include <string.h>

#include "lib/base/z85.h"
#include "front.h"

char *zmq_z85_encode(char *text, const uint8_t *data, size_t len)
{
	if (len % Z85_BYTES) {
		kxs_fail_because(EINVAL, "Z85 takes a multiple of four bytes");
		return NULL;
	}
	z85_encode(text, data, len);
	return text;
}

uint8_t *zmq_z85_decode(uint8_t *data, const char *text)
{
	if (z85_decode(data, text, strlen(text)))
		return data;
	kxs_fail_because(EINVAL, "That is not Z85");
	return NULL;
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
