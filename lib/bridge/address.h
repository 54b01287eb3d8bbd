/* SPDX-License-Identifier: MIT */
/* Between the module's addresses and the socket API's. */
#ifndef KXS_BRIDGE_ADDRESS_H
#define KXS_BRIDGE_ADDRESS_H

#include <netinet/in.h>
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

/* @path must fit. "@NAME" is an abstract socket. */
struct socket_address sockaddr_from_path(const char *path);

#endif
