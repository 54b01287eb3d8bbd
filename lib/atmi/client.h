/* SPDX-License-Identifier: MIT */
/* One thread's links and calls. Threads share nothing, so nothing here is locked. */
#ifndef ATMI_CLIENT_H
#define ATMI_CLIENT_H

#include "link.h"

struct client {
	void *context;
	struct link *links;
	struct pollfd *fds;	/* one for each link */
	int link_count;
	int default_timeout_s;	/* NDRX_TOUT */
	int timeout_s;		/* of the present call */
	bool timeout_chosen;	/* by tpsblktime() */
	struct token token;
	uint64_t sent;
	bool has_searched;
	struct calls calls;
};

/* The calling thread's, which dials the servers on first use. NULL if that fails. */
struct client *client_get(void);
/* The same, or NULL if the thread has none. */
struct client *client_if_any(void);

/* Sets the timeout of a call that starts now, and returns its end. @chosen_s is timeout_take(). */
int64_t client_start_timer(struct client *client, int chosen_s, long flags);

/* Takes in what happens within @timeout_ms. Returns whether anything did, or fails. */
int client_wait(struct client *client, int timeout_ms, long flags);

#endif
