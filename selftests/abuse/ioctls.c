// SPDX-License-Identifier: MIT
/*
 * An ordinary user makes random calls on /dev/kxs, while a second thread scribbles on the rings.
 * KXS_FUZZ_SEED (1) fixes the choices, though not the races; KXS_FUZZ_SECONDS (0) makes it go on.
 */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "check.h"
#include "fuzzer/fuzzer.h"
#include "guest.h"
#include "messages.h"
#include "sockets.h"

#define STEPS_A_ROUND	100
/* Each type on each transport. */
#define FEWEST_ROUNDS	(KXS_TYPE_COUNT * KXS_TRANSPORT_COUNT)

static const struct action {
	void (*run)(struct socket *socket);
	unsigned int weight;
	bool either_thread;
} actions[] = {
	{ send_by_ioctl, 200, true },
	{ receive_by_ioctl, 150, true },
	{ use_rings, 80, true },
	{ use_some_pipe, 200, true },
	{ wait_briefly, 40, true },
	{ send_large, 25, false },
	{ tend_regions, 10, false },
	{ set_some_option, 100, false },
	{ get_some_option, 20, false },
	{ inspect, 20, false },
	{ watch, 15, false },
	{ add_some_endpoint, 30, false },
	{ shut_down_some_endpoint, 10, false },
	{ serve_orders, 40, false },
	{ decide_on_peers, 40, false },
	{ control_some_pipe, 30, false },
	{ close_somehow, 6, false },
	{ renew_context, 1, false },
};

static const uint8_t partners[KXS_TYPE_COUNT][2] = {
	[KXS_PAIR] = { KXS_PAIR, KXS_PAIR },
	[KXS_PUSH] = { KXS_PULL, KXS_PULL },
	[KXS_PULL] = { KXS_PUSH, KXS_PUSH },
	[KXS_PUB] = { KXS_SUB, KXS_XSUB },
	[KXS_XPUB] = { KXS_SUB, KXS_XSUB },
	[KXS_SUB] = { KXS_PUB, KXS_XPUB },
	[KXS_XSUB] = { KXS_PUB, KXS_XPUB },
	[KXS_REQ] = { KXS_REP, KXS_XREP },
	[KXS_XREQ] = { KXS_REP, KXS_XREP },
	[KXS_REP] = { KXS_REQ, KXS_XREQ },
	[KXS_XREP] = { KXS_REQ, KXS_XREQ },
	[KXS_SURVEYOR] = { KXS_RESPONDENT, KXS_XRESPONDENT },
	[KXS_XSURVEYOR] = { KXS_RESPONDENT, KXS_XRESPONDENT },
	[KXS_RESPONDENT] = { KXS_SURVEYOR, KXS_XSURVEYOR },
	[KXS_XRESPONDENT] = { KXS_SURVEYOR, KXS_XSURVEYOR },
};

static _Atomic unsigned int newest, steps;
static unsigned int seed;

static int number_from(const char *variable, int otherwise)
{
	return getenv(variable) ? atoi(getenv(variable)) : otherwise;
}

/* Mostly one of the pair that was joined last. */
static struct socket *some_socket(void)
{
	return &sockets[one_in(3) ? pick(SOCKETS) : newest + pick(2)];
}

static const struct action *some_action(void)
{
	for (;;) {
		const struct action *action = &actions[pick(LENGTH_OF(actions))];

		if (pick(200) < action->weight)
			return action;
	}
}

static void *interfere(void *unused __attribute__((unused)))
{
	start_calling(~seed);
	for (unsigned int own_steps = 0;;) {
		const struct action *action = some_action();

		scribble(some_socket());
		/* It keeps pace with the first thread, or it would only fill the queues. */
		if (action->either_thread && own_steps < steps) {
			action->run(some_socket());
			own_steps++;
		} else if (one_in(20)) {
			usleep(100);
		}
	}
	return NULL;
}

static void join_new_pair(int type, int transport, bool has_keys)
{
	int context = FIRST_CONTEXT + pick(CONTEXTS), first = pick(2);
	struct socket *pair;

	newest = (newest + 2) % SOCKETS;
	pair = &sockets[newest];
	open_socket_in(&pair[0], type, context);
	open_socket_in(&pair[1], partners[type][pick(2)], context);
	for (int i = 0; i < 2; i++)
		if (has_keys != one_in(30))
			give_keys(&pair[i]);
	if (one_in(2))
		set_some_option(&pair[pick(2)]);
	join_sockets(&pair[first], &pair[!first], transport);
	note_reach(&pair[0]);
	note_reach(&pair[1]);
}

static void play_round(int type, int transport, bool has_keys)
{
	join_new_pair(type, transport, has_keys);
	for (int i = 0; i < STEPS_A_ROUND; i++, steps++)
		some_action()->run(some_socket());
}

/* Among all the other actions, a large part seldom gets through whole. */
static void play_large_round(void)
{
	join_new_pair(KXS_PAIR, KXS_TRANSPORT_INPROC, false);
	for (int i = 0; i < STEPS_A_ROUND / 4; i++, steps++) {
		send_large(some_socket());
		receive_by_ioctl(some_socket());
		tend_regions(some_socket());
	}
}

static void interrupt(int number __attribute__((unused)))
{
}

static pthread_t threads[2];

/* Any call may have been told to wait for ever. */
static void *interrupt_threads(void *unused __attribute__((unused)))
{
	for (;;) {
		sleep_ms(slow(7));
		for (int i = 0; i < 2; i++)
			pthread_kill(threads[i], SIGUSR1);
	}
	return NULL;
}

static void fuzz(const char *unused __attribute__((unused)))
{
	long end = now_ms() + 1000L * number_from("KXS_FUZZ_SECONDS", 0);
	int round;

	become_user(4242);
	CHECK(!sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = interrupt }, NULL));
	start_calling(seed);
	start_objects();
	start_peers();
	threads[0] = pthread_self();
	threads[1] = start_thread(interfere, NULL);
	start_thread(interrupt_threads, NULL);

	for (round = 0; round < FEWEST_ROUNDS || now_ms() < end; round++)
		play_round(round % FEWEST_ROUNDS / KXS_TRANSPORT_COUNT,
			   round % KXS_TRANSPORT_COUNT,
			   round % KXS_TRANSPORT_COUNT == KXS_TRANSPORT_RDMA && one_in(2));
	for (int tries = 0; !keys_are_reached(); tries++, round++) {
		if (tries == 60)
			die("no sockets with keys have had a verdict and a message");
		play_round(pick(KXS_TYPE_COUNT), KXS_TRANSPORT_RDMA, true);
	}
	for (int tries = 0; unreached_by_regions(); tries++, round++) {
		if (tries == 60)
			die("no large part has %s", unreached_by_regions());
		play_large_round();
	}
	for (int type = 0; type < KXS_TYPE_COUNT; type++) {
		for (int tries = 0; unreached(type); tries++, round++) {
			if (tries == 60)
				die("no socket of type %d has %s", type, unreached(type));
			play_round(type, tries % KXS_TRANSPORT_COUNT, false);
		}
	}
	dprintf(STDOUT_FILENO, "# seed %u: %d rounds, %lu calls, of which %lu succeeded\n", seed,
		round, calls, successes);
	/* It leaves as a crash would: all is open, and the second thread is at work. */
}

static void expect_messages_pass(const char *scheme)
{
	void *pull = open_socket(XS_PULL), *push = open_socket(XS_PUSH);

	use_transport(scheme);
	join(pull, push);
	put_sequence(push, 0, 20, 5000);
	expect_sequence(pull, 0, 20);
	close_socket(push);
	close_socket(pull);
}

static void expect_nothing_held(void)
{
	await_idle_module();
	EVENTUALLY(!module_counter("contexts") && !module_counter("connection_bytes") &&
		   !module_counter("socket_bytes") && !module_counter("region_bytes") &&
		   !module_counter("lent_bytes"));
}

int main(void)
{
	seed = number_from("KXS_FUZZ_SEED", 1);
	setlinebuf(stdout);
	puts("1..2");
	await_exit(spawn(fuzz, NULL));
	expect_nothing_held();
	puts("ok 1 random_calls_reach_every_type_and_leak_nothing");

	expect_messages_pass("rdma");
	expect_messages_pass("inproc");
	expect_messages_pass("ipc");
	end_context();
	expect_nothing_held();
	puts("ok 2 ordinary_sockets_still_work");
	return 0;
}
