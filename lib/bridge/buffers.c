// SPDX-License-Identifier: MIT
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <unistd.h>

#include "lib/base/device.h"
#include "buffers.h"
#include "internal.h"

#define KIB			1024
#define SMALL_ALLOWANCE_KIB	(256 * KIB)

/* Linux doubles each of these buffers. */
#define SMALL_SNDBUF	(16 * KIB)
#define SMALL_RCVBUF	(24 * KIB)
#define SMALL_CHUNK	(16 * KIB)
#define USUAL_BUFFER	(64 * KIB)
#define USUAL_CHUNK	(32 * KIB)
/* With fewer than a few segments in a window, TCP waits for delayed acknowledgments. */
#define SMALL_SEGMENT	(4 * KIB)

/* SO_BUF_LOCK's bits, from <linux/socket.h>. */
#define LOCK_SNDBUF	1
#define LOCK_RCVBUF	2

static void set_size(int fd, int name, int size)
{
	if (size)
		setsockopt(fd, SOL_SOCKET, name, &size, sizeof(size));
}

static uint64_t size_of(int fd, int name)
{
	int size = 0;

	getsockopt(fd, SOL_SOCKET, name, &size, &(socklen_t){ sizeof(size) });
	return size;
}

/* A size that is set this early also bounds the window that TCP can ever offer. */
void buffers_set_unconnected(const struct buffers *buffers, int fd)
{
	set_size(fd, SO_SNDBUF, buffers->sndbuf ?: buffers->small ? SMALL_SNDBUF : 0);
	set_size(fd, SO_RCVBUF, buffers->rcvbuf ?: buffers->small ? SMALL_RCVBUF : 0);
	if (buffers->small && buffers->tcp)
		setsockopt(fd, IPPROTO_TCP, TCP_MAXSEG, &(int){ SMALL_SEGMENT }, sizeof(int));
}

void buffers_set_connected(const struct buffers *buffers, int fd)
{
	/* An accepted ipc:// socket inherits nothing. */
	if (!buffers->tcp) {
		buffers_set_unconnected(buffers, fd);
	} else if (buffers->growth) {
		set_size(fd, SO_SNDBUF, buffers->sndbuf ? 0 : USUAL_BUFFER);
		set_size(fd, SO_RCVBUF, buffers->rcvbuf ? 0 : USUAL_BUFFER);
	}
}

/* The last of the three numbers is as far as TCP grows a buffer by itself. */
static uint64_t tcp_ceiling(const char *path, uint64_t usual)
{
	FILE *file = fopen(path, "re");
	unsigned int bytes;
	bool known = file && fscanf(file, "%*u %*u %u", &bytes) == 1;

	if (file)
		fclose(file);
	return known ? bytes : usual;
}

static uint32_t growth_of(const struct buffers *buffers)
{
	uint64_t bytes = 2 * (BRIDGE_CHUNK - buffers->chunk);

	if (buffers->tcp && !buffers->sndbuf)
		bytes += tcp_ceiling("/proc/sys/net/ipv4/tcp_wmem", 4 * KIB * KIB);
	if (buffers->tcp && !buffers->rcvbuf)
		bytes += tcp_ceiling("/proc/sys/net/ipv4/tcp_rmem", 6 * KIB * KIB);
	return MIN(bytes, INT32_MAX);
}

int buffers_plan(const struct bridge_socket *owner, bool tcp, struct buffers *buffers)
{
	int allowance, probe;
	uint64_t bytes;

	*buffers = (struct buffers){ .tcp = tcp, .chunk = BRIDGE_CHUNK };
	if (kxs_get_int_option(owner->fd, KXS_OPT_SNDBUF, &buffers->sndbuf) ||
	    kxs_get_int_option(owner->fd, KXS_OPT_RCVBUF, &buffers->rcvbuf))
		return -1;
	if (!(owner->context->features & KXS_FEATURE_BUFFERS))
		return 0;
	if (kxs_get_int_option(owner->fd, KXS_OPT_ALLOWANCE, &allowance))
		return -1;
	buffers->small = allowance < SMALL_ALLOWANCE_KIB;
	buffers->chunk = buffers->small ? SMALL_CHUNK : USUAL_CHUNK;
	buffers->growth = buffers->small ? 0 : growth_of(buffers);

	/* Only a socket can tell what the host's limits leave of these sizes. */
	probe = socket(tcp ? AF_INET : AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	if (probe < 0)
		return kxs_fail(errno);
	buffers_set_unconnected(buffers, probe);
	buffers_set_connected(buffers, probe);
	bytes = size_of(probe, SO_SNDBUF) + (tcp ? size_of(probe, SO_RCVBUF) : 0);
	buffers->bytes = MIN(bytes + 2 * buffers->chunk, INT32_MAX);
	close(probe);
	return 0;
}

void buffers_grow(struct buffers *buffers, int fd, int pipe)
{
	int locks = (buffers->sndbuf ? LOCK_SNDBUF : 0) | (buffers->rcvbuf ? LOCK_RCVBUF : 0);

	if (ioctl(pipe, KXS_IOC_PIPE_GROW, (unsigned long)buffers->growth))
		return;
	if (buffers->tcp)
		setsockopt(fd, SOL_SOCKET, SO_BUF_LOCK, &locks, sizeof(locks));
	buffers->chunk = BRIDGE_CHUNK;
	buffers->growth = 0;
}
