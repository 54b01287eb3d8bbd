/* SPDX-License-Identifier: MIT */
#ifndef BENCH_WORK_H
#define BENCH_WORK_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

#include "api.h"

/* One measurement: a hub that binds and holds the meter, and spokes that connect to it. */
struct job {
	const struct work *work;
	const char *endpoint;
	unsigned long size;
	unsigned long count;
	unsigned long warm_up_count;
	unsigned long spokes;
	unsigned long topics;
	unsigned long idle_peers;
	bool watch_memory;
	bool has_keys;
	int busy_poll_us, session_ms, high_water, zero_copy;

	/* Pipes, for pacing that does not go through what is measured. */
	int to_hub[2];
	int to_spoke[2];
};

/* The hub or a spoke. */
struct end {
	const struct job *job;
	void *context;
	void *socket;
	char *buffer;
	uint64_t next;		/* the number of the next message */
};

struct role {
	int type;
	/* Optional: runs once, before any round. */
	void (*join)(struct end *end);
	/* When the hub's round returns, all @count messages have been received and checked. */
	void (*round)(struct end *end, unsigned long count);
	/* Optional: runs once, after the last round. */
	void (*leave)(void);
};

struct work {
	const char *name;
	struct role hub;
	struct role spoke;
};

/* large.c. A work with no name ends it. */
extern const struct work large_works[];

const struct work *find_work(const char *name);

/* With the job's options. */
void *open_socket(const struct job *job, void *context, int type, bool listens);

pthread_t start_thread(void *(*function)(void *));
void signal_on(const int pipe[2]);
void await_signals(const int pipe[2], unsigned long count);

#endif
