/* SPDX-License-Identifier: MIT */
/* What clients and servers do alike with a socket. Nothing here waits. */
#ifndef ATMI_CHANNEL_H
#define ATMI_CHANNEL_H

#include "message.h"

/* The most calls that one client thread may have open. */
#define CALLS_MAX 16384

struct message {
	struct header header;
	char *body;		/* a typed buffer, or NULL for TYPE_NONE */
};

/* Returns 0, or -1 with errno set. */
int channel_send(void *socket, const struct header *header, const void *body);
/* Reads to the end of a message, good or bad. Only a good one has a body. */
enum verdict channel_receive(void *socket, struct message *message);
/* The verdict on a receive that returned -1. */
enum verdict channel_receive_error(void);

/* Fails with TPEINVAL unless a header can carry the name. */
int check_service_name(const char *name);

int channel_set(void *socket, int option, int value);
/* Gives a new socket the timeout in KXS_ATMI_SESSION, if that is set. */
int channel_set_session(void *socket);

/* Calls @use on each endpoint of a comma-separated list, until it returns non-zero. */
int walk_endpoints(const char *list, int (*use)(const char *endpoint, void *context),
		   void *context);
/* Binds or connects, as @attach does, to IPv6 addresses too. */
int channel_attach(void *socket, int (*attach)(void *, const char *), const char *endpoint);

/* Differs between processes, and between their runs. It is no secret. */
uint64_t fresh_number(void);

#endif
