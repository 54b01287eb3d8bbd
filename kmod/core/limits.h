/* SPDX-License-Identifier: GPL-2.0 */
/* Who holds how much: the module's limits, its counters, and the accounts behind pools. */
#ifndef KXS_LIMITS_H
#define KXS_LIMITS_H

#include <linux/atomic.h>
#include <linux/percpu.h>
#include <linux/spinlock.h>
#include <linux/timer.h>
#include <linux/uidgid.h>

#include "core/pool.h"

extern unsigned int kxs_max_message_bytes;
extern unsigned int kxs_max_message_parts;
extern unsigned int kxs_max_subscriptions;
extern unsigned int kxs_max_pending_requests;
extern unsigned long kxs_max_socket_bytes;

enum kxs_counter {
	KXS_COUNT_CONTEXTS,
	KXS_COUNT_SOCKETS,
	KXS_COUNT_ENDPOINTS,
	KXS_COUNT_PIPES,
	KXS_COUNT_CONNECTIONS,
	KXS_COUNT_CONNECTS,
	KXS_COUNT_REFUSALS_SENT,
	KXS_COUNT_REFUSALS_RECEIVED,
	KXS_COUNT_DROPS,
	KXS_COUNT_IN_DOUBT,
	KXS_COUNT_CREDIT_STALLS,
	KXS_COUNT_MEMORY,	/* plus enum kxs_memory */
	KXS_COUNTERS = KXS_COUNT_MEMORY + KXS_MEMORY_SOCKETS + 1
};

DECLARE_PER_CPU(long [KXS_COUNTERS], kxs_counters);

static inline void kxs_count(enum kxs_counter counter, long amount)
{
	this_cpu_add(kxs_counters[counter], amount);
}

long kxs_counter_read(enum kxs_counter counter);

/* What each user may have only so many of. */
enum kxs_quota {
	KXS_QUOTA_SOCKETS,	/* and contexts */
	KXS_QUOTA_ENDPOINTS,
	KXS_QUOTA_CONNECTIONS,
	KXS_QUOTAS
};

struct kxs_usage;

/* The task that opened it, as a user and as a member of a memory cgroup. */
struct kxs_account {
	kuid_t uid;
	struct mem_cgroup *memcg;
	struct kxs_usage *user;
	struct kxs_usage *group;
};

void kxs_limits_init(void);
int kxs_account_open(struct kxs_account *account);
void kxs_account_close(struct kxs_account *account);
bool kxs_account_take(struct kxs_account *account, enum kxs_quota quota);
void kxs_account_return(struct kxs_account *account, enum kxs_quota quota);
bool kxs_account_charge(struct kxs_account *account, size_t bytes);
void kxs_account_uncharge(struct kxs_account *account, size_t bytes);
unsigned long kxs_account_limit(const struct kxs_account *account);
bool kxs_account_past(const struct kxs_account *account, unsigned int eighths);

#define KXS_CHUNK_SIZES	4

struct kxs_pool {
	refcount_t refs;
	struct kxs_account account;
	atomic_long_t bytes;
	bool tight;		/* the socket or its account is short: keep queues small */
	spinlock_t lock;	/* the spares */
	bool closed;
	u32 spare_bytes;
	struct timer_list trim_timer;
	struct kxs_chunk *spare[KXS_CHUNK_SIZES];
};

struct kxs_pool *kxs_pool_create(void);
void kxs_pool_destroy(struct kxs_pool *pool);
bool kxs_pool_charge(struct kxs_pool *pool, enum kxs_memory use, size_t size);
void kxs_pool_uncharge(struct kxs_pool *pool, enum kxs_memory use, size_t size);
bool kxs_pool_closed_to_peers(const struct kxs_pool *pool);
int kxs_pool_error(const struct kxs_pool *pool);

#endif
