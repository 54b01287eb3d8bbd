// SPDX-License-Identifier: GPL-2.0
/* The one place where the tracepoints are defined. */

#include "core/socket.h"

/* sparse cannot follow the kernel's macros here. */
#ifndef __CHECKER__
#define CREATE_TRACE_POINTS
#include "inspect/trace.h"
#endif
