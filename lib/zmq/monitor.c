// SPDX-License-Identifier: MIT
/* zmq_socket_monitor(): a thread turns the module's notices into messages on an inproc PAIR. */

#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "lib/base/cancel_state.h"
#include "lib/base/thread.h"
#include "peers.h"

#define NOTICE_BIND_FAILED KXS_NOTICE_OWN

struct monitor {
	int notices, stop;	/* fds */
	struct kxs_socket *pair;
	int events;
	bool raw;
	bool started;
	pthread_t thread;
};

/* False once the monitor is to stop. */
static bool await(const struct monitor *monitor, int fd, short events)
{
	struct pollfd fds[] = { { monitor->stop, POLLIN, 0 }, { fd, events, 0 } };

	poll(fds, LENGTH_OF(fds), -1);
	return !fds[0].revents;
}

/* Waits for the reader, and meanwhile the module keeps the further notices. */
static void emit(const struct monitor *monitor, enum zmq_event event, int32_t value,
		 const char *text)
{
	const struct {
		uint16_t event;
		int32_t value;
	} __attribute__((packed)) head = { event, value };
	bool may_wait = true;

	if (!(monitor->events & event))
		return;
	while (kxs_send(monitor->pair, &head, sizeof(head), KXS_DONTWAIT | KXS_SNDMORE) < 0) {
		if (errno != EAGAIN || !may_wait)
			return;
		may_wait = await(monitor, monitor->pair->fd, POLLOUT);
	}
	kxs_send(monitor->pair, text, strnlen(text, KXS_ENDPOINT_MAX), KXS_DONTWAIT);
}

static int fd_of(const struct kxs_notice *notice)
{
	return notice->flags & KXS_NOTICE_BRIDGED ? notice->tag : fd_in_name_only(notice->peer);
}

static void emit_connection(const struct monitor *monitor, const struct kxs_notice *notice)
{
	emit(monitor,
	     notice->flags & KXS_NOTICE_INCOMING ? ZMQ_EVENT_ACCEPTED : ZMQ_EVENT_CONNECTED,
	     fd_of(notice), notice->text);
}

static bool is_decision(const struct kxs_notice *notice)
{
	return notice->cause <= KXS_CAUSE_LAST_DECISION && notice->cause != KXS_CAUSE_CLOSED;
}

static int errno_of(const struct kxs_notice *notice)
{
	if (notice->error)
		return notice->error;
	if (notice->cause == KXS_CAUSE_TIMEOUT)
		return ETIMEDOUT;
	/* These two are what libzmq gives for a missing ZAP handler, and for a hang-up. */
	if (notice->cause == KXS_CAUSE_NOT_AUTHORIZED)
		return EFAULT;
	return is_decision(notice) ? ECONNREFUSED : EPIPE;
}

/* What libzmq would call it; or 0. */
static int protocol_fault(const struct kxs_notice *notice)
{
	if (notice->flags & KXS_NOTICE_BRIDGED)
		return notice->status;
	if (notice->cause == KXS_CAUSE_NO_KEYS)
		return ZMTP_MECHANISM_MISMATCH;
	if (notice->cause == KXS_CAUSE_WRONG_SERVER_KEY || notice->cause == KXS_CAUSE_TAMPERED)
		return ZMTP_CRYPTOGRAPHIC;
	return 0;
}

static void emit_end(const struct monitor *monitor, const struct kxs_notice *notice)
{
	bool bridged = notice->flags & KXS_NOTICE_BRIDGED;
	bool was_up = notice->flags & KXS_NOTICE_WAS_UP;
	int fault = protocol_fault(notice);

	if (fault)
		emit(monitor, ZMQ_EVENT_HANDSHAKE_FAILED_PROTOCOL, fault, notice->text);
	else if (notice->cause == KXS_CAUSE_NOT_AUTHORIZED && notice->code)
		emit(monitor, ZMQ_EVENT_HANDSHAKE_FAILED_AUTH, notice->code, notice->text);
	else if (!was_up && (bridged || is_decision(notice)))
		emit(monitor, ZMQ_EVENT_HANDSHAKE_FAILED_NO_DETAIL, errno_of(notice), notice->text);

	if (bridged || was_up)
		emit(monitor, ZMQ_EVENT_DISCONNECTED, fd_of(notice), notice->text);
	else if (!(notice->flags & KXS_NOTICE_INCOMING))
		emit(monitor, ZMQ_EVENT_CLOSED, -1, notice->text);
}

static void translate(const struct monitor *monitor, const struct kxs_notice *notice)
{
	switch (notice->type) {
	case KXS_NOTICE_LISTENING:
		return emit(monitor, ZMQ_EVENT_LISTENING, -1, notice->text);
	case NOTICE_BIND_FAILED:
		return emit(monitor, ZMQ_EVENT_BIND_FAILED, notice->error, notice->text);
	case KXS_NOTICE_UNBOUND:
		return emit(monitor, ZMQ_EVENT_CLOSED, -1, notice->text);
	case KXS_NOTICE_TURNED_AWAY:
		return emit(monitor, ZMQ_EVENT_ACCEPT_FAILED, ECONNREFUSED, notice->text);
	case KXS_NOTICE_DIALLING:
		return emit(monitor, ZMQ_EVENT_CONNECT_DELAYED, EINPROGRESS, notice->text);
	case KXS_NOTICE_RETRYING:
		return emit(monitor, ZMQ_EVENT_CONNECT_RETRIED, notice->tag, notice->text);
	case KXS_NOTICE_ATTACHED:
		return emit_connection(monitor, notice);
	case KXS_NOTICE_ENDED:
		return emit_end(monitor, notice);
	case KXS_NOTICE_UP:
		if (!(notice->flags & KXS_NOTICE_BRIDGED))
			emit_connection(monitor, notice);
		if (!monitor->raw)
			emit(monitor, ZMQ_EVENT_HANDSHAKE_SUCCEEDED, 0, notice->text);
	}
}

static void *run(void *arg)
{
	const struct monitor *monitor = arg;
	struct kxs_notice notice;
	bool goes_on;

	pthread_setname_np(pthread_self(), "kxs-monitor");
	do {
		goes_on = await(monitor, monitor->notices, POLLIN);
		while (read(monitor->notices, &notice, sizeof(notice)) > 0)
			translate(monitor, &notice);
	} while (goes_on);
	emit(monitor, ZMQ_EVENT_MONITOR_STOPPED, 0, "");
	return NULL;
}

void monitor_bind_failed(const struct monitor *monitor, const char *endpoint, int error)
{
	struct kxs_notice notice = { .type = NOTICE_BIND_FAILED, .error = error };

	snprintf(notice.text, sizeof(notice.text), "%s", endpoint);
	/* With no room the module counts it as lost. */
	if (monitor && write(monitor->notices, &notice, sizeof(notice)) < 0)
		errno = error;
}

void monitor_stop(struct monitor *monitor)
{
	if (!monitor)
		return;
	if (monitor->started) {
		eventfd_write(monitor->stop, 1);
		pthread_join(monitor->thread, NULL);
	}
	if (monitor->notices >= 0)
		close(monitor->notices);
	if (monitor->stop >= 0)
		close(monitor->stop);
	if (monitor->pair)
		kxs_socket_close(monitor->pair);
	free(monitor);
}

static int start(struct monitor *monitor, const struct kxs_socket *socket, const char *endpoint)
{
	int error;

	/* First, since a connection may be under way. */
	monitor->notices = kxs_ioctl(socket->fd, KXS_IOC_WATCH, NULL);
	if (monitor->notices < 0)
		return -1;
	monitor->stop = eventfd(0, EFD_CLOEXEC);
	if (monitor->stop < 0)
		return kxs_fail(errno);
	monitor->pair = kxs_socket_open(socket->context, KXS_PAIR);
	if (!monitor->pair || set_in_module(monitor->pair, KXS_OPT_ZEROMQ, true) ||
	    kxs_bind(monitor->pair, endpoint))
		return -1;
	error = kxs_thread_start(&monitor->thread, run, monitor);
	monitor->started = !error;
	return error ? kxs_fail(error) : 0;
}

static int replace(struct kxs_socket *socket, const char *endpoint, int events)
{
	struct front_socket *front = front_of(socket);
	struct monitor *monitor;
	int error;

	monitor_stop(front->monitor);
	front->monitor = NULL;
	if (!endpoint)
		return 0;
	monitor = malloc(sizeof(*monitor));
	if (!monitor)
		return kxs_fail(ENOMEM);
	*monitor = (struct monitor){
		.notices = -1, .stop = -1, .events = events, .raw = is_raw(front),
	};
	if (!start(monitor, socket, endpoint)) {
		front->monitor = monitor;
		return 0;
	}
	error = errno;
	monitor_stop(monitor);
	errno = error;
	return -1;
}

int zmq_socket_monitor(void *handle, const char *endpoint, int events)
{
	struct kxs_socket *socket = kxs_socket_get(handle);
	int state, result;

	if (!socket)
		return -1;
	if (endpoint && strncmp(endpoint, "inproc://", strlen("inproc://")))
		return kxs_fail_because(strstr(endpoint, "://") ? EPROTONOSUPPORT : EINVAL,
					"A monitor's endpoint must be inproc://NAME");
	state = cancel_disable();
	result = replace(socket, endpoint, events);
	cancel_restore(state);
	return result;
}
