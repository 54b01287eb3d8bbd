// SPDX-License-Identifier: MIT
/* A greedy or stalled peer hurts only itself, and a slow program keeps its connections. */
#include <arpa/inet.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include "limited.h"

static struct {
	int stalled, burst, total;
	size_t size;
	volatile int *received;
} plan;

static void publish_in_bursts(const char *endpoint)
{
	void *pub;

	confine(64 * MIB);
	pub = listen_at(XS_PUB, endpoint);
	for (int n = 0; n <= plan.stalled; n++)
		await_event(pub, KXS_EVENT_SUBSCRIBED);
	for (int sent = 0; sent < plan.total; sent += plan.burst) {
		put_sequence(pub, sent, sent + plan.burst, plan.size);
		WITHIN(2 * PATIENCE, *plan.received == sent + plan.burst);
	}
	CHECK(socket_info(pub).traffic.dropped > 0);
	CHECK_EQ(socket_info(pub).peers, plan.stalled + 1);
}

static void keep_up_beside(const char *scheme, int stalled, int burst, int total, size_t size)
{
	void *lazy = with_short_queues(open_socket(XS_SUB)), *keen = open_socket(XS_SUB);
	const char *endpoint;
	pid_t publisher;

	use_transport(scheme);
	endpoint = fresh_endpoint();
	plan.stalled = stalled;
	plan.burst = burst;
	plan.total = total;
	plan.size = size;
	plan.received = mmap(NULL, sizeof(int), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
			     -1, 0);
	publisher = spawn(publish_in_bursts, endpoint);
	set_text(lazy, XS_SUBSCRIBE, "");
	set_text(keen, XS_SUBSCRIBE, "");
	set_int(keen, XS_RCVTIMEO, 3 * PATIENCE);
	for (int n = 0; n < stalled; n++)
		connect_to(lazy, endpoint);
	connect_to(keen, endpoint);
	for (int n = 0; n < total; *plan.received = ++n)
		CHECK_EQ(take_numbered(keen), n);
	await_exit(publisher);
	check_nobody_was_killed();
}

TEST_F(limited, one_stalled_subscriber_costs_another_nothing)
{
	keep_up_beside("rdma", 1, 50, 1200, 20 * KIB);
}

TEST_F_TIMEOUT(limited, many_stalled_subscribers_cost_another_nothing, 90)
{
	keep_up_beside("rdma", 60, 50, 600, 4000);
}

TEST_F(limited, stalled_tcp_subscribers_cost_another_nothing)
{
	keep_up_beside("tcp", 8, 4, 32, MIB);
}

static void read_one_large(const char *endpoint)
{
	void *pull;

	confine(64 * MIB);
	pull = listen_at(XS_PULL, endpoint);
	set_int(pull, XS_RCVTIMEO, 10000 + 2 * PATIENCE);
	halt();
	CHECK_EQ(xs_recv(pull, NULL, 0, 0), 4 * MIB);
	await_cause(pull, KXS_EVENT_DISCONNECTED, KXS_CAUSE_NO_MEMORY);
}

/* Announces a part of 20 MiB, and sends 10. */
static void stall_in_mid_message(int port)
{
	static const unsigned char header[] = { 0xff, 0, 0, 0, 0, 1, 0x40, 0, 1, 0 };
	struct sockaddr_in to = { .sin_family = AF_INET, .sin_port = htons(port) };
	int fd = socket(AF_INET, SOCK_STREAM, 0);

	inet_pton(AF_INET, setting("KXS_TEST_ADDR"), &to.sin_addr);
	CHECK_EQ(connect(fd, (struct sockaddr *)&to, sizeof(to)), 0);
	CHECK_EQ(write(fd, header, sizeof(header)), sizeof(header));
	CHECK_EQ(write(fd, calloc(10, MIB), 10 * MIB), 10 * MIB);
}

TEST_F(limited, a_peer_that_stalls_in_mid_message_is_cut_when_others_wait)
{
	int port = fresh_port();
	const char *endpoint = text_of("tcp://%s:%d", setting("KXS_TEST_ADDR"), port);
	pid_t reader = spawn(read_one_large, endpoint);
	void *push;

	await_halt(reader);
	CHECK_EQ(kill(reader, SIGCONT), 0);
	stall_in_mid_message(port);
	push = dial(XS_PUSH, endpoint);
	put_numbered(push, 0, 4 * MIB);
	await_exit(reader);
}

static void listen_and_halt(const char *endpoint)
{
	confine(64 * MIB);
	listen_at(XS_PULL, endpoint);
	halt();
}

TEST_F_TIMEOUT(limited, diallers_that_do_not_fit_are_told_when_to_return, 90)
{
	const char *endpoint = fresh_endpoint();
	pid_t reader = spawn(listen_and_halt, endpoint);
	void *push = open_socket(XS_PUSH);
	struct kxs_event event;
	int peers = 0;

	await_halt(reader);
	do {
		connect_to(push, endpoint);
		CHECK_EQ(kxs_next_event(push, &event, PATIENCE), 0);
	} while (event.type == KXS_EVENT_CONNECTED && ++peers < 200);
	CHECK_RANGE(peers, 100, 150);
	CHECK_EQ(event.reason.cause, KXS_CAUSE_NO_MEMORY);
	CHECK_RANGE(event.reason.retry_ms, 1, 1000);
	check_contains(event_text(&event), "\"memory.max\"");
	kill_child(reader);
}

static void sleep_in_receive(const char *endpoint)
{
	void *pull = dial(XS_PULL, endpoint);

	CHECK_EQ(sched_setaffinity(0, sizeof(cpu_set_t), &(cpu_set_t){ { 1 } }), 0);
	set_int(pull, XS_RCVTIMEO, -1);
	CHECK_EQ(sched_setscheduler(0, SCHED_IDLE, &(struct sched_param){}), 0);
	take(pull);
}

static void hog_its_cpu(const char *unused __attribute__((unused)))
{
	CHECK_EQ(sched_setaffinity(0, sizeof(cpu_set_t), &(cpu_set_t){ { 1 } }), 0);
	for (;;)
		;
}

/* The reader is woken to poll for each heartbeat, and hardly ever gets its CPU. */
TEST_F(limited, a_reader_that_does_not_get_to_run_keeps_its_connection)
{
	void *push = open_socket(XS_PUSH);
	pid_t reader, hogs[8];

	set_int(push, KXS_HEARTBEAT_IVL, 50);
	set_int(push, KXS_HEARTBEAT_TIMEOUT, slow(300));
	reader = spawn(sleep_in_receive, bind_fresh(push));
	await_event(push, KXS_EVENT_CONNECTED);
	sleep_ms(slow(100));
	for (size_t i = 0; i < ARRAY_SIZE(hogs); i++)
		hogs[i] = spawn(hog_its_cpu, NULL);
	sleep_ms(slow(2000));
	expect_no_event(push, KXS_EVENT_DISCONNECTED);
	for (size_t i = 0; i < ARRAY_SIZE(hogs); i++)
		kill_child(hogs[i]);
	kill_child(reader);
}

TEST_HARNESS_MAIN
