// SPDX-License-Identifier: MIT
/* zmq_proxy(): whole messages both ways, with a copy to a third socket, until told to stop. */

#include <string.h>

#include "front.h"

/* Messages from one side before the other has its turn. */
#define BATCH 1000

enum { FRONT, BACK, CONTROL };

struct side {
	void *socket;
	/* In the order of the reply to STATISTICS. */
	struct {
		uint64_t messages_in, bytes_in, messages_out, bytes_out;
	} counts;
};

struct proxy {
	struct side sides[2];
	void *capture, *control;
	bool paused, terminated;
	struct kxs_msg part;
};

static int pass_part(struct proxy *proxy, void *to)
{
	struct kxs_msg *part = &proxy->part;
	int flags = part->more ? KXS_SNDMORE : 0;

	if (proxy->capture && kxs_send_shared(proxy->capture, part, flags) < 0)
		return -1;
	/* A large part may be lent, and its owner should not have to wait for the next. */
	if (kxs_msg_size(part) < KXS_ZERO_COPY_MIN)
		return kxs_send_shared(to, part, flags);
	if (kxs_send_msg(to, part, flags) < 0)
		return -1;
	part->more = flags != 0;
	return 0;
}

static int forward(struct proxy *proxy, struct side *from, struct side *to)
{
	struct kxs_msg *part = &proxy->part;

	for (int i = 0; i < BATCH; i += !part->more) {
		int len = kxs_recv_msg(from->socket, part, KXS_DONTWAIT);

		if (len < 0)
			return errno == EAGAIN || errno == KXS_ERRNO_FSM ? 0 : -1;
		if (pass_part(proxy, to->socket) < 0)
			return -1;
		from->counts.bytes_in += len;
		to->counts.bytes_out += len;
		from->counts.messages_in += !part->more;
		to->counts.messages_out += !part->more;
	}
	return 0;
}

static int send_statistics(const struct proxy *proxy)
{
	uint64_t counts[8];

	memcpy(mempcpy(counts, &proxy->sides[FRONT].counts, sizeof(counts) / 2),
	       &proxy->sides[BACK].counts, sizeof(counts) / 2);
	for (size_t i = 0; i < LENGTH_OF(counts); i++)
		if (kxs_send(proxy->control, &counts[i], sizeof(counts[i]),
			     i + 1 < LENGTH_OF(counts) ? KXS_SNDMORE : 0) < 0)
			return -1;
	return 0;
}

static int obey(struct proxy *proxy)
{
	char command[16] = "";
	int len = kxs_recv(proxy->control, command, sizeof(command) - 1, 0);

	if (len < 0)
		return -1;
	if (!strcmp(command, "STATISTICS"))
		return send_statistics(proxy);
	if (!strcmp(command, "PAUSE"))
		proxy->paused = true;
	else if (!strcmp(command, "RESUME"))
		proxy->paused = false;
	else if (!strcmp(command, "TERMINATE"))
		proxy->terminated = true;
	else
		return kxs_fail_because(EINVAL,
					"A proxy knows PAUSE, RESUME, TERMINATE and STATISTICS");
	return 0;
}

static bool may_forward(const struct proxy *proxy, const struct kxs_poll_item *items, int from)
{
	const struct kxs_socket *to = proxy->sides[!from].socket;

	if (proxy->paused || !(items[from].revents & KXS_POLLIN))
		return false;
	/* A lone REP can send only once it has read. One that never can must fail, not stall. */
	return (items[!from].revents & KXS_POLLOUT) || to == proxy->sides[from].socket ||
	       !(to->abilities & KXS_CAN_SEND);
}

/* Looks at both sides. If neither can move, it waits for what they lack. */
static int look(const struct proxy *proxy, struct kxs_poll_item *items)
{
	int count = proxy->control ? 3 : 2;

	items[FRONT].events = KXS_POLLIN | KXS_POLLOUT;
	items[BACK].events = KXS_POLLIN | KXS_POLLOUT;
	if (kxs_poll(items, count, 0) < 0)
		return -1;
	if (may_forward(proxy, items, FRONT) || may_forward(proxy, items, BACK) ||
	    items[CONTROL].revents)
		return 0;
	for (int side = FRONT; side <= BACK; side++)
		items[side].events = proxy->paused ? 0 : ~items[side].revents &
			(KXS_POLLIN | (items[!side].revents & KXS_POLLIN ? KXS_POLLOUT : 0));
	return kxs_poll(items, count, -1) < 0 ? -1 : 1;
}

static int run(struct proxy *proxy)
{
	struct side *sides = proxy->sides;
	int directions = sides[FRONT].socket == sides[BACK].socket ? 1 : 2;
	struct kxs_poll_item items[] = {
		[FRONT] = { .socket = sides[FRONT].socket },
		[BACK] = { .socket = sides[BACK].socket },
		[CONTROL] = { .socket = proxy->control, .events = KXS_POLLIN },
	};

	while (!proxy->terminated) {
		int waited = look(proxy, items);

		if (waited < 0 || (items[CONTROL].revents && obey(proxy)))
			return -1;
		for (int from = 0; from < directions && !waited && !proxy->terminated; from++)
			if (may_forward(proxy, items, from) &&
			    forward(proxy, &sides[from], &sides[!from]))
				return -1;
	}
	return 0;
}

int zmq_proxy_steerable(void *front, void *back, void *capture, void *control)
{
	struct proxy proxy = {
		.sides = { { .socket = front }, { .socket = back } },
		.capture = capture,
		.control = control,
	};
	int result;

	if (!front || !back)
		return kxs_fail(EFAULT);
	kxs_msg_init(&proxy.part);
	result = run(&proxy);
	kxs_msg_close(&proxy.part);
	return result;
}

int zmq_proxy(void *front, void *back, void *capture)
{
	return zmq_proxy_steerable(front, back, capture, NULL);
}

int zmq_device(int kind UNUSED, void *front, void *back)
{
	return zmq_proxy_steerable(front, back, NULL, NULL);
}
