// SPDX-License-Identifier: MIT
#include <limits.h>
#include <poll.h>
#include <rdma/rdma_cma.h>
#include <stdlib.h>

#include "check.h"
#include "guest.h"
#include "relay.h"
#include "selftests/wire/peer/peer.h"
#include "sockets.h"

enum outcome { IDLE, PASSED, ENDED };

/* The last DATA before a cut arrives only up to a random byte. */
static enum outcome pass_record(struct relay *relay, struct peer *from, struct peer *to, bool last)
{
	const int head = sizeof(struct record_head);
	struct record record;
	int len = link_try_receive(from, &record, 0);

	if (len < 0)
		return len == LINK_ENDED ? ENDED : IDLE;
	record.head.buffer_size = PEER_BUFFER_SIZE;
	if (last && record.head.type == DATA)
		len = head + random() % ((len - head) / 4 + 1) * 4;
	return relay->swallows || link_send(to, &record, len) ? PASSED : ENDED;
}

/* Returns true if it used up its steps. */
static bool pass_records(struct relay *relay, struct peer *ends[2], unsigned int steps)
{
	struct pollfd items[] = {
		{ .fd = ends[0]->id->recv_cq_channel->fd, .events = POLLIN },
		{ .fd = ends[1]->id->recv_cq_channel->fd, .events = POLLIN },
	};

	for (unsigned int turn = 0, idle = 0; steps && !relay->down; turn ^= 1) {
		enum outcome outcome = pass_record(relay, ends[turn], ends[!turn], steps == 1);

		if (outcome == ENDED)
			return false;
		steps -= outcome == PASSED;
		idle = outcome == IDLE ? idle + 1 : 0;
		if (idle >= 2)
			poll(items, 2, 10);
	}
	return !steps;
}

static struct offer with_short_buffers(const struct peer *peer)
{
	struct offer offer = peer->heard.offer;

	offer.buffer_size = PEER_BUFFER_SIZE;
	return offer;
}

static void serve(struct relay *relay, struct peer *dialler, unsigned int steps)
{
	struct offer offer = with_short_buffers(dialler);
	struct peer *listener = NULL;
	bool cut = false;

	if (!steps || relay->down) {
		link_reject(dialler, NULL, 0);
	} else if (!link_dial(&listener, relay->target, &offer, sizeof(offer))) {
		link_reject(dialler, &listener->heard, sizeof(listener->heard.refusal));
	} else if (steps == 1) {
		link_reject(dialler, NULL, 0);
	} else {
		offer = with_short_buffers(listener);
		cut = link_try_accept(dialler, &offer, ACCEPT_LEN) &&
		      pass_records(relay, (struct peer *[]){ dialler, listener }, steps - 2);
	}
	link_close(dialler);
	/* Often only the dialler notices a cut. */
	if (cut && steps >= HANDSHAKE_STEPS - 2 && random() % 2) {
		struct peer *older = relay->forgotten;

		relay->forgotten = listener;
		listener = older;
	}
	if (listener)
		link_close(listener);
	relay->cuts += cut || steps < 2;
}

static void *run(void *argument)
{
	struct relay *relay = argument;
	struct pollfd requests = { .fd = relay->listener->channel->fd, .events = POLLIN };

	link_buffers = MAX_CREDITS;
	for (unsigned int nth = 0; poll(&requests, 1, -1) == 1; nth++) {
		relay->busy = true;
		serve(relay, link_await_request(relay->listener),
		      relay->plan ? relay->plan(nth) : UINT_MAX);
		relay->busy = false;
	}
	return NULL;
}

struct relay *relay_start(int target, unsigned int (*plan)(unsigned int nth))
{
	struct relay *relay = calloc(1, sizeof(*relay));
	int port = fresh_port();

	CHECK(relay);
	relay->endpoint = rdma_endpoint(NULL, port);
	relay->target = target;
	relay->plan = plan;
	relay->listener = link_listen(port);
	start_thread(run, relay);
	return relay;
}

void relay_cut(struct relay *relay)
{
	relay->down = true;
	EVENTUALLY(!relay->busy);
}

void relay_mend(struct relay *relay)
{
	relay->swallows = false;
	relay->down = false;
}
