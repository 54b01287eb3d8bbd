// SPDX-License-Identifier: MIT
/* The ZMTP state machine, against itself and against noise. */
#include <kselftest_harness.h>
#include <sodium.h>

#include "choices.h"
#include "zmtp_model/model.h"

TEST(conversations_arrive_whole)
{
	ASSERT_GE(sodium_init(), 0);
	for_seeds(600, 4096, check_conversation);
}

TEST(noise_decodes_alike_however_it_is_cut)
{
	ASSERT_GE(sodium_init(), 0);
	for_seeds(600, 200, check_hostile_peer);
}

TEST_HARNESS_MAIN
