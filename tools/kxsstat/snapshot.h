/* SPDX-License-Identifier: MIT */
/* The sockets that this user may see, at one moment. */
#ifndef KXSSTAT_SNAPSHOT_H
#define KXSSTAT_SNAPSHOT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <xs/kxs.h>

#include "uapi/kxs_names.h"

/* Per second, since the snapshot before. */
struct rates {
	double sent;
	double sent_bytes;
	double received;
	double received_bytes;
};

struct peer {
	struct kxs_peer_info info;
	struct rates rates;
	const struct peer *next;	/* of the same endpoint */
};

/* Each array is in the order of its IDs. */
struct socket {
	struct kxs_socket_info info;
	struct rates rates;
	struct kxs_endpoint_info *endpoints;
	size_t endpoint_count;
	struct peer *peers;
	size_t peer_count;
	const struct peer **first_peers;	/* of each endpoint; NULL if it has none */
};

struct snapshot {
	int64_t time_ms;
	struct socket *sockets;
	size_t socket_count;
	uint64_t unlisted;	/* sockets of other users, or in other network namespaces */
};

#define for_each(item, array, count) \
	for (__auto_type item = (array); (size_t)((item) - (array)) < (count); (item)++)
#define for_each_socket(item, all)	for_each(item, (all)->sockets, (all)->socket_count)
#define for_each_endpoint(item, of)	for_each(item, (of)->endpoints, (of)->endpoint_count)
#define for_each_rail(item, of)		for_each(item, &(of)->rails[0], (of)->nr_rails)
#define for_each_peer(item, of)		for_each(item, (of)->peers, (of)->peer_count)
#define for_each_peer_at(item, of, endpoint) \
	for (__auto_type item = (of)->first_peers[(endpoint) - (of)->endpoints]; item; \
	     (item) = (item)->next)

/* False, after a complaint, if the module cannot be asked. */
bool snapshot_take(struct snapshot *snapshot);
void snapshot_set_rates(struct snapshot *snapshot, const struct snapshot *before);
void snapshot_free(struct snapshot *snapshot);

/* NULL if it has been shut down. */
const struct kxs_endpoint_info *endpoint_of(const struct socket *socket, const struct peer *peer);

/* Seconds since its last failure; negative if the module is too old to say. */
double failure_age(const struct kxs_endpoint_info *endpoint);

#endif
