// SPDX-License-Identifier: MIT
/* The decisions that only a card would reach. */
#include <kselftest_harness.h>

#include "transport/rdma/provider.h"

TEST(a_closed_port_is_no_listener_on_every_fabric)
{
	EXPECT_EQ(kxs_cause_of_empty_reject(KXS_FABRIC_IB, 8), KXS_CAUSE_NO_LISTENER);
	EXPECT_EQ(kxs_cause_of_empty_reject(KXS_FABRIC_IWARP_OFFLOADED, -ECONNRESET),
		  KXS_CAUSE_NO_LISTENER);
	EXPECT_EQ(kxs_cause_of_empty_reject(KXS_FABRIC_IWARP_SOCKETS, -ECONNREFUSED),
		  KXS_CAUSE_NO_LISTENER);
}

TEST(other_empty_rejects_are_not)
{
	EXPECT_EQ(kxs_cause_of_empty_reject(KXS_FABRIC_IB, 10), KXS_CAUSE_REJECTED);
	EXPECT_EQ(kxs_cause_of_empty_reject(KXS_FABRIC_IWARP_OFFLOADED, -ECONNREFUSED),
		  KXS_CAUSE_NO_REASON);
	EXPECT_EQ(kxs_cause_of_empty_reject(KXS_FABRIC_IWARP_SOCKETS, -ECONNRESET),
		  KXS_CAUSE_NO_REASON);
}

TEST(only_a_larger_path_mtu_is_blamed)
{
	EXPECT_TRUE(kxs_path_exceeds_port(4096, 1024));
	EXPECT_FALSE(kxs_path_exceeds_port(1024, 1024));
	EXPECT_FALSE(kxs_path_exceeds_port(1024, 4096));
	EXPECT_FALSE(kxs_path_exceeds_port(4096, 0));
}

TEST(a_device_that_hides_its_interface_still_counts)
{
	EXPECT_EQ(kxs_cause_of_no_path(false, true), KXS_CAUSE_NO_ROUTE);
	EXPECT_EQ(kxs_cause_of_no_path(true, false), KXS_CAUSE_NO_ROUTE);
	EXPECT_EQ(kxs_cause_of_no_path(false, false), KXS_CAUSE_NO_DEVICE);
}

TEST(a_wildcard_does_without_ipv6_only_where_there_is_none)
{
	EXPECT_TRUE(kxs_wildcard_needs_ipv4_alone(-EAFNOSUPPORT));
	EXPECT_FALSE(kxs_wildcard_needs_ipv4_alone(-EADDRINUSE));
}

TEST(a_drain_ends_even_if_the_card_flushes_nothing)
{
	EXPECT_TRUE(kxs_drain_is_over(0, 0));
	EXPECT_FALSE(kxs_drain_is_over(8, KXS_DRAIN_MS - 1));
	EXPECT_TRUE(kxs_drain_is_over(8, KXS_DRAIN_MS));
}

TEST(inline_data_is_asked_only_of_cards_that_take_it)
{
	EXPECT_EQ(kxs_inline_bytes(RDMA_DRIVER_MLX5, 30), 96U);
	EXPECT_EQ(kxs_inline_bytes(RDMA_DRIVER_IRDMA, 13), 96U);
	EXPECT_EQ(kxs_inline_bytes(RDMA_DRIVER_IRDMA, 3), 48U);
	EXPECT_EQ(kxs_inline_bytes(RDMA_DRIVER_BNXT_RE, 6), 0U);
	EXPECT_EQ(kxs_inline_bytes(RDMA_DRIVER_MLX4, 32), 0U);
}

TEST(completions_use_only_the_vectors_of_the_cards_node)
{
	EXPECT_EQ(kxs_vectors_to_use(63, 64, 32), 32U);
	EXPECT_EQ(kxs_vectors_to_use(8, 64, 32), 8U);
	EXPECT_EQ(kxs_vectors_to_use(63, 16, 0), 16U);
	EXPECT_EQ(kxs_vectors_to_use(0, 16, 0), 1U);
}

TEST_HARNESS_MAIN
