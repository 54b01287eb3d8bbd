/* SPDX-License-Identifier: MIT */
/* How long a call may take. */
#ifndef ATMI_TIMEOUT_H
#define ATMI_TIMEOUT_H

/* The seconds of NDRX_TOUT, or -1. */
int timeout_from_environment(void);
/* The seconds that tpsblktime() chose for the call that starts now, or 0. Uses up TPBLK_NEXT. */
int timeout_take(void);

#endif
