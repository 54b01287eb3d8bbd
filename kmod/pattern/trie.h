/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A compressed trie of topics. Matching costs what the topic's length does,
 * however many are stored, and nothing here recurses.
 */
#ifndef KXS_TRIE_H
#define KXS_TRIE_H

#include "core/pool.h"

/* A node holds its whole key, so one between two others can go with no allocation. */
struct kxs_trie_node {
	struct kxs_trie_node *parent;
	struct kxs_trie_node **children;	/* in the order of their next byte */
	const u8 *key;
	u16 len;
	u16 nr_children;
	u16 capacity;
	u16 matched;		/* while matching topics: the bytes used up to here */
	union {			/* the user's; zero means that the key is not stored */
		void *value;
		unsigned long count;
	};
};

/* All zeros is empty. */
struct kxs_trie {
	struct kxs_trie_node root;
};

#define KXS_TRIE_SKIPS	8

/* A search for topics that can stop and go on. No key may come or go meanwhile. */
struct kxs_trie_search {
	struct kxs_trie_node *node;	/* NULL once it is over */
	struct kxs_trie_node *tried;	/* the last of that node's children */
	/* Where a few of the message's elements start and end, as many stars pass over each. */
	struct {
		u16 start, end;
	} skips[KXS_TRIE_SKIPS];
};

/* The key's node, or NULL for want of memory. Give it a value, or else prune it. */
struct kxs_trie_node *kxs_trie_insert(struct kxs_trie *trie, struct kxs_pool *pool, const u8 *key,
				      u16 len);
/* Call when a node's value has been cleared. */
void kxs_trie_prune(struct kxs_pool *pool, struct kxs_trie_node *node);
/* These two give only nodes with a value. Pass NULL for the first one. */
struct kxs_trie_node *kxs_trie_find(struct kxs_trie *trie, const u8 *key, u16 len);
struct kxs_trie_node *kxs_trie_next(struct kxs_trie *trie, struct kxs_trie_node *node);

/* The next stored key, after @node or from NULL, that starts @data. Lowers @budget. */
struct kxs_trie_node *kxs_trie_next_prefix(struct kxs_trie *trie, struct kxs_trie_node *node,
					   const u8 *data, u16 len, int *budget);

/* Starts a search, and returns the empty topic if that is stored. */
struct kxs_trie_node *kxs_trie_search_start(struct kxs_trie *trie, struct kxs_trie_search *search);
/* The next stored topic that matches @data; NULL if the search is over, or @budget is spent. */
struct kxs_trie_node *kxs_trie_next_topic(struct kxs_trie_search *search, const u8 *data, u16 len,
					  int *budget);

#endif
