/* SPDX-License-Identifier: MIT */
#ifndef BENCH_METER_H
#define BENCH_METER_H

#include <stdint.h>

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

/* The sum of the numbers that follow @label in the lines of a file. */
uint64_t sum_in_file(const char *path, const char *label);

#endif
