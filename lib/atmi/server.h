/* SPDX-License-Identifier: MIT */
#ifndef ATMI_SERVER_H
#define ATMI_SERVER_H

#include <stdbool.h>

/* Fails with TPEPROTO unless the calling thread is inside ndrx_main(). */
int check_server(void);
/* Whether tpexit() or TPEXIT has ended this run. */
bool exit_was_called(void);

#endif
