// SPDX-License-Identifier: GPL-2.0
/* SUB and XSUB: they count their subscriptions, and keep every publisher told of them. */

#include "pattern/subscription.h"

struct subscriptions {
	struct kxs_filters filters;
	struct kxs_topic_tally tally;
	const struct kxs_trie_node *last_prefix;	/* that matched; the next often does too */
	bool pass_all;		/* the library has a filter of its own */
};

static const struct kxs_subscription everything = { .on = true, .filter = KXS_FILTER_PREFIX };

static struct subscriptions *subscriptions_of(struct kxs_socket *sock)
{
	return (struct subscriptions *)sock->state;
}

static bool has_everything(const struct subscriptions *subs)
{
	return subs->filters.prefixes.root.count;
}

static bool hears_subscriptions(const struct kxs_pipe *pipe)
{
	return !pipe->unfiltered && !pipe->closing;
}

/*
 * Subscriptions are never dropped. A publisher that is too far behind to take
 * another is left, and gets them all afresh with the next connection.
 */
static void tell_all(struct kxs_socket *sock, const struct kxs_subscription *change)
{
	const struct kxs_topic_tally *tally = &subscriptions_of(sock)->tally;
	size_t full_set = tally->bytes + tally->count * 2 * sizeof(struct kxs_subscription_header);
	const struct kxs_msg msg = kxs_subscription_build(sock, change);
	struct kxs_pipe *pipe, *next;

	list_for_each_entry_safe(pipe, next, &sock->pipes, sock_node) {
		if (!pipe->link || !hears_subscriptions(pipe))
			continue;
		if (pipe->tx.len > full_set + pipe->tx_limit ||
		    kxs_pipe_send_copy(pipe, NULL, 0, &msg))
			kxs_pipe_dismiss(pipe, KXS_CAUSE_NO_MEMORY);
	}
}

static int tell(struct kxs_pipe *pipe, const struct kxs_subscription *change)
{
	const struct kxs_msg msg = kxs_subscription_build(pipe->sock, change);

	return kxs_pipe_send_copy(pipe, NULL, 0, &msg);
}

static int tell_filter(struct kxs_pipe *pipe, enum kxs_filter filter)
{
	struct kxs_trie *trie = kxs_filter_trie(&subscriptions_of(pipe->sock)->filters, filter);
	struct kxs_trie_node *node = NULL;
	int err = 0;

	while (!err && (node = kxs_trie_next(trie, node)))
		err = tell(pipe, &(struct kxs_subscription){ true, filter, node->len, node->key });
	return err;
}

static enum kxs_cause sub_up(struct kxs_pipe *pipe)
{
	struct subscriptions *subs = subscriptions_of(pipe->sock);

	if (!hears_subscriptions(pipe))
		return KXS_CAUSE_NONE;
	if (tell_filter(pipe, KXS_FILTER_PREFIX) || tell_filter(pipe, KXS_FILTER_TOPIC) ||
	    (subs->pass_all && !has_everything(subs) && tell(pipe, &everything))) {
		kxs_pipe_drop_output(pipe);
		return KXS_CAUSE_NO_MEMORY;
	}
	return KXS_CAUSE_NONE;
}

static int apply(struct kxs_socket *sock, const struct kxs_subscription *change)
{
	struct subscriptions *subs = subscriptions_of(sock);
	struct kxs_trie *trie = kxs_filter_trie(&subs->filters, change->filter);
	struct kxs_trie_node *node;

	if (!trie)
		return -EINVAL;
	node = kxs_trie_find(trie, change->topic, change->len);
	if (!node && !change->on)
		return 0;
	if (!node) {
		if (kxs_tally_full(&subs->tally, change))
			return -ENOSPC;
		node = kxs_trie_insert(trie, sock->pool, change->topic, change->len);
		if (!node)
			return -ENOMEM;
	}
	if (change->on ? node->count++ : --node->count)
		return 0;

	subs->last_prefix = NULL;
	kxs_tally_note(&subs->tally, change);
	if (!subs->pass_all || node != &subs->filters.prefixes.root)
		tell_all(sock, change);
	kxs_trie_prune(sock->pool, node);
	return 0;
}

static int set_pass_all(struct kxs_socket *sock, const int *on, u32 len)
{
	struct subscriptions *subs = subscriptions_of(sock);
	struct kxs_subscription change = everything;

	if (len != sizeof(*on) || (*on != 0 && *on != 1))
		return -EINVAL;
	change.on = *on;
	if (subs->pass_all != change.on && !has_everything(subs))
		tell_all(sock, &change);
	subs->pass_all = change.on;
	return 0;
}

static int sub_set_option(struct kxs_socket *sock, u32 name, const void *value, u32 len)
{
	const struct kxs_subscription change = {
		name == KXS_OPT_SUBSCRIBE, sock->options.filter, len, value,
	};
	int err = -EINVAL;

	if (name == KXS_OPT_PASS_ALL)
		err = set_pass_all(sock, value, len);
	else if ((name == KXS_OPT_SUBSCRIBE || name == KXS_OPT_UNSUBSCRIBE) && len <= KXS_TOPIC_MAX)
		err = apply(sock, &change);
	if (!err && (name != KXS_OPT_SUBSCRIBE || subscriptions_of(sock)->pass_all))
		sock->front_ops->refilter(sock);
	return err;
}

static bool remember_prefix(struct kxs_trie_node *node, void *subs)
{
	/* The empty prefix has no key to compare, and is found at once. */
	if (node->len)
		((struct subscriptions *)subs)->last_prefix = node;
	return true;
}

static bool matches_prefix(struct subscriptions *subs, const u8 *topic, u32 len)
{
	const struct kxs_trie_node *last = subs->last_prefix;

	if (last && last->len <= len && !memcmp(last->key, topic, last->len))
		return true;
	return kxs_trie_match_prefix(&subs->filters.prefixes, topic, len, remember_prefix, subs);
}

static enum kxs_verdict sub_judge(struct kxs_socket *sock, const u8 *data, size_t len)
{
	struct subscriptions *subs = subscriptions_of(sock);
	u16 topic_len = kxs_topic_len(data, len);

	data += KXS_PART_HEADER;
	if (matches_prefix(subs, data, topic_len) ||
	    kxs_trie_match_topic(&subs->filters.topics, data, topic_len, NULL, NULL))
		return KXS_WANTED;
	return subs->pass_all ? KXS_UNMATCHED : KXS_UNWANTED;
}

/* The publisher filters too, but may not have heard the latest, or may not filter at all. */
static int sub_peek(struct kxs_socket *sock, struct kxs_delivery *delivery)
{
	while (!kxs_fair_peek(sock, delivery)) {
		const struct kxs_queue *rx = &delivery->pipe->rx;
		enum kxs_verdict verdict;
		size_t len;

		if (has_everything(subscriptions_of(sock)))
			return 0;
		len = min_t(size_t, kxs_part_space(kxs_part_header(rx->first->head)),
			    KXS_PART_SPACE(KXS_TOPIC_MAX));
		verdict = sub_judge(sock, kxs_queue_peek(rx, len, sock->scratch), len);
		delivery->whole_pipe = false;
		delivery->unmatched = verdict == KXS_UNMATCHED;
		if (verdict != KXS_UNWANTED)
			return 0;
		kxs_pipe_discard(delivery->pipe);
	}
	return -EAGAIN;
}

static int xsub_send(struct kxs_socket *sock, struct kxs_msg *msg)
{
	struct kxs_subscription change;

	return kxs_subscription_parse(msg->data, &change) ? -EINVAL : apply(sock, &change);
}

static int sub_init(struct kxs_socket *sock)
{
	sock->options.linger = 0;
	sock->options.endpoint.sndhwm = 0;
	return 0;
}

static void empty_trie(struct kxs_socket *sock, struct kxs_trie *trie)
{
	struct kxs_trie_node *node;

	while ((node = kxs_trie_next(trie, NULL))) {
		node->count = 0;
		kxs_trie_prune(sock->pool, node);
		cond_resched();
	}
}

static void sub_destroy(struct kxs_socket *sock)
{
	empty_trie(sock, &subscriptions_of(sock)->filters.prefixes);
	empty_trie(sock, &subscriptions_of(sock)->filters.topics);
}

#define SUBSCRIBER_OPS \
	.peers		= BIT(KXS_PUB) | BIT(KXS_XPUB), \
	.flags		= KXS_PATTERN_RX_RING | KXS_PATTERN_REPLAYS, \
	.socket_size	= sizeof(struct subscriptions), \
	.init		= sub_init, \
	.destroy	= sub_destroy, \
	.up		= sub_up, \
	.down		= kxs_pipe_drop_output

const struct kxs_pattern kxs_sub_pattern = {
	.type		= KXS_SUB,
	.set_option	= sub_set_option,
	.peek		= sub_peek,
	.judge		= sub_judge,
	SUBSCRIBER_OPS,
};

/* It has no send ring, as a bad subscription must fail its own call. */
const struct kxs_pattern kxs_xsub_pattern = {
	.type		= KXS_XSUB,
	.room		= kxs_dropping_room,
	.send		= xsub_send,
	.peek		= kxs_fair_peek,
	SUBSCRIBER_OPS,
};
