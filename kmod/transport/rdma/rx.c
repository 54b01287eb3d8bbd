// SPDX-License-Identifier: GPL-2.0
/*
 * Receiving. A record is copied to the pipe as it arrives, whatever the room
 * there; what holds a peer back is that its buffer is not posted again.
 */

#include "transport/rdma/rdma.h"

#define LARGE_BYTES		(KXS_LARGE_WINDOW * KXS_LARGE_BUFFER)
/* A window shrinks when no buffer has been half filled for this long. */
#define BUSY_FOR		(4 * HZ)

struct buffer {
	struct ib_cqe cqe;
	struct list_head node;
	u8 *data;
	u64 dma;
	u32 size;
	enum kxs_record_type type;
	struct kxs_span body;	/* what is left of it */
};

struct kxs_rdma_rx {
	struct list_head idle_small;
	struct list_head idle_large;
	struct list_head arrived;	/* in order; they wait for memory, or for ESTABLISHED */
	u32 posted;
	u32 unannounced;		/* of those: the peer has no credit for them yet */
	u32 announce_size;		/* the smallest of these */
	u32 target;			/* how many should be posted */
	bool grown;
	bool busy;
	unsigned long last_busy;
	struct buffer small[KXS_SMALL_WINDOW];
	struct buffer large[KXS_LARGE_WINDOW];
};

static void make_idle(struct kxs_rdma_conn *conn, struct buffer *buffer)
{
	struct kxs_rdma_rx *rx = conn->rx;
	bool large = buffer->size == KXS_LARGE_BUFFER;

	list_add(&buffer->node, large ? &rx->idle_large : &rx->idle_small);
	if (large && !rx->grown)
		kxs_link_schedule(&conn->link);
}

static void take_hello(struct kxs_rdma_conn *conn, const struct kxs_span *body)
{
	struct kxs_identity identity = { .len = body->len };

	memcpy(identity.bytes, body->data, identity.len);
	kxs_link_up(&conn->link, &identity);
}

/* The host's acknowledgment does not show that the peer's socket took a message. This does. */
static bool take_receipt(struct kxs_rdma_conn *conn, struct kxs_span *body)
{
	struct kxs_link *link = &conn->link;
	u32 missing = link->taken - le32_to_cpup((__le32 *)body->data);

	if (!(conn->features & KXS_WIRE_RECEIPTS) || missing > link->taken) {
		kxs_link_reject(link, KXS_CAUSE_PROTOCOL);
		return false;
	}
	kxs_link_confirm(link, link->taken - missing);
	body->data += sizeof(__le32);
	body->len -= sizeof(__le32);
	return true;
}

static void take_fin(struct kxs_rdma_conn *conn, const struct kxs_span *body, bool counted)
{
	struct kxs_reason reason = { .cause = KXS_CAUSE_CLOSED, .flags = KXS_REASON_REMOTE };
	struct kxs_link *link = &conn->link;

	if (body->len && !kxs_wire_read_refusal(body->data, body->len, &reason))
		reason = (struct kxs_reason){ .cause = KXS_CAUSE_PROTOCOL };
	conn->got_fin = true;
	/* A peer that refuses has discarded input, and without a receipt does not say how much. */
	if (!counted && reason.cause != KXS_CAUSE_CLOSED)
		kxs_link_confirm(link, 0);
	if (counted || reason.cause != KXS_CAUSE_CLOSED)
		kxs_link_settle(link);
	kxs_link_leave(link, &reason);
}

static void take_control(struct kxs_rdma_conn *conn, struct buffer *buffer)
{
	struct kxs_span *body = &buffer->body;

	if (buffer->type == KXS_RECORD_HELLO)
		take_hello(conn, body);
	else if (buffer->type == KXS_RECORD_FIN)
		take_fin(conn, body, false);
	else if (!take_receipt(conn, body))
		return;
	else if (buffer->type == KXS_RECORD_LAST)
		take_fin(conn, body, true);
	else
		kxs_link_peer_closed(&conn->link);
}

/* Returns false if the budget ran out first. */
bool kxs_rdma_rx_process(struct kxs_rdma_conn *conn)
{
	struct buffer *buffer;

	while ((buffer = list_first_entry_or_null(&conn->rx->arrived, struct buffer, node))) {
		if (!kxs_may_work(conn->link.sock))
			return false;
		if (unlikely(buffer->type != KXS_RECORD_DATA)) {
			take_control(conn, buffer);
		} else {
			kxs_link_deliver(&conn->link, &buffer->body);
			if (buffer->body.len)
				break;
		}
		list_del(&buffer->node);
		make_idle(conn, buffer);
	}
	return true;
}

static void note_load(struct kxs_rdma_conn *conn, u32 len)
{
	struct kxs_rdma_rx *rx = conn->rx;

	if (len <= KXS_SMALL_BUFFER / 2)
		return;
	rx->last_busy = jiffies;
	if (len == KXS_SMALL_BUFFER && !rx->busy) {
		rx->busy = true;
		kxs_link_schedule(&conn->link);
	}
}

/* Acts on all that cannot wait its turn. Returns false if the peer broke the rules. */
static bool take_header(struct kxs_rdma_conn *conn, struct buffer *buffer, u32 len)
{
	struct kxs_record record;
	bool first = !conn->got_first;

	conn->got_first = true;
	conn->last_heard = jiffies;
	conn->probing = false;
	if (len > buffer->size || !kxs_wire_read_record(buffer->data, len, &record))
		return false;
	if (record.type == KXS_RECORD_HELLO ? !first :
	    first && record.type != KXS_RECORD_FIN && record.type != KXS_RECORD_LAST)
		return false;
	buffer->type = record.type;
	buffer->body = (struct kxs_span){
		.data = buffer->data + sizeof(struct kxs_wire_record),
		.len = len - sizeof(struct kxs_wire_record),
	};
	conn->answer_due |= record.type == KXS_RECORD_PING;
	note_load(conn, len);
	return kxs_rdma_add_credits(conn, record.credits, record.buffer_size);
}

/* DATA may not use the reserve, or a stopped reader's queue could grow without end. */
static bool within_credits(const struct buffer *buffer, u32 credits)
{
	return credits > (buffer->type == KXS_RECORD_DATA ? KXS_WIRE_RESERVE : 0);
}

static void recv_done(struct ib_cq *cq, struct ib_wc *wc)
{
	struct buffer *buffer = container_of(wc->wr_cqe, struct buffer, cqe);
	struct kxs_rdma_conn *conn = cq->cq_context;
	struct kxs_link *link = &conn->link;
	struct kxs_rdma_rx *rx = conn->rx;
	u32 credits = kxs_rdma_rx_peer_credits(conn);
	bool keep = false;

	rx->posted--;
	rx->unannounced = min(rx->unannounced, rx->posted);
	if (unlikely(wc->status != IB_WC_SUCCESS)) {
		kxs_rdma_completion_failed(conn, wc->status);
		if (!rx->posted)
			complete(&conn->flushed);
	} else {
		ib_dma_sync_single_for_cpu(cq->device, buffer->dma, buffer->size, DMA_FROM_DEVICE);
		if (unlikely(conn->phase != KXS_RDMA_ESTABLISHED))
			kxs_rdma_record_came_early(conn);
		if (take_header(conn, buffer, wc->byte_len) && within_credits(buffer, credits))
			keep = buffer->type != KXS_RECORD_CREDIT && buffer->type != KXS_RECORD_PING;
		else
			kxs_link_reject(link, KXS_CAUSE_PROTOCOL);
	}
	if (keep)
		list_add_tail(&buffer->node, &rx->arrived);
	else
		make_idle(conn, buffer);
	kxs_link_wake(link);
}

static int post(struct kxs_rdma_conn *conn, struct buffer *buffer)
{
	struct ib_sge sge = { buffer->dma, buffer->size, conn->pd->local_dma_lkey };
	struct ib_recv_wr wr = { .wr_cqe = &buffer->cqe, .sg_list = &sge, .num_sge = 1 };
	struct kxs_rdma_rx *rx = conn->rx;
	int err;

	ib_dma_sync_single_for_device(conn->pd->device, buffer->dma, buffer->size, DMA_FROM_DEVICE);
	err = ib_post_recv(conn->qp, &wr, NULL);
	if (err)
		return err;
	list_del(&buffer->node);
	rx->announce_size = rx->unannounced ? min(rx->announce_size, buffer->size) : buffer->size;
	rx->unannounced++;
	rx->posted++;
	return 0;
}

static int post_up_to_target(struct kxs_rdma_conn *conn)
{
	struct kxs_rdma_rx *rx = conn->rx;
	int err = 0;

	while (rx->posted < rx->target && !err) {
		struct list_head *idle = rx->grown ? &rx->idle_large : &rx->idle_small;

		if (list_empty(idle) && rx->posted < KXS_WIRE_RESERVE)
			idle = &rx->idle_small;
		if (list_empty(idle))
			break;
		err = post(conn, list_first_entry(idle, struct buffer, node));
	}
	return err;
}

void kxs_rdma_rx_refill(struct kxs_rdma_conn *conn)
{
	struct kxs_rdma_rx *rx = conn->rx;
	int err;

	if (conn->link.state == KXS_LINK_DEAD)
		return;
	/* Records that wait may use up the room. */
	if (!kxs_link_room(&conn->link) || !list_empty(&rx->arrived))
		rx->target = KXS_WIRE_RESERVE;
	else
		rx->target = rx->grown ? KXS_LARGE_WINDOW : KXS_SMALL_WINDOW;
	err = post_up_to_target(conn);
	if (err)
		kxs_link_fail(&conn->link, KXS_CAUSE_SYSTEM, -err);
}

u32 kxs_rdma_rx_posted(const struct kxs_rdma_conn *conn)
{
	return READ_ONCE(conn->rx->posted);
}

u32 kxs_rdma_rx_peer_credits(const struct kxs_rdma_conn *conn)
{
	return conn->rx->posted - conn->rx->unannounced;
}

bool kxs_rdma_rx_has_credits(const struct kxs_rdma_conn *conn)
{
	return conn->rx->unannounced;
}

/* Are they worth a record of their own? Never after just one: that would echo for ever. */
bool kxs_rdma_rx_credits_due(const struct kxs_rdma_conn *conn)
{
	const struct kxs_rdma_rx *rx = conn->rx;
	u32 low = rx->target > KXS_WIRE_RESERVE ? (rx->target + KXS_WIRE_RESERVE) / 2 : 1;

	return rx->unannounced && kxs_rdma_rx_peer_credits(conn) <= low;
}

void kxs_rdma_rx_give_credits(struct kxs_rdma_conn *conn, struct kxs_wire_record *record)
{
	record->credits = cpu_to_le16(conn->rx->unannounced);
	record->buffer_size = cpu_to_le32(conn->rx->announce_size);
	conn->rx->unannounced = 0;
}

static enum kxs_memory use_of(u32 buffer_size)
{
	return buffer_size == KXS_LARGE_BUFFER ? KXS_MEMORY_WINDOWS : KXS_MEMORY_CONNECTIONS;
}

static bool buffer_alloc(struct kxs_rdma_conn *conn, struct buffer *buffer, u32 size)
{
	struct kxs_pool *pool = conn->link.sock->pool;
	/* An iWARP peer can leave holes in what it sends. */
	u8 *data = kxs_pool_alloc(pool, use_of(size), size, GFP_KERNEL | __GFP_ZERO);

	if (!data)
		return false;
	buffer->dma = ib_dma_map_single(conn->pd->device, data, size, DMA_FROM_DEVICE);
	if (ib_dma_mapping_error(conn->pd->device, buffer->dma)) {
		kxs_pool_free(pool, use_of(size), data, size);
		return false;
	}
	buffer->cqe.done = recv_done;
	buffer->data = data;
	buffer->size = size;
	return true;
}

static void buffer_free(struct kxs_rdma_conn *conn, struct buffer *buffer)
{
	if (!buffer->data)
		return;
	ib_dma_unmap_single(conn->pd->device, buffer->dma, buffer->size, DMA_FROM_DEVICE);
	kxs_pool_free(conn->link.sock->pool, use_of(buffer->size), buffer->data, buffer->size);
	buffer->data = NULL;
}

/* Adds the large buffers that are missing to @fresh. Returns true if there are all now. */
static bool grow(struct kxs_rdma_conn *conn, struct list_head *fresh)
{
	struct kxs_pool *pool = conn->link.sock->pool;
	struct kxs_rdma_rx *rx = conn->rx;
	int i;

	if (kxs_account_shortage(&pool->account, KXS_SHARE_WINDOWS, LARGE_BYTES) ||
	    atomic_long_read(&pool->bytes) + LARGE_BYTES > READ_ONCE(kxs_max_socket_bytes) / 2)
		return false;
	for (i = 0; i < KXS_LARGE_WINDOW; i++) {
		if (rx->large[i].data)
			continue;
		if (!buffer_alloc(conn, &rx->large[i], KXS_LARGE_BUFFER))
			return false;
		list_add(&rx->large[i].node, fresh);
	}
	return true;
}

/* A posted buffer cannot be taken back, so large ones go as later records use them. */
void kxs_rdma_rx_resize(struct kxs_rdma_conn *conn)
{
	struct kxs_socket *sock = conn->link.sock;
	struct kxs_rdma_rx *rx = conn->rx;
	struct buffer *buffer;
	LIST_HEAD(buffers);
	bool grown = READ_ONCE(rx->busy) && (READ_ONCE(rx->grown) || grow(conn, &buffers));

	kxs_socket_lock(sock);
	rx->grown = grown && rx->busy;
	if (rx->grown)
		list_splice_init(&buffers, &rx->idle_large);
	else
		list_splice_init(&rx->idle_large, &buffers);
	kxs_link_wake(&conn->link);
	kxs_socket_unlock(sock);
	list_for_each_entry(buffer, &buffers, node)
		buffer_free(conn, buffer);
}

void kxs_rdma_rx_tick(struct kxs_rdma_conn *conn)
{
	struct kxs_rdma_rx *rx = conn->rx;

	/* One that is busy but could not grow starts over, and so asks again. */
	if (!rx->busy || (rx->grown && time_before(jiffies, rx->last_busy + BUSY_FOR)))
		return;
	rx->busy = false;
	kxs_link_schedule(&conn->link);
}

/* Posts the first window, whose credits go in the offer. */
int kxs_rdma_rx_create(struct kxs_rdma_conn *conn)
{
	struct kxs_socket *sock = conn->link.sock;
	struct kxs_rdma_rx *rx;
	int err, i;

	rx = kxs_pool_alloc(sock->pool, KXS_MEMORY_CONNECTIONS, sizeof(*rx),
			    GFP_KERNEL | __GFP_ZERO);
	if (!rx)
		return -ENOMEM;
	conn->rx = rx;
	INIT_LIST_HEAD(&rx->idle_small);
	INIT_LIST_HEAD(&rx->idle_large);
	INIT_LIST_HEAD(&rx->arrived);
	for (i = 0; i < KXS_SMALL_WINDOW; i++) {
		if (!buffer_alloc(conn, &rx->small[i], KXS_SMALL_BUFFER))
			return -ENOMEM;
		list_add(&rx->small[i].node, &rx->idle_small);
	}
	kxs_socket_lock(sock);
	rx->target = KXS_SMALL_WINDOW;
	err = post_up_to_target(conn);
	rx->unannounced = 0;
	kxs_socket_unlock(sock);
	return err;
}

void kxs_rdma_rx_destroy(struct kxs_rdma_conn *conn)
{
	struct kxs_rdma_rx *rx = conn->rx;
	int i;

	if (!rx)
		return;
	for (i = 0; i < KXS_SMALL_WINDOW; i++)
		buffer_free(conn, &rx->small[i]);
	for (i = 0; i < KXS_LARGE_WINDOW; i++)
		buffer_free(conn, &rx->large[i]);
	kxs_pool_free(conn->link.sock->pool, KXS_MEMORY_CONNECTIONS, rx, sizeof(*rx));
}
