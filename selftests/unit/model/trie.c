// SPDX-License-Identifier: MIT
/* The model of the trie is a list of keys, each of which is tried on its own. */
#include "model.h"
#include "pattern/trie.h"

#define KEYS_MAX	48
#define KEY_ROOM	12

struct key {
	u8 bytes[KEY_ROOM];
	u16 len;
};

/* Its node's value points at it. */
struct entry {
	struct key key;
	bool stored;
	unsigned int reports;
};

static struct entry entries[KEYS_MAX];
static struct kxs_trie trie;
static struct kxs_pool pool;

/* Often an earlier key with a new ending, and mostly of the few bytes that have a meaning. */
static struct key choose_key(void)
{
	static const u8 common[] = { 'a', 'b', '.', '.', '*', '*', 0 };
	struct key key = entries[choose(KEYS_MAX)].key;

	key.len = choose(key.len + 1);
	for (int more = choose(6); more && key.len < KEY_ROOM; more--) {
		u32 pick = choose(sizeof(common) + 1);

		key.bytes[key.len++] = pick < sizeof(common) ? common[pick] : choose(256);
	}
	return key;
}

static int order(const struct key *key, const u8 *bytes, u16 len)
{
	return memcmp(key->bytes, bytes, min(key->len, len)) ?: key->len - len;
}

static bool prefix_matches(const struct key *key, const struct key *message)
{
	return key->len <= message->len && !memcmp(key->bytes, message->bytes, key->len);
}

static bool topic_matches(const struct key *key, const struct key *message)
{
	const u8 *at = message->bytes, *end = at + message->len;

	for (int i = 0; i < key->len; i++) {
		if (key->bytes[i] == '*' && (!i || key->bytes[i - 1] == '.'))
			at += strcspn(strndupa((const char *)at, end - at), ".");
		else if (at == end || *at++ != key->bytes[i])
			return false;
	}
	return true;
}

/* Also asserts that no node is there for nothing. */
static unsigned int count_keys(const struct kxs_trie_node *node)
{
	unsigned int count = !!node->value;

	assert(node->value || !node->parent || node->nr_children >= 2);
	for (int i = 0; i < node->nr_children; i++) {
		assert(node->children[i]->parent == node);
		count += count_keys(node->children[i]);
	}
	return count;
}

static void compare(void)
{
	const struct entry *previous = NULL;
	struct kxs_trie_node *node = NULL;
	unsigned int stored = 0;

	for (int i = 0; i < KEYS_MAX; i++)
		stored += entries[i].stored;
	assert(count_keys(&trie.root) == stored);
	while ((node = kxs_trie_next(&trie, node))) {
		const struct entry *entry = node->value;

		assert(entry->stored && entry->key.len == node->len);
		assert(!node->len || !order(&entry->key, node->key, node->len));
		assert(!previous || order(&previous->key, node->key, node->len) < 0);
		previous = entry;
		stored--;
	}
	assert(!stored);
}

static struct entry *find(const struct key *key)
{
	struct kxs_trie_node *node = kxs_trie_find(&trie, key->bytes, key->len);
	struct entry *found = NULL;

	for (int i = 0; i < KEYS_MAX; i++)
		if (entries[i].stored && !order(&entries[i].key, key->bytes, key->len))
			found = &entries[i];
	assert(found ? node && node->value == found : !node);
	return found;
}

static void erase(struct entry *entry)
{
	struct kxs_trie_node *node;

	if (!entry->stored)
		return;
	node = kxs_trie_find(&trie, entry->key.bytes, entry->key.len);
	node->value = NULL;
	kxs_trie_prune(&pool, node);
	entry->stored = false;
}

/* Fails each of its allocations in turn first. */
static void insert(struct entry *entry, struct key key)
{
	struct kxs_trie_node *node = NULL;
	struct entry *present;

	erase(entry);
	present = find(&key);
	/* Twice each: a failed try may keep a longer array, which the next need not make. */
	for (unsigned int try = 0; !node; try++) {
		compare();
		pool.fail_in = 1 + try / 2;
		node = kxs_trie_insert(&trie, &pool, key.bytes, key.len);
		assert(!node == !pool.fail_in);
	}
	pool.fail_in = 0;
	assert(node->value == present);
	if (present)
		return;
	if (!choose(8)) {
		kxs_trie_prune(&pool, node);
		return;
	}
	*entry = (struct entry){ .key = key, .stored = true };
	node->value = entry;
}

static void report(struct kxs_trie_node *node)
{
	if (node)
		((struct entry *)node->value)->reports++;
}

static void search_prefixes(const u8 *data, u16 len)
{
	struct kxs_trie_node *node = NULL;
	int budget = 0;

	while ((node = kxs_trie_next_prefix(&trie, node, data, len, &budget)))
		report(node);
}

/* The budget is so small that the search often stops, and has to go on. */
static void search_topics(const u8 *data, u16 len)
{
	struct kxs_trie_search search;

	report(kxs_trie_search_start(&trie, &search));
	while (search.node)
		report(kxs_trie_next_topic(&search, data, len, &(int){ 1 + 4 * choose(256) }));
}

static void match(struct key message, bool topic)
{
	__auto_type matches = topic ? topic_matches : prefix_matches;
	u8 *data = memcpy(malloc(message.len), message.bytes, message.len);

	(topic ? search_topics : search_prefixes)(data, message.len);
	for (struct entry *entry = entries; entry < entries + KEYS_MAX; entry++) {
		assert(entry->reports == (entry->stored && matches(&entry->key, &message)));
		entry->reports = 0;
	}
	free(data);
}

void check_trie(void)
{
	memset(entries, 0, sizeof(entries));
	while (choices_left()) {
		struct entry *entry = &entries[choose(KEYS_MAX)];
		struct key key = choose_key();

		if (choose(4))
			insert(entry, key);
		else
			erase(entry);
		compare();
		key = choose_key();
		find(&key);
		match(key, false);
		match(key, true);
	}
	for (int i = 0; i < KEYS_MAX; i++)
		erase(&entries[i]);
	assert(!pool.bytes && !kxs_trie_next(&trie, NULL));
}
