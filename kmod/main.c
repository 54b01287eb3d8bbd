// SPDX-License-Identifier: GPL-2.0
/* kxs: brokerless messaging over RDMA. This file only starts and stops the parts. */

#include <linux/module.h>

#include "core/socket.h"
#include "dev/dev.h"
#include "inspect/inspect.h"
#include "transport/transports.h"

struct workqueue_struct *kxs_endpoint_wq, *kxs_link_wq;

static void destroy_workqueues(void)
{
	if (kxs_endpoint_wq)
		destroy_workqueue(kxs_endpoint_wq);
	if (kxs_link_wq)
		destroy_workqueue(kxs_link_wq);
}

static int __init kxs_init(void)
{
	int err;

	kxs_limits_init();
	kxs_endpoint_wq = alloc_workqueue("kxs-endpoint", WQ_UNBOUND, 0);
	kxs_link_wq = alloc_workqueue("kxs-link", WQ_UNBOUND, WQ_MAX_ACTIVE);
	err = kxs_endpoint_wq && kxs_link_wq ? kxs_rdma_init() : -ENOMEM;
	if (err)
		goto destroy_wq;
	err = kxs_device_init();
	if (err)
		goto exit_rdma;
	kxs_debugfs_init();
	return 0;

exit_rdma:
	kxs_rdma_exit();
destroy_wq:
	destroy_workqueues();
	return err;
}

static void __exit kxs_exit(void)
{
	kxs_debugfs_exit();
	kxs_device_exit();
	kxs_sockets_abort();
	kxs_rdma_exit();
	destroy_workqueues();
}

module_init(kxs_init);
module_exit(kxs_exit);

MODULE_DESCRIPTION("Brokerless messaging over RDMA");
MODULE_LICENSE("GPL");
MODULE_VERSION(KXS_VERSION);
