/* SPDX-License-Identifier: MIT */
/* A timeout that spans several waits. */
#ifndef KXS_DEADLINE_H
#define KXS_DEADLINE_H

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

struct kxs_deadline {
	int timeout;		/* in ms; below 0 is for ever */
	int64_t end_us;
};

static inline int64_t kxs_now_us(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * INT64_C(1000000) + now.tv_nsec / 1000;
}

static inline struct kxs_deadline kxs_deadline_in(int timeout)
{
	int64_t end_us = timeout > 0 ? kxs_now_us() + timeout * INT64_C(1000) : 0;

	return (struct kxs_deadline){ timeout, end_us };
}

/* A timeout for poll(), rounded up so that it is never early. */
static inline int kxs_deadline_left(const struct kxs_deadline *deadline)
{
	int64_t left_us;

	if (deadline->timeout <= 0)
		return deadline->timeout;
	left_us = deadline->end_us - kxs_now_us();
	return left_us > 0 ? (left_us + 999) / 1000 : 0;
}

/* A timeout of 0 forbids waiting, not work, so it never passes. */
static inline bool kxs_deadline_passed(const struct kxs_deadline *deadline)
{
	return deadline->timeout > 0 && !kxs_deadline_left(deadline);
}

#endif
