// SPDX-License-Identifier: MIT
#include <sys/ioctl.h>

#include "burst.h"
#include "handle.h"

__thread FAST_TLS uint64_t kxs_epoch;

/* Where this thread may have left a burst. Past this many sockets, the timer alone sends it. */
static __thread FAST_TLS struct {
	unsigned int count;
	struct kxs_socket *sockets[16];
} runs;

/* The one failure is the end of the context, which the program's next call reports. */
void kxs_kick(const struct kxs_socket *socket, unsigned long flags)
{
	ioctl(socket->fd, KXS_IOC_KICK, flags);
}

bool kxs_burst_flush(const struct kxs_socket *socket, unsigned long flags)
{
	const struct kxs_control *control = socket->control;

	if (load_acquire(&control->tx_head) == load_acquire(&control->tx_tail))
		return false;
	kxs_kick(socket, flags);
	return true;
}

static void start_run(struct kxs_socket *socket)
{
	static uint32_t threads;

	/* Each thread counts in a range of its own, since a socket may pass between them. */
	if (unlikely(kxs_epoch <= UINT32_MAX))
		kxs_epoch = (uint64_t)__atomic_add_fetch(&threads, 1, __ATOMIC_RELAXED) << 32;
	socket->tx.epoch = kxs_epoch;

	for (unsigned int i = 0; i < runs.count; i++)
		if (runs.sockets[i] == socket)
			return;
	if (runs.count < LENGTH_OF(runs.sockets))
		runs.sockets[runs.count++] = socket;
}

int kxs_burst_announce(struct kxs_socket *socket, int result)
{
	if (kxs_burst_continues(socket)) {
		kxs_kick(socket, KXS_KICK_BURST);
	} else {
		kxs_kick(socket, 0);
		start_run(socket);
	}
	return result;
}

void kxs_burst_end(const struct kxs_socket *but)
{
	kxs_burst_break();
	while (runs.count) {
		struct kxs_socket *socket = runs.sockets[--runs.count];

		/* By now it may be another thread's, closed, or a new socket: a kick harms none. */
		if (socket != but && kxs_handle_pin(socket, KXS_MAGIC_SOCKET)) {
			kxs_burst_flush(socket, 0);
			kxs_handle_unpin(socket);
		}
	}
}
