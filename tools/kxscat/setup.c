// SPDX-License-Identifier: MIT
#include <string.h>

#include "tools/common/cli.h"

#include "keys.h"
#include "setup.h"

#define EVENTS_KEPT	1024
/*
 * Each run of sends ends in poll(), which flushes it, so no message waits this long. The usual
 * timer would only cut runs short, down to one line each where a system call outlasts it.
 */
#define BURST_US	1000000

static int set_int(void *socket, int option, int value)
{
	return xs_setsockopt(socket, option, &value, sizeof(value));
}

static int set_token(void *socket, int option, const char *token)
{
	return *token ? xs_setsockopt(socket, option, token, strlen(token)) : 0;
}

static int refuse_everyone(void *socket, const char *words)
{
	struct kxs_refusal refusal = { .retry_ms = KXS_RETRY_NEVER, .data_len = strlen(words) };

	memcpy(refusal.data, words, refusal.data_len);
	return xs_setsockopt(socket, KXS_REFUSE, &refusal, sizeof(refusal));
}

static int subscribe(void *socket, int type, const char *prefix)
{
	char command[SUBSCRIPTION_HEADER + KXS_TOPIC_MAX] = {
		0, COMMAND_SUBSCRIBE, 0, XS_FILTER_PREFIX
	};
	size_t len = strlen(prefix);

	if (type == XS_SUB)
		return xs_setsockopt(socket, XS_SUBSCRIBE, prefix, len);
	memcpy(command + SUBSCRIPTION_HEADER, prefix, len);
	return xs_send(socket, command, SUBSCRIPTION_HEADER + len, 0) < 0 ? -1 : 0;
}

static int set_options(void *socket, const struct options *options)
{
	const struct role *role = options->role;
	bool drops_when_full = role->mode == MODE_ANSWER || role->receivers != RECEIVERS_NONE;

	if (set_int(socket, KXS_EVENT_QUEUE, EVENTS_KEPT) || set_int(socket, XS_IPV4ONLY, 0) ||
	    set_int(socket, KXS_BURST_US, BURST_US) ||
	    set_int(socket, KXS_MAX_PEERS, options->max_peers) ||
	    set_token(socket, KXS_TOKEN, options->token) ||
	    set_token(socket, KXS_REQUIRE_TOKEN, options->required_token))
		return -1;
	if (options->zmtp && set_int(socket, KXS_ZMTP, 1))
		return -1;
	/* The queues stay bounded, in bytes. */
	if (drops_when_full && set_int(socket, XS_SNDHWM, 0))
		return -1;
	if (role->mode == MODE_ASK && set_int(socket, KXS_REQ_RESET, 1))
		return -1;
	if (options->refusal && refuse_everyone(socket, options->refusal))
		return -1;
	for (size_t i = 0; i < options->prefix_count; i++) {
		if (subscribe(socket, options->type, options->prefixes[i]))
			return -1;
	}
	return 0;
}

static int set_newer_options(void *context, void *socket, const struct options *options)
{
	if (kxs_require(context, KXS_FEATURE_SESSIONS))
		return options->session ? -1 : 0;
	return set_int(socket, KXS_SESSION_TIMEOUT, options->session) ||
	       (options->role->subscribes && set_int(socket, KXS_GAP_EVENTS, 1));
}

static bool picks_port(const char *endpoint)
{
	const char *port = strrchr(endpoint, ':');

	return !strcmp(port, ":0") || !strcmp(port, ":*");
}

static bool add_endpoint(void *socket, const struct endpoint *endpoint, bool verbose)
{
	int id = (endpoint->bound ? xs_bind : xs_connect)(socket, endpoint->text);
	struct kxs_endpoint_info info;

	if (id < 0) {
		complain("cannot %s %s: %s", endpoint->bound ? "bind" : "connect to",
			 endpoint->text, xs_strerror(errno));
		return false;
	}
	/* --verbose has an event to say it with. */
	if (!verbose && picks_port(endpoint->text) && !kxs_get_endpoint(socket, id, &info))
		complain("listening on %s", info.text);
	return true;
}

void *setup_socket(void *context, const struct options *options)
{
	void *socket = xs_socket(context, options->type);
	bool ready = socket && !(options->zmtp && kxs_require(context, KXS_FEATURE_ZEROMQ)) &&
		     !keys_hand_over(socket, options) && !set_options(socket, options) &&
		     !set_newer_options(context, socket, options);

	if (!ready)
		complain("cannot set up a socket: %s", xs_strerror(errno));
	for (size_t i = 0; ready && i < options->endpoint_count; i++)
		ready = add_endpoint(socket, &options->endpoints[i], options->verbose);
	if (ready)
		return socket;
	if (socket)
		close_socket(socket, 0);
	return NULL;
}

void close_socket(void *socket, int linger)
{
	set_int(socket, XS_LINGER, linger);
	xs_close(socket);
}
