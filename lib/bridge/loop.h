/* SPDX-License-Identifier: MIT */
/*
 * An event loop on a thread of its own. All that it runs belongs to that thread, so nothing in the
 * bridge takes a lock: other threads come in only through loop_call(). Callbacks never block, do a
 * bounded amount of work, and may close or free any watch, timer or task.
 */
#ifndef KXS_BRIDGE_LOOP_H
#define KXS_BRIDGE_LOOP_H

#include <pthread.h>
#include <stdint.h>
#include <sys/epoll.h>

#include "lib/base/compiler.h"
#include "lib/base/deadline.h"
#include "list.h"

#define LOOP_BATCH 64

/* Level-triggered. */
struct watch {
	int fd;			/* -1: none */
	uint32_t events;	/* 0: not even a hang-up is reported */
	void (*ready)(struct watch *watch, uint32_t events);
};

struct timer {
	struct list link;
	int64_t due;
	void (*expired)(struct timer *timer);
};

/* Something that lives until it ends by itself or the loop stops. */
struct task {
	struct list link;
	void (*end)(struct task *task);		/* must call task_remove() */
};

struct loop {
	int epoll_fd;
	pthread_t thread;
	bool stopping;
	struct list timers;	/* the soonest first */
	struct list tasks;
	struct epoll_event batch[LOOP_BATCH];
	int batch_len;
	struct watch doorbell;
	struct loop_call *_Atomic calls;
};

/* For other threads. loop_start() returns 0 or an errno; loop_call() waits for @fn's result. */
int loop_start(struct loop *loop);
int loop_call(struct loop *loop, int (*fn)(void *arg), void *arg);
void loop_stop(struct loop *loop);

/* Returns 0 or an errno. To stop watching never fails. */
int watch_set(struct loop *loop, struct watch *watch, uint32_t events);
void watch_close(struct loop *loop, struct watch *watch);

static inline int64_t monotonic_ms(void)
{
	return kxs_now_us() / 1000;
}

void timer_init(struct timer *timer, void (*expired)(struct timer *timer));
void timer_start(struct loop *loop, struct timer *timer, int ms);

static inline void timer_stop(struct timer *timer)
{
	list_remove(&timer->link);
}

static inline void task_add(struct loop *loop, struct task *task, void (*end)(struct task *task))
{
	task->end = end;
	list_insert_before(&loop->tasks, &task->link);
}

static inline void task_remove(struct task *task)
{
	list_remove(&task->link);
}

#endif
