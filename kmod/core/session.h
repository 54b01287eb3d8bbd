/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A session: a pipe's two streams, counted in bytes, so that another link can take them up where
 * a broken one left off. It belongs to its pipe, and ends when the pattern is told that the peer
 * has gone. All of these need the socket's lock, but for the timer.
 */
#ifndef KXS_SESSION_H
#define KXS_SESSION_H

#include "core/note.h"
#include "core/pipe.h"

/* The most that may end in one kept span. */
#define KXS_SPAN_MESSAGES	8191U

struct kxs_kept_span;

/* What was sent and is not acknowledged. The counters are of spans, and run freely. */
struct kxs_kept {
	struct kxs_kept_span *spans;
	u32 first;
	u32 resend;		/* the next to send again; @end if there is none */
	u32 end;
	u32 resent;		/* bytes of that one */
	u64 offset;		/* of the first byte, in the stream */
};

struct kxs_session {
	struct kxs_pipe *pipe;
	struct kxs_session_key key;
	struct rb_node node;		/* at the listener */
	struct list_head standbys;	/* links, and a dialler's tries at them */
	struct kxs_kept kept;
	u64 received_before;		/* the pipe's count of bytes as it began */

	/* While it is suspended; the rest is as its last link had it. */
	struct list_head suspended_node;
	unsigned long deadline;
	unsigned long taken, confirmed, received;
	u32 in_doubt, unread;
	bool peer_closed, deaf;
};

/* session.c */
void kxs_session_timer(struct timer_list *timer);
struct kxs_session *kxs_session_find(const struct kxs_socket *sock, u64 handle);
void kxs_session_choose_key(struct kxs_endpoint *ep);
int kxs_session_create(struct kxs_pipe *pipe, const struct kxs_hello *hello);
void kxs_session_destroy(struct kxs_pipe *pipe);
bool kxs_session_outlasts(const struct kxs_link *link);
void kxs_session_suspend(struct kxs_link *link);
bool kxs_session_greet(struct kxs_link *link, const struct kxs_hello *hello);
void kxs_session_end(struct kxs_pipe *pipe, const struct kxs_reason *reason);
void kxs_session_note_refusal(struct kxs_pipe *pipe, const struct kxs_reason *reason);
bool kxs_session_displace(struct kxs_socket *sock);
void kxs_session_make_way(struct kxs_link *link, const struct kxs_identity *identity);

/* resend.c */
int kxs_kept_create(struct kxs_session *session);
void kxs_kept_destroy(struct kxs_session *session);
void kxs_kept_drop(struct kxs_session *session);
bool kxs_kept_full(const struct kxs_session *session);
void kxs_kept_add(struct kxs_session *session, const struct kxs_span *span, u32 messages);
void kxs_kept_peek(const struct kxs_session *session, struct kxs_span *span);
void kxs_kept_resend(struct kxs_session *session, u32 max_len, struct kxs_span *span);
struct kxs_chunk *kxs_kept_find_loan(const struct kxs_session *session);
void kxs_kept_move(struct kxs_session *session, struct kxs_chunk *loan, struct kxs_chunk *copy);
bool kxs_kept_covers(const struct kxs_session *session, u64 offset);
void kxs_kept_rewind(struct kxs_session *session, u64 offset);

static inline bool kxs_session_resending(const struct kxs_session *session)
{
	return session->kept.resend != session->kept.end;
}

#endif
