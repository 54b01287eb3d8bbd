// SPDX-License-Identifier: MIT
/*
 * The server loop and the tpext_*() calls.
 *
 * A turn takes one event. epoll puts an fd that is still ready behind the others, so a busy fd
 * starves nothing. An event names its poller by fd and serial number, never by address: callbacks
 * delete pollers, and reuse fd numbers, while an event is handled.
 */
#include <errno.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <xatmi.h>

#include "clock.h"
#include "error.h"
#include "loop.h"
#include "signals.h"

struct poller {
	poller_fn *callback;	/* NULL: this fd is not listed */
	void *context;
	uint32_t events;
	uint32_t serial;
	bool internal;
	bool spent;		/* EPOLLONESHOT has fired */
};

static struct {
	int epoll;
	struct poller *pollers;	/* indexed by fd */
	size_t room;
	uint32_t serial;
	int (*before_poll)(void);
	int (*periodic)(void);
	int64_t period;
	int64_t last_tick;
} loop;

/* True on the server's thread, from the end of start-up to the end of tpsvrdone(). */
static __thread bool loop_is_mine;

static struct poller *listed(int fd)
{
	return (size_t)fd < loop.room && loop.pollers[fd].callback ? &loop.pollers[fd] : NULL;
}

static int fd_of(const struct epoll_event *event)
{
	return (uint32_t)event->data.u64;
}

static struct poller *poller_of(const struct epoll_event *event)
{
	struct poller *poller = listed(fd_of(event));

	return poller && poller->serial == event->data.u64 >> 32 ? poller : NULL;
}

static int arm(int fd, const struct poller *poller)
{
	struct epoll_event event = {
		.events = poller->events,
		.data.u64 = (uint64_t)poller->serial << 32 | (uint32_t)fd,
	};

	return epoll_ctl(loop.epoll, EPOLL_CTL_ADD, fd, &event);
}

static int make_room(size_t fd)
{
	size_t room = 2 * fd + 16;
	struct poller *pollers;

	if (fd < loop.room)
		return 0;
	pollers = realloc(loop.pollers, room * sizeof(*pollers));
	if (!pollers)
		return -1;
	memset(pollers + loop.room, 0, (room - loop.room) * sizeof(*pollers));
	loop.pollers = pollers;
	loop.room = room;
	return 0;
}

static int add_poller(int fd, struct poller poller)
{
	poller.serial = ++loop.serial;
	if (arm(fd, &poller))
		return fail(TPEOS, "epoll refuses fd %d: %m", fd);
	if (make_room(fd)) {
		epoll_ctl(loop.epoll, EPOLL_CTL_DEL, fd, NULL);
		return fail(TPEOS, "no memory to list fd %d", fd);
	}
	loop.pollers[fd] = poller;
	return 0;
}

static int check_started(void)
{
	if (loop_is_mine)
		return 0;
	return fail(TPEPROTO, "only a server's own thread has poller fds, after tpsvrinit()");
}

int tpext_addpollerfd(int fd, uint32_t events, void *ptr1, poller_fn *p_pollevent)
{
	struct poller poller = { .callback = p_pollevent, .context = ptr1, .events = events };

	clear_error();
	if (fd == -1)
		return fail(TPEINVAL, "the fd is -1");
	if (!p_pollevent)
		return fail(TPEINVAL, "the callback is NULL");
	if (check_started())
		return -1;
	if (listed(fd))
		return fail(TPEMATCH, "fd %d is already listed", fd);
	return add_poller(fd, poller);
}

int tpext_delpollerfd(int fd)
{
	struct poller *poller;

	clear_error();
	if (fd == -1)
		return fail(TPEINVAL, "the fd is -1");
	if (check_started())
		return -1;
	poller = listed(fd);
	if (!poller || poller->internal)
		return fail(TPEMATCH, "fd %d is not listed", fd);

	/* It goes whatever epoll says, or the number of a closed fd could never be added again. */
	poller->callback = NULL;
	if (epoll_ctl(loop.epoll, EPOLL_CTL_DEL, fd, NULL))
		return fail(TPEOS, "epoll cannot remove fd %d (%m): delete it, then close it", fd);
	return 0;
}

int tpext_addperiodcb(int secs, int (*p_periodcb)(void))
{
	clear_error();
	if (secs <= 0)
		return fail(TPEINVAL, "the period is %d s; it must be at least 1", secs);
	if (!p_periodcb)
		return fail(TPEINVAL, "the callback is NULL");
	loop.period = secs * SECOND;
	loop.periodic = p_periodcb;
	return 0;
}

int tpext_delperiodcb(void)
{
	clear_error();
	loop.periodic = NULL;
	return 0;
}

int tpext_addb4pollcb(int (*p_b4pollcb)(void))
{
	clear_error();
	if (!p_b4pollcb)
		return fail(TPEINVAL, "the callback is NULL");
	loop.before_poll = p_b4pollcb;
	return 0;
}

int tpext_delb4pollcb(void)
{
	clear_error();
	loop.before_poll = NULL;
	return 0;
}

/*
 * An fd that was closed before it was deleted stays in the epoll set for as long as a duplicate
 * or a child keeps its file open. Nothing can remove it, so start a new set.
 */
static int shed_closed_fds(void)
{
	close(loop.epoll);
	loop.epoll = epoll_create1(EPOLL_CLOEXEC);
	if (loop.epoll < 0)
		return -1;
	for (size_t fd = 0; fd < loop.room; fd++) {
		const struct poller *poller = listed(fd);

		if (poller && !poller->spent && arm(fd, poller) && errno != EBADF && errno != EPERM)
			return -1;
	}
	return 0;
}

/* Returns the number of events: 0 or 1. */
static int wait_for(struct epoll_event *event, int timeout)
{
	int count = timeout ? epoll_wait(loop.epoll, event, 1, timeout) : 0;

	return count == 1 && !poller_of(event) ? shed_closed_fds() : count;
}

static int64_t next_tick(void)
{
	return loop.periodic ? loop.last_tick + loop.period : NEVER;
}

static int tick_if_due(void)
{
	int result;

	if (ms_until(next_tick()))
		return 0;
	result = loop.periodic();
	loop.last_tick = clock_now();
	if (result)
		complain("the periodic callback returned %d", result);
	return result;
}

static int dispatch(const struct epoll_event *event)
{
	struct poller *poller = poller_of(event);
	bool internal;
	int result;

	if (!poller)
		return 0;
	internal = poller->internal;
	poller->spent = poller->events & EPOLLONESHOT;
	result = poller->callback(fd_of(event), event->events, poller->context);
	if (result && !internal)
		complain("the callback of fd %d returned %d", fd_of(event), result);
	return result;
}

static int turn(void)
{
	int timeout = ms_until(next_tick());
	struct epoll_event event;
	int count, result;

	result = loop.before_poll ? loop.before_poll() : 0;
	if (result) {
		complain("the before-poll callback returned %d", result);
		return -1;
	}
	count = wait_for(&event, timeout);
	if (count < 0 && errno == EINTR)
		return 0;
	if (count < 0) {
		clear_error();
		fail(TPEOS, "epoll: %m");
		complain("the loop cannot wait: %s", tpstrerror(TPEOS));
		return -1;
	}
	result = tick_if_due();
	return result || !count ? result : dispatch(&event);
}

int loop_open(void)
{
	loop.epoll = epoll_create1(EPOLL_CLOEXEC);
	if (loop.epoll < 0)
		return fail(TPEOS, "epoll_create1: %m");
	loop_is_mine = true;
	return 0;
}

int loop_watch(int fd, poller_fn *callback)
{
	struct poller poller = { .callback = callback, .events = EPOLLIN, .internal = true };

	return add_poller(fd, poller);
}

int loop_run(void)
{
	int result = 0;

	loop.last_tick = clock_now();
	while (!result && !stop_requested())
		result = turn();
	return result;
}

void loop_close(void)
{
	if (loop_is_mine)
		close(loop.epoll);
	loop_is_mine = false;
	free(loop.pollers);
	memset(&loop, 0, sizeof(loop));
}
