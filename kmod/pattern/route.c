// SPDX-License-Identifier: GPL-2.0
/* Routing by identity: the first part of a message names the peer, both ways. */

#include "pattern/patterns.h"

struct name {
	const u8 *bytes;
	u32 len;
};

static struct rb_root *routes_of(struct kxs_socket *sock)
{
	return &((struct kxs_router *)sock->state)->routes;
}

static struct kxs_route *route_of(struct kxs_pipe *pipe)
{
	return (struct kxs_route *)pipe->state;
}

static int compare_name(const void *key, const struct rb_node *node)
{
	const struct kxs_identity *other = &rb_entry(node, struct kxs_route, node)->name;
	const struct name *name = key;

	if (name->len != other->len)
		return name->len < other->len ? -1 : 1;
	return memcmp(name->bytes, other->bytes, other->len);
}

static bool route_less(struct rb_node *a, const struct rb_node *b)
{
	const struct kxs_identity *name = &rb_entry(a, struct kxs_route, node)->name;

	return compare_name(&(struct name){ name->bytes, name->len }, b) < 0;
}

static struct kxs_pipe *find(struct kxs_socket *sock, const u8 *bytes, u32 len)
{
	struct rb_node *node = rb_find(&(struct name){ bytes, len }, routes_of(sock), compare_name);

	return node ? rb_entry(node, struct kxs_route, node)->pipe : NULL;
}

/* Makes the peer's number, big-endian, its identity. */
void kxs_route_number(struct kxs_pipe *pipe, bool zero_first)
{
	__be32 number = cpu_to_be32(pipe->peer.id);

	pipe->identity.bytes[0] = 0;
	memcpy(pipe->identity.bytes + zero_first, &number, sizeof(number));
	pipe->identity.len = zero_first + sizeof(number);
}

struct kxs_pipe *kxs_route_holder(struct kxs_socket *sock, const struct kxs_identity *identity)
{
	return find(sock, identity->bytes, identity->len);
}

static void unlist(struct kxs_pipe *pipe)
{
	struct kxs_route *route = route_of(pipe);

	if (route->pipe)
		rb_erase(&route->node, routes_of(pipe->sock));
	route->pipe = NULL;
}

/* What was queued under the name is for nobody else. */
void kxs_route_forget(struct kxs_pipe *pipe)
{
	unlist(pipe);
	kxs_pipe_drop_output(pipe);
}

static void list(struct kxs_pipe *pipe)
{
	struct kxs_route *route = route_of(pipe);

	route->pipe = pipe;
	route->name = pipe->identity;
	rb_add(&route->node, routes_of(pipe->sock), route_less);
}

/* A connect that names its peer can be sent to at once. Any other holder is only lingering. */
void kxs_route_add(struct kxs_pipe *pipe)
{
	struct kxs_pipe *holder = kxs_route_holder(pipe->sock, &pipe->identity);

	if (holder)
		unlist(holder);
	if (pipe->identity.len)
		list(pipe);
}

enum kxs_cause kxs_route_up(struct kxs_pipe *pipe)
{
	struct kxs_pipe *holder = kxs_route_holder(pipe->sock, &pipe->identity);

	if (holder == pipe)
		return KXS_CAUSE_NONE;
	if (holder && kxs_pipe_has_peer(holder))
		return KXS_CAUSE_IDENTITY_IN_USE;
	kxs_route_forget(pipe);
	if (holder) {
		unlist(holder);
		/* A dropped peer is still being sent what it was owed. */
		if (!kxs_pipe_is_sending(holder))
			kxs_pipe_move_output(pipe, holder);
	}
	list(pipe);
	return KXS_CAUSE_NONE;
}

static struct kxs_pipe *addressee(struct kxs_socket *sock, const struct kxs_msg *msg)
{
	u32 len = kxs_part_len(kxs_part_header(msg->data));

	return len <= KXS_IDENTITY_MAX ? find(sock, msg->data + KXS_PART_HEADER, len) : NULL;
}

static int check_pipe(const struct kxs_pipe *pipe)
{
	if (!pipe || !kxs_pipe_takes_output(pipe))
		return -EHOSTUNREACH;
	return kxs_pipe_writable(pipe) ? 0 : -EAGAIN;
}

int kxs_route_check(struct kxs_socket *sock, const struct kxs_msg *msg)
{
	if (!msg)
		return kxs_balance_next(sock) ? 0 : -EAGAIN;
	return check_pipe(addressee(sock, msg));
}

int kxs_route_send(struct kxs_socket *sock, struct kxs_msg *msg)
{
	u32 header = kxs_part_header(msg->data);
	struct kxs_pipe *pipe = header & KXS_PART_MORE ? addressee(sock, msg) : NULL;
	int err = unlikely(sock->options.no_drop) && (header & KXS_PART_MORE) ?
		  check_pipe(pipe) : 0;

	if (err)
		return err;
	if (pipe) {
		/* With no envelope to add, sending a chain cannot fail after this. */
		msg->data += kxs_part_space(header);
		msg->len -= kxs_part_space(header);
		if (msg->chain)
			kxs_queue_consume(msg->chain, kxs_part_space(header));
	}
	return kxs_send_or_drop(sock, pipe, NULL, 0, msg);
}

int kxs_route_peek(struct kxs_socket *sock, struct kxs_delivery *delivery)
{
	delivery->named = true;
	return kxs_fair_peek(sock, delivery);
}
