// SPDX-License-Identifier: MIT
/* Every wait ends: at its deadline, when there is something to receive, or by cancellation. */
#include <signal.h>
#include <sys/wait.h>

#include "kxs_test.h"

static void wait_to_receive(int timeout)
{
	void *pull = open_socket(XS_PULL);

	set_int(pull, XS_RCVTIMEO, timeout);
	CHECK_EQ(receive_error(pull, 0), EAGAIN);
}

static void wait_to_send(int timeout)
{
	void *push = open_socket(XS_PUSH);

	set_int(push, XS_SNDTIMEO, timeout);
	CHECK_EQ(send_error(push, 0), EAGAIN);
}

static void wait_for_peer(int timeout)
{
	FAILS(kxs_wait_peer(open_socket(XS_PULL), timeout), EAGAIN);
}

static void wait_for_input(int timeout)
{
	FAILS(kxs_wait_input(open_socket(XS_PULL), timeout), EAGAIN);
}

static void wait_for_event(int timeout)
{
	struct kxs_event event;

	FAILS(kxs_next_event(open_socket(XS_PULL), &event, timeout), EAGAIN);
}

static void wait_for_flush(int timeout)
{
	void *push = dial(XS_PUSH, "inproc://nobody");

	put(push, "stuck");
	FAILS(kxs_flush(push, timeout), EAGAIN);
}

static void wait_in_poll(int timeout)
{
	xs_pollitem_t item = { .socket = open_socket(XS_PULL), .events = XS_POLLIN };

	CHECK_EQ(xs_poll(&item, 1, timeout), 0);
}

FIXTURE(waiting) {};
FIXTURE_VARIANT(waiting) { void (*wait)(int timeout); };
FIXTURE_VARIANT_ADD(waiting, receive) { wait_to_receive };
FIXTURE_VARIANT_ADD(waiting, send) { wait_to_send };
FIXTURE_VARIANT_ADD(waiting, peer) { wait_for_peer };
FIXTURE_VARIANT_ADD(waiting, input) { wait_for_input };
FIXTURE_VARIANT_ADD(waiting, event) { wait_for_event };
FIXTURE_VARIANT_ADD(waiting, flush) { wait_for_flush };
FIXTURE_VARIANT_ADD(waiting, poll) { wait_in_poll };
FIXTURE_SETUP(waiting) {}
FIXTURE_TEARDOWN(waiting) {}

static void (*chosen_wait)(int timeout);

static void wait_a_while(const char *unused __attribute__((unused)))
{
	CHECK(TIMED(chosen_wait(slow(300))) >= slow(300));
}

/* Each stop makes the kernel restart the call. */
static bool ends_though_stopped(pid_t child)
{
	int status;

	kill(child, SIGSTOP);
	CHECK_EQ(waitpid(child, &status, WUNTRACED), child);
	if (!WIFSTOPPED(status)) {
		CHECK_EQ(status, 0);
		return true;
	}
	kill(child, SIGCONT);
	sleep_ms(slow(20));
	return false;
}

TEST_F(waiting, a_restart_keeps_the_deadline)
{
	pid_t child;

	chosen_wait = variant->wait;
	child = spawn(wait_a_while, NULL);
	EVENTUALLY(ends_though_stopped(child));
}

static void *wait_for_ever(void *unused)
{
	chosen_wait(-1);
	return unused;
}

static void cancel(pthread_t thread)
{
	void *result;

	CHECK_EQ(pthread_cancel(thread), 0);
	EVENTUALLY(!pthread_tryjoin_np(thread, &result));
	CHECK(result == PTHREAD_CANCELED);
}

TEST_F(waiting, is_a_cancellation_point)
{
	pthread_t thread;

	test_context();
	chosen_wait = variant->wait;
	thread = start_thread(wait_for_ever, NULL);
	sleep_ms(slow(50));
	cancel(thread);
}

static void *open_and_close(void *finished)
{
	pthread_cancel(pthread_self());
	close_socket(open_socket(XS_PAIR));
	*(bool *)finished = true;
	return NULL;
}

static void *terminate(void *context)
{
	xs_term(context);
	return NULL;
}

TEST(a_cancelled_thread_leaves_the_context_usable)
{
	void *socket = open_socket(XS_PAIR);
	bool finished = false;

	await_thread(start_thread(open_and_close, &finished));
	CHECK(finished);
	cancel(start_thread(terminate, test_context()));
	close_socket(socket);
	end_context();
}

static uint32_t requests_read;

static void *read_request(void *rep)
{
	uint32_t number;

	CHECK_EQ(xs_recv(rep, &number, sizeof(number), 0), sizeof(number));
	CHECK_EQ(number, requests_read++);
	return NULL;
}

TEST(a_cancelled_receive_loses_no_message)
{
	void *rep = listen_at(XS_REP, "inproc://cancel"), *req = dial(XS_REQ, "inproc://cancel");

	for (uint32_t n = 0; n < 300; n++) {
		pthread_t thread = start_thread(read_request, rep);

		usleep(n % 3 * 1000);
		CHECK_EQ(xs_send(req, &n, sizeof(n), 0), sizeof(n));
		usleep(n % 10 * 20);
		pthread_cancel(thread);
		await_thread(thread);
		if (requests_read == n)
			read_request(rep);
		put(rep, "ok");
		expect(req, "ok");
	}
}

TEST_F(all, an_unwanted_backlog_hides_no_message)
{
	void *pub = open_socket(XS_PUB), *sub = open_socket(XS_SUB);
	char unwanted[500] = "A";

	set_int(pub, XS_SNDHWM, 0);
	set_int(sub, XS_RCVHWM, 100);
	join(pub, sub);
	subscribe_at(pub, sub, "A");
	subscribe_at(pub, sub, "B");
	for (int n = 0; n < 3000; n++)
		CHECK_EQ(xs_send(pub, unwanted, sizeof(unwanted), 0), sizeof(unwanted));
	EVENTUALLY(socket_info(sub).traffic.received >= 100);
	set_text(sub, XS_UNSUBSCRIBE, "A");
	put(pub, "B");
	CHECK_EQ(ready(sub, POLLIN, PATIENCE), POLLIN);
	expect(sub, "B");
}

TEST_F(all, a_quiet_sender_waits_behind_few_of_a_busy_ones_messages)
{
	void *pull = open_socket(XS_PULL), *busy = open_socket(XS_PUSH);
	void *quiet = dial(XS_PUSH, join(pull, busy));
	int ahead = 0;

	await_peers(pull, 2);
	for (int n = 0; n < 500; n++)
		put(busy, "busy");
	EVENTUALLY(socket_info(pull).traffic.received == 500);
	put(quiet, "quiet");
	EVENTUALLY(socket_info(pull).traffic.received == 501);
	while (strcmp(take(pull), "quiet"))
		ahead++;
	CHECK_RANGE(ahead, 0, 100);
}

TEST_HARNESS_MAIN
