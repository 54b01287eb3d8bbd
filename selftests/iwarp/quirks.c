// SPDX-License-Identifier: MIT
/* Two faults of siw, from Documentation/quirks.md. */
#include "kxs_test.h"

TEST(no_first_record_is_overlooked)
{
	void *pull = open_socket(XS_PULL);
	const char *endpoint = bind_fresh(pull);

	for (int round = 0; round < 60; round++) {
		void *push = open_socket(XS_PUSH);

		/* So that neither a second try nor a heartbeat can be what gets it through. */
		set_int(push, KXS_CONNECT_TIMEOUT, 100 * PATIENCE);
		set_int(push, KXS_HEARTBEAT_IVL, 0);
		connect_to(push, endpoint);
		put_numbered(push, round, 8);
		CHECK_EQ(take_numbered(pull), round);
		close_socket(push);
	}
}

static void send_patterns(const char *endpoint)
{
	void *push = with_short_queues(open_socket(XS_PUSH));

	connect_to(push, endpoint);
	put_sequence(push, 0, 400, 24 * KIB);
	CHECK_EQ(kxs_flush(push, PATIENCE), 0);
}

/* The packets wait in a qdisc, while the sender fills the chunks that it has got back. */
TEST(a_sent_chunk_is_not_read_after_its_reuse)
{
	void *pull = open_socket(XS_PULL);
	pid_t sender;

	shell("tc qdisc replace dev lo root netem limit 100000 delay 5ms");
	sender = spawn(send_patterns, bind_fresh(pull));
	expect_sequence(pull, 0, 400);
	await_exit(sender);
	shell("tc qdisc delete dev lo root");
}

TEST_HARNESS_MAIN
