// SPDX-License-Identifier: MIT
#include <arpa/inet.h>
#include <poll.h>
#include <rdma/rdma_verbs.h>
#include <stdlib.h>
#include <string.h>

#include "check.h"
#include "peer.h"

__thread unsigned int link_buffers = PEER_BUFFERS;
__thread uint8_t link_reads;

static struct sockaddr_in own_address(int port)
{
	return (struct sockaddr_in){
		.sin_family = AF_INET,
		.sin_port = htons(port),
		.sin_addr.s_addr = inet_addr(setting("KXS_TEST_ADDR")),
	};
}

static struct rdma_event_channel *new_channel(void)
{
	struct rdma_event_channel *channel = rdma_create_event_channel();

	CHECK(channel);
	return channel;
}

static struct peer *new_peer(void)
{
	struct peer *peer = calloc(1, sizeof(*peer));

	CHECK(peer);
	return peer;
}

/* If the event brings private data or a new ID, they go into @peer. */
static enum rdma_cm_event_type next_event(struct rdma_cm_id *id, struct peer *peer)
{
	struct pollfd item = { .fd = id->channel->fd, .events = POLLIN };
	enum rdma_cm_event_type type;
	struct rdma_cm_event *event;

	CHECK_EQ(poll(&item, 1, PATIENCE), 1);
	CHECK_EQ(rdma_get_cm_event(id->channel, &event), 0);
	type = event->event;
	peer->id = event->id;
	peer->established |= type == RDMA_CM_EVENT_ESTABLISHED;
	if (event->param.conn.private_data_len) {
		peer->heard_len = event->param.conn.private_data_len;
		memcpy(&peer->heard, event->param.conn.private_data, peer->heard_len);
	}
	rdma_ack_cm_event(event);
	return type;
}

static void post_buffer(struct peer *peer, void *buffer)
{
	CHECK_EQ(rdma_post_recv(peer->id, buffer, buffer, PEER_BUFFER_SIZE, peer->mr), 0);
}

static struct rdma_conn_param make_queue_pair(struct peer *peer, const void *data, size_t len)
{
	struct ibv_qp_init_attr attr = {
		.cap = { .max_send_wr = 2, .max_recv_wr = link_buffers,
			 .max_send_sge = 1, .max_recv_sge = 1 },
		.qp_type = IBV_QPT_RC,
		.sq_sig_all = 1,
	};

	CHECK_EQ(rdma_create_qp(peer->id, NULL, &attr), 0);
	peer->mr = rdma_reg_msgs(peer->id, &peer->buffers, sizeof(peer->buffers));
	CHECK(peer->mr);
	for (unsigned int i = 0; i < link_buffers; i++)
		post_buffer(peer, peer->buffers.in[i]);
	/* With no RNR retries, a record that finds no buffer ends the connection. */
	return (struct rdma_conn_param){
		.private_data = data, .private_data_len = len, .retry_count = 6,
		.responder_resources = link_reads, .initiator_depth = link_reads,
	};
}

bool link_dial(struct peer **result, int port, const void *private_data, size_t len)
{
	struct sockaddr_in address = own_address(port);
	struct peer *peer = new_peer();
	enum rdma_cm_event_type answer;
	struct rdma_conn_param param;

	CHECK_EQ(rdma_create_id(new_channel(), &peer->id, NULL, RDMA_PS_TCP), 0);
	CHECK_EQ(rdma_resolve_addr(peer->id, NULL, (struct sockaddr *)&address, PATIENCE), 0);
	CHECK_EQ(next_event(peer->id, peer), RDMA_CM_EVENT_ADDR_RESOLVED);
	CHECK_EQ(rdma_resolve_route(peer->id, PATIENCE), 0);
	CHECK_EQ(next_event(peer->id, peer), RDMA_CM_EVENT_ROUTE_RESOLVED);
	param = make_queue_pair(peer, private_data, len);
	CHECK_EQ(rdma_connect(peer->id, &param), 0);
	answer = next_event(peer->id, peer);
	CHECK(answer == RDMA_CM_EVENT_ESTABLISHED || answer == RDMA_CM_EVENT_REJECTED);
	*result = peer;
	return answer == RDMA_CM_EVENT_ESTABLISHED;
}

struct rdma_cm_id *link_listen(int port)
{
	struct sockaddr_in address = own_address(port);
	struct rdma_cm_id *id;

	CHECK_EQ(rdma_create_id(new_channel(), &id, NULL, RDMA_PS_TCP), 0);
	CHECK_EQ(rdma_bind_addr(id, (struct sockaddr *)&address), 0);
	CHECK_EQ(rdma_listen(id, 8), 0);
	return id;
}

struct peer *link_await_request(struct rdma_cm_id *listener)
{
	struct peer *peer = new_peer();

	CHECK_EQ(next_event(listener, peer), RDMA_CM_EVENT_CONNECT_REQUEST);
	CHECK_EQ(rdma_migrate_id(peer->id, new_channel()), 0);
	return peer;
}

bool link_try_accept(struct peer *peer, const void *private_data, size_t len)
{
	struct rdma_conn_param param = make_queue_pair(peer, private_data, len);

	return !rdma_accept(peer->id, &param);
}

void link_accept(struct peer *peer, const void *private_data, size_t len)
{
	CHECK(link_try_accept(peer, private_data, len));
}

void link_reject(struct peer *peer, const void *private_data, size_t len)
{
	CHECK_EQ(rdma_reject(peer->id, private_data, len), 0);
}

static bool next_completion(struct ibv_cq *cq, struct ibv_wc *wc, int timeout)
{
	struct pollfd item = { .fd = cq->channel->fd, .events = POLLIN };
	void *context;

	for (;;) {
		CHECK_EQ(ibv_req_notify_cq(cq, 0), 0);
		if (ibv_poll_cq(cq, 1, wc) == 1)
			return true;
		if (poll(&item, 1, timeout) != 1)
			return false;
		CHECK_EQ(ibv_get_cq_event(cq->channel, &cq, &context), 0);
		ibv_ack_cq_events(cq, 1);
	}
}

bool link_post(struct peer *peer, const void *bytes, size_t len)
{
	struct ibv_sge sge = { (uintptr_t)peer->buffers.out, len, peer->mr->lkey };
	struct ibv_send_wr *bad, wr = {
		.opcode = peer->invalidates ? IBV_WR_SEND_WITH_INV : IBV_WR_SEND,
		.invalidate_rkey = peer->invalidates,
		.wr.rdma.rkey = peer->invalidates,	/* where siw's library looks */
		.sg_list = &sge,
		.num_sge = 1,
	};

	CHECK(len <= sizeof(peer->buffers.out));
	memcpy(peer->buffers.out, bytes, len);
	peer->invalidates = 0;
	return !ibv_post_send(peer->id->qp, &wr, &bad);
}

bool link_send(struct peer *peer, const void *bytes, size_t len)
{
	struct ibv_wc wc;

	return link_post(peer, bytes, len) && next_completion(peer->id->send_cq, &wc, PATIENCE) &&
	       wc.status == IBV_WC_SUCCESS;
}

static bool perform(struct peer *peer, struct ibv_send_wr *wr)
{
	struct ibv_send_wr *bad;
	struct ibv_wc wc;

	CHECK_EQ(ibv_post_send(peer->id->qp, wr, &bad), 0);
	CHECK(next_completion(peer->id->send_cq, &wc, PATIENCE));
	return wc.status == IBV_WC_SUCCESS;
}

static bool transfer(struct peer *peer, enum ibv_wr_opcode opcode, struct slice slice, void *bytes)
{
	struct ibv_mr *mr = rdma_reg_write(peer->id, bytes, slice.len);
	struct ibv_sge sge = { (uintptr_t)bytes, slice.len, mr ? mr->lkey : 0 };
	struct ibv_send_wr wr = {
		.opcode = opcode, .sg_list = &sge, .num_sge = 1,
		.wr.rdma = { .remote_addr = slice.address, .rkey = slice.key },
	};
	bool done;

	CHECK(mr);
	done = perform(peer, &wr);
	rdma_dereg_mr(mr);
	return done;
}

bool link_read(struct peer *peer, struct slice slice, void *to)
{
	return transfer(peer, IBV_WR_RDMA_READ, slice, to);
}

bool link_write(struct peer *peer, struct slice slice, void *from)
{
	return transfer(peer, IBV_WR_RDMA_WRITE, slice, from);
}

/* rxe lets a peer invalidate only a window of a program's. siw has none, and needs none. */
uint32_t link_expose(struct peer *peer, void *bytes, size_t len)
{
	struct ibv_mw *window = ibv_alloc_mw(peer->id->pd, IBV_MW_TYPE_2);
	int access = window ? IBV_ACCESS_MW_BIND : IBV_ACCESS_REMOTE_READ;
	struct ibv_mr *mr = ibv_reg_mr(peer->id->pd, bytes, len, access);
	struct ibv_send_wr wr = {
		.opcode = IBV_WR_BIND_MW,
		.bind_mw.mw = window,
		.bind_mw.bind_info = { mr, (uintptr_t)bytes, len, IBV_ACCESS_REMOTE_READ },
	};

	CHECK(mr);
	if (!window)
		return mr->rkey;
	wr.bind_mw.rkey = ibv_inc_rkey(window->rkey);
	CHECK(perform(peer, &wr));
	return wr.bind_mw.rkey;
}

static bool has_ended(struct peer *peer)
{
	struct pollfd item = { .fd = peer->id->channel->fd, .events = POLLIN };

	return poll(&item, 1, 0) == 1 && next_event(peer->id, peer) != RDMA_CM_EVENT_ESTABLISHED;
}

static int take_send(struct peer *peer, void *bytes, int timeout)
{
	struct ibv_wc wc;
	void *buffer;

	if (!next_completion(peer->id->recv_cq, &wc, timeout))
		return -1;
	if (wc.status == IBV_WC_WR_FLUSH_ERR)
		return LINK_ENDED;
	if (wc.status != IBV_WC_SUCCESS)
		die("a receive failed: %s", ibv_wc_status_str(wc.status));
	buffer = (void *)(uintptr_t)wc.wr_id;
	memcpy(bytes, buffer, wc.byte_len);
	/* If this fails the connection has ended, and the next call says so. */
	rdma_post_recv(peer->id, buffer, buffer, PEER_BUFFER_SIZE, peer->mr);
	return wc.byte_len;
}

int link_receive(struct peer *peer, void *bytes, int timeout)
{
	int len = take_send(peer, bytes, timeout);

	CHECK(len != LINK_ENDED);
	return len;
}

int link_try_receive(struct peer *peer, void *bytes, int timeout)
{
	int len = take_send(peer, bytes, timeout);

	return len == -1 && has_ended(peer) ? LINK_ENDED : len;
}

void link_close(struct peer *peer)
{
	struct rdma_event_channel *channel = peer->id->channel;

	if (peer->mr) {
		rdma_disconnect(peer->id);
		rdma_destroy_qp(peer->id);
		rdma_dereg_mr(peer->mr);
	}
	rdma_destroy_id(peer->id);
	rdma_destroy_event_channel(channel);
	free(peer);
}

void link_disconnect(struct peer *peer)
{
	/* Until a listener has the last handshake packet, ib_cm sends no disconnect request. */
	if (!peer->established)
		CHECK_EQ(next_event(peer->id, peer), RDMA_CM_EVENT_ESTABLISHED);
	CHECK_EQ(rdma_disconnect(peer->id), 0);
}

void link_await_disconnect(struct peer *peer)
{
	enum rdma_cm_event_type type = next_event(peer->id, peer);

	if (type == RDMA_CM_EVENT_ESTABLISHED)
		type = next_event(peer->id, peer);
	/* A listener that ends before our last handshake packet reaches it sends a reject. */
	CHECK(type == RDMA_CM_EVENT_DISCONNECTED || type == RDMA_CM_EVENT_REJECTED);
	/* This answers the other side's request, unless that side has been answered already. */
	rdma_disconnect(peer->id);
}
