// SPDX-License-Identifier: MIT
#include <errno.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "lib/base/thread.h"
#include "loop.h"

struct loop_call {
	struct loop_call *next;
	int (*fn)(void *arg);
	void *arg;
	int result;
	sem_t done;
};

int watch_set(struct loop *loop, struct watch *watch, uint32_t events)
{
	struct epoll_event event = { .events = events, .data.ptr = watch };

	if (events == watch->events)
		return 0;
	if (events) {
		if (epoll_ctl(loop->epoll_fd, watch->events ? EPOLL_CTL_MOD : EPOLL_CTL_ADD,
			      watch->fd, &event))
			return errno;
	} else {
		epoll_ctl(loop->epoll_fd, EPOLL_CTL_DEL, watch->fd, NULL);
		for (int i = 0; i < loop->batch_len; i++)
			if (loop->batch[i].data.ptr == watch)
				loop->batch[i].data.ptr = NULL;
	}
	watch->events = events;
	return 0;
}

void watch_close(struct loop *loop, struct watch *watch)
{
	if (watch->fd < 0)
		return;
	/* close() alone would leave it in the epoll set while a forked child has a copy. */
	watch_set(loop, watch, 0);
	close(watch->fd);
	watch->fd = -1;
}

static struct timer *timer_at(struct list *link)
{
	return container_of(link, struct timer, link);
}

void timer_init(struct timer *timer, void (*expired)(struct timer *timer))
{
	list_init(&timer->link);
	timer->expired = expired;
}

void timer_start(struct loop *loop, struct timer *timer, int ms)
{
	struct list *next = &loop->timers;

	timer_stop(timer);
	/* Never due at once, or a timer that starts itself would shut the fds out. */
	timer->due = monotonic_ms() + (ms > 0 ? ms : 1);
	while (next->prev != &loop->timers && timer_at(next->prev)->due > timer->due)
		next = next->prev;
	list_insert_before(next, &timer->link);
}

/* Returns how long the loop may sleep. */
static int run_timers(struct loop *loop)
{
	int64_t now = list_empty(&loop->timers) ? 0 : monotonic_ms();

	while (!list_empty(&loop->timers)) {
		struct timer *timer = timer_at(loop->timers.next);

		if (timer->due > now)
			return timer->due - now;
		timer_stop(timer);
		timer->expired(timer);
	}
	return -1;
}

static void run_calls(struct watch *doorbell, uint32_t events UNUSED)
{
	struct loop *loop = container_of(doorbell, struct loop, doorbell);
	struct loop_call *call, *next;
	eventfd_t count;

	eventfd_read(doorbell->fd, &count);
	for (call = atomic_exchange(&loop->calls, NULL); call; call = next) {
		next = call->next;
		call->result = call->fn(call->arg);
		sem_post(&call->done);
	}
}

static void *run(void *arg)
{
	struct loop *loop = arg;

	pthread_setname_np(pthread_self(), "kxs-bridge");
	while (!loop->stopping) {
		int timeout = run_timers(loop);

		loop->batch_len = epoll_wait(loop->epoll_fd, loop->batch, LOOP_BATCH, timeout);
		for (int i = 0; i < loop->batch_len; i++) {
			struct watch *watch = loop->batch[i].data.ptr;

			if (watch)
				watch->ready(watch, loop->batch[i].events);
		}
		loop->batch_len = 0;
	}
	while (!list_empty(&loop->tasks)) {
		struct task *task = container_of(loop->tasks.next, struct task, link);

		task->end(task);
	}
	return NULL;
}

static void close_fds(struct loop *loop)
{
	watch_close(loop, &loop->doorbell);
	close(loop->epoll_fd);
}

int loop_start(struct loop *loop)
{
	int error;

	*loop = (struct loop){ .epoll_fd = epoll_create1(EPOLL_CLOEXEC) };
	if (loop->epoll_fd < 0)
		return errno;
	list_init(&loop->timers);
	list_init(&loop->tasks);
	loop->doorbell.ready = run_calls;
	loop->doorbell.fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);

	error = loop->doorbell.fd < 0 ? errno : watch_set(loop, &loop->doorbell, EPOLLIN);
	if (!error)
		error = kxs_thread_start(&loop->thread, run, loop);
	if (error)
		close_fds(loop);
	return error;
}

int loop_call(struct loop *loop, int (*fn)(void *arg), void *arg)
{
	struct loop_call call = { .next = loop->calls, .fn = fn, .arg = arg };
	int cancel_state;

	/* The loop is about to hold a pointer into this stack. */
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	sem_init(&call.done, 0, 0);
	while (!atomic_compare_exchange_weak(&loop->calls, &call.next, &call))
		;
	eventfd_write(loop->doorbell.fd, 1);
	while (sem_wait(&call.done))
		;
	sem_destroy(&call.done);
	pthread_setcancelstate(cancel_state, NULL);
	return call.result;
}

static int note_stop(void *arg)
{
	struct loop *loop = arg;

	loop->stopping = true;
	return 0;
}

void loop_stop(struct loop *loop)
{
	loop_call(loop, note_stop, loop);
	pthread_join(loop->thread, NULL);
	close_fds(loop);
}
