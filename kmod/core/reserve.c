// SPDX-License-Identifier: GPL-2.0
/*
 * Input when memory is tight. If every unfinished message went on growing, none might
 * finish. So one grows past the floor only with a reservation for all that it can need.
 * The others wait in turn, and a reservation lasts until its message has been read.
 */

#include "core/pattern.h"
#include "core/transport.h"

/* Nothing announces what other sockets free, so look this often. */
#define RETRY_JIFFIES	msecs_to_jiffies(20)

/* While others wait, a peer with a reservation must send this much in this time. */
#define STALL_BYTES	SZ_64K
#define STALL_JIFFIES	(10 * HZ)

#define WAKE_COST	300

void kxs_socket_starved(struct kxs_socket *sock)
{
	timer_reduce(&sock->memory_timer, jiffies + RETRY_JIFFIES);
}

/* Only a message's last part tells how long the whole is. */
static size_t worst_size(const struct kxs_pipe *pipe)
{
	const struct kxs_stream_limits *limits = &pipe->rx_limits;

	if (!pipe->rx_cursor.more)
		return pipe->rx_partial + pipe->rx_cursor.left;
	return limits->message_bytes + (size_t)limits->message_parts * KXS_PART_SPACE(3);
}

static bool grant(struct kxs_pipe *pipe)
{
	struct kxs_socket *sock = pipe->sock;
	struct kxs_account *account = &sock->pool->account;
	size_t size = worst_size(pipe);
	/* A socket that is not read leaves some for the others. */
	size_t most = min(kxs_account_allowance(account), READ_ONCE(kxs_max_socket_bytes)) / 2;

	if ((sock->reserved && sock->reserved + size > most) ||
	    !kxs_account_charge(account, KXS_SHARE_RESERVED, size))
		return false;
	sock->reserved += size;
	pipe->reserved = size;
	pipe->filled = pipe->rx_partial;
	pipe->filled_at = jiffies;
	list_move_tail(&pipe->reserve_node, &sock->filling);
	timer_reduce(&sock->memory_timer, jiffies + HZ);
	return true;
}

/* May the pipe's unfinished message grow? If not, its link is woken when it may. */
bool kxs_pipe_reserve(struct kxs_pipe *pipe)
{
	struct kxs_socket *sock = pipe->sock;

	kxs_socket_assert_locked(pipe->sock);
	if (pipe->reserved)
		return true;
	if (list_empty(&pipe->reserve_node))
		list_add_tail(&pipe->reserve_node, &sock->waiting);
	if (list_is_first(&pipe->reserve_node, &sock->waiting) && grant(pipe))
		return true;
	kxs_socket_starved(sock);
	return false;
}

static void serve_waiting(struct kxs_socket *sock)
{
	struct kxs_pipe *pipe;

	while ((pipe = list_first_entry_or_null(&sock->waiting, struct kxs_pipe, reserve_node))) {
		kxs_spend(sock, WAKE_COST);
		if (!READ_ONCE(sock->pool->input_tight)) {
			list_del_init(&pipe->reserve_node);
		} else if (!grant(pipe)) {
			kxs_socket_starved(sock);
			return;
		}
		kxs_link_wake(pipe->link);
		if (!kxs_may_work(sock)) {
			kxs_socket_starved(sock);
			return;
		}
	}
}

static void shrink(struct kxs_pipe *pipe, size_t size)
{
	struct kxs_socket *sock = pipe->sock;

	if (pipe->reserved <= size)
		return;
	kxs_account_add(&sock->pool->account, KXS_SHARE_RESERVED, size - pipe->reserved);
	sock->reserved -= pipe->reserved - size;
	pipe->reserved = size;
	serve_waiting(sock);
}

/* The message that it waited or had a reservation for is whole. */
void kxs_pipe_filled(struct kxs_pipe *pipe)
{
	list_del_init(&pipe->reserve_node);
	shrink(pipe, pipe->rx.len);
}

/* It has no link to wake for now. A reservation stays, until it is seen to have stalled. */
void kxs_pipe_pause_filling(struct kxs_pipe *pipe)
{
	list_del_init(&pipe->starved);
	if (!pipe->reserved)
		list_del_init(&pipe->reserve_node);
}

/* That message will never be whole. */
void kxs_pipe_stop_filling(struct kxs_pipe *pipe)
{
	list_del_init(&pipe->starved);
	if (list_empty(&pipe->reserve_node))
		return;
	list_del_init(&pipe->reserve_node);
	shrink(pipe, 0);
}

/* Unread input outlasts its connection, so it is still counted as that was. */
void kxs_pipe_strand(struct kxs_pipe *pipe)
{
	if (pipe->stranded || !pipe->rx_messages)
		return;
	pipe->stranded = true;
	pipe->sock->stranded_pipes++;
	kxs_pool_force(pipe->sock->pool, KXS_MEMORY_ESTIMATE, KXS_INPUT_ESTIMATE);
}

/* The pipe has no whole message any more. */
void kxs_pipe_unreserve(struct kxs_pipe *pipe)
{
	shrink(pipe, 0);
	if (!pipe->stranded)
		return;
	pipe->stranded = false;
	pipe->sock->stranded_pipes--;
	kxs_pool_uncharge(pipe->sock->pool, KXS_MEMORY_ESTIMATE, KXS_INPUT_ESTIMATE);
}

static bool has_stalled(struct kxs_pipe *pipe, bool contended)
{
	struct kxs_link *link = pipe->link;

	if (!contended || !list_empty(&pipe->starved) ||
	    pipe->rx_partial - pipe->filled >= STALL_BYTES) {
		pipe->filled = pipe->rx_partial;
		pipe->filled_at = jiffies;
	}
	if (time_is_after_jiffies(pipe->filled_at + STALL_JIFFIES)) {
		if (link)
			link->idle_reports = 0;
		return false;
	}
	/* It may be our own bridge that does not run. */
	if (link && link->reporting && link->idle_reports < 2) {
		link->transport->inquire(link);
		return false;
	}
	return true;
}

static void cut_stalled(struct kxs_socket *sock)
{
	bool contended = !list_empty(&sock->waiting) || kxs_account_contended(&sock->pool->account);
	struct kxs_pipe *pipe, *next;
	struct kxs_reason reason;

	kxs_refuse_for_memory(&reason, "it stopped sending in the middle of a message");
	list_for_each_entry_safe(pipe, next, &sock->filling, reserve_node)
		if (has_stalled(pipe, contended) && kxs_may_work(sock))
			kxs_pipe_leave(pipe, &reason);
}

void kxs_memory_timer(struct timer_list *timer)
{
	struct kxs_socket *sock = container_of(timer, struct kxs_socket, memory_timer);
	struct kxs_pipe *pipe, *next;

	kxs_socket_lock(sock);
	sock->todo |= KXS_TODO_OUTPUT;
	list_for_each_entry_safe(pipe, next, &sock->starved, starved) {
		list_del_init(&pipe->starved);
		kxs_link_wake(pipe->link);
	}
	if (time_is_before_eq_jiffies(sock->next_stall_check)) {
		sock->next_stall_check = jiffies + HZ;
		cut_stalled(sock);
	}
	kxs_pool_update(sock->pool);
	serve_waiting(sock);
	if (!list_empty(&sock->filling))
		timer_reduce(timer, jiffies + HZ);
	kxs_socket_unlock(sock);
}
