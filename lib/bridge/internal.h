/* SPDX-License-Identifier: MIT */
/* The bridge and its endpoints, as the files of this folder see them. */
#ifndef KXS_BRIDGE_INTERNAL_H
#define KXS_BRIDGE_INTERNAL_H

#include "bridge.h"
#include "buffer.h"
#include "framing.h"
#include "loop.h"

/* The most that one system call takes in. */
#define BRIDGE_CHUNK (128 * 1024)

struct kxs_bridge {
	struct loop loop;
	struct watch orders;	/* on the context's fd, which is not ours to close */
	uint32_t features;	/* the module's */
	struct list closable;	/* the endpoints that have a close op */
	struct list lookups;
	unsigned int zap_requests, stalled_peers;
	/* Shared, so that a connection holds no buffer unless it is held up. */
	uint8_t input[BRIDGE_CHUNK];
	uint8_t output[FRAMING_DECODED_MAX(BRIDGE_CHUNK)];
	struct buffer wire, parts;	/* ZMTP's output, which has no such bound */
};

/* The head of each kind of endpoint. Its address is its cookie. */
struct endpoint {
	const struct endpoint_ops *ops;
	struct kxs_bridge *bridge;
	struct task task;
	struct list closable;
	const struct bridge_socket *socket;	/* only to be compared, and only while closable */
	uint32_t id;
};

/* All run on the bridge's thread. Only free is required. */
struct endpoint_ops {
	/* The module has the endpoint. Returns 0, or an errno that undoes it. */
	int (*start)(struct endpoint *endpoint);
	/* KXS_ORDER_TRY or KXS_ORDER_LOOK_UP, and KXS_ORDER_CANCEL. */
	void (*try)(struct endpoint *endpoint, const struct kxs_order *order);
	void (*cancel)(struct endpoint *endpoint);
	/* KXS_ORDER_AUTHORIZE. */
	void (*authorize)(struct endpoint *endpoint);
	/* The program is done with it: give its address up now. Called at most once. */
	void (*close)(struct endpoint *endpoint);
	/* Called whether or not start was. */
	void (*free)(struct endpoint *endpoint);
};

/* The bridge of @socket's context, started if need be; or NULL with errno set. */
struct kxs_bridge *bridge_get(const struct bridge_socket *socket);

/*
 * Gives @endpoint, with its ops and bridge filled in, to the module and the bridge's thread. It
 * is theirs even on failure, which is -1 with errno set.
 */
int endpoint_add(struct endpoint *endpoint, struct endpoint_request *request);

#endif
