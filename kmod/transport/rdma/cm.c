// SPDX-License-Identifier: GPL-2.0
/* A connection's way through rdma_cm: dialling, accepting, and being rejected. */

#include <rdma/ib_cm.h>

#include "transport/rdma/seal.h"
#include "transport/rdma/slice.h"

/* 7 would mean for ever on rxe. Each try takes 4.096 us << ACK_TIMEOUT, about 0.5 s. */
#define RETRY_COUNT	6
#define ACK_TIMEOUT	17
/* Credits rule out RNR; this only forgives a foreign peer that posts late. */
#define RNR_RETRY_COUNT	3
#define READS_MAX	((u8)16)

static_assert(KXS_REJECT_NO_SERVICE == IB_CM_REJ_INVALID_SERVICE_ID);

static enum kxs_cause cause_of(const struct kxs_rdma_conn *conn, int err)
{
	switch (err) {
	case -ENETUNREACH:
	case -ENETDOWN:
	case -EADDRNOTAVAIL:
		return kxs_rdma_no_path_in(conn->link.sock->net);
	case -ENODEV:
		return KXS_CAUSE_NO_DEVICE;
	case -EHOSTUNREACH:
	case -ENODATA:
	case -ETIMEDOUT:
		return KXS_CAUSE_UNREACHABLE;
	case -ECONNREFUSED:
		return KXS_CAUSE_NO_LISTENER;
	case -ECONNRESET:
		return KXS_CAUSE_CONNECTION_LOST;
	case -ENOMEM:
		return KXS_CAUSE_NO_MEMORY;
	}
	return KXS_CAUSE_SYSTEM;
}

static void fail(struct kxs_rdma_conn *conn, int err)
{
	kxs_link_fail(&conn->link, cause_of(conn, err), err < 0 ? -err : 0);
}

static enum kxs_fabric fabric_of(const struct rdma_cm_id *id)
{
	enum rdma_driver_id driver = id->device->ops.driver_id;

	if (!kxs_rdma_is_iwarp(id))
		return KXS_FABRIC_IB;
	return driver == RDMA_DRIVER_SIW || driver == RDMA_DRIVER_ERDMA ?
	       KXS_FABRIC_IWARP_SOCKETS : KXS_FABRIC_IWARP_OFFLOADED;
}

static void rejected(struct kxs_rdma_conn *conn, struct rdma_cm_event *event)
{
	struct kxs_reason reason = { .peer_type = KXS_TYPE_UNKNOWN };
	const void *data;
	u8 len;

	if (conn->link.incoming || conn->phase == KXS_RDMA_ESTABLISHED) {
		kxs_link_fail(&conn->link, KXS_CAUSE_CONNECTION_LOST, 0);
		return;
	}
	data = kxs_quirk_reject_data(conn->id, event, &len);
	if (data && len)
		kxs_wire_read_reject(data, len, &reason);
	else
		reason.cause = kxs_cause_of_empty_reject(fabric_of(conn->id), event->status);
	reason.status = event->status;
	strscpy(reason.status_text, rdma_reject_msg(conn->id, event->status),
		sizeof(reason.status_text));
	conn->link.peer.type = reason.peer_type;
	kxs_link_end(&conn->link, &reason);
}

/* What is read cannot be sealed. */
static bool has_slices(const struct kxs_endpoint *ep, const struct ib_device_attr *limits)
{
	return ep->options.zero_copy && !ep->sealed &&
	       (limits->device_cap_flags & IB_DEVICE_MEM_MGT_EXTENSIONS) &&
	       limits->max_fast_reg_page_list_len > 1 && limits->max_qp_rd_atom > 0 &&
	       limits->max_qp_init_rd_atom > 0;
}

/* Call if this side offers slices. A listener can agree to no more than the @request. */
void kxs_rdma_limit_reads(struct kxs_rdma_conn *conn, const struct rdma_conn_param *request)
{
	const struct ib_device_attr *limits = &conn->id->device->attrs;

	conn->reads_in = min_t(int, limits->max_qp_rd_atom,
			       request ? min(request->responder_resources, READS_MAX) : READS_MAX);
	conn->reads_out = min_t(int, limits->max_qp_init_rd_atom,
				request ? min(request->initiator_depth, READS_MAX) : READS_MAX);
}

u32 kxs_rdma_features(const struct kxs_endpoint *ep, const struct ib_device *device)
{
	return KXS_WIRE_FEATURES & ~(has_slices(ep, &device->attrs) ? 0 : KXS_WIRE_SLICES) &
	       ~(READ_ONCE(ep->sock->options.any_identity) ? 0 : KXS_WIRE_ANY_IDENTITY) &
	       ~(ep->sealed ? 0 : KXS_WIRE_KEYS) &
	       ~(ep->options.session_timeout ? 0 : KXS_WIRE_SESSIONS);
}

/* A peer without the feature gets no identity that starts with a zero. */
bool kxs_rdma_hides_identity(const struct kxs_endpoint *ep, u32 features)
{
	const struct kxs_identity *identity = &ep->options.identity;

	return identity->len && !identity->bytes[0] && !(features & KXS_WIRE_ANY_IDENTITY);
}

/* That will not do for a peer that routes by it: then this fills in @reason. */
void kxs_rdma_check_identity(const struct kxs_endpoint *ep, const struct kxs_offer *offer,
			     struct kxs_reason *reason)
{
	static const char words[] =
		"an identity starts with a zero byte, and XREP lacks KXS_ANY_IDENTITY";

	if (offer->type != KXS_XREP || !kxs_rdma_hides_identity(ep, offer->features))
		return;
	*reason = (struct kxs_reason){
		.cause = KXS_CAUSE_PROTOCOL,
		.retry_ms = KXS_RETRY_NEVER,
		.data_len = sizeof(words) - 1,
	};
	memcpy(reason->data, words, reason->data_len);
}

void kxs_rdma_check_accept(const struct kxs_link *link, const struct kxs_offer *accept,
			   struct kxs_reason *reason)
{
	if (kxs_socket_talks_to(link->sock, accept->type))
		kxs_rdma_check_identity(link->ep, accept, reason);
	else
		*reason = (struct kxs_reason){ KXS_CAUSE_WRONG_TYPE, .retry_ms = KXS_RETRY_NEVER };
}

static bool take_accept(struct kxs_rdma_conn *conn, const struct rdma_conn_param *param)
{
	struct kxs_reason reason = { .retry_ms = KXS_RETRY_NEVER };
	struct kxs_link *link = &conn->link;
	struct kxs_offer offer;

	reason.cause = kxs_wire_read_offer(param->private_data, param->private_data_len, &offer);
	link->peer.type = offer.type;
	conn->features = offer.features & kxs_rdma_features(link->ep, conn->id->device);
	if (reason.cause == KXS_CAUSE_BAD_MAGIC)
		kxs_wire_read_foreign(param->private_data, param->private_data_len, &reason);
	else if (!reason.cause && link->sealed && !(conn->features & KXS_WIRE_KEYS))
		reason.cause = KXS_CAUSE_NO_KEYS;
	else if (!reason.cause && !kxs_rdma_add_credits(conn, offer.credits, offer.buffer_size))
		reason.cause = KXS_CAUSE_PROTOCOL;
	else if (!reason.cause && link->sealed)
		memcpy(conn->offers[1], param->private_data, sizeof(conn->offers[1]));
	else if (!reason.cause)
		kxs_rdma_check_accept(link, &offer, &reason);
	if (reason.cause)
		kxs_link_end(link, &reason);
	return !reason.cause;
}

static void established(struct kxs_rdma_conn *conn, const struct rdma_conn_param *param)
{
	if (conn->phase != KXS_RDMA_CONNECTING || conn->link.state == KXS_LINK_DEAD)
		return;
	if (!conn->link.incoming && !take_accept(conn, param))
		return;
	conn->phase = KXS_RDMA_ESTABLISHED;
	conn->link.announces = conn->features & KXS_WIRE_RECEIPTS;
	conn->link.has_notes = conn->features & KXS_WIRE_NOTES;
	conn->link.has_sessions = conn->features & KXS_WIRE_SESSIONS;
	conn->last_heard = jiffies;
	kxs_rdma_throttle_leave(conn);
	kxs_quirk_follow_hello(conn);
	if (conn->seal)
		kxs_link_schedule(&conn->link);
	kxs_link_wake(&conn->link);
}

/*
 * A record has overtaken the dialler's last handshake packet, which may be lost.
 * The queue pair can send already, and ib_cm repeats its reply until that packet
 * comes. rdma_notify() is no help: a disconnect right after it leaves the reply
 * uncancelled, and destroying the id then takes a minute.
 */
void kxs_rdma_record_came_early(struct kxs_rdma_conn *conn)
{
	if (conn->link.incoming)
		established(conn, NULL);
}

static void handle_event(struct kxs_rdma_conn *conn, struct rdma_cm_event *event)
{
	struct kxs_link *link = &conn->link;

	switch (event->event) {
	case RDMA_CM_EVENT_ROUTE_RESOLVED:
		conn->phase = KXS_RDMA_ROUTED;
		link->timeout_cause = KXS_CAUSE_TIMEOUT;
		kxs_link_schedule(link);
		break;
	case RDMA_CM_EVENT_ESTABLISHED:
		established(conn, &event->param.conn);
		break;
	case RDMA_CM_EVENT_REJECTED:
		rejected(conn, event);
		break;
	case RDMA_CM_EVENT_UNREACHABLE:
		/* A changed neighbour sends this too. If it matters, the queue pair will say. */
		if (conn->phase != KXS_RDMA_ESTABLISHED)
			kxs_link_fail(link, KXS_CAUSE_UNREACHABLE, 0);
		break;
	case RDMA_CM_EVENT_ADDR_ERROR:
		if (event->status == -ETIMEDOUT) {
			/* Another round. The link's deadline ends them. */
			conn->phase = KXS_RDMA_IDLE;
			kxs_link_schedule(link);
			break;
		}
		fallthrough;
	case RDMA_CM_EVENT_ROUTE_ERROR:
	case RDMA_CM_EVENT_CONNECT_ERROR:
		fail(conn, event->status);
		break;
	case RDMA_CM_EVENT_DISCONNECTED:
	case RDMA_CM_EVENT_TIMEWAIT_EXIT:
	case RDMA_CM_EVENT_ADDR_CHANGE:
		kxs_link_fail(link, KXS_CAUSE_CONNECTION_LOST, 0);
		break;
	case RDMA_CM_EVENT_DEVICE_REMOVAL:
		conn->device_removed = true;
		kxs_link_fail(link, KXS_CAUSE_DEVICE_REMOVED, 0);
		break;
	default:
		break;
	}
}

/* Always returns 0: the id is destroyed by the link's work, and by nothing else. */
int kxs_rdma_cm_handler(struct rdma_cm_id *id, struct rdma_cm_event *event)
{
	struct kxs_rdma_conn *conn = id->context;
	int err = 0;

	if (event->event == RDMA_CM_EVENT_ADDR_RESOLVED || event->event == RDMA_CM_EVENT_ADDR_ERROR)
		err = kxs_quirk_address_answered(conn, event);
	if (event->event == RDMA_CM_EVENT_ADDR_RESOLVED && !err)
		err = rdma_resolve_route(id, conn->link.ep->options.connect_timeout);
	kxs_socket_lock(conn->link.sock);
	if (conn->phase == KXS_RDMA_RESOLVING)
		kxs_link_unblock(&conn->link);
	if (err)
		fail(conn, err);
	else
		handle_event(conn, event);
	kxs_socket_unlock(conn->link.sock);
	return 0;
}

static void set_phase(struct kxs_rdma_conn *conn, enum kxs_rdma_phase phase)
{
	kxs_socket_lock(conn->link.sock);
	conn->phase = phase;
	if (phase == KXS_RDMA_RESOLVING) {
		conn->link.timeout_cause = KXS_CAUSE_UNREACHABLE;
		/* Cancelling a query searches all the host's, so a teardown waits out the round. */
		kxs_link_block(&conn->link);
	}
	kxs_socket_unlock(conn->link.sock);
}

static int resolve(struct kxs_rdma_conn *conn)
{
	const struct kxs_endpoint *ep = conn->link.ep;
	const struct kxs_addr *peer = &conn->link.peer.addr;
	struct sockaddr_storage from, to;
	struct rdma_cm_id *id;

	/* A name may stand for anything. */
	if (kxs_rdma_addr_is_loopback(peer) || kxs_rdma_addr_is_any(peer)) {
		kxs_socket_lock(ep->sock);
		kxs_link_fail(&conn->link, KXS_CAUSE_LOOPBACK, 0);
		kxs_socket_unlock(ep->sock);
		return 0;
	}
	id = rdma_create_id(ep->sock->net, kxs_rdma_cm_handler, conn, RDMA_PS_TCP, IB_QPT_RC);
	if (IS_ERR(id))
		return PTR_ERR(id);
	/* Reusing the last round's id would search all the host's pending requests. */
	if (conn->id) {
		kxs_quirk_end_address_query(conn);
		rdma_destroy_id(conn->id);
	}
	conn->id = id;
	set_phase(conn, KXS_RDMA_RESOLVING);
	if (ep->options.tos >= 0)
		rdma_set_service_type(id, ep->options.tos);
	rdma_set_ack_timeout(id, ACK_TIMEOUT);
	kxs_rdma_sockaddr(&conn->link.source, &from);
	kxs_rdma_sockaddr(peer, &to);
	return rdma_resolve_addr(id, conn->link.source.family ? (struct sockaddr *)&from : NULL,
				 (struct sockaddr *)&to, kxs_quirk_next_resolve_ms(conn));
}

/* Only now, with the route known or the request admitted, is a queue pair made. */
static int prepare(struct kxs_rdma_conn *conn)
{
	int err = kxs_rdma_conn_prepare(conn);

	if (err)
		return err;
	if (kxs_quirk_cm_message_unsafe(conn->id))
		return -ENETDOWN;
	set_phase(conn, KXS_RDMA_CONNECTING);
	return 0;
}

static int send_offer(struct kxs_rdma_conn *conn,
		      int (*send)(struct rdma_cm_id *id, struct rdma_conn_param *param))
{
	const struct kxs_token *token = &conn->link.ep->options.token;
	struct kxs_offer offer = {
		.type = conn->link.sock->type,
		.credits = KXS_SMALL_WINDOW,
		.features = conn->link.incoming ? conn->features :
			    kxs_rdma_features(conn->link.ep, conn->id->device),
		.buffer_size = KXS_SMALL_BUFFER,
	};
	struct kxs_wire_offer wire;
	struct rdma_conn_param param = {
		.private_data = &wire,
		.private_data_len = conn->link.incoming ? KXS_WIRE_ACCEPT_LEN : sizeof(wire),
		.responder_resources = conn->reads_in,
		.initiator_depth = conn->reads_out,
		.retry_count = RETRY_COUNT,
		.rnr_retry_count = RNR_RETRY_COUNT,
		.qp_num = conn->qp->qp_num,
	};

	offer.resumes = !conn->link.incoming && conn->link.role != KXS_ROLE_NEW;
	/* With keys, these go in the handshake. */
	if (!conn->link.incoming && !conn->link.sealed) {
		offer.handle = conn->link.handle;
		offer.token_len = token->len;
		memcpy(offer.token, token->bytes, sizeof(offer.token));
	}
	kxs_wire_write_offer(&wire, &offer);
	memcpy(conn->offers[conn->link.incoming], &wire, KXS_WIRE_ACCEPT_LEN);
	return send(conn->id, &param);
}

static int accept(struct kxs_rdma_conn *conn)
{
	struct rdma_cm_id *id = conn->id;
	struct kxs_reason reason;
	int err = prepare(conn);

	if (!err) {
		rdma_set_ack_timeout(id, ACK_TIMEOUT);
		rdma_lock_handler(id);
		err = kxs_rdma_qp_move(conn, IB_QPS_RTR) ?: kxs_rdma_qp_move(conn, IB_QPS_RTS) ?:
		      send_offer(conn, rdma_accept);
		rdma_unlock_handler(id);
	}
	if (err != -EINVAL)
		return err;
	/* The usual reason is that the dialler has given up. */
	if (!kxs_path_exceeds_port(kxs_rdma_path_mtu(id), kxs_rdma_port_mtu(id)))
		return -ECONNRESET;
	kxs_rdma_mtu_reason(id, &reason);
	kxs_socket_lock(conn->link.sock);
	kxs_link_end(&conn->link, &reason);
	kxs_socket_unlock(conn->link.sock);
	return 0;
}

static int connect_and_unblock(void *data)
{
	struct kxs_rdma_conn *conn = data;
	int err = send_offer(conn, rdma_connect);

	kxs_socket_lock(conn->link.sock);
	kxs_link_unblock(&conn->link);
	if (err)
		fail(conn, err);
	else if (conn->phase == KXS_RDMA_ESTABLISHED)
		kxs_link_schedule(&conn->link);
	kxs_socket_unlock(conn->link.sock);
	return 0;
}

static int connect(struct kxs_rdma_conn *conn)
{
	int err;

	if (has_slices(conn->link.ep, &conn->id->device->attrs))
		kxs_rdma_limit_reads(conn, NULL);
	err = prepare(conn);
	if (err)
		return err;
	if (kxs_quirk_connect_blocks(conn->id))
		return kxs_quirk_connect_in_thread(conn, connect_and_unblock);
	kxs_socket_lock(conn->link.sock);
	kxs_rdma_adopt_mtu(conn);
	kxs_socket_unlock(conn->link.sock);
	return send_offer(conn, rdma_connect);
}

static int connect_throttled(struct kxs_rdma_conn *conn)
{
	int err;

	/* With ports that are TCP's, the request would reach the listener of the other path. */
	if ((conn->link.ep->flags & KXS_ENDPOINT_RDMA_FIRST) &&
	    fabric_of(conn->id) == KXS_FABRIC_IWARP_SOCKETS)
		return -ENODEV;
	err = kxs_rdma_throttle_enter(conn);

	if (err)
		return err == -EINPROGRESS ? 0 : err;
	return connect(conn);
}

static void tend(struct kxs_rdma_conn *conn)
{
	if (conn->seal)
		kxs_rdma_handshake_compute(conn);
	if (conn->features & KXS_WIRE_SLICES) {
		kxs_rdma_fetcher_tend(conn);
		kxs_rdma_exposer_tend(conn);
	}
	kxs_rdma_window_resize(conn);
}

void kxs_rdma_advance(struct kxs_link *link)
{
	struct kxs_rdma_conn *conn = kxs_rdma_conn(link);
	enum kxs_rdma_phase phase;
	bool admitted;
	int err = 0;

	kxs_socket_lock(link->sock);
	phase = conn->phase;
	admitted = link->state == (link->sealed ? KXS_LINK_GREETING : KXS_LINK_ADMITTED);
	kxs_socket_unlock(link->sock);

	if (phase == KXS_RDMA_IDLE)
		err = resolve(conn);
	else if (phase == KXS_RDMA_ROUTED)
		err = connect_throttled(conn);
	else if (phase == KXS_RDMA_REQUESTED && admitted)
		err = accept(conn);
	else if (phase == KXS_RDMA_ESTABLISHED)
		tend(conn);
	if (!err)
		return;
	kxs_socket_lock(link->sock);
	kxs_link_unblock(link);
	fail(conn, err);
	kxs_socket_unlock(link->sock);
}
