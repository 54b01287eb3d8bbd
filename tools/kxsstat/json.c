// SPDX-License-Identifier: MIT
/* One object on one line, so that --watch gives JSON Lines. */
#include <inttypes.h>
#include <string.h>
#include <time.h>

#include "counters.h"
#include "formats.h"
#include "quote.h"

/* Whether the object or array that is open has no member yet. */
static bool is_first;

/* A member of an array, or the outermost object, has no @key. */
static void put_key(const char *key)
{
	if (!is_first)
		putchar(',');
	is_first = false;
	if (key)
		printf("\"%s\":", key);
}

static void begin(const char *key, char bracket)
{
	put_key(key);
	putchar(bracket);
	is_first = true;
}

static void end(char bracket)
{
	putchar(bracket);
	is_first = false;
}

static void put_literal(const char *key, const char *literal)
{
	put_key(key);
	fputs(literal, stdout);
}

static void put_bool(const char *key, bool value)
{
	put_literal(key, value ? "true" : "false");
}

static void put_number(const char *key, uint64_t value)
{
	put_key(key);
	printf("%" PRIu64, value);
}

static void put_real(const char *key, double value)
{
	put_key(key);
	printf("%.3f", value);
}

static void put_string(const char *key, const char *text)
{
	put_key(key);
	quote_json(stdout, text, strlen(text));
}

/* As text for people, and in hex for those who need the exact bytes. */
static void put_bytes(const char *key, const char *hex_key, const uint8_t *bytes, size_t len)
{
	put_key(key);
	quote_json(stdout, bytes, len);
	put_key(hex_key);
	putchar('"');
	for (size_t i = 0; i < len; i++)
		printf("%02x", bytes[i]);
	putchar('"');
}

static void put_address(const char *key, const struct kxs_addr *addr)
{
	char text[KXS_TEXT_MAX];

	kxs_addr_text(addr, text, sizeof(text));
	if (addr->family)
		put_string(key, text);
	else
		put_literal(key, "null");
}

/* A connect that awaits its peer has nothing proved now. */
static void put_public_key(const char *key, const struct kxs_peer_info *peer)
{
	char text[KXS_KEY_TEXT_SIZE];

	if (peer->state != KXS_PEER_AWAITED && kxs_key_text(peer->key, text, sizeof(text)))
		put_string(key, text);
	else
		put_literal(key, "null");
}

static void put_counters(const struct counter *counters, const void *record)
{
	for (; counters->name; counters++)
		put_number(counters->name, counter_value(counters, record));
}

static void put_traffic(const struct kxs_traffic *traffic, const struct rates *rates)
{
	put_counters(traffic_counters, traffic);
	begin("per_second", '{');
	put_real("sent_messages", rates->sent);
	put_real("sent_bytes", rates->sent_bytes);
	put_real("received_messages", rates->received);
	put_real("received_bytes", rates->received_bytes);
	end('}');
}

static void put_failure(const char *key, const struct kxs_endpoint_info *endpoint)
{
	const struct kxs_reason *reason = &endpoint->last_failure;
	double age = failure_age(endpoint);
	char text[KXS_TEXT_MAX];

	if (!reason->cause) {
		put_literal(key, "null");
		return;
	}
	kxs_reason_text(reason, text, sizeof(text));
	begin(key, '{');
	put_string("cause", kxs_cause_name(reason->cause));
	put_string("text", text);
	if (age >= 0)
		put_real("age_seconds", age);
	else
		put_literal("age_seconds", "null");
	put_address("peer", &endpoint->failed_peer);
	put_bool("remote", reason->flags & KXS_REASON_REMOTE);
	put_bool("unproven", reason->flags & KXS_REASON_UNPROVEN);
	put_bool("for_good", reason->retry_ms == KXS_RETRY_NEVER);
	put_number("retry_ms", reason->retry_ms == KXS_RETRY_NEVER ? 0 : reason->retry_ms);
	put_number("code", reason->code);
	put_number("errno", reason->error);
	put_bytes("data", "data_hex", reason->data, reason->data_len);
	end('}');
}

static void put_rail(const struct kxs_rail_info *rail)
{
	begin(NULL, '{');
	put_address("address", &rail->addr);
	put_string("state", kxs_name_of_rail_state(rail->state));
	put_number("failures", rail->failures);
	put_string("last_cause", kxs_cause_name(rail->cause));
	end('}');
}

static void put_endpoint(const struct kxs_endpoint_info *endpoint)
{
	begin(NULL, '{');
	put_number("id", endpoint->id);
	put_string("endpoint", endpoint->text);
	put_bool("bound", endpoint->bound);
	put_string("state", kxs_name_of_endpoint_state(endpoint->state));
	put_address("address", &endpoint->addr);
	put_counters(endpoint_counters, endpoint);
	put_failure("last_failure", endpoint);
	begin("rails", '[');
	for_each_rail(rail, endpoint)
		put_rail(rail);
	end(']');
	end('}');
}

static void put_peer(const struct peer *peer)
{
	const struct kxs_peer_info *info = &peer->info;

	begin(NULL, '{');
	put_number("id", info->id);
	put_number("endpoint_id", info->endpoint);
	put_string("state", kxs_name_of_peer_state(info->state));
	put_string("type", kxs_type_name(info->type));
	put_address("address", &info->addr);
	put_bool("on_rdma", info->on_rdma);
	put_bool("session", info->session);
	put_string("intake", kxs_name_of_intake(info->intake));
	put_bytes("identity", "identity_hex", info->identity, info->identity_len);
	put_public_key("key", info);
	put_counters(peer_counters, info);
	put_traffic(&info->traffic, &peer->rates);
	end('}');
}

static void put_socket(const struct socket *socket)
{
	const struct kxs_socket_info *info = &socket->info;

	begin(NULL, '{');
	put_number("id", info->id);
	put_string("type", kxs_type_name(info->type));
	put_string("process", info->comm);
	put_number("pid", info->pid);
	put_number("uid", info->uid);
	put_bool("closed", info->closed);
	put_counters(socket_counters, info);
	put_traffic(&info->traffic, &socket->rates);
	begin("endpoints", '[');
	for_each_endpoint(endpoint, socket)
		put_endpoint(endpoint);
	end(']');
	begin("peers", '[');
	for_each_peer(peer, socket)
		put_peer(peer);
	end(']');
	end('}');
}

void print_json(const struct snapshot *snapshot)
{
	struct timespec now;
	uint64_t value;

	clock_gettime(CLOCK_REALTIME, &now);
	is_first = true;
	begin(NULL, '{');
	put_real("time", now.tv_sec + now.tv_nsec / 1e9);
	begin("module", '{');
	for (const struct counter *counter = module_counters; counter->name; counter++) {
		if (module_counter_value(counter, &value))
			put_number(counter->name, value);
	}
	end('}');
	begin("sockets", '[');
	for_each_socket(socket, snapshot)
		put_socket(socket);
	end(']');
	end('}');
	putchar('\n');
}
