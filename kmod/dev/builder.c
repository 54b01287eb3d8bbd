// SPDX-License-Identifier: GPL-2.0

#include <linux/sched/signal.h>

#include "dev/builder.h"
#include "dev/hold.h"

int kxs_builder_start(struct kxs_builder *builder, struct kxs_sfile *sfile,
		      const struct kxs_send_args *args)
{
	struct kxs_socket *sock = sfile->sock;
	int err;

	*builder = (struct kxs_builder){
		.pool = sock->pool,
		.total = (size_t)args->head_len + KXS_PART_SPACE(args->len),
		.limits = kxs_send_limits(sock),
		.fans_out = sock->pattern->flags & KXS_PATTERN_FANS_OUT,
	};
	if (args->len >= KXS_ZERO_COPY_MIN)
		builder->arena = kxs_socket_arena(sock);
	if (likely(!(args->flags & KXS_SEND_CONTINUES)))
		return 0;
	kxs_socket_lock(sock);
	swap(builder->queue, sfile->kept.queue);
	builder->cursor = sfile->kept.cursor;
	err = builder->queue.len ? 0 : kxs_socket_error(sock) ?: -EINVAL;
	kxs_socket_unlock(sock);
	builder->kept_len = builder->queue.len;
	builder->kept_cursor = builder->cursor;
	return err;
}

/* With a header for each chunk, and a last one that is barely used. */
bool kxs_builder_fits(const struct kxs_builder *builder)
{
	size_t chunks = builder->total / KXS_CHUNK_MAX + 1;

	return !kxs_account_shortage(&builder->pool->account, KXS_SHARE_OUTPUT,
				     chunks * (KXS_CHUNK_HEADER + KXS_CHUNK_MAX));
}

static int make_room(struct kxs_builder *builder)
{
	struct kxs_queue *queue = &builder->queue;
	size_t want = builder->region ? 0 : builder->kept_len + builder->total - queue->len;

	if (kxs_queue_room(queue))
		return 0;
	if (queue->len) {
		if (fatal_signal_pending(current))
			return -EINTR;
		cond_resched();
	}
	if (!kxs_queue_grow(queue, builder->pool, KXS_MEMORY_OUTPUT, want, GFP_KERNEL))
		return kxs_pool_error(builder->pool);
	return 0;
}

/* Checks the last @len bytes, in which no message may end. */
static int check_head(struct kxs_builder *builder, u32 len)
{
	struct kxs_scan scan;
	int err = kxs_stream_scan(&builder->cursor, &builder->limits,
				  builder->queue.last->tail - len, len, &scan);

	return err == -EPROTO || scan.messages ? -EINVAL : err;
}

static int copy_in(struct kxs_builder *builder, const u8 __user *from, u32 len, bool is_head)
{
	struct kxs_queue *queue = &builder->queue;

	while (len) {
		int err = make_room(builder);
		u32 piece;

		if (err)
			return err;
		piece = min_t(size_t, len, kxs_queue_room(queue));
		if (copy_from_user(queue->last->tail, from, piece))
			return -EFAULT;
		kxs_count(KXS_COUNT_COPIED_BYTES, piece);
		kxs_queue_commit(queue, piece);
		err = is_head ? check_head(builder, piece) : 0;
		if (err)
			return err;
		from += piece;
		len -= piece;
	}
	return 0;
}

/* A copy in a region can still be fetched, and so spares the receiver its own. */
static int copy_to_region(struct kxs_builder *builder, const u8 __user *from, u32 len)
{
	struct kxs_region *region = kxs_region_get(builder->arena, len, builder->pool->node, false);
	u32 at, piece;

	if (!region)
		return 0;
	region->writer = 0;
	builder->region = region;
	for (at = 0; at < len; at += piece) {
		piece = min_t(u32, len - at, SZ_1M);
		if (fatal_signal_pending(current))
			return -EINTR;
		if (copy_from_user(region->base + at, from + at, piece))
			return -EFAULT;
		kxs_count(KXS_COUNT_COPIED_BYTES, piece);
		cond_resched();
	}
	return 0;
}

/* Puts the last part in a region, if there is one to be had. */
static noinline int find_region(struct kxs_builder *builder, const struct kxs_send_args *args)
{
	if (builder->region)
		return 0;
	if (args->flags & KXS_SEND_REGION) {
		if (builder->arena)
			builder->region = kxs_region_find(builder->arena, args->data, args->len);
		return builder->region ? 0 : -EINVAL;
	}
	if (args->flags & KXS_SEND_LEND)
		builder->region = kxs_region_pin(builder->arena, args);
	if (!builder->region)
		return copy_to_region(builder, u64_to_user_ptr(args->data), args->len);
	builder->region->published = builder->fans_out;
	atomic_add(builder->fans_out, &builder->arena->published);
	return 0;
}

/* Only a pattern that fans out reads payload: it finds the topic in the first chunk's room. */
static void show_topic(struct kxs_builder *builder)
{
	struct kxs_queue *queue = &builder->queue;

	if (!builder->fans_out || queue->len != KXS_PART_HEADER)
		return;
	memcpy(queue->last->tail, kxs_region_data(builder->region), KXS_TOPIC_MAX);
	kxs_count(KXS_COUNT_COPIED_BYTES, KXS_TOPIC_MAX);
}

/* The part's odd bytes go in an ordinary chunk, where there is room for its padding. */
static noinline int add_region(struct kxs_builder *builder, u32 len)
{
	struct kxs_queue *queue = &builder->queue;
	struct kxs_chunk *chunk = kxs_chunk_paged(builder->pool, KXS_MEMORY_OUTPUT, len);
	int err;

	if (!chunk)
		return kxs_pool_error(builder->pool);
	refcount_inc(&builder->region->refs);
	kxs_region_attach(builder->region, chunk);
	show_topic(builder);
	kxs_queue_add(queue, chunk);
	if (IS_ALIGNED(len, 4))
		return 0;
	err = make_room(builder);
	if (!err) {
		memcpy(queue->last->tail, chunk->tail, len % 4);
		kxs_queue_commit(queue, len % 4);
	}
	return err;
}

int kxs_build(struct kxs_builder *builder, const struct kxs_send_args *args)
{
	u32 more = args->flags & KXS_SEND_MORE ? KXS_PART_MORE : 0;
	struct kxs_cursor *cursor = &builder->cursor;
	struct kxs_queue *queue = &builder->queue;
	u32 padding = -args->len % 4;
	int err;

	err = copy_in(builder, u64_to_user_ptr(args->head), args->head_len, true);
	if (err)
		return err;
	if (cursor->left)
		return -EINVAL;
	if (args->len > builder->limits.message_bytes - cursor->bytes ||
	    cursor->parts >= builder->limits.message_parts)
		return -EMSGSIZE;
	cursor->bytes += args->len;
	cursor->parts++;
	if (unlikely(builder->arena || (args->flags & KXS_SEND_REGION)))
		err = find_region(builder, args);
	err = err ?: make_room(builder);
	if (err)
		return err;
	*(__le32 *)queue->last->tail = cpu_to_le32(args->len | more);
	kxs_queue_commit(queue, KXS_PART_HEADER);
	if (unlikely(builder->region))
		err = add_region(builder, args->len);
	else
		err = copy_in(builder, u64_to_user_ptr(args->data), args->len, false);
	if (!err && padding) {
		/* A chunk's room is a multiple of four, so this fits. */
		memset(queue->last->tail, 0, padding);
		kxs_queue_commit(queue, padding);
	}
	return err;
}

void kxs_builder_rewind(struct kxs_builder *builder)
{
	kxs_queue_truncate(&builder->queue, builder->kept_len);
	builder->cursor = builder->kept_cursor;
}

void kxs_builder_keep(struct kxs_builder *builder, struct kxs_sfile *sfile)
{
	kxs_socket_lock(sfile->sock);
	if (!sfile->sock->closed) {
		swap(sfile->kept.queue, builder->queue);
		sfile->kept.cursor = builder->cursor;
	}
	kxs_socket_unlock(sfile->sock);
}

void kxs_builder_finish(struct kxs_builder *builder, struct kxs_socket *sock,
			struct kxs_send_args *args, bool succeeded)
{
	struct kxs_region *region = builder->region;

	kxs_queue_purge(&builder->queue);
	if (likely(!region))
		return;
	if (succeeded && region->lent) {
		args->cookie = 0;
		kxs_region_lend(region);
		if (region->published)
			kxs_socket_watch_loans(sock);
	}
	kxs_region_put(region);
}

/* Kept parts cannot be given back so that another sender can finish, so they get only a little. */
static bool may_keep(const struct kxs_builder *builder)
{
	const struct kxs_account *account = &builder->pool->account;

	return kxs_account_output(account) + builder->total <= kxs_account_allowance(account) / 8;
}

int kxs_keep_parts(struct kxs_sfile *sfile, struct kxs_send_args *args)
{
	struct kxs_builder builder;
	int err;

	if (!sfile->sock->pattern->send)
		return -EOPNOTSUPP;
	/* A rewind ends a chunk, and patterns count on finding this much in the first. */
	if (args->len < KXS_RING_MESSAGE_MAX)
		return -EINVAL;
	err = kxs_builder_start(&builder, sfile, args);
	if (err)
		return err;
	err = may_keep(&builder) ? kxs_build(&builder, args) : -ENOBUFS;
	if (err)
		kxs_builder_rewind(&builder);
	kxs_builder_keep(&builder, sfile);
	kxs_builder_finish(&builder, sfile->sock, args, !err);
	return err;
}

void kxs_forget_parts(struct kxs_sfile *sfile)
{
	kxs_socket_lock(sfile->sock);
	kxs_queue_purge(&sfile->kept.queue);
	kxs_socket_unlock(sfile->sock);
}
