/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A link: one connection, or one try at one. While it is up it is joined to a pipe.
 *
 * It is torn down by its own work, which alone does what may sleep for it. A transport may hold
 * a reference for longer; the link is then DEAD. transport.h has what a transport may call.
 */
#ifndef KXS_LINK_H
#define KXS_LINK_H

#include "core/queue.h"
#include "core/socket.h"

struct kxs_endpoint;
struct kxs_rail;
struct kxs_request;
struct kxs_transport;

enum kxs_link_role {
	KXS_ROLE_NEW,		/* brings a new peer */
	KXS_ROLE_RESUME,	/* names a session */
	KXS_ROLE_STANDBY,	/* names one that another link carries */
};

/* The start of a transport's own struct. */
struct kxs_link {
	struct kxs_socket *sock;
	const struct kxs_transport *transport;
	struct kxs_pipe *pipe;
	const struct kxs_queue *output;	/* the pipe's, while it is up and its peer takes more */
	enum kxs_link_state state;
	enum kxs_link_role role;
	bool incoming;
	bool sealed;			/* it is connected before its peer is judged */
	bool stranger;			/* it counts in socket->strangers */
	bool nominated;			/* the bridge knows of @candidate */
	bool has_sessions;		/* both sides have asked for them */
	bool has_notes;			/* it carries notes, in order with its output */
	bool note_due;			/* perhaps */
	bool gated;			/* not all of its output may be taken as it is */
	bool stop_due;			/* its quiesced peer waits to hear that all is sent */
	bool stood_by;
	s8 told_intake;			/* -1: not known */
	bool answered;			/* it does not wait for the bridge */
	bool reported;			/* its end has been acted on */
	bool blocked;			/* its work must not run: see kxs_link_block() */
	bool dropped;			/* by the program; its output lingers */
	bool vacated;			/* dropped, or its peer takes no more */
	bool discards;			/* input has been thrown away, or will be */
	bool plain_stream;		/* it cannot refuse, and ends only after all its input */
	bool greets;			/* the bridge runs a handshake before it starts */
	bool deaf;			/* the program wants no more of its input */
	bool announces;			/* its peer says when it closes, whatever is queued */
	bool unsettled;			/* it counts in socket->unsettled_links */
	bool settled;			/* what is in doubt has been counted */
	bool reporting;			/* inquire() leads to idle_reports */
	u8 idle_reports;		/* in a row that found no input waiting */
	u8 challenges;			/* times it has waited for a holder to prove alive */
	/* In messages: given to the transport; known to have arrived; queued as input. */
	unsigned long taken, confirmed, received;
	u32 in_doubt;			/* once it has settled */
	u32 unread, told_unread;	/* of those received, when the socket closed */
	u32 peer_unread;
	u64 handle;			/* of the session that it names */
	struct list_head standby_node;	/* in that session's list */
	const struct kxs_request *candidate;	/* while it waits for the bridge's verdict */
	struct kxs_rail *rail;
	struct kxs_addr source;
	s32 tag;			/* the bridge's */
	u32 unacked_bytes;
	u32 window_bytes;		/* that the bridge has added */
	u32 buffer_bytes;		/* of input that may wait whatever the marks */
	unsigned long up_since;
	unsigned long linger_until;	/* once dropped */
	unsigned long challenged_until;
	struct list_head woken;
	struct kxs_endpoint *ep;
	struct list_head node;
	struct kxs_peer peer;
	enum kxs_cause timeout_cause;	/* what it means if the deadline passes now */
	struct kref refs;
	struct work_struct work;
	struct timer_list timer;
	struct kxs_reason reason;	/* of its end */
};

/* For the core. All of these need the socket's lock. */
bool kxs_link_start(struct kxs_link *link, enum kxs_link_state state, struct kxs_reason *refusal);
void kxs_link_ask(struct kxs_link *link);
void kxs_link_admit(struct kxs_link *link);
bool kxs_link_has_fallback(const struct kxs_link *link);
void kxs_link_report_end(struct kxs_link *link);
void kxs_link_report_break(struct kxs_link *link);
void kxs_link_stand_by(struct kxs_link *link);
void kxs_link_take_over(struct kxs_link *link);
void kxs_link_join(struct kxs_link *link, struct kxs_pipe *pipe);
void kxs_link_await_settling(struct kxs_link *link);
void kxs_link_drop(struct kxs_link *link, const struct kxs_reason *reason);
struct kxs_link *kxs_challenge_holder(struct kxs_socket *sock, const struct kxs_identity *identity);
bool kxs_link_await_holder(struct kxs_link *link, struct kxs_link *holder);
bool kxs_link_challenged(const struct kxs_link *link);

static inline bool kxs_link_ignores_input(const struct kxs_link *link)
{
	return link->sock->closed || link->dropped || link->deaf;
}

#endif
