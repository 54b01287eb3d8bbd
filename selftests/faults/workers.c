// SPDX-License-Identifier: MIT
/* Allocations fail at random in workers and completions, while connections come and go. */
#include <glob.h>

#include "faulty.h"
#include "promise.h"

enum { CONNECTIONS = 30 };

/* All that kxs allocates is charged to a cgroup, or is several pages. Little else is. */
static void start_failing(void)
{
	glob_t caches;

	CHECK_EQ(glob("/sys/kernel/slab/kmalloc-cg-*/failslab", 0, NULL, &caches), 0);
	for (size_t i = 0; i < caches.gl_pathc; i++)
		write_file(caches.gl_pathv[i], "1");
	write_file(DEBUGFS "failslab/cache-filter", "Y");
	write_file(DEBUGFS "fail_page_alloc/min-order", "2");
	set_allocators("times", "1000000");
	set_allocators("probability", "4");
}

static void offer(void *push, uint32_t *next)
{
	static uint32_t message[20000 / sizeof(uint32_t)];
	size_t size = stream_size(*next);

	/* As put_numbered(), which takes ENOMEM for a failure. */
	message[0] = *next;
	message[1] = size;
	fill_pattern(message + 2, size - 8, *next);
	if (xs_send(push, message, size, XS_DONTWAIT) >= 0)
		++*next;
	else
		CHECK(errno == EAGAIN || errno == ENOMEM);
}

TEST_F_TIMEOUT(faulty, a_stream_keeps_its_promise, 60)
{
	void *pull = open_socket(XS_PULL), *push = open_socket(XS_PUSH);
	struct tally tally = {};
	uint32_t next = 0;

	set_int(push, XS_SNDHWM, 20);
	join(pull, push);
	start_failing();
	for (int taken = 1; tally.connections < CONNECTIONS;) {
		offer(push, &next);
		if (!ready(pull, POLLIN, 1))
			continue;
		take_stream(pull, &tally, 1);
		if (++taken % 24 == 0)
			kxs_drop_peer(pull, kxs_last_peer(pull), NULL);
	}
	set_allocators("probability", "0");
	CHECK(read_number(DEBUGFS "failslab/times") < 1000000 - 5);

	for (uint32_t end = next + 100; tally.runs[tally.connections - 1].last < end;) {
		offer(push, &next);
		take_stream(pull, &tally, !!ready(pull, POLLIN, 1));
	}
}

TEST_F_TIMEOUT(faulty, a_session_keeps_its_promise_as_its_device_comes_and_goes, 60)
{
	void *pull = with_session(open_socket(XS_PULL)), *push = with_session(open_socket(XS_PUSH));
	struct tally tally = {};
	uint32_t next = 0;

	set_int(push, XS_SNDHWM, 20);
	join(pull, push);
	for (int round = 0; round < 6; round++) {
		start_failing();
		for (int taken = 0; taken < 60;) {
			offer(push, &next);
			if (!ready(pull, POLLIN, 1))
				continue;
			take_stream(pull, &tally, 1);
			taken++;
		}
		set_allocators("probability", "0");
		shell(DELETE_DEVICE " && " ADD_DEVICE);
	}
	CHECK_EQ(tally.connections, 1);
}

TEST_HARNESS_MAIN
