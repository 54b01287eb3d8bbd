// SPDX-License-Identifier: MIT
/* A fuzzer that only ever got EINVAL would pass too, so the module is asked what was reached. */
#include <string.h>
#include <sys/ioctl.h>

#include "fuzzer.h"

static struct reach {
	bool connected[KXS_TRANSPORT_COUNT];
	bool sent, received;
} reached[KXS_TYPE_COUNT];

static bool proved_key, gave_verdict;

void note_reach(const struct socket *socket)
{
	struct kxs_endpoint_info *endpoint = ARGS(kxs_endpoint_info, .flags = KXS_INFO_SELF);
	struct kxs_socket_info *info = ARGS(kxs_socket_info, .flags = KXS_INFO_SELF);
	struct kxs_peer_info *peer = ARGS(kxs_peer_info, .flags = KXS_INFO_SELF);
	static const uint8_t no_key[KXS_KEY_BYTES];
	struct reach *reach;

	/* On a file that is no socket, KXS_INFO_SELF would give some other. */
	if (ioctl(socket->fd, KXS_IOC_KICK, 0) || ioctl(socket->fd, KXS_IOC_SOCKET_INFO, info))
		return;
	reach = &reached[info->type];
	reach->sent |= info->traffic.sent;
	reach->received |= info->traffic.received;
	for (; !ioctl(socket->fd, KXS_IOC_ENDPOINT_INFO, endpoint); endpoint->id++)
		reach->connected[endpoint->text[0] - '0'] |= endpoint->peers;
	if (info->traffic.received && !ioctl(socket->fd, KXS_IOC_PEER_INFO, peer))
		proved_key |= memcmp(peer->key, no_key, sizeof(no_key));
}

void note_verdict(void)
{
	gave_verdict = true;
}

bool keys_are_reached(void)
{
	return proved_key && gave_verdict;
}

const char *unreached(int type)
{
	const struct reach *reach = &reached[type];

	if (!reach->connected[KXS_TRANSPORT_INPROC])
		return "had an inproc:// peer";
	if (!reach->connected[KXS_TRANSPORT_RDMA])
		return "had an rdma:// peer";
	if (!reach->connected[KXS_TRANSPORT_USER])
		return "had a user pipe";
	if (!reach->sent && type != KXS_PULL)
		return "sent a message";
	return !reach->received && type != KXS_PUSH ? "received a message" : NULL;
}
