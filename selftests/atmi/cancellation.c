// SPDX-License-Identifier: MIT
/* A client thread that is cancelled leaves nothing behind. */
#include <dirent.h>
#include <malloc.h>
#include <pthread.h>

#include "kxs_test.h"
#include "support/server.h"

static int count_fds(void)
{
	DIR *folder = opendir("/proc/self/fd");
	int count = 0;

	CHECK(folder);
	while (readdir(folder))
		count++;
	closedir(folder);
	return count;
}

static long heap_in_use(void)
{
	struct mallinfo2 heap = mallinfo2();

	return heap.uordblks + heap.hblkhd;
}

/* If @waits, @body is cancelled from here once it is inside HOLD; or else it cancels itself. */
static void run_and_cancel(void *(*body)(void *), bool waits)
{
	int held = board->held;
	pthread_t thread = start_thread(body, NULL);
	void *result;

	if (waits) {
		await_held(held + 1);
		CHECK(!pthread_cancel(thread));
	}
	CHECK(!pthread_join(thread, &result));
	CHECK(result == PTHREAD_CANCELED);
	if (waits)
		release();
}

static void expect_no_leak(void *(*body)(void *), bool waits)
{
	int fds = count_fds();
	long heap;

	/* The first cancellation loads the unwinder. */
	run_and_cancel(body, waits);
	heap = heap_in_use();
	run_and_cancel(body, waits);
	CHECK_EQ(count_fds(), fds);
	CHECK(heap_in_use() - heap < 32 * 1024);
	expect_echo("ECHO", "the buffers' lock is free");
	TP_OK(tpterm());
}

/* Leaves a large reply with the library, unclaimed. */
static void leave_a_reply(void)
{
	char *reply = NULL;
	long len;

	acall("GROW", "65536");
	TP_OK(tpcall("ECHO", NULL, 0, &reply, &len, 0));
}

static void *wait_in_tpcall(void *unused)
{
	char *reply = NULL;
	long len;

	leave_a_reply();
	tpcall("HOLD", NULL, 0, &reply, &len, TPNOTIME);
	return NULL;
}

static void *wait_in_tpgetrply(void *unused)
{
	leave_a_reply();
	get_reply(acall("HOLD", ""), TPNOTIME);
	return NULL;
}

TEST_F(remote, a_wait_on_one_server_is_cancelled)
{
	add_server();
	expect_no_leak(wait_in_tpcall, true);
	expect_no_leak(wait_in_tpgetrply, true);
}

TEST_F(remote, a_wait_on_several_servers_is_cancelled)
{
	add_server();
	add_endpoint(fresh_endpoint());
	expect_no_leak(wait_in_tpcall, true);
	expect_no_leak(wait_in_tpgetrply, true);
}

static void *cancel_before_dialling(void *unused)
{
	pthread_cancel(pthread_self());
	tpacall("ECHO", NULL, 0, 0);
	pthread_testcancel();
	return NULL;
}

static void *cancel_before_tpterm(void *unused)
{
	leave_a_reply();
	pthread_cancel(pthread_self());
	tpterm();
	pthread_testcancel();
	return NULL;
}

TEST_F(remote, dialling_and_tpterm_are_not_cancelled_half_way)
{
	add_server();
	expect_no_leak(cancel_before_dialling, false);
	expect_no_leak(cancel_before_tpterm, false);
}

TEST_HARNESS_MAIN
