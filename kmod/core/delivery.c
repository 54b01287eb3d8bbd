// SPDX-License-Identifier: GPL-2.0
/*
 * What became of the output. A message that a send accepted is queued, dropped or
 * taken by a link; and one that a link took is, in the end, confirmed or in doubt.
 */

#include <linux/sched/signal.h>

#include "core/pattern.h"
#include "core/session.h"
#include "core/transport.h"
#include "inspect/trace.h"

void kxs_note_drops(struct kxs_socket *sock, struct kxs_pipe *pipe, u32 count)
{
	if (!count)
		return;
	(pipe ? &pipe->traffic : &sock->past)->dropped += count;
	kxs_count(KXS_COUNT_DROPS, count);
	trace_kxs_drop(sock, pipe ? pipe->peer.id : 0, count);
	if (pipe)
		kxs_gap_add(pipe);
}

void kxs_link_note_stall(const struct kxs_link *link)
{
	kxs_count(KXS_COUNT_CREDIT_STALLS, 1);
	trace_kxs_credit_stall(link);
}

static bool can_lose(const struct kxs_socket *sock)
{
	return !(sock->pattern->flags & KXS_PATTERN_REPLAYS);
}

/* Drops that the program could not foresee, which the next flush reports. */
void kxs_note_loss(struct kxs_socket *sock, struct kxs_pipe *pipe, u32 count)
{
	kxs_note_drops(sock, pipe, count);
	sock->output_lost |= count && can_lose(sock);
	kxs_wake_flushers(sock);
}

/* The link is leaving its pipe. Its goodbye may yet confirm the rest, so a flush waits. */
void kxs_link_await_settling(struct kxs_link *link)
{
	link->unsettled = !link->settled && link->confirmed != link->taken;
	link->sock->unsettled_links += link->unsettled;
}

void kxs_note_doubt(struct kxs_socket *sock, unsigned long count)
{
	kxs_wake_flushers(sock);
	if (!count || !can_lose(sock))
		return;
	sock->in_doubt += count;
	sock->output_lost = true;
	kxs_count(KXS_COUNT_IN_DOUBT, count);
}

void kxs_link_settle(struct kxs_link *link)
{
	kxs_socket_assert_locked(link->sock);
	if (link->settled)
		return;
	link->settled = true;
	link->in_doubt = link->taken - link->confirmed;
	link->sock->unsettled_links -= link->unsettled;
	kxs_note_doubt(link->sock, link->taken - link->confirmed);
}

/* Its program will read no more. What the receive ring holds may be an earlier peer's. */
static void count_unread(struct kxs_pipe *pipe)
{
	unsigned long unread = pipe->rx_messages + pipe->rx_held;
	struct kxs_link *link = pipe->link;

	if (!link) {
		if (pipe->session)
			pipe->session->unread = min(unread, pipe->session->received);
		return;
	}
	WRITE_ONCE(link->unread, min(unread, link->received));
	if (link->unread)
		kxs_link_wake_for_note(link);
}

void kxs_socket_count_unread(struct kxs_socket *sock)
{
	struct kxs_pipe *pipe;

	sock->sfile_ops->retire(sock);
	list_for_each_entry(pipe, &sock->pipes, sock_node)
		count_unread(pipe);
}

static bool process_is_ending(const struct kxs_socket *sock)
{
	const struct task_struct *task;
	bool ending;

	rcu_read_lock();
	task = pid_task(sock->pid, PIDTYPE_TGID);
	ending = !task || (READ_ONCE(task->signal->flags) & SIGNAL_GROUP_EXIT);
	rcu_read_unlock();
	return ending;
}

/* A process's files close in no useful order, so its bridge's connections may end first. */
void kxs_link_foresee_close(struct kxs_link *link)
{
	struct kxs_socket *sock = link->sock;

	if (!link->plain_stream || !link->pipe || sock->closed || !process_is_ending(sock))
		return;
	sock->sfile_ops->retire(sock);
	count_unread(link->pipe);
}

static bool all_confirmed(const struct kxs_link *link)
{
	return link->settled || link->confirmed == link->taken;
}

bool kxs_socket_flushed(struct kxs_socket *sock)
{
	bool flushed = !sock->unsettled_links;
	struct kxs_pipe *pipe;

	kxs_socket_assert_locked(sock);
	/* Ask every link, so that they all find out at once. */
	list_for_each_entry(pipe, &sock->pipes, sock_node) {
		struct kxs_link *link = pipe->link;

		if (link && link->state == KXS_LINK_UP && !pipe->tx.len && !all_confirmed(link))
			link->transport->inquire(link);
		if (!kxs_pipe_output_done(pipe) || (link && !all_confirmed(link)))
			flushed = false;
	}
	return flushed;
}
