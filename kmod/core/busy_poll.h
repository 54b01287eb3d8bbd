/* SPDX-License-Identifier: GPL-2.0 */
/* Lets a waiting call poll its socket's links itself, in place of a notification and a wake-up. */
#ifndef KXS_BUSY_POLL_H
#define KXS_BUSY_POLL_H

#include <linux/types.h>

/* A socket's further peers notify as usual. */
#define KXS_BUSY_POLL_PEERS	8

struct kxs_link;
struct kxs_socket;

struct kxs_busy_poll {
	u32 count;
	struct kxs_link *links[KXS_BUSY_POLL_PEERS];
};

/* Only the first is called with the socket's lock. The last may sleep. */
void kxs_busy_poll_begin(struct kxs_busy_poll *poll, struct kxs_socket *sock);
void kxs_busy_poll_once(const struct kxs_busy_poll *poll);
/* With @sleeps, the links notify again at once. */
void kxs_busy_poll_end(const struct kxs_busy_poll *poll, bool sleeps);

#endif
