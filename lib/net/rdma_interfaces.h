/* SPDX-License-Identifier: MIT */
/* Which network interfaces belong to an RDMA device, as sysfs tells it. */
#ifndef KXS_RDMA_INTERFACES_H
#define KXS_RDMA_INTERFACES_H

#include <net/if.h>
#include <stdbool.h>

#define INTERFACE_SET_MAX 256

struct interface_set {
	int count;
	char names[INTERFACE_SET_MAX][IF_NAMESIZE];
};

/* Fills @set for @device, or for every device if that is NULL. False if there is no such device. */
bool rdma_interfaces(const char *device, struct interface_set *set);

/* @label is an interface's name, or an address's "INTERFACE:ALIAS". */
bool interface_set_has(const struct interface_set *set, const char *label);

#endif
