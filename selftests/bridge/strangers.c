// SPDX-License-Identifier: MIT
/* A peer that speaks HTTP, TLS or SSH is cut off, and none of its bytes is taken for a message. */
#include "kxs_test.h"
#include "support/raw.h"

FIXTURE(stream) {};
FIXTURE_VARIANT(stream) { const char *scheme; };
FIXTURE_VARIANT_ADD(stream, ipc) { "ipc" };
FIXTURE_VARIANT_ADD(stream, tcp) { "tcp" };
FIXTURE_SETUP(stream) { use_transport(variant->scheme); }
FIXTURE_TEARDOWN(stream) {}

/* Sends the first @cut bytes apart from the rest, which is enough for several frames. */
static void expect_turned_away(void *socket, int fd, const char *opening, size_t cut)
{
	const char *text = text_of("%-600s", opening);
	struct kxs_event event;

	if (cut) {
		raw_send(fd, (struct bytes){ text, cut });
		sleep_ms(QUIET);
	}
	raw_send(fd, (struct bytes){ text + cut, strlen(text) - cut });
	raw_await_end(fd);
	do {
		CHECK_EQ(kxs_next_event(socket, &event, PATIENCE), 0);
	} while (!event.reason.cause);
	CHECK_EQ(event.reason.cause, KXS_CAUSE_PROTOCOL);
	CHECK(!ready(socket, POLLIN, 0));
}

TEST_F(stream, a_client_of_another_protocol_is_cut_off)
{
	static const char *const openings[] = {
		"GET / HTTP/1.1\r\nHost: example\r\n\r\n", "\x16\x03\x01\x02", "SSH-2.0-client\r\n",
	};
	static const int types[] = { XS_REP, XS_XREP, XS_PULL };

	for (size_t i = 0; i < ARRAY_SIZE(types); i++) {
		void *socket = open_socket(types[i]);
		const char *endpoint = bind_fresh(socket);

		for (size_t n = 0; n < 2 * ARRAY_SIZE(openings); n++)
			expect_turned_away(socket, raw_dial(endpoint), openings[n / 2], n % 2);
		put(dial(types[i] == XS_PULL ? XS_PUSH : XS_REQ, endpoint), "hello");
		check_contains(take(socket), "hello");
	}
}

TEST_F(stream, a_server_of_another_protocol_is_cut_off)
{
	const char *endpoint = fresh_endpoint();
	int listener = raw_listen(endpoint);
	void *pull = dial(XS_PULL, endpoint);

	expect_turned_away(pull, raw_accept(listener), "HTTP/1.1 400 Bad Request\r\n\r\n", 0);
}

TEST_HARNESS_MAIN
