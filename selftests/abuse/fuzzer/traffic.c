// SPDX-License-Identifier: MIT
/* Messages that mean something to the patterns, and every way in and out for them. */
#include <endian.h>
#include <poll.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "fuzzer.h"

#define PARTS_MAX	4
#define RING_WORDS	(16 << 10)

size_t write_topic(uint8_t *to)
{
	size_t len = one_in(40) ? KXS_TOPIC_MAX - 1 + pick(3) : pick(4);

	for (size_t i = 0; i < len; i++)
		to[i] = "aa.*"[pick(4)];
	return len;
}

static size_t write_subscription(uint8_t *to)
{
	memcpy(to, (uint8_t[]){ 0, ONE_OF(1, 1, 2), 0, ONE_OF(1, 1, 2, 3) }, 4);
	return 4 + write_topic(to + 4);
}

/* An identity that the fuzzer gives out, or one that the module makes for an early peer. */
static size_t write_name(uint8_t *to, int type)
{
	size_t len = type == KXS_XRESPONDENT ? 4 : ONE_OF(1, 5, 5);

	memset(to, 0, len);
	to[len - 1] = len == 1 ? 'a' + pick(2) : 1 + pick(3);
	return len;
}

static size_t write_body(uint8_t *to, int type)
{
	if (type == KXS_XSUB || one_in(4))
		return write_subscription(to);
	if (one_in(6))
		return ONE_OF(pick(300), KXS_RING_MESSAGE_MAX - pick(16), pick(BUFFER_SIZE / 5));
	return one_in(3) ? 0 : write_topic(to);
}

/* Writes a message in the buffer, and returns its length and where its last part starts. */
static size_t write_message(int type, size_t *last)
{
	bool routed = type == KXS_XREP || type == KXS_XRESPONDENT;
	size_t at = 0;

	for (int left = routed + ONE_OF(1, 1, 2, PARTS_MAX - 1); left--;) {
		uint8_t *body = buffer + at + KXS_PART_HEADER;
		uint32_t len = routed && !at ? write_name(body, type) : write_body(body, type);
		uint32_t header = len | (left ? KXS_PART_MORE : 0);

		*(uint32_t *)(buffer + at) = htole32(one_in(100) ? odd_number() : header);
		*last = at;
		at += KXS_PART_SPACE(len);
	}
	return at;
}

static uint32_t io_flags(uint32_t others)
{
	return (one_in(200) ? 0 : KXS_IO_DONTWAIT) | (one_in(4) ? pick(64) & others : 0);
}

void send_by_ioctl(struct socket *socket)
{
	struct kxs_send_args *args = ARGS(kxs_send_args);
	size_t last;

	write_message(socket->type, &last);
	args->flags = io_flags(KXS_SEND_PROBE | KXS_SEND_PROMISED | KXS_SEND_FIRST |
			       KXS_SEND_MORE | KXS_SEND_CONTINUES);
	args->head = (uintptr_t)some_memory();
	args->head_len = last;
	args->data = (uintptr_t)some_memory() + last + KXS_PART_HEADER;
	args->len = le32toh(*(uint32_t *)(buffer + last));
	call_sparing(socket->fd, KXS_IOC_SEND, args, head);
}

static volatile struct kxs_control *control_of(const struct socket *socket)
{
	return (struct kxs_control *)socket->mapping;
}

void receive_by_ioctl(struct socket *socket)
{
	uint32_t by_reference = ONE_OF(0, KXS_RECV_REGION);
	struct kxs_recv_args *args;

	do {
		args = ARGS(kxs_recv_args, .flags = io_flags(KXS_RECV_WHOLE) | by_reference,
			    .data = (uintptr_t)some_memory(),
			    .len = one_in(4) ? odd_number() : BUFFER_SIZE);
		if (call_sparing(socket->fd, KXS_IOC_RECV, args, data))
			return;
		if (args->result & KXS_RESULT_REGION)
			note_region();
		if (args->result & KXS_RESULT_RING)
			control_of(socket)->rx_taken = control_of(socket)->rx_count;
	} while (!one_in(6));
}

/* Nearly as the library does, but it heeds no grant. */
void use_rings(struct socket *socket)
{
	volatile struct kxs_control *control = control_of(socket);
	uint32_t size = socket->tx_size, head = control->tx_head, tail = control->tx_tail;
	size_t last, len = write_message(socket->type, &last);

	if (head - tail > size || head % 4)
		head = tail;
	for (int n = ONE_OF(1, 1, 3, 20, 300); n && head - tail + len <= size; n--, head += len)
		memcpy(socket->mapping + socket->tx_offset + (head & (size - 1)), buffer, len);
	control->tx_head = head;
	control->rx_taken = control->rx_count - pick(2);
	checked(ioctl(socket->fd, KXS_IOC_KICK, ONE_OF(0, KXS_KICK_BURST, KXS_KICK_BURST, 2)));
}

void scribble(struct socket *socket)
{
	volatile struct kxs_control *control = control_of(socket);
	volatile uint32_t *words = (uint32_t *)socket->mapping;
	uint32_t all = socket->map_size / 4, next;

	if (!socket->hostile)
		return;
	for (int i = 0; i < 50; i++) {
		switch (pick(8)) {
		case 0:
			control->tx_head = control->tx_tail + ONE_OF(4 * pick(40), odd_number());
			break;
		case 1:
			control->rx_taken = control->rx_count - odd_number();
			break;
		case 2:
			words[pick(sizeof(*control) / 4)] = odd_number();
			break;
		case 3 ... 5:
			/* What the kernel is about to read. */
			next = (control->tx_tail + 4 * pick(8)) % (socket->tx_size ?: 1);
			words[(socket->tx_offset + next) / 4] = odd_number() ^ pick(2) << 31;
			break;
		default:
			/* Anywhere, or the first messages of the last ring, by its second view. */
			next = one_in(2) ? pick(all) : all - RING_WORDS + pick(64);
			words[next % all] = odd_number();
		}
	}
}

void wait_briefly(struct socket *socket)
{
	struct pollfd files[] = {
		{ .fd = socket->fd, .events = POLLIN | POLLOUT | POLLPRI },
		{ .fd = FIRST_CONTEXT + pick(CONTEXTS), .events = POLLIN },
		{ .fd = FIRST_PIPE + pick(PIPES), .events = POLLIN | POLLOUT },
	};

	checked(poll(files, LENGTH_OF(files), 0));
	call(socket->fd, KXS_IOC_WAIT,
	     ARGS(kxs_wait_args, .what = pick(KXS_WAIT_INPUT + 1), .timeout_ms = one_in(10)));
}

/* An echo holds the right envelope, so it passes for a reply or a survey's answer. */
void use_some_pipe(struct socket *socket)
{
	int fd = FIRST_PIPE + pick(PIPES);
	size_t room = one_in(4) ? odd_number() % 5000 : BUFFER_SIZE, last;
	ssize_t len = checked(read(fd, some_memory(), room));

	if (len <= 0 || one_in(4))
		len = write_message(socket->type, &last);
	for (int count = ONE_OF(1, 1, 5); count; count--)
		checked(write(fd, some_memory(), one_in(30) ? pick(len) : len));
}
