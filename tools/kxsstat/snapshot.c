// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

#include "tools/common/cli.h"

#include "counters.h"
#include "snapshot.h"

/* How the record of each listing starts. */
struct listed {
	__u32 size;
	__u32 flags;
	__u32 id;
	__u32 socket;		/* in a socket's own record, an output */
};

struct listing {
	unsigned long request;
	size_t record_size;
	size_t item_size;	/* an item starts with its record */
};

static const struct listing socket_listing = {
	KXS_IOC_SOCKET_INFO, sizeof(struct kxs_socket_info), sizeof(struct socket)
};

static const struct listing endpoint_listing = {
	KXS_IOC_ENDPOINT_INFO, sizeof(struct kxs_endpoint_info), sizeof(struct kxs_endpoint_info)
};

static const struct listing peer_listing = {
	KXS_IOC_PEER_INFO, sizeof(struct kxs_peer_info), sizeof(struct peer)
};

/* Returns NULL with errno set, or an array even if it is empty. */
static void *list(int device, const struct listing *listing, uint32_t socket, size_t *count)
{
	struct listed head = { .size = listing->record_size, .socket = socket };
	size_t found = 0, room = 0;
	char *items = NULL, *item;

	do {
		if (found == room) {
			room = 2 * room + 2;
			item = reallocarray(items, room, listing->item_size);
			if (!item)
				goto fail;
			items = item;
		}
		item = memset(items + found * listing->item_size, 0, listing->item_size);
		memcpy(item, &head, sizeof(head));
		if (ioctl(device, listing->request, item)) {
			if (errno != ENOENT)
				goto fail;
			break;
		}
		memcpy(&head.id, item + offsetof(struct listed, id), sizeof(head.id));
		found++;
	} while (++head.id);
	*count = found;
	return items;

fail:
	free(items);
	return NULL;
}

/* From the last peer back, so that each chain is in the order of its IDs. */
static bool chain_peers(struct socket *socket)
{
	socket->first_peers = calloc(socket->endpoint_count + 1, sizeof(*socket->first_peers));
	if (!socket->first_peers)
		return false;
	for (size_t i = socket->peer_count; i--;) {
		struct peer *peer = &socket->peers[i];
		const struct kxs_endpoint_info *endpoint = endpoint_of(socket, peer);

		if (endpoint) {
			peer->next = socket->first_peers[endpoint - socket->endpoints];
			socket->first_peers[endpoint - socket->endpoints] = peer;
		}
	}
	return true;
}

/* 0 if sysfs is not there. */
static uint64_t sockets_in_module(void)
{
	uint64_t count;

	return module_counter_value(&(struct counter){ .name = "sockets" }, &count) ? count : 0;
}

static bool list_all(int device, struct snapshot *snapshot)
{
	uint64_t before = sockets_in_module(), after;

	snapshot->sockets = list(device, &socket_listing, 0, &snapshot->socket_count);
	/* Counted twice, or a socket that opens or closes meanwhile would pass for a hidden one. */
	after = sockets_in_module();
	if (MIN(before, after) > snapshot->socket_count)
		snapshot->unlisted = MIN(before, after) - snapshot->socket_count;
	for_each_socket(socket, snapshot) {
		uint32_t id = socket->info.id;

		socket->endpoints = list(device, &endpoint_listing, id, &socket->endpoint_count);
		if (!socket->endpoints)
			return false;
		socket->peers = list(device, &peer_listing, id, &socket->peer_count);
		if (!socket->peers || !chain_peers(socket))
			return false;
	}
	return snapshot->sockets;
}

/* The device is not kept open, so that a forgotten --watch does not stand in rmmod's way. */
bool snapshot_take(struct snapshot *snapshot)
{
	int device = open(KXS_DEVICE, O_RDWR | O_CLOEXEC);
	bool taken;

	*snapshot = (struct snapshot){ .time_ms = monotonic_ms() };
	if (device >= 0 && ioctl(device, KXS_IOC_VERSION, 0) != KXS_ABI_VERSION) {
		errno = EPROTO;
		taken = false;
	} else {
		taken = device >= 0 && list_all(device, snapshot);
	}
	if (!taken) {
		complain("%s: %s; kxsstat --check says what to do", KXS_DEVICE, strerror(errno));
		snapshot_free(snapshot);
	}
	if (device >= 0)
		close(device);
	return taken;
}

void snapshot_free(struct snapshot *snapshot)
{
	for_each_socket(socket, snapshot) {
		free(socket->endpoints);
		free(socket->peers);
		free(socket->first_peers);
	}
	free(snapshot->sockets);
	*snapshot = (struct snapshot){};
}

static int compare_id(const void *key, const void *item)
{
	uint32_t wanted = *(const uint32_t *)key, id;

	memcpy(&id, (const char *)item + offsetof(struct listed, id), sizeof(id));
	return (wanted > id) - (wanted < id);
}

#define find(id, array, count) \
	((count) ? bsearch(&(id), array, count, sizeof(*(array)), compare_id) : NULL)

const struct kxs_endpoint_info *endpoint_of(const struct socket *socket, const struct peer *peer)
{
	return find(peer->info.endpoint, socket->endpoints, socket->endpoint_count);
}

/* A count that has fallen belongs to a new object under an old ID. */
static double rate(uint64_t now, uint64_t before, double seconds)
{
	return (now >= before ? now - before : now) / seconds;
}

static struct rates rates_of(const struct kxs_traffic *now, const struct kxs_traffic *before,
			     double seconds)
{
	static const struct kxs_traffic none;

	if (!before)
		before = &none;
	return (struct rates){
		.sent = rate(now->sent, before->sent, seconds),
		.sent_bytes = rate(now->sent_bytes, before->sent_bytes, seconds),
		.received = rate(now->received, before->received, seconds),
		.received_bytes = rate(now->received_bytes, before->received_bytes, seconds),
	};
}

void snapshot_set_rates(struct snapshot *snapshot, const struct snapshot *before)
{
	double seconds = (snapshot->time_ms - before->time_ms) / 1000.0;

	if (seconds <= 0)
		return;
	for_each_socket(socket, snapshot) {
		const struct socket *old;

		old = find(socket->info.id, before->sockets, before->socket_count);
		socket->rates = rates_of(&socket->info.traffic, old ? &old->info.traffic : NULL,
					 seconds);
		for_each_peer(peer, socket) {
			const struct peer *was;

			was = old ? find(peer->info.id, old->peers, old->peer_count) : NULL;
			peer->rates = rates_of(&peer->info.traffic, was ? &was->info.traffic : NULL,
					       seconds);
		}
	}
}

double failure_age(const struct kxs_endpoint_info *endpoint)
{
	struct timespec now;

	if (!endpoint->failed_ns)
		return -1;
	clock_gettime(CLOCK_REALTIME, &now);
	/* The clock may have been set back. */
	return MAX(now.tv_sec + now.tv_nsec / 1e9 - endpoint->failed_ns / 1e9, 0);
}
