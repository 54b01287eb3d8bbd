/* SPDX-License-Identifier: MIT */
/* Name lookup. getaddrinfo() may take minutes, so it runs on threads that nobody waits for. */
#ifndef KXS_BRIDGE_LOOKUP_H
#define KXS_BRIDGE_LOOKUP_H

#include "internal.h"

#define LOOKUP_ADDRESSES_MAX 32

struct address_set {
	int count;
	struct kxs_addr addrs[LOOKUP_ADDRESSES_MAX];
};

struct lookup_result {
	int error;	/* with no address: an errno, or 0 for a name that is not known */
	struct address_set found;
};

struct lookup_client {
	struct list link;	/* empty unless it waits; list_remove() stops the wait */
	void (*done)(struct lookup_client *client, const struct lookup_result *result);
};

/* Calls client->done() once, perhaps before it returns. @family may be AF_UNSPEC. */
void lookup_start(struct kxs_bridge *bridge, struct lookup_client *client, const char *name,
		  int family);

#endif
