/* SPDX-License-Identifier: MIT */
/* Keeps pthread_cancel() from ending a thread halfway through a call. Neither touches errno. */
#ifndef KXS_CANCEL_STATE_H
#define KXS_CANCEL_STATE_H

#include <pthread.h>

/* Returns the state for cancel_restore(). */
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
