/* SPDX-License-Identifier: MIT */
/* The file behind an ipc:// listener. Unasked, only a dead socket or our own is deleted. */
#ifndef KXS_BRIDGE_IPC_PATH_H
#define KXS_BRIDGE_IPC_PATH_H

#include <sys/types.h>

#include "lib/net/endpoint_parse.h"

struct ipc_path {
	char *absolute;		/* NULL: we own no file */
	dev_t device;
	ino_t inode;
};

/* Both return 0, or -1 with errno set. */
int ipc_path_pick(char path[IPC_PATH_SIZE]);
int ipc_path_bind(struct ipc_path *owned, int fd, const char *path);

/* Deletes any socket or empty file there. One with content stays, and fails the bind. */
void ipc_path_vacate(const char *path);
/* Call it while the socket is still open, which keeps its inode number from being reused. */
void ipc_path_release(struct ipc_path *owned);

#endif
