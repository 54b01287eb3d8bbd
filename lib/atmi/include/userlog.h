/* SPDX-License-Identifier: MIT */
/* A program's own log, as in Enduro/X. See userlog(3). */
#ifndef KXS_USERLOG_H
#define KXS_USERLOG_H

#ifdef __cplusplus
extern "C" {
#endif

/* Each adds one line. They return 0, or -1 with errno set, and leave tperrno alone. */
int userlog(const char *format, ...);
int userlog_const(const char *text);

#ifdef __cplusplus
}
#endif

#endif
