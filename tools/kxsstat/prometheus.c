// SPDX-License-Identifier: MIT
/* Prometheus' text format, in which all samples of a metric stand together. */
#include <inttypes.h>
#include <string.h>

#include "counters.h"
#include "formats.h"
#include "quote.h"

struct metric {
	char name[80];
	const struct counter *counter;
};

static struct metric declare(const char *subject, const struct counter *counter)
{
	struct metric metric = { .counter = counter };
	bool total = counter->kind == COUNTER_TOTAL;

	snprintf(metric.name, sizeof(metric.name), "kxs_%s_%s%s", subject, counter->name,
		 total ? "_total" : "");
	printf("# HELP %s %s.\n", metric.name, counter->help);
	printf("# TYPE %s %s\n", metric.name, total ? "counter" : "gauge");
	return metric;
}

static void add_label(const char *name, const char *value)
{
	printf(",%s=", name);
	quote_label(stdout, value, strlen(value));
}

static void begin_sample(const struct metric *metric, const struct socket *socket)
{
	printf("%s{socket=\"%u\",pid=\"%u\"", metric->name, socket->info.id, socket->info.pid);
	add_label("type", kxs_type_name(socket->info.type));
	add_label("process", socket->info.comm);
}

static void begin_endpoint_sample(const struct metric *metric, const struct socket *socket,
				  const struct kxs_endpoint_info *endpoint)
{
	begin_sample(metric, socket);
	if (!endpoint)
		return;
	printf(",endpoint_id=\"%u\"", endpoint->id);
	add_label("endpoint", endpoint->text);
}

static void end_sample(uint64_t value)
{
	printf("} %" PRIu64 "\n", value);
}

static void print_module(void)
{
	uint64_t value;

	for (const struct counter *counter = module_counters; counter->name; counter++) {
		if (module_counter_value(counter, &value))
			printf("%s %" PRIu64 "\n", declare("module", counter).name, value);
	}
}

/* The record that @counters describe lies @offset bytes into each socket's info. */
static void print_sockets(const struct snapshot *snapshot, const struct counter *counters,
			  size_t offset)
{
	for (; counters->name; counters++) {
		struct metric metric = declare("socket", counters);

		for_each_socket(socket, snapshot) {
			begin_sample(&metric, socket);
			end_sample(counter_value(counters, (char *)&socket->info + offset));
		}
	}
}

static void print_peer(const struct metric *metric, const struct socket *socket,
		       const struct peer *peer, size_t offset)
{
	char address[KXS_TEXT_MAX], identity[KXS_TEXT_MAX];

	kxs_addr_text(&peer->info.addr, address, sizeof(address));
	begin_endpoint_sample(metric, socket, endpoint_of(socket, peer));
	printf(",peer=\"%u\"", peer->info.id);
	add_label("address", peer->info.addr.family ? address : "");
	/* Escaped first, so that binary identities stay distinct. */
	kxs_escape(peer->info.identity, peer->info.identity_len, identity, sizeof(identity));
	add_label("identity", identity);
	end_sample(counter_value(metric->counter, (const char *)&peer->info + offset));
}

static void print_peers(const struct snapshot *snapshot, const struct counter *counters,
			size_t offset)
{
	for (; counters->name; counters++) {
		struct metric metric = declare("peer", counters);

		for_each_socket(socket, snapshot) {
			for_each_peer(peer, socket)
				print_peer(&metric, socket, peer, offset);
		}
	}
}

static void end_with_counter(const struct metric *metric, const struct kxs_endpoint_info *endpoint)
{
	end_sample(counter_value(metric->counter, endpoint));
}

static void end_with_state(const struct metric *metric __attribute__((unused)),
			   const struct kxs_endpoint_info *endpoint)
{
	uint32_t cause = endpoint->last_failure.cause;

	add_label("state", kxs_name_of_endpoint_state(endpoint->state));
	add_label("last_failure", cause ? kxs_cause_name(cause) : "");
	end_sample(1);
}

static void print_endpoints(const struct snapshot *snapshot, const struct counter *counter,
			    void (*end)(const struct metric *, const struct kxs_endpoint_info *))
{
	struct metric metric = declare("endpoint", counter);

	for_each_socket(socket, snapshot) {
		for_each_endpoint(endpoint, socket) {
			begin_endpoint_sample(&metric, socket, endpoint);
			end(&metric, endpoint);
		}
	}
}

static void print_rail(const struct metric *metric, const struct socket *socket,
		       const struct kxs_endpoint_info *endpoint, const struct kxs_rail_info *rail)
{
	char address[KXS_TEXT_MAX], index[12];

	kxs_addr_text(&rail->addr, address, sizeof(address));
	snprintf(index, sizeof(index), "%d", (int)(rail - endpoint->rails));
	begin_endpoint_sample(metric, socket, endpoint);
	add_label("rail", index);
	add_label("address", address);
	add_label("state", kxs_name_of_rail_state(rail->state));
	end_sample(1);
}

static void print_rails(const struct snapshot *snapshot)
{
	static const struct counter state = {
		.name = "rail_info", COUNTER_LEVEL, "Each rail's address and state, as labels"
	};
	struct metric metric = declare("endpoint", &state);

	for_each_socket(socket, snapshot) {
		for_each_endpoint(endpoint, socket) {
			for_each_rail(rail, endpoint)
				print_rail(&metric, socket, endpoint, rail);
		}
	}
}

void print_prometheus(const struct snapshot *snapshot)
{
	static const struct counter state = {
		.name = "info", COUNTER_LEVEL, "The state and the last failure, as labels"
	};

	print_module();
	print_sockets(snapshot, socket_counters, 0);
	print_sockets(snapshot, traffic_counters, offsetof(struct kxs_socket_info, traffic));
	print_endpoints(snapshot, &state, end_with_state);
	for (const struct counter *counter = endpoint_counters; counter->name; counter++)
		print_endpoints(snapshot, counter, end_with_counter);
	print_rails(snapshot);
	print_peers(snapshot, peer_counters, 0);
	print_peers(snapshot, traffic_counters, offsetof(struct kxs_peer_info, traffic));
}
