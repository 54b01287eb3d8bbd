// SPDX-License-Identifier: GPL-2.0
/*
 * Receiving. A record goes to the pipe as it arrives, whatever the room there;
 * what holds a peer back is that its buffer is not posted again.
 */

#include "transport/rdma/seal.h"
#include "transport/rdma/slice.h"

/* An acknowledgment waits this long for a record that could carry it. */
#define ACK_DELAY	msecs_to_jiffies(20)

/* A dialler with keys could not act on the accept, which was unproven when it came. */
static bool suits_listener(struct kxs_rdma_conn *conn)
{
	struct kxs_link *link = &conn->link;
	const struct kxs_offer accept = { .type = link->peer.type, .features = conn->features };
	struct kxs_reason reason = {};

	kxs_rdma_check_accept(link, &accept, &reason);
	if (reason.cause)
		kxs_link_leave(link, &reason);
	return !reason.cause;
}

void kxs_rdma_take_hello(struct kxs_rdma_conn *conn, const u8 *body, u32 len)
{
	u32 skip = conn->link.has_sessions ? sizeof(struct kxs_wire_session) : 0;
	struct kxs_identity identity = { .len = len - skip };
	struct kxs_hello hello = {};

	if (conn->seal && !conn->link.incoming && !suits_listener(conn))
		return;
	if (skip)
		kxs_wire_read_session(body, &hello);
	conn->stands_by = hello.standby;
	memcpy(identity.bytes, body + skip, identity.len);
	kxs_link_up(&conn->link, &identity, skip ? &hello : NULL);
}

static void take_note(struct kxs_rdma_conn *conn, const struct kxs_span *body)
{
	struct kxs_note note;

	kxs_wire_read_note(body->data, &note);
	if (!conn->has_gap)
		kxs_link_take_note(&conn->link, &note);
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

static void take_control(struct kxs_rdma_conn *conn, const struct kxs_rdma_buffer *buffer)
{
	struct kxs_span body = {
		.data = buffer->chunks[0]->start + buffer->at,
		.len = buffer->len - buffer->at,
	};

	if (buffer->type == KXS_RECORD_HELLO || buffer->type == KXS_RECORD_SESSION)
		kxs_rdma_take_hello(conn, body.data, body.len);
	else if (buffer->type == KXS_RECORD_NOTE)
		take_note(conn, &body);
	else if (buffer->type == KXS_RECORD_FIN)
		take_fin(conn, &body, false);
	else if (!take_receipt(conn, &body))
		return;
	else if (buffer->type == KXS_RECORD_LAST)
		take_fin(conn, &body, true);
	else
		kxs_link_peer_closed(&conn->link);
}

/* Only what the pipe has kept is acknowledged. */
static void owe_ack(struct kxs_rdma_conn *conn)
{
	struct kxs_link *link = &conn->link;

	if (link->state == KXS_LINK_UP && !link->discards && conn->taken++ == conn->acked)
		timer_reduce(&link->timer, jiffies + ACK_DELAY);
}

/* Delivers the record up to @end. Returns false if the rest must wait for memory. */
static __always_inline bool take_stream(struct kxs_rdma_conn *conn, struct kxs_rdma_buffer *buffer,
					u32 end)
{
	struct kxs_link *link = &conn->link;
	u32 size = buffer->chunks[0]->size;

	while (buffer->at < end) {
		struct kxs_chunk **place = &buffer->chunks[buffer->at / size];
		u32 offset = buffer->at % size, len = min(end - buffer->at, size - offset);
		struct kxs_span span = { .data = (*place)->start + offset, .len = len };

		/* Copies lie packed, and that is what a reservation counts on. */
		if (kxs_worth_keeping(len, size) && !READ_ONCE(link->sock->pool->input_tight))
			span.chunk = kxs_rdma_swap_chunk(conn, place);
		kxs_link_deliver(link, &span);
		if (span.chunk)
			kxs_chunk_put(span.chunk);
		buffer->at += len - span.len;
		if (span.len)
			return false;
	}
	return true;
}

static bool take_data(struct kxs_rdma_conn *conn, struct kxs_rdma_buffer *buffer)
{
	if (unlikely(conn->has_gap))
		return true;
	if (!take_stream(conn, buffer, buffer->len))
		return false;
	if (conn->link.has_sessions)
		owe_ack(conn);
	return true;
}

/* Once the connection has ended, a goodbye behind a missing slice still tells why. */
static noinline bool take_slice(struct kxs_rdma_conn *conn, struct kxs_rdma_buffer *buffer)
{
	conn->has_gap |= conn->drained && kxs_rdma_is_fetching(conn);
	if (conn->has_gap)
		return true;
	if (!take_stream(conn, buffer, buffer->len - sizeof(struct kxs_wire_slice)) ||
	    !kxs_rdma_deliver_slice(conn))
		return false;
	if (conn->link.has_sessions)
		owe_ack(conn);
	return true;
}

/* Records have arrived and wait. Is that for anything but a read? */
bool kxs_rdma_rx_is_stuck(const struct kxs_rdma_conn *conn)
{
	const struct kxs_rdma_buffer *first = list_first_entry(&conn->window->arrived,
							       struct kxs_rdma_buffer, node);

	return first->type != KXS_RECORD_SLICE || !kxs_rdma_is_fetching(conn);
}

/* Returns false if the budget ran out first. */
bool kxs_rdma_rx_process(struct kxs_rdma_conn *conn)
{
	struct list_head *arrived = &conn->window->arrived;
	struct kxs_rdma_buffer *buffer;

	while ((buffer = list_first_entry_or_null(arrived, struct kxs_rdma_buffer, node))) {
		if (!kxs_may_work(conn->link.sock))
			return false;
		if (likely(buffer->type == KXS_RECORD_DATA)) {
			if (!take_data(conn, buffer))
				break;
		} else if (buffer->type != KXS_RECORD_SLICE) {
			take_control(conn, buffer);
		} else if (!take_slice(conn, buffer)) {
			break;
		}
		kxs_rdma_buffer_recycle(conn, buffer);
	}
	return true;
}

static bool is_in_turn(struct kxs_rdma_conn *conn, enum kxs_record_type type, bool first)
{
	bool greets = first || conn->stands_by;

	if (likely(type == KXS_RECORD_DATA && conn->link.state == KXS_LINK_UP))
		return !greets;
	/* The greeting in its handshake waits for its admission, and it must too. */
	if (unlikely(conn->link.state < KXS_LINK_STANDBY) && conn->seal && conn->link.incoming)
		return false;

	switch (type) {
	case KXS_RECORD_HELLO:
		return first && !(conn->features & KXS_WIRE_SESSIONS);
	case KXS_RECORD_SESSION:
		conn->stands_by = false;
		return greets && (conn->features & KXS_WIRE_SESSIONS);
	case KXS_RECORD_FIN:
	case KXS_RECORD_LAST:
		return true;
	case KXS_RECORD_NOTE:
		return !greets && (conn->features & KXS_WIRE_NOTES);
	case KXS_RECORD_CREDIT:
	case KXS_RECORD_PING:
		return !first;
	case KXS_RECORD_HANDSHAKE:
		return false;
	case KXS_RECORD_DATA:
	case KXS_RECORD_CLOSING:
		return !greets;
	default:
		return !greets && (conn->features & KXS_WIRE_SLICES);
	}
}

/* Acts on all that cannot wait its turn. Returns false if the peer broke the rules. */
static bool take_header(struct kxs_rdma_conn *conn, struct kxs_rdma_buffer *buffer, u32 len)
{
	struct kxs_record record;
	bool first = !conn->got_first;

	conn->got_first = true;
	conn->last_heard = jiffies;
	conn->probing = false;
	if (len > buffer->size)
		return false;
	buffer->len = len;
	kxs_rdma_buffer_sync(conn, buffer, true);
	if (!kxs_wire_read_record(buffer->chunks[0]->start, len, &record))
		return false;
	if (!is_in_turn(conn, record.type, first) ||
	    (conn->link.has_sessions && !kxs_rdma_take_ack(conn, record.acked)))
		return false;
	buffer->type = record.type;
	buffer->at = sizeof(struct kxs_wire_record);
	conn->answer_due |= record.type == KXS_RECORD_PING;
	kxs_rdma_window_note(conn, buffer);
	return kxs_rdma_add_credits(conn, record.credits, record.buffer_size);
}

/* DATA may not use the reserve, or a stopped reader's queue could grow without end. */
static bool within_credits(const struct kxs_rdma_buffer *buffer, u32 credits)
{
	bool has_stream = buffer->type == KXS_RECORD_DATA || buffer->type == KXS_RECORD_SLICE;

	return credits > (has_stream ? KXS_WIRE_RESERVE : 0);
}

/* A read starts, and a key ends, whatever is queued before. False if the peer broke the rules. */
static noinline bool take_at_once(struct kxs_rdma_conn *conn, const struct kxs_rdma_buffer *buffer,
				  const struct ib_wc *wc)
{
	const u8 *body = buffer->chunks[0]->start + buffer->at;
	u32 count = le32_to_cpup((const __le32 *)body);
	struct kxs_slice slice;

	if (buffer->type == KXS_RECORD_SLICE)
		return kxs_wire_read_slice(body, buffer->len - buffer->at, &slice) &&
		       kxs_rdma_take_slice(conn, &slice);
	if (buffer->type == KXS_RECORD_WANT)
		return kxs_rdma_take_want(conn, count);
	if (buffer->type == KXS_RECORD_GRANT)
		return kxs_rdma_take_grant(conn, count);
	if (!kxs_rdma_take_fetched(conn, count, wc))
		return false;
	kxs_rdma_confirm(conn);
	return true;
}

static bool take_record(struct kxs_rdma_conn *conn, struct kxs_rdma_buffer *buffer,
			const struct ib_wc *wc, u32 credits)
{
	return take_header(conn, buffer, wc->byte_len) && within_credits(buffer, credits) &&
	       (likely(buffer->type < KXS_RECORD_SLICE) || take_at_once(conn, buffer, wc));
}

/* It waits in order with the stream. */
static bool is_queued(enum kxs_record_type type)
{
	return !(BIT(type) & (BIT(KXS_RECORD_CREDIT) | BIT(KXS_RECORD_PING) | BIT(KXS_RECORD_WANT) |
			      BIT(KXS_RECORD_GRANT) | BIT(KXS_RECORD_FETCHED)));
}

static noinline void take_unsound(struct kxs_rdma_conn *conn, struct kxs_rdma_buffer *buffer,
				  u32 len, u32 credits)
{
	buffer->len = 0;
	if (buffer->seal == KXS_RECORD_FORGED) {
		kxs_link_fail(&conn->link, KXS_CAUSE_TAMPERED, 0);
		return;
	}
	buffer->len = min(len, buffer->size);
	kxs_rdma_buffer_sync(conn, buffer, true);
	if (!credits || !kxs_rdma_handshake_take(conn, buffer->chunks[0]->start, buffer->len))
		kxs_link_fail(&conn->link, KXS_CAUSE_PROTOCOL, 0);
}

void kxs_rdma_recv_done(struct ib_cq *cq, struct ib_wc *wc)
{
	struct kxs_rdma_buffer *buffer = container_of(wc->wr_cqe, struct kxs_rdma_buffer, cqe);
	struct kxs_rdma_conn *conn = cq->cq_context;
	struct kxs_rdma_window *window = conn->window;
	u32 credits = kxs_rdma_peer_credits(window);
	struct kxs_link *link = &conn->link;
	bool keep = false;

	window->nr_posted--;
	window->unannounced = min(window->unannounced, window->nr_posted);
	if (unlikely(wc->status != IB_WC_SUCCESS)) {
		kxs_rdma_completion_failed(conn, wc->status);
		if (!window->nr_posted)
			complete(&conn->flushed);
	} else {
		if (unlikely(conn->phase != KXS_RDMA_ESTABLISHED))
			kxs_rdma_record_came_early(conn);
		if (unlikely(buffer->seal))
			take_unsound(conn, buffer, wc->byte_len, credits);
		else if (take_record(conn, buffer, wc, credits))
			keep = is_queued(buffer->type);
		else
			kxs_link_reject(link, KXS_CAUSE_PROTOCOL);
	}
	if (keep)
		list_move_tail(&buffer->node, &window->arrived);
	else
		kxs_rdma_buffer_recycle(conn, buffer);
	kxs_link_wake(link);
}
