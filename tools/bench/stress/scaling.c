// SPDX-License-Identifier: MIT
/* Work whose cost should grow no faster than its size. */
#include <stdio.h>
#include <unistd.h>

#include "../workload/meter.h"
#include "stress.h"

enum { SHARED_TOPICS = 50, LISTINGS = 20, POLL_US = 50000 };

/* In the guest's own subnet, where nothing answers. */
#define UNREACHABLE	"rdma://192.0.2.200:5555"

static struct meter meter;

static void *bound_publisher(void)
{
	void *pub = new_socket(XS_PUB);

	set_option(pub, KXS_EVENT_QUEUE, 65536);
	must(xs_bind(pub, endpoint));
	return pub;
}

static void *subscribe_many(void *pub)
{
	void *sub = new_socket(XS_SUB);
	char topic[16];

	for (int n = 0; n < SHARED_TOPICS; n++) {
		snprintf(topic, sizeof(topic), "topic%02d", n);
		subscribe(sub, topic);
	}
	connect_many(sub, count);
	await_events(pub, KXS_EVENT_SUBSCRIBED, count * SHARED_TOPICS);
	return sub;
}

static void share_topics(void)
{
	void *pub = bound_publisher();

	meter_start(&meter);
	must(xs_close(subscribe_many(pub)));
	await_events(pub, KXS_EVENT_DISCONNECTED, count);
	meter_report(&meter, "cost", 1);
	must(xs_close(pub));
}

static void reconnect(void)
{
	void *pub = bound_publisher(), *sub = subscribe_many(pub);

	meter_start(&meter);
	must(xs_close(pub));
	pub = bound_publisher();
	await_events(pub, KXS_EVENT_SUBSCRIBED, count * SHARED_TOPICS);
	meter_report(&meter, "cost", 1);
	must(xs_close(sub));
	must(xs_close(pub));
}

static uint32_t next_peer(void *socket, uint32_t after)
{
	struct kxs_peer_info info;

	must(kxs_next_peer(socket, after, &info));
	return info.id;
}

static uint32_t next_endpoint(void *socket, uint32_t after)
{
	struct kxs_endpoint_info info;

	must(kxs_next_endpoint(socket, after, &info));
	return info.id;
}

static void list(uint32_t (*next)(void *socket, uint32_t after))
{
	void *pull = new_socket(XS_PULL), *push = new_socket(XS_PUSH);

	set_option(push, KXS_EVENT_QUEUE, 65536);
	must(xs_bind(pull, endpoint));
	connect_many(push, count);
	await_events(push, KXS_EVENT_CONNECTED, count);
	meter_start(&meter);
	for (int round = 0; round < LISTINGS; round++)
		for (uint32_t n = 0, id = 0; n < (uint32_t)count; n++)
			id = next(push, id);
	meter_report(&meter, "cost", LISTINGS);
	must(xs_close(push));
	must(xs_close(pull));
}

static void list_peers(void)
{
	list(next_peer);
}

static void list_endpoints(void)
{
	list(next_endpoint);
}

static void add_numbered(int (*add)(void *socket, const char *endpoint), void *socket)
{
	char name[64];

	for (int n = 0; n < count; n++) {
		snprintf(name, sizeof(name), "%s%d", endpoint, n);
		must(add(socket, name));
	}
}

/* Each name has a dialler that waits for it. */
static void bind_names(void)
{
	void *pull = new_socket(XS_PULL), *push = new_socket(XS_PUSH);

	set_option(pull, KXS_EVENT_QUEUE, 65536);
	set_option(push, XS_RECONNECT_IVL, 100000);
	add_numbered(xs_connect, push);
	meter_start(&meter);
	add_numbered(xs_bind, pull);
	await_events(pull, KXS_EVENT_CONNECTED, count);
	meter_report(&meter, "cost", 1);
	must(xs_close(push));
	must(xs_close(pull));
}

static void close_dials(void)
{
	void *push = new_socket(XS_PUSH);

	endpoint = UNREACHABLE;
	connect_many(push, count);
	/* Until every dial waits for its address. One that has not begun costs little to close. */
	sleep(1);
	meter_start(&meter);
	must(xs_close(push));
	end_context();
	/* The module's workers go on after xs_term(), and their work counts too. */
	while (sum_in_file("/sys/class/misc/kxs/endpoints", ""))
		usleep(POLL_US);
	meter_report(&meter, "cost", 1);
}

const struct load scaling_loads[] = {
	{ "share", share_topics },
	{ "reconnect", reconnect },
	{ "peers", list_peers },
	{ "endpoints", list_endpoints },
	{ "binds", bind_names },
	{ "dials", close_dials },
	{}
};
