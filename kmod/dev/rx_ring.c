// SPDX-License-Identifier: GPL-2.0
/*
 * The receive ring. Filling stops at a message that is too large for it, which
 * stays first in line and is fetched by ioctl once the ring is empty.
 */

#include "dev/dev.h"

/* The ring fixes the order, so this many messages may be ahead of a quiet peer's. */
#define SHARED_DEPTH	96
#define MOVE_COST	100

static struct kxs_ring_slot *slot_at(const struct kxs_sfile *sfile, u32 count)
{
	return &sfile->slots[count % KXS_RING_MESSAGES];
}

static struct kxs_rx_record *record_at(const struct kxs_sfile *sfile, u32 start)
{
	return (struct kxs_rx_record *)(sfile->rx + (start & (KXS_RING_BYTES - 1)));
}

static void release(struct kxs_pipe *pipe, u32 count)
{
	pipe->rx_held -= count;
	kxs_pipe_resume(pipe);
}

/* What the program has read no longer counts against its peer's mark. */
static void retire(struct kxs_sfile *sfile)
{
	/* (H), which pairs with the program's (E). */
	u32 taken = smp_load_acquire(&sfile->control->rx_taken), at = sfile->rx_taken;

	if (taken - at > sfile->rx_count - at)
		return;
	while (at != taken) {
		struct kxs_pipe *pipe = slot_at(sfile, at)->pipe;
		u32 first = at;

		while (++at != taken && slot_at(sfile, at)->pipe == pipe)
			;
		if (unlikely(!pipe))
			continue;
		sfile->sock->last_sender = pipe->peer.id;
		release(pipe, at - first);
	}
	sfile->rx_taken = taken;
}

/* @count messages, @len bytes of its queue, have gone from @pipe into the ring. */
static void moved(struct kxs_sfile *sfile, struct kxs_pipe *pipe, u32 count, size_t len)
{
	kxs_spend(sfile->sock, count * MOVE_COST + len);
	kxs_count(KXS_COUNT_COPIED_BYTES, len);
	sfile->rx_count += count;
	kxs_queue_consume(&pipe->rx, len);
	pipe->rx_held += count;
	pipe->rx_messages -= count - 1;
	kxs_pipe_next_message(pipe);
	/* The bytes have left the queue, though the messages still count. */
	if (unlikely(pipe->stalled) && !pipe->rx_messages)
		kxs_pipe_resume(pipe);
}

/* Moves the message of @delivery into at most @room bytes of the ring, if it fits. */
static bool put(struct kxs_sfile *sfile, const struct kxs_delivery *delivery, u32 room)
{
	struct kxs_rx_record *record = record_at(sfile, sfile->rx_head);
	struct kxs_pipe *pipe = delivery->pipe;
	size_t len = kxs_pipe_message_len(pipe, KXS_RING_MESSAGE_MAX);
	u32 name_space = delivery->named ? KXS_PART_SPACE(pipe->identity.len) : 0;
	u16 flags = delivery->unmatched ? KXS_RECORD_UNMATCHED : 0;
	size_t total = name_space + len;
	u8 *parts = (u8 *)(record + 1);

	if (total > KXS_RING_MESSAGE_MAX || sizeof(*record) + total > room)
		return false;
	*record = (struct kxs_rx_record){ pipe->peer.id, flags, total };
	if (name_space) {
		kxs_part_init(parts, pipe->identity.len, KXS_PART_MORE);
		memcpy(parts + KXS_PART_HEADER, pipe->identity.bytes, pipe->identity.len);
	}
	kxs_queue_copy(&pipe->rx, parts + name_space, len);
	*slot_at(sfile, sfile->rx_count) =
		(struct kxs_ring_slot){ pipe, sfile->rx_head, total, flags };
	sfile->rx_head += sizeof(*record) + total;
	moved(sfile, pipe, 1, len);
	return true;
}

/* As put(), for up to @max short messages of one part that lie together; the usual stream. */
static bool put_run(struct kxs_sfile *sfile, const struct kxs_delivery *delivery, u32 room, u32 max)
{
	struct kxs_pipe *pipe = delivery->pipe;
	const u8 *start = pipe->rx.first->head, *end = pipe->rx.first->tail, *from = start;
	u32 count, peer = pipe->peer.id, prefix_len = delivery->prefix_len;
	u32 rx_count = sfile->rx_count, head = sfile->rx_head;
	u8 *first = (u8 *)record_at(sfile, head), *to = first;
	struct kxs_ring_slot *slots = sfile->slots;

	max = min(max, pipe->rx_messages);
	/* With room set aside for every record's header, only the input's end is left to watch. */
	if (room <= max * sizeof(struct kxs_rx_record))
		return false;
	end = min(end, start + room - max * sizeof(struct kxs_rx_record));
	for (count = 0; count < max && from < end; count++) {
		u32 header = kxs_part_header(from), len = KXS_PART_SPACE(header);

		/* The flag for more parts makes the header too large as well. */
		if (header > KXS_RING_MESSAGE_MAX - KXS_PART_HEADER || len > end - from)
			break;
		if (prefix_len && (header < prefix_len ||
				   memcmp(from + KXS_PART_HEADER, delivery->prefix, prefix_len)))
			break;
		slots[(rx_count + count) % KXS_RING_MESSAGES] =
			(struct kxs_ring_slot){ pipe, head + (to - first), len };
		*(struct kxs_rx_record *)to = (struct kxs_rx_record){ peer, 0, len };
		to += sizeof(struct kxs_rx_record);
		memcpy(to, from, len);
		to += len;
		from += len;
	}
	if (!count)
		return false;
	sfile->rx_head += to - first;
	moved(sfile, pipe, count, from - start);
	return true;
}

static void fill(struct kxs_sfile *sfile)
{
	struct kxs_socket *sock = sfile->sock;
	u32 depth = list_is_singular(&sock->pipes) ? KXS_RING_MESSAGES : SHARED_DEPTH;
	u32 before = sfile->rx_count, last, end;

	end = before == sfile->rx_taken ? sfile->rx_head : slot_at(sfile, sfile->rx_taken)->start;
	end += KXS_RING_BYTES;
	last = sfile->rx_taken + min_t(u32, sock->options.endpoint.rcvhwm ?: INT_MAX, depth);
	while ((s32)(last - sfile->rx_count) > 0) {
		struct kxs_delivery delivery = {};
		u32 room = end - sfile->rx_head;

		/* The ring can neither tell the pattern of a read, nor give up an old message. */
		if (sock->pattern->peek(sock, &delivery) || delivery.skip ||
		    delivery.pipe->conflates_rx)
			break;
		if (delivery.whole_pipe && list_is_singular(&sock->readable) &&
		    put_run(sfile, &delivery, room, last - sfile->rx_count))
			continue;
		if (!put(sfile, &delivery, room))
			break;
	}
	if (sfile->rx_count == before)
		return;
	/* Pairs with the program's acquire of rx_count. */
	smp_store_release(&sfile->control->rx_count, sfile->rx_count);
}

static __always_inline void update(struct kxs_socket *sock, bool may_fill)
{
	struct kxs_sfile *sfile = sock->sfile;

	if (!sfile->rx)
		return;
	if (sock->stalled_pipes) {
		kxs_sfile_set_state(sfile, KXS_STATE_STALLED, true);
		/* Between (G) and (H): the program sees the stall, or we see what it took. */
		smp_mb();
	}
	retire(sfile);
	if (may_fill && !sock->reading && !list_empty(&sock->readable))
		fill(sfile);
	kxs_sfile_set_state(sfile, KXS_STATE_STALLED, sock->stalled_pipes);
}

void kxs_ring_retire(struct kxs_socket *sock)
{
	retire(sock->sfile);
}

void kxs_ring_fill(struct kxs_socket *sock)
{
	update(sock, true);
}

/* In ZeroMQ, peers take their turns as the program reads, not as their messages arrive. */
void kxs_ring_input(struct kxs_socket *sock)
{
	update(sock, !sock->options.zeromq || list_is_singular(&sock->pipes));
}

bool kxs_ring_has_message(const struct kxs_sfile *sfile)
{
	u32 at;

	for (at = sfile->rx_taken; at != sfile->rx_count; at++)
		if (!(slot_at(sfile, at)->flags & KXS_RECORD_SKIP))
			return true;
	return false;
}

static void set_flags(struct kxs_sfile *sfile, struct kxs_ring_slot *slot, u16 flags)
{
	slot->flags = flags;
	WRITE_ONCE(record_at(sfile, slot->start)->flags, flags);
	/* Until the program passes over it, it must not hold back a wanted message. */
	if (flags & KXS_RECORD_SKIP) {
		release(slot->pipe, 1);
		slot->pipe = NULL;
	}
}

void kxs_ring_discard(struct kxs_socket *sock, u32 endpoint)
{
	struct kxs_sfile *sfile = sock->sfile;
	u32 at;

	for (at = sfile->rx_taken; at != sfile->rx_count; at++) {
		struct kxs_ring_slot *slot = slot_at(sfile, at);

		if (slot->pipe && slot->pipe->endpoint_id == endpoint)
			set_flags(sfile, slot, KXS_RECORD_SKIP);
	}
}

void kxs_ring_refilter(struct kxs_socket *sock, bool from_start)
{
	struct kxs_sfile *sfile = sock->sfile;

	retire(sfile);
	if (from_start || (s32)(sfile->refiltered - sfile->rx_taken) < 0)
		sfile->refiltered = sfile->rx_taken;
	sock->unfinished |= KXS_UNFINISHED_REFILTER;
	for (; sfile->refiltered != sfile->rx_count; sfile->refiltered++) {
		struct kxs_ring_slot *slot = slot_at(sfile, sfile->refiltered);
		struct kxs_rx_record *record = record_at(sfile, slot->start);
		enum kxs_verdict verdict;

		if (slot->flags & KXS_RECORD_SKIP)
			continue;
		if (!kxs_work_or_defer(sock))
			return;
		/* The program can write the ring: filter a copy, of the length we know. */
		memcpy(sock->scratch, record + 1, slot->len);
		verdict = sock->pattern->filter(sock, sock->scratch, slot->len, sfile->refiltered);
		if (verdict == KXS_UNDECIDED)
			return;
		set_flags(sfile, slot, verdict == KXS_UNWANTED ? KXS_RECORD_SKIP :
				       verdict == KXS_UNMATCHED ? KXS_RECORD_UNMATCHED : 0);
	}
	sock->unfinished &= ~KXS_UNFINISHED_REFILTER;
	/* A sleeper looks again, and so discards what is queued and no longer wanted. */
	sock->wake |= EPOLLIN;
}
