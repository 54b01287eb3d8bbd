// SPDX-License-Identifier: MIT
/* Polling sockets: what the rings show, and poll(2) for the rest. */
#include <poll.h>
#include <stdlib.h>

#include "core.h"
#include "inbox.h"
#include "ring.h"

#define ITEMS_ON_STACK 64

/* The events that @item asks for and its socket's type can have. */
static int possible_events(const struct kxs_poll_item *item)
{
	const struct kxs_socket *socket = item->socket;

	return item->events & ((socket->abilities & KXS_CAN_RECV ? KXS_POLLIN : 0) |
			       (socket->abilities & KXS_CAN_SEND ? KXS_POLLOUT : 0));
}

/* Those of @events that hold for certain, without a system call. */
static int evident_events(struct kxs_socket *socket, int events)
{
	int evident = 0;

	if ((events & KXS_POLLIN) && (kxs_inbox_has_begun(socket) || kxs_inbox_in_ring(socket)))
		evident |= KXS_POLLIN;
	if ((events & KXS_POLLOUT) && (socket->tx.gather.parts || kxs_tx_granted(socket)))
		evident |= KXS_POLLOUT;
	return evident;
}

static short to_poll(int events)
{
	return (events & KXS_POLLIN ? POLLIN : 0) | (events & KXS_POLLOUT ? POLLOUT : 0) |
	       (events & KXS_POLLPRI ? POLLPRI : 0);
}

static short from_poll(int revents)
{
	return (revents & POLLIN ? KXS_POLLIN : 0) | (revents & POLLOUT ? KXS_POLLOUT : 0) |
	       (revents & POLLPRI ? KXS_POLLPRI : 0) |
	       (revents & ~(POLLIN | POLLOUT | POLLPRI) ? KXS_POLLERR : 0);
}

/* Fills in @fds and the evident revents. Returns how many items have some, or -1. */
static int prepare(struct kxs_poll_item *items, struct pollfd *fds, int count, bool *complete)
{
	int ready = 0;

	*complete = true;
	for (int i = 0; i < count; i++) {
		struct kxs_poll_item *item = &items[i];
		int fd = item->fd, unknown = item->events;

		item->revents = 0;
		if (item->socket) {
			struct kxs_socket *socket = kxs_socket_get(item->socket);

			if (!socket)
				return -1;
			fd = socket->fd;
			unknown = possible_events(item);
			item->revents = evident_events(socket, unknown);
			unknown &= ~item->revents;
		}
		fds[i] = (struct pollfd){ .fd = fd, .events = to_poll(unknown) };
		*complete &= item->socket && !unknown;
		ready += !!item->revents;
	}
	return ready;
}

static int socket_revents(const struct kxs_poll_item *item, int revents,
			  const struct kxs_deadline *deadline)
{
	struct kxs_socket *socket = kxs_socket_get(item->socket);

	if (!socket)
		return -1;
	if (revents & POLLNVAL)
		return kxs_fail_because(EBADF, "The program has closed the fd that xs_fd() lent");
	if ((revents & POLLIN) && socket->filter && kxs_inbox_filter(socket, deadline) &&
	    errno == EAGAIN)
		revents &= ~POLLIN;
	return from_poll(revents) & possible_events(item);
}

/* Adds what poll(2) has found. Returns how many items have revents, or -1. */
static int collect(struct kxs_poll_item *items, const struct pollfd *fds, int count,
		   const struct kxs_deadline *deadline)
{
	int ready = 0;

	for (int i = 0; i < count; i++) {
		int revents = from_poll(fds[i].revents);

		if (revents && items[i].socket)
			revents = socket_revents(&items[i], fds[i].revents, deadline);
		if (revents < 0)
			return -1;
		items[i].revents |= revents;
		ready += !!items[i].revents;
	}
	return ready;
}

static int poll_items(struct kxs_poll_item *items, struct pollfd *fds, int count, int timeout)
{
	struct kxs_deadline deadline;
	bool complete;
	int ready = prepare(items, fds, count, &complete);

	if (ready < 0 || (complete && (ready || !timeout)))
		return ready;

	deadline = kxs_deadline_in(timeout);
	for (int wait = ready ? 0 : timeout;; wait = kxs_deadline_left(&deadline)) {
		int woken = poll(fds, count, wait);

		if (woken < 0)
			return ready && errno == EINTR ? ready : kxs_fail(errno);
		/* Waking and finding nothing means that a filter has discarded it. */
		ready = collect(items, fds, count, &deadline);
		if (ready || !woken || !wait)
			return ready;
	}
}

static int poll_many(struct kxs_poll_item *items, int count, int timeout)
{
	struct pollfd *fds = calloc(count, sizeof(*fds));
	int ready;

	if (!fds)
		return kxs_fail(ENOMEM);
	pthread_cleanup_push(free, fds);
	ready = poll_items(items, fds, count, timeout);
	pthread_cleanup_pop(true);
	return ready;
}

int kxs_poll(struct kxs_poll_item *items, int count, int timeout)
{
	struct pollfd few[ITEMS_ON_STACK];

	if (count < 0)
		return kxs_fail(EINVAL);
	if (count && !items)
		return kxs_fail(EFAULT);

	kxs_burst_end(NULL);
	if (count > ITEMS_ON_STACK)
		return poll_many(items, count, timeout);
	return poll_items(items, few, count, timeout);
}
