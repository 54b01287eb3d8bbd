// SPDX-License-Identifier: GPL-2.0
/*
 * ipc:// between two kxs sockets. Their bridges make the connection, shake hands and end it, as
 * with any peer. Holding the two ends of it is what entitles two links to a pump for their data.
 */

#include <linux/net.h>
#include <net/af_unix.h>

#include "transport/pump.h"
#include "transport/user.h"

struct ipc_pair {
	struct kxs_pump pump;
	int switching;			/* directions that still wait for their bridges */
	bool parted;			/* under poll_lock */
};

/* The links whose other end has not been shown, by their AF_UNIX socket. */
static struct rb_root waiting;
static DEFINE_MUTEX(waiting_mutex);

static struct ipc_pair *pair_of(struct kxs_pump *pump)
{
	return container_of(pump, struct ipc_pair, pump);
}

static struct kxs_pump_end *end_of(struct kxs_pump *pump, const struct kxs_link *link)
{
	return &pump->ends[pump->ends[1].link == link];
}

void kxs_ipc_kick(struct kxs_link *link)
{
	struct kxs_pump *pump = kxs_user_link(link)->pump;

	if (unlikely(READ_ONCE(pair_of(pump)->switching)))
		kxs_pump_note_change(pump);
	kxs_pump_kick(pump, end_of(pump, link));
}

void kxs_ipc_confirm(struct kxs_link *link)
{
	struct kxs_pump *pump = kxs_user_link(link)->pump;

	if (pump)
		kxs_pump_confirm(pump, end_of(pump, link));
}

/* Nothing that the pump moves may overtake what went through the bridges. */
static bool bridges_are_empty(const struct kxs_link *from, const struct kxs_link *to)
{
	return !kxs_link_in_message(from) &&
	       (READ_ONCE(to->received) == from->taken || READ_ONCE(to->discards));
}

static void follow_end(struct kxs_pump *pump, struct kxs_pump_end *end)
{
	struct kxs_link *link = end->link;
	struct kxs_user_link *user = kxs_user_link(link);

	kxs_socket_lock(link->sock);
	if (user->route == KXS_ROUTE_SWITCHING &&
	    bridges_are_empty(link, kxs_pump_other(pump, end)->link)) {
		user->route = KXS_ROUTE_PUMP;
		end->open = true;
		WRITE_ONCE(pair_of(pump)->switching, pair_of(pump)->switching - 1);
		kxs_link_wake_for_note(link);
	}
	if (kxs_pump_follow_closing(pump, end) && !user->drained) {
		user->drained = true;
		kxs_link_wake(link);
	}
	kxs_socket_unlock(link->sock);
}

static void follow(struct kxs_pump *pump)
{
	if (pair_of(pump)->parted)
		return;
	follow_end(pump, &pump->ends[0]);
	follow_end(pump, &pump->ends[1]);
}

static bool switches(struct kxs_link *link)
{
	return !(kxs_user_link(link)->join_flags & KXS_JOIN_INPUT_ONLY);
}

static void attach(struct kxs_pump *pump, struct kxs_link *link, u32 buffer_bytes)
{
	kxs_socket_lock(link->sock);
	kxs_user_link(link)->pump = pump;
	if (switches(link))
		kxs_user_link(link)->route = KXS_ROUTE_SWITCHING;
	link->has_notes = switches(link);
	link->buffer_bytes = buffer_bytes;
	kxs_link_wake(link);
	kxs_socket_unlock(link->sock);
}

static int pair_up(struct kxs_link *link, struct kxs_link *other)
{
	/* Programs count on what the sockets' buffers would have held, which is charged already. */
	u32 buffer_bytes = min(link->ep->link_bytes, other->ep->link_bytes) / 2;
	struct ipc_pair *pair;

	/* Others' bridges would not pass each message on as one. */
	if (kxs_user_link(link)->protocol != kxs_user_link(other)->protocol ||
	    !kxs_socket_talks_to(link->sock, other->sock->type))
		return 0;
	pair = kxs_pool_alloc(link->sock->pool, KXS_MEMORY_CONNECTIONS, sizeof(*pair),
			      GFP_KERNEL | __GFP_ZERO);
	if (!pair)
		return -ENOMEM;
	kxs_pump_init(&pair->pump, link, other, follow);
	pair->switching = switches(link) + switches(other);
	attach(&pair->pump, link, buffer_bytes);
	attach(&pair->pump, other, buffer_bytes);
	return 0;
}

static struct kxs_user_link *waiter_at(const struct rb_node *node)
{
	return rb_entry(node, struct kxs_user_link, node);
}

static int compare_sock(const void *sk, const struct rb_node *node)
{
	const void *other = waiter_at(node)->sk;

	return (sk > other) - (sk < other);
}

static int compare_waiters(struct rb_node *a, const struct rb_node *b)
{
	return compare_sock(waiter_at(a)->sk, b);
}

static void stop_waiting(struct kxs_user_link *user)
{
	rb_erase(&user->node, &waiting);
	sock_put(user->sk);
	user->sk = NULL;
}

/* Only the socket is held, not its file, so its peer still sees it close. */
static int wait_for_other_end(struct kxs_user_link *user, struct sock *sk)
{
	user->sk = sk;
	if (rb_find_add(&user->node, &waiting, compare_waiters)) {
		user->sk = NULL;
		return -EBUSY;
	}
	sock_hold(sk);
	return 0;
}

static int mark_shown(struct kxs_link *link)
{
	struct kxs_user_link *user = kxs_user_link(link);
	int err = 0;

	kxs_socket_lock(link->sock);
	if (link->state > KXS_LINK_UP)
		err = -EPIPE;
	else if (user->shown || !link->reporting)
		err = user->shown ? -EALREADY : -EINVAL;
	else
		user->shown = true;
	kxs_socket_unlock(link->sock);
	return err;
}

static int show(struct kxs_link *link, struct sock *sk, const struct kxs_pipe_join_args *args)
{
	/* A stream socket's peer is set once, and held until its file is released. */
	const struct sock *peer = READ_ONCE(unix_sk(sk)->peer);
	struct kxs_user_link *user = kxs_user_link(link);
	struct rb_node *node;
	int err = peer ? mark_shown(link) : -ENOTCONN;

	if (err)
		return err;
	user->protocol = args->protocol;
	user->join_flags = args->flags;
	node = rb_find(peer, &waiting, compare_sock);
	if (!node)
		return wait_for_other_end(user, sk);
	stop_waiting(waiter_at(node));
	return pair_up(link, &waiter_at(node)->link);
}

int kxs_ipc_join(struct kxs_link *link, const struct kxs_pipe_join_args *args)
{
	int err;
	struct socket *socket = sockfd_lookup(args->fd, &err);

	if (!socket)
		return err;
	if (socket->sk->sk_family == AF_UNIX && socket->type == SOCK_STREAM) {
		mutex_lock(&waiting_mutex);
		err = show(link, socket->sk, args);
		mutex_unlock(&waiting_mutex);
	} else {
		err = -EPROTOTYPE;
	}
	sockfd_put(socket);
	return err;
}

static void detach(struct kxs_pump *pump, struct kxs_pump_end *end)
{
	struct kxs_user_link *user = kxs_user_link(end->link);

	kxs_socket_lock(end->link->sock);
	kxs_pump_confirm(pump, end);
	if (end->open)
		kxs_link_peer_closed(end->link);
	else
		user->route = KXS_ROUTE_BRIDGE;
	end->open = false;
	end->link->has_notes = false;
	end->link->note_due = false;
	if (end->pending.len)
		kxs_chunk_put(end->pending.chunk);
	end->pending.len = 0;
	user->drained = true;
	user->pump = NULL;
	kxs_link_wake(end->link);
	kxs_socket_unlock(end->link->sock);
}

static void foresee_closes(struct kxs_pump *pump)
{
	int i;

	for (i = 0; i < ARRAY_SIZE(pump->ends); i++) {
		struct kxs_link *link = pump->ends[i].link;

		kxs_socket_lock(link->sock);
		kxs_link_foresee_close(link);
		kxs_socket_unlock(link->sock);
	}
}

/* The bridge has seen the connection end. Its event needs the other side's last counts. */
void kxs_ipc_take_stock(struct kxs_link *link)
{
	struct kxs_user_link *user = kxs_user_link(link);

	if (!READ_ONCE(user->shown))
		return;
	mutex_lock(&waiting_mutex);
	if (user->pump) {
		foresee_closes(user->pump);
		kxs_socket_lock(link->sock);
		kxs_ipc_confirm(link);
		kxs_socket_unlock(link->sock);
	}
	mutex_unlock(&waiting_mutex);
}

/* The first link to go ends the pump, so that a stopped peer holds nothing of it. */
void kxs_ipc_leave(struct kxs_link *link)
{
	struct kxs_user_link *user = kxs_user_link(link);
	struct kxs_link *first, *second;
	struct kxs_pump *pump;

	if (!user->shown)
		return;
	mutex_lock(&waiting_mutex);
	if (user->sk)
		stop_waiting(user);
	pump = user->pump;
	if (pump) {
		foresee_closes(pump);
		spin_lock_bh(&pump->poll_lock);
		pair_of(pump)->parted = true;
		detach(pump, &pump->ends[0]);
		detach(pump, &pump->ends[1]);
		spin_unlock_bh(&pump->poll_lock);
	}
	mutex_unlock(&waiting_mutex);
	if (!pump)
		return;

	kxs_pump_stop(pump);
	first = pump->ends[0].link;
	second = pump->ends[1].link;
	kxs_pool_free(first->sock->pool, KXS_MEMORY_CONNECTIONS, pump, sizeof(struct ipc_pair));
	kxs_link_put(first);
	kxs_link_put(second);
}
