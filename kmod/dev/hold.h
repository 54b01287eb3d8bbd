/* SPDX-License-Identifier: GPL-2.0 */
/* Regions as the program sees them. All of these may sleep. */
#ifndef KXS_HOLD_H
#define KXS_HOLD_H

#include "core/arena.h"
#include "dev/dev.h"

/* The arena that a call on @sock may use now, or NULL. */
static inline struct kxs_arena *kxs_socket_arena(const struct kxs_socket *sock)
{
	struct kxs_arena *arena = READ_ONCE(sock->arena);

	return arena && READ_ONCE(sock->options.endpoint.zero_copy) && arena->mm == current->mm ?
	       arena : NULL;
}

int kxs_region_hold(struct kxs_region *region, struct kxs_hold *hold);
int kxs_region_release(struct kxs_arena *arena, u32 id);
void kxs_regions_close(struct kxs_context *context, bool abandon);
int kxs_region_alloc(struct kxs_socket *sock, struct kxs_alloc_args *args);

/* Each gives a reference, or NULL. */
struct kxs_region *kxs_region_find(struct kxs_arena *arena, u64 id, u32 len);
struct kxs_region *kxs_region_pin(struct kxs_arena *arena, const struct kxs_send_args *args);

#endif
