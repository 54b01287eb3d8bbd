/* SPDX-License-Identifier: MIT */
#ifndef BENCH_STRESS_H
#define BENCH_STRESS_H

#include "../workload/api.h"

/* A list of these ends with one that has no name. */
struct load {
	const char *name;
	void (*run)(void);
};

/* These report their cost, for @count things. */
extern const struct load scaling_loads[];
/* These are the worst inputs known for the time that a socket's lock is held. */
extern const struct load holding_loads[];

extern const char *endpoint;
extern int count;

/* It has endless queues, no linger, and waits as long as it takes to connect. */
void *new_socket(int type);
void set_option(void *socket, int option, int value);
void subscribe(void *sub, const char *topic);
void connect_many(void *socket, int times);
void await_events(void *socket, enum kxs_event_type type, int events);
/* Waits until all sockets, which must be closed, are gone. */
void end_context(void);

#endif
