// SPDX-License-Identifier: MIT
/*
 * Sends, reads and every way to end a connection, mixed at random from KXS_TEST_SEED. Each message
 * that a send accepted must be delivered, queued, dropped or in doubt.
 */
#include <signal.h>
#include <sys/mman.h>

#include "kxs_test.h"

enum { READERS = 3, STEPS = 120, MESSAGES = 2000, LONGEST = 200 * KIB };

struct reader {
	const char *endpoint;
	void *socket;
	uint32_t read;
	int id;			/* of the sender's connect */
};

static struct {
	int reader_type;
	void *sender;
	struct reader readers[READERS];
	uint32_t accepted, read;
	uint64_t delivered;	/* to readers that have closed */
	volatile uint64_t *in_victim;
	bool flush_failed;
	bool seen[MESSAGES];
} run;

static int below(int bound)
{
	return random() % bound;
}

static void open_reader(struct reader *reader)
{
	const uint64_t longest = LONGEST;

	reader->socket = with_short_queues(open_socket(run.reader_type));
	reader->read = 0;
	CHECK_EQ(xs_setsockopt(reader->socket, XS_MAXMSGSIZE, &longest, sizeof(longest)), 0);
	bind_to(reader->socket, reader->endpoint);
}

static void send_some(void)
{
	static const size_t sizes[] = { 8, 8, 100, 900, 5000, 70 * KIB };

	for (int n = below(12); n && run.accepted < MESSAGES; n--) {
		size_t size = below(40) ? sizes[below(ARRAY_SIZE(sizes))] : LONGEST + 1;

		run.accepted += try_numbered(run.sender, run.accepted, size);
	}
}

static void read_some(struct reader *reader, int most)
{
	while (most-- && ready(reader->socket, POLLIN, 0)) {
		uint32_t number = take_numbered(reader->socket);

		CHECK(number < run.accepted && !run.seen[number]);
		run.seen[number] = true;
		run.read++;
		reader->read++;
	}
}

/* What a reader holds as it closes has been delivered. It first takes no more, to count that. */
static void restart(struct reader *reader)
{
	struct kxs_peer_info peer = {};

	set_int(reader->socket, KXS_DRAIN, 10);
	do {
		for (peer.id = 0; !kxs_next_peer(reader->socket, peer.id, &peer);)
			kxs_drop_peer(reader->socket, peer.id, NULL);
		sleep_ms(QUIET);
	} while (socket_info(reader->socket).peers);
	run.delivered += socket_info(reader->socket).traffic.received - reader->read;
	close_socket(reader->socket);
	open_reader(reader);
}

static void read_until_killed(const char *endpoint)
{
	void *socket = with_short_queues(open_socket(run.reader_type));

	bind_to(socket, endpoint);
	for (;; sleep_ms(2))
		*run.in_victim = socket_info(socket).traffic.received;
}

/* One more reader, in a process that never reads, and dies when it has taken all that it will. */
static void kill_a_reader(void)
{
	const char *endpoint = fresh_endpoint();
	pid_t victim = spawn(read_until_killed, endpoint);
	int id = connect_to(run.sender, endpoint);
	uint64_t received;

	EVENTUALLY(endpoint_info(run.sender, id).peers);
	for (int n = 0; n < 8; n++)
		send_some();
	do {
		received = *run.in_victim;
		sleep_ms(slow(150));
	} while (received != *run.in_victim);
	kill_child(victim);
	run.delivered += received;
	set_int(run.sender, XS_LINGER, 0);
	CHECK_EQ(xs_shutdown(run.sender, id), 0);
}

static void drop_a_peer(void *socket)
{
	struct kxs_peer_info peer;

	set_int(socket, XS_LINGER, below(2) * 50);
	if (!kxs_next_peer(socket, 0, &peer) && kxs_drop_peer(socket, peer.id, NULL))
		CHECK_EQ(errno, ENOENT);
}

static void redial(struct reader *reader)
{
	set_int(run.sender, XS_LINGER, below(2) * 50);
	CHECK_EQ(xs_shutdown(run.sender, reader->id), 0);
	reader->id = connect_to(run.sender, reader->endpoint);
}

static bool flushed(int timeout)
{
	if (!kxs_flush(run.sender, timeout))
		return true;
	CHECK(errno == EAGAIN || errno == ECONNRESET);
	run.flush_failed |= errno == ECONNRESET;
	return false;
}

static void take_step(bool restarts)
{
	struct reader *reader = &run.readers[below(READERS)];
	struct kxs_traffic traffic;
	int choice = below(20);

	if (choice < 9)
		send_some();
	else if (choice < 15)
		read_some(reader, below(12));
	else if (choice == 15)
		flushed(below(10));
	else if (choice == 16)
		drop_a_peer(reader->socket);
	else if (choice == 17)
		drop_a_peer(run.sender);
	else if (choice == 18 && reader->id)
		redial(reader);
	else if (restarts)
		restart(reader);
	sleep_ms(below(slow(3)));
	traffic = socket_info(run.sender).traffic;
	CHECK_EQ(traffic.sent + traffic.dropped + traffic.tx_queued, run.accepted);
}

static bool all_is_read(void)
{
	for (int i = 0; i < READERS; i++)
		read_some(&run.readers[i], MESSAGES);
	return flushed(10);
}

static uint64_t accounted_for(void)
{
	struct kxs_socket_info info = socket_info(run.sender);

	return run.read + run.delivered + info.traffic.dropped + info.in_doubt;
}

static void mix(int sender_type, int reader_type, bool restarts)
{
	struct kxs_socket_info info;

	seed_random(100 * sender_type + restarts);
	run.reader_type = reader_type;
	run.in_victim = mmap(NULL, sizeof(*run.in_victim), PROT_READ | PROT_WRITE,
			     MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	run.sender = with_short_queues(open_socket(sender_type));
	for (struct reader *reader = run.readers; reader < run.readers + READERS; reader++) {
		reader->endpoint = fresh_endpoint();
		open_reader(reader);
		reader->id = connect_to(run.sender, reader->endpoint);
	}
	for (int step = 0; step < STEPS; step++)
		take_step(restarts);
	if (restarts && !transport_is("inproc"))
		kill_a_reader();
	WITHIN(3 * PATIENCE, all_is_read());
	/* A refusal for size may come after the acknowledgment. */
	EVENTUALLY(all_is_read() && accounted_for() >= run.accepted);
	info = socket_info(run.sender);
	flushed(0);
	CHECK_EQ(info.traffic.sent + info.traffic.dropped, run.accepted);
	CHECK_RANGE(run.read, 1, info.traffic.sent);
	CHECK(run.flush_failed || !(info.traffic.dropped + info.in_doubt));
}

TEST_F(all, push_with_readers_that_stay)
{
	mix(XS_PUSH, XS_PULL, false);
}

TEST_F(all, push_with_readers_that_close_or_die)
{
	mix(XS_PUSH, XS_PULL, true);
}

TEST_F(all, xreq)
{
	mix(XS_XREQ, XS_XREQ, false);
}

TEST_F(all, pair)
{
	mix(XS_PAIR, XS_PAIR, false);
}

TEST_HARNESS_MAIN
