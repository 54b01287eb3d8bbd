// SPDX-License-Identifier: MIT
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#include "growth.h"
#include "meter.h"

#define SETTLE_MS	500

static pthread_t watcher;
static atomic_bool watching;
static int64_t peak_bytes;

static int64_t message_bytes(void)
{
	return sum_in_file(SYSFS "message_bytes", "");
}

static int64_t own_bytes(void)
{
	return sum_in_file(SYSFS "connection_bytes", "") + message_bytes();
}

/* MemFree leaves out the free pages on each CPU's own lists, which can be many megabytes. */
static int64_t free_bytes(void)
{
	return sum_in_file("/proc/meminfo", "MemFree:") * 1024 +
	       sum_in_file("/proc/zoneinfo", " count:") * getpagesize();
}

#ifdef WITH_LIBZMQ
static void await_peers(const struct job *job, void *socket)
{
	(void)socket;
	errx(1, "only kxs is measured with %lu idle peers", job->idle_peers);
}
#else
static void await_peers(const struct job *job, void *socket)
{
	struct kxs_socket_info info = {};

	/* Asking may cost more with more peers, so do it seldom. */
	while (info.peers < job->idle_peers) {
		poll(NULL, 0, job->idle_peers / 20 + 1);
		must(kxs_get_socket(socket, &info));
	}
}
#endif

void admit_idle_peers(const struct job *job, void *socket)
{
	/* Both ends of each connection are on this machine. */
	const double ends = 2.0 * job->idle_peers;
	int64_t own, all;
	struct meter meter;

	await_signals(job->to_hub, 1);
	poll(NULL, 0, SETTLE_MS);
	own = own_bytes();
	all = free_bytes();

	meter_start(&meter);
	signal_on(job->to_spoke);
	await_signals(job->to_hub, 1);
	await_peers(job, socket);
	meter_report(&meter, "connect", job->idle_peers);

	poll(NULL, 0, SETTLE_MS);
	own = own_bytes() - own;
	all -= free_bytes();
	printf("own_memory=%.0f\nother_memory=%.0f\n", own / ends, (all - own) / ends);
	signal_on(job->to_spoke);
}

/* One socket makes all the connections, so that no socket's rings count as a peer's memory. */
void *dial_idle_peers(const struct job *job, void *context)
{
	void *socket = must_have(xs_socket(context, job->work->spoke.type));

	signal_on(job->to_hub);
	await_signals(job->to_spoke, 1);
	for (unsigned long i = 0; i < job->idle_peers; i++)
		must(xs_connect(socket, job->endpoint));
	signal_on(job->to_hub);
	await_signals(job->to_spoke, 1);
	return socket;
}

static void *watch_memory(void *unused)
{
	while (watching) {
		const int64_t bytes = message_bytes();

		if (bytes > peak_bytes)
			peak_bytes = bytes;
		poll(NULL, 0, 1);
	}
	return unused;
}

void start_watching_memory(void)
{
	watching = true;
	watcher = start_thread(watch_memory);
}

void report_peak_memory(void)
{
	watching = false;
	pthread_join(watcher, NULL);
	printf("peak_memory=%lld\n", (long long)peak_bytes);
}
