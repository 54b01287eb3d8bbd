/* SPDX-License-Identifier: MIT */
/* The traffic of the soak. Each guest runs both ends of every stream, one process an end. */
#ifndef KXS_SOAK_STREAMS_H
#define KXS_SOAK_STREAMS_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct stream {
	const char *name;
	const char *scheme;
	int sender_type;
	int receiver_type;
	bool sender_binds;
	bool fans_in;		/* from many sockets, to a reader in a small cgroup */
	bool has_session;	/* and two rails */
	bool has_keys;
	bool zero_copy;
};

enum { STREAMS = 13 };

extern const struct stream streams[STREAMS];

/* In shared memory, so that it outlives a killed process. */
struct end {
	const struct stream *stream;
	bool sends;
	pid_t pid;
	atomic_bool started;
	atomic_bool drop_peer;		/* a request to a receiver */
	atomic_bool rests;		/* a request to a sender */
	atomic_uint number;		/* the highest that was sent or received */
	atomic_ulong messages;		/* received and checked */
	atomic_uint connections;
	atomic_uint resumes;
	uint32_t peer;			/* of a receiver's latest session */
};

/* Starts the end's process, which runs until it is killed or finds a broken promise. */
void start_end(struct end *end);

const char *endpoint_of(const struct end *end);
void run_fan_in(struct end *end);

#endif
