// SPDX-License-Identifier: MIT
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <unistd.h>

#include "lib/base/device.h"
#include "connection.h"

#define KEEPALIVE_PROBES	3
#define KEEPALIVE_SECONDS_MAX	32767

static void free_own_profile(struct stream_profile *profile)
{
	free(profile);
}

/* For KXS_ZMTP alone. */
static int make_own_profile(struct stream_settings *settings)
{
	settings->profile = malloc(sizeof(*settings->profile));
	if (!settings->profile)
		return kxs_fail(ENOMEM);
	*settings->profile = (struct stream_profile){
		.references = 1,
		.free = free_own_profile,
		.security.mechanism = &null_mechanism,
		.ping_ivl = settings->keepalive ? settings->heartbeat_ivl : 0,
		.ping_timeout = settings->heartbeat_timeout,
	};
	return 0;
}

static int choose_protocol(const struct endpoint_request *request, struct stream_settings *settings)
{
	const struct bridge_socket *socket = request->socket;
	uint64_t max_part;
	int zmtp = 0;

	settings->protocol = &crossroads_protocol;
	if ((socket->context->features & KXS_FEATURE_ZEROMQ) &&
	    kxs_get_int_option(socket->fd, KXS_ZMTP, &zmtp))
		return -1;
	if (!zmtp && !request->profile)
		return 0;
	if (kxs_get_option(socket->fd, KXS_OPT_MAXMSGSIZE, &max_part,
			   &(size_t){ sizeof(max_part) }))
		return -1;
	settings->max_part = MIN(max_part, socket->max_bytes);
	settings->profile = profile_get(request->profile);
	if (!settings->profile && make_own_profile(settings))
		return -1;
	settings->protocol = settings->profile->raw ? &raw_protocol : &zmtp_protocol;
	return 0;
}

int read_stream_settings(const struct endpoint_request *request, struct stream_settings *settings)
{
	const struct bridge_socket *socket = request->socket;
	bool tcp = request->spec.scheme == SCHEME_TCP;
	size_t len = sizeof(settings->identity.bytes);

	settings->profile = NULL;
	if (kxs_get_option(socket->fd, KXS_OPT_IDENTITY, settings->identity.bytes, &len) ||
	    buffers_plan(socket, tcp, &settings->buffers) ||
	    kxs_get_int_option(socket->fd, KXS_OPT_BACKLOG, &settings->backlog) ||
	    kxs_get_int_option(socket->fd, KXS_TOS, &settings->tos) ||
	    kxs_get_int_option(socket->fd, KXS_OPT_KEEPALIVE, &settings->keepalive) ||
	    kxs_get_int_option(socket->fd, KXS_HEARTBEAT_IVL, &settings->heartbeat_ivl) ||
	    kxs_get_int_option(socket->fd, KXS_HEARTBEAT_TIMEOUT, &settings->heartbeat_timeout))
		return -1;
	settings->identity.len = len;
	settings->type = socket->type;
	settings->tcp = tcp;
	return choose_protocol(request, settings);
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

static void tune_if_set(int fd, int name, int value)
{
	if (value)
		tune(fd, IPPROTO_TCP, name, value);
}

static void tune_keepalive(const struct stream_settings *settings, int fd)
{
	const struct stream_profile *profile = settings->profile;

	tune(fd, SOL_SOCKET, SO_KEEPALIVE, 1);
	if (profile) {
		tune_if_set(fd, TCP_KEEPIDLE, profile->keepalive_idle);
		tune_if_set(fd, TCP_KEEPCNT, profile->keepalive_probes);
		tune_if_set(fd, TCP_KEEPINTVL, profile->keepalive_interval);
	} else if (settings->heartbeat_ivl) {
		tune(fd, IPPROTO_TCP, TCP_KEEPIDLE, keepalive_seconds(settings->heartbeat_ivl));
		tune(fd, IPPROTO_TCP, TCP_KEEPCNT, KEEPALIVE_PROBES);
		tune(fd, IPPROTO_TCP, TCP_KEEPINTVL,
		     keepalive_seconds(settings->heartbeat_timeout / KEEPALIVE_PROBES));
	}
}

void tune_tcp(const struct stream_settings *settings, int fd, int family)
{
	tune(fd, IPPROTO_TCP, TCP_NODELAY, 1);
	if (family == AF_INET6)
		tune(fd, IPPROTO_IPV6, IPV6_V6ONLY, 0);

	if (settings->tos >= 0) {
		tune(fd, IPPROTO_IP, IP_TOS, settings->tos);
		if (family == AF_INET6)
			tune(fd, IPPROTO_IPV6, IPV6_TCLASS, settings->tos);
	}

	if (settings->profile)
		tune_if_set(fd, TCP_USER_TIMEOUT, settings->profile->user_timeout);
	if (settings->keepalive)
		tune_keepalive(settings, fd);
}

/* This one confines the endpoint, and so is no mere tuning. */
static int bind_to_device(const struct stream_profile *profile, int fd)
{
	if (!profile || !profile->device[0])
		return 0;
	return setsockopt(fd, SOL_SOCKET, SO_BINDTODEVICE, profile->device,
			  strlen(profile->device));
}

int open_stream(const struct stream_settings *settings, int family)
{
	int fd = socket(family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

	if (fd < 0)
		return -1;
	buffers_set_unconnected(&settings->buffers, fd);
	if (!settings->tcp)
		return fd;
	tune_tcp(settings, fd, family);
	if (!bind_to_device(settings->profile, fd))
		return fd;
	close(fd);
	return -1;
}
