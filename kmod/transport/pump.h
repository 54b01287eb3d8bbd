/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A pump joins two links of this host. Its poller moves spans between them, with one socket's
 * lock at a time. It runs in a softirq, so as soon as the sender drops its own lock. A lone
 * message may go sooner, if its sender can have the other locks without waiting.
 */
#ifndef KXS_PUMP_H
#define KXS_PUMP_H

#include <linux/types.h>
#include <linux/irq_poll.h>

#include "core/transport.h"

struct kxs_pump_end {
	struct kxs_link *link;
	/* Written under the link's lock, so that the poller need not take it to ask. */
	bool open;			/* its output goes through the pump */
	bool has_output;
	bool has_note;			/* perhaps */
	u32 room;
	enum kxs_link_state known_state;
	bool closed;			/* its socket is, and only its output lingers */
	struct kxs_span pending;	/* taken from this end, not yet delivered */
};

struct kxs_pump {
	struct irq_poll poller;
	spinlock_t poll_lock;		/* held by whoever moves spans */
	int kicked;			/* since the poller last began to look */
	u8 first;
	bool shares;			/* both sockets charge one user and one cgroup */
	bool shares_regions;		/* and have KXS_ZERO_COPY, in one context */
	atomic_t changed;
	/* The poller calls this after a change, with poll_lock alone. */
	void (*follow)(struct kxs_pump *pump);
	struct kxs_pump_end ends[2];
};

/* It takes a reference to each link. */
void kxs_pump_init(struct kxs_pump *pump, struct kxs_link *first, struct kxs_link *second,
		   void (*follow)(struct kxs_pump *pump));
/* It may sleep. Nobody may kick any more, and the caller then puts the links. */
void kxs_pump_stop(struct kxs_pump *pump);

static inline struct kxs_pump_end *kxs_pump_other(struct kxs_pump *pump,
						  const struct kxs_pump_end *end)
{
	return &pump->ends[end == pump->ends];
}

/* The next run of the poller calls follow(). */
static inline void kxs_pump_note_change(struct kxs_pump *pump)
{
	atomic_set(&pump->changed, 1);
}

/* These need the lock of @end's socket. */
void kxs_pump_kick(struct kxs_pump *pump, struct kxs_pump_end *end);
void kxs_pump_confirm(struct kxs_pump *pump, struct kxs_pump_end *end);
/* For follow(). Returns true once the link has finished, and all its output has been delivered. */
bool kxs_pump_follow_closing(struct kxs_pump *pump, struct kxs_pump_end *end);

#endif
