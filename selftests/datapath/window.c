// SPDX-License-Identifier: MIT
/* rdma://'s receive window, and what a message costs in copies, doorbells and mappings. */
#include "growth.h"
#include "limited.h"

/* Both ends are in this guest. */
enum { IDLE_BYTES = 2 * 64 * KIB };

static long window_bytes(void)
{
	return module_counter("connection_bytes");
}

static void *joined_push(void *pull)
{
	void *push = open_socket(XS_PUSH);

	join(pull, push);
	return push;
}

TEST(a_large_message_is_copied_once_at_each_end)
{
	void *pull = open_socket(XS_PULL);

	CHECK_RANGE(copies(joined_push(pull), pull), 200, 204);
}

TEST(steady_traffic_maps_little_and_chains_its_requests)
{
	void *pull = open_socket(XS_PULL), *push = joined_push(pull);

	pass(push, pull, 4, MIB);
	/* A message is 32 chunks at each end, and 9 records. Spares are trimmed once a second. */
	CHECK_RANGE(GROWTH("doorbells", pass(push, pull, 4, MIB)), 4, 4 * 8);
	EVENTUALLY(!GROWTH("dma_mappings", pass(push, pull, 8, 20 * KIB)));
}

TEST(it_grows_for_a_stream_and_shrinks_back_even_without_heartbeats)
{
	void *pull, *push;

	await_idle_module();
	pull = open_socket(XS_PULL);
	push = open_socket(XS_PUSH);
	set_int(pull, KXS_HEARTBEAT_IVL, 0);
	set_int(push, KXS_HEARTBEAT_IVL, 0);
	join(pull, push);
	CHECK_RANGE(window_bytes(), 1, IDLE_BYTES);
	pass(push, pull, 2, 12 * MIB);
	CHECK_RANGE(window_bytes(), 7 * MIB, 9 * MIB);
	WITHIN(10000 + PATIENCE, window_bytes() + module_counter("message_bytes") <= IDLE_BYTES +
				 2 * 36 * KIB);
	CHECK_RANGE(window_bytes(), 1, IDLE_BYTES);
	CHECK_RANGE(copies(push, pull), 200, 204);
}

TEST(it_stays_within_the_receive_queues_limit)
{
	void *pull;

	await_idle_module();
	pull = open_socket(XS_PULL);
	set_int(pull, KXS_RCVBYTES, 3 * MIB);
	pass(joined_push(pull), pull, 1, 12 * MIB);
	CHECK_RANGE(window_bytes(), 2 * MIB, 3 * MIB);
}

TEST(a_stopped_reader_holds_at_most_its_limit_and_one_window)
{
	void *pull = open_socket(XS_PULL), *push = open_socket(XS_PUSH);
	uint32_t end;

	set_int(pull, KXS_RCVBYTES, 3 * MIB);
	set_int(push, KXS_SNDBYTES, MIB);
	join(pull, push);
	pass(push, pull, 1, 4 * MIB);
	end = put_until_full(push, 0, 100 * KIB);
	CHECK_RANGE(socket_info(pull).traffic.rx_queued_bytes, 1, 6 * MIB);
	expect_sequence(pull, 0, end);
}

static void stream_in_cgroup(const char *mib)
{
	void *pull;

	confine(atoi(mib) * MIB);
	pull = open_socket(XS_PULL);
	pass(joined_push(pull), pull, 6, 2 * MIB);
	CHECK_RANGE(window_bytes(), 1, MIB);
}

TEST_F(limited, it_stays_small_in_a_small_cgroup)
{
	await_exit(spawn(stream_in_cgroup, "16"));
	check_nobody_was_killed();
}

TEST(kept_buffers_outlast_their_device)
{
	void *pull = open_socket(XS_PULL), *push = joined_push(pull);

	put_sequence(push, 0, 6, 300 * KIB);
	EVENTUALLY(socket_info(pull).traffic.rx_queued == 6);
	shell(DELETE_DEVICE);
	expect_sequence(pull, 0, 3);
	await_peers(push, 0);
	shell(ADD_DEVICE);
	await_peers(push, 1);
	expect_sequence(pull, 3, 6);
	put_sequence(push, 6, 12, 300 * KIB);
	expect_sequence(pull, 6, 12);
}

/* Around each size at which a record goes inline, fills a chunk or takes one more. */
static size_t random_size(void)
{
	static const size_t edges[] = { 88, 2 * KIB, 4 * KIB, 16 * KIB, 32 * KIB, 128 * KIB };

	return edges[random() % ARRAY_SIZE(edges)] * (1 + random() % 2) - 24 + random() % 48;
}

TEST_F(all, any_mix_of_sizes_arrives_whole)
{
	void *a = open_socket(XS_PAIR), *b = open_socket(XS_PAIR);

	seed_random(0);
	join(a, b);
	for (uint32_t first = 0, end; first < 100; first = end) {
		end = first + 1 + random() % 30;
		for (uint32_t number = first; number < end; number++) {
			put_numbered(a, number, random_size());
			put_numbered(b, number, random_size());
		}
		expect_sequence(a, first, end);
		expect_sequence(b, first, end);
	}
}

TEST_HARNESS_MAIN
