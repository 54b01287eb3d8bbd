// SPDX-License-Identifier: MIT
/* The delivery promise between two guests. Guest a listens and receives; b dials and sends. */
#include <linux/if_ether.h>
#include <netinet/ip.h>
#include <netinet/udp.h>
#include <sys/socket.h>

#include "kxs_test.h"
#include "promise.h"

FIXTURE(guests) {
	const char *endpoint;
	bool receives;
};

/* Waits until the other guest has got to the same step of the same case. */
#define MEET(step) shell("meet-peer %s-%s", _metadata->name, step)

FIXTURE_SETUP(guests)
{
	/* Both guests run the same cases, so they count the same ports. */
	int port = fresh_port();

	self->receives = on_guest_a();
	self->endpoint = rdma_endpoint(self->receives ? NULL : setting("KXS_TEST_PEER"), port);
	shell("%s", NETEM(""));
	MEET("start");
}

FIXTURE_TEARDOWN(guests)
{
	MEET("end");
}

TEST_F(guests, a_dial_finds_a_host_that_answers_late)
{
	enum { ARP_GIVES_UP_MS = 3000 };
	void *socket = open_socket(XS_PAIR);

	if (self->receives) {
		bind_to(socket, self->endpoint);
		shell("%s", NETEM("loss 100%"));
		MEET("silent");
		MEET("dialled");
		sleep_ms(ARP_GIVES_UP_MS + 1000);
		shell("%s", NETEM(""));
		MEET("answering");
		expect(socket, "found");
		return;
	}
	MEET("silent");
	shell("ip neighbour flush dev $KXS_TEST_NETDEV");
	/* So long that a second try cannot be what finds it. */
	set_int(socket, KXS_CONNECT_TIMEOUT, 100 * PATIENCE);
	connect_to(socket, self->endpoint);
	MEET("dialled");
	MEET("answering");
	await_event(socket, KXS_EVENT_CONNECTED);
	put(socket, "found");
}

TEST_F(guests, requests_and_replies_cross_over_ipv6)
{
	void *socket = open_socket(self->receives ? XS_REP : XS_REQ);

	set_int(socket, XS_IPV4ONLY, 0);
	if (self->receives) {
		bind_to(socket, "rdma://*:5555");
		expect(socket, "two|parts");
		put_numbered(socket, 7, MIB);
	} else {
		connect_to(socket, rdma_endpoint(setting("KXS_TEST_PEER6"), 5555));
		put(socket, "two|parts");
		expect_sequence(socket, 7, 8);
	}
}

TEST_F(guests, loss_and_reordering_cost_no_message)
{
	struct tally tally = {};

	shell("%s", NETEM("delay 2ms reorder 10% loss 3%"));
	if (self->receives)
		take_stream(listen_at(XS_PULL, self->endpoint), &tally, 2000);
	else
		spawn(send_stream, self->endpoint);
	MEET("received");
	if (self->receives)
		CHECK(tally.runs[0].first == 0);
	else
		shell("tc -s qdisc show dev $KXS_TEST_NETDEV | grep -q 'dropped [1-9]'");
}

static uint32_t *sends_completed;

static void send_and_count(const char *endpoint)
{
	void *push = dial(XS_PUSH, endpoint);

	set_int(push, XS_LINGER, -1);
	for (uint32_t n = 0;; n++) {
		put_numbered(push, n, stream_size(n));
		__atomic_store_n(sends_completed, n + 1, __ATOMIC_RELEASE);
	}
}

TEST_F(guests, a_killed_sender_loses_nothing_that_it_had_sent)
{
	void *report = open_socket(XS_PAIR);
	struct tally tally = {};
	pid_t sender;
	void *pull;

	if (!self->receives) {
		sends_completed = mmap(NULL, sizeof(*sends_completed), PROT_READ | PROT_WRITE,
				       MAP_SHARED | MAP_ANONYMOUS, -1, 0);
		sender = spawn(send_and_count, self->endpoint);
		EVENTUALLY(__atomic_load_n(sends_completed, __ATOMIC_ACQUIRE) > 1500);
		kill_child(sender);
		connect_to(report, rdma_endpoint(setting("KXS_TEST_PEER"), 5556));
		put_numbered(report, *sends_completed, 8);
		return;
	}
	bind_to(report, rdma_endpoint(NULL, 5556));
	pull = listen_at(XS_PULL, self->endpoint);
	take_stream(pull, &tally, 1000);
	take_stream(pull, &tally, take_numbered(report) - 1000);
	await_cause(pull, KXS_EVENT_DISCONNECTED, KXS_CAUSE_EXITED);
	/* It may have died between a send and counting it. */
	take_stream(pull, &tally, !!ready(pull, POLLIN, 0));
	expect_nothing(pull);
	CHECK(tally.connections == 1 && tally.runs[0].first == 0);
}

static void receive_500(const char *endpoint)
{
	expect_sequence(listen_at(XS_PULL, endpoint), 0, 500);
	halt();
}

TEST_F(guests, a_killed_receiver_sees_nothing_twice)
{
	struct tally tally = {};
	pid_t receiver;

	if (!self->receives) {
		spawn(send_stream, self->endpoint);
		return;
	}
	receiver = spawn(receive_500, self->endpoint);
	await_halt(receiver);
	kill_child(receiver);
	take_stream(listen_at(XS_PULL, self->endpoint), &tally, 500);
	CHECK(tally.runs[0].first >= 500);
}

static void *listen_with_heartbeats(const char *endpoint, int timeout_ms)
{
	void *pull = with_short_queues(open_socket(XS_PULL));

	set_int(pull, KXS_HEARTBEAT_IVL, slow(200));
	set_int(pull, KXS_HEARTBEAT_TIMEOUT, slow(timeout_ms));
	set_int(pull, XS_RCVTIMEO, 15000 + PATIENCE);
	bind_to(pull, endpoint);
	return pull;
}

TEST_F(guests, a_stream_resumes_after_the_path_was_cut)
{
	struct tally tally = {};
	void *pull;

	if (!self->receives) {
		spawn(send_stream, self->endpoint);
		return;
	}
	pull = listen_with_heartbeats(self->endpoint, 500);
	take_stream(pull, &tally, 300);
	shell("%s", NETEM("loss 100%"));
	await_event(pull, KXS_EVENT_DISCONNECTED);
	shell("%s", NETEM(""));
	take_resumed_stream(pull, &tally, 300);
}

/* First for a moment, and then until the connection is given up. */
TEST_F(guests, a_carrier_flaps)
{
	struct tally tally = {};
	void *pull;

	if (!self->receives) {
		spawn(send_stream, self->endpoint);
		return;
	}
	pull = listen_with_heartbeats(self->endpoint, 1500);
	take_stream(pull, &tally, 200);

	shell("set-carrier off");
	/* The sender never pauses, so the stream dries up only if the path is really cut. */
	for (int taken = 0; ready(pull, POLLIN, 100); taken++) {
		CHECK(taken < 2000);
		take_stream(pull, &tally, 1);
	}
	shell("set-carrier on");
	take_stream(pull, &tally, 600);

	shell("set-carrier off");
	WITHIN(3 * PATIENCE, !socket_info(pull).peers);
	shell("set-carrier on");
	take_resumed_stream(pull, &tally, 300);
}

/* Returns the ToS of the next incoming packet that holds @mark: RoCE, or TCP from siw. */
static int captured_tos(int capture, const char *mark)
{
	enum { ROCE_PORT = 4791 };
	struct {
		struct iphdr ip;
		struct udphdr udp;
		char rest[2048];
	} packet;
	int len;

	do {
		len = recv(capture, &packet, sizeof(packet), MSG_DONTWAIT);
		CHECK(len > 0);
	} while ((!on_siw() && ntohs(packet.udp.dest) != ROCE_PORT) ||
		 !memmem(&packet, len, mark, strlen(mark)));
	return packet.ip.tos & ~IPTOS_ECN_MASK;
}

TEST_F(guests, traffic_class)
{
	enum { LOSSLESS = 104 };
	int capture = socket(AF_PACKET, SOCK_DGRAM, htons(ETH_P_IP)), room = 8 * MIB;
	void *marked = open_socket(XS_PAIR);

	CHECK_EQ(setsockopt(capture, SOL_SOCKET, SO_RCVBUFFORCE, &room, sizeof(room)), 0);
	set_int(marked, KXS_TOS, LOSSLESS);
	if (self->receives)
		bind_to(marked, self->endpoint);
	else
		connect_to(marked, self->endpoint);

	for (int dial = 0; dial < 2; dial++) {
		const char *mark = text_of("marked, on connection %d", dial);
		uint32_t peer = await_event(marked, KXS_EVENT_CONNECTED).peer;

		put(marked, mark);
		expect(marked, mark);
		/* siw takes the option and ignores it. */
		CHECK_EQ(captured_tos(capture, mark), on_siw() ? 0 : LOSSLESS);
		MEET(text_of("seen-%d", dial));
		if (self->receives && !dial)
			CHECK_EQ(kxs_drop_peer(marked, peer, NULL), 0);
	}

	if (self->receives) {
		expect(listen_at(XS_PULL, rdma_endpoint(NULL, 5557)), "another socket");
		CHECK_EQ(captured_tos(capture, "another socket"), 0);
	} else {
		put(dial(XS_PUSH, rdma_endpoint(setting("KXS_TEST_PEER"), 5557)), "another socket");
	}
}

TEST_F(guests, a_listeners_traffic_class_needs_no_help_from_the_dialler)
{
	enum { LOSSLESS = 104 };
	int capture = socket(AF_PACKET, SOCK_DGRAM, htons(ETH_P_IP)), room = 8 * MIB;
	void *pair = open_socket(XS_PAIR);

	CHECK_EQ(setsockopt(capture, SOL_SOCKET, SO_RCVBUFFORCE, &room, sizeof(room)), 0);
	if (self->receives) {
		set_int(pair, KXS_TOS, LOSSLESS);
		bind_to(pair, self->endpoint);
		put(pair, "from the listener");
	} else {
		connect_to(pair, self->endpoint);
		expect(pair, "from the listener");
		CHECK_EQ(captured_tos(capture, "from the listener"), on_siw() ? 0 : LOSSLESS);
	}
	MEET("class-seen");
}

TEST_F(guests, unequal_mtus)
{
	void *socket = open_socket(self->receives ? XS_REP : XS_REQ);

	if (self->receives) {
		shell("ip link set $KXS_TEST_NETDEV mtu 1500");
		bind_to(socket, self->endpoint);
	}
	MEET("mtu-set");
	if (!self->receives)
		connect_to(socket, self->endpoint);
	for (size_t size = 100; size < MIB; size *= 20) {
		if (self->receives)
			CHECK_EQ(take_numbered(socket), size);
		put_numbered(socket, size, size);
		if (!self->receives)
			CHECK_EQ(take_numbered(socket), size);
	}
	if (!self->receives && !on_siw()) {
		struct kxs_event event = await_cause(socket, KXS_EVENT_REFUSED, KXS_CAUSE_MTU);

		check_contains(event_text(&event), "4096 at the dialler, 1024 at the listener");
	}
	MEET("mtu-tried");
	shell("ip link set $KXS_TEST_NETDEV mtu 9000");
}

TEST_HARNESS_MAIN
