// SPDX-License-Identifier: MIT
#include <errno.h>
#include <ifaddrs.h>
#include <netdb.h>
#include <string.h>

#include "lib/base/error.h"
#include "address.h"
#include "local_address.h"
#include "rdma_interfaces.h"

/* What makes an address worth giving to a dialler. Each outweighs all before it together. */
enum rank {
	RANK_LOCAL = 1 << 0,
	RANK_IPV4 = 1 << 1,		/* it needs no change of KXS_OPT_IPV4ONLY */
	RANK_RUNNING = 1 << 2,
	RANK_NOT_LOOPBACK = 1 << 3,
	RANK_NO_SCOPE = 1 << 4,	/* a scope means nothing on another host */
	RANK_UP = 1 << 5,
};

/* Which addresses may be chosen. A NULL allows any. */
struct wanted {
	int family;
	bool no_loopback;
	const struct interface_set *interfaces;
	const struct addrinfo *among;
};

/* The results of the steps that try one meaning of a name. */
enum { NAME_FAILED = -1, NAME_RESOLVED, NAME_UNKNOWN };

static struct kxs_addr addr_of_entry(const struct ifaddrs *entry)
{
	return entry->ifa_addr ? addr_from_sockaddr(entry->ifa_addr) : (struct kxs_addr){};
}

static bool has_family(const struct kxs_addr *addr, int family)
{
	return addr->family && (!family || addr->family == family);
}

static bool is_among(const struct kxs_addr *addr, const struct addrinfo *list)
{
	for (; list; list = list->ai_next) {
		struct kxs_addr other = addr_from_sockaddr(list->ai_addr);

		if (other.family == addr->family &&
		    !memcmp(other.bytes, addr->bytes, sizeof(addr->bytes)))
			return true;
	}
	return false;
}

/* 0 for an address that is not wanted. */
static unsigned int rank_of(const struct ifaddrs *entry, const struct wanted *wanted)
{
	struct kxs_addr addr = addr_of_entry(entry);

	if (!has_family(&addr, wanted->family) ||
	    (wanted->no_loopback && addr_is_loopback(&addr)) ||
	    (wanted->interfaces && !interface_set_has(wanted->interfaces, entry->ifa_name)) ||
	    (wanted->among && !is_among(&addr, wanted->among)))
		return 0;
	return RANK_LOCAL | (addr.family == AF_INET ? RANK_IPV4 : 0) |
	       (entry->ifa_flags & IFF_RUNNING ? RANK_RUNNING : 0) |
	       (entry->ifa_flags & IFF_LOOPBACK ? 0 : RANK_NOT_LOOPBACK) |
	       (addr.scope ? 0 : RANK_NO_SCOPE) | (entry->ifa_flags & IFF_UP ? RANK_UP : 0);
}

static struct kxs_addr best_address(const struct ifaddrs *list, const struct wanted *wanted)
{
	struct kxs_addr best = {};
	unsigned int most = 0;

	for (; list; list = list->ifa_next) {
		unsigned int rank = rank_of(list, wanted);

		if (rank > most) {
			most = rank;
			best = addr_of_entry(list);
		}
	}
	return best;
}

struct kxs_addr dialable_address(int family, bool rdma)
{
	struct wanted wanted = { .family = family, .no_loopback = rdma };
	struct interface_set interfaces;
	struct ifaddrs *list;
	struct kxs_addr addr;

	if (getifaddrs(&list))
		return (struct kxs_addr){};
	if (rdma) {
		rdma_interfaces(NULL, &interfaces);
		wanted.interfaces = &interfaces;
	}
	addr = best_address(list, &wanted);
	freeifaddrs(list);
	return addr;
}

#define LACKS_ADDRESS(subject, family)								\
	((family) == AF_INET ?									\
	 subject " has no IPv4 address: give it one, or use IPv6 with XS_IPV4ONLY set to 0" :	\
	 (family) == AF_INET6 ? subject " has no IPv6 address: give it one, or use IPv4" :	\
	 subject " has no IP address: give it one with `ip address add`")

static int try_interface(struct host *host, int family, const struct ifaddrs *list)
{
	bool exists = false;

	for (; list; list = list->ifa_next) {
		struct kxs_addr addr = addr_of_entry(list);

		if (strcmp(list->ifa_name, host->name))
			continue;
		exists = true;
		if (has_family(&addr, family)) {
			host->addr = addr;
			return NAME_RESOLVED;
		}
	}
	if (!exists)
		return NAME_UNKNOWN;
	return kxs_fail_because(ENODEV, LACKS_ADDRESS("That interface", family));
}

static int try_device(struct host *host, int family, const struct ifaddrs *list)
{
	struct interface_set interfaces;
	const struct wanted wanted = { .family = family, .interfaces = &interfaces };

	if (!rdma_interfaces(host->name, &interfaces))
		return NAME_UNKNOWN;
	host->addr = best_address(list, &wanted);
	if (host->addr.family)
		return NAME_RESOLVED;

	while (list && !interface_set_has(&interfaces, list->ifa_name))
		list = list->ifa_next;
	return kxs_fail_because(ENODEV, list ?
		LACKS_ADDRESS("That RDMA device's network interface", family) :
		"That RDMA device has no network interface here: run `kxsstat --check`");
}

/* All of 127.0.0.0/8 is local, though no interface lists it. Debian puts the host's name there. */
static struct kxs_addr first_loopback(const struct addrinfo *found, int family)
{
	for (; found; found = found->ai_next) {
		struct kxs_addr addr = addr_from_sockaddr(found->ai_addr);

		if (has_family(&addr, family) && addr_is_loopback(&addr))
			return addr;
	}
	return (struct kxs_addr){};
}

static struct kxs_addr local_among(const struct addrinfo *found, int family, bool rdma,
				   const struct ifaddrs *list)
{
	struct wanted wanted = { .family = family, .no_loopback = rdma, .among = found };
	struct interface_set interfaces;
	struct kxs_addr addr = best_address(list, &wanted), with_device;

	if (!rdma)
		return addr.family ? addr : first_loopback(found, family);

	/* If sysfs shows no device for any of them, the module has the last word. */
	rdma_interfaces(NULL, &interfaces);
	wanted.interfaces = &interfaces;
	with_device = best_address(list, &wanted);
	return with_device.family ? with_device : addr;
}

static int none_is_local(const struct addrinfo *found, int family, bool rdma,
			 const struct ifaddrs *list)
{
	if (local_among(found, AF_UNSPEC, rdma, list).family)
		return kxs_fail_because(EADDRNOTAVAIL,
			"That name's only address on this host is IPv6: set XS_IPV4ONLY to 0");
	if (first_loopback(found, family).family)
		return kxs_fail_because(EADDRNOTAVAIL,
			"That name's only address on this host is loopback, which RDMA lacks: give an RDMA device's name or address, or *");
	return kxs_fail_because(EADDRNOTAVAIL,
		"That name has no address on this host: give one of this host's own, or *");
}

static int lookup_failed(int status)
{
	if (status == EAI_SYSTEM || status == EAI_MEMORY)
		return kxs_fail(status == EAI_SYSTEM ? errno : ENOMEM);
	if (status == EAI_AGAIN)
		return kxs_fail_because(ENODEV,
			"No such interface or RDMA device, and no name server answers: give * or an IP address");
	return NAME_UNKNOWN;
}

static int try_host_name(struct host *host, int family, bool rdma, const struct ifaddrs *list)
{
	/* Both families, so that the error can tell when KXS_OPT_IPV4ONLY is in the way. */
	const struct addrinfo hints = { .ai_socktype = SOCK_STREAM };
	struct addrinfo *found;
	int status, result;

	if (!is_host_name(host->name))
		return NAME_UNKNOWN;
	status = getaddrinfo(host->name, NULL, &hints, &found);
	if (status)
		return lookup_failed(status);
	host->addr = local_among(found, family, rdma, list);
	result = host->addr.family ? NAME_RESOLVED : none_is_local(found, family, rdma, list);
	freeaddrinfo(found);
	return result;
}

static int finish(struct ifaddrs *list, int result, const char *if_unknown)
{
	freeifaddrs(list);
	return result == NAME_UNKNOWN ? kxs_fail_because(ENODEV, if_unknown) : result;
}

int resolve_interface(struct host *host, int family)
{
	struct ifaddrs *list;

	if (getifaddrs(&list))
		return kxs_fail(errno);
	return finish(list, try_interface(host, family, list), "No such interface");
}

int resolve_source_name(struct host *host, int family)
{
	struct ifaddrs *list;
	int result;

	if (getifaddrs(&list))
		return kxs_fail(errno);
	result = try_interface(host, family, list);
	if (result == NAME_UNKNOWN)
		result = try_device(host, family, list);
	return finish(list, result,
		"No such interface or RDMA device: a source is one of those, or an IP address");
}

int resolve_bind_name(struct host *host, int family, bool rdma)
{
	struct ifaddrs *list;
	int result;

	if (getifaddrs(&list))
		return kxs_fail(errno);
	result = try_interface(host, family, list);
	if (result == NAME_UNKNOWN)
		result = try_device(host, family, list);
	if (result == NAME_UNKNOWN)
		result = try_host_name(host, family, rdma, list);
	return finish(list, result,
		"No such interface, RDMA device or host name: see `ip link` and `rdma link`, or give *");
}
