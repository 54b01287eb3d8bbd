// SPDX-License-Identifier: GPL-2.0
/* PUB and XPUB: each message goes to the peers that subscribed to it. */

#include <linux/slab.h>

#include "core/event.h"
#include "pattern/subscription.h"

#define INTEREST_COST	30

/* How far the recipients of a message have been found. */
enum stage {
	STAGE_START,
	STAGE_PREFIXES,
	STAGE_TOPICS,
};

struct publisher {
	struct kxs_filters filters;	/* each value is the first of a ring of interests */
	struct kxs_filters requests;	/* the same for those that are only requested */
	struct list_head unfiltered;
	struct list_head departed;	/* subscribers whose interests are still to be removed */
	struct kxs_pipe *reports;	/* XPUB's: what the program reads */
	u32 last_peer;			/* whose report it read last */
	u8 *welcome;			/* a message of one part; or NULL */
	const struct kxs_trie_node *longest;	/* prefix that the last message matched; or NULL */

	/* While a message is being matched, no interest comes or goes. */
	enum stage stage;
	struct kxs_trie_node *node;	/* that matched last */
	struct interest *next;		/* of that node; NULL once all are added */
	struct kxs_trie_search search;
};

/* One connection's subscriptions. They may outlast it, as removing them takes time. */
struct subscriber {
	struct kxs_pipe *pipe;		/* NULL once it has departed */
	u32 peer;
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

enum origin {
	SUBSCRIBED,	/* by the peer */
	REQUESTED,	/* by the peer, under KXS_XPUB_MANUAL: it is shown, and matches nothing */
	GRANTED,	/* by the program, which is not shown it */
};

/* One subscriber's subscription to one topic. */
struct interest {
	struct list_head of_topic;
	struct rb_node of_subscriber;
	struct subscriber *subscriber;
	struct kxs_trie_node *node;
	u16 filter;
	u16 origin;
};

static struct publisher *publisher_of(struct kxs_socket *sock)
{
	return (struct publisher *)sock->state;
}

static struct pub_pipe *pub_pipe_of(struct kxs_pipe *pipe)
{
	return (struct pub_pipe *)pipe->state;
}

/* @first is the topic's first subscriber, or its last. Others are shown only on demand. */
static void report(struct kxs_socket *sock, const struct subscriber *subscriber,
		   const struct kxs_subscription *change, enum origin origin, bool first)
{
	struct kxs_pipe *reports = publisher_of(sock)->reports;

	if (reports && origin != GRANTED &&
	    (first || origin == REQUESTED || sock->options.verbose > !change->on))
		kxs_report_change(reports, subscriber->peer, change);
}

static void note_change(struct kxs_socket *sock, const struct interest *interest,
			const struct kxs_subscription *change, bool first)
{
	struct subscriber *subscriber = interest->subscriber;
	struct kxs_pipe *pipe = subscriber->pipe;
	struct kxs_event *event = NULL;

	kxs_tally_note(&subscriber->tally, change);
	if (pipe && interest->origin != REQUESTED) {
		pipe->subscriptions += change->on ? 1 : -1;
		event = kxs_event_add_pipe(pipe, change->on ? KXS_EVENT_SUBSCRIBED :
							      KXS_EVENT_UNSUBSCRIBED, NULL);
	}
	if (event && change->len) {
		event->data_len = min_t(size_t, change->len, sizeof(event->data));
		memcpy(event->data, change->topic, event->data_len);
	}
	/* A send may have been waiting for this peer alone. */
	if (sock->options.no_drop)
		sock->wake |= EPOLLOUT;
	report(sock, subscriber, change, interest->origin, first);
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

static enum kxs_cause add_interest(struct subscriber *subscriber, struct kxs_trie *trie,
				   const struct kxs_subscription *change, enum origin origin)
{
	struct kxs_socket *sock = subscriber->pipe->sock;
	struct kxs_pool *pool = sock->pool;
	struct interest *interest, *first;
	struct kxs_trie_node *node;

	if (kxs_tally_full(&subscriber->tally, change) ||
	    kxs_reports_flooded(publisher_of(sock)->reports, subscriber->pipe))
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
		.subscriber = subscriber, .node = node, .filter = change->filter, .origin = origin,
	};
	rb_add(&interest->of_subscriber, &subscriber->interests, interest_less);
	first = node->value;
	INIT_LIST_HEAD(&interest->of_topic);
	if (first)
		list_add_tail(&interest->of_topic, &first->of_topic);
	else
		node->value = interest;
	note_change(sock, interest, change, !first);
	return KXS_CAUSE_NONE;
}

static void remove_interest(struct kxs_socket *sock, struct interest *interest)
{
	struct kxs_trie_node *node = interest->node;
	bool last = list_empty(&interest->of_topic);
	const struct kxs_subscription change = {
		.filter = interest->filter, .len = node->len, .topic = node->key,
	};

	note_change(sock, interest, &change, last);
	publisher_of(sock)->longest = NULL;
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

static enum kxs_cause apply(struct subscriber *subscriber, struct kxs_subscription *change,
			    enum origin origin)
{
	struct kxs_socket *sock = subscriber->pipe->sock;
	struct publisher *publisher = publisher_of(sock);
	struct kxs_filters *filters = origin == REQUESTED ? &publisher->requests :
							    &publisher->filters;
	struct kxs_trie *trie = kxs_filter_trie(filters, change->filter);
	struct interest *interest;

	if (origin != GRANTED && (!trie || (trie == &filters->prefixes && !change->len))) {
		widen(subscriber, change, trie);
		trie = &filters->prefixes;
	}
	kxs_spend(sock, kxs_topic_cost(change->len));
	interest = interest_at(rb_find(kxs_trie_find(trie, change->topic, change->len),
				       &subscriber->interests, compare_node));
	if (change->on && !interest)
		return add_interest(subscriber, trie, change, origin);
	if (!change->on && interest) {
		interest->origin = origin;
		remove_interest(sock, interest);
	} else if (sock->options.verbose || origin == REQUESTED) {
		if (kxs_reports_flooded(publisher->reports, subscriber->pipe))
			return KXS_CAUSE_SUBSCRIPTION_LIMIT;
		report(sock, subscriber, change, origin, false);
	}
	return KXS_CAUSE_NONE;
}

static enum kxs_cause take_message(struct kxs_pipe *pipe)
{
	struct kxs_pipe *reports = publisher_of(pipe->sock)->reports;
	const struct kxs_options *options = &pipe->sock->options;
	struct kxs_subscription change;
	size_t len;
	int err = kxs_subscription_parse(kxs_pipe_peek(pipe, KXS_RING_MESSAGE_MAX, &len), &change);

	if (!err)
		return apply(pub_pipe_of(pipe)->subscriber, &change,
			     options->manual ? REQUESTED : SUBSCRIBED);
	if (err != -EINVAL)
		return KXS_CAUSE_SUBSCRIPTION_LIMIT;
	/* What is no subscription at all is passed over, as older peers send such. */
	return reports && options->zeromq ? kxs_report_message(reports, pipe) : KXS_CAUSE_NONE;
}

/* If not, pub_resume() runs when they may. */
static bool interests_may_change(struct kxs_socket *sock)
{
	return !sock->fanout->collecting && kxs_work_or_defer(sock);
}

static void pub_input(struct kxs_pipe *pipe)
{
	while (pipe->rx_messages && interests_may_change(pipe->sock)) {
		enum kxs_cause cause = take_message(pipe);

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
	const u8 *welcome = publisher_of(pipe->sock)->welcome;
	struct subscriber *subscriber;

	if (welcome && kxs_pipe_send_first(pipe, welcome, kxs_part_space(kxs_part_header(welcome))))
		return KXS_CAUSE_NO_MEMORY;
	subscriber = kxs_pool_alloc(pipe->sock->pool, KXS_MEMORY_CONNECTIONS, sizeof(*subscriber),
				    GFP_ATOMIC | __GFP_ZERO);
	if (!subscriber)
		return KXS_CAUSE_NO_MEMORY;
	subscriber->pipe = pipe;
	subscriber->peer = pipe->peer.id;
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
		publisher->longest = publisher->node;
		publisher->stage = STAGE_TOPICS;
		node = kxs_trie_search_start(&publisher->filters.topics, &publisher->search);
	}
	if (node || !publisher->search.node)
		return node;
	return kxs_trie_next_topic(&publisher->search, topic, len, &sock->budget);
}

static void invert_recipients(struct kxs_socket *sock)
{
	struct kxs_pipe *pipe;

	list_for_each_entry(pipe, &sock->pipes, sock_node) {
		kxs_spend(sock, INTEREST_COST);
		if (hlist_unhashed(&pipe->fanout_node) && kxs_pipe_connected(pipe))
			kxs_fanout_add(sock->fanout, pipe);
		else if (!pipe->unfiltered)
			hlist_del_init(&pipe->fanout_node);
	}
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
	if (unlikely(sock->options.invert))
		invert_recipients(sock);
	return true;
}

/* All that starts with a prefix that no longer one extends goes to the same subscribers. */
static bool pub_find_run(struct kxs_socket *sock, struct kxs_msg *msg, u32 len, u32 max)
{
	const struct publisher *publisher = publisher_of(sock);
	const struct kxs_trie_node *topics = &publisher->filters.topics.root;
	const struct kxs_trie_node *prefix = publisher->longest;

	if (!prefix || prefix->nr_children || topics->nr_children || topics->value ||
	    sock->options.no_drop)
		return false;
	msg->len = kxs_stream_alike(msg->data, len, max, prefix->key, prefix->len, &msg->count);
	kxs_spend(sock, msg->count * INTEREST_COST);
	return msg->count;
}

/* If one budget is too little to find the recipients, every peer must have room. */
static int pub_check(struct kxs_socket *sock, const struct kxs_msg *msg)
{
	struct publisher *publisher = publisher_of(sock);
	int budget = sock->budget, err = 0;
	struct hlist_node *next;
	struct kxs_pipe *pipe;

	if (!msg)
		return 0;
	if (!pub_collect(sock, msg)) {
		publisher->stage = STAGE_START;
		publisher->node = NULL;
		publisher->next = NULL;
		publisher->search.node = NULL;
		list_for_each_entry(pipe, &sock->pipes, sock_node)
			kxs_fanout_add(sock->fanout, pipe);
	}
	hlist_for_each_entry_safe(pipe, next, &sock->fanout->pipes, fanout_node) {
		if (kxs_pipe_takes_output(pipe) && !kxs_pipe_writable(pipe))
			err = -EAGAIN;
		hlist_del_init(&pipe->fanout_node);
	}
	/* A caller with no budget left would take the answer for unfinished work, and spin. */
	sock->budget = budget;
	return err;
}

static int pub_send(struct kxs_socket *sock, struct kxs_msg *msg)
{
	int err = unlikely(sock->options.no_drop) ? pub_check(sock, msg) : 0;

	if (!err)
		kxs_fanout_send(sock, NULL, 0, msg);
	return err;
}

/* Peers' own messages may wait in other pipes, and are not for the program. */
static int xpub_peek(struct kxs_socket *sock, struct kxs_delivery *delivery)
{
	return kxs_report_peek(publisher_of(sock)->reports, delivery);
}

static void xpub_take(struct kxs_socket *sock, const struct kxs_delivery *delivery)
{
	if (delivery)
		publisher_of(sock)->last_peer = delivery->peer;
}

/* For the sender of the report that was read last. There is nothing to do if it has gone. */
static int grant(struct kxs_socket *sock, struct kxs_subscription *change)
{
	struct publisher *publisher = publisher_of(sock);
	struct kxs_pipe *pipe = kxs_pipe_find(sock, publisher->last_peer);
	enum kxs_cause cause;

	if (!kxs_filter_trie(&publisher->filters, change->filter))
		return -EINVAL;
	if (!pipe || !pub_pipe_of(pipe)->subscriber)
		return 0;
	cause = apply(pub_pipe_of(pipe)->subscriber, change, GRANTED);
	return !cause ? 0 : cause == KXS_CAUSE_NO_MEMORY ? -ENOBUFS : -ENOSPC;
}

static int set_welcome(struct publisher *publisher, const void *value, u32 len)
{
	u8 *welcome = NULL;

	if (len) {
		welcome = kmalloc(KXS_PART_SPACE(len), GFP_ATOMIC | __GFP_ACCOUNT | __GFP_NOWARN);
		if (!welcome)
			return -ENOMEM;
		kxs_part_init(welcome, len, 0);
		memcpy(welcome + KXS_PART_HEADER, value, len);
	}
	kfree(publisher->welcome);
	publisher->welcome = welcome;
	return 0;
}

static int pub_set_option(struct kxs_socket *sock, u32 name, const void *value, u32 len)
{
	struct kxs_subscription change = {
		name == KXS_OPT_SUBSCRIBE, sock->options.filter, len, value,
	};

	if (len > KXS_TOPIC_MAX)
		return -EINVAL;
	if (name == KXS_XPUB_WELCOME)
		return set_welcome(publisher_of(sock), value, len);
	if ((name == KXS_OPT_SUBSCRIBE || name == KXS_OPT_UNSUBSCRIBE) && sock->options.manual)
		return grant(sock, &change);
	return -EINVAL;
}

static void pub_destroy(struct kxs_socket *sock)
{
	kfree(publisher_of(sock)->welcome);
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
	.set_option	= pub_set_option, \
	.add		= pub_add, \
	.up		= pub_up, \
	.down		= pub_down, \
	.remove		= pub_remove, \
	.input		= pub_input, \
	.resume		= pub_resume, \
	.find_run	= pub_find_run, \
	.collect	= pub_collect, \
	.room		= kxs_dropping_room, \
	.check		= pub_check, \
	.send		= pub_send

const struct kxs_pattern kxs_pub_pattern = {
	.type		= KXS_PUB,
	.flags		= KXS_PATTERN_TX_RING | KXS_PATTERN_TO_MANY | KXS_PATTERN_TELLS_GAPS,
	.init		= pub_init,
	PUBLISHER_OPS,
};

const struct kxs_pattern kxs_xpub_pattern = {
	.type		= KXS_XPUB,
	.flags		= KXS_PATTERN_RINGS | KXS_PATTERN_TO_MANY | KXS_PATTERN_TELLS_GAPS,
	.init		= xpub_init,
	.peek		= xpub_peek,
	.take		= xpub_take,
	PUBLISHER_OPS,
};
