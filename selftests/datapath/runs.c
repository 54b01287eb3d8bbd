// SPDX-License-Identifier: MIT
/* A publisher matches a run of messages once. Each subscriber must get what it would singly. */
#include "kxs_test.h"

static void *publisher(void)
{
	void *pub = open_socket(XS_PUB);

	/* The longest burst: what is sent at a stretch reaches the module in one piece. */
	set_int(pub, KXS_BURST_US, 1000000);
	return pub;
}

static void *subscriber(void *pub, const char *topic)
{
	void *sub = open_socket(XS_SUB);

	join(pub, sub);
	subscribe_at(pub, sub, topic);
	return sub;
}

TEST_F(kernel, each_gets_just_what_it_subscribed_to)
{
	static const char * const prefixes[] = { "a", "ab", "b", "c" };
	static const char * const topics[] = { "a", "aa", "ab", "abc", "b", "b|b", "c", "d", "" };
	void *pub = publisher(), *subs[ARRAY_SIZE(prefixes)];
	const char *sent[200];

	seed_random(0);
	for (size_t i = 0; i < ARRAY_SIZE(subs); i++)
		subs[i] = subscriber(pub, prefixes[i]);
	for (size_t n = 0; n < ARRAY_SIZE(sent); n++) {
		sent[n] = n && random() % 3 ? sent[n - 1] : topics[random() % ARRAY_SIZE(topics)];
		put(pub, sent[n]);
	}
	CHECK_EQ(kxs_flush(pub, PATIENCE), 0);
	for (size_t i = 0; i < ARRAY_SIZE(subs); i++) {
		uint64_t wanted = 0;

		for (size_t n = 0; n < ARRAY_SIZE(sent); n++) {
			if (strncmp(sent[n], prefixes[i], strlen(prefixes[i])))
				continue;
			expect(subs[i], sent[n]);
			wanted++;
		}
		/* A subscriber filters too, and would hide what was sent in vain. */
		CHECK_EQ(socket_info(subs[i]).traffic.received, wanted);
	}
}

TEST_F(kernel, a_queue_takes_a_run_only_up_to_its_mark)
{
	void *pub = publisher(), *roomy = subscriber(pub, ""), *cramped;
	uint32_t got = 0;

	set_int(pub, XS_SNDHWM, 10);
	cramped = subscriber(pub, "");
	set_int(pub, XS_SNDHWM, 1000);
	put_sequence(pub, 0, 200, 8);
	CHECK_EQ(kxs_flush(pub, PATIENCE), 0);
	expect_sequence(roomy, 0, 200);
	for (int last = -1; ready(cramped, POLLIN, QUIET); got++) {
		int number = take_numbered(cramped);

		CHECK(number > last);
		last = number;
	}
	CHECK_RANGE(got, 10, 100);
	CHECK_EQ(socket_info(pub).traffic.dropped, 200 - got);
}

TEST_F(kernel, a_conflating_queue_keeps_only_the_last_of_a_run)
{
	void *pub = publisher(), *sub;

	set_int(pub, KXS_CONFLATE, 1);
	sub = subscriber(pub, "");
	put_sequence(pub, 0, 200, 8);
	CHECK_EQ(kxs_flush(pub, PATIENCE), 0);
	while (take_numbered(sub) != 199)
		;
	CHECK_RANGE(socket_info(sub).traffic.received, 1, 20);
}

TEST_HARNESS_MAIN
