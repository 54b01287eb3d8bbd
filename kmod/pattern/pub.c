// SPDX-License-Identifier: GPL-2.0
/* PUB and XPUB: each message goes to the peers that subscribed to it. */

#include "core/event.h"
#include "pattern/subscription.h"

/* Reports that an XPUB leaves unread before it turns busy subscribers away. */
#define REPORT_BYTES	SZ_32M
#define INTEREST_COST	30

/* How far the recipients of a message have been found. */
enum stage {
	STAGE_START,
	STAGE_PREFIXES,
	STAGE_TOPICS,
};

struct publisher {
	struct kxs_filters filters;	/* each value is the first of a ring of interests */
	struct list_head unfiltered;
	struct list_head departed;	/* subscribers whose interests are still to be removed */
	struct kxs_pipe *reports;	/* XPUB's: what the program reads */

	/* While a message is being matched, no interest comes or goes. */
	enum stage stage;
	struct kxs_trie_node *node;	/* that matched last */
	struct interest *next;		/* of that node; NULL once all are added */
	struct kxs_trie_search search;
};

/* One connection's subscriptions. They may outlast it, as removing them takes time. */
struct subscriber {
	struct kxs_pipe *pipe;		/* NULL once it has departed */
	struct list_head node;
	struct rb_root interests;	/* by their nodes' addresses */
	struct kxs_topic_tally tally;
	u32 unknown_filters;		/* subscriptions that it must apply itself */
	bool wants_all;			/* it subscribed to the empty prefix */
};

struct pub_pipe {
	struct subscriber *subscriber;	/* while it has a link */
	struct list_head unfiltered;
};

/* One subscriber's subscription to one topic. */
struct interest {
	struct list_head of_topic;
	struct rb_node of_subscriber;
	struct subscriber *subscriber;
	struct kxs_trie_node *node;
	enum kxs_filter filter;
};

static struct publisher *publisher_of(struct kxs_socket *sock)
{
	return (struct publisher *)sock->state;
}

static struct pub_pipe *pub_pipe_of(struct kxs_pipe *pipe)
{
	return (struct pub_pipe *)pipe->state;
}

/* @first is the topic's first subscriber, or its last: XPUB reports only those. */
static void note_change(struct kxs_socket *sock, struct subscriber *subscriber,
			const struct kxs_subscription *change, bool first)
{
	struct kxs_pipe *reports = publisher_of(sock)->reports, *pipe = subscriber->pipe;
	struct kxs_event *event = NULL;
	struct kxs_msg msg;

	kxs_tally_note(&subscriber->tally, change);
	if (pipe) {
		pipe->subscriptions = subscriber->tally.count;
		event = kxs_event_add_pipe(pipe, change->on ? KXS_EVENT_SUBSCRIBED :
							      KXS_EVENT_UNSUBSCRIBED, NULL);
	}
	if (event && change->len) {
		event->data_len = min_t(size_t, change->len, sizeof(event->data));
		memcpy(event->data, change->topic, event->data_len);
	}
	if (!first || !reports || sock->closed)
		return;
	msg = kxs_subscription_build(sock, change);
	if (kxs_pipe_post(reports, msg.data, msg.len))
		kxs_note_drops(sock, NULL, 1);
}

static struct interest *interest_at(const struct rb_node *node)
{
	return rb_entry_safe(node, struct interest, of_subscriber);
}

static int compare_node(const void *key, const struct rb_node *node)
{
	const void *other = interest_at(node)->node;

	return (key > other) - (key < other);
}

static bool interest_less(struct rb_node *a, const struct rb_node *b)
{
	return compare_node(interest_at(a)->node, b) < 0;
}

static bool floods_reports(const struct kxs_pipe *pipe)
{
	const struct kxs_pipe *reports = publisher_of(pipe->sock)->reports;

	return reports && pipe->traffic.received_bytes > KXS_OUTPUT_FLOOR &&
	       reports->rx.len > min_t(unsigned long, REPORT_BYTES,
				       kxs_account_allowance(&pipe->sock->pool->account) / 4);
}

static enum kxs_cause add_interest(struct subscriber *subscriber, struct kxs_trie *trie,
				   const struct kxs_subscription *change)
{
	struct kxs_socket *sock = subscriber->pipe->sock;
	struct kxs_pool *pool = sock->pool;
	struct interest *interest, *first;
	struct kxs_trie_node *node;

	if (kxs_tally_full(&subscriber->tally, change) || floods_reports(subscriber->pipe))
		return KXS_CAUSE_SUBSCRIPTION_LIMIT;
	if (kxs_account_shortage_for_peers(&pool->account, change->len))
		return KXS_CAUSE_NO_MEMORY;
	node = kxs_trie_insert(trie, pool, change->topic, change->len);
	if (!node)
		return KXS_CAUSE_NO_MEMORY;
	interest = kxs_pool_alloc(pool, KXS_MEMORY_SOCKETS, sizeof(*interest), GFP_ATOMIC);
	if (!interest) {
		kxs_trie_prune(pool, node);
		return KXS_CAUSE_NO_MEMORY;
	}
	*interest = (struct interest){
		.subscriber = subscriber, .node = node, .filter = change->filter,
	};
	rb_add(&interest->of_subscriber, &subscriber->interests, interest_less);
	first = node->value;
	INIT_LIST_HEAD(&interest->of_topic);
	if (first)
		list_add_tail(&interest->of_topic, &first->of_topic);
	else
		node->value = interest;
	note_change(sock, subscriber, change, !first);
	return KXS_CAUSE_NONE;
}

static void remove_interest(struct kxs_socket *sock, struct interest *interest)
{
	struct kxs_trie_node *node = interest->node;
	bool last = list_empty(&interest->of_topic);
	const struct kxs_subscription change = {
		.filter = interest->filter, .len = node->len, .topic = node->key,
	};

	note_change(sock, interest->subscriber, &change, last);
	if (node->value == interest)
		node->value = last ? NULL : list_next_entry(interest, of_topic);
	list_del(&interest->of_topic);
	rb_erase(&interest->of_subscriber, &interest->subscriber->interests);
	kxs_pool_free(sock->pool, KXS_MEMORY_SOCKETS, interest, sizeof(*interest));
	kxs_trie_prune(sock->pool, node);
}

/* A subscriber with a filter of its own gets everything, and sorts it out itself. */
static void widen(struct subscriber *subscriber, struct kxs_subscription *change, bool known)
{
	if (known)
		subscriber->wants_all = change->on;
	else if (change->on)
		subscriber->unknown_filters += subscriber->unknown_filters != U32_MAX;
	else
		subscriber->unknown_filters -= !!subscriber->unknown_filters;
	change->on = subscriber->wants_all || subscriber->unknown_filters;
	change->filter = KXS_FILTER_PREFIX;
	change->len = 0;
}

static enum kxs_cause apply(struct kxs_pipe *pipe, struct kxs_subscription *change)
{
	struct kxs_filters *filters = &publisher_of(pipe->sock)->filters;
	struct kxs_trie *trie = kxs_filter_trie(filters, change->filter);
	struct subscriber *subscriber = pub_pipe_of(pipe)->subscriber;
	struct interest *interest;

	if (!trie || (trie == &filters->prefixes && !change->len)) {
		widen(subscriber, change, trie);
		trie = &filters->prefixes;
	}
	kxs_spend(pipe->sock, kxs_topic_cost(change->len));
	interest = interest_at(rb_find(kxs_trie_find(trie, change->topic, change->len),
				       &subscriber->interests, compare_node));
	if (change->on && !interest)
		return add_interest(subscriber, trie, change);
	if (!change->on && interest)
		remove_interest(pipe->sock, interest);
	return KXS_CAUSE_NONE;
}

/* If not, pub_resume() runs when they may. */
static bool interests_may_change(struct kxs_socket *sock)
{
	return !sock->fanout->collecting && kxs_work_or_defer(sock);
}

static void pub_input(struct kxs_pipe *pipe)
{
	while (pipe->rx_messages && interests_may_change(pipe->sock)) {
		enum kxs_cause cause = KXS_CAUSE_NONE;
		struct kxs_subscription change;
		size_t len;
		int err;

		/* What is no subscription at all is passed over, as older peers send such. */
		err = kxs_subscription_parse(kxs_pipe_peek(pipe, KXS_RING_MESSAGE_MAX, &len),
					     &change);
		if (err != -EINVAL)
			cause = err ? KXS_CAUSE_SUBSCRIPTION_LIMIT : apply(pipe, &change);
		kxs_pipe_discard(pipe);
		if (cause)
			kxs_pipe_reject(pipe, cause);
	}
}

/* Removes one interest of a departed subscriber, or at last the subscriber itself. */
static void forget_some(struct kxs_socket *sock)
{
	struct list_head *departed = &publisher_of(sock)->departed;
	struct subscriber *subscriber = list_first_entry(departed, struct subscriber, node);
	struct interest *interest = interest_at(rb_first(&subscriber->interests));

	kxs_spend(sock, kxs_topic_cost(interest ? interest->node->len : 0));
	if (interest) {
		remove_interest(sock, interest);
		return;
	}
	list_del(&subscriber->node);
	kxs_pool_free(sock->pool, KXS_MEMORY_CONNECTIONS, subscriber, sizeof(*subscriber));
}

static struct kxs_pipe *next_with_input(struct kxs_socket *sock)
{
	struct kxs_pipe *pipe;

	list_for_each_entry(pipe, &sock->readable, readable)
		if (!pipe->kept)
			return pipe;
	return NULL;
}

/* The departed go first: a subscriber that returns may need their memory. */
static void pub_resume(struct kxs_socket *sock)
{
	struct kxs_pipe *pipe;

	while (!list_empty(&publisher_of(sock)->departed) && interests_may_change(sock))
		forget_some(sock);
	while ((pipe = next_with_input(sock)) && interests_may_change(sock))
		pub_input(pipe);
}

static void pub_add(struct kxs_pipe *pipe)
{
	struct list_head *node = &pub_pipe_of(pipe)->unfiltered;

	INIT_LIST_HEAD(node);
	if (pipe->unfiltered)
		list_add_tail(node, &publisher_of(pipe->sock)->unfiltered);
}

static enum kxs_cause pub_up(struct kxs_pipe *pipe)
{
	struct subscriber *subscriber;

	subscriber = kxs_pool_alloc(pipe->sock->pool, KXS_MEMORY_CONNECTIONS, sizeof(*subscriber),
				    GFP_ATOMIC | __GFP_ZERO);
	if (!subscriber)
		return KXS_CAUSE_NO_MEMORY;
	subscriber->pipe = pipe;
	pub_pipe_of(pipe)->subscriber = subscriber;
	return KXS_CAUSE_NONE;
}

static void pub_down(struct kxs_pipe *pipe)
{
	struct subscriber *subscriber = pub_pipe_of(pipe)->subscriber;

	kxs_pipe_discard_all(pipe);
	pipe->subscriptions = 0;
	pub_pipe_of(pipe)->subscriber = NULL;
	subscriber->pipe = NULL;
	list_add_tail(&subscriber->node, &publisher_of(pipe->sock)->departed);
	pipe->sock->todo |= KXS_TODO_RESUME;
}

static void pub_remove(struct kxs_pipe *pipe)
{
	list_del(&pub_pipe_of(pipe)->unfiltered);
}

static void add_unfiltered(struct kxs_socket *sock)
{
	struct pub_pipe *state;

	list_for_each_entry(state, &publisher_of(sock)->unfiltered, unfiltered) {
		kxs_fanout_add(sock->fanout, container_of((void *)state, struct kxs_pipe, state));
		kxs_spend(sock, INTEREST_COST);
	}
}

/* Adds the subscribers of the node that matched last. False if the budget runs out first. */
static bool add_interested(struct kxs_socket *sock, struct publisher *publisher)
{
	struct interest *interest = publisher->next, *first = publisher->node->value;

	do {
		if (!kxs_may_work(sock)) {
			publisher->next = interest;
			return false;
		}
		kxs_spend(sock, INTEREST_COST);
		if (interest->subscriber->pipe)
			kxs_fanout_add(sock->fanout, interest->subscriber->pipe);
		interest = list_next_entry(interest, of_topic);
	} while (interest != first);
	return true;
}

static struct kxs_trie_node *next_match(struct kxs_socket *sock, const struct kxs_msg *msg)
{
	struct publisher *publisher = publisher_of(sock);
	const u8 *topic = msg->data + KXS_PART_HEADER;
	u16 len = kxs_topic_len(msg->data, msg->len);
	struct kxs_trie_node *node = NULL;

	if (publisher->stage == STAGE_PREFIXES) {
		node = kxs_trie_next_prefix(&publisher->filters.prefixes, publisher->node, topic,
					    len, &sock->budget);
		if (node)
			return node;
		publisher->stage = STAGE_TOPICS;
		node = kxs_trie_search_start(&publisher->filters.topics, &publisher->search);
	}
	if (node || !publisher->search.node)
		return node;
	return kxs_trie_next_topic(&publisher->search, topic, len, &sock->budget);
}

static bool pub_collect(struct kxs_socket *sock, const struct kxs_msg *msg)
{
	struct publisher *publisher = publisher_of(sock);

	if (publisher->stage == STAGE_START) {
		add_unfiltered(sock);
		publisher->stage = STAGE_PREFIXES;
	}
	do {
		if (publisher->next && !add_interested(sock, publisher))
			return false;
		publisher->node = next_match(sock, msg);
		publisher->next = publisher->node ? publisher->node->value : NULL;
	} while (publisher->node);
	if (publisher->search.node)
		return false;
	publisher->stage = STAGE_START;
	return true;
}

static int pub_send(struct kxs_socket *sock, struct kxs_msg *msg)
{
	kxs_fanout_send(sock, NULL, 0, msg);
	return 0;
}

/* Peers' own messages may wait here too, and are not for the program. */
static int xpub_peek(struct kxs_socket *sock, struct kxs_delivery *delivery)
{
	delivery->pipe = publisher_of(sock)->reports;
	delivery->whole_pipe = true;
	return delivery->pipe->rx_messages ? 0 : -EAGAIN;
}

static void pub_destroy(struct kxs_socket *sock)
{
	/* The list is not set up if the socket failed before init(). */
	while (publisher_of(sock)->departed.next && !list_empty(&publisher_of(sock)->departed)) {
		sock->budget = KXS_BUDGET;
		forget_some(sock);
		cond_resched();
	}
}

static int pub_init(struct kxs_socket *sock)
{
	INIT_LIST_HEAD(&publisher_of(sock)->unfiltered);
	INIT_LIST_HEAD(&publisher_of(sock)->departed);
	return 0;
}

static int xpub_init(struct kxs_socket *sock)
{
	publisher_of(sock)->reports = kxs_pipe_create(sock, NULL);
	return publisher_of(sock)->reports ? pub_init(sock) : -ENOMEM;
}

#define PUBLISHER_OPS \
	.peers		= BIT(KXS_SUB) | BIT(KXS_XSUB), \
	.socket_size	= sizeof(struct publisher), \
	.pipe_size	= sizeof(struct pub_pipe), \
	.destroy	= pub_destroy, \
	.add		= pub_add, \
	.up		= pub_up, \
	.down		= pub_down, \
	.remove		= pub_remove, \
	.input		= pub_input, \
	.resume		= pub_resume, \
	.collect	= pub_collect, \
	.room		= kxs_dropping_room, \
	.send		= pub_send

const struct kxs_pattern kxs_pub_pattern = {
	.type		= KXS_PUB,
	.flags		= KXS_PATTERN_TX_RING | KXS_PATTERN_TO_MANY,
	.init		= pub_init,
	PUBLISHER_OPS,
};

const struct kxs_pattern kxs_xpub_pattern = {
	.type		= KXS_XPUB,
	.flags		= KXS_PATTERN_RINGS | KXS_PATTERN_TO_MANY,
	.init		= xpub_init,
	.peek		= xpub_peek,
	PUBLISHER_OPS,
};
