// SPDX-License-Identifier: MIT
/*
 * The races behind two workarounds of Documentation/quirks.md. They end in a use after free,
 * which the debug kernel reports, and which any other kernel may show as a crash.
 */
#include "racing.h"

enum { ROUNDS = 40, AT_ONCE = 8 };

TEST(dials_end_as_their_addresses_resolve)
{
	void *pull = open_socket(XS_PULL), *dials[AT_ONCE];
	const char *endpoint = bind_fresh(pull), *nobody = fresh_endpoint();

	for (int round = 0; round < ROUNDS; round++) {
		for (int i = 0; i < AT_ONCE; i++)
			dials[i] = open_socket(XS_PUSH);
		for (int i = 0; i < AT_ONCE; i++) {
			connect_to(dials[i], nobody);
			if (random() % 2)
				wait_a_random_moment();
			close_socket(dials[i]);
		}
	}
	put(dial(XS_PUSH, endpoint), "the device still works");
	expect(pull, "the device still works");
}

TEST(completion_queues_go_with_notifications_pending)
{
	void *pull = open_socket(XS_PULL);
	const char *endpoint = bind_fresh(pull);

	for (int round = 0; round < ROUNDS; round++) {
		void *push = dial(XS_PUSH, endpoint);

		put_sequence(push, 0, 8, 16 * KIB);
		CHECK_EQ(take_numbered(pull), 0);
		close_socket(push);
		await_peers(pull, 0);
		while (ready(pull, POLLIN, 0))
			CHECK(take_numbered(pull));
	}
}

TEST_HARNESS_MAIN
