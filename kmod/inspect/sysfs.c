// SPDX-License-Identifier: GPL-2.0
/* /sys/class/misc/kxs/: versions and module-wide counters. */

#include <linux/device.h>

#include "inspect/inspect.h"
#include "transport/rdma/wire.h"

struct counter_attribute {
	struct device_attribute attr;
	enum kxs_counter counter;
};

static ssize_t counter_show(struct device *dev, struct device_attribute *attr, char *text)
{
	enum kxs_counter counter = container_of(attr, struct counter_attribute, attr)->counter;

	return sysfs_emit(text, "%ld\n", kxs_counter_read(counter));
}

#define COUNTER(name, counter) \
	(&((struct counter_attribute){ __ATTR(name, 0444, counter_show, NULL), counter }).attr.attr)

static ssize_t version_show(struct device *dev, struct device_attribute *attr, char *text)
{
	return sysfs_emit(text, "%s\n", KXS_VERSION);
}
static DEVICE_ATTR_RO(version);

static ssize_t abi_version_show(struct device *dev, struct device_attribute *attr, char *text)
{
	return sysfs_emit(text, "%d\n", KXS_ABI_VERSION);
}
static DEVICE_ATTR_RO(abi_version);

static ssize_t features_show(struct device *dev, struct device_attribute *attr, char *text)
{
	return sysfs_emit(text, "%u\n", KXS_FEATURES);
}
static DEVICE_ATTR_RO(features);

static ssize_t wire_version_show(struct device *dev, struct device_attribute *attr, char *text)
{
	return sysfs_emit(text, "%d\n", KXS_WIRE_VERSION);
}
static DEVICE_ATTR_RO(wire_version);

static struct attribute *kxs_sysfs_attrs[] = {
	&dev_attr_version.attr,
	&dev_attr_abi_version.attr,
	&dev_attr_features.attr,
	&dev_attr_wire_version.attr,
	COUNTER(contexts, KXS_COUNT_CONTEXTS),
	COUNTER(sockets, KXS_COUNT_SOCKETS),
	COUNTER(endpoints, KXS_COUNT_ENDPOINTS),
	COUNTER(pipes, KXS_COUNT_PIPES),
	COUNTER(connections, KXS_COUNT_CONNECTIONS),
	COUNTER(message_bytes, KXS_COUNT_MESSAGE_BYTES),
	COUNTER(connection_bytes, KXS_COUNT_CONNECTION_BYTES),
	COUNTER(socket_bytes, KXS_COUNT_SOCKET_BYTES),
	COUNTER(estimated_bytes, KXS_COUNT_ESTIMATED_BYTES),
	COUNTER(region_bytes, KXS_COUNT_REGION_BYTES),
	COUNTER(lent_bytes, KXS_COUNT_LENT_BYTES),
	COUNTER(connects, KXS_COUNT_CONNECTS),
	COUNTER(refusals_sent, KXS_COUNT_REFUSALS_SENT),
	COUNTER(refusals_received, KXS_COUNT_REFUSALS_RECEIVED),
	COUNTER(drops, KXS_COUNT_DROPS),
	COUNTER(in_doubt, KXS_COUNT_IN_DOUBT),
	COUNTER(credit_stalls, KXS_COUNT_CREDIT_STALLS),
	COUNTER(copied_bytes, KXS_COUNT_COPIED_BYTES),
	COUNTER(fetched_bytes, KXS_COUNT_FETCHED_BYTES),
	COUNTER(pins, KXS_COUNT_PINS),
	COUNTER(pins_refused, KXS_COUNT_PINS_REFUSED),
	COUNTER(doorbells, KXS_COUNT_DOORBELLS),
	COUNTER(dma_mappings, KXS_COUNT_DMA_MAPPINGS),
	NULL
};

static const struct attribute_group kxs_sysfs_group = { .attrs = kxs_sysfs_attrs };

const struct attribute_group *kxs_sysfs_groups[] = { &kxs_sysfs_group, NULL };
