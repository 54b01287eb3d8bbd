// SPDX-License-Identifier: MIT
/* In a 64 MiB cgroup, a reader that keeps reading gets everything. */
#include <signal.h>
#include <sys/mman.h>

#include "limited.h"

enum { CGROUP_BYTES = 64 * MIB, LARGEST = 24 * MIB };

FIXTURE(load) { long unused; };
FIXTURE_VARIANT(load) { const char *scheme; };
FIXTURE_VARIANT_ADD(load, rdma) { "rdma" };
FIXTURE_VARIANT_ADD(load, inproc) { "inproc" };
FIXTURE_VARIANT_ADD(load, ipc) { "ipc" };
FIXTURE_VARIANT_ADD(load, tcp) { "tcp" };

FIXTURE_SETUP(load)
{
	/* The reader is another user, and must be able to connect to an ipc:// path. */
	umask(0);
	use_transport(variant->scheme);
	make_cgroup();
}

FIXTURE_TEARDOWN_PARENT(load)
{
	remove_cgroup();
}

/* What the processes of a case agree on before they part. */
static struct {
	int peers, messages;
	size_t size;
} plan;

/* They take no memory of their own, so all that counts is kxs's. */
static const void *zeros(void)
{
	static void *pages;

	return pages = pages ?: mmap(NULL, LARGEST, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static void *patient(void *socket)
{
	set_int(socket, XS_RCVTIMEO, 6 * PATIENCE);
	set_int(socket, XS_SNDTIMEO, 6 * PATIENCE);
	set_int(socket, KXS_CONNECT_TIMEOUT, 6 * PATIENCE);
	set_int(socket, KXS_HEARTBEAT_TIMEOUT, 6 * PATIENCE);
	return socket;
}

/* Every third message has two parts, so that its length is not known from its start. */
static void send_planned(void *socket, int n)
{
	size_t first = n % 3 ? 0 : plan.size / 2;

	if (first)
		CHECK_EQ(xs_send(socket, zeros(), first, XS_SNDMORE), first);
	CHECK_EQ(xs_send(socket, zeros(), plan.size - first, 0), plan.size - first);
}

static void read_planned(void *socket)
{
	for (int n = 0; n < plan.messages; n++) {
		size_t size = 0;

		do {
			int len = xs_recv(socket, NULL, 0, 0);

			if (len < 0)
				die("only %d of %d messages came", n, plan.messages);
			size += len;
		} while (get_int(socket, XS_RCVMORE));
		CHECK_EQ(size, plan.size);
	}
}

static void *dial_as_many(int type, const char *endpoint)
{
	void *socket = patient(open_socket(type));

	for (int n = 0; n < plan.peers; n++)
		connect_to(socket, endpoint);
	WITHIN(4 * PATIENCE, (int)socket_info(socket).peers == plan.peers);
	return socket;
}

static void *send_all(void *socket)
{
	for (int n = 0; n < plan.messages; n++)
		send_planned(socket, n);
	CHECK_EQ(kxs_flush(socket, 12 * PATIENCE), 0);
	return NULL;
}

static void *read_all(void *socket)
{
	read_planned(socket);
	return NULL;
}

static void confined_reader(const char *endpoint)
{
	pthread_t senders = 0;
	void *pull;

	confine(CGROUP_BYTES);
	pull = patient(open_socket(XS_PULL));
	bind_to(pull, endpoint);
	if (transport_is("inproc"))
		senders = start_thread(send_all, dial_as_many(XS_PUSH, endpoint));
	read_planned(pull);
	if (senders)
		await_thread(senders);
	halt();
}

static void finish(pid_t child)
{
	await_halt(child);
	kill_child(child);
	check_nobody_was_killed();
}

static void fan_in(int peers, size_t size)
{
	const char *endpoint = fresh_endpoint();
	pid_t reader;

	plan.peers = peers;
	plan.messages = peers;
	plan.size = size;
	reader = spawn(confined_reader, endpoint);
	if (!transport_is("inproc"))
		send_all(dial_as_many(XS_PUSH, endpoint));
	finish(reader);
}

TEST_F_TIMEOUT(load, a_hundred_senders_fit_and_finish, 90)
{
	fan_in(100, 400 * KIB);
}

TEST_F_TIMEOUT(load, the_largest_messages_finish_in_turn, 90)
{
	fan_in(3, LARGEST);
}

/* It also has a backlog for a peer that never comes. */
static void confined_echo(const char *endpoint)
{
	pthread_t threads[2];
	void *stuck, *pull, *push;

	confine(CGROUP_BYTES);
	stuck = dial(XS_PUSH, "inproc://nobody");
	CHECK_EQ(xs_send(stuck, zeros(), 15 * MIB, 0), 15 * MIB);
	pull = patient(open_socket(XS_PULL));
	bind_to(pull, endpoint);
	push = dial_as_many(XS_PUSH, transport_is("inproc") ? endpoint : setting("WAY_BACK"));
	threads[0] = start_thread(read_all, pull);
	threads[1] = start_thread(send_all, push);
	await_thread(threads[0]);
	await_thread(threads[1]);
	halt();
}

TEST_F_TIMEOUT(load, both_sides_send_at_once_beside_a_backlog, 90)
{
	const char *endpoint = fresh_endpoint();
	void *pull = patient(open_socket(XS_PULL));
	pthread_t reader;
	pid_t child;

	plan.peers = 4;
	plan.messages = 4;
	plan.size = 7 * MIB;
	setenv("WAY_BACK", bind_fresh(pull), 1);
	child = spawn(confined_echo, endpoint);
	if (!transport_is("inproc")) {
		reader = start_thread(read_all, pull);
		send_all(dial_as_many(XS_PUSH, endpoint));
		await_thread(reader);
	}
	finish(child);
}

static void client_with_backlog(const char *endpoint)
{
	void *client;

	confine(CGROUP_BYTES);
	client = patient(dial(XS_XREQ, endpoint));
	for (int n = 0; n < plan.messages; n++)
		CHECK_EQ(xs_send(client, zeros(), plan.size, XS_DONTWAIT), plan.size);
	if (transport_is("inproc"))
		read_planned(patient(listen_at(XS_XREQ, endpoint)));
	halt();
	pause();
}

TEST_F_TIMEOUT(load, a_client_with_a_backlog_dials_again, 90)
{
	const char *endpoint = fresh_endpoint();
	pid_t client;

	plan.messages = 2;
	plan.size = 15000 * KIB;
	client = spawn(client_with_backlog, endpoint);
	await_halt(client);
	CHECK_EQ(kill(client, SIGCONT), 0);
	if (!transport_is("inproc"))
		read_planned(patient(listen_at(XS_XREQ, endpoint)));
	kill_child(client);
}

TEST_HARNESS_MAIN
