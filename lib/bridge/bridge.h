/* SPDX-License-Identifier: MIT */
/*
 * The bridge, as the rest of libkxs sees it: one thread for each context, started on first need,
 * that joins user pipes to ordinary sockets and looks names up.
 */
#ifndef KXS_BRIDGE_H
#define KXS_BRIDGE_H

#include <pthread.h>

#include "lib/net/endpoint_parse.h"
#include "profile.h"

/* All that the bridge knows of a context, */
struct bridge_context {
	int fd;
	uint32_t features;		/* the module's */
	pthread_mutex_t lock;		/* guards what follows */
	struct kxs_bridge *bridge;	/* NULL until an endpoint needs it */
};

/* and of a socket. */
struct bridge_socket {
	struct bridge_context *context;
	int fd;
	enum kxs_type type;
	uint32_t max_bytes;		/* of a message */
};

/* One bind or connect. */
struct endpoint_request {
	const struct bridge_socket *socket;
	struct stream_profile *profile;	/* or NULL */
	struct endpoint_spec spec;
	struct kxs_endpoint_args args;
};

/* Starts no thread yet. */
void bridge_init(struct bridge_context *context, int fd, uint32_t features);

/* Each makes an endpoint, in the module too. They return 0, or -1 with errno set. */
int bridge_listen(struct endpoint_request *request);
int bridge_dial(struct endpoint_request *request);
int bridge_multicast(struct endpoint_request *request);
/* An rdma:// bind with keys, whose diallers the program's ZAP handler judges. */
int bridge_authorize(struct endpoint_request *request);

bool bridge_has_multicast(void);

/* Call after KXS_IOC_SHUTDOWN. On return the endpoint's address is free to be bound again. */
void bridge_close_endpoint(const struct bridge_socket *socket, uint32_t id);

/* Call before KXS_IOC_CLOSE. On return the socket's addresses are free to be bound again. */
void bridge_close_socket(const struct bridge_socket *socket);

/* Call once KXS_IOC_TERM has succeeded. Ends the thread, if any, and frees all it holds. */
void bridge_stop(struct bridge_context *context);

#endif
