// SPDX-License-Identifier: MIT
#include <sys/param.h>

#include "tools/common/cli.h"

#include "idle.h"

/* Nothing wakes kxscat while a long message travels, so it looks. This bounds the overshoot. */
#define LOOK_EVERY_MS	100

void idle_restart(struct idle *idle)
{
	idle->since = monotonic_ms();
}

void idle_note_input(struct idle *idle)
{
	idle->input_came = true;
}

static bool has_moved(struct idle *idle, void *socket, const struct role *role)
{
	struct kxs_socket_info info;
	uint64_t bytes;
	bool moved;

	if (kxs_get_socket(socket, &info))
		return false;
	/* Subscriptions go the other way. They come again with each redial, and are no progress. */
	bytes = (role_sends(role) ? info.traffic.sent_bytes : 0) +
		(role_receives(role) ? info.traffic.received_bytes : 0);
	moved = bytes != idle->bytes_moved || (idle->input_came && !info.traffic.tx_queued);
	/* A fall to 0 does not count: each redial's greeting makes one. */
	moved |= info.unacked_bytes && info.unacked_bytes < idle->unacked_bytes;
	idle->unacked_bytes = info.unacked_bytes;
	idle->bytes_moved = bytes;
	idle->input_came = false;
	return moved;
}

int idle_check(struct idle *idle, void *socket, const struct options *options)
{
	int64_t left;

	if (options->timeout == NO_TIMEOUT)
		return -1;
	if (has_moved(idle, socket, options->role)) {
		idle_restart(idle);
		return MIN(options->timeout, LOOK_EVERY_MS);
	}
	left = idle->since + options->timeout - monotonic_ms();
	return MAX(0, MIN(left, LOOK_EVERY_MS));
}
