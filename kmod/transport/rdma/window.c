// SPDX-License-Identifier: GPL-2.0
/*
 * The receive window. Its buffers are made of queue chunks, so that a pipe can keep what has
 * arrived in them. It grows while the sender runs out of credits, and shrinks when that is over.
 */

#include "transport/rdma/window.h"

/* A window shrinks when no record has needed it for this long. */
#define BUSY_FOR	(4 * HZ)
#define POST_BATCH	8

/* Of a chunk that is new, or must be cleared. */
#define CHUNK_COST	10000

/* The small buffers stay, and serve as the reserve when no large one is idle. */
static const struct {
	u32 buffers;
	u32 chunks;
} steps[] = {
	{ KXS_SMALL_WINDOW },
	{ 20, 1 },
	{ 20, KXS_RECV_CHUNKS },
	{ 40, KXS_RECV_CHUNKS },
	{ KXS_RDMA_REQUESTS, KXS_RECV_CHUNKS },
};

static u32 chunks_at(const struct kxs_rdma_conn *conn, u32 step)
{
	return min(steps[step].chunks, conn->max_recv_chunks);
}

static size_t bytes_at(const struct kxs_rdma_conn *conn, u32 step)
{
	return steps[step].buffers * chunks_at(conn, step) * KXS_CHUNK_MAX;
}

/* An iWARP peer can leave holes in a record, which must show nothing but its own earlier bytes. */
static struct kxs_chunk *chunk_get(struct kxs_rdma_conn *conn, enum kxs_memory use, u32 size,
				   gfp_t gfp, int *cost)
{
	struct kxs_chunk *chunk = kxs_chunk_get(conn->link.sock->pool, use, size, gfp);
	u64 writer = conn->window->writer;

	if (!chunk)
		return NULL;
	if (!chunk->destructor || chunk->writer != writer)
		*cost += CHUNK_COST;
	if (writer && chunk->writer != writer)
		memset(chunk->start, 0, size);
	chunk->writer = writer;
	if (kxs_rdma_map_for_receive(conn, chunk))
		return chunk;
	kxs_chunk_put(chunk);
	return NULL;
}

/* Takes a chunk from its buffer as an input chunk, if there is another to put in its @place. */
struct kxs_chunk *kxs_rdma_swap_chunk(struct kxs_rdma_conn *conn, struct kxs_chunk **place)
{
	struct kxs_chunk *chunk = *place;
	int cost = 0;
	struct kxs_chunk *spare = chunk_get(conn, KXS_MEMORY_INPUT, chunk->size, GFP_ATOMIC, &cost);

	kxs_spend(conn->link.sock, cost);
	if (!spare)
		return NULL;
	/* They are of one size, so each can take over the other's charge. */
	swap(spare->use, chunk->use);
	*place = spare;
	kxs_rdma_release_to_cpu(chunk);
	return chunk;
}

/* Only as far as the last record reached. */
void kxs_rdma_buffer_sync(struct kxs_rdma_conn *conn, const struct kxs_rdma_buffer *buffer,
			  bool for_cpu)
{
	struct ib_device *device = conn->pd->device;
	struct kxs_chunk *const *chunk = buffer->chunks;
	u32 left, len;

	for (left = buffer->len; left; left -= len, chunk++) {
		u64 dma = kxs_rdma_chunk_dma(*chunk);

		len = min(left, (*chunk)->size);
		if (for_cpu)
			ib_dma_sync_single_for_cpu(device, dma, len, DMA_FROM_DEVICE);
		else
			ib_dma_sync_single_for_device(device, dma, len, DMA_FROM_DEVICE);
	}
}

void kxs_rdma_buffer_recycle(struct kxs_rdma_conn *conn, struct kxs_rdma_buffer *buffer)
{
	struct kxs_rdma_window *window = conn->window;

	if (!buffer->generation) {
		list_move(&buffer->node, &window->idle_small);
	} else if (buffer->generation == window->generation) {
		list_move(&buffer->node, &window->idle_large);
	} else {
		list_move(&buffer->node, &window->retired);
		kxs_link_schedule(&conn->link);
	}
}

static struct kxs_rdma_buffer *next_idle(struct kxs_rdma_window *window)
{
	struct list_head *idle = window->step ? &window->idle_large : &window->idle_small;

	if (window->nr_posted >= window->target)
		return NULL;
	if (list_empty(idle) && window->nr_posted < KXS_WIRE_RESERVE)
		idle = &window->idle_small;
	return list_first_entry_or_null(idle, struct kxs_rdma_buffer, node);
}

static void mark_posted(struct kxs_rdma_window *window, struct kxs_rdma_buffer *buffer)
{
	list_move_tail(&buffer->node, &window->posted);
	if (!window->unannounced++ || buffer->size < window->announce_size)
		window->announce_size = buffer->size;
	window->nr_posted++;
}

/* Posts a chain of idle buffers. There must be one. */
static int post_some(struct kxs_rdma_conn *conn)
{
	struct ib_sge sges[POST_BATCH][KXS_RECV_CHUNKS] __uninitialized;
	struct ib_recv_wr wrs[POST_BATCH] __uninitialized;
	struct kxs_rdma_buffer *buffer;
	const struct ib_recv_wr *bad;
	u32 count, i;
	int err;

	for (count = 0; count < POST_BATCH && (buffer = next_idle(conn->window)); count++) {
		for (i = 0; i < buffer->nr_chunks; i++)
			sges[count][i] = (struct ib_sge){
				.addr = kxs_rdma_chunk_dma(buffer->chunks[i]),
				.length = buffer->chunks[i]->size,
				.lkey = conn->pd->local_dma_lkey,
			};
		wrs[count] = (struct ib_recv_wr){
			.next = &wrs[count + 1],
			.wr_cqe = &buffer->cqe,
			.sg_list = sges[count],
			.num_sge = buffer->nr_chunks,
		};
		kxs_rdma_buffer_sync(conn, buffer, false);
		mark_posted(conn->window, buffer);
	}
	wrs[count - 1].next = NULL;
	kxs_count(KXS_COUNT_DOORBELLS, 1);
	bad = wrs;
	err = ib_post_recv(conn->qp, wrs, &bad);
	/* The drain must not wait for those that the device never got. */
	for (; unlikely(err) && bad; bad = bad->next)
		conn->window->nr_posted--;
	return err;
}

static int post_up_to_target(struct kxs_rdma_conn *conn)
{
	int err = 0;

	while (!err && next_idle(conn->window))
		err = post_some(conn);
	return err;
}

void kxs_rdma_window_refill(struct kxs_rdma_conn *conn)
{
	struct kxs_rdma_window *window = conn->window;
	int err;

	if (conn->link.state == KXS_LINK_DEAD)
		return;
	/* Records that wait may use up the room. */
	if (kxs_link_room(&conn->link) &&
	    (list_empty(&window->arrived) || !kxs_rdma_rx_is_stuck(conn))) {
		window->target = steps[window->step].buffers;
	} else {
		window->target = KXS_WIRE_RESERVE;
		window->filled = 0;
	}
	/* A stream's go many at a time, and one record before they are due: DATA may carry them. */
	if (window->step && window->nr_posted > kxs_rdma_low_credits(window) + 1)
		return;
	err = post_up_to_target(conn);
	if (err)
		kxs_link_fail(&conn->link, KXS_CAUSE_SYSTEM, -err);
}

/*
 * A sender fills a buffer only from a backlog. So once it has filled as many in a row as it has
 * credits, it has had to wait for more. Counting those that it holds would not show that, since
 * the ones that are still on their way to it look the same from here.
 */
static bool sender_has_stalled(struct kxs_rdma_conn *conn, const struct kxs_rdma_buffer *buffer)
{
	struct kxs_rdma_window *window = conn->window;

	if (!window->step)
		return buffer->len + (conn->seal ? KXS_NOISE_TAG : 0) == buffer->size;
	if (buffer->generation != window->generation || buffer->len <= buffer->size / 4 * 3)
		window->filled = 0;
	else
		window->filled++;
	return window->filled >= steps[window->step].buffers - KXS_WIRE_RESERVE;
}

/* Call for each record that arrives. */
void kxs_rdma_window_note(struct kxs_rdma_conn *conn, const struct kxs_rdma_buffer *buffer)
{
	struct kxs_rdma_window *window = conn->window;

	if (unlikely(window->to_flush) && --window->to_flush)
		conn->ping_due = true;
	if (buffer->type != KXS_RECORD_DATA)
		return;
	if (buffer->len > KXS_SMALL_BUFFER / 2 &&
	    (buffer->len > KXS_CHUNK_MAX || chunks_at(conn, window->step) <= 1))
		window->last_busy = jiffies;
	if (sender_has_stalled(conn, buffer) && window->wanted_step == window->step &&
	    window->step + 1 < ARRAY_SIZE(steps)) {
		window->wanted_step++;
		kxs_link_schedule(&conn->link);
	}
}

static void retire_large(struct kxs_rdma_window *window)
{
	window->generation = window->generation + 1 ?: 1;
	list_splice_init(&window->idle_large, &window->retired);
}

void kxs_rdma_window_tick(struct kxs_rdma_conn *conn)
{
	struct kxs_rdma_window *window = conn->window;

	/* One that could not grow may ask again. */
	window->wanted_step = window->step;
	if (!window->step || time_before(jiffies, window->last_busy + BUSY_FOR))
		return;
	window->step = 0;
	window->wanted_step = 0;
	retire_large(window);
	kxs_link_schedule(&conn->link);
	/* A posted buffer cannot be taken back, but the answer to a PING uses it up. */
	window->to_flush = window->nr_posted;
	conn->ping_due = true;
	kxs_link_wake(&conn->link);
}

static void free_buffers(struct kxs_rdma_conn *conn, struct list_head *buffers)
{
	struct kxs_rdma_buffer *buffer, *next;

	list_for_each_entry_safe(buffer, next, buffers, node) {
		while (buffer->nr_chunks)
			kxs_chunk_put(buffer->chunks[--buffer->nr_chunks]);
		kxs_pool_free(conn->link.sock->pool, KXS_MEMORY_CONNECTIONS, buffer,
			      sizeof(*buffer));
	}
}

/* Adds @count buffers of the kind that @step has to @buffers, or as much of them as it can. */
static bool make_buffers(struct kxs_rdma_conn *conn, u32 step, u32 count, struct list_head *buffers)
{
	enum kxs_memory use = step ? KXS_MEMORY_WINDOWS : KXS_MEMORY_CONNECTIONS;
	u32 size = step ? KXS_CHUNK_MAX : KXS_SMALL_BUFFER;
	int cost = 0;

	while (count--) {
		struct kxs_rdma_buffer *buffer;

		buffer = kxs_pool_alloc(conn->link.sock->pool, KXS_MEMORY_CONNECTIONS,
					sizeof(*buffer), GFP_KERNEL | __GFP_ZERO);
		if (!buffer)
			return false;
		buffer->cqe.done = kxs_rdma_recv_done;
		list_add(&buffer->node, buffers);
		do {
			struct kxs_chunk *chunk = chunk_get(conn, use, size, GFP_KERNEL, &cost);

			if (!chunk)
				return false;
			buffer->chunks[buffer->nr_chunks++] = chunk;
			buffer->size += size;
		} while (buffer->nr_chunks < chunks_at(conn, step));
		cond_resched();
	}
	return true;
}

/* Half of the windows' share is kept for what other connections ask for @first. */
bool kxs_rdma_share_has_room(const struct kxs_account *account, size_t added, bool first)
{
	return !kxs_account_shortage(account, KXS_SHARE_WINDOWS,
				     added + (first ? 0 : kxs_account_allowance(account) / 16));
}

static bool has_room_for(const struct kxs_rdma_conn *conn, u32 step, size_t added)
{
	const struct kxs_pool *pool = conn->link.sock->pool;

	if (atomic_long_read(&pool->bytes) + added > READ_ONCE(kxs_max_socket_bytes) / 2)
		return false;
	if (step > 1 && bytes_at(conn, step) > conn->link.ep->options.rcvbytes)
		return false;
	return kxs_rdma_share_has_room(&pool->account, added, step <= 1);
}

static void grow(struct kxs_rdma_conn *conn, u32 step)
{
	bool replaces = chunks_at(conn, step) != chunks_at(conn, step - 1);
	u32 count = steps[step].buffers - (replaces ? 0 : steps[step - 1].buffers);
	struct kxs_rdma_window *window = conn->window;
	struct kxs_socket *sock = conn->link.sock;
	struct kxs_rdma_buffer *buffer;
	LIST_HEAD(fresh);
	bool made = has_room_for(conn, step, count * chunks_at(conn, step) * KXS_CHUNK_MAX) &&
		    make_buffers(conn, step, count, &fresh);

	kxs_socket_lock(sock);
	if (made && window->step == step - 1) {
		if (replaces)
			retire_large(window);
		list_for_each_entry(buffer, &fresh, node)
			buffer->generation = window->generation;
		list_splice_init(&fresh, &window->idle_large);
		window->step = step;
		window->wanted_step = step;
		window->filled = 0;
		window->to_flush = 0;
		window->last_busy = jiffies;
		kxs_link_wake(&conn->link);
	}
	kxs_socket_unlock(sock);
	free_buffers(conn, &fresh);
}

void kxs_rdma_window_resize(struct kxs_rdma_conn *conn)
{
	struct kxs_rdma_window *window = conn->window;
	LIST_HEAD(retired);
	u32 wanted;

	kxs_socket_lock(conn->link.sock);
	wanted = window->wanted_step > window->step ? window->wanted_step : 0;
	if (wanted) {
		kxs_socket_unlock(conn->link.sock);
		grow(conn, wanted);
		kxs_socket_lock(conn->link.sock);
	}
	list_splice_init(&window->retired, &retired);
	kxs_socket_unlock(conn->link.sock);
	free_buffers(conn, &retired);
}

/* Posts the first window, whose credits go in the offer. */
int kxs_rdma_window_create(struct kxs_rdma_conn *conn)
{
	static atomic64_t writers;
	struct kxs_socket *sock = conn->link.sock;
	struct kxs_rdma_window *window;
	int err;

	window = kxs_pool_alloc(sock->pool, KXS_MEMORY_CONNECTIONS, sizeof(*window),
				GFP_KERNEL | __GFP_ZERO);
	if (!window)
		return -ENOMEM;
	conn->window = window;
	INIT_LIST_HEAD(&window->idle_small);
	INIT_LIST_HEAD(&window->idle_large);
	INIT_LIST_HEAD(&window->posted);
	INIT_LIST_HEAD(&window->arrived);
	INIT_LIST_HEAD(&window->retired);
	if (kxs_rdma_is_iwarp(conn->id))
		window->writer = atomic64_inc_return(&writers);
	if (!make_buffers(conn, 0, KXS_SMALL_WINDOW, &window->idle_small))
		return -ENOMEM;
	kxs_socket_lock(sock);
	window->target = KXS_SMALL_WINDOW;
	err = post_up_to_target(conn);
	window->unannounced = 0;
	kxs_socket_unlock(sock);
	return err;
}

/* The queue pair has gone. */
void kxs_rdma_window_destroy(struct kxs_rdma_conn *conn)
{
	struct kxs_rdma_window *window = conn->window;

	if (!window)
		return;
	free_buffers(conn, &window->idle_small);
	free_buffers(conn, &window->idle_large);
	free_buffers(conn, &window->posted);
	free_buffers(conn, &window->arrived);
	free_buffers(conn, &window->retired);
	kxs_pool_free(conn->link.sock->pool, KXS_MEMORY_CONNECTIONS, window, sizeof(*window));
}
