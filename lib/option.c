// SPDX-License-Identifier: MIT
/* Socket options: the library answers a few, and passes the rest to the module. */
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "cancel_state.h"
#include "compiler.h"
#include "filter.h"
#include "int_option.h"
#include "option_errors.h"

int kxs_set_option(int fd, int name, const void *value, size_t len)
{
	struct kxs_option_args args = {
		.size = sizeof(args),
		.name = name,
		.len = len,
		.value = (uintptr_t)value,
	};

	if (args.len != len)
		return kxs_fail(EINVAL);
	return kxs_ioctl(fd, KXS_IOC_SETOPT, &args);
}

int kxs_get_option(int fd, int name, void *value, size_t *len)
{
	struct kxs_option_args args = {
		.size = sizeof(args),
		.name = name,
		.len = *len < INT32_MAX ? *len : INT32_MAX,
		.value = (uintptr_t)value,
	};

	if (kxs_ioctl(fd, KXS_IOC_GETOPT, &args) < 0)
		return -1;
	*len = args.len;
	return 0;
}

static int subscribe_by_plugin(struct kxs_socket *socket, const xs_filter_t *plugin, int option,
			       const void *topic, size_t len)
{
	int result = option == XS_SUBSCRIBE ? kxs_filter_subscribe(socket, plugin, topic, len) :
					      kxs_filter_unsubscribe(socket, plugin, topic, len);

	if (!result || errno != EINVAL)
		return result;
	return kxs_fail_because(EINVAL,
		"The filter plug-in turned the topic down: check its form, and XS_FILTER");
}

static int set_in_module(struct kxs_socket *socket, int option, const void *value, size_t len)
{
	if (kxs_set_option(socket->fd, option, value, len))
		return explain_set_failure(socket->type, option, value, len);
	return 0;
}

static int change_subscription(struct kxs_socket *socket, int option, const void *topic, size_t len)
{
	const xs_filter_t *plugin = kxs_plugin_find(socket->context, socket->filter_id);

	if (!topic && len)
		return kxs_fail(EFAULT);
	if (plugin)
		return subscribe_by_plugin(socket, plugin, option, topic, len);
	return set_in_module(socket, option, topic, len);
}

int xs_setsockopt(void *handle, int option, const void *value, size_t len)
{
	struct kxs_socket *socket = kxs_socket_get(handle);

	if (!socket)
		return -1;
	if (socket->type == XS_SUB && (option == XS_SUBSCRIBE || option == XS_UNSUBSCRIBE))
		return change_subscription(socket, option, value, len);

	if (set_in_module(socket, option, value, len))
		return -1;
	if (option == XS_FILTER)
		memcpy(&socket->filter_id, value, sizeof(socket->filter_id));
	return 0;
}

static int hint_fd(struct kxs_socket *socket)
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

static int events(struct kxs_socket *socket)
{
	xs_pollitem_t item = { .socket = socket, .events = XS_POLLIN | XS_POLLOUT };
	eventfd_t signals;

	/* Cleared first, so that a change during the look is signalled again. */
	if (socket->hint_fd >= 0)
		eventfd_read(socket->hint_fd, &signals);
	/* Even a poll() that does not wait fails if a signal is pending. */
	while (xs_poll(&item, 1, 0) < 0)
		if (errno != EINTR)
			return -1;
	return item.revents;
}

static int read_option(struct kxs_socket *socket, int option, void *value, size_t *len)
{
	int number;

	if (option != XS_FD && option != XS_EVENTS)
		return kxs_get_option(socket->fd, option, value, len);
	number = option == XS_FD ? hint_fd(socket) : events(socket);
	return number < 0 ? -1 : kxs_return_int(number, value, len);
}

/* Out of line, so that XS_RCVMORE, which is read for every part, pays for none of this. */
static OUT_OF_LINE int read_uncancelled(struct kxs_socket *socket, int option, void *value,
					size_t *len)
{
	int state = cancel_disable();
	int result = read_option(socket, option, value, len);

	cancel_restore(state);
	return result ? explain_get_failure(option) : 0;
}

int xs_getsockopt(void *handle, int option, void *value, size_t *len)
{
	struct kxs_socket *socket = kxs_socket_get(handle);

	if (!socket)
		return -1;
	if (!len)
		return kxs_fail(EFAULT);
	if (option != XS_RCVMORE)
		return read_uncancelled(socket, option, value, len);
	if (kxs_return_int(socket->rx.rest != KXS_REST_NONE, value, len))
		return explain_get_failure(XS_RCVMORE);
	return 0;
}
