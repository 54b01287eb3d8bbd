// SPDX-License-Identifier: MIT
/* Messages cross a sealed connection as they do a plain one. */
#include "support.h"

static void pass(void *from, void *to, const char *message, const char *key)
{
	put(from, message);
	expect(to, message);
	check_sender(to, key);
}

TEST(pipeline_works_whichever_side_binds)
{
	void *pull = server(XS_PULL), *push = client(XS_PUSH);

	join(pull, push);
	pass(push, pull, "a||b%00", CLIENT_PUBLIC);
	push = server(XS_PUSH);
	pull = client(XS_PULL);
	join(push, pull);
	pass(push, pull, "", SERVER_PUBLIC);
}

TEST(requests_and_surveys_get_their_answers)
{
	static const int types[][2] = { { XS_REP, XS_REQ }, { XS_RESPONDENT, XS_SURVEYOR } };

	for (size_t i = 0; i < ARRAY_SIZE(types); i++) {
		void *answers = server(types[i][0]), *asks = client(types[i][1]);

		join(answers, asks);
		for (int round = 0; round < 3; round++) {
			pass(asks, answers, "question", CLIENT_PUBLIC);
			pass(answers, asks, "answer", SERVER_PUBLIC);
		}
	}
}

TEST(a_router_tells_its_peers_keys_apart)
{
	void *xrep = server(XS_XREP), *first = client(XS_XREQ);
	void *second = as_client_with(open_socket(XS_XREQ), OTHER_SECRET, SERVER_PUBLIC);

	set_text(first, XS_IDENTITY, "first");
	set_text(second, XS_IDENTITY, "second");
	connect_to(second, join(xrep, first));
	put(second, "2");
	expect(xrep, "second|2");
	check_sender(xrep, OTHER_PUBLIC);
	put(first, "1");
	expect(xrep, "first|1");
	check_sender(xrep, CLIENT_PUBLIC);
	put(xrep, "second|reply");
	expect(second, "reply");
}

TEST(a_publisher_seals_for_each_subscriber)
{
	void *pub = server(XS_PUB), *subs[3];
	const char *endpoint = bind_fresh(pub);

	for (int i = 0; i < 3; i++) {
		subs[i] = dialling(client(XS_SUB), endpoint);
		subscribe_at(pub, subs[i], i ? "" : "only");
	}
	put_sequence(pub, 0, 4, 100 * KIB);
	put(pub, "only this");
	for (int i = 0; i < 3; i++) {
		expect_sequence(subs[i], 0, i ? 4 : 0);
		expect(subs[i], "only this");
	}
}

TEST(sizes_around_each_record_limit_cross_both_ways)
{
	static const size_t edges[] = { 64, 4 * KIB, 32 * KIB, 64 * KIB, 128 * KIB };
	void *a = server(XS_PAIR), *b = client(XS_PAIR);

	join(a, b);
	for (size_t i = 0; i < ARRAY_SIZE(edges); i++) {
		for (size_t size = edges[i] - 48; size <= edges[i] + 8; size += 7) {
			put_numbered(a, size, size);
			put_numbered(b, size, size);
			CHECK_EQ(take_numbered(b), size);
			CHECK_EQ(take_numbered(a), size);
		}
	}
}

TEST(a_large_message_of_many_parts_arrives_whole)
{
	static const int sizes[] = { 0, 3 * MIB + 1, 5, 40 * KIB, 0, MIB };
	void *pull = server(XS_PULL), *push = client(XS_PUSH);
	const size_t count = ARRAY_SIZE(sizes);
	static char part[4 * MIB];

	join(pull, push);
	for (size_t i = 0; i < count; i++) {
		fill_pattern(part, sizes[i], i);
		CHECK_EQ(xs_send(push, part, sizes[i], i + 1 < count ? XS_SNDMORE : 0), sizes[i]);
	}
	for (size_t i = 0; i < count; i++) {
		CHECK_EQ(xs_recv(pull, part, sizeof(part), 0), sizes[i]);
		check_pattern(part, sizes[i], i);
		CHECK_EQ(get_int(pull, XS_RCVMORE), i + 1 < count);
		check_sender(pull, CLIENT_PUBLIC);
	}
}

TEST(a_stopped_reader_holds_the_sender_back_and_loses_nothing)
{
	void *pull = with_short_queues(server(XS_PULL)), *push = with_short_queues(client(XS_PUSH));
	uint32_t end;

	join(pull, push);
	end = put_until_full(push, 0, 3000);
	expect_sequence(pull, 0, end);
	CHECK_EQ(kxs_flush(push, PATIENCE), 0);
}

TEST(a_stream_of_small_messages_keeps_its_order)
{
	void *pull = server(XS_PULL), *push = client(XS_PUSH);

	join(pull, push);
	for (uint32_t first = 0; first < 10000; first += 500) {
		put_sequence(push, first, first + 500, 64);
		expect_sequence(pull, first, first + 500);
	}
}

TEST(heartbeats_keep_an_idle_connection)
{
	void *both[2] = { server(XS_PAIR), client(XS_PAIR) };

	for (int i = 0; i < 2; i++) {
		set_int(both[i], KXS_HEARTBEAT_IVL, 10);
		set_int(both[i], KXS_HEARTBEAT_TIMEOUT, slow(300));
	}
	join(both[0], both[1]);
	sleep_ms(slow(450));
	expect_no_event(both[0], KXS_EVENT_DISCONNECTED);
	pass(both[0], both[1], "still here", SERVER_PUBLIC);
}

TEST_HARNESS_MAIN
