// SPDX-License-Identifier: MIT
/* Short parts lie in the struct, and longer ones in a counted block. */
#include <stdlib.h>

#include "lib/base/compiler.h"
#include "msg.h"

static void set_inline(struct kxs_msg *msg, size_t size)
{
	msg->inline_size = size;
	msg->kind = KXS_MSG_INLINE;
	msg->more = false;
}

static void set_block(struct kxs_msg *msg, struct kxs_block *block, size_t size)
{
	msg->block = block;
	msg->size = size;
	msg->kind = KXS_MSG_BLOCK;
	msg->more = false;
}

static struct kxs_block *new_block(size_t capacity)
{
	struct kxs_block *block = NULL;

	if (capacity <= PTRDIFF_MAX - sizeof(*block))
		block = malloc(sizeof(*block) + capacity);
	if (!block) {
		kxs_fail(ENOMEM);
		return NULL;
	}
	block->references = 1;
	block->data = block->bytes;
	block->capacity = capacity;
	block->release = NULL;
	return block;
}

static bool is_shared(const struct kxs_block *block)
{
	return load_acquire(&block->references) > 1;
}

void kxs_block_put(struct kxs_block *block)
{
	if (is_shared(block) && __atomic_sub_fetch(&block->references, 1, __ATOMIC_ACQ_REL))
		return;
	if (block->release)
		block->release(block->data, block->hint);
	free(block);
}

void kxs_msg_clear(struct kxs_msg *msg)
{
	struct kxs_block *block = msg->kind == KXS_MSG_BLOCK ? msg->block : NULL;

	set_inline(msg, 0);
	if (block)
		kxs_block_put(block);
}

/* A loop that receives into one message allocates nothing, yet keeps no oversized block. */
static bool can_reuse(const struct kxs_block *block, size_t size)
{
	return size <= block->capacity && size >= block->capacity / 4 && !is_shared(block);
}

void *kxs_msg_renew(struct kxs_msg *msg, size_t size)
{
	struct kxs_block *block;

	if (size <= KXS_MSG_INLINE_MAX) {
		kxs_msg_clear(msg);
		set_inline(msg, size);
		return msg->bytes;
	}

	if (msg->kind == KXS_MSG_BLOCK && can_reuse(msg->block, size)) {
		block = msg->block;
	} else {
		block = new_block(size);
		if (!block)
			return NULL;
		kxs_msg_clear(msg);
	}
	set_block(msg, block, size);
	return block->data;
}

int kxs_msg_init(struct kxs_msg *msg)
{
	if (!msg)
		return kxs_fail(EFAULT);
	set_inline(msg, 0);
	return 0;
}

int kxs_msg_init_size(struct kxs_msg *msg, size_t size)
{
	if (kxs_msg_init(msg))
		return -1;
	return kxs_msg_renew(msg, size) ? 0 : -1;
}

int kxs_msg_init_data(struct kxs_msg *msg, void *data, size_t size, kxs_release_fn *release,
		      void *hint)
{
	struct kxs_block *block;

	if (kxs_msg_init(msg))
		return -1;
	if (!data && size)
		return kxs_fail(EFAULT);
	block = new_block(0);
	if (!block)
		return -1;

	block->data = data;
	block->release = release;
	block->hint = hint;
	set_block(msg, block, size);
	return 0;
}

int kxs_msg_close(struct kxs_msg *msg)
{
	struct kxs_msg content;

	if (!kxs_msg_get(msg))
		return -1;

	/* Closed first, as the release function may free the memory that holds the message. */
	content = *msg;
	msg->kind = KXS_MSG_CLOSED;
	kxs_msg_clear(&content);
	return 0;
}

static int assign(struct kxs_msg *to, struct kxs_msg *from, bool share)
{
	if (!kxs_msg_get(to) || !kxs_msg_get(from))
		return -1;
	if (to == from)
		return 0;

	kxs_msg_clear(to);
	*to = *from;
	if (!share)
		set_inline(from, 0);
	else if (from->kind == KXS_MSG_BLOCK)
		kxs_block_get(from->block);
	return 0;
}

int kxs_msg_move(struct kxs_msg *to, struct kxs_msg *from)
{
	return assign(to, from, false);
}

int kxs_msg_copy(struct kxs_msg *to, struct kxs_msg *from)
{
	return assign(to, from, true);
}
