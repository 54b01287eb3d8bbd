// SPDX-License-Identifier: MIT
/* zmq_timers_*(): repeating timers that the program runs from its own loop. */

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "lib/base/deadline.h"
#include "front.h"

#define TIMERS_MAGIC 0x6b787354

struct timer {
	struct timer *next;
	int id;
	size_t interval_ms;
	int64_t due_us;
	unsigned int round;	/* in which it ran last, or was set */
	void (*handler)(int id, void *arg);
	void *arg;
};

struct timers {
	uint32_t magic;
	int last_id;
	unsigned int round;
	struct timer *first;	/* the soonest */
};

static bool is_timers(const struct timers *timers)
{
	if (timers && timers->magic == TIMERS_MAGIC)
		return true;
	kxs_fail_because(EFAULT, "Not a set of timers");
	return false;
}

void *zmq_timers_new(void)
{
	struct timers *timers = calloc(1, sizeof(*timers));

	if (timers)
		timers->magic = TIMERS_MAGIC;
	return timers;
}

static void schedule(struct timers *timers, struct timer *timer)
{
	struct timer **link = &timers->first;

	timer->due_us = kxs_now_us() + MIN(timer->interval_ms, (uint64_t)INT64_MAX / 2000) * 1000;
	timer->round = timers->round;
	while (*link && (*link)->due_us <= timer->due_us)
		link = &(*link)->next;
	timer->next = *link;
	*link = timer;
}

/* Takes it off the list; or returns NULL, with errno set. */
static struct timer *take(struct timers *timers, int id)
{
	if (!is_timers(timers))
		return NULL;
	for (struct timer **link = &timers->first, *timer; (timer = *link); link = &timer->next) {
		if (timer->id == id) {
			*link = timer->next;
			return timer;
		}
	}
	kxs_fail_because(EINVAL, "There is no such timer");
	return NULL;
}

int zmq_timers_destroy(struct timers **place)
{
	struct timers *timers = place ? *place : NULL;

	if (!is_timers(timers))
		return -1;
	while (timers->first)
		free(take(timers, timers->first->id));
	explicit_bzero(timers, sizeof(*timers));
	free(timers);
	*place = NULL;
	return 0;
}

int zmq_timers_add(struct timers *timers, size_t interval_ms, void (*handler)(int id, void *arg),
		   void *arg)
{
	struct timer *timer;

	if (!is_timers(timers) || !handler)
		return kxs_fail(EFAULT);
	timer = malloc(sizeof(*timer));
	if (!timer)
		return kxs_fail(ENOMEM);
	*timer = (struct timer){
		.id = ++timers->last_id, .interval_ms = interval_ms, .handler = handler, .arg = arg,
	};
	schedule(timers, timer);
	return timer->id;
}

int zmq_timers_cancel(struct timers *timers, int id)
{
	struct timer *timer = take(timers, id);

	if (!timer)
		return -1;
	free(timer);
	return 0;
}

int zmq_timers_set_interval(struct timers *timers, int id, size_t interval_ms)
{
	struct timer *timer = take(timers, id);

	if (!timer)
		return -1;
	timer->interval_ms = interval_ms;
	schedule(timers, timer);
	return 0;
}

int zmq_timers_reset(struct timers *timers, int id)
{
	struct timer *timer = take(timers, id);

	if (!timer)
		return -1;
	schedule(timers, timer);
	return 0;
}

long zmq_timers_timeout(const struct timers *timers)
{
	if (!is_timers(timers) || !timers->first)
		return -1;
	return (MAX(timers->first->due_us - kxs_now_us(), 0) + 999) / 1000;
}

/* A handler may change any timer, so each is put back before its handler runs. */
int zmq_timers_execute(struct timers *timers)
{
	int64_t now = kxs_now_us();
	struct timer *timer;

	if (!is_timers(timers))
		return -1;
	timers->round++;
	while ((timer = timers->first) && timer->due_us <= now && timer->round != timers->round) {
		timers->first = timer->next;
		schedule(timers, timer);
		timer->handler(timer->id, timer->arg);
	}
	return 0;
}
