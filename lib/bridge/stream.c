// SPDX-License-Identifier: MIT
#include <arpa/inet.h>
#include <linux/sockios.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/socket.h>

#include "stream.h"

#define DEAD_PEER_TRIES	4	/* at least 3 s */

int stream_unacked(int fd)
{
	int bytes = 0;

	ioctl(fd, SIOCOUTQ, &bytes);
	return bytes;
}

bool stream_peer_is_silent(int fd)
{
	struct tcp_info info;
	socklen_t len = sizeof(info);

	return getsockopt(fd, IPPROTO_TCP, TCP_INFO, &info, &len) ||
	       MAX(info.tcpi_retransmits, info.tcpi_probes) >= DEAD_PEER_TRIES;
}

/* Its end counts as input. */
bool stream_has_input(int fd)
{
	return poll(&(struct pollfd){ .fd = fd, .events = POLLIN }, 1, 0);
}

int stream_take_error(int fd)
{
	int error = 0;

	getsockopt(fd, SOL_SOCKET, SO_ERROR, &error, &(socklen_t){ sizeof(error) });
	return error;
}

void stream_peer_address(int fd, const struct kxs_addr *addr, char text[STREAM_ADDRESS_MAX])
{
	struct ucred peer;

	if (addr->family)
		inet_ntop(addr->family, addr->bytes, text, STREAM_ADDRESS_MAX);
	else if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){ sizeof(peer) }))
		strcpy(text, "localhost");
	else
		snprintf(text, STREAM_ADDRESS_MAX, "localhost:%u:%u:%d", peer.uid, peer.gid,
			 peer.pid);
}
