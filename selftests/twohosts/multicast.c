// SPDX-License-Identifier: MIT
/* pgm:// and epgm:// between two guests. Guest a subscribes, and b publishes. */
#include "kxs_test.h"

FIXTURE(group) {
	const char *endpoint;
	bool subscribes;
	void *socket;
};

FIXTURE_VARIANT(group) { const char *scheme; };
FIXTURE_VARIANT_ADD(group, pgm) { "pgm" };
FIXTURE_VARIANT_ADD(group, epgm) { "epgm" };

#define MEET(step) shell("meet-peer %s-%s-%s", variant->scheme, _metadata->name, step)

FIXTURE_SETUP(group)
{
	/* Both guests run the same cases, so they count the same ports. */
	self->endpoint = text_of("%s://%s;239.192.0.1:%d", variant->scheme,
				 setting("KXS_TEST_NETDEV"), fresh_port());
	self->subscribes = on_guest_a();
	self->socket = open_socket(self->subscribes ? XS_SUB : XS_PUB);
	set_int(self->socket, XS_RATE, 8000);
	set_int(self->socket, XS_RCVBUF, 200 * KIB);
	set_int(self->socket, XS_SNDHWM, 0);
	if (self->subscribes)
		set_text(self->socket, XS_SUBSCRIBE, "");
}

FIXTURE_TEARDOWN(group)
{
	shell("tc qdisc del dev $KXS_TEST_NETDEV root 2>/dev/null || true");
	MEET("end");
}

/* A receiver can ask only for what follows the first packet it saw. */
#define JOIN() do {						\
	if (self->subscribes)					\
		connect_to(self->socket, self->endpoint);	\
	MEET("listening");					\
	if (self->subscribes) {					\
		expect(self->socket, "first|message");		\
	} else {						\
		bind_to(self->socket, self->endpoint);		\
		put(self->socket, "first|message");		\
	}							\
	MEET("joined");						\
} while (0)

static void lose(int percent)
{
	shell("tc qdisc replace dev $KXS_TEST_NETDEV root netem loss %d%%", percent);
}

TEST_F(group, lost_packets_are_repaired)
{
	JOIN();
	lose(5);
	if (self->subscribes) {
		set_int(self->socket, XS_RCVTIMEO, 3 * PATIENCE);
		expect_sequence(self->socket, 0, 1003);
		expect_no_event(self->socket, KXS_EVENT_DISCONNECTED);
	} else {
		put_sequence(self->socket, 0, 1000, 100);
		put_sequence(self->socket, 1000, 1003, 50 * KIB);
		CHECK_EQ(kxs_flush(self->socket, PATIENCE), 0);
		shell("tc -s qdisc show dev $KXS_TEST_NETDEV | grep -q 'dropped [1-9]'");
	}
	MEET("received");
}

TEST_F(group, loss_beyond_repair_is_reported_and_tears_no_message)
{
	uint32_t number = 0, before;

	/* The sender's window is then 20 packets. */
	if (!self->subscribes)
		set_int(self->socket, XS_RECOVERY_IVL, 30);
	JOIN();
	if (self->subscribes) {
		await_cause(self->socket, KXS_EVENT_DISCONNECTED, KXS_CAUSE_CONNECTION_LOST);
		await_event(self->socket, KXS_EVENT_CONNECTED);
		do {
			before = number;
			number = take_numbered(self->socket);
			CHECK(number > before);
		} while (number < 109);
	} else {
		lose(100);
		put_sequence(self->socket, 0, 100, 2000);
		CHECK_EQ(kxs_flush(self->socket, PATIENCE), 0);
		lose(0);
		put_sequence(self->socket, 100, 110, 2000);
	}
	MEET("received");
}

TEST_F(group, a_slow_reader_gets_all_of_a_publisher_that_has_closed)
{
	long started;

	set_int(self->socket, XS_RCVHWM, 4);
	set_int(self->socket, XS_RATE, 800);
	/* Nobody repairs once the publisher has gone, so the whole stream must fit in here. */
	shell("sysctl -q net.core.rmem_max=%d", (int)(2 * MIB));
	set_int(self->socket, XS_RCVBUF, 2 * MIB);
	JOIN();
	started = now_ms();
	if (self->subscribes) {
		MEET("closed");
		expect_sequence(self->socket, 0, 300);
	} else {
		set_int(self->socket, XS_LINGER, -1);
		put_sequence(self->socket, 0, 300, 1000);
	}
	close_socket(self->socket);
	CHECK_RANGE(TIMED(end_context()), 0, 2 * PATIENCE);
	if (!self->subscribes) {
		/* 100 kB a second from the first send, and the first second's may leave at once. */
		CHECK(now_ms() - started >= 2000);
		MEET("closed");
	}
}

TEST_F(group, each_publisher_is_a_peer_and_the_subscriber_filters)
{
	JOIN();
	if (self->subscribes) {
		set_text(self->socket, XS_UNSUBSCRIBE, "");
		set_text(self->socket, XS_SUBSCRIBE, "wanted");
	}
	MEET("subscribed");
	if (self->subscribes) {
		expect(self->socket, "wanted");
		CHECK_EQ(socket_info(self->socket).peers, 2);
	} else {
		void *second = dial(XS_XPUB, self->endpoint);

		put(second, "other");
		put(second, "wanted");
	}
	MEET("received");
}

TEST_HARNESS_MAIN
