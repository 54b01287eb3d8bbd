// SPDX-License-Identifier: MIT
/* siw's connect blocks until TCP gives up. More such dials than there are workers delay nobody. */
#include "kxs_test.h"

#define SYN_RETRIES "/proc/sys/net/ipv4/tcp_syn_retries"

enum { SILENT = 530 };

TEST(dials_that_get_no_answer_delay_no_other)
{
	void *stuck = open_socket(XS_PUSH), *push = open_socket(XS_PUSH);
	void *pull = open_socket(XS_PULL);
	long retries = read_number(SYN_RETRIES), took;

	/* Each connect now blocks for 31 s. */
	write_file(SYN_RETRIES, "4");
	set_int(stuck, KXS_CONNECT_TIMEOUT, 600000);
	for (int n = 0; n < SILENT; n++)
		connect_to(stuck, rdma_endpoint(DEAD_ADDRESS, 1024 + n));
	shell("until [ $(ss -Htn state syn-sent | wc -l) -ge 500 ]; do sleep 0.5; done");
	took = TIMED(join(pull, push));
	write_file(SYN_RETRIES, text_of("%ld", retries));
	close_socket(stuck);
	CHECK_RANGE(took, 0, slow(2000));
}

TEST_HARNESS_MAIN
