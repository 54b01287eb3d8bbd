// SPDX-License-Identifier: MIT
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/param.h>
#include <sys/socket.h>

#include "lib/base/device.h"
#include "bridge.h"
#include "settings.h"

#define KEEPALIVE_PROBES	3
#define KEEPALIVE_SECONDS_MAX	32767

int read_stream_settings(const struct bridge_socket *socket, bool tcp,
			 struct stream_settings *settings)
{
	size_t len = sizeof(settings->identity.bytes);

	if (kxs_get_option(socket->fd, KXS_OPT_IDENTITY, settings->identity.bytes, &len) ||
	    buffers_plan(socket, tcp, &settings->buffers) ||
	    kxs_get_int_option(socket->fd, KXS_OPT_BACKLOG, &settings->backlog) ||
	    kxs_get_int_option(socket->fd, KXS_TOS, &settings->tos) ||
	    kxs_get_int_option(socket->fd, KXS_OPT_KEEPALIVE, &settings->keepalive) ||
	    kxs_get_int_option(socket->fd, KXS_HEARTBEAT_IVL, &settings->heartbeat_ivl) ||
	    kxs_get_int_option(socket->fd, KXS_HEARTBEAT_TIMEOUT, &settings->heartbeat_timeout))
		return -1;
	settings->identity.len = len;
	settings->framing = &crossroads_framing;
	settings->type = socket->type;
	settings->tcp = tcp;
	return 0;
}

/* All of these are tuning: a connection is better off without one than not made. */
static void tune(int fd, int level, int name, int value)
{
	setsockopt(fd, level, name, &value, sizeof(value));
}

static int keepalive_seconds(int ms)
{
	return MIN(MAX(ms / 1000, 1), KEEPALIVE_SECONDS_MAX);
}

static void tune_tcp(const struct stream_settings *settings, int fd, int family)
{
	tune(fd, IPPROTO_TCP, TCP_NODELAY, 1);
	if (family == AF_INET6)
		tune(fd, IPPROTO_IPV6, IPV6_V6ONLY, 0);

	if (settings->tos >= 0) {
		tune(fd, IPPROTO_IP, IP_TOS, settings->tos);
		if (family == AF_INET6)
			tune(fd, IPPROTO_IPV6, IPV6_TCLASS, settings->tos);
	}

	if (!settings->keepalive)
		return;
	tune(fd, SOL_SOCKET, SO_KEEPALIVE, 1);
	if (settings->heartbeat_ivl) {
		tune(fd, IPPROTO_TCP, TCP_KEEPIDLE, keepalive_seconds(settings->heartbeat_ivl));
		tune(fd, IPPROTO_TCP, TCP_KEEPCNT, KEEPALIVE_PROBES);
		tune(fd, IPPROTO_TCP, TCP_KEEPINTVL,
		     keepalive_seconds(settings->heartbeat_timeout / KEEPALIVE_PROBES));
	}
}

int open_stream(const struct stream_settings *settings, int family)
{
	int fd = socket(family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

	if (fd < 0)
		return -1;
	buffers_set_unconnected(&settings->buffers, fd);
	if (settings->tcp)
		tune_tcp(settings, fd, family);
	return fd;
}
