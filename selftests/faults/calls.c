// SPDX-License-Identifier: MIT
/* Each allocation and each user copy of a call fails in turn. The call can then be made again. */
#include <fcntl.h>

#include "faulty.h"

static struct {
	int fd;
	int nth;
	bool struck;
	int errors;
} sweep;

static void arm(void)
{
	const char *nth = text_of("%d", sweep.nth);

	CHECK(pwrite(sweep.fd, nth, strlen(nth), 0) > 0);
}

/* A fault that is still to come may strike these very calls. Returns @failed. */
static bool disarm(bool failed)
{
	int error = errno;
	char left = 0;

	sweep.struck = pread(sweep.fd, &left, 1, 0) == 1 && left == '0';
	EVENTUALLY(pwrite(sweep.fd, "0", 1, 0) == 1);
	if (failed && (!sweep.struck || (error != ENOMEM && error != EFAULT)))
		die("with fault %d the error is: %s", sweep.nth, xs_strerror(error));
	sweep.errors += failed;
	return failed;
}

/* True until a round has had fewer chances of a fault than its number. */
static bool next_fault(void)
{
	if (!sweep.nth) {
		sweep.fd = open("/proc/thread-self/fail-nth", O_RDWR);
		CHECK(sweep.fd >= 0);
	} else if (!sweep.struck) {
		CHECK(sweep.nth > 1);
		printf("# %d faults, %d errors\n", sweep.nth - 1, sweep.errors);
		fflush(stdout);
		return false;
	}
	sweep.nth++;
	return true;
}

/* Evaluates @succeeds under the round's fault; if that gives a clean error, again with none. */
#define DESPITE_FAULT(succeeds) do {			\
	bool again_ = false;				\
							\
	arm();						\
	while (!(succeeds)) {				\
		CHECK(!again_);				\
		again_ = disarm(true);			\
	}						\
	if (!again_)					\
		disarm(false);				\
} while (0)

static void use_and_close(void *receiver, void *sender)
{
	put(sender, "still|usable");
	expect(receiver, "still|usable");
	close_socket(sender);
	close_socket(receiver);
}

static bool made(void **handle, void *result)
{
	*handle = result;
	return result;
}

TEST_F(faulty, open)
{
	/* Between the two variants: both rings, and a pattern that allocates. */
	int type = transport_is("rdma") ? XS_REP : XS_XPUB;
	void *context, *socket;

	while (next_fault()) {
		context = NULL;
		DESPITE_FAULT((context || made(&context, xs_init())) &&
			      made(&socket, xs_socket(context, type)));
		bind_fresh(socket);
		close_socket(socket);
		CHECK_EQ(xs_term(context), 0);
	}
}

TEST_F(faulty, bind)
{
	while (next_fault()) {
		const char *endpoint = fresh_endpoint();
		void *pull = open_socket(XS_PULL);

		DESPITE_FAULT(xs_bind(pull, endpoint) >= 0);
		use_and_close(pull, dial(XS_PUSH, endpoint));
	}
}

TEST_F(faulty, connect)
{
	while (next_fault()) {
		void *pull = open_socket(XS_PULL), *push = open_socket(XS_PUSH);
		const char *endpoint = bind_fresh(pull);

		DESPITE_FAULT(xs_connect(push, endpoint) >= 0);
		CHECK_EQ(socket_info(push).endpoints, 1);
		use_and_close(pull, push);
	}
}

TEST_F(faulty, refuse)
{
	const struct kxs_refusal refusal = { .code = 7, .retry_ms = KXS_RETRY_NEVER };
	void *pull = open_socket(XS_PULL);
	const char *endpoint = bind_fresh(pull);

	set_int(pull, KXS_ASK, 1);
	set_int(pull, KXS_ASK_TIMEOUT, PATIENCE);
	expect_event(pull, KXS_EVENT_LISTENING);
	while (next_fault()) {
		void *push = open_socket(XS_PUSH);
		struct kxs_event event = {};
		bool asked = false;

		set_int(push, KXS_CONNECT_TIMEOUT, PATIENCE);
		connect_to(push, endpoint);
		CHECK(ready(pull, POLLPRI, PATIENCE));
		DESPITE_FAULT((asked = asked || !kxs_next_event(pull, &event, 0)) &&
			      !kxs_refuse(pull, event.peer, &refusal));
		CHECK_EQ(await_event(push, KXS_EVENT_REFUSED).reason.code, refusal.code);
		close_socket(push);
		while (!kxs_next_event(pull, &event, 0))
			;
	}
}

TEST_F(faulty, subscribe)
{
	while (next_fault()) {
		void *pub = open_socket(XS_PUB), *sub = open_socket(XS_SUB);

		/* The new topic has to split this one's node. */
		set_text(sub, XS_SUBSCRIBE, "stop");
		join(pub, sub);
		DESPITE_FAULT(!xs_setsockopt(sub, XS_SUBSCRIBE, "still", 5));
		/* On inproc:// the call also makes the publisher's event, which may be struck. */
		while (!socket_info(pub).events_lost &&
		       await_event(pub, KXS_EVENT_SUBSCRIBED).data_len != 5)
			;
		use_and_close(sub, pub);
	}
}

static char message[100 * KIB];

/* New sockets each round, as used ones keep spare memory. Each message arrives exactly once. */
static void sweep_send(size_t size)
{
	fill_pattern(message, size, 1);
	while (next_fault()) {
		void *pull = open_socket(XS_PULL), *push = open_socket(XS_PUSH);
		static char got[sizeof(message)];

		join(pull, push);
		DESPITE_FAULT(xs_send(push, message, size, 0) >= 0);
		CHECK_EQ(xs_recv(pull, got, sizeof(got), 0), size);
		check_pattern(got, size, 1);
		use_and_close(pull, push);
	}
}

TEST_F(faulty, send_by_ring)
{
	sweep_send(100);
}

TEST_F(faulty, send_by_ioctl)
{
	sweep_send(sizeof(message));
}

TEST_F(faulty, receive)
{
	void *rep = open_socket(XS_REP), *req = open_socket(XS_REQ);

	join(rep, req);
	while (next_fault()) {
		fill_pattern(message, sizeof(message), sweep.nth);
		CHECK_EQ(xs_send(req, message, sizeof(message), 0), sizeof(message));
		memset(message, 0, sizeof(message));
		DESPITE_FAULT(xs_recv(rep, message, sizeof(message), 0) == sizeof(message));
		check_pattern(message, sizeof(message), sweep.nth);
		put(rep, "reply");
		expect(req, "reply");
	}
}

enum { LARGE = KXS_ZERO_COPY_MIN + 1 };

/* The kernel logs a thread whose stack it cannot allocate. This region is too large for reuse. */
static void start_arena_thread(void *socket)
{
	xs_msg_t part;

	CHECK_EQ(kxs_msg_alloc(socket, &part, 2 * LARGE), 0);
	xs_msg_close(&part);
}

/* A new context each round, as a used one keeps its regions. */
static void sweep_large(void (*pass)(void *push, void *pull))
{
	while (next_fault()) {
		void *pull = with_zero_copy(open_socket(XS_PULL));
		void *push = with_zero_copy(open_socket(XS_PUSH));

		join(pull, push);
		start_arena_thread(push);
		pass(push, pull);
		use_and_close(pull, push);
		end_context();
	}
}

static void strike_allocation(void *push, void *pull)
{
	xs_msg_t part;

	DESPITE_FAULT(!kxs_msg_alloc(push, &part, LARGE));
	fill_numbered(xs_msg_data(&part), 1, LARGE);
	CHECK_EQ(xs_sendmsg(push, &part, 0), LARGE);
	CHECK_EQ(take_numbered(pull), 1);
}

static void strike_loan(void *push, void *pull)
{
	xs_msg_t part;
	struct loan *loan = new_loan(&part, 1, LARGE, 3);

	DESPITE_FAULT(xs_sendmsg(push, &part, 0) == LARGE);
	CHECK_EQ(take_numbered(pull), 1);
	await_return(loan);
}

static void strike_hand_over(void *push, void *pull)
{
	xs_msg_t part;

	put_numbered(push, 1, LARGE);
	CHECK(ready(pull, POLLIN, PATIENCE));
	xs_msg_init(&part);
	DESPITE_FAULT(xs_recvmsg(pull, &part, 0) == LARGE);
	CHECK_EQ(check_numbered(xs_msg_data(&part), LARGE), 1);
	xs_msg_close(&part);
}

TEST_F_TIMEOUT(faulty, allocate_region, 90)
{
	sweep_large(strike_allocation);
}

TEST_F_TIMEOUT(faulty, send_lent, 90)
{
	sweep_large(strike_loan);
}

TEST_F_TIMEOUT(faulty, receive_region, 90)
{
	sweep_large(strike_hand_over);
}

TEST_F(faulty, close)
{
	while (next_fault()) {
		void *pull = open_socket(XS_PULL), *push = open_socket(XS_PUSH);

		join(pull, push);
		set_int(push, XS_LINGER, -1);
		put_sequence(push, 0, 20, 1000);
		DESPITE_FAULT(!xs_close(push));
		expect_sequence(pull, 0, 20);
		await_peers(pull, 0);
		close_socket(pull);
	}
}

TEST_HARNESS_MAIN
