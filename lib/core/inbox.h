/* SPDX-License-Identifier: MIT */
/* Finding the next part that the program wants: in the ring, in the kernel, or held here. */
#ifndef KXS_INBOX_H
#define KXS_INBOX_H

#include "lib/base/deadline.h"
#include "objects.h"

/* Parts up to this size come by one ioctl, whatever the program's buffer. */
#define KXS_BOUNCE_SIZE 4096

/* Does the ring have the next part? Passes over the messages that are not wanted. */
bool kxs_inbox_in_ring(struct kxs_socket *socket);

/* Would a receive give a part that the kernel's readiness does not show? */
static inline bool kxs_inbox_has_begun(const struct kxs_socket *socket)
{
	return socket->rx.rest != KXS_REST_NONE || socket->rx.holding;
}

/* Is done with the oldest message of the ring. */
void kxs_inbox_release(struct kxs_socket *socket);

/* KXS_IOC_RECV into @data. @args gets the outcome. */
int kxs_inbox_ask(struct kxs_socket *socket, void *data, size_t len, uint32_t flags,
		  struct kxs_recv_args *args);

/* On success a whole part is held, or else the kernel has said to look in the ring. */
int kxs_inbox_fetch(struct kxs_socket *socket, uint32_t flags);

/*
 * For a socket with a struct kxs_filter, whose kernel side holds more than the
 * program wants. Both discard messages until a wanted one is in the ring or held.
 * The first never waits, and the second waits as a receive would.
 */
int kxs_inbox_filter(struct kxs_socket *socket, const struct kxs_deadline *deadline);
int kxs_inbox_await(struct kxs_socket *socket, uint32_t flags);

#endif
