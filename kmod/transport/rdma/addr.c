// SPDX-License-Identifier: GPL-2.0
/* Addresses, and what can be known to be wrong with one at once. */

#include <linux/in.h>
#include <net/ipv6.h>
#include <rdma/ib_addr.h>

#include "transport/rdma/rdma.h"

/* The IPv4 address, also of an IPv4-mapped one; or false. */
static bool as_ipv4(const struct kxs_addr *addr, __be32 *ipv4)
{
	struct in6_addr ipv6;

	memcpy(&ipv6, addr->bytes, sizeof(ipv6));
	*ipv4 = ipv6.s6_addr32[addr->family == AF_INET ? 0 : 3];
	return addr->family == AF_INET || ipv6_addr_v4mapped(&ipv6);
}

void kxs_rdma_sockaddr(const struct kxs_addr *addr, struct sockaddr_storage *storage)
{
	struct sockaddr_in6 *in6 = (struct sockaddr_in6 *)storage;
	struct sockaddr_in *in = (struct sockaddr_in *)storage;
	__be32 ipv4;

	memset(storage, 0, sizeof(*storage));
	if (as_ipv4(addr, &ipv4)) {
		in->sin_family = AF_INET;
		in->sin_port = htons(addr->port);
		in->sin_addr.s_addr = ipv4;
	} else {
		in6->sin6_family = AF_INET6;
		in6->sin6_port = htons(addr->port);
		in6->sin6_scope_id = addr->scope;
		memcpy(&in6->sin6_addr, addr->bytes, sizeof(in6->sin6_addr));
	}
}

struct kxs_addr kxs_rdma_addr(const struct sockaddr_storage *storage)
{
	const struct sockaddr_in6 *in6 = (const struct sockaddr_in6 *)storage;
	const struct sockaddr_in *in = (const struct sockaddr_in *)storage;
	struct kxs_addr addr = {};

	if (storage->ss_family == AF_INET) {
		addr = (struct kxs_addr){ AF_INET, ntohs(in->sin_port) };
		memcpy(addr.bytes, &in->sin_addr, sizeof(in->sin_addr));
	} else if (storage->ss_family == AF_INET6) {
		addr = (struct kxs_addr){ AF_INET6, ntohs(in6->sin6_port), in6->sin6_scope_id };
		memcpy(addr.bytes, &in6->sin6_addr, sizeof(in6->sin6_addr));
	}
	return addr;
}

bool kxs_rdma_addr_is_any(const struct kxs_addr *addr)
{
	__be32 ipv4;

	if (as_ipv4(addr, &ipv4))
		return ipv4_is_zeronet(ipv4);
	return !memchr_inv(addr->bytes, 0, sizeof(addr->bytes));
}

bool kxs_rdma_addr_is_loopback(const struct kxs_addr *addr)
{
	__be32 ipv4;

	if (as_ipv4(addr, &ipv4))
		return ipv4_is_loopback(ipv4);
	return !memcmp(addr->bytes, &(struct in6_addr)IN6ADDR_LOOPBACK_INIT, sizeof(addr->bytes));
}

bool kxs_rdma_is_local(struct net *net, const struct sockaddr_storage *addr)
{
	struct rdma_dev_addr dev_addr = { .net = net };

	return !rdma_translate_ip((const struct sockaddr *)addr, &dev_addr);
}

static int check_path(const struct kxs_endpoint *ep, const struct kxs_path *path,
		      enum kxs_cause *cause)
{
	const struct kxs_addr *addr = &path->addr;
	bool named = ep->flags & KXS_ENDPOINT_LOOKUP;

	if ((!named && !addr->family) || (!ep->bound && !addr->port) || path->source.port)
		return -EINVAL;
	/* rdma_cm takes a bind to loopback for a wildcard, open to the whole fabric. */
	if (kxs_rdma_addr_is_loopback(addr) || kxs_rdma_addr_is_loopback(&path->source) ||
	    (!ep->bound && !named && kxs_rdma_addr_is_any(addr))) {
		*cause = KXS_CAUSE_LOOPBACK;
		return -EADDRNOTAVAIL;
	}
	return 0;
}

int kxs_rdma_open(struct kxs_endpoint *ep, const struct kxs_endpoint_args *args,
		  enum kxs_cause *cause)
{
	int i, err = check_path(ep, &(struct kxs_path){ ep->addr, ep->source }, cause);

	for (i = 0; i < ARRAY_SIZE(args->more_paths) && args->more_paths[i].addr.family; i++)
		err = err ?: check_path(ep, &args->more_paths[i], cause);
	if (err)
		return err;
	if (!kxs_rdma_any_device()) {
		*cause = KXS_CAUSE_NO_DEVICE;
		return -ENODEV;
	}
	return 0;
}
