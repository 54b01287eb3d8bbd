// SPDX-License-Identifier: MIT
/* Receiving: handing the next part to the program, in its buffer or as a struct kxs_msg. */
#include <sys/param.h>

#include "core.h"
#include "handle.h"
#include "inbox.h"
#include "ring.h"

/* The socket, ready for the ring, the held part or the ioctl to be tried; or NULL. */
static struct kxs_socket *begin(void *handle, const void *target, uint32_t io_flags)
{
	struct kxs_socket *socket = kxs_socket_get(handle);

	if (!socket)
		return NULL;
	if (unlikely(!(socket->abilities & KXS_CAN_RECV))) {
		kxs_fail_because(ENOTSUP, "This type of socket does not receive");
		return NULL;
	}
	if (unlikely(!target)) {
		kxs_fail_because(EFAULT, "The buffer is NULL, or the message is not initialised");
		return NULL;
	}
	kxs_burst_break();
	if (unlikely(socket->filter) && !kxs_inbox_in_ring(socket) &&
	    kxs_inbox_await(socket, io_flags))
		return NULL;
	return socket;
}

static const unsigned char *ring_part(const struct kxs_receiver *rx)
{
	return kxs_rx_parts(kxs_rx_oldest(rx)) + rx->part_at;
}

static uint32_t ring_part_len(const struct kxs_receiver *rx)
{
	return kxs_part_header(ring_part(rx)) & KXS_PART_LEN;
}

/* Copies up to @room bytes of the ring's next part, and returns its length. */
static int take_from_ring(struct kxs_socket *socket, void *data, size_t room)
{
	struct kxs_receiver *rx = &socket->rx;
	const unsigned char *part = ring_part(rx);
	uint32_t header = kxs_part_header(part), len = header & KXS_PART_LEN;

	kxs_copy(data, part + KXS_PART_HEADER, MIN(len, room));
	rx->peer = kxs_rx_oldest(rx)->peer;
	if (header & KXS_PART_MORE) {
		rx->rest = KXS_REST_RING;
		rx->part_at += KXS_PART_SPACE(len);
		rx->ready = 0;
		return len;
	}

	if (rx->rest == KXS_REST_RING) {
		rx->rest = KXS_REST_NONE;
		rx->part_at = 0;
		rx->ready = 1;
	}
	kxs_inbox_release(socket);
	return len;
}

/* Notes that the program has the part that the ioctl gave, and returns its length. */
static int took_from_kernel(struct kxs_receiver *rx, const struct kxs_recv_args *args)
{
	rx->holding = false;
	rx->peer = args->peer;
	rx->rest = args->result & KXS_RESULT_MORE ? KXS_REST_KERNEL : KXS_REST_NONE;
	return args->part_len;
}

static OUT_OF_LINE int recv_any(void *handle, void *data, size_t room, int flags)
{
	uint32_t io_flags = flags & KXS_DONTWAIT ? KXS_IO_DONTWAIT : 0;
	struct kxs_socket *socket = begin(handle, room ? data : "", io_flags);
	struct kxs_recv_args args;
	struct kxs_receiver *rx;

	if (!socket)
		return -1;
	rx = &socket->rx;
	if (unlikely(rx->holding)) {
		kxs_copy(data, kxs_msg_data(&rx->bounce), MIN(rx->held.part_len, room));
		if (rx->held.part_len > KXS_BOUNCE_SIZE)
			kxs_msg_clear(&rx->bounce);
		return took_from_kernel(rx, &rx->held);
	}

	while (!kxs_inbox_in_ring(socket)) {
		if (kxs_inbox_ask(socket, data, room, io_flags, &args))
			return -1;
		if (!(args.result & KXS_RESULT_RING))
			return took_from_kernel(rx, &args);
	}
	return take_from_ring(socket, data, room);
}

/* The length of the oldest message's first part, with KXS_PART_MORE if it has others. */
static __always_inline size_t quick_len(const struct kxs_socket *socket)
{
	return kxs_part_header(kxs_rx_parts(kxs_rx_oldest(&socket->rx)));
}

/* The fast paths: a wanted message of one part is known to be next in the ring. */
static __always_inline bool is_quick(const struct kxs_socket *socket)
{
	return kxs_handle_is(socket, KXS_MAGIC_SOCKET) && socket->rx.ready &&
	       !(kxs_state(socket) & KXS_STATE_TERM) && !kxs_rx_oldest(&socket->rx)->flags &&
	       !(quick_len(socket) & KXS_PART_MORE);
}

static __always_inline int take_quickly(struct kxs_socket *socket, void *data, size_t len)
{
	const struct kxs_rx_record *record = kxs_rx_oldest(&socket->rx);

	socket->rx.peer = record->peer;
	kxs_burst_break();
	kxs_copy(data, kxs_rx_parts(record) + KXS_PART_HEADER, len);
	if (unlikely(!kxs_rx_release(socket, record)))
		return kxs_rx_caught_up(socket, len);
	return len;
}

/* A second copy calls memcpy(), so that the one for short messages needs no stack. */
static OUT_OF_LINE int take_long(struct kxs_socket *socket, void *data, size_t len)
{
	return take_quickly(socket, data, len);
}

int kxs_recv(void *handle, void *data, size_t room, int flags)
{
	size_t len;

	if (unlikely(!is_quick(handle) || !data || quick_len(handle) > room))
		return recv_any(handle, data, room, flags);
	len = quick_len(handle);
	return len > KXS_SHORT_MAX ? take_long(handle, data, len) : take_quickly(handle, data, len);
}

static int take_held(struct kxs_receiver *rx, struct kxs_msg *msg)
{
	struct kxs_msg *bounce = &rx->bounce;
	uint32_t len = rx->held.part_len;
	void *data = len < KXS_BOUNCE_SIZE ? kxs_msg_renew(msg, len) : NULL;

	/* A long part keeps the buffer it came in; so does a short one, if memory is out. */
	if (data) {
		kxs_copy(data, kxs_msg_data(bounce), len);
	} else {
		bounce->size = len;
		kxs_msg_move(msg, bounce);
	}
	return took_from_kernel(rx, &rx->held);
}

static OUT_OF_LINE int recvmsg_any(void *handle, struct kxs_msg *msg, int flags)
{
	uint32_t io_flags = flags & KXS_DONTWAIT ? KXS_IO_DONTWAIT : 0;
	struct kxs_socket *socket = begin(handle, msg, io_flags);
	struct kxs_receiver *rx;
	int len;

	if (!socket)
		return -1;
	rx = &socket->rx;
	while (!rx->holding && !kxs_inbox_in_ring(socket))
		if (kxs_inbox_fetch(socket, io_flags))
			return -1;

	if (rx->holding) {
		len = take_held(rx, msg);
	} else {
		void *data = kxs_msg_renew(msg, ring_part_len(rx));

		if (!data)
			return -1;
		len = take_from_ring(socket, data, SIZE_MAX);
	}
	msg->more = rx->rest != KXS_REST_NONE;
	return len;
}

int kxs_recv_msg(void *handle, struct kxs_msg *given, int flags)
{
	struct kxs_msg *msg = kxs_msg_get(given);
	size_t len;
	void *data;

	if (unlikely(!msg || !is_quick(handle)))
		return recvmsg_any(handle, msg, flags);
	len = quick_len(handle);
	data = kxs_msg_renew(msg, len);
	return data ? take_quickly(handle, data, len) : -1;
}

uint32_t kxs_last_peer(void *handle)
{
	const struct kxs_socket *socket = kxs_socket_get(handle);

	return socket ? socket->rx.peer : 0;
}
