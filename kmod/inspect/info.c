// SPDX-License-Identifier: GPL-2.0
/* The listings of sockets, endpoints and peers, for their owners and for debugfs. */

#include <linux/cred.h>
#include <linux/nsproxy.h>
#include <linux/pid.h>
#include <net/net_namespace.h>

#include "core/pattern.h"
#include "core/rail.h"
#include "core/transport.h"
#include "inspect/inspect.h"

static bool visible(const struct kxs_socket *sock)
{
	if (!net_eq(sock->net, current->nsproxy->net_ns))
		return false;
	return uid_eq(sock->pool->account.uid, current_euid()) ||
	       ns_capable_noaudit(sock->net->user_ns, CAP_NET_ADMIN);
}

/* A reference to @self, or to the first socket from @id up that the caller may see. */
static struct kxs_socket *socket_from(struct kxs_socket *self, u32 id)
{
	struct kxs_socket *sock;

	if (self) {
		kref_get(&self->refs);
		return self;
	}
	while ((sock = kxs_socket_next(id)) && !visible(sock)) {
		id = sock->id + 1;
		kxs_socket_put(sock);
		cond_resched();
	}
	return sock;
}

static struct kxs_socket *socket_at(struct kxs_socket *self, u32 id)
{
	struct kxs_socket *sock = socket_from(self, id);

	if (!sock || self || sock->id == id)
		return sock;
	kxs_socket_put(sock);
	return NULL;
}

int kxs_list_socket(struct kxs_socket *self, struct kxs_socket_info *info)
{
	struct kxs_socket *sock = socket_from(self, info->id);
	struct rb_node *node;

	if (!sock)
		return -ENOENT;
	kxs_socket_lock(sock);
	*info = (struct kxs_socket_info){
		.size = info->size,
		.flags = info->flags,
		.id = sock->id,
		.type = sock->pattern->type,
		.pid = pid_vnr(sock->pid),
		.uid = from_kuid_munged(current_user_ns(), sock->pool->account.uid),
		.closed = sock->closed,
		.endpoints = sock->live_endpoints,
		.peers = sock->links[KXS_LINK_UP],
		.refused = sock->refusals,
		.events_lost = sock->events_lost,
		.memory = atomic_long_read(&sock->pool->bytes),
		.traffic = sock->past,
		.in_doubt = sock->in_doubt,
		.missed = sock->missed,
	};
	for (node = rb_first(&sock->pipes_by_id); node; node = rb_next(node)) {
		const struct kxs_pipe *pipe = rb_entry(node, struct kxs_pipe, id_node);

		kxs_pipe_add_traffic(pipe, &info->traffic);
		info->unacked_bytes += pipe->link ? pipe->link->unacked_bytes : 0;
	}
	if (sock->sfile)
		sock->sfile_ops->add_waiting(sock, &info->traffic);
	strscpy(info->comm, sock->comm, sizeof(info->comm));
	kxs_socket_unlock(sock);
	kxs_socket_put(sock);
	return 0;
}

static void describe_endpoint(const struct kxs_endpoint *ep, struct kxs_endpoint_info *info)
{
	*info = (struct kxs_endpoint_info){
		.size = info->size,
		.flags = info->flags,
		.id = ep->id,
		.socket = ep->sock->id,
		.state = ep->state,
		.bound = ep->bound,
		.peers = ep->peers,
		.failures = ep->failures,
		.addr = ep->addr,
		.failed_peer = ep->failed_peer,
		.last_failure = ep->last_failure,
		.failed_ns = ep->failed_ns,
	};
	strscpy(info->text, ep->text, sizeof(info->text));
	kxs_rails_describe(ep, info);
}

int kxs_list_endpoint(struct kxs_socket *self, struct kxs_endpoint_info *info)
{
	struct kxs_socket *sock = socket_at(self, info->socket);
	struct kxs_endpoint *best;

	if (!sock)
		return -ENOENT;
	kxs_socket_lock(sock);
	/* An open socket's stopped endpoints have given up their IDs. */
	best = kxs_endpoint_from(sock, info->id, sock->closed);
	if (best)
		describe_endpoint(best, info);
	kxs_socket_unlock(sock);
	kxs_socket_put(sock);
	return best ? 0 : -ENOENT;
}

static enum kxs_peer_state peer_state(const struct kxs_pipe *pipe)
{
	if (!pipe->ep)
		return KXS_PEER_GONE;
	if (kxs_pipe_suspended(pipe))
		return KXS_PEER_SUSPENDED;
	if (pipe->closing)
		return KXS_PEER_CLOSING;
	return pipe->link ? KXS_PEER_CONNECTED : KXS_PEER_AWAITED;
}

static void describe_peer(const struct kxs_pipe *pipe, struct kxs_peer_info *info)
{
	*info = (struct kxs_peer_info){
		.size = info->size,
		.flags = info->flags,
		.id = pipe->peer.id,
		.socket = pipe->sock->id,
		.endpoint = pipe->endpoint_id,
		.state = peer_state(pipe),
		.subscriptions = pipe->subscriptions,
		.type = pipe->peer.type,
		.identity_len = pipe->identity.len,
		.addr = pipe->peer.addr,
		.session = !!pipe->session,
		.intake = pipe->peer_intake,
		.kept_bytes = pipe->tx_kept,
		.missed = pipe->missed,
	};
	memcpy(info->identity, pipe->identity.bytes, pipe->identity.len);
	memcpy(info->key, pipe->peer.key, sizeof(info->key));
	kxs_pipe_add_traffic(pipe, &info->traffic);
	if (pipe->link && pipe->link->transport->describe)
		pipe->link->transport->describe(pipe->link, info);
}

int kxs_list_peer(struct kxs_socket *self, struct kxs_peer_info *info)
{
	struct kxs_socket *sock = socket_at(self, info->socket);
	struct kxs_pipe *pipe;

	if (!sock)
		return -ENOENT;
	kxs_socket_lock(sock);
	/* 0 is a pattern's own pipe. */
	pipe = kxs_pipe_from(sock, max(info->id, 1U));
	if (pipe)
		describe_peer(pipe, info);
	kxs_socket_unlock(sock);
	kxs_socket_put(sock);
	return pipe ? 0 : -ENOENT;
}
