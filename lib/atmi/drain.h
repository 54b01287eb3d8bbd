/* SPDX-License-Identifier: MIT */
#ifndef ATMI_DRAIN_H
#define ATMI_DRAIN_H

#include <stdbool.h>

/* Deals with the calls that are queued when the loop ends. Services run only if @healthy. */
void drain_calls(bool healthy);

#endif
