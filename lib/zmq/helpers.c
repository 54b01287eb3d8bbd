// SPDX-License-Identifier: MIT
/* libzmq's odds and ends: counters, stopwatches and threads. */

#include <stdlib.h>
#include <unistd.h>

#include "lib/base/deadline.h"
#include "lib/base/thread.h"
#include "front.h"

int *zmq_atomic_counter_new(void)
{
	return calloc(1, sizeof(int));
}

void zmq_atomic_counter_set(int *counter, int value)
{
	store_ordered(counter, value);
}

/* Returns the old value. */
int zmq_atomic_counter_inc(int *counter)
{
	return __atomic_fetch_add(counter, 1, __ATOMIC_SEQ_CST);
}

/* Returns whether any is left. */
int zmq_atomic_counter_dec(int *counter)
{
	return __atomic_sub_fetch(counter, 1, __ATOMIC_SEQ_CST) != 0;
}

int zmq_atomic_counter_value(const int *counter)
{
	return load_ordered(counter);
}

void zmq_atomic_counter_destroy(int **counter)
{
	free(*counter);
	*counter = NULL;
}

int64_t *zmq_stopwatch_start(void)
{
	int64_t *start = malloc(sizeof(*start));

	if (start)
		*start = kxs_now_us();
	return start;
}

unsigned long zmq_stopwatch_intermediate(const int64_t *start)
{
	return kxs_now_us() - *start;
}

unsigned long zmq_stopwatch_stop(int64_t *start)
{
	unsigned long elapsed = zmq_stopwatch_intermediate(start);

	free(start);
	return elapsed;
}

void zmq_sleep(int seconds)
{
	sleep(seconds);
}

struct thread {
	pthread_t id;
	void (*run)(void *arg);
	void *arg;
};

static void *run_thread(void *arg)
{
	const struct thread *thread = arg;

	thread->run(thread->arg);
	return NULL;
}

struct thread *zmq_threadstart(void (*run)(void *arg), void *arg)
{
	struct thread *thread = malloc(sizeof(*thread));
	int error = ENOMEM;

	if (thread) {
		*thread = (struct thread){ .run = run, .arg = arg };
		error = kxs_thread_start(&thread->id, run_thread, thread);
	}
	if (!error)
		return thread;
	free(thread);
	kxs_fail(error);
	return NULL;
}

void zmq_threadclose(struct thread *thread)
{
	pthread_join(thread->id, NULL);
	free(thread);
}
