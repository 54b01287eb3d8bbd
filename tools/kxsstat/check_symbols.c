// SPDX-License-Identifier: MIT
/* --check: a module that was built against other symbol versions than the running kernel has. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "check.h"

#define OFED_TREES	"/usr/src/ofa_kernel"
#define RECORD_MAX	8192

struct mismatch {
	char symbol[64];
	long long seconds;	/* after boot */
};

/* Finds the last one in the kernel's log, which perhaps only root may read. */
static bool find_mismatch(struct mismatch *found)
{
	int log = open("/dev/kmsg", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	char record[RECORD_MAX + 1];
	long long microseconds;
	ssize_t len;

	*found = (struct mismatch){};
	if (log < 0)
		return false;
	/* As dmesg does, leave out what has been cleared. EPIPE says that records were lost. */
	lseek(log, 0, SEEK_DATA);
	while ((len = read(log, record, RECORD_MAX)) > 0 || (len < 0 && errno == EPIPE)) {
		record[len > 0 ? len : 0] = '\0';
		if (sscanf(record, "%*u,%*u,%lld%*[^;];kxs: disagrees about version of symbol %63s",
			   &microseconds, found->symbol) == 2)
			found->seconds = microseconds / 1000000;
	}
	close(log);
	return *found->symbol;
}

/* If so, the log speaks of an earlier build. Both clocks are cut to seconds, hence the margin. */
static bool installed_since(const char *path, const struct mismatch *mismatch)
{
	struct timespec uptime;
	struct stat file;

	if (!path || stat(path, &file) || clock_gettime(CLOCK_MONOTONIC, &uptime))
		return false;
	return file.st_ctime > time(NULL) - uptime.tv_sec + mismatch->seconds + 2;
}

bool check_explain_mismatch(const char *path)
{
	struct mismatch mismatch;

	if (!find_mismatch(&mismatch) || installed_since(path, &mismatch))
		return false;
	check_failed("module", "the kernel refused kxs: they disagree about the version of %s",
		     shell_word(mismatch.symbol));
	if (!strstr(mismatch.symbol, "ib_") && !strstr(mismatch.symbol, "rdma_")) {
		check_advice("It was built with the headers of another kernel.");
	} else if (access(OFED_TREES, F_OK) && access(OFED_TREES "-dkms", F_OK)) {
		check_advice("It was built for other RDMA modules than the ones loaded. If those");
		check_advice("are NVIDIA's OFED or DOCA, first install their headers, which go in");
		check_advice(OFED_TREES ".");
	} else {
		check_advice("It was built for other RDMA modules than the ones loaded. A new");
		check_advice("build uses NVIDIA's tree for this kernel, in " OFED_TREES ".");
		check_advice("If OFED has changed since the last boot, reboot too.");
	}
	if (path && strstr(path, "/dkms/")) {
		check_advice("Build it again:");
		check_root_command("dpkg-reconfigure kxs-dkms");
	} else {
		check_advice("Build it again, in the source:");
		check_command("make module");
		check_root_command("make install-module");
	}
	check_root_command("modprobe kxs");
	return true;
}
