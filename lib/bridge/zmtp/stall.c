// SPDX-License-Identifier: MIT

#include <fcntl.h>
#include <unistd.h>

#include "stall.h"

#define STALL_MS	30000
/* The module no longer counts these connections. */
#define STALLED_MAX	64

struct stall {
	struct kxs_bridge *bridge;
	struct task task;
	struct watch socket;
	struct timer timer;
};

static void end_stall(struct task *task)
{
	struct stall *stall = container_of(task, struct stall, task);

	stall->bridge->stalled_peers--;
	watch_close(&stall->bridge->loop, &stall->socket);
	timer_stop(&stall->timer);
	task_remove(task);
	free(stall);
}

static void peer_left(struct watch *socket, uint32_t events UNUSED)
{
	end_stall(&container_of(socket, struct stall, socket)->task);
}

static void time_is_up(struct timer *timer)
{
	end_stall(&container_of(timer, struct stall, timer)->task);
}

bool stall_peer(struct kxs_bridge *bridge, int fd)
{
	struct stall *stall = bridge->stalled_peers < STALLED_MAX ? malloc(sizeof(*stall)) : NULL;

	if (!stall)
		return false;
	bridge->stalled_peers++;
	stall->bridge = bridge;
	stall->socket = (struct watch){ .fd = fcntl(fd, F_DUPFD_CLOEXEC, 0), .ready = peer_left };
	task_add(&bridge->loop, &stall->task, end_stall);
	timer_init(&stall->timer, time_is_up);
	timer_start(&bridge->loop, &stall->timer, STALL_MS);
	if (!watch_set(&bridge->loop, &stall->socket, EPOLLRDHUP))
		return true;
	end_stall(&stall->task);
	return false;
}
