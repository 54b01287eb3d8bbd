/* SPDX-License-Identifier: MIT */
/* Traffic to race against, and moments to do it at. */
#ifndef KXS_TEST_RACING_H
#define KXS_TEST_RACING_H

#include "kxs_test.h"
#include "promise.h"

/* Each case is forked from here. The seed fixes the waits, though not the scheduler. */
static void __attribute__((constructor)) seed_the_races(void)
{
	seed_random(0);
}

/* From no time to a few milliseconds, with short waits as likely as long ones. */
static inline void wait_a_random_moment(void)
{
	long scale = random() % 12;

	if (scale)
		usleep(slow(random() % (1 << scale)));
}

/* For a thread: sends small and large messages until a call fails, and returns its errno. */
static inline void *send_until_error(void *socket)
{
	static const char payload[100 * KIB];

	for (uint32_t n = 0;; n++)
		if (xs_send(socket, payload, n % 8 ? n % 200 : sizeof(payload), 0) < 0)
			return (void *)(long)errno;
}

static inline void *receive_until_error(void *socket)
{
	char part[100 * KIB];

	while (xs_recv(socket, part, sizeof(part), 0) >= 0)
		;
	return (void *)(long)errno;
}

static inline long result_of(pthread_t thread)
{
	void *result;

	CHECK_EQ(pthread_join(thread, &result), 0);
	return (long)result;
}

#endif
