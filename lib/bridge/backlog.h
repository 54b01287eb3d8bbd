/* SPDX-License-Identifier: MIT */
/* What a non-blocking fd has not taken yet. It holds memory only while there is any. */
#ifndef KXS_BRIDGE_BACKLOG_H
#define KXS_BRIDGE_BACKLOG_H

#include <stddef.h>
#include <stdint.h>

struct backlog {
	uint8_t *bytes;		/* NULL: empty */
	size_t start, end;
};

/*
 * Both write what @fd takes, and return 0 or an errno. backlog_write() keeps the rest, behind
 * what waits already. The bridge's thread blocks SIGPIPE, so neither can raise it.
 */
int backlog_write(struct backlog *backlog, int fd, const uint8_t *bytes, size_t len);
int backlog_flush(struct backlog *backlog, int fd);

static inline size_t backlog_len(const struct backlog *backlog)
{
	return backlog->bytes ? backlog->end - backlog->start : 0;
}

void backlog_clear(struct backlog *backlog);

#endif
