/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A context: the sockets that end together, and share inproc names and a bridge. It is held by
 * its file and its sockets. The last put may sleep.
 */
#ifndef KXS_CONTEXT_H
#define KXS_CONTEXT_H

#include <linux/kref.h>
#include <linux/mutex.h>
#include <linux/rbtree.h>
#include <linux/wait.h>

#include "core/limits.h"

struct kxs_arena;
struct kxs_socket;

struct kxs_context {
	struct kref refs;
	struct kxs_account account;
	struct mutex mutex;		/* its sockets and its trees */
	struct list_head sockets;
	struct kxs_arena *arena;	/* NULL until a socket needs it */
	struct rb_root inproc_binds;
	struct rb_root inproc_connects;
	struct rb_root requests;
	unsigned int nr_requests;
	unsigned int max_sockets;
	bool has_had_socket;
	bool terminating;
	bool orphaned;			/* its file is gone, and with it the bridge */
	bool ended;			/* in either way: it gets no arena any more */
	atomic_t open_sockets;
	atomic_t busy;			/* open sockets, and endpoints with output */
	spinlock_t lock;		/* the orders */
	struct list_head orders;
	wait_queue_head_t wait;
};

/* All but kxs_context_unbusy() may sleep. */
struct kxs_context *kxs_context_create(void);
void kxs_context_put(struct kxs_context *context);
int kxs_context_set_max_sockets(struct kxs_context *context, int max_sockets);
struct kxs_arena *kxs_context_need_arena(struct kxs_context *context);
struct kxs_arena *kxs_context_last_arena(struct kxs_context *context);
int kxs_context_add(struct kxs_context *context, struct kxs_socket *sock);
void kxs_context_remove(struct kxs_context *context, struct kxs_socket *sock);
void kxs_context_unbusy(struct kxs_context *context);
void kxs_context_stop(struct kxs_context *context);
int kxs_context_terminate(struct kxs_context *context);
void kxs_context_release(struct kxs_context *context);

static inline struct kxs_arena *kxs_context_arena(struct kxs_context *context)
{
	/* Pairs with kxs_context_need_arena(). */
	return smp_load_acquire(&context->arena);
}

#endif
