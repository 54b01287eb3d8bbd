/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Large parts by RDMA READ. The sender exposes a slice of a region, and says so in the stream. It
 * may do that only with a grant, which is the receiver's promise to fetch the slice at once,
 * whatever its program does. The answer takes the key away again.
 */
#ifndef KXS_SLICE_H
#define KXS_SLICE_H

#include "core/arena.h"
#include "transport/rdma/window.h"

/* Besides records: a slice's two invalidations and its registration; and reads. */
#define KXS_EXPOSE_REQUESTS	(3 * KXS_WIRE_SLICES_MAX)
#define KXS_READS		6
#define KXS_READ_REQUESTS	46

/* How soon a slice that found no memory tries again. */
#define KXS_SLICE_RETRY		msecs_to_jiffies(20)

/* A larger queue pair, the registrations of both sides, and their scatter lists. */
#define KXS_SLICE_LINK_BYTES	SZ_128K

/* expose.c. The first three may sleep, and the others need the socket's lock. */
int kxs_rdma_exposer_create(struct kxs_rdma_conn *conn);
void kxs_rdma_exposer_tend(struct kxs_rdma_conn *conn);
void kxs_rdma_exposer_destroy(struct kxs_rdma_conn *conn);
bool kxs_rdma_exposes(const struct kxs_rdma_conn *conn);
bool kxs_rdma_expose(struct kxs_rdma_conn *conn, const struct kxs_span *next,
		     struct kxs_slice *slice);
bool kxs_rdma_take_grant(struct kxs_rdma_conn *conn, u32 count);
bool kxs_rdma_take_fetched(struct kxs_rdma_conn *conn, u32 count, const struct ib_wc *wc);
bool kxs_rdma_next_want(struct kxs_rdma_conn *conn, u32 *returned);
bool kxs_rdma_awaits_fetch(const struct kxs_rdma_conn *conn, unsigned long *taken_before);
void kxs_rdma_exposer_tick(struct kxs_rdma_conn *conn);

/* fetch.c. The first four may sleep, and the others need the socket's lock. */
int kxs_rdma_fetcher_create(struct kxs_rdma_conn *conn);
void kxs_rdma_fetcher_tend(struct kxs_rdma_conn *conn);
void kxs_rdma_fetcher_stop(struct kxs_rdma_conn *conn);
void kxs_rdma_fetcher_destroy(struct kxs_rdma_conn *conn);
bool kxs_rdma_take_want(struct kxs_rdma_conn *conn, u32 returned);
bool kxs_rdma_take_slice(struct kxs_rdma_conn *conn, const struct kxs_slice *slice);
void kxs_rdma_post_reads(struct kxs_rdma_conn *conn);
bool kxs_rdma_is_fetching(const struct kxs_rdma_conn *conn);
bool kxs_rdma_deliver_slice(struct kxs_rdma_conn *conn);
bool kxs_rdma_next_fetched(struct kxs_rdma_conn *conn, u32 *key, u32 *count);
bool kxs_rdma_next_grant(struct kxs_rdma_conn *conn, u32 *count);
void kxs_rdma_fetcher_tick(struct kxs_rdma_conn *conn);

#endif
