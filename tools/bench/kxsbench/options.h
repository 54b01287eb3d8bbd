/* SPDX-License-Identifier: MIT */
#ifndef KXSBENCH_OPTIONS_H
#define KXSBENCH_OPTIONS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SIZES_MAX	64
#define SAMPLES_MAX	10000000

struct options {
	const char *bind;
	const char *connect;
	size_t sizes[SIZES_MAX];
	size_t size_count;
	bool latency;
	bool stream;
	bool json;
	bool zero_copy;
	uint64_t count;		/* 0: go by duration_ms */
	int duration_ms;
	int timeout_ms;
	int busy_poll_us;
};

/* Exits after --help, --version or a usage error. */
void parse_options(struct options *options, int argc, char **argv);

#endif
