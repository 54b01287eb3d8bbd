// SPDX-License-Identifier: MIT
/* Streams of message objects, which can cross by reference. Only the stamps are written. */
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>

#include "payload.h"
#include "work.h"

#define LOANS			3
#define PROXY_PORT_OFFSET	10000

static struct loan {
	char *data;
	sem_t returned;
} loans[LOANS];

/* The spoke is the proxy. Its messages come from a thread with a context of its own. */
static struct {
	const struct job *job;
	void *front;
	char endpoint[128];
	pthread_t source;
} proxy;

static void pull(struct end *end, unsigned long count)
{
	signal_on(end->job->to_spoke);
	while (count--) {
		xs_msg_t msg;
		long size;

		must(xs_msg_init(&msg));
		size = must(xs_recvmsg(end->socket, &msg, 0));
		payload_check(xs_msg_data(&msg), size, end->job->size, end->next++);
		must(xs_msg_close(&msg));
	}
}

static void stamp_and_send(struct end *end, xs_msg_t *msg)
{
	payload_stamp(xs_msg_data(msg), end->job->size, end->next++);
	must(xs_sendmsg(end->socket, msg, 0));
}

static void push_allocated(struct end *end, unsigned long count)
{
	await_signals(end->job->to_spoke, 1);
	while (count--) {
		xs_msg_t msg;

		must(kxs_msg_alloc(end->socket, &msg, end->job->size));
		stamp_and_send(end, &msg);
	}
}

static void make_loans(struct end *end)
{
	for (int i = 0; i < LOANS; i++) {
		loans[i].data = must_have(malloc(end->job->size));
		memset(loans[i].data, 'x', end->job->size);
		must(sem_init(&loans[i].returned, 0, 1));
	}
}

static void take_back(void *data, void *returned)
{
	(void)data;
	must(sem_post(returned));
}

static void push_lent(struct end *end, unsigned long count)
{
	await_signals(end->job->to_spoke, 1);
	while (count--) {
		struct loan *loan = &loans[end->next % LOANS];
		xs_msg_t msg;

		must(sem_wait(&loan->returned));
		must(xs_msg_init_data(&msg, loan->data, end->job->size, take_back,
				      &loan->returned));
		stamp_and_send(end, &msg);
	}
}

static void *run_source(void *unused)
{
	void *context = must_have(xs_init());
	struct end end = {
		.job = proxy.job,
		.socket = open_socket(proxy.job, context, XS_PUSH, false),
	};

	must(xs_connect(end.socket, proxy.endpoint));
	push_allocated(&end, end.job->warm_up_count);
	push_allocated(&end, end.job->count);
	must(xs_close(end.socket));
	must(xs_term(context));
	return unused;
}

static void forward(struct end *end, unsigned long count)
{
	while (count--) {
		xs_msg_t msg;

		must(xs_msg_init(&msg));
		must(xs_recvmsg(proxy.front, &msg, 0));
		must(xs_sendmsg(end->socket, &msg, 0));
	}
}

static void start_proxy(struct end *end)
{
	const char *hub = end->job->endpoint, *port = strrchr(hub, ':') + 1;

	snprintf(proxy.endpoint, sizeof(proxy.endpoint), "%.*s%d", (int)(port - hub), hub,
		 atoi(port) + PROXY_PORT_OFFSET);
	proxy.job = end->job;
	proxy.front = open_socket(end->job, end->context, XS_PULL, true);
	must(xs_bind(proxy.front, proxy.endpoint));
	proxy.source = start_thread(run_source);
}

static void stop_proxy(void)
{
	pthread_join(proxy.source, NULL);
	must(xs_close(proxy.front));
}

const struct work large_works[] = {
	{ "alloc", { XS_PULL, .round = pull }, { XS_PUSH, .round = push_allocated } },
	{ "lend", { XS_PULL, .round = pull }, { XS_PUSH, .join = make_loans, .round = push_lent } },
	{ "proxy", { XS_PULL, .round = pull }, { XS_PUSH, start_proxy, forward, stop_proxy } },
	{}
};
