// SPDX-License-Identifier: MIT
/* Filter plug-ins, shown with one that matches a message's last byte. */
#include "kxs_test.h"

#define UNUSED __attribute__((unused))

enum { SUFFIX_FILTER = 77, LONG = 10000 };

struct suffixes {
	int count[256];
};

static int live_states;

static int suffix_id(void *core UNUSED)
{
	return SUFFIX_FILTER;
}

static void *suffix_create(void *core UNUSED)
{
	live_states++;
	return calloc(1, sizeof(struct suffixes));
}

static void suffix_destroy(void *core UNUSED, void *state)
{
	live_states--;
	free(state);
}

static int suffix_subscribe(void *core, void *state, const unsigned char *data, size_t size)
{
	struct suffixes *wanted = state;

	if (size != 1) {
		errno = EDOM;
		return -1;
	}
	return wanted->count[*data]++ ? 0 : xs_filter_subscribed(core, data, size);
}

static int suffix_unsubscribe(void *core, void *state, const unsigned char *data, size_t size)
{
	struct suffixes *wanted = state;

	if (!wanted->count[*data] || --wanted->count[*data])
		return 0;
	return xs_filter_unsubscribed(core, data, size);
}

static int suffix_match(void *core UNUSED, void *state, const unsigned char *data, size_t size)
{
	return size && ((struct suffixes *)state)->count[data[size - 1]];
}

static const xs_filter_t suffix_filter = {
	.type = XS_PLUGIN_FILTER,
	.version = 1,
	.id = suffix_id,
	.sf_create = suffix_create,
	.sf_destroy = suffix_destroy,
	.sf_subscribe = suffix_subscribe,
	.sf_unsubscribe = suffix_unsubscribe,
	.sf_match = suffix_match,
};

FIXTURE(feed) { void *pub, *sub; };
FIXTURE_VARIANT(feed) { const char *scheme; };
FIXTURE_VARIANT_ADD(feed, rdma) { "rdma" };
FIXTURE_VARIANT_ADD(feed, inproc) { "inproc" };
FIXTURE_TEARDOWN(feed) {}

/* The subscriber wants what ends in '!', and what starts with "sync". */
FIXTURE_SETUP(feed)
{
	use_transport(variant->scheme);
	CHECK_EQ(xs_setctxopt(test_context(), XS_PLUGIN, &suffix_filter, 0), 0);
	self->pub = open_socket(XS_PUB);
	self->sub = open_socket(XS_SUB);
	join(self->pub, self->sub);
	set_int(self->sub, XS_FILTER, SUFFIX_FILTER);
	set_text(self->sub, XS_SUBSCRIBE, "!");
	await_event(self->pub, KXS_EVENT_SUBSCRIBED);
	set_int(self->sub, XS_FILTER, XS_FILTER_PREFIX);
	subscribe_at(self->pub, self->sub, "sync");
	set_int(self->sub, XS_FILTER, SUFFIX_FILTER);
}

/* Too long for the ring, with a second part. */
static void put_long(void *pub, char last)
{
	static char part[LONG];

	part[LONG - 1] = last;
	CHECK_EQ(xs_send(pub, part, LONG, XS_SNDMORE), LONG);
	put(pub, "tail!");
}

static void await_arrival(void *sub, uint64_t count)
{
	EVENTUALLY(socket_info(sub).traffic.received == count);
}

TEST_F(feed, the_plugin_and_the_prefix_filter_both_apply)
{
	put(self->pub, "no|second!");
	put(self->pub, "yes!|second");
	for (int i = 0; i < 2 * KXS_RING_MESSAGES; i++)
		put(self->pub, "no");
	put(self->pub, "sync");
	expect(self->sub, "yes!|second");
	expect(self->sub, "sync");
	expect_nothing(self->sub);
}

TEST_F(feed, a_long_part_is_matched_whole)
{
	char start[4];
	xs_msg_t msg;

	for (int i = 0; i < 2; i++) {
		put_long(self->pub, '?');
		put_long(self->pub, '!');
	}
	CHECK_EQ(xs_recv(self->sub, start, sizeof(start), 0), LONG);
	expect(self->sub, "tail!");
	xs_msg_init(&msg);
	CHECK_EQ(xs_recvmsg(self->sub, &msg, 0), LONG);
	CHECK_EQ(((char *)xs_msg_data(&msg))[LONG - 1], '!');
	expect(self->sub, "tail!");
	expect_nothing(self->sub);
}

TEST_F(feed, polling_reports_only_what_is_kept)
{
	xs_pollitem_t item = { .socket = self->sub, .events = XS_POLLIN };

	put(self->pub, "no");
	put_long(self->pub, '?');
	put(self->pub, "no");
	await_arrival(self->sub, 3);
	CHECK_EQ(get_int(self->sub, XS_EVENTS), 0);
	put_long(self->pub, '?');
	CHECK(TIMED(CHECK_EQ(xs_poll(&item, 1, QUIET), 0)) >= QUIET - 1);

	put_long(self->pub, '!');
	put(self->pub, "later!");
	CHECK_EQ(xs_poll(&item, 1, PATIENCE), 1);
	CHECK_EQ(get_int(self->sub, XS_EVENTS), XS_POLLIN);
	CHECK_EQ(get_int(self->sub, XS_RCVMORE), 0);
	CHECK_EQ(xs_recv(self->sub, NULL, 0, XS_DONTWAIT), LONG);
	expect(self->sub, "tail!");
	expect(self->sub, "later!");
}

static volatile bool enough;

static void *chatter(void *pub)
{
	for (long end = now_ms() + PATIENCE; !enough && now_ms() < end; sleep_ms(2))
		put(pub, "no");
	return NULL;
}

TEST_F(feed, the_timeout_holds_across_discarded_messages)
{
	pthread_t thread;

	set_int(self->sub, XS_RCVTIMEO, slow(100));
	thread = start_thread(chatter, self->pub);
	CHECK_RANGE(TIMED(FAILS(xs_recv(self->sub, NULL, 0, 0), EAGAIN)), slow(100) - 1,
		    PATIENCE / 2);
	enough = true;
	await_thread(thread);
	CHECK(socket_info(self->sub).traffic.received > 0);
}

TEST_F(feed, the_last_unsubscription_stops_the_flood)
{
	set_text(self->sub, XS_UNSUBSCRIBE, "?");
	put(self->pub, "kept!");
	put(self->pub, "unread!");
	await_arrival(self->sub, 2);
	expect(self->sub, "kept!");

	set_text(self->sub, XS_UNSUBSCRIBE, "!");
	await_event(self->pub, KXS_EVENT_UNSUBSCRIBED);
	put(self->pub, "unsent!");
	put(self->pub, "sync");
	expect(self->sub, "sync");
	CHECK_EQ(socket_info(self->sub).traffic.received, 3);
}

TEST_F(feed, errors_reach_the_program_and_state_is_freed)
{
	FAILS(xs_setsockopt(self->sub, XS_SUBSCRIBE, "ab", 2), EDOM);
	set_int(self->sub, XS_FILTER, SUFFIX_FILTER + 1);
	FAILS(xs_setsockopt(self->sub, XS_SUBSCRIBE, "a", 1), EINVAL);
	CHECK_EQ(live_states, 1);
	close_socket(self->sub);
	CHECK_EQ(live_states, 0);
}

TEST(a_bad_plugin_is_refused)
{
	xs_filter_t newer = suffix_filter, partial = suffix_filter;

	newer.version++;
	partial.sf_match = NULL;
	FAILS(xs_setctxopt(test_context(), XS_PLUGIN, NULL, 0), EFAULT);
	FAILS(xs_setctxopt(test_context(), XS_PLUGIN, &newer, 0), ENOTSUP);
	FAILS(xs_setctxopt(test_context(), XS_PLUGIN, &partial, 0), EINVAL);
}

TEST_F(feed, waiting_for_input_sees_what_a_receive_would_get)
{
	char *text = memset(calloc(1, LONG), '!', LONG);
	xs_pollitem_t item = { .socket = self->sub, .events = XS_POLLIN };

	set_int(self->sub, KXS_EVENT_QUEUE, 0);
	put(self->pub, "unwanted");
	FAILS(kxs_wait_input(self->sub, slow(100)), EAGAIN);
	/* To judge this one, the library has to take it from the module. */
	CHECK_EQ(xs_send(self->pub, text, LONG, 0), LONG);
	CHECK_EQ(xs_poll(&item, 1, PATIENCE), 1);
	CHECK_EQ(kxs_wait_input(self->sub, 0), POLLIN);
	CHECK_EQ(xs_recv(self->sub, text, LONG, 0), LONG);
}

TEST_HARNESS_MAIN
