/* SPDX-License-Identifier: MIT */
#ifndef ATMI_DISPATCH_H
#define ATMI_DISPATCH_H

#include "message.h"

/* Which calls run. The others are turned away, or dropped if they want no reply. */
enum serving {
	SERVE_ALL,
	SERVE_NOREPLY,
	SERVE_NONE,
};

/* Has the loop serve the listener's requests, one a turn. */
int dispatch_start(bool tpreturn_returns);
/* Takes one request, if one is waiting. */
enum verdict dispatch_one(enum serving serving);
/* How many calls SERVE_NONE has dropped. */
unsigned long dispatch_dropped(void);

#endif
