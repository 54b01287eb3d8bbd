// SPDX-License-Identifier: MIT
/* Loads the PGM plug-in, opens its channels and joins them to the loop. */
#include <arpa/inet.h>
#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "lib/base/compiler.h"
#include "lib/base/device.h"
#include "lib/net/local_address.h"
#include "multicast.h"

/* Beside the drop-in, which is one folder below libkxs. The plug-in is never unloaded. */
static const struct multicast_plugin *load_plugin(void)
{
	static const char *const folders[] = { "kxs/", "" };
	const char *slash;
	char path[PATH_MAX];
	Dl_info self;

	if (!dladdr(folders, &self))
		return NULL;
	slash = strrchr(self.dli_fname, '/');
	for (size_t i = 0; slash && i < LENGTH_OF(folders); i++) {
		void *library;

		snprintf(path, sizeof(path), "%.*s/%s" MULTICAST_PLUGIN_FILE,
			 (int)(slash - self.dli_fname), self.dli_fname, folders[i]);
		library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
		if (library)
			return dlsym(library, MULTICAST_PLUGIN_SYMBOL);
	}
	return NULL;
}

bool bridge_has_multicast(void)
{
	return load_plugin();
}

static void channel_readable(struct watch *readable, uint32_t events UNUSED)
{
	struct multicast *multicast = container_of(readable, struct multicast, readable);

	multicast->serve(multicast);
}

static void channel_due(struct timer *timer)
{
	struct multicast *multicast = container_of(timer, struct multicast, timer);

	multicast->serve(multicast);
}

void multicast_init(struct multicast *multicast, const struct multicast *opened,
		    void (*serve)(struct multicast *multicast))
{
	*multicast = *opened;
	multicast->readable.fd = opened->plugin->fd(opened->channel);
	multicast->readable.ready = channel_readable;
	multicast->serve = serve;
	timer_init(&multicast->timer, channel_due);
}

int multicast_await(struct multicast *multicast)
{
	int ms = multicast->plugin->timeout_ms(multicast->channel);

	timer_stop(&multicast->timer);
	if (ms >= 0)
		timer_start(&multicast->bridge->loop, &multicast->timer, ms);
	return watch_set(&multicast->bridge->loop, &multicast->readable, EPOLLIN);
}

void multicast_pause(struct multicast *multicast)
{
	timer_stop(&multicast->timer);
	watch_set(&multicast->bridge->loop, &multicast->readable, 0);
}

void multicast_close(struct multicast *multicast)
{
	multicast_pause(multicast);
	multicast->plugin->close(multicast->channel);
}

static int read_config(const struct bridge_socket *socket, struct channel_config *config)
{
	return kxs_get_int_option(socket->fd, KXS_OPT_RATE, &config->rate_kbit) ?:
	       kxs_get_int_option(socket->fd, KXS_OPT_RECOVERY_IVL, &config->recovery_ms) ?:
	       kxs_get_int_option(socket->fd, KXS_OPT_MULTICAST_HOPS, &config->hops) ?:
	       kxs_get_int_option(socket->fd, KXS_OPT_SNDBUF, &config->sndbuf) ?:
	       kxs_get_int_option(socket->fd, KXS_OPT_RCVBUF, &config->rcvbuf) ?:
	       kxs_get_int_option(socket->fd, KXS_TOS, &config->tos);
}

/* OpenPGM would first ask the name server about an interface's name, and fail if that is down. */
static const char *with_numeric_interface(const char *network, char *text, size_t size)
{
	const char *groups = strchr(network, ';');
	char ip[INET6_ADDRSTRLEN];
	struct host local = {};

	if (!groups)
		return network;
	memcpy(local.name, network, groups - network);
	if (resolve_interface(&local, strchr(groups, ':') ? AF_INET6 : AF_INET))
		return network;
	inet_ntop(local.addr.family, local.addr.bytes, ip, sizeof(ip));
	if (local.addr.scope)
		snprintf(text, size, "%s%%%u%s", ip, local.addr.scope, groups);
	else
		snprintf(text, size, "%s%s", ip, groups);
	return text;
}

int bridge_multicast(struct endpoint_request *request)
{
	const int type = request->socket->type;
	struct channel_config config = {
		.port = request->spec.port,
		.udp = request->spec.scheme == SCHEME_EPGM,
		.sender = type == KXS_PUB || type == KXS_XPUB,
	};
	struct multicast opened = {};
	struct endpoint *endpoint;
	char network[2 * HOST_NAME_SIZE];
	const char *why;

	if (!config.sender && type != KXS_SUB && type != KXS_XSUB)
		return kxs_fail_because(KXS_ERRNO_INCOMPATIBLE,
					"Multicast is only for publishers and subscribers");
	opened.plugin = load_plugin();
	if (!opened.plugin)
		return kxs_fail_because(EPROTONOSUPPORT,
					"Multicast needs libpgm, and kxs/kxs-pgm.so beside libkxs");
	opened.bridge = bridge_get(request->socket);
	if (!opened.bridge || read_config(request->socket, &config))
		return -1;
	config.network = with_numeric_interface(request->spec.host.name, network, sizeof(network));
	opened.channel = opened.plugin->open(&config, &why);
	if (!opened.channel)
		return kxs_fail_because(errno, why);

	endpoint = config.sender ? multicast_sender_new(&opened, config.recovery_ms) :
				   multicast_receiver_new(&opened);
	if (!endpoint) {
		opened.plugin->close(opened.channel);
		return kxs_fail(ENOMEM);
	}
	/* There is nobody to dial, so to the module either call is a bind. */
	request->spec.bind = true;
	request->args.flags = KXS_ENDPOINT_UNFILTERED;
	if (opened.bridge->features & KXS_FEATURE_BUFFERS)
		request->args.buffer_bytes = FRAMING_DECODED_MAX(MULTICAST_MTU);
	return endpoint_add(endpoint, request);
}
