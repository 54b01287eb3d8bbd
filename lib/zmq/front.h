/* SPDX-License-Identifier: MIT */
/*
 * libzmq's API on the core. A program's handles are the core's own, and what this front end adds
 * hangs from their api_data. Only the API's functions have names that start with "zmq_".
 */
#ifndef KXS_ZMQ_FRONT_H
#define KXS_ZMQ_FRONT_H

#include "lib/base/compiler.h"
#include "lib/core/core.h"
#include "abi.h"

struct front_context {
	int options[ZMQ_BLOCKY + 1];
	int sockets;
	int session_timeout;		/* from kxsrun --session */
	bool zero_copy;			/* from kxsrun --zero-copy */
	/* From kxsrun --rdma and --rdma-curve. */
	bool moves_curve;
	unsigned int rdma_range_count;
	struct kxs_range rdma_ranges[KXS_RANGES_MAX];
};

struct ipc_filter {
	enum zmq_socket_option kind;
	uint32_t id;
};

/* All that limits who may connect, or how. */
struct protection {
	struct security security;
	bool has_secret_key, has_server_key;
	char device[IF_NAMESIZE];
	struct short_string socks[3];	/* the proxy, the user and the password */
	struct ipc_filter *ipc_filters;
	unsigned int ipc_filter_count;
	struct kxs_range *accepted;
	unsigned int accepted_count;
};

struct front_socket {
	struct peer *last_peer;		/* that a message came from; a reference, or NULL */
	struct peer_table *peers;
	struct front_context *context;
	int type;
	int options[ZMQ_OPTIONS];	/* those that are ints */
	struct protection protection;
	bool has_connect_id;
	uint32_t stream_ids;
	struct named_endpoint *endpoints;
	char last_endpoint[KXS_ENDPOINT_MAX];
	struct monitor *monitor;	/* or NULL */
};

/* zmq_msg_t */
struct message {
	struct kxs_msg part;
	struct peer *peer;		/* who sent it: a reference, or NULL */
} __attribute__((may_alias));

static inline struct front_socket *front_of(const struct kxs_socket *socket)
{
	return socket->api_data;
}

static inline bool is_raw(const struct front_socket *front)
{
	return front->type == ZMQ_STREAM || front->options[ZMQ_ROUTER_RAW];
}

static inline int set_in_module(const struct kxs_socket *socket, int name, int value)
{
	return kxs_set_option(socket->fd, name, &value, sizeof(value));
}

/* context.c: is @handle one that fork() has wiped? To close such a one succeeds. */
bool is_inherited(const void *handle);

/* option.c */
int options_init(struct kxs_socket *socket);
/* For getsockopt: @room is the program's length, and gets the value's. */
int give_bytes(void *value, size_t *room, const void *bytes, size_t len);
int give_string(void *value, size_t *room, const void *bytes, size_t len);
int give_int(void *value, size_t *room, int number);
int take_int(const void *value, size_t len, int *number);

/* protection.c. The first two return 1 for an option that is not theirs. */
int protection_set(struct kxs_socket *socket, int option, const void *value, size_t len);
int protection_get(const struct protection *protection, int option, void *value, size_t *room);
void protection_free(struct protection *protection);
/* Why a transport cannot give that protection; or NULL. */
const char *protection_gap(const struct front_socket *front, enum scheme scheme, bool bind);
static inline bool uses_curve(const struct front_socket *front)
{
	return front->protection.security.mechanism == &curve_mechanism;
}

/* The module holds CURVE's keys only while an endpoint is added, which copies them. */
int protection_lend_keys(const struct kxs_socket *socket, bool bind);
void protection_withdraw_keys(const struct kxs_socket *socket);

/* profile.c: a reference, or NULL with errno set. */
struct stream_profile *profile_create(const struct kxs_socket *socket,
				      const struct endpoint_spec *spec);

/* endpoint.c */
void endpoints_free(struct front_socket *front);

/* monitor.c. Both take NULL. */
void monitor_bind_failed(const struct monitor *monitor, const char *endpoint, int error);
void monitor_stop(struct monitor *monitor);

/* Those of the API that its other parts use. */
int zmq_poll(struct kxs_poll_item *items, int count, long timeout);
char *zmq_z85_encode(char *text, const uint8_t *data, size_t len);
uint8_t *zmq_z85_decode(uint8_t *data, const char *text);

#endif
