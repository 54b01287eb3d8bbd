// SPDX-License-Identifier: MIT
/* The module's trie of subscriptions. */
#include <kselftest_harness.h>

#include "model.h"
#include "pattern/trie.h"
#include "uapi/kxs.h"

static struct kxs_pool pool;
static struct kxs_trie trie;

static void add(const void *key, u16 len)
{
	kxs_trie_insert(&trie, &pool, key, len)->count = 1;
}

static unsigned int remove_all(void)
{
	struct kxs_trie_node *node;
	unsigned int count = 0;

	for (; (node = kxs_trie_next(&trie, NULL)); count++) {
		node->count = 0;
		kxs_trie_prune(&pool, node);
	}
	return count;
}

static bool topic_matches(const char *topic, const char *message)
{
	struct kxs_trie_search search;
	int budget = 1000000;
	bool matches;

	add(topic, strlen(topic));
	matches = kxs_trie_search_start(&trie, &search) ||
		  kxs_trie_next_topic(&search, (const u8 *)message, strlen(message), &budget);
	remove_all();
	return matches;
}

TEST(it_matches_as_a_list_would_and_survives_each_failed_allocation)
{
	for_seeds(40, 2000, check_trie);
}

TEST(a_star_stands_for_one_element)
{
	EXPECT_TRUE(topic_matches("", "a.b"));
	EXPECT_TRUE(topic_matches("a.*.c", "a.long.c"));
	EXPECT_TRUE(topic_matches("a.*.c", "a..c"));
	EXPECT_TRUE(topic_matches("*.b", "a.b.c"));
	EXPECT_FALSE(topic_matches("a.*.c", "a.b.b.c"));
	EXPECT_FALSE(topic_matches("a.*.c", "a.b"));
	EXPECT_FALSE(topic_matches("a*", "ab"));
}

TEST(the_widest_and_the_deepest_tries_come_apart_again)
{
	static const u8 zeros[KXS_TOPIC_MAX];
	int budget = 0;

	for (int byte = 0; byte < 256; byte++)
		add(&(u8){ byte * 77 }, 1);
	EXPECT_EQ(remove_all(), 256U);
	for (int len = KXS_TOPIC_MAX; len > KXS_TOPIC_MAX - 300; len--)
		add(zeros, len);
	EXPECT_TRUE(kxs_trie_next_prefix(&trie, NULL, zeros, KXS_TOPIC_MAX, &budget));
	EXPECT_FALSE(kxs_trie_next_prefix(&trie, NULL, zeros, KXS_TOPIC_MAX - 300, &budget));
	EXPECT_EQ(remove_all(), 300U);
	EXPECT_EQ(pool.bytes, 0U);
}

TEST_HARNESS_MAIN
