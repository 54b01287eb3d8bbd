// SPDX-License-Identifier: GPL-2.0
/* SUB and XSUB: they count their subscriptions, and keep every publisher told of them. */

#include "pattern/subscription.h"

struct subscriptions {
	struct kxs_filters filters;
	struct kxs_topic_tally tally;
	const struct kxs_trie_node *last_prefix;	/* that matched; the next often does too */
	bool pass_all;		/* the library has a filter of its own */
	bool upstream;		/* the fan-out is of a message of the program's own */
	struct list_head replays;

	/* The search for the message that was filtered last, which may not be over. */
	bool matching;
	bool found;
	u64 matched_key;
	struct kxs_trie_search search;
};

/* A new connection's way through the subscriptions. */
struct replay {
	struct list_head node;
	enum kxs_filter filter;
	struct kxs_trie_node *next;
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
static void tell(struct kxs_pipe *pipe, const struct kxs_msg *msg)
{
	const struct kxs_topic_tally *tally = &subscriptions_of(pipe->sock)->tally;
	size_t full_set = tally->bytes + tally->count * 2 * sizeof(struct kxs_subscription_header);

	if (kxs_pipe_connected(pipe) && hears_subscriptions(pipe) &&
	    (pipe->tx.len > full_set + pipe->tx_limit || kxs_pipe_send_copy(pipe, NULL, 0, msg)))
		kxs_pipe_reject(pipe, KXS_CAUSE_NO_MEMORY);
}

/* A message that is no subscription is dropped for a publisher that is absent or full. */
static void sub_deliver(struct kxs_pipe *pipe, const struct kxs_msg *msg)
{
	if (!subscriptions_of(pipe->sock)->upstream)
		tell(pipe, msg);
	else if (!kxs_pipe_connected(pipe) || !hears_subscriptions(pipe) ||
		 !kxs_pipe_writable(pipe) ||
		 (msg->chain ? kxs_pipe_send_chain_copy(pipe, msg->chain) :
			       kxs_pipe_send_copy(pipe, NULL, 0, msg)))
		kxs_note_drops(pipe->sock, pipe, 1);
}

static void tell_all(struct kxs_socket *sock, const struct kxs_subscription *change)
{
	struct kxs_msg msg = kxs_subscription_build(sock, change);

	subscriptions_of(sock)->upstream = false;
	kxs_fanout_send(sock, NULL, 0, &msg);
}

static struct replay *replay_of(struct kxs_pipe *pipe)
{
	return (struct replay *)pipe->state;
}

/* Moves past replay->next, or to the first of all for NULL. */
static void advance(struct subscriptions *subs, struct replay *replay)
{
	replay->next = kxs_trie_next(kxs_filter_trie(&subs->filters, replay->filter), replay->next);
	if (!replay->next && replay->filter == KXS_FILTER_PREFIX) {
		replay->filter = KXS_FILTER_TOPIC;
		replay->next = kxs_trie_next(&subs->filters.topics, NULL);
	}
	if (!replay->next)
		list_del_init(&replay->node);
}

/* A change meanwhile is told at once. To hear it again from here does no harm. */
static void sub_resume(struct kxs_socket *sock)
{
	struct subscriptions *subs = subscriptions_of(sock);

	while (!list_empty(&subs->replays) && kxs_work_or_defer(sock)) {
		struct replay *replay = list_first_entry(&subs->replays, struct replay, node);
		const struct kxs_subscription change = {
			true, replay->filter, replay->next->len, replay->next->key,
		};
		const struct kxs_msg msg = kxs_subscription_build(sock, &change);

		kxs_spend(sock, kxs_topic_cost(change.len) / 4);
		advance(subs, replay);
		tell(container_of((void *)replay, struct kxs_pipe, state), &msg);
	}
}

static void sub_add(struct kxs_pipe *pipe)
{
	INIT_LIST_HEAD(&replay_of(pipe)->node);
}

static enum kxs_cause sub_up(struct kxs_pipe *pipe)
{
	struct subscriptions *subs = subscriptions_of(pipe->sock);
	struct replay *replay = replay_of(pipe);

	if (!hears_subscriptions(pipe))
		return KXS_CAUSE_NONE;
	if (subs->pass_all && !has_everything(subs)) {
		const struct kxs_msg msg = kxs_subscription_build(pipe->sock, &everything);

		if (kxs_pipe_send_copy(pipe, NULL, 0, &msg))
			return KXS_CAUSE_NO_MEMORY;
	}
	list_add_tail(&replay->node, &subs->replays);
	replay->filter = KXS_FILTER_PREFIX;
	replay->next = NULL;
	advance(subs, replay);
	pipe->sock->todo |= KXS_TODO_RESUME;
	return KXS_CAUSE_NONE;
}

static void sub_down(struct kxs_pipe *pipe)
{
	list_del_init(&replay_of(pipe)->node);
	kxs_pipe_drop_output(pipe);
}

/* The topic of @node is going. */
static void pass_over(struct subscriptions *subs, const struct kxs_trie_node *node)
{
	struct replay *replay, *next;

	list_for_each_entry_safe(replay, next, &subs->replays, node)
		if (replay->next == node)
			advance(subs, replay);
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
	subs->matching = false;
	if (!node) {
		if (kxs_tally_full(&subs->tally, change))
			return -ENOSPC;
		node = kxs_trie_insert(trie, sock->pool, change->topic, change->len);
		if (!node)
			return kxs_pool_error(sock->pool);
	}
	if (change->on ? node->count++ : --node->count) {
		/* For a verbose XPUB. */
		if (change->on && sock->options.zeromq)
			tell_all(sock, change);
		return 0;
	}

	subs->last_prefix = NULL;
	if (!change->on)
		pass_over(subs, node);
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
	if (!err && (name != KXS_OPT_SUBSCRIBE || subscriptions_of(sock)->pass_all ||
		     sock->options.invert))
		kxs_socket_refilter(sock);
	return err;
}

static bool matches_prefix(struct kxs_socket *sock, const u8 *topic, u32 len)
{
	struct subscriptions *subs = subscriptions_of(sock);
	const struct kxs_trie_node *node = subs->last_prefix;

	if (node && node->len <= len && !memcmp(node->key, topic, node->len))
		return true;
	node = kxs_trie_next_prefix(&subs->filters.prefixes, NULL, topic, len, &sock->budget);
	/* The empty prefix has no key to compare, and is found at once. */
	if (node && node->len)
		subs->last_prefix = node;
	return node;
}

static enum kxs_verdict match(struct kxs_socket *sock, const u8 *data, size_t len, u64 key)
{
	struct subscriptions *subs = subscriptions_of(sock);
	u16 topic_len = kxs_topic_len(data, len);

	data += KXS_PART_HEADER;
	kxs_spend(sock, 2 * topic_len);
	if (!subs->matching || subs->matched_key != key) {
		if (matches_prefix(sock, data, topic_len))
			return KXS_WANTED;
		subs->matching = true;
		subs->matched_key = key;
		subs->found = kxs_trie_search_start(&subs->filters.topics, &subs->search);
	}
	if (subs->found || kxs_trie_next_topic(&subs->search, data, topic_len, &sock->budget)) {
		subs->found = true;
		return KXS_WANTED;
	}
	if (subs->search.node) {
		sock->todo |= KXS_TODO_RESUME;
		return KXS_UNDECIDED;
	}
	return subs->pass_all ? KXS_UNMATCHED : KXS_UNWANTED;
}

static enum kxs_verdict sub_filter(struct kxs_socket *sock, const u8 *data, size_t len, u64 key)
{
	enum kxs_verdict verdict = match(sock, data, len, key);

	if (likely(!sock->options.invert) || verdict == KXS_UNDECIDED)
		return verdict;
	return verdict == KXS_WANTED ? KXS_UNWANTED : KXS_WANTED;
}

/* Names a pipe's first message. No peer's ID is 0, which leaves those keys to the ring. */
static u64 key_of(const struct kxs_pipe *pipe)
{
	return (u64)pipe->peer.id << 32 | (u32)(pipe->traffic.received - pipe->rx_messages);
}

/* A stream tends to stay on one topic, which spares the ring a search for each message. */
static void offer_run(const struct kxs_trie_node *prefix, struct kxs_delivery *delivery)
{
	delivery->whole_pipe = prefix;
	if (prefix) {
		delivery->prefix = prefix->key;
		delivery->prefix_len = prefix->len;
	}
}

/* The publisher filters too, but may not have heard the latest, or may not filter at all. */
static int sub_peek(struct kxs_socket *sock, struct kxs_delivery *delivery)
{
	/* There is one search at a time. */
	if (unlikely(sock->unfinished & KXS_UNFINISHED_REFILTER))
		return -EAGAIN;
	while (kxs_fair_look(sock, delivery)) {
		const struct kxs_queue *rx = &delivery->pipe->rx;
		enum kxs_verdict verdict;
		size_t len;

		if (has_everything(subscriptions_of(sock)) && !sock->options.invert)
			return 0;
		len = min_t(size_t, kxs_part_space(kxs_part_header(rx->first->head)),
			    KXS_PART_SPACE(KXS_TOPIC_MAX));
		verdict = sub_filter(sock, kxs_queue_peek(rx, len, sock->scratch), len,
				     key_of(delivery->pipe));
		offer_run(sock->options.invert ? NULL : subscriptions_of(sock)->last_prefix,
			  delivery);
		delivery->unmatched = verdict == KXS_UNMATCHED;
		if (verdict != KXS_UNWANTED)
			return verdict == KXS_UNDECIDED ? -EAGAIN : 0;
		kxs_pipe_discard(delivery->pipe);
	}
	return -EAGAIN;
}

static int xsub_send(struct kxs_socket *sock, struct kxs_msg *msg)
{
	struct kxs_subscription change;
	int err = sock->options.zeromq ? kxs_subscription_parse_zeromq(msg->data, &change) :
					 kxs_subscription_parse(msg->data, &change);

	if (!err)
		return apply(sock, &change);
	if (err != -EINVAL || !sock->options.zeromq)
		return -EINVAL;
	if (msg->len > KXS_UPSTREAM_MAX)
		return -EMSGSIZE;
	subscriptions_of(sock)->upstream = true;
	kxs_fanout_send(sock, NULL, 0, msg);
	return 0;
}

static int sub_init(struct kxs_socket *sock)
{
	INIT_LIST_HEAD(&subscriptions_of(sock)->replays);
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
	.flags		= KXS_PATTERN_RX_RING | KXS_PATTERN_REPLAYS | KXS_PATTERN_FANS_OUT, \
	.socket_size	= sizeof(struct subscriptions), \
	.pipe_size	= sizeof(struct replay), \
	.init		= sub_init, \
	.destroy	= sub_destroy, \
	.add		= sub_add, \
	.up		= sub_up, \
	.down		= sub_down, \
	.resume		= sub_resume, \
	.deliver	= sub_deliver

const struct kxs_pattern kxs_sub_pattern = {
	.type		= KXS_SUB,
	.set_option	= sub_set_option,
	.peek		= sub_peek,
	.filter		= sub_filter,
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
