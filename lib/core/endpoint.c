// SPDX-License-Identifier: MIT
/* Adding and removing endpoints, and the ranges that may dial them. */
#include <errno.h>
#include <string.h>

#include "lib/base/cancel_state.h"
#include "lib/bridge/bridge.h"
#include "lib/net/address.h"
#include "lib/net/endpoint_resolve.h"
#include "core.h"
#include "names.h"

static int add_to_module(struct endpoint_request *request)
{
	unsigned long command = request->spec.bind ? KXS_IOC_BIND : KXS_IOC_CONNECT;

	return kxs_ioctl(request->socket->fd, command, &request->args);
}

static int add_inproc(struct endpoint_request *request)
{
	request->args.transport = KXS_TRANSPORT_INPROC;
	return add_to_module(request);
}

static int add_stream(struct endpoint_request *request)
{
	return request->spec.bind ? bridge_listen(request) : bridge_dial(request);
}

static int resolve(struct endpoint_request *request)
{
	struct endpoint_spec *spec = &request->spec;
	int ipv4_only;

	if (kxs_get_int_option(request->socket->fd, KXS_OPT_IPV4ONLY, &ipv4_only) ||
	    (request->profile && endpoint_resolve_source(spec, ipv4_only)) ||
	    endpoint_resolve(spec, ipv4_only))
		return -1;
	if (spec->bind || spec->host.kind == HOST_NUMERIC)
		request->args.addr = spec->host.addr;
	else
		request->args.flags = KXS_ENDPOINT_LOOKUP;
	request->args.addr.port = spec->port;
	request->args.source = spec->source.addr;
	if (request->profile && spec->source.addr.family)
		request->args.source.port = request->profile->source_port;
	if (request->profile && spec->bind && spec->scheme == SCHEME_TCP)
		addr_format(&request->args.addr, request->args.text + strlen("tcp://"),
			    ADDR_TEXT_MAX);
	else if (!spec->port)
		endpoint_make_dialable(spec, request->args.text);
	return 0;
}

/* Adds words to the errnos with which the system turns down an address and port. */
static int explain_address_error(void)
{
	switch (errno) {
	case EADDRINUSE:
		return kxs_fail_because(errno,
			"Address already in use: choose another port, or * for a free one");
	case EADDRNOTAVAIL:
		return kxs_fail_because(errno,
			"That address is not one of this host's: see `ip address`, or bind to *");
	case EACCES:
		return kxs_fail_because(errno,
			"Permission denied: a port below 1024 needs CAP_NET_BIND_SERVICE");
	default:
		return -1;
	}
}

static int add_tcp(struct endpoint_request *request)
{
	if (resolve(request))
		return -1;
	return add_stream(request) ? explain_address_error() : 0;
}

static int add_rails(struct endpoint_request *request)
{
	struct kxs_path paths[KXS_RAILS_MAX] = {}, *path = paths;
	struct endpoint_spec spec = request->spec;
	int ipv4_only;

	if (kxs_get_int_option(request->socket->fd, KXS_OPT_IPV4ONLY, &ipv4_only))
		return -1;
	for (;; endpoint_next_rail(&spec)) {
		if (endpoint_resolve(&spec, ipv4_only) || endpoint_resolve_host(&spec))
			return -1;
		*path++ = (struct kxs_path){ spec.host.addr, spec.source.addr };
		if (!spec.next_rail)
			break;
	}
	request->args.addr = paths[0].addr;
	request->args.source = paths[0].source;
	memcpy(request->args.more_paths, paths + 1, sizeof(request->args.more_paths));
	return add_to_module(request);
}

static int add_rdma(struct endpoint_request *request)
{
	request->args.transport = KXS_TRANSPORT_RDMA;
	if (request->spec.next_rail)
		return add_rails(request);
	if (resolve(request))
		return -1;
	if (request->args.flags & KXS_ENDPOINT_LOOKUP)
		return bridge_dial(request);
	if (request->spec.bind && request->profile && request->profile->authorizes_keys)
		return bridge_authorize(request) ? explain_address_error() : 0;
	return add_to_module(request) ? explain_address_error() : 0;
}

static int (*const transports[SCHEME_COUNT])(struct endpoint_request *) = {
	[SCHEME_INPROC] = add_inproc,
	[SCHEME_IPC] = add_stream,
	[SCHEME_TCP] = add_tcp,
	[SCHEME_RDMA] = add_rdma,
	[SCHEME_PGM] = bridge_multicast,
	[SCHEME_EPGM] = bridge_multicast,
};

static int explain_failure(const struct endpoint_request *request)
{
	if (request->args.cause == KXS_CAUSE_NO_KEYS)
		return kxs_fail_because(errno, request->profile ?
			"Only rdma:// can enforce a list of allowed keys: use a ZAP handler" :
			"Only rdma:// and inproc:// can carry a socket that has keys: it never talks in the clear");
	if (request->args.cause)
		return kxs_fail_because(errno, kxs_cause_advice(request->args.cause));
	if (errno == ENOKEY && request->profile)
		return kxs_fail_because(ENOKEY, "A socket with a list of allowed keys needs CURVE");
	if (errno == ENOKEY)
		return kxs_fail_because(ENOKEY, request->spec.bind ?
			"A bind with keys needs this socket's own, in KXS_SECRET_KEY" :
			"A connect with keys needs both KXS_SECRET_KEY and the listener's public key, in KXS_SERVER_KEY");
	return -1;
}

int kxs_endpoint_add(struct kxs_socket *socket, const struct kxs_endpoint_call *call)
{
	struct endpoint_request request = {
		.socket = &socket->bridge,
		.profile = call->profile,
		.args = {
			.size = sizeof(request.args),
			.transport = KXS_TRANSPORT_USER,
			.leader = call->leader,
		},
	};
	const struct parse_error *wrong = endpoint_parse(call->text, call->bind, &request.spec);
	int state, failed;

	if (wrong)
		return kxs_fail_because(wrong->error, wrong->text);
	strcpy(request.args.text, call->text);

	state = cancel_disable();
	failed = transports[request.spec.scheme](&request);
	cancel_restore(state);
	if (failed)
		return explain_failure(&request);
	if (request.spec.scheme == SCHEME_INPROC)
		socket->inproc_id = request.args.id;
	return request.args.id;
}

static int add_endpoint(void *handle, const char *text, bool bind)
{
	struct kxs_socket *socket = kxs_socket_get(handle);
	int id = socket ? kxs_endpoint_add(socket, &(struct kxs_endpoint_call){
		.text = text, .bind = bind,
	}) : -1;

	return id >= KXS_INPROC_ID_BASE ? 0 : id;
}

int kxs_bind(void *socket, const char *endpoint)
{
	return add_endpoint(socket, endpoint, true);
}

int kxs_connect(void *socket, const char *endpoint)
{
	return add_endpoint(socket, endpoint, false);
}

int kxs_endpoint_remove(struct kxs_socket *socket, uint32_t id, uint32_t flags)
{
	struct kxs_shutdown_args args = { .size = sizeof(args), .flags = flags, .id = id };

	if (!kxs_ioctl(socket->fd, KXS_IOC_SHUTDOWN, &args)) {
		bridge_close_endpoint(&socket->bridge, id);
		return 0;
	}
	if (errno != EINVAL)
		return -1;
	return kxs_fail_because(EINVAL,
		"The socket has no endpoint with that ID: give what xs_bind() or xs_connect() returned");
}

int kxs_shutdown(void *handle, int id)
{
	struct kxs_socket *socket = kxs_socket_get(handle);
	int state, result;

	if (!socket)
		return -1;
	if (id <= 0)
		return kxs_fail_because(ENOTSUP, "An inproc:// endpoint cannot be shut down");
	state = cancel_disable();
	result = kxs_endpoint_remove(socket, id, 0);
	cancel_restore(state);
	return result;
}

int kxs_allow(void *handle, const char *range)
{
	struct kxs_socket *socket = kxs_socket_get(handle);
	struct kxs_range ranges[KXS_RANGES_MAX], added;
	const struct parse_error *wrong;
	size_t len = sizeof(ranges);

	if (!socket)
		return -1;
	wrong = range_parse(range, &added);
	if (wrong)
		return kxs_fail_because(wrong->error, wrong->text);
	if (kxs_get_option(socket->fd, KXS_ALLOW, ranges, &len))
		return -1;
	if (len == sizeof(ranges))
		return kxs_fail_because(ENOSPC, "A socket may allow at most 64 ranges");
	ranges[len / sizeof(added)] = added;
	return kxs_set_option(socket->fd, KXS_ALLOW, ranges, len + sizeof(added));
}
