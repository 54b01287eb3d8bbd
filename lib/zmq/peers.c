// SPDX-License-Identifier: MIT

#include <arpa/inet.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "peers.h"

#define SWEEP_MIN 64
/* Holds the properties that the module knows. */
#define LISTED_MAX (2 * KXS_IDENTITY_MAX)

struct peer_table {
	unsigned int references;
	pthread_mutex_t lock;		/* guards what follows */
	struct kxs_socket *socket;	/* NULL once it is closed */
	void *by_id;
	struct peer *all;
	size_t count, sweep_at;
};

struct peer *peer_get(struct peer *peer)
{
	if (peer)
		__atomic_add_fetch(&peer->references, 1, __ATOMIC_RELAXED);
	return peer;
}

void peer_put(struct peer *peer)
{
	if (peer && !__atomic_sub_fetch(&peer->references, 1, __ATOMIC_ACQ_REL))
		free(peer);
}

const char *peer_property(const struct peer *peer, const char *name)
{
	for (const char *at = peer->properties; at < peer->properties + peer->len;) {
		const char *value = strchr(at, '\0') + 1;

		if (!strcmp(at, name))
			return value;
		at = strchr(value, '\0') + 1;
	}
	return NULL;
}

/* The ID is a peer's first member. */
static int compare_ids(const void *a, const void *b)
{
	uint32_t first = *(const uint32_t *)a, second = *(const uint32_t *)b;

	return (first > second) - (first < second);
}

static struct peer *look_up(struct peer_table *table, uint32_t id)
{
	struct peer **found = tfind(&id, &table->by_id, compare_ids);

	return found ? *found : NULL;
}

static int ask_module(const struct peer_table *table, uint32_t id, struct kxs_peer_info *info)
{
	if (kxs_next_peer(table->socket, id - 1, info))
		return errno;
	return info->id == id ? 0 : ENOENT;
}

/* No message of its can come any more once the module has forgotten it, and the ring has turned. */
static bool is_spent(const struct peer_table *table, struct peer *peer)
{
	const struct kxs_control *control = table->socket->control;
	struct kxs_peer_info info;

	if (peer->unknown)
		return (int32_t)(load_acquire(&control->rx_taken) - peer->ring_count) >= 0;
	peer->unknown = !peer->connected && ask_module(table, peer->id, &info) == ENOENT;
	peer->ring_count = load_acquire(&control->rx_count);
	return false;
}

static void sweep(struct peer_table *table)
{
	struct peer **link = &table->all, *peer;
	size_t known = 0;

	while ((peer = *link)) {
		if (table->socket && !is_spent(table, peer)) {
			known += !peer->unknown;
			link = &peer->next;
			continue;
		}
		*link = peer->next;
		tdelete(peer, &table->by_id, compare_ids);
		table->count--;
		peer_put(peer);
	}
	table->sweep_at = table->count + known + SWEEP_MIN;
}

static struct peer *insert(struct peer_table *table, uint32_t id, int fd, const char *properties,
			   size_t len, size_t spare)
{
	struct peer *peer = malloc(sizeof(*peer) + len + spare), **place;

	if (!peer)
		return NULL;
	if (table->count >= table->sweep_at)
		sweep(table);
	*peer = (struct peer){
		.id = id, .fd = fd, .references = 1, .next = table->all, .len = len,
	};
	memcpy(peer->properties, properties, len);
	place = tsearch(peer, &table->by_id, compare_ids);
	if (!place || *place != peer) {
		free(peer);
		return NULL;
	}
	table->all = peer;
	table->count++;
	return peer;
}

bool peer_table_add(struct peer_table *table, uint32_t id, int fd, const char *properties,
		    size_t len)
{
	struct peer *peer = NULL;
	bool partial = fd < 0, done;

	pthread_mutex_lock(&table->lock);
	if (table->socket)
		peer = insert(table, id, partial ? fd_in_name_only(id) : fd, properties, len,
			      partial ? LISTED_MAX : 0);
	if (peer) {
		peer->connected = true;
		peer->partial = partial;
	}
	done = peer || !table->socket;
	pthread_mutex_unlock(&table->lock);
	return done;
}

void peer_table_note_end(struct peer_table *table, uint32_t id)
{
	struct peer *peer;

	pthread_mutex_lock(&table->lock);
	peer = look_up(table, id);
	if (peer)
		peer->connected = false;
	pthread_mutex_unlock(&table->lock);
}

static char *add_property(char *at, const char *name, const void *value, size_t most)
{
	at = mempcpy(stpcpy(at, name) + 1, value, strnlen(value, most));
	*at = '\0';
	return at + 1;
}

/* Returns their length. As in libzmq, an inproc peer has none. */
static size_t list_properties(const struct peer_table *table, uint32_t id, char *properties)
{
	char address[INET6_ADDRSTRLEN], key[KXS_KEY_TEXT_SIZE], *at = properties;
	struct kxs_peer_info info;

	if (ask_module(table, id, &info) || !info.addr.family)
		return 0;
	if (kxs_key_text(info.key, key, sizeof(key)))
		at = add_property(at, PROPERTY_KEY, key, sizeof(key));
	inet_ntop(info.addr.family, info.addr.bytes, address, sizeof(address));
	at = add_property(at, PROPERTY_ADDRESS, address, sizeof(address));
	at = add_property(at, "Socket-Type", zmtp_type_name(info.type), KXS_IDENTITY_MAX);
	return add_property(at, "Identity", info.identity, info.identity_len) - properties;
}

static struct peer *insert_from_module(struct peer_table *table, uint32_t id)
{
	char properties[LISTED_MAX];
	size_t len = list_properties(table, id, properties);

	return insert(table, id, len ? fd_in_name_only(id) : -1, properties, len, 0);
}

struct peer *peer_table_find(struct peer_table *table, uint32_t id)
{
	struct peer *peer;

	pthread_mutex_lock(&table->lock);
	peer = peer_get(look_up(table, id) ?: insert_from_module(table, id));
	/* No message refers to it yet, so it can still change. */
	if (peer && peer->partial) {
		peer->len += list_properties(table, id, peer->properties + peer->len);
		peer->partial = false;
	}
	pthread_mutex_unlock(&table->lock);
	return peer;
}

struct peer_table *peer_table_create(struct kxs_socket *socket)
{
	struct peer_table *table = malloc(sizeof(*table));

	if (!table) {
		kxs_fail(ENOMEM);
		return NULL;
	}
	*table = (struct peer_table){ 1, PTHREAD_MUTEX_INITIALIZER, socket, .sweep_at = SWEEP_MIN };
	return table;
}

struct peer_table *peer_table_get(struct peer_table *table)
{
	__atomic_add_fetch(&table->references, 1, __ATOMIC_RELAXED);
	return table;
}

void peer_table_put(struct peer_table *table)
{
	if (!__atomic_sub_fetch(&table->references, 1, __ATOMIC_ACQ_REL))
		free(table);
}

void peer_table_close(struct peer_table *table)
{
	if (!table)
		return;
	pthread_mutex_lock(&table->lock);
	table->socket = NULL;
	sweep(table);
	pthread_mutex_unlock(&table->lock);
	peer_table_put(table);
}
