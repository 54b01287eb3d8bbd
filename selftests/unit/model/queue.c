// SPDX-License-Identifier: MIT
/* The model of a queue is an array. Queues share chunks, so all are compared after each step. */
#include <stdint.h>

#include "core/queue.h"
#include "core/stream.h"
#include "model.h"

#define QUEUES		3
#define QUEUE_ROOM	1024
#define WRITE_MAX	128

struct twin {
	struct kxs_pool pool;
	struct kxs_queue queue;
	size_t len;
	u8 bytes[QUEUE_ROOM];
	/* What a device is still reading. */
	struct kxs_span loan;
	u8 lent[QUEUE_ROOM];
};

static u8 next_byte;

static void fill(u8 *to, size_t len)
{
	while (len--)
		*to++ = next_byte++ % 251;
}

/* A multiple of four, from 4 to @most. */
static size_t choose_len(size_t most)
{
	return 4 + 4 * choose(most / 4);
}

static void compare(const struct twin *twin)
{
	const struct kxs_chunk *chunk, *last = NULL;
	size_t at = 0;

	for (chunk = twin->queue.first; chunk; last = chunk, chunk = chunk->next) {
		size_t len = kxs_chunk_len(chunk);

		assert(len || (!last && !chunk->next));
		assert(len % 4 == 0 && at + len <= twin->len && chunk->tail <= chunk->end);
		assert(!memcmp(chunk->head, twin->bytes + at, len));
		at += len;
	}
	assert(at == twin->len && twin->queue.len == at && twin->queue.last == last);
	assert(!twin->loan.chunk || !memcmp(twin->loan.data, twin->lent, twin->loan.len));
}

/* @len more bytes stand in the model's array; they count unless an allocation has failed. */
static void settle(struct twin *twin, int error, size_t len)
{
	assert(error == (twin->pool.failures ? -ENOMEM : 0));
	if (!error)
		twin->len += len;
}

static void write_bytes(struct twin *twin, size_t len)
{
	settle(twin, kxs_queue_write(&twin->queue, &twin->pool, twin->bytes + twin->len, len), len);
}

static void write_in_place(struct twin *twin, size_t len)
{
	if (!kxs_queue_room(&twin->queue) &&
	    !kxs_queue_grow(&twin->queue, &twin->pool, KXS_MEMORY_OUTPUT, len, GFP_KERNEL)) {
		settle(twin, -ENOMEM, 0);
		return;
	}
	len = min(len, kxs_queue_room(&twin->queue));
	memcpy(twin->queue.last->tail, twin->bytes + twin->len, len);
	/* As when a copy from the program faults. */
	if (!choose(4)) {
		kxs_queue_truncate(&twin->queue, twin->len);
		return;
	}
	kxs_queue_commit(&twin->queue, len);
	settle(twin, 0, len);
}

static void add(struct twin *twin)
{
	size_t len = choose_len(WRITE_MAX);

	if (twin->len + len > QUEUE_ROOM)
		return;
	fill(twin->bytes + twin->len, len);
	if (choose(2))
		write_bytes(twin, len);
	else
		write_in_place(twin, len);
}

static void share(struct twin *twin, const struct kxs_chunk *chunk)
{
	bool shared = kxs_queue_share(&twin->queue, &twin->pool, chunk);

	settle(twin, shared ? 0 : -ENOMEM, kxs_chunk_len(chunk));
}

static void join(struct twin *twin, struct twin *from)
{
	if (twin == from || twin->len + from->len > QUEUE_ROOM)
		return;
	memcpy(twin->bytes + twin->len, from->bytes, from->len);
	if (choose(2)) {
		for (struct kxs_chunk *chunk = from->queue.first;
		     from->len && chunk && !twin->pool.failures; chunk = chunk->next)
			share(twin, chunk);
		return;
	}
	kxs_queue_splice(&twin->queue, &from->queue);
	settle(twin, 0, from->len);
	from->len = 0;
}

static void move_start(struct twin *twin, struct twin *from)
{
	size_t len;
	int error;

	if (twin == from || from->len < 8)
		return;
	len = choose_len(from->len - 4);
	if (twin->len + len > QUEUE_ROOM)
		return;
	memcpy(twin->bytes + twin->len, from->bytes, len);
	error = kxs_queue_move(&twin->queue, &twin->pool, &from->queue, len);
	settle(twin, error, len);
	if (error)
		return;
	from->len -= len;
	memmove(from->bytes, from->bytes + len, from->len);
}

static void take(struct twin *twin, size_t len)
{
	u8 *copy = malloc(len);

	assert(!memcmp(kxs_queue_peek(&twin->queue, len, copy), twin->bytes, len));
	memset(copy, 0xff, len);
	kxs_queue_copy(&twin->queue, copy, len);
	assert(!memcmp(copy, twin->bytes, len));
	free(copy);

	kxs_queue_consume(&twin->queue, len);
	twin->len -= len;
	memmove(twin->bytes, twin->bytes + len, twin->len);
}

static void end_loan(struct twin *twin)
{
	if (twin->loan.chunk)
		kxs_chunk_put(twin->loan.chunk);
	twin->loan.chunk = NULL;
}

static void lend(struct twin *twin)
{
	const struct kxs_chunk *chunk = choose(2) ? twin->queue.first : twin->queue.last;

	end_loan(twin);
	if (!twin->len)
		return;
	twin->loan = (struct kxs_span){ chunk->origin, chunk->head, kxs_chunk_len(chunk) };
	twin->loan.chunk->refs++;
	memcpy(twin->lent, twin->loan.data, twin->loan.len);
}

/* Leaves the queue with one message, and something after it. */
static void measure_message(struct twin *twin)
{
	size_t enough = choose(256), len = 0, counted = 0;

	take(twin, twin->len);
	for (int parts = 1 + choose(5); parts--;) {
		u32 size = choose(WRITE_MAX);

		kxs_part_init(twin->bytes + len, size, parts ? KXS_PART_MORE : 0);
		fill(twin->bytes + len + KXS_PART_HEADER, size);
		len += KXS_PART_SPACE(size);
		if (counted <= enough)
			counted = len;
	}
	write_bytes(twin, len + 4);
	assert(!twin->len || kxs_queue_message_len(&twin->queue, enough) == counted);
	if (twin->len) {
		u32 header = kxs_part_header(twin->bytes), space = kxs_part_space(header);
		u32 sent = choose_len(space);

		take(twin, sent);
		assert(kxs_queue_rest_len(&twin->queue, space - sent, header & KXS_PART_MORE,
					  SIZE_MAX) == len - sent);
	}
}

static void step(struct twin *twin, struct twin *other)
{
	switch (choose(11)) {
	case 0 ... 3:
		add(twin);
		break;
	case 4:
		join(twin, other);
		break;
	case 5:
		if (twin->len)
			take(twin, choose(3) ? choose_len(twin->len) : twin->len);
		break;
	case 6:
		twin->len = 4 * choose(twin->len / 4 + 1);
		kxs_queue_truncate(&twin->queue, twin->len);
		break;
	case 7:
		lend(twin);
		break;
	case 8:
		end_loan(twin);
		break;
	case 9:
		move_start(twin, other);
		break;
	default:
		if (twin->len)
			measure_message(twin);
	}
}

void check_queues(void)
{
	struct twin twins[QUEUES] = {}, *twin;

	next_byte = 0;
	for (twin = twins; twin < twins + QUEUES; twin++)
		twin->pool.chunk_room = choose_len(2 * WRITE_MAX);
	while (choices_left()) {
		twin = &twins[choose(QUEUES)];
		twin->pool.failures = 0;
		twin->pool.fail_in = choose(4) ? 0 : 1 + choose(6);
		step(twin, &twins[choose(QUEUES)]);
		for (twin = twins; twin < twins + QUEUES; twin++)
			compare(twin);
	}
	for (twin = twins; twin < twins + QUEUES; twin++) {
		end_loan(twin);
		kxs_queue_purge(&twin->queue);
	}
	for (twin = twins; twin < twins + QUEUES; twin++)
		assert(!twin->pool.bytes);
}
