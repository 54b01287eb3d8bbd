/* SPDX-License-Identifier: MIT */
/* errno, and the words for it. */
#ifndef KXS_ERROR_H
#define KXS_ERROR_H

#include <errno.h>

/* Errors that the system has no number for. Crossroads I/O and ZeroMQ agree on these. */
enum kxs_errno {
	KXS_ERRNO_FSM = 156384763,
	KXS_ERRNO_INCOMPATIBLE,
	KXS_ERRNO_TERM,
	KXS_ERRNO_NO_THREAD
};

/* Both set errno and return -1. kxs_strerror() will give @static_text for this failure. */
int kxs_fail(int error);
int kxs_fail_because(int error, const char *static_text);

const char *kxs_strerror(int error);

#endif
