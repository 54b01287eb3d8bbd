// SPDX-License-Identifier: MIT
/* Waiting for what happens to connections, and deciding about peers. */
#include <poll.h>

#include "burst.h"
#include "inbox.h"
#include "record.h"

/* The wait takes nothing, so a cancelled thread loses no event. */
static int take_event(const struct kxs_socket *socket, struct kxs_event *event, int timeout)
{
	struct pollfd events = { .fd = socket->fd, .events = POLLPRI };
	struct kxs_deadline deadline = kxs_deadline_in(timeout);

	while (kxs_ioctl(socket->fd, KXS_IOC_EVENT, event)) {
		if (errno != EAGAIN || !kxs_deadline_left(&deadline))
			return -1;
		if (poll(&events, 1, kxs_deadline_left(&deadline)) < 0)
			return kxs_fail(errno);
	}
	event->timeout_ms = timeout;
	return 0;
}

int kxs_next_event_sized(void *handle, struct kxs_event *event, size_t size, int timeout)
{
	const struct kxs_socket *socket = kxs_socket_get(handle);

	if (!socket || kxs_record_clear(event, size, KXS_EVENT_SIZE_1))
		return -1;
	kxs_burst_end(socket);
	return take_event(socket, event, timeout);
}

int (kxs_next_event)(void *socket, struct kxs_event *event, int timeout)
{
	return kxs_next_event_sized(socket, event, KXS_EVENT_SIZE_1, timeout);
}

static int wait_for(void *handle, enum kxs_wait_for what, int timeout)
{
	struct kxs_wait_args args = { .size = sizeof(args), .what = what, .timeout_ms = timeout };
	const struct kxs_socket *socket = kxs_socket_get(handle);

	if (!socket)
		return -1;
	kxs_burst_end(socket);
	return (timeout ? kxs_ioctl_blocking : kxs_ioctl)(socket->fd, KXS_IOC_WAIT, &args);
}

int kxs_wait_peer(void *socket, int timeout)
{
	return wait_for(socket, KXS_WAIT_PEER, timeout);
}

static int wait_for_filtered_input(struct kxs_socket *socket, int timeout)
{
	struct kxs_deadline deadline = kxs_deadline_in(timeout);

	for (;;) {
		int ready = wait_for(socket, KXS_WAIT_INPUT, kxs_deadline_left(&deadline));

		if (ready > 0 && (ready & POLLIN) && kxs_inbox_filter(socket, &deadline) &&
		    errno == EAGAIN)
			ready &= ~POLLIN;
		if (ready)
			return ready;
		if (!kxs_deadline_left(&deadline))
			return kxs_fail(EAGAIN);
	}
}

int kxs_wait_input(void *handle, int timeout)
{
	struct kxs_socket *socket = kxs_socket_get(handle);
	int ready;

	if (!socket)
		return -1;
	if (kxs_inbox_has_begun(socket)) {
		ready = wait_for(socket, KXS_WAIT_INPUT, 0);
		return ready < 0 ? POLLIN : ready | POLLIN;
	}
	if (socket->filter)
		return wait_for_filtered_input(socket, timeout);
	return wait_for(socket, KXS_WAIT_INPUT, timeout);
}

int kxs_flush(void *socket, int timeout)
{
	return wait_for(socket, KXS_WAIT_FLUSHED, timeout);
}

static int decide(void *handle, unsigned long request, uint32_t flags, uint32_t peer,
		  const struct kxs_refusal *refusal)
{
	struct kxs_peer_args args = { .size = sizeof(args), .flags = flags, .peer = peer };
	const struct kxs_socket *socket = kxs_socket_get(handle);

	if (!socket)
		return -1;
	if (refusal)
		args.refusal = *refusal;
	if (args.refusal.data_len > KXS_REFUSAL_MAX)
		return kxs_fail_because(EINVAL, "The refusal's data is past KXS_REFUSAL_MAX");
	return kxs_ioctl(socket->fd, request, &args);
}

int kxs_accept(void *socket, uint32_t peer)
{
	return decide(socket, KXS_IOC_DECIDE, KXS_PEER_ACCEPT, peer, NULL);
}

int kxs_refuse(void *socket, uint32_t peer, const struct kxs_refusal *refusal)
{
	return decide(socket, KXS_IOC_DECIDE, 0, peer, refusal);
}

int kxs_drop_peer(void *socket, uint32_t peer, const struct kxs_refusal *why)
{
	return decide(socket, KXS_IOC_DROP, 0, peer, why);
}
