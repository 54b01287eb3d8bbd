// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include <xs/kxs.h>

#include "tools/common/setting.h"

#include "counters.h"

#define FIELD(type, field) \
	{ offsetof(struct type, field), sizeof(((struct type *)0)->field) }
#define TRAFFIC(field)		FIELD(kxs_traffic, field)
#define SOCKET(field)		FIELD(kxs_socket_info, field)
#define ENDPOINT(field)		FIELD(kxs_endpoint_info, field)
#define PEER(field)		FIELD(kxs_peer_info, field)

const struct counter traffic_counters[] = {
	{ "sent_messages", COUNTER_TOTAL, "Messages handed to a transport", TRAFFIC(sent) },
	{ "sent_bytes", COUNTER_TOTAL, "Bytes sent, as framed", TRAFFIC(sent_bytes) },
	{ "received_messages", COUNTER_TOTAL, "Messages received", TRAFFIC(received) },
	{ "received_bytes", COUNTER_TOTAL, "Bytes received, as framed", TRAFFIC(received_bytes) },
	{ "dropped_messages", COUNTER_TOTAL, "Outgoing messages given up", TRAFFIC(dropped) },
	{ "send_queue_messages", COUNTER_LEVEL, "Messages not yet sent", TRAFFIC(tx_queued) },
	{ "send_queue_bytes", COUNTER_LEVEL, "Bytes not yet sent", TRAFFIC(tx_queued_bytes) },
	{ "receive_queue_messages", COUNTER_LEVEL, "Messages not yet read", TRAFFIC(rx_queued) },
	{ "receive_queue_bytes", COUNTER_LEVEL, "Bytes not yet read", TRAFFIC(rx_queued_bytes) },
	{}
};

const struct counter socket_counters[] = {
	{ "connected_peers", COUNTER_LEVEL, "Peers connected now", SOCKET(peers) },
	{ "refused_requests", COUNTER_TOTAL, "Requests turned away", SOCKET(refused) },
	{ "lost_events", COUNTER_TOTAL, "Events lost to a full queue", SOCKET(events_lost) },
	{ "in_doubt_messages", COUNTER_TOTAL, "Sent, but never confirmed", SOCKET(in_doubt) },
	{ "missed_messages", COUNTER_TOTAL, "Dropped for it by publishers", SOCKET(missed) },
	{ "memory_bytes", COUNTER_LEVEL, "Memory for queues and subscriptions", SOCKET(memory) },
	{}
};

const struct counter endpoint_counters[] = {
	{ "connected_peers", COUNTER_LEVEL, "Peers connected now", ENDPOINT(peers) },
	{ "failures", COUNTER_TOTAL, "Tries that failed, or requests refused", ENDPOINT(failures) },
	{}
};

const struct counter peer_counters[] = {
	{ "subscriptions", COUNTER_LEVEL, "Topics that the peer wants", PEER(subscriptions) },
	{ "send_credits", COUNTER_LEVEL, "Records that may still be sent", PEER(tx_credits) },
	{ "receive_credits", COUNTER_LEVEL, "Records that the peer may send", PEER(rx_credits) },
	{ "credit_stalls", COUNTER_TOTAL, "Times the credits ran out", PEER(credit_stalls) },
	{ "kept_bytes", COUNTER_LEVEL, "Bytes that its session may resend", PEER(kept_bytes) },
	{ "missed_messages", COUNTER_TOTAL, "Dropped by this publisher", PEER(missed) },
	{}
};

const struct counter module_counters[] = {
	{ .name = "contexts", COUNTER_LEVEL, "Contexts" },
	{ .name = "sockets", COUNTER_LEVEL, "Sockets, lingering ones too" },
	{ .name = "endpoints", COUNTER_LEVEL, "Binds and connects" },
	{ .name = "pipes", COUNTER_LEVEL, "Peers' queues" },
	{ .name = "connections", COUNTER_LEVEL, "Connections, unfinished ones too" },
	{ .name = "message_bytes", COUNTER_LEVEL, "Memory for messages" },
	{ .name = "connection_bytes", COUNTER_LEVEL, "Memory for connections" },
	{ .name = "socket_bytes", COUNTER_LEVEL, "Memory for sockets" },
	{ .name = "estimated_bytes", COUNTER_LEVEL, "What connections are counted as" },
	{ .name = "region_bytes", COUNTER_LEVEL, "Memory for parts that are not copied" },
	{ .name = "lent_bytes", COUNTER_LEVEL, "Programs' pages that are pinned" },
	{ .name = "connects", COUNTER_TOTAL, "Connections that came up" },
	{ .name = "refusals_sent", COUNTER_TOTAL, "Peers that this host refused" },
	{ .name = "refusals_received", COUNTER_TOTAL, "Dials that a peer refused" },
	{ .name = "drops", COUNTER_TOTAL, "Outgoing messages given up" },
	{ .name = "in_doubt", COUNTER_TOTAL, "Sent messages whose arrival was never confirmed" },
	{ .name = "credit_stalls", COUNTER_TOTAL, "Times a sender ran out of credits" },
	{ .name = "copied_bytes", COUNTER_TOTAL, "Message bytes that the module copied" },
	{ .name = "fetched_bytes", COUNTER_TOTAL, "Message bytes received by RDMA READ" },
	{ .name = "pins", COUNTER_TOTAL, "Parts sent from a program's own pages" },
	{ .name = "pins_refused", COUNTER_TOTAL, "Parts copied as they could not be pinned" },
	{ .name = "doorbells", COUNTER_TOTAL, "Chains of work requests posted" },
	{ .name = "dma_mappings", COUNTER_TOTAL, "Buffers mapped for an RDMA device" },
	{}
};

uint64_t counter_value(const struct counter *counter, const void *record)
{
	const char *field = (const char *)record + counter->field.offset;
	uint32_t narrow;
	uint64_t wide;

	if (counter->field.size == sizeof(narrow)) {
		memcpy(&narrow, field, sizeof(narrow));
		return narrow;
	}
	memcpy(&wide, field, sizeof(wide));
	return wide;
}

bool module_counter_value(const struct counter *counter, uint64_t *value)
{
	char text[32];

	return read_setting(text, sizeof(text), "/sys/class/misc/kxs/%s", counter->name) &&
	       sscanf(text, "%" SCNu64, value) == 1;
}
