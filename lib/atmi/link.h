/* SPDX-License-Identifier: MIT */
/* One server, as one client thread sees it: an XREQ socket that dials one endpoint. */
#ifndef ATMI_LINK_H
#define ATMI_LINK_H

#include <poll.h>
#include <xs/kxs.h>

#include "calls.h"
#include "token.h"

#define TROUBLE_MAX 1024

enum link_state {
	LINK_ASKING,		/* connected, or on the first try: a directory should come */
	LINK_READY,		/* it has the directory of this connection */
	LINK_DOWN,		/* it is dialled again soon */
	LINK_SHUNNED,		/* not soon: it has told us to wait, or is no ATMI server */
	LINK_REFUSED,		/* never */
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
	enum link_state state;
	char trouble[TROUBLE_MAX];	/* why it is down or shunned, in printable words */
	int tries_awaited;		/* until one that began in the present search has failed */
	bool full;			/* its queue had no room, and has shown none since */
	bool must_ask;			/* the query has yet to be sent */
	uint64_t query_id;
	uint64_t session;
	int owed;			/* replies */
	int offer_count;
	struct offer offers[SERVICES_MAX];
};

/* A link whose next try is further off than this is shunned. */
#define SOON_MS 1000

int link_open(struct link *link, void *context, struct calls *calls);
void link_close(struct link *link);

/* What to poll its socket for, and what to do about the result. */
struct pollfd link_interest(const struct link *link);
void link_serve(struct link *link, short revents, struct calls *calls);

void link_await_fresh_try(struct link *link, struct calls *calls);

struct offer *link_offer(struct link *link, const char *service);

#endif
