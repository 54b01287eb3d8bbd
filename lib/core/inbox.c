// SPDX-License-Identifier: MIT
#include <poll.h>
#include <sys/param.h>

#include "arena.h"
#include "core.h"
#include "inbox.h"
#include "ring.h"

void kxs_inbox_release(struct kxs_socket *socket)
{
	if (!kxs_rx_release(socket, kxs_rx_oldest(&socket->rx)))
		kxs_rx_caught_up(socket, 0);
}

/* With no filter, it is the program that has set KXS_OPT_PASS_ALL. */
static bool filter_accepts(const struct kxs_socket *socket, const void *data, size_t len)
{
	return !socket->filter || socket->filter->accepts(socket->filter, data, len);
}

static bool is_wanted(struct kxs_socket *socket, const struct kxs_rx_record *record)
{
	const unsigned char *part = kxs_rx_parts(record);

	if (record->flags & KXS_RECORD_SKIP)
		return false;
	return !(record->flags & KXS_RECORD_UNMATCHED) ||
	       filter_accepts(socket, part + KXS_PART_HEADER, kxs_part_header(part) & KXS_PART_LEN);
}

bool kxs_inbox_in_ring(struct kxs_socket *socket)
{
	struct kxs_receiver *rx = &socket->rx;

	if (kxs_inbox_has_begun(socket))
		return rx->rest == KXS_REST_RING;

	/* One ringful at most, or a flood of unwanted messages could keep us here. */
	for (int i = 0; i < KXS_RING_MESSAGES && (rx->ready || kxs_rx_refresh(socket)); i++) {
		if (is_wanted(socket, kxs_rx_oldest(rx)))
			return true;
		kxs_inbox_release(socket);
	}
	rx->ready = 0;
	return false;
}

#define NOTHING_YET UINT32_MAX

/* KXS_IOC_RECV has answered into the bounce buffer. */
static void hold_whole(struct kxs_socket *socket)
{
	struct kxs_receiver *rx = &socket->rx;

	rx->holding = rx->held.part_len <= rx->held.len || (rx->held.result & KXS_RESULT_REGION);
	if (rx->held.result & KXS_RESULT_REGION)
		kxs_arena_adopt(socket->context->arena, &rx->bounce, rx->held.part_len);
}

struct receipt {
	struct kxs_socket *socket;
	const struct kxs_recv_args *args;
};

/* The thread was cancelled as its part arrived: hold that for the socket's next receive. */
static void keep_part(void *data)
{
	const struct receipt *receipt = data;
	struct kxs_recv_args args = *receipt->args;
	struct kxs_receiver *rx = &receipt->socket->rx;
	void *room;

	if (args.part_len == NOTHING_YET)
		return;
	if (args.flags & KXS_RECV_WHOLE) {
		hold_whole(receipt->socket);
		return;
	}
	args.part_len = MIN(args.part_len, args.len);
	room = kxs_msg_renew(&rx->bounce, MAX(args.part_len, KXS_BOUNCE_SIZE));
	if (!room)
		return;
	kxs_copy(room, (const void *)(uintptr_t)args.data, args.part_len);
	rx->held = args;
	rx->holding = true;
}

static int ask_and_wait(struct kxs_socket *socket, struct kxs_recv_args *args)
{
	struct receipt receipt = { socket, args };
	int result;

	pthread_cleanup_push(keep_part, &receipt);
	result = kxs_ioctl_blocking(socket->fd, KXS_IOC_RECV, args);
	pthread_cleanup_pop(false);
	return result;
}

int kxs_inbox_ask(struct kxs_socket *socket, void *data, size_t len, uint32_t flags,
		  struct kxs_recv_args *args)
{
	*args = (struct kxs_recv_args){
		.size = sizeof(*args),
		.flags = flags,
		.data = (uintptr_t)data,
		.len = MIN(len, KXS_PART_LEN),
		.part_len = NOTHING_YET,
	};
	kxs_burst_end(socket);
	if (!(flags & KXS_IO_DONTWAIT))
		return ask_and_wait(socket, args);
	if (!kxs_ioctl(socket->fd, KXS_IOC_RECV, args))
		return 0;
	return kxs_hint_cleared(socket) ? kxs_ioctl(socket->fd, KXS_IOC_RECV, args) : -1;
}

int kxs_inbox_fetch(struct kxs_socket *socket, uint32_t flags)
{
	struct kxs_receiver *rx = &socket->rx;
	size_t room = KXS_BOUNCE_SIZE;

	flags |= KXS_RECV_WHOLE | (load_acquire(&socket->context->arena) ? KXS_RECV_REGION : 0);
	while (!rx->holding) {
		void *data = kxs_msg_renew(&rx->bounce, room);

		if (!data || kxs_inbox_ask(socket, data, room, flags, &rx->held))
			return -1;
		if (rx->held.result & KXS_RESULT_RING)
			break;
		hold_whole(socket);
		if (rx->held.part_len >= KXS_ZERO_COPY_MIN && !(flags & KXS_RECV_REGION) &&
		    kxs_has_zero_copy(socket) && kxs_arena_need(socket->context))
			flags |= KXS_RECV_REGION;
		else
			room = rx->held.part_len;
	}
	return 0;
}

/* Gives up the held part, and the rest of its message, unless a filter wants it. */
static int filter_held(struct kxs_socket *socket)
{
	struct kxs_receiver *rx = &socket->rx;

	if (!(rx->held.result & KXS_RESULT_UNMATCHED) ||
	    filter_accepts(socket, kxs_msg_data(&rx->bounce), rx->held.part_len))
		return 0;

	rx->holding = false;
	if (rx->held.result & KXS_RESULT_REGION)
		kxs_msg_clear(&rx->bounce);
	while (rx->held.result & KXS_RESULT_MORE)
		if (kxs_inbox_ask(socket, NULL, 0, KXS_IO_DONTWAIT, &rx->held))
			return -1;
	return 0;
}

int kxs_inbox_filter(struct kxs_socket *socket, const struct kxs_deadline *deadline)
{
	struct kxs_receiver *rx = &socket->rx;

	while (!kxs_inbox_has_begun(socket) && !kxs_inbox_in_ring(socket)) {
		if (kxs_deadline_passed(deadline))
			return kxs_fail(EAGAIN);
		if (kxs_inbox_fetch(socket, KXS_IO_DONTWAIT) ||
		    (rx->holding && filter_held(socket)))
			return -1;
	}
	return 0;
}

int kxs_inbox_await(struct kxs_socket *socket, uint32_t flags)
{
	struct pollfd input = { .fd = socket->fd, .events = POLLIN };
	struct kxs_deadline deadline;
	int timeout = 0;

	if (!(flags & KXS_IO_DONTWAIT) &&
	    kxs_get_int_option(socket->fd, KXS_OPT_RCVTIMEO, &timeout))
		return -1;
	deadline = kxs_deadline_in(timeout);

	/* The kernel would start the timeout afresh after each unwanted message. */
	while (kxs_inbox_filter(socket, &deadline)) {
		if (errno != EAGAIN || !kxs_deadline_left(&deadline))
			return -1;
		if (poll(&input, 1, kxs_deadline_left(&deadline)) < 0)
			return kxs_fail(errno);
	}
	return 0;
}
