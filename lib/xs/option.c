// SPDX-License-Identifier: MIT
/* Socket options: the library answers a few, and passes the rest to the module. */
#include "lib/base/cancel_state.h"
#include "lib/base/compiler.h"
#include "filter.h"
#include "int_option.h"
#include "option_errors.h"

static int subscribe_by_plugin(struct kxs_socket *socket, const xs_filter_t *plugin, int option,
			       const void *topic, size_t len)
{
	int result = option == XS_SUBSCRIBE ? filter_subscribe(socket, plugin, topic, len) :
					      filter_unsubscribe(socket, plugin, topic, len);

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
	const xs_filter_t *plugin;

	if (!topic && len)
		return kxs_fail(EFAULT);
	if (plugin_chosen(socket, &plugin))
		return -1;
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
	if (option == KXS_SECRET_KEY || option == KXS_SERVER_KEY || option == KXS_ALLOW_KEYS)
		return kxs_keys_set(socket, option, value, len);
	if (option == KXS_ZERO_COPY && kxs_require(socket->context, KXS_FEATURE_ZERO_COPY))
		return -1;
	return set_in_module(socket, option, value, len);
}

static int read_option(struct kxs_socket *socket, int option, void *value, size_t *len)
{
	int number;

	if (option != XS_FD && option != XS_EVENTS)
		return kxs_get_option(socket->fd, option, value, len);
	number = option == XS_FD ? kxs_socket_hint_fd(socket) : kxs_socket_events(socket);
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
	if (option >= KXS_SECRET_KEY && option <= KXS_ALLOW_KEYS && kxs_keys_supported(socket))
		return -1;
	if (option == KXS_ZERO_COPY && kxs_require(socket->context, KXS_FEATURE_ZERO_COPY))
		return -1;
	if (option != XS_RCVMORE)
		return read_uncancelled(socket, option, value, len);
	if (kxs_return_int(kxs_socket_has_more(socket), value, len))
		return explain_get_failure(XS_RCVMORE);
	return 0;
}
