// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <string.h>
#include <xatmi.h>

#include "clock.h"
#include "error.h"
#include "keys.h"
#include "listener.h"
#include "server.h"

#define LINGER_MS	5000
/* Short enough that clients count a stopping server as soon back, and await its successor. */
#define RETRY_MS	100

/*
 * XREP drops in silence what a peer has no room for. So a client's queue has room for a small
 * reply to every call that it can have open, on top of what large replies may take.
 */
#define SMALL_BODY	4096
#define LARGE_BACKLOG	(64 << 20)
#define QUEUE_MESSAGES	(2 * CALLS_MAX)
#define QUEUE_BYTES	(LARGE_BACKLOG + BODY_MAX + QUEUE_MESSAGES * SMALL_BODY)

static struct {
	void *context;
	void *socket;
	uint64_t first_session;
	bool closed;
} listener;

static int note_endpoint(const char *endpoint, void *context)
{
	return 1;
}

bool listener_wanted(void)
{
	return walk_endpoints(getenv("KXS_ATMI_BIND"), note_endpoint, NULL);
}

static int set_up_socket(void)
{
	listener.context = listener.context ?: xs_init();
	listener.socket = listener.context ? xs_socket(listener.context, XS_XREP) : NULL;
	if (!listener.socket ||
	    channel_set(listener.socket, XS_LINGER, LINGER_MS) ||
	    channel_set(listener.socket, XS_SNDHWM, QUEUE_MESSAGES) ||
	    channel_set(listener.socket, KXS_SNDBYTES, QUEUE_BYTES))
		return fail(TPEOS, "no socket for KXS_ATMI_BIND: %s", xs_strerror(errno));
	listener.first_session = fresh_number();
	return channel_set_session(listener.socket) ?: keys_set_server(listener.socket);
}

static int open_socket(void)
{
	if (listener.socket || !set_up_socket())
		return 0;
	/* A later call must not take it for ready, and bind it without its keys. */
	if (listener.socket)
		xs_close(listener.socket);
	listener.socket = NULL;
	return -1;
}

void *kxs_atmi_socket(void)
{
	clear_error();
	if (check_server())
		return NULL;
	if (listener.closed || !listener_wanted()) {
		fail(TPEPROTO, listener.closed ? "the loop has ended" : "KXS_ATMI_BIND is not set");
		return NULL;
	}
	return open_socket() ? NULL : listener.socket;
}

static int bind_endpoint(const char *endpoint, void *context)
{
	if (channel_attach(listener.socket, xs_bind, endpoint) < 0)
		return fail(TPESYSTEM, "KXS_ATMI_BIND: %s: %s", endpoint, xs_strerror(errno));
	return 0;
}

int listener_bind(void)
{
	return open_socket() ?: walk_endpoints(getenv("KXS_ATMI_BIND"), bind_endpoint, NULL);
}

int listener_fd(void)
{
	return listener.socket ? xs_fd(listener.socket) : -1;
}

bool listener_has_clients(void)
{
	struct kxs_socket_info info;

	return kxs_get_socket(listener.socket, &info) || info.peers;
}

void listener_refuse_newcomers(void)
{
	channel_set(listener.socket, KXS_DRAIN, RETRY_MS);
}

void listener_flush(int timeout_ms)
{
	int64_t deadline = clock_now() + timeout_ms * MILLISECOND;

	/* ECONNRESET is about a client that has left, not those that are still here. */
	while (kxs_flush(listener.socket, ms_until(deadline)) &&
	       (errno == EINTR || errno == ECONNRESET) && ms_until(deadline))
		;
}

void listener_close(void)
{
	if (listener.socket)
		xs_close(listener.socket);
	listener.socket = NULL;
	listener.closed = true;
}

void listener_finish(void)
{
	while (listener.context && xs_term(listener.context) && errno == EINTR)
		;
	memset(&listener, 0, sizeof(listener));
}

enum verdict listener_receive(struct caller *caller, struct message *message)
{
	int size = xs_recv(listener.socket, caller->identity, KXS_IDENTITY_MAX, XS_DONTWAIT);

	if (size < 0)
		return channel_receive_error();
	caller->identity_len = size;
	caller->peer = kxs_last_peer(listener.socket);
	return channel_receive(listener.socket, message);
}

static bool find_peer(const struct caller *caller, struct kxs_peer_info *info)
{
	return listener.socket && !kxs_next_peer(listener.socket, caller->peer - 1, info) &&
	       info->id == caller->peer;
}

bool listener_is_connected(const struct caller *caller)
{
	struct kxs_peer_info info;

	return find_peer(caller, &info) && info.state != KXS_PEER_GONE;
}

void listener_drop(const struct caller *caller)
{
	kxs_drop_peer(listener.socket, caller->peer, NULL);
}

static bool is_backlogged(const struct caller *caller)
{
	struct kxs_peer_info info;

	return find_peer(caller, &info) && info.traffic.tx_queued_bytes > LARGE_BACKLOG;
}

int listener_send(const struct caller *caller, const struct header *header, const void *body)
{
	if (header->len > SMALL_BODY && is_backlogged(caller)) {
		errno = ENOBUFS;
		return -1;
	}
	if (xs_send(listener.socket, caller->identity, caller->identity_len,
		    XS_DONTWAIT | XS_SNDMORE) < 0)
		return -1;
	return channel_send(listener.socket, header, body);
}

uint64_t listener_session(const struct caller *caller)
{
	return listener.first_session + caller->peer;
}
