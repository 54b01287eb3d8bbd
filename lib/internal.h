/* SPDX-License-Identifier: MIT */
/* What the files of libkxs share. libkxs.map keeps all of it out of the ABI. */
#ifndef KXS_INTERNAL_H
#define KXS_INTERNAL_H

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <xs/kxs.h>

struct kxs_bridge;
struct kxs_filter;
struct kxs_plugin;

/* The first word of a handle. It is 0 once the handle is closed, and after fork(). */
enum kxs_magic {
	KXS_MAGIC_CONTEXT = 0x6b787343,
	KXS_MAGIC_SOCKET = 0x6b787353
};

struct kxs_context {
	enum kxs_magic magic;
	int fd;
	uint32_t features;		/* the module's */
	pthread_mutex_t lock;		/* guards what follows */
	struct kxs_bridge *bridge;	/* NULL until an endpoint needs it */
	struct kxs_plugin *plugins;
};

/* The leading parts of the message being sent, as a part stream. */
struct kxs_gather {
	unsigned char *stream;
	size_t len;
	size_t capacity;
	size_t bytes;			/* less headers and padding */
	uint32_t parts;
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
	xs_msg_t bounce;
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
	int hint_fd;			/* XS_FD, or -1 until it is asked for */
	int filter_id;			/* XS_FILTER */
	struct kxs_filter *filters;	/* the plug-ins it has subscribed under */
	bool pass_all;			/* KXS_OPT_PASS_ALL */
};

/* The socket behind a program's handle; or NULL, with ENOTSOCK or ETERM. */
struct kxs_socket *kxs_socket_get(void *handle);

/* A fresh fd of the device, if it speaks our ABI; or -1. */
int kxs_device_open(void);

/* ioctl(), with EFSM and ETERM for the errnos that stand for them. */
int kxs_ioctl(int fd, unsigned long request, void *args);

/* The same as a cancellation point, for a call that may sleep. It may act after the call too. */
int kxs_ioctl_blocking(int fd, unsigned long request, void *args);

/* KXS_FEATURE_* of the module behind @fd. */
uint32_t kxs_device_features(int fd);

/* KXS_IOC_SETOPT and KXS_IOC_GETOPT. */
int kxs_set_option(int fd, int name, const void *value, size_t len);
int kxs_get_option(int fd, int name, void *value, size_t *len);

/* Both set errno and return -1. xs_strerror() will give @static_text for this failure. */
int kxs_fail(int error);
int kxs_fail_because(int error, const char *static_text);

/* Static plain words for @cause, with the remedy if there is one. */
const char *kxs_cause_advice(enum kxs_cause cause);

#endif
