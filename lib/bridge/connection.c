// SPDX-License-Identifier: MIT
/*
 * A stream socket joined to a user pipe. Each direction reads a chunk, converts it and writes it;
 * what the far fd does not take waits in a backlog, and until that is gone nothing more is read.
 */
#include <errno.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <unistd.h>

#include "connection.h"
#include "stream.h"

#define ACK_POLL_MAX_MS	100
#define GROW_RETRY_MS	1000

static ssize_t read_chunk(struct connection *conn, const struct watch *from)
{
	ssize_t len = read(from->fd, conn->bridge->input, conn->buffers.chunk);

	if (conn->buffers.growth && len == (ssize_t)conn->buffers.chunk &&
	    monotonic_ms() >= conn->grow_at) {
		conn->grow_at = monotonic_ms() + GROW_RETRY_MS;
		buffers_grow(&conn->buffers, conn->socket.fd, conn->pipe.fd);
	}
	return len;
}

static bool can_report(const struct connection *conn)
{
	return conn->bridge->features & KXS_FEATURE_PIPE_REPORT;
}

static int unacked(const struct connection *conn)
{
	int in_socket = conn->tcp ? stream_unacked(conn->socket.fd) - conn->sent_fin : 0;

	return MAX(in_socket, 0) + backlog_len(&conn->to_socket);
}

/* Tells the module how the connection stands. Returns how many bytes are unacknowledged. */
static int report(struct connection *conn, uint32_t flags)
{
	int bytes = unacked(conn);

	if (conn->reset)
		flags |= KXS_REPORT_RESET;
	else if (!bytes && !conn->output_error)
		flags |= KXS_REPORT_ACKED;
	if (conn->output == OUTPUT_OVER)
		flags |= KXS_REPORT_DEAF;
	conn->discarded |= pipe_report(conn->pipe.fd, flags, bytes);
	return bytes;
}

void connection_mark_discards(struct connection *conn)
{
	/* In both framings, this byte is the start of a header. */
	static const uint8_t lone_byte = 2;

	if (conn->discarded)
		send(conn->socket.fd, &lone_byte, sizeof(lone_byte), 0);
}

static void send_fin(struct connection *conn)
{
	if (conn->sent_fin)
		return;
	if (conn->protocol->farewell && !conn->to_socket.bytes)
		conn->protocol->farewell(conn);
	conn->sent_fin = true;
	/* A forked child may hold a copy of the fd. */
	shutdown(conn->socket.fd, SHUT_WR);
}

static void end_pipe(struct connection *conn)
{
	struct ending why = conn->ending.cause ? conn->ending : ending_closed;
	struct kxs_reason reason = {
		.cause = why.cause, .error = why.error, .peer_type = KXS_TYPE_UNKNOWN,
	};

	if (conn->protocol->close)
		conn->protocol->close(conn, &reason);
	pipe_end_because(&conn->bridge->loop, &conn->pipe, &reason);
	if (conn->met_as)
		conn->profile->parted(conn->profile, conn->met_as);
	profile_put(conn->profile);
}

static void destroy(struct task *task)
{
	struct connection *conn = container_of(task, struct connection, task);
	struct loop *loop = &conn->bridge->loop;

	/* Unread input would also turn the close into a reset, which drops our own output. */
	conn->discarded |= read_chunk(conn, &conn->socket) > 0 && conn->started;
	conn->reset |= stream_take_error(conn->socket.fd) == ECONNRESET;
	report(conn, 0);
	send_fin(conn);
	end_pipe(conn);
	watch_close(loop, &conn->socket);

	timer_stop(&conn->ack_timer);
	backlog_clear(&conn->to_socket);
	backlog_clear(&conn->to_pipe);
	task_remove(task);
	free(conn);
}

static void end_now(struct connection *conn, struct ending why)
{
	conn->discarded |= !!conn->to_pipe.bytes;
	backlog_clear(&conn->to_pipe);
	if (!conn->ending.cause)
		conn->ending = why;
}

static void check_pipe(struct connection *conn, int error)
{
	if (error)
		end_now(conn, ending_from_errno(error));
}

static void check_input(struct connection *conn, int error)
{
	conn->discarded |= !!error;
	check_pipe(conn, error);
}

/* Reading now ends after what has arrived. */
static void end_output(struct connection *conn)
{
	conn->output = OUTPUT_OVER;
	report(conn, 0);
	timer_stop(&conn->ack_timer);
	conn->sent_fin = true;
	shutdown(conn->socket.fd, SHUT_RDWR);
}

static void check_output(struct connection *conn, int error)
{
	if (!error)
		return;
	backlog_clear(&conn->to_socket);
	conn->output_error = error;
	conn->reset = true;
	end_output(conn);
}

void connection_send(struct connection *conn, const uint8_t *wire, size_t len)
{
	if (!conn->sent_fin)
		check_output(conn, backlog_write(&conn->to_socket, conn->socket.fd, wire, len));
}

void connection_deliver(struct connection *conn, const uint8_t *parts, size_t len)
{
	check_input(conn, backlog_write(&conn->to_pipe, conn->pipe.fd, parts, len));
}

void connection_start(struct connection *conn, const struct identity *peer,
		      struct kxs_pipe_start_args *args)
{
	conn->started = true;
	args->flags |= can_report(conn) ? KXS_PIPE_REPORTS : 0;
	check_pipe(conn, pipe_start(conn->pipe.fd, peer, args));
}

void connection_join(struct connection *conn, enum wire_protocol protocol, uint32_t flags)
{
	struct kxs_pipe_join_args args = { sizeof(args), flags, conn->socket.fd, protocol };

	/* If this fails, the bridge goes on carrying them. */
	if (!conn->tcp && (conn->bridge->features & KXS_FEATURE_PIPE_JOIN))
		ioctl(conn->pipe.fd, KXS_IOC_PIPE_JOIN, &args);
}

void connection_introduce(struct connection *conn, const struct buffer *properties)
{
	const struct stream_profile *profile = conn->profile;
	char address[STREAM_ADDRESS_MAX];
	struct kxs_pipe_status status;
	struct buffer all = {};

	if (!profile->met || pipe_status(conn->pipe.fd, &status))
		return;
	stream_peer_address(conn->socket.fd, &conn->addr, address);
	buffer_add(&all, PROPERTY_ADDRESS, sizeof(PROPERTY_ADDRESS));
	buffer_add(&all, address, strlen(address) + 1);
	buffer_add(&all, properties->bytes, properties->len);
	if (all.failed || properties->failed ||
	    !profile->met(profile, status.peer, conn->socket.fd, (char *)all.bytes, all.len))
		check_pipe(conn, ENOMEM);
	else
		conn->met_as = status.peer;
	buffer_free(&all);
}

void connection_fail(struct connection *conn, struct ending why)
{
	conn->discarded |= conn->started;
	if (!conn->ending.cause)
		conn->ending = why;
}

static struct ending ending_at_eof(const struct connection *conn, bool between_messages)
{
	if (conn->output_error && conn->output_error != EPIPE)
		return ending_from_errno(conn->output_error);
	if (!between_messages)
		return (struct ending){ .cause = KXS_CAUSE_CONNECTION_LOST };
	return ending_closed;
}

static void move_input(struct connection *conn)
{
	ssize_t len = read_chunk(conn, &conn->socket);
	int error = len < 0 ? errno : 0;
	bool between_messages;

	if (len > 0)
		conn->protocol->input(conn, conn->bridge->input, len);
	if (len > 0 || error == EAGAIN)
		return;
	between_messages = conn->protocol->input_ends(conn);
	conn->ending = error ? ending_from_errno(error) : ending_at_eof(conn, between_messages);
	/* After our own shutdown, the end of input says nothing about the peer. */
	conn->reset |= conn->ending.cause == KXS_CAUSE_CONNECTION_LOST &&
		       (error || conn->output != OUTPUT_OVER);
}

/*
 * Nothing announces TCP's acknowledgment, so look for it while a flush or the end waits. A closed
 * socket answers input with a reset and drops what it had yet to deliver, so it stays open while a
 * live peer has bytes to acknowledge. The module's linger bounds that wait.
 */
static void await_ack(struct connection *conn, uint32_t flags)
{
	bool acked = !report(conn, flags);

	if (conn->output == OUTPUT_FINISHED) {
		/* A peer that is dropped is told why, for which the socket must have room. */
		if (acked ||
		    (!conn->to_socket.bytes && !(conn->discarded && conn->protocol->greets)))
			send_fin(conn);
		if (acked || stream_peer_is_silent(conn->socket.fd))
			end_output(conn);
		/* The first release's module takes no input for a closed socket. */
		if (conn->output == OUTPUT_OVER && !can_report(conn))
			end_now(conn, ending_closed);
	}
	if (acked || conn->output == OUTPUT_OVER) {
		conn->ack_poll_ms = 0;
		return;
	}
	conn->ack_poll_ms = MIN(2 * conn->ack_poll_ms + 1, ACK_POLL_MAX_MS);
	timer_start(&conn->bridge->loop, &conn->ack_timer, conn->ack_poll_ms);
}

static void answer_inquiry(struct connection *conn)
{
	bool idle = !conn->to_pipe.bytes && !stream_has_input(conn->socket.fd);

	conn->ack_poll_ms = 0;
	await_ack(conn, idle ? KXS_REPORT_IDLE : 0);
}

void connection_finish(struct connection *conn)
{
	conn->output = OUTPUT_FINISHED;
	await_ack(conn, 0);
}

static void move_output(struct connection *conn)
{
	ssize_t len = read_chunk(conn, &conn->pipe);

	if (len > 0)
		conn->protocol->output(conn, conn->bridge->input, len);
	else if (!len)
		connection_finish(conn);
	else if (errno != EAGAIN)
		check_pipe(conn, errno);
}

static bool wants_input(const struct connection *conn)
{
	return !conn->to_pipe.bytes && !conn->ending.cause && !conn->paused;
}

static bool wants_output(const struct connection *conn)
{
	return !conn->to_socket.bytes && !conn->ending.cause && conn->output == OUTPUT_OPEN;
}

void connection_settle(struct connection *conn)
{
	struct loop *loop = &conn->bridge->loop;
	uint32_t socket_events = (wants_input(conn) ? EPOLLIN : 0) |
				 (conn->to_socket.bytes ? EPOLLOUT : 0);
	uint32_t pipe_events = (wants_output(conn) ? EPOLLIN : 0) |
			       (conn->to_pipe.bytes || conn->awaits_admission ? EPOLLOUT : 0) |
			       EPOLLPRI | EPOLLHUP;

	if (!conn->ending.cause || conn->to_pipe.bytes)
		check_pipe(conn, watch_set(loop, &conn->socket, socket_events) ?:
				 watch_set(loop, &conn->pipe, pipe_events));
	if (conn->ending.cause && !conn->to_pipe.bytes)
		destroy(&conn->task);
}

static void socket_ready(struct watch *socket, uint32_t events)
{
	struct connection *conn = container_of(socket, struct connection, socket);

	if (events & ~EPOLLIN) {
		check_output(conn, backlog_flush(&conn->to_socket, socket->fd));
		if (!conn->to_socket.bytes && conn->protocol->drained)
			conn->protocol->drained(conn);
	}
	if ((events & ~EPOLLOUT) && wants_input(conn))
		move_input(conn);
	connection_settle(conn);
}

static void pipe_ready(struct watch *pipe, uint32_t events)
{
	struct connection *conn = container_of(pipe, struct connection, pipe);

	if (events & (EPOLLHUP | EPOLLERR))
		end_now(conn, ending_closed);
	else if (conn->awaits_admission)
		conn->protocol->admitted(conn);
	if (events & EPOLLOUT)
		check_input(conn, backlog_flush(&conn->to_pipe, pipe->fd));
	if ((events & EPOLLIN) && wants_output(conn))
		move_output(conn);
	if (events & EPOLLPRI)
		answer_inquiry(conn);
	connection_settle(conn);
}

static void poll_for_ack(struct timer *timer)
{
	struct connection *conn = container_of(timer, struct connection, ack_timer);

	await_ack(conn, 0);
	connection_settle(conn);
}

int connection_open(struct endpoint *endpoint, const struct stream_settings *settings, int fd,
		    uint32_t serial, const struct kxs_addr *peer)
{
	const struct protocol *protocol = settings->protocol;
	struct connection *conn = calloc(1, protocol->size);

	if (!conn)
		return ENOMEM;
	conn->pipe.fd = pipe_attach(endpoint, &(struct kxs_attach_args){
		.flags = protocol->greets ? KXS_ATTACH_HANDSHAKE : 0,
		.serial = serial,
		.addr = *peer,
		.tag = fd,
	});
	if (conn->pipe.fd < 0) {
		int error = errno;

		free(conn);
		return error;
	}
	conn->pipe.ready = pipe_ready;
	conn->socket = (struct watch){ .fd = fd, .ready = socket_ready };
	conn->bridge = endpoint->bridge;
	conn->protocol = protocol;
	conn->profile = profile_get(settings->profile);
	conn->addr = *peer;
	conn->dialled = serial;
	conn->tcp = settings->tcp;
	conn->buffers = settings->buffers;
	buffers_set_connected(&conn->buffers, fd);
	timer_init(&conn->ack_timer, poll_for_ack);
	task_add(&conn->bridge->loop, &conn->task, destroy);

	protocol->open(conn, settings);
	connection_settle(conn);
	return 0;
}
