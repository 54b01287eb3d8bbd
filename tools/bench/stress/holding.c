// SPDX-License-Identifier: MIT
/* The most work that a program or a peer can ask for in one step, within the default limits. */
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "stress.h"

enum { STAR_BITS = 12, PARTS = 65536, MIB = 1 << 20 };

static void *sender, *receiver;

static void open_both(int sender_type, int receiver_type)
{
	sender = new_socket(sender_type);
	receiver = new_socket(receiver_type);
	must(xs_bind(sender, endpoint));
}

static void join(void)
{
	connect_many(receiver, 1);
	must(kxs_wait_peer(sender, -1));
}

static void close_both(void)
{
	must(xs_close(receiver));
	must(xs_close(sender));
}

static void await_subscriptions(uint32_t wanted)
{
	for (uint32_t sum = 0; sum < wanted; usleep(20000)) {
		struct kxs_peer_info peer = {};

		for (sum = 0; !kxs_next_peer(sender, peer.id, &peer);)
			sum += peer.subscriptions;
	}
}

static void await_received(uint64_t messages)
{
	struct kxs_socket_info info;

	do {
		usleep(20000);
		must(kxs_get_socket(receiver, &info));
	} while (info.traffic.received < messages);
}

static void send_zeros(size_t size)
{
	void *zeros = mmap(NULL, size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	must(xs_send(sender, zeros, size, 0));
	munmap(zeros, size);
}

/* A message of send_costly() fits every one of these up to its last element. */
static void subscribe_to_stars(void)
{
	char topic[2 * STAR_BITS + 4];

	set_option(receiver, XS_FILTER, XS_FILTER_TOPIC);
	for (int n = 0; n < 1 << STAR_BITS; n++) {
		for (int bit = 0; bit < STAR_BITS; bit++)
			memcpy(topic + 2 * bit, n >> bit & 1 ? "*." : "a.", 2);
		strcpy(topic + 2 * STAR_BITS, "*.z");
		subscribe(receiver, topic);
	}
	set_option(receiver, XS_FILTER, XS_FILTER_PREFIX);
}

/* Only the last one matches. */
static void send_costly(void)
{
	char text[2048];

	for (int left = count; left--;)
		must(xs_send(sender, text, sprintf(text, "a.a.a.a.a.a.a.a.a.a.a.a.%01900d.%c", 0,
						   left ? 'y' : 'z'), 0));
}

static void match_stars(void)
{
	open_both(XS_PUB, XS_SUB);
	subscribe_to_stars();
	join();
	await_subscriptions(1 << STAR_BITS);
	send_costly();
	must(xs_recv(receiver, NULL, 0, 0));
	close_both();
}

static void filter_backlog(void)
{
	open_both(XS_PUB, XS_SUB);
	subscribe(receiver, "");
	join();
	await_subscriptions(1);
	send_costly();
	await_received(count);
	subscribe_to_stars();
	must(xs_setsockopt(receiver, XS_UNSUBSCRIBE, "", 0));
	must(xs_recv(receiver, NULL, 0, 0));
	close_both();
}

/* They are sent at once, fill the event queue, and are each reported as gone. */
static void many_topics(void)
{
	char topic[16];

	open_both(XS_XPUB, XS_SUB);
	set_option(sender, KXS_EVENT_QUEUE, 65536);
	for (int n = 0; n < count; n++) {
		snprintf(topic, sizeof(topic), "%08x", n * 2654435761U);
		subscribe(receiver, topic);
	}
	join();
	await_subscriptions(count);
	must(xs_close(receiver));
	for (int n = 0; n < count + count / 2; n++)
		must(xs_recv(sender, NULL, 0, 0));
	must(xs_close(sender));
}

static void nested_topics(void)
{
	char topic[KXS_TOPIC_MAX + 1] = "";

	open_both(XS_PUB, XS_SUB);
	for (int n = 0; n < KXS_TOPIC_MAX; n++) {
		topic[n] = 'a';
		subscribe(receiver, topic);
	}
	connect_many(receiver, count);
	await_subscriptions(count * KXS_TOPIC_MAX);
	for (int n = 0; n < 64; n++)
		must(xs_send(sender, topic, KXS_TOPIC_MAX, 0));
	await_received(64 * count);
	close_both();
}

static void fan_out(void)
{
	open_both(XS_PUB, XS_SUB);
	subscribe(receiver, "");
	connect_many(receiver, count);
	await_subscriptions(count);
	for (int n = 0; n < 16; n++)
		must(xs_send(sender, "", 0, 0));
	send_zeros(MIB / 16);
	for (int n = 0; n < 17 * count; n++)
		must(xs_recv(receiver, NULL, 0, 0));
	must(xs_close(sender));
	must(xs_close(receiver));
}

/* A REP discards all that has no envelope. */
static void discard(void (*send_junk)(void), int messages)
{
	open_both(XS_XREQ, XS_REP);
	join();
	for (int n = 0; n < messages; n++)
		send_junk();
	must(xs_send(sender, "", 0, XS_SNDMORE));
	must(xs_send(sender, "request", 7, 0));
	await_received(messages + 1);
	must(xs_recv(receiver, NULL, 0, 0));
	/* The same again is left for the closing. */
	for (int n = 0; n < messages; n++)
		send_junk();
	close_both();
}

static void send_large(void)
{
	send_zeros((size_t)count * MIB);
}

static void send_parts(void)
{
	for (int left = PARTS; left--;)
		must(xs_send(sender, "x", 1, left ? XS_SNDMORE : 0));
}

static void send_empty(void)
{
	must(xs_send(sender, "", 0, 0));
}

static void discard_large(void)
{
	discard(send_large, 1);
}

static void discard_parts(void)
{
	discard(send_parts, count);
}

static void discard_empty(void)
{
	discard(send_empty, count);
}

const struct load holding_loads[] = {
	{ "stars", match_stars },
	{ "filter", filter_backlog },
	{ "topics", many_topics },
	{ "nested", nested_topics },
	{ "fanout", fan_out },
	{ "large", discard_large },
	{ "parts", discard_parts },
	{ "empty", discard_empty },
	{}
};
