// SPDX-License-Identifier: MIT
/* A listener whose program decides each request. */
#include <sys/klog.h>
#include <sys/resource.h>

#include "kxs_test.h"

static void *asking(int type)
{
	void *socket = open_socket(type);

	set_int(socket, KXS_ASK, 1);
	set_int(socket, KXS_ASK_TIMEOUT, PATIENCE);
	return socket;
}

static void *patient_push(void)
{
	void *push = open_socket(XS_PUSH);

	set_int(push, KXS_CONNECT_TIMEOUT, 4 * PATIENCE);
	return push;
}

TEST_F(all, nothing_passes_until_the_program_accepts)
{
	void *pull = asking(XS_PULL), *push = patient_push();
	uint32_t peer;

	connect_to(push, bind_fresh(pull));
	put(push, "may I?");
	peer = await_event(pull, KXS_EVENT_REQUEST).peer;
	expect_nothing(pull);
	CHECK_EQ(socket_info(pull).peers, 0);

	CHECK_EQ(kxs_accept(pull, peer), 0);
	CHECK_EQ(expect_event(pull, KXS_EVENT_CONNECTED).peer, peer);
	expect(pull, "may I?");
	FAILS(kxs_accept(pull, peer), ENOENT);
}

TEST_F(all, nothing_passes_from_a_peer_that_the_program_refuses)
{
	void *pull = asking(XS_PULL), *push = dial(XS_PUSH, bind_fresh(pull));
	const struct kxs_refusal refusal = { .code = 7 };

	put(push, "may I?");
	CHECK_EQ(kxs_refuse(pull, await_event(pull, KXS_EVENT_REQUEST).peer, &refusal), 0);
	CHECK_EQ(await_cause(pull, KXS_EVENT_REFUSED, KXS_CAUSE_APPLICATION).reason.code, 7);
	await_event(push, KXS_EVENT_RETRYING);
	expect_nothing(pull);
}

TEST_F(kernel, the_request_tells_who_asks_and_the_answer_reaches_them)
{
	const struct kxs_refusal wait = { .retry_ms = 50, .data_len = 4, .data = "wait" };
	void *pull = asking(XS_PULL), *push = patient_push();
	struct kxs_event request;
	struct kxs_reason reason;
	char address[64];

	CHECK_EQ(xs_setsockopt(push, KXS_TOKEN, "me\0", 3), 0);
	connect_to(push, bind_fresh(pull));
	request = await_event(pull, KXS_EVENT_REQUEST);
	CHECK_EQ(request.peer_type, XS_PUSH);
	CHECK(request.data_len == 3 && !memcmp(request.data, "me\0", 3));
	kxs_addr_text(&request.addr, address, sizeof(address));
	if (transport_is("rdma"))
		check_contains(address, setting("KXS_TEST_ADDR"));

	CHECK_EQ(kxs_refuse(pull, request.peer, &wait), 0);
	reason = await_cause(push, KXS_EVENT_REFUSED, KXS_CAUSE_APPLICATION).reason;
	CHECK(reason.retry_ms == 50 && reason.data_len == 4);
	CHECK_EQ(kxs_accept(pull, await_event(pull, KXS_EVENT_REQUEST).peer), 0);
	CHECK_EQ(kxs_wait_peer(push, PATIENCE), 0);
}

TEST_F(kernel, an_undecided_request_times_out_and_comes_again)
{
	void *pull = asking(XS_PULL), *push = patient_push();
	struct kxs_event request, refusal;

	set_int(pull, KXS_ASK_TIMEOUT, 100);
	connect_to(push, bind_fresh(pull));
	request = await_event(pull, KXS_EVENT_REQUEST);
	refusal = await_cause(push, KXS_EVENT_REFUSED, KXS_CAUSE_UNDECIDED);
	CHECK_RANGE((refusal.time_ns - request.time_ns) / 1000000, 90, 100 + slow(700));
	FAILS(kxs_accept(pull, request.peer), ENOENT);
	CHECK(await_event(pull, KXS_EVENT_REQUEST).peer != request.peer);
}

TEST_F(kernel, undecided_requests_are_capped)
{
	void *pull = asking(XS_PULL), *push = patient_push(), *late;
	const char *endpoint;
	uint32_t peer;

	set_int(pull, XS_BACKLOG, 2);
	endpoint = bind_fresh(pull);
	for (int i = 0; i < 2; i++) {
		connect_to(push, endpoint);
		peer = await_event(pull, KXS_EVENT_REQUEST).peer;
	}
	late = dial(XS_PUSH, endpoint);
	await_cause(late, KXS_EVENT_REFUSED, KXS_CAUSE_BUSY);

	CHECK_EQ(kxs_accept(pull, peer), 0);
	CHECK_EQ(kxs_accept(pull, await_event(pull, KXS_EVENT_REQUEST).peer), 0);
	CHECK_EQ(kxs_wait_peer(late, PATIENCE), 0);
}

TEST(each_busy_in_a_row_doubles_the_wait_up_to_a_limit)
{
	static const int waits[] = { 250, 500, 1000, 2000, 4000, 4000 };
	void *pull = asking(XS_PULL), *push = patient_push(), *late;
	const char *endpoint;

	set_int(pull, XS_BACKLOG, 1);
	set_int(pull, KXS_ASK_TIMEOUT, 10000 + PATIENCE);
	set_int(push, KXS_CONNECT_TIMEOUT, 10000 + PATIENCE);
	endpoint = bind_fresh(pull);
	connect_to(push, endpoint);
	await_event(pull, KXS_EVENT_REQUEST);

	late = dial(XS_PUSH, endpoint);
	for (size_t i = 0; i < ARRAY_SIZE(waits); i++)
		CHECK_RANGE(await_cause(late, KXS_EVENT_RETRYING, KXS_CAUSE_BUSY).delay_ms,
			    waits[i], waits[i] * 5 / 4);
}

TEST_F(kernel, the_sockets_own_rules_come_first_and_last)
{
	void *pull = asking(XS_PULL), *push = patient_push();
	const char *endpoint = bind_fresh(pull);
	uint32_t peers[2];

	dial(XS_PUB, endpoint);
	expect_event(pull, KXS_EVENT_LISTENING);
	expect_event(pull, KXS_EVENT_REFUSED);

	for (int i = 0; i < 2; i++) {
		connect_to(push, endpoint);
		peers[i] = expect_event(pull, KXS_EVENT_REQUEST).peer;
	}
	set_int(pull, KXS_MAX_PEERS, 1);
	for (int i = 0; i < 2; i++)
		kxs_accept(pull, peers[i]);
	await_cause(push, KXS_EVENT_REFUSED, KXS_CAUSE_PEER_LIMIT);
	await_peers(pull, 1);
}

TEST_F(all, either_side_may_leave_while_a_request_waits)
{
	void *pull = asking(XS_PULL), *push = patient_push();
	const char *endpoint = bind_fresh(pull);
	uint32_t peer;

	connect_to(push, endpoint);
	peer = await_event(pull, KXS_EVENT_REQUEST).peer;
	close_socket(push);
	CHECK(!kxs_accept(pull, peer) || errno == ENOENT);
	await_peers(pull, 0);

	push = patient_push();
	connect_to(push, endpoint);
	await_event(pull, KXS_EVENT_REQUEST);
	close_socket(pull);
	await_event(push, KXS_EVENT_RETRYING);
	close_socket(push);
	end_context();
}

TEST(no_queue_pair_is_made_before_admission)
{
	void *pull = asking(XS_PULL), *push = patient_push();
	const char *count = "[ $(rdma resource show qp | grep -c 'type RC') = %d ]";
	uint32_t peer;

	WITHIN(30000 + PATIENCE, module_counter("connections") == 0);
	connect_to(push, bind_fresh(pull));
	peer = await_event(pull, KXS_EVENT_REQUEST).peer;
	/* The dialler's. */
	shell(count, 1);
	CHECK_EQ(kxs_accept(pull, peer), 0);
	await_peers(pull, 1);
	shell(count, 2);
}

/* The most handshakes that one user has under way with one rdma:// listener. */
#define PACE	32

static void expect_requests(void *listener, uint32_t *peers, int count)
{
	struct kxs_event event;

	for (int i = 0; i < count; i++)
		peers[i] = await_event(listener, KXS_EVENT_REQUEST).peer;
	while (!kxs_next_event(listener, &event, slow(200)))
		CHECK(event.type != KXS_EVENT_REQUEST);
}

TEST(a_crowd_of_dials_takes_turns_and_holds_up_no_other_listener)
{
	const struct kxs_refusal never = { .retry_ms = KXS_RETRY_NEVER };
	void *pull = asking(XS_PULL), *other = open_socket(XS_PULL);
	void *crowd = patient_push(), *quitter = patient_push();
	uint32_t peers[PACE], peer;
	const char *endpoint;

	set_int(pull, KXS_ASK_TIMEOUT, 4 * PATIENCE);
	endpoint = bind_fresh(pull);
	for (int i = 0; i < PACE + 2; i++)
		connect_to(crowd, endpoint);
	expect_requests(pull, peers, PACE);

	connect_to(quitter, endpoint);
	connect_to(crowd, bind_fresh(other));
	await_peers(other, 1);
	close_socket(quitter);
	expect_requests(pull, &peer, 0);

	CHECK_EQ(kxs_accept(pull, peers[0]), 0);
	expect_requests(pull, &peer, 1);
	CHECK_EQ(kxs_refuse(pull, peers[1], &never), 0);
	expect_requests(pull, &peer, 1);
	CHECK_EQ(kxs_accept(pull, peers[2]), 0);
	expect_requests(pull, &peer, 0);
}

static int kernel_log_bytes(void)
{
	enum { SYSLOG_ACTION_READ_ALL = 3 };
	static char log[MIB];

	return klogctl(SYSLOG_ACTION_READ_ALL, log, sizeof(log));
}

static void admit_the_even(void *listener)
{
	const struct kxs_refusal odd = { .code = 1, .retry_ms = KXS_RETRY_NEVER };
	struct kxs_event event;

	if (kxs_next_event(listener, &event, 10) || event.type != KXS_EVENT_REQUEST)
		return;
	CHECK(!(event.data[0] == 'o' ? kxs_refuse(listener, event.peer, &odd) :
				       kxs_accept(listener, event.peer)) || errno == ENOENT);
}

/* The emulated debug kernel cannot carry 500 sockets' heartbeats at their usual rate. */
static void slow_heartbeats_if_debug(void *socket)
{
	if (!on_debug_kernel())
		return;
	set_int(socket, KXS_HEARTBEAT_IVL, slow(5000));
	set_int(socket, KXS_HEARTBEAT_TIMEOUT, slow(7000));
}

TEST_F_TIMEOUT(kernel, connect_storm, 120)
{
	enum { CLIENTS = 500 };
	int logged = kernel_log_bytes();
	void *pull, *clients[CLIENTS];
	const char *endpoint;

	await_idle_module();
	pull = asking(XS_PULL);
	set_int(pull, KXS_EVENT_QUEUE, 4096);
	slow_heartbeats_if_debug(pull);
	set_int(pull, KXS_CONNECT_TIMEOUT, 4 * PATIENCE);
	endpoint = bind_fresh(pull);
	for (int i = 0; i < CLIENTS; i++) {
		clients[i] = patient_push();
		set_int(clients[i], XS_RECONNECT_IVL, 200);
		slow_heartbeats_if_debug(clients[i]);
		set_text(clients[i], KXS_TOKEN, i % 2 ? "odd" : "even");
	}
	for (int i = 0; i < CLIENTS; i++)
		connect_to(clients[i], endpoint);

	for (int i = 0; i < CLIENTS; i++)
		while (kxs_wait_peer(clients[i], 0) && errno == EAGAIN)
			admit_the_even(pull);
	for (int i = 0; i < CLIENTS; i += 2) {
		put(clients[i], "admitted");
		expect(pull, "admitted");
		FAILS(kxs_wait_peer(clients[i + 1], PATIENCE), ECONNREFUSED);
		CHECK_EQ(endpoint_info(clients[i + 1], transport_is("rdma")).last_failure.code, 1);
	}
	CHECK_EQ(socket_info(pull).peers, CLIENTS / 2);

	for (int i = 0; i < CLIENTS; i++)
		close_socket(clients[i]);
	close_socket(pull);
	await_idle_module();
	CHECK_RANGE(kernel_log_bytes() - logged, 0, 2000);
}

TEST_HARNESS_MAIN
