// SPDX-License-Identifier: GPL-2.0
/* The module's parameters, and what each cgroup, each user and the host hold against them. */

#include <linux/cred.h>
#include <linux/hashtable.h>
#include <linux/memcontrol.h>
#include <linux/mm.h>
#include <linux/moduleparam.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#include "core/limits.h"

unsigned int kxs_max_message_bytes = SZ_256M;
module_param_named(max_message_bytes, kxs_max_message_bytes, uint, 0644);
MODULE_PARM_DESC(max_message_bytes, "Bytes in all parts of a message, below 1 GiB (256 MiB)");

unsigned int kxs_max_message_parts = 65536;
module_param_named(max_message_parts, kxs_max_message_parts, uint, 0644);
MODULE_PARM_DESC(max_message_parts, "Parts in a message (65536)");

unsigned int kxs_max_subscriptions = 262144;
module_param_named(max_subscriptions, kxs_max_subscriptions, uint, 0644);
MODULE_PARM_DESC(max_subscriptions, "Topics of a subscriber, averaging 64 bytes (262144)");

unsigned int kxs_max_pending_requests = 4096;
module_param_named(max_pending_requests, kxs_max_pending_requests, uint, 0644);
MODULE_PARM_DESC(max_pending_requests, "Incoming connections a socket has not finished (4096)");

unsigned long kxs_max_socket_bytes = SZ_512M;
module_param_named(max_socket_bytes, kxs_max_socket_bytes, ulong, 0644);
MODULE_PARM_DESC(max_socket_bytes, "Memory past which a socket's queues stay short (512 MiB)");

static unsigned long max_user_bytes;
module_param(max_user_bytes, ulong, 0644);
MODULE_PARM_DESC(max_user_bytes, "Memory allowance of a user's sockets (a quarter of RAM)");

static unsigned long max_host_bytes;
module_param(max_host_bytes, ulong, 0644);
MODULE_PARM_DESC(max_host_bytes, "Memory allowance of all sockets together (half of RAM)");

static unsigned int max_user_sockets = 8192;
module_param(max_user_sockets, uint, 0644);
MODULE_PARM_DESC(max_user_sockets, "Sockets and contexts of a user (8192)");

static unsigned int max_user_connections = 16384;
module_param(max_user_connections, uint, 0644);
MODULE_PARM_DESC(max_user_connections, "Connections of a user, and likewise endpoints (16384)");

DEFINE_PER_CPU(long [KXS_COUNTERS], kxs_counters);

/* A user's holdings; or, if @memcg is set, a cgroup's; or the host's. */
struct kxs_usage {
	struct hlist_node node;
	unsigned int refs;
	kuid_t uid;
	struct mem_cgroup *memcg;
	atomic_t counts[KXS_QUOTAS];
	atomic_long_t bytes[KXS_SHARES];
	unsigned long denied_at;	/* when a reservation last had to wait */
};

static struct kxs_usage host_usage;

static DEFINE_HASHTABLE(usages, 6);
static DEFINE_SPINLOCK(usages_lock);

void kxs_limits_init(void)
{
	u64 ram = (u64)totalram_pages() * PAGE_SIZE;
	u64 least = min_t(u64, ram >> 1, SZ_512M) / 4 * 3;

	/* A small machine must still pass the largest message. */
	if (!max_user_bytes)
		max_user_bytes = min_t(u64, max(ram / 4, least), LONG_MAX);
	if (!max_host_bytes)
		max_host_bytes = min_t(u64, ram / 2, LONG_MAX);
}

long kxs_counter_read(enum kxs_counter counter)
{
	long sum = 0;
	int cpu;

	for_each_possible_cpu(cpu)
		sum += READ_ONCE(per_cpu(kxs_counters, cpu)[counter]);
	return max(sum, 0L);
}

static struct kxs_usage *usage_get(kuid_t uid, struct mem_cgroup *memcg)
{
	struct kxs_usage *usage, *fresh = kzalloc(sizeof(*fresh), GFP_KERNEL);
	unsigned long key = __kuid_val(uid) ^ (unsigned long)memcg;

	if (!fresh)
		return NULL;
	spin_lock_bh(&usages_lock);
	hash_for_each_possible(usages, usage, node, key)
		if (uid_eq(usage->uid, uid) && usage->memcg == memcg)
			break;
	if (!usage) {
		swap(usage, fresh);
		usage->uid = uid;
		usage->memcg = memcg;
		hash_add(usages, &usage->node, key);
	}
	usage->refs++;
	spin_unlock_bh(&usages_lock);
	kfree(fresh);
	return usage;
}

static void usage_put(struct kxs_usage *usage)
{
	if (!usage)
		return;
	spin_lock_bh(&usages_lock);
	if (!--usage->refs) {
		hash_del(&usage->node);
		kfree(usage);
	}
	spin_unlock_bh(&usages_lock);
}

static unsigned long memcg_pages(const struct mem_cgroup *memcg)
{
#ifdef CONFIG_MEMCG
	if (memcg)
		return READ_ONCE(memcg->memory.max);
#endif
	return PAGE_COUNTER_MAX;
}

/* A child pins its ancestors, so the result needs no reference of its own. */
static struct mem_cgroup *tightest_memcg(struct mem_cgroup *memcg)
{
	struct mem_cgroup *tightest = memcg;

	for (; memcg; memcg = parent_mem_cgroup(memcg))
		if (memcg_pages(memcg) < memcg_pages(tightest))
			tightest = memcg;
	return tightest;
}

int kxs_account_open(struct kxs_account *account)
{
	account->uid = current_euid();
	account->memcg = get_mem_cgroup_from_mm(current->mm);
	account->usage[KXS_SCOPE_CGROUP] = usage_get(INVALID_UID, tightest_memcg(account->memcg));
	account->usage[KXS_SCOPE_USER] = usage_get(account->uid, NULL);
	account->usage[KXS_SCOPE_HOST] = &host_usage;
	if (account->usage[KXS_SCOPE_CGROUP] && account->usage[KXS_SCOPE_USER])
		return 0;
	kxs_account_close(account);
	return -ENOMEM;
}

void kxs_account_close(struct kxs_account *account)
{
	usage_put(account->usage[KXS_SCOPE_CGROUP]);
	usage_put(account->usage[KXS_SCOPE_USER]);
	mem_cgroup_put(account->memcg);
}

bool kxs_account_take(struct kxs_account *account, enum kxs_quota quota)
{
	unsigned int limit = quota == KXS_QUOTA_SOCKETS ? READ_ONCE(max_user_sockets) :
							  READ_ONCE(max_user_connections);

	if (atomic_inc_return(&account->usage[KXS_SCOPE_USER]->counts[quota]) <= limit)
		return true;
	kxs_account_return(account, quota);
	return false;
}

void kxs_account_return(struct kxs_account *account, enum kxs_quota quota)
{
	atomic_dec(&account->usage[KXS_SCOPE_USER]->counts[quota]);
}

/*
 * Queued messages cannot be reclaimed. If peers could fill a cgroup with them,
 * the program's own next page fault would get it killed: stop at half.
 */
static unsigned long allowance(const struct kxs_account *account, enum kxs_scope scope)
{
	if (scope == KXS_SCOPE_CGROUP)
		return memcg_pages(account->usage[scope]->memcg) / 2 * PAGE_SIZE;
	return scope == KXS_SCOPE_USER ? READ_ONCE(max_user_bytes) : READ_ONCE(max_host_bytes);
}

static const char * const limit_names[KXS_SCOPES] = {
	[KXS_SCOPE_CGROUP] = "memory.max",
	[KXS_SCOPE_USER] = "max_user_bytes",
	[KXS_SCOPE_HOST] = "max_host_bytes",
};

#define for_each_scope(scope) \
	for (enum kxs_scope scope = 0; scope < KXS_SCOPES; scope++)

unsigned long kxs_account_allowance(const struct kxs_account *account)
{
	unsigned long least = ULONG_MAX;

	for_each_scope(scope)
		least = min(least, allowance(account, scope));
	return least;
}

static unsigned long held(const struct kxs_account *account, enum kxs_scope scope,
			  enum kxs_share share)
{
	return atomic_long_read(&account->usage[scope]->bytes[share]);
}

/* Documentation/security.md has these bounds as a table. @pending of @bytes are counted already. */
static bool fits(const struct kxs_account *account, enum kxs_scope scope, enum kxs_share share,
		 size_t bytes, size_t pending)
{
	unsigned long limit = allowance(account, scope);
	unsigned long sum = held(account, scope, share) - pending + bytes;

	switch (share) {
	case KXS_SHARE_FIXED:
		return sum <= limit / 2;
	case KXS_SHARE_OUTPUT:
		return sum + held(account, scope, KXS_SHARE_FIXED) <= limit;
	case KXS_SHARE_RESERVED:
		/* Someone can always finish. */
		return sum == bytes ||
		       sum + held(account, scope, KXS_SHARE_OUTPUT) <= limit / 4 * 3;
	case KXS_SHARE_WINDOWS:
		return sum <= limit / 8;
	case KXS_SHARE_REGIONS:
		return sum <= limit;
	default:
		/* Input that has arrived is never refused: its senders are held back before. */
		return true;
	}
}

void kxs_account_add(struct kxs_account *account, enum kxs_share share, long bytes)
{
	for_each_scope(scope)
		atomic_long_add(bytes, &account->usage[scope]->bytes[share]);
}

bool kxs_account_charge(struct kxs_account *account, enum kxs_share share, size_t bytes)
{
	kxs_account_add(account, share, bytes);
	if (share == KXS_SHARE_INPUT)
		return true;
	/* Of two that charge at once, at least one sees the other. */
	smp_mb__after_atomic();
	for_each_scope(scope) {
		if (fits(account, scope, share, bytes, bytes))
			continue;
		if (share == KXS_SHARE_RESERVED)
			WRITE_ONCE(account->usage[scope]->denied_at, jiffies ?: 1);
		kxs_account_add(account, share, -(long)bytes);
		return false;
	}
	return true;
}

/* The name of the limit that @bytes more would pass, or NULL. */
const char *kxs_account_shortage(const struct kxs_account *account, enum kxs_share share,
				 size_t bytes)
{
	for_each_scope(scope)
		if (!fits(account, scope, share, bytes, 0))
			return limit_names[scope];
	return NULL;
}

/* Peers leave the program a little, for a socket or a dial of its own. */
const char *kxs_account_shortage_for_peers(const struct kxs_account *account, size_t bytes)
{
	return kxs_account_shortage(account, KXS_SHARE_FIXED,
				    bytes + kxs_account_allowance(account) / 32);
}

/* Should the queues of @share, output or input, stop growing? */
bool kxs_account_tight(const struct kxs_account *account, enum kxs_share share)
{
	for_each_scope(scope) {
		unsigned long quarter = allowance(account, scope) / 4;
		unsigned long input = held(account, scope, KXS_SHARE_INPUT);

		/* Output may use the quarter that input leaves, but always has one. */
		if (share == KXS_SHARE_INPUT ? input > quarter :
		    held(account, scope, share) + min(input, quarter) > 2 * quarter)
			return true;
	}
	return false;
}

/* Does any socket that shares an allowance with this one wait for a reservation? */
bool kxs_account_contended(const struct kxs_account *account)
{
	for_each_scope(scope) {
		unsigned long at = READ_ONCE(account->usage[scope]->denied_at);

		if (at && jiffies - at < HZ)
			return true;
	}
	return false;
}

/* The output of the scope with the least room, only to see whether it moves. */
long kxs_account_output(const struct kxs_account *account)
{
	enum kxs_scope fullest = KXS_SCOPE_CGROUP;
	long least_room = LONG_MAX;

	for_each_scope(scope) {
		long room = min_t(unsigned long, allowance(account, scope), LONG_MAX) -
			    held(account, scope, KXS_SHARE_OUTPUT);

		if (room < least_room) {
			least_room = room;
			fullest = scope;
		}
	}
	return held(account, fullest, KXS_SHARE_OUTPUT);
}
