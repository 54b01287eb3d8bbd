// SPDX-License-Identifier: MIT
/*
 * Connected endpoints. The module says when to try, and for how long. For tcp:// and ipc:// a try
 * ends in a connection; for rdma:// with a host name, in an address that the module then dials.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>

#include "lib/base/error.h"
#include "lib/net/address.h"
#include "connection.h"
#include "lookup.h"
#include "pipe.h"

struct naming {
	bool awaited;			/* the current try has no address yet */
	bool has_spare;
	bool found_for_rdma;		/* the target also serves the try that follows */
	struct lookup_result spare;	/* came too late for its own try: serves the next */
	struct address_set tried;	/* in this round through the name's addresses */
};

struct dialler {
	struct endpoint endpoint;
	enum scheme scheme;
	uint32_t serial;
	bool only_looks_up;		/* the try is the module's own, on RDMA */
	struct watch socket;		/* while connect() is under way */
	struct kxs_addr source, target;
	struct stream_settings settings;
	char name[HOST_NAME_SIZE];	/* the host's, or the ipc:// path */
	int family;			/* to look up */
	struct lookup_client lookup;
	struct naming *naming;		/* NULL unless the host goes by a name */
};

static struct dialler *to_dialler(struct endpoint *endpoint)
{
	return container_of(endpoint, struct dialler, endpoint);
}

static void dialler_cancel(struct endpoint *endpoint)
{
	struct dialler *dialler = to_dialler(endpoint);

	watch_close(&endpoint->bridge->loop, &dialler->socket);
	if (dialler->naming)
		dialler->naming->awaited = false;
}

static void answer(struct dialler *dialler, struct ending ending)
{
	struct kxs_answer_args args = {
		.size = sizeof(args),
		.cookie = (uintptr_t)&dialler->endpoint,
		.serial = dialler->serial,
		.cause = ending.cause,
		.error = ending.error,
	};

	if (dialler->target.family)
		args.addr = dialler->target;
	dialler_cancel(&dialler->endpoint);
	/* If this is too late, the module has moved on by itself. */
	ioctl(dialler->endpoint.bridge->orders.fd, KXS_IOC_ANSWER, &args);
}

static void fail_try(struct dialler *dialler, int error)
{
	struct ending ending = ending_from_errno(error);

	if (error == ETIMEDOUT)
		ending.cause = KXS_CAUSE_TIMEOUT;
	answer(dialler, ending);
}

static bool same_addr(const struct kxs_addr *a, const struct kxs_addr *b)
{
	return !memcmp(a, b, sizeof(*a));
}

/* With nobody on a local port, TCP may pick that same port to dial from, and answer itself. */
static bool reached_itself(const struct dialler *dialler)
{
	struct kxs_addr own = addr_of_socket(dialler->socket.fd);
	const struct linger no_time_wait = { .l_onoff = 1 };

	if (!own.family || !same_addr(&own, &dialler->target))
		return false;
	setsockopt(dialler->socket.fd, SOL_SOCKET, SO_LINGER, &no_time_wait, sizeof(no_time_wait));
	return true;
}

static void connect_finished(struct watch *socket, uint32_t events UNUSED)
{
	struct dialler *dialler = container_of(socket, struct dialler, socket);
	int error = 0;

	watch_set(&dialler->endpoint.bridge->loop, socket, 0);
	getsockopt(socket->fd, SOL_SOCKET, SO_ERROR, &error, &(socklen_t){ sizeof(error) });
	/* These two mean that it was connected, and what the peer sent can still be read. */
	if (error == ECONNRESET || error == EPIPE)
		error = 0;
	if (!error && reached_itself(dialler))
		error = ECONNREFUSED;
	if (!error)
		error = connection_open(&dialler->endpoint, &dialler->settings, socket->fd,
					dialler->serial, &dialler->target);
	if (error)
		fail_try(dialler, error);
	else
		socket->fd = -1;
}

static int start_connect(struct dialler *dialler)
{
	struct socket_address from = sockaddr_from_addr(&dialler->source);
	struct socket_address to = dialler->scheme == SCHEME_IPC ?
		sockaddr_from_path(dialler->name) : sockaddr_from_addr(&dialler->target);
	int fd = open_stream(&dialler->settings, to.any.sa_family);

	dialler->socket.fd = fd;
	if (fd >= 0 && dialler->source.port)
		setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int));
	if (fd < 0 || (dialler->source.family && bind(fd, &from.any, from.len)) ||
	    (connect(fd, &to.any, to.len) && errno != EINPROGRESS))
		return errno;
	return watch_set(&dialler->endpoint.bridge->loop, &dialler->socket, EPOLLOUT);
}

static void dial(struct dialler *dialler)
{
	int error = start_connect(dialler);

	if (error)
		fail_try(dialler, error);
}

static bool suits_rdma(const struct stream_profile *profile, const struct kxs_addr *addr)
{
	return !addr_is_loopback(addr) &&
	       addr_in_ranges(addr, profile->rdma_ranges, profile->rdma_range_count);
}

static void offer_to_rdma(struct dialler *dialler)
{
	bool suits = suits_rdma(dialler->settings.profile, &dialler->target);

	answer(dialler, suits ? (struct ending){ .cause = KXS_CAUSE_NONE } : ending_closed);
}

static void dial_named(struct dialler *dialler)
{
	dialler->naming->found_for_rdma = dialler->only_looks_up;
	if (dialler->only_looks_up) {
		offer_to_rdma(dialler);
		return;
	}
	/* Also for tcp://, so that a timeout is put down to this address, not the name. */
	answer(dialler, (struct ending){ .cause = KXS_CAUSE_NONE });
	if (dialler->scheme != SCHEME_RDMA)
		dial(dialler);
}

static bool contains(const struct address_set *set, const struct kxs_addr *addr)
{
	for (int i = 0; i < set->count; i++)
		if (same_addr(&set->addrs[i], addr))
			return true;
	return false;
}

/* By address and not by position, as name servers shuffle their answers. */
static struct kxs_addr next_untried(struct address_set *tried, const struct address_set *found)
{
	int i = 0;

	while (i < found->count && contains(tried, &found->addrs[i]))
		i++;
	if (i == found->count || tried->count == LOOKUP_ADDRESSES_MAX) {
		tried->count = 0;
		i %= found->count;
	}
	tried->addrs[tried->count++] = found->addrs[i];
	return found->addrs[i];
}

static void dial_found(struct dialler *dialler, const struct lookup_result *result)
{
	uint16_t port = dialler->target.port;

	dialler->naming->awaited = false;
	if (result->found.count) {
		dialler->target = next_untried(&dialler->naming->tried, &result->found);
		dialler->target.port = port;
		dial_named(dialler);
		return;
	}
	dialler->target = (struct kxs_addr){ .port = port };
	answer(dialler, (struct ending){
		.cause = result->error ? KXS_CAUSE_SYSTEM : KXS_CAUSE_UNKNOWN_NAME,
		.error = result->error,
	});
}

static void lookup_done(struct lookup_client *client, const struct lookup_result *result)
{
	struct dialler *dialler = container_of(client, struct dialler, lookup);

	if (dialler->naming->awaited) {
		dial_found(dialler, result);
	} else {
		dialler->naming->spare = *result;
		dialler->naming->has_spare = true;
	}
}

static void dialler_try(struct endpoint *endpoint, const struct kxs_order *order)
{
	struct dialler *dialler = to_dialler(endpoint);
	struct naming *naming = dialler->naming;

	dialler_cancel(endpoint);
	dialler->serial = order->serial;
	dialler->only_looks_up = order->type == KXS_ORDER_LOOK_UP;
	if (!naming) {
		(dialler->only_looks_up ? offer_to_rdma : dial)(dialler);
	} else if (naming->found_for_rdma && !dialler->only_looks_up) {
		dial_named(dialler);
	} else if (naming->has_spare) {
		naming->has_spare = false;
		dial_found(dialler, &naming->spare);
	} else {
		naming->found_for_rdma = false;
		naming->awaited = true;
		if (list_empty(&dialler->lookup.link))
			lookup_start(endpoint->bridge, &dialler->lookup, dialler->name,
				     dialler->family);
	}
}

static void dialler_free(struct endpoint *endpoint)
{
	struct dialler *dialler = to_dialler(endpoint);

	dialler_cancel(endpoint);
	list_remove(&dialler->lookup.link);
	profile_put(dialler->settings.profile);
	free(dialler->naming);
	free(dialler);
}

static const struct endpoint_ops dialler_ops = {
	.try = dialler_try,
	.cancel = dialler_cancel,
	.free = dialler_free,
};

static bool may_use_rdma(const struct endpoint_request *request)
{
	const struct stream_profile *profile = request->profile;

	if (request->spec.scheme != SCHEME_TCP || !profile || !profile->rdma_range_count ||
	    request->args.source.port)
		return false;
	return request->spec.host.kind == HOST_NAMED || suits_rdma(profile, &request->args.addr);
}

int bridge_dial(struct endpoint_request *request)
{
	struct kxs_bridge *bridge = bridge_get(request->socket);
	const struct endpoint_spec *spec = &request->spec;
	struct stream_settings settings;
	struct dialler *dialler;

	if (!bridge || read_stream_settings(request, &settings))
		return -1;
	request->args.buffer_bytes = settings.buffers.bytes;
	if (may_use_rdma(request))
		request->args.flags |= KXS_ENDPOINT_RDMA_FIRST;
	dialler = malloc(sizeof(*dialler));
	if (!dialler) {
		profile_put(settings.profile);
		return kxs_fail(ENOMEM);
	}
	*dialler = (struct dialler){
		.endpoint = { .ops = &dialler_ops, .bridge = bridge },
		.scheme = spec->scheme,
		.socket = { .fd = -1, .ready = connect_finished },
		.source = request->args.source,
		.target = request->args.addr,
		.settings = settings,
		.family = spec->host.addr.family,
		.lookup.done = lookup_done,
	};
	strcpy(dialler->name, spec->scheme == SCHEME_IPC ? spec->address : spec->host.name);
	list_init(&dialler->lookup.link);

	if (spec->host.kind == HOST_NAMED) {
		dialler->naming = calloc(1, sizeof(*dialler->naming));
		if (!dialler->naming) {
			dialler_free(&dialler->endpoint);
			return kxs_fail(ENOMEM);
		}
	}
	return endpoint_add(&dialler->endpoint, request);
}
