// SPDX-License-Identifier: MIT
/*
 * Two brokers and three workers are restarted in turn under load. Each leaves with KXS_QUIESCE,
 * so no request is lost and none runs twice, though no client ever asks again. They are threads
 * here, each with a context of its own; as processes on other hosts they would be the same.
 */
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <unistd.h>

#include "forward.h"

enum { BROKERS = 2, WORKERS = 3, CLIENTS = 4, REQUESTS_MAX = 1 << 20, TICK_MS = 20 };

struct member {
	void (*run)(struct member *member, void *context);
	int number;
	pthread_t thread;
	atomic_bool must_leave;
	atomic_int served;
};

static char *fronts[BROKERS], *backs[BROKERS];
static atomic_int asked, answered;
static atomic_uchar runs[REQUESTS_MAX];

static void *dial_brokers(void *context, int type, char **endpoints)
{
	void *socket = new_socket(context, type);

	/* A broker that is away gets no share. */
	if (type == XS_REQ)
		set_option(socket, KXS_REROUTE, 1);
	for (int i = 0; i < BROKERS; i++)
		check(xs_connect(socket, endpoints[i]), endpoints[i]);
	return socket;
}

static void run_client(struct member *self, void *context)
{
	void *brokers = dial_brokers(context, XS_REQ, fronts);

	while (!self->must_leave) {
		int request = asked++, reply;

		if (request >= REQUESTS_MAX)
			errx(1, "too many requests");
		check(xs_send(brokers, &request, sizeof(request), 0), "xs_send");
		check(xs_recv(brokers, &reply, sizeof(reply), 0), "xs_recv");
		answered += reply == request;
	}
	xs_close(brokers);
}

static void run_worker(struct member *self, void *context)
{
	void *brokers = dial_brokers(context, XS_REP, backs);
	int request;

	set_option(brokers, XS_RCVTIMEO, TICK_MS);
	for (;;) {
		if (self->must_leave)
			set_option(brokers, KXS_QUIESCE, 1);
		if (xs_recv(brokers, &request, sizeof(request), 0) < 0) {
			/* Every broker has said that it sends no more. */
			if (errno == ENODATA)
				break;
			check(errno == EAGAIN ? 0 : -1, "xs_recv");
			continue;
		}
		runs[request % (unsigned int)REQUESTS_MAX]++;
		self->served++;
		check(xs_send(brokers, &request, sizeof(request), 0), "xs_send");
	}
	xs_close(brokers);
}

/* Returns false if a quiesced socket has nothing more. */
static bool forward_request(void *clients, void *workers)
{
	xs_msg_t identity;

	xs_msg_init(&identity);
	if (xs_recvmsg(clients, &identity, 0) < 0)
		return check(errno == ENODATA ? false : -1, "xs_recvmsg");
	check(xs_sendmsg(workers, &identity, XS_SNDMORE), "xs_sendmsg");
	forward(clients, workers);
	return true;
}

static void run_broker(struct member *self, void *context)
{
	void *clients = new_socket(context, XS_XREP), *workers = new_socket(context, XS_XREQ);
	bool more_requests = true;
	int unanswered = 0;

	check(xs_bind(clients, fronts[self->number]), fronts[self->number]);
	check(xs_bind(workers, backs[self->number]), backs[self->number]);
	while (more_requests || unanswered) {
		xs_pollitem_t items[] = {
			{ .socket = clients, .events = more_requests ? XS_POLLIN : 0 },
			{ .socket = workers, .events = XS_POLLIN },
		};

		if (self->must_leave)
			set_option(clients, KXS_QUIESCE, 1);
		check(xs_poll(items, 2, TICK_MS), "xs_poll");
		if (items[1].revents) {
			forward(workers, clients);
			unanswered--;
			self->served++;
		}
		if (items[0].revents) {
			more_requests = forward_request(clients, workers);
			unanswered += more_requests;
		}
	}
	xs_close(clients);
	xs_close(workers);
}

static void *run_member(void *argument)
{
	struct member *member = argument;
	void *context = new_context();

	member->run(member, context);
	check(xs_term(context), "xs_term");
	return NULL;
}

static void launch(struct member *member)
{
	member->must_leave = false;
	member->served = 0;
	if (pthread_create(&member->thread, NULL, run_member, member))
		errx(1, "no thread");
}

static void stop(struct member *member)
{
	member->must_leave = true;
	pthread_join(member->thread, NULL);
}

static void await_work(const struct member *member)
{
	while (member->served < 20)
		usleep(TICK_MS * 1000);
}

int main(int argc, char **argv)
{
	struct member members[BROKERS + WORKERS + CLIENTS] = {};
	const int servers = BROKERS + WORKERS;
	int twice = 0;

	if (argc != 1 + 2 * BROKERS)
		errx(2, "give four endpoints: each broker's for clients, and for workers");
	for (int i = 0; i < BROKERS; i++) {
		fronts[i] = argv[1 + 2 * i];
		backs[i] = argv[2 + 2 * i];
	}
	for (int i = 0; i < servers + CLIENTS; i++) {
		members[i].run = i < BROKERS ? run_broker : i < servers ? run_worker : run_client;
		members[i].number = i;
		launch(&members[i]);
	}
	for (int i = 0; i < servers; i++) {
		await_work(&members[i]);
		stop(&members[i]);
		launch(&members[i]);
		await_work(&members[i]);
		printf("%s %d is back at work\n", i < BROKERS ? "broker" : "worker", i);
	}
	for (int i = servers + CLIENTS; i--;)
		stop(&members[i]);

	for (int i = 0; i < asked; i++)
		twice += runs[i] > 1;
	printf("%d requests: %d lost, %d run twice\n", asked, asked - answered, twice);
	return asked != answered || twice;
}
