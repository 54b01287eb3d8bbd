// SPDX-License-Identifier: MIT
/* A publisher's multicast endpoint: one pipe, which stands for all who listen. */
#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "lib/base/part.h"
#include "multicast.h"
#include "pipe.h"

/* Time for receivers to miss the last packets, which heartbeats reveal, and to ask twice. */
#define REPAIR_MS 1000

/* It lives as long as its pipe, which may linger beyond the endpoint. */
struct sender {
	struct multicast multicast;
	struct task task;
	struct watch pipe;
	struct timer resume;
	struct encoder encoder;
	int repair_ms;
	int64_t repairs_until;
	size_t packet_len;	/* 0: none waits */
	uint8_t packet[MULTICAST_MTU];
};

struct sender_endpoint {
	struct endpoint endpoint;
	struct sender *unstarted;
};

static void end_sender(struct sender *sender, struct ending why)
{
	pipe_end(&sender->multicast.bridge->loop, &sender->pipe, why);
	multicast_close(&sender->multicast);
	timer_stop(&sender->resume);
	task_remove(&sender->task);
	free(sender);
}

static void close_sender(struct task *task)
{
	end_sender(container_of(task, struct sender, task), ending_closed);
}

/* Where the first message starts among @parts; @len if none does. */
static size_t first_message(const struct encoder *encoder, const uint8_t *parts, size_t len)
{
	size_t at = padded(encoder->body_left);
	bool more = encoder->more;

	while (more && at < len) {
		uint32_t header = kxs_part_header(parts + at);

		more = header & KXS_PART_MORE;
		at += KXS_PART_SPACE(header & KXS_PART_LEN);
	}
	return MIN(at, len);
}

static void fill_packet(struct sender *sender, const uint8_t *parts, size_t len)
{
	size_t old = first_message(&sender->encoder, parts, len);
	uint8_t *frames = sender->packet + PACKET_HEADER;
	size_t used = crossroads_framing.encode(&sender->encoder, parts, old, frames);
	uint16_t offset = htobe16(old < len ? used : PACKET_NO_START);

	memcpy(sender->packet, &offset, sizeof(offset));
	used += crossroads_framing.encode(&sender->encoder, parts + old, len - old, frames + used);
	sender->packet_len = PACKET_HEADER + used;
}

/* Returns 0 once the pipe has more to say, ms to rest before the next call, or -1 at the end. */
static int send_some(struct sender *sender)
{
	const struct multicast *multicast = &sender->multicast;
	size_t room = multicast->plugin->packet_max(multicast->channel) - PACKET_HEADER;
	size_t chunk = (room - (FRAMING_ENCODED_MAX(room) - room)) & ~3U;
	int rest_ms = 0;

	for (int i = 0; i < LOOP_BATCH && !rest_ms; i++) {
		if (!sender->packet_len) {
			ssize_t len = read(sender->pipe.fd, multicast->bridge->input, chunk);

			if (len < 0)
				return errno == EAGAIN ? 0 : -1;
			if (!len)
				return MAX(sender->repairs_until - monotonic_ms(), 0) ?: -1;
			fill_packet(sender, multicast->bridge->input, len);
		}
		rest_ms = multicast->plugin->send(multicast->channel, sender->packet,
						  sender->packet_len);
		if (!rest_ms)
			sender->packet_len = 0;
		sender->repairs_until = monotonic_ms() + sender->repair_ms;
	}
	return rest_ms;
}

static void transmit(struct sender *sender)
{
	struct loop *loop = &sender->multicast.bridge->loop;
	int rest_ms = send_some(sender), error;

	if (rest_ms < 0) {
		end_sender(sender, ending_closed);
		return;
	}
	if (rest_ms)
		timer_start(loop, &sender->resume, rest_ms);
	error = watch_set(loop, &sender->pipe, rest_ms ? EPOLLHUP : EPOLLHUP | EPOLLIN) ?:
		multicast_await(&sender->multicast);
	if (error)
		end_sender(sender, ending_from_errno(error));
}

static void pipe_ready(struct watch *pipe, uint32_t events)
{
	struct sender *sender = container_of(pipe, struct sender, pipe);

	if (events & (EPOLLHUP | EPOLLERR))
		end_sender(sender, ending_closed);
	else
		transmit(sender);
}

static void resume(struct timer *timer)
{
	transmit(container_of(timer, struct sender, resume));
}

static void serve_receivers(struct multicast *multicast)
{
	struct packet none;

	multicast->plugin->receive(multicast->channel, &none);
	multicast_await(multicast);
}

static struct sender_endpoint *to_sender_endpoint(struct endpoint *endpoint)
{
	return container_of(endpoint, struct sender_endpoint, endpoint);
}

static int sender_start(struct endpoint *endpoint)
{
	struct sender *sender = to_sender_endpoint(endpoint)->unstarted;
	struct loop *loop = &endpoint->bridge->loop;
	int error = pipe_open_anonymous(endpoint, &sender->pipe, EPOLLIN) ?:
		    multicast_await(&sender->multicast);

	if (error)
		return error;
	to_sender_endpoint(endpoint)->unstarted = NULL;
	task_add(loop, &sender->task, close_sender);
	return 0;
}

static void sender_free(struct endpoint *endpoint)
{
	struct sender_endpoint *owner = to_sender_endpoint(endpoint);

	if (owner->unstarted)
		end_sender(owner->unstarted, ending_closed);
	free(owner);
}

static const struct endpoint_ops sender_ops = {
	.start = sender_start,
	.free = sender_free,
};

struct endpoint *multicast_sender_new(const struct multicast *opened, int recovery_ms)
{
	struct sender_endpoint *owner = calloc(1, sizeof(*owner));
	struct sender *sender = calloc(1, sizeof(*sender));

	if (!owner || !sender) {
		free(owner);
		free(sender);
		return NULL;
	}
	multicast_init(&sender->multicast, opened, serve_receivers);
	list_init(&sender->task.link);
	timer_init(&sender->resume, resume);
	sender->pipe = (struct watch){ .fd = -1, .ready = pipe_ready };
	sender->repair_ms = MIN(recovery_ms, REPAIR_MS);

	owner->endpoint = (struct endpoint){ .ops = &sender_ops, .bridge = opened->bridge };
	owner->unstarted = sender;
	return &owner->endpoint;
}
