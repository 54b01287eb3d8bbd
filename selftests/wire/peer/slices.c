// SPDX-License-Identifier: MIT
#include <string.h>

#include "check.h"
#include "peer.h"

void peer_send_count(struct peer *peer, enum record_type type, uint32_t count)
{
	peer_send(peer, type, &count, sizeof(count));
}

static uint32_t count_in(const struct record *record)
{
	uint32_t count;

	CHECK_EQ(record->len, sizeof(count));
	memcpy(&count, record->body, sizeof(count));
	CHECK_RANGE(count, 0, MAX_GRANTS);
	return count;
}

uint32_t peer_expect_count(struct peer *peer, enum record_type type)
{
	struct record record = peer_expect(peer, type);

	return count_in(&record);
}

struct slice peer_await_slice(struct peer *peer)
{
	struct record record;
	struct slice slice;

	while ((record = peer_next(peer)).head.type != SLICE) {
		if (record.head.type != WANT)
			CHECK(record.head.type == DATA && record.len == sizeof(uint32_t));
		else if (!count_in(&record))
			peer_send_count(peer, GRANT, 1);
	}
	CHECK_RANGE(record.len, sizeof(slice), sizeof(slice) + sizeof(uint32_t));
	memcpy(&slice, record.body + record.len - sizeof(slice), sizeof(slice));
	CHECK_RANGE(slice.len, 4, SLICE_MAX);
	CHECK(slice.len % 4 == 0 && slice.offset % 4 == 0);
	CHECK((uint64_t)slice.offset + slice.len <= slice.part_len);
	return slice;
}

void peer_fetch(struct peer *peer, struct slice slice, void *to)
{
	CHECK(link_read(peer, slice, to));
	peer->invalidates = slice.key;
	peer_send_count(peer, FETCHED, 1);
}

struct slice peer_expose(struct peer *peer, void *part, uint32_t part_len, uint32_t offset,
			 uint32_t len)
{
	uint32_t key = link_expose(peer, part + offset, len);

	return (struct slice){ (uintptr_t)part + offset, key, len, part_len, offset };
}

void peer_send_slice(struct peer *peer, uint32_t header, struct slice slice)
{
	size_t header_len = header ? sizeof(header) : 0;
	char body[sizeof(header) + sizeof(slice)];
	struct packet packet;

	memcpy(mempcpy(body, &header, header_len), &slice, sizeof(slice));
	CHECK(peer_await_credits(peer, PATIENCE));
	packet = peer_pack(peer, SLICE, body, header_len + sizeof(slice));
	link_send(peer, packet.bytes, packet.len);
}
