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

/*
 * The socket's own fd, for poll() or epoll; the socket keeps owning it. It is
 * level-triggered: POLLIN while a receive would not block, POLLOUT while a send
 * would not, POLLPRI while an event waits.
 */
int xs_fd(void *socket);

#ifdef __cplusplus
}
#endif

#endif
