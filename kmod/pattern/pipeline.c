// SPDX-License-Identifier: GPL-2.0
/* PUSH and PULL: each message goes to one peer, in turn. */

#include "pattern/patterns.h"

const struct kxs_pattern kxs_push_pattern = {
	.type		= KXS_PUSH,
	.peers		= BIT(KXS_PULL),
	.flags		= KXS_PATTERN_TX_RING | KXS_PATTERN_BALANCES,
	.room		= kxs_balance_room,
	.send		= kxs_balance_send,
	.sole_pipe	= kxs_balance_sole_pipe,
};

const struct kxs_pattern kxs_pull_pattern = {
	.type		= KXS_PULL,
	.peers		= BIT(KXS_PUSH),
	.flags		= KXS_PATTERN_RX_RING,
	.peek		= kxs_fair_peek,
};
