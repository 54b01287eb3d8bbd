/* SPDX-License-Identifier: MIT */
/* What a message can tell of its sender. That outlasts the connection, and the socket too. */
#ifndef KXS_ZMQ_PEERS_H
#define KXS_ZMQ_PEERS_H

#include "front.h"

struct peer {
	uint32_t id;
	int fd;
	unsigned int references;
	/* The table's own. */
	bool connected;
	bool partial;		/* on rdma://: what the module knows has yet to be added */
	bool unknown;		/* to the module, at the receive ring's message ring_count */
	uint32_t ring_count;
	struct peer *next;

	size_t len;
	char properties[];	/* names and values in turn, each with its NUL */
};

/* What stands for the fd of a connection that has none. No two are the same, and none is an fd. */
static inline int fd_in_name_only(uint32_t peer)
{
	return -2 - (int)(peer % INT32_MAX);
}

/* Both take NULL. */
struct peer *peer_get(struct peer *peer);
void peer_put(struct peer *peer);
const char *peer_property(const struct peer *peer, const char *name);

/* A socket's peers by their numbers. The socket and its profiles hold it. */
struct peer_table *peer_table_create(struct kxs_socket *socket);
struct peer_table *peer_table_get(struct peer_table *table);
void peer_table_put(struct peer_table *table);
/* Puts the socket's own reference, before the socket closes. It takes NULL. */
void peer_table_close(struct peer_table *table);

/* For the bridge's peers, and with an @fd of -1 for those that ZAP admits to rdma://. */
bool peer_table_add(struct peer_table *table, uint32_t id, int fd, const char *properties,
		    size_t len);
void peer_table_note_end(struct peer_table *table, uint32_t id);
/* A reference, or NULL. It asks the module about any other peer. */
struct peer *peer_table_find(struct peer_table *table, uint32_t id);

#endif
