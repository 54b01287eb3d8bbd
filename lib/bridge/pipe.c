// SPDX-License-Identifier: MIT
#include <errno.h>
#include <string.h>
#include <sys/ioctl.h>

#include "pipe.h"

const struct ending ending_closed = { .cause = KXS_CAUSE_CLOSED };

static enum kxs_cause cause_of(int error)
{
	switch (error) {
	case ECONNREFUSED:
	case ENOENT:
		return KXS_CAUSE_NO_LISTENER;
	case ENETUNREACH:
	case ENETDOWN:
		return KXS_CAUSE_NO_ROUTE;
	case EHOSTUNREACH:
	case EHOSTDOWN:
		return KXS_CAUSE_UNREACHABLE;
	case ETIMEDOUT:
		return KXS_CAUSE_PEER_SILENT;
	case ECONNRESET:
	case ECONNABORTED:
	case EPIPE:
		return KXS_CAUSE_CONNECTION_LOST;
	default:
		return KXS_CAUSE_SYSTEM;
	}
}

struct ending ending_from_errno(int error)
{
	return (struct ending){ cause_of(error), error };
}

int pipe_attach(const struct endpoint *endpoint, struct kxs_attach_args *args)
{
	args->size = endpoint->bridge->features & KXS_FEATURE_ZEROMQ ? sizeof(*args) :
								       KXS_ATTACH_ARGS_SIZE_1;
	args->cookie = (uintptr_t)endpoint;
	return ioctl(endpoint->bridge->orders.fd, KXS_IOC_ATTACH, args);
}

bool pipe_report(int fd, uint32_t flags, uint32_t unacked_bytes)
{
	struct kxs_pipe_report_args args = {
		.size = sizeof(args),
		.flags = flags,
		.unacked_bytes = unacked_bytes,
	};

	return ioctl(fd, KXS_IOC_PIPE_REPORT, &args) == KXS_PIPE_DISCARDS;
}

int pipe_start(int fd, const struct identity *peer, struct kxs_pipe_start_args *args)
{
	args->size = sizeof(*args);
	args->identity_len = peer->len;
	memcpy(args->identity, peer->bytes, peer->len);
	return ioctl(fd, KXS_IOC_PIPE_START, args) ? errno : 0;
}

int pipe_status(int fd, struct kxs_pipe_status *args)
{
	*args = (struct kxs_pipe_status){ .size = sizeof(*args) };
	return ioctl(fd, KXS_IOC_PIPE_STATUS, args) ? errno : 0;
}

int pipe_open_anonymous(const struct endpoint *endpoint, struct watch *pipe, uint32_t events)
{
	struct loop *loop = &endpoint->bridge->loop;
	int error;

	pipe->fd = pipe_attach(endpoint, &(struct kxs_attach_args){});
	if (pipe->fd < 0)
		return errno;
	error = pipe_start(pipe->fd, &(struct identity){}, &(struct kxs_pipe_start_args){}) ?:
		watch_set(loop, pipe, events);
	if (error)
		pipe_end(loop, pipe, ending_from_errno(error));
	return error;
}

void pipe_end(struct loop *loop, struct watch *pipe, struct ending why)
{
	pipe_end_because(loop, pipe, &(struct kxs_reason){
		.cause = why.cause, .error = why.error, .peer_type = KXS_TYPE_UNKNOWN,
	});
}

void pipe_end_because(struct loop *loop, struct watch *pipe, const struct kxs_reason *reason)
{
	struct kxs_pipe_end_args args = {
		.size = sizeof(args),
		.flags = reason->flags & KXS_REASON_REMOTE ? KXS_PIPE_END_REMOTE : 0,
		.cause = reason->cause,
		.error = reason->error,
		.status = reason->status,
		.peer_type = reason->peer_type < KXS_TYPE_COUNT ? reason->peer_type + 1 : 0,
		.refusal = { reason->code, reason->retry_ms,
			     MIN(reason->data_len, KXS_REFUSAL_MAX) },
	};

	memcpy(args.refusal.data, reason->data, args.refusal.data_len);
	if (pipe->fd >= 0)
		ioctl(pipe->fd, KXS_IOC_PIPE_END, &args);
	watch_close(loop, pipe);
}
