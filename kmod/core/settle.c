// SPDX-License-Identifier: GPL-2.0
/* The work that is done as a socket's lock is dropped, and what is left for later. */

#include <linux/sched/signal.h>

#include "core/pattern.h"
#include "core/transport.h"

#define KICK_COST	1500
#define FREE_COST	2000
#define ROUND_COST	500

static void kick_links(struct kxs_socket *sock)
{
	struct kxs_link *link;

	while ((link = list_first_entry_or_null(&sock->woken_links, struct kxs_link, woken))) {
		if (!kxs_may_work(sock))
			return;
		kxs_spend(sock, KICK_COST);
		list_del_init(&link->woken);
		link->transport->kick(link);
	}
	sock->todo &= ~KXS_TODO_LINKS;
}

static void resume(struct kxs_socket *sock)
{
	if ((sock->unfinished & KXS_UNFINISHED_REFILTER) && sock->sfile)
		sock->sfile_ops->refilter(sock, false);
	if (sock->sfile)
		sock->sfile_ops->output(sock);
	else
		kxs_fanout_resume(sock);
	if (sock->pattern->resume)
		sock->pattern->resume(sock);
	sock->todo |= KXS_TODO_INPUT;
	sock->wake |= EPOLLIN | EPOLLOUT | KXS_WAKE_STATE;
}

/* What was queued for another peer is older than what the ring holds. */
static void output(struct kxs_socket *sock)
{
	if (unlikely(!list_empty(&sock->donors)))
		kxs_balance_deal(sock);
	if (sock->sfile)
		sock->sfile_ops->output(sock);
}

static void free_spent_pipes(struct kxs_socket *sock)
{
	struct kxs_pipe *pipe, *next;

	list_for_each_entry_safe(pipe, next, &sock->spent_pipes, sock_node) {
		if (!kxs_may_work(sock))
			return;
		kxs_spend(sock, FREE_COST);
		kxs_pipe_free(pipe);
	}
	sock->todo &= ~KXS_TODO_PIPES;
}

static bool take_todo(struct kxs_socket *sock, enum kxs_todo bit)
{
	if (!(sock->todo & bit) || !kxs_may_work(sock))
		return false;
	sock->todo &= ~bit;
	return true;
}

static void wake_sleepers(struct kxs_socket *sock)
{
	sock->wake |= (sock->wake & EPOLLIN ? EPOLLRDNORM : 0) |
		      (sock->wake & EPOLLOUT ? EPOLLWRNORM : 0);
	/* A sleeper has joined the queue by the time it has looked and dropped the lock. */
	if (waitqueue_active(&sock->wait))
		wake_up_interruptible_poll(&sock->wait, sock->wake);
	if (sock->eventfd && (sock->wake & (EPOLLIN | EPOLLOUT)))
		eventfd_signal(sock->eventfd);
	sock->wake = 0;
}

/* What frees memory comes first, so that what fills it cannot use up every budget. */
void kxs_socket_settle(struct kxs_socket *sock)
{
	kxs_socket_assert_locked(sock);
	/* One softirq can run any number of timers, so it leaves a backlog to the worker. */
	bool backlog = unlikely(work_pending(&sock->resume_work)) && in_serving_softirq();

	sock->budget = KXS_BUDGET;
	while (sock->todo && !backlog) {
		if (!kxs_may_work(sock)) {
			queue_work(kxs_link_wq, &sock->resume_work);
			break;
		}
		kxs_spend(sock, ROUND_COST);
		if (sock->todo & KXS_TODO_LINKS)
			kick_links(sock);
		if (unlikely(sock->todo & KXS_TODO_PIPES))
			free_spent_pipes(sock);
		if (unlikely(take_todo(sock, KXS_TODO_RESUME)))
			resume(sock);
		if (take_todo(sock, KXS_TODO_OUTPUT))
			output(sock);
		if (take_todo(sock, KXS_TODO_INPUT) && sock->sfile)
			sock->sfile_ops->input(sock);
	}
	if (sock->wake)
		wake_sleepers(sock);
}

void kxs_socket_resume_work(struct work_struct *work)
{
	struct kxs_socket *sock = container_of(work, struct kxs_socket, resume_work);

	kxs_socket_lock(sock);
	kxs_socket_unlock(sock);
}

/* As kxs_socket_unlock(). Returns what the whole hold has cost. */
int kxs_socket_unlock_counting(struct kxs_socket *sock)
	__releases(&sock->lock)
{
	int cost = KXS_BUDGET - sock->budget;

	if (sock->todo || sock->wake) {
		kxs_socket_settle(sock);
		cost += KXS_BUDGET - sock->budget;
	}
	spin_unlock_bh(&sock->lock);
	return cost;
}

void kxs_socket_yield(struct kxs_socket *sock)
	__must_hold(&sock->lock)
{
	kxs_socket_assert_locked(sock);
	kxs_socket_unlock(sock);
	cond_resched();
	kxs_socket_lock(sock);
}

/* Finishes what the program's earlier calls left, in its own time. Fails only if it is killed. */
int kxs_socket_catch_up(struct kxs_socket *sock)
	__must_hold(&sock->lock)
{
	while (unlikely(sock->unfinished)) {
		/* An orphan's ring cannot be refilled, and what is in it must still be sent. */
		if (!sock->orphan && fatal_signal_pending(current))
			return -EINTR;
		kxs_socket_yield(sock);
	}
	return 0;
}
