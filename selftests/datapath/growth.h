/* SPDX-License-Identifier: MIT */
#ifndef KXS_TEST_GROWTH_H
#define KXS_TEST_GROWTH_H

#include "kxs_test.h"

/* Runs @statement, and gives what it added to one of the module's counters. */
#define GROWTH(counter, statement) ({			\
	long before_ = module_counter(counter);		\
	statement;					\
	module_counter(counter) - before_;		\
})

static inline void pass(void *from, void *to, uint32_t count, size_t size)
{
	for (uint32_t number = 0; number < count; number++) {
		put_numbered(from, number, size);
		CHECK_EQ(take_numbered(to), number);
	}
}

/* How often the module copies each byte of a large message, in hundredths. */
static inline long copies(void *from, void *to)
{
	pass(from, to, 2, MIB);
	return GROWTH("copied_bytes", pass(from, to, 4, MIB)) * 100 / (4 * MIB);
}

#endif
