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
#define xs_msg_t	zmq_msg_t
#define xs_msg_init	zmq_msg_init
#define xs_msg_init_data zmq_msg_init_data
#define xs_msg_data	zmq_msg_data
#define xs_msg_close	zmq_msg_close
#define xs_sendmsg	zmq_sendmsg
#define xs_recvmsg	zmq_recvmsg
#define kxs_msg_alloc(socket, msg, size) ((void)(socket), zmq_msg_init_size(msg, size))

#define XS_PUSH		ZMQ_PUSH
#define XS_PULL		ZMQ_PULL
#define XS_REQ		ZMQ_REQ
#define XS_REP		ZMQ_REP
#define XS_PUB		ZMQ_PUB
#define XS_SUB		ZMQ_SUB
#define XS_SUBSCRIBE	ZMQ_SUBSCRIBE
#define XS_SNDHWM	ZMQ_SNDHWM
#define XS_RCVHWM	ZMQ_RCVHWM
#define KXS_SECRET_KEY	ZMQ_CURVE_SECRETKEY
#define KXS_SERVER_KEY	ZMQ_CURVE_SERVERKEY
#define KXS_BUSY_POLL_US (-1)	/* libzmq has no such option, and refuses this one */
#define KXS_SESSION_TIMEOUT (-1)
#define KXS_ZERO_COPY	(-1)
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
