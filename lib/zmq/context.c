// SPDX-License-Identifier: MIT
/* Contexts, and the calls that need none. */

#include <limits.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lib/core/handle.h"
#include "front.h"

#define DEFAULT_MAX_SOCKETS	1023
#define SOCKET_LIMIT		65535

static bool forked;

static void note_fork(void)
{
	forked = true;
}

static __attribute__((constructor)) void watch_for_fork(void)
{
	pthread_atfork(NULL, NULL, note_fork);
}

bool is_inherited(const void *handle)
{
	return forked && kxs_handle_is(handle, 0);
}

void zmq_version(int *major, int *minor, int *patch)
{
	*major = 4;
	*minor = 3;
	*patch = 4;
}

int zmq_errno(void)
{
	return errno;
}

const char *zmq_strerror(int error)
{
	return kxs_strerror(error);
}

int zmq_has(const char *capability)
{
	if (!strcmp(capability, "pgm"))
		return bridge_has_multicast();
	return !strcmp(capability, "ipc") || !strcmp(capability, "curve") ||
	       !strcmp(capability, "rdma");
}

static int read_rdma_ranges(struct front_context *front)
{
	const struct parse_error *wrong = ranges_parse(secure_getenv(RDMA_RANGES_VARIABLE) ?: "",
						       front->rdma_ranges,
						       &front->rdma_range_count);

	if (!wrong)
		return 0;
	return kxs_fail_because(EINVAL,
		RDMA_RANGES_VARIABLE " takes up to 64 ranges such as 192.0.2.0/24, with commas");
}

static int read_rdma_curve(struct front_context *front)
{
	const char *text = secure_getenv(RDMA_CURVE_VARIABLE);
	long value = text && *text ? parse_number(text, 1) : 0;

	front->moves_curve = value > 0;
	return value < 0 ? kxs_fail_because(EINVAL, RDMA_CURVE_VARIABLE " takes 0 or 1") : 0;
}

static int read_session_timeout(struct kxs_context *context, struct front_context *front)
{
	const char *text = secure_getenv(SESSION_VARIABLE);

	front->session_timeout = text && *text ? parse_number(text, INT_MAX) : 0;
	if (front->session_timeout < 0)
		return kxs_fail_because(EINVAL,
			SESSION_VARIABLE " takes whole milliseconds, such as 30000");
	return front->session_timeout ? kxs_require(context, KXS_FEATURE_SESSIONS) : 0;
}

static int read_zero_copy(struct kxs_context *context, struct front_context *front)
{
	const char *text = secure_getenv(ZERO_COPY_VARIABLE);
	long value = text && *text ? parse_number(text, 1) : 0;

	if (value < 0)
		return kxs_fail_because(EINVAL, ZERO_COPY_VARIABLE " takes 0 or 1");
	front->zero_copy = value;
	return value ? kxs_require(context, KXS_FEATURE_ZERO_COPY) : 0;
}

static int set_up(struct kxs_context *context)
{
	struct front_context *front = calloc(1, sizeof(*front));

	if (!front)
		return kxs_fail(ENOMEM);
	context->api_data = front;
	context->free_api_data = free;
	front->options[ZMQ_IO_THREADS] = 1;
	front->options[ZMQ_MAX_SOCKETS] = DEFAULT_MAX_SOCKETS;
	front->options[ZMQ_THREAD_SCHED_POLICY] = -1;
	front->options[ZMQ_MAX_MSGSZ] = INT_MAX;
	front->options[ZMQ_ZERO_COPY_RECV] = true;
	front->options[ZMQ_BLOCKY] = true;
	if (sodium_init() < 0)
		return kxs_fail_because(ENOTSUP, "libsodium cannot start");
	/* The limit is kept here, so that monitors' and ZAP's own sockets do not count. */
	return kxs_require(context, KXS_FEATURE_ZEROMQ) ?: read_rdma_ranges(front) ?:
	       read_rdma_curve(front) ?: read_session_timeout(context, front) ?:
	       read_zero_copy(context, front) ?:
	       kxs_set_option(context->fd, KXS_CONTEXT_MAX_SOCKETS, &(int){ INT_MAX }, sizeof(int));
}

/* With libzmq this all but never fails, so programs have no words of their own for it. */
void *zmq_ctx_new(void)
{
	struct kxs_context *context = kxs_context_new();
	int error;

	if (context && !set_up(context))
		return context;
	error = errno;
	fprintf(stderr, "kxs: no ZeroMQ context: %s\n", kxs_strerror(error));
	if (context)
		kxs_context_term(context);
	errno = error;
	return NULL;
}

int zmq_ctx_term(void *context)
{
	return is_inherited(context) ? 0 : kxs_context_term(context);
}

int zmq_ctx_shutdown(void *handle)
{
	const struct kxs_context *context = kxs_context_get(handle);

	if (!context)
		return is_inherited(handle) ? 0 : -1;
	return kxs_ioctl(context->fd, KXS_IOC_STOP, NULL);
}

static bool is_stored(int option)
{
	return (option >= ZMQ_IO_THREADS && option <= ZMQ_ZERO_COPY_RECV) || option == ZMQ_IPV6 ||
	       option == ZMQ_BLOCKY;
}

static int *place_of(const struct kxs_context *context, int option)
{
	return &((struct front_context *)context->api_data)->options[option];
}

int zmq_ctx_set(void *handle, int option, int value)
{
	const struct kxs_context *context = kxs_context_get(handle);

	if (!context)
		return -1;
	if (!is_stored(option) || option == ZMQ_MSG_T_SIZE || value < 0 ||
	    (option == ZMQ_MAX_SOCKETS && !value))
		return kxs_fail(EINVAL);
	if (option >= ZMQ_ZERO_COPY_RECV)
		value = !!value;
	store_release(place_of(context, option), value);
	return 0;
}

int zmq_ctx_get(void *handle, int option)
{
	const struct kxs_context *context = kxs_context_get(handle);

	if (!context)
		return -1;
	if (option == ZMQ_SOCKET_LIMIT)
		return SOCKET_LIMIT;
	if (option == ZMQ_MSG_T_SIZE)
		return ZMQ_MSG_SIZE;
	if (!is_stored(option) || option == ZMQ_THREAD_AFFINITY_CPU_ADD ||
	    option == ZMQ_THREAD_AFFINITY_CPU_REMOVE)
		return kxs_fail(EINVAL);
	return load_acquire(place_of(context, option));
}

void *zmq_init(int io_threads)
{
	void *context;

	if (io_threads < 0) {
		kxs_fail(EINVAL);
		return NULL;
	}
	context = zmq_ctx_new();
	if (context)
		zmq_ctx_set(context, ZMQ_IO_THREADS, io_threads);
	return context;
}

int zmq_term(void *context)
{
	return zmq_ctx_term(context);
}

int zmq_ctx_destroy(void *context)
{
	return zmq_ctx_term(context);
}
