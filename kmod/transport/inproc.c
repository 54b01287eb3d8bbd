// SPDX-License-Identifier: GPL-2.0
/* inproc://: names within a context, and a pump between the two links of a connection. */

#include <linux/slab.h>

#include "core/context.h"
#include "transport/pump.h"
#include "transport/transports.h"

/* Only a connect that is refused, or whose socket is busy binding too, takes this long. */
#define JOIN_TIMEOUT	(HZ / 2)

struct inproc_name {
	struct rb_node node;
	struct kxs_endpoint *ep;
};

enum { DIALLER, LISTENER };

struct inproc_pair {
	struct kxs_pump pump;
	refcount_t users;
	struct kxs_identity identities[2];
};

struct inproc_link {
	struct kxs_link link;
	struct inproc_pair *pair;
};

static struct inproc_link *to_inproc(struct kxs_link *link)
{
	return container_of(link, struct inproc_link, link);
}

static struct kxs_pump_end *end_of(struct inproc_pair *pair, const struct kxs_link *link)
{
	return &pair->pump.ends[link->incoming ? LISTENER : DIALLER];
}

static void inproc_kick(struct kxs_link *link)
{
	/* Pairs with request(), which does not hold the dialler's lock. */
	struct inproc_pair *pair = smp_load_acquire(&to_inproc(link)->pair);

	if (pair)
		kxs_pump_kick(&pair->pump, end_of(pair, link));
}

/* A span may be on its way, so the poller answers. */
static void inproc_inquire(struct kxs_link *link)
{
	kxs_pump_note_change(&to_inproc(link)->pair->pump);
	kxs_link_wake(link);
}

/* The end's state; and if it is over, in @reason what to tell the other. */
static enum kxs_link_state look_at(struct kxs_pump *pump, int side, struct kxs_reason *reason)
{
	struct kxs_link *link = pump->ends[side].link;
	enum kxs_link_state state;

	kxs_socket_lock(link->sock);
	if (kxs_pump_follow_closing(pump, &pump->ends[side]))
		kxs_link_reject(link, KXS_CAUSE_CLOSED);
	state = link->state;
	if (state > KXS_LINK_UP) {
		*reason = kxs_link_close_reason(link);
		reason->flags = KXS_REASON_REMOTE;
	}
	kxs_socket_unlock(link->sock);
	return state;
}

static bool bring_up(struct inproc_pair *pair, int side)
{
	struct kxs_link *link = pair->pump.ends[side].link;
	bool up;

	kxs_socket_lock(link->sock);
	kxs_link_up(link, &pair->identities[!side], NULL);
	up = link->state == KXS_LINK_UP;
	kxs_socket_unlock(link->sock);
	return up;
}

static void hang_up(struct kxs_pump *pump, int side, const struct kxs_reason *reason)
{
	struct kxs_link *link = pump->ends[side].link;

	kxs_socket_lock(link->sock);
	kxs_pump_confirm(pump, &pump->ends[side]);
	/* An end that is over already keeps its own reason. */
	if (link->state <= KXS_LINK_UP)
		kxs_link_leave(link, reason);
	kxs_link_end(link, reason);
	kxs_socket_unlock(link->sock);
}

static void follow_states(struct kxs_pump *pump)
{
	struct inproc_pair *pair = container_of(pump, struct inproc_pair, pump);
	enum kxs_link_state dialling, listening;
	struct kxs_reason reason;

	dialling = look_at(pump, DIALLER, &reason);
	listening = look_at(pump, LISTENER, &reason);
	if (dialling > KXS_LINK_UP || listening > KXS_LINK_UP) {
		hang_up(pump, DIALLER, &reason);
		hang_up(pump, LISTENER, &reason);
	} else if (listening == KXS_LINK_ADMITTED && bring_up(pair, LISTENER)) {
		bring_up(pair, DIALLER);
	}
}

static int compare_text(const void *text, const struct rb_node *node)
{
	return strcmp(text, rb_entry(node, struct inproc_name, node)->ep->text);
}

static int compare_names(struct rb_node *a, const struct rb_node *b)
{
	return compare_text(rb_entry(a, struct inproc_name, node)->ep->text, b);
}

static bool name_less(struct rb_node *a, const struct rb_node *b)
{
	return compare_names(a, b) < 0;
}

/* A connect is listed by its name for as long as it lasts, so that a later bind finds it. */
static int inproc_open(struct kxs_endpoint *ep, const struct kxs_endpoint_args *args,
		       enum kxs_cause *cause)
{
	struct inproc_name *name = kzalloc(sizeof(*name), GFP_KERNEL_ACCOUNT);
	struct kxs_context *context = ep->sock->context;

	if (!name)
		return -ENOMEM;
	name->ep = ep;
	ep->priv = name;
	ep->id = KXS_INPROC_ID_BASE + ep->sock->serial_ids++ % KXS_INPROC_ID_BASE;
	if (ep->bound)
		return 0;
	mutex_lock(&context->mutex);
	rb_add(&name->node, &context->inproc_connects, name_less);
	mutex_unlock(&context->mutex);
	return 0;
}

static void unlist(struct kxs_endpoint *ep, struct rb_root *names)
{
	struct kxs_context *context = ep->sock->context;
	struct inproc_name *name = ep->priv;

	mutex_lock(&context->mutex);
	rb_erase(&name->node, names);
	mutex_unlock(&context->mutex);
}

static void inproc_release(struct kxs_endpoint *ep)
{
	if (ep->priv && !ep->bound)
		unlist(ep, &ep->sock->context->inproc_connects);
	kfree(ep->priv);
}

static int inproc_listen(struct kxs_endpoint *ep, enum kxs_cause *cause)
{
	struct kxs_context *context = ep->sock->context;
	struct inproc_name *name = ep->priv;
	bool taken;

	mutex_lock(&context->mutex);
	taken = rb_find_add(&name->node, &context->inproc_binds, compare_names);
	mutex_unlock(&context->mutex);
	return taken ? -EADDRINUSE : 0;
}

/* The connects that came first need wait no longer. */
static void inproc_listening(struct kxs_endpoint *listener)
{
	struct kxs_socket *sock = listener->sock;
	struct kxs_context *context = sock->context;
	struct rb_node *node;
	u32 waiting = 0;

	mutex_lock(&context->mutex);
	rb_for_each(node, listener->text, &context->inproc_connects, compare_text) {
		struct kxs_endpoint *ep = rb_entry(node, struct inproc_name, node)->ep;

		kxs_socket_lock(ep->sock);
		waiting += ep->state == KXS_ENDPOINT_WAITING && !ep->finished && ep->sock != sock;
		kxs_endpoint_retry_now(ep);
		kxs_socket_unlock(ep->sock);
		cond_resched();
	}
	mutex_unlock(&context->mutex);
	/* ZeroMQ's programs count on those connections being there when the bind returns. */
	if (READ_ONCE(sock->options.zeromq))
		wait_event_interruptible_timeout(sock->wait, READ_ONCE(listener->joined) >= waiting,
						 JOIN_TIMEOUT);
}

static void inproc_unlisten(struct kxs_endpoint *ep)
{
	unlist(ep, &ep->sock->context->inproc_binds);
}

/* Its peers are in the same context, so none can bind once that is ending. */
static bool inproc_cannot_connect(const struct kxs_endpoint *ep)
{
	const struct kxs_context *context = ep->sock->context;

	return READ_ONCE(context->orphaned) || READ_ONCE(context->terminating);
}

static void join(struct inproc_pair *pair, struct kxs_link *link)
{
	end_of(pair, link)->open = true;
	link->announces = true;
	link->has_notes = true;
	pair->identities[link->incoming ? LISTENER : DIALLER] = link->ep->options.identity;
}

/* Asks @listener to admit @link. Returns their pair, or NULL and in @refusal why not. */
static struct inproc_pair *request(struct kxs_link *link, struct kxs_endpoint *listener,
				   struct kxs_reason *refusal)
{
	const struct kxs_request request = {
		.type = link->sock->type,
		.any_type = READ_ONCE(link->sock->options.zeromq),
		.token = link->ep->options.token,
	};
	struct inproc_pair *pair = kxs_pool_alloc(link->sock->pool, KXS_MEMORY_CONNECTIONS,
						  sizeof(*pair), GFP_KERNEL | __GFP_ZERO);
	struct kxs_link *far = pair ? kxs_link_alloc(listener) : NULL;
	bool admitted;

	kxs_socket_lock(listener->sock);
	admitted = kxs_admit(listener, far, &request, refusal);
	if (admitted) {
		kxs_pump_init(&pair->pump, link, far, follow_states);
		refcount_set(&pair->users, 2);
		join(pair, link);
		join(pair, far);
		to_inproc(far)->pair = pair;
		/* The poller may run as this lock is dropped, and kick either link. */
		smp_store_release(&to_inproc(link)->pair, pair);
	}
	kxs_socket_unlock(listener->sock);
	if (admitted)
		return pair;
	if (far)
		kxs_link_put(far);
	kxs_pool_free(link->sock->pool, KXS_MEMORY_CONNECTIONS, pair, sizeof(*pair));
	refusal->flags = KXS_REASON_REMOTE;
	return NULL;
}

static void inproc_advance(struct kxs_link *link)
{
	struct kxs_reason reason = { .cause = KXS_CAUSE_NO_LISTENER };
	struct kxs_context *context = link->sock->context;
	struct inproc_pair *pair = NULL;
	struct rb_node *node;

	if (link->incoming || to_inproc(link)->pair)
		return;
	mutex_lock(&context->mutex);
	node = rb_find(link->ep->text, &context->inproc_binds, compare_text);
	if (node) {
		struct kxs_endpoint *listener = rb_entry(node, struct inproc_name, node)->ep;

		kxs_socket_lock(link->sock);
		link->peer.type = listener->sock->type;
		kxs_socket_unlock(link->sock);
		pair = request(link, listener, &reason);
	}
	/* Still under the mutex, so that a bind either is found or finds this waiting. */
	kxs_socket_lock(link->sock);
	if (pair)
		kxs_link_wake(link);
	else
		kxs_link_end(link, &reason);
	kxs_socket_unlock(link->sock);
	mutex_unlock(&context->mutex);
}

static void inproc_destroy(struct kxs_link *link)
{
	struct inproc_pair *pair = to_inproc(link)->pair;
	struct kxs_link *dialler, *listener;

	if (!pair)
		return;
	spin_lock_bh(&pair->pump.poll_lock);
	kxs_socket_lock(link->sock);
	kxs_pump_confirm(&pair->pump, end_of(pair, link));
	inproc_kick(link);
	to_inproc(link)->pair = NULL;
	kxs_socket_unlock(link->sock);
	spin_unlock_bh(&pair->pump.poll_lock);
	if (!refcount_dec_and_test(&pair->users))
		return;

	kxs_pump_stop(&pair->pump);
	dialler = pair->pump.ends[DIALLER].link;
	listener = pair->pump.ends[LISTENER].link;
	kxs_pool_free(dialler->sock->pool, KXS_MEMORY_CONNECTIONS, pair, sizeof(*pair));
	kxs_link_put(dialler);
	kxs_link_put(listener);
}

const struct kxs_transport kxs_inproc_transport = {
	.link_size	= sizeof(struct inproc_link),
	.link_bytes	= SZ_4K,
	.in_process	= true,
	.dials_at_once	= true,
	.open		= inproc_open,
	.release	= inproc_release,
	.listen		= inproc_listen,
	.listening	= inproc_listening,
	.unlisten	= inproc_unlisten,
	.cannot_connect	= inproc_cannot_connect,
	.advance	= inproc_advance,
	.destroy	= inproc_destroy,
	.kick		= inproc_kick,
	.inquire	= inproc_inquire,
};
