// SPDX-License-Identifier: MIT
/* The program's own pages: when they are pinned, and when it gets them back. */
#include <sys/resource.h>

#include "counting.h"

static void become_user_with_memlock(rlim_t bytes)
{
	CHECK_EQ(setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){ bytes, bytes }), 0);
	become_user(1000);
}

TEST_F(kernel, a_small_memlock_copies_loans_but_not_allocated_parts)
{
	struct counts start = start_counting();
	void *push, *pull;

	become_user_with_memlock(64 * KIB);
	push = open_zero(XS_PUSH);
	pull = open_zero(XS_PULL);
	join(pull, push);
	put_allocated(push, 1, MIB, 0);
	CHECK_EQ(take_numbered(pull), 1);
	check_no_copy(start, MIB);

	CHECK_EQ(put_lent(push, 2, MIB, 0)->frees, 1);
	CHECK_EQ(take_numbered(pull), 2);
	CHECK_EQ(GROWTH(start, pins), 0);
	CHECK_EQ(GROWTH(start, pins_refused), 1);
	CHECK_RANGE(GROWTH(start, copied_bytes), MIB, MIB + KIB);
}

TEST(a_returned_loan_gives_its_memlock_back)
{
	struct counts start = start_counting();
	const char *endpoint = fresh_endpoint();
	struct loan *first;
	void *push, *pull;

	become_user_with_memlock(3 * LARGE / 2);
	push = open_zero(XS_PUSH);
	pull = open_zero(XS_PULL);
	connect_to(push, endpoint);
	first = put_lent(push, 1, LARGE, 0);
	CHECK_EQ(put_lent(push, 2, LARGE, 0)->frees, 1);
	CHECK_EQ(first->frees, 0);
	bind_to(pull, endpoint);
	expect_sequence(pull, 1, 3);
	await_return(first);
	put_lent(push, 3, LARGE, 0);
	CHECK_EQ(take_numbered(pull), 3);
	CHECK_EQ(GROWTH(start, pins), 2);
	CHECK_EQ(GROWTH(start, pins_refused), 1);
}

TEST_F(kernel, a_failed_send_leaves_the_message_with_the_program)
{
	void *push = open_zero(XS_PUSH), *pull = open_zero(XS_PULL);
	xs_msg_t message;
	struct loan *loan = new_loan(&message, 1, LARGE, 5);

	bind_fresh(push);
	FAILS(xs_sendmsg(push, &message, XS_DONTWAIT), EAGAIN);
	set_int(push, XS_SNDTIMEO, 20);
	FAILS(xs_sendmsg(push, &message, 0), EAGAIN);
	EVENTUALLY(!module_counter("lent_bytes"));
	CHECK_EQ(loan->frees, 0);
	join(push, pull);
	CHECK_EQ(xs_sendmsg(push, &message, 0), LARGE);
	CHECK_EQ(take_numbered(pull), 1);
	await_return(loan);

	loan = new_loan(&message, 2, LARGE, 0);
	FAILS(xs_sendmsg(pull, &message, 0), ENOTSUP);
	xs_msg_close(&message);
	await_return(loan);
}

TEST(closing_returns_queued_and_unfinished_messages)
{
	void *push = open_zero(XS_PUSH);
	struct loan *queued, *unfinished;

	connect_to(push, fresh_endpoint());
	queued = put_lent(push, 1, LARGE, 0);
	unfinished = put_lent(push, 2, LARGE, XS_SNDMORE);
	CHECK(!queued->frees && !unfinished->frees);
	close_socket(push);
	await_return(queued);
	await_return(unfinished);
}

TEST_F(all, every_free_function_has_run_when_the_context_ends)
{
	void *push = open_zero(XS_PUSH), *pull = open_zero(XS_PULL);
	struct loan *loans[8];

	join(pull, push);
	for (size_t i = 0; i < ARRAY_SIZE(loans); i++)
		loans[i] = put_lent(push, i, MIB, 0);
	close_socket(push);
	close_socket(pull);
	end_context();
	for (size_t i = 0; i < ARRAY_SIZE(loans); i++)
		CHECK_EQ(loans[i]->frees, 1);
	await_no_regions();
}

TEST_F(kernel, a_copied_message_is_freed_after_its_last_use)
{
	void *push = open_zero(XS_PUSH), *pull = open_zero(XS_PULL);
	xs_msg_t message, copy;
	struct loan *loan = new_loan(&message, 1, LARGE, 0);

	join(pull, push);
	xs_msg_init(&copy);
	for (int i = 0; i < 3; i++) {
		CHECK_EQ(xs_msg_copy(&copy, &message), 0);
		CHECK_EQ(xs_sendmsg(push, &copy, 0), LARGE);
	}
	xs_msg_close(&message);
	for (int i = 0; i < 3; i++)
		CHECK_EQ(take_numbered(pull), 1);
	await_return(loan);
}

TEST_F(kernel, sixteen_subscribers_share_one_pin)
{
	struct counts start = start_counting();
	void *pub = open_zero(XS_PUB), *subs[16];
	const char *endpoint = bind_fresh(pub);
	struct loan *loan;

	for (size_t i = 0; i < ARRAY_SIZE(subs); i++) {
		subs[i] = open_zero(XS_SUB);
		connect_to(subs[i], endpoint);
		subscribe_at(pub, subs[i], "");
	}
	loan = put_lent(pub, 1, LARGE, 0);
	CHECK_RANGE(module_counter("lent_bytes"), 0, LARGE + getpagesize());
	for (size_t i = 0; i < ARRAY_SIZE(subs); i++)
		CHECK_EQ(take_numbered(subs[i]), 1);
	await_return(loan);
	CHECK_EQ(GROWTH(start, pins), 1);
	/* On a slow host, those that come last share one copy. */
	CHECK_RANGE(GROWTH(start, copied_bytes), 0, LARGE + 8 * KIB);
}

static void outlast_stalled_subscriber(void *pub, void *sub)
{
	struct loan *loans[12];

	set_int(sub, XS_RCVHWM, 1);
	set_int(sub, XS_RCVBUF, 64 * KIB);
	set_int(pub, XS_SNDBUF, 64 * KIB);
	join(pub, sub);
	subscribe_at(pub, sub, "");
	for (size_t i = 0; i < ARRAY_SIZE(loans); i++)
		loans[i] = put_lent(pub, i, LARGE + i, 0);
	for (size_t i = 0; i < ARRAY_SIZE(loans); i++)
		WITHIN(4000 + PATIENCE, loans[i]->frees);
	expect_sequence(sub, 0, ARRAY_SIZE(loans));
}

TEST_F(all, a_stalled_subscriber_gives_loans_back_and_loses_nothing)
{
	outlast_stalled_subscriber(open_zero(XS_PUB), open_zero(XS_SUB));
}

TEST_F(kernel, so_does_one_with_a_session_and_without_the_option)
{
	outlast_stalled_subscriber(with_session(open_zero(XS_PUB)),
				   with_session(open_socket(XS_SUB)));
}

TEST_HARNESS_MAIN
