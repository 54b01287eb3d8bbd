// SPDX-License-Identifier: MIT
/* A socket's options, as the bridge needs them for one endpoint. */

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/socket.h>

#include "peers.h"

struct profile {
	struct stream_profile stream;
	struct peer_table *peers;
	unsigned int filter_count;
	struct ipc_filter filters[];
};

static const struct profile *to_profile(const struct stream_profile *stream)
{
	return (const struct profile *)stream;
}

static void free_profile(struct stream_profile *stream)
{
	peer_table_put(to_profile(stream)->peers);
	explicit_bzero(&stream->security, sizeof(stream->security));
	free(stream);
}

static bool peer_has_group(int fd, gid_t wanted)
{
	socklen_t len = 0;
	bool found = false;
	gid_t *groups;

	/* This fails, and tells the length. */
	getsockopt(fd, SOL_SOCKET, SO_PEERGROUPS, NULL, &len);
	groups = malloc(len);
	if (groups && !getsockopt(fd, SOL_SOCKET, SO_PEERGROUPS, groups, &len))
		for (size_t i = 0; i < len / sizeof(*groups); i++)
			found |= groups[i] == wanted;
	free(groups);
	return found;
}

static bool matches(const struct ipc_filter *filter, const struct ucred *peer, int fd)
{
	if (filter->kind == ZMQ_IPC_FILTER_PID)
		return filter->id == (uint32_t)peer->pid;
	if (filter->kind == ZMQ_IPC_FILTER_UID)
		return filter->id == peer->uid;
	return filter->id == peer->gid || peer_has_group(fd, filter->id);
}

static bool passes_filters(const struct stream_profile *stream, int fd)
{
	const struct profile *profile = to_profile(stream);
	struct ucred peer;

	if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){ sizeof(peer) }))
		return false;
	for (unsigned int i = 0; i < profile->filter_count; i++)
		if (matches(&profile->filters[i], &peer, fd))
			return true;
	return false;
}

static bool met(const struct stream_profile *stream, uint32_t id, int fd, const char *properties,
		size_t len)
{
	return peer_table_add(to_profile(stream)->peers, id, fd, properties, len);
}

static void parted(const struct stream_profile *stream, uint32_t id)
{
	peer_table_note_end(to_profile(stream)->peers, id);
}

static struct stream_profile from_options(const struct front_socket *front)
{
	const int *options = front->options;
	int timeout = options[ZMQ_HEARTBEAT_TIMEOUT];

	return (struct stream_profile){
		.references = 1,
		.free = free_profile,
		.raw = is_raw(front),
		.notifies = options[ZMQ_STREAM_NOTIFY],
		.security = front->protection.security,
		.ping_ivl = options[ZMQ_HEARTBEAT_IVL],
		.ping_timeout = timeout < 0 ? options[ZMQ_HEARTBEAT_IVL] : timeout,
		.ping_ttl = options[ZMQ_HEARTBEAT_TTL],
		.keepalive_idle = MAX(options[ZMQ_TCP_KEEPALIVE_IDLE], 0),
		.keepalive_interval = MAX(options[ZMQ_TCP_KEEPALIVE_INTVL], 0),
		.keepalive_probes = MAX(options[ZMQ_TCP_KEEPALIVE_CNT], 0),
		.user_timeout = options[ZMQ_TCP_MAXRT],
		.adopts = options[ZMQ_USE_FD] >= 0,
		.listening_fd = options[ZMQ_USE_FD],
		.replaces_path = true,
		.authorizes_keys = uses_curve(front),
	};
}

struct stream_profile *profile_create(const struct kxs_socket *socket,
				      const struct endpoint_spec *spec)
{
	const struct front_socket *front = front_of(socket);
	const struct protection *protection = &front->protection;
	unsigned int count = spec->scheme == SCHEME_IPC ? protection->ipc_filter_count : 0;
	struct profile *profile = malloc(sizeof(*profile) + count * sizeof(profile->filters[0]));
	struct stream_profile *stream;

	if (!profile) {
		kxs_fail(ENOMEM);
		return NULL;
	}
	stream = &profile->stream;
	*stream = from_options(front);
	strcpy(stream->device, protection->device);
	profile->peers = peer_table_get(front->peers);
	profile->filter_count = count;
	if (count) {
		memcpy(profile->filters, protection->ipc_filters,
		       count * sizeof(profile->filters[0]));
		stream->allows = passes_filters;
	}
	if (socket->abilities & KXS_CAN_RECV) {
		stream->met = met;
		stream->parted = parted;
	}
	if (spec->scheme == SCHEME_TCP && !stream->raw &&
	    (!uses_curve(front) || front->context->moves_curve) &&
	    !protection_gap(front, SCHEME_RDMA, spec->bind)) {
		stream->rdma_ranges = front->context->rdma_ranges;
		stream->rdma_range_count = front->context->rdma_range_count;
	}
	return stream;
}
