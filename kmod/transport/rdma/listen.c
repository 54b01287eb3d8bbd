// SPDX-License-Identifier: GPL-2.0
/* Listeners. A request is refused in the handler, or becomes a link that cm.c takes on. */

#include <linux/slab.h>
#include <rdma/ib_cm.h>

#include "transport/rdma/rdma.h"

/* On iWARP an IPv6 id cannot take IPv4 requests, so the wildcard has one for each. */
struct listener {
	struct rdma_cm_id *ids[2];
	unsigned int count;
};

void kxs_rdma_reject(struct rdma_cm_id *id, const struct kxs_socket *sock,
		     const struct kxs_reason *reason)
{
	struct kxs_wire_refusal wire;
	size_t len = kxs_wire_write_refusal(&wire, reason, sock->type);

	rdma_reject(id, &wire, len, IB_CM_REJ_CONSUMER_DEFINED);
}

/* @offer has only the features that both sides have. */
void kxs_rdma_read_request(const struct kxs_endpoint *ep, const struct kxs_offer *offer,
			   struct kxs_request *request)
{
	request->has_sessions = offer->features & KXS_WIRE_SESSIONS;
	request->resumes = request->has_sessions && offer->resumes;
	request->handle = offer->handle;
	kxs_rdma_check_identity(ep, offer, &request->advice);
	request->type = offer->type;
	request->token.len = offer->token_len;
	memcpy(request->token.bytes, offer->token, sizeof(offer->token));
}

static enum kxs_cause check_keys(const struct kxs_endpoint *ep, const struct kxs_offer *offer)
{
	if (ep->sealed != !!(offer->features & KXS_WIRE_KEYS))
		return KXS_CAUSE_NO_KEYS;
	return ep->sealed && offer->token_len ? KXS_CAUSE_PROTOCOL : KXS_CAUSE_NONE;
}

/* Returns non-zero to have rdma_cm destroy @id, which nothing here then refers to. */
static int take_request(struct kxs_endpoint *ep, struct rdma_cm_id *id,
			const struct rdma_conn_param *param)
{
	struct kxs_request request = { .addr = kxs_rdma_addr(&id->route.addr.dst_addr) };
	struct kxs_link *link = kxs_link_alloc(ep);
	struct kxs_reason refusal;
	struct kxs_offer offer;
	bool admitted;

	request.fault = kxs_wire_read_offer(param->private_data, param->private_data_len, &offer) ?:
			check_keys(ep, &offer);
	/* Only a request with an IP address can be held against KXS_ALLOW. */
	if (!request.addr.family)
		request.fault = KXS_CAUSE_ADDRESS_DENIED;
	if ((offer.features & KXS_WIRE_MTU_ADVICE) &&
	    kxs_path_exceeds_port(kxs_rdma_path_mtu(id), kxs_rdma_port_mtu(id)))
		kxs_rdma_mtu_reason(id, &request.advice);
	offer.features &= kxs_rdma_features(ep, id->device);
	if (!param->responder_resources || !param->initiator_depth)
		offer.features &= ~KXS_WIRE_SLICES;
	request.type = offer.type;
	if (!ep->sealed)
		kxs_rdma_read_request(ep, &offer, &request);

	kxs_socket_lock(ep->sock);
	admitted = (ep->sealed ? kxs_admit_to_prove : kxs_admit)(ep, link, &request, &refusal);
	if (admitted) {
		struct kxs_rdma_conn *conn = kxs_rdma_conn(link);

		conn->id = id;
		conn->features = offer.features;
		memcpy(conn->offers[0], param->private_data, sizeof(conn->offers[0]));
		conn->phase = KXS_RDMA_REQUESTED;
		if (conn->features & KXS_WIRE_SLICES)
			kxs_rdma_limit_reads(conn, param);
		kxs_rdma_add_credits(conn, offer.credits, offer.buffer_size);
		id->context = conn;
		id->event_handler = kxs_rdma_cm_handler;
	}
	kxs_socket_unlock(ep->sock);
	if (admitted)
		return 0;
	kxs_rdma_reject(id, ep->sock, &refusal);
	if (link)
		kxs_link_put(link);
	return -ECONNREFUSED;
}

static int listener_handler(struct rdma_cm_id *id, struct rdma_cm_event *event)
{
	struct kxs_endpoint *ep = id->context;

	if (event->event == RDMA_CM_EVENT_CONNECT_REQUEST)
		return take_request(ep, id, &event->param.conn);
	if (event->event == RDMA_CM_EVENT_DEVICE_REMOVAL ||
	    event->event == RDMA_CM_EVENT_ADDR_CHANGE) {
		kxs_socket_lock(ep->sock);
		kxs_endpoint_lost(ep, KXS_CAUSE_DEVICE_REMOVED);
		kxs_socket_unlock(ep->sock);
	}
	return 0;
}

static u16 port_of(const struct rdma_cm_id *id)
{
	return kxs_rdma_addr(&id->route.addr.src_addr).port;
}

/* The port was left to rdma_cm: keep the one it chose, and put it in the text. */
static void adopt_port(struct kxs_endpoint *ep, u16 port)
{
	char *colon = strrchr(ep->text, ':');

	kxs_socket_lock(ep->sock);
	ep->addr.port = port;
	if (colon)
		snprintf(colon, ep->text + sizeof(ep->text) - colon, ":%u", ep->addr.port);
	kxs_socket_unlock(ep->sock);
}

static struct rdma_cm_id *listen_at(struct kxs_endpoint *ep, const struct kxs_addr *addr)
{
	struct net *net = ep->sock->net;
	struct sockaddr_storage storage;
	struct rdma_cm_id *id;
	int err;

	id = rdma_create_id(net, listener_handler, ep, RDMA_PS_TCP, IB_QPT_RC);
	if (IS_ERR(id))
		return id;
	if (ep->options.tos >= 0)
		rdma_set_service_type(id, ep->options.tos);
	kxs_rdma_sockaddr(addr, &storage);
	err = rdma_set_afonly(id, 1);
	err = err ?: rdma_bind_addr(id, (struct sockaddr *)&storage);
	err = err ?: rdma_listen(id, KXS_QUIRK_BACKLOG);
	if (!err)
		return id;
	rdma_destroy_id(id);
	/* That is also how rdma_cm reports a clash with a wildcard. */
	if (err == -EADDRNOTAVAIL &&
	    (kxs_rdma_addr_is_any(addr) || kxs_rdma_is_local(net, &storage)))
		err = -EADDRINUSE;
	return ERR_PTR(err);
}

static void destroy_listener(struct listener *listener)
{
	while (listener->count)
		rdma_destroy_id(listener->ids[--listener->count]);
	kfree(listener);
}

static int add_id(struct listener *listener, struct kxs_endpoint *ep, const struct kxs_addr *addr)
{
	struct rdma_cm_id *id = listen_at(ep, addr);

	if (IS_ERR(id))
		return PTR_ERR(id);
	listener->ids[listener->count++] = id;
	return 0;
}

int kxs_rdma_listen(struct kxs_endpoint *ep, enum kxs_cause *cause)
{
	struct listener *listener = kzalloc(sizeof(*listener), GFP_KERNEL_ACCOUNT);
	int err;

	if (!listener)
		return -ENOMEM;
	err = add_id(listener, ep, &ep->addr);
	if (ep->addr.family == AF_INET6 && kxs_rdma_addr_is_any(&ep->addr) &&
	    (!err || kxs_wildcard_needs_ipv4_alone(err))) {
		struct kxs_addr any = {
			.family = AF_INET,
			.port = err ? ep->addr.port : port_of(listener->ids[0]),
		};

		err = add_id(listener, ep, &any);
	}
	if (err) {
		if (err == -ENODEV)
			*cause = KXS_CAUSE_NO_DEVICE;
		destroy_listener(listener);
		return err;
	}
	if (!ep->addr.port)
		adopt_port(ep, port_of(listener->ids[0]));
	ep->priv = listener;
	return 0;
}

void kxs_rdma_unlisten(struct kxs_endpoint *ep)
{
	destroy_listener(ep->priv);
}
