// SPDX-License-Identifier: GPL-2.0
/* The trie of subscriptions. Its user provides the locking. */

#include "pattern/trie.h"

/* Roughly in instructions. */
#define NODE_COST	150
#define BYTE_COST	10

/* Where among @node's children the one that goes on with @byte is, or would be. */
static unsigned int slot_of(const struct kxs_trie_node *node, u8 byte)
{
	unsigned int low = 0, high = node->nr_children;

	while (low < high) {
		unsigned int middle = (low + high) / 2;

		if (node->children[middle]->key[node->len] < byte)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static struct kxs_trie_node *child_at(const struct kxs_trie_node *node, u8 byte)
{
	unsigned int slot = slot_of(node, byte);

	if (slot == node->nr_children || node->children[slot]->key[node->len] != byte)
		return NULL;
	return node->children[slot];
}

static unsigned int own_slot(const struct kxs_trie_node *node)
{
	return slot_of(node->parent, node->key[node->parent->len]);
}

/* How far the key of @node, which matches as far as its parent's, is the start of @data. */
static u16 shared_len(const struct kxs_trie_node *node, const u8 *data, u16 len)
{
	u16 at = node->parent->len + 1, end = min(node->len, len);

	while (at < end && node->key[at] == data[at])
		at++;
	return at;
}

/* The child of @node whose whole key starts @data, or NULL. */
static struct kxs_trie_node *descend(const struct kxs_trie_node *node, const u8 *data, u16 len)
{
	struct kxs_trie_node *child = node->len < len ? child_at(node, data[node->len]) : NULL;

	return child && shared_len(child, data, len) == child->len ? child : NULL;
}

static struct kxs_trie_node *deepest(struct kxs_trie *trie, const u8 *key, u16 len)
{
	struct kxs_trie_node *node = &trie->root, *child;

	while ((child = descend(node, key, len)))
		node = child;
	return node;
}

static void free_children(struct kxs_pool *pool, struct kxs_trie_node *node)
{
	kxs_pool_free(pool, KXS_MEMORY_SOCKETS, node->children,
		      node->capacity * sizeof(*node->children));
	node->children = NULL;
	node->capacity = 0;
}

static bool reserve_child(struct kxs_pool *pool, struct kxs_trie_node *node)
{
	u16 capacity = node->capacity ? 2 * node->capacity : 2;
	struct kxs_trie_node **children;

	if (node->nr_children < node->capacity)
		return true;
	children = kxs_pool_alloc(pool, KXS_MEMORY_SOCKETS, capacity * sizeof(*children),
				  GFP_ATOMIC);
	if (!children)
		return false;
	if (node->nr_children)
		memcpy(children, node->children, node->nr_children * sizeof(*children));
	free_children(pool, node);
	node->children = children;
	node->capacity = capacity;
	return true;
}

static void adopt(struct kxs_trie_node *node, struct kxs_trie_node *child)
{
	unsigned int slot = slot_of(node, child->key[node->len]);

	memmove(node->children + slot + 1, node->children + slot,
		(node->nr_children++ - slot) * sizeof(*node->children));
	node->children[slot] = child;
	child->parent = node;
}

static void replace(struct kxs_trie_node *node, struct kxs_trie_node *successor)
{
	node->parent->children[own_slot(node)] = successor;
	successor->parent = node->parent;
}

static struct kxs_trie_node *node_alloc(struct kxs_pool *pool, const u8 *key, u16 len)
{
	struct kxs_trie_node *node = kxs_pool_alloc(pool, KXS_MEMORY_SOCKETS, sizeof(*node) + len,
						    GFP_ATOMIC);

	if (node)
		*node = (struct kxs_trie_node){ .key = memcpy(node + 1, key, len), .len = len };
	return node;
}

static void node_free(struct kxs_pool *pool, struct kxs_trie_node *node)
{
	free_children(pool, node);
	kxs_pool_free(pool, KXS_MEMORY_SOCKETS, node, sizeof(*node) + node->len);
}

/* Puts a node for the first @len bytes of @node's key above it. */
static struct kxs_trie_node *split(struct kxs_pool *pool, struct kxs_trie_node *node, u16 len)
{
	struct kxs_trie_node *fork = node_alloc(pool, node->key, len);

	if (!fork)
		return NULL;
	if (!reserve_child(pool, fork)) {
		node_free(pool, fork);
		return NULL;
	}
	replace(node, fork);
	adopt(fork, node);
	return fork;
}

struct kxs_trie_node *kxs_trie_insert(struct kxs_trie *trie, struct kxs_pool *pool, const u8 *key,
				      u16 len)
{
	struct kxs_trie_node *node = deepest(trie, key, len), *child;

	child = node->len < len ? child_at(node, key[node->len]) : NULL;
	if (child)
		node = split(pool, child, shared_len(child, key, len));
	if (!node || node->len == len)
		return node;
	child = reserve_child(pool, node) ? node_alloc(pool, key, len) : NULL;
	if (child)
		adopt(node, child);
	else
		kxs_trie_prune(pool, node);
	return child;
}

void kxs_trie_prune(struct kxs_pool *pool, struct kxs_trie_node *node)
{
	while (node->parent && !node->value && node->nr_children <= 1) {
		struct kxs_trie_node *parent = node->parent;
		unsigned int slot = own_slot(node);

		if (node->nr_children)
			replace(node, node->children[0]);
		else
			memmove(parent->children + slot, parent->children + slot + 1,
				(--parent->nr_children - slot) * sizeof(*parent->children));
		node_free(pool, node);
		node = parent;
	}
	if (!node->nr_children)
		free_children(pool, node);
}

struct kxs_trie_node *kxs_trie_find(struct kxs_trie *trie, const u8 *key, u16 len)
{
	struct kxs_trie_node *node = deepest(trie, key, len);

	return node->len == len && node->value ? node : NULL;
}

static struct kxs_trie_node *successor(struct kxs_trie_node *node)
{
	if (node->nr_children)
		return node->children[0];
	for (; node->parent; node = node->parent) {
		unsigned int slot = own_slot(node) + 1;

		if (slot < node->parent->nr_children)
			return node->parent->children[slot];
	}
	return NULL;
}

struct kxs_trie_node *kxs_trie_next(struct kxs_trie *trie, struct kxs_trie_node *node)
{
	node = node ? successor(node) : &trie->root;
	while (node && !node->value)
		node = successor(node);
	return node;
}

struct kxs_trie_node *kxs_trie_next_prefix(struct kxs_trie *trie, struct kxs_trie_node *node,
					   const u8 *data, u16 len, int *budget)
{
	u16 start = node ? node->len : 0;

	node = node ? descend(node, data, len) : &trie->root;
	for (; node && !node->value; node = descend(node, data, len))
		*budget -= NODE_COST;
	*budget -= NODE_COST + ((node ? node->len : len) - start) * BYTE_COST;
	return node;
}

/* In a topic, a star that starts an element stands for that whole element of the message. */
static bool starts_element(const u8 *key, u16 at)
{
	return !at || key[at - 1] == '.';
}

static u16 element_end(struct kxs_trie_search *search, const u8 *data, u16 len, u16 start,
		       int *budget)
{
	typeof(search->skips[0]) *skip = &search->skips[start % KXS_TRIE_SKIPS];
	u16 end = start;

	if (skip->start == start && skip->end)
		return skip->end;
	while (end < len && data[end] && data[end] != '.')
		end++;
	*budget -= (end - start) * BYTE_COST;
	if (end - start >= skip->end - skip->start) {
		skip->start = start;
		skip->end = end;
	}
	return end;
}

/* Goes on from where @node's parent matched. */
static bool topic_fits(struct kxs_trie_search *search, struct kxs_trie_node *node, const u8 *data,
		       u16 len, int *budget)
{
	u16 at, used = node->parent->matched;

	for (at = node->parent->len; at < node->len; at++) {
		*budget -= 3 * BYTE_COST;
		if (node->key[at] == '*' && starts_element(node->key, at))
			used = element_end(search, data, len, used, budget);
		else if (used >= len || data[used++] != node->key[at])
			return false;
	}
	node->matched = used;
	return true;
}

/* At most two children can fit: the star's, and then the next byte's. */
static struct kxs_trie_node *next_candidate(const struct kxs_trie_node *node,
					    const struct kxs_trie_node *tried, const u8 *data,
					    u16 len)
{
	struct kxs_trie_node *star, *literal;

	star = starts_element(node->key, node->len) ? child_at(node, '*') : NULL;
	if (star && !tried)
		return star;
	literal = node->matched < len ? child_at(node, data[node->matched]) : NULL;
	return literal == tried ? NULL : literal;
}

struct kxs_trie_node *kxs_trie_search_start(struct kxs_trie *trie, struct kxs_trie_search *search)
{
	search->node = NULL;
	if (trie->root.nr_children)
		*search = (struct kxs_trie_search){ .node = &trie->root };
	return trie->root.value ? &trie->root : NULL;
}

struct kxs_trie_node *kxs_trie_next_topic(struct kxs_trie_search *search, const u8 *data, u16 len,
					  int *budget)
{
	for (; search->node && *budget > 0; *budget -= NODE_COST) {
		struct kxs_trie_node *node = search->node;
		struct kxs_trie_node *child = next_candidate(node, search->tried, data, len);

		if (!child) {
			search->tried = node;
			search->node = node->parent;
		} else if (!topic_fits(search, child, data, len, budget)) {
			search->tried = child;
		} else {
			search->tried = NULL;
			search->node = child;
			if (child->value)
				return child;
		}
	}
	return NULL;
}
