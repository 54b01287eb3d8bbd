// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "tools/common/cli.h"

#include "receivers.h"
#include "idle.h"
#include "message.h"
#include "relay.h"
#include "report.h"
#include "signals.h"

/* Messages in one direction before the other, the events and the clock get a turn. */
#define BATCH		1024
/* Delivery cannot be polled for, so it is awaited in slices. */
#define FLUSH_SLICE_MS	100

struct relay {
	void *socket;
	const struct options *options;
	const struct role *role;
	enum status status;
	uint64_t received;
	bool drained;		/* no message is known to wait in the socket */
	bool asked;		/* a reply is due, or a survey is open */
	bool answered;		/* the open survey has had an answer */
	int64_t survey_ends;
	struct input *input;
	struct receivers receivers;
	struct idle idle;
	struct report report;
	struct message message;
	struct output output;
};

static void finish(struct relay *relay, enum status status)
{
	if (relay->status == STATUS_RUNNING)
		relay->status = status;
}

static void take_events(struct relay *relay)
{
	struct kxs_event event;

	for (int i = 0; i < BATCH && !kxs_next_event(relay->socket, &event, 0); i++) {
		receivers_note_event(&relay->receivers, &event);
		report_event(&relay->report, &event);
	}
	report_endpoints(&relay->report);
}

static void finish_with_loss(struct relay *relay, const char *what)
{
	take_events(relay);
	/* Then the refusal has said it all. */
	if (!report_all_refused(&relay->report))
		report_loss(&relay->report, what);
	finish(relay, relay->report.refused ? STATUS_REFUSED : STATUS_FAILED);
}

/* A call on the socket has failed, with errno. */
static void handle_error(struct relay *relay, const char *action)
{
	if (errno == EAGAIN || errno == EINTR)
		return;
	if (errno == ECONNREFUSED) {
		take_events(relay);
		finish(relay, STATUS_REFUSED);
	} else if (errno == ECONNRESET) {
		finish_with_loss(relay, "the peer left before it replied");
	} else {
		complain("cannot %s: %s", action, xs_strerror(errno));
		finish(relay, STATUS_FAILED);
	}
}

static bool count_is_reached(const struct relay *relay)
{
	return relay->received >= relay->options->count;
}

static bool wants_message(const struct relay *relay)
{
	switch (relay->role->mode) {
	case MODE_SEND:
		return false;
	case MODE_BOTH:
		/* Even past the count, or a peer that answers would stall and stop reading. */
		return true;
	case MODE_ASK:
	case MODE_SURVEY:
		return relay->asked && !count_is_reached(relay);
	default:
		/* An answer from --file must have been read first. */
		return !count_is_reached(relay) &&
		       (relay->input->state == INPUT_READY || relay->input->state == INPUT_ENDED);
	}
}

static void handle_message(struct relay *relay)
{
	const struct input *input = relay->input;

	if (count_is_reached(relay) ||
	    message_is_late(&relay->message, relay->role->envelope, input->taken))
		return;
	message_print(&relay->message, relay->options, &relay->output);
	relay->received++;

	if (relay->role->mode == MODE_ASK)
		relay->asked = false;
	else if (relay->role->mode == MODE_SURVEY)
		relay->answered = true;
	else if (relay->role->mode == MODE_ANSWER &&
		 message_answer(&relay->message, relay->socket,
				input->one_message ? &input->next : NULL))
		handle_error(relay, "answer");
}

static void receive_messages(struct relay *relay, uint64_t most)
{
	uint64_t before = relay->received;

	for (; most && wants_message(relay) && relay->status == STATUS_RUNNING; most--) {
		if (message_receive(&relay->message, relay->socket, relay->role->envelope)) {
			handle_error(relay, "receive");
			break;
		}
		handle_message(relay);
	}
	relay->drained = most > 0;
	if (!output_flush(&relay->output))
		finish(relay, STATUS_FAILED);
	/* After the flush: time spent on a slow reader is not the peer's silence. */
	if (relay->received != before)
		idle_restart(&relay->idle);
}

/* The last survey stays open until --count is reached. */
static int64_t survey_due(const struct relay *relay)
{
	if (relay->role->mode != MODE_SURVEY || !relay->asked ||
	    (relay->options->count != NO_COUNT && relay->input->state != INPUT_READY &&
	     relay->input->state != INPUT_FAILED))
		return 0;
	return relay->survey_ends;
}

static bool has_message_to_send(struct relay *relay)
{
	if (relay->role->mode == MODE_SURVEY && count_is_reached(relay))
		return false;
	return role_sends_input(relay->role) && relay->input->state == INPUT_READY &&
	       !relay->asked && receivers_has_gathered(&relay->receivers);
}

static bool can_send(struct relay *relay)
{
	return has_message_to_send(relay) &&
	       receivers_has_room(&relay->receivers, relay->input->next.len);
}

static void send_messages(struct relay *relay)
{
	enum mode mode = relay->role->mode;
	struct input *input = relay->input;

	for (int i = 0; i < BATCH && relay->status == STATUS_RUNNING && can_send(relay); i++) {
		if (message_send(relay->socket, relay->role->envelope, input->taken + 1,
				 &input->next)) {
			if (errno == EMSGSIZE || errno == ENOBUFS)
				input_fail(input, xs_strerror(errno));
			else
				handle_error(relay, "send");
			return;
		}
		receivers_note_sent(&relay->receivers, input->next.len);
		input_take(input);
		relay->asked = mode == MODE_ASK || mode == MODE_SURVEY;
		if (mode == MODE_SURVEY) {
			relay->answered = false;
			relay->survey_ends = monotonic_ms() + relay->options->survey_time;
		}
	}
}

/* All has been sent and received, though not yet delivered. */
static bool work_is_done(const struct relay *relay)
{
	const struct input *input = relay->input;
	bool all_sent = input_is_over(input) && !relay->asked;

	if (relay->options->refusal)
		return false;
	if (input->state == INPUT_FAILED)
		return all_sent;

	switch (relay->role->mode) {
	case MODE_RECEIVE:
	case MODE_ANSWER:
		return count_is_reached(relay);
	case MODE_SURVEY:
		return all_sent || count_is_reached(relay);
	case MODE_BOTH:
		if (relay->options->type == XS_XPUB && relay->options->count == NO_COUNT)
			return all_sent;
		return count_is_reached(relay) &&
		       (all_sent || (input->interactive && input->state == INPUT_WAITING));
	default:
		return all_sent;
	}
}

/* Waits a little for the socket to have delivered all that was sent. */
static bool flush(struct relay *relay, int wait_ms)
{
	if (wait_ms < 0 || wait_ms > FLUSH_SLICE_MS)
		wait_ms = FLUSH_SLICE_MS;
	if (!kxs_flush(relay->socket, relay->drained ? wait_ms : 0))
		return true;
	/* A break is counted at the end, by account_for_drops(). */
	if (errno != ECONNRESET)
		handle_error(relay, "deliver");
	return false;
}

static bool is_delivered(struct relay *relay)
{
	return !role_delivers(relay->role) || flush(relay, 0);
}

static const char *what_is_awaited(struct relay *relay)
{
	const struct input *input = relay->input;

	if (work_is_done(relay) || has_message_to_send(relay))
		return "delivery";
	if (relay->asked)
		return "a reply";
	if (input->state == INPUT_READY && role_sends_input(relay->role))
		return relay->role->receivers == RECEIVERS_PEERS ? "a respondent" : "a subscriber";
	return wants_message(relay) ? "a message" : "input";
}

static void time_out(struct relay *relay)
{
	/* The silence after a survey's answers only means that they are all in. */
	if (survey_due(relay) && relay->answered) {
		relay->asked = false;
		idle_restart(&relay->idle);
		return;
	}
	take_events(relay);
	if (report_all_refused(&relay->report)) {
		finish(relay, STATUS_REFUSED);
		return;
	}
	report_timeout(&relay->report, what_is_awaited(relay));
	finish(relay, STATUS_TIMEOUT);
}

/* How long the next wait may be, in ms; -1 for ever. */
static int check_clocks(struct relay *relay)
{
	int64_t due = survey_due(relay);
	int wait_ms;

	/* This delay is kxscat's own, and short. */
	if (!receivers_has_gathered(&relay->receivers) && receivers_due(&relay->receivers)) {
		due = receivers_due(&relay->receivers);
		relay->idle.since = due;
	}
	wait_ms = idle_check(&relay->idle, relay->socket, relay->options);
	if (!wait_ms)
		time_out(relay);
	if (!due)
		return wait_ms;
	due = MAX(0, due - monotonic_ms());
	return wait_ms < 0 ? due : MIN(wait_ms, due);
}

static void wait_for_work(struct relay *relay, int wait_ms)
{
	struct input *input = relay->input;
	enum { SOCKET, INPUT, OUTPUT, SIGNAL };
	struct pollfd fds[] = {
		[SOCKET] = { .fd = xs_fd(relay->socket), .events = POLLPRI },
		[INPUT] = { .fd = -1, .events = POLLIN },
		[OUTPUT] = { .fd = -1 },
		[SIGNAL] = { .fd = signals_fd(), .events = POLLIN },
	};

	if (input->state == INPUT_WAITING)
		fds[INPUT].fd = input->fd;
	if (can_send(relay))
		fds[SOCKET].events |= POLLOUT;
	if (wants_message(relay))
		fds[SOCKET].events |= POLLIN;
	/* So that "kxscat --sub ... | head -1" ends without waiting for a second message. */
	if (relay->received && wants_message(relay) && !count_is_reached(relay))
		fds[OUTPUT].fd = STDOUT_FILENO;

	if (poll(fds, ARRAY_SIZE(fds), wait_ms) < 0) {
		handle_error(relay, "wait");
		return;
	}
	if (fds[SOCKET].revents & POLLPRI)
		take_events(relay);
	if (fds[INPUT].revents) {
		input_read(input);
		idle_note_input(&relay->idle);
	}
	if (fds[OUTPUT].revents)
		output_lose_reader(&relay->output);
}

static void take_turn(struct relay *relay)
{
	bool done;
	int wait_ms;

	receive_messages(relay, BATCH);
	if (relay->drained && survey_due(relay) && monotonic_ms() >= relay->survey_ends)
		relay->asked = false;
	send_messages(relay);

	done = work_is_done(relay);
	if (done && is_delivered(relay))
		finish(relay, STATUS_DONE);
	if (relay->drained && report_all_refused(&relay->report))
		finish(relay, STATUS_REFUSED);
	if (relay->status != STATUS_RUNNING)
		return;

	wait_ms = check_clocks(relay);
	if (relay->status != STATUS_RUNNING)
		return;
	if (done || (has_message_to_send(relay) && !can_send(relay))) {
		if (flush(relay, wait_ms))
			receivers_note_flushed(&relay->receivers);
		wait_ms = 0;
	}
	wait_for_work(relay, wait_ms);
}

/* Their senders have been told that these were delivered. */
static void print_last_messages(struct relay *relay)
{
	struct kxs_socket_info info;

	if (!kxs_get_socket(relay->socket, &info))
		receive_messages(relay, info.traffic.rx_queued + KXS_RING_MESSAGES);
}

static void account_for_drops(struct relay *relay)
{
	struct kxs_socket_info info;
	char what[80] = "messages in flight may have been lost";

	if (!role_delivers(relay->role) || kxs_get_socket(relay->socket, &info) ||
	    (!info.traffic.dropped && !info.in_doubt &&
	     !(relay->report.broke_off && info.traffic.sent)))
		return;
	if (info.traffic.dropped)
		snprintf(what, sizeof(what), "%" PRIu64 " %s dropped",
			 (uint64_t)info.traffic.dropped,
			 info.traffic.dropped == 1 ? "message was" : "messages were");
	if (relay->status == STATUS_DONE)
		relay->status = STATUS_RUNNING;
	finish_with_loss(relay, what);
}

enum status relay_run(void *socket, const struct options *options, struct input *input)
{
	struct relay relay = {
		.socket = socket,
		.options = options,
		.role = options->role,
		.status = STATUS_RUNNING,
		.input = input,
	};

	if (!report_init(&relay.report, socket, options)) {
		complain("%s", strerror(ENOMEM));
		return STATUS_FAILED;
	}
	output_init(&relay.output);
	receivers_init(&relay.receivers, relay.role->receivers, input->interactive);
	idle_restart(&relay.idle);

	while (relay.status == STATUS_RUNNING && !signals_caught())
		take_turn(&relay);
	if (relay.status == STATUS_RUNNING)
		print_last_messages(&relay);
	take_events(&relay);
	account_for_drops(&relay);

	message_free(&relay.message);
	report_free(&relay.report);
	return relay.status == STATUS_DONE && input->state == INPUT_FAILED ? STATUS_FAILED :
									     relay.status;
}
