// SPDX-License-Identifier: GPL-2.0

#include <linux/slab.h>

#include "core/bridge.h"
#include "core/context.h"
#include "core/transport.h"

/* Also bounds those that only wait for a bridge to read that they are over. */
#define MAX_REQUESTS	65536

struct kxs_bridge_request {
	struct rb_node node;		/* while the endpoint lives */
	struct kxs_endpoint *ep;
	u64 cookie;
	struct list_head order;
	enum kxs_order_type type;
	u32 serial;
};

static int compare_cookie(const void *key, const struct rb_node *node)
{
	u64 a = *(const u64 *)key, b = rb_entry(node, struct kxs_bridge_request, node)->cookie;

	return (a > b) - (a < b);
}

static int compare_requests(struct rb_node *a, const struct rb_node *b)
{
	return compare_cookie(&rb_entry(a, struct kxs_bridge_request, node)->cookie, b);
}

int kxs_bridge_request_create(struct kxs_endpoint *ep, u64 cookie)
{
	struct kxs_bridge_request *request = kzalloc(sizeof(*request), GFP_KERNEL_ACCOUNT);
	struct kxs_context *context = ep->sock->context;
	int err = 0;

	if (!request)
		return -ENOMEM;
	request->ep = ep;
	request->cookie = cookie;
	INIT_LIST_HEAD(&request->order);

	mutex_lock(&context->mutex);
	if (context->nr_requests >= MAX_REQUESTS) {
		err = -EMFILE;
	} else if (!cookie || rb_find_add(&request->node, &context->requests, compare_requests)) {
		err = -EINVAL;
	} else {
		context->nr_requests++;
		ep->bridge_request = request;
	}
	mutex_unlock(&context->mutex);
	if (err)
		kfree(request);
	return err;
}

void kxs_bridge_order(struct kxs_endpoint *ep, enum kxs_order_type type, u32 serial)
{
	struct kxs_context *context = ep->sock->context;
	struct kxs_bridge_request *request = ep->bridge_request;

	spin_lock_bh(&context->lock);
	request->type = type;
	request->serial = serial;
	list_move_tail(&request->order, &context->orders);
	spin_unlock_bh(&context->lock);
	wake_up_interruptible_poll(&context->wait, EPOLLIN);
}

/* With @announce, the request lives on until the bridge has read that it is over. */
void kxs_bridge_request_end(struct kxs_endpoint *ep, bool announce)
{
	struct kxs_context *context = ep->sock->context;

	if (!ep->bridge_request)
		return;
	mutex_lock(&context->mutex);
	rb_erase(&ep->bridge_request->node, &context->requests);
	if (announce) {
		kxs_bridge_order(ep, KXS_ORDER_FORGET, 0);
	} else {
		context->nr_requests--;
		kfree(ep->bridge_request);
	}
	mutex_unlock(&context->mutex);
}

/* The caller holds context->mutex, which keeps the endpoint from being freed. */
struct kxs_endpoint *kxs_bridge_endpoint(struct kxs_context *context, u64 cookie)
{
	struct rb_node *node = rb_find(&cookie, &context->requests, compare_cookie);

	return node ? rb_entry(node, struct kxs_bridge_request, node)->ep : NULL;
}

bool kxs_bridge_has_orders(struct kxs_context *context)
{
	bool waits;

	spin_lock_bh(&context->lock);
	waits = !list_empty(&context->orders);
	spin_unlock_bh(&context->lock);
	return waits;
}

int kxs_bridge_take_order(struct kxs_context *context, struct kxs_order *order)
{
	struct kxs_bridge_request *request;

	spin_lock_bh(&context->lock);
	request = list_first_entry_or_null(&context->orders, struct kxs_bridge_request, order);
	if (request) {
		list_del_init(&request->order);
		order->cookie = request->cookie;
		order->type = request->type;
		order->serial = request->serial;
	}
	spin_unlock_bh(&context->lock);
	if (!request)
		return -EAGAIN;
	if (order->type == KXS_ORDER_FORGET) {
		mutex_lock(&context->mutex);
		context->nr_requests--;
		mutex_unlock(&context->mutex);
		kfree(request);
	}
	return 0;
}

/* Under the socket's lock: the link of the try @serial, if it still waits for its answer. */
struct kxs_link *kxs_bridge_answered(struct kxs_endpoint *ep, u32 serial,
				     const struct kxs_addr *addr)
{
	struct kxs_link *link = ep->dial;

	if (!link || link->peer.id != serial || link->answered)
		return NULL;
	if (addr->family) {
		ep->addr = *addr;
		link->peer.addr = *addr;
	}
	link->answered = true;
	link->timeout_cause = KXS_CAUSE_TIMEOUT;
	return link;
}

static int answer_try(struct kxs_endpoint *ep, void *args)
{
	const struct kxs_answer_args *answer = args;
	struct kxs_link *link;

	link = kxs_bridge_answered(ep, answer->serial, &answer->addr);
	if (!link)
		return -ESTALE;
	if (answer->cause)
		kxs_link_fail(link, answer->cause, answer->error);
	else
		link->transport->resolved(link);
	return 0;
}

static int nominate(struct kxs_endpoint *ep, void *args)
{
	return kxs_admission_nominate(ep, args);
}

static int pass_verdict(struct kxs_endpoint *ep, void *args)
{
	const struct kxs_verdict_args *verdict = args;

	return kxs_admission_verdict(ep, verdict->peer,
				     verdict->flags & KXS_PEER_ACCEPT ? NULL : &verdict->refusal);
}

/* Runs @action under the lock of the socket that has the endpoint. */
static int on_endpoint(struct kxs_context *context, u64 cookie,
		       int (*action)(struct kxs_endpoint *ep, void *args), void *args)
{
	struct kxs_endpoint *ep;
	int err = -ESTALE;

	mutex_lock(&context->mutex);
	ep = kxs_bridge_endpoint(context, cookie);
	if (ep) {
		kxs_socket_lock(ep->sock);
		err = action(ep, args);
		kxs_socket_unlock(ep->sock);
	}
	mutex_unlock(&context->mutex);
	return err;
}

int kxs_bridge_answer(struct kxs_context *context, struct kxs_answer_args *answer)
{
	return on_endpoint(context, answer->cookie, answer_try, answer);
}

int kxs_bridge_candidate(struct kxs_context *context, struct kxs_candidate *candidate)
{
	return on_endpoint(context, candidate->cookie, nominate, candidate);
}

int kxs_bridge_verdict(struct kxs_context *context, struct kxs_verdict_args *verdict)
{
	return on_endpoint(context, verdict->cookie, pass_verdict, verdict);
}

void kxs_bridge_free_orders(struct kxs_context *context)
{
	struct kxs_bridge_request *request, *next;

	list_for_each_entry_safe(request, next, &context->orders, order)
		kfree(request);
}
