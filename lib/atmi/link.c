// SPDX-License-Identifier: MIT
/*
 * The socket's queue outlives a connection, so a call can reach a server after its client has
 * reported that server dead. Each call therefore carries the session that came with the directory,
 * and a server runs only those of the present connection.
 */
#include <stdio.h>
#include <string.h>
#include <xatmi.h>

#include "buffer.h"
#include "error.h"
#include "keys.h"
#include "link.h"
#include "lib/base/cancel_state.h"

#define EVENTS_KEPT	16
/* A client reads only inside a call, and must not hold up its replies meanwhile. */
#define QUEUE_MESSAGES	(2 * CALLS_MAX)
#define QUEUE_BYTES	(256 << 20)

/* The query waits in the socket's queue until there is a connection. */
static void ask(struct link *link)
{
	const struct header query = { .kind = KIND_QUERY, .id = link->query_id };

	link->must_ask = channel_send(link->socket, &query, NULL) && errno == EAGAIN;
}

static void start_over(struct link *link, struct calls *calls)
{
	/* No server would run what is queued now, so it must not keep a closed socket dialling. */
	channel_set(link->socket, XS_LINGER, 0);
	link->has_directory = false;
	link->bad_answer = NULL;
	link->offer_count = 0;
	link->query_id = calls_fresh_id(calls);
	ask(link);
}

int link_open(struct link *link, void *context, struct calls *calls, int index, int count)
{
	const char *token = link->token->text;

	link->socket = xs_socket(context, XS_XREQ);
	if (!link->socket ||
	    (*token && xs_setsockopt(link->socket, KXS_TOKEN, token, strlen(token))) ||
	    channel_set(link->socket, KXS_EVENT_QUEUE, EVENTS_KEPT) ||
	    channel_set(link->socket, XS_RCVHWM, QUEUE_MESSAGES) ||
	    channel_set(link->socket, KXS_RCVBYTES, QUEUE_BYTES))
		return fail(TPEOS, "no socket for %s: %s", link->endpoint, xs_strerror(errno));
	if (channel_set_session(link->socket) || keys_set_client(link->socket, index, count))
		return -1;
	link->endpoint_id = channel_attach(link->socket, xs_connect, link->endpoint);
	if (link->endpoint_id < 0)
		return fail(TPESYSTEM, "KXS_ATMI_SERVERS: %s: %s", link->endpoint,
			    xs_strerror(errno));
	link->watched = true;
	start_over(link, calls);
	return 0;
}

static struct kxs_endpoint_info endpoint_of(const struct link *link)
{
	struct kxs_endpoint_info info;

	if (kxs_get_endpoint(link->socket, link->endpoint_id, &info))
		info = (struct kxs_endpoint_info){ .state = KXS_ENDPOINT_REFUSED };
	return info;
}

void link_close(struct link *link)
{
	if (!link->socket)
		return;
	if (endpoint_of(link).state != KXS_ENDPOINT_CONNECTED)
		channel_set(link->socket, XS_LINGER, 0);
	xs_close(link->socket);
}

struct offer *link_offer(struct link *link, const char *service)
{
	for (int i = 0; i < link->offer_count; i++)
		if (!strcmp(link->offers[i].service, service))
			return &link->offers[i];
	return NULL;
}

static void take_directory(struct link *link, const struct message *message)
{
	const struct header *header = &message->header;
	bool is_news = !header->id && link->has_directory && header->session == link->session;

	/* Any other is from a connection that has ended. */
	if (header->id != link->query_id && !is_news)
		return;
	channel_set(link->socket, XS_LINGER, link->linger_ms);
	link->has_directory = true;
	link->session = header->session;
	link->offer_count = header->len / NAME_SIZE;
	for (int i = 0; i < link->offer_count; i++)
		memcpy(link->offers[i].service, message->body + i * NAME_SIZE, NAME_SIZE);
}

static void take_bad_message(struct link *link, struct calls *calls, uint64_t id, const char *why)
{
	calls_fail(calls, link, id, why);
	if (!link->has_directory && (!id || id == link->query_id))
		link->bad_answer = why;
}

/* False if there was none. */
static bool take_message(struct link *link, struct calls *calls)
{
	struct message message;
	const char *why = "the server's answer is malformed";

	switch (channel_receive(link->socket, &message)) {
	case MESSAGE_NONE:
	case MESSAGE_FAILED:
		return false;
	case MESSAGE_GOOD:
		if (message.header.kind == KIND_REPLY && message.header.id != link->query_id) {
			calls_answer(calls, link, &message);
			return true;
		}
		if (message.header.kind == KIND_DIRECTORY) {
			take_directory(link, &message);
			why = NULL;
		}
		buffer_free(message.body);
		break;
	case MESSAGE_MALFORMED:
		break;
	case MESSAGE_OTHER_VERSION:
		why = "the server speaks another version of the ATMI messages";
		break;
	case MESSAGE_NO_MEMORY:
		why = "there was no memory for the server's answer";
		break;
	}
	if (why)
		take_bad_message(link, calls, message.header.id, why);
	return true;
}

static void lose_connection(struct link *link, struct calls *calls, const char *reason)
{
	char why[STATUS_MAX + 32];

	/* Replies that came before the end still count. The bound is against a new connection. */
	for (int i = 0; i < 2 * QUEUE_MESSAGES && take_message(link, calls); i++)
		;
	snprintf(why, sizeof(why), "the server was lost: %s", reason);
	calls_fail_all(calls, link, why);
	start_over(link, calls);
}

static void take_events(struct link *link, struct calls *calls)
{
	char ending[STATUS_MAX] = "";
	struct kxs_event event;

	while (!kxs_next_event(link->socket, &event, 0)) {
		if (event.type == KXS_EVENT_DISCONNECTED && !ending[0])
			kxs_reason_text(&event.reason, ending, sizeof(ending));
		if (event.lost && !ending[0])
			strcpy(ending, "its connection may have ended unseen");
		if (event.type == KXS_EVENT_RETRYING && link->tries_awaited)
			link->tries_awaited--;
	}
	if (ending[0])
		lose_connection(link, calls, ending);
	/* A socket that was refused for good is always ready, with that error. */
	if (!link->has_directory)
		link->watched = endpoint_of(link).state != KXS_ENDPOINT_REFUSED;
}

static enum outlook outlook_of(const struct link *link, const struct kxs_endpoint_info *info)
{
	if (link->bad_answer || info->state == KXS_ENDPOINT_REFUSED)
		return OUTLOOK_NONE;
	if (info->state == KXS_ENDPOINT_CONNECTED || !info->last_failure.cause)
		return OUTLOOK_ANSWER_DUE;
	return info->last_failure.retry_ms > SOON_MS ? OUTLOOK_NONE : OUTLOOK_RETRY_SOON;
}

enum outlook link_outlook(const struct link *link)
{
	const struct kxs_endpoint_info info = endpoint_of(link);

	return outlook_of(link, &info);
}

const char *link_status_text(const struct link *link, char text[STATUS_MAX])
{
	const struct kxs_endpoint_info info = endpoint_of(link);

	if (link->bad_answer)
		return link->bad_answer;
	if (outlook_of(link, &info) == OUTLOOK_ANSWER_DUE)
		return "has not said what it offers";
	kxs_reason_text(&info.last_failure, text, STATUS_MAX);
	token_explain(link->token, link->endpoint, info.last_failure.cause, text, STATUS_MAX);
	keys_explain(info.last_failure.cause, text, STATUS_MAX);
	return text;
}

/* A try that is under way may have been turned away before the server came back. */
void link_await_fresh_try(struct link *link, struct calls *calls)
{
	const struct kxs_endpoint_info info = endpoint_of(link);
	bool down = !link->has_directory && outlook_of(link, &info) == OUTLOOK_RETRY_SOON;

	if (down) {
		int state = cancel_disable();

		take_events(link, calls);
		cancel_restore(state);
	}
	link->tries_awaited = down && info.state == KXS_ENDPOINT_CONNECTING ? 2 : 1;
}

struct pollfd link_interest(const struct link *link)
{
	return (struct pollfd){
		.fd = link->watched ? xs_fd(link->socket) : -1,
		.events = POLLIN | POLLPRI | (link->must_ask || link->full ? POLLOUT : 0),
	};
}

static void take_ready(struct link *link, short revents, struct calls *calls)
{
	if (revents & POLLPRI)
		take_events(link, calls);
	if (revents & POLLOUT) {
		link->full = false;
		if (link->must_ask)
			ask(link);
	}
	if (!(revents & POLLIN) || !link->watched)
		return;
	/* To ask for a message that is not there costs a system call: expect only what is owed. */
	for (int expected = link->owed ?: 1; expected && take_message(link, calls); expected--)
		;
}

void link_serve(struct link *link, short revents, struct calls *calls)
{
	int state;

	if (!revents)
		return;
	state = cancel_disable();
	take_ready(link, revents, calls);
	cancel_restore(state);
}
