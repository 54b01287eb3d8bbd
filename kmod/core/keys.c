// SPDX-License-Identifier: GPL-2.0
/* The options for keys, and the rule that no endpoint offers a way round them. */

#include "ciphers.h"
#include "core/transport.h"

/* A ZeroMQ socket's keys belong to each endpoint, and on the bridge it runs CURVE by itself. */
static bool evades(const struct kxs_endpoint *ep, bool restricts)
{
	if (ep->transport->in_process || (ep->sealed && ep->transport->seals))
		return false;
	return !ep->sock->options.zeromq || (restricts && ep->bound);
}

static int check_endpoints(const struct kxs_socket *sock, bool restricts)
{
	const struct kxs_endpoint *ep;

	list_for_each_entry(ep, &sock->endpoints, node)
		if (!ep->stopped && evades(ep, restricts))
			return -EISCONN;
	return 0;
}

/* Swaps @keys or @list, which are ready, with the socket's. */
static int install(struct kxs_socket *sock, u32 name, struct kxs_keys *keys,
		   struct kxs_key_list *list, bool clears)
{
	struct kxs_keys *own = &sock->options.endpoint.keys;
	int err = kxs_socket_error(sock) ?:
		  clears ? 0 : check_endpoints(sock, name == KXS_ALLOW_KEYS);

	if (err)
		return err;
	if (name == KXS_ALLOW_KEYS) {
		swap(sock->options.allowed_keys, *list);
	} else if (name == KXS_SERVER_KEY) {
		memcpy(own->server, keys->server, KXS_KEY_BYTES);
	} else {
		memcpy(own->secret, keys->secret, KXS_KEY_BYTES);
		memcpy(own->public, keys->public, KXS_KEY_BYTES);
	}
	return 0;
}

static int read_key(const struct kxs_socket *sock, u32 name, const u8 *value, u32 len,
		    struct kxs_keys *keys)
{
	if (!len && READ_ONCE(sock->options.zeromq))
		return 0;
	if (len != KXS_KEY_BYTES || !kxs_key_is_set(value))
		return -EINVAL;
	memcpy(name == KXS_SERVER_KEY ? keys->server : keys->secret, value, len);
	return name == KXS_SERVER_KEY || kxs_public_key(keys->public, keys->secret) ? 0 : -EINVAL;
}

static int read_list(struct kxs_pool *pool, const u8 *value, u32 len, struct kxs_key_list *list)
{
	u32 at;

	if (len % KXS_KEY_BYTES)
		return -EINVAL;
	if (!len)
		return 0;
	for (at = 0; at < len; at += KXS_KEY_BYTES)
		if (!kxs_key_is_set(value + at))
			return -EINVAL;
	list->keys = kxs_pool_alloc(pool, KXS_MEMORY_SOCKETS, len, GFP_KERNEL);
	if (!list->keys)
		return kxs_pool_error(pool);
	list->len = len;
	memcpy(list->keys, value, len);
	return 0;
}

int kxs_keys_set(struct kxs_socket *sock, u32 name, const u8 *value, u32 len)
{
	struct kxs_key_list list = {};
	struct kxs_keys keys = {};
	int err;

	if (len && !KXS_HAS_CIPHERS)
		return -ENOPKG;
	err = name == KXS_ALLOW_KEYS ? read_list(sock->pool, value, len, &list) :
				       read_key(sock, name, value, len, &keys);
	if (!err) {
		/* No bind or connect may be half made. */
		mutex_lock(&sock->setup);
		kxs_socket_lock(sock);
		err = install(sock, name, &keys, &list, !len);
		kxs_socket_unlock(sock);
		mutex_unlock(&sock->setup);
	}
	kxs_pool_free(sock->pool, KXS_MEMORY_SOCKETS, list.keys, list.len);
	memzero_explicit(&keys, sizeof(keys));
	return err;
}

/* Decides whether a new endpoint is sealed, or says why it cannot be. */
int kxs_keys_apply(struct kxs_endpoint *ep, enum kxs_cause *cause)
{
	const struct kxs_keys *keys = &ep->options.keys;
	bool has_own = kxs_key_is_set(keys->public), has_server = kxs_key_is_set(keys->server);
	bool restricts = ep->sock->options.allowed_keys.len;

	if (has_own || has_server || restricts) {
		ep->sealed = ep->first_path->seals;
		if (evades(ep, restricts)) {
			*cause = KXS_CAUSE_NO_KEYS;
			return -EPROTONOSUPPORT;
		}
	}
	if (!ep->sealed)
		return ep->flags & KXS_ENDPOINT_AUTHORIZE ? -EINVAL : 0;
	if (!has_own || (!ep->bound && !has_server))
		return -ENOKEY;
	ep->sock->pauses = true;
	return 0;
}

bool kxs_key_allowed(const struct kxs_socket *sock, const u8 *key)
{
	const struct kxs_key_list *list = &sock->options.allowed_keys;
	u32 at;

	for (at = 0; at < list->len; at += KXS_KEY_BYTES)
		if (kxs_same_key(list->keys + at, key))
			return true;
	return !list->len;
}
