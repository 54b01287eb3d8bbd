// SPDX-License-Identifier: MIT
/* The options that change how a pattern queues and routes. */
#include "kxs_test.h"

#define SUBSCRIBE	"%00%01%00%01"
#define CANCEL		"%00%02%00%01"

static void *with(int type, int option)
{
	void *socket = open_socket(type);

	set_int(socket, option, 1);
	return socket;
}

static void *dealer_named(const char *name)
{
	void *dealer = open_socket(XS_XREQ);

	set_text(dealer, XS_IDENTITY, name);
	return dealer;
}

static int offer_to(void *router, const char *name, int flags)
{
	static char data[32 * KIB];

	if (xs_send(router, name, strlen(name), XS_SNDMORE | flags) < 0)
		return -1;
	CHECK_EQ(xs_send(router, data, sizeof(data), XS_DONTWAIT), sizeof(data));
	return 0;
}

static int fill_route(void *router, const char *name)
{
	int sent = 0;

	set_int(router, XS_SNDTIMEO, 4 * QUIET);
	while (!offer_to(router, name, 0))
		sent++;
	CHECK_EQ(errno, EAGAIN);
	set_int(router, XS_SNDTIMEO, PATIENCE);
	return sent;
}

TEST(an_option_of_another_type_is_refused)
{
	FAILS(xs_setsockopt(open_socket(XS_PUSH), KXS_MANDATORY, &(int){ 1 }, sizeof(int)),
	      ENOTSUP);
	check_contains(xs_strerror(errno), "type of socket");
	FAILS(xs_setsockopt(open_socket(XS_REQ), KXS_CONFLATE, &(int){ 1 }, sizeof(int)), ENOTSUP);
}

TEST_F(all, mandatory_routing_fails_or_waits_at_the_identity)
{
	void *router = with_short_queues(with(XS_XREP, KXS_MANDATORY));
	void *slow_peer = with_short_queues(dealer_named("slow")), *quick = dealer_named("quick");
	int sent;

	CHECK(!ready(router, POLLOUT, 0));
	FAILS(offer_to(router, "slow", 0), EHOSTUNREACH);
	join(router, slow_peer);
	sent = fill_route(router, "slow");
	CHECK(!ready(router, POLLOUT, 0));
	join(router, quick);
	put(router, "quick|hello");
	expect(quick, "hello");
	while (sent--)
		CHECK_EQ(xs_recv(slow_peer, NULL, 0, 0), 32 * KIB);
	CHECK_EQ(socket_info(router).traffic.dropped, 0);
}

static void *close_soon(void *socket)
{
	sleep_ms(QUIET);
	close_socket(socket);
	return NULL;
}

TEST_F(all, a_mandatory_send_that_waits_learns_that_its_peer_has_gone)
{
	void *router = with_short_queues(with(XS_XREP, KXS_MANDATORY));
	void *dealer = with_short_queues(dealer_named("slow"));
	pthread_t closer;

	join(router, dealer);
	fill_route(router, "slow");
	closer = start_thread(close_soon, dealer);
	while (!offer_to(router, "slow", 0))
		;
	CHECK_EQ(errno, EHOSTUNREACH);
	await_thread(closer);
}

TEST_F(all, under_handover_the_newcomer_takes_the_identity)
{
	void *router = with(XS_XREP, KXS_HANDOVER), *old = dealer_named("x"),
	     *new = dealer_named("x");

	set_int(old, XS_RECONNECT_IVL, 2 * PATIENCE);
	connect_to(new, join(router, old));
	await_cause(router, KXS_EVENT_DISCONNECTED, KXS_CAUSE_IDENTITY_IN_USE);
	put(router, "x|hello");
	expect(new, "hello");
	expect_nothing(old);
}

TEST_F(all, a_probe_comes_first_and_a_connect_can_name_its_peer)
{
	void *listener = open_socket(XS_XREP), *dialler = with(XS_XREP, KXS_PROBE);
	const char *endpoint = fresh_endpoint();

	set_text(dialler, XS_IDENTITY, "me");
	set_text(dialler, KXS_CONNECT_IDENTITY, "server");
	connect_to(dialler, endpoint);
	put(dialler, "server|early");
	set_text(dialler, KXS_CONNECT_IDENTITY, "server");
	FAILS(xs_connect(dialler, fresh_endpoint()), EINVAL);
	set_text(listener, XS_IDENTITY, "its own name");
	bind_to(listener, endpoint);
	expect(listener, "me|");
	expect(listener, "me|early");
	put(listener, "me|back");
	expect(dialler, "server|back");
}

static void *dealer_with_leading_zero(void)
{
	void *dealer = with(XS_XREQ, KXS_ANY_IDENTITY);

	CHECK_EQ(xs_setsockopt(dealer, XS_IDENTITY, "\0id", 3), 0);
	return dealer;
}

TEST_F(all, an_identity_may_start_with_zero_where_both_sides_allow_it)
{
	void *router = with(XS_XREP, KXS_ANY_IDENTITY), *dealer = dealer_with_leading_zero();

	join(router, dealer);
	put(dealer, "hello");
	expect(router, "%00id|hello");
	put(router, "%00id|back");
	expect(dealer, "back");
}

TEST(such_an_identity_never_reaches_a_peer_without_the_feature)
{
	void *rep = open_socket(XS_REP), *dealer = dealer_with_leading_zero();
	struct kxs_event event;

	join(rep, dealer);
	put(dealer, "|hello");
	expect(rep, "hello");
	connect_to(dealer, bind_fresh(open_socket(XS_XREP)));
	event = await_cause(dealer, KXS_EVENT_REFUSED, KXS_CAUSE_PROTOCOL);
	check_contains(event_text(&event), "KXS_ANY_IDENTITY");
}

TEST_F(all, an_immediate_connect_has_a_queue_only_while_connected)
{
	void *push = with(XS_PUSH, KXS_IMMEDIATE), *pull;
	const char *endpoint = fresh_endpoint();

	connect_to(push, endpoint);
	CHECK_EQ(send_error(push, XS_DONTWAIT), EAGAIN);
	pull = listen_at(XS_PULL, endpoint);
	put(push, "one");
	expect(pull, "one");
	close_socket(pull);
	await_event(push, KXS_EVENT_DISCONNECTED);
	CHECK_EQ(send_error(push, XS_DONTWAIT), EAGAIN);
}

TEST_F(remote, without_redial_a_connect_ends_with_its_connection)
{
	void *push = open_socket(XS_PUSH), *pull = open_socket(XS_PULL);

	set_int(push, KXS_REDIAL, 0);
	join(pull, push);
	close_socket(pull);
	await_event(push, KXS_EVENT_DISCONNECTED);
	FAILS(kxs_wait_peer(push, PATIENCE), ECONNREFUSED);
}

TEST_F(all, conflating_keeps_the_newest_whole_message_on_either_side)
{
	void *push = with(XS_PUSH, KXS_CONFLATE), *pull = open_socket(XS_PULL);
	const char *endpoint = fresh_endpoint();
	char part[8];

	connect_to(push, endpoint);
	put_sequence(push, 0, 1500, 16);
	put_sequence(push, 1500, 1503, 100 * KIB);
	bind_to(pull, endpoint);
	CHECK_EQ(take_numbered(pull), 1502);
	CHECK_EQ(socket_info(push).traffic.dropped, 1502);

	push = open_socket(XS_PUSH);
	pull = with(XS_PULL, KXS_CONFLATE);
	join(pull, push);
	put(push, "half|read");
	CHECK_EQ(xs_recv(pull, part, sizeof(part), 0), 4);
	put_sequence(push, 0, 1500, 100);
	EVENTUALLY(socket_info(pull).traffic.received == 1501);
	expect(pull, "read");
	CHECK_EQ(take_numbered(pull), 1499);
	expect_nothing(pull);
}

TEST_F(all, a_relaxed_request_that_is_correlated_takes_only_its_own_reply)
{
	void *req = with(XS_REQ, KXS_REQ_RELAXED), *rep = open_socket(XS_REP);

	set_int(req, KXS_REQ_CORRELATE, 1);
	join(rep, req);
	put(req, "first");
	put(req, "second");
	expect(rep, "first");
	put(rep, "late");
	expect(rep, "second");
	put(rep, "right");
	expect(req, "right");
	CHECK_EQ(receive_error(req, XS_DONTWAIT), EFSM);
}

TEST_F(all, a_verbose_publisher_shows_each_subscriber_and_welcomes_it)
{
	void *xpub = open_socket(XS_XPUB), *subs[] = { open_socket(XS_SUB), open_socket(XS_SUB) };

	set_int(xpub, KXS_XPUB_VERBOSE, 2);
	set_text(xpub, KXS_XPUB_WELCOME, "a welcome");
	for (int i = 0; i < 2; i++) {
		set_text(subs[i], XS_SUBSCRIBE, "a");
		join(xpub, subs[i]);
		expect(xpub, SUBSCRIBE "a");
		expect(subs[i], "a welcome");
	}
	set_text(subs[0], XS_UNSUBSCRIBE, "a");
	expect(xpub, CANCEL "a");
	close_socket(subs[1]);
	expect(xpub, CANCEL "a");
}

TEST_F(all, a_manual_publisher_subscribes_the_peer_whose_request_it_read_last)
{
	void *xpub = with(XS_XPUB, KXS_XPUB_MANUAL);
	void *denied = open_socket(XS_XSUB), *granted = open_socket(XS_XSUB);

	join(xpub, denied);
	join(xpub, granted);
	put(granted, SUBSCRIBE "a");
	CHECK(ready(xpub, POLLIN, PATIENCE));
	put(denied, SUBSCRIBE "a");
	EVENTUALLY(socket_info(xpub).traffic.received == 2);
	expect(xpub, SUBSCRIBE "a");
	set_text(xpub, XS_SUBSCRIBE, "b");
	expect(xpub, SUBSCRIBE "a");
	put(xpub, "a");
	put(xpub, "b");
	expect(granted, "b");
	expect_nothing(denied);
	close_socket(granted);
	expect(xpub, CANCEL "a");
	expect_nothing(xpub);
}

TEST_F(all, a_publisher_that_drops_nothing_waits_only_for_a_peer_that_matches)
{
	void *pub = with_short_queues(with(XS_PUB, KXS_XPUB_NODROP));
	void *full = with_short_queues(open_socket(XS_SUB)), *other = open_socket(XS_SUB);
	int sent;

	join(pub, full);
	join(pub, other);
	subscribe_at(pub, full, "slow");
	subscribe_at(pub, other, "quick");
	sent = fill_route(pub, "slow");
	FAILS(xs_send(pub, "slow", 4, XS_DONTWAIT), EAGAIN);
	put(pub, "quick|hello");
	expect(other, "quick|hello");
	for (int i = 0; i < 2 * sent; i++)
		CHECK_EQ(xs_recv(full, NULL, 0, 0), i % 2 ? 32 * KIB : 4);
	CHECK_EQ(socket_info(pub).traffic.dropped, 0);
}

TEST_F(all, inverted_matching_gives_all_but_what_was_named)
{
	void *pub = with(XS_PUB, KXS_INVERT_MATCHING), *sub = with(XS_SUB, KXS_INVERT_MATCHING);

	join(pub, sub);
	subscribe_at(pub, sub, "noise");
	put(pub, "noise");
	put(pub, "chatter");
	put(pub, "signal");
	EVENTUALLY(socket_info(sub).traffic.received == 2);
	set_text(sub, XS_SUBSCRIBE, "chatter");
	expect(sub, "signal");
}

TEST_HARNESS_MAIN
