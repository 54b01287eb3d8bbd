// SPDX-License-Identifier: MIT
/*
 * Black-box conformance cases for the Crossroads I/O 1.2 API. They use only <xs/xs.h>, libc and
 * pthreads, and pass on libxs 1.2.0. `conformance [CASE]` prints TAP; the environment has:
 *
 * XS_TEST_TRANSPORT	inproc, ipc, tcp (default) or rdma
 * XS_TEST_HOST		the local IPv4 address for tcp and rdma (default 127.0.0.1)
 * XS_TEST_SLOWDOWN	a whole number that multiplies every timeout and settle time (default 1)
 * XS_TEST_KXS		if set, the cases that only kxs passes run too
 * TMPDIR		where the ipc paths go (default /tmp; at most 69 characters)
 */
#include "harness.h"
#include <ifaddrs.h>

#define UNKNOWN 987654	/* names no socket type and no option */

/* Library, contexts and options */

static void version_and_abi(void)
{
	int major, minor, patch;

	xs_version(&major, &minor, &patch);
	CHECK(major == 1 && minor == 2 && XS_MAKE_VERSION(major, minor, patch) == XS_VERSION);
	CHECK(sizeof(xs_msg_t) == 32 && sizeof(xs_pollitem_t) == sizeof(void *) + 8);
	CHECK(EFSM == 156384763 && ENOCOMPATPROTO == 156384764 && ETERM == 156384765);
	CHECK(XS_ROUTER == XS_XREP && XS_DEALER == XS_XREQ);
	for (int error = EFSM; error <= ETERM; error++) {
		const char *words = text("%s", xs_strerror(error));

		CHECK(*words && strcmp(words, strerror(error)));
	}
	errno = EDOM;
	CHECK(xs_errno() == EDOM);
}

static void socket_types(void)
{
	static const int types[] = {
		XS_PAIR, XS_PUB, XS_SUB, XS_REQ, XS_REP, XS_XREQ, XS_XREP, XS_PULL, XS_PUSH,
		XS_XPUB, XS_XSUB, XS_SURVEYOR, XS_RESPONDENT, XS_XSURVEYOR, XS_XRESPONDENT,
	};
	char byte;

	for (int i = 0; i < COUNT(types); i++) {
		void *s = sock(types[i]);

		CHECK(types[i] == i && option(s, XS_TYPE) == i);
		serve(s);
	}
	CHECK(!xs_socket(ctx, -1) && errno == EINVAL);
	CHECK(!xs_socket(ctx, UNKNOWN) && errno == EINVAL);
	FAILS(xs_send(sock(XS_SUB), "x", 1, 0), ENOTSUP);
	FAILS(xs_send(sock(XS_PULL), "x", 1, 0), ENOTSUP);
	FAILS(xs_recv(sock(XS_PUB), &byte, 1, 0), ENOTSUP);
	FAILS(xs_recv(sock(XS_PUSH), &byte, 1, 0), ENOTSUP);
}

static void null_handles(void)
{
	size_t size = sizeof(int);
	int value = 1;

	CHECK(!xs_socket(NULL, XS_PAIR) && errno == EFAULT);
	FAILS(xs_term(NULL), EFAULT);
	FAILS(xs_setctxopt(NULL, XS_IO_THREADS, &value, size), EFAULT);
	FAILS(xs_poll(NULL, 1, 0), EFAULT);
	FAILS(xs_close(NULL), ENOTSOCK);
	FAILS(xs_bind(NULL, endpoint()), ENOTSOCK);
	FAILS(xs_connect(NULL, endpoint()), ENOTSOCK);
	FAILS(xs_shutdown(NULL, 1), ENOTSOCK);
	FAILS(xs_send(NULL, &value, size, 0), ENOTSOCK);
	FAILS(xs_recv(NULL, &value, size, 0), ENOTSOCK);
	FAILS(xs_setsockopt(NULL, XS_LINGER, &value, size), ENOTSOCK);
	FAILS(xs_getsockopt(NULL, XS_LINGER, &value, &size), ENOTSOCK);
}

static void context_options(void)
{
	void *s;

	FAILS(xs_setctxopt(ctx, UNKNOWN, &(int){ 1 }, sizeof(int)), EINVAL);
	FAILS(xs_setctxopt(ctx, XS_IO_THREADS, &(int){ 0 }, sizeof(int)), EINVAL);
	FAILS(xs_setctxopt(ctx, XS_MAX_SOCKETS, &(int){ -1 }, sizeof(int)), EINVAL);
	FAILS(xs_setctxopt(ctx, XS_MAX_SOCKETS, &(int){ 3 }, 1), EINVAL);
	CHECK(xs_setctxopt(ctx, XS_IO_THREADS, &(int){ 2 }, sizeof(int)) == 0);
	CHECK(xs_setctxopt(ctx, XS_MAX_SOCKETS, &(int){ 3 }, sizeof(int)) == 0);
	sock(XS_PUB);
	sock(XS_SUB);
	s = sock(XS_REQ);
	CHECK(!xs_socket(ctx, XS_PAIR) && errno == EMFILE);
	drop(s);
	EVENTUALLY((s = xs_socket(ctx, XS_PAIR)));
	CHECK(xs_close(s) == 0);
}

static void option_defaults_and_values(void)
{
	static const struct { int name, initial, other; } ints[] = {
		{ XS_SNDHWM, 1000, 7 }, { XS_RCVHWM, 1000, 0 }, { XS_RATE, 100, 5000 },
		{ XS_RECOVERY_IVL, 10000, 20 }, { XS_SNDBUF, 0, 65536 }, { XS_RCVBUF, 0, 32768 },
		{ XS_LINGER, -1, 250 }, { XS_RECONNECT_IVL, 100, 30 }, { XS_BACKLOG, 100, 9 },
		{ XS_RECONNECT_IVL_MAX, 0, 900 }, { XS_MULTICAST_HOPS, 1, 4 },
		{ XS_RCVTIMEO, -1, 11 }, { XS_SNDTIMEO, -1, 12 }, { XS_IPV4ONLY, 1, 0 },
		{ XS_KEEPALIVE, 0, 1 },
		{ XS_SURVEY_TIMEOUT, -1, 13 },
	};
	static const struct { int name; uint64_t initial, other; } wide[] = {
		{ XS_AFFINITY, 0, 1 }, { XS_MAXMSGSIZE, UINT64_MAX, 1ULL << 33 },
	};
	void *s = xs_socket(ctx, XS_SURVEYOR);
	char identity[255];
	uint64_t value;
	size_t size;

	for (int i = 0; i < COUNT(ints); i++) {
		CHECK(option(s, ints[i].name) == ints[i].initial);
		set(s, ints[i].name, ints[i].other);
	}
	for (int i = 0; i < COUNT(ints); i++)
		CHECK(option(s, ints[i].name) == ints[i].other);
	for (int i = 0; i < COUNT(wide); i++) {
		size = sizeof(value);
		CHECK(!xs_getsockopt(s, wide[i].name, &value, &size) && value == wide[i].initial);
		CHECK(!xs_setsockopt(s, wide[i].name, &wide[i].other, sizeof(value)));
		CHECK(!xs_getsockopt(s, wide[i].name, &value, &size) && value == wide[i].other);
	}
	size = sizeof(value);
	CHECK(!xs_getsockopt(s, XS_TYPE, &value, &size) && size == sizeof(int));
	size = sizeof(identity);
	CHECK(!xs_getsockopt(s, XS_IDENTITY, identity, &size) && size == 0);
	set_text(s, XS_IDENTITY, "name");
	size = sizeof(identity);
	CHECK(!xs_getsockopt(s, XS_IDENTITY, identity, &size));
	CHECK(size == 4 && !memcmp(identity, "name", 4));
	CHECK(option(s, XS_RCVMORE) == 0 && xs_close(s) == 0);
}

static void option_errors(void)
{
	static const int bad[][2] = {
		{ UNKNOWN, 1 }, { XS_TYPE, XS_PUB }, { XS_RCVMORE, 1 }, { XS_FD, 1 },
		{ XS_EVENTS, 1 },
		{ XS_SNDHWM, -1 }, { XS_RCVHWM, -1 }, { XS_RATE, -1 }, { XS_SNDBUF, -1 },
		{ XS_IPV4ONLY, 2 }, { XS_KEEPALIVE, 2 }, { XS_MAXMSGSIZE, 1 }, { XS_SUBSCRIBE, 1 },
	};
	void *s = sock(XS_XREQ);
	char buf[256];

	for (int i = 0; i < COUNT(bad); i++)
		FAILS(xs_setsockopt(s, bad[i][0], &bad[i][1], sizeof(int)), EINVAL);
	CHECK(option(s, XS_SNDHWM) == 1000);
	memset(buf, 'i', sizeof(buf));
	FAILS(xs_setsockopt(s, XS_LINGER, buf, 2), EINVAL);
	FAILS(xs_setsockopt(s, XS_IDENTITY, buf, 0), EINVAL);
	FAILS(xs_setsockopt(s, XS_IDENTITY, buf, 256), EINVAL);
	FAILS(xs_setsockopt(s, XS_IDENTITY, "\0x", 2), EINVAL);
	CHECK(xs_setsockopt(s, XS_IDENTITY, buf, 255) == 0);
	FAILS(xs_getsockopt(s, XS_IDENTITY, buf, &(size_t){ 254 }), EINVAL);
	FAILS(xs_getsockopt(s, XS_LINGER, buf, &(size_t){ 2 }), EINVAL);
	FAILS(xs_getsockopt(s, UNKNOWN, buf, &(size_t){ 4 }), EINVAL);
}

/* Endpoints */

static void endpoint_errors(void)
{
	int (*const attach[])(void *, const char *) = { xs_bind, xs_connect };
	void *s = sock(XS_PULL);

	for (int i = 0; i < 2; i++) {
		FAILS(attach[i](s, ""), EINVAL);
		FAILS(attach[i](s, transport), EINVAL);
		FAILS(attach[i](s, "://name"), EINVAL);
		FAILS(attach[i](s, text("%s://", transport)), EINVAL);
		FAILS(attach[i](s, "pigeon://loft"), EPROTONOSUPPORT);
		FAILS(attach[i](s, text("ipc://%s/%0200d", ipc_dir, 0)), ENAMETOOLONG);
		/* Multicast is for publishers and subscribers, and a build may lack it. */
		CHECK(attach[i](s, text("epgm://127.0.0.1;239.255.0.1:%d", fresh_port())) == -1);
		CHECK(errno == ENOCOMPATPROTO || errno == EPROTONOSUPPORT);
		if (over_ip()) {
			FAILS(attach[i](s, text("%s://%s", transport, host)), EINVAL);
			FAILS(attach[i](s, text("%s://%s:", transport, host)), EINVAL);
			FAILS(attach[i](s, text("%s://%s:port", transport, host)), EINVAL);
		}
	}
	serve(s);
}

static void bind_errors(void)
{
	SKIP_ON_LIBXS(over("ipc"), "a second bind takes an ipc path over");
	void *pull = sock(XS_PULL), *late = sock(XS_PULL);
	const char *where = serve(pull);

	FAILS(xs_bind(late, where), EADDRINUSE);
	if (over_ip()) {
		FAILS(xs_bind(late, text("%s://203.0.113.77:%d", transport, fresh_port())), EADDRNOTAVAIL);
		FAILS(xs_bind(late, text("%s://nosuchif0:%d", transport, fresh_port())), ENODEV);
	}
	put(dial(sock(XS_PUSH), where), "first binder");
	EXPECT(pull, "first binder");
}

static void wildcard_interface_and_source(void)
{
	skip_if(!over_ip(), "only for IP addresses");
	const char *previous = "", *locals[] = { "*", NULL };
	void *pull = sock(XS_PULL);
	struct ifaddrs *list;

	CHECK(getifaddrs(&list) == 0);
	for (struct ifaddrs *a = list; a; a = a->ifa_next) {
		if (!a->ifa_addr || a->ifa_addr->sa_family != AF_INET)
			continue;
		/* An interface's name stands for its first address only. */
		if (((struct sockaddr_in *)a->ifa_addr)->sin_addr.s_addr == inet_addr(host) &&
		    strcmp(a->ifa_name, previous))
			locals[1] = text("%s", a->ifa_name);
		previous = a->ifa_name;
	}
	freeifaddrs(list);
	for (int i = 0; i < 2 && locals[i]; i++) {
		int port = fresh_port();

		CHECK(xs_bind(pull, text("%s://%s:%d", transport, locals[i], port)) >= 0);
		put(dial(sock(XS_PUSH), text("%s://%s:%d", transport, host, port)), "plain");
		EXPECT(pull, "plain");
		put(dial(sock(XS_PUSH), text("%s://%s;%s:%d", transport, host, host, port)), "sourced");
		EXPECT(pull, "sourced");
	}
}

static void several_transports_at_once(void)
{
	const char *const schemes[] = { "inproc", "ipc", "tcp", transport };
	void *hub = sock(XS_XREQ), *peers[COUNT(schemes)];

	for (int i = 0; i < COUNT(schemes); i++) {
		const char *where = endpoint_on(schemes[i]);

		peers[i] = sock(XS_XREP);
		CHECK(xs_bind(peers[i], where) >= 0);
		dial(hub, where);
	}
	for (int i = 0; i < COUNT(schemes); i++) {
		UNTIL(ready(peers[i], XS_POLLIN, 0))
			put(hub, "echo");
		CHECK(relay(peers[i], peers[i]) == 0);
		EXPECT(hub, "echo");
	}
}

static void connect_before_bind(void)
{
	NEEDS_CONNECTIONS();
	const char *where = endpoint();
	void *push = dial(sock(XS_PUSH), where), *pull = sock(XS_PULL);

	put(push, "one");
	put(push, "two|parts");
	nap(3 * SETTLE);
	CHECK(xs_bind(pull, where) >= 0);
	EXPECT(pull, "one");
	EXPECT(pull, "two|parts");
}

static void reconnect_after_rebind(void)
{
	skip_if(over("inproc"), "an inproc name does not reach another context");
	const char *where = endpoint();
	void *push = dial(sock(XS_PUSH), where);

	for (int life = 0; life < 3; life++) {
		void *server = xs_init(), *pull = sock_in(server, XS_PULL);

		EVENTUALLY(xs_bind(pull, where) >= 0);
		UNTIL(ready(pull, XS_POLLIN, 10 * slow))
			put(push, "~");
		put(push, text("life %d", life));
		EXPECT(pull, text("life %d", life));
		CHECK(xs_close(pull) == 0 && xs_term(server) == 0);
	}
}

static void shutdown_connected_endpoint(void)
{
	skip_if(over("inproc"), "inproc endpoints cannot be shut down");
	void *push = sock(XS_PUSH), *gone = sock(XS_PULL), *kept = sock(XS_PULL);
	int id = xs_connect(push, serve(gone)), other = xs_connect(push, serve(kept));

	CHECK(id >= 0 && other >= 0 && id != other);
	UNTIL(ready(gone, XS_POLLIN, 0) && ready(kept, XS_POLLIN, 0))
		put(push, "~");
	CHECK(xs_shutdown(push, id) == 0);
	FAILS(xs_shutdown(push, id), EINVAL);
	FAILS(xs_shutdown(push, id + other + 1000), EINVAL);
	nap(SETTLE);
	ready(push, XS_POLLOUT, 0);
	for (int n = 0; n < 10; n++)
		put(push, text("%d", n));
	for (int n = 0; n < 10; n++)
		EXPECT(kept, text("%d", n));
	QUIET(gone);
}

static void shutdown_bound_endpoint(void)
{
	skip_if(over("inproc"), "inproc endpoints cannot be shut down");
	void *pull = sock(XS_PULL), *heir = sock(XS_PULL);
	const char *gone = endpoint(), *kept = serve(pull);
	int id = xs_bind(pull, gone);

	CHECK(id >= 0 && xs_shutdown(pull, id) == 0);
	QUIET(pull);
	put(dial(sock(XS_PUSH), gone), "for the heir");
	put(dial(sock(XS_PUSH), kept), "still open");
	EXPECT(pull, "still open");
	QUIET(pull);
	EVENTUALLY(xs_bind(heir, gone) >= 0);
	EXPECT(heir, "for the heir");
}

/* Messages */

static void msg_copy_and_move(void)
{
	static const size_t sizes[] = { 1, 29, 30, 32, 5000 };
	char want[5000];

	for (size_t i = 0; i < sizeof(want); i++)
		want[i] = filler(1, i);
	for (int i = 0; i < COUNT(sizes); i++) {
		xs_msg_t first, copy, moved;

		CHECK(!xs_msg_init(&copy) && xs_msg_size(&copy) == 0);
		CHECK(!xs_msg_init_size(&first, sizes[i]) && !xs_msg_init_size(&moved, 100));
		memcpy(xs_msg_data(&first), want, sizes[i]);
		CHECK(!xs_msg_copy(&copy, &first) && xs_msg_size(&first) == sizes[i]);
		CHECK(!xs_msg_move(&moved, &first) && xs_msg_size(&first) == 0);
		CHECK(xs_msg_size(&moved) == sizes[i] &&
		      !memcmp(xs_msg_data(&moved), want, sizes[i]));
		CHECK(!xs_msg_close(&first) && !xs_msg_close(&moved));
		CHECK(xs_msg_size(&copy) == sizes[i] &&
		      !memcmp(xs_msg_data(&copy), want, sizes[i]));
		CHECK(!xs_msg_close(&copy));
	}
}

static char lent[200] = "lent";

static void count_release(void *data, void *counter)
{
	CHECK(data == lent);
	++*(atomic_int *)counter;
}

static void msg_free_callback(void)
{
	void *pull = sock(XS_PULL), *push = dial(sock(XS_PUSH), serve(pull));
	static atomic_int released;
	xs_msg_t msg, copy;

	CHECK(!xs_msg_init_data(&msg, lent, sizeof(lent), count_release, &released));
	CHECK(xs_msg_data(&msg) == lent && xs_msg_size(&msg) == sizeof(lent));
	CHECK(!xs_msg_init(&copy) && !xs_msg_move(&copy, &msg) && !xs_msg_close(&msg));
	CHECK(released == 0 && !xs_msg_close(&copy) && released == 1);

	CHECK(!xs_msg_init_data(&msg, lent, sizeof(lent), count_release, &released));
	CHECK(xs_sendmsg(push, &msg, 0) == sizeof(lent) && xs_msg_size(&msg) == 0);
	EXPECT(pull, "lent");
	EVENTUALLY(released == 2);
	CHECK(!xs_msg_close(&msg) && released == 2);

	CHECK(!xs_msg_init_data(&msg, lent, sizeof(lent), NULL, NULL) && !xs_msg_close(&msg));
}

static void recv_truncates(void)
{
	void *pull = sock(XS_PULL), *push = dial(sock(XS_PUSH), serve(pull));
	char buf[8] = "-------";

	put(push, "0123456789|tail");
	CHECK(put_number(push, 1, 300000, 0) == 0);
	put(push, "next");
	CHECK(xs_recv(pull, buf, 4, 0) == 10 && !strcmp(buf, "0123---") &&
	      option(pull, XS_RCVMORE));
	CHECK(xs_recv(pull, buf, 0, 0) == 4 && !strcmp(buf, "0123---"));
	CHECK(xs_recv(pull, buf, 4, 0) == 300000 && !strcmp(buf + 4, "---"));
	EXPECT(pull, "next");
}

static void message_sizes(void)
{
	static const int sizes[] = {
		4, 253, 254, 255, 256, 4096, 8193, 65536, 5, 1 << 20, 3000001, 6,
	};
	void *pull = sock(XS_PULL), *push = dial(sock(XS_PUSH), serve(pull));

	put(push, "");
	EXPECT(pull, "");
	for (int i = 0; i < COUNT(sizes); i++)
		CHECK(put_number(push, i, sizes[i], 0) == 0);
	for (int i = 0; i < COUNT(sizes); i++)
		CHECK(get_number(pull, sizes[i], 0) == i);
}

static void multipart(void)
{
	static const int sizes[] = { 0, 4, 0, 4, 0 };
	void *pull = sock(XS_PULL), *push = dial(sock(XS_PUSH), serve(pull));
	size_t size = sizeof(int);
	xs_msg_t part;
	int more;

	put(push, "|head||body|");
	put(push, "single");
	CHECK(xs_msg_init(&part) == 0);
	for (int i = 0; i < COUNT(sizes); i++) {
		CHECK(xs_recvmsg(pull, &part, i ? XS_DONTWAIT : 0) == sizes[i]);
		CHECK(xs_getmsgopt(&part, XS_MORE, &more, &size) == 0 && size == sizeof(int));
		CHECK(more == (i < 4) && option(pull, XS_RCVMORE) == more);
	}
	FAILS(xs_getmsgopt(&part, UNKNOWN, &more, &size), EINVAL);
	FAILS(xs_getmsgopt(&part, XS_MORE, &more, &(size_t){ 1 }), EINVAL);
	CHECK(xs_msg_close(&part) == 0);
	EXPECT(pull, "single");
}

static void max_message_size(void)
{
	NEEDS_CONNECTIONS();
	void *pull = sock(XS_PULL), *push;

	CHECK(!xs_setsockopt(pull, XS_MAXMSGSIZE, &(uint64_t){ 300 }, sizeof(uint64_t)));
	push = dial(sock(XS_PUSH), serve(pull));
	CHECK(put_number(push, 1, 300, 0) == 0 && get_number(pull, 300, 0) == 1);
	CHECK(put_number(push, 2, 301, 0) == 0);
	QUIET(pull);
	UNTIL(ready(pull, XS_POLLIN, 10 * slow))
		CHECK(put_number(push, 3, 8, 0) == 0);
	CHECK(get_number(pull, 8, 0) == 3);
}

static void tcp_frames_sent(void)
{
	skip_if(!over("tcp"), "the TCP wire format");
	static const char head[] = "\3\1hi\1\0\xfe\0", escape[] = "\xff\0\0\0\0\0\0\0\xff\0";
	char body[254] = "", wire[8 + 253 + 10 + 254];
	void *push = sock(XS_PUSH);
	int fd = dial_raw(serve(push));

	put(push, "hi|");
	CHECK(xs_send(push, body, 253, 0) == 253 && xs_send(push, body, 254, 0) == 254);
	CHECK(recv(fd, wire, sizeof(wire), MSG_WAITALL) == sizeof(wire));
	CHECK(!memcmp(wire, head, 8) && !memcmp(wire + 8 + 253, escape, 10));
}

/* Pair and pipeline */

static void pair_both_ways(void)
{
	void *a = sock(XS_PAIR), *b = sock(XS_PAIR);
	const char *where = serve(a);

	FAILS(xs_send(a, "x", 1, XS_DONTWAIT), EAGAIN);
	dial(b, where);
	put(a, "a1");
	put(a, "a2|more");
	put(b, "b1");
	EXPECT(a, "b1");
	EXPECT(b, "a1");
	EXPECT(b, "a2|more");
	QUIET(a);
}

static void *send_stream(void *push)
{
	for (int n = 0; n < 20000; n++)
		CHECK(put_number(push, n, 4 + n % 200, 0) == 0);
	return NULL;
}

static void push_keeps_order(void)
{
	void *pull = sock(XS_PULL);
	pthread_t sender = spawn(send_stream, dial(sock(XS_PUSH), serve(pull)));

	for (int n = 0; n < 20000; n++)
		CHECK(get_number(pull, 4 + n % 200, 0) == n);
	pthread_join(sender, NULL);
	QUIET(pull);
}

static void push_balances_load(void)
{
	void *push = sock(XS_PUSH), *pulls[3];
	const char *where = serve(push), *got;
	int share[3] = { 0 }, seen[60] = { 0 }, total = 0;

	for (int i = 0; i < 3; i++) {
		pulls[i] = dial(sock(XS_PULL), where);
		UNTIL(ready(pulls[i], XS_POLLIN, 10 * slow))
			put(push, "~");
	}
	for (int n = 0; n < 60; n++)
		put(push, text("%d", n));
	UNTIL(total == 60)
		for (int i = 0; i < 3; i++)
			for (; (got = get_within(pulls[i], 0)); share[i]++, total++)
				CHECK(atoi(got) < 60 && !seen[atoi(got)]++);
	CHECK(share[0] >= 15 && share[1] >= 15 && share[2] >= 15);
}

/* A late sender's backlog does not wait behind an early one's. Reading up to 2000 ahead passes. */
static void pull_queues_fairly(void)
{
	void *pull = sock(XS_PULL), *push[2];
	int next[2] = { 0, 0 };
	const char *where;

	set(pull, XS_RCVHWM, 5000);
	where = serve(pull);
	for (int i = 0; i < 2; i++) {
		push[i] = sock(XS_PUSH);
		set(push[i], XS_SNDHWM, 5000);
		put(dial(push[i], where), "hello");
		EXPECT(pull, "hello");
	}
	for (int i = 0; i < 2; i++) {
		for (int n = 0; n < 3000; n++)
			CHECK(put_number(push[i], 2 * n + i, 32, 0) == 0);
		nap(2 * SETTLE);
	}
	for (int n = 0; n < 6000; n++) {
		int got = get_number(pull, 32, 0);

		CHECK(got >= 0 && got / 2 == next[got % 2]++);
		CHECK(n != 3000 || (next[0] >= 450 && next[1] >= 450));
	}
}

static void hwm_blocks_without_loss(void)
{
	static const int pairs[][2] = { { XS_PUSH, XS_PULL }, { XS_PAIR, XS_PAIR } };

	for (int i = 0; i < COUNT(pairs); i++) {
		void *from = small_marks(sock(pairs[i][0])), *to = small_marks(sock(pairs[i][1]));
		int taken;

		put(dial(from, serve(to)), "hello");
		EXPECT(to, "hello");
		taken = fill(from);
		CHECK(taken > 0 && !(option(from, XS_EVENTS) & XS_POLLOUT));
		for (int n = 0; n < taken; n++)
			CHECK(get_number(to, BULK, 0) == n);
		put(from, "room again");
		EXPECT(to, "room again");
	}
}

static void timeouts(void)
{
	void *s = sock(XS_XREQ);
	long long start;
	char byte;

	serve(s);
	for (int ms = 0; ms <= 2 * SETTLE; ms += 2 * SETTLE) {
		start = now();
		FAILS(xs_recv(s, &byte, 1, XS_DONTWAIT), EAGAIN);
		FAILS(xs_send(s, "x", 1, XS_DONTWAIT), EAGAIN);
		CHECK(took(start, 0));
		set(s, XS_RCVTIMEO, ms);
		set(s, XS_SNDTIMEO, ms);
		start = now();
		FAILS(xs_recv(s, &byte, 1, 0), EAGAIN);
		CHECK(took(start, ms));
		start = now();
		FAILS(xs_send(s, "x", 1, 0), EAGAIN);
		CHECK(took(start, ms));
	}
}

/* Request and reply */

static void req_rep_take_turns(void)
{
	void *rep = sock(XS_REP), *req = dial(sock(XS_REQ), serve(rep));
	char byte;

	for (int n = 0; n < 20; n++) {
		FAILS(xs_recv(req, &byte, 1, 0), EFSM);
		FAILS(xs_send(rep, "x", 1, 0), EFSM);
		put(req, text("ask||%d", n));
		FAILS(xs_send(req, "x", 1, 0), EFSM);
		CHECK(option(req, XS_EVENTS) == 0);
		EXPECT(rep, text("ask||%d", n));
		FAILS(xs_recv(rep, &byte, 1, 0), EFSM);
		CHECK(option(rep, XS_EVENTS) == XS_POLLOUT);
		put(rep, text("%d|answer", n));
		EXPECT(req, text("%d|answer", n));
	}
}

static void rep_answers_the_asker(void)
{
	void *rep = sock(XS_REP), *reqs[5];
	const char *where = serve(rep), *got;

	for (int i = 0; i < 5; i++) {
		reqs[i] = dial(sock(XS_REQ), where);
		put(reqs[i], text("%d", i));
	}
	for (int i = 0; i < 5; i++) {
		CHECK((got = get(rep)));
		put(rep, text("for %.9s", got));
	}
	for (int i = 0; i < 5; i++)
		EXPECT(reqs[i], text("for %d", i));
}

static void req_balances_load(void)
{
	xs_pollitem_t reps[2];
	void *req = sock(XS_REQ);
	int share[2] = { 0, 0 };

	for (int i = 0; i < 2; i++) {
		reps[i] = (xs_pollitem_t){ .socket = sock(XS_REP), .events = XS_POLLIN };
		dial(req, serve(reps[i].socket));
	}
	/* Counting starts when both services have been reached. */
	for (long long n = 0, end = now() + 2 * PATIENCE; n < 20; n += share[0] && share[1]) {
		int i;

		put(req, "work");
		CHECK(xs_poll(reps, 2, PATIENCE) == 1 && now() < end);
		i = !reps[0].revents;
		EXPECT(reps[i].socket, "work");
		put(reps[i].socket, text("done by %d", i));
		EXPECT(req, text("done by %d", i));
		share[i]++;
	}
	CHECK(share[0] >= 7 && share[1] >= 7);
}

static void request_envelopes(void)
{
	void *xrep = sock(XS_XREP), *req = dial(sock(XS_REQ), serve(xrep));
	void *rep = sock(XS_REP), *xreq = dial(sock(XS_XREQ), serve(rep));
	char id[255];
	int size;

	put(req, "ask");
	size = xs_recv(xrep, id, sizeof(id), 0);
	CHECK(size >= 1 && size <= 255 && id[0] == 0 && option(xrep, XS_RCVMORE));
	EXPECT(xrep, "|ask");
	CHECK(xs_send(xrep, id, size, XS_SNDMORE) == size);
	put(xrep, "|answer");
	EXPECT(req, "answer");

	put(xreq, "hop1|hop2||first");
	put(xreq, "|second");
	EXPECT(rep, "first");
	put(rep, "1");
	EXPECT(rep, "second");
	put(rep, "2");
	EXPECT(xreq, "hop1|hop2||1");
	EXPECT(xreq, "|2");
}

static void xrep_routes_by_identity(void)
{
	void *xrep = sock(XS_XREP), *ann = sock(XS_XREQ), *bob = sock(XS_XREQ);
	const char *where = serve(xrep);

	put(xrep, "ann|too early");
	set_text(ann, XS_IDENTITY, "ann");
	set_text(bob, XS_IDENTITY, "bob");
	put(dial(ann, where), "hi");
	EXPECT(xrep, "ann|hi");
	put(dial(bob, where), "hi|there");
	EXPECT(xrep, "bob|hi|there");
	put(xrep, "nobody|ann|lost");
	put(xrep, "bob|b1");
	put(xrep, "ann|a1|a2");
	put(xrep, "bob|b2");
	EXPECT(ann, "a1|a2");
	EXPECT(bob, "b1");
	EXPECT(bob, "b2");
	QUIET(ann);
}

/* Publish and subscribe */

static void sub_filters_by_prefix(void)
{
	static const char *const news[] = {
		"ca", "cat", "", "dog|cat", "cattle|x", "bobcat", "do",
	};
	void *pub = sock(XS_PUB), *all, *some, *none;
	const char *where = serve(pub);

	put(pub, "cat, before anyone listens");
	all = dial(sock(XS_SUB), where);
	none = dial(sock(XS_SUB), where);
	some = sock(XS_SUB);
	set_text(some, XS_SUBSCRIBE, "cat");
	dial(some, where);
	set_text(some, XS_SUBSCRIBE, "catt");
	set_text(some, XS_SUBSCRIBE, "dog");
	set_text(all, XS_SUBSCRIBE, "");
	sync_sub(pub, all);
	sync_sub(pub, some);
	sync_sub(pub, none);
	for (int i = 0; i < COUNT(news); i++)
		put(pub, news[i]);
	for (int i = 0; i < COUNT(news); i++)
		EXPECT(all, news[i]);
	EXPECT(some, "cat");
	EXPECT(some, "dog|cat");
	EXPECT(some, "cattle|x");
	QUIET(some);
	QUIET(none);
}

static void unsubscribe(void)
{
	void *pub = sock(XS_PUB), *sub = dial(sock(XS_SUB), serve(pub));

	set_text(sub, XS_SUBSCRIBE, "a");
	set_text(sub, XS_SUBSCRIBE, "ab");
	sync_sub(pub, sub);
	put(pub, "ax");
	EXPECT(sub, "ax");
	set_text(sub, XS_UNSUBSCRIBE, "a");
	sync_sub(pub, sub);
	put(pub, "ax");
	put(pub, "abx");
	EXPECT(sub, "abx");
}

static void topic_filter(void)
{
	static const char *const refused[] = {
		"eu.paris.wind", "us.paris.temp", "eu.a.b.temp", "eu",
	};
	void *pub = sock(XS_PUB), *sub = sock(XS_SUB);

	CHECK(option(sub, XS_FILTER) == XS_FILTER_PREFIX);
	set(sub, XS_FILTER, XS_FILTER_TOPIC);
	set_text(dial(sub, serve(pub)), XS_SUBSCRIBE, "eu.*.temp");
	sync_sub(pub, sub);
	put(pub, "eu.paris.temp");
	for (int i = 0; i < COUNT(refused); i++)
		put(pub, refused[i]);
	put(pub, "eu.rome.temp.max|31");
	EXPECT(sub, "eu.paris.temp");
	EXPECT(sub, "eu.rome.temp.max|31");
}

static void pub_drops_at_hwm(void)
{
	void *pub = small_marks(sock(XS_PUB)), *sub = dial(small_marks(sock(XS_SUB)), serve(pub));
	int count = 0, last = -1;

	set_text(sub, XS_SUBSCRIBE, "");
	UNTIL(ready(sub, XS_POLLIN, 10 * slow))
		put(pub, "~");
	QUIET(sub);
	for (int n = 0; n < BULK_MAX; n++)
		CHECK(put_number(pub, n, BULK, XS_DONTWAIT) == 0);
	for (; ready(sub, XS_POLLIN, 3 * SETTLE); count++) {
		int got = get_number(sub, BULK, 0);

		CHECK(got > last);
		last = got;
	}
	CHECK(count > 0 && count < BULK_MAX);
	UNTIL(ready(sub, XS_POLLIN, 10 * slow))
		CHECK(put_number(pub, BULK_MAX, BULK, 0) == 0);
}

/* The bytes ahead of the topic are left open: the manual and libxs disagree on them. */
static void subscriptions_are_forwarded(void)
{
	void *origin = sock(XS_XPUB), *xsub = dial(sock(XS_XSUB), serve(origin));
	void *xpub = sock(XS_XPUB), *sub = dial(sock(XS_SUB), serve(xpub));
	char on[32], off[32];
	int size;

	set_text(sub, XS_SUBSCRIBE, "news");
	CHECK(relay(xpub, xsub) == 0);
	EVENTUALLY(ready(xsub, XS_POLLOUT, 0) && ready(origin, XS_POLLIN, 0));
	size = xs_recv(origin, on, sizeof(on), 0);
	CHECK(size > 4 && size <= 8 && !memcmp(on + size - 4, "news", 4));
	put(origin, "sport");
	put(origin, "news|today");
	CHECK(relay(xsub, xpub) == 0);
	EXPECT(sub, "news|today");
	set_text(sub, XS_UNSUBSCRIBE, "news");
	CHECK(relay(xpub, xsub) == 0 && xs_recv(origin, off, sizeof(off), 0) == size);
	CHECK(!memcmp(off + size - 4, "news", 4) && memcmp(on, off, size - 4));
	put(origin, "news|tomorrow");
	QUIET(xsub);
}

/* Surveys */

static void survey_collects_answers(void)
{
	void *surveyor = sock(XS_SURVEYOR), *voters[3];
	const char *where = serve(surveyor), *got;
	char byte;

	set(surveyor, XS_SURVEY_TIMEOUT, 3 * PATIENCE);
	FAILS(xs_recv(surveyor, &byte, 1, 0), EFSM);
	for (int i = 0; i < 3; i++)
		voters[i] = dial(sock(XS_RESPONDENT), where);
	sync_survey(surveyor, voters, 3);
	for (int round = 0; round < 2; round++) {
		int votes = 0;

		put(surveyor, text("round %d", round));
		for (int i = 0; i < 3; i++) {
			FAILS(xs_send(voters[i], "x", 1, 0), EFSM);
			EXPECT(voters[i], text("round %d", round));
			put(voters[i], text("%d", 1 << i));
		}
		for (int i = 0; i < 3; i++) {
			CHECK((got = get_within(surveyor, PATIENCE)));
			votes |= atoi(got);
		}
		CHECK(votes == 7);
	}
}

static void survey_deadline(void)
{
	void *surveyor = sock(XS_SURVEYOR), *voter = dial(sock(XS_RESPONDENT), serve(surveyor));
	long long start;
	char byte;

	sync_survey(surveyor, &voter, 1);
	set(surveyor, XS_SURVEY_TIMEOUT, 3 * SETTLE);
	start = now();
	put(surveyor, "anyone?");
	EXPECT(voter, "anyone?");
	/* The manual names both errors for the call that meets the deadline. */
	CHECK(xs_recv(surveyor, &byte, 1, 0) == -1 && (errno == ETIMEDOUT || errno == EAGAIN));
	CHECK(took(start, 3 * SETTLE));
	nap(SETTLE);
	FAILS(xs_recv(surveyor, &byte, 1, 0), ETIMEDOUT);
}

static void raw_survey_envelopes(void)
{
	void *xsurveyor = sock(XS_XSURVEYOR);
	void *xrespondent = dial(sock(XS_XRESPONDENT), serve(xsurveyor));
	char id[255];
	int size;

	UNTIL(ready(xrespondent, XS_POLLIN, 10 * slow))
		put(xsurveyor, "0001|question");
	size = xs_recv(xrespondent, id, sizeof(id), 0);
	CHECK(size >= 1 && size <= 255 && option(xrespondent, XS_RCVMORE));
	EXPECT(xrespondent, "0001|question");
	for (int n = 0; n < 2; n++) {
		CHECK(xs_send(xrespondent, id, size, XS_SNDMORE) == size);
		put(xrespondent, text("0001|answer %d", n));
	}
	EXPECT(xsurveyor, "0001|answer 0");
	EXPECT(xsurveyor, "0001|answer 1");
}

/* Waiting */

static void poll_sockets_and_fds(void)
{
	void *pull = sock(XS_PULL), *push = dial(sock(XS_PUSH), serve(pull));
	long long start = now();
	int fds[2];

	CHECK(pipe(fds) == 0);
	xs_pollitem_t items[] = {
		{ pull, fds[1], XS_POLLIN | XS_POLLOUT | XS_POLLERR, -1 }, /* the socket wins */
		{ NULL, fds[0], XS_POLLIN, -1 },
		{ NULL, fds[1], XS_POLLOUT, -1 },
	};

	CHECK(xs_poll(items, 2, SETTLE) == 0 && took(start, SETTLE));
	CHECK(!items[0].revents && !items[1].revents);
	CHECK(write(fds[1], "x", 1) == 1 && xs_poll(items, 2, -1) == 1);
	CHECK(!items[0].revents && items[1].revents == XS_POLLIN);
	CHECK(ready(push, XS_POLLIN | XS_POLLOUT, PATIENCE) == XS_POLLOUT);
	put(push, "wake");
	CHECK(xs_poll(items, 1, -1) == 1);
	for (int again = 0; again < 2; again++) {
		CHECK(xs_poll(items, 3, 0) == 3);
		CHECK(items[0].revents == XS_POLLIN && items[2].revents == XS_POLLOUT);
	}
	EXPECT(pull, "wake");
	CHECK(xs_poll(items, 1, 0) == 0);
}

static void fd_and_events(void)
{
	void *pull = sock(XS_PULL), *push = dial(sock(XS_PUSH), serve(pull));
	struct pollfd hint = { .fd = option(pull, XS_FD), .events = POLLIN };

	for (int n = 0; n < 50; n++) {
		CHECK(option(pull, XS_EVENTS) == 0);
		put(push, text("%d", n));
		do
			CHECK(poll(&hint, 1, PATIENCE) == 1);
		while (!(option(pull, XS_EVENTS) & XS_POLLIN));
		SAME(get_any(pull, XS_DONTWAIT), text("%d", n));
	}
	/* An idle socket lets an event loop sleep. */
	EVENTUALLY(option(pull, XS_EVENTS) == 0 && poll(&hint, 1, 0) == 0);
}

static void signals_interrupt(void)
{
	void *s = sock(XS_PAIR);
	const char *where = serve(s);
	xs_pollitem_t item = { .socket = s, .events = XS_POLLIN };
	char byte;

	pester(1);
	for (int forever = 0; forever < 2; forever++) {
		FAILS(xs_recv(s, &byte, 1, 0), EINTR);
		FAILS(xs_send(s, "x", 1, 0), EINTR);
		FAILS(xs_poll(&item, 1, forever ? -1 : PATIENCE), EINTR);
		set(s, XS_RCVTIMEO, -1);
		set(s, XS_SNDTIMEO, -1);
	}
	pester(0);
	void *peer = dial(sock(XS_PAIR), where);

	put(s, "only this");
	EXPECT(peer, "only this");
}

/* Closing */

static atomic_int blocking;

static void *block_until_eterm(void *how)
{
	void *s = xs_socket(ctx, XS_PAIR);
	xs_pollitem_t item = { .socket = s, .events = XS_POLLIN };
	int value = 0;

	serve(s);
	blocking++;
	if (!strcmp(how, "recv"))
		FAILS(xs_recv(s, &value, 1, 0), ETERM);
	else if (!strcmp(how, "send"))
		FAILS(xs_send(s, &value, 1, 0), ETERM);
	else
		FAILS(xs_poll(&item, 1, -1), ETERM);
	FAILS(xs_send(s, &value, 1, XS_DONTWAIT), ETERM);
	FAILS(xs_bind(s, "inproc://late"), ETERM);
	FAILS(xs_connect(s, "inproc://late"), ETERM);
	FAILS(xs_shutdown(s, 1), ETERM);
	FAILS(xs_setsockopt(s, XS_LINGER, &value, sizeof(value)), ETERM);
	FAILS(xs_getsockopt(s, XS_EVENTS, &value, &(size_t){ sizeof(value) }), ETERM);
	CHECK(!xs_socket(ctx, XS_PAIR) && errno == ETERM);
	nap(SETTLE);
	blocking--;
	CHECK(xs_close(s) == 0);
	return NULL;
}

static void term_wakes_blocked_calls(void)
{
	static char how[][5] = { "recv", "send", "poll" };
	pthread_t threads[3];

	for (int i = 0; i < 3; i++) {
		threads[i] = spawn(block_until_eterm, how[i]);
		EVENTUALLY(blocking == i + 1);
	}
	nap(SETTLE);
	CHECK(xs_term(ctx) == 0 && blocking == 0);
	for (int i = 0; i < 3; i++)
		pthread_join(threads[i], NULL);
	ctx = NULL;
}

static void *send_and_leave(void *where)
{
	void *own = over("inproc") ? ctx : xs_init(), *push = dial(sock_in(own, XS_PUSH), where);

	for (int n = 0; n < 900; n++)
		CHECK(put_number(push, n, BULK, 0) == 0);
	CHECK(xs_close(push) == 0 && (own == ctx || xs_term(own) == 0));
	return NULL;
}

static void linger_delivers_after_close(void)
{
	void *pull = small_marks(sock(XS_PULL));
	pthread_t sender = spawn(send_and_leave, (void *)serve(pull));

	nap(SETTLE);
	for (int n = 0; n < 900; n++)
		CHECK(get_number(pull, BULK, 0) == n);
	pthread_join(sender, NULL);
}

static void linger_expires(void)
{
	skip_if(over("inproc"), "no inproc peer can come once the context is ending");
	const char *where = endpoint();
	void *pull = sock(XS_PULL);

	for (int ms = 0; ms <= 4 * SETTLE; ms += 4 * SETTLE) {
		void *own = xs_init(), *push = dial(sock_in(own, XS_PUSH), where);
		long long start;

		put(push, "undeliverable");
		set(push, XS_LINGER, ms);
		start = now();
		CHECK(xs_close(push) == 0 && xs_term(own) == 0 && took(start, ms));
	}
	CHECK(xs_bind(pull, where) >= 0);
	SAME(get_within(pull, 3 * SETTLE), NULL);
}

int main(int argc, char **argv)
{
	static const struct test tests[] = {
		CASE(version_and_abi), CASE(socket_types), CASE(null_handles),
		CASE(context_options),
		CASE(option_defaults_and_values), CASE(option_errors),
		CASE(endpoint_errors), CASE(bind_errors), CASE(wildcard_interface_and_source),
		CASE(several_transports_at_once), CASE(connect_before_bind),
		CASE(reconnect_after_rebind),
		CASE(shutdown_connected_endpoint), CASE(shutdown_bound_endpoint),
		CASE(msg_copy_and_move), CASE(msg_free_callback), CASE(recv_truncates),
		CASE(message_sizes), CASE(multipart), CASE(max_message_size), CASE(tcp_frames_sent),
		CASE(pair_both_ways), CASE(push_keeps_order), CASE(push_balances_load),
		CASE(pull_queues_fairly), CASE(hwm_blocks_without_loss), CASE(timeouts),
		CASE(req_rep_take_turns), CASE(rep_answers_the_asker), CASE(req_balances_load),
		CASE(request_envelopes), CASE(xrep_routes_by_identity),
		CASE(sub_filters_by_prefix), CASE(unsubscribe), CASE(topic_filter),
		CASE(pub_drops_at_hwm), CASE(subscriptions_are_forwarded),
		CASE(survey_collects_answers), CASE(survey_deadline), CASE(raw_survey_envelopes),
		CASE(poll_sockets_and_fds), CASE(fd_and_events), CASE(signals_interrupt),
		CASE(term_wakes_blocked_calls), CASE(linger_delivers_after_close),
		CASE(linger_expires),
	};

	return run_suite(tests, COUNT(tests), argc, argv);
}
