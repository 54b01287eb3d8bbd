// SPDX-License-Identifier: GPL-2.0
/*
 * When a socket that drops is short of memory, the peers that cause the shortage lose
 * their backlog, and those that keep up lose nothing.
 */

#include "core/pattern.h"
#include "core/transport.h"

/* A backlog that is this much older than another is not part of the same burst. */
#define OLDER_BY	(HZ / 4)
#define STALLED_FOR	HZ
#define CANDIDATES	4

static bool is_worse(const struct kxs_pipe *pipe, const struct kxs_pipe *asker)
{
	unsigned long since = asker && !list_empty(&asker->behind) ? asker->behind_since : jiffies;

	if (pipe == asker)
		return false;
	return pipe->tx_floor == 1 || time_before(pipe->behind_since + OLDER_BY, since) ||
	       (asker && pipe->tx.len > asker->tx.len + asker->tx.len / 4);
}

static void shed(struct kxs_pipe *pipe)
{
	size_t keep = kxs_pipe_drop_unstarted(pipe);
	struct kxs_socket *sock = pipe->sock;

	kxs_spend(sock, kxs_queue_cost(0));
	pipe->tx_floor = 1;
	if (keep > KXS_OUTPUT_FLOOR)
		list_move_tail(&pipe->behind, &sock->stuck);
	else
		list_del_init(&pipe->behind);
	kxs_pipe_update_writable(pipe);
	if (pipe->closing)
		kxs_pipe_close(pipe);
}

/* The last resort, when peers that have stopped in mid-message are what fills the memory. */
static bool cut_stuck(struct kxs_socket *sock, const struct kxs_pipe *asker)
{
	struct kxs_pipe *pipe = list_first_entry_or_null(&sock->stuck, struct kxs_pipe, behind);
	long others = atomic_long_read(&sock->pool->output_bytes) - (asker ? asker->tx.len : 0);
	struct kxs_reason reason;

	if (!pipe || pipe == asker)
		return false;
	if (pipe->tx_messages > 1 || !kxs_cursor_in_message(&pipe->tx_cursor)) {
		shed(pipe);
		return true;
	}
	list_move_tail(&pipe->behind, &sock->stuck);
	if (others < (long)(kxs_account_allowance(&sock->pool->account) / 4) ||
	    time_is_after_jiffies(pipe->taken_at + STALLED_FOR))
		return false;
	list_del_init(&pipe->behind);
	kxs_refuse_for_memory(&reason, "it stopped reading in the middle of a message");
	kxs_pipe_leave(pipe, &reason);
	return true;
}

/* Takes memory from one pipe that is further behind than @asker, which may be NULL. */
bool kxs_socket_shed(struct kxs_socket *sock, const struct kxs_pipe *asker)
{
	int candidates = CANDIDATES;
	struct kxs_pipe *pipe;

	kxs_socket_assert_locked(sock);
	if (sock->options.no_drop || (asker && asker->tx_floor == 1))
		return false;
	list_for_each_entry(pipe, &sock->behind, behind) {
		if (is_worse(pipe, asker)) {
			shed(pipe);
			return true;
		}
		if (!--candidates)
			break;
	}
	return !READ_ONCE(sock->pool->garbage) && cut_stuck(sock, asker);
}

bool kxs_pipe_make_room(struct kxs_pipe *pipe)
{
	struct kxs_socket *sock = pipe->sock;
	struct kxs_pool *pool = sock->pool;

	if (!kxs_pipe_takes_output(pipe) || !kxs_pipe_within_marks(pipe))
		return false;
	for (kxs_pool_update(pool); pool->output_tight; kxs_pool_update(pool)) {
		/* What was shed may still be on its way to being freed. */
		if (!kxs_socket_shed(sock, pipe))
			return pipe->tx_floor != 1 && READ_ONCE(pool->garbage);
		if (!kxs_may_work(sock))
			break;
	}
	return true;
}
