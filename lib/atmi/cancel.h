/* SPDX-License-Identifier: MIT */
/*
 * A thread may be cancelled only where it waits, in client_wait(). All that it holds there belongs
 * to its client, which is freed as the thread ends. Other calls into libkxs go between these two.
 */
#ifndef ATMI_CANCEL_H
#define ATMI_CANCEL_H

#include <pthread.h>

static inline int cancel_disable(void)
{
	int state;

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
	return state;
}

static inline void cancel_restore(int state)
{
	pthread_setcancelstate(state, &state);
}

#endif
