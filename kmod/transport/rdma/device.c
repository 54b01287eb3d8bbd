// SPDX-License-Identifier: GPL-2.0
/* RDMA devices: a protection domain on each, and a removal that waits for no program. */

#include <linux/if_arp.h>
#include <linux/if_vlan.h>
#include <linux/netdevice.h>
#include <linux/slab.h>

#include "transport/rdma/rdma.h"

struct kxs_rdma_device {
	struct list_head node;
	struct ib_device *ib;
	struct ib_pd *pd;		/* kept while any endpoint uses RDMA */
	struct kxs_rdma_mappings *mappings;
	struct list_head conns;
	struct completion *emptied;	/* set once it is being removed */
};

static LIST_HEAD(devices);
static DEFINE_MUTEX(devices_mutex);
static unsigned int endpoints;		/* that have had a connection on any device */
/* Those that only name their interface when asked, which ib_device_get_by_netdev() misses. */
static atomic_t hiding_devices;

bool kxs_rdma_any_device(void)
{
	return !list_empty(&devices);
}

/* Names a failure to find a path, by whether any interface of @net might carry RDMA. */
enum kxs_cause kxs_rdma_no_path_in(struct net *net)
{
	struct net_device *netdev;
	bool found = false;

	rcu_read_lock();
	for_each_netdev_rcu(net, netdev) {
		struct ib_device *ib = ib_device_get_by_netdev(netdev, RDMA_DRIVER_UNKNOWN);

		if (ib)
			ib_device_put(ib);
		found |= ib || netdev->type == ARPHRD_INFINIBAND || is_vlan_dev(netdev) ||
			 netif_is_bond_master(netdev) || netif_is_macvlan(netdev);
	}
	rcu_read_unlock();
	return kxs_cause_of_no_path(found, atomic_read(&hiding_devices));
}

static int join(struct kxs_rdma_device *device, struct kxs_rdma_conn *conn)
{
	if (!device->pd) {
		struct ib_pd *pd = ib_alloc_pd(device->ib, 0);

		if (IS_ERR(pd))
			return PTR_ERR(pd);
		device->pd = pd;
	}
	conn->device = device;
	conn->pd = device->pd;
	conn->mappings = device->mappings;
	endpoints += !conn->link.ep->holds_path;
	conn->link.ep->holds_path = true;
	list_add_tail(&conn->device_node, &device->conns);
	return 0;
}

int kxs_rdma_device_join(struct kxs_rdma_conn *conn)
{
	struct kxs_rdma_device *device;
	int err = -ENODEV;

	if (conn->device)
		return 0;
	mutex_lock(&devices_mutex);
	list_for_each_entry(device, &devices, node)
		if (device->ib == conn->id->device)
			err = join(device, conn);
	mutex_unlock(&devices_mutex);
	return err;
}

void kxs_rdma_device_leave(struct kxs_rdma_conn *conn)
{
	struct kxs_rdma_device *device = conn->device;

	if (!device)
		return;
	if (conn->pd && conn->pd != device->pd)
		ib_dealloc_pd(conn->pd);
	mutex_lock(&devices_mutex);
	list_del(&conn->device_node);
	if (list_empty(&device->conns) && device->emptied)
		complete(device->emptied);
	mutex_unlock(&devices_mutex);
}

static void free_pd(struct kxs_rdma_device *device)
{
	if (device->pd)
		ib_dealloc_pd(device->pd);
	device->pd = NULL;
}

/* A protection domain costs a card a firmware command, so it is not made anew for each redial. */
void kxs_rdma_release(struct kxs_endpoint *ep)
{
	struct kxs_rdma_device *device;

	if (!ep->holds_path)
		return;
	mutex_lock(&devices_mutex);
	if (!--endpoints)
		list_for_each_entry(device, &devices, node)
			free_pd(device);
	mutex_unlock(&devices_mutex);
}

static struct ib_client client;

static int add_device(struct ib_device *ib)
{
	struct kxs_rdma_device *device = kzalloc(sizeof(*device), GFP_KERNEL);

	if (!device)
		return -ENOMEM;
	device->mappings = kxs_rdma_mappings_create(ib);
	if (!device->mappings) {
		kfree(device);
		return -ENOMEM;
	}
	device->ib = ib;
	atomic_add(!!ib->ops.get_netdev, &hiding_devices);
	INIT_LIST_HEAD(&device->conns);
	ib_set_client_data(ib, &client, device);
	mutex_lock(&devices_mutex);
	list_add_tail(&device->node, &devices);
	mutex_unlock(&devices_mutex);
	return 0;
}

static void remove_device(struct ib_device *ib, void *data)
{
	struct kxs_rdma_device *device = data;
	DECLARE_COMPLETION_ONSTACK(emptied);
	struct kxs_rdma_conn *conn;

	mutex_lock(&devices_mutex);
	list_del(&device->node);
	device->emptied = &emptied;
	if (list_empty(&device->conns))
		complete(&emptied);
	list_for_each_entry(conn, &device->conns, device_node) {
		kxs_socket_lock(conn->link.sock);
		kxs_link_fail(&conn->link, KXS_CAUSE_DEVICE_REMOVED, 0);
		kxs_socket_unlock(conn->link.sock);
	}
	mutex_unlock(&devices_mutex);

	wait_for_completion(&emptied);
	free_pd(device);
	kxs_rdma_mappings_destroy(device->mappings);
	atomic_sub(!!ib->ops.get_netdev, &hiding_devices);
	kfree(device);
}

static struct ib_client client = {
	.name	= "kxs",
	.add	= add_device,
	.remove	= remove_device,
};

int kxs_rdma_init(void)
{
	return ib_register_client(&client);
}

void kxs_rdma_exit(void)
{
	kxs_quirks_exit();
	ib_unregister_client(&client);
}
