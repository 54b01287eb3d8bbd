/* SPDX-License-Identifier: MIT */
/* Between the module's addresses and the socket API's. */
#ifndef KXS_ADDRESS_H
#define KXS_ADDRESS_H

#include <netinet/in.h>
#include <stdbool.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <xs/kxs_uapi.h>

struct socket_address {
	socklen_t len;
	union {
		struct sockaddr any;
		struct sockaddr_in ipv4;
		struct sockaddr_in6 ipv6;
		struct sockaddr_un local;
	};
};

/* A mapped IPv4 address comes out as IPv4, and whatever is not IP as family 0. */
struct kxs_addr addr_from_sockaddr(const struct sockaddr *address);

/* What @fd is bound to; family 0 if that cannot be told. */
struct kxs_addr addr_of_socket(int fd);

struct socket_address sockaddr_from_addr(const struct kxs_addr *addr);

bool addr_is_loopback(const struct kxs_addr *addr);
bool addr_is_wildcard(const struct kxs_addr *addr);
bool addr_in_ranges(const struct kxs_addr *addr, const struct kxs_range *ranges,
		    unsigned int count);

#define ADDR_TEXT_MAX sizeof("[ffff:ffff:ffff:ffff:ffff:ffff:255.255.255.255%4294967295]:65535")

/* Writes "ADDRESS:PORT" as an endpoint has it, or nothing if @addr is not IP. @size is not 0. */
void addr_format(const struct kxs_addr *addr, char *text, size_t size);

/* @path must fit. "@NAME" is an abstract socket. */
struct socket_address sockaddr_from_path(const char *path);

#endif
