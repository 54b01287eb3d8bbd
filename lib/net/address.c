// SPDX-License-Identifier: MIT
#include <arpa/inet.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>

#include "address.h"
#include "endpoint_parse.h"

#define IPV4_SIZE sizeof(struct in_addr)

struct kxs_addr addr_from_sockaddr(const struct sockaddr *address)
{
	const struct sockaddr_in6 *ipv6 = (const void *)address;
	const struct sockaddr_in *ipv4 = (const void *)address;
	struct kxs_addr addr = {};

	if (address->sa_family == AF_INET) {
		addr.family = AF_INET;
		addr.port = ntohs(ipv4->sin_port);
		memcpy(addr.bytes, &ipv4->sin_addr, IPV4_SIZE);
	} else if (address->sa_family == AF_INET6 && IN6_IS_ADDR_V4MAPPED(&ipv6->sin6_addr)) {
		addr.family = AF_INET;
		addr.port = ntohs(ipv6->sin6_port);
		memcpy(addr.bytes, &ipv6->sin6_addr.s6_addr32[3], IPV4_SIZE);
	} else if (address->sa_family == AF_INET6) {
		addr.family = AF_INET6;
		addr.port = ntohs(ipv6->sin6_port);
		addr.scope = ipv6->sin6_scope_id;
		memcpy(addr.bytes, &ipv6->sin6_addr, sizeof(addr.bytes));
	}
	return addr;
}

struct kxs_addr addr_of_socket(int fd)
{
	struct socket_address address = { .len = sizeof(address.local) };

	if (getsockname(fd, &address.any, &address.len))
		return (struct kxs_addr){};
	return addr_from_sockaddr(&address.any);
}

struct socket_address sockaddr_from_addr(const struct kxs_addr *addr)
{
	struct socket_address address = { .local.sun_family = addr->family };

	if (addr->family == AF_INET) {
		address.len = sizeof(address.ipv4);
		address.ipv4.sin_port = htons(addr->port);
		memcpy(&address.ipv4.sin_addr, addr->bytes, IPV4_SIZE);
	} else {
		address.len = sizeof(address.ipv6);
		address.ipv6.sin6_port = htons(addr->port);
		address.ipv6.sin6_scope_id = addr->scope;
		memcpy(&address.ipv6.sin6_addr, addr->bytes, sizeof(addr->bytes));
	}
	return address;
}

struct socket_address sockaddr_from_path(const char *path)
{
	struct socket_address address = {
		.len = sizeof(address.local),
		.local.sun_family = AF_UNIX,
	};

	strcpy(address.local.sun_path, path);
	if (path[0] == IPC_ABSTRACT) {
		/* Every byte within the length is part of such a name, so it gets no padding. */
		address.local.sun_path[0] = '\0';
		address.len = offsetof(struct sockaddr_un, sun_path) + strlen(path);
	}
	return address;
}

void addr_format(const struct kxs_addr *addr, char *text, size_t size)
{
	char host[INET6_ADDRSTRLEN];

	if (!inet_ntop(addr->family, addr->bytes, host, sizeof(host)))
		*text = 0;
	else if (addr->family == AF_INET)
		snprintf(text, size, "%s:%u", host, addr->port);
	else if (addr->scope)
		snprintf(text, size, "[%s%%%u]:%u", host, addr->scope, addr->port);
	else
		snprintf(text, size, "[%s]:%u", host, addr->port);
}

bool addr_is_loopback(const struct kxs_addr *addr)
{
	if (addr->family == AF_INET)
		return addr->bytes[0] == IN_LOOPBACKNET;
	return !memcmp(addr->bytes, &in6addr_loopback, sizeof(addr->bytes));
}

bool addr_is_wildcard(const struct kxs_addr *addr)
{
	return !memcmp(addr->bytes, &in6addr_any, sizeof(addr->bytes));
}

static bool in_range(const struct kxs_addr *addr, const struct kxs_range *range)
{
	unsigned int bytes = range->prefix_len / 8, bits = range->prefix_len % 8;

	return addr->family == range->addr.family &&
	       !memcmp(addr->bytes, range->addr.bytes, bytes) &&
	       (!bits || !((addr->bytes[bytes] ^ range->addr.bytes[bytes]) >> (8 - bits)));
}

bool addr_in_ranges(const struct kxs_addr *addr, const struct kxs_range *ranges, unsigned int count)
{
	for (unsigned int i = 0; i < count; i++)
		if (in_range(addr, &ranges[i]))
			return true;
	return false;
}
