/* SPDX-License-Identifier: MIT */
/* One server, as one client thread sees it: an XREQ socket that dials one endpoint. */
#ifndef ATMI_LINK_H
#define ATMI_LINK_H

#include <poll.h>
#include <xs/kxs.h>

#include "calls.h"
#include "token.h"

#define STATUS_MAX 1024

/* What a caller that lacks the server's directory may hope for. */
enum outlook {
	OUTLOOK_ANSWER_DUE,	/* connected, or on the first try: a directory should come */
	OUTLOOK_RETRY_SOON,
	OUTLOOK_NONE,		/* it has refused, has told us to wait, or is no ATMI server */
};

struct offer {
	char service[NAME_SIZE];
	uint64_t last_used;
};

struct link {
	void *socket;
	int endpoint_id;
	int linger_ms;
	const struct token *token;
	char endpoint[KXS_ENDPOINT_MAX];
	bool has_directory;		/* of the present connection */
	const char *bad_answer;		/* what was wrong with what came in its place */
	bool watched;			/* false once nothing more can happen on the socket */
	int tries_awaited;		/* until one that began in the present search has failed */
	bool full;			/* its queue had no room, and has shown none since */
	bool must_ask;			/* the query has yet to be sent */
	uint64_t query_id;
	uint64_t session;
	int owed;			/* replies */
	int offer_count;
	struct offer offers[SERVICES_MAX];
};

/* No call waits for a next try that is further off than this. */
#define SOON_MS 1000

/* It is for server @index of the @count in KXS_ATMI_SERVERS. */
int link_open(struct link *link, void *context, struct calls *calls, int index, int count);
void link_close(struct link *link);

/* What to poll its socket for, and what to do about the result. */
struct pollfd link_interest(const struct link *link);
void link_serve(struct link *link, short revents, struct calls *calls);

/* Both are for a link with no directory, and ask the module. */
enum outlook link_outlook(const struct link *link);
const char *link_status_text(const struct link *link, char text[STATUS_MAX]);

void link_await_fresh_try(struct link *link, struct calls *calls);

struct offer *link_offer(struct link *link, const char *service);

#endif
