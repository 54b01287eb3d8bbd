/* SPDX-License-Identifier: MIT */
/* Contexts and sockets. libkxs.map keeps them out of the ABI. */
#ifndef KXS_OBJECTS_H
#define KXS_OBJECTS_H

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <xs/kxs_calls.h>

#include "lib/base/device.h"
#include "lib/bridge/bridge.h"
#include "msg.h"

/* The first word of a handle. It is 0 once the handle is closed, and after fork(). */
enum kxs_magic {
	KXS_MAGIC_CONTEXT = 0x6b787343,
	KXS_MAGIC_SOCKET = 0x6b787353
};

struct kxs_context {
	enum kxs_magic magic;
	int fd;
	uint32_t features;		/* the module's */
	struct bridge_context bridge;
	struct kxs_arena *arena;	/* NULL until a part passes by reference */
	pthread_mutex_t arena_lock;	/* while it starts */
	void *api_data;			/* the front end's own */
	void (*free_api_data)(void *data);	/* or NULL */
};

/* A front end's own test of the messages that the module passes up under KXS_OPT_PASS_ALL. */
struct kxs_filter {
	/* Is the message with this first part wanted? */
	bool (*accepts)(const struct kxs_filter *filter, const void *data, size_t len);
	/* The socket is closing. */
	void (*free)(struct kxs_filter *filter);
};

/* The leading parts of the message being sent, as a part stream. */
struct kxs_gather {
	unsigned char *stream;
	size_t len;
	size_t capacity;
	size_t bytes;			/* less headers and padding */
	uint32_t parts;
	bool kept;			/* the module has the parts before those of the stream */
};

struct kxs_sender {
	unsigned char *ring;		/* NULL if it sends by ioctl only */
	uint32_t mask;
	uint32_t head;			/* bytes ever put in the ring */
	uint32_t count;			/* messages ever put in it */

	/* Within these, a send needs no look at the kernel's indices. */
	uint32_t head_limit;
	uint32_t count_limit;
	size_t len_limit;		/* exclusive; 0 while parts are gathered */

	uint64_t epoch;			/* the sending thread's, at the latest send */
	struct kxs_gather gather;
};

/* Where the next part of the message being received is. */
enum kxs_rest {
	KXS_REST_NONE,
	KXS_REST_RING,
	KXS_REST_KERNEL
};

struct kxs_receiver {
	const unsigned char *ring;	/* NULL if it receives by ioctl only */
	uint32_t mask;
	uint32_t tail;			/* where the oldest message starts, in bytes */
	uint32_t taken;			/* messages */
	uint32_t ready;			/* messages known to wait; 0 while one is half read */
	uint32_t peer;			/* of the part received last */
	enum kxs_rest rest;
	uint32_t part_at;		/* with KXS_REST_RING: how far into the part stream */

	/* A part that has left the kernel, and not yet reached the program. */
	bool holding;
	struct kxs_recv_args held;
	struct kxs_msg bounce;
};

struct kxs_socket {
	enum kxs_magic magic;
	int fd;
	struct kxs_control *control;	/* the start of the mapping */
	struct kxs_sender tx;
	struct kxs_receiver rx;

	struct kxs_context *context;
	int type;
	uint32_t abilities;		/* KXS_CAN_SEND and the like */
	uint32_t map_size;
	uint32_t inproc_id;		/* of the latest inproc:// endpoint, or 0 */
	int hint_fd;			/* -1 until kxs_socket_hint_fd() */
	bool clears_hint;		/* so does a call that would have to wait */
	bool two_parts;			/* whatever the flags, a second part ends a message */
	struct kxs_filter *filter;	/* or NULL */
	void *api_data;			/* the front end's own */
	struct bridge_socket bridge;
};

/* The object behind a program's handle; or NULL, with errno set. */
struct kxs_context *kxs_context_get(void *handle);
struct kxs_socket *kxs_socket_get(void *handle);

#endif
