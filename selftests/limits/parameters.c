// SPDX-License-Identifier: MIT
/* Past each module parameter, the refusal is quick, names it, and touches nobody else. */
#include <glob.h>

#include "limited.h"

static const char payload[256 * KIB];

/* @failed must hold, well before any timeout, and xs_strerror() must then name the parameter. */
#define REFUSED(failed, error, name) do {				\
	CHECK_RANGE(TIMED(CHECK(failed)), 0, slow(500));		\
	CHECK_EQ(errno, error);						\
	check_contains(xs_strerror(errno), name);			\
} while (0)

static void told(void *socket, enum kxs_event_type type, enum kxs_cause cause, const char *name)
{
	struct kxs_event event = await_cause(socket, type, cause);

	check_contains(event_text(&event), name);
}

TEST(the_manual_gives_every_parameter_its_default)
{
	FILE *file = fopen("Documentation/security.md", "re");
	char *manual = NULL;
	size_t size = 0;
	glob_t found;

	CHECK(file && getdelim(&manual, &size, '\0', file) > 0);
	CHECK_EQ(glob(PARAMETERS "*", 0, NULL, &found), 0);
	CHECK_EQ(found.gl_pathc, ARRAY_SIZE(parameters));
	for (size_t i = 0; i < ARRAY_SIZE(parameters); i++) {
		const char *name = parameters[i], *value = text_of("%ld ", parameter(name));
		bool by_ram = !strcmp(name, "max_user_bytes") || !strcmp(name, "max_host_bytes");

		check_contains(manual, text_of("| `%s` | %s", name, by_ram ? "" : value));
	}
}

TEST_F(limited, max_user_sockets)
{
	void *last;

	set_parameter("max_user_sockets", 3);
	open_socket(XS_PULL);
	last = open_socket(XS_PULL);
	REFUSED(!xs_socket(test_context(), XS_PULL), EMFILE, "max_user_sockets");
	REFUSED(!xs_init(), EMFILE, "max_user_sockets");
	another_user_is_served();
	close_socket(last);
	open_socket(XS_PULL);
}

TEST_F(limited, max_user_connections_bounds_endpoints)
{
	void *pull = open_socket(XS_PULL);

	set_parameter("max_user_connections", 2);
	bind_fresh(pull);
	bind_fresh(pull);
	REFUSED(xs_bind(pull, fresh_endpoint()) < 0, EMFILE, "max_user_connections");
	REFUSED(xs_connect(pull, fresh_endpoint()) < 0, EMFILE, "max_user_connections");
	another_user_is_served();
}

TEST_F(limited, max_user_connections_bounds_peers)
{
	void *pull = open_socket(XS_PULL), *first = socket_of(USER, XS_PUSH);
	void *late = socket_of(OTHER_USER, XS_PUSH);
	const char *endpoint;

	set_parameter("max_user_connections", 1);
	endpoint = join(pull, first);
	connect_to(late, endpoint);
	told(late, KXS_EVENT_REFUSED, KXS_CAUSE_CONNECTION_LIMIT, "max_user_connections");
	close_socket(first);
	put(late, "in turn");
	expect(pull, "in turn");
}

TEST_F(limited, max_message_bytes)
{
	void *unbounded = open_socket(XS_PUSH), *push, *pull;

	set_parameter("max_message_bytes", 10000);
	push = open_socket(XS_PUSH);
	pull = open_socket(XS_PULL);
	join(pull, push);
	REFUSED(xs_send(push, payload, 10001, 0) < 0, EMSGSIZE, "max_message_bytes");

	join(pull, unbounded);
	put_numbered(unbounded, 0, 10001);
	told(unbounded, KXS_EVENT_DISCONNECTED, KXS_CAUSE_TOO_BIG, "max_message_bytes");
	put_numbered(push, 1, 10000);
	CHECK_EQ(take_numbered(pull), 1);
}

TEST_F(limited, max_message_parts)
{
	void *unbounded = open_socket(XS_PUSH), *push, *pull;

	set_parameter("max_message_parts", 2);
	push = open_socket(XS_PUSH);
	pull = open_socket(XS_PULL);
	join(pull, push);
	CHECK_EQ(xs_send(push, "1", 1, XS_SNDMORE), 1);
	REFUSED(xs_send(push, "2", 1, XS_SNDMORE) < 0, EMSGSIZE, "max_message_parts");

	join(pull, unbounded);
	put(unbounded, "1|2|3");
	told(unbounded, KXS_EVENT_DISCONNECTED, KXS_CAUSE_TOO_BIG, "max_message_parts");
	put(push, "a|b");
	expect(pull, "a|b");
}

TEST_F(limited, max_subscriptions)
{
	void *pub = open_socket(XS_PUB), *greedy = open_socket(XS_SUB), *sub = open_socket(XS_SUB);

	set_text(greedy, XS_SUBSCRIBE, "x");
	set_text(greedy, XS_SUBSCRIBE, "y");
	set_parameter("max_subscriptions", 1);
	join(pub, sub);
	subscribe_at(pub, sub, "a");
	REFUSED(xs_setsockopt(sub, XS_SUBSCRIBE, "b", 1) < 0, ENOSPC, "max_subscriptions");

	connect_to(greedy, bind_fresh(pub));
	told(greedy, KXS_EVENT_DISCONNECTED, KXS_CAUSE_SUBSCRIPTION_LIMIT, "max_subscriptions");
	put(pub, "a");
	expect(sub, "a");
}

TEST_F(limited, max_pending_requests)
{
	void *pull = open_socket(XS_PULL), *late;
	const char *endpoint = bind_fresh(pull);
	uint32_t first;

	set_parameter("max_pending_requests", 1);
	set_int(pull, KXS_ASK, 1);
	set_int(pull, KXS_ASK_TIMEOUT, PATIENCE);
	dial(XS_PUSH, endpoint);
	first = await_event(pull, KXS_EVENT_REQUEST).peer;
	late = dial(XS_PUSH, endpoint);
	told(late, KXS_EVENT_REFUSED, KXS_CAUSE_BUSY, "max_pending_requests");
	CHECK_EQ(kxs_accept(pull, first), 0);
	CHECK_EQ(kxs_accept(pull, await_event(pull, KXS_EVENT_REQUEST).peer), 0);
	await_peers(pull, 2);
}

TEST_F(limited, max_socket_bytes_holds_a_sender_back_and_loses_nothing)
{
	void *push = with_endless_queues(open_socket(XS_PUSH));
	const char *endpoint = fresh_endpoint();
	uint32_t sent;

	set_parameter("max_socket_bytes", MIB);
	connect_to(push, endpoint);
	sent = put_until_full(push, 0, 30000);
	CHECK_RANGE(socket_info(push).memory, MIB / 2, MIB + 128 * KIB);
	expect_sequence(listen_at(XS_PULL, endpoint), 0, sent);
}

TEST_F(limited, max_user_bytes)
{
	void *push = with_endless_queues(open_socket(XS_PUSH));

	set_parameter("max_user_bytes", 4 * MIB);
	/* Once memory is tight a queue takes one message, so it takes many to get there. */
	for (int i = 0; i < 16; i++)
		connect_to(push, text_of("inproc://nobody-%d", i));
	while (socket_info(push).memory + sizeof(payload) <= 4 * MIB)
		if (xs_send(push, payload, sizeof(payload), 0) < 0)
			break;
	REFUSED(xs_send(push, payload, sizeof(payload), 0) < 0, ENOBUFS, "max_user_bytes");
	CHECK_RANGE(socket_info(push).memory, 3 * MIB, 4 * MIB);
	another_user_is_served();
}

/* Returns how many connections it got before one was refused, with advice, by that limit. */
static unsigned int dial_until_refused(void *pull, const char *limit)
{
	const char *endpoint = bind_fresh(pull);
	struct kxs_event event;
	void *push = socket_of(OTHER_USER, XS_PUSH);
	unsigned int peers = 0;

	do {
		connect_to(push, endpoint);
		CHECK_EQ(kxs_next_event(push, &event, PATIENCE), 0);
	} while (event.type == KXS_EVENT_CONNECTED && ++peers < 1000);
	CHECK_EQ(event.reason.cause, KXS_CAUSE_NO_MEMORY);
	CHECK_EQ(event.reason.data_len, strlen(limit));
	CHECK(!memcmp(event.reason.data, limit, strlen(limit)));
	return peers;
}

TEST_F(limited, max_user_bytes_counts_a_connection_with_its_queue_pair)
{
	set_parameter("max_user_bytes", 4 * MIB);
	CHECK_RANGE(dial_until_refused(open_socket(XS_PULL), "max_user_bytes"), 10, 2 * KIB / 106);
	CHECK(module_counter("estimated_bytes") > module_counter("connection_bytes"));
}

TEST_F(limited, max_host_bytes_counts_all_users)
{
	set_parameter("max_host_bytes", 4 * MIB);
	CHECK_RANGE(dial_until_refused(open_socket(XS_PULL), "max_host_bytes"), 4, KIB / 106);
}

TEST(the_default_allowances_follow_the_hosts_ram)
{
	long ram = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);

	CHECK_RANGE(parameter("max_host_bytes"), ram / 2 - 16 * MIB, ram / 2 + 16 * MIB);
	CHECK_RANGE(parameter("max_user_bytes"), ram / 4 - 16 * MIB, ram / 8 * 3);
}

TEST_HARNESS_MAIN
