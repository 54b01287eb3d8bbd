// SPDX-License-Identifier: MIT
/* What the rings need once for many messages: a new look at the kernel's side. */
#include "ring.h"

static void refresh_limits(struct kxs_socket *socket)
{
	const struct kxs_control *control = socket->control;
	struct kxs_sender *tx = &socket->tx;
	uint32_t grant = load_acquire(&control->tx_grant);
	uint32_t half = tx->mask / 2 + 1;

	tx->count_limit = (int32_t)(grant - tx->count) > 0 ? grant : tx->count;
	/* Stopping at half gets a burst on its way while the rest of it is being written. */
	tx->head_limit = load_acquire(&control->tx_tail) + half;
}

bool kxs_tx_reserve(struct kxs_socket *socket, uint32_t space)
{
	struct kxs_sender *tx = &socket->tx;

	if (!tx->ring || (kxs_state(socket) & KXS_STATE_BYPASS))
		return false;
	if (kxs_tx_fits(tx, space))
		return true;
	refresh_limits(socket);
	if (kxs_tx_fits(tx, space))
		return true;

	if (!kxs_burst_flush(socket, kxs_burst_continues(socket) ? KXS_KICK_BURST : 0))
		return false;
	refresh_limits(socket);
	return kxs_tx_fits(tx, space) && !(kxs_state(socket) & KXS_STATE_BYPASS);
}

int kxs_rx_caught_up(struct kxs_socket *socket, int result)
{
	if (kxs_rx_refresh(socket))
		return result;

	__atomic_thread_fence(__ATOMIC_SEQ_CST);
	if (kxs_state(socket) & KXS_STATE_STALLED)	/* (F) */
		kxs_kick(socket, 0);
	return result;
}
