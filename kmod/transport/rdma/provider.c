// SPDX-License-Identifier: GPL-2.0
/* Decisions that depend on the provider, each checked against Linux 6.12's drivers. */

#include "transport/rdma/provider.h"

/*
 * irdma and cxgb4 give -ECONNRESET for the reset that answers a closed port, and keep
 * -ECONNREFUSED for a listener's reject. With the host's TCP it is the other way round.
 */
enum kxs_cause kxs_cause_of_empty_reject(enum kxs_fabric fabric, int status)
{
	int closed_port = fabric == KXS_FABRIC_IWARP_OFFLOADED ? -ECONNRESET : -ECONNREFUSED;

	if (fabric == KXS_FABRIC_IB)
		return status == KXS_REJECT_NO_SERVICE ? KXS_CAUSE_NO_LISTENER : KXS_CAUSE_REJECTED;
	return status == closed_port ? KXS_CAUSE_NO_LISTENER : KXS_CAUSE_NO_REASON;
}

/*
 * bnxt_re and hns fail an accept with -EINVAL then, and the others lose every full packet.
 * An MTU that is not known is 0.
 */
bool kxs_path_exceeds_port(u32 path_mtu, u32 port_mtu)
{
	return port_mtu && path_mtu > port_mtu;
}

/* mlx4 does not register its interfaces with ib_core, so any interface may be one of them. */
enum kxs_cause kxs_cause_of_no_path(bool interface_has_device, bool device_hides_interfaces)
{
	return interface_has_device || device_hides_interfaces ? KXS_CAUSE_NO_ROUTE :
								 KXS_CAUSE_NO_DEVICE;
}

/* erdma listens on IPv4 only, and one such device fails a listen on every device. */
bool kxs_wildcard_needs_ipv4_alone(int ipv6_error)
{
	return ipv6_error == -EAFNOSUPPORT;
}

/* A card that has failed may never flush its receives. */
bool kxs_drain_is_over(u32 posted, u32 waited_ms)
{
	return !posted || waited_ms >= KXS_DRAIN_MS;
}
