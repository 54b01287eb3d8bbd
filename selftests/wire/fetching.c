// SPDX-License-Identifier: MIT
/* The module reads a peer's slices. One that breaks the rules loses only its own connection. */
#include "kxs_test.h"
#include "peer/peer.h"

enum { LARGE = KXS_ZERO_COPY_MIN };

static char part[2 * MIB];

FIXTURE(reader) {
	void *pull, *good;
	int port;
};

FIXTURE_SETUP(reader)
{
	self->port = fresh_port();
	self->pull = with_zero_copy(open_socket(XS_PULL));
	self->good = with_zero_copy(open_socket(XS_PUSH));
	bind_to(self->pull, rdma_endpoint(NULL, self->port));
	connect_to(self->good, rdma_endpoint(NULL, self->port));
	await_event(self->pull, KXS_EVENT_CONNECTED);
}

FIXTURE_TEARDOWN(reader)
{
	put_allocated(self->good, 77, LARGE, 0);
	CHECK_EQ(take_numbered(self->pull), 77);
	expect_nothing(self->pull);
	expect_no_event(self->good, KXS_EVENT_DISCONNECTED);
}

static struct peer *join_with(int port, uint32_t features)
{
	struct offer offer = offer_of(XS_PUSH);
	struct peer *peer;

	offer.features = features;
	peer = peer_dial(port, offer);
	peer_greet(peer, "");
	return peer;
}

static struct peer *join_with_grants(int port)
{
	struct peer *peer = join_with(port, SLICES);

	peer_send_count(peer, WANT, 0);
	CHECK_RANGE(peer_expect_count(peer, GRANT), 2, MAX_GRANTS);
	return peer;
}

static void await_fetched(struct peer *peer)
{
	struct record record;

	do
		record = peer_next(peer);
	while (record.head.type == GRANT);
	CHECK_EQ(record.head.type, FETCHED);
}

static void check_rejected(void *pull, struct peer *peer, size_t nth)
{
	struct kxs_event event = await_event(pull, KXS_EVENT_DISCONNECTED);

	if (event.reason.cause != KXS_CAUSE_PROTOCOL)
		die("fault %zu: %s", nth, event_text(&event));
	link_close(peer);
}

TEST_F(reader, slices_and_records_may_share_a_part)
{
	struct peer *peer = join_with_grants(self->port);
	struct slice first, second;

	fill_numbered(part, 1, 2 * LARGE);
	first = peer_expose(peer, part, 2 * LARGE, 0, LARGE);
	second = peer_expose(peer, part, 2 * LARGE, LARGE + 8, LARGE - 8);
	peer_send_slice(peer, 2 * LARGE, first);
	await_fetched(peer);
	peer_write(peer, part + LARGE, 8);
	peer_send_slice(peer, 0, second);
	await_fetched(peer);
	peer_write_part(peer, "after", 5, false);
	CHECK_EQ(take_numbered(self->pull), 1);
	expect(self->pull, "after");
}

TEST_F(reader, its_answer_invalidates_the_key)
{
	struct peer *peer = join_with_grants(self->port);
	struct slice slice = peer_expose(peer, part, LARGE, 0, LARGE);

	fill_numbered(part, 1, LARGE);
	peer_send_slice(peer, LARGE, slice);
	await_fetched(peer);
	CHECK_EQ(take_numbered(self->pull), 1);
	peer_send_slice(peer, LARGE, slice);
	await_event(self->pull, KXS_EVENT_DISCONNECTED);
}

/* The last two fields are only a hint, and must not bring in bytes that were not sent. */
TEST_F(reader, a_false_hint_changes_no_message)
{
	static const uint32_t hints[][2] = {
		{ 2 * LARGE, 0 }, { 2 * LARGE, LARGE }, { LARGE + 3, 0 }, { 0x3fffffff, 0 },
	};
	struct peer *peer = join_with_grants(self->port);

	for (size_t i = 0; i < ARRAY_SIZE(hints); i++) {
		struct slice slice;

		fill_numbered(part, i, LARGE);
		slice = peer_expose(peer, part, hints[i][0], 0, LARGE);
		slice.offset = hints[i][1];
		peer_send_slice(peer, LARGE, slice);
		await_fetched(peer);
		CHECK_EQ(take_numbered(self->pull), i);
	}
}

TEST_F(reader, a_malformed_slice_ends_its_connection)
{
	static const struct { uint32_t header, len, part_len, offset; } faults[] = {
		/* In place of a header, and over the next part's. */
		{ 0, LARGE, LARGE, 0 },
		{ LARGE, LARGE + 4, LARGE + 4, 0 },
		{ 2 * MIB, SLICE_MAX + 4, 2 * MIB, 0 },
		{ LARGE, 0, LARGE, 0 },
		{ LARGE, LARGE - 2, LARGE, 0 },
		{ LARGE, 4, LARGE, 2 },
		{ LARGE, LARGE, LARGE, 4 },
		{ LARGE, 8, LARGE, -4 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(faults); i++) {
		struct peer *peer = join_with_grants(self->port);
		struct slice slice = peer_expose(peer, part, faults[i].part_len, 0, sizeof(part));

		slice.len = faults[i].len;
		slice.offset = faults[i].offset;
		peer_send_slice(peer, faults[i].header, slice);
		check_rejected(self->pull, peer, i);
	}
}

TEST_F(reader, so_does_a_record_out_of_turn)
{
	static const struct { uint32_t features, type, count; } faults[] = {
		{ SLICES, SLICE, 0 }, { SLICES, FETCHED, 0 }, { SLICES, WANT, 1 },
		{ SLICES, GRANT, MAX_GRANTS + 1 }, { SLICES, GRANT, -1 }, { SLICES, WANT + 1, 0 },
		{ 0, SLICE, 0 }, { 0, FETCHED, 0 }, { 0, GRANT, 1 }, { 0, WANT, 0 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(faults); i++) {
		struct peer *peer = join_with(self->port, faults[i].features);
		struct packet packet;

		if (faults[i].type == SLICE) {
			peer_send_slice(peer, LARGE, peer_expose(peer, part, LARGE, 0, LARGE));
		} else {
			packet = peer_pack(peer, faults[i].type, &faults[i].count, 4);
			link_send(peer, packet.bytes, packet.len);
		}
		check_rejected(self->pull, peer, i);
	}
}

TEST_F(reader, a_slice_that_cannot_be_read_delivers_nothing)
{
	struct peer *peer = join_with_grants(self->port);
	struct packet behind;

	/* Were the slice left out, this would complete the part. */
	peer_send_slice(peer, 8, (struct slice){ .key = 0x7654321, .len = 4, .part_len = 8 });
	behind = peer_pack(peer, DATA, "\0\0\0\0\0\0\0\0", 8);
	link_post(peer, behind.bytes, behind.len);
	await_event(self->pull, KXS_EVENT_DISCONNECTED);
}

TEST(a_socket_without_the_option_does_not_accept_the_feature)
{
	int port = fresh_port();
	void *pull = listen_at(XS_PULL, rdma_endpoint(NULL, port));
	struct peer *peer = join_with(port, SLICES);
	struct packet packet = peer_pack(peer, WANT, &(uint32_t){ 0 }, 4);

	CHECK(!(peer->heard.offer.features & SLICES));
	link_send(peer, packet.bytes, packet.len);
	check_rejected(pull, peer, 0);
}

TEST_HARNESS_MAIN
