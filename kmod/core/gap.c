// SPDX-License-Identifier: GPL-2.0
/*
 * Telling a subscriber what was dropped for it. A gap is told when the link reaches its place, and
 * carries the connection's total, so one that is told twice, or never, cannot spoil the count.
 */

#include "core/event.h"
#include "core/pattern.h"
#include "core/transport.h"

#define GAP_COST	400
/* Bounds the time to free them. What is dropped meanwhile is added to a later gap. */
#define GAPS_MAX	4096

struct gap {
	struct list_head node;
	u64 position;
	u64 total;
};

static u64 sent(const struct kxs_pipe *pipe)
{
	return pipe->traffic.sent - pipe->gaps.sent_before;
}

static u64 dropped(const struct kxs_pipe *pipe)
{
	return pipe->traffic.dropped - pipe->gaps.dropped_before;
}

static bool tells_gaps(const struct kxs_pipe *pipe)
{
	return (pipe->sock->pattern->flags & KXS_PATTERN_TELLS_GAPS) &&
	       pipe->peer_intake != KXS_INTAKE_QUIESCED &&
	       (pipe->session || (pipe->link && pipe->link->has_notes));
}

static void free_gap(struct kxs_pipe *pipe, struct gap *gap)
{
	kxs_spend(pipe->sock, GAP_COST);
	list_del(&gap->node);
	pipe->gaps.count--;
	kxs_pool_free(pipe->sock->pool, KXS_MEMORY_SOCKETS, gap, sizeof(*gap));
}

/* For a session that resumes: its last link may not have brought them. */
void kxs_gaps_rewind(struct kxs_pipe *pipe)
{
	list_splice_init(&pipe->gaps.unconfirmed, &pipe->gaps.untold);
	pipe->gaps.told = 0;
}

/* Between two connections. */
void kxs_gaps_reset(struct kxs_pipe *pipe)
{
	struct gap *gap, *next;

	kxs_gaps_rewind(pipe);
	list_for_each_entry_safe(gap, next, &pipe->gaps.untold, node)
		free_gap(pipe, gap);
	pipe->gaps.sent_before = pipe->traffic.sent;
	pipe->gaps.dropped_before = pipe->traffic.dropped;
}

/* The last gap, if it lies at @position or behind it; or else a new one, or NULL. */
static struct gap *gap_at(struct kxs_pipe *pipe, u64 position)
{
	struct gap *gap, *before, *found = NULL;

	/* Shedding takes the messages between gaps, and makes them one. */
	list_for_each_entry_safe_reverse(gap, before, &pipe->gaps.untold, node) {
		if (gap->position < position)
			break;
		if (found)
			free_gap(pipe, found);
		found = gap;
	}
	if (found || pipe->gaps.count == GAPS_MAX)
		return found;
	gap = kxs_pool_alloc(pipe->sock->pool, KXS_MEMORY_SOCKETS, sizeof(*gap), GFP_ATOMIC);
	if (gap) {
		list_add_tail(&gap->node, &pipe->gaps.untold);
		pipe->gaps.count++;
	}
	return gap;
}

/* The drops that were just counted lie behind all that is queued. */
void kxs_gap_add(struct kxs_pipe *pipe)
{
	u64 position = sent(pipe) + pipe->tx_messages;
	struct gap *gap;

	if (!tells_gaps(pipe))
		return;
	gap = gap_at(pipe, position);
	if (gap) {
		gap->position = position;
		gap->total = dropped(pipe);
	}
	if (!pipe->link)
		return;
	pipe->link->gated = true;
	if (!gap || position == sent(pipe))
		kxs_link_wake_for_note(pipe->link);
}

bool kxs_gaps_untold(const struct kxs_pipe *pipe)
{
	return tells_gaps(pipe) && pipe->gaps.told != dropped(pipe);
}

/* The messages before the next gap. */
u32 kxs_gap_distance(const struct kxs_pipe *pipe)
{
	const struct gap *gap;

	if (list_empty(&pipe->gaps.untold))
		return U32_MAX;
	gap = list_first_entry(&pipe->gaps.untold, struct gap, node);
	return gap->position - min(gap->position, sent(pipe));
}

/* A message that has arrived shows that the notes before it have. */
static void free_confirmed(struct kxs_pipe *pipe)
{
	struct gap *gap, *next;

	list_for_each_entry_safe(gap, next, &pipe->gaps.unconfirmed, node) {
		if (sent(pipe) - gap->position <= pipe->link->taken - pipe->link->confirmed)
			break;
		free_gap(pipe, gap);
	}
}

static void keep_told(struct kxs_pipe *pipe, struct gap *gap)
{
	struct list_head *told = &pipe->gaps.unconfirmed;

	free_confirmed(pipe);
	if (!list_empty(told) && list_last_entry(told, struct gap, node)->position == gap->position)
		free_gap(pipe, list_last_entry(told, struct gap, node));
	list_move_tail(&gap->node, told);
}

bool kxs_gap_tell(struct kxs_pipe *pipe, struct kxs_note *note)
{
	struct gap *gap = list_first_entry_or_null(&pipe->gaps.untold, struct gap, node);

	if (gap ? gap->position > sent(pipe) : !kxs_gaps_untold(pipe))
		return false;
	/* With no memory to record its place, a gap is told early. */
	*note = gap ? (struct kxs_note){ KXS_NOTE_GAP, gap->total, gap->position } :
		      (struct kxs_note){ KXS_NOTE_GAP, dropped(pipe), sent(pipe) };
	pipe->gaps.told = note->value;
	if (gap && pipe->session)
		keep_told(pipe, gap);
	else if (gap)
		free_gap(pipe, gap);
	return true;
}

void kxs_gap_hear(struct kxs_pipe *pipe, const struct kxs_note *note)
{
	u64 missed = note->value - pipe->missed;
	struct kxs_event *event;

	if (note->value <= pipe->missed)
		return;
	pipe->missed = note->value;
	pipe->sock->missed += missed;
	event = pipe->sock->options.gap_events ? kxs_event_add_pipe(pipe, KXS_EVENT_GAP, NULL) :
						 NULL;
	if (event) {
		event->missed = missed;
		event->position = note->detail;
	}
}
