// SPDX-License-Identifier: MIT
/* The module sends slices. A peer can read only what was offered to it, until it has it. */
#include "kxs_test.h"
#include "peer/peer.h"

enum { LARGE = KXS_ZERO_COPY_MIN, OFFSET = 100 };

static char sink[2 * MIB + 4];

/* The peer has been offered one slice: a whole part, in the middle of its pages. */
FIXTURE(offered) {
	void *push;
	int port;
	struct peer *peer;
	struct slice slice;
	struct loan *loan;
	xs_msg_t message;	/* keeps the loan's free function from running */
};

static struct peer *join_reader(int port)
{
	struct offer offer = offer_of(XS_PULL);
	struct peer *peer;

	offer.features = SLICES;
	peer = peer_dial(port, offer);
	CHECK(peer->heard.offer.features & SLICES);
	peer_greet(peer, "");
	return peer;
}

FIXTURE_SETUP(offered)
{
	xs_msg_t copy;

	self->port = fresh_port();
	self->push = with_zero_copy(open_socket(XS_PUSH));
	/* So that only a slice can end a connection. */
	set_int(self->push, KXS_HEARTBEAT_IVL, 0);
	bind_to(self->push, rdma_endpoint(NULL, self->port));
	self->peer = join_reader(self->port);
	self->loan = new_loan(&self->message, 1, LARGE, OFFSET);
	xs_msg_init(&copy);
	CHECK_EQ(xs_msg_copy(&copy, &self->message), 0);
	CHECK_EQ(xs_sendmsg(self->push, &copy, 0), LARGE);
	self->slice = peer_await_slice(self->peer);
	CHECK(self->slice.len == LARGE && self->slice.part_len == LARGE);
	CHECK_EQ(self->slice.address, OFFSET);
}

/* Whatever the peer did, the buffer is unchanged and comes back. */
FIXTURE_TEARDOWN(offered)
{
	CHECK_EQ(check_numbered(self->loan->data, LARGE), 1);
	xs_msg_close(&self->message);
	await_return(self->loan);
}

static void check_unreadable(void *push, struct peer *peer, struct slice slice)
{
	memset(sink, 0, slice.len);
	CHECK(!link_read(peer, slice, sink));
	CHECK(!sink[0] && !memcmp(sink, sink + 1, slice.len - 1));
	await_event(push, KXS_EVENT_DISCONNECTED);
}

/* The connection must still be up, or any read would fail. */
static void await_withdrawal(void *push)
{
	EVENTUALLY(!module_counter("lent_bytes"));
	expect_no_event(push, KXS_EVENT_DISCONNECTED);
}

TEST_F(offered, each_slice_has_a_new_key_and_no_kernel_address)
{
	uint32_t keys[2 * MAX_GRANTS + 1] = { self->slice.key };
	const uint32_t size = 2 * MIB + 4;
	size_t count = 1;

	peer_fetch(self->peer, self->slice, sink);
	CHECK_EQ(check_numbered(sink, LARGE), 1);
	for (uint32_t n = 0; n < 3; n++) {
		put_somehow(self->push, n, size);
		for (uint32_t got = 0; got < size;) {
			struct slice slice = peer_await_slice(self->peer);

			CHECK(slice.offset == got && slice.part_len == size);
			CHECK(slice.address < (uint64_t)getpagesize() && count < ARRAY_SIZE(keys));
			for (size_t i = 0; i < count; i++)
				CHECK(keys[i] != slice.key);
			keys[count++] = slice.key;
			peer_fetch(self->peer, slice, sink + got);
			got += slice.len;
		}
		CHECK_EQ(check_numbered(sink, size), n);
	}
}

TEST_F(offered, a_stale_key_reads_nothing)
{
	peer_fetch(self->peer, self->slice, sink);
	await_withdrawal(self->push);
	check_unreadable(self->push, self->peer, self->slice);
}

TEST_F(offered, nor_does_one_that_the_peer_did_not_invalidate)
{
	CHECK(link_read(self->peer, self->slice, sink));
	peer_send_count(self->peer, FETCHED, 0);
	await_withdrawal(self->push);
	check_unreadable(self->push, self->peer, self->slice);
}

TEST_F(offered, nor_does_another_connections_key)
{
	check_unreadable(self->push, join_reader(self->port), self->slice);
	peer_fetch(self->peer, self->slice, sink);
	CHECK_EQ(check_numbered(sink, LARGE), 1);
}

TEST_F(offered, nor_does_a_read_past_the_end)
{
	self->slice.address += LARGE;
	self->slice.len = 1;
	check_unreadable(self->push, self->peer, self->slice);
}

TEST_F(offered, nor_does_one_before_the_start)
{
	self->slice.address--;
	check_unreadable(self->push, self->peer, self->slice);
}

/* On iWARP a write completes before the other side has judged it. */
TEST_F(offered, a_write_changes_nothing)
{
	self->slice.len = 64;
	CHECK(!link_write(self->peer, self->slice, sink) || on_siw());
	await_event(self->push, KXS_EVENT_DISCONNECTED);
}

TEST_F(offered, a_grant_past_the_most_ends_the_connection)
{
	struct packet packet = peer_pack(self->peer, GRANT, &(uint32_t){ MAX_GRANTS }, 4);

	link_send(self->peer, packet.bytes, packet.len);
	await_cause(self->push, KXS_EVENT_DISCONNECTED, KXS_CAUSE_PROTOCOL);
	link_close(self->peer);
}

TEST_F(offered, a_part_that_is_never_fetched_ends_the_connection)
{
	FAILS(kxs_flush(self->push, QUIET), EAGAIN);
	WITHIN(11000 + PATIENCE, !socket_info(self->push).peers);
	await_cause(self->push, KXS_EVENT_DISCONNECTED, KXS_CAUSE_PEER_SILENT);
}

TEST(a_peer_with_no_grant_to_give_gets_records)
{
	void *push = with_zero_copy(open_socket(XS_PUSH));
	int port = fresh_port();
	struct record record;
	struct peer *peer;
	size_t got = 0;

	bind_to(push, rdma_endpoint(NULL, port));
	peer = join_reader(port);
	put_allocated(push, 1, LARGE, 0);
	while (got < 4 + LARGE) {
		record = peer_next(peer);
		if (record.head.type == WANT) {
			peer_send_count(peer, GRANT, 0);
			continue;
		}
		CHECK_EQ(record.head.type, DATA);
		memcpy(sink + got, record.body, record.len);
		got += record.len;
	}
	CHECK_EQ(check_numbered(sink + 4, LARGE), 1);
}

TEST_HARNESS_MAIN
