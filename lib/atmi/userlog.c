// SPDX-License-Identifier: MIT
/* userlog(). The file is opened for each line, so it may be rotated or deleted at any time. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>
#include <userlog.h>

#include "error.h"
#include "lib/base/cancel_state.h"

/* One system call, so that the lines of several threads and processes do not mix. */
static int write_line(int fd, char *prefix, char *text)
{
	const struct iovec parts[] = {
		{ prefix, strlen(prefix) }, { text, strlen(text) }, { "\n", 1 },
	};
	ssize_t written = TEMP_FAILURE_RETRY(writev(fd, parts, 3));

	if (written < 0)
		return -1;
	if ((size_t)written == parts[0].iov_len + parts[1].iov_len + 1)
		return 0;
	errno = EIO;
	return -1;
}

static int append_line(const char *folder, const char *date, char *prefix, char *text)
{
	char path[PATH_MAX];
	int fd, result;

	if (snprintf(path, sizeof(path), "%s/ULOG.%s", folder, date) >= PATH_MAX) {
		errno = ENAMETOOLONG;
		return -1;
	}
	fd = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC | O_NOCTTY, 0666);
	if (fd < 0)
		return -1;
	result = write_line(fd, prefix, text);
	return close(fd) ?: result;
}

static int log_text(char *text)
{
	const char *folder = secure_getenv("NDRX_ULOG");
	char date[16], prefix[96];
	struct timespec now;
	struct tm local;

	clock_gettime(CLOCK_REALTIME, &now);
	localtime_r(&now.tv_sec, &local);
	strftime(date, sizeof(date), "%Y%m%d", &local);
	snprintf(prefix, sizeof(prefix), "%05d:%s:%02d%02d%02d%02d:%-12.12s:", getpid(), date,
		 local.tm_hour, local.tm_min, local.tm_sec, (int)(now.tv_nsec / 10000000),
		 program_invocation_short_name);
	if (folder && *folder) {
		if (!append_line(folder, date, prefix, text))
			return 0;
		complain("NDRX_ULOG: cannot write %.256s/ULOG.%s: %m", folder, date);
	}
	return write_line(STDERR_FILENO, prefix, text);
}

int userlog(const char *format, ...)
{
	int saved_errno = errno, result, state;
	va_list args;
	char *text;

	if (!format) {
		errno = EINVAL;
		return -1;
	}
	va_start(args, format);
	result = vasprintf(&text, format, args);
	va_end(args);
	if (result < 0)
		return -1;
	state = cancel_disable();
	result = log_text(text);
	free(text);
	cancel_restore(state);
	if (!result)
		errno = saved_errno;
	return result;
}

int userlog_const(const char *text)
{
	return userlog(text ? "%s" : NULL, text);
}
