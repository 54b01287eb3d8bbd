// SPDX-License-Identifier: MIT
/*
 * The module owns the regions and their mappings. What is left to do here is to count the
 * messages that hold them, and to take back what the module returns. That has a thread of its
 * own, because a release function may call the library, and so wait for the bridge.
 */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "lib/base/cancel_state.h"
#include "lib/base/thread.h"
#include "arena.h"

/* Its context holds it, and so does each region's block, which may outlive that. */
struct kxs_arena {
	unsigned long references;
	int fd;				/* of the context, as a duplicate */
	pid_t pid;
	bool stopped;
	pthread_t thread;
};

/* In the bytes of a region's block. */
struct holder {
	struct kxs_arena *arena;
	uint32_t region;
};

/* Until the context has ended, and all that is not held has come back. */
static void *reclaim(void *data)
{
	const struct kxs_arena *arena = data;

	for (;;) {
		struct kxs_reclaim_args args = { .size = sizeof(args) };

		if (TEMP_FAILURE_RETRY(ioctl(arena->fd, KXS_IOC_RECLAIM, &args)))
			return NULL;
		if (args.cookie)
			kxs_block_put((struct kxs_block *)(uintptr_t)args.cookie);
		else
			munmap((void *)(uintptr_t)args.address, args.len);
	}
}

static void arena_put(struct kxs_arena *arena)
{
	if (__atomic_sub_fetch(&arena->references, 1, __ATOMIC_ACQ_REL))
		return;
	close(arena->fd);
	free(arena);
}

static struct kxs_arena *arena_start(int context_fd)
{
	struct kxs_arena *arena = malloc(sizeof(*arena));

	if (!arena)
		return NULL;
	*arena = (struct kxs_arena){
		.references = 1,
		.fd = fcntl(context_fd, F_DUPFD_CLOEXEC, 0),
		.pid = getpid(),
	};
	if (arena->fd >= 0 && !kxs_thread_start(&arena->thread, reclaim, arena))
		return arena;
	arena_put(arena);
	return NULL;
}

struct kxs_arena *kxs_arena_need(struct kxs_context *context)
{
	struct kxs_arena *arena = load_acquire(&context->arena);
	int state;

	if (arena)
		return arena;
	state = cancel_disable();
	pthread_mutex_lock(&context->arena_lock);
	arena = context->arena ?: arena_start(context->fd);
	store_release(&context->arena, arena);
	pthread_mutex_unlock(&context->arena_lock);
	cancel_restore(state);
	return arena;
}

void kxs_arena_stop(struct kxs_context *context)
{
	struct kxs_arena *arena = context->arena;

	if (!arena)
		return;
	pthread_join(arena->thread, NULL);
	/* A message that is closed from now on takes its mapping back itself. */
	__atomic_store_n(&arena->stopped, true, __ATOMIC_SEQ_CST);
	reclaim(arena);
	arena_put(arena);
}

static void release(const struct kxs_arena *arena, uint32_t region)
{
	struct kxs_release_args args = { .size = sizeof(args), .region = region };

	ioctl(arena->fd, KXS_IOC_RELEASE, &args);
}

/* In a child, the region is its parent's, and the fd's number may be anything by now. */
static void release_region(void *data UNUSED, void *hint)
{
	const struct holder *holder = hint;
	struct kxs_arena *arena = holder->arena;
	int error = errno, state;

	if (arena->pid != getpid())
		return;
	state = cancel_disable();
	release(arena, holder->region);
	if (__atomic_load_n(&arena->stopped, __ATOMIC_SEQ_CST))
		reclaim(arena);
	arena_put(arena);
	cancel_restore(state);
	errno = error;
}

void kxs_arena_adopt(struct kxs_arena *arena, struct kxs_msg *msg, size_t size)
{
	struct kxs_block *block = msg->block;
	struct kxs_hold hold;

	memcpy(&hold, block->bytes, sizeof(hold));
	msg->size = size;
	/* This process has lent the pages, so they have a block already. */
	if (hold.cookie) {
		msg->block = kxs_block_get((struct kxs_block *)(uintptr_t)hold.cookie);
		release(arena, hold.region);
		kxs_block_put(block);
		return;
	}
	__atomic_add_fetch(&arena->references, 1, __ATOMIC_RELAXED);
	block->data = (void *)(uintptr_t)hold.address;
	block->capacity = 0;
	block->release = release_region;
	block->hint = memcpy(block->bytes, &(struct holder){ arena, hold.region },
			     sizeof(struct holder));
}

bool kxs_arena_alloc(struct kxs_socket *socket, struct kxs_msg *msg, size_t size)
{
	struct kxs_alloc_args args = { .size = sizeof(args), .len = size };
	struct kxs_arena *arena;
	void *room;

	if (size < KXS_ZERO_COPY_MIN || size > KXS_PART_LEN || !kxs_has_zero_copy(socket))
		return false;
	arena = kxs_arena_need(socket->context);
	room = arena ? kxs_msg_renew(msg, KXS_MSG_INLINE_MAX + sizeof(args.hold)) : NULL;
	if (!room || ioctl(socket->fd, KXS_IOC_ALLOC, &args))
		return false;
	memcpy(room, &args.hold, sizeof(args.hold));
	kxs_arena_adopt(arena, msg, size);
	return true;
}

void kxs_arena_refer(struct kxs_socket *socket, struct kxs_block *block, struct kxs_send_args *args)
{
	const struct kxs_arena *arena = kxs_arena_need(socket->context);
	const struct holder *holder = block->hint;

	if (!arena)
		return;
	if (block->release == release_region && holder->arena == arena) {
		args->flags |= KXS_SEND_REGION;
		args->data = holder->region;
	} else {
		/* The pages may come back before the ioctl does. */
		args->flags |= KXS_SEND_LEND;
		args->cookie = (uintptr_t)kxs_block_get(block);
	}
}

void kxs_arena_settle(void *data)
{
	const struct kxs_send_args *args = data;

	if (args->cookie)
		kxs_block_put((struct kxs_block *)(uintptr_t)args->cookie);
}
