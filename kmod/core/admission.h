/* SPDX-License-Identifier: GPL-2.0 */
/* Who may connect, and what the others are told. All of these need the socket's lock. */
#ifndef KXS_ADMISSION_H
#define KXS_ADMISSION_H

#include "core/socket.h"

struct kxs_endpoint;
struct kxs_link;

/* What is known of a dialler before it is admitted. */
struct kxs_request {
	struct kxs_addr addr;
	bool anonymous;		/* only its address is known, and no refusal can reach it */
	bool any_type;		/* ZeroMQ checks no types on inproc:// */
	u8 type;
	struct kxs_token token;
	u8 key[KXS_KEY_BYTES];	/* that it has proved */
	bool has_sessions;
	bool resumes;		/* its session has begun, as far as it knows */
	u64 handle;		/* of that session */
	enum kxs_cause fault;	/* what the transport found wrong with it */
	struct kxs_reason advice;	/* what it must change, if it passes all else */
};

/*
 * Starts @link, which may be NULL for want of memory, and takes over the caller's
 * reference; or returns false, and in @refusal what to tell the dialler.
 */
bool kxs_admit(struct kxs_endpoint *ep, struct kxs_link *link, const struct kxs_request *request,
	       struct kxs_reason *refusal);

/* The same in two steps, with a handshake between them. The second ends a link that it refuses. */
bool kxs_admit_to_greet(struct kxs_endpoint *ep, struct kxs_link *link, const struct kxs_addr *addr,
			struct kxs_reason *refusal);
void kxs_admit_greeted(struct kxs_link *link, const struct kxs_request *request);
/* And for a sealed link. @request is first the unproven offer, and must then outlast the link. */
bool kxs_admit_to_prove(struct kxs_endpoint *ep, struct kxs_link *link,
			const struct kxs_request *request, struct kxs_reason *refusal);
void kxs_admit_proved(struct kxs_link *link, const struct kxs_request *request);
int kxs_admission_nominate(struct kxs_endpoint *ep, struct kxs_candidate *candidate);
int kxs_admission_verdict(struct kxs_endpoint *ep, u32 peer, const struct kxs_refusal *refusal);

bool kxs_socket_full(const struct kxs_socket *sock, enum kxs_cause *cause);
bool kxs_socket_unread_excess(const struct kxs_socket *sock, struct kxs_reason *refusal);
void kxs_reason_from(struct kxs_reason *reason, enum kxs_cause cause,
		     const struct kxs_refusal *refusal);
bool kxs_refuse_for_memory(struct kxs_reason *refusal, const char *limit);
int kxs_admission_decide(struct kxs_socket *sock, u32 peer, const struct kxs_refusal *refusal);
int kxs_admission_drop(struct kxs_socket *sock, u32 peer, const struct kxs_refusal *refusal);

static inline bool kxs_refusal_is_valid(const struct kxs_refusal *refusal)
{
	return !refusal->reserved && refusal->data_len <= KXS_REFUSAL_MAX;
}

void kxs_admission_note_refusal(struct kxs_endpoint *ep, const struct kxs_peer *peer,
				const struct kxs_reason *reason);

#endif
