// SPDX-License-Identifier: MIT
#include <errno.h>
#include <net/if.h>
#include <netdb.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

#include "lib/base/error.h"
#include "address.h"
#include "endpoint_resolve.h"
#include "local_address.h"

static int resolve_scope(struct host *host)
{
	char name[IF_NAMESIZE], *end;
	unsigned long index = if_nametoindex(host->name);

	if (!index) {
		index = strtoul(host->name, &end, 10);
		if (*end || index > INT32_MAX || !if_indextoname(index, name))
			return kxs_fail_because(ENODEV, "The address's %scope names no interface");
	}
	host->addr.scope = index;
	return 0;
}

static int resolve_literal(struct host *host, bool allow_ipv6, int error)
{
	if (host->kind != HOST_NUMERIC || host->addr.family != AF_INET6)
		return 0;
	if (!allow_ipv6)
		return kxs_fail_because(error,
			"An IPv6 address needs XS_IPV4ONLY set to 0 (ZMQ_IPV6 to 1)");
	return host->name[0] ? resolve_scope(host) : 0;
}

static int resolve_source(struct host *source, struct host *host, int family)
{
	if (host->kind == HOST_NUMERIC)
		family = host->addr.family;
	if (source->kind == HOST_NAMED && resolve_source_name(source, family))
		return -1;
	if (host->kind == HOST_NAMED)
		host->addr.family = source->addr.family ?: family;
	else if (source->addr.family && source->addr.family != family)
		return kxs_fail_because(EINVAL, "Source and host must be both IPv4 or both IPv6");
	return 0;
}

int endpoint_resolve_source(struct endpoint_spec *spec, bool ipv4_only)
{
	struct host *source = &spec->source;

	if (source->kind != HOST_NAMED)
		return 0;
	if (resolve_bind_name(source, spec->host.addr.family ?: ipv4_only ? AF_INET : AF_UNSPEC,
			      spec->scheme == SCHEME_RDMA))
		return -1;
	source->kind = HOST_NUMERIC;
	source->name[0] = '\0';
	return 0;
}

int endpoint_resolve(struct endpoint_spec *spec, bool ipv4_only)
{
	/* No old program uses rdma://, so nothing is gained by refusing it an explicit address. */
	bool allow_ipv6 = !ipv4_only || spec->scheme == SCHEME_RDMA;
	int family = ipv4_only ? AF_INET : AF_UNSPEC;
	struct host *host = &spec->host;
	int rc = 0;

	if (resolve_literal(&spec->source, allow_ipv6, ENODEV) ||
	    resolve_literal(host, allow_ipv6, spec->bind ? ENODEV : EINVAL))
		return -1;

	if (!spec->bind)
		rc = resolve_source(&spec->source, host, family);
	else if (host->kind == HOST_ANY)
		host->addr.family = family ?: AF_INET6;
	else if (host->kind == HOST_NAMED)
		rc = resolve_bind_name(host, family, spec->scheme == SCHEME_RDMA);
	host->addr.port = spec->port;
	return rc;
}

int endpoint_resolve_host(struct endpoint_spec *spec)
{
	struct host *host = &spec->host;
	const struct addrinfo hints = {
		.ai_family = host->addr.family, .ai_socktype = SOCK_STREAM,
	};
	struct addrinfo *list;

	if (host->kind != HOST_NAMED)
		return 0;
	if (getaddrinfo(host->name, NULL, &hints, &list))
		return kxs_fail_because(EINVAL,
			"A rail's host name does not resolve: those are looked up by the connect itself");
	host->addr = addr_from_sockaddr(list->ai_addr);
	host->addr.port = spec->port;
	freeaddrinfo(list);
	return 0;
}

void endpoint_make_dialable(const struct endpoint_spec *spec, char text[KXS_ENDPOINT_MAX])
{
	char *address = strstr(text, "://") + strlen("://");
	struct kxs_addr addr = spec->host.addr;

	/* IPv6's wildcard listens on both families. */
	if (addr_is_wildcard(&addr))
		addr = dialable_address(addr.family == AF_INET ? AF_INET : AF_UNSPEC,
					spec->scheme == SCHEME_RDMA);
	else if (spec->host.kind == HOST_NUMERIC)
		return;
	if (addr.family)
		addr_format(&addr, address, text + KXS_ENDPOINT_MAX - address);
}
