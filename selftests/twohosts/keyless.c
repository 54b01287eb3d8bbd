// SPDX-License-Identifier: MIT
/* Guest a has keys and b has none. In `make test-release`, b has the first release's module. */
#include "kxs_test.h"

enum { KEYED_PORT = 5555, PLAIN_PORT = 5556 };

#define MEET(step) shell("meet-peer %s-%s", _metadata->name, step)

static void *with_secrets(void *socket)
{
	set_text(socket, KXS_TOKEN, "token");
	set_text(socket, XS_IDENTITY, "identity");
	return with_common_key(socket);
}

static void check_learnt_nothing(void *socket)
{
	struct kxs_event event;
	int tries = 0;

	expect_nothing(socket);
	while (!kxs_next_event(socket, &event, 0)) {
		CHECK(event.type != KXS_EVENT_CONNECTED && !event.data_len && !event.identity_len);
		tries += event.peer || event.type == KXS_EVENT_REFUSED;
	}
	CHECK(tries);
}

/* The release ignores the feature and accepts, so it is the dialler that must hang up. */
TEST(a_dialler_with_keys_tells_nothing_and_says_why)
{
	void *pair = open_socket(XS_PAIR);

	if (!on_guest_a())
		bind_to(pair, rdma_endpoint(NULL, PLAIN_PORT));
	MEET("bound");
	if (on_guest_a()) {
		connect_to(with_secrets(pair), rdma_endpoint(setting("KXS_TEST_PEER"), PLAIN_PORT));
		put(pair, "secret");
		for (int try = 0; try < 2; try++) {
			struct kxs_event event;

			event = await_cause(pair, KXS_EVENT_REFUSED, KXS_CAUSE_NO_KEYS);
			CHECK(event.reason.flags & KXS_REASON_UNPROVEN);
			TH_LOG("%s", event_text(&event));
		}
		CHECK_EQ(socket_info(pair).peers, 0);
		close_socket(pair);
	}
	MEET("dialled");
	if (!on_guest_a())
		check_learnt_nothing(pair);
}

TEST(a_listener_with_keys_refuses_and_says_why)
{
	void *pair = open_socket(XS_PAIR);

	if (on_guest_a())
		bind_to(with_secrets(pair), rdma_endpoint(NULL, KEYED_PORT));
	MEET("bound");
	if (!on_guest_a())
		connect_to(pair, rdma_endpoint(setting("KXS_TEST_PEER"), KEYED_PORT));
	await_cause(pair, KXS_EVENT_REFUSED, KXS_CAUSE_NO_KEYS);
	expect_no_event(pair, KXS_EVENT_CONNECTED);
	if (!on_guest_a())
		CHECK_EQ(send_error(pair, 0), ECONNREFUSED);
	MEET("refused");
}

TEST_HARNESS_MAIN
