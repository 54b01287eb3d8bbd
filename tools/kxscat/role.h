/* SPDX-License-Identifier: MIT */
/* What kxscat does with each type of socket. */
#ifndef KXSCAT_ROLE_H
#define KXSCAT_ROLE_H

#include <stdbool.h>

enum mode {
	MODE_SEND,
	MODE_RECEIVE,
	MODE_BOTH,		/* sends and receives, independently */
	MODE_ASK,		/* sends, then awaits the reply */
	MODE_SURVEY,		/* sends, then collects answers for a while */
	MODE_ANSWER		/* receives, then replies */
};

/* The raw types leave routing to the program. kxscat does it as the plain types would. */
enum envelope {
	ENVELOPE_NONE,
	ENVELOPE_DELIMITER,	/* an empty part */
	ENVELOPE_ROUTE,		/* an identity, and all up to an empty part if there is one */
	ENVELOPE_NUMBER,	/* a survey's four bytes */
	ENVELOPE_ALL_BUT_LAST
};

/* Whom a socket that sends to all waits for, so that its first messages reach someone. */
enum receivers_kind {
	RECEIVERS_NONE,
	RECEIVERS_PEERS,
	RECEIVERS_SUBSCRIBERS
};

struct role {
	enum mode mode;
	enum envelope envelope;
	enum receivers_kind receivers;
	bool subscribes;
};

/* The bytes before the topic in what XPUB receives and XSUB sends: command, then filter. */
#define SUBSCRIPTION_HEADER	4
#define COMMAND_SUBSCRIBE	1

const struct role *role_of(int type);

static inline bool role_sends(const struct role *role)
{
	return role->mode != MODE_RECEIVE;
}

static inline bool role_receives(const struct role *role)
{
	return role->mode != MODE_SEND;
}

static inline bool role_sends_input(const struct role *role)
{
	return role_sends(role) && role->mode != MODE_ANSWER;
}

/* Whether only the socket can tell that the work is done, as no reply will. */
static inline bool role_delivers(const struct role *role)
{
	return role_sends(role) && role->mode != MODE_ASK && role->mode != MODE_SURVEY;
}

#endif
