// SPDX-License-Identifier: MIT
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "apis.h"
#include "keys.h"

void *find_function(const struct api *api, const char *name)
{
	int error = errno;
	void *function = dlsym(api->library, name);

	if (!function)
		die("%s", dlerror());
	errno = error;
	return function;
}

static struct api *load(struct api *api, const char *path)
{
	if (api->context)
		return api;
	api->library = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
	if (!api->library)
		die("%s", dlerror());
	api->context = CALL(api, zmq_ctx_new);
	CHECK(api->context);
	return api;
}

struct api *ours(void)
{
	static struct api api;

	return load(&api, "build/lib/kxs/libzmq.so.5");
}

/* By its path: by its name, the loader could give the other. */
struct api *real(void)
{
	static struct api api;

	return load(&api, "/usr/lib/x86_64-linux-gnu/libzmq.so.5");
}

struct zsocket z_open(struct api *api, int type)
{
	struct zsocket socket = { api, CALL(api, zmq_socket, api->context, type) };

	CHECK(socket.handle);
	z_set_int(socket, ZMQ_LINGER, 0);
	z_set_int(socket, ZMQ_RECONNECT_IVL, 20);
	z_set_int(socket, ZMQ_RCVTIMEO, PATIENCE);
	z_set_int(socket, ZMQ_SNDTIMEO, PATIENCE);
	return socket;
}

void z_close(struct zsocket socket)
{
	CHECK_EQ(ON(socket, zmq_close), 0);
}

void z_set_int(struct zsocket socket, int option, int value)
{
	CHECK_EQ(ON(socket, zmq_setsockopt, option, &value, sizeof(value)), 0);
}

void z_set_text(struct zsocket socket, int option, const char *value)
{
	CHECK_EQ(ON(socket, zmq_setsockopt, option, value, strlen(value)), 0);
}

int z_get_int(struct zsocket socket, int option)
{
	int value;

	CHECK_EQ(ON(socket, zmq_getsockopt, option, &value, &(size_t){ sizeof(value) }), 0);
	return value;
}

void z_bind(struct zsocket socket, const char *endpoint)
{
	if (ON(socket, zmq_bind, endpoint))
		die("bind %s: %s", endpoint, CALL(socket.api, zmq_strerror, errno));
}

void z_connect(struct zsocket socket, const char *endpoint)
{
	if (ON(socket, zmq_connect, endpoint))
		die("connect %s: %s", endpoint, CALL(socket.api, zmq_strerror, errno));
}

const char *z_join(struct zsocket listener, struct zsocket dialler)
{
	const char *endpoint = fresh_endpoint();

	z_bind(listener, endpoint);
	z_connect(dialler, endpoint);
	return endpoint;
}

void z_put(struct zsocket socket, const char *message)
{
	for (bool more = true; more;) {
		size_t len = strcspn(message, "|");

		more = message[len];
		CHECK_EQ(ON(socket, zmq_send, message, len, more ? ZMQ_SNDMORE : 0), len);
		message += len + more;
	}
}

const char *z_take(struct zsocket socket)
{
	const char *message = NULL;

	do {
		char part[4096] = "";

		CHECK_RANGE(ON(socket, zmq_recv, part, sizeof(part) - 1, 0), 0, sizeof(part) - 1);
		message = message ? text_of("%s|%s", message, part) : text_of("%s", part);
	} while (z_get_int(socket, ZMQ_RCVMORE));
	return message;
}

void z_expect(struct zsocket socket, const char *message)
{
	check_text(z_take(socket), message);
}

void z_expect_nothing(struct zsocket socket)
{
	zmq_pollitem_t item = { .socket = socket.handle, .events = ZMQ_POLLIN };

	CHECK_EQ(CALL(socket.api, zmq_poll, &item, 1, QUIET), 0);
}

struct zsocket z_monitor(struct zsocket socket, int events)
{
	const char *endpoint = text_of("inproc://monitor-%d", fresh_port());
	struct zsocket monitor = z_open(socket.api, ZMQ_PAIR);

	CHECK_EQ(ON(socket, zmq_socket_monitor, endpoint, events), 0);
	z_connect(monitor, endpoint);
	return monitor;
}

int z_expect_event(struct zsocket monitor, int event, const char **endpoint)
{
	struct {
		uint16_t event;
		int32_t value;
	} __attribute__((packed)) head;
	const char *text;

	CHECK_EQ(ON(monitor, zmq_recv, &head, sizeof(head), 0), sizeof(head));
	text = z_take(monitor);
	CHECK_EQ(head.event, event);
	if (endpoint)
		*endpoint = text;
	return head.value;
}

void z_be_curve_server(struct zsocket socket)
{
	z_set_int(socket, ZMQ_CURVE_SERVER, 1);
	z_set_text(socket, ZMQ_CURVE_SECRETKEY, SERVER_SECRET);
}

void z_be_curve_client(struct zsocket socket)
{
	z_set_text(socket, ZMQ_CURVE_SERVERKEY, SERVER_PUBLIC);
	z_set_text(socket, ZMQ_CURVE_PUBLICKEY, CLIENT_PUBLIC);
	z_set_text(socket, ZMQ_CURVE_SECRETKEY, CLIENT_SECRET);
}

struct zsocket z_zap_handler(struct api *api)
{
	struct zsocket handler = z_open(api, ZMQ_REP);

	z_bind(handler, "inproc://zeromq.zap.01");
	return handler;
}

const char *z_answer_zap(struct zsocket handler, const char *status)
{
	const char *request = z_take(handler);

	z_put(handler, text_of("1.0|1|%s|because|alice|", status));
	return request;
}
