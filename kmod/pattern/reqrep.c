// SPDX-License-Identifier: GPL-2.0
/* REQ and REP, which take turns, and XREQ and XREP, which leave envelopes to the program. */

#include "pattern/patterns.h"

#define ASKERS		(BIT(KXS_REQ) | BIT(KXS_XREQ))
#define ANSWERERS	(BIT(KXS_REP) | BIT(KXS_XREP))

/* The end of a request's envelope: an empty part, with more to follow. */
static const u8 delimiter[KXS_PART_HEADER] __aligned(4) = { 0, 0, 0, KXS_PART_MORE >> 24 };

struct requester {
	bool awaiting;
	u32 asked;		/* the origin of the pipe that took the request */
	int lost;		/* why no reply can be expected, or 0 */
};

static struct requester *requester_of(struct kxs_socket *sock)
{
	return (struct requester *)sock->state;
}

static void lose_request(struct kxs_pipe *pipe, int error)
{
	struct requester *req = requester_of(pipe->sock);

	if (!req->awaiting || req->asked != pipe->origin)
		return;
	req->lost = error;
	pipe->sock->wake |= EPOLLIN;
}

static void req_down(struct kxs_pipe *pipe)
{
	/* A request that is still queued goes to the next connection. */
	if (!pipe->tx_messages)
		lose_request(pipe, -ECONNRESET);
}

static void req_remove(struct kxs_pipe *pipe)
{
	lose_request(pipe, pipe->refused ? -ECONNREFUSED : -ECONNRESET);
}

static int req_room(struct kxs_socket *sock, int enough)
{
	return requester_of(sock)->awaiting ? -KXS_EFSM : !!kxs_balance_next(sock);
}

/* Nothing that came before the request is its reply. Other peers' input, peek() passes over. */
static void discard_stale(struct kxs_pipe *pipe)
{
	struct kxs_pipe *later;

	while (pipe->earlier)
		pipe = pipe->earlier;
	for (; pipe; pipe = later) {
		later = pipe->later;
		kxs_pipe_discard_all(pipe);
	}
}

static int req_send(struct kxs_socket *sock, struct kxs_msg *msg)
{
	struct kxs_pipe *pipe = kxs_balance_next(sock);
	struct requester *req = requester_of(sock);
	int err;

	if (req->awaiting)
		return -KXS_EFSM;
	if (!pipe)
		return -EAGAIN;
	err = kxs_balance_send_in(pipe, delimiter, sizeof(delimiter), msg);
	if (err)
		return err;
	*req = (struct requester){ .awaiting = true, .asked = pipe->origin };
	if (unlikely(pipe->rx_messages || pipe->earlier))
		discard_stale(pipe);
	return 0;
}

static int req_peek(struct kxs_socket *sock, struct kxs_delivery *delivery)
{
	struct requester *req = requester_of(sock);

	if (!req->awaiting)
		return -KXS_EFSM;
	while (kxs_fair_look(sock, delivery)) {
		struct kxs_pipe *pipe = delivery->pipe;

		if (pipe->origin == req->asked &&
		    kxs_part_header(pipe->rx.first->head) == KXS_PART_MORE) {
			delivery->skip = sizeof(delimiter);
			return 0;
		}
		kxs_pipe_discard(pipe);
	}
	if (kxs_fair_next(sock))
		return -EAGAIN;
	if (req->lost == -ECONNREFUSED || (req->lost && sock->options.req_reset))
		return req->lost;
	return -EAGAIN;
}

static void req_take(struct kxs_socket *sock, const struct kxs_delivery *delivery)
{
	requester_of(sock)->awaiting = false;
}

const struct kxs_pattern kxs_req_pattern = {
	.type		= KXS_REQ,
	.peers		= ANSWERERS,
	.flags		= KXS_PATTERN_TAKES_TURNS | KXS_PATTERN_ENVELOPES,
	.socket_size	= sizeof(struct requester),
	.down		= req_down,
	.remove		= req_remove,
	.room		= req_room,
	.send		= req_send,
	.peek		= req_peek,
	.take		= req_take,
};

static bool is_delimiter(u32 header, u32 next_header)
{
	return header == KXS_PART_MORE;
}

static int rep_peek(struct kxs_socket *sock, struct kxs_delivery *delivery)
{
	return kxs_replier_peek(sock, delivery, is_delimiter);
}

const struct kxs_pattern kxs_rep_pattern = {
	.type		= KXS_REP,
	.peers		= ASKERS,
	.flags		= KXS_PATTERN_TAKES_TURNS | KXS_PATTERN_ENVELOPES | KXS_PATTERN_DROPS,
	.socket_size	= sizeof(struct kxs_replier),
	.init		= kxs_replier_init,
	.destroy	= kxs_replier_destroy,
	.down		= kxs_replier_down,
	.room		= kxs_replier_room,
	.send		= kxs_replier_send,
	.peek		= rep_peek,
	.take		= kxs_replier_take,
};

/* Each raw type also talks to itself: libxs checks nothing, and programs rely on it. */
const struct kxs_pattern kxs_xreq_pattern = {
	.type		= KXS_XREQ,
	.peers		= ANSWERERS | BIT(KXS_XREQ),
	.flags		= KXS_PATTERN_RINGS | KXS_PATTERN_ENVELOPES | KXS_PATTERN_RAW,
	.room		= kxs_balance_room,
	.send		= kxs_balance_send,
	.sole_pipe	= kxs_balance_sole_pipe,
	.peek		= kxs_fair_peek,
};

static enum kxs_cause xrep_up(struct kxs_pipe *pipe)
{
	if (!pipe->identity.len)
		kxs_route_number(pipe, true);
	return kxs_route_up(pipe);
}

static void xrep_down(struct kxs_pipe *pipe)
{
	/* A peer that named itself may come back, and a connect keeps its queue. */
	if (!pipe->identity.bytes[0])
		kxs_route_forget(pipe);
}

const struct kxs_pattern kxs_xrep_pattern = {
	.type		= KXS_XREP,
	.peers		= ASKERS | BIT(KXS_XREP),
	.flags		= KXS_PATTERN_RINGS | KXS_PATTERN_ENVELOPES | KXS_PATTERN_RAW |
			  KXS_PATTERN_DROPS,
	.socket_size	= sizeof(struct kxs_router),
	.pipe_size	= sizeof(struct kxs_route),
	.up		= xrep_up,
	.down		= xrep_down,
	.remove		= kxs_route_forget,
	.holder		= kxs_route_holder,
	.room		= kxs_dropping_room,
	.send		= kxs_route_send,
	.peek		= kxs_route_peek,
};
