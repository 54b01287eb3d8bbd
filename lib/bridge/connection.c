// SPDX-License-Identifier: MIT
/*
 * A stream socket joined to a user pipe. Each direction reads a chunk, converts it and writes it;
 * what the far fd does not take waits in a backlog, and until that is gone nothing more is read.
 */
#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <unistd.h>

#include "backlog.h"
#include "connection.h"
#include "pipe.h"
#include "stream.h"

#define ACK_POLL_MAX_MS	100
#define GROW_RETRY_MS	1000

enum output_state {
	OUTPUT_OPEN,
	OUTPUT_FINISHED,	/* all is sent, and awaits TCP's acknowledgment */
	OUTPUT_OVER		/* what the peer sent before is still read */
};

struct connection {
	struct kxs_bridge *bridge;
	const struct framing *framing;
	struct task task;
	struct watch socket, pipe;
	struct backlog to_socket, to_pipe;
	struct buffers buffers;
	int64_t grow_at;
	struct timer ack_timer;
	int ack_poll_ms;
	bool tcp;
	bool started;
	bool sent_fin;
	bool reset;		/* the peer has discarded output, or may have */
	bool discarded;		/* we have discarded input */
	enum output_state output;
	int output_error;
	struct ending ending;	/* with a cause: end once to_pipe is delivered */
	struct encoder encoder;
	struct decoder decoder;
};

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

/*
 * This wire cannot say that input was discarded. So the stream then ends inside a frame, as after
 * a crash, and the peer does not take its messages for delivered.
 */
static void send_fin(struct connection *conn)
{
	static const uint8_t lone_length = 2;

	if (conn->sent_fin)
		return;
	if (conn->discarded && !conn->encoder.body_left && !conn->to_socket.bytes)
		send(conn->socket.fd, &lone_length, sizeof(lone_length), 0);
	conn->sent_fin = true;
	/* A forked child may hold a copy of the fd. */
	shutdown(conn->socket.fd, SHUT_WR);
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
	pipe_end(loop, &conn->pipe, conn->ending.cause ? conn->ending : ending_closed);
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

static void start_if_greeted(struct connection *conn)
{
	if (conn->started || conn->decoder.awaits_greeting)
		return;
	conn->started = true;
	check_pipe(conn, pipe_start(conn->pipe.fd, &conn->decoder.peer,
				    can_report(conn) ? KXS_PIPE_REPORTS : 0));
}

static struct ending ending_at_eof(const struct connection *conn)
{
	if (conn->output_error && conn->output_error != EPIPE)
		return ending_from_errno(conn->output_error);
	if (!decoder_between_messages(&conn->decoder))
		return (struct ending){ .cause = KXS_CAUSE_CONNECTION_LOST };
	return ending_closed;
}

static void move_input(struct connection *conn)
{
	struct kxs_bridge *bridge = conn->bridge;
	ssize_t len = read_chunk(conn, &conn->socket);

	if (len <= 0) {
		if (!len)
			conn->ending = ending_at_eof(conn);
		else if (errno != EAGAIN)
			conn->ending = ending_from_errno(errno);
		/* After our own shutdown, the end of input says nothing about the peer. */
		conn->reset |= conn->ending.cause == KXS_CAUSE_CONNECTION_LOST &&
			       (len || conn->output != OUTPUT_OVER);
		return;
	}
	len = conn->framing->decode(&conn->decoder, bridge->input, len, bridge->output);
	conn->ending.cause = conn->decoder.failure;
	conn->discarded |= !!conn->decoder.failure;
	start_if_greeted(conn);
	check_input(conn, backlog_write(&conn->to_pipe, conn->pipe.fd, bridge->output, len));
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

static void move_output(struct connection *conn)
{
	struct kxs_bridge *bridge = conn->bridge;
	ssize_t len = read_chunk(conn, &conn->pipe);
	int error;

	if (len > 0) {
		len = conn->framing->encode(&conn->encoder, bridge->input, len, bridge->output);
		error = backlog_write(&conn->to_socket, conn->socket.fd, bridge->output, len);
		check_output(conn, error);
	} else if (!len) {
		conn->output = OUTPUT_FINISHED;
		await_ack(conn, 0);
	} else if (errno != EAGAIN) {
		check_pipe(conn, errno);
	}
}

static bool wants_input(const struct connection *conn)
{
	return !conn->to_pipe.bytes && !conn->ending.cause;
}

static bool wants_output(const struct connection *conn)
{
	return !conn->to_socket.bytes && !conn->ending.cause && conn->output == OUTPUT_OPEN;
}

/* The last step of every callback: waits for what is needed next, or frees @conn. */
static void settle(struct connection *conn)
{
	struct loop *loop = &conn->bridge->loop;
	uint32_t socket_events = (wants_input(conn) ? EPOLLIN : 0) |
				 (conn->to_socket.bytes ? EPOLLOUT : 0);
	uint32_t pipe_events = (wants_output(conn) ? EPOLLIN : 0) |
			       (conn->to_pipe.bytes ? EPOLLOUT : 0) | EPOLLPRI | EPOLLHUP;

	if (!conn->ending.cause || conn->to_pipe.bytes)
		check_pipe(conn, watch_set(loop, &conn->socket, socket_events) ?:
				 watch_set(loop, &conn->pipe, pipe_events));
	if (conn->ending.cause && !conn->to_pipe.bytes)
		destroy(&conn->task);
}

static void socket_ready(struct watch *socket, uint32_t events)
{
	struct connection *conn = container_of(socket, struct connection, socket);

	if (events & ~EPOLLIN)
		check_output(conn, backlog_flush(&conn->to_socket, socket->fd));
	if ((events & ~EPOLLOUT) && wants_input(conn))
		move_input(conn);
	settle(conn);
}

static void pipe_ready(struct watch *pipe, uint32_t events)
{
	struct connection *conn = container_of(pipe, struct connection, pipe);

	if (events & (EPOLLHUP | EPOLLERR))
		end_now(conn, ending_closed);
	if (events & EPOLLOUT)
		check_input(conn, backlog_flush(&conn->to_pipe, pipe->fd));
	if ((events & EPOLLIN) && wants_output(conn))
		move_output(conn);
	if (events & EPOLLPRI)
		answer_inquiry(conn);
	settle(conn);
}

static void poll_for_ack(struct timer *timer)
{
	struct connection *conn = container_of(timer, struct connection, ack_timer);

	await_ack(conn, 0);
	settle(conn);
}

int connection_open(struct endpoint *endpoint, const struct stream_settings *settings, int fd,
		    uint32_t serial, const struct kxs_addr *peer)
{
	struct connection *conn = calloc(1, sizeof(*conn));
	uint8_t greeting[FRAMING_GREETING_MAX];
	size_t len;

	if (!conn)
		return ENOMEM;
	conn->pipe.fd = pipe_attach(endpoint, serial, peer);
	if (conn->pipe.fd < 0) {
		int error = errno;

		free(conn);
		return error;
	}
	conn->pipe.ready = pipe_ready;
	conn->socket = (struct watch){ .fd = fd, .ready = socket_ready };
	conn->bridge = endpoint->bridge;
	conn->framing = settings->framing;
	conn->tcp = settings->tcp;
	conn->buffers = settings->buffers;
	buffers_set_connected(&conn->buffers, fd);
	timer_init(&conn->ack_timer, poll_for_ack);
	task_add(&conn->bridge->loop, &conn->task, destroy);

	len = conn->framing->greet(&conn->decoder, settings->type, &settings->identity, greeting);
	check_output(conn, backlog_write(&conn->to_socket, fd, greeting, len));
	start_if_greeted(conn);
	settle(conn);
	return 0;
}
