/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A watch: the notices of one socket, for a reader that must not disturb its events. It
 * belongs to its file, and holds the socket.
 */
#ifndef KXS_WATCH_H
#define KXS_WATCH_H

#include "core/socket.h"

struct kxs_endpoint;
struct kxs_link;

struct kxs_watch {
	struct kxs_socket *sock;
	struct list_head notices;
	unsigned int count;
	wait_queue_head_t wait;
};

/* These take the socket's lock, and may sleep. */
struct kxs_watch *kxs_watch_create(struct kxs_socket *sock);
void kxs_watch_destroy(struct kxs_watch *watch);
int kxs_watch_take(struct kxs_watch *watch, struct kxs_notice *notice);
int kxs_watch_post(struct kxs_watch *watch, const struct kxs_notice *notice);

/* These need the lock. With no watch they do nothing. */
void kxs_notify_endpoint(struct kxs_endpoint *ep, enum kxs_notice_type type, s32 tag);
void kxs_notify_link(const struct kxs_link *link, enum kxs_notice_type type);
void kxs_notify_session_end(const struct kxs_pipe *pipe, const struct kxs_reason *reason);

#endif
