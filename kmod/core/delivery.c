// SPDX-License-Identifier: GPL-2.0
/*
 * What became of the output. A message that a send accepted is queued, dropped or
 * taken by a link; and one that a link took is, in the end, confirmed or in doubt.
 */

#include "core/pattern.h"
#include "core/transport.h"
#include "inspect/trace.h"

void kxs_note_drops(struct kxs_socket *sock, struct kxs_pipe *pipe, u32 count)
{
	if (!count)
		return;
	(pipe ? &pipe->traffic : &sock->past)->dropped += count;
	kxs_count(KXS_COUNT_DROPS, count);
	trace_kxs_drop(sock, pipe ? pipe->peer.id : 0, count);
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

void kxs_link_settle(struct kxs_link *link)
{
	unsigned long doubt = link->taken - link->confirmed;
	struct kxs_socket *sock = link->sock;

	kxs_socket_assert_locked(link->sock);
	if (link->settled)
		return;
	link->settled = true;
	sock->unsettled_links -= link->unsettled;
	kxs_wake_flushers(sock);
	if (!doubt || !can_lose(sock))
		return;
	sock->in_doubt += doubt;
	sock->output_lost = true;
	kxs_count(KXS_COUNT_IN_DOUBT, doubt);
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
		if (pipe->tx.len || (link && !all_confirmed(link)))
			flushed = false;
	}
	return flushed;
}
