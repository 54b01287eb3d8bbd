/* SPDX-License-Identifier: GPL-2.0 */
/* /dev/kxs. All user memory is touched in this folder. */
#ifndef KXS_DEV_H
#define KXS_DEV_H

#include <linux/fs.h>
#include <linux/socket.h>
#include <linux/uaccess.h>

#include "core/pattern.h"

/* A message in the receive ring, as the kernel remembers it. */
struct kxs_ring_slot {
	struct kxs_pipe *pipe;	/* NULL once it is to be skipped */
	u32 start;
	u16 len;
	u16 flags;
};

/* The first parts of a message, which KXS_SEND_MORE has brought. */
struct kxs_kept_parts {
	struct kxs_queue queue;
	struct kxs_cursor cursor;
};

/*
 * A socket's file state: its rings, and a receive in progress. The program may write anything
 * in the mapping, so the kernel keeps its own copy of what it puts there. All is under the
 * socket's lock.
 */
struct kxs_sfile {
	struct kxs_socket *sock;
	struct kxs_control *control;
	u32 state;

	u8 *tx;				/* NULL: no ring */
	u32 tx_tail;
	u32 tx_count;			/* messages taken from the ring */
	u32 tx_grant;
	bool tx_blocked;		/* the ring or @overflow waits for room */
	unsigned long tx_hot_until;	/* a stream was seen a moment ago */
	struct kxs_queue overflow;	/* one message whose promised room had gone */
	struct kxs_kept_parts kept;	/* a send takes them away while it runs */
	struct hrtimer burst_timer;

	u8 *rx;
	u32 rx_head;
	u32 rx_count;
	u32 rx_taken;
	u32 refiltered;			/* how far, while that is unfinished */
	struct kxs_ring_slot *slots;

	struct mutex reader;		/* held through a receive: its copy has no other lock */
	u32 reading_peer;
	bool reading_unmatched;
	struct kxs_identity reading_name;	/* the part that is still to go in front */

	struct page **pages;		/* as mapped: those of a ring are there twice */
	unsigned int nr_pages;
};

/* One open of the device. It becomes a context or a socket once, and stays that. */
struct kxs_file {
	struct mutex setup;		/* while it becomes one */
	struct kxs_context *context;
	struct kxs_sfile *sfile;
};

static inline struct kxs_sfile *kxs_file_sfile(struct kxs_file *file)
{
	/* Pairs with become_socket(). */
	return smp_load_acquire(&file->sfile);
}

static inline struct kxs_context *kxs_file_context(struct kxs_file *file)
{
	/* Pairs with become_context(). */
	return smp_load_acquire(&file->context);
}

/* device.c */
int kxs_device_init(void);
void kxs_device_exit(void);
struct kxs_context *kxs_context_from_file(struct file *file);

/* control.c */
long kxs_control_ioctl(struct kxs_file *file, unsigned int cmd, void __user *user_args);

/* Copies in a struct that starts with its size and its flags, and has at least @min_size bytes. */
static __always_inline int kxs_args_in(void *args, size_t size, size_t min_size,
				       const void __user *user_args, u32 known_flags)
{
	struct kxs_context_args *start = args;
	u32 user_size;
	int err;

	if (get_user(user_size, (const u32 __user *)user_args))
		return -EFAULT;
	/* A constant length spares every send and receive the checks of hardened usercopy. */
	if (likely(user_size == size))
		err = copy_from_user(args, user_args, size) ? -EFAULT : 0;
	else if (user_size < min_size || user_size > PAGE_SIZE)
		err = user_size < min_size ? -EINVAL : -E2BIG;
	else
		err = copy_struct_from_user(args, size, user_args, user_size);
	if (err)
		return err;
	start->size = user_size;
	return start->flags & ~known_flags ? -EINVAL : 0;
}

/* socket_file.c */
#define KXS_RING_BYTES	max_t(u32, SZ_64K, PAGE_SIZE)

struct kxs_sfile *kxs_sfile_create(struct kxs_context *context, struct kxs_socket_args *args);
int kxs_sfile_close(struct kxs_sfile *sfile, bool orphan);
void kxs_sfile_free(struct kxs_sfile *sfile);
int kxs_sfile_mmap(struct kxs_sfile *sfile, struct vm_area_struct *vma);
__poll_t kxs_sfile_poll(struct kxs_sfile *sfile, struct file *file, poll_table *table);
__poll_t kxs_sfile_readiness(struct kxs_sfile *sfile);	/* needs the lock */

static inline void kxs_sfile_set_state(struct kxs_sfile *sfile, u32 bits, bool on)
{
	u32 state = on ? sfile->state | bits : sfile->state & ~bits;

	if (state == sfile->state)
		return;
	sfile->state = state;
	WRITE_ONCE(sfile->control->state, state);
}

/* tx_ring.c; all but the first two need the lock. */
enum hrtimer_restart kxs_burst_timer(struct hrtimer *timer);
long kxs_ring_kick(struct kxs_sfile *sfile, unsigned long flags);
void kxs_ring_output(struct kxs_socket *sock);
void kxs_ring_regrant(struct kxs_sfile *sfile);
void kxs_ring_drop_output(struct kxs_sfile *sfile);
void kxs_ring_add_waiting(struct kxs_socket *sock, struct kxs_traffic *sum);

/* The start of every call: what the ring holds was sent before it. */
static inline int kxs_sfile_enter(struct kxs_sfile *sfile)
{
	int err = kxs_socket_error(sfile->sock);

	if (!err && (unlikely(sfile->sock->unfinished) ||
		     (sfile->tx && READ_ONCE(sfile->control->tx_head) != sfile->tx_tail)))
		kxs_ring_output(sfile->sock);
	return err;
}

/* rx_ring.c; all need the lock. */
void kxs_ring_retire(struct kxs_socket *sock);
void kxs_ring_input(struct kxs_socket *sock);
void kxs_ring_fill(struct kxs_socket *sock);	/* the same, when the program asks */
void kxs_ring_refilter(struct kxs_socket *sock, bool from_start);
void kxs_ring_discard(struct kxs_socket *sock, u32 endpoint);
bool kxs_ring_has_message(const struct kxs_sfile *sfile);

/* send.c and recv.c. The second of each pair needs the lock, and gives 0 or the call's error. */
long kxs_send_ioctl(struct kxs_sfile *sfile, struct kxs_send_args __user *user_args);
int kxs_send_ready(struct kxs_sfile *sfile);
long kxs_recv_ioctl(struct kxs_sfile *sfile, struct kxs_recv_args __user *user_args);
int kxs_recv_ready(struct kxs_sfile *sfile);

static inline int kxs_send_check(struct kxs_socket *sock, const struct kxs_msg *msg)
{
	return unlikely(sock->options.no_drop) ? sock->pattern->check(sock, msg) : 0;
}

/* A raw socket passes on the envelopes that it received, so it may add that much. */
static inline struct kxs_stream_limits kxs_send_limits(const struct kxs_socket *sock)
{
	return kxs_socket_limits(sock, sock->pattern->flags & KXS_PATTERN_RAW);
}

static inline struct kxs_msg kxs_msg_from_queue(struct kxs_queue *queue)
{
	return (struct kxs_msg){
		.data = queue->first->head,
		.len = queue->len,
		.chain = queue->len > KXS_RING_MESSAGE_MAX ? queue : NULL,
		.count = 1,
	};
}

/* wait.c */
struct kxs_wait {
	int timeout_ms;
	bool settled;
	unsigned int rounds;	/* of tries that ran out of budget */
	ktime_t deadline;	/* 0 until the call first waits */
	ktime_t look_again;	/* if set, when to try again even with no change */
};

int kxs_wait_until(struct kxs_sfile *sfile, u32 what, struct kxs_wait *wait);
int kxs_wait_for_change(struct kxs_socket *sock, struct kxs_wait *wait, __poll_t events);

/* After a try that gave @result: is there to be another? If not, @result is the call's. */
static inline bool kxs_wait(struct kxs_socket *sock, struct kxs_wait *wait, __poll_t events,
			    int *result)
{
	if (*result != -EAGAIN)
		return false;
	*result = kxs_wait_for_change(sock, wait, events);
	return !*result;
}

/* Leaves the deadline in the struct @user_args of @size bytes, where a restarted call finds it. */
#define kxs_wait_result(wait, result, user_args, size) \
	kxs_keep_deadline(wait, result, &(user_args)->deadline_ns, \
			  (size) >= offsetofend(typeof(*(user_args)), deadline_ns))

static inline int kxs_keep_deadline(const struct kxs_wait *wait, int result, u64 __user *place,
				    bool has_place)
{
	if (unlikely(result == -ERESTARTNOHAND) && has_place && wait->timeout_ms > 0 &&
	    copy_to_user(place, &wait->deadline, sizeof(*place)))
		return -EFAULT;
	return result;
}

/* user_pipe.c */
int kxs_user_pipe_attach(struct kxs_context *context, const struct kxs_attach_args *args);

/* watch_file.c */
int kxs_watch_open(struct kxs_socket *sock);

/* Checks an address from userspace, and clears what its family does not use. */
static inline int kxs_addr_in(struct kxs_addr *addr)
{
	if (!addr->family) {
		*addr = (struct kxs_addr){ .port = addr->port };
	} else if (addr->family == AF_INET) {
		addr->scope = 0;
		memset(addr->bytes + 4, 0, sizeof(addr->bytes) - 4);
	} else if (addr->family != AF_INET6) {
		return -EAFNOSUPPORT;
	}
	return 0;
}

#endif
