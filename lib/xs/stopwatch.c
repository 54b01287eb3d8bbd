// SPDX-License-Identifier: MIT
#include <stdlib.h>

#include <xs/xs.h>

#include "lib/base/deadline.h"
#include "lib/base/error.h"

void *xs_stopwatch_start(void)
{
	int64_t *start_us = malloc(sizeof(*start_us));

	if (start_us)
		*start_us = kxs_now_us();
	else
		kxs_fail(ENOMEM);
	return start_us;
}

unsigned long xs_stopwatch_stop(void *watch)
{
	unsigned long elapsed_us = watch ? kxs_now_us() - *(const int64_t *)watch : 0;

	free(watch);
	return elapsed_us;
}
