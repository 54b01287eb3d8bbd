// SPDX-License-Identifier: MIT
/* Usage, in a guest with one CPU: stress LOAD ENDPOINT COUNT. Prints figures as KEY=VALUE. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "../workload/meter.h"
#include "stress.h"

enum { PROBE_NS = 50000, PATIENCE_MS = 120000 };

const char *endpoint;
int count;

static void *context;
static atomic_long longest_gap, longest_at;

void set_option(void *socket, int option, int value)
{
	must(xs_setsockopt(socket, option, &value, sizeof(value)));
}

void *new_socket(int type)
{
	void *socket;

	context = context ?: must_have(xs_init());
	socket = must_have(xs_socket(context, type));
	set_option(socket, XS_LINGER, 0);
	set_option(socket, XS_SNDHWM, 0);
	set_option(socket, XS_RCVHWM, 0);
	set_option(socket, KXS_SNDBYTES, INT32_MAX);
	set_option(socket, KXS_RCVBYTES, INT32_MAX);
	set_option(socket, KXS_CONNECT_TIMEOUT, PATIENCE_MS);
	set_option(socket, KXS_HEARTBEAT_IVL, 0);
	set_option(socket, XS_BACKLOG, 4096);
	return socket;
}

void subscribe(void *sub, const char *topic)
{
	must(xs_setsockopt(sub, XS_SUBSCRIBE, topic, strlen(topic)));
}

void connect_many(void *socket, int times)
{
	while (times--)
		must(xs_connect(socket, endpoint));
}

void await_events(void *socket, enum kxs_event_type type, int events)
{
	struct kxs_event event;

	while (events) {
		must(kxs_next_event(socket, &event, PATIENCE_MS));
		events -= event.type == type;
	}
}

void end_context(void)
{
	if (context)
		must(xs_term(context));
	context = NULL;
}

/* With full preemption, only a stretch with bottom halves or preemption off delays it. */
static void *probe(void *unused)
{
	for (long last = now_ns(), now;; last = now) {
		nanosleep(&(struct timespec){ .tv_nsec = PROBE_NS }, NULL);
		now = now_ns();
		if (now - last > longest_gap) {
			longest_gap = now - last;
			longest_at = last;
		}
	}
	return unused;
}

static void run_probed(const struct load *load)
{
	const struct sched_param priority = { .sched_priority = 50 };
	pthread_t thread;

	errno = pthread_create(&thread, NULL, probe, NULL) ?:
		pthread_setschedparam(thread, SCHED_FIFO, &priority);
	if (errno)
		err(1, "the real-time probe");
	load->run();
	end_context();
	printf("hold=%ld\n", longest_gap);
	printf("hold_window=%.6f,%.6f\n", longest_at / 1e9, (longest_at + longest_gap) / 1e9);
}

static const struct load *find(const struct load *load, const char *name)
{
	while (load->name && strcmp(load->name, name))
		load++;
	return load->name ? load : NULL;
}

int main(int argc, char **argv)
{
	if (argc != 4)
		errx(2, "usage: stress LOAD ENDPOINT COUNT");
	endpoint = argv[2];
	count = atoi(argv[3]);
	if (find(holding_loads, argv[1]))
		run_probed(find(holding_loads, argv[1]));
	else if (find(scaling_loads, argv[1]))
		find(scaling_loads, argv[1])->run();
	else
		errx(2, "no load is called %s", argv[1]);
	end_context();
	return 0;
}
