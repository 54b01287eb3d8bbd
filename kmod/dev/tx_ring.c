// SPDX-License-Identifier: GPL-2.0
/* The send ring: draining it, granting room in it, and bursts. uapi/kxs.h has the contract. */

#include "dev/dev.h"

/* So many messages in one drain are a stream, which a short wait will not hurt. */
#define STREAM_BATCH	8
#define BYTE_COST	3

/* Bytes that the program has published. An impossible head counts as none. */
static u32 pending(const struct kxs_sfile *sfile)
{
	/* (D), which pairs with the program's (A). */
	u32 len = smp_load_acquire(&sfile->control->tx_head) - sfile->tx_tail;

	return len > KXS_RING_BYTES || len % 4 ? 0 : len;
}

static const u8 *tail_of(const struct kxs_sfile *sfile)
{
	return sfile->tx + (sfile->tx_tail & (KXS_RING_BYTES - 1));
}

static int drop(struct kxs_socket *sock, struct kxs_msg *msg)
{
	kxs_note_loss(sock, NULL, msg->count);
	return 0;
}

/* Makes @msg the next whole messages in @len bytes: as many as can be sent as one. */
static void next_run(struct kxs_socket *sock, struct kxs_msg *msg, u32 len, u32 budget)
{
	struct kxs_pipe *pipe = sock->pattern->sole_pipe ? sock->pattern->sole_pipe(sock) : NULL;

	if (sock->pattern->find_run && sock->pattern->find_run(sock, msg, len, budget))
		return;
	msg->len = kxs_stream_whole(msg->data, len, pipe ? min(budget, kxs_pipe_room(pipe)) : 1,
				    &msg->count);
}

static bool may_drain(struct kxs_socket *sock, int (*send)(struct kxs_socket *, struct kxs_msg *))
{
	if (send == drop || kxs_work_or_defer(sock))
		return true;
	sock->unfinished |= KXS_UNFINISHED_RING;
	return false;
}

/* Returns 0, or the error that makes the rest wait. */
static int drain(struct kxs_sfile *sfile, int (*send)(struct kxs_socket *, struct kxs_msg *))
{
	u32 left = pending(sfile), budget = KXS_RING_MESSAGES;
	struct kxs_socket *sock = sfile->sock;
	int err = 0;

	if (!left)
		return 0;
	if (send != drop && !sock->pattern->room(sock, 1))
		return -EAGAIN;
	while (left && budget && !err && may_drain(sock, send)) {
		u32 window = min_t(u32, left, KXS_RING_MESSAGE_MAX), done = 0;

		/* The one read of the program's bytes: only this copy is looked at. */
		memcpy(sock->scratch, tail_of(sfile), window);
		kxs_count(KXS_COUNT_COPIED_BYTES, window);
		kxs_spend(sock, window * BYTE_COST);
		while (done < window && budget) {
			struct kxs_msg msg = { .data = sock->scratch + done };
			u32 len;

			next_run(sock, &msg, window - done, budget);
			len = msg.len;
			err = len ? send(sock, &msg) : 0;
			if (!len || err)
				break;
			done += len;
			budget -= msg.count;
			if (!may_drain(sock, send))
				break;
		}
		if (!done && !err) {
			/* Not a message. Where the next one starts cannot be known. */
			kxs_note_drops(sock, NULL, 1);
			done = left;
		}
		sfile->tx_tail += done;
		left -= done;
	}
	sfile->tx_count += KXS_RING_MESSAGES - budget;
	if (KXS_RING_MESSAGES - budget >= STREAM_BATCH)
		sfile->tx_hot_until = jiffies + 2;
	/* Pairs with the program's acquire: the space is its own again. */
	smp_store_release(&sfile->control->tx_tail, sfile->tx_tail);
	return err ?: left || (sock->unfinished & KXS_UNFINISHED_FANOUT) ? -EAGAIN : 0;
}

static int send_parked(struct kxs_sfile *sfile)
{
	struct kxs_msg msg;
	int err;

	if (likely(!sfile->overflow.len))
		return 0;
	msg = kxs_msg_from_queue(&sfile->overflow);
	err = sfile->sock->pattern->send(sfile->sock, &msg);
	if (err == -EAGAIN || err == -ENOMEM)
		return err;
	kxs_note_loss(sfile->sock, NULL, !!err);
	kxs_queue_purge(&sfile->overflow);
	return 0;
}

static u32 deserved_grant(struct kxs_sfile *sfile)
{
	struct kxs_socket *sock = sfile->sock;

	if (sfile->tx_blocked)
		return sfile->tx_count;
	return sfile->tx_count + sock->pattern->room(sock, KXS_RING_MESSAGES);
}

static void set_grant(struct kxs_sfile *sfile, u32 grant)
{
	sfile->tx_grant = grant;
	WRITE_ONCE(sfile->control->tx_grant, grant);
}

static bool must_bypass(const struct kxs_sfile *sfile)
{
	const struct kxs_socket *sock = sfile->sock;

	return sfile->overflow.len || sock->grant_stale || sock->options.no_drop ||
	       kxs_socket_gave_up(sock);
}

void kxs_ring_output(struct kxs_socket *sock)
{
	struct kxs_sfile *sfile = sock->sfile;
	int err = 0;

	if (unlikely(sock->unfinished)) {
		sock->unfinished &= ~KXS_UNFINISHED_RING;
		err = kxs_fanout_resume(sock);
	}
	err = err ?: (sfile->tx ? drain(sfile, sock->pattern->send) : 0) ?: send_parked(sfile);
	if (unlikely(err == -ENOMEM))
		kxs_socket_starved(sock);
	/* It would have gone with the refused endpoint's queue, had it got that far. */
	if (unlikely(err && sfile->tx && kxs_socket_gave_up(sock))) {
		kxs_ring_drop_output(sfile);
		err = 0;
	}
	if (sfile->tx_blocked && !err)
		sock->wake |= EPOLLOUT | KXS_WAKE_STATE;
	sfile->tx_blocked = err;
	kxs_sfile_set_state(sfile, KXS_STATE_BYPASS, must_bypass(sfile));
	kxs_sfile_set_state(sfile, KXS_STATE_CHECKS, sock->options.no_drop);
	kxs_sfile_set_state(sfile, KXS_STATE_TERM, sock->terminating);
	if (sfile->tx) {
		u32 grant = deserved_grant(sfile);

		if ((s32)(grant - sfile->tx_grant) > 0)
			set_grant(sfile, grant);
	}
}

/*
 * A message sent by ioctl uses room that a grant may have counted on. The
 * sender is here and not at the ring, so this is the one time to correct it.
 */
void kxs_ring_regrant(struct kxs_sfile *sfile)
{
	if (!sfile->tx || !sfile->sock->sfile)
		return;
	set_grant(sfile, deserved_grant(sfile));
	sfile->sock->grant_stale = false;
	kxs_sfile_set_state(sfile, KXS_STATE_BYPASS, must_bypass(sfile));
}

void kxs_ring_drop_output(struct kxs_sfile *sfile)
{
	if (sfile->tx)
		drain(sfile, drop);
	kxs_note_loss(sfile->sock, NULL, !!sfile->overflow.len);
	kxs_queue_purge(&sfile->overflow);
}

void kxs_ring_add_waiting(struct kxs_socket *sock, struct kxs_traffic *sum)
{
	const struct kxs_sfile *sfile = sock->sfile;
	u32 count = 0;

	/* This reads the program's bytes in place, but only to count, and within bounds. */
	if (sfile->tx)
		sum->tx_queued_bytes += kxs_stream_whole(tail_of(sfile), pending(sfile),
							 KXS_RING_MESSAGES, &count);
	sum->tx_queued += count + !!sfile->overflow.len;
	sum->tx_queued_bytes += sfile->overflow.len;
}

static void start_burst(struct kxs_sfile *sfile)
{
	kxs_sfile_set_state(sfile, KXS_STATE_BURST, true);
	hrtimer_start(&sfile->burst_timer, (u64)sfile->sock->options.burst_us * NSEC_PER_USEC,
		      HRTIMER_MODE_REL_SOFT);
}

enum hrtimer_restart kxs_burst_timer(struct hrtimer *timer)
{
	struct kxs_sfile *sfile = container_of(timer, struct kxs_sfile, burst_timer);
	struct kxs_socket *sock = sfile->sock;
	u32 before;

	kxs_socket_lock(sock);
	if (sock->sfile) {
		before = sfile->tx_count;
		kxs_sfile_set_state(sfile, KXS_STATE_BURST, false);
		/* Between (C) and (D): the program sees the burst over, or we see its head. */
		smp_mb();
		kxs_ring_output(sock);
		if (sfile->tx_count != before && sock->options.burst_us)
			start_burst(sfile);
	}
	kxs_socket_unlock(sock);
	return HRTIMER_NORESTART;
}

long kxs_ring_kick(struct kxs_sfile *sfile, unsigned long flags)
{
	struct kxs_socket *sock = sfile->sock;
	bool start, hold;

	if (flags & ~KXS_KICK_BURST)
		return -EINVAL;
	kxs_socket_lock(sock);
	if (!sock->sfile) {
		kxs_socket_unlock(sock);
		return -ENOTSOCK;
	}
	start = flags && sfile->tx && sock->options.burst_us && !(sfile->state & KXS_STATE_BURST);
	/* A stream that was only descheduled need not pay for one message sent alone. */
	hold = start && time_before(jiffies, sfile->tx_hot_until) &&
	       (s32)(sfile->tx_grant - sfile->tx_count) >= STREAM_BATCH &&
	       pending(sfile) <= KXS_RING_MESSAGE_MAX;
	if (!hold)
		kxs_ring_output(sock);
	if (start)
		start_burst(sfile);
	if (sfile->state & KXS_STATE_STALLED)
		kxs_ring_input(sock);
	kxs_socket_unlock(sock);
	return 0;
}
