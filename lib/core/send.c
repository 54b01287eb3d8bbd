// SPDX-License-Identifier: MIT
/* Sending. Short parts gather here, long ones in the module, and only whole messages leave. */
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/param.h>

#include "arena.h"
#include "core.h"
#include "handle.h"
#include "ring.h"

#define RING_PART_MAX	(KXS_RING_MESSAGE_MAX - KXS_PART_HEADER)
#define GATHER_MIN	256
#define GATHER_KEPT	65536	/* a larger buffer is freed after its message */
#define GATHER_PART_MAX	8192	/* copying a longer one costs more than a system call */

struct part {
	const void *data;
	size_t len;
	struct kxs_block *block;	/* if it is to pass by reference */
};

static void gather_reset(struct kxs_gather *gather)
{
	if (gather->capacity > GATHER_KEPT) {
		free(gather->stream);
		gather->stream = NULL;
		gather->capacity = 0;
	}
	gather->len = 0;
	gather->bytes = 0;
	gather->parts = 0;
	gather->kept = false;
}

static int gather_part(struct kxs_gather *gather, const void *data, size_t len)
{
	size_t end = gather->len + KXS_PART_SPACE(len);

	if (end > gather->capacity) {
		size_t capacity = MAX(end + GATHER_MIN, 2 * gather->capacity);
		unsigned char *stream = realloc(gather->stream, capacity);

		if (!stream)
			return kxs_fail(ENOMEM);
		gather->stream = stream;
		gather->capacity = capacity;
	}
	kxs_part_write(gather->stream + gather->len, data, len, KXS_PART_MORE);
	gather->len = end;
	gather->bytes += len;
	gather->parts++;
	return 0;
}

static int check_limits(const struct kxs_socket *socket, size_t len, bool more)
{
	const struct kxs_gather *gather = &socket->tx.gather;

	if (len > KXS_PART_LEN || gather->bytes + len > load_acquire(&socket->control->max_bytes))
		return kxs_fail_because(EMSGSIZE,
			"The message is past the module's max_message_bytes, or too large for max_user_bytes or the memory cgroup");
	if (gather->parts + more >= load_acquire(&socket->control->max_parts))
		return kxs_fail_because(EMSGSIZE,
					"The message is past the module's max_message_parts");
	return 0;
}

static struct kxs_send_args send_args(const struct kxs_gather *gather, const void *data, size_t len,
				      uint32_t flags)
{
	return (struct kxs_send_args){
		.size = sizeof(struct kxs_send_args),
		.flags = flags | (gather->kept ? KXS_SEND_CONTINUES : 0),
		.head_len = gather->len,
		.len = len,
		.head = (uintptr_t)gather->stream,
		.data = (uintptr_t)data,
	};
}

typedef int (submit_fn)(struct kxs_socket *socket, struct kxs_send_args *args);

static OUT_OF_LINE int submit_reference(struct kxs_socket *socket, struct kxs_block *block,
					submit_fn *submit, struct kxs_send_args *args)
{
	int result;

	kxs_arena_refer(socket, block, args);
	pthread_cleanup_push(kxs_arena_settle, args);
	result = submit(socket, args);
	pthread_cleanup_pop(true);
	return result;
}

static int submit_part(struct kxs_socket *socket, const struct part *part, uint32_t flags,
		       submit_fn *submit)
{
	struct kxs_send_args args = send_args(&socket->tx.gather, part->data, part->len, flags);

	return unlikely(part->block) ? submit_reference(socket, part->block, submit, &args) :
				       submit(socket, &args);
}

static int submit_once(struct kxs_socket *socket, struct kxs_send_args *args)
{
	return kxs_ioctl(socket->fd, KXS_IOC_SEND, args);
}

static int add_part(struct kxs_socket *socket, const struct part *part)
{
	struct kxs_gather *gather = &socket->tx.gather;
	const void *data = part->data;
	size_t len = part->len;

	if (len <= GATHER_PART_MAX || !(socket->context->features & KXS_FEATURE_KEPT_PARTS))
		return gather_part(gather, data, len);
	if (submit_part(socket, part, KXS_SEND_MORE, submit_once))
		return errno == ENOBUFS || errno == ENOMEM ? gather_part(gather, data, len) : -1;
	gather->kept = true;
	gather->len = 0;
	gather->bytes += len;
	gather->parts++;
	return 0;
}

static void drop_message(struct kxs_socket *socket)
{
	struct kxs_send_args probe = { sizeof(probe), .flags = KXS_SEND_PROBE | KXS_IO_DONTWAIT };
	int error = errno;

	if (socket->tx.gather.kept) {
		socket->tx.count_limit = socket->tx.count;
		ioctl(socket->fd, KXS_IOC_SEND, &probe);
	}
	gather_reset(&socket->tx.gather);
	errno = error;
}

static int submit_or_wait(struct kxs_socket *socket, struct kxs_send_args *args)
{
	uint32_t flags = args->flags;

	args->flags |= KXS_IO_DONTWAIT;
	/* This is the one call that may lower the grant. */
	socket->tx.count_limit = socket->tx.count;
	if (!submit_once(socket, args))
		return 0;
	if (kxs_hint_cleared(socket) && !submit_once(socket, args))
		return 0;
	if ((errno != EAGAIN && errno != ENOBUFS) || (flags & KXS_IO_DONTWAIT))
		return -1;
	args->flags = flags;
	/* Cancelled after sending its last part, a message would leave its others gathered. */
	if (socket->tx.gather.parts)
		return submit_once(socket, args);
	return kxs_ioctl_blocking(socket->fd, KXS_IOC_SEND, args);
}

static int probe(struct kxs_socket *socket, const void *data, size_t len, uint32_t flags)
{
	return submit_part(socket, &(struct part){ .data = data, .len = len }, flags,
			   submit_or_wait);
}

static bool send_by_ring(struct kxs_socket *socket, const void *data, size_t len)
{
	const struct kxs_gather *gather = &socket->tx.gather;
	size_t space = gather->len + KXS_PART_SPACE(len);
	unsigned char *at;

	if (!socket->tx.ring || space > KXS_RING_MESSAGE_MAX || gather->kept ||
	    !kxs_tx_reserve(socket, space))
		return false;

	at = kxs_tx_space(&socket->tx);
	if (gather->len)
		memcpy(at, gather->stream, gather->len);
	kxs_part_write(at + gather->len, data, len, 0);
	if (!kxs_tx_publish(socket, space))
		kxs_burst_announce(socket, 0);
	return true;
}

/* Only a message's first part may wait or be turned away, so it secures room for all. */
static int secure_room(struct kxs_socket *socket, const void *data, size_t len, uint32_t io_flags)
{
	if (socket->abilities & KXS_SINGLE_PART)
		return kxs_fail_because(EINVAL, "This type of socket sends messages of one part");
	if (kxs_tx_reserve(socket, KXS_PART_HEADER))
		return 0;
	if (kxs_state(socket) & KXS_STATE_CHECKS)
		return probe(socket, data, MIN(len, KXS_TOPIC_MAX), io_flags | KXS_SEND_FIRST);
	return probe(socket, NULL, 0, io_flags | KXS_SEND_PROBE);
}

static int send_part(struct kxs_socket *socket, const struct part *part, int flags)
{
	uint32_t io_flags = flags & KXS_DONTWAIT ? KXS_IO_DONTWAIT : 0;
	struct kxs_gather *gather = &socket->tx.gather;
	const void *data = part->data;
	size_t len = part->len;

	if (unlikely(socket->two_parts) && gather->parts)
		flags &= ~KXS_SNDMORE;
	if (check_limits(socket, len, flags & KXS_SNDMORE))
		return -1;
	if (flags & KXS_SNDMORE) {
		if (!gather->parts && secure_room(socket, data, len, io_flags))
			return -1;
		return add_part(socket, part);
	}

	if (!send_by_ring(socket, data, len) &&
	    submit_part(socket, part, io_flags | (gather->parts ? KXS_SEND_PROMISED : 0),
			submit_or_wait))
		return -1;
	gather_reset(gather);
	return 0;
}

static OUT_OF_LINE int send_any(void *handle, const void *data, size_t len, int flags,
				struct kxs_block *block)
{
	struct kxs_socket *socket = kxs_socket_get(handle);
	struct part part = { data, len, NULL };
	struct kxs_sender *tx;
	int failed;

	if (!socket)
		return -1;
	if (!(socket->abilities & KXS_CAN_SEND))
		return kxs_fail_because(ENOTSUP, "This type of socket does not send");
	if (!data && len)
		return kxs_fail(EFAULT);

	tx = &socket->tx;
	if (block && kxs_has_zero_copy(socket))
		part.block = block;
	failed = send_part(socket, &part, flags);
	/* After these three the program may offer the same part again. */
	if (failed && errno != EAGAIN && errno != EINTR && errno != EFAULT)
		drop_message(socket);
	tx->len_limit = tx->gather.parts ? 0 : MIN(socket->control->max_bytes, RING_PART_MAX) + 1;
	return failed ? -1 : (int)len;
}

/* The fast path: a message of one part, for which the ring is known to have room. */
static __always_inline int send_quickly(void *handle, const void *data, size_t len, int flags)
{
	struct kxs_socket *socket = handle;

	if (unlikely(!kxs_handle_is(handle, KXS_MAGIC_SOCKET) || (flags & KXS_SNDMORE) || !data ||
		     len >= socket->tx.len_limit ||
		     (kxs_state(socket) & (KXS_STATE_TERM | KXS_STATE_BYPASS)) ||
		     !kxs_tx_fits(&socket->tx, KXS_PART_SPACE(len))))
		return send_any(handle, data, len, flags, NULL);

	kxs_part_write(kxs_tx_space(&socket->tx), data, len, 0);
	if (unlikely(!kxs_tx_publish(socket, KXS_PART_SPACE(len))))
		return kxs_burst_announce(socket, len);
	return len;
}

/* A second copy calls memcpy(), so that the one for short messages needs no stack. */
static OUT_OF_LINE int send_long(void *handle, const void *data, size_t len, int flags)
{
	return send_quickly(handle, data, len, flags);
}

int kxs_send(void *handle, const void *data, size_t len, int flags)
{
	if (len > KXS_SHORT_MAX)
		return send_long(handle, data, len, flags);
	return send_quickly(handle, data, len, flags);
}

int kxs_send_shared(void *handle, struct kxs_msg *msg, int flags)
{
	size_t len = kxs_msg_size(msg);

	if (unlikely(len >= KXS_ZERO_COPY_MIN))
		return send_any(handle, msg->block->data, len, flags, msg->block);
	return kxs_send(handle, kxs_msg_data(msg), len, flags);
}

int kxs_msg_init_for(void *handle, struct kxs_msg *msg, size_t size)
{
	struct kxs_socket *socket = kxs_socket_get(handle);

	if (!socket || kxs_msg_init(msg))
		return -1;
	if (kxs_arena_alloc(socket, msg, size))
		return 0;
	kxs_msg_clear(msg);
	return kxs_msg_init_size(msg, size);
}

int kxs_send_msg(void *handle, struct kxs_msg *given, int flags)
{
	struct kxs_msg *msg = kxs_msg_get(given);
	int sent;

	if (!msg) {
		kxs_socket_get(handle);	/* what is wrong with the socket counts for more */
		return -1;
	}
	sent = kxs_send_shared(handle, msg, flags);
	if (sent >= 0)
		kxs_msg_clear(msg);
	return sent;
}
