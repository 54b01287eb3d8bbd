// SPDX-License-Identifier: MIT
/* Asking about a socket, its endpoints and its peers. */
#include "record.h"

/* How each listing's record starts. */
struct query {
	uint32_t size;
	uint32_t flags;
	uint32_t id;
};

struct listing {
	unsigned long request;
	size_t first_size;
};

static const struct listing sockets = { KXS_IOC_SOCKET_INFO, KXS_SOCKET_INFO_SIZE_1 };
static const struct listing endpoints = { KXS_IOC_ENDPOINT_INFO, KXS_ENDPOINT_INFO_SIZE_1 };
static const struct listing peers = { KXS_IOC_PEER_INFO, KXS_PEER_INFO_SIZE_1 };

static int no_such_object(void)
{
	return kxs_fail_because(ENOENT, "The socket has no such endpoint or peer");
}

/* Fills in @info with the socket's object of the lowest ID that is at least @id. */
static int list(void *handle, const struct listing *listing, uint64_t id, void *info, size_t size)
{
	struct query query = { .size = size, .flags = KXS_INFO_SELF, .id = id };
	const struct kxs_socket *socket = kxs_socket_get(handle);

	if (!socket || kxs_record_clear(info, size, listing->first_size))
		return -1;
	if (id > UINT32_MAX)
		return no_such_object();

	memcpy(info, &query, sizeof(query));
	if (kxs_ioctl(socket->fd, listing->request, info) < 0)
		return errno == ENOENT ? no_such_object() : -1;
	return 0;
}

int kxs_get_socket_sized(void *socket, struct kxs_socket_info *info, size_t size)
{
	return list(socket, &sockets, 0, info, size);
}

int kxs_get_endpoint_sized(void *handle, int id, struct kxs_endpoint_info *info, size_t size)
{
	const struct kxs_socket *socket = kxs_socket_get(handle);
	uint32_t wanted;

	if (!socket)
		return -1;
	wanted = id ? (uint32_t)id : socket->inproc_id;
	if (list(handle, &endpoints, wanted, info, size))
		return -1;
	return info->id == wanted ? 0 : no_such_object();
}

int kxs_next_endpoint_sized(void *socket, uint32_t after, struct kxs_endpoint_info *info,
			    size_t size)
{
	return list(socket, &endpoints, after + UINT64_C(1), info, size);
}

int kxs_next_peer_sized(void *socket, uint32_t after, struct kxs_peer_info *info, size_t size)
{
	return list(socket, &peers, after + UINT64_C(1), info, size);
}

/* What programs built against the first release call. */

int (kxs_get_socket)(void *socket, struct kxs_socket_info *info)
{
	return kxs_get_socket_sized(socket, info, sockets.first_size);
}

int (kxs_get_endpoint)(void *socket, int id, struct kxs_endpoint_info *info)
{
	return kxs_get_endpoint_sized(socket, id, info, endpoints.first_size);
}

int (kxs_next_endpoint)(void *socket, uint32_t after, struct kxs_endpoint_info *info)
{
	return kxs_next_endpoint_sized(socket, after, info, endpoints.first_size);
}

int (kxs_next_peer)(void *socket, uint32_t after, struct kxs_peer_info *info)
{
	return kxs_next_peer_sized(socket, after, info, peers.first_size);
}
