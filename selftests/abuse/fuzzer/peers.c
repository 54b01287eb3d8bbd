// SPDX-License-Identifier: MIT
/* Endpoints, admission, and playing the bridge. No address is ever among the spoilt bytes. */
#include <arpa/inet.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "check.h"
#include "fuzzer.h"
#include "sockets.h"

#define PLACES 4

/* Where the latest sockets have met: each is a port, and an inproc name. */
static struct kxs_addr places[PLACES];
static struct kxs_addr own_ipv4 = { .family = AF_INET }, own_ipv6 = { .family = AF_INET6 };
static uint64_t last_cookie;

static const struct kxs_addr *new_place(void)
{
	struct kxs_addr *place = &places[pick(PLACES)];

	*place = one_in(4) ? own_ipv6 : own_ipv4;
	place->port = fresh_port();
	return place;
}

void start_peers(void)
{
	CHECK(inet_pton(AF_INET, setting("KXS_TEST_ADDR"), own_ipv4.bytes) == 1);
	CHECK(inet_pton(AF_INET6, setting("KXS_TEST_ADDR6"), own_ipv6.bytes) == 1);
	for (int i = 0; i < PLACES; i++) {
		places[i] = own_ipv4;
		places[i].port = fresh_port();
	}
}

static uint64_t recent_cookie(void)
{
	return last_cookie - pick(6);
}

static void start_pipe(int fd)
{
	struct kxs_pipe_start_args *args = ARGS(kxs_pipe_start_args);

	args->identity_len = ONE_OF(0, 0, 1, 1, KXS_IDENTITY_MAX);
	memset(args->identity, one_in(20) ? 0 : 'a' + pick(2), args->identity_len);
	if (one_in(3)) {
		args->flags = KXS_PIPE_TYPED;
		args->type = pick(KXS_TYPE_COUNT);
		args->token_len = pick(2);
	}
	args->flags |= one_in(3) ? KXS_PIPE_REPORTS : 0;
	call(fd, KXS_IOC_PIPE_START, args);
}

static void attach(int context, uint64_t cookie, uint32_t serial)
{
	struct kxs_attach_args *args = ARGS(kxs_attach_args, .cookie = cookie, .serial = serial);
	int slot = FIRST_PIPE + pick(PIPES);

	args->flags = one_in(3) ? KXS_ATTACH_HANDSHAKE : 0;
	if (one_in(2))
		args->addr = places[pick(PLACES)];
	if (keep_fd(call_sparing(context, KXS_IOC_ATTACH, args, addr), slot) && !one_in(8))
		start_pipe(slot);
}

static void add_endpoint(const struct socket *socket, unsigned long command, int transport,
			 const struct kxs_addr *place)
{
	struct kxs_endpoint_args *args = ARGS(kxs_endpoint_args, .transport = transport,
					      .addr = *place, .cookie = ++last_cookie);

	if (one_in(8))
		args->flags = transport == KXS_TRANSPORT_RDMA ? KXS_ENDPOINT_LOOKUP :
								KXS_ENDPOINT_UNFILTERED;
	if (one_in(command == KXS_IOC_BIND && socket->has_keys ? 2 : 50))
		args->flags |= KXS_ENDPOINT_AUTHORIZE;
	if (command == KXS_IOC_CONNECT && transport == KXS_TRANSPORT_USER && one_in(5))
		args->flags |= KXS_ENDPOINT_RDMA_FIRST;
	if (command == KXS_IOC_CONNECT && one_in(transport == KXS_TRANSPORT_RDMA ? 3 : 30))
		for (int i = pick(KXS_RAILS_MAX); i--;)
			args->more_paths[i].addr = one_in(2) ? *place : places[pick(PLACES)];
	if (command == KXS_IOC_BIND && one_in(20))
		args->addr.port = 0;
	/* note_reach() reads the transport from the text. */
	snprintf(args->text, sizeof(args->text), "%d%*s:%d", transport,
		 one_in(20) ? KXS_ENDPOINT_MAX - 4 - (int)pick(8) : 0, "", place->port);
	if (call_sparing(socket->fd, command, args, addr))
		return;
	if (transport == KXS_TRANSPORT_USER && command == KXS_IOC_BIND)
		attach(socket->context, last_cookie, 0);
}

void join_sockets(struct socket *listener, struct socket *dialler, int transport)
{
	const struct kxs_addr *place = new_place();
	struct kxs_wait_args *wait = ARGS(kxs_wait_args, .timeout_ms = 10);

	add_endpoint(listener, KXS_IOC_BIND, transport, place);
	add_endpoint(dialler, KXS_IOC_CONNECT, transport, place);
	serve_orders(dialler);
	for (int i = 0; i < (dialler->has_keys ? 15 : 5); i++) {
		if (!ioctl(dialler->fd, KXS_IOC_WAIT, wait))
			break;
		if (listener->has_keys)
			serve_orders(listener);
	}
}

void add_some_endpoint(struct socket *socket)
{
	/* rdma:// is by far the slowest to connect. */
	int transport = one_in(6) ? KXS_TRANSPORT_RDMA :
				    ONE_OF(KXS_TRANSPORT_INPROC, KXS_TRANSPORT_USER);

	add_endpoint(socket, one_in(3) ? KXS_IOC_BIND : KXS_IOC_CONNECT, transport,
		     &places[pick(PLACES)]);
}

void shut_down_some_endpoint(struct socket *socket)
{
	note_reach(socket);
	call(socket->fd, KXS_IOC_SHUTDOWN,
	     ARGS(kxs_shutdown_args, .flags = pick(4),
		  .id = ONE_OF(1, KXS_INPROC_ID_BASE) + pick(2)));
}

static void answer(int context, const struct kxs_order *order)
{
	struct kxs_answer_args *args = ARGS(kxs_answer_args, .cookie = order->cookie,
					    .serial = order->serial, .addr = places[pick(PLACES)]);

	if (one_in(2)) {
		args->cause = odd_number();
		args->error = odd_number();
	}
	call_sparing(context, KXS_IOC_ANSWER, args, addr);
}

static void give_verdict(int context, uint64_t cookie, uint32_t peer)
{
	struct kxs_verdict_args *args = ARGS(kxs_verdict_args, .cookie = cookie, .peer = peer);

	args->flags = one_in(4) ? 0 : KXS_PEER_ACCEPT;
	args->refusal.retry_ms = ONE_OF(0, 1, KXS_RETRY_NEVER);
	args->refusal.data_len = pick(KXS_REFUSAL_MAX + 2);
	if (!call(context, KXS_IOC_VERDICT, args))
		note_verdict();
}

/* A candidate gets no verdict, one or two. */
static void judge_candidates(int context, uint64_t cookie)
{
	struct kxs_candidate *candidate = ARGS(kxs_candidate, .cookie = cookie);

	for (int i = 0; i < 4 && !call(context, KXS_IOC_CANDIDATE, candidate); i++)
		for (int verdicts = ONE_OF(0, 1, 1, 1, 2); verdicts; verdicts--)
			give_verdict(context, cookie, candidate->peer);
}

void serve_orders(struct socket *socket)
{
	struct kxs_order *order = ARGS(kxs_order);

	for (int i = 0; i < 8 && !call(socket->context, KXS_IOC_ORDER, order); i++) {
		if (order->type == KXS_ORDER_AUTHORIZE || one_in(20))
			judge_candidates(socket->context, order->cookie);
		/* The second is too late, if the first has worked. */
		if (!one_in(5))
			attach(socket->context, order->cookie, order->serial);
		if (!one_in(5))
			answer(socket->context, order);
	}
}

void decide_on_peers(struct socket *socket)
{
	struct kxs_peer_args *args = ARGS(kxs_peer_args, .peer = pick(5));
	struct kxs_event *event = ARGS(kxs_event, .timeout_ms = one_in(20));

	args->refusal.retry_ms = ONE_OF(0, 1, KXS_RETRY_NEVER);
	args->refusal.data_len = pick(KXS_REFUSAL_MAX + 2);
	if (one_in(6)) {
		note_reach(socket);
		call(socket->fd, ONE_OF(KXS_IOC_DROP, KXS_IOC_DECIDE), args);
	}
	if (one_in(6))
		give_verdict(socket->context, recent_cookie(), args->peer);
	for (int i = 0; i < 8 && !call(socket->fd, KXS_IOC_EVENT, event); i++) {
		args->peer = event->peer;
		args->flags = one_in(4) ? 0 : KXS_PEER_ACCEPT;
		if (event->type == KXS_EVENT_REQUEST)
			call(socket->fd, KXS_IOC_DECIDE, args);
	}
}

static bool show_end(int fd, int end)
{
	return !call(fd, KXS_IOC_PIPE_JOIN,
		     ARGS(kxs_pipe_join_args, .flags = one_in(8), .protocol = one_in(20),
			  .fd = one_in(20) ? fd : end));
}

/* Shows @fd one end of a connection, and the other end to the first pipe that takes it. */
static void join_pipes(int fd)
{
	int ends[2];

	if (socketpair(AF_UNIX, one_in(10) ? SOCK_DGRAM : SOCK_STREAM, 0, ends))
		return;
	if (show_end(fd, ends[0])) {
		for (int i = 0; i < PIPES; i++)
			if (show_end(FIRST_PIPE + (fd + i) % PIPES, ends[1]))
				break;
	}
	close(ends[0]);
	close(ends[1]);
}

void control_some_pipe(struct socket *socket)
{
	int fd = FIRST_PIPE + pick(PIPES);

	switch (pick(8)) {
	case 0:
		call(fd, KXS_IOC_PIPE_END,
		     ARGS(kxs_pipe_end_args, .flags = pick(2), .cause = odd_number(),
			  .error = odd_number(), .peer_type = pick(KXS_TYPE_COUNT + 2),
			  .refusal.data_len = pick(KXS_REFUSAL_MAX + 2)));
		break;
	case 1:
		close(fd);
		break;
	case 2:
		start_pipe(fd);
		break;
	case 3:
		call(fd, KXS_IOC_PIPE_STATUS, ARGS(kxs_pipe_status));
		break;
	case 4:
		join_pipes(fd);
		break;
	default:
		attach(socket->context, recent_cookie(), pick(4));
	}
}
