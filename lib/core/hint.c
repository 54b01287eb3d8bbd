// SPDX-License-Identifier: MIT
/* Edge-triggered readiness, for the programs that expect it. */
#include <sys/eventfd.h>
#include <unistd.h>

#include "lib/base/cancel_state.h"
#include "core.h"

int kxs_socket_hint_fd(struct kxs_socket *socket)
{
	int fd = socket->hint_fd;

	if (fd >= 0)
		return fd;

	/* It starts signalled, as a message may already wait. */
	fd = eventfd(1, EFD_CLOEXEC | EFD_NONBLOCK);
	if (fd < 0)
		return kxs_fail(errno);
	if (kxs_set_option(socket->fd, KXS_OPT_EVENTFD, &fd, sizeof(fd))) {
		close(fd);
		return -1;
	}
	socket->hint_fd = fd;
	return fd;
}

bool kxs_hint_cleared(const struct kxs_socket *socket)
{
	int state;
	eventfd_t signals;
	bool cleared;

	if (errno != EAGAIN || !socket->clears_hint || socket->hint_fd < 0)
		return false;
	state = cancel_disable();
	cleared = !eventfd_read(socket->hint_fd, &signals);
	cancel_restore(state);
	errno = EAGAIN;
	return cleared;
}

int kxs_socket_events(struct kxs_socket *socket)
{
	struct kxs_poll_item item = { .socket = socket, .events = KXS_POLLIN | KXS_POLLOUT };
	eventfd_t signals;

	/* Cleared first, so that a change during the look is signalled again. */
	if (socket->hint_fd >= 0)
		eventfd_read(socket->hint_fd, &signals);
	/* Even a poll() that does not wait fails if a signal is pending. */
	while (kxs_poll(&item, 1, 0) < 0)
		if (errno != EINTR)
			return -1;
	return item.revents;
}
