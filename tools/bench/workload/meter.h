/* SPDX-License-Identifier: MIT */
#ifndef BENCH_METER_H
#define BENCH_METER_H

#include <stdint.h>

#define SYSFS	"/sys/class/misc/kxs/"
#define COUNTS	3

/* Times all that a machine with one CPU does between two points. */
struct meter {
	uint64_t start_ns;
	uint64_t idle_ns;
};

/* On CLOCK_MONOTONIC. */
uint64_t now_ns(void);

void meter_start(struct meter *meter);

/*
 * Prints NAME=, the busy nanoseconds for each of @count things; NAME_idle=, the idle ones; and
 * NAME_window=, the start and end on CLOCK_MONOTONIC, as perf's --time takes them.
 */
void meter_report(const struct meter *meter, const char *name, uint64_t count);

/* What the module counts on its data path. */
struct counts {
	uint64_t start[COUNTS];
};

void counts_start(struct counts *counts);

/* Prints each one's growth for each of @count things, under its name in sysfs. */
void counts_report(const struct counts *counts, uint64_t count);

/* The sum of the numbers that follow @label in the lines of a file. */
uint64_t sum_in_file(const char *path, const char *label);

#endif
