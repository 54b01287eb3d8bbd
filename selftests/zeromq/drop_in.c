// SPDX-License-Identifier: MIT
/* What kxs's libzmq promises on every transport, where other projects' tests do not look. */
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#define ZMQ_BUILD_DRAFT_API
#include "limited.h"
#include "support/apis.h"

static void check_refused(struct zsocket socket, const char *endpoint, const char *words)
{
	FAILS(ON(socket, zmq_bind, endpoint), ENOCOMPATPROTO);
	check_contains(CALL(ours(), zmq_strerror, errno), words);
	FAILS(ON(socket, zmq_connect, endpoint), ENOCOMPATPROTO);
	z_close(socket);
}

static struct zsocket with_text(int type, int option, const char *value)
{
	struct zsocket socket = z_open(ours(), type);

	z_set_text(socket, option, value);
	return socket;
}

TEST(protection_that_a_transport_lacks_fails_the_endpoint)
{
	const char *endpoints[2] = { fresh_endpoint(), "epgm://d0;239.192.0.1:7600" };
	struct zsocket socket;

	for (size_t i = 0; i < ARRAY_SIZE(endpoints); i++) {
		check_refused(with_text(ZMQ_SUB, ZMQ_PLAIN_USERNAME, "me"), endpoints[i], "PLAIN");
		check_refused(with_text(ZMQ_PUB, ZMQ_ZAP_DOMAIN, "global"), endpoints[i], "ZAP");
		check_refused(with_text(ZMQ_PUB, ZMQ_BINDTODEVICE, "lo"), endpoints[i], "DEVICE");
		socket = z_open(ours(), ZMQ_PUB);
		z_set_int(socket, ZMQ_IPC_FILTER_UID, 0);
		check_refused(socket, endpoints[i], "IPC_FILTER");
	}
	socket = z_open(ours(), ZMQ_PUB);
	z_be_curve_server(socket);
	check_refused(socket, endpoints[1], "CURVE");
	check_refused(with_text(ZMQ_PUB, ZMQ_TCP_ACCEPT_FILTER, "10.0.0.0/8"), endpoints[1],
		      "FILTER");
	check_refused(with_text(ZMQ_STREAM, ZMQ_ZAP_DOMAIN, "global"), "tcp://127.0.0.1:7600",
		      "raw");
	socket = z_open(ours(), ZMQ_REP);
	z_set_int(socket, ZMQ_CURVE_SERVER, 1);
	check_refused(socket, "tcp://127.0.0.1:7600", "SECRETKEY");
}

TEST(what_is_missing_is_refused_and_not_claimed)
{
	static const char *const missing[] = {
		"gssapi", "tipc", "norm", "vmci", "ws", "WS", "draft"
	};
	struct zsocket socket = z_open(ours(), ZMQ_DEALER);

	for (size_t i = 0; i < ARRAY_SIZE(missing); i++) {
		CHECK(!CALL(ours(), zmq_has, missing[i]));
		FAILS(ON(socket, zmq_connect, text_of("%s://host:1", missing[i])), EPROTONOSUPPORT);
	}
	CHECK(CALL(ours(), zmq_has, "rdma") && CALL(ours(), zmq_has, "pgm"));
	FAILS(ON(socket, zmq_setsockopt, ZMQ_GSSAPI_SERVER, &(int){ 1 }, sizeof(int)), EINVAL);
	z_set_text(socket, ZMQ_SOCKS_PROXY, "proxy:1080");
	FAILS(ON(socket, zmq_connect, "tcp://127.0.0.1:1"), ENOCOMPATPROTO);
	FAILS(ON(socket, zmq_join, "group"), ENOTSUP);
	CHECK(!CALL(ours(), zmq_socket, ours()->context, ZMQ_SERVER) && errno == EINVAL);
}

TEST_F(ip, an_accept_filter_stays_with_the_bind_that_had_it)
{
	struct zsocket pull = with_text(ZMQ_PULL, ZMQ_TCP_ACCEPT_FILTER, "10.0.0.0/8");
	struct zsocket barred = z_open(ours(), ZMQ_PUSH), free = z_open(ours(), ZMQ_PUSH);
	struct zsocket monitor = z_monitor(pull, ZMQ_EVENT_ACCEPT_FAILED);
	const char *filtered = fresh_endpoint();

	z_bind(pull, filtered);
	CHECK_EQ(ON(pull, zmq_setsockopt, ZMQ_TCP_ACCEPT_FILTER, NULL, 0), 0);
	z_join(pull, free);
	z_put(free, "in");
	z_expect(pull, "in");
	z_connect(barred, filtered);
	ON(barred, zmq_send, "out", 3, ZMQ_DONTWAIT);
	z_expect_event(monitor, ZMQ_EVENT_ACCEPT_FAILED, NULL);
	z_expect_nothing(pull);
}

static bool is_signalled(struct zsocket socket, int timeout)
{
	return poll(&(struct pollfd){ z_get_int(socket, ZMQ_FD), POLLIN, 0 }, 1, timeout);
}

TEST_F(all, the_fd_signals_changes_and_never_spins)
{
	struct zsocket pull = z_open(ours(), ZMQ_PULL), push = z_open(ours(), ZMQ_PUSH);
	static char large[64 * KIB];
	int sent = 0;

	z_set_int(push, ZMQ_SNDHWM, 2);
	z_set_int(pull, ZMQ_RCVHWM, 2);
	z_join(pull, push);
	z_put(push, "one");
	z_expect(pull, "one");
	z_get_int(pull, ZMQ_FD);
	FAILS(ON(pull, zmq_recv, NULL, 0, ZMQ_DONTWAIT), EAGAIN);
	CHECK(!is_signalled(pull, QUIET));
	z_put(push, "two");
	CHECK(is_signalled(pull, PATIENCE));
	CHECK_EQ(z_get_int(pull, ZMQ_EVENTS), ZMQ_POLLIN);
	CHECK(!is_signalled(pull, QUIET));

	z_get_int(push, ZMQ_FD);
	do {
		while (ON(push, zmq_send, large, sizeof(large), ZMQ_DONTWAIT) > 0)
			sent++;
	} while (is_signalled(push, 4 * QUIET));
	while (sent-- >= 0)
		CHECK(ON(pull, zmq_recv, NULL, 0, 0) > 0);
	CHECK(is_signalled(push, PATIENCE));
}

static unsigned int peers_of(struct zsocket socket)
{
	struct kxs_socket_info info;

	CHECK_EQ(ON(socket, kxs_get_socket_sized, &info, sizeof(info)), 0);
	return info.peers;
}

static const char *property(zmq_msg_t *message, const char *name)
{
	return CALL(ours(), zmq_msg_gets, message, name) ?: "(none)";
}

/* With and without a receive ring. */
TEST_F(ip, properties_outlast_the_connection_and_the_socket)
{
	for (int type = ZMQ_REP; type <= ZMQ_DEALER; type++) {
		struct zsocket server = z_open(ours(), type), client = z_open(ours(), ZMQ_DEALER);
		zmq_msg_t message;

		z_set_text(client, ZMQ_ROUTING_ID, "me");
		z_join(server, client);
		z_put(client, type == ZMQ_REP ? "|hello" : "hello");
		CHECK_EQ(ON(client, kxs_flush, PATIENCE), 0);
		z_close(client);
		EVENTUALLY(!peers_of(server));
		CALL(ours(), zmq_msg_init, &message);
		CHECK_EQ(CALL(ours(), zmq_msg_recv, &message, server.handle, 0), 5);
		z_close(server);
		check_text(property(&message, "Peer-Address"), setting("KXS_TEST_ADDR"));
		check_text(property(&message, "Socket-Type"), "DEALER");
		check_text(property(&message, "Identity"), "me");
		check_text(property(&message, "User-Id"), "(none)");
	}
}

TEST(an_unread_message_keeps_its_user_while_many_peers_come_and_go)
{
	struct zsocket handler = z_zap_handler(ours()),
		       pull = with_text(ZMQ_PULL, ZMQ_ZAP_DOMAIN, "x");
	zmq_msg_t message;

	z_bind(pull, "ipc://@many");
	for (int i = 0; i < 140; i++) {
		struct zsocket push = z_open(ours(), ZMQ_PUSH);

		z_connect(push, "ipc://@many");
		z_answer_zap(handler, "200");
		if (!i)
			z_put(push, "early");
		CHECK(!ON(push, kxs_wait_peer, PATIENCE) && !ON(push, kxs_flush, PATIENCE));
		z_close(push);
	}
	CALL(ours(), zmq_msg_init, &message);
	CHECK_EQ(CALL(ours(), zmq_msg_recv, &message, pull.handle, 0), 5);
	check_text(property(&message, "User-Id"), "alice");
}

TEST_F(remote, a_monitor_follows_a_connection_and_leaves_the_events_alone)
{
	const int mask = ZMQ_EVENT_ALL & ~(ZMQ_EVENT_CONNECT_DELAYED | ZMQ_EVENT_CONNECT_RETRIED);
	struct zsocket pull = z_open(ours(), ZMQ_PULL), push = z_open(ours(), ZMQ_PUSH);
	struct zsocket listener = z_monitor(pull, mask), dialler = z_monitor(push, mask);
	const char *endpoint, *text;
	struct kxs_event event;
	int fd;

	z_set_int(push, KXS_EVENT_QUEUE, 8);
	endpoint = z_join(pull, push);
	z_expect_event(listener, ZMQ_EVENT_LISTENING, &text);
	check_text(text, endpoint);
	z_expect_event(listener, ZMQ_EVENT_ACCEPTED, NULL);
	z_expect_event(listener, ZMQ_EVENT_HANDSHAKE_SUCCEEDED, NULL);
	fd = z_expect_event(dialler, ZMQ_EVENT_CONNECTED, NULL);
	z_expect_event(dialler, ZMQ_EVENT_HANDSHAKE_SUCCEEDED, NULL);
	FAILS(ON(pull, zmq_bind, "tcp://" DEAD_ADDRESS ":1"), EADDRNOTAVAIL);
	CHECK_EQ(z_expect_event(listener, ZMQ_EVENT_BIND_FAILED, NULL), EADDRNOTAVAIL);
	z_close(pull);
	z_expect_event(listener, ZMQ_EVENT_CLOSED, NULL);
	z_expect_event(listener, ZMQ_EVENT_MONITOR_STOPPED, NULL);
	CHECK_EQ(z_expect_event(dialler, ZMQ_EVENT_DISCONNECTED, NULL), fd);
	CHECK_EQ(ON(push, kxs_next_event_sized, &event, sizeof(event), 0), 0);
	CHECK_EQ(event.type, KXS_EVENT_CONNECTED);
}

TEST_F(remote, a_refusal_fails_no_call_but_kxs_own)
{
	struct zsocket pub = z_open(ours(), ZMQ_PUB), req = z_open(ours(), ZMQ_REQ);
	const char *endpoint = fresh_endpoint();

	z_connect(req, endpoint);
	z_put(req, "request");
	z_bind(pub, endpoint);
	FAILS(ON(req, kxs_wait_peer, PATIENCE), ECONNREFUSED);
	FAILS(ON(req, zmq_recv, NULL, 0, ZMQ_DONTWAIT), EAGAIN);
	CHECK_EQ(z_get_int(req, ZMQ_EVENTS), 0);
}

TEST_F(all, a_disconnect_discards_only_that_endpoints_input)
{
	struct zsocket pull = z_open(ours(), ZMQ_PULL);
	struct zsocket gone = z_open(ours(), ZMQ_PUSH), kept = z_open(ours(), ZMQ_PUSH);
	const char *endpoint = z_join(gone, pull);

	z_join(kept, pull);
	for (int i = 0; i < 300; i++)
		z_put(gone, "stale");
	z_put(kept, "wanted");
	CHECK(!ON(gone, kxs_flush, PATIENCE) && !ON(kept, kxs_flush, PATIENCE));
	CHECK_EQ(ON(pull, zmq_disconnect, endpoint), 0);
	FAILS(ON(pull, zmq_disconnect, endpoint), ENOENT);
	z_expect(pull, "wanted");
	z_expect_nothing(pull);
}

TEST(an_inproc_unbind_frees_the_name_and_keeps_its_peers)
{
	struct zsocket pull = z_open(ours(), ZMQ_PULL), push = z_open(ours(), ZMQ_PUSH);
	struct kxs_socket_info info;

	z_bind(pull, "inproc://name");
	z_connect(push, "inproc://name");
	CHECK_EQ(ON(pull, zmq_unbind, "inproc://name"), 0);
	z_bind(z_open(ours(), ZMQ_PULL), "inproc://name");
	z_put(push, "still");
	z_expect(pull, "still");
	z_close(push);
	EVENTUALLY(!ON(pull, kxs_get_socket_sized, &info, sizeof(info)) && !info.endpoints);
}

TEST_F(remote, a_dialling_router_keeps_its_peers_name_across_reconnects)
{
	struct zsocket router = z_open(ours(), ZMQ_ROUTER);
	const char *endpoint = fresh_endpoint();
	char names[2][5];

	z_connect(router, endpoint);
	for (int i = 0; i < 2; i++) {
		struct zsocket dealer = z_open(ours(), ZMQ_DEALER);

		z_bind(dealer, endpoint);
		z_put(dealer, "hello");
		CHECK_EQ(ON(router, zmq_recv, names[i], sizeof(names[i]), 0), sizeof(names[i]));
		z_expect(router, "hello");
		z_close(dealer);
	}
	CHECK(!memcmp(names[0], names[1], sizeof(names[0])));
}

TEST_F(all, a_long_message_goes_upstream_up_to_its_limit)
{
	struct zsocket xpub = z_open(ours(), ZMQ_XPUB), xsub = z_open(ours(), ZMQ_XSUB);
	static char data[KXS_UPSTREAM_MAX];

	z_join(xpub, xsub);
	CHECK_EQ(ON(xsub, kxs_wait_peer, PATIENCE), 0);
	fill_pattern(data + 1, sizeof(data) - 5, 1);
	data[0] = 'x';
	FAILS(ON(xsub, zmq_send, data, sizeof(data) - 3, 0), EMSGSIZE);
	CHECK_EQ(ON(xsub, zmq_send, data, sizeof(data) - 4, 0), sizeof(data) - 4);
	memset(data, 0, sizeof(data));
	CHECK_EQ(ON(xpub, zmq_recv, data, sizeof(data), 0), sizeof(data) - 4);
	check_pattern(data + 1, sizeof(data) - 5, 1);
}

TEST(a_poller_tells_of_sockets_and_fds)
{
	struct zsocket pull = z_open(ours(), ZMQ_PULL), push = z_open(ours(), ZMQ_PUSH);
	void *poller = CALL(ours(), zmq_poller_new);
	zmq_poller_event_t events[2];
	int fds[2];

	CHECK(!pipe(fds));
	z_join(pull, push);
	CHECK_EQ(CALL(ours(), zmq_poller_add, poller, pull.handle, &pull, ZMQ_POLLIN), 0);
	FAILS(CALL(ours(), zmq_poller_add, poller, pull.handle, NULL, ZMQ_POLLIN), EINVAL);
	CHECK_EQ(CALL(ours(), zmq_poller_add_fd, poller, fds[1], fds, 0), 0);
	FAILS(CALL(ours(), zmq_poller_wait, poller, events, 0), EAGAIN);
	z_put(push, "x");
	CHECK_EQ(CALL(ours(), zmq_poller_wait, poller, events, PATIENCE), 0);
	CHECK_EQ(CALL(ours(), zmq_poller_modify_fd, poller, fds[1], ZMQ_POLLOUT), 0);
	CHECK_EQ(CALL(ours(), zmq_poller_wait_all, poller, events, 2, 0), 2);
	CHECK(events[0].user_data == &pull && events[1].user_data == fds && events[1].fd == fds[1]);
	CHECK_EQ(CALL(ours(), zmq_poller_remove, poller, pull.handle), 0);
	CHECK_EQ(CALL(ours(), zmq_poller_wait_all, poller, events, 2, 0), 1);
	CHECK(!CALL(ours(), zmq_poller_destroy, &poller) && !poller);
}

TEST(a_child_may_close_what_it_inherits_and_disturbs_nothing)
{
	struct zsocket pull = z_open(ours(), ZMQ_PULL), push = z_open(ours(), ZMQ_PUSH);
	pid_t child;

	use_transport("tcp");
	z_join(pull, push);
	child = fork();
	if (!child)
		_exit(ON(pull, zmq_close) || CALL(ours(), zmq_ctx_term, ours()->context));
	await_exit(child);
	z_put(push, "after");
	z_expect(pull, "after");
}

TEST(a_shutdown_ends_a_zap_request_and_a_monitor_that_nobody_reads)
{
	struct zsocket handler = z_zap_handler(ours()),
		       pull = with_text(ZMQ_PULL, ZMQ_ZAP_DOMAIN, "x");
	struct zsocket push = z_open(ours(), ZMQ_PUSH);

	use_transport("tcp");
	CHECK_EQ(ON(pull, zmq_socket_monitor, "inproc://unread", ZMQ_EVENT_ALL), 0);
	z_join(pull, push);
	z_take(handler);
	CHECK_EQ(CALL(ours(), zmq_ctx_shutdown, ours()->context), 0);
	FAILS(ON(pull, zmq_recv, NULL, 0, 0), ETERM);
	z_close(handler);
	z_close(pull);
	z_close(push);
	CHECK_EQ(CALL(ours(), zmq_ctx_term, ours()->context), 0);
}

TEST_F(limited, a_lack_of_memory_looks_like_a_full_queue)
{
	static char data[3 * MIB];
	struct zsocket push, pull;
	int sent = 0;

	ours();
	confine(32 * MIB);
	push = z_open(ours(), ZMQ_PUSH);
	pull = z_open(ours(), ZMQ_PULL);
	use_transport("inproc");
	z_join(pull, push);
	/* Each has a queue that is empty, so only memory can hold a message up. */
	for (int i = 0; i < 8; i++)
		z_connect(push, text_of("inproc://nobody-%d", i));
	while (ON(push, zmq_send, data, sizeof(data), ZMQ_DONTWAIT) > 0)
		sent++;
	CHECK_EQ(errno, EAGAIN);
	CHECK_RANGE(sent, 1, 8);
	CHECK_EQ(ON(pull, zmq_recv, NULL, 0, 0), sizeof(data));
	check_nobody_was_killed();
}

TEST_HARNESS_MAIN
