// SPDX-License-Identifier: MIT
/* Who gets in, and what the others are told. */
#include "support.h"

#define PROVEN		KXS_REASON_REMOTE
#define UNPROVEN	(KXS_REASON_REMOTE | KXS_REASON_UNPROVEN)

static void *other_client(int type)
{
	return as_client_with(open_socket(type), OTHER_SECRET, SERVER_PUBLIC);
}

static struct kxs_event check_refusal(void *dialler, enum kxs_cause cause, int flags,
				      const char *words)
{
	struct kxs_event event = await_cause(dialler, KXS_EVENT_REFUSED, cause);

	CHECK_EQ(event.reason.flags, flags);
	check_contains(event_text(&event), words);
	CHECK_EQ(!!strstr(event_text(&event), "unproven"), flags == UNPROVEN);
	return event;
}

TEST(events_and_listings_name_the_proven_key)
{
	void *pull = server(XS_PULL), *push = client(XS_PUSH);
	struct kxs_event event;

	join(pull, push);
	event = await_event(push, KXS_EVENT_CONNECTED);
	check_key(event.key, SERVER_PUBLIC);
	check_key(peer_info(push, event.peer).key, SERVER_PUBLIC);
	event = await_event(pull, KXS_EVENT_CONNECTED);
	check_contains(event_text(&event), "key \"" CLIENT_PUBLIC "\"");
	check_key(peer_info(pull, event.peer).key, CLIENT_PUBLIC);
	close_socket(push);
	check_key(await_cause(pull, KXS_EVENT_DISCONNECTED, KXS_CAUSE_CLOSED).key, CLIENT_PUBLIC);
}

TEST(the_list_admits_its_keys_and_acts_at_once)
{
	void *pull = server(XS_PULL), *known = client(XS_PUSH), *other = other_client(XS_PUSH);
	const char *endpoint;

	CHECK_EQ(kxs_allow_key(pull, CLIENT_PUBLIC), 0);
	endpoint = join(pull, known);
	connect_to(other, endpoint);
	put(other, "unwanted");
	check_refusal(other, KXS_CAUSE_KEY_DENIED, PROVEN, "key is not allowed");
	FAILS(kxs_wait_peer(other, PATIENCE), ECONNREFUSED);
	check_key(await_cause(pull, KXS_EVENT_REFUSED, KXS_CAUSE_KEY_DENIED).key, OTHER_PUBLIC);
	expect_nothing(pull);

	set_text(pull, KXS_ALLOW_KEYS, OTHER_PUBLIC);
	put(dialling(other_client(XS_PUSH), endpoint), "wanted");
	expect(pull, "wanted");
	check_refusal(dialling(client(XS_PUSH), endpoint), KXS_CAUSE_KEY_DENIED, PROVEN, "never");
	put(known, "it stays");
	expect(pull, "it stays");
}

TEST(the_program_decides_with_the_key_and_the_token_in_hand)
{
	struct kxs_refusal no = { .code = 403, .retry_ms = KXS_RETRY_NEVER, .data_len = 7,
				  .data = "not you" };
	void *pull = server(XS_PULL), *push = client(XS_PUSH), *other = other_client(XS_PUSH);
	const char *endpoint;
	struct kxs_event event;

	set_int(pull, KXS_ASK, 1);
	endpoint = bind_fresh(pull);
	set_text(push, KXS_TOKEN, "v2");
	put(dialling(push, endpoint), "hello");
	event = await_event(pull, KXS_EVENT_REQUEST);
	check_key(event.key, CLIENT_PUBLIC);
	check_text(text_of("%.*s", event.data_len, event.data), "v2");
	expect_nothing(pull);
	CHECK_EQ(kxs_accept(pull, event.peer), 0);
	expect(pull, "hello");

	connect_to(other, endpoint);
	event = await_event(pull, KXS_EVENT_REQUEST);
	check_key(event.key, OTHER_PUBLIC);
	CHECK_EQ(kxs_refuse(pull, event.peer, &no), 0);
	check_refusal(other, KXS_CAUSE_APPLICATION, PROVEN, "\"not you\"; code 403; never retry");
}

TEST(an_undecided_request_comes_again)
{
	void *pull = server(XS_PULL), *push = client(XS_PUSH);

	set_int(pull, KXS_ASK, 1);
	set_int(pull, KXS_ASK_TIMEOUT, 20);
	connect_to(push, bind_fresh(pull));
	check_refusal(push, KXS_CAUSE_UNDECIDED, PROVEN, "did not decide");
	set_int(pull, KXS_ASK, 0);
	await_peers(pull, 1);
}

TEST(the_usual_refusals_are_sealed_and_keep_their_words)
{
	struct kxs_refusal full = { .retry_ms = KXS_RETRY_NEVER, .data_len = KXS_REFUSAL_MAX };
	void *pair = server(XS_PAIR), *first = client(XS_PAIR);
	const char *endpoint = join(pair, first);
	void *second = dialling(client(XS_PAIR), endpoint);
	struct kxs_event event;

	check_refusal(second, KXS_CAUSE_PAIR_TAKEN, PROVEN, "taken");
	close_socket(second);
	check_refusal(dialling(client(XS_REQ), endpoint), KXS_CAUSE_WRONG_TYPE, PROVEN,
		      "this req cannot talk to the peer's pair");
	memset(full.data, 'x', KXS_REFUSAL_MAX);
	refuse_all(pair, full);
	event = check_refusal(dialling(client(XS_PAIR), endpoint), KXS_CAUSE_APPLICATION, PROVEN,
			      "xxx");
	CHECK_EQ(event.reason.data_len, KXS_REFUSAL_MAX);
	set_text(pair, KXS_REQUIRE_TOKEN, "sesame");
	check_refusal(dialling(client(XS_PAIR), endpoint), KXS_CAUSE_BAD_TOKEN, PROVEN, "token");
}

TEST(a_dropped_peer_hears_why)
{
	struct kxs_refusal why = { .retry_ms = KXS_RETRY_NEVER, .data_len = 7, .data = "revoked" };
	void *pull = server(XS_PULL), *push = client(XS_PUSH);
	struct kxs_event event;

	join(pull, push);
	CHECK_EQ(kxs_drop_peer(pull, await_event(pull, KXS_EVENT_CONNECTED).peer, &why), 0);
	event = await_cause(push, KXS_EVENT_DISCONNECTED, KXS_CAUSE_DROPPED);
	CHECK_EQ(event.reason.flags, PROVEN);
	check_contains(event_text(&event), "revoked");
}

/* The right listener comes at last, and gets what was queued all along. */
static void check_goes_on(void *push, void *wrong, const char *endpoint)
{
	void *pull = server(XS_PULL);

	CHECK_EQ(socket_info(wrong).traffic.received, 0);
	expect_no_event(wrong, KXS_EVENT_CONNECTED);
	close_socket(wrong);
	EVENTUALLY(xs_bind(pull, endpoint) >= 0);
	WITHIN(2 * PATIENCE, socket_info(push).peers);
	expect(pull, "private");
}

TEST(a_wrong_server_key_is_unproven_and_not_for_good)
{
	void *wrong = open_socket(XS_PULL), *push = client(XS_PUSH);
	const char *endpoint;

	set_text(wrong, KXS_SECRET_KEY, OTHER_SECRET);
	endpoint = bind_fresh(wrong);
	put(dialling(push, endpoint), "private");
	check_key(check_refusal(push, KXS_CAUSE_WRONG_SERVER_KEY, UNPROVEN, "KXS_SERVER_KEY").key,
		  "");
	await_cause(wrong, KXS_EVENT_REFUSED, KXS_CAUSE_WRONG_SERVER_KEY);
	check_goes_on(push, wrong, endpoint);
}

TEST(a_listener_without_keys_gets_no_message_and_no_token)
{
	void *plain = open_socket(XS_PULL), *push = client(XS_PUSH);
	const char *endpoint;

	set_int(plain, KXS_ASK, 1);
	endpoint = bind_fresh(plain);
	set_text(push, KXS_TOKEN, "sesame");
	put(dialling(push, endpoint), "private");
	check_refusal(push, KXS_CAUSE_NO_KEYS, UNPROVEN, "the other has none");
	expect_no_event(plain, KXS_EVENT_REQUEST);
	check_goes_on(push, plain, endpoint);
}

TEST(a_dialler_without_keys_is_refused_for_good)
{
	void *push = server(XS_PUSH), *plain = dial(XS_PULL, bind_fresh(push));

	check_refusal(plain, KXS_CAUSE_NO_KEYS, PROVEN, "KXS_SECRET_KEY");
	FAILS(kxs_wait_peer(plain, PATIENCE), ECONNREFUSED);
	CHECK_EQ(send_error(push, XS_DONTWAIT), EAGAIN);
}

TEST(a_refusal_by_address_comes_too_early_to_be_proved)
{
	void *pull = server(XS_PULL), *push = client(XS_PUSH);
	struct kxs_event event;

	CHECK_EQ(kxs_allow(pull, "10.0.0.0/8"), 0);
	connect_to(push, bind_fresh(pull));
	event = check_refusal(push, KXS_CAUSE_ADDRESS_DENIED, UNPROVEN, "address");
	CHECK(event.reason.retry_ms != KXS_RETRY_NEVER);
	await_event(push, KXS_EVENT_RETRYING);
}

TEST(each_connect_keeps_the_server_key_that_it_had)
{
	void *first = server(XS_PULL), *second = open_socket(XS_PULL), *push = client(XS_PUSH);
	const char *endpoint = fresh_endpoint();

	connect_to(push, endpoint);
	set_text(second, KXS_SECRET_KEY, OTHER_SECRET);
	set_text(push, KXS_SERVER_KEY, OTHER_PUBLIC);
	join(second, push);
	bind_to(first, endpoint);
	await_peers(push, 2);
}

TEST_HARNESS_MAIN
