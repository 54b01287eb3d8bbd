// SPDX-License-Identifier: MIT
/* Large parts arrive whole and in order, and are copied only where they must be. */
#include "counting.h"

static void expect_part(void *socket, const char *text)
{
	char part[64] = "";

	CHECK_EQ(xs_recv(socket, part, sizeof(part) - 1, 0), strlen(text));
	check_text(part, text);
}

static void forward(void *from, void *to)
{
	xs_msg_t part;
	int more;

	xs_msg_init(&part);
	do {
		CHECK(xs_recvmsg(from, &part, 0) >= 0);
		more = get_int(from, XS_RCVMORE);
		CHECK(xs_sendmsg(to, &part, more ? XS_SNDMORE : 0) >= 0);
	} while (more);
}

TEST_F(kernel, each_pattern_copies_nothing)
{
	static const struct { int from, to; bool answers; } pairs[] = {
		{ XS_PAIR, XS_PAIR, true }, { XS_PUSH, XS_PULL, false }, { XS_PUB, XS_SUB, false },
		{ XS_XPUB, XS_SUB, false }, { XS_REQ, XS_REP, true },
		{ XS_SURVEYOR, XS_RESPONDENT, true },
	};
	struct counts start = start_counting();
	long bytes = 0;

	for (size_t i = 0; i < ARRAY_SIZE(pairs); i++) {
		void *from = open_zero(pairs[i].from), *to = open_zero(pairs[i].to);

		join(from, to);
		if (pairs[i].to == XS_SUB)
			subscribe_at(from, to, "");
		for (int lends = 0; lends < 2; lends++) {
			if (lends)
				put_lent(from, 1, LARGE, 0);
			else
				put_allocated(from, 0, LARGE, 0);
			CHECK_EQ(take_numbered(to), lends);
			bytes += LARGE;
			if (!pairs[i].answers)
				continue;
			put_allocated(to, 2, LARGE, 0);
			CHECK_EQ(take_numbered(from), 2);
			bytes += LARGE;
		}
	}
	check_no_copy(start, bytes);
	CHECK_EQ(GROWTH(start, pins), ARRAY_SIZE(pairs));
}

TEST_F(kernel, a_proxy_keeps_envelopes_and_copies_nothing)
{
	struct counts start = start_counting();
	void *req = open_zero(XS_REQ), *front = open_zero(XS_XREP);
	void *back = open_zero(XS_XREQ), *rep = open_zero(XS_REP);

	join(front, req);
	join(back, rep);
	for (int i = 0; i < 2; i++) {
		struct loan *loan = put_lent(req, 1, LARGE + 1, 0);

		forward(front, back);
		CHECK_EQ(take_numbered(rep), 1);
		await_return(loan);
		put_allocated(rep, 2, LARGE + 3, 0);
		forward(back, front);
		CHECK_EQ(take_numbered(req), 2);
	}
	check_no_copy(start, 8 * (LARGE + 2));
}

/* A numbered part starts with its number, so 'a' is its topic. */
TEST_F(kernel, topics_match_in_a_large_part_and_in_front_of_one)
{
	struct counts start = start_counting();
	void *pub = open_zero(XS_PUB), *a = open_zero(XS_SUB), *b = open_zero(XS_SUB);

	join(pub, a);
	join(pub, b);
	subscribe_at(pub, a, "a");
	subscribe_at(pub, b, "b");
	await_return(put_lent(pub, 'c', LARGE, 0));
	put_lent(pub, 'a', MIB, 0);
	CHECK_EQ(xs_send(pub, "b", 1, XS_SNDMORE), 1);
	put_allocated(pub, 'a', MIB, 0);
	CHECK_EQ(take_numbered(a), 'a');
	expect_part(b, "b");
	CHECK_EQ(take_numbered(b), 'a');
	expect_nothing(a);
	expect_nothing(b);
	check_no_copy(start, 2 * MIB);
}

TEST_F(kernel, any_length_at_any_address_arrives)
{
	static const struct { size_t size, offset; } parts[] = {
		{ LARGE, 1 }, { LARGE + 1, 4095 }, { LARGE + 2, 2 }, { LARGE + 3, 4093 },
		{ MIB, 4095 }, { MIB + 1, 0 }, { MIB + 4, 0 }, { 7 * MIB + 7, 3 },
	};
	struct counts start = start_counting();
	void *push = open_zero(XS_PUSH), *pull = open_zero(XS_PULL);
	long bytes = 0;

	join(pull, push);
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
		xs_msg_t message;
		struct loan *loan = new_loan(&message, i, parts[i].size, parts[i].offset);

		CHECK_EQ(xs_sendmsg(push, &message, 0), parts[i].size);
		CHECK_EQ(take_numbered(pull), i);
		await_return(loan);
		bytes += parts[i].size;
	}
	check_no_copy(start, bytes);
}

TEST_F(all, large_parts_keep_their_order_with_small_ones)
{
	void *push = open_zero(XS_PUSH), *pull = open_zero(XS_PULL);

	join(pull, push);
	for (int n = 0; n < 3; n++) {
		put(push, "before");
		put_lent(push, 1, LARGE + n, XS_SNDMORE);
		put_allocated(push, 2, LARGE + 3 - n, XS_SNDMORE);
		CHECK_EQ(xs_send(push, "between", 7, XS_SNDMORE), 7);
		put_lent(push, 3, LARGE - 1, XS_SNDMORE);
		put_somehow(push, 4 + n, LARGE + 1);
		put(push, "after|it");
	}
	for (int n = 0; n < 3; n++) {
		expect(pull, "before");
		expect_sequence(pull, 1, 3);
		expect_part(pull, "between");
		CHECK_EQ(take_numbered(pull), 3);
		CHECK(get_int(pull, XS_RCVMORE));
		CHECK_EQ(take_numbered(pull), 4 + n);
		expect(pull, "after|it");
	}
}

TEST_F(kernel, calls_with_a_buffer_copy_once_and_may_truncate)
{
	static char buffer[LARGE + 1];
	struct counts start = start_counting();
	void *push = open_zero(XS_PUSH), *pull = open_zero(XS_PULL);

	join(pull, push);
	put_numbered(push, 1, sizeof(buffer));
	CHECK_EQ(xs_recv(pull, buffer, sizeof(buffer), 0), sizeof(buffer));
	CHECK_EQ(check_numbered(buffer, sizeof(buffer)), 1);
	CHECK_RANGE(GROWTH(start, copied_bytes), 2 * LARGE, 2 * LARGE + KIB);
	put_allocated(push, 2, LARGE, 0);
	put(push, "next");
	CHECK(xs_recv(pull, buffer, 100, 0) >= 100);
	check_pattern(buffer + 8, 92, 2);
	expect(pull, "next");
}

static void exchange_copies(struct counts start, void *listener, void *dialler)
{
	struct loan *loans[2];

	join(listener, dialler);
	loans[0] = put_lent(listener, 1, LARGE + 1, 0);
	loans[1] = put_lent(dialler, 1, LARGE + 2, 0);
	put_allocated(listener, 2, LARGE + 3, 0);
	put_allocated(dialler, 2, LARGE, 0);
	expect_sequence(listener, 1, 3);
	expect_sequence(dialler, 1, 3);
	await_return(loans[0]);
	await_return(loans[1]);
	CHECK_EQ(GROWTH(start, fetched_bytes), 0);
}

TEST_F(all, a_peer_without_the_option_gets_copies)
{
	struct counts start = start_counting();

	exchange_copies(start, open_zero(XS_PAIR), open_socket(XS_PAIR));
	exchange_copies(start, open_socket(XS_PAIR), open_zero(XS_PAIR));
	CHECK_EQ(GROWTH(start, pins), 2);
}

TEST(so_does_one_with_keys_or_on_tcp_or_ipc)
{
	struct counts start = start_counting();

	exchange_copies(start, with_common_key(open_zero(XS_PAIR)),
			with_common_key(open_zero(XS_PAIR)));
	use_transport("tcp");
	exchange_copies(start, open_zero(XS_PAIR), open_zero(XS_PAIR));
	use_transport("ipc");
	exchange_copies(start, open_zero(XS_PAIR), open_zero(XS_PAIR));
}

TEST_F(kernel, a_part_past_the_receivers_limit_ends_the_connection)
{
	void *push = open_zero(XS_PUSH), *pull = open_zero(XS_PULL);
	int64_t limit = LARGE;
	struct loan *loan;

	CHECK_EQ(xs_setsockopt(pull, XS_MAXMSGSIZE, &limit, sizeof(limit)), 0);
	join(pull, push);
	put_allocated(push, 1, LARGE, 0);
	CHECK_EQ(take_numbered(pull), 1);
	loan = put_lent(push, 2, LARGE + 1, 0);
	await_cause(pull, KXS_EVENT_DISCONNECTED, KXS_CAUSE_TOO_BIG);
	await_return(loan);
	expect_nothing(pull);
}

TEST_HARNESS_MAIN
