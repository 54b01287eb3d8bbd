/* SPDX-License-Identifier: MIT */
/*
 * pgm:// and epgm://. A packet is a big-endian 16-bit offset and the next bytes of the sender's
 * stream of Crossroads frames. The offset tells a receiver that has just joined, or has lost
 * packets, where among those bytes the first message starts.
 */
#ifndef KXS_BRIDGE_MULTICAST_H
#define KXS_BRIDGE_MULTICAST_H

#include "internal.h"
#include "multicast_plugin.h"

#define PACKET_HEADER		2
#define PACKET_NO_START		0xffff

/* An open channel, and what makes the loop serve it. */
struct multicast {
	struct kxs_bridge *bridge;
	const struct multicast_plugin *plugin;
	struct channel *channel;
	struct watch readable;
	struct timer timer;
	void (*serve)(struct multicast *multicast);
};

/* Takes over what @opened holds, and touches nothing of the loop yet. */
void multicast_init(struct multicast *multicast, const struct multicast *opened,
		    void (*serve)(struct multicast *multicast));

/* Has serve() called when the channel next needs it. Returns 0 or an errno. */
int multicast_await(struct multicast *multicast);
void multicast_pause(struct multicast *multicast);
void multicast_close(struct multicast *multicast);

/* Each returns an endpoint that owns the channel, or NULL for lack of memory. */
struct endpoint *multicast_sender_new(const struct multicast *opened, int recovery_ms);
struct endpoint *multicast_receiver_new(const struct multicast *opened);

#endif
