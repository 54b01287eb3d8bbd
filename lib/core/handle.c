// SPDX-License-Identifier: MIT
#include <string.h>
#include <sys/mman.h>

#include "lib/base/compiler.h"
#include "handle.h"

#define CACHE_LINE	64
#define SLOTS_AT_ONCE	128

struct slot {
	union {
		enum kxs_magic magic;
		struct kxs_context context;
		struct kxs_socket socket;
	} object;
	pthread_mutex_t pin;	/* outlives each object, as stale handles may take it */
	struct slot *next;
} __attribute__((aligned(CACHE_LINE)));

/*
 * The free slots, oldest first, so that a closed handle stays invalid for as
 * long as it can. All zeros is an unlocked, empty pool: a child starts afresh,
 * and never reuses a slot that it has inherited.
 */
struct pool {
	pthread_mutex_t lock;
	struct slot *first;
	struct slot *last;
};

static void *map_wiped_on_fork(size_t size)
{
	void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (pages == MAP_FAILED) {
		kxs_fail(errno);
		return NULL;
	}
	if (madvise(pages, size, MADV_WIPEONFORK)) {
		kxs_fail(errno);
		munmap(pages, size);
		return NULL;
	}
	return pages;
}

static struct pool *the_pool(void)
{
	static struct pool *pool;
	struct pool *fresh, *present = load_acquire(&pool);

	if (present)
		return present;
	fresh = map_wiped_on_fork(sizeof(*fresh));
	if (!fresh || __atomic_compare_exchange_n(&pool, &present, fresh, false, __ATOMIC_ACQ_REL,
						  __ATOMIC_ACQUIRE))
		return fresh;
	munmap(fresh, sizeof(*fresh));
	return present;
}

static void append(struct pool *pool, struct slot *slot)
{
	slot->next = NULL;
	if (pool->first)
		pool->last->next = slot;
	else
		pool->first = slot;
	pool->last = slot;
}

static void grow(struct pool *pool)
{
	struct slot *slots = map_wiped_on_fork(SLOTS_AT_ONCE * sizeof(*slots));

	for (int i = 0; slots && i < SLOTS_AT_ONCE; i++)
		append(pool, &slots[i]);
}

void *kxs_handle_alloc(void)
{
	struct pool *pool = the_pool();
	struct slot *slot;

	if (!pool)
		return NULL;

	pthread_mutex_lock(&pool->lock);
	if (!pool->first)
		grow(pool);
	slot = pool->first;
	if (slot)
		pool->first = slot->next;
	pthread_mutex_unlock(&pool->lock);

	if (slot)
		memset(&slot->object, 0, sizeof(slot->object));
	return slot;
}

void kxs_handle_publish(void *handle, enum kxs_magic magic)
{
	struct slot *slot = handle;

	store_release(&slot->object.magic, magic);
}

bool kxs_handle_pin(void *handle, enum kxs_magic magic)
{
	struct slot *slot = handle;

	/* What is no handle at all has no lock to take. */
	if (!kxs_handle_is(handle, magic))
		return false;

	pthread_mutex_lock(&slot->pin);
	if (load_acquire(&slot->object.magic) == magic)
		return true;
	pthread_mutex_unlock(&slot->pin);
	return false;
}

void kxs_handle_unpin(void *handle)
{
	struct slot *slot = handle;

	pthread_mutex_unlock(&slot->pin);
}

bool kxs_handle_revoke(void *handle, enum kxs_magic magic)
{
	if (!kxs_handle_pin(handle, magic))
		return false;
	kxs_handle_publish(handle, 0);
	kxs_handle_unpin(handle);
	return true;
}

void kxs_handle_free(void *handle)
{
	struct pool *pool = the_pool();

	pthread_mutex_lock(&pool->lock);
	append(pool, handle);
	pthread_mutex_unlock(&pool->lock);
}

int kxs_handle_fail(enum kxs_magic magic)
{
	if (magic == KXS_MAGIC_SOCKET)
		return kxs_fail_because(ENOTSOCK,
					"Not a socket, or one that is closed or predates fork()");
	return kxs_fail_because(EFAULT, "Not a context, or one that ended or predates fork()");
}
