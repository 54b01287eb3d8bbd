/* SPDX-License-Identifier: MIT */
/* The program's half of the rings. The letters are the ordering points of uapi/kxs.h. */
#ifndef KXS_RING_H
#define KXS_RING_H

#include "lib/base/compiler.h"
#include "lib/base/part.h"
#include "burst.h"

static inline uint32_t kxs_state(const struct kxs_socket *socket)
{
	return load_acquire(&socket->control->state);
}

/* Is the send ring empty, with a promise from the kernel to take one more message? */
static inline bool kxs_tx_granted(const struct kxs_socket *socket)
{
	return socket->tx.ring && !(kxs_state(socket) & KXS_STATE_BYPASS) &&
	       load_acquire(&socket->control->tx_tail) == socket->tx.head &&
	       (int32_t)(load_acquire(&socket->control->tx_grant) - socket->tx.count) > 0;
}

/* Are a message and @space bytes within the limits that were seen last? */
static inline bool kxs_tx_fits(const struct kxs_sender *tx, uint32_t space)
{
	return tx->count != tx->count_limit && (int32_t)(tx->head_limit - (tx->head + space)) >= 0;
}

static inline unsigned char *kxs_tx_space(const struct kxs_sender *tx)
{
	return tx->ring + (tx->head & tx->mask);
}

/* Hands over the @space bytes at kxs_tx_space(). False: kxs_burst_announce() must follow. */
static inline bool kxs_tx_publish(struct kxs_socket *socket, uint32_t space)
{
	struct kxs_control *control = socket->control;

	socket->tx.count++;
	socket->tx.head += space;
	store_ordered(&control->tx_head, socket->tx.head);		/* (A) */
	return (load_ordered(&control->state) & KXS_STATE_BURST) &&	/* (B) */
	       kxs_burst_continues(socket);
}

/* Makes sure of @space bytes at kxs_tx_space(). False: the message must go by ioctl. */
bool kxs_tx_reserve(struct kxs_socket *socket, uint32_t space);

/* The oldest message, if one is known to wait. */
static inline const struct kxs_rx_record *kxs_rx_oldest(const struct kxs_receiver *rx)
{
	return (const void *)(rx->ring + (rx->tail & rx->mask));
}

static inline const unsigned char *kxs_rx_parts(const struct kxs_rx_record *record)
{
	return (const unsigned char *)(record + 1);
}

/* Looks at the kernel's index. Does a message wait? */
static inline bool kxs_rx_refresh(struct kxs_socket *socket)
{
	socket->rx.ready = load_acquire(&socket->control->rx_count) - socket->rx.taken;
	return socket->rx.ready;
}

/* Hands back the oldest message's room. False: kxs_rx_caught_up() must follow. */
static inline bool kxs_rx_release(struct kxs_socket *socket, const struct kxs_rx_record *record)
{
	struct kxs_receiver *rx = &socket->rx;

	rx->tail += sizeof(*record) + record->len;
	store_release(&socket->control->rx_taken, ++rx->taken);		/* (E) */
	return --rx->ready;
}

/* All known messages are taken. Returns @result, so that a fast path can end with this call. */
int kxs_rx_caught_up(struct kxs_socket *socket, int result);

#endif
