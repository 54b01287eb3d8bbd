// SPDX-License-Identifier: GPL-2.0
/* A socket as a file: its mapping, its readiness and its closing. */

#include <linux/vmalloc.h>

#include "dev/dev.h"

#define RING_PAGES	(KXS_RING_BYTES / PAGE_SIZE)
#define SLOTS_SIZE	(KXS_RING_MESSAGES * sizeof(struct kxs_ring_slot))
#define PAGES_SIZE	((1 + 4 * RING_PAGES) * sizeof(struct page *))

static_assert(sizeof(struct kxs_control) <= PAGE_SIZE);

static bool is_receiving(struct kxs_socket *sock)
{
	return mutex_is_locked(&((struct kxs_sfile *)sock->sfile)->reader);
}

static const struct kxs_sfile_ops sfile_ops = {
	.output		= kxs_ring_output,
	.input		= kxs_ring_input,
	.retire		= kxs_ring_retire,
	.refilter	= kxs_ring_refilter,
	.discard	= kxs_ring_discard,
	.receiving	= is_receiving,
	.add_waiting	= kxs_ring_add_waiting,
};

static int add_zeroed_pages(struct kxs_sfile *sfile, unsigned int count)
{
	struct kxs_pool *pool = sfile->sock->pool;

	for (; count; count--) {
		struct page *page;

		if (!kxs_pool_charge(pool, KXS_MEMORY_SOCKETS, PAGE_SIZE))
			return -ENOBUFS;
		page = alloc_page(GFP_KERNEL_ACCOUNT | __GFP_ZERO | __GFP_RETRY_MAYFAIL |
				  __GFP_NOWARN);
		if (!page) {
			kxs_pool_uncharge(pool, KXS_MEMORY_SOCKETS, PAGE_SIZE);
			return -ENOMEM;
		}
		sfile->pages[sfile->nr_pages++] = page;
	}
	return 0;
}

static int add_ring(struct kxs_sfile *sfile, u32 *offset, u32 *size)
{
	unsigned int first = sfile->nr_pages;
	int err = add_zeroed_pages(sfile, RING_PAGES);

	if (err)
		return err;
	memcpy(sfile->pages + sfile->nr_pages, sfile->pages + first,
	       RING_PAGES * sizeof(*sfile->pages));
	sfile->nr_pages += RING_PAGES;
	*offset = first * PAGE_SIZE;
	*size = KXS_RING_BYTES;
	return 0;
}

static void free_mapping(struct kxs_sfile *sfile)
{
	struct kxs_pool *pool = sfile->sock->pool;
	unsigned int i;

	vunmap(sfile->control);
	for (i = 0; i < sfile->nr_pages; i++) {
		bool second_view = i && (i - 1) / RING_PAGES % 2;

		if (second_view)
			continue;
		put_page(sfile->pages[i]);
		kxs_pool_uncharge(pool, KXS_MEMORY_SOCKETS, PAGE_SIZE);
	}
	kxs_pool_free(pool, KXS_MEMORY_SOCKETS, sfile->pages, PAGES_SIZE);
	kxs_pool_free(pool, KXS_MEMORY_SOCKETS, sfile->slots, SLOTS_SIZE);
}

static int create_mapping(struct kxs_sfile *sfile, struct kxs_socket_args *args)
{
	struct kxs_socket *sock = sfile->sock;
	u16 flags = sock->pattern->flags;
	int err;

	sfile->pages = kxs_pool_alloc(sock->pool, KXS_MEMORY_SOCKETS, PAGES_SIZE, GFP_KERNEL);
	if (flags & KXS_PATTERN_RX_RING)
		sfile->slots = kxs_pool_alloc(sock->pool, KXS_MEMORY_SOCKETS, SLOTS_SIZE,
					      GFP_KERNEL);
	if (!sfile->pages || ((flags & KXS_PATTERN_RX_RING) && !sfile->slots))
		return kxs_pool_error(sock->pool);
	err = add_zeroed_pages(sfile, 1);
	if (!err && (flags & KXS_PATTERN_TX_RING))
		err = add_ring(sfile, &args->tx_offset, &args->tx_size);
	if (!err && (flags & KXS_PATTERN_RX_RING))
		err = add_ring(sfile, &args->rx_offset, &args->rx_size);
	if (err)
		return err;
	sfile->control = vmap(sfile->pages, sfile->nr_pages, VM_MAP, PAGE_KERNEL);
	if (!sfile->control)
		return -ENOMEM;
	sfile->tx = args->tx_size ? (u8 *)sfile->control + args->tx_offset : NULL;
	sfile->rx = args->rx_size ? (u8 *)sfile->control + args->rx_offset : NULL;
	sfile->control->max_bytes = kxs_send_limits(sock).message_bytes;
	sfile->control->max_parts = kxs_send_limits(sock).message_parts;
	args->map_size = sfile->nr_pages * PAGE_SIZE;
	return 0;
}

struct kxs_sfile *kxs_sfile_create(struct kxs_context *context, struct kxs_socket_args *args)
{
	struct kxs_socket *sock = kxs_socket_create(context, args->type);
	const struct kxs_pattern *pattern;
	struct kxs_sfile *sfile;
	int err;

	if (IS_ERR(sock))
		return ERR_CAST(sock);
	sfile = kxs_pool_alloc(sock->pool, KXS_MEMORY_SOCKETS, sizeof(*sfile),
			       GFP_KERNEL | __GFP_ZERO);
	if (!sfile) {
		err = kxs_pool_error(sock->pool);
		kxs_socket_close(sock);
		kxs_socket_put(sock);
		return ERR_PTR(err);
	}
	sfile->sock = sock;
	sfile->tx_hot_until = jiffies;
	mutex_init(&sfile->reader);
	hrtimer_setup(&sfile->burst_timer, kxs_burst_timer, CLOCK_MONOTONIC, HRTIMER_MODE_REL_SOFT);

	pattern = sock->pattern;
	*args = (struct kxs_socket_args){
		.size = args->size,
		.context_fd = args->context_fd,
		.type = args->type,
		.abilities = (pattern->send ? KXS_CAN_SEND : 0) |
			     (pattern->peek ? KXS_CAN_RECV : 0) |
			     (pattern->flags & KXS_PATTERN_SINGLE_PART ? KXS_SINGLE_PART : 0),
	};
	err = create_mapping(sfile, args);
	if (err) {
		kxs_sfile_free(sfile);
		return ERR_PTR(err);
	}
	kxs_socket_lock(sock);
	sock->sfile = sfile;
	sock->sfile_ops = &sfile_ops;
	/* No grant yet: the options that it depends on are still to be set. */
	kxs_sfile_set_state(sfile, KXS_STATE_TERM, sock->terminating);
	kxs_socket_unlock(sock);
	return sfile;
}

int kxs_sfile_close(struct kxs_sfile *sfile, bool orphan)
{
	struct kxs_socket *sock = sfile->sock;
	/* Another thread may be copying from a queue; the input then goes with the socket. */
	bool no_reader = mutex_trylock(&sfile->reader);
	bool was_closed;

	kxs_socket_lock(sock);
	was_closed = sock->closed;
	sock->closed = true;
	sock->orphan |= orphan && !was_closed;
	if (!was_closed && sock->sfile) {
		kxs_socket_count_unread(sock);
		kxs_socket_disable_hwm(sock);
		kxs_ring_output(sock);
		kxs_socket_catch_up(sock);
		kxs_ring_drop_output(sfile);
		kxs_queue_purge(&sfile->kept.queue);
		kxs_sfile_set_state(sfile, KXS_STATE_BYPASS, true);
		sock->sfile = NULL;
		sock->unfinished &= KXS_UNFINISHED_FANOUT;
		sock->wake |= KXS_WAKE_ALL;
	}
	if (no_reader && !sock->sfile)
		kxs_socket_drop_input(sock);
	/* This lets the transports have the last messages, even with no linger. */
	kxs_socket_unlock(sock);
	if (no_reader)
		mutex_unlock(&sfile->reader);
	if (was_closed)
		return -ENOTSOCK;
	kxs_socket_close(sock);
	return 0;
}

void kxs_sfile_free(struct kxs_sfile *sfile)
{
	struct kxs_socket *sock = sfile->sock;

	kxs_sfile_close(sfile, true);
	hrtimer_cancel(&sfile->burst_timer);
	free_mapping(sfile);
	kxs_pool_free(sock->pool, KXS_MEMORY_SOCKETS, sfile, sizeof(*sfile));
	kxs_socket_put(sock);
}

int kxs_sfile_mmap(struct kxs_sfile *sfile, struct vm_area_struct *vma)
{
	if (!(vma->vm_flags & VM_SHARED) || vma->vm_pgoff || vma_pages(vma) != sfile->nr_pages)
		return -EINVAL;
	vm_flags_set(vma, VM_DONTCOPY | VM_DONTEXPAND | VM_DONTDUMP);
	return vm_map_pages(vma, sfile->pages, sfile->nr_pages);
}

/* A call that would fail for a reason the program must hear of does not block either. */
static bool would_not_block(int result)
{
	return !result || result == -ECONNREFUSED || result == -ECONNRESET || result == -ENODATA;
}

__poll_t kxs_sfile_readiness(struct kxs_sfile *sfile)
{
	struct kxs_socket *sock = sfile->sock;
	__poll_t mask = sock->nr_events ? EPOLLPRI : 0;

	if (kxs_sfile_enter(sfile))
		return EPOLLIN | EPOLLOUT | EPOLLERR | (sock->closed ? EPOLLHUP : 0);
	if (would_not_block(kxs_recv_ready(sfile)))
		mask |= EPOLLIN | EPOLLRDNORM;
	if (would_not_block(kxs_send_ready(sfile) ?: kxs_send_check(sock, NULL)))
		mask |= EPOLLOUT | EPOLLWRNORM;
	return mask;
}

__poll_t kxs_sfile_poll(struct kxs_sfile *sfile, struct file *file, poll_table *table)
{
	struct kxs_socket *sock = sfile->sock;
	__poll_t mask;

	poll_wait(file, &sock->wait, table);
	kxs_socket_lock(sock);
	mask = kxs_sfile_readiness(sfile);
	if (sock->todo) {
		/* Looking has set something going, which may change the answer. */
		kxs_socket_unlock(sock);
		kxs_socket_lock(sock);
		mask = kxs_sfile_readiness(sfile);
	}
	kxs_socket_unlock(sock);
	return mask;
}
