/* SPDX-License-Identifier: GPL-2.0 */
/* A socket's bounded stream of events. All of these need its lock; the last may sleep. */
#ifndef KXS_EVENT_H
#define KXS_EVENT_H

#include "core/socket.h"

struct kxs_endpoint;

struct kxs_event *kxs_event_add(struct kxs_endpoint *ep, enum kxs_event_type type,
				const struct kxs_peer *peer, const struct kxs_reason *reason);
struct kxs_event *kxs_event_add_pipe(struct kxs_pipe *pipe, enum kxs_event_type type,
				     const struct kxs_reason *reason);
void kxs_event_add_end(struct kxs_pipe *pipe, const struct kxs_reason *reason, u32 in_doubt,
		       u32 unread);
struct kxs_event *kxs_event_take(struct kxs_socket *sock);
void kxs_event_put_back(struct kxs_socket *sock, struct kxs_event *event);
void kxs_event_free(struct kxs_socket *sock, struct kxs_event *event);
void kxs_events_trim(struct kxs_socket *sock, unsigned int keep);

#endif
