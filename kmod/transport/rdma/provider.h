/* SPDX-License-Identifier: GPL-2.0 */
/* Decisions that depend on the provider. They are pure, so that they can be tested with no card. */
#ifndef KXS_PROVIDER_H
#define KXS_PROVIDER_H

#include <rdma/ib_user_ioctl_verbs.h>

#include "pure.h"
#include "uapi/kxs.h"

enum kxs_fabric {
	KXS_FABRIC_IB,			/* and RoCE */
	KXS_FABRIC_IWARP_OFFLOADED,	/* the card runs TCP: irdma, cxgb4 */
	KXS_FABRIC_IWARP_SOCKETS,	/* the handshake uses the host's TCP: siw, erdma */
};

#define KXS_REJECT_NO_SERVICE	8	/* IB_CM_REJ_INVALID_SERVICE_ID */
#define KXS_DRAIN_MS		1000

enum kxs_cause kxs_cause_of_empty_reject(enum kxs_fabric fabric, int status);
bool kxs_path_exceeds_port(u32 path_mtu, u32 port_mtu);
enum kxs_cause kxs_cause_of_no_path(bool interface_has_device, bool device_hides_interfaces);
bool kxs_wildcard_needs_ipv4_alone(int ipv6_error);
bool kxs_drain_is_over(u32 posted, u32 waited_ms);
u32 kxs_inline_bytes(enum rdma_driver_id driver, u32 max_send_sge);
u32 kxs_vectors_to_use(u32 vectors, u32 cpus, u32 node_cpus);

#endif
