// SPDX-License-Identifier: MIT
/*
 * Measures one kind of work, with kxs or with libzmq. The spokes are threads of a second process,
 * or for inproc:// of this one. A round to warm up comes first; the queues are empty when the
 * measured round starts and when it ends, so all of its work and no other is counted.
 */
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "growth.h"
#include "meter.h"
#include "payload.h"
#include "work.h"

#define SPOKES_MAX 64

static struct job job = { .spokes = 1, .topics = 1 };
static void *context;

static void exit_with_help(void)
{
	errx(2, "usage: [-s SUBSCRIBERS] [-t TOPICS] [-i IDLE_PEERS] [-b BUSY_POLL_US] [-m] %s %s",
	     "[-r SESSION_MS] [-k] [-w HIGH_WATER] [-z]",
	     "stream|roundtrip|publish|alloc|lend|proxy ENDPOINT SIZE COUNT");
}

static unsigned long parse_count(const char *text, unsigned long min, unsigned long max)
{
	char *rest;
	const unsigned long value = strtoul(text, &rest, 10);

	if (*rest || value < min || value > max)
		errx(2, "\"%s\" is not a number from %lu to %lu", text, min, max);
	return value;
}

static void parse_arguments(int argc, char **argv)
{
	int option;

	while ((option = getopt(argc, argv, "s:t:i:b:r:w:kmz")) != -1) {
		if (option == 's')
			job.spokes = parse_count(optarg, 1, SPOKES_MAX);
		else if (option == 't')
			job.topics = parse_count(optarg, 1, INT32_MAX);
		else if (option == 'i')
			job.idle_peers = parse_count(optarg, 0, INT32_MAX);
		else if (option == 'b')
			job.busy_poll_us = parse_count(optarg, 0, INT32_MAX);
		else if (option == 'r')
			job.session_ms = parse_count(optarg, 0, INT32_MAX);
		else if (option == 'k')
			job.has_keys = true;
		else if (option == 'w')
			job.high_water = parse_count(optarg, 1, INT32_MAX);
		else if (option == 'z')
			job.zero_copy = 1;
		else if (option == 'm')
			job.watch_memory = true;
		else
			exit_with_help();
	}
	if (argc - optind != 4)
		exit_with_help();
	job.work = find_work(argv[optind]);
	if (!job.work || (job.spokes > 1 && job.work->hub.type != XS_PUB))
		exit_with_help();
	job.endpoint = argv[optind + 1];
	job.size = parse_count(argv[optind + 2], PAYLOAD_MIN, INT32_MAX);
	job.count = parse_count(argv[optind + 3], 1, INT32_MAX);
	/* Even a few large messages must first fill the queues to their marks. */
	job.warm_up_count = job.high_water ? job.count : (job.count + 3) / 4;
}

static struct end open_end(const struct role *role)
{
	struct end end = {
		.job = &job,
		.context = context,
		.socket = open_socket(&job, context, role->type, role == &job.work->hub),
		.buffer = must_have(malloc(job.size)),
	};

	memset(end.buffer, 'x', job.size);
	return end;
}

static void close_end(struct end *end)
{
	must(xs_close(end->socket));
	free(end->buffer);
}

static void warm_up(const struct role *role, struct end *end)
{
	if (role->join)
		role->join(end);
	role->round(end, job.warm_up_count);
}

static void *run_spoke(void *unused)
{
	const struct role *role = &job.work->spoke;
	struct end end = open_end(role);

	must(xs_connect(end.socket, job.endpoint));
	warm_up(role, &end);
	role->round(&end, job.count);
	/* Closing is not part of the work. */
	await_signals(job.to_spoke, 1);
	close_end(&end);
	if (role->leave)
		role->leave();
	return unused;
}

static void *run_spokes(void *unused)
{
	pthread_t threads[SPOKES_MAX];
	void *idle = NULL;

	await_signals(job.to_spoke, 1);
	if (job.idle_peers)
		idle = dial_idle_peers(&job, context);
	for (unsigned long i = 0; i < job.spokes; i++)
		threads[i] = start_thread(run_spoke);
	for (unsigned long i = 0; i < job.spokes; i++)
		pthread_join(threads[i], NULL);
	if (idle)
		must(xs_close(idle));
	return unused;
}

static void run_hub(void)
{
	const struct role *role = &job.work->hub;
	struct end end = open_end(role);
	struct counts counts;
	struct meter meter;

	must(xs_bind(end.socket, job.endpoint));
	signal_on(job.to_spoke);
	if (job.idle_peers)
		admit_idle_peers(&job, end.socket);

	/* Watching has a cost of its own, so it is the warm-up that is watched. */
	if (job.watch_memory)
		start_watching_memory();
	warm_up(role, &end);
	if (job.watch_memory)
		report_peak_memory();

	counts_start(&counts);
	meter_start(&meter);
	role->round(&end, job.count);
	meter_report(&meter, "cost", job.count * job.spokes);
	counts_report(&counts, job.count * job.spokes);

	for (unsigned long i = 0; i < job.spokes; i++)
		signal_on(job.to_spoke);
	close_end(&end);
}

static void run_in_threads(void)
{
	pthread_t spokes;

	context = must_have(xs_init());
	spokes = start_thread(run_spokes);
	run_hub();
	pthread_join(spokes, NULL);
	must(xs_term(context));
}

/* The spokes' process has said what went wrong; the hub would wait for it for ever. */
static void end_if_child_failed(int signal, siginfo_t *child, void *registers)
{
	(void)signal;
	(void)registers;
	if (child->si_status)
		_exit(1);
}

static void run_in_processes(void)
{
	const struct sigaction on_exit = {
		.sa_sigaction = end_if_child_failed,
		.sa_flags = SA_SIGINFO | SA_RESTART,
	};
	pid_t child;

	must(sigaction(SIGCHLD, &on_exit, NULL));
	child = must(fork());
	context = must_have(xs_init());
	if (child) {
		run_hub();
		must(waitpid(child, NULL, 0));
	} else {
		must(prctl(PR_SET_PDEATHSIG, SIGKILL));
		run_spokes(NULL);
	}
	must(xs_term(context));
}

int main(int argc, char **argv)
{
	parse_arguments(argc, argv);
	must(pipe(job.to_hub));
	must(pipe(job.to_spoke));
	if (strncmp(job.endpoint, "inproc:", strlen("inproc:")))
		run_in_processes();
	else
		run_in_threads();
	return 0;
}
