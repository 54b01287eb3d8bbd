// SPDX-License-Identifier: MIT
/* Slices between two guests. */
#include "kxs_test.h"

enum { LOSSY_PORT = 5557, REORDERING_PORT, PLAIN_PORT, PARTS = 40, AHEAD = 8 };

static size_t size_of(uint32_t number)
{
	return number % 8 == 7 ? MIB + 5 : KXS_ZERO_COPY_MIN + number;
}

static void exchange(void *pair, int port, bool listens, uint32_t parts, const char *netem)
{
	set_int(pair, XS_RCVTIMEO, 4 * PATIENCE);
	set_int(pair, XS_SNDTIMEO, 4 * PATIENCE);
	if (listens)
		bind_to(pair, rdma_endpoint(NULL, port));
	shell("meet-peer bound-%d", port);
	if (!listens)
		connect_to(pair, rdma_endpoint(setting("KXS_TEST_PEER"), port));
	await_event(pair, KXS_EVENT_CONNECTED);
	shell("meet-peer connected-%d", port);
	shell("%s", netem);
	for (uint32_t n = 0; n < parts + AHEAD; n++) {
		if (n < parts)
			put_somehow(pair, n, size_of(n));
		if (n >= AHEAD)
			CHECK_EQ(take_numbered(pair), n - AHEAD);
	}
	expect_no_event(pair, KXS_EVENT_DISCONNECTED);
	shell("meet-peer received-%d", port);
}

FIXTURE(guests) {};

FIXTURE_SETUP(guests)
{
	shell("%s", NETEM(""));
}

FIXTURE_TEARDOWN_PARENT(guests)
{
	shell("%s", NETEM(""));
}

/* rxe repeats requests after a loss, and must not repeat a registration. */
TEST_F_TIMEOUT(guests, packet_loss_costs_no_connection, 120)
{
	long before = module_counter("fetched_bytes");

	exchange(with_zero_copy(open_socket(XS_PAIR)), LOSSY_PORT, on_guest_a(), PARTS,
		 NETEM("loss 1%"));
	CHECK(module_counter("fetched_bytes") - before >= PARTS * KXS_ZERO_COPY_MIN);
}

/*
 * A late acknowledgment in the middle of a read of several packets makes rxe warn, and report
 * success for a part with a hole. A late request can still cost the connection, hence the session.
 */
TEST_F_TIMEOUT(guests, late_and_repeated_packets_spoil_no_part, 120)
{
	long before = module_counter("fetched_bytes");

	exchange(with_session(with_zero_copy(open_socket(XS_PAIR))), REORDERING_PORT, on_guest_a(),
		 PARTS, NETEM("duplicate 20% delay 5ms 5ms reorder 95%"));
	CHECK(module_counter("fetched_bytes") - before >= PARTS / 2 * KXS_ZERO_COPY_MIN);
}

/* In `make test-release`, guest b has the first release's module. */
TEST_F(guests, a_peer_without_the_feature_gets_copies)
{
	for (int turn = 0; turn < 2; turn++) {
		void *pair = open_socket(XS_PAIR);

		if (on_guest_a())
			with_zero_copy(pair);
		exchange(pair, PLAIN_PORT + turn, on_guest_a() == turn, 3, NETEM(""));
		close_socket(pair);
	}
}

TEST_HARNESS_MAIN
