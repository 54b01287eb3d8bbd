/* SPDX-License-Identifier: GPL-2.0 */
/* The patterns, and the pieces that they share. */
#ifndef KXS_PATTERNS_H
#define KXS_PATTERNS_H

#include "core/pattern.h"

extern const struct kxs_pattern kxs_pair_pattern;
extern const struct kxs_pattern kxs_push_pattern, kxs_pull_pattern;
extern const struct kxs_pattern kxs_pub_pattern, kxs_xpub_pattern;
extern const struct kxs_pattern kxs_sub_pattern, kxs_xsub_pattern;
extern const struct kxs_pattern kxs_req_pattern, kxs_xreq_pattern;
extern const struct kxs_pattern kxs_rep_pattern, kxs_xrep_pattern;
extern const struct kxs_pattern kxs_surveyor_pattern, kxs_xsurveyor_pattern;
extern const struct kxs_pattern kxs_respondent_pattern, kxs_xrespondent_pattern;

#define KXS_PATTERN_RINGS	(KXS_PATTERN_TX_RING | KXS_PATTERN_RX_RING)
#define KXS_PATTERN_TO_MANY	(KXS_PATTERN_FANS_OUT | KXS_PATTERN_DROPS)

/* share.c: how messages are shared among pipes. */

/* Fair queuing: the pipe whose turn it is to be read, or NULL. */
static inline struct kxs_pipe *kxs_fair_next(struct kxs_socket *sock)
{
	return list_first_entry_or_null(&sock->readable, struct kxs_pipe, readable);
}

int kxs_fair_peek(struct kxs_socket *sock, struct kxs_delivery *delivery);

/* For a peek() that discards: is there another message, and budget to look at it? */
static inline bool kxs_fair_look(struct kxs_socket *sock, struct kxs_delivery *delivery)
{
	return !kxs_fair_peek(sock, delivery) && kxs_work_or_defer(sock);
}

/* Load balancing: the pipe with room whose turn it is, or NULL. */
static inline struct kxs_pipe *kxs_balance_next(struct kxs_socket *sock)
{
	return list_first_entry_or_null(&sock->writable, struct kxs_pipe, writable);
}

int kxs_balance_room(struct kxs_socket *sock, int enough);
int kxs_balance_send_in(struct kxs_pipe *pipe, const u8 *envelope, size_t envelope_len,
			struct kxs_msg *msg);
int kxs_balance_send(struct kxs_socket *sock, struct kxs_msg *msg);
struct kxs_pipe *kxs_balance_sole_pipe(struct kxs_socket *sock);

/* For patterns that never block, but drop for a full peer. */
int kxs_dropping_room(struct kxs_socket *sock, int enough);
int kxs_send_or_drop(struct kxs_socket *sock, struct kxs_pipe *pipe, const u8 *envelope,
		     size_t envelope_len, struct kxs_msg *msg);

/* reply.c: the half of REP and RESPONDENT that answers whoever asked. */

struct kxs_replier {
	bool replying;
	struct kxs_pipe *asker;		/* NULL once it has gone */
	u32 envelope_len;
	u8 *envelope;
};

/* Is the part with @header the last of an envelope, given the one that follows? */
typedef bool kxs_envelope_end_fn(u32 header, u32 next_header);

int kxs_replier_init(struct kxs_socket *sock);
void kxs_replier_destroy(struct kxs_socket *sock);
void kxs_replier_down(struct kxs_pipe *pipe);
int kxs_replier_room(struct kxs_socket *sock, int enough);
int kxs_replier_send(struct kxs_socket *sock, struct kxs_msg *msg);
int kxs_replier_peek(struct kxs_socket *sock, struct kxs_delivery *delivery,
		     kxs_envelope_end_fn *ends);
void kxs_replier_take(struct kxs_socket *sock, const struct kxs_delivery *delivery);

/* route.c: the half of XREP and XRESPONDENT that finds a peer by its identity. */

struct kxs_router {
	struct rb_root routes;
};

struct kxs_route {
	struct rb_node node;
	struct kxs_pipe *pipe;		/* NULL while it is not listed */
	bool generated;			/* its peer gave no name */
	struct kxs_identity name;
};

void kxs_route_number(struct kxs_pipe *pipe, bool zero_first);
void kxs_route_add(struct kxs_pipe *pipe);
enum kxs_cause kxs_route_up(struct kxs_pipe *pipe);
struct kxs_pipe *kxs_route_holder(struct kxs_socket *sock, const struct kxs_identity *identity);
void kxs_route_forget(struct kxs_pipe *pipe);
int kxs_route_check(struct kxs_socket *sock, const struct kxs_msg *msg);
int kxs_route_send(struct kxs_socket *sock, struct kxs_msg *msg);
int kxs_route_peek(struct kxs_socket *sock, struct kxs_delivery *delivery);

#endif
