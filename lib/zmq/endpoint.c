// SPDX-License-Identifier: MIT
/* Binding and connecting. A ZeroMQ program names an endpoint by its text, not by an ID. */

#include <ifaddrs.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lib/base/cancel_state.h"
#include "lib/net/address.h"
#include "front.h"

struct named_endpoint {
	struct named_endpoint *next;
	uint32_t id;
	uint32_t shutdown_flags;
	char given[KXS_ENDPOINT_MAX];		/* empty if that left the port or the path open */
	char resolved[KXS_ENDPOINT_MAX];
};

/* One bind or connect. */
struct addition {
	struct kxs_socket *socket;
	const char *given;
	char text[KXS_ENDPOINT_MAX];		/* as the core takes it */
	struct endpoint_spec spec;
	uint16_t source_port;
	struct stream_profile *profile;
};

void endpoints_free(struct front_socket *front)
{
	while (front->endpoints) {
		struct named_endpoint *endpoint = front->endpoints;

		front->endpoints = endpoint->next;
		free(endpoint);
	}
}

static bool goes_by(const struct named_endpoint *endpoint, const char *text)
{
	return !strcmp(endpoint->resolved, text) || !strcmp(endpoint->given, text);
}

static int remove_named(struct kxs_socket *socket, const char *text)
{
	struct named_endpoint **link = &front_of(socket)->endpoints, *endpoint;
	bool found = false;

	while ((endpoint = *link)) {
		if (!goes_by(endpoint, text)) {
			link = &endpoint->next;
			continue;
		}
		if (kxs_endpoint_remove(socket, endpoint->id, endpoint->shutdown_flags))
			return -1;
		*link = endpoint->next;
		free(endpoint);
		found = true;
	}
	if (found)
		return 0;
	return kxs_fail_because(ENOENT,
		"No such endpoint: give the text that was bound or connected, or ZMQ_LAST_ENDPOINT's");
}

int zmq_disconnect(void *handle, const char *text)
{
	struct kxs_socket *socket = kxs_socket_get(handle);
	int state, result;

	if (!socket)
		return -1;
	if (!text || !strstr(text, "://"))
		return kxs_fail_because(EINVAL, "An endpoint has the form TRANSPORT://ADDRESS");
	state = cancel_disable();
	result = remove_named(socket, text);
	cancel_restore(state);
	return result;
}

int zmq_unbind(void *socket, const char *text)
{
	return zmq_disconnect(socket, text);
}

/* In "tcp://SOURCE:PORT;HOST:PORT", the core knows no port of the source. */
static void split_source_port(struct addition *addition)
{
	char *semicolon = strchr(addition->text, ';'), *colon, *end;
	unsigned long port;

	if (!semicolon || strncmp(addition->text, "tcp://", strlen("tcp://")))
		return;
	colon = memrchr(addition->text, ':', semicolon - addition->text);
	port = strtoul(colon + 1, &end, 10);
	if (end + (colon[1] == '*') != semicolon || colon + 1 == semicolon || port > UINT16_MAX)
		return;
	addition->source_port = port;
	memmove(colon, semicolon, strlen(semicolon) + 1);
}

static int parse(struct addition *addition, bool bind)
{
	const struct front_socket *front = front_of(addition->socket);
	struct endpoint_spec *spec = &addition->spec;
	const struct parse_error *wrong;
	const char *gap;

	if (addition->given && strlen(addition->given) >= sizeof(addition->text))
		return kxs_fail_because(ENAMETOOLONG,
					"An endpoint may have at most 319 characters");
	strcpy(addition->text, addition->given ?: "");
	if (!bind)
		split_source_port(addition);
	wrong = endpoint_parse(addition->text, bind, spec);
	if (wrong)
		return kxs_fail_because(wrong->error, wrong->text);
	if (is_raw(front) && spec->scheme != SCHEME_TCP && spec->scheme != SCHEME_IPC)
		return kxs_fail_because(KXS_ERRNO_INCOMPATIBLE,
					"A raw socket needs tcp:// or ipc://");
	gap = protection_gap(front, spec->scheme, bind);
	return gap ? kxs_fail_because(KXS_ERRNO_INCOMPATIBLE, gap) : 0;
}

static uint32_t shutdown_flags(const struct endpoint_spec *spec)
{
	if (!spec->bind)
		return KXS_SHUTDOWN_DISCARD;
	return spec->scheme == SCHEME_INPROC ? KXS_SHUTDOWN_KEEP_PEERS : 0;
}

/* Adds it to the core and to the list, as yet with no names. */
static struct named_endpoint *add(const struct addition *addition, const char *text,
				  uint32_t leader)
{
	struct named_endpoint *endpoint = calloc(1, sizeof(*endpoint));
	struct front_socket *front = front_of(addition->socket);
	int id = endpoint ? kxs_endpoint_add(addition->socket, &(struct kxs_endpoint_call){
		.text = text,
		.bind = addition->spec.bind,
		.profile = addition->profile,
		.leader = leader,
	}) : kxs_fail(ENOMEM);

	if (id < 0) {
		free(endpoint);
		return NULL;
	}
	endpoint->id = id;
	endpoint->shutdown_flags = shutdown_flags(&addition->spec);
	endpoint->next = front->endpoints;
	front->endpoints = endpoint;
	return endpoint;
}

static bool covers(const struct kxs_addr *bound, const struct kxs_addr *addr)
{
	/* IPv6's wildcard listens on both families. */
	if (addr_is_wildcard(bound))
		return bound->family == AF_INET6 || addr->family == AF_INET;
	return bound->family == addr->family &&
	       !memcmp(bound->bytes, addr->bytes, sizeof(addr->bytes));
}

/* For kxsrun --rdma. Where this fails, diallers fall back to TCP. */
static void listen_on_rdma_too(const struct addition *addition, const struct named_endpoint *tcp,
			       const struct kxs_addr *bound)
{
	const struct stream_profile *profile = addition->profile;
	struct ifaddrs *list;

	if (!profile->rdma_range_count || getifaddrs(&list))
		return;
	for (const struct ifaddrs *entry = list; entry; entry = entry->ifa_next) {
		struct kxs_addr addr = entry->ifa_addr ? addr_from_sockaddr(entry->ifa_addr) :
							 (struct kxs_addr){};
		char text[KXS_ENDPOINT_MAX] = "rdma://";
		struct named_endpoint *twin;

		if (!addr_in_ranges(&addr, profile->rdma_ranges, profile->rdma_range_count) ||
		    addr_is_loopback(&addr) || !covers(bound, &addr))
			continue;
		addr.port = bound->port;
		addr_format(&addr, strchr(text, '\0'), ADDR_TEXT_MAX);
		twin = add(addition, text, tcp->id);
		if (twin) {
			strcpy(twin->given, tcp->given);
			strcpy(twin->resolved, tcp->resolved);
		}
	}
	freeifaddrs(list);
}

static bool picks_address(const struct endpoint_spec *spec)
{
	if (spec->scheme == SCHEME_IPC)
		return !strcmp(spec->address, IPC_ANY_PATH);
	return spec->scheme != SCHEME_INPROC && !spec->port;
}

static int bind_endpoint(struct addition *addition)
{
	struct front_socket *front = front_of(addition->socket);
	struct named_endpoint *endpoint = add(addition, addition->text, 0);
	struct kxs_endpoint_info info;

	if (!endpoint) {
		if (addition->spec.scheme != SCHEME_INPROC)
			monitor_bind_failed(front->monitor, addition->given, errno);
		return -1;
	}
	if (kxs_get_endpoint(addition->socket, endpoint->id, &info))
		return -1;
	strcpy(endpoint->given, picks_address(&addition->spec) ? "" : addition->given);
	strcpy(endpoint->resolved, info.text);
	strcpy(front->last_endpoint, info.text);
	listen_on_rdma_too(addition, endpoint, &info.addr);
	return 0;
}

/* These types would only get, or send, everything twice. */
static bool is_repeat(const struct addition *addition)
{
	const struct front_socket *front = front_of(addition->socket);
	struct kxs_endpoint_info info;

	if (addition->spec.scheme == SCHEME_INPROC ||
	    (front->type != KXS_XREQ && front->type != KXS_SUB && front->type != KXS_PUB &&
	     front->type != KXS_REQ))
		return false;
	for (const struct named_endpoint *known = front->endpoints; known; known = known->next)
		if (goes_by(known, addition->given) &&
		    !kxs_get_endpoint(addition->socket, known->id, &info) && !info.bound &&
		    info.state != KXS_ENDPOINT_REFUSED)
			return true;
	return false;
}

/* A STREAM program reads its new peer's name from ZMQ_ROUTING_ID. The module's are below these. */
static int name_stream_peer(const struct kxs_socket *socket)
{
	uint32_t number = htobe32(--front_of(socket)->stream_ids);
	uint8_t name[1 + sizeof(number)] = {};

	memcpy(name + 1, &number, sizeof(number));
	return kxs_set_option(socket->fd, KXS_CONNECT_IDENTITY, name, sizeof(name)) ?:
	       kxs_set_option(socket->fd, KXS_OPT_IDENTITY, name, sizeof(name));
}

static int connect_endpoint(struct addition *addition)
{
	struct kxs_socket *socket = addition->socket;
	struct front_socket *front = front_of(socket);
	/* libzmq takes such a connect too, though it never succeeds there. */
	bool lacks_ipv6 = addition->spec.host.addr.family == AF_INET6 &&
			  front->options[ZMQ_IPV4ONLY];
	struct named_endpoint *endpoint;

	if (is_repeat(addition))
		return 0;
	if ((front->type == ZMQ_STREAM && !front->has_connect_id && name_stream_peer(socket)) ||
	    (lacks_ipv6 && set_in_module(socket, KXS_OPT_IPV4ONLY, false)))
		return -1;
	addition->profile->source_port = addition->source_port;
	endpoint = add(addition, addition->text, 0);
	if (lacks_ipv6)
		set_in_module(socket, KXS_OPT_IPV4ONLY, true);
	if (!endpoint)
		return -1;
	front->has_connect_id = false;
	strcpy(endpoint->resolved, addition->given);
	strcpy(front->last_endpoint, addition->given);
	return 0;
}

static int bind_or_connect(struct addition *addition)
{
	return addition->spec.bind ? bind_endpoint(addition) : connect_endpoint(addition);
}

/* RDMA may carry this endpoint, and there CURVE is the module's work. */
static int add_with_keys(struct addition *addition)
{
	int result;

	if (!protection_lend_keys(addition->socket, addition->spec.bind)) {
		result = bind_or_connect(addition);
		protection_withdraw_keys(addition->socket);
		return result;
	}
	if (addition->spec.scheme == SCHEME_RDMA)
		return -1;
	/* The module has no keys, so tcp:// stays where it is. */
	addition->profile->rdma_range_count = 0;
	return bind_or_connect(addition);
}

static int add_endpoint(void *handle, const char *text, bool bind)
{
	struct addition addition = { .socket = kxs_socket_get(handle), .given = text };
	int state, result;

	if (!addition.socket || parse(&addition, bind))
		return -1;
	addition.profile = profile_create(addition.socket, &addition.spec);
	if (!addition.profile)
		return -1;
	state = cancel_disable();
	if (uses_curve(front_of(addition.socket)) &&
	    (addition.spec.scheme == SCHEME_RDMA || addition.profile->rdma_range_count))
		result = add_with_keys(&addition);
	else
		result = bind_or_connect(&addition);
	profile_put(addition.profile);
	cancel_restore(state);
	return result;
}

int zmq_bind(void *socket, const char *text)
{
	return add_endpoint(socket, text, true);
}

int zmq_connect(void *socket, const char *text)
{
	return add_endpoint(socket, text, false);
}
