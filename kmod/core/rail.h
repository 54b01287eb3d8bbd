/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Rails: the paths of a connect that has several to one peer. The endpoint's dial is on one of
 * them. With a session, each of the others has a standby link. They last as long as the endpoint.
 */
#ifndef KXS_RAIL_H
#define KXS_RAIL_H

#include "core/endpoint.h"

struct kxs_rail {
	struct kxs_path path;
	struct kxs_link *standby;	/* or a try at one */
	bool down;
	bool refused;			/* for good */
	u32 failures;
	struct kxs_reason last_failure;
};

struct kxs_rails {
	unsigned int count;
	unsigned int chosen;		/* for the present dial, or the next */
	unsigned int tried;		/* with no pause and no success */
	struct kxs_rail rail[KXS_RAILS_MAX];
};

/* These may sleep. The last holds socket->setup. */
int kxs_rails_create(struct kxs_endpoint *ep, const struct kxs_endpoint_args *args);
void kxs_rails_destroy(struct kxs_endpoint *ep);
void kxs_rails_dial_standbys(struct kxs_endpoint *ep);

/* The rest need the socket's lock. */
void kxs_rail_up(struct kxs_link *link);
void kxs_rail_standby_ended(struct kxs_link *link);
void kxs_rails_retry(struct kxs_link *link);
bool kxs_rails_have_standby(const struct kxs_endpoint *ep);
void kxs_rails_describe(const struct kxs_endpoint *ep, struct kxs_endpoint_info *info);

#endif
