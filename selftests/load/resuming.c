// SPDX-License-Identifier: MIT
/* Work that takes many holds of a socket's lock gives the same results as work that takes one. */
#include "kxs_test.h"

enum { BITS = 11, STARRED = 1 << BITS };

/* Every one of these fits BITS elements "a", and then needs "z". */
static void subscribe_to_stars(void *sub)
{
	char topic[2 * BITS + 4];

	set_int(sub, XS_FILTER, XS_FILTER_TOPIC);
	for (int n = 0; n < STARRED; n++) {
		for (int bit = 0; bit < BITS; bit++)
			memcpy(topic + 2 * bit, n >> bit & 1 ? "*." : "a.", 2);
		strcpy(topic + 2 * BITS, "*.z");
		set_text(sub, XS_SUBSCRIBE, topic);
	}
	set_int(sub, XS_FILTER, XS_FILTER_PREFIX);
}

static const char *costly(int number, char last)
{
	return text_of("a.a.a.a.a.a.a.a.a.a.a.%01900d.%c", number, last);
}

static uint32_t subscriptions_at(void *pub)
{
	struct kxs_peer_info peer = {};
	uint32_t sum = 0;

	while (!kxs_next_peer(pub, peer.id, &peer))
		sum += peer.subscriptions;
	return sum;
}

TEST_F(kernel, a_publisher_matches_costly_topics_in_order_and_never_blocks)
{
	void *pub = open_socket(XS_PUB), *sub = open_socket(XS_SUB);

	subscribe_to_stars(sub);
	join(pub, sub);
	EVENTUALLY(subscriptions_at(pub) == STARRED);
	set_int(pub, XS_SNDTIMEO, 0);
	set_int(pub, XS_LINGER, -1);
	for (int n = 0; n < 60; n++)
		put(pub, costly(n, n % 2 ? 'y' : 'z'));
	close_socket(pub);
	for (int n = 0; n < 60; n += 2)
		expect(sub, costly(n, 'z'));
	expect_nothing(sub);
}

TEST_F(kernel, a_backlog_is_filtered_against_costly_topics)
{
	void *pub = open_socket(XS_PUB), *sub = open_socket(XS_SUB);

	join(pub, sub);
	subscribe_at(pub, sub, "");
	for (int n = 0; n < 100; n++)
		put(pub, costly(n, n % 33 ? 'y' : 'z'));
	EVENTUALLY(socket_info(sub).traffic.received == 100);
	subscribe_to_stars(sub);
	set_text(sub, XS_UNSUBSCRIBE, "");
	set_int(sub, XS_RCVTIMEO, 0);
	for (int n = 0; n < 100; n += 33)
		expect(sub, costly(n, 'z'));
	expect_nothing(sub);
}

TEST_F(kernel, subscriptions_may_change_while_they_are_being_sent)
{
	enum { TOPICS = 6000 };
	void *xpub = open_socket(XS_XPUB), *sub = open_socket(XS_SUB);
	int reports = 0;

	for (int n = 0; n < TOPICS; n++)
		set_text(sub, XS_SUBSCRIBE, text_of("%05d", n));
	connect_to(sub, bind_fresh(xpub));
	for (int n = 0; n < TOPICS; n += 2)
		set_text(sub, XS_UNSUBSCRIBE, text_of("%05d", n));
	CHECK_EQ(kxs_flush(sub, PATIENCE), 0);
	EVENTUALLY(subscriptions_at(xpub) == TOPICS / 2);
	put(xpub, "00002");
	put(xpub, "05999");
	expect(sub, "05999");
	close_socket(sub);
	await_peers(xpub, 0);
	/* Each topic that came is reported as gone. */
	do {
		reports += !strncmp(take(xpub), "%00%01", 6) ? 1 : -1;
	} while (reports || ready(xpub, POLLIN, QUIET));
}

TEST(a_long_message_reaches_each_of_many_subscribers)
{
	enum { SUBSCRIBERS = 200 };
	void *pub = listen_at(XS_PUB, "inproc://many"), *sub = open_socket(XS_SUB);

	set_text(sub, XS_SUBSCRIBE, "");
	for (int n = 0; n < SUBSCRIBERS; n++)
		connect_to(sub, "inproc://many");
	EVENTUALLY(subscriptions_at(pub) == SUBSCRIBERS);
	put_numbered(pub, 1, 200 * KIB);
	put_numbered(pub, 2, 4000);
	CHECK_EQ(kxs_flush(pub, PATIENCE), 0);
	for (int n = 0; n < 2 * SUBSCRIBERS; n++)
		CHECK_EQ(take_numbered(sub), 1 + n / SUBSCRIBERS);
	expect_nothing(sub);
}

TEST_F(kernel, a_request_is_found_behind_much_junk)
{
	enum { JUNK = 20000 };
	void *rep = open_socket(XS_REP), *xreq = open_socket(XS_XREQ);

	set_int(rep, XS_RCVHWM, 0);
	join(rep, xreq);
	for (int n = 0; n < JUNK; n++)
		CHECK_EQ(xs_send(xreq, "junk", 4, 0), 4);
	put(xreq, "|request");
	EVENTUALLY(socket_info(rep).traffic.received == JUNK + 1);
	set_int(rep, XS_RCVTIMEO, 0);
	expect(rep, "request");
}

TEST_HARNESS_MAIN
