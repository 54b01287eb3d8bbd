// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "check.h"
#include "sockets.h"

/* Below the conformance suite's ports and the ephemeral ones. */
enum { FIRST_PORT = 10000, PORTS = 10000 };

static void *context;
static const char *transport = "rdma";

void *test_context(void)
{
	if (!context)
		context = xs_init();
	CHECK(context);
	return context;
}

void end_context(void)
{
	CHECK_EQ(xs_term(test_context()), 0);
	forget_context();
}

void forget_context(void)
{
	context = NULL;
}

void *open_socket(int type)
{
	void *socket = xs_socket(test_context(), type);

	CHECK(socket);
	set_int(socket, XS_LINGER, 0);
	set_int(socket, XS_RECONNECT_IVL, 20);
	set_int(socket, XS_RCVTIMEO, PATIENCE);
	set_int(socket, XS_SNDTIMEO, PATIENCE);
	set_int(socket, KXS_EVENT_QUEUE, 256);
	return socket;
}

void close_socket(void *socket)
{
	CHECK_EQ(xs_close(socket), 0);
}

void set_int(void *socket, int option, int value)
{
	CHECK_EQ(xs_setsockopt(socket, option, &value, sizeof(value)), 0);
}

void set_text(void *socket, int option, const char *value)
{
	CHECK_EQ(xs_setsockopt(socket, option, value, strlen(value)), 0);
}

int get_int(void *socket, int option)
{
	size_t len = sizeof(int);
	int value;

	CHECK_EQ(xs_getsockopt(socket, option, &value, &len), 0);
	return value;
}

void *with_short_queues(void *socket)
{
	set_int(socket, XS_SNDHWM, 4);
	set_int(socket, XS_RCVHWM, 4);
	set_int(socket, XS_SNDBUF, 128 * 1024);
	set_int(socket, XS_RCVBUF, 128 * 1024);
	return socket;
}

void *with_session(void *socket)
{
	set_int(socket, KXS_SESSION_TIMEOUT, slow(100000));
	return socket;
}

void *with_common_key(void *socket)
{
	char key[KXS_KEY_BYTES] = "a secret that all tests share";
	size_t len = sizeof(key);

	CHECK_EQ(xs_setsockopt(socket, KXS_SECRET_KEY, key, len), 0);
	CHECK_EQ(xs_getsockopt(socket, KXS_PUBLIC_KEY, key, &len), 0);
	CHECK_EQ(xs_setsockopt(socket, KXS_SERVER_KEY, key, len), 0);
	return socket;
}

void *with_zero_copy(void *socket)
{
	set_int(socket, KXS_ZERO_COPY, 1);
	return socket;
}

void refuse_all(void *socket, struct kxs_refusal refusal)
{
	CHECK_EQ(xs_setsockopt(socket, KXS_REFUSE, &refusal, sizeof(refusal)), 0);
}

void use_transport(const char *scheme)
{
	transport = scheme;
}

bool transport_is(const char *scheme)
{
	return !strcmp(transport, scheme);
}

/* All processes share the counter: a dead test's orphans may still be dialling its ports. */
int fresh_port(void)
{
	static unsigned int *used;

	if (!used) {
		mode_t mask = umask(0);
		int fd = open("/tmp/kxs-test-ports", O_RDWR | O_CREAT | O_CLOEXEC, 0666);

		umask(mask);
		CHECK(fd >= 0 && !ftruncate(fd, sizeof(*used)));
		used = mmap(NULL, sizeof(*used), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
		CHECK(used != MAP_FAILED);
		close(fd);
	}
	return FIRST_PORT + __atomic_fetch_add(used, 1, __ATOMIC_RELAXED) % PORTS;
}

const char *fresh_endpoint(void)
{
	if (transport_is("inproc") || transport_is("ipc"))
		return text_of("%s:///tmp/kxs-test-%d", transport, fresh_port());
	return text_of("%s://%s:%d", transport, setting("KXS_TEST_ADDR"), fresh_port());
}

const char *rdma_endpoint(const char *host, int port)
{
	host = host ?: setting("KXS_TEST_ADDR");
	return text_of(strchr(host, ':') ? "rdma://[%s]:%d" : "rdma://%s:%d", host, port);
}

const char *rails_endpoint(const char *host, int port)
{
	host = host ?: setting("KXS_TEST_ADDR");
	return text_of("rdma://%s:%d,198.51.100%s:%d", host, port, strrchr(host, '.'), port);
}

int bind_to(void *socket, const char *endpoint)
{
	int id = xs_bind(socket, endpoint);

	if (id < 0)
		die("bind %s: %m", endpoint);
	return id;
}

int connect_to(void *socket, const char *endpoint)
{
	int id = xs_connect(socket, endpoint);

	if (id < 0)
		die("connect %s: %m", endpoint);
	return id;
}

const char *bind_fresh(void *socket)
{
	const char *endpoint = fresh_endpoint();

	bind_to(socket, endpoint);
	return endpoint;
}

void *listen_at(int type, const char *endpoint)
{
	void *socket = open_socket(type);

	bind_to(socket, endpoint);
	return socket;
}

void *dial(int type, const char *endpoint)
{
	void *socket = open_socket(type);

	connect_to(socket, endpoint);
	return socket;
}

const char *join(void *listener, void *dialler)
{
	unsigned int accepted = socket_info(listener).peers, dialled = socket_info(dialler).peers;
	const char *endpoint = bind_fresh(listener);

	connect_to(dialler, endpoint);
	await_peers(dialler, dialled + 1);
	await_peers(listener, accepted + 1);
	return endpoint;
}

void await_peers(void *socket, unsigned int count)
{
	EVENTUALLY(socket_info(socket).peers == count);
}

void await_rails(void *socket, int id, enum kxs_rail_state first, enum kxs_rail_state second)
{
	WITHIN(2 * PATIENCE, endpoint_info(socket, id).rails[0].state == first &&
	       endpoint_info(socket, id).rails[1].state == second);
}

struct kxs_socket_info socket_info(void *socket)
{
	struct kxs_socket_info info;

	CHECK_EQ(kxs_get_socket(socket, &info), 0);
	return info;
}

struct kxs_endpoint_info endpoint_info(void *socket, int id)
{
	struct kxs_endpoint_info info;

	CHECK_EQ(kxs_get_endpoint(socket, id, &info), 0);
	return info;
}

struct kxs_peer_info peer_info(void *socket, uint32_t peer)
{
	struct kxs_peer_info info;

	CHECK_EQ(kxs_next_peer(socket, peer - 1, &info), 0);
	CHECK_EQ(info.id, peer);
	return info;
}

int ready(void *socket, int events, int timeout)
{
	struct pollfd item = { .fd = xs_fd(socket), .events = events };

	CHECK(item.fd >= 0 && poll(&item, 1, timeout) >= 0);
	return item.revents;
}
