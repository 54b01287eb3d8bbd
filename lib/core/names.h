/* SPDX-License-Identifier: MIT */
#ifndef KXS_NAMES_H
#define KXS_NAMES_H

#include <xs/kxs_calls.h>

/* Static plain words for @cause, with the remedy if there is one. */
const char *kxs_cause_advice(enum kxs_cause cause);

#endif
