/* SPDX-License-Identifier: MIT */
#ifndef KXS_THREAD_H
#define KXS_THREAD_H

#include <pthread.h>
#include <signal.h>

/* Starts it with every signal blocked: they are the program's. Returns 0 or an errno. */
static inline int kxs_thread_start(pthread_t *thread, void *(*run)(void *arg), void *arg)
{
	sigset_t all, before;
	int error;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	error = pthread_create(thread, NULL, run, arg);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return error;
}

#endif
