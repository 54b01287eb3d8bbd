// SPDX-License-Identifier: MIT
/* What a ZMTP peer sends, at any point of its handshake or after it. */
#include <sodium.h>

#include "selftests/unit/zmtp_model/model.h"
#include "target.h"

static void fuzz(void)
{
	assert(sodium_init() >= 0);
	if (choose(8))
		check_hostile_peer();
	else
		check_conversation();
}
