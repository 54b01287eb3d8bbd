/* SPDX-License-Identifier: MIT */
/* Asking the program's ZAP handler (RFC 27) about a peer. */
#ifndef KXS_BRIDGE_ZAP_H
#define KXS_BRIDGE_ZAP_H

#include "lib/bridge/internal.h"
#include "zmtp.h"

#define ZAP_OK		200
#define ZAP_NOT_NOW	300
#define ZAP_NO_HANDLER	"no ZAP handler is bound"

struct zap_answer {
	bool no_handler;
	int error;		/* the handler could not be asked */
	enum zmtp_fault fault;	/* its reply made no sense */
	unsigned int status;	/* otherwise */
	struct short_string text;
	struct buffer properties;
};

struct zap_request {
	struct kxs_bridge *bridge;	/* NULL unless it is under way */
	struct timer turn;
	struct watch socket;
	struct buffer parts;
	size_t last_part;
	void (*done)(struct zap_request *request, const struct zap_answer *answer);
};

struct zap_question {
	const struct security *security;
	const struct identity *identity;	/* this socket's own */
	const char *address, *mechanism;
	const struct short_string *credentials;
	unsigned int credential_count;
};

/* Calls done() once, and never before it has returned. */
void zap_ask(struct zap_request *request, struct kxs_bridge *bridge,
	     const struct zap_question *question);
bool zap_admits(const struct security *security, const struct zap_answer *answer);
/* Adds PROPERTY_KEY to a list of properties. */
void zap_add_key(struct buffer *properties, const uint8_t *key);
/* Also for one that is over, or all zeros. */
void zap_cancel(struct zap_request *request);

#endif
