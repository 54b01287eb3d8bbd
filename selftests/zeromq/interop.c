// SPDX-License-Identifier: MIT
/* kxs's libzmq with the real one: each side in each role, on both transports. */
#include "kxs_test.h"
#include "support/apis.h"

FIXTURE(peers) {
	struct api *listening, *dialling;
};

FIXTURE_VARIANT(peers) {
	const char *scheme;
	bool we_listen;
};

FIXTURE_VARIANT_ADD(peers, we_listen_on_tcp) { "tcp", true };
FIXTURE_VARIANT_ADD(peers, we_dial_on_tcp) { "tcp", false };
FIXTURE_VARIANT_ADD(peers, we_listen_on_ipc) { "ipc", true };
FIXTURE_VARIANT_ADD(peers, we_dial_on_ipc) { "ipc", false };

FIXTURE_SETUP(peers)
{
	use_transport(variant->scheme);
	self->listening = variant->we_listen ? ours() : real();
	self->dialling = variant->we_listen ? real() : ours();
}

FIXTURE_TEARDOWN(peers) {}

/* The first sends first. */
static const int pairs[][2] = {
	{ ZMQ_PAIR, ZMQ_PAIR }, { ZMQ_PUSH, ZMQ_PULL }, { ZMQ_PUB, ZMQ_SUB }, { ZMQ_PUB, ZMQ_XSUB },
	{ ZMQ_XPUB, ZMQ_SUB }, { ZMQ_XPUB, ZMQ_XSUB }, { ZMQ_REQ, ZMQ_REP },
	{ ZMQ_REQ, ZMQ_ROUTER },
	{ ZMQ_DEALER, ZMQ_REP }, { ZMQ_DEALER, ZMQ_DEALER }, { ZMQ_DEALER, ZMQ_ROUTER },
	{ ZMQ_ROUTER, ZMQ_ROUTER },
};

static bool is_readable(struct zsocket socket)
{
	return z_get_int(socket, ZMQ_EVENTS) & ZMQ_POLLIN;
}

static void publish(struct zsocket publisher, struct zsocket subscriber)
{
	if (z_get_int(subscriber, ZMQ_TYPE) == ZMQ_SUB)
		z_set_text(subscriber, ZMQ_SUBSCRIBE, "news");
	else
		z_put(subscriber, "\1news");
	EVENTUALLY((z_put(publisher, "other|x"), z_put(publisher, "news||today"),
		    is_readable(subscriber)));
	z_expect(subscriber, "news||today");
	if (z_get_int(publisher, ZMQ_TYPE) == ZMQ_XPUB)
		z_expect(publisher, "\1news");
}

/* What a raw socket's program writes in front of its peer's messages, and reads there. */
static const char *envelope(int type, int peer_type, const char *peer)
{
	return text_of("%s%s", type == ZMQ_ROUTER ? text_of("%s|", peer) : "",
		       type != ZMQ_REQ && type != ZMQ_REP &&
		       (peer_type == ZMQ_REQ || peer_type == ZMQ_REP) ? "|" : "");
}

static void converse(struct zsocket first, struct zsocket second, const int types[2])
{
	const char *at_first = envelope(types[0], types[1], "second");
	const char *at_second = envelope(types[1], types[0], "first");

	if (types[0] == ZMQ_ROUTER)
		EVENTUALLY((z_put(first, "second|one||two"), is_readable(second)));
	else
		z_put(first, text_of("%sone||two", at_first));
	z_expect(second, text_of("%sone||two", at_second));
	if (types[0] == ZMQ_PUSH)
		return;
	z_put(second, text_of("%sthree|", at_second));
	z_expect(first, text_of("%sthree|", at_first));
}

TEST_F(peers, every_legal_pair_works)
{
	for (size_t i = 0; i < 2 * ARRAY_SIZE(pairs); i++) {
		const int *types = pairs[i / 2];
		bool first_listens = i % 2;
		struct zsocket first = z_open(first_listens ? self->listening : self->dialling,
					      types[0]);
		struct zsocket second = z_open(first_listens ? self->dialling : self->listening,
					       types[1]);

		z_set_text(first, ZMQ_ROUTING_ID, "first");
		z_set_text(second, ZMQ_ROUTING_ID, "second");
		z_join(first_listens ? first : second, first_listens ? second : first);
		if (types[0] == ZMQ_PUB || types[0] == ZMQ_XPUB)
			publish(first, second);
		else
			converse(first, second, types);
		z_close(first);
		z_close(second);
	}
}

static void pass_all_sizes(struct zsocket from, struct zsocket to)
{
	static const int sizes[] = { 0, 1, 222, 223, 254, 255, 256, 4029, 65537, 300001 };
	static char data[300001];

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		fill_pattern(data, sizes[i], i);
		CHECK_EQ(ON(from, zmq_send, data, sizes[i], i % 3 ? ZMQ_SNDMORE : 0), sizes[i]);
	}
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		CHECK_EQ(ON(to, zmq_recv, data, sizeof(data), 0), sizes[i]);
		check_pattern(data, sizes[i], i);
		CHECK_EQ(z_get_int(to, ZMQ_RCVMORE), !!(i % 3));
	}
}

static void join_and_pass_all_sizes(struct zsocket listener, struct zsocket dialler)
{
	z_join(listener, dialler);
	pass_all_sizes(dialler, listener);
	pass_all_sizes(listener, dialler);
}

TEST_F(peers, parts_of_every_size_arrive_between_heartbeats)
{
	struct zsocket both[] = { z_open(self->listening, ZMQ_PAIR),
				  z_open(self->dialling, ZMQ_PAIR) };

	for (int i = 0; i < 2; i++) {
		z_set_int(both[i], ZMQ_HEARTBEAT_IVL, 2);
		z_set_int(both[i], ZMQ_HEARTBEAT_TIMEOUT, PATIENCE);
	}
	join_and_pass_all_sizes(both[0], both[1]);
}

TEST_F(peers, curve_works_whichever_side_is_its_server)
{
	for (int server = 0; server < 2; server++) {
		struct zsocket both[] = {
			z_open(self->listening, ZMQ_DEALER), z_open(self->dialling, ZMQ_DEALER),
		};

		z_be_curve_server(both[server]);
		z_be_curve_client(both[!server]);
		join_and_pass_all_sizes(both[0], both[1]);
	}
}

TEST_F(peers, subscriptions_and_other_messages_go_upstream_under_curve)
{
	struct zsocket xpub = z_open(self->listening, ZMQ_XPUB),
		       sub = z_open(self->dialling, ZMQ_SUB);
	struct zsocket xsub = z_open(self->dialling, ZMQ_XSUB);
	const char *endpoint;

	z_be_curve_server(xpub);
	z_be_curve_client(sub);
	z_be_curve_client(xsub);
	endpoint = z_join(xpub, sub);
	z_set_text(sub, ZMQ_SUBSCRIBE, "a");
	z_expect(xpub, "\1a");
	z_set_text(sub, ZMQ_UNSUBSCRIBE, "a");
	CHECK_EQ(ON(xpub, zmq_recv, NULL, 0, 0), 2);

	z_connect(xsub, endpoint);
	z_put(xsub, "\1b");
	z_expect(xpub, "\1b");
	z_put(xsub, "hello|there");
	z_expect(xpub, "hello|there");
}

static struct zsocket plain_client(struct api *api)
{
	struct zsocket client = z_open(api, ZMQ_PUSH);

	z_set_text(client, ZMQ_PLAIN_USERNAME, "admin");
	z_set_text(client, ZMQ_PLAIN_PASSWORD, "secret");
	return client;
}

TEST_F(peers, plain_asks_the_handler_and_a_denial_is_final)
{
	struct zsocket handler = z_zap_handler(self->listening),
		       server = z_open(self->listening, ZMQ_PULL);
	struct zsocket good = plain_client(self->dialling), bad = plain_client(self->dialling);
	struct zsocket monitor = z_monitor(bad, ZMQ_EVENT_HANDSHAKE_FAILED_AUTH);
	const char *endpoint;

	z_set_int(server, ZMQ_PLAIN_SERVER, 1);
	z_set_text(server, ZMQ_ZAP_DOMAIN, "global");
	endpoint = z_join(server, good);
	z_put(good, "welcome");
	check_contains(z_answer_zap(handler, "200"), "||PLAIN|admin|secret");
	z_expect(server, "welcome");

	z_connect(bad, endpoint);
	check_contains(z_answer_zap(handler, "400"), "1.0|1|global|");
	CHECK_EQ(z_expect_event(monitor, ZMQ_EVENT_HANDSHAKE_FAILED_AUTH, NULL), 400);
	sleep_ms(4 * QUIET);
	z_expect_nothing(handler);
}

TEST_F(peers, a_close_delivers_what_was_queued)
{
	struct zsocket pull = z_open(self->listening, ZMQ_PULL),
		       push = z_open(self->dialling, ZMQ_PUSH);

	z_set_int(push, ZMQ_LINGER, -1);
	z_join(pull, push);
	for (int i = 0; i < 500; i++)
		z_put(push, text_of("%0300d", i));
	z_close(push);
	for (int i = 0; i < 500; i++)
		z_expect(pull, text_of("%0300d", i));
}

TEST_HARNESS_MAIN
