// SPDX-License-Identifier: MIT
#include <sodium.h>

#include "choices.h"
#include "lib/base/part.h"
#include "lib/bridge/zmtp/zmtp.h"
#include "model.h"

#define MAX_PART 70000

struct end {
	struct zmtp zmtp;
	struct security security;
	struct buffer wire, parts;
	size_t delivered;	/* of its wire, to the other end */
};

static void open_end(struct end *end, const struct mechanism *mechanism, enum kxs_type type,
		     bool dialled, bool as_server)
{
	static const uint8_t server_secret[CURVE_KEY_SIZE] = { 0, 2 };

	*end = (struct end){
		.security = { mechanism, as_server, .secret_key = { 0, 1 + as_server } },
	};
	crypto_scalarmult_base(end->security.public_key, end->security.secret_key);
	crypto_scalarmult_base(end->security.server_key, server_secret);
	end->zmtp = (struct zmtp){
		.security = &end->security,
		.type = type,
		.dialled = dialled,
		.max_part = MAX_PART,
		.identity = { 2, "id" },
		.token = { 3, "key" },
		.wire = &end->wire,
		.parts = &end->parts,
	};
	zmtp_open(&end->zmtp);
}

static void close_end(struct end *end)
{
	zmtp_free(&end->zmtp);
	buffer_free(&end->wire);
	buffer_free(&end->parts);
}

/* From an allocation of just that size, for ASan to check. */
static void feed(struct end *end, const uint8_t *wire, size_t len, size_t cut)
{
	for (size_t at = 0, piece; at < len; at += piece) {
		uint8_t *copy;

		piece = MIN(cut, len - at);
		copy = memcpy(malloc(piece), wire + at, piece);
		zmtp_input(&end->zmtp, copy, piece);
		free(copy);
		if (end->zmtp.phase == ZMTP_AUTHENTICATING)
			zmtp_authenticated(&end->zmtp);
		if (end->zmtp.phase == ZMTP_ADMITTING)
			zmtp_admitted(&end->zmtp);
		assert(end->parts.len % 4 == 0);
	}
}

static void pass(struct end *from, struct end *to, size_t cut)
{
	size_t len = from->wire.len - from->delivered;

	feed(to, from->wire.bytes + from->delivered, len, cut);
	from->delivered += len;
}

static void shake_hands(struct end ends[2], int rounds, size_t cut)
{
	while (rounds--)
		pass(&ends[rounds % 2], &ends[!(rounds % 2)], cut);
}

static const struct mechanism *choose_mechanism(void)
{
	static const struct mechanism *const mechanisms[] = {
		&null_mechanism, &null_mechanism, &plain_mechanism, &curve_mechanism,
	};

	return mechanisms[choose(4)];
}

static void add_part(struct buffer *parts, size_t len, bool more, bool subscription)
{
	uint8_t *body = malloc(len + 4);

	for (size_t i = 0; i < len; i++)
		body[i] = 2 + i % 251;
	if (subscription)
		memcpy(body, (uint8_t[]){ 0, 1 + choose(2), 0, 1 }, 4);
	kxs_part_write(buffer_room(parts, KXS_PART_SPACE(len)), body, len,
		       more ? KXS_PART_MORE : 0);
	parts->len += KXS_PART_SPACE(len);
	free(body);
}

static struct buffer choose_messages(bool subscribes)
{
	static const size_t sizes[] = { 4, 40, 300, 6000 };
	struct buffer parts = {};

	for (int count = 1 + choose(8); count; count--) {
		if (subscribes && choose(2)) {
			add_part(&parts, 4 + choose(300), false, true);
			continue;
		}
		for (int left = 1 + choose(3); left; left--)
			add_part(&parts, choose(sizes[choose(4)]), left > 1, false);
	}
	return parts;
}

static bool same(const struct buffer *a, const struct buffer *b)
{
	return a->len == b->len && (!a->len || !memcmp(a->bytes, b->bytes, a->len));
}

void check_conversation(void)
{
	const struct mechanism *mechanism = choose_mechanism();
	bool subscribes = choose(2), dials = choose(2), serves = choose(2);
	struct buffer sent = choose_messages(subscribes);
	struct end ends[2];

	open_end(&ends[0], mechanism, subscribes ? KXS_XSUB : KXS_XREQ, dials, serves);
	open_end(&ends[1], mechanism, subscribes ? KXS_XPUB : KXS_XREP, !dials, !serves);
	shake_hands(ends, 10, 1 + choose(100));
	assert(ends[0].zmtp.phase == ZMTP_TRAFFIC && ends[1].zmtp.phase == ZMTP_TRAFFIC);
	assert(ends[1].zmtp.peer_type == ends[0].zmtp.type && ends[1].zmtp.peer_token.len == 3);
	assert(ends[1].zmtp.decoder.peer.len == (subscribes ? 0 : 2));

	for (size_t at = 0, piece; at < sent.len; at += piece) {
		piece = 4 + 4 * choose(choose(2) ? 8 : 1000);
		piece = MIN(piece, sent.len - at);
		if (!choose(3))
			zmtp_ping(&ends[choose(2)].zmtp, 1000);
		ends[0].zmtp.congested = !choose(4);
		zmtp_output(&ends[0].zmtp, sent.bytes + at, piece);
		shake_hands(ends, choose(3), 1 + choose(300));
	}
	ends[0].zmtp.congested = false;
	zmtp_output(&ends[0].zmtp, NULL, 0);
	shake_hands(ends, 4, 1 + choose(300));
	assert(!ends[0].zmtp.failure.cause && !ends[1].zmtp.failure.cause);
	assert(same(&sent, &ends[1].parts) && !ends[0].parts.len);
	assert(!ends[0].zmtp.ping_due && !ends[0].zmtp.pong_due);
	buffer_free(&sent);
	close_end(&ends[0]);
	close_end(&ends[1]);
}

static void check_parts(const struct end *end)
{
	for (size_t at = 0; at < end->parts.len;) {
		uint32_t header = kxs_part_header(end->parts.bytes + at);

		assert(!(header & KXS_PART_RESERVED));
		assert((header & KXS_PART_LEN) <= MAX_PART || end->zmtp.phase == ZMTP_CROSSROADS);
		at += KXS_PART_SPACE(header & KXS_PART_LEN);
	}
}

void check_hostile_peer(void)
{
	const struct mechanism *mechanism = choose_mechanism();
	bool dials = choose(2), serves = choose(2);
	enum kxs_type type = choose(KXS_TYPE_COUNT);
	size_t cuts[] = { SIZE_MAX, 1 + choose(64) };
	int rounds = choose(11);
	size_t len = choices_left();
	uint8_t *wire = choose_bytes(len);
	struct end ends[2][2];

	for (int i = 0; i < 2; i++) {
		open_end(&ends[i][0], mechanism, type, dials, serves);
		open_end(&ends[i][1], mechanism, KXS_PAIR, !dials, !serves);
		shake_hands(ends[i], rounds, SIZE_MAX);
		feed(&ends[i][0], wire, len, cuts[i]);
	}
	assert(ends[0][0].zmtp.failure.cause == ends[1][0].zmtp.failure.cause);
	assert(ends[0][0].zmtp.phase == ends[1][0].zmtp.phase);
	assert(same(&ends[0][0].parts, &ends[1][0].parts));
	check_parts(&ends[0][0]);
	/* Without the keys, nothing gets through. */
	assert(mechanism != &curve_mechanism || !ends[0][0].parts.len);
	for (int i = 0; i < 4; i++)
		close_end(&ends[i / 2][i % 2]);
	free(wire);
}
