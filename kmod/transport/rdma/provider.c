// SPDX-License-Identifier: GPL-2.0
/* Decisions that depend on the provider, each checked against Linux 6.12's drivers. */

#include "transport/rdma/provider.h"

#define INLINE_BYTES		96
#define X722_INLINE_BYTES	48
#define X722_SGES		3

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

/*
 * A device does not report its limit, and fails a queue pair that asks for more. irdma's is 101,
 * but 48 on X722, which alone has so few scatter entries. bnxt_re fills in an inline request from
 * a list that it has not set, and mlx4 takes none from the kernel. rxe is here to test the path.
 */
u32 kxs_inline_bytes(enum rdma_driver_id driver, u32 max_send_sge)
{
	if (driver == RDMA_DRIVER_IRDMA && max_send_sge <= X722_SGES)
		return X722_INLINE_BYTES;
	if (driver == RDMA_DRIVER_MLX5 || driver == RDMA_DRIVER_IRDMA || driver == RDMA_DRIVER_RXE)
		return INLINE_BYTES;
	return 0;
}

/* mlx5 gives its first vectors to the CPUs of its own node. @node_cpus is 0 if that is unknown. */
u32 kxs_vectors_to_use(u32 vectors, u32 cpus, u32 node_cpus)
{
	return max(min(vectors, node_cpus ? node_cpus : cpus), 1U);
}
