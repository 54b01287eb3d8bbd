/* SPDX-License-Identifier: MIT */
#ifndef KXS_ENDPOINT_RESOLVE_H
#define KXS_ENDPOINT_RESOLVE_H

#include "endpoint_parse.h"

/*
 * Settles all of a tcp:// or rdma:// endpoint but the host name of a connect. Afterwards
 * spec->host.addr has the port, and either is the address or, for such a name, has the family to
 * look up (0 for both). Returns 0, or -1 with errno set.
 */
int endpoint_resolve(struct endpoint_spec *spec, bool ipv4_only);

/* Called last, it looks that host name up, once. It may wait on a name server. */
int endpoint_resolve_host(struct endpoint_spec *spec);

/* Called first, it lets the source of a connect be a host name. It may wait on a name server. */
int endpoint_resolve_source(struct endpoint_spec *spec, bool ipv4_only);

/*
 * For a resolved bind that picks its port: puts a numeric address of this host in place of the
 * wildcard or name in its @text, if there is one. Whoever picks the port then writes that in.
 */
void endpoint_make_dialable(const struct endpoint_spec *spec, char text[KXS_ENDPOINT_MAX]);

#endif
