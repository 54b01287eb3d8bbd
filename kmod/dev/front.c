// SPDX-License-Identifier: GPL-2.0
/* A socket as a file: its mapping, its readiness and its closing. */

#include <linux/vmalloc.h>

#include "dev/dev.h"

#define RING_PAGES	(KXS_RING_BYTES / PAGE_SIZE)
#define SLOTS_SIZE	(KXS_RING_MESSAGES * sizeof(struct kxs_ring_slot))
#define PAGES_SIZE	((1 + 4 * RING_PAGES) * sizeof(struct page *))

static_assert(sizeof(struct kxs_control) <= PAGE_SIZE);

static const struct kxs_front_ops front_ops = {
	.output		= kxs_ring_output,
	.input		= kxs_ring_input,
	.refilter	= kxs_ring_refilter,
	.add_waiting	= kxs_ring_add_waiting,
};

static int add_zeroed_pages(struct kxs_front *front, unsigned int count)
{
	struct kxs_pool *pool = front->sock->pool;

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
		front->pages[front->nr_pages++] = page;
	}
	return 0;
}

static int add_ring(struct kxs_front *front, u32 *offset, u32 *size)
{
	unsigned int first = front->nr_pages;
	int err = add_zeroed_pages(front, RING_PAGES);

	if (err)
		return err;
	memcpy(front->pages + front->nr_pages, front->pages + first,
	       RING_PAGES * sizeof(*front->pages));
	front->nr_pages += RING_PAGES;
	*offset = first * PAGE_SIZE;
	*size = KXS_RING_BYTES;
	return 0;
}

static void free_mapping(struct kxs_front *front)
{
	struct kxs_pool *pool = front->sock->pool;
	unsigned int i;

	vunmap(front->control);
	for (i = 0; i < front->nr_pages; i++) {
		bool second_view = i && (i - 1) / RING_PAGES % 2;

		if (second_view)
			continue;
		put_page(front->pages[i]);
		kxs_pool_uncharge(pool, KXS_MEMORY_SOCKETS, PAGE_SIZE);
	}
	kxs_pool_free(pool, KXS_MEMORY_SOCKETS, front->pages, PAGES_SIZE);
	kxs_pool_free(pool, KXS_MEMORY_SOCKETS, front->slots, SLOTS_SIZE);
}

static int create_mapping(struct kxs_front *front, struct kxs_socket_args *args)
{
	struct kxs_socket *sock = front->sock;
	u16 flags = sock->pattern->flags;
	int err;

	front->pages = kxs_pool_alloc(sock->pool, KXS_MEMORY_SOCKETS, PAGES_SIZE, GFP_KERNEL);
	if (flags & KXS_PATTERN_RX_RING)
		front->slots = kxs_pool_alloc(sock->pool, KXS_MEMORY_SOCKETS, SLOTS_SIZE,
					      GFP_KERNEL);
	if (!front->pages || ((flags & KXS_PATTERN_RX_RING) && !front->slots))
		return kxs_pool_error(sock->pool);
	err = add_zeroed_pages(front, 1);
	if (!err && (flags & KXS_PATTERN_TX_RING))
		err = add_ring(front, &args->tx_offset, &args->tx_size);
	if (!err && (flags & KXS_PATTERN_RX_RING))
		err = add_ring(front, &args->rx_offset, &args->rx_size);
	if (err)
		return err;
	front->control = vmap(front->pages, front->nr_pages, VM_MAP, PAGE_KERNEL);
	if (!front->control)
		return -ENOMEM;
	front->tx = args->tx_size ? (u8 *)front->control + args->tx_offset : NULL;
	front->rx = args->rx_size ? (u8 *)front->control + args->rx_offset : NULL;
	front->control->max_bytes = kxs_send_limits(sock).message_bytes;
	front->control->max_parts = kxs_send_limits(sock).message_parts;
	args->map_size = front->nr_pages * PAGE_SIZE;
	return 0;
}

struct kxs_front *kxs_front_create(struct kxs_context *context, struct kxs_socket_args *args)
{
	struct kxs_socket *sock = kxs_socket_create(context, args->type);
	const struct kxs_pattern *pattern;
	struct kxs_front *front;
	int err;

	if (IS_ERR(sock))
		return ERR_CAST(sock);
	front = kxs_pool_alloc(sock->pool, KXS_MEMORY_SOCKETS, sizeof(*front),
			       GFP_KERNEL | __GFP_ZERO);
	if (!front) {
		err = kxs_pool_error(sock->pool);
		kxs_socket_close(sock);
		kxs_socket_put(sock);
		return ERR_PTR(err);
	}
	front->sock = sock;
	front->tx_hot_until = jiffies;
	mutex_init(&front->reader);
	hrtimer_setup(&front->burst_timer, kxs_burst_timer, CLOCK_MONOTONIC, HRTIMER_MODE_REL_SOFT);

	pattern = sock->pattern;
	*args = (struct kxs_socket_args){
		.size = args->size,
		.context_fd = args->context_fd,
		.type = args->type,
		.abilities = (pattern->send ? KXS_CAN_SEND : 0) |
			     (pattern->peek ? KXS_CAN_RECV : 0) |
			     (pattern->flags & KXS_PATTERN_SINGLE_PART ? KXS_SINGLE_PART : 0),
	};
	err = create_mapping(front, args);
	if (err) {
		kxs_front_free(front);
		return ERR_PTR(err);
	}
	kxs_socket_lock(sock);
	sock->front = front;
	sock->front_ops = &front_ops;
	/* No grant yet: the options that it depends on are still to be set. */
	kxs_front_set_state(front, KXS_STATE_TERM, sock->terminating);
	kxs_socket_unlock(sock);
	return front;
}

int kxs_front_close(struct kxs_front *front, bool orphan)
{
	struct kxs_socket *sock = front->sock;
	/* Another thread may be copying from a queue; the input then goes with the socket. */
	bool no_reader = mutex_trylock(&front->reader);
	bool was_closed;

	kxs_socket_lock(sock);
	was_closed = sock->closed;
	sock->closed = true;
	sock->orphan |= orphan && !was_closed;
	if (!was_closed && sock->front) {
		kxs_socket_lift_marks(sock);
		kxs_ring_output(sock);
		kxs_socket_catch_up(sock);
		kxs_ring_drop_output(front);
		kxs_front_set_state(front, KXS_STATE_BYPASS, true);
		sock->front = NULL;
		sock->unfinished &= KXS_UNFINISHED_FANOUT;
		sock->wake |= KXS_WAKE_ALL;
	}
	if (no_reader && !sock->front)
		kxs_socket_drop_input(sock);
	/* This lets the transports have the last messages, even with no linger. */
	kxs_socket_unlock(sock);
	if (no_reader)
		mutex_unlock(&front->reader);
	if (was_closed)
		return -ENOTSOCK;
	kxs_socket_close(sock);
	return 0;
}

void kxs_front_free(struct kxs_front *front)
{
	struct kxs_socket *sock = front->sock;

	kxs_front_close(front, true);
	hrtimer_cancel(&front->burst_timer);
	free_mapping(front);
	kxs_pool_free(sock->pool, KXS_MEMORY_SOCKETS, front, sizeof(*front));
	kxs_socket_put(sock);
}

int kxs_front_mmap(struct kxs_front *front, struct vm_area_struct *vma)
{
	if (!(vma->vm_flags & VM_SHARED) || vma->vm_pgoff || vma_pages(vma) != front->nr_pages)
		return -EINVAL;
	vm_flags_set(vma, VM_DONTCOPY | VM_DONTEXPAND | VM_DONTDUMP);
	return vm_map_pages(vma, front->pages, front->nr_pages);
}

/* A call that would fail for a reason the program must hear of does not block either. */
static bool would_not_block(int result)
{
	return !result || result == -ECONNREFUSED || result == -ECONNRESET;
}

__poll_t kxs_front_readiness(struct kxs_front *front)
{
	struct kxs_socket *sock = front->sock;
	__poll_t mask = sock->nr_events ? EPOLLPRI : 0;

	if (kxs_front_enter(front))
		return EPOLLIN | EPOLLOUT | EPOLLERR | (sock->closed ? EPOLLHUP : 0);
	if (would_not_block(kxs_recv_ready(front)))
		mask |= EPOLLIN | EPOLLRDNORM;
	if (would_not_block(kxs_send_ready(front)))
		mask |= EPOLLOUT | EPOLLWRNORM;
	return mask;
}

__poll_t kxs_front_poll(struct kxs_front *front, struct file *file, poll_table *table)
{
	struct kxs_socket *sock = front->sock;
	__poll_t mask;

	poll_wait(file, &sock->wait, table);
	kxs_socket_lock(sock);
	mask = kxs_front_readiness(front);
	if (sock->todo) {
		/* Looking has set something going, which may change the answer. */
		kxs_socket_unlock(sock);
		kxs_socket_lock(sock);
		mask = kxs_front_readiness(front);
	}
	kxs_socket_unlock(sock);
	return mask;
}
