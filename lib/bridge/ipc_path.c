// SPDX-License-Identifier: MIT
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/base/error.h"
#include "lib/net/address.h"
#include "ipc_path.h"

/* With no folder of its own, which would be gone when the path is bound again. */
int ipc_path_pick(char path[IPC_PATH_SIZE])
{
	const char *folder = secure_getenv("TMPDIR");
	char absolute[PATH_MAX];
	uint64_t random;

	if (!folder || !*folder)
		folder = "/tmp";
	if (!realpath(folder, absolute) || access(absolute, W_OK | X_OK))
		return kxs_fail_because(errno,
			"ipc://* needs a directory that it may write in: set TMPDIR to one");
	if (getrandom(&random, sizeof(random), 0) < 0)
		return kxs_fail(errno);
	if (snprintf(path, IPC_PATH_SIZE, "%s/kxs-%016" PRIx64, *folder == '/' ? folder : absolute,
		     random) >= IPC_PATH_SIZE)
		return kxs_fail_because(ENAMETOOLONG,
			"TMPDIR is too long for ipc://*: it may have at most 86 bytes");
	return 0;
}

static int bind_failed(int error)
{
	switch (error) {
	case EADDRINUSE:
		return kxs_fail_because(error,
			"Address already in use: a live socket has that name; choose another, or *");
	case ENOENT:
		return kxs_fail_because(error, "The path's directory does not exist: create it");
	case EACCES:
		return kxs_fail_because(error,
			"Permission denied: this user may not write in the path's directory");
	default:
		return kxs_fail(error);
	}
}

static int remove_if_stale(const struct socket_address *address)
{
	const char *path = address->local.sun_path;
	struct stat file;
	int probe, error;

	if (lstat(path, &file))
		return errno == ENOENT ? 0 : bind_failed(errno);
	if (!S_ISSOCK(file.st_mode))
		return kxs_fail_because(EADDRINUSE, "That path exists and is not a socket");

	/* A live listener turns a datagram socket away with EPROTOTYPE, and never sees a peer. */
	probe = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	if (probe < 0)
		return kxs_fail(errno);
	error = connect(probe, &address->any, address->len) ? errno : 0;
	close(probe);
	if (error == EACCES)
		return kxs_fail_because(EADDRINUSE,
			"That path is a socket that this user may not use: choose another");
	if (error != ECONNREFUSED && error != ENOENT)
		return bind_failed(EADDRINUSE);
	return unlink(path) && errno != ENOENT ? bind_failed(errno) : 0;
}

void ipc_path_vacate(const char *path)
{
	struct stat file;

	if (path[0] != IPC_ABSTRACT && !lstat(path, &file) &&
	    (S_ISSOCK(file.st_mode) || (S_ISREG(file.st_mode) && !file.st_size)))
		unlink(path);
}

int ipc_path_bind(struct ipc_path *owned, int fd, const char *path)
{
	struct socket_address address = sockaddr_from_path(path);
	struct stat file;

	if (path[0] == IPC_ABSTRACT)
		return bind(fd, &address.any, address.len) ? bind_failed(errno) : 0;
	if (remove_if_stale(&address))
		return -1;
	if (bind(fd, &address.any, address.len) || lstat(path, &file))
		return bind_failed(errno);
	/* The program may change its directory before it closes the socket. */
	owned->absolute = realpath(path, NULL) ?: strdup(path);
	owned->device = file.st_dev;
	owned->inode = file.st_ino;
	return 0;
}

void ipc_path_release(struct ipc_path *owned)
{
	struct stat file;

	if (owned->absolute && !lstat(owned->absolute, &file) && S_ISSOCK(file.st_mode) &&
	    file.st_dev == owned->device && file.st_ino == owned->inode)
		unlink(owned->absolute);
	free(owned->absolute);
	owned->absolute = NULL;
}
