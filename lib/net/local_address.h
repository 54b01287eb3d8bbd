/* SPDX-License-Identifier: MIT */
/* Choosing among this host's own addresses. A @family of AF_UNSPEC allows both. */
#ifndef KXS_LOCAL_ADDRESS_H
#define KXS_LOCAL_ADDRESS_H

#include "endpoint_parse.h"

/* These three give @host an address for its name. They return 0, or -1 with errno set. */

/* The name is an interface's, and stands for its first address. */
int resolve_interface(struct host *host, int family);

/* The name is an interface's or an RDMA device's. */
int resolve_source_name(struct host *host, int family);

/* The name is either of those, or else a host name, for which this may wait on a name server. */
int resolve_bind_name(struct host *host, int family, bool rdma);

/* The address at which a wildcard listener is best dialled; family 0 if there is none. */
struct kxs_addr dialable_address(int family, bool rdma);

#endif
