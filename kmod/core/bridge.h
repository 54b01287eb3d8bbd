/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Requests to the bridge, which the uapi calls orders. An endpoint that needs the bridge has one
 * request, and each new order replaces the one in it. So none can be lost for want of memory.
 */
#ifndef KXS_BRIDGE_H
#define KXS_BRIDGE_H

#include "uapi/kxs.h"

struct kxs_context;
struct kxs_endpoint;
struct kxs_link;

int kxs_bridge_request_create(struct kxs_endpoint *ep, u64 cookie);
void kxs_bridge_order(struct kxs_endpoint *ep, enum kxs_order_type type, u32 serial);
void kxs_bridge_request_end(struct kxs_endpoint *ep, bool announce);
struct kxs_endpoint *kxs_bridge_endpoint(struct kxs_context *context, u64 cookie);
struct kxs_link *kxs_bridge_answered(struct kxs_endpoint *ep, u32 serial,
				     const struct kxs_addr *addr);
bool kxs_bridge_has_orders(struct kxs_context *context);
int kxs_bridge_take_order(struct kxs_context *context, struct kxs_order *order);
int kxs_bridge_answer(struct kxs_context *context, struct kxs_answer_args *answer);
int kxs_bridge_candidate(struct kxs_context *context, struct kxs_candidate *candidate);
int kxs_bridge_verdict(struct kxs_context *context, struct kxs_verdict_args *verdict);
void kxs_bridge_free_orders(struct kxs_context *context);

#endif
