// SPDX-License-Identifier: GPL-2.0
/* How a call waits: timeouts, busy polling and sleep. */

#include <linux/sched/signal.h>
#include <linux/sched/stat.h>

#include "core/busy_poll.h"
#include "dev/dev.h"

#define ROUNDS_MAX	1024

struct sleeper {
	struct wait_queue_entry entry;
	__poll_t events;
	bool woken;
};

static int wake_sleeper(struct wait_queue_entry *entry, unsigned int mode, int flags, void *key)
{
	struct sleeper *sleeper = container_of(entry, struct sleeper, entry);

	if (!(key_to_poll(key) & READ_ONCE(sleeper->events)))
		return 0;
	WRITE_ONCE(sleeper->woken, true);
	return default_wake_function(entry, mode, flags, key);
}

/* Only on a CPU that nobody else wants: that other task may be the one that is waited for. */
static bool may_spin(ktime_t until)
{
	return single_task_running() && !need_resched() && !signal_pending(current) &&
	       ktime_before(ktime_get(), until);
}

static void unlock_and_spin(struct kxs_socket *sock, const struct sleeper *sleeper, ktime_t until)
	__releases(&sock->lock)
{
	struct kxs_busy_poll poll;

	until = min(until, ktime_add_us(ktime_get(), sock->options.busy_poll_us));
	kxs_busy_poll_begin(&poll, sock);
	kxs_socket_unlock(sock);
	while (!READ_ONCE(sleeper->woken) && may_spin(until)) {
		kxs_busy_poll_once(&poll);
		cpu_relax();
	}
	kxs_busy_poll_end(&poll, !READ_ONCE(sleeper->woken));
}

static void sleep(struct kxs_socket *sock, __poll_t events, ktime_t until)
	__must_hold(&sock->lock)
{
	struct sleeper sleeper = { .events = events | KXS_WAKE_HAND_OFF };
	bool helping;

	init_waitqueue_func_entry(&sleeper.entry, wake_sleeper);
	sleeper.entry.private = current;
	add_wait_queue(&sock->wait, &sleeper.entry);
	helping = kxs_hand_off_offer(&sock->hand_off);
	if (!helping)
		WRITE_ONCE(sleeper.events, events);
	if (sock->options.busy_poll_us)
		unlock_and_spin(sock, &sleeper, until);
	else
		kxs_socket_unlock(sock);

	set_current_state(TASK_INTERRUPTIBLE);
	if (READ_ONCE(sleeper.woken))
		__set_current_state(TASK_RUNNING);
	else if (until == KTIME_MAX)
		schedule();
	else
		schedule_hrtimeout_range(&until, current->timer_slack_ns, HRTIMER_MODE_ABS);

	remove_wait_queue(&sock->wait, &sleeper.entry);
	if (helping)
		kxs_hand_off_finish(&sock->hand_off);
	kxs_socket_lock(sock);
}

/*
 * A try that only ran out of budget has not blocked. Earlier sends come to an end, but a
 * peer can supply what must be discarded for ever.
 */
static bool may_go_on(struct kxs_wait *wait, __poll_t events, bool over)
{
	if (events == EPOLLOUT)
		return !fatal_signal_pending(current);
	if (signal_pending(current))
		return false;
	return wait->timeout_ms ? !over : wait->rounds++ < ROUNDS_MAX;
}

/**
 * kxs_wait_for_change() - wait after a try that would block
 * @sock: locked; the lock is dropped meanwhile
 * @wait: the same for all tries of one call, and zero but for its timeout and deadline
 * @events: the changes that matter
 *
 * Return: 0 to try again, -EAGAIN when the time is up, or an interruption.
 */
int kxs_wait_for_change(struct kxs_socket *sock, struct kxs_wait *wait, __poll_t events)
	__must_hold(&sock->lock)
{
	bool over = false;

	if (wait->timeout_ms < 0)
		wait->deadline = KTIME_MAX;
	else if (wait->timeout_ms && !wait->deadline)
		wait->deadline = ktime_add_ms(ktime_get(), wait->timeout_ms);
	else
		over = !wait->timeout_ms || !ktime_before(ktime_get(), wait->deadline);

	if (!kxs_may_work(sock) && may_go_on(wait, events, over)) {
		kxs_socket_yield(sock);
		return 0;
	}
	if (over) {
		if (wait->settled || !sock->todo)
			return -EAGAIN;
		/* The try has set something going, which may be all that it needs. */
		wait->settled = true;
		kxs_socket_unlock(sock);
		kxs_socket_lock(sock);
		return 0;
	}
	if (signal_pending(current))
		return -ERESTARTNOHAND;
	sleep(sock, events, min(wait->deadline, wait->look_again ?: KTIME_MAX));
	return 0;
}

static int check_condition(struct kxs_sfile *sfile, enum kxs_wait_for what)
{
	struct kxs_socket *sock = sfile->sock;

	if (what == KXS_WAIT_INPUT)
		return mangle_poll(kxs_sfile_readiness(sfile) & (EPOLLIN | EPOLLPRI)) ?: -EAGAIN;
	if (kxs_socket_refused(sock))
		return -ECONNREFUSED;
	if (what == KXS_WAIT_PEER)
		return sock->links[KXS_LINK_UP] ? 0 : -EAGAIN;
	if (sock->output_lost) {
		sock->output_lost = false;
		return -ECONNRESET;
	}
	return !sfile->tx_blocked && kxs_socket_flushed(sock) ? 0 : -EAGAIN;
}

/* KXS_IOC_WAIT */
int kxs_wait_until(struct kxs_sfile *sfile, u32 what, struct kxs_wait *wait)
{
	__poll_t events = what == KXS_WAIT_INPUT ? EPOLLIN | EPOLLPRI : KXS_WAKE_STATE;
	struct kxs_socket *sock = sfile->sock;
	int result;

	if (what > KXS_WAIT_INPUT)
		return -EINVAL;
	kxs_socket_lock(sock);
	sock->flushers += what == KXS_WAIT_FLUSHED;
	do {
		result = kxs_sfile_enter(sfile) ?: check_condition(sfile, what);
	} while (kxs_wait(sock, wait, events, &result));
	sock->flushers -= what == KXS_WAIT_FLUSHED;
	kxs_socket_unlock(sock);
	return result;
}
