// SPDX-License-Identifier: GPL-2.0

#include "core/transport.h"

#define OFFERED		((struct kxs_link *)1UL)

/* A task that has not taken up a hand-off by then is stopped, throttled or outranked. */
#define TIMEOUT_MS	20

bool kxs_hand_off_offer(struct kxs_hand_off *hand_off)
{
	return !cmpxchg(&hand_off->link, NULL, OFFERED);
}

bool kxs_link_hand_off(struct kxs_link *link)
{
	struct kxs_hand_off *hand_off = &link->sock->hand_off;

	if (READ_ONCE(hand_off->link) != OFFERED)
		return false;
	kref_get(&link->refs);
	if (cmpxchg(&hand_off->link, OFFERED, link) != OFFERED) {
		/* Not the last: the link's work holds one until the transport is silent. */
		refcount_dec(&link->refs.refcount);
		return false;
	}
	if (!delayed_work_pending(&hand_off->timeout))
		queue_delayed_work(kxs_link_wq, &hand_off->timeout, msecs_to_jiffies(TIMEOUT_MS));
	wake_up_interruptible_poll(&link->sock->wait, KXS_WAKE_HAND_OFF);
	return true;
}

/* Whoever takes a link from the slot polls it before it can be descheduled. */
static void take_link(struct kxs_hand_off *hand_off, struct kxs_link *link)
{
	bool taken;

	if (!link || link == OFFERED)
		return;
	local_bh_disable();
	taken = cmpxchg(&hand_off->link, link, NULL) == link;
	if (taken)
		link->transport->poll(link);
	local_bh_enable();
	if (taken)
		kxs_link_put(link);
}

void kxs_hand_off_finish(struct kxs_hand_off *hand_off)
{
	take_link(hand_off, cmpxchg(&hand_off->link, OFFERED, NULL));
}

static void timed_out(struct work_struct *work)
{
	struct kxs_hand_off *hand_off = container_of(work, struct kxs_hand_off, timeout.work);

	take_link(hand_off, READ_ONCE(hand_off->link));
}

void kxs_hand_off_init(struct kxs_hand_off *hand_off)
{
	INIT_DELAYED_WORK(&hand_off->timeout, timed_out);
}

void kxs_hand_off_destroy(struct kxs_hand_off *hand_off)
{
	/* The work itself may have put the socket's last reference. */
	if (current_work() != &hand_off->timeout.work)
		cancel_delayed_work_sync(&hand_off->timeout);
	else
		cancel_delayed_work(&hand_off->timeout);
}
