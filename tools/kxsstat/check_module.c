// SPDX-License-Identifier: MIT
/* --check: the module, and this user's way to it. */
#include <fcntl.h>
#include <grp.h>
#include <limits.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <xs/kxs.h>

#include "tools/common/setting.h"

#include "check.h"

#define GROUP	"kxs"

/* Puts the path of the installed kxs.ko in @path. */
static bool find_installed(const char *release, char path[PATH_MAX])
{
	bool found = false;
	char *line = NULL;
	size_t size = 0;
	FILE *index;

	snprintf(path, PATH_MAX, "/lib/modules/%s/modules.dep", release);
	index = fopen(path, "re");
	if (!index)
		return false;
	while (!found && getline(&line, &size, index) > 0) {
		line[strcspn(line, ":")] = '\0';
		found = strstr(line, "/kxs.ko");
	}
	if (found)
		snprintf(path, PATH_MAX, "/lib/modules/%s/%s", release, line);
	free(line);
	fclose(index);
	return found;
}

static bool demands_signatures(void)
{
	char text[80];

	if (read_setting(text, sizeof(text), "/sys/kernel/security/lockdown") &&
	    !strstr(text, "[none]"))
		return true;
	read_setting(text, sizeof(text), "/sys/module/module/parameters/sig_enforce");
	return *text == 'Y';
}

static void explain_no_module(void)
{
	struct utsname system;
	char path[PATH_MAX];
	bool installed;

	uname(&system);
	installed = find_installed(system.release, path);
	if (check_explain_mismatch(installed ? path : NULL))
		return;
	if (installed) {
		check_failed("module", "kxs is installed, but not loaded");
	} else {
		check_failed("module", "kxs is not installed for Linux %s", system.release);
		check_advice("Install the package kxs-dkms and this kernel's headers,");
		check_root_command("apt install linux-headers-%s", system.release);
		check_advice("or run `sudo make install` in the source. Then:");
	}
	check_root_command("modprobe kxs");
	if (installed) {
		check_advice("If that says \"Invalid argument\", the kernel's log has the cause:");
		check_advice("run this check again, as root.");
	}
	if (demands_signatures()) {
		check_advice("Modules must be signed here. Enrol DKMS's key, and reboot:");
		check_root_command("mokutil --import /var/lib/dkms/mok.pub");
	}
}

static void explain_no_node(const char *numbers)
{
	unsigned int major = 0, minor = 0;

	if (sscanf(numbers, "%u:%u", &major, &minor) != 2)
		return;
	check_failed("module", "kxs is loaded, but %s is missing or stale", KXS_DEVICE);
	check_advice("Start a container with --device %s. Otherwise:", KXS_DEVICE);
	if (!access(KXS_DEVICE, F_OK))
		check_root_command("rm %s", KXS_DEVICE);
	check_root_command("mknod -m 660 %s c %u %u", KXS_DEVICE, major, minor);
}

static bool is_listed(const struct group *group, const char *user)
{
	for (char * const *member = group->gr_mem; *member; member++) {
		if (!strcmp(*member, user))
			return true;
	}
	return false;
}

static void explain_no_group_access(void)
{
	check_failed("permission", "no group but root's may open %s", KXS_DEVICE);
	check_advice("The udev rule 60-kxs.rules does this at each boot:");
	if (!getgrnam(GROUP))
		check_root_command("groupadd --system " GROUP);
	check_root_command("chgrp " GROUP " %s", KXS_DEVICE);
	check_root_command("chmod 660 %s", KXS_DEVICE);
}

static void explain_no_permission(int error)
{
	const struct passwd *user = getpwuid(geteuid());
	const struct group *group;
	struct stat node;

	if (error != EACCES || stat(KXS_DEVICE, &node)) {
		check_failed("permission", "%s: %s", KXS_DEVICE, strerror(error));
		if (error == EPERM)
			check_advice("Start a container with --device %s; give a service %s.",
				     KXS_DEVICE, "DeviceAllow=" KXS_DEVICE);
		return;
	}
	if (!node.st_gid || (node.st_mode & 060) != 060) {
		explain_no_group_access();
		return;
	}
	group = getgrgid(node.st_gid);
	if (!group || !user) {
		check_failed("permission", "only group %u may open %s", node.st_gid, KXS_DEVICE);
		check_advice("Start a container with --group-add %u.", node.st_gid);
		return;
	}
	if (is_listed(group, user->pw_name)) {
		check_failed("permission", "you joined the group %s after this login began",
			     group->gr_name);
	} else {
		check_failed("permission", "you are not in the group %s", group->gr_name);
		check_root_command("usermod -aG %s %s", shell_word(group->gr_name),
				   shell_word(user->pw_name));
	}
	check_advice("Log in again, or start a shell that has the group:");
	check_command("newgrp %s", shell_word(group->gr_name));
}

static bool check_version(int device)
{
	int version = ioctl(device, KXS_IOC_VERSION, 0);

	if (version == KXS_ABI_VERSION)
		return true;
	check_failed("module", "its interface is version %d, and kxsstat's is %d", version,
		     KXS_ABI_VERSION);
	check_advice("Install both from one release, then:");
	check_root_command("rmmod kxs");
	check_root_command("modprobe kxs");
	return false;
}

bool check_module(void)
{
	int device = open(KXS_DEVICE, O_RDWR | O_CLOEXEC), error = errno;
	char numbers[32];
	bool usable;

	if (device < 0 && (error == ENOENT || error == ENODEV || error == ENXIO)) {
		if (read_setting(numbers, sizeof(numbers), "/sys/class/misc/kxs/dev"))
			explain_no_node(numbers);
		else
			explain_no_module();
		return false;
	}
	if (device < 0) {
		check_passed("module", "kxs is loaded");
		explain_no_permission(error);
		return false;
	}
	usable = check_version(device);
	close(device);
	if (usable) {
		check_passed("module", "kxs is loaded");
		check_passed("permission", "you may open %s", KXS_DEVICE);
	}
	return usable;
}
