/* SPDX-License-Identifier: GPL-2.0 */
/*
 * rdma://. A connection's set-up and teardown run in its link's work. The
 * rdma_cm handlers and the completions take the socket's lock, and only record
 * what happened or move data.
 */
#ifndef KXS_RDMA_H
#define KXS_RDMA_H

#include <linux/types.h>
#include <linux/hrtimer.h>
#include <linux/irq_poll.h>
#include <rdma/ib_verbs.h>
#include <rdma/rdma_cm.h>

#include "transport/rdma/provider.h"
#include "transport/rdma/quirks.h"
#include "transport/rdma/wire.h"
#include "transport/transports.h"

/* The first receive window, with the reserve. window.c has the larger ones. */
#define KXS_SMALL_BUFFER	KXS_CHUNK_MIN
#define KXS_SMALL_WINDOW	8

/* In each direction. Some providers keep an entry free, and then round up to a power of two. */
#define KXS_RDMA_REQUESTS	63
#define KXS_RECV_CHUNKS		4	/* in one receive buffer */
#define KXS_CHAIN_MAX		6	/* records in one post */
#define KXS_SEND_SPANS		5	/* pieces of a queue in one record */

/* kxs's own 42 KiB, and a queue pair, a completion queue and an id as rxe has them. */
#define KXS_RDMA_LINK_BYTES	(SZ_1K * (42 + 77))

enum kxs_rdma_phase {
	KXS_RDMA_IDLE,
	KXS_RDMA_RESOLVING,
	KXS_RDMA_ROUTED,
	KXS_RDMA_REQUESTED,	/* incoming, and not answered yet */
	KXS_RDMA_CONNECTING,	/* has called rdma_connect() or rdma_accept() */
	KXS_RDMA_ESTABLISHED,
};

struct kxs_rdma_device;
struct kxs_rdma_exposer;
struct kxs_rdma_fetcher;
struct kxs_rdma_mappings;
struct kxs_rdma_seal;
struct kxs_rdma_throttle;
struct kxs_rdma_tx;
struct kxs_rdma_window;

struct kxs_rdma_conn {
	struct kxs_link link;
	enum kxs_rdma_phase phase;
	u32 features;		/* that both sides have */
	u8 offers[2][KXS_WIRE_ACCEPT_LEN];	/* the dialler's and the accept, as sent */
	struct rdma_cm_id *id;
	struct ib_qp *qp;
	struct ib_cq *cq;
	struct ib_pd *pd;
	struct kxs_rdma_mappings *mappings;
	struct kxs_rdma_window *window;
	struct kxs_rdma_tx *tx;
	struct kxs_rdma_seal *seal;	/* NULL without keys */
	/* These are zeros unless this side has offered slices. It then has @pd to itself. */
	u8 reads_in, reads_out;	/* at once */
	struct kxs_rdma_exposer *exposer;
	struct kxs_rdma_fetcher *fetcher;
	u32 max_send_spans;
	u32 max_recv_chunks;
	u32 max_inline;

	spinlock_t poll_lock;	/* keeps completions in order; taken before the socket's */
	bool polling;
	bool unarmed;		/* a busy poller is about, until it sleeps or the timer fires */
	struct hrtimer arm_timer;
	struct irq_poll poller;
	struct completion flushed;	/* the last receive has come back with an error */

	/* The peer's buffers: the size of each, in the order they will fill. */
	u32 credit_sizes[KXS_WIRE_CREDITS_MAX];
	u32 first_credit;
	u32 credits;

	/* With a session: DATA records that the pipe has taken, and as the peer knows it. */
	u8 taken;
	u8 acked;

	bool got_first;		/* some record has arrived */
	bool stands_by;		/* so the peer greets once more */
	bool got_fin;
	bool drained;		/* so a slice that is not fetched never will be */
	bool has_gap;		/* after such a slice */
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

static inline bool kxs_rdma_is_iwarp(const struct rdma_cm_id *id)
{
	return rdma_protocol_iwarp(id->device, id->port_num);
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
void kxs_rdma_release(struct kxs_endpoint *ep);

/* dma.c; the first two may sleep. */
struct kxs_rdma_mappings *kxs_rdma_mappings_create(struct ib_device *device);
void kxs_rdma_mappings_destroy(struct kxs_rdma_mappings *mappings);
bool kxs_rdma_map_for_receive(struct kxs_rdma_conn *conn, struct kxs_chunk *chunk);
void kxs_rdma_release_to_cpu(struct kxs_chunk *chunk);
u64 kxs_rdma_chunk_dma(const struct kxs_chunk *chunk);
bool kxs_rdma_map_for_send(struct kxs_rdma_conn *conn, struct kxs_chunk **chunk,
			   struct ib_sge *sge);

/* listen.c */
int kxs_rdma_listen(struct kxs_endpoint *ep, enum kxs_cause *cause);
void kxs_rdma_unlisten(struct kxs_endpoint *ep);
void kxs_rdma_read_request(const struct kxs_endpoint *ep, const struct kxs_offer *offer,
			   struct kxs_request *request);
void kxs_rdma_reject(struct rdma_cm_id *id, const struct kxs_socket *sock,
		     const struct kxs_reason *reason);

/* throttle.c; the first may sleep. */
int kxs_rdma_throttle_enter(struct kxs_rdma_conn *conn);
void kxs_rdma_throttle_leave(struct kxs_rdma_conn *conn);

/* cm.c; the last needs the lock. */
int kxs_rdma_cm_handler(struct rdma_cm_id *id, struct rdma_cm_event *event);
u32 kxs_rdma_features(const struct kxs_endpoint *ep, const struct ib_device *device);
void kxs_rdma_limit_reads(struct kxs_rdma_conn *conn, const struct rdma_conn_param *request);
bool kxs_rdma_hides_identity(const struct kxs_endpoint *ep, u32 features);
void kxs_rdma_check_identity(const struct kxs_endpoint *ep, const struct kxs_offer *offer,
			     struct kxs_reason *reason);
void kxs_rdma_check_accept(const struct kxs_link *link, const struct kxs_offer *accept,
			   struct kxs_reason *reason);
void kxs_rdma_advance(struct kxs_link *link);
void kxs_rdma_record_came_early(struct kxs_rdma_conn *conn);

/* cq.c; none is called with the socket's lock. */
int kxs_rdma_cq_create(struct kxs_rdma_conn *conn, int entries);
void kxs_rdma_poll(struct kxs_link *link);
void kxs_rdma_busy_poll(struct kxs_link *link, bool again);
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

/* rx.c; all need the lock. */
void kxs_rdma_take_hello(struct kxs_rdma_conn *conn, const u8 *body, u32 len);
void kxs_rdma_recv_done(struct ib_cq *cq, struct ib_wc *wc);
bool kxs_rdma_rx_process(struct kxs_rdma_conn *conn);
bool kxs_rdma_rx_is_stuck(const struct kxs_rdma_conn *conn);

/* tx.c: the first two may sleep; the rest need the lock. */
int kxs_rdma_tx_create(struct kxs_rdma_conn *conn);
void kxs_rdma_tx_destroy(struct kxs_rdma_conn *conn);
bool kxs_rdma_add_credits(struct kxs_rdma_conn *conn, u32 count, u32 buffer_size);
bool kxs_rdma_take_ack(struct kxs_rdma_conn *conn, u8 acked);
void kxs_rdma_confirm(struct kxs_rdma_conn *conn);
u32 kxs_rdma_write_greeting(struct kxs_rdma_conn *conn, u8 *body);
void kxs_rdma_transmit(struct kxs_rdma_conn *conn);
void kxs_rdma_inquire(struct kxs_link *link);

#endif
