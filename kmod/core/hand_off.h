/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Lets a task that is asleep in a call on the socket do a link's polling. That task would be
 * woken next anyway, so this saves a switch to a softirq thread for each message.
 */
#ifndef KXS_HAND_OFF_H
#define KXS_HAND_OFF_H

#include <linux/workqueue.h>

struct kxs_link;
struct kxs_socket;

struct kxs_hand_off {
	struct kxs_link *link;		/* atomic: NULL, a sleeper's offer, or a link for it */
	struct delayed_work timeout;
};

/* None needs the socket's lock. */
void kxs_hand_off_init(struct kxs_hand_off *hand_off);
void kxs_hand_off_destroy(struct kxs_hand_off *hand_off);

/* Returns true if the caller, who is on the wait queue, must call kxs_hand_off_finish(). */
bool kxs_hand_off_offer(struct kxs_hand_off *hand_off);
void kxs_hand_off_finish(struct kxs_hand_off *hand_off);

#endif
