// SPDX-License-Identifier: GPL-2.0
/*
 * What a session keeps until it is acknowledged: references to the spans that its link took, in a
 * ring. Nothing is copied or allocated, so a lack of memory cannot break the promise.
 */

#include "core/session.h"
#include "core/transport.h"

/* With full chunks, that is more than the largest window. */
#define SPANS		256
#define SPAN_COST	100

struct kxs_kept_span {
	struct kxs_chunk *chunk;
	u64 at : 30;		/* in the chunk */
	u64 len : 21;		/* a slice is the longest */
	u64 messages : 13;	/* that end in it: see KXS_SPAN_MESSAGES */
};

/* It is allocated without sleeping. */
static_assert(SPANS * sizeof(struct kxs_kept_span) <= SZ_4K);

static struct kxs_kept_span *span_at(const struct kxs_kept *kept, u32 index)
{
	return &kept->spans[index % SPANS];
}

int kxs_kept_create(struct kxs_session *session)
{
	session->kept.spans = kxs_pool_alloc(session->pipe->sock->pool, KXS_MEMORY_SOCKETS,
					     SPANS * sizeof(struct kxs_kept_span), GFP_ATOMIC);
	return session->kept.spans ? 0 : -ENOMEM;
}

/* Lets go of the first @bytes. Returns how many messages are known to have ended in those. */
static u32 release(struct kxs_session *session, size_t bytes)
{
	struct kxs_kept *kept = &session->kept;
	u32 messages = 0;

	kept->offset += bytes;
	session->pipe->tx_kept -= bytes;
	while (bytes) {
		struct kxs_kept_span *span = span_at(kept, kept->first);
		u32 len = min_t(size_t, bytes, span->len);

		bytes -= len;
		span->at += len;
		span->len -= len;
		/* It has been sent again in part, and the acknowledgment is for some of that. */
		if (kept->first == kept->resend)
			kept->resent -= min(kept->resent, len);
		if (span->len)
			break;
		kxs_spend(session->pipe->sock, SPAN_COST);
		kxs_chunk_put(span->chunk);
		messages += span->messages;
		kept->resend += kept->first == kept->resend;
		kept->first++;
	}
	return messages;
}

void kxs_kept_drop(struct kxs_session *session)
{
	release(session, session->pipe->tx_kept);
}

void kxs_kept_destroy(struct kxs_session *session)
{
	kxs_kept_drop(session);
	kxs_pool_free(session->pipe->sock->pool, KXS_MEMORY_SOCKETS, session->kept.spans,
		      SPANS * sizeof(struct kxs_kept_span));
}

bool kxs_kept_full(const struct kxs_session *session)
{
	return session->kept.end - session->kept.first == SPANS;
}

void kxs_kept_add(struct kxs_session *session, const struct kxs_span *span, u32 messages)
{
	struct kxs_kept *kept = &session->kept;

	refcount_inc(&span->chunk->refs);
	*span_at(kept, kept->end) = (struct kxs_kept_span){
		span->chunk, span->data - span->chunk->start, span->len, messages,
	};
	kept->resend = ++kept->end;
	session->pipe->tx_kept += span->len;
}

/* What is to be sent again next. It takes no reference. */
void kxs_kept_peek(const struct kxs_session *session, struct kxs_span *span)
{
	const struct kxs_kept *kept = &session->kept;
	const struct kxs_kept_span *next = span_at(kept, kept->resend);

	*span = (struct kxs_span){
		.chunk = next->chunk,
		.data = next->chunk->start + next->at + kept->resent,
		.len = next->len - kept->resent,
	};
}

void kxs_kept_resend(struct kxs_session *session, u32 max_len, struct kxs_span *span)
{
	struct kxs_kept *kept = &session->kept;

	kxs_kept_peek(session, span);
	refcount_inc(&span->chunk->refs);
	if (span->len > max_len) {
		span->len = max_len;
		kept->resent += max_len;
	} else {
		kept->resend++;
		kept->resent = 0;
	}
}

struct kxs_chunk *kxs_kept_find_loan(const struct kxs_session *session)
{
	const struct kxs_kept *kept = &session->kept;
	u32 i;

	for (i = kept->first; i != kept->end; i++)
		if (kxs_chunk_is_overdue(span_at(kept, i)->chunk))
			return span_at(kept, i)->chunk;
	return NULL;
}

void kxs_kept_move(struct kxs_session *session, struct kxs_chunk *loan, struct kxs_chunk *copy)
{
	const struct kxs_kept *kept = &session->kept;
	u32 i;

	for (i = kept->first; i != kept->end; i++) {
		if (span_at(kept, i)->chunk != loan)
			continue;
		span_at(kept, i)->chunk = copy;
		refcount_inc(&copy->refs);
		kxs_chunk_put(loan);
	}
}

bool kxs_kept_covers(const struct kxs_session *session, u64 offset)
{
	return IS_ALIGNED(offset, 4) && offset - session->kept.offset <= session->pipe->tx_kept;
}

/* The peer has the stream up to @offset, and needs the rest again. */
void kxs_kept_rewind(struct kxs_session *session, u64 offset)
{
	session->confirmed += release(session, offset - session->kept.offset);
	session->kept.resend = session->kept.first;
	session->kept.resent = 0;
}

void kxs_link_acknowledge(struct kxs_link *link, u32 bytes)
{
	struct kxs_pipe *pipe = link->pipe;

	kxs_socket_assert_locked(link->sock);
	/* Otherwise nothing is kept any more, and the peer's receipt counts. */
	if (!link->output || !pipe->session)
		return;
	kxs_link_confirm(link, link->confirmed + release(pipe->session, bytes));
	kxs_pipe_update_writable(pipe);
}

bool kxs_link_wants_ack(const struct kxs_link *link)
{
	const struct kxs_pipe *pipe = link->pipe;

	if (!link->output || !pipe->tx_kept)
		return false;
	return kxs_kept_full(pipe->session) ||
	       (!pipe->tx.len && (kxs_link_closing(link) || pipe->tx_kept > pipe->tx_limit / 2));
}
