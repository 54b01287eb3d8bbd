// SPDX-License-Identifier: MIT
#include <err.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "meter.h"

static bool try_sum(const char *path, const char *label, uint64_t *sum)
{
	FILE *file = fopen(path, "re");
	bool found = false;
	char line[256];

	if (!file)
		err(1, "%s", path);
	while (fgets(line, sizeof(line), file)) {
		const char *at = strstr(line, label);

		if (!at)
			continue;
		*sum += strtoull(at + strcspn(at, "0123456789"), NULL, 10);
		found = true;
	}
	fclose(file);
	return found;
}

uint64_t sum_in_file(const char *path, const char *label)
{
	uint64_t sum = 0;

	if (!try_sum(path, label, &sum))
		errx(1, "%s has no \"%s\"", path, label);
	return sum;
}

uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

/*
 * A clock that counts instructions jumps to the next timer when the CPU has nothing to do, and
 * that is no cost. Linux 7.3 shows the idle time only in hundredths of a second.
 */
static uint64_t idle_ns(void)
{
	uint64_t sum = 0;
	double seconds;
	FILE *uptime;

	if (try_sum("/proc/timer_list", "_sleeptime", &sum))
		return sum;
	uptime = fopen("/proc/uptime", "re");
	if (!uptime || fscanf(uptime, "%*f %lf", &seconds) != 1)
		err(1, "/proc/uptime");
	fclose(uptime);
	return seconds * 1e9;
}

static const char *const count_names[COUNTS] = { "copied_bytes", "doorbells", "dma_mappings" };

static uint64_t read_count(int index)
{
	char path[64];

	snprintf(path, sizeof(path), SYSFS "%s", count_names[index]);
	return sum_in_file(path, "");
}

void counts_start(struct counts *counts)
{
	for (int i = 0; i < COUNTS; i++)
		counts->start[i] = read_count(i);
}

void counts_report(const struct counts *counts, uint64_t count)
{
	for (int i = 0; i < COUNTS; i++)
		printf("%s=%.4f\n", count_names[i],
		       (double)(read_count(i) - counts->start[i]) / count);
	fflush(stdout);
}

void meter_start(struct meter *meter)
{
	meter->idle_ns = idle_ns();
	meter->start_ns = now_ns();
}

void meter_report(const struct meter *meter, const char *name, uint64_t count)
{
	const uint64_t end_ns = now_ns();
	const double idle = idle_ns() - meter->idle_ns;

	printf("%s=%.1f\n", name, (end_ns - meter->start_ns - idle) / count);
	printf("%s_idle=%.1f\n", name, idle / count);
	printf("%s_window=%.6f,%.6f\n", name, meter->start_ns / 1e9, end_ns / 1e9);
	fflush(stdout);
}
