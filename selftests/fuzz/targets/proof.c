// SPDX-License-Identifier: MIT
/* The payload of the third handshake message. */
#include "model.h"
#include "target.h"

static void fuzz(void)
{
	size_t len = choices_left();
	u8 *data = choose_bytes(len);

	check_proof(data, len);
	free(data);
}
