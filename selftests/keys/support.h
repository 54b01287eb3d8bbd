/* SPDX-License-Identifier: MIT */
#ifndef KEYS_TEST_SUPPORT_H
#define KEYS_TEST_SUPPORT_H

#include "keys.h"
#include "kxs_test.h"

static inline void *server(int type)
{
	return as_server(open_socket(type));
}

static inline void *client(int type)
{
	return as_client(open_socket(type));
}

static inline void *dialling(void *socket, const char *endpoint)
{
	connect_to(socket, endpoint);
	return socket;
}

static inline void check_key(const uint8_t *key, const char *wanted)
{
	char text[KXS_KEY_TEXT_SIZE];

	kxs_key_text(key, text, sizeof(text));
	check_text(text, wanted);
}

static inline void check_sender(void *socket, const char *wanted)
{
	uint8_t key[KXS_KEY_BYTES];

	CHECK_EQ(kxs_last_key(socket, key), 0);
	check_key(key, wanted);
}

#define FAILS_WITH_WORDS(call, error, words) ({		\
	FAILS(call, error);				\
	check_contains(xs_strerror(errno), words);	\
})

#endif
