// SPDX-License-Identifier: GPL-2.0
/* Notes: which is due, and what a peer's means. Most of that is about a receiver that leaves. */

#include "core/pattern.h"
#include "core/session.h"
#include "core/transport.h"

#define PIPE_COST	50

static enum kxs_intake intake_of(const struct kxs_socket *sock)
{
	if (sock->options.quiesce)
		return KXS_INTAKE_QUIESCED;
	return sock->options.drain ? KXS_INTAKE_DRAINING : KXS_INTAKE_OPEN;
}

void kxs_socket_tell_intake(struct kxs_socket *sock)
{
	struct kxs_pipe *pipe;

	list_for_each_entry(pipe, &sock->pipes, sock_node) {
		kxs_spend(sock, PIPE_COST);
		if (!pipe->link)
			continue;
		/* The advice may be all that has changed. */
		if (pipe->link->told_intake != KXS_INTAKE_OPEN)
			pipe->link->told_intake = -1;
		kxs_link_wake_for_note(pipe->link);
	}
	kxs_socket_changed(sock);
}

/* The socket is quiesced, its input has been read, and no more can come. */
bool kxs_socket_input_over(struct kxs_socket *sock)
{
	const struct kxs_endpoint *ep;
	const struct kxs_pipe *pipe;

	if (!sock->options.quiesce || !list_empty(&sock->readable) ||
	    sock->links[KXS_LINK_GREETING] || sock->links[KXS_LINK_ASKING] ||
	    sock->links[KXS_LINK_ADMITTED])
		return false;
	list_for_each_entry(pipe, &sock->pipes, sock_node)
		if (kxs_pipe_connected(pipe) && !pipe->input_stopped)
			return false;
	list_for_each_entry(ep, &sock->endpoints, node)
		if (ep->dial && !ep->dial->pipe && ep->dial->role == KXS_ROLE_NEW)
			return false;
	return true;
}

static u32 messages_to_stop(const struct kxs_pipe *pipe)
{
	if (pipe->output_stopped)
		return 0;
	/* What a closing pipe holds has nowhere else to go. */
	if (kxs_link_closing(pipe->link))
		return pipe->tx_messages;
	return pipe->stop_at - min(pipe->traffic.sent, pipe->stop_at);
}

/* How many more ends of messages its link may take. */
u32 kxs_pipe_messages_allowed(const struct kxs_pipe *pipe)
{
	u32 allowed = kxs_gap_distance(pipe);

	if (pipe->peer_intake == KXS_INTAKE_QUIESCED)
		allowed = min(allowed, messages_to_stop(pipe));
	else if (kxs_pipe_passed_over(pipe))
		allowed = 0;
	return max_t(u32, allowed, kxs_cursor_in_message(&pipe->tx_cursor));
}

static bool has_stopped(const struct kxs_pipe *pipe)
{
	if (pipe->session && kxs_session_resending(pipe->session))
		return false;
	return !pipe->tx.len ||
	       (!messages_to_stop(pipe) && !kxs_cursor_in_message(&pipe->tx_cursor));
}

static bool find_pipes_note(struct kxs_link *link, struct kxs_note *note)
{
	enum kxs_intake intake = intake_of(link->sock);
	struct kxs_pipe *pipe = link->pipe;

	if (link->told_intake != intake) {
		link->told_intake = intake;
		*note = (struct kxs_note){ KXS_NOTE_INTAKE, intake, link->sock->options.drain };
		return true;
	}
	if (link->output && kxs_gap_tell(pipe, note))
		return true;
	if (link->stop_due && (!link->output || has_stopped(pipe))) {
		link->stop_due = false;
		pipe->output_stopped = true;
		*note = (struct kxs_note){ KXS_NOTE_STOPPED };
		return true;
	}
	link->gated = pipe->session || pipe->peer_intake || !list_empty(&pipe->gaps.untold);
	return false;
}

bool kxs_link_next_note(struct kxs_link *link, struct kxs_note *note)
{
	kxs_socket_assert_locked(link->sock);
	if (link->unread != link->told_unread) {
		link->told_unread = link->unread;
		*note = (struct kxs_note){ KXS_NOTE_UNREAD, link->unread };
		return true;
	}
	link->note_due = link->state == KXS_LINK_UP && find_pipes_note(link, note);
	return link->note_due;
}

static void take_intake(struct kxs_link *link, const struct kxs_note *note)
{
	struct kxs_pipe *pipe = link->pipe;

	pipe->peer_advice = min_t(u64, note->detail, INT_MAX);
	/* A link that cannot answer goes on sending, as one that never heard would. */
	if (note->value >= KXS_INTAKE_QUIESCED && link->has_notes) {
		link->stop_due = true;
		if (pipe->peer_intake != KXS_INTAKE_QUIESCED)
			pipe->stop_at = pipe->traffic.sent +
					(link->sock->pattern->flags & KXS_PATTERN_BALANCES ?
					 0 : pipe->tx_messages);
		pipe->peer_intake = KXS_INTAKE_QUIESCED;
	} else if (pipe->peer_intake != KXS_INTAKE_QUIESCED && link->has_notes) {
		pipe->peer_intake = note->value ? KXS_INTAKE_DRAINING : KXS_INTAKE_OPEN;
	}
	link->gated |= link->has_notes;
	kxs_balance_rank(pipe);
	kxs_pipe_update_writable(pipe);
	kxs_socket_withdraw_grant(link->sock);
	kxs_link_wake_for_note(link);
}

/* A kind that this version does not know is passed over. */
void kxs_link_take_note(struct kxs_link *link, const struct kxs_note *note)
{
	kxs_socket_assert_locked(link->sock);
	if (!link->pipe)
		return;
	switch (note->kind) {
	case KXS_NOTE_INTAKE:
		take_intake(link, note);
		break;
	case KXS_NOTE_STOPPED:
		link->pipe->input_stopped = link->sock->options.quiesce;
		link->sock->wake |= EPOLLIN;
		break;
	case KXS_NOTE_GAP:
		kxs_gap_hear(link->pipe, note);
		break;
	case KXS_NOTE_UNREAD:
		link->peer_unread = min_t(u64, note->value, link->taken);
		break;
	}
}
