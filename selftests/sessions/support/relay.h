/* SPDX-License-Identifier: MIT */
/*
 * A thread between a dialler and a listener, which passes on their handshakes and records, and
 * cuts the connection where it is told to. It keeps records short, so most end in mid-message.
 */
#ifndef SESSIONS_RELAY_H
#define SESSIONS_RELAY_H

#include <stdatomic.h>
#include <stdbool.h>

/* A connection's steps: the request, the listener's accept, the dialler's, and each record. */
enum { HANDSHAKE_STEPS = 5 };

struct relay {
	const char *endpoint;		/* to dial */
	int target;			/* the listener's port */
	/* How many steps the nth connection lasts; or NULL, for no limit. */
	unsigned int (*plan)(unsigned int nth);
	atomic_uint cuts;
	atomic_bool down;		/* it has cut the connection, and rejects new ones */
	atomic_bool swallows;		/* it drops all records */
	atomic_bool busy;
	struct rdma_cm_id *listener;
	struct peer *forgotten;		/* a listener's connection that still looks alive */
};

struct relay *relay_start(int target, unsigned int (*plan)(unsigned int nth));
void relay_cut(struct relay *relay);
void relay_mend(struct relay *relay);

#endif
