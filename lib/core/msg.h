/* SPDX-License-Identifier: MIT */
/* One part of a message. It lies within a front end's opaque message type. */
#ifndef KXS_MSG_H
#define KXS_MSG_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "lib/base/error.h"

#define KXS_MSG_INLINE_MAX 29

/* Unlikely numbers, so that most memory that was never initialised reads as closed. */
enum kxs_msg_kind {
	KXS_MSG_CLOSED = 0,
	KXS_MSG_INLINE = 0xb6,
	KXS_MSG_BLOCK = 0xb7
};

typedef void (kxs_release_fn)(void *data, void *hint);

/* The bytes of a longer part, which its copies share. */
struct kxs_block {
	unsigned long references;
	void *data;
	size_t capacity;	/* of bytes[]; 0 if the data is the program's */
	kxs_release_fn *release;
	void *hint;
	unsigned char bytes[] __attribute__((aligned(__alignof__(max_align_t))));
};

static inline struct kxs_block *kxs_block_get(struct kxs_block *block)
{
	__atomic_add_fetch(&block->references, 1, __ATOMIC_RELAXED);
	return block;
}

void kxs_block_put(struct kxs_block *block);

/* Packed, because a program's message may lie at any address. */
struct kxs_msg {
	union {
		unsigned char bytes[KXS_MSG_INLINE_MAX];
		struct {
			struct kxs_block *block;
			size_t size;
		} __attribute__((packed));
	};
	uint8_t inline_size;
	uint8_t kind;
	uint8_t more;
} __attribute__((packed, may_alias));

/* The message behind a program's pointer; or NULL, with EFAULT. */
static inline struct kxs_msg *kxs_msg_get(void *handle)
{
	struct kxs_msg *msg = handle;

	if (msg && (msg->kind == KXS_MSG_INLINE || msg->kind == KXS_MSG_BLOCK))
		return msg;
	kxs_fail_because(EFAULT, "The message is closed, or was never initialised");
	return NULL;
}

static inline void *kxs_msg_data(struct kxs_msg *msg)
{
	return msg->kind == KXS_MSG_BLOCK ? msg->block->data : msg->bytes;
}

static inline size_t kxs_msg_size(const struct kxs_msg *msg)
{
	return msg->kind == KXS_MSG_BLOCK ? msg->size : msg->inline_size;
}

/* These check the pointers that they are given. A failure is -1, with errno set. */
int kxs_msg_init(struct kxs_msg *msg);
int kxs_msg_init_size(struct kxs_msg *msg, size_t size);
int kxs_msg_init_data(struct kxs_msg *msg, void *data, size_t size, kxs_release_fn *release,
		      void *hint);
int kxs_msg_close(struct kxs_msg *msg);
int kxs_msg_move(struct kxs_msg *to, struct kxs_msg *from);
int kxs_msg_copy(struct kxs_msg *to, struct kxs_msg *from);

/* Releases the content, and leaves an empty message. */
void kxs_msg_clear(struct kxs_msg *msg);

/* Replaces the content with @size bytes to fill in; or gives NULL, and changes nothing. */
void *kxs_msg_renew(struct kxs_msg *msg, size_t size);

#endif
