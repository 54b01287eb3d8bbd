// SPDX-License-Identifier: GPL-2.0
/* REQ and REP, which take turns, and XREQ and XREP, which leave envelopes to the program. */

#include <linux/random.h>

#include "pattern/patterns.h"

#define ASKERS		(BIT(KXS_REQ) | BIT(KXS_XREQ))
#define ANSWERERS	(BIT(KXS_REP) | BIT(KXS_XREP))

/* What goes in front of a request: under KXS_REQ_CORRELATE all of it, else only the delimiter. */
struct envelope {
	__le32 header;
	__le32 number;
	__le32 delimiter;
};

struct requester {
	bool awaiting;
	u32 asked;		/* the origin of the pipe that took the request */
	int lost;		/* why no reply can be expected, or 0 */
	struct envelope envelope;
	u32 envelope_len;	/* how much of its end the request had */
};

static struct requester *requester_of(struct kxs_socket *sock)
{
	return (struct requester *)sock->state;
}

static int req_init(struct kxs_socket *sock)
{
	requester_of(sock)->envelope = (struct envelope){
		.header = cpu_to_le32(sizeof(__le32) | KXS_PART_MORE),
		.number = cpu_to_le32(get_random_u32()),
		.delimiter = cpu_to_le32(KXS_PART_MORE),
	};
	return 0;
}

static const u8 *end_of(const struct envelope *envelope, u32 len)
{
	return (const u8 *)(envelope + 1) - len;
}

static bool must_await_reply(struct kxs_socket *sock)
{
	return requester_of(sock)->awaiting && !sock->options.req_relaxed;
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
	return must_await_reply(sock) ? -KXS_EFSM : !!kxs_balance_next(sock);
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

static void req_moved(struct kxs_pipe *to, struct kxs_pipe *from)
{
	struct requester *req = requester_of(to->sock);

	if (req->asked != from->origin)
		return;
	req->asked = to->origin;
	discard_stale(to);
}

static int req_send(struct kxs_socket *sock, struct kxs_msg *msg)
{
	struct kxs_pipe *pipe = kxs_balance_next(sock);
	struct requester *req = requester_of(sock);
	u32 len = sock->options.req_correlate ? sizeof(req->envelope) : KXS_PART_HEADER;
	struct envelope envelope = req->envelope;
	int err;

	if (must_await_reply(sock))
		return -KXS_EFSM;
	if (!pipe)
		return -EAGAIN;
	le32_add_cpu(&envelope.number, 1);
	err = kxs_balance_send_in(pipe, end_of(&envelope, len), len, msg);
	if (err)
		return err;
	*req = (struct requester){
		.awaiting = true, .asked = pipe->origin, .envelope = envelope, .envelope_len = len,
	};
	if (unlikely(pipe->rx_messages || pipe->earlier))
		discard_stale(pipe);
	return 0;
}

static bool is_reply(const struct requester *req, struct kxs_pipe *pipe)
{
	const u8 *data;
	size_t len;

	if (pipe->origin != req->asked)
		return false;
	if (likely(req->envelope_len == KXS_PART_HEADER))
		return kxs_part_header(pipe->rx.first->head) == KXS_PART_MORE;
	data = kxs_pipe_peek(pipe, sizeof(req->envelope), &len);
	return len == sizeof(req->envelope) && !memcmp(data, &req->envelope, len);
}

static int req_peek(struct kxs_socket *sock, struct kxs_delivery *delivery)
{
	struct requester *req = requester_of(sock);

	if (!req->awaiting)
		return -KXS_EFSM;
	while (kxs_fair_look(sock, delivery)) {
		struct kxs_pipe *pipe = delivery->pipe;

		if (is_reply(req, pipe)) {
			delivery->skip = req->envelope_len;
			return 0;
		}
		kxs_pipe_discard(pipe);
	}
	if (kxs_fair_next(sock))
		return -EAGAIN;
	if ((req->lost == -ECONNREFUSED && !sock->options.zeromq) ||
	    (req->lost && sock->options.req_reset))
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
	.flags		= KXS_PATTERN_TAKES_TURNS | KXS_PATTERN_ENVELOPES | KXS_PATTERN_BALANCES,
	.socket_size	= sizeof(struct requester),
	.init		= req_init,
	.down		= req_down,
	.remove		= req_remove,
	.moved		= req_moved,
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
	.flags		= KXS_PATTERN_RINGS | KXS_PATTERN_ENVELOPES | KXS_PATTERN_RAW |
			  KXS_PATTERN_BALANCES,
	.room		= kxs_balance_room,
	.send		= kxs_balance_send,
	.sole_pipe	= kxs_balance_sole_pipe,
	.peek		= kxs_fair_peek,
};

static enum kxs_cause xrep_up(struct kxs_pipe *pipe)
{
	struct kxs_route *route = (struct kxs_route *)pipe->state;
	bool generated = !pipe->identity.len;
	enum kxs_cause cause;

	if (generated && route->pipe && route->generated)
		pipe->identity = route->name;
	else if (generated)
		kxs_route_number(pipe, true);
	cause = kxs_route_up(pipe);
	if (!cause)
		route->generated = generated;
	return cause;
}

static void xrep_down(struct kxs_pipe *pipe)
{
	const struct kxs_route *route = (struct kxs_route *)pipe->state;

	/* A peer that named itself may come back. ZeroMQ expects that of any that was dialled. */
	if (route->generated && !(pipe->dialled && pipe->sock->options.zeromq))
		kxs_route_forget(pipe);
}

const struct kxs_pattern kxs_xrep_pattern = {
	.type		= KXS_XREP,
	.peers		= ASKERS | BIT(KXS_XREP),
	.flags		= KXS_PATTERN_RINGS | KXS_PATTERN_ENVELOPES | KXS_PATTERN_RAW |
			  KXS_PATTERN_DROPS,
	.socket_size	= sizeof(struct kxs_router),
	.pipe_size	= sizeof(struct kxs_route),
	.add		= kxs_route_add,
	.up		= xrep_up,
	.down		= xrep_down,
	.remove		= kxs_route_forget,
	.holder		= kxs_route_holder,
	.room		= kxs_dropping_room,
	.check		= kxs_route_check,
	.send		= kxs_route_send,
	.peek		= kxs_route_peek,
};
