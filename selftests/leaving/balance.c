// SPDX-License-Identifier: MIT
/* Which peers PUSH, REQ and XREQ pass over, and where those peers' messages go. */
#include "noting.h"

TEST_F(noting, a_draining_peer_gets_messages_only_while_it_is_alone)
{
	void *push = new_socket(XS_PUSH), *old = new_socket(XS_PULL), *other = new_socket(XS_PULL);

	join(old, push);
	set_int(old, KXS_DRAIN, 1000);
	await_intake(push, KXS_INTAKE_DRAINING);
	put_sequence(push, 0, 5, 8);
	expect_sequence(old, 0, 5);

	join(other, push);
	put_sequence(push, 5, 15, 8);
	expect_sequence(other, 5, 15);

	set_int(old, KXS_DRAIN, 0);
	EVENTUALLY((put(push, "shared"), ready(old, POLLIN, 10)));
}

static void refusers_share_moves(int type, int peer_type, uint32_t retry_ms)
{
	void *sender = open_socket(type), *refuser = open_socket(peer_type);
	void *worker = open_socket(peer_type);
	const char *endpoint = fresh_endpoint();

	connect_to(sender, endpoint);
	put(sender, "queued");
	EVENTUALLY(socket_info(sender).traffic.tx_queued == 1);
	join(worker, sender);
	expect_nothing(worker);
	refuse_all(refuser, (struct kxs_refusal){ .retry_ms = retry_ms });
	bind_to(refuser, endpoint);
	expect(worker, "queued");
	for (int i = 0; i < 4; i++) {
		if (type == XS_REQ) {
			put(worker, "answer");
			expect(sender, "answer");
		}
		put(sender, "more");
		expect(worker, "more");
	}
	CHECK_EQ(socket_info(sender).traffic.dropped, 0);
}

TEST_F(kernel, what_waited_for_a_peer_that_refuses_moves_on)
{
	for (int never = 0; never < 2; never++) {
		refusers_share_moves(XS_PUSH, XS_PULL, never ? KXS_RETRY_NEVER : 50);
		refusers_share_moves(XS_REQ, XS_REP, never ? KXS_RETRY_NEVER : 50);
		refusers_share_moves(XS_XREQ, XS_XREQ, never ? KXS_RETRY_NEVER : 50);
	}
}

TEST_F(all, an_absent_peer_keeps_its_share_by_default)
{
	void *push = open_socket(XS_PUSH), *pull = open_socket(XS_PULL);

	connect_to(push, fresh_endpoint());
	join(pull, push);
	put_sequence(push, 0, 10, 8);
	for (int i = 0; i < 5; i++)
		take_numbered(pull);
	expect_nothing(pull);
	CHECK_EQ(socket_info(push).traffic.tx_queued, 5);
}

TEST_F(all, rerouting_passes_over_one_that_was_never_up_or_is_lost)
{
	void *push = open_socket(XS_PUSH), *lost = open_socket(XS_PULL);
	void *pull = open_socket(XS_PULL);

	set_int(push, KXS_REROUTE, 1);
	connect_to(push, fresh_endpoint());
	for (uint32_t number = 0; number < 20; number++)
		put_numbered(push, number, 8 + number * 7000 % 50000);
	join(pull, push);
	expect_sequence(pull, 0, 20);

	join(lost, push);
	close_socket(lost);
	await_peers(push, 1);
	put_sequence(push, 20, 30, 8);
	expect_sequence(pull, 20, 30);
}

TEST_F(kernel, moved_messages_are_shared_out_and_keep_to_the_marks)
{
	void *push = open_socket(XS_PUSH), *refuser = open_socket(XS_PULL);
	void *workers[] = { open_socket(XS_PULL), open_socket(XS_PULL) };
	const char *endpoint = fresh_endpoint();

	connect_to(push, endpoint);
	for (int i = 0; i < 100; i++)
		put(push, "two|parts");
	EVENTUALLY(socket_info(push).traffic.tx_queued == 100);
	set_int(push, XS_SNDHWM, 50);
	join(workers[0], push);
	join(workers[1], push);
	set_int(refuser, KXS_DRAIN, 60000);
	bind_to(refuser, endpoint);
	for (int i = 0; i < 100; i++)
		expect(workers[i % 2], "two|parts");
}

TEST_F(kernel, a_close_hands_over_what_found_no_room)
{
	void *push = open_socket(XS_PUSH), *pull = with_short_queues(open_socket(XS_PULL));

	set_int(push, KXS_REROUTE, 1);
	set_int(push, XS_LINGER, -1);
	connect_to(push, fresh_endpoint());
	put_sequence(push, 0, 200, 20 * KIB);
	set_int(push, XS_SNDHWM, 2);
	join(pull, push);
	close_socket(push);
	expect_sequence(pull, 0, 200);
}

TEST_F(all, so_does_a_close_before_any_peer_is_up)
{
	void *push = open_socket(XS_PUSH), *pull;
	const char *endpoint = fresh_endpoint();
	uint32_t seen = 0;

	set_int(push, KXS_REROUTE, 1);
	set_int(push, XS_LINGER, -1);
	connect_to(push, fresh_endpoint());
	connect_to(push, endpoint);
	put_sequence(push, 0, 10, 8);
	close_socket(push);
	pull = listen_at(XS_PULL, endpoint);
	for (int i = 0; i < 10; i++)
		seen |= 1 << take_numbered(pull);
	CHECK_EQ(seen, 0x3ff);
	close_socket(pull);
	end_context();
}

TEST_HARNESS_MAIN
