// SPDX-License-Identifier: MIT
/* The Noise handshake, and sealed records. */
#include "../../unit/noise_model/model.h"
#include "target.h"

static void fuzz(void)
{
	check_noise();
}
