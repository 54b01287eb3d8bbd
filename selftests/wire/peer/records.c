// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "check.h"
#include "guest.h"
#include "peer.h"

#define PART_MORE 0x80000000U

enum { CREDITS_FOR_DATA = 4, SMALLEST_BUFFER = 512 };

struct offer offer_of(int type)
{
	return (struct offer){
		.magic = { 'K', 'X', 'S', 'C' },
		.version = 1,
		.type = type,
		.credits = PEER_BUFFERS,
		.buffer_size = PEER_BUFFER_SIZE,
	};
}

static void gain_credits(struct peer *peer, unsigned int count, uint32_t size)
{
	CHECK_RANGE(peer->credits + count, 0, MAX_CREDITS);
	while (count--) {
		CHECK(size >= SMALLEST_BUFFER);
		peer->credit_sizes[peer->credits++] = size;
	}
}

static void take_offer(struct peer *peer)
{
	const struct offer *offer = &peer->heard.offer;

	CHECK(peer->heard_len >= ACCEPT_LEN && !memcmp(offer->magic, "KXSC", 4));
	CHECK_EQ(offer->version, 1);
	CHECK_RANGE(offer->credits, CREDITS_FOR_DATA, MAX_CREDITS);
	gain_credits(peer, offer->credits, offer->buffer_size);
	peer->their_credits = PEER_BUFFERS;
}

struct peer *peer_dial(int port, struct offer offer)
{
	struct peer *peer;

	link_reads = offer.features & SLICES ? 1 : 0;
	if (!link_dial(&peer, port, &offer, sizeof(offer)))
		die("refused, with cause %u", peer->heard.refusal.cause);
	take_offer(peer);
	return peer;
}

struct peer *peer_accept(struct rdma_cm_id *listener, struct offer offer)
{
	struct peer *peer = link_await_request(listener);

	take_offer(peer);
	link_reads = offer.features & SLICES ? 1 : 0;
	link_accept(peer, &offer, ACCEPT_LEN);
	return peer;
}

struct record peer_await_answer(struct peer *peer)
{
	struct record record;

	/* siw may overlook the first record until a second follows. */
	for (int wait = slow(20); !peer_receive(peer, &record, wait); wait *= 3)
		if (!on_siw() || peer->credits <= CREDITS_FOR_DATA)
			CHECK(wait < PATIENCE);
		else
			peer_send(peer, peer->has_keys ? PING : CREDIT, "", 0);
	return record;
}

struct record peer_open(struct peer *peer, enum record_type type, const void *body, size_t len)
{
	peer_send(peer, type, body, len);
	return peer_await_answer(peer);
}

struct record peer_greet(struct peer *peer, const char *identity)
{
	struct record record = peer_open(peer, HELLO, identity, strlen(identity));

	CHECK_EQ(record.head.type, HELLO);
	return record;
}

struct peer *peer_join(int port, int type)
{
	struct peer *peer = peer_dial(port, offer_of(type));

	peer_greet(peer, "");
	return peer;
}

static bool seals(const struct peer *peer)
{
	return noise_is_done(&peer->noise);
}

/* Returns the length of the SEND. */
static size_t pack(struct peer *peer, enum record_type type, const void *body, size_t len, void *to)
{
	bool unsealed = peer->has_keys && (!seals(peer) || type == HANDSHAKE);
	struct record_head head = {
		.type = type, .credits = unsealed ? 0 : peer->unreported,
		.buffer_size = PEER_BUFFER_SIZE, .acked = peer->acked,
	};

	memcpy(mempcpy(to, &head, sizeof(head)), body, len);
	len += sizeof(head);
	if (peer->has_keys && !unsealed)
		len = noise_seal(&peer->noise, to, len);

	CHECK(peer->credits >= (head.credits ? 1 : 2));
	CHECK(len <= peer->credit_sizes[0]);
	peer->credits--;
	memmove(peer->credit_sizes, peer->credit_sizes + 1, peer->credits * sizeof(uint32_t));
	peer->their_credits += head.credits;
	peer->unreported -= head.credits;
	return len;
}

struct packet peer_pack(struct peer *peer, enum record_type type, const void *body, size_t len)
{
	struct packet packet;

	CHECK(sizeof(struct record_head) + len + NOISE_TAG <= sizeof(packet.bytes));
	packet.len = pack(peer, type, body, len, packet.bytes);
	return packet;
}

void peer_send(struct peer *peer, enum record_type type, const void *body, size_t len)
{
	char record[sizeof(struct record_head) + len + NOISE_TAG];

	/* The other side may disconnect as soon as it has our FIN. */
	peer->sent_fin |= type == FIN || type == LAST;
	CHECK(link_send(peer, record, pack(peer, type, body, len, record)) || peer->sent_fin);
}

bool peer_receive(struct peer *peer, struct record *record, int timeout)
{
	int len = link_receive(peer, peer->last.bytes, timeout);
	uint32_t features = peer->heard.offer.features;
	bool unsealed = peer->has_keys && !seals(peer);

	if (len < 0)
		return false;
	peer->last.len = len;
	memcpy(record, peer->last.bytes, len);
	if (seals(peer))
		len = noise_open(&peer->noise, record, len);
	CHECK_RANGE(len, sizeof(record->head), PEER_BUFFER_SIZE);
	if (unsealed)
		CHECK(!record->head.credits && !record->head.acked);
	if (record->head.type >= SLICE)
		CHECK((features & SLICES) && !peer->has_keys && record->head.type <= WANT);
	else if (!unsealed || record->head.type != HANDSHAKE)
		CHECK_RANGE(record->head.type, HELLO,
			    features & NOTES ? SESSION : features & RECEIPTS ? LAST : FIN);
	CHECK(!record->head.acked || (features & SESSIONS));
	record->len = len - sizeof(record->head);

	if (record->head.type == DATA || record->head.type == SLICE)
		CHECK(peer->their_credits >= CREDITS_FOR_DATA && record->len % 4 == 0);
	CHECK(peer->their_credits >= (record->head.credits ? 1 : 2));
	peer->their_credits--;
	peer->unreported++;
	gain_credits(peer, record->head.credits, record->head.buffer_size);
	return true;
}

static bool is_upkeep(const struct record *record)
{
	return record->head.type == CREDIT || record->head.type == PING;
}

static void answer(struct peer *peer, const struct record *record)
{
	bool low = peer->their_credits <= PEER_BUFFERS / 2 &&
		   (record->head.type < FIN || record->head.type >= SLICE);

	if ((low || record->head.type == PING) && peer->credits)
		peer_send(peer, CREDIT, "", 0);
}

struct record peer_next(struct peer *peer)
{
	struct record record;

	do {
		CHECK(peer_receive(peer, &record, PATIENCE));
		answer(peer, &record);
	} while (is_upkeep(&record));
	return record;
}

struct record peer_expect(struct peer *peer, enum record_type type)
{
	struct record record = peer_next(peer);

	CHECK_EQ(record.head.type, type);
	return record;
}

bool peer_await_credits(struct peer *peer, int timeout)
{
	struct record record;

	while (peer->credits < CREDITS_FOR_DATA) {
		if (!peer_receive(peer, &record, timeout))
			return false;
		CHECK(is_upkeep(&record));
		answer(peer, &record);
	}
	return true;
}

void peer_write(struct peer *peer, const void *stream, size_t len)
{
	while (len) {
		size_t room;

		CHECK(peer_await_credits(peer, PATIENCE));
		room = seals(peer) ? MIN(peer->credit_sizes[0], SEALED_MAX) - NOISE_TAG :
				     MIN(peer->credit_sizes[0], PEER_RECORD_MAX);
		room = MIN((room - sizeof(struct record_head)) & ~3, len);
		peer_send(peer, DATA, stream, room);
		stream += room;
		len -= room;
	}
}

void peer_read(struct peer *peer, void *stream, size_t len)
{
	while (len) {
		size_t step = MIN(peer->data.len - peer->data_read, len);

		memcpy(stream, peer->data.body + peer->data_read, step);
		peer->data_read += step;
		stream += step;
		len -= step;
		if (len) {
			peer->data = peer_expect(peer, DATA);
			peer->data_read = 0;
		}
	}
}

void peer_write_part(struct peer *peer, const void *bytes, uint32_t len, bool more)
{
	uint32_t header = len | (more ? PART_MORE : 0);
	size_t space = sizeof(header) + roundup(len, 4);
	char part[space];

	/* Padding may have any value. */
	memset(part, 0xee, space);
	memcpy(part, &header, sizeof(header));
	memcpy(part + sizeof(header), bytes, len);
	peer_write(peer, part, space);
}

void peer_expect_part(struct peer *peer, const void *bytes, uint32_t len, bool more)
{
	char part[len + 4];
	uint32_t header;

	peer_read(peer, &header, sizeof(header));
	CHECK_EQ(header, len | (more ? PART_MORE : 0));
	peer_read(peer, part, roundup(len, 4));
	CHECK(!memcmp(part, bytes, len));
}
