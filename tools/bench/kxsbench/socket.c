// SPDX-License-Identifier: MIT
#include "tools/common/cli.h"

#include "socket.h"

static bool set_option(void *socket, int option, int value, const char *name)
{
	if (!xs_setsockopt(socket, option, &value, sizeof(value)))
		return true;
	complain("cannot set %s to %d: %s", name, value, xs_strerror(errno));
	return false;
}

#define SET(socket, option, value) set_option(socket, option, value, #option)

void *open_socket(void *context, const struct options *options, enum side side, int *id)
{
	const char *endpoint = side == SERVER ? options->bind : options->connect;
	const int timeout = side == SERVER ? -1 : options->timeout_ms;
	void *socket = xs_socket(context, XS_PAIR);

	if (!socket) {
		complain("cannot make a socket: %s", xs_strerror(errno));
		return NULL;
	}
	if (SET(socket, XS_LINGER, 0) && SET(socket, XS_IPV4ONLY, 0) &&
	    SET(socket, XS_SNDTIMEO, timeout) && SET(socket, XS_RCVTIMEO, timeout) &&
	    SET(socket, KXS_BUSY_POLL_US, options->busy_poll_us) &&
	    (!options->zero_copy || SET(socket, KXS_ZERO_COPY, 1))) {
		*id = (side == SERVER ? xs_bind : xs_connect)(socket, endpoint);
		if (*id >= 0)
			return socket;
		complain("cannot %s %s: %s", side == SERVER ? "bind" : "connect to", endpoint,
			 xs_strerror(errno));
	}
	xs_close(socket);
	return NULL;
}
