// SPDX-License-Identifier: GPL-2.0
/* Sealing and opening records. */

#include "transport/rdma/seal.h"

static_assert(KXS_WIRE_SEALED_MAX == KXS_CHUNK_MAX);
static_assert(sizeof(struct kxs_rdma_seal) <= SZ_2K);
static_assert(KXS_KEY_BYTES == KXS_NOISE_KEY);

int kxs_rdma_seal_create(struct kxs_rdma_conn *conn)
{
	struct kxs_pool *pool = conn->link.sock->pool;
	struct kxs_rdma_seal *seal;

	if (!conn->link.sealed)
		return 0;
	seal = kxs_pool_alloc(pool, KXS_MEMORY_CONNECTIONS, sizeof(*seal), GFP_KERNEL | __GFP_ZERO);
	if (!seal)
		return -ENOMEM;
	seal->handshake.step = conn->link.incoming ? KXS_HANDSHAKE_AWAITED :
						     KXS_HANDSHAKE_COMPUTING;
	seal->reserve = kxs_chunk_alloc(pool, KXS_MEMORY_CONNECTIONS, KXS_CHUNK_MIN, GFP_KERNEL);
	conn->seal = seal;
	return seal->reserve ? 0 : -ENOMEM;
}

/* The link is dead, so no more sealing can begin. */
void kxs_rdma_seal_stop(struct kxs_rdma_conn *conn)
{
	kxs_socket_lock(conn->link.sock);
	while (conn->seal->sealing)
		kxs_socket_yield(conn->link.sock);
	kxs_socket_unlock(conn->link.sock);
}

void kxs_rdma_seal_destroy(struct kxs_rdma_conn *conn)
{
	struct kxs_rdma_seal *seal = conn->seal;

	if (!seal)
		return;
	if (seal->reserve)
		kxs_chunk_put(seal->reserve);
	memzero_explicit(seal, sizeof(*seal));
	kxs_pool_free(conn->link.sock->pool, KXS_MEMORY_CONNECTIONS, seal, sizeof(*seal));
}

/* Finds a buffer for one more record, of @want bytes if possible. Returns how many it holds. */
u32 kxs_rdma_seal_add(struct kxs_rdma_conn *conn, size_t want)
{
	struct kxs_rdma_seal *seal = conn->seal;
	struct kxs_chunk *chunk = kxs_chunk_alloc(conn->link.sock->pool, KXS_MEMORY_OUTPUT, want,
						  GFP_ATOMIC);

	if (!chunk) {
		chunk = seal->reserve;
		refcount_inc(&chunk->refs);
	}
	seal->buffers[seal->count++] = chunk;
	return chunk->size;
}

static void seal_record(struct kxs_cipher *cipher, struct ib_send_wr *wr, u8 *to)
{
	u32 len = 0;
	int i;

	for (i = 0; i < wr->num_sge; i++) {
		memcpy(to + len, (void *)(uintptr_t)wr->sg_list[i].addr, wr->sg_list[i].length);
		len += wr->sg_list[i].length;
	}
	kxs_count(KXS_COUNT_COPIED_BYTES, len);
	kxs_cipher_seal(cipher, to, len);
	wr->num_sge = 1;
	wr->sg_list->addr = (uintptr_t)to;
	wr->sg_list->length = len + KXS_NOISE_TAG;
}

/* Leaves each request with one entry: the CPU's address of its buffer. It pauses the lock. */
void kxs_rdma_seal_chain(struct kxs_rdma_conn *conn, struct ib_send_wr *wrs)
	__must_hold(&conn->link.sock->lock)
{
	struct kxs_rdma_seal *seal = conn->seal;
	struct kxs_socket *sock = conn->link.sock;
	int budget;
	u32 i;

	seal->sealing = true;
	seal->kicked = seal->count == KXS_CHAIN_MAX;
	budget = kxs_socket_pause(sock);
	for (i = 0; i < seal->count; i++)
		seal_record(&seal->send, &wrs[i], seal->buffers[i]->start);
	kxs_socket_unpause(sock, budget);
	seal->sealing = false;
	seal->count = 0;
	if (seal->kicked)
		kxs_link_wake(&conn->link);
}

static bool open_record(struct kxs_rdma_conn *conn, struct kxs_chunk *chunk, u32 len)
{
	/* The CPU may write only to what is not mapped, unless the mapping needs no syncing. */
	kxs_rdma_release_to_cpu(chunk);
	return len <= chunk->size && kxs_cipher_open(&conn->seal->receive, chunk->start, len) &&
	       kxs_rdma_map_for_receive(conn, chunk);
}

/* Opens the records that these completions bring, in place. Returns what that has cost. */
int kxs_rdma_open_records(struct kxs_rdma_conn *conn, struct ib_wc *wcs, int count)
{
	struct kxs_rdma_seal *seal = conn->seal;
	/* Pairs with the handshake's end. */
	bool opens = smp_load_acquire(&seal->opens);
	struct ib_wc *wc;
	int cost = 0;

	for (wc = wcs; wc < wcs + count; wc++) {
		struct kxs_rdma_buffer *buffer;

		if (wc->status != IB_WC_SUCCESS || !wc->wr_cqe ||
		    wc->wr_cqe->done != kxs_rdma_recv_done)
			continue;
		buffer = container_of(wc->wr_cqe, struct kxs_rdma_buffer, cqe);
		if (!opens) {
			buffer->seal = KXS_RECORD_UNSEALED;
			continue;
		}
		seal->broken = seal->broken || !open_record(conn, buffer->chunks[0], wc->byte_len);
		buffer->seal = seal->broken ? KXS_RECORD_FORGED : KXS_RECORD_SOUND;
		cost += KXS_SEAL_COST(wc->byte_len);
		wc->byte_len -= KXS_NOISE_TAG;
	}
	return cost;
}
