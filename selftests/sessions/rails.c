// SPDX-License-Identifier: MIT
/* Two rails in one guest. Only twohosts/rails can cut a path. */
#include "kxs_test.h"

#define SECOND_ADDRESS "198.51.100.1"

FIXTURE(rails) {
	int port;
};

FIXTURE_SETUP(rails)
{
	shell("second-rail");
	self->port = fresh_port();
}

FIXTURE_TEARDOWN(rails) {}

static const char *anywhere(int port)
{
	return text_of("rdma://*:%d", port);
}

TEST_F(rails, a_stream_moves_to_the_standby_and_back_as_devices_go)
{
	void *a = with_session(open_socket(XS_PAIR)), *b = with_session(open_socket(XS_PAIR));
	int id;

	/* Each bind goes with its device, and the peer moves between them. */
	bind_to(a, rdma_endpoint(NULL, self->port));
	bind_to(a, rdma_endpoint(SECOND_ADDRESS, self->port));
	id = connect_to(b, rails_endpoint(NULL, self->port));
	await_event(b, KXS_EVENT_STANDBY_UP);
	await_rails(b, id, KXS_RAIL_ACTIVE, KXS_RAIL_STANDBY);
	CHECK_EQ(socket_info(a).peers, 1);

	put_sequence(a, 0, 20, 200 * KIB);
	put_sequence(b, 0, 20, 200 * KIB);
	shell(DELETE_DEVICE);
	expect_sequence(a, 0, 20);
	expect_sequence(b, 0, 20);
	await_rails(b, id, KXS_RAIL_DOWN, KXS_RAIL_ACTIVE);
	shell(ADD_DEVICE);
	await_rails(b, id, KXS_RAIL_STANDBY, KXS_RAIL_ACTIVE);

	put_sequence(b, 20, 40, 200 * KIB);
	shell(DELETE_DEVICE_2 " && " ADD_DEVICE_2);
	expect_sequence(a, 20, 40);
	await_rails(b, id, KXS_RAIL_ACTIVE, KXS_RAIL_STANDBY);
	expect_no_event(b, KXS_EVENT_DISCONNECTED);
}

TEST_F(rails, a_lost_standby_is_told_and_comes_back)
{
	void *pull = with_session(open_socket(XS_PULL)), *push = with_session(open_socket(XS_PUSH));

	bind_to(pull, anywhere(self->port));
	connect_to(push, rails_endpoint(NULL, self->port));
	await_event(push, KXS_EVENT_STANDBY_UP);
	shell(DELETE_DEVICE_2 " && " ADD_DEVICE_2);
	CHECK_EQ(expect_event(push, KXS_EVENT_STANDBY_DOWN).addr.bytes[0], 198);
	expect_event(push, KXS_EVENT_STANDBY_UP);
}

TEST_F(rails, standbys_end_with_their_session)
{
	void *pull = with_session(open_socket(XS_PULL)), *push = with_session(open_socket(XS_PUSH));

	EVENTUALLY(!module_counter("connections"));
	bind_to(pull, anywhere(self->port));
	connect_to(push, rails_endpoint(NULL, self->port));
	await_event(push, KXS_EVENT_STANDBY_UP);
	CHECK_EQ(module_counter("connections"), 4);
	close_socket(push);
	await_cause(pull, KXS_EVENT_DISCONNECTED, KXS_CAUSE_CLOSED);
	EVENTUALLY(!module_counter("connections"));
}

TEST_F(rails, without_a_session_they_are_tried_in_turn)
{
	void *pull = listen_at(XS_PULL, rdma_endpoint(SECOND_ADDRESS, self->port));
	void *push = open_socket(XS_PUSH);
	int id;

	/* So the second try does not wait for a back-off. */
	set_int(push, XS_RECONNECT_IVL, 100 * PATIENCE);
	id = connect_to(push, rails_endpoint(NULL, self->port));
	put(push, "second");
	expect(pull, "second");
	await_rails(push, id, KXS_RAIL_DOWN, KXS_RAIL_ACTIVE);
	CHECK_EQ(endpoint_info(push, id).rails[0].cause, KXS_CAUSE_NO_LISTENER);

	bind_to(pull, rdma_endpoint(NULL, self->port));
	shell(DELETE_DEVICE_2 " && " ADD_DEVICE_2);
	await_rails(push, id, KXS_RAIL_ACTIVE, KXS_RAIL_DOWN);
	put(push, "first");
	expect(pull, "first");
}

TEST_F(rails, an_endpoint_is_refused_only_when_all_its_rails_are)
{
	void *pull = open_socket(XS_PULL), *push = open_socket(XS_PUSH);
	int id;

	CHECK_EQ(kxs_allow(pull, SECOND_ADDRESS), 0);
	bind_to(pull, anywhere(self->port));
	id = connect_to(push, rails_endpoint(NULL, self->port));
	await_rails(push, id, KXS_RAIL_REFUSED, KXS_RAIL_ACTIVE);

	refuse_all(pull, (struct kxs_refusal){ .retry_ms = KXS_RETRY_NEVER });
	CHECK_EQ(kxs_drop_peer(pull, await_event(pull, KXS_EVENT_CONNECTED).peer, NULL), 0);
	await_rails(push, id, KXS_RAIL_REFUSED, KXS_RAIL_REFUSED);
	FAILS(kxs_wait_peer(push, 0), ECONNREFUSED);
}

TEST_F(rails, a_list_may_have_spaces_and_sources)
{
	void *pull = listen_at(XS_PULL, anywhere(self->port)), *push = open_socket(XS_PUSH);
	int id = connect_to(push, text_of("rdma://%s:1 , d1;" SECOND_ADDRESS ":%d",
					  setting("KXS_TEST_ADDR"), self->port));

	put(push, "found");
	expect(pull, "found");
	CHECK_EQ(endpoint_info(push, id).nr_rails, 2);
}

static void expect_error(int result, int error, const char *words)
{
	FAILS(result, error);
	check_contains(xs_strerror(error), words);
}

TEST(a_bad_list_is_explained)
{
	void *push = open_socket(XS_PUSH);

	expect_error(xs_bind(push, "rdma://192.0.2.1:1,192.0.2.1:2"), EINVAL, "bind to *");
	expect_error(xs_connect(push, "tcp://192.0.2.1:1,192.0.2.1:2"), EINVAL, "Only rdma://");
	expect_error(xs_connect(push, "rdma://192.0.2.1:1,"), EINVAL, "HOST:PORT,HOST:PORT");
	expect_error(xs_connect(push, "rdma://192.0.2.1:1,rdma://192.0.2.1:2"), EINVAL, "again");
	expect_error(xs_connect(push, "rdma://192.0.2.1,192.0.2.2:1"), EINVAL, ":PORT");
	expect_error(xs_connect(push, "rdma://a:1,a:2,a:3,a:4,a:5"), EINVAL, "at most 4");
	expect_error(xs_connect(push, "rdma://192.0.2.1:1,127.0.0.1:1"), EADDRNOTAVAIL, "loopback");
	CHECK_EQ(socket_info(push).endpoints, 0);
}

TEST_HARNESS_MAIN
