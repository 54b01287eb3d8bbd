// SPDX-License-Identifier: MIT
/* The event stream, and what else a program can learn about its peers. */
#include <time.h>

#include "kxs_test.h"

static struct kxs_event expect_about(void *socket, enum kxs_event_type type, const char *endpoint)
{
	struct kxs_event event = expect_event(socket, type);

	check_text(event.text, endpoint);
	check_contains(event_text(&event), endpoint);
	CHECK_RANGE(time(NULL) - event.time_ns / 1000000000, -1, PATIENCE / 1000);
	CHECK_EQ(event.lost, 0);
	return event;
}

TEST_F(all, a_listener_sees_a_subscribers_whole_life)
{
	void *pub = open_socket(XS_PUB), *sub = open_socket(XS_SUB);
	const char *endpoint = join(pub, sub);
	struct kxs_event listening = expect_about(pub, KXS_EVENT_LISTENING, endpoint);
	struct kxs_event connected = expect_about(pub, KXS_EVENT_CONNECTED, endpoint), event;
	bool typed = transport_is("rdma") || transport_is("inproc");

	CHECK(!listening.peer && connected.peer && connected.endpoint == listening.endpoint);
	CHECK_EQ(connected.peer_type, typed ? XS_SUB : KXS_TYPE_UNKNOWN);
	CHECK_EQ(!!connected.addr.family, transport_is("rdma") || transport_is("tcp"));

	set_text(sub, XS_SUBSCRIBE, "topic");
	set_text(sub, XS_UNSUBSCRIBE, "topic");
	for (int type = KXS_EVENT_SUBSCRIBED; type <= KXS_EVENT_UNSUBSCRIBED; type++) {
		event = expect_about(pub, type, endpoint);
		CHECK(event.peer == connected.peer && event.data_len == 5);
		check_contains(event_text(&event), "topic");
	}

	close_socket(sub);
	event = expect_about(pub, KXS_EVENT_DISCONNECTED, endpoint);
	CHECK(event.peer == connected.peer && event.reason.cause == KXS_CAUSE_CLOSED);
	FAILS(kxs_next_event(pub, &event, QUIET), EAGAIN);
}

TEST_F(all, a_dialler_sees_each_state_of_its_endpoint)
{
	const char *endpoint = fresh_endpoint();
	void *push = open_socket(XS_PUSH), *pull;
	struct kxs_endpoint_info info;
	uint32_t first;
	int id;

	set_int(push, XS_RECONNECT_IVL, slow(50));
	id = connect_to(push, endpoint);
	CHECK_EQ(expect_about(push, KXS_EVENT_RETRYING, endpoint).reason.cause,
		 KXS_CAUSE_NO_LISTENER);
	EVENTUALLY(endpoint_info(push, id).state == KXS_ENDPOINT_WAITING);
	FAILS(kxs_wait_peer(push, 10), EAGAIN);

	pull = listen_at(XS_PULL, endpoint);
	CHECK_EQ(kxs_wait_peer(push, PATIENCE), 0);
	first = await_event(push, KXS_EVENT_CONNECTED).peer;
	info = endpoint_info(push, id);
	CHECK(info.state == KXS_ENDPOINT_CONNECTED && info.peers == 1 && !info.bound);
	CHECK_EQ(info.last_failure.cause, KXS_CAUSE_NO_LISTENER);

	await_peers(pull, 1);
	close_socket(pull);
	CHECK_EQ(expect_about(push, KXS_EVENT_DISCONNECTED, endpoint).peer, first);
	CHECK_EQ(expect_about(push, KXS_EVENT_RETRYING, endpoint).reason.cause, KXS_CAUSE_CLOSED);
	listen_at(XS_PULL, endpoint);
	CHECK(await_event(push, KXS_EVENT_CONNECTED).peer != first);
}

TEST_F(all, the_fd_shows_pollpri_while_an_event_waits)
{
	void *pull = open_socket(XS_PULL);
	const char *endpoint;

	CHECK_EQ(ready(pull, POLLPRI, 0), 0);
	endpoint = bind_fresh(pull);
	CHECK_EQ(ready(pull, POLLIN | POLLPRI, 0), POLLPRI);
	expect_event(pull, KXS_EVENT_LISTENING);
	CHECK_EQ(ready(pull, POLLPRI, 0), 0);
	dial(XS_PUSH, endpoint);
	CHECK_EQ(ready(pull, POLLPRI, PATIENCE), POLLPRI);
	expect_event(pull, KXS_EVENT_CONNECTED);
	CHECK_EQ(ready(pull, POLLPRI, 0), 0);
}

TEST_F(all, overflow_is_counted_exactly)
{
	enum { KEPT = 4, EVENTS = 20 };
	void *xpub = open_socket(XS_XPUB), *sub = open_socket(XS_SUB);
	struct kxs_event event;
	int read = 0, lost = 0;

	join(xpub, sub);
	await_event(xpub, KXS_EVENT_CONNECTED);
	set_int(xpub, KXS_EVENT_QUEUE, KEPT);
	for (int n = 0; n < EVENTS; n++) {
		set_text(sub, XS_SUBSCRIBE, text_of("%d", n));
		take(xpub);
	}
	for (; !kxs_next_event(xpub, &event, 0); read++)
		lost += event.lost;
	CHECK_EQ(read, KEPT);
	CHECK_EQ(socket_info(xpub).events_lost, EVENTS - KEPT);

	set_text(sub, XS_SUBSCRIBE, "room again");
	CHECK_EQ(lost + expect_event(xpub, KXS_EVENT_SUBSCRIBED).lost, EVENTS - KEPT);
}

TEST_F(all, no_events_are_kept_unless_asked_for)
{
	void *pull = xs_socket(test_context(), XS_PULL);
	struct kxs_event event;

	join(pull, open_socket(XS_PUSH));
	CHECK_EQ(ready(pull, POLLPRI, 0), 0);
	FAILS(kxs_next_event(pull, &event, 0), EINVAL);
	CHECK_EQ(socket_info(pull).events_lost, 0);
}

static void *named_client(const char *endpoint, const char *name)
{
	void *xreq = open_socket(XS_XREQ);

	set_text(xreq, XS_IDENTITY, name);
	connect_to(xreq, endpoint);
	put(xreq, "here");
	return xreq;
}

static void mortal_client(const char *endpoint)
{
	named_client(endpoint, "mortal");
	pause();
}

static void expect_departure(void *xrep, const char *name, enum kxs_cause cause)
{
	struct kxs_event event = await_cause(xrep, KXS_EVENT_DISCONNECTED, cause);

	check_text(text_of("%.*s", event.identity_len, event.identity), name);
}

TEST_F(remote, peer_gone)
{
	void *xrep = open_socket(XS_XREP), *calm, *rude;
	const char *endpoint = bind_fresh(xrep);
	pid_t mortal = spawn(mortal_client, endpoint);

	expect(xrep, "mortal|here");
	calm = named_client(endpoint, "calm");
	expect(xrep, "calm|here");
	kill_child(mortal);
	/* Only rdma:// has a goodbye that can say more than "closed". */
	expect_departure(xrep, "mortal",
			 strncmp(endpoint, "rdma:", 5) ? KXS_CAUSE_CLOSED : KXS_CAUSE_EXITED);

	rude = named_client(endpoint, "rude");
	expect(xrep, "rude|here");
	CHECK_EQ(kxs_drop_peer(xrep, kxs_last_peer(xrep), NULL), 0);
	FAILS(kxs_drop_peer(xrep, kxs_last_peer(xrep), NULL), ENOENT);
	expect_departure(xrep, "rude", KXS_CAUSE_DROPPED);
	await_event(rude, KXS_EVENT_DISCONNECTED);

	put(xrep, "calm|still here");
	expect(calm, "still here");
}

TEST_F(kernel, a_dropped_peer_learns_why_and_whether_to_return)
{
	struct kxs_refusal why = { .code = 5, .data_len = 4, .data = "rude" };
	void *pull = open_socket(XS_PULL), *push = dial(XS_PUSH, bind_fresh(pull));

	for (int strike = 0; strike < 2; strike++) {
		struct kxs_reason reason;

		put(push, "boo");
		expect(pull, "boo");
		why.retry_ms = strike ? KXS_RETRY_NEVER : 30;
		CHECK_EQ(kxs_drop_peer(pull, kxs_last_peer(pull), &why), 0);
		reason = await_cause(push, KXS_EVENT_DISCONNECTED, KXS_CAUSE_DROPPED).reason;
		CHECK(reason.flags == KXS_REASON_REMOTE && reason.code == 5);
		CHECK(reason.data_len == 4 && !memcmp(reason.data, "rude", 4));
	}
	CHECK_EQ(send_error(push, 0), ECONNREFUSED);
}

TEST_HARNESS_MAIN
