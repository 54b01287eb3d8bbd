// SPDX-License-Identifier: MIT
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "backlog.h"

static ssize_t write_some(int fd, const uint8_t *bytes, size_t len)
{
	ssize_t written = write(fd, bytes, len);

	return written < 0 && errno == EAGAIN ? 0 : written;
}

static int append(struct backlog *backlog, const uint8_t *bytes, size_t len)
{
	size_t kept = backlog_len(backlog);
	uint8_t *all = malloc(kept + len);

	if (!all)
		return ENOMEM;
	if (kept)
		memcpy(all, backlog->bytes + backlog->start, kept);
	memcpy(all + kept, bytes, len);
	free(backlog->bytes);
	*backlog = (struct backlog){ .bytes = all, .end = kept + len };
	return 0;
}

int backlog_write(struct backlog *backlog, int fd, const uint8_t *bytes, size_t len)
{
	ssize_t written = len && !backlog->bytes ? write_some(fd, bytes, len) : 0;

	if (written < 0)
		return errno;
	return (size_t)written == len ? 0 : append(backlog, bytes + written, len - written);
}

int backlog_flush(struct backlog *backlog, int fd)
{
	ssize_t written;

	if (!backlog->bytes)
		return 0;
	written = write_some(fd, backlog->bytes + backlog->start, backlog->end - backlog->start);
	if (written < 0)
		return errno;
	backlog->start += written;
	if (backlog->start == backlog->end)
		backlog_clear(backlog);
	return 0;
}

void backlog_clear(struct backlog *backlog)
{
	free(backlog->bytes);
	backlog->bytes = NULL;
}
