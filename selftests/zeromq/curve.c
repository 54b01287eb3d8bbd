// SPDX-License-Identifier: MIT
/* CURVE and ZAP on rdma://. What TEST_F(ip) checks is the same on tcp://. */
#define ZMQ_BUILD_DRAFT_API
#include "keys.h"
#include "kxs_test.h"
#include "selftests/bridge/support/raw.h"
#include "support/apis.h"

#define HANDSHAKE_EVENTS (ZMQ_EVENT_HANDSHAKE_SUCCEEDED | ZMQ_EVENT_HANDSHAKE_FAILED_AUTH | \
			  ZMQ_EVENT_HANDSHAKE_FAILED_PROTOCOL | \
			  ZMQ_EVENT_HANDSHAKE_FAILED_NO_DETAIL)

static struct zsocket server(int type)
{
	struct zsocket socket = z_open(ours(), type);

	z_be_curve_server(socket);
	return socket;
}

static struct zsocket client(int type)
{
	struct zsocket socket = z_open(ours(), type);

	z_be_curve_client(socket);
	return socket;
}

static zmq_msg_t *receive(struct zsocket socket)
{
	zmq_msg_t *msg = malloc(sizeof(*msg));

	CALL(ours(), zmq_msg_init, msg);
	CHECK(CALL(ours(), zmq_msg_recv, msg, socket.handle, 0) >= 0);
	return msg;
}

static void check_property(zmq_msg_t *msg, const char *name, const char *wanted)
{
	check_text(CALL(ours(), zmq_msg_gets, msg, name) ?: "(none)", wanted);
}

static void check_fails(int result, int error, const char *words)
{
	FAILS(result, error);
	check_contains(CALL(ours(), zmq_strerror, errno), words);
}

TEST_F(ip, with_no_handler_any_key_gets_in_and_is_named)
{
	struct zsocket rep = server(ZMQ_REP), req = client(ZMQ_REQ);
	zmq_msg_t *msg;

	z_join(rep, req);
	z_put(req, "question");
	msg = receive(rep);
	check_property(msg, "Peer-Key", CLIENT_PUBLIC);
	check_property(msg, "User-Id", "(none)");
	z_put(rep, "answer");
	check_property(receive(req), "Peer-Key", SERVER_PUBLIC);
}

TEST_F(ip, the_handler_sees_the_key_and_its_answer_stays_on_messages)
{
	static const char *const reply[] = { "1.0", "1", "200", "OK", "alice" };
	static const char metadata[] = "\4Role\0\0\0\5admin";
	struct zsocket handler = z_zap_handler(ours()), router = server(ZMQ_ROUTER);
	struct zsocket dealer = client(ZMQ_DEALER), monitor = z_monitor(router, HANDSHAKE_EVENTS);
	char key[KXS_KEY_BYTES + 1] = "";
	zmq_msg_t *msg;

	z_set_text(router, ZMQ_ZAP_DOMAIN, "global");
	z_set_text(router, ZMQ_ROUTING_ID, "server");
	z_set_text(dealer, ZMQ_ROUTING_ID, "me");
	z_join(router, dealer);
	z_put(dealer, "hello");
	CHECK_EQ(kxs_key_parse(CLIENT_PUBLIC, strlen(CLIENT_PUBLIC), (uint8_t *)key), 0);
	z_expect(handler,
		 text_of("1.0|1|global|%s|server|CURVE|%s", setting("KXS_TEST_ADDR"), key));
	z_expect_nothing(router);
	for (size_t i = 0; i < ARRAY_SIZE(reply); i++)
		CHECK(ON(handler, zmq_send, reply[i], strlen(reply[i]), ZMQ_SNDMORE) >= 0);
	CHECK(ON(handler, zmq_send, metadata, sizeof(metadata) - 1, 0) > 0);
	z_expect_event(monitor, ZMQ_EVENT_HANDSHAKE_SUCCEEDED, NULL);

	receive(router);
	msg = receive(router);
	z_close(dealer);
	z_close(router);
	check_property(msg, "User-Id", "alice");
	check_property(msg, "Role", "admin");
	check_property(msg, "Peer-Key", CLIENT_PUBLIC);
	check_property(msg, "Peer-Address", setting("KXS_TEST_ADDR"));
	check_property(msg, "Socket-Type", "DEALER");
	check_property(msg, "Identity", "me");
}

TEST_F(ip, a_denial_is_for_good_and_both_monitors_have_its_status)
{
	struct zsocket handler = z_zap_handler(ours()), pull = server(ZMQ_PULL);
	struct zsocket push = client(ZMQ_PUSH);
	struct zsocket monitors[] = {
		z_monitor(pull, HANDSHAKE_EVENTS), z_monitor(push, HANDSHAKE_EVENTS),
	};

	z_join(pull, push);
	z_put(push, "unwanted");
	z_answer_zap(handler, "400");
	for (size_t i = 0; i < ARRAY_SIZE(monitors); i++)
		CHECK_EQ(z_expect_event(monitors[i], ZMQ_EVENT_HANDSHAKE_FAILED_AUTH, NULL), 400);
	FAILS(ON(push, kxs_wait_peer, PATIENCE), ECONNREFUSED);
	z_expect_nothing(pull);
}

TEST(a_passing_failure_or_a_malformed_reply_admits_nobody_for_now)
{
	struct zsocket handler = z_zap_handler(ours()), pull = server(ZMQ_PULL);
	struct zsocket push = client(ZMQ_PUSH);

	z_join(pull, push);
	z_put(push, "hello");
	z_answer_zap(handler, "300");
	z_answer_zap(handler, "201");
	z_take(handler);
	z_expect_nothing(pull);
	z_put(handler, "1.0|1|200|OK|bob|");
	check_property(receive(pull), "User-Id", "bob");
}

TEST_F(ip, an_enforced_domain_needs_its_handler)
{
	struct zsocket pull = server(ZMQ_PULL), push = client(ZMQ_PUSH);
	struct zsocket monitor = z_monitor(pull, HANDSHAKE_EVENTS);

	z_set_text(pull, ZMQ_ZAP_DOMAIN, "global");
	z_set_int(pull, ZMQ_ZAP_ENFORCE_DOMAIN, 1);
	z_join(pull, push);
	z_put(push, "unwanted");
	CHECK_EQ(z_expect_event(monitor, ZMQ_EVENT_HANDSHAKE_FAILED_NO_DETAIL, NULL), EFAULT);
	z_expect_nothing(pull);
}

TEST_F(ip, a_wrong_server_key_never_reaches_the_handler)
{
	struct zsocket handler = z_zap_handler(ours()), pull = server(ZMQ_PULL);
	struct zsocket push = client(ZMQ_PUSH), monitor = z_monitor(pull, HANDSHAKE_EVENTS);

	z_set_text(push, ZMQ_CURVE_SERVERKEY, OTHER_PUBLIC);
	z_join(pull, push);
	CHECK_EQ(z_expect_event(monitor, ZMQ_EVENT_HANDSHAKE_FAILED_PROTOCOL, NULL),
		 ZMQ_PROTOCOL_ERROR_ZMTP_CRYPTOGRAPHIC);
	z_expect_nothing(handler);
}

TEST(a_crowd_is_judged_and_each_keeps_its_user)
{
	struct zsocket handler = z_zap_handler(ours()), pull = server(ZMQ_PULL);
	struct zsocket push = client(ZMQ_PUSH);
	const char *endpoint = fresh_endpoint();
	/* More than the table of peers holds before it is swept. */
	enum { CROWD = 70, WAVE = 10 };

	for (int i = 0; i < 2; i++) {
		z_set_int(i ? pull : push, ZMQ_CONNECT_TIMEOUT, 2 * PATIENCE);
		z_set_int(i ? pull : push, KXS_HEARTBEAT_IVL, 0);
	}
	z_bind(pull, endpoint);
	for (int first = 0; first < CROWD; first += WAVE) {
		for (int i = 0; i < WAVE; i++)
			z_connect(push, endpoint);
		for (int i = 0; i < WAVE; i++)
			z_answer_zap(handler, "200");
	}
	for (int i = 0; i < CROWD; i++)
		z_put(push, "hello");
	for (int i = 0; i < CROWD; i++)
		check_property(receive(pull), "User-Id", "alice");
}

TEST(a_context_ends_while_the_handler_is_silent)
{
	struct zsocket handler = z_zap_handler(ours()), pull = server(ZMQ_PULL);
	struct zsocket push = client(ZMQ_PUSH);

	z_join(pull, push);
	z_take(handler);
	z_close(pull);
	z_close(push);
	z_close(handler);
	CHECK_EQ(CALL(ours(), zmq_ctx_term, ours()->context), 0);
}

TEST(an_xs_socket_with_keys_is_a_curve_peer)
{
	struct zsocket pull = server(ZMQ_PULL);
	void *push = as_client(open_socket(XS_PUSH));
	const char *endpoint = fresh_endpoint();

	z_bind(pull, endpoint);
	connect_to(push, endpoint);
	put(push, "one|two");
	z_expect(pull, "one|two");
}

TEST(keys_belong_to_the_endpoint_that_had_them)
{
	struct zsocket pull = server(ZMQ_PULL);
	const char *sealed = fresh_endpoint(), *plain = fresh_endpoint();
	char secret[KXS_KEY_TEXT_SIZE];

	z_bind(pull, sealed);
	CHECK_EQ(ON(pull, zmq_getsockopt, ZMQ_CURVE_SECRETKEY, secret, &(size_t){ sizeof(secret) }),
		 0);
	check_text(secret, SERVER_SECRET);
	z_set_int(pull, ZMQ_CURVE_SERVER, 0);
	z_bind(pull, plain);
	put(dial(XS_PUSH, plain), "plain");
	check_property(receive(pull), "Peer-Key", "(none)");
	await_cause(dial(XS_PUSH, sealed), KXS_EVENT_REFUSED, KXS_CAUSE_NO_KEYS);
}

TEST(a_peer_cannot_claim_a_key_in_its_metadata)
{
	static const char greeting[64] = "\xff\0\0\0\0\0\0\0\0\x7f\3\1NULL";
	struct zsocket pull = z_open(ours(), ZMQ_PULL);
	const char *endpoint = text_of("tcp://127.0.0.1:%d", fresh_port());
	zmq_msg_t *msg;
	int fd;

	z_bind(pull, endpoint);
	fd = raw_dial(endpoint);
	raw_send(fd, (struct bytes){ greeting, sizeof(greeting) });
	raw_send(fd, BYTES("\4\x31\5READY\13Socket-Type\0\0\0\4PUSH"));
	raw_send(fd, BYTES("\10Peer-Key\0\0\0\1x\3X-A\0\0\0\1y\0\2hi"));
	msg = receive(pull);
	check_property(msg, "X-A", "y");
	check_property(msg, "Peer-Key", "(none)");
}

TEST(what_rdma_cannot_enforce_is_refused)
{
	struct zsocket socket = z_open(ours(), ZMQ_PULL);

	check_fails(ON(server(ZMQ_PULL), zmq_connect, fresh_endpoint()), ENOCOMPATPROTO,
		    "server must bind");
	check_fails(ON(client(ZMQ_PULL), zmq_bind, fresh_endpoint()), ENOCOMPATPROTO,
		    "server must bind");
	check_fails(ON(socket, zmq_setsockopt, KXS_SECRET_KEY, SERVER_SECRET, 40), EINVAL,
		    "ZMQ_CURVE_SECRETKEY");
	z_set_int(socket, ZMQ_CURVE_SERVER, 1);
	check_fails(ON(socket, zmq_bind, fresh_endpoint()), ENOCOMPATPROTO, "ZMQ_CURVE_SECRETKEY");
}

TEST(a_list_of_keys_holds_on_rdma_and_fails_a_tcp_bind)
{
	struct zsocket pull = server(ZMQ_PULL), push = client(ZMQ_PUSH);

	CHECK_EQ(ON(pull, kxs_allow_key, OTHER_PUBLIC), 0);
	z_join(pull, push);
	FAILS(ON(push, kxs_wait_peer, PATIENCE), ECONNREFUSED);
	check_fails(ON(pull, zmq_bind, "tcp://127.0.0.1:*"), EPROTONOSUPPORT, "ZAP handler");
}

TEST_HARNESS_MAIN
