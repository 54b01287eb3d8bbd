/* SPDX-License-Identifier: MIT */
/* --timeout: how long nothing has moved. */
#ifndef KXSCAT_IDLE_H
#define KXSCAT_IDLE_H

#include <stdint.h>

#include "options.h"

struct idle {
	int64_t since;
	uint64_t bytes_moved;
	uint64_t unacked_bytes;
	bool input_came;
};

void idle_restart(struct idle *idle);

/* Input counts as movement only while no message is stuck in the socket. */
void idle_note_input(struct idle *idle);

/* The ms until it should be asked again; -1 with no --timeout, and 0 if that has run out. */
int idle_check(struct idle *idle, void *socket, const struct options *options);

#endif
