/* SPDX-License-Identifier: MIT */
/* A socket with keys, and the wire peer that faces it. */
#ifndef WIRE_KEYED_H
#define WIRE_KEYED_H

#include <xs/kxs.h>

#include "../peer/peer.h"

struct keyed {
	void *socket;
	int port;
	struct noise_pair socket_key, peer_key;
	struct offer offer;		/* the peer's */
	struct rdma_cm_id *listener;	/* the peer's, if the socket dials */
};

/* Options that an endpoint copies go between this call and one of the next two. */
struct keyed keyed_open(int socket_type, int peer_type);
void keyed_bind(struct keyed *keyed);
void keyed_connect(struct keyed *keyed);
void allow_only_peer_key(struct keyed *keyed);

/* A new connection, in whichever role the peer has, short of the first message. */
struct peer *keyed_meet(struct keyed *keyed);
/* The handshake and HELLO, until the socket has a new peer with the right key. */
struct peer *keyed_greet(struct keyed *keyed, struct peer *peer);
struct peer *keyed_join(struct keyed *keyed);
/* A message passes each way, on a socket that adds no envelope. */
void check_both_ways(void *socket, struct peer *peer);

/* The refusal in a FIN or a LAST, which must have this cause. */
struct refusal refusal_in(struct record record, enum kxs_cause cause);

#endif
