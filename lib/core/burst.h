/* SPDX-License-Identifier: MIT */
/*
 * When to tell the kernel about the send ring.
 *
 * A lone message must leave at once, and a stream must not pay a system call
 * for each. So every receive and every wait starts a new epoch for its thread,
 * and a socket's sends within one epoch are a run. The first is announced. The
 * others ask for a burst, in which the kernel's timer collects them.
 */
#ifndef KXS_BURST_H
#define KXS_BURST_H

#include "lib/base/compiler.h"
#include "objects.h"

extern __thread FAST_TLS uint64_t kxs_epoch;

static inline bool kxs_burst_continues(const struct kxs_socket *socket)
{
	return socket->tx.epoch == kxs_epoch;
}

static inline void kxs_burst_break(void)
{
	kxs_epoch++;
}

void kxs_kick(const struct kxs_socket *socket, unsigned long flags);

/* Kicks, if the send ring holds anything. Did it? */
bool kxs_burst_flush(const struct kxs_socket *socket, unsigned long flags);

/* Kicks for a message just published. Returns @result, so that a fast path can end with it. */
int kxs_burst_announce(struct kxs_socket *socket, int result);

/*
 * Before the thread looks for input or waits: sends what it has left to the
 * timer. @but, which may be NULL, is about to get an ioctl that does the same.
 */
void kxs_burst_end(const struct kxs_socket *but);

#endif
