/* SPDX-License-Identifier: MIT */
/*
 * The memory of a tcp:// or ipc:// connection: its socket's buffers, and the bridge's backlogs. The
 * module counts it against the allowance, so it starts small, and grows only with leave.
 */
#ifndef KXS_BRIDGE_BUFFERS_H
#define KXS_BRIDGE_BUFFERS_H

#include <stdbool.h>
#include <stdint.h>

struct bridge_socket;

struct buffers {
	int sndbuf, rcvbuf;	/* the program's own choices, or 0 */
	bool tcp;
	bool small;		/* for a small allowance */
	uint32_t chunk;		/* the most that one read takes in */
	uint32_t bytes;		/* all that a connection may hold */
	uint32_t growth;	/* what growing adds; 0: nothing */
};

/* Returns 0, or -1 with errno set. */
int buffers_plan(const struct bridge_socket *owner, bool tcp, struct buffers *buffers);

void buffers_set_unconnected(const struct buffers *buffers, int fd);
void buffers_set_connected(const struct buffers *buffers, int fd);

/* For a busy connection, with its user pipe. It does nothing if the module has no room. */
void buffers_grow(struct buffers *buffers, int fd, int pipe);

#endif
