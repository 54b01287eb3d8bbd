// SPDX-License-Identifier: MIT
/* Choosing a server for a call, or saying why there is none. */
#include <stdio.h>
#include <xatmi.h>

#include "clock.h"
#include "error.h"
#include "route.h"
#include "lib/base/cancel_state.h"

enum { NO_ROOM = -2 };

struct search {
	struct client *client;
	const char *service;
	long flags;
	int64_t deadline;
	int64_t end_of_grace;	/* 0 until the first look has found nobody */
};

/* The server that owes the fewest replies; among equals, each in turn. */
static struct link *choose(struct client *client, const char *service)
{
	struct offer *best_offer = NULL;
	struct link *best = NULL;

	for (int i = 0; i < client->link_count; i++) {
		struct link *link = &client->links[i];
		struct offer *offer = link->full ? NULL : link_offer(link, service);

		if (!offer)
			continue;
		if (!best || link->owed < best->owed ||
		    (link->owed == best->owed && offer->last_used < best_offer->last_used)) {
			best = link;
			best_offer = offer;
		}
	}
	if (best)
		best_offer->last_used = ++client->sent;
	return best;
}

static int send_on(struct link *link, struct calls *calls, struct header *header,
		   const char *body, long flags)
{
	struct call *call = NULL;
	int error, state;

	if (!(flags & TPNOREPLY)) {
		call = calls_open(calls, link, header->service);
		if (!call)
			return -1;
		header->id = call->id;
	}
	header->session = link->session;
	state = cancel_disable();
	error = channel_send(link->socket, header, body) ? errno : 0;
	cancel_restore(state);
	if (!error)
		return call ? call_descriptor(call) : 0;

	if (call)
		calls_close(calls, call);
	if (error != EAGAIN && error != ECONNREFUSED)
		return fail(TPEOS, "cannot send to %s: %s", link->endpoint, xs_strerror(error));
	link->full = true;
	return NO_ROOM;
}

static const char *status_text(struct link *link, const char *service, char text[STATUS_MAX])
{
	if (!link->has_directory)
		return link_status_text(link, text);
	return link_offer(link, service) ? "its queue is full" : "does not offer it";
}

static int give_up(const struct search *search, int code, const char *what)
{
	char text[DETAIL_MAX], status[STATUS_MAX];
	size_t len = 0;

	for (int i = 0; i < search->client->link_count && len < sizeof(text); i++) {
		struct link *link = &search->client->links[i];

		len += snprintf(text + len, sizeof(text) - len, "; %s: %s", link->endpoint,
				status_text(link, search->service, status));
	}
	return fail(code, "%s %s%s", what, search->service, text);
}

/*
 * A server that was down at its last try may have come back since, so it is worth one more try,
 * and no longer than the grace. Returns until when it is worth waiting, or 0.
 */
static int64_t worth_waiting(const struct search *search)
{
	int64_t until = 0;

	for (int i = 0; i < search->client->link_count; i++) {
		struct link *link = &search->client->links[i];
		enum outlook outlook = link->has_directory ? OUTLOOK_NONE : link_outlook(link);

		if (outlook == OUTLOOK_ANSWER_DUE || link_offer(link, search->service))
			return search->deadline;
		if (outlook == OUTLOOK_RETRY_SOON && link->tries_awaited &&
		    ms_until(search->end_of_grace) && !(search->flags & TPNOBLOCK))
			until = search->end_of_grace;
	}
	return until < search->deadline ? until : search->deadline;
}

static void start_grace(struct search *search)
{
	search->end_of_grace = clock_now() + SOON_MS * MILLISECOND;
	for (int i = 0; i < search->client->link_count; i++)
		link_await_fresh_try(&search->client->links[i], &search->client->calls);
}

/* No server can take the call now. Returns how long to wait for that to change, or fails. */
static int next_timeout(struct search *search, bool quiet, int *timeout_ms)
{
	int64_t until;

	if (!search->end_of_grace)
		start_grace(search);
	until = worth_waiting(search);
	*timeout_ms = 0;

	if (!ms_until(search->deadline) && (!quiet || until == search->deadline))
		return give_up(search, TPETIME, search->client->timeout_chosen ?
			       "tpsblktime()'s time ran out before a server could take" :
			       "NDRX_TOUT ran out before a server could take");
	/* A verdict waits until all that has arrived is read. */
	if (!quiet)
		return 0;
	if (!until)
		return give_up(search, TPENOENT, "no server offers");
	/* The first search is a thread's start-up, which TPNOBLOCK does not cover. */
	if (search->flags & TPNOBLOCK && search->client->has_searched)
		return give_up(search, TPEBLOCK, "no server is ready for");
	*timeout_ms = ms_until(until);
	return 0;
}

int route_call(struct client *client, struct header *header, const char *body, long flags,
	       int64_t deadline)
{
	struct search search = {
		.client = client,
		.service = header->service,
		.flags = flags,
		.deadline = deadline,
	};
	int result = NO_ROOM, timeout_ms = 0;

	while (result == NO_ROOM) {
		/* Even the first time: a server may have died since this thread last looked. */
		int busy = client_wait(client, timeout_ms, flags);
		struct link *link = busy < 0 ? NULL : choose(client, header->service);

		timeout_ms = 0;
		if (link)
			result = send_on(link, &client->calls, header, body, flags);
		else if (busy < 0 || next_timeout(&search, !busy, &timeout_ms))
			result = -1;
	}
	client->has_searched = true;
	return result;
}
