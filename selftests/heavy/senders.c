// SPDX-License-Identifier: MIT
/* At the default limits, six users each send 200 MiB at once. Together that is past them all. */
#include <sys/mman.h>
#include <sys/stat.h>

#include "kxs_test.h"

enum { SENDERS = 6, SIZE = 200 * MIB };

static uid_t user = 2000;

static void send_one(const char *endpoint)
{
	void *zeros = mmap(NULL, SIZE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), *push;

	become_user(user);
	push = dial(XS_PUSH, endpoint);
	set_int(push, XS_SNDTIMEO, -1);
	CHECK_EQ(kxs_wait_peer(push, 4 * PATIENCE), 0);
	CHECK_EQ(xs_send(push, zeros, SIZE, 0), SIZE);
	CHECK_EQ(kxs_flush(push, -1), 0);
}

TEST_F_TIMEOUT(remote, six_senders_of_200_mib_all_deliver, 200)
{
	void *pull = open_socket(XS_PULL);
	pid_t senders[SENDERS];
	const char *endpoint;

	umask(0);
	endpoint = bind_fresh(pull);
	set_int(pull, XS_RCVTIMEO, 30 * PATIENCE);
	for (int n = 0; n < SENDERS; n++, user++)
		senders[n] = spawn(send_one, endpoint);
	for (int n = 0; n < SENDERS; n++)
		CHECK_EQ(xs_recv(pull, NULL, 0, 0), SIZE);
	for (int n = 0; n < SENDERS; n++)
		await_exit(senders[n]);
}

TEST_HARNESS_MAIN
