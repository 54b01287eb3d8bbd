// SPDX-License-Identifier: MIT
/* Bound tcp:// and ipc:// endpoints. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "lib/base/error.h"
#include "lib/net/address.h"
#include "connection.h"
#include "ipc_path.h"

#define PAUSE_MS 100

struct listener {
	struct endpoint endpoint;
	struct watch socket;
	struct timer pause;
	int accepted_fd;	/* still without a pipe; or -1 */
	struct kxs_addr accepted_from;
	struct ipc_path path;
	struct stream_settings settings;
};

static struct listener *to_listener(struct endpoint *endpoint)
{
	return container_of(endpoint, struct listener, endpoint);
}

static bool is_shortage(int error)
{
	return error == EMFILE || error == ENFILE || error == ENOMEM || error == ENOBUFS;
}

static void drop_accepted(struct listener *listener)
{
	if (listener->accepted_fd >= 0)
		close(listener->accepted_fd);
	listener->accepted_fd = -1;
}

static bool is_allowed(const struct stream_profile *profile, int fd)
{
	return !profile || !profile->allows || profile->allows(profile, fd);
}

static bool is_adopted(const struct listener *listener)
{
	return listener->settings.profile && listener->settings.profile->adopts;
}

static int accept_one(struct listener *listener)
{
	struct socket_address from = { .len = sizeof(from.local) };
	int error;

	if (listener->accepted_fd < 0) {
		listener->accepted_fd = accept4(listener->socket.fd, &from.any, &from.len,
						SOCK_NONBLOCK | SOCK_CLOEXEC);
		if (listener->accepted_fd < 0)
			return errno;
		listener->accepted_from = addr_from_sockaddr(&from.any);
		if (!is_allowed(listener->settings.profile, listener->accepted_fd)) {
			drop_accepted(listener);
			return 0;
		}
	}

	error = connection_open(&listener->endpoint, &listener->settings, listener->accepted_fd, 0,
				&listener->accepted_from);
	/* The peer may have sent already, so a shortage is no reason to hang up on it. */
	if (is_shortage(error))
		return error;
	if (error)
		drop_accepted(listener);
	listener->accepted_fd = -1;
	return 0;
}

static void accept_some(struct listener *listener)
{
	struct loop *loop = &listener->endpoint.bridge->loop;
	int error = 0;

	for (int i = 0; i < LOOP_BATCH && (!error || error == ECONNABORTED); i++)
		error = accept_one(listener);
	if (!error || error == EAGAIN || error == ECONNABORTED)
		error = watch_set(loop, &listener->socket, EPOLLIN);
	if (error) {
		/* The socket stays readable, and would keep the thread spinning. */
		watch_set(loop, &listener->socket, 0);
		timer_start(loop, &listener->pause, PAUSE_MS);
	}
}

static void socket_ready(struct watch *socket, uint32_t events UNUSED)
{
	accept_some(container_of(socket, struct listener, socket));
}

static void pause_over(struct timer *pause)
{
	accept_some(container_of(pause, struct listener, pause));
}

static int listener_start(struct endpoint *endpoint)
{
	return watch_set(&endpoint->bridge->loop, &to_listener(endpoint)->socket, EPOLLIN);
}

static void listener_close(struct endpoint *endpoint)
{
	struct listener *listener = to_listener(endpoint);

	timer_stop(&listener->pause);
	drop_accepted(listener);
	ipc_path_release(&listener->path);
	/* This frees the port even while a forked child has a copy of the fd. */
	if (listener->socket.fd >= 0 && !is_adopted(listener))
		shutdown(listener->socket.fd, SHUT_RDWR);
	watch_close(&endpoint->bridge->loop, &listener->socket);
}

static void listener_free(struct endpoint *endpoint)
{
	listener_close(endpoint);
	profile_put(to_listener(endpoint)->settings.profile);
	free(to_listener(endpoint));
}

static const struct endpoint_ops listener_ops = {
	.start = listener_start,
	.close = listener_close,
	.free = listener_free,
};

static int note_chosen_port(struct kxs_endpoint_args *args, int fd)
{
	char *port = strrchr(args->text, ':') + 1;
	int room = args->text + sizeof(args->text) - port;

	args->addr.port = addr_of_socket(fd).port;
	return snprintf(port, room, "%u", args->addr.port) < room ? 0 : kxs_fail(ENAMETOOLONG);
}

static int bind_tcp(struct listener *listener, struct endpoint_request *request)
{
	struct kxs_addr *addr = &request->args.addr;
	int fd = open_stream(&listener->settings, addr->family);
	struct socket_address address;
	const int on = 1;

	if (fd < 0 && errno == EAFNOSUPPORT && request->spec.host.kind == HOST_ANY) {
		addr->family = AF_INET;
		fd = open_stream(&listener->settings, AF_INET);
	}
	listener->socket.fd = fd;
	address = sockaddr_from_addr(addr);
	if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on)) ||
	    bind(fd, &address.any, address.len))
		return kxs_fail(errno);
	return addr->port ? 0 : note_chosen_port(&request->args, fd);
}

static int bind_ipc(struct listener *listener, struct endpoint_request *request)
{
	char *path = request->args.text + strlen("ipc://");

	if (!strcmp(path, IPC_ANY_PATH) && ipc_path_pick(path))
		return -1;
	if (request->profile && request->profile->replaces_path)
		ipc_path_vacate(path);
	listener->socket.fd = open_stream(&listener->settings, AF_UNIX);
	if (listener->socket.fd < 0)
		return kxs_fail(errno);
	return ipc_path_bind(&listener->path, listener->socket.fd, path);
}

/* Whoever made the socket may still hold it too, so it is never shut down. */
static int adopt(struct listener *listener, struct endpoint_request *request)
{
	int fd = request->profile->listening_fd, listens = 0;
	struct kxs_addr addr = addr_of_socket(fd);

	if (getsockopt(fd, SOL_SOCKET, SO_ACCEPTCONN, &listens, &(socklen_t){ sizeof(listens) }) ||
	    !listens || listener->settings.tcp != !!addr.family)
		return kxs_fail_because(EINVAL,
					"That fd is not a listening socket of this transport");
	fcntl(fd, F_SETFL, fcntl(fd, F_GETFL) | O_NONBLOCK);
	listener->socket.fd = fd;
	if (!listener->settings.tcp)
		return 0;
	tune_tcp(&listener->settings, fd, addr.family);
	request->args.addr = addr;
	return note_chosen_port(&request->args, fd);
}

static int open_listener(struct listener *listener, struct endpoint_request *request)
{
	if (read_stream_settings(request, &listener->settings))
		return -1;
	request->args.buffer_bytes = listener->settings.buffers.bytes;
	if (is_adopted(listener))
		return adopt(listener, request);
	if (listener->settings.tcp ? bind_tcp(listener, request) : bind_ipc(listener, request))
		return -1;
	return listen(listener->socket.fd, listener->settings.backlog) ? kxs_fail(errno) : 0;
}

int bridge_listen(struct endpoint_request *request)
{
	struct kxs_bridge *bridge = bridge_get(request->socket);
	struct listener *listener;
	int error;

	if (!bridge)
		return -1;
	listener = malloc(sizeof(*listener));
	if (!listener)
		return kxs_fail(ENOMEM);
	*listener = (struct listener){
		.endpoint = { .ops = &listener_ops, .bridge = bridge },
		.socket = { .fd = -1, .ready = socket_ready },
		.accepted_fd = -1,
	};
	timer_init(&listener->pause, pause_over);

	if (!open_listener(listener, request))
		return endpoint_add(&listener->endpoint, request);
	error = errno;
	listener_free(&listener->endpoint);
	errno = error;
	return -1;
}
