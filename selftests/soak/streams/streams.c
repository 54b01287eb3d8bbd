// SPDX-License-Identifier: MIT
#include <poll.h>
#include <string.h>

#include "check.h"
#include "events.h"
#include "guest.h"
#include "large.h"
#include "messages.h"
#include "promise.h"
#include "sockets.h"
#include "streams.h"

enum { FIRST_PORT = 5600, BATCH = 50 };

const struct stream streams[STREAMS] = {
	{ "push-pull", "rdma", XS_PUSH, XS_PULL, .sender_binds = false },
	{ "pair", "rdma", XS_PAIR, XS_PAIR, .sender_binds = true },
	{ "pub-sub", "rdma", XS_PUB, XS_SUB, .sender_binds = true },
	{ "req-rep", "rdma", XS_REQ, XS_REP, .sender_binds = false },
	{ "push-pull-tcp", "tcp", XS_PUSH, XS_PULL, .sender_binds = false },
	{ "fan-in", "rdma", XS_PUSH, XS_PULL, .fans_in = true },
	{ "push-pull-session", "rdma", XS_PUSH, XS_PULL, .has_session = true },
	{ "pub-sub-session", "rdma", XS_PUB, XS_SUB, .sender_binds = true, .has_session = true },
	{ "req-rep-session", "rdma", XS_REQ, XS_REP, .has_session = true },
	{ "pub-sub-keys", "rdma", XS_PUB, XS_SUB, .sender_binds = true, .has_keys = true },
	{ "push-pull-session-keys", "rdma", XS_PUSH, XS_PULL, .has_session = true,
	  .has_keys = true },
	{ "pub-sub-zero-copy", "rdma", XS_PUB, XS_SUB, .sender_binds = true, .zero_copy = true },
	{ "push-pull-session-zero-copy", "rdma", XS_PUSH, XS_PULL, .has_session = true,
	  .zero_copy = true },
};

static struct end *self;

/* From 8 bytes up, with each power of two to 8 KiB as likely as the next; now and then to 1 MiB. */
static size_t size_of(uint32_t number)
{
	uint32_t mixed = number * 2654435761U;

	if (self->stream->zero_copy && number % 64 == 0)
		return KXS_ZERO_COPY_MIN + (mixed >> 8) % (1 << (number % 512 ? 16 : 21));
	return 8 + (mixed >> 8) % (1 << (number % 128 ? mixed % 14 : 20));
}

const char *endpoint_of(const struct end *end)
{
	bool binds = end->sends == end->stream->sender_binds;
	int port = FIRST_PORT + (end->stream - streams);

	if (end->stream->has_session)
		return binds ? text_of("rdma://*:%d", port) :
			       rails_endpoint(setting("KXS_TEST_PEER"), port);
	return text_of("%s://%s:%d", end->stream->scheme,
		       setting(binds ? "KXS_TEST_ADDR" : "KXS_TEST_PEER"), port);
}

static void *open_end(void)
{
	const struct stream *stream = self->stream;
	void *socket = open_socket(self->sends ? stream->sender_type : stream->receiver_type);
	bool binds = self->sends == stream->sender_binds;

	set_int(socket, KXS_EVENT_QUEUE, stream->has_session && !self->sends ? 65536 : 0);
	set_int(socket, KXS_SESSION_TIMEOUT, stream->has_session ? 60000 : 0);
	set_int(socket, XS_RECONNECT_IVL, 200);
	set_int(socket, XS_SNDTIMEO, -1);
	set_int(socket, XS_RCVTIMEO, -1);
	set_int(socket, XS_SNDHWM, 2 * BATCH);
	set_int(socket, XS_RCVHWM, 2 * BATCH);
	set_int(socket, KXS_REQ_RESET, 1);
	if (!self->sends && stream->receiver_type == XS_SUB)
		set_text(socket, XS_SUBSCRIBE, "");
	if (stream->has_keys)
		with_common_key(socket);
	if (stream->zero_copy)
		with_zero_copy(socket);
	(binds ? bind_to : connect_to)(socket, endpoint_of(self));
	self->started = true;
	return socket;
}

/* The reply must be the request, unless the connection was lost. */
static void await_reply(void *req, uint32_t number)
{
	static uint32_t reply[(1 << 20) / sizeof(uint32_t) + 2];
	int size = xs_recv(req, reply, sizeof(reply), 0);

	if (size < 0) {
		CHECK_EQ(errno, ECONNRESET);
		return;
	}
	CHECK_EQ(size, size_of(number));
	CHECK_EQ(reply[0], number);
	check_pattern(reply + 2, size - 8, number);
}

static void send_for_ever(void *socket)
{
	for (;;) {
		uint32_t number;

		while (self->rests)
			sleep_ms(100);
		number = ++self->number;
		if (size_of(number) >= KXS_ZERO_COPY_MIN && self->stream->zero_copy)
			put_somehow(socket, number, size_of(number));
		else
			put_numbered(socket, number, size_of(number));
		if (self->stream->sender_type == XS_REQ)
			await_reply(socket, number);
		if (number % BATCH)
			continue;
		/* A publisher that never reaches its mark has no excuse for a gap. */
		while (self->stream->sender_type == XS_PUB && kxs_flush(socket, -1))
			CHECK_EQ(errno, ECONNRESET);
		sleep_ms(20);
	}
}

/* No fault of the network may end a session. Only a kill or a drop does, and says so. */
static void check_events(void *socket)
{
	struct kxs_event event;

	while (!kxs_next_event(socket, &event, 0)) {
		self->resumes += event.type == KXS_EVENT_RESUMED;
		if (event.type == KXS_EVENT_CONNECTED)
			self->peer = event.peer;
		if (event.type == KXS_EVENT_DISCONNECTED && event.peer == self->peer &&
		    event.reason.cause > KXS_CAUSE_LAST_DECISION)
			die("%s: %s", self->stream->name, event_text(&event));
	}
}

static void receive_for_ever(void *socket)
{
	/* What earlier lives received stands as a connection of its own. */
	struct tally tally = { .runs[0].last = self->number, .connections = 1 };

	for (;;) {
		int before = tally.connections;

		take_stream(socket, &tally, 1);
		self->number = tally.runs[tally.connections - 1].last;
		self->connections += tally.connections - before;
		if (!(self->messages++ % BATCH) && self->stream->has_session)
			check_events(socket);
		if (self->stream->receiver_type == XS_REP)
			put_numbered(socket, self->number, size_of(self->number));
		if (atomic_exchange(&self->drop_peer, false))
			kxs_drop_peer(socket, kxs_last_peer(socket), NULL);
		if (tally.connections > 32)
			memmove(tally.runs, tally.runs + 1,
				--tally.connections * sizeof(*tally.runs));
	}
}

static void run_end(const char *unused __attribute__((unused)))
{
	if (self->stream->fans_in)
		run_fan_in(self);
	else
		(self->sends ? send_for_ever : receive_for_ever)(open_end());
}

void start_end(struct end *end)
{
	self = end;
	end->started = false;
	end->peer = 0;
	end->pid = spawn(run_end, NULL);
	EVENTUALLY(end->started);
}
