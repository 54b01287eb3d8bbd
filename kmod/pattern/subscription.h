/* SPDX-License-Identifier: GPL-2.0 */
/* What publishers and subscribers share: the filters, and the message that subscribes. */
#ifndef KXS_SUBSCRIPTION_H
#define KXS_SUBSCRIPTION_H

#include "pattern/patterns.h"
#include "pattern/trie.h"

enum kxs_filter {
	KXS_FILTER_PREFIX = 1,
	KXS_FILTER_TOPIC = 2,
};

/* A message of one part: this, then the topic. */
struct kxs_subscription_header {
	__le32 part;
	__be16 command;
	__be16 filter;
};

#define KXS_COMMAND_SUBSCRIBE	1
#define KXS_COMMAND_UNSUBSCRIBE	2
#define KXS_COMMAND_LEN		4

/* How long max_subscriptions lets the topics be, on average. */
#define KXS_TOPIC_ALLOWANCE	64

/* Topics with several stars can make one match walk all of them, so a subscriber has few. */
#define KXS_BRANCHING_TOPICS	4096

struct kxs_subscription {
	bool on;
	int filter;
	u16 len;
	const u8 *topic;
};

struct kxs_filters {
	struct kxs_trie prefixes;
	struct kxs_trie topics;
};

/* What one subscriber holds. */
struct kxs_topic_tally {
	u32 count;
	u32 branching;
	size_t bytes;
};

/* Of finding, adding or removing it. Each of its bytes may be a node of the trie. */
static inline int kxs_topic_cost(u16 len)
{
	return 3000 + 100 * len;
}

static inline bool kxs_topic_branches(const struct kxs_subscription *change)
{
	const u8 *star = NULL;

	if (change->filter == KXS_FILTER_TOPIC && change->len)
		star = memchr(change->topic, '*', change->len);
	return star && memchr(star + 1, '*', change->topic + change->len - star - 1);
}

static inline bool kxs_tally_full(const struct kxs_topic_tally *tally,
				  const struct kxs_subscription *change)
{
	u32 limit = READ_ONCE(kxs_max_subscriptions);

	return tally->count >= limit ||
	       (tally->branching >= KXS_BRANCHING_TOPICS && kxs_topic_branches(change)) ||
	       tally->bytes + change->len > (u64)limit * KXS_TOPIC_ALLOWANCE + KXS_TOPIC_MAX;
}

static inline void kxs_tally_note(struct kxs_topic_tally *tally,
				  const struct kxs_subscription *change)
{
	tally->count += change->on ? 1 : -1;
	if (kxs_topic_branches(change))
		tally->branching += change->on ? 1 : -1;
	tally->bytes += change->on ? change->len : -change->len;
}

/* NULL for a filter that the module does not know. */
static inline struct kxs_trie *kxs_filter_trie(struct kxs_filters *filters, int filter)
{
	if (filter == KXS_FILTER_PREFIX)
		return &filters->prefixes;
	return filter == KXS_FILTER_TOPIC ? &filters->topics : NULL;
}

/* How much of its first part is matched, for a message of which @len bytes lie at @data. */
static inline u16 kxs_topic_len(const u8 *data, size_t len)
{
	return min3((size_t)kxs_part_len(kxs_part_header(data)), len - KXS_PART_HEADER,
		    (size_t)KXS_TOPIC_MAX);
}

/* Reads the message at @data, which holds at least its first KXS_RING_MESSAGE_MAX bytes. */
static inline int kxs_subscription_parse(const u8 *data, struct kxs_subscription *change)
{
	const struct kxs_subscription_header *header = (const void *)data;
	u32 part = kxs_part_header(data);
	u16 command;

	if ((part & KXS_PART_MORE) || part < KXS_COMMAND_LEN)
		return -EINVAL;
	command = be16_to_cpu(header->command);
	if (command != KXS_COMMAND_SUBSCRIBE && command != KXS_COMMAND_UNSUBSCRIBE)
		return -EINVAL;
	if (part > KXS_COMMAND_LEN + KXS_TOPIC_MAX)
		return -ENOSPC;
	*change = (struct kxs_subscription){
		.on = command == KXS_COMMAND_SUBSCRIBE,
		.filter = be16_to_cpu(header->filter),
		.len = part - KXS_COMMAND_LEN,
		.topic = data + sizeof(*header),
	};
	return 0;
}

/* The same for the form that ZeroMQ's programs use: a byte of 1 or 0, and a prefix. */
static inline int kxs_subscription_parse_zeromq(const u8 *data, struct kxs_subscription *change)
{
	u32 part = kxs_part_header(data);

	if ((part & KXS_PART_MORE) || !part || data[KXS_PART_HEADER] > 1)
		return -EINVAL;
	if (part > 1 + KXS_TOPIC_MAX)
		return -ENOSPC;
	*change = (struct kxs_subscription){
		.on = data[KXS_PART_HEADER],
		.filter = KXS_FILTER_PREFIX,
		.len = part - 1,
		.topic = data + KXS_PART_HEADER + 1,
	};
	return 0;
}

/* Writes the message in the socket's scratch, where the topic may lie already. */
static inline struct kxs_msg kxs_subscription_build(struct kxs_socket *sock,
						    const struct kxs_subscription *change)
{
	struct kxs_subscription_header *header = (void *)sock->scratch;
	u32 space = KXS_PART_SPACE(KXS_COMMAND_LEN + change->len);
	u8 *topic = sock->scratch + sizeof(*header);

	if (change->len)
		memmove(topic, change->topic, change->len);
	memset(topic + change->len, 0, space - sizeof(*header) - change->len);
	header->part = cpu_to_le32(KXS_COMMAND_LEN + change->len);
	header->command = cpu_to_be16(change->on ? KXS_COMMAND_SUBSCRIBE : KXS_COMMAND_UNSUBSCRIBE);
	header->filter = cpu_to_be16(change->filter);
	return (struct kxs_msg){ .data = sock->scratch, .len = space, .count = 1 };
}

/* report.c: what an XPUB's program reads. @reports is the pipe that holds it. */
bool kxs_reports_flooded(const struct kxs_pipe *reports, const struct kxs_pipe *from);
void kxs_report_change(struct kxs_pipe *reports, u32 peer, const struct kxs_subscription *change);
enum kxs_cause kxs_report_message(struct kxs_pipe *reports, struct kxs_pipe *from);
int kxs_report_peek(struct kxs_pipe *reports, struct kxs_delivery *delivery);

#endif
