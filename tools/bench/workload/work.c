// SPDX-License-Identifier: MIT
/* What the two ends do. Every wait blocks. */
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>

#include "payload.h"
#include "work.h"

/*
 * A publisher waits for its subscribers after this many messages, or it would drop some. libzmq
 * learns of room only once in 500 messages, so this and 500 must stay under the mark of 1000.
 */
#define PUBLISH_BATCH	400UL

/* Probes are messages of one byte, which no topic starts with. */
#define PROBE_CONNECTED	 "<"
#define PROBE_SUBSCRIBED ">"

pthread_t start_thread(void *(*function)(void *))
{
	pthread_t thread;

	errno = pthread_create(&thread, NULL, function, NULL);
	if (errno)
		err(1, "pthread_create");
	return thread;
}

void signal_on(const int pipe[2])
{
	must(write(pipe[1], "", 1));
}

void await_signals(const int pipe[2], unsigned long count)
{
	char signals[64];

	while (count) {
		const long got = must(read(pipe[0], signals, MIN(count, sizeof(signals))));

		if (!got)
			errx(1, "the other end has gone");
		count -= got;
	}
}

static void send_next(struct end *end)
{
	payload_stamp(end->buffer, end->job->size, end->next);
	must(xs_send(end->socket, end->buffer, end->job->size, 0));
}

static long receive(struct end *end)
{
	return must(xs_recv(end->socket, end->buffer, end->job->size, 0));
}

static void check_next(struct end *end, long size)
{
	payload_check(end->buffer, size, end->job->size, end->next++);
}

static void pull(struct end *end, unsigned long count)
{
	signal_on(end->job->to_spoke);
	while (count--)
		check_next(end, receive(end));
}

static void push(struct end *end, unsigned long count)
{
	await_signals(end->job->to_spoke, 1);
	for (; count--; end->next++)
		send_next(end);
}

static void reply(struct end *end, unsigned long count)
{
	signal_on(end->job->to_spoke);
	while (count--) {
		check_next(end, receive(end));
		send_next(end);
		end->next++;
	}
	await_signals(end->job->to_hub, 1);
}

static void request(struct end *end, unsigned long count)
{
	await_signals(end->job->to_spoke, 1);
	while (count--) {
		send_next(end);
		end->next++;
		check_next(end, receive(end));
	}
	signal_on(end->job->to_hub);
}

/* Eight hex digits, all different and in no order. */
static void write_topic(char *topic, uint32_t index)
{
	uint32_t bits = index * 2654435761U;

	for (int i = 0; i < TOPIC_SIZE; i++, bits <<= 4)
		topic[i] = "0123456789abcdef"[bits >> 28];
}

static void probe_subscribers(struct end *end)
{
	const struct job *job = end->job;
	int ready = 0;

	while ((unsigned long)ready < job->spokes) {
		must(xs_send(end->socket, PROBE_CONNECTED, 1, 0));
		must(xs_send(end->socket, PROBE_SUBSCRIBED, 1, 0));
		poll(NULL, 0, 50);
		must(ioctl(job->to_hub[0], FIONREAD, &ready));
	}
	await_signals(job->to_hub, job->spokes);
}

static void await_probe(struct end *end, const char *probe)
{
	must(xs_setsockopt(end->socket, XS_SUBSCRIBE, probe, 1));
	do
		receive(end);
	while (end->buffer[0] != probe[0]);
}

/* On a live connection subscriptions travel in order, so the last one vouches for the rest. */
static void subscribe(struct end *end)
{
	char topic[TOPIC_SIZE];

	await_probe(end, PROBE_CONNECTED);
	for (unsigned long i = 0; i < end->job->topics; i++) {
		write_topic(topic, i);
		must(xs_setsockopt(end->socket, XS_SUBSCRIBE, topic, sizeof(topic)));
	}
	await_probe(end, PROBE_SUBSCRIBED);
	signal_on(end->job->to_hub);
}

static void publish(struct end *end, unsigned long count)
{
	const struct job *job = end->job;

	while (count--) {
		write_topic(end->buffer, end->next % job->topics);
		send_next(end);
		end->next++;
		if (count % PUBLISH_BATCH == 0)
			await_signals(job->to_hub, job->spokes);
	}
}

static void read_published(struct end *end, unsigned long count)
{
	while (count--) {
		long size;

		do
			size = receive(end);
		while (size == 1 && !end->next);
		check_next(end, size);
		if (count % PUBLISH_BATCH == 0)
			signal_on(end->job->to_hub);
	}
}

static const struct work works[] = {
	{ "stream", { XS_PULL, .round = pull }, { XS_PUSH, .round = push } },
	{ "roundtrip", { XS_REP, .round = reply }, { XS_REQ, .round = request } },
	{ "publish", { XS_PUB, .join = probe_subscribers, .round = publish },
		     { XS_SUB, .join = subscribe, .round = read_published } },
	{}
};

static const struct work *find_in(const struct work *work, const char *name)
{
	for (; work->name; work++)
		if (!strcmp(work->name, name))
			return work;
	return NULL;
}

const struct work *find_work(const char *name)
{
	return find_in(works, name) ?: find_in(large_works, name);
}
