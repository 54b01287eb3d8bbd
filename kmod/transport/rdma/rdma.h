/* SPDX-License-Identifier: GPL-2.0 */
/*
 * rdma://. A connection's set-up and teardown run in its link's work. The
 * rdma_cm handlers and the completions take the socket's lock, and only record
 * what happened or move data.
 */
#ifndef KXS_RDMA_H
#define KXS_RDMA_H

#include <linux/types.h>
#include <linux/irq_poll.h>
#include <rdma/ib_verbs.h>
#include <rdma/rdma_cm.h>

#include "transport/rdma/provider.h"
#include "transport/rdma/quirks.h"
#include "transport/rdma/wire.h"
#include "transport/transports.h"

/* The receive window, with the reserve: at first, and while the connection is busy. */
#define KXS_SMALL_BUFFER	SZ_4K
#define KXS_SMALL_WINDOW	8
#define KXS_LARGE_BUFFER	SZ_32K
#define KXS_LARGE_WINDOW	20

/* kxs's own 46 KiB, and a queue pair, a completion queue and an id as rxe has them. */
#define KXS_RDMA_LINK_BYTES	(SZ_1K * (46 + 60))

#define KXS_SEND_SLOTS		32
#define KXS_SEND_SPANS		3	/* pieces of a queue in one record */

enum kxs_rdma_phase {
	KXS_RDMA_IDLE,
	KXS_RDMA_RESOLVING,
	KXS_RDMA_ROUTED,
	KXS_RDMA_REQUESTED,	/* incoming, and not answered yet */
	KXS_RDMA_CONNECTING,	/* has called rdma_connect() or rdma_accept() */
	KXS_RDMA_ESTABLISHED,
};

struct kxs_rdma_device;
struct kxs_rdma_throttle;
struct kxs_rdma_rx;
struct kxs_rdma_tx;

struct kxs_rdma_conn {
	struct kxs_link link;
	enum kxs_rdma_phase phase;
	u32 features;		/* that both sides have */
	struct rdma_cm_id *id;
	struct ib_qp *qp;
	struct ib_cq *cq;
	struct ib_pd *pd;
	struct kxs_rdma_rx *rx;
	struct kxs_rdma_tx *tx;

	spinlock_t poll_lock;	/* keeps completions in order; taken before the socket's */
	bool polling;
	struct irq_poll poller;
	struct completion flushed;	/* the last receive has come back with an error */

	/* The peer's buffers: the size of each, in the order they will fill. */
	u16 credit_sizes[KXS_WIRE_CREDITS_MAX];
	u32 first_credit;
	u32 credits;

	bool got_first;		/* some record has arrived */
	bool got_fin;
	bool ping_due;
	bool answer_due;	/* a PING, or a flush, wants a signalled record */
	bool probing;
	unsigned long last_heard;
	unsigned long probe_deadline;
	u64 credit_stalls;

	bool device_removed;	/* under the id's handler mutex */
	struct kxs_rdma_device *device;
	struct list_head device_node;

	struct kxs_rdma_throttle *throttle;	/* from a dial's route until it is up */
	struct list_head throttle_node;	/* empty once the dial may go on */

	struct kxs_quirks quirks;
};

static inline struct kxs_rdma_conn *kxs_rdma_conn(const struct kxs_link *link)
{
	return container_of((struct kxs_link *)link, struct kxs_rdma_conn, link);
}

/* addr.c */
void kxs_rdma_sockaddr(const struct kxs_addr *addr, struct sockaddr_storage *storage);
struct kxs_addr kxs_rdma_addr(const struct sockaddr_storage *storage);
bool kxs_rdma_addr_is_any(const struct kxs_addr *addr);
bool kxs_rdma_addr_is_loopback(const struct kxs_addr *addr);
bool kxs_rdma_is_local(struct net *net, const struct sockaddr_storage *addr);
int kxs_rdma_open(struct kxs_endpoint *ep, const struct kxs_endpoint_args *args,
		  enum kxs_cause *cause);

/* device.c */
bool kxs_rdma_any_device(void);
enum kxs_cause kxs_rdma_no_path_in(struct net *net);
int kxs_rdma_device_join(struct kxs_rdma_conn *conn);
void kxs_rdma_device_leave(struct kxs_rdma_conn *conn);

/* listen.c */
int kxs_rdma_listen(struct kxs_endpoint *ep, enum kxs_cause *cause);
void kxs_rdma_unlisten(struct kxs_endpoint *ep);
void kxs_rdma_reject(struct rdma_cm_id *id, const struct kxs_socket *sock,
		     const struct kxs_reason *reason);

/* throttle.c; the first may sleep. */
int kxs_rdma_throttle_enter(struct kxs_rdma_conn *conn);
void kxs_rdma_throttle_leave(struct kxs_rdma_conn *conn);

/* cm.c; the last needs the lock. */
int kxs_rdma_cm_handler(struct rdma_cm_id *id, struct rdma_cm_event *event);
u32 kxs_rdma_features(const struct kxs_socket *sock);
bool kxs_rdma_hides_identity(const struct kxs_endpoint *ep, u32 features);
void kxs_rdma_check_identity(const struct kxs_endpoint *ep, const struct kxs_offer *offer,
			     struct kxs_reason *reason);
void kxs_rdma_advance(struct kxs_link *link);
void kxs_rdma_record_came_early(struct kxs_rdma_conn *conn);

/* cq.c; none is called with the socket's lock. */
int kxs_rdma_cq_create(struct kxs_rdma_conn *conn, int entries);
void kxs_rdma_poll(struct kxs_link *link);
void kxs_rdma_drain(struct kxs_rdma_conn *conn);
void kxs_rdma_cq_stop(struct kxs_rdma_conn *conn);
void kxs_rdma_cq_destroy(struct kxs_rdma_conn *conn);

/* qp.c; the first three may sleep. */
int kxs_rdma_qp_create(struct kxs_rdma_conn *conn);
int kxs_rdma_qp_move(struct kxs_rdma_conn *conn, enum ib_qp_state state);
void kxs_rdma_qp_destroy(struct kxs_rdma_conn *conn);
u32 kxs_rdma_path_mtu(const struct rdma_cm_id *id);
u32 kxs_rdma_port_mtu(const struct rdma_cm_id *id);
void kxs_rdma_mtu_reason(const struct rdma_cm_id *id, struct kxs_reason *reason);
void kxs_rdma_adopt_mtu(struct kxs_rdma_conn *conn);

/* conn.c; all but the first need the lock. */
int kxs_rdma_conn_prepare(struct kxs_rdma_conn *conn);
void kxs_rdma_completion_failed(struct kxs_rdma_conn *conn, enum ib_wc_status status);

/* rx.c: the first three may sleep; the rest need the lock. */
int kxs_rdma_rx_create(struct kxs_rdma_conn *conn);
void kxs_rdma_rx_resize(struct kxs_rdma_conn *conn);
void kxs_rdma_rx_destroy(struct kxs_rdma_conn *conn);
bool kxs_rdma_rx_process(struct kxs_rdma_conn *conn);
void kxs_rdma_rx_refill(struct kxs_rdma_conn *conn);
void kxs_rdma_rx_tick(struct kxs_rdma_conn *conn);
u32 kxs_rdma_rx_posted(const struct kxs_rdma_conn *conn);
u32 kxs_rdma_rx_peer_credits(const struct kxs_rdma_conn *conn);
bool kxs_rdma_rx_has_credits(const struct kxs_rdma_conn *conn);
bool kxs_rdma_rx_credits_due(const struct kxs_rdma_conn *conn);
void kxs_rdma_rx_give_credits(struct kxs_rdma_conn *conn, struct kxs_wire_record *record);

/* tx.c: the first two may sleep; the rest need the lock. */
int kxs_rdma_tx_create(struct kxs_rdma_conn *conn);
void kxs_rdma_tx_destroy(struct kxs_rdma_conn *conn);
bool kxs_rdma_add_credits(struct kxs_rdma_conn *conn, u32 count, u32 buffer_size);
void kxs_rdma_transmit(struct kxs_rdma_conn *conn);
void kxs_rdma_inquire(struct kxs_link *link);

#endif
