// SPDX-License-Identifier: MIT
/* A dead peer holds no name and no place, however much of its input is unread. */
#include "kxs_test.h"

enum { BACKLOG = 3000 };

static void *client(int type, const char *endpoint)
{
	void *socket = open_socket(type);

	set_text(socket, XS_IDENTITY, "worker");
	set_int(socket, XS_LINGER, -1);
	connect_to(socket, endpoint);
	return socket;
}

static void *flood(int type, const char *endpoint)
{
	void *socket = client(type, endpoint);

	CHECK_EQ(kxs_wait_peer(socket, PATIENCE), 0);
	for (int n = 0; n < BACKLOG; n++)
		if (!try_numbered(socket, n, 1000) && !ready(socket, POLLOUT, slow(100)))
			break;
	return socket;
}

static void flood_as_xreq(const char *endpoint)
{
	flood(XS_XREQ, endpoint);
	halt();
}

static void flood_as_pair(const char *endpoint)
{
	flood(XS_PAIR, endpoint);
	halt();
}

static void *abandoned(int type, void (*body)(const char *), const char **endpoint)
{
	void *server = open_socket(type);
	pid_t child;

	set_int(server, XS_RCVHWM, 100);
	*endpoint = bind_fresh(server);
	child = spawn(body, *endpoint);
	await_halt(child);
	await_event(server, KXS_EVENT_CONNECTED);
	kill_child(child);
	return server;
}

/* The server has read nothing so far. Both lives are heard, and the new one is answered. */
static void expect_successor(void *server, void *successor, bool named)
{
	char part[1000];
	int old = -1, len;

	put(successor, "new life");
	await_event(server, KXS_EVENT_CONNECTED);
	put(server, named ? "worker|welcome" : "welcome");
	expect(successor, "welcome");
	CHECK_EQ(kxs_flush(successor, PATIENCE), 0);
	do {
		if (named)
			CHECK_EQ(xs_recv(server, part, sizeof(part), 0), strlen("worker"));
		len = xs_recv(server, part, sizeof(part), 0);
		CHECK(len > 0);
		old++;
	} while (len == sizeof(part));
	CHECK(old > 0);
}

TEST_F(remote, a_killed_client_gives_up_its_name)
{
	const char *endpoint;
	void *server = abandoned(XS_XREP, flood_as_xreq, &endpoint);

	expect_successor(server, client(XS_XREQ, endpoint), true);
}

TEST_F(remote, a_killed_pair_gives_up_its_place)
{
	const char *endpoint;
	void *server = abandoned(XS_PAIR, flood_as_pair, &endpoint);

	expect_successor(server, client(XS_PAIR, endpoint), false);
}

TEST_F(kernel, a_lingering_client_gives_up_its_name)
{
	void *server = open_socket(XS_XREP);
	const char *endpoint;

	set_int(server, XS_RCVHWM, 100);
	endpoint = bind_fresh(server);
	close_socket(flood(XS_XREQ, endpoint));
	await_event(server, KXS_EVENT_CONNECTED);
	expect_successor(server, client(XS_XREQ, endpoint), true);
}

TEST_F(all, a_live_client_keeps_its_name)
{
	void *server = open_socket(XS_XREP), *holder;
	const char *endpoint;

	set_int(server, XS_RCVHWM, 100);
	endpoint = bind_fresh(server);
	holder = flood(XS_XREQ, endpoint);
	client(XS_XREQ, endpoint);
	await_cause(server, KXS_EVENT_REFUSED, KXS_CAUSE_IDENTITY_IN_USE);
	put(server, "worker|still yours");
	expect(holder, "still yours");
}

static void connect_and_halt(const char *endpoint)
{
	CHECK_EQ(kxs_wait_peer(dial(XS_PUSH, endpoint), PATIENCE), 0);
	halt();
}

TEST(a_kill_is_told_apart_from_a_close)
{
	void *pull = open_socket(XS_PULL);
	pid_t child = spawn(connect_and_halt, bind_fresh(pull));
	struct kxs_event event;

	await_halt(child);
	kill_child(child);
	event = await_cause(pull, KXS_EVENT_DISCONNECTED, KXS_CAUSE_EXITED);
	check_contains(event_text(&event), "killed");
}

TEST_F(all, a_client_that_is_turned_away_backs_off)
{
	void *server = open_socket(XS_PULL), *push = open_socket(XS_PUSH);
	uint32_t delay = 20;

	refuse_all(server, (struct kxs_refusal){ .code = 400 });
	set_int(push, XS_RECONNECT_IVL_MAX, 10000);
	connect_to(push, bind_fresh(server));
	for (int n = 0; n < 5; n++, delay *= 2)
		CHECK_RANGE(await_event(push, KXS_EVENT_RETRYING).delay_ms, delay, delay + 20);
}

TEST_HARNESS_MAIN
