// SPDX-License-Identifier: GPL-2.0
/*
 * Which pipes load balancing passes over: those whose peer is draining, has refused or is away.
 * While any other has a willing peer, they take no messages, and give up those that they hold.
 */

#include "core/pattern.h"
#include "core/transport.h"

#define PIPE_COST	50

static enum kxs_rank rank_of(const struct kxs_pipe *pipe)
{
	const struct kxs_link *link = pipe->link;

	if (!pipe->ep)
		return KXS_RANK_PLAIN;
	if (pipe->peer_intake != KXS_INTAKE_OPEN)
		return KXS_RANK_PASSED_OVER;
	if (link && link->state == KXS_LINK_UP && link->output)
		return kxs_link_closing(link) ? KXS_RANK_PLAIN : KXS_RANK_PREFERRED;
	if (pipe->turned_away || pipe->ep->options.reroute || kxs_pipe_suspended(pipe))
		return KXS_RANK_PASSED_OVER;
	return KXS_RANK_PLAIN;
}

/* A session keeps its messages, and a message that is under way must be finished first. */
bool kxs_balance_can_give(const struct kxs_pipe *pipe)
{
	return pipe->tx.len && kxs_pipe_passed_over(pipe) && !kxs_pipe_suspended(pipe) &&
	       !kxs_cursor_in_message(&pipe->tx_cursor);
}

static void apply_rank(struct kxs_pipe *pipe)
{
	kxs_spend(pipe->sock, PIPE_COST);
	kxs_pipe_update_writable(pipe);
	if (kxs_balance_can_give(pipe) && list_empty(&pipe->donor_node)) {
		list_add_tail(&pipe->donor_node, &pipe->sock->donors);
		pipe->sock->todo |= KXS_TODO_OUTPUT;
	}
}

/* Call when anything that its rank or its giving depends on has changed. */
void kxs_balance_rank(struct kxs_pipe *pipe)
{
	struct kxs_socket *sock = pipe->sock;
	bool had_none = list_empty(&sock->preferred);
	enum kxs_rank rank;

	if (!(sock->pattern->flags & KXS_PATTERN_BALANCES))
		return;
	rank = rank_of(pipe);
	if (rank != pipe->rank) {
		pipe->rank = rank;
		list_del_init(&pipe->rank_node);
		list_del_init(&pipe->donor_node);
		if (rank != KXS_RANK_PLAIN)
			list_add_tail(&pipe->rank_node, rank == KXS_RANK_PREFERRED ?
					&sock->preferred : &sock->passed_over);
		if (kxs_pipe_passed_over(pipe))
			kxs_socket_withdraw_grant(sock);
	}
	apply_rank(pipe);
	if (had_none == list_empty(&sock->preferred))
		return;
	list_for_each_entry(pipe, &sock->passed_over, rank_node) {
		apply_rank(pipe);
		if (pipe->link)
			kxs_link_wake(pipe->link);
	}
}

/* An accepted pipe that outlasts its link, until some peer takes what it holds. */
bool kxs_balance_holds_output(const struct kxs_pipe *pipe)
{
	return (pipe->sock->pattern->flags & KXS_PATTERN_BALANCES) && pipe->tx.len &&
	       !pipe->closing && (pipe->output_stopped || pipe->ep->options.reroute);
}

static void note_emptied(struct kxs_pipe *to, struct kxs_pipe *from)
{
	list_del_init(&from->donor_node);
	if (from->sock->pattern->moved)
		from->sock->pattern->moved(to, from);
	if (from->link)
		kxs_link_wake_for_note(from->link);
}

/* For output that would be lost: gives all of it to one peer, whatever its marks. */
void kxs_balance_hand_over(struct kxs_pipe *pipe)
{
	struct list_head *preferred = &pipe->sock->preferred;
	struct kxs_pipe *to;

	if (!kxs_balance_can_give(pipe))
		return;
	to = list_first_entry(preferred, struct kxs_pipe, rank_node);
	list_move_tail(&to->rank_node, preferred);
	kxs_pipe_splice_output(to, pipe);
	note_emptied(to, pipe);
}

/* Nothing else would end such a pipe, once it is empty. */
static void remove_if_done(struct kxs_pipe *pipe)
{
	if (!pipe->tx.len && !kxs_pipe_connected(pipe) && (!pipe->dialled || pipe->closing))
		kxs_pipe_remove(pipe);
}

/* The preferred pipes are about to close, and will take nothing later. */
void kxs_balance_deal_all(struct kxs_socket *sock)
{
	struct kxs_pipe *pipe, *next;

	list_for_each_entry_safe(pipe, next, &sock->donors, donor_node) {
		kxs_balance_hand_over(pipe);
		remove_if_done(pipe);
	}
}

/* A closed socket's pipe has come up. It is the last chance for what waits for absent peers. */
void kxs_balance_collect(struct kxs_pipe *to)
{
	struct kxs_pipe *pipe, *next;

	list_for_each_entry_safe(pipe, next, &to->sock->passed_over, rank_node) {
		kxs_spend(to->sock, PIPE_COST);
		if (kxs_pipe_connected(pipe))
			continue;
		kxs_pipe_splice_output(to, pipe);
		remove_if_done(pipe);
	}
}

static struct kxs_pipe *next_taker(struct kxs_socket *sock)
{
	struct kxs_pipe *pipe;

	list_for_each_entry(pipe, &sock->writable, writable) {
		kxs_spend(sock, PIPE_COST);
		if (pipe->rank == KXS_RANK_PREFERRED)
			return pipe;
	}
	return NULL;
}

/* Moves the donors' messages to the preferred pipes in turn, as far as those have room. */
void kxs_balance_deal(struct kxs_socket *sock)
{
	struct kxs_pipe *from, *to;

	while ((from = list_first_entry_or_null(&sock->donors, struct kxs_pipe, donor_node))) {
		if (!kxs_balance_can_give(from)) {
			list_del_init(&from->donor_node);
			continue;
		}
		to = next_taker(sock);
		if (!to)
			return;
		if (!kxs_may_work(sock)) {
			sock->todo |= KXS_TODO_OUTPUT;
			return;
		}
		/* Only a part of a queue needs memory to move. */
		if (from->tx_messages == 1 || kxs_pipe_move_first(to, from))
			kxs_pipe_splice_output(to, from);
		if (kxs_pipe_writable(to))
			list_move_tail(&to->writable, &sock->writable);
		if (from->tx.len)
			continue;
		note_emptied(to, from);
		remove_if_done(from);
	}
}
