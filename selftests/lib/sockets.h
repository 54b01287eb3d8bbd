/* SPDX-License-Identifier: MIT */
/* Making and joining sockets. Every call checks its own result. */
#ifndef KXS_TEST_SOCKETS_H
#define KXS_TEST_SOCKETS_H

#include <stdbool.h>
#include <xs/kxs.h>

/* The process's context, made on first use. end_context() is its xs_term(). */
void *test_context(void);
void end_context(void);
void forget_context(void);

/* A socket that does not linger, redials quickly, keeps events, and blocks for PATIENCE at most. */
void *open_socket(int type);
void close_socket(void *socket);

void set_int(void *socket, int option, int value);
void set_text(void *socket, int option, const char *value);
int get_int(void *socket, int option);
/* Makes queues and TCP buffers small, so that a stopped reader soon shows. Returns @socket. */
void *with_short_queues(void *socket);
/* Sets a KXS_SESSION_TIMEOUT that no case outlasts. Returns @socket. */
void *with_session(void *socket);
/* Gives it one fixed key pair, and has it expect that of listeners too. Returns @socket. */
void *with_common_key(void *socket);
/* Sets KXS_ZERO_COPY. Returns @socket. */
void *with_zero_copy(void *socket);
/* Sets KXS_REFUSE. */
void refuse_all(void *socket, struct kxs_refusal refusal);

/* The transport of fresh_endpoint(): "rdma" (at first), "inproc", "ipc" or "tcp". */
void use_transport(const char *scheme);
bool transport_is(const char *scheme);

/* Ones that no test of this guest has used lately. */
int fresh_port(void);
const char *fresh_endpoint(void);

/* "rdma://HOST:PORT". A NULL host is this guest's address. */
const char *rdma_endpoint(const char *host, int port);
/* The endpoint with two rails: @host, and its twin on the second rail's network. */
const char *rails_endpoint(const char *host, int port);
/* An on-link address that nobody has. */
#define DEAD_ADDRESS "192.0.2.99"

/* These two return the endpoint's ID. */
int bind_to(void *socket, const char *endpoint);
int connect_to(void *socket, const char *endpoint);
/* Binds to a fresh endpoint, and returns it. */
const char *bind_fresh(void *socket);
/* Open a socket, and bind or connect it. Neither waits for a peer. */
void *listen_at(int type, const char *endpoint);
void *dial(int type, const char *endpoint);

/* Connects @dialler to a fresh endpoint of @listener, and waits until both have a new peer. */
const char *join(void *listener, void *dialler);
/* Waits until exactly @count peers are connected. */
void await_peers(void *socket, unsigned int count);

struct kxs_socket_info socket_info(void *socket);
struct kxs_endpoint_info endpoint_info(void *socket, int id);
struct kxs_peer_info peer_info(void *socket, uint32_t peer);
/* Waits until the endpoint's two rails are in these states. */
void await_rails(void *socket, int id, enum kxs_rail_state first, enum kxs_rail_state second);

/* Which of poll()'s @events the socket's fd shows within @timeout ms. */
int ready(void *socket, int events, int timeout);

#endif
