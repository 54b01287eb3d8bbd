// SPDX-License-Identifier: MIT
/* tcp:// and ipc:// against plain sockets: the bytes, bad frames, and how a connection ends. */
#include <fcntl.h>
#include <linux/sockios.h>
#include <malloc.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include "kxs_test.h"
#include "support/raw.h"

FIXTURE(stream) {
	const char *endpoint;
};

FIXTURE_VARIANT(stream) { const char *scheme; };
FIXTURE_VARIANT_ADD(stream, ipc) { "ipc" };
FIXTURE_VARIANT_ADD(stream, tcp) { "tcp" };

FIXTURE_SETUP(stream)
{
	use_transport(variant->scheme);
	self->endpoint = fresh_endpoint();
}

FIXTURE_TEARDOWN(stream) {}

TEST_F(stream, requests_have_the_bytes_of_libxs)
{
	int listener = raw_listen(self->endpoint), fd;
	void *req = open_socket(XS_REQ);

	set_text(req, XS_IDENTITY, "me");
	connect_to(req, self->endpoint);
	put(req, "hi");
	fd = raw_accept(listener);
	raw_expect(fd, BYTES("\3\0me"));
	raw_send(fd, BYTES("\1\0"));
	raw_expect(fd, BYTES("\1\1\3\0hi"));
	raw_send(fd, BYTES("\1\1\3\0ok"));
	expect(req, "ok");
}

TEST_F(stream, subscriptions_have_the_bytes_of_libxs)
{
	void *sub = listen_at(XS_SUB, self->endpoint);
	int fd = raw_dial(self->endpoint);

	set_text(sub, XS_SUBSCRIBE, "xy");
	raw_expect(fd, BYTES("\7\0\0\1\0\1xy"));
	set_text(sub, XS_UNSUBSCRIBE, "xy");
	raw_expect(fd, BYTES("\7\0\0\2\0\1xy"));
}

TEST_F(stream, frames_may_come_a_byte_at_a_time)
{
	static const char bytes[] = "\4\0you\xff\0\0\0\0\0\0\0\6\1hello\1\0";
	void *xrep = listen_at(XS_XREP, self->endpoint);
	int fd = raw_dial(self->endpoint);

	setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int));
	for (size_t i = 0; i < sizeof(bytes) - 1; i++) {
		raw_send(fd, (struct bytes){ bytes + i, 1 });
		sleep_ms(2);
	}
	expect(xrep, "you|hello|");
}

static void expect_cut_off(void *socket, const char *endpoint, struct bytes bytes,
			   enum kxs_cause cause)
{
	int fd = raw_dial(endpoint);

	raw_send(fd, bytes);
	raw_await_end(fd);
	await_cause(socket, KXS_EVENT_DISCONNECTED, cause);
}

TEST_F(stream, an_oversized_frame_ends_only_its_own_connection)
{
	void *pull = listen_at(XS_PULL, self->endpoint), *push = dial(XS_PUSH, self->endpoint);

	await_peers(pull, 1);
	expect_cut_off(pull, self->endpoint,
		       BYTES("\5\0kept\5\1torn\xff\xff\xff\xff\xff\xff\xff\xff\xff\0"),
		       KXS_CAUSE_TOO_BIG);
	expect(pull, "kept");
	/* 512 MiB: the framing can express it, but the module's limit is lower. */
	expect_cut_off(pull, self->endpoint, BYTES("\xff\0\0\0\0\x20\0\0\0\0"), KXS_CAUSE_TOO_BIG);
	put(push, "undisturbed");
	expect(pull, "undisturbed");
	expect_no_event(push, KXS_EVENT_DISCONNECTED);
}

TEST_F(stream, a_bad_or_missing_identity_ends_only_its_own_connection)
{
	void *rep = open_socket(XS_REP), *req;

	set_int(rep, KXS_CONNECT_TIMEOUT, slow(400));
	bind_to(rep, self->endpoint);
	req = dial(XS_REQ, self->endpoint);
	await_peers(rep, 1);
	expect_cut_off(rep, self->endpoint, BYTES("\5\0un"), KXS_CAUSE_TIMEOUT);
	for (int i = 0; i < 2; i++) {
		int fd = raw_dial(self->endpoint);

		/* Too long; and starting with the zero that marks a generated one. */
		raw_send(fd, i ? BYTES("\xff\0\0\0\0\0\0\1\1\0") : BYTES("\x9\0\0reserve"));
		raw_await_end(fd);
		await_cause(rep, KXS_EVENT_REFUSED, KXS_CAUSE_PROTOCOL);
	}
	put(req, "undisturbed");
	expect(rep, "undisturbed");
}

TEST_F(stream, a_length_on_the_wire_allocates_nothing)
{
	void *pull = listen_at(XS_PULL, self->endpoint);
	struct mallinfo2 before = mallinfo2(), after;

	for (int i = 0; i < 50; i++)
		raw_send(raw_dial(self->endpoint), BYTES("\2\0!\xff\0\0\0\0\x0f\0\0\0\0start"));
	for (int i = 0; i < 50; i++)
		expect(pull, "!");
	after = mallinfo2();
	CHECK_RANGE(after.uordblks + after.hblkhd - before.uordblks - before.hblkhd, 0, 50 * KIB);
	CHECK_RANGE(socket_info(pull).memory, 0, 50 * 64 * KIB);
}

TEST_F(stream, an_end_is_orderly_only_between_messages)
{
	void *pull = listen_at(XS_PULL, self->endpoint);

	for (int torn = 0; torn < 2; torn++) {
		int fd = raw_dial(self->endpoint);

		raw_send(fd, torn ? BYTES("\6\0whole\5\1torn") : BYTES("\6\0whole"));
		close(fd);
		await_cause(pull, KXS_EVENT_DISCONNECTED,
			    torn ? KXS_CAUSE_CONNECTION_LOST : KXS_CAUSE_CLOSED);
		expect(pull, "whole");
	}
	expect_nothing(pull);
}

static int unsent_bytes(int fd)
{
	int count;

	CHECK(!ioctl(fd, SIOCOUTQ, &count));
	return count;
}

TEST_F(stream, what_came_before_a_reset_is_all_delivered)
{
	enum { MESSAGES = 3000 };
	const struct linger reset = { .l_onoff = 1 };
	void *pair = with_short_queues(open_socket(XS_PAIR));
	int fd;

	bind_to(pair, self->endpoint);
	fd = raw_dial(self->endpoint);
	/* In two lots, so that the second stays in the socket behind a full pipe. */
	for (int lot = 0; lot < 2; lot++) {
		char frames[MESSAGES / 2 * 6 + 1], *at = frames;

		for (int i = 0; i < MESSAGES / 2; i++)
			at += sprintf(at, "\5%c%04d", 0, lot * MESSAGES / 2 + i);
		raw_send(fd, (struct bytes){ frames, at - frames });
		CHECK(ready(pair, POLLIN, PATIENCE));
	}
	EVENTUALLY(transport_is("ipc") || !unsent_bytes(fd));
	CHECK(!setsockopt(fd, SOL_SOCKET, SO_LINGER, &reset, sizeof(reset)) && !close(fd));

	put(pair, "this write fails, and raises no SIGPIPE");
	CHECK_RANGE(cpu_ms_during(200), 0, 100);
	for (int i = 0; i < MESSAGES; i++)
		expect(pair, text_of("%04d", i));
	await_event(pair, KXS_EVENT_DISCONNECTED);
}

static void *terminate(void *unused)
{
	end_context();
	return unused;
}

/* The peer reads late and talks meanwhile: a plain close() would answer it with a reset. */
TEST(closing_loses_nothing_to_a_peer_that_keeps_talking)
{
	enum { MESSAGES = 200 };
	const char *endpoint = text_of("tcp://127.0.0.1:%d", fresh_port());
	void *pair = open_socket(XS_PAIR);
	char frame[202] = { 201 };
	int fd = raw_socket(endpoint);
	pthread_t closer;

	set_int(pair, XS_LINGER, -1);
	set_int(pair, XS_SNDBUF, 128 * KIB);
	bind_to(pair, endpoint);
	CHECK(!setsockopt(fd, SOL_SOCKET, SO_RCVBUF, &(int){ 4 * KIB }, sizeof(int)));
	raw_connect(fd, endpoint);
	for (int i = 0; i < MESSAGES; i++)
		CHECK_EQ(xs_send(pair, frame + 2, 200, 0), 200);
	EVENTUALLY(socket_info(pair).traffic.sent == MESSAGES);
	close_socket(pair);
	closer = start_thread(terminate, NULL);

	sleep_ms(4 * QUIET);
	for (int i = 0; i < MESSAGES; i++) {
		if (i < 10)
			raw_send(fd, BYTES("\3\0hi"));
		raw_expect(fd, (struct bytes){ frame, sizeof(frame) });
	}
	await_thread(closer);
}

TEST_F(stream, with_no_fd_to_spare_a_listener_rests_and_loses_nobody)
{
	void *pull = listen_at(XS_PULL, self->endpoint);
	int fd = raw_socket(self->endpoint), first_free = dup(0);
	struct rlimit limit;

	CHECK(!close(first_free) && !getrlimit(RLIMIT_NOFILE, &limit));
	/* First accept() fails; then only the pipe, which takes a second fd. */
	for (int spare = 0; spare <= 2; spare++) {
		limit.rlim_cur = first_free + spare;
		CHECK(!setrlimit(RLIMIT_NOFILE, &limit));
		if (!spare) {
			raw_connect(fd, self->endpoint);
			raw_send(fd, BYTES("\7\0waited"));
		}
		CHECK_RANGE(cpu_ms_during(300), 0, 150);
		CHECK(spare == 2 || !socket_info(pull).peers);
	}
	expect(pull, "waited");
}

static int socket_option(int fd, int level, int name)
{
	int value = -1;

	getsockopt(fd, level, name, &value, &(socklen_t){ sizeof(value) });
	return value;
}

TEST(options_reach_both_ends_of_a_tcp_connection)
{
	void *ends[] = { open_socket(XS_PULL), open_socket(XS_PUSH) };
	int connected = 0;

	for (int i = 0; i < 2; i++) {
		set_int(ends[i], XS_KEEPALIVE, 1);
		set_int(ends[i], KXS_HEARTBEAT_IVL, 9000);
		set_int(ends[i], KXS_TOS, 0x68);
		set_int(ends[i], XS_SNDBUF, 20000);
		set_int(ends[i], XS_RCVBUF, 30000);
	}
	use_transport("tcp");
	join(ends[0], ends[1]);
	for (int fd = 3; fd < 64; fd++) {
		if (socket_option(fd, SOL_SOCKET, SO_ACCEPTCONN))
			continue;
		connected++;
		CHECK_EQ(fcntl(fd, F_GETFD), FD_CLOEXEC);
		CHECK_EQ(socket_option(fd, IPPROTO_TCP, TCP_NODELAY), 1);
		CHECK_EQ(socket_option(fd, SOL_SOCKET, SO_KEEPALIVE), 1);
		CHECK_EQ(socket_option(fd, IPPROTO_TCP, TCP_KEEPIDLE), 9);
		CHECK_EQ(socket_option(fd, IPPROTO_IP, IP_TOS), 0x68);
		/* Linux doubles these. */
		CHECK_EQ(socket_option(fd, SOL_SOCKET, SO_SNDBUF), 40000);
		CHECK_EQ(socket_option(fd, SOL_SOCKET, SO_RCVBUF), 60000);
	}
	CHECK_EQ(connected, 2);
}

TEST_HARNESS_MAIN
