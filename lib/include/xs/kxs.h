/* SPDX-License-Identifier: MIT */
/* The Crossroads I/O API, and all that kxs adds to it. kxs(7) is the guide. */
#ifndef XS_KXS_H
#define XS_KXS_H

#include "kxs_calls.h"
#include "kxs_uapi.h"
#include "xs.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The same as kxs_fd(). */
int xs_fd(void *socket);

#ifdef __cplusplus
}
#endif

#endif
