/* SPDX-License-Identifier: MIT */
/* The workload calls the Crossroads API. With WITH_LIBZMQ, these names lead to libzmq's. */
#ifndef BENCH_API_H
#define BENCH_API_H

#ifdef WITH_LIBZMQ
#include <zmq.h>

#define xs_init		zmq_ctx_new
#define xs_term		zmq_ctx_term
#define xs_socket	zmq_socket
#define xs_close	zmq_close
#define xs_setsockopt	zmq_setsockopt
#define xs_bind		zmq_bind
#define xs_connect	zmq_connect
#define xs_send		zmq_send
#define xs_recv		zmq_recv
#define xs_strerror	zmq_strerror

#define XS_PUSH		ZMQ_PUSH
#define XS_PULL		ZMQ_PULL
#define XS_REQ		ZMQ_REQ
#define XS_REP		ZMQ_REP
#define XS_PUB		ZMQ_PUB
#define XS_SUB		ZMQ_SUB
#define XS_SUBSCRIBE	ZMQ_SUBSCRIBE
#define KXS_SECRET_KEY	ZMQ_CURVE_SECRETKEY
#define KXS_SERVER_KEY	ZMQ_CURVE_SERVERKEY
#define KXS_BUSY_POLL_US (-1)	/* libzmq has no such option, and refuses this one */
#define KXS_SESSION_TIMEOUT (-1)
#else
#include <xs/kxs.h>
#endif

#include <err.h>
#include <errno.h>

/* A measurement has no way on after a failure. */
#define must(call) ({							\
	const long result_ = (call);					\
									\
	if (result_ < 0)						\
		errx(1, "%s: %s", #call, xs_strerror(errno));		\
	result_;							\
})

#define must_have(call) ({						\
	void *const object_ = (call);					\
									\
	if (!object_)							\
		errx(1, "%s: %s", #call, xs_strerror(errno));		\
	object_;							\
})

#endif
