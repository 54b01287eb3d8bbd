/* SPDX-License-Identifier: GPL-2.0 */
/* Who holds how much: the module's limits, its counters, and the accounts behind pools. */
#ifndef KXS_LIMITS_H
#define KXS_LIMITS_H

#include <linux/atomic.h>
#include <linux/percpu.h>
#include <linux/spinlock.h>
#include <linux/uidgid.h>
#include <linux/workqueue.h>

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
	KXS_COUNT_COPIED_BYTES,
	KXS_COUNT_DOORBELLS,
	KXS_COUNT_DMA_MAPPINGS,
	KXS_COUNT_MESSAGE_BYTES,
	KXS_COUNT_CONNECTION_BYTES,
	KXS_COUNT_SOCKET_BYTES,
	KXS_COUNT_ESTIMATED_BYTES,
	KXS_COUNT_REGION_BYTES,
	KXS_COUNT_LENT_BYTES,
	KXS_COUNT_FETCHED_BYTES,
	KXS_COUNT_PINS,
	KXS_COUNT_PINS_REFUSED,
	KXS_COUNTERS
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

/* The uses of an allowance. Each has a bound of its own, so that none waits for another. */
enum kxs_share {
	KXS_SHARE_FIXED,	/* sockets, connections and subscriptions */
	KXS_SHARE_OUTPUT,
	KXS_SHARE_INPUT,
	KXS_SHARE_RESERVED,	/* promised to input that is being let finish */
	KXS_SHARE_WINDOWS,	/* the larger buffers of busy connections */
	KXS_SHARE_REGIONS,	/* in a queue, they count as input or output too */
	KXS_SHARES
};

/* Who has an allowance. */
enum kxs_scope {
	KXS_SCOPE_CGROUP,
	KXS_SCOPE_USER,
	KXS_SCOPE_HOST,
	KXS_SCOPES
};

struct kxs_usage;

/* The task that opened it, as a user and as a member of a memory cgroup. */
struct kxs_account {
	kuid_t uid;
	struct mem_cgroup *memcg;
	struct kxs_usage *usage[KXS_SCOPES];
};

void kxs_limits_init(void);
int kxs_account_open(struct kxs_account *account);
void kxs_account_close(struct kxs_account *account);
bool kxs_account_take(struct kxs_account *account, enum kxs_quota quota);
void kxs_account_return(struct kxs_account *account, enum kxs_quota quota);
unsigned long kxs_account_allowance(const struct kxs_account *account);
void kxs_account_add(struct kxs_account *account, enum kxs_share share, long bytes);
bool kxs_account_charge(struct kxs_account *account, enum kxs_share share, size_t bytes);
const char *kxs_account_shortage(const struct kxs_account *account, enum kxs_share share,
				 size_t bytes);
const char *kxs_account_shortage_for_peers(const struct kxs_account *account, size_t bytes);
bool kxs_account_tight(const struct kxs_account *account, enum kxs_share share);
bool kxs_account_contended(const struct kxs_account *account);
long kxs_account_output(const struct kxs_account *account);

#define KXS_CHUNK_SIZES	4

struct kxs_pool {
	refcount_t refs;
	struct kxs_account account;
	int node;		/* of the RDMA device that the socket used last */
	atomic_long_t bytes;
	atomic_long_t output_bytes;
	/* The socket or its account is short: keep those queues small. */
	bool output_tight;
	bool input_tight;
	bool refused;		/* the latest failure was the account's, not the allocator's */
	spinlock_t lock;	/* the spares and the garbage */
	bool closed;
	u32 spare_bytes;
	struct kxs_chunk *spare[2][KXS_CHUNK_SIZES];	/* for output, and for input */
	struct kxs_chunk *garbage;
	struct delayed_work trim_work;
	struct work_struct reap_work;
};

struct kxs_pool *kxs_pool_create(void);
void kxs_pool_destroy(struct kxs_pool *pool);
bool kxs_pool_charge(struct kxs_pool *pool, enum kxs_memory use, size_t size);
void kxs_pool_force(struct kxs_pool *pool, enum kxs_memory use, size_t size);
void kxs_pool_uncharge(struct kxs_pool *pool, enum kxs_memory use, size_t size);
void kxs_pool_update(struct kxs_pool *pool);
int kxs_pool_error(const struct kxs_pool *pool);

/* These two may sleep. They free the garbage now, and the second the spares too. */
void kxs_pool_reap(struct kxs_pool *pool);
void kxs_pool_shrink(struct kxs_pool *pool);

#endif
