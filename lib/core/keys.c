// SPDX-License-Identifier: MIT
/* A socket's keys, and those of its peers. */
#include <stdlib.h>

#include "core.h"
#include "key_text.h"

#define LIST_BYTES (KXS_KEYS_MAX * KXS_KEY_BYTES)

int kxs_keys_supported(const struct kxs_socket *socket)
{
	if (socket->context->features & KXS_FEATURE_KEYS)
		return 0;
	return kxs_fail_because(ENOTSUP, "This kxs module has no keys: upgrade and reload it");
}

/* No number of raw keys has either length. */
static bool is_text(const char *value, size_t len)
{
	return value && (len == KXS_KEY_DIGITS ||
			 (len == KXS_KEY_TEXT_SIZE && !value[KXS_KEY_DIGITS]));
}

static const char *flaw_in(int option, size_t len)
{
	if (option != KXS_ALLOW_KEYS && len != KXS_KEY_BYTES)
		return "Wrong length: a key is 32 bytes, or 40 of Z85, and cannot be cleared";
	if (len % KXS_KEY_BYTES)
		return "Wrong length: give keys of 32 bytes each, or text to kxs_allow_key()";
	if (len > LIST_BYTES)
		return "A socket may allow at most 1024 keys: decide on more with KXS_ASK";
	return "The key is all zeros: kxskey makes a real one";
}

static int set_raw(const struct kxs_socket *socket, int option, const void *value, size_t len)
{
	if (!kxs_set_option(socket->fd, option, value, len))
		return 0;
	return errno == EINVAL ? kxs_fail_because(EINVAL, flaw_in(option, len)) : -1;
}

int kxs_keys_set(const struct kxs_socket *socket, int option, const void *value, size_t len)
{
	uint8_t key[KXS_KEY_BYTES];
	int result;

	if (kxs_keys_supported(socket))
		return -1;
	if (!is_text(value, len))
		return set_raw(socket, option, value, len);
	result = kxs_key_parse(value, KXS_KEY_DIGITS, key) ?:
		 set_raw(socket, option, key, sizeof(key));
	explicit_bzero(key, sizeof(key));
	return result;
}

static int add_to_list(const struct kxs_socket *socket, uint8_t *list, const uint8_t *key)
{
	size_t len = LIST_BYTES;

	if (kxs_get_option(socket->fd, KXS_ALLOW_KEYS, list, &len))
		return -1;
	for (size_t at = 0; at < len; at += KXS_KEY_BYTES)
		if (!memcmp(list + at, key, KXS_KEY_BYTES))
			return 0;
	if (len == LIST_BYTES)
		return kxs_fail_because(ENOSPC, flaw_in(KXS_ALLOW_KEYS, len + KXS_KEY_BYTES));
	memcpy(list + len, key, KXS_KEY_BYTES);
	return set_raw(socket, KXS_ALLOW_KEYS, list, len + KXS_KEY_BYTES);
}

int kxs_allow_key(void *handle, const char *text)
{
	const struct kxs_socket *socket = kxs_socket_get(handle);
	uint8_t key[KXS_KEY_BYTES], *list;
	int result;

	if (!socket || kxs_keys_supported(socket) ||
	    kxs_key_parse(text, text ? strlen(text) : 0, key))
		return -1;
	list = malloc(LIST_BYTES);
	if (!list)
		return kxs_fail(ENOMEM);
	result = add_to_list(socket, list, key);
	free(list);
	return result;
}

int kxs_last_key(void *handle, uint8_t *key)
{
	struct kxs_socket *socket = kxs_socket_get(handle);
	struct kxs_peer_info info;

	if (!socket)
		return -1;
	if (!key)
		return kxs_fail(EFAULT);
	memset(key, 0, KXS_KEY_BYTES);
	if (!socket->rx.peer)
		return kxs_fail_because(ENOENT, "The socket has received nothing from a peer");
	if (kxs_next_peer(socket, socket->rx.peer - 1, &info) || info.id != socket->rx.peer)
		return kxs_fail_because(ENOENT,
			"The sender of that message is not known any more: its connection has ended");
	memcpy(key, info.key, KXS_KEY_BYTES);
	if (kxs_key_is_set(key))
		return 0;
	return kxs_fail_because(ENOKEY, "The sender of that message has proved no key");
}
