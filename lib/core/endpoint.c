// SPDX-License-Identifier: MIT
/* Adding and removing endpoints, and the ranges that may dial them. */
#include <errno.h>
#include <string.h>

#include "lib/base/cancel_state.h"
#include "lib/bridge/bridge.h"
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
	    endpoint_resolve(spec, ipv4_only))
		return -1;
	if (spec->bind || spec->host.kind == HOST_NUMERIC)
		request->args.addr = spec->host.addr;
	else
		request->args.flags = KXS_ENDPOINT_LOOKUP;
	request->args.addr.port = spec->port;
	request->args.source = spec->source.addr;
	if (!spec->port)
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

static int add_rdma(struct endpoint_request *request)
{
	request->args.transport = KXS_TRANSPORT_RDMA;
	if (resolve(request))
		return -1;
	if (request->args.flags & KXS_ENDPOINT_LOOKUP)
		return bridge_dial(request);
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

static int add_endpoint(void *handle, const char *text, bool bind)
{
	struct kxs_socket *socket = kxs_socket_get(handle);
	struct endpoint_request request = {
		.args = { .size = sizeof(request.args), .transport = KXS_TRANSPORT_USER },
	};
	const struct parse_error *wrong;
	int state, failed;

	if (!socket)
		return -1;
	request.socket = &socket->bridge;
	wrong = endpoint_parse(text, bind, &request.spec);
	if (wrong)
		return kxs_fail_because(wrong->error, wrong->text);
	strcpy(request.args.text, text);

	state = cancel_disable();
	failed = transports[request.spec.scheme](&request);
	cancel_restore(state);
	if (failed && request.args.cause)
		return kxs_fail_because(errno, kxs_cause_advice(request.args.cause));
	if (failed)
		return -1;
	if (request.spec.scheme != SCHEME_INPROC)
		return request.args.id;
	socket->inproc_id = request.args.id;
	return 0;
}

int kxs_bind(void *socket, const char *endpoint)
{
	return add_endpoint(socket, endpoint, true);
}

int kxs_connect(void *socket, const char *endpoint)
{
	return add_endpoint(socket, endpoint, false);
}

static int remove_endpoint(struct kxs_socket *socket, int id)
{
	struct kxs_shutdown_args args = { .size = sizeof(args), .id = id };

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
	result = remove_endpoint(socket, id);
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
