// SPDX-License-Identifier: MIT
/* A subscriber learns what its publisher dropped for it. */
#include "noting.h"

static void *slow_subscriber(void *pub)
{
	void *sub = with_short_queues(new_socket(XS_SUB));

	set_int(sub, KXS_GAP_EVENTS, 1);
	set_int(sub, KXS_EVENT_QUEUE, 65536);
	join(pub, sub);
	subscribe_at(pub, sub, "");
	return sub;
}

struct reader {
	uint32_t received, next, gaps;
};

/* A gap's event is there before the message that follows it. */
static void take_checking_gaps(void *sub, struct reader *reader)
{
	uint32_t number = take_numbered(sub);
	struct kxs_event gap;

	while (reader->next < number) {
		CHECK_EQ(kxs_next_event(sub, &gap, 0), 0);
		if (gap.type != KXS_EVENT_GAP)
			continue;
		CHECK_EQ(gap.position, reader->received);
		CHECK_EQ(gap.peer, kxs_last_peer(sub));
		reader->next += gap.missed;
		reader->gaps++;
	}
	CHECK_EQ(number, reader->next++);
	reader->received++;
}

TEST_F(noting, each_gap_is_told_with_its_size_and_place)
{
	void *pub = new_socket(XS_PUB), *sub;
	struct reader reader = {};
	uint32_t sent = 0;

	seed_random(0);
	set_int(pub, XS_SNDHWM, 20);
	sub = slow_subscriber(pub);
	while (reader.gaps < 12) {
		for (int burst = random() % 150; burst--; sent++)
			put_numbered(pub, sent, 8 + random() % (random() % 8 ? 3000 : 40000));
		for (int reads = random() % 60; reads-- && ready(sub, POLLIN, 0);)
			take_checking_gaps(sub, &reader);
	}
	while (kxs_flush(pub, 0) || reader.received < socket_info(pub).traffic.sent)
		if (ready(sub, POLLIN, 10))
			take_checking_gaps(sub, &reader);
	EVENTUALLY(socket_info(sub).missed == sent - reader.received);
	CHECK_EQ(socket_info(pub).traffic.dropped, sent - reader.received);
}

TEST_F(noting, the_last_gap_is_told_before_the_publishers_goodbye)
{
	void *pub = new_socket(XS_PUB), *sub;
	struct kxs_event event;
	uint32_t received = 0, missed = 0;

	set_int(pub, XS_SNDHWM, 10);
	set_int(pub, XS_LINGER, -1);
	sub = slow_subscriber(pub);
	put_sequence(pub, 0, 400, 20 * KIB);
	close_socket(pub);
	do {
		for (; ready(sub, POLLIN, 0); received++)
			take_numbered(sub);
		if (kxs_next_event(sub, &event, 10))
			event.type = 0;
		missed += event.type == KXS_EVENT_GAP ? event.missed : 0;
	} while (event.type != KXS_EVENT_DISCONNECTED);
	CHECK(missed);
	CHECK_EQ(socket_info(sub).traffic.received + missed, 400);
}

TEST_F(noting, only_the_slow_one_misses_any_and_events_are_for_who_asks)
{
	void *pub = new_socket(XS_PUB), *quick = new_socket(XS_SUB), *sub;

	set_int(pub, XS_SNDHWM, 10);
	sub = slow_subscriber(pub);
	set_int(sub, KXS_GAP_EVENTS, 0);
	join(pub, quick);
	subscribe_at(pub, quick, "");
	for (uint32_t number = 0; number < 200; number++) {
		put_numbered(pub, number, 20 * KIB);
		CHECK_EQ(take_numbered(quick), number);
	}
	while (socket_info(sub).missed + socket_info(sub).traffic.received < 200)
		if (ready(sub, POLLIN, 10))
			take_numbered(sub);
	CHECK(socket_info(sub).missed);
	CHECK_EQ(socket_info(quick).missed, 0);
	expect_no_event(sub, KXS_EVENT_GAP);
}

TEST_HARNESS_MAIN
