/* SPDX-License-Identifier: MIT */
/* The clients that have asked for the directory, and so are told when it changes. */
#ifndef ATMI_WATCHERS_H
#define ATMI_WATCHERS_H

#include "listener.h"

/* False if there is no memory. A client that asks twice is kept once. */
bool watchers_add(const struct caller *caller);
void watchers_for_each(void (*visit)(const struct caller *caller));
void watchers_clear(void);

#endif
