/* SPDX-License-Identifier: GPL-2.0 */
/* The options of a socket, and those that each of its endpoints copies. */
#ifndef KXS_OPTION_H
#define KXS_OPTION_H

#include "core/keys.h"
#include "uapi/kxs.h"

struct kxs_socket;

struct kxs_identity {
	u8 len;
	u8 bytes[KXS_IDENTITY_MAX];
};

/* The bytes past @len are zero. */
struct kxs_token {
	u8 len;
	u8 bytes[KXS_TOKEN_MAX];
};

struct kxs_ranges {
	unsigned int count;
	struct kxs_range *list;
};

/* The options that a bind or a connect copies. */
struct kxs_endpoint_options {
	int sndhwm, rcvhwm, sndbytes, rcvbytes;
	int reconnect_ivl, reconnect_ivl_max, connect_timeout;
	int heartbeat_ivl, heartbeat_timeout;
	int backlog, protocol, tos;
	int handshake_timeout, redial, immediate, conflate, probe;
	int session_timeout, reroute, zero_copy;
	u64 maxmsgsize;
	struct kxs_identity identity;
	struct kxs_identity peer_identity;	/* for one connect only */
	struct kxs_token token;
	struct kxs_keys keys;
};

struct kxs_options {
	int linger, rcvtimeo, sndtimeo, survey_timeout, filter;
	int burst_us, busy_poll_us, event_queue, req_reset;
	int max_peers, drain, quiesce, ask, ask_timeout, gap_events;
	int zeromq, any_identity, handover, req_relaxed, req_correlate, verbose, manual, invert;
	int no_drop;			/* KXS_MANDATORY or KXS_XPUB_NODROP */
	struct kxs_endpoint_options endpoint;
	/* Only kept for the bridge. */
	int rate, recovery_ivl, multicast_hops, sndbuf, rcvbuf, ipv4only, keepalive, zmtp;
	u64 affinity;

	struct kxs_token required_token;
	bool refusing;
	struct kxs_refusal refusal;
	struct kxs_ranges allowed, bind_allowed;
	struct kxs_key_list allowed_keys;
};

void kxs_options_init(struct kxs_options *options);

/* In place of @ranges, whose list is for kfree(). It never sleeps. */
int kxs_ranges_copy(struct kxs_ranges *ranges, const struct kxs_range *list, unsigned int count);
/* These take the socket's lock. Getting returns the value's length. */
int kxs_option_set(struct kxs_socket *sock, u32 name, const void *value, u32 len);
int kxs_option_get(struct kxs_socket *sock, u32 name, void *value, u32 room);

#endif
