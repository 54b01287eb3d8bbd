/* SPDX-License-Identifier: GPL-2.0 */
/* The workarounds of quirks.c, where each is explained. */
#ifndef KXS_QUIRKS_H
#define KXS_QUIRKS_H

#include <linux/timer.h>
#include <rdma/rdma_cm.h>

struct kxs_rdma_conn;

/*
 * siw loses track of the requests that overflow a listener's backlog. Only iWARP has one, and
 * it allocates for every place at once, so no program may choose it.
 */
#define KXS_QUIRK_BACKLOG	1024

/* What the workarounds keep for one connection. */
struct kxs_quirks {
	int resolve_ms;			/* the length of this round of address resolution */
	long address_answer;		/* which of all answers was this round's; 0: none yet */
	struct task_struct *connect_thread;
	struct timer_list hello_timer;
	unsigned long hello_interval;	/* 0 until the timer is first set */
};

/* ib_core and rdma_cm. All but the first may sleep. */
int kxs_quirk_next_resolve_ms(struct kxs_rdma_conn *conn);
int kxs_quirk_address_answered(struct kxs_rdma_conn *conn, const struct rdma_cm_event *event);
void kxs_quirk_end_address_query(struct kxs_rdma_conn *conn);

/* rxe. The last two may sleep. */
u32 kxs_quirk_read_by_packet(struct kxs_rdma_conn *conn);
bool kxs_quirk_read_may_fall_short(const struct rdma_cm_id *id);
bool kxs_quirk_repeats_registration(const struct rdma_cm_id *id);
bool kxs_quirk_cm_message_unsafe(const struct rdma_cm_id *id);
void kxs_quirk_destroy_id_later(struct kxs_rdma_conn *conn);
void kxs_quirk_flush_notifications(const struct ib_cq *cq);

/* siw. The last needs the socket's lock, and the one before it may sleep. */
const void *kxs_quirk_reject_data(struct rdma_cm_id *id, struct rdma_cm_event *event, u8 *len);
u32 kxs_quirk_signal_from(const struct rdma_cm_id *id);
bool kxs_quirk_read_outlasts_key(const struct rdma_cm_id *id);
bool kxs_quirk_connect_blocks(const struct rdma_cm_id *id);
int kxs_quirk_connect_in_thread(struct kxs_rdma_conn *conn, int (*connect)(void *conn));
void kxs_quirk_follow_hello(struct kxs_rdma_conn *conn);

/* Stops all that runs for a dead connection, and for the module. Both may sleep. */
void kxs_quirks_stop(struct kxs_rdma_conn *conn);
void kxs_quirks_exit(void);

#endif
