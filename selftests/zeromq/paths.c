// SPDX-License-Identifier: MIT
/* tcp:// under kxsrun --rdma: which way each peer goes. */
#include "kxs_test.h"
#include "support/apis.h"

#define FALLBACK_MS 1000

FIXTURE(moved) {};

FIXTURE_SETUP(moved)
{
	setenv("KXS_RDMA", "192.0.2.0/24,127.0.0.0/8", true);
	use_transport("tcp");
}

FIXTURE_TEARDOWN(moved) {}

static bool went_by_rdma(struct zsocket socket)
{
	struct kxs_peer_info info = {};

	do
		CHECK_EQ(ON(socket, kxs_next_peer_sized, info.id, &info, sizeof(info)), 0);
	while (info.state != KXS_PEER_CONNECTED);
	return info.on_rdma;
}

/* Software iWARP has TCP's own ports. */
static void check_way(struct zsocket push, struct zsocket pull, bool rdma)
{
	z_put(push, "one|two");
	z_expect(pull, "one|two");
	CHECK_EQ(went_by_rdma(push.api == ours() ? push : pull), rdma && !on_siw());
}

TEST_F(moved, two_kxs_ends_use_rdma_and_show_the_programs_endpoint)
{
	struct zsocket pull = z_open(ours(), ZMQ_PULL), push = z_open(ours(), ZMQ_PUSH);
	struct zsocket monitor = z_monitor(pull, ZMQ_EVENT_LISTENING | ZMQ_EVENT_ACCEPTED);
	int port = fresh_port();
	const char *text;

	z_bind(pull, text_of("tcp://*:%d", port));
	z_connect(push, text_of("tcp://%s:%d", setting("KXS_TEST_ADDR"), port));
	check_way(push, pull, true);
	z_expect_event(monitor, ZMQ_EVENT_LISTENING, NULL);
	z_expect_event(monitor, ZMQ_EVENT_ACCEPTED, &text);
	check_text(text, text_of("tcp://0.0.0.0:%d", port));

	CHECK_EQ(ON(pull, zmq_unbind, text_of("tcp://*:%d", port)), 0);
	listen_at(XS_PULL, rdma_endpoint(NULL, port));
}

TEST_F(moved, a_fleet_moves_one_host_at_a_time)
{
	struct zsocket push = z_open(ours(), ZMQ_PUSH), pull = z_open(real(), ZMQ_PULL);
	struct zsocket old_push = z_open(real(), ZMQ_PUSH);
	struct zsocket monitor = z_monitor(push,
					   ZMQ_EVENT_DISCONNECTED | ZMQ_EVENT_CONNECT_RETRIED);
	const char *endpoint = z_join(pull, push);

	check_way(push, pull, false);
	z_expect_nothing(monitor);
	z_close(pull);
	z_expect_event(monitor, ZMQ_EVENT_DISCONNECTED, NULL);
	/* No try may come between the two listens of the new server. */
	CHECK_EQ(ON(push, zmq_disconnect, endpoint), 0);

	pull = z_open(ours(), ZMQ_PULL);
	EVENTUALLY(!ON(pull, zmq_bind, endpoint));
	z_connect(push, endpoint);
	check_way(push, pull, true);
	z_connect(old_push, endpoint);
	z_put(old_push, "old");
	z_expect(pull, "old");
}

TEST_F(moved, a_fabric_that_drops_rdma_costs_less_than_a_second)
{
	struct zsocket pull = z_open(ours(), ZMQ_PULL), push = z_open(ours(), ZMQ_PUSH);
	void *slow_listener = open_socket(XS_PULL);
	int port = fresh_port();

	/* It never decides, so the request gets no answer at all. */
	set_int(slow_listener, KXS_ASK, 1);
	if (!on_siw())
		bind_to(slow_listener, rdma_endpoint(NULL, port));
	z_bind(pull, text_of("tcp://*:%d", port));
	z_connect(push, text_of("tcp://%s:%d", setting("KXS_TEST_ADDR"), port));
	CHECK_RANGE(TIMED(check_way(push, pull, false)), 0, FALLBACK_MS + slow(100));
}

TEST_F(moved, loopback_other_ranges_and_protected_sockets_stay_on_tcp)
{
	const char *hosts[2] = { "127.0.0.1", text_of("[%s]", setting("KXS_TEST_ADDR6")) };
	struct zsocket pull, push;

	for (size_t i = 0; i < ARRAY_SIZE(hosts); i++) {
		const char *endpoint = text_of("tcp://%s:%d", hosts[i], fresh_port());

		pull = z_open(ours(), ZMQ_PULL);
		push = z_open(ours(), ZMQ_PUSH);
		z_set_int(pull, ZMQ_IPV6, 1);
		z_bind(pull, endpoint);
		z_connect(push, endpoint);
		check_way(push, pull, false);
	}

	pull = z_open(ours(), ZMQ_PULL);
	push = z_open(ours(), ZMQ_PUSH);
	z_be_curve_server(pull);
	z_be_curve_client(push);
	hosts[0] = z_join(pull, push);
	check_way(push, pull, false);
	push = z_open(ours(), ZMQ_PUSH);
	z_connect(push, hosts[0]);
	FAILS(ON(push, kxs_wait_peer, PATIENCE), ECONNREFUSED);
}

TEST_F(moved, curve_moves_when_asked_and_the_handler_judges_both_ways)
{
	struct zsocket handler, pull, push, old_push = z_open(real(), ZMQ_PUSH), plain;
	const char *endpoint;

	setenv("KXS_RDMA_CURVE", "1", true);
	handler = z_zap_handler(ours());
	pull = z_open(ours(), ZMQ_PULL);
	push = z_open(ours(), ZMQ_PUSH);
	z_be_curve_server(pull);
	z_be_curve_client(push);
	endpoint = z_join(pull, push);
	check_contains(z_answer_zap(handler, "200"), "CURVE");
	check_way(push, pull, true);

	z_be_curve_client(old_push);
	z_connect(old_push, endpoint);
	z_answer_zap(handler, "200");
	z_put(old_push, "old");
	z_expect(pull, "old");
	plain = z_open(ours(), ZMQ_PUSH);
	z_connect(plain, endpoint);
	FAILS(ON(plain, kxs_wait_peer, PATIENCE), ECONNREFUSED);
}

TEST_F(moved, curve_falls_back_to_curve_and_reversed_roles_stay_on_tcp)
{
	setenv("KXS_RDMA_CURVE", "1", true);
	for (int reversed = 0; reversed < 2; reversed++) {
		struct zsocket pull = z_open(reversed ? ours() : real(), ZMQ_PULL);
		struct zsocket push = z_open(ours(), ZMQ_PUSH);

		z_be_curve_server(reversed ? push : pull);
		z_be_curve_client(reversed ? pull : push);
		z_join(pull, push);
		check_way(push, pull, false);
	}
}

TEST_F(moved, a_host_name_goes_by_its_address)
{
	struct zsocket pull = z_open(ours(), ZMQ_PULL);
	int port = fresh_port();

	shell("printf '%%s\\n' \"$KXS_TEST_ADDR far.test\" '127.0.0.1 near.test' >>/etc/hosts");
	z_bind(pull, text_of("tcp://*:%d", port));
	for (int far = 0; far < 2; far++) {
		struct zsocket push = z_open(ours(), ZMQ_PUSH);

		z_connect(push, text_of("tcp://%s.test:%d", far ? "far" : "near", port));
		check_way(push, pull, far);
	}
	shell("sed -i '/\\.test$/d' /etc/hosts");
}

TEST_F(moved, with_no_device_all_goes_by_tcp_and_a_lost_device_loses_no_peer)
{
	struct zsocket pull = z_open(ours(), ZMQ_PULL), push = z_open(ours(), ZMQ_PUSH);

	z_join(pull, push);
	check_way(push, pull, true);
	shell(DELETE_DEVICE);
	check_way(push, pull, false);
	pull = z_open(ours(), ZMQ_PULL);
	push = z_open(ours(), ZMQ_PUSH);
	z_join(pull, push);
	check_way(push, pull, false);
	shell(ADD_DEVICE);
}

TEST_HARNESS_MAIN
