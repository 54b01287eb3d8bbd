// SPDX-License-Identifier: MIT
/* RDMA devices, addresses and links that go and come. */
#include "kxs_test.h"
#include "promise.h"

#define LINK(state) "ip link set $KXS_TEST_NETDEV " state
#define UP_AND_ANEW LINK("up") " && " DELETE_DEVICE " && " ADD_DEVICE
#define SPARE_ADDRESS "192.0.2.77"
#define ADDRESS(verb) "ip address " verb " " SPARE_ADDRESS "/24 dev $KXS_TEST_NETDEV"
#define OWN_ADDRESS(verb) "ip address " verb " $KXS_TEST_ADDR/24 dev $KXS_TEST_NETDEV"

FIXTURE(network) {};
FIXTURE_SETUP(network) {}

/* In the parent, so that the next test finds the guest in order even after a failure. */
FIXTURE_TEARDOWN_PARENT(network)
{
	shell(LINK("up") " && " OWN_ADDRESS("replace"));
	shell("ip address replace $KXS_TEST_ADDR6/64 dev $KXS_TEST_NETDEV nodad");
	shell("[ -e /sys/class/infiniband/$KXS_TEST_RDMADEV ] || %s", ADD_DEVICE);
}

TEST_F(network, with_no_device_the_error_comes_at_once)
{
	void *pull = open_socket(XS_PULL);

	shell(DELETE_DEVICE);
	FAILS(xs_bind(pull, fresh_endpoint()), ENODEV);
	check_contains(xs_strerror(ENODEV), "RDMA device");
	FAILS(xs_bind(pull, rdma_endpoint("*", fresh_port())), ENODEV);
	FAILS(xs_connect(pull, fresh_endpoint()), ENODEV);

	use_transport("inproc");
	put(dial(XS_PUSH, bind_fresh(pull)), "needs no device");
	expect(pull, "needs no device");
}

/* Stops, with a full connection, an undecided request and a dial that gets no answer. */
static void hold_everything(const char *dead_endpoint)
{
	void *pull = open_socket(XS_PULL), *push = open_socket(XS_PUSH);
	const char *endpoint = join(with_short_queues(pull), with_short_queues(push));

	put_until_full(push, 0, 10000);
	set_int(pull, KXS_ASK, 1);
	set_int(pull, KXS_ASK_TIMEOUT, 60000);
	set_int(push, KXS_CONNECT_TIMEOUT, 60000);
	connect_to(push, endpoint);
	await_event(pull, KXS_EVENT_REQUEST);
	connect_to(push, dead_endpoint);
	halt();
}

static void delete_in_time(const char *command)
{
	/* On the debug kernel it takes seconds just to start a program. */
	int limit = on_debug_kernel() ? slow(2000) : 5000;

	/* iw_cm cannot withdraw the undecided request, which siw gives up after 10 s. */
	CHECK_RANGE(TIMED(shell("%s", command)), 0, limit + (on_siw() ? 10000 : 0));
}

TEST_F(network, device_returns)
{
	void *pull = with_short_queues(open_socket(XS_PULL)), *wild = open_socket(XS_PULL), *push;
	int port = fresh_port();
	struct tally tally = {};
	pid_t deleter;

	await_halt(spawn(hold_everything, rdma_endpoint(DEAD_ADDRESS, port)));
	spawn(send_stream, bind_fresh(pull));
	bind_to(wild, rdma_endpoint("*", port));
	push = dial(XS_PUSH, rdma_endpoint(NULL, port));
	/* Room for every retry of a long deletion. */
	set_int(push, KXS_EVENT_QUEUE, 4096);
	set_int(pull, KXS_EVENT_QUEUE, 4096);

	for (int round = 0; round < 2; round++) {
		take_resumed_stream(pull, &tally, 300);
		await_peers(push, 1);
		deleter = spawn(delete_in_time, DELETE_DEVICE);
		while (socket_info(pull).peers)
			take_stream(pull, &tally, !!ready(pull, POLLIN, 1));
		await_exit(deleter);
		await_event(push, KXS_EVENT_DISCONNECTED);
		await_cause(pull, KXS_EVENT_RETRYING, KXS_CAUSE_DEVICE_REMOVED);
		EVENTUALLY(endpoint_info(push, 1).last_failure.cause == KXS_CAUSE_NO_DEVICE);
		put(push, "sent with no device");

		shell(ADD_DEVICE);
		await_event(pull, KXS_EVENT_LISTENING);
		expect(wild, "sent with no device");
	}
	take_resumed_stream(pull, &tally, 300);
}

TEST_F(network, a_flush_reports_what_a_break_left_unacknowledged)
{
	void *pull = open_socket(XS_PULL), *hasty = open_socket(XS_PUSH);
	void *careful = open_socket(XS_PUSH);
	const char *endpoint;

	/* A heartbeat would have the message acknowledged. */
	set_int(pull, KXS_HEARTBEAT_IVL, 0);
	set_int(hasty, KXS_HEARTBEAT_IVL, 0);
	endpoint = join(pull, hasty);
	connect_to(careful, endpoint);
	put(hasty, "in doubt");
	expect(pull, "in doubt");
	put(careful, "acknowledged");
	CHECK_EQ(kxs_flush(careful, PATIENCE), 0);

	shell(DELETE_DEVICE);
	FAILS(kxs_flush(hasty, PATIENCE), ECONNRESET);
	CHECK_EQ(kxs_flush(hasty, PATIENCE), 0);
	CHECK_EQ(kxs_flush(careful, PATIENCE), 0);
}

static void *with_quick_deadlines(void *socket)
{
	set_int(socket, KXS_CONNECT_TIMEOUT, slow(300));
	set_int(socket, KXS_HEARTBEAT_IVL, slow(50));
	set_int(socket, KXS_HEARTBEAT_TIMEOUT, slow(200));
	return socket;
}

static void outlast(const char *host, const char *outage, const char *repair)
{
	const char *endpoint = rdma_endpoint(host, fresh_port());
	void *pull = with_quick_deadlines(open_socket(XS_PULL));
	void *push = with_quick_deadlines(open_socket(XS_PUSH));

	bind_to(pull, endpoint);
	connect_to(push, endpoint);
	for (int round = 0; round < 2; round++) {
		await_peers(push, 1);
		shell("%s", outage);
		await_peers(push, 0);
		await_peers(pull, 0);
		put(push, "sent in the dark");
		shell("%s", repair);
		expect(pull, "sent in the dark");
	}
}

TEST_F(network, an_address_goes_and_comes)
{
	shell(ADDRESS("add"));
	outlast(SPARE_ADDRESS, ADDRESS("delete"), ADDRESS("add"));
	shell(ADDRESS("delete"));
}

/*
 * rxe itself fails its management queue pair when its interface is set down, so no program can
 * connect until the device is made anew. This does not show recovery with no such help.
 */
TEST_F(network, an_interface_goes_down_and_its_device_is_made_anew)
{
	/* Within one guest, siw's TCP passes for as long as the address exists. */
	if (on_siw())
		outlast(NULL, LINK("down") " && " OWN_ADDRESS("delete"),
			OWN_ADDRESS("add") " && " UP_AND_ANEW);
	else
		outlast(NULL, LINK("down"), UP_AND_ANEW);
}

TEST_HARNESS_MAIN
