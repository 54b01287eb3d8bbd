// SPDX-License-Identifier: MIT
#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "rdma_interfaces.h"

#define DEVICES		"/sys/class/infiniband"
#define UPPER_PREFIX	"upper_"

/* A GID table has up to 1024 entries and fills from its start, so a long gap is its end. */
#define GID_GAP_MAX	64

static DIR *open_folder(int parent, const char *path)
{
	int fd = openat(parent, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	DIR *folder = fd < 0 ? NULL : fdopendir(fd);

	if (fd >= 0 && !folder)
		close(fd);
	return folder;
}

/* Closes @folder, which may be NULL, when it has no more names. */
static const char *next_name(DIR *folder)
{
	const struct dirent *entry;

	if (!folder)
		return NULL;
	while ((entry = readdir(folder)))
		if (entry->d_name[0] != '.')
			return entry->d_name;
	closedir(folder);
	return NULL;
}

bool interface_set_has(const struct interface_set *set, const char *label)
{
	size_t len = strcspn(label, ":");

	for (int i = 0; i < set->count; i++)
		if (!strncmp(set->names[i], label, len) && !set->names[i][len])
			return true;
	return false;
}

/* With the bonds and VLANs above it, which often hold the address. */
static void add_interface(struct interface_set *set, const char *name)
{
	char path[sizeof("/sys/class/net/") + IF_NAMESIZE];
	const char *entry;
	DIR *folder;

	if (strlen(name) >= IF_NAMESIZE || set->count == INTERFACE_SET_MAX ||
	    interface_set_has(set, name))
		return;
	strcpy(set->names[set->count++], name);

	strcpy(stpcpy(path, "/sys/class/net/"), name);
	folder = open_folder(AT_FDCWD, path);
	while ((entry = next_name(folder)))
		if (!strncmp(entry, UPPER_PREFIX, strlen(UPPER_PREFIX)))
			add_interface(set, entry + strlen(UPPER_PREFIX));
}

static bool add_named_in_file(struct interface_set *set, int folder, const char *path)
{
	int fd = openat(folder, path, O_RDONLY | O_CLOEXEC);
	char name[IF_NAMESIZE + 1] = "";
	ssize_t len;

	if (fd < 0)
		return false;
	len = read(fd, name, sizeof(name) - 1);
	close(fd);
	if (len <= 0)
		return false;
	name[strcspn(name, "\n")] = '\0';
	add_interface(set, name);
	return true;
}

static void add_gid_interfaces(struct interface_set *set, int ports, const char *port)
{
	char path[NAME_MAX + sizeof("/gid_attrs/ndevs/2147483647")];

	for (int index = 0, gap = 0; gap < GID_GAP_MAX; index++) {
		snprintf(path, sizeof(path), "%s/gid_attrs/ndevs/%d", port, index);
		gap = add_named_in_file(set, ports, path) ? 0 : gap + 1;
	}
}

/* rxe names its parent; a card lists its own interfaces, IPoIB's too; RoCE names one for a GID. */
static void add_device(struct interface_set *set, int device)
{
	const char *name;
	DIR *folder;

	add_named_in_file(set, device, "parent");
	folder = open_folder(device, "device/net");
	while ((name = next_name(folder)))
		add_interface(set, name);
	folder = open_folder(device, "ports");
	while ((name = next_name(folder)))
		add_gid_interfaces(set, dirfd(folder), name);
}

bool rdma_interfaces(const char *device, struct interface_set *set)
{
	DIR *devices = open_folder(AT_FDCWD, DEVICES);
	bool found = false;
	const char *name;

	set->count = 0;
	while ((name = next_name(devices))) {
		int fd;

		if (device && strcmp(name, device))
			continue;
		fd = openat(dirfd(devices), name, O_PATH | O_DIRECTORY | O_CLOEXEC);
		if (fd < 0)
			continue;
		add_device(set, fd);
		close(fd);
		found = true;
	}
	return found;
}
