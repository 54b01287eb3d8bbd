// SPDX-License-Identifier: GPL-2.0
/*
 * Peers that are on their way out. Their link stays up for what is still queued, on one
 * side or the other, but they no longer hold an identity or PAIR's one place.
 */

#include "core/pattern.h"
#include "core/session.h"
#include "core/transport.h"

/* How long the output for a dropped peer may linger. */
#define KXS_DROPPED_MS		5000

/* A newcomer looks this often, and this many times, whether the holder is alive. */
#define CHALLENGE_TICK		(HZ / 10)
#define CHALLENGES_MAX		50
#define IDLE_REPORTS_NEEDED	3
#define CHALLENGED_FOR		HZ

static void vacate(struct kxs_link *link)
{
	link->sock->vacated_links += !link->vacated;
	link->vacated = true;
	kxs_balance_rank(link->pipe);
	kxs_pipe_update_writable(link->pipe);
	kxs_socket_changed(link->sock);
	kxs_link_wake(link);
}

void kxs_link_peer_closed(struct kxs_link *link)
{
	struct kxs_pipe *pipe = link->pipe;

	kxs_socket_assert_locked(link->sock);
	if (!link->output)
		return;
	link->output = NULL;
	kxs_link_settle(link);
	if (pipe->session)
		kxs_kept_drop(pipe->session);
	kxs_pipe_drop_started(pipe);
	vacate(link);
	if (!pipe->dialled && !kxs_balance_holds_output(pipe)) {
		kxs_balance_hand_over(pipe);
		kxs_pipe_drop_output(pipe);
	}
}

/* Ends the link's input now, and the link once its output has left or lingered. */
void kxs_link_drop(struct kxs_link *link, const struct kxs_reason *reason)
{
	unsigned int linger = min_t(unsigned int, link->sock->options.linger, KXS_DROPPED_MS);

	kxs_socket_assert_locked(link->sock);
	link->discards = true;
	if (!linger || !link->output || (!link->pipe->tx.len && link->confirmed == link->taken)) {
		kxs_link_leave(link, reason);
		return;
	}
	link->dropped = true;
	link->reason = *reason;
	link->linger_until = jiffies + msecs_to_jiffies(linger);
	timer_reduce(&link->timer, link->linger_until);
	kxs_pipe_drop_partial(link->pipe);
	vacate(link);
}

/*
 * Returns the link that has what a newcomer with @identity needs, or NULL. Where a
 * peer's end can only be seen behind all that it sent, this lets that much in.
 */
struct kxs_link *kxs_challenge_holder(struct kxs_socket *sock, const struct kxs_identity *identity)
{
	const struct kxs_pattern *pattern = sock->pattern;
	struct kxs_pipe *pipe = pattern->holder ? pattern->holder(sock, identity) : NULL;

	if (!pipe || !pipe->link || !kxs_pipe_has_peer(pipe))
		return NULL;
	if (!pipe->link->announces) {
		pipe->link->challenged_until = (jiffies + CHALLENGED_FOR) ?: 1;
		kxs_pipe_resume(pipe);
	}
	return pipe->link;
}

bool kxs_link_challenged(const struct kxs_link *link)
{
	return link->challenged_until && time_before(jiffies, link->challenged_until);
}

/*
 * A peer with no handshake cannot be told to try again, and loses what it sent if it is
 * turned away. Returns true while @link should wait to see whether @holder is dead.
 */
bool kxs_link_await_holder(struct kxs_link *link, struct kxs_link *holder)
{
	if (!link->plain_stream || link->peer.type != KXS_TYPE_UNKNOWN || !holder->reporting ||
	    link->challenges == CHALLENGES_MAX)
		return false;
	if (!link->challenges++)
		holder->idle_reports = 0;
	if (holder->idle_reports >= IDLE_REPORTS_NEEDED)
		return false;
	holder->transport->inquire(holder);
	mod_timer(&link->timer, jiffies + CHALLENGE_TICK);
	return true;
}
