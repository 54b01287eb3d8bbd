/* SPDX-License-Identifier: MIT */
/* Sockets with KXS_ZERO_COPY, and the counters that show how their parts crossed. */
#ifndef ZERO_COPY_COUNTING_H
#define ZERO_COPY_COUNTING_H

#include "kxs_test.h"

enum { LARGE = KXS_ZERO_COPY_MIN };

struct counts {
	long copied_bytes, fetched_bytes, pins, pins_refused;
};

#define GROWTH(since, name) (module_counter(#name) - (since).name)

static inline void *open_zero(int type)
{
	return with_zero_copy(open_socket(type));
}

static inline void await_no_regions(void)
{
	await_idle_module();
	EVENTUALLY(!module_counter("region_bytes") && !module_counter("lent_bytes"));
}

/* Call it before the case opens a socket. */
static inline struct counts start_counting(void)
{
	await_no_regions();
	return (struct counts){
		module_counter("copied_bytes"), module_counter("fetched_bytes"),
		module_counter("pins"), module_counter("pins_refused"),
	};
}

/* Since @start, parts of @bytes in all have crossed by reference. Topics and envelopes have not. */
static inline void check_no_copy(struct counts start, long bytes)
{
	long fetched = transport_is("rdma") ? bytes : 0;

	CHECK_RANGE(GROWTH(start, copied_bytes), 0, bytes / 100);
	CHECK_RANGE(GROWTH(start, fetched_bytes), fetched - fetched / 1000, fetched);
}

#endif
