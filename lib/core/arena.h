/* SPDX-License-Identifier: MIT */
/* Parts that pass between the program and the module by reference, under KXS_ZERO_COPY. */
#ifndef KXS_ARENA_H
#define KXS_ARENA_H

#include "lib/base/compiler.h"
#include "objects.h"

static inline bool kxs_has_zero_copy(const struct kxs_socket *socket)
{
	return load_acquire(&socket->control->state) & KXS_STATE_ZERO_COPY;
}

/* The context's arena, which starts on first need; or NULL, and then parts are copied. */
struct kxs_arena *kxs_arena_need(struct kxs_context *context);

/* Call once KXS_IOC_TERM has succeeded. It runs the release functions that are left. */
void kxs_arena_stop(struct kxs_context *context);

/* Makes @msg, which is empty, a part of @size bytes in a region. False if there is none. */
bool kxs_arena_alloc(struct kxs_socket *socket, struct kxs_msg *msg, size_t size);

/* @msg has got a struct kxs_hold in its block, and becomes the part of @size bytes behind that. */
void kxs_arena_adopt(struct kxs_arena *arena, struct kxs_msg *msg, size_t size);

/* Has @args name @block in place of its bytes. After the send, pass @args to the second. */
void kxs_arena_refer(struct kxs_socket *socket, struct kxs_block *block,
		     struct kxs_send_args *args);
void kxs_arena_settle(void *args);

#endif
