// SPDX-License-Identifier: MIT
/* zmq_poller_*(), the one part of the draft API that works: a list of items for zmq_poll(). */

#include <stdlib.h>
#include <string.h>

#include "lib/core/handle.h"
#include "front.h"

#define POLLER_MAGIC	0x6b787350
#define ALL_EVENTS	(KXS_POLLIN | KXS_POLLOUT | KXS_POLLERR | KXS_POLLPRI)

/* zmq_poller_event_t */
struct poller_event {
	void *socket;
	int fd;
	void *user_data;
	short events;
};

struct poller {
	uint32_t magic;
	int count;
	struct kxs_poll_item *items;
	void **user_data;
};

static bool is_poller(const struct poller *poller)
{
	if (poller && poller->magic == POLLER_MAGIC)
		return true;
	kxs_fail_because(EFAULT, "Not a poller");
	return false;
}

void *zmq_poller_new(void)
{
	struct poller *poller = calloc(1, sizeof(*poller));

	if (poller)
		poller->magic = POLLER_MAGIC;
	return poller;
}

int zmq_poller_destroy(struct poller **place)
{
	if (!is_poller(place ? *place : NULL))
		return -1;
	free((*place)->items);
	free((*place)->user_data);
	explicit_bzero(*place, sizeof(**place));
	free(*place);
	*place = NULL;
	return 0;
}

int zmq_poller_size(const struct poller *poller)
{
	return is_poller(poller) ? poller->count : -1;
}

/* Only a poller of thread-safe sockets has one. */
int zmq_poller_fd(const struct poller *poller, int *fd UNUSED)
{
	return is_poller(poller) ? kxs_fail(EINVAL) : -1;
}

/* Checks the arguments. Returns the place of the item, or the count if it has none; or -1. */
static int find(const struct poller *poller, bool is_socket, struct kxs_poll_item wanted)
{
	int at = 0;

	if (!is_poller(poller))
		return -1;
	if (is_socket && !kxs_handle_is(wanted.socket, KXS_MAGIC_SOCKET))
		return kxs_handle_fail(KXS_MAGIC_SOCKET);
	if (!is_socket && wanted.fd < 0)
		return kxs_fail(EBADF);
	if (wanted.events & ~ALL_EVENTS)
		return kxs_fail(EINVAL);
	while (at < poller->count &&
	       (poller->items[at].socket != wanted.socket || poller->items[at].fd != wanted.fd))
		at++;
	return at;
}

static int add(struct poller *poller, bool is_socket, struct kxs_poll_item item, void *user_data)
{
	int at = find(poller, is_socket, item);
	struct kxs_poll_item *items;
	void **data;

	if (at < 0 || at < poller->count)
		return at < 0 ? -1 : kxs_fail_because(EINVAL, "The poller has that already");
	items = reallocarray(poller->items, at + 1, sizeof(*items));
	poller->items = items ?: poller->items;
	data = reallocarray(poller->user_data, at + 1, sizeof(*data));
	poller->user_data = data ?: poller->user_data;
	if (!items || !data)
		return kxs_fail(ENOMEM);
	items[at] = item;
	data[poller->count++] = user_data;
	return 0;
}

static int find_present(const struct poller *poller, bool is_socket, struct kxs_poll_item item)
{
	int at = find(poller, is_socket, item);

	if (at >= 0 && at == poller->count)
		return kxs_fail_because(EINVAL, "The poller does not have that");
	return at;
}

static int modify(struct poller *poller, bool is_socket, struct kxs_poll_item item)
{
	int at = find_present(poller, is_socket, item);

	if (at < 0)
		return -1;
	poller->items[at] = item;
	return 0;
}

static int take_out(struct poller *poller, bool is_socket, struct kxs_poll_item item)
{
	int at = find_present(poller, is_socket, item), later;

	if (at < 0)
		return -1;
	later = --poller->count - at;
	memmove(poller->items + at, poller->items + at + 1, later * sizeof(*poller->items));
	memmove(poller->user_data + at, poller->user_data + at + 1, later * sizeof(void *));
	return 0;
}

static struct kxs_poll_item item_of(void *socket, int fd, short events)
{
	return (struct kxs_poll_item){ .socket = socket, .fd = fd, .events = events };
}

int zmq_poller_add(struct poller *poller, void *socket, void *user_data, short events)
{
	return add(poller, true, item_of(socket, -1, events), user_data);
}

int zmq_poller_add_fd(struct poller *poller, int fd, void *user_data, short events)
{
	return add(poller, false, item_of(NULL, fd, events), user_data);
}

int zmq_poller_modify(struct poller *poller, void *socket, short events)
{
	return modify(poller, true, item_of(socket, -1, events));
}

int zmq_poller_modify_fd(struct poller *poller, int fd, short events)
{
	return modify(poller, false, item_of(NULL, fd, events));
}

int zmq_poller_remove(struct poller *poller, void *socket)
{
	return take_out(poller, true, item_of(socket, -1, 0));
}

int zmq_poller_remove_fd(struct poller *poller, int fd)
{
	return take_out(poller, false, item_of(NULL, fd, 0));
}

static bool wants_anything(const struct poller *poller)
{
	for (int i = 0; i < poller->count; i++)
		if (poller->items[i].events)
			return true;
	return false;
}

int zmq_poller_wait_all(struct poller *poller, struct poller_event *events, int room, long timeout)
{
	int found = 0;

	if (!is_poller(poller))
		return -1;
	if (!events || room < 0)
		return kxs_fail(events ? EINVAL : EFAULT);
	for (int i = 0; i < room; i++)
		events[i] = (struct poller_event){ .fd = -1 };
	if (timeout < 0 && !wants_anything(poller))
		return kxs_fail_because(EFAULT, "The poller has nothing to wait for");
	if (zmq_poll(poller->items, poller->count, timeout) < 0)
		return -1;
	for (int i = 0; i < poller->count && found < room; i++) {
		const struct kxs_poll_item *item = &poller->items[i];

		if (item->revents)
			events[found++] = (struct poller_event){
				item->socket, item->fd, poller->user_data[i], item->revents,
			};
	}
	return found ?: kxs_fail(EAGAIN);
}

int zmq_poller_wait(struct poller *poller, struct poller_event *event, long timeout)
{
	return zmq_poller_wait_all(poller, event, 1, timeout) < 0 ? -1 : 0;
}
