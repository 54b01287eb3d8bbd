/* SPDX-License-Identifier: MIT */
/* A fuzzer of /dev/kxs. It names no address but this guest's own. */
#ifndef ABUSE_FUZZER_H
#define ABUSE_FUZZER_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <xs/kxs_uapi.h>

#define LENGTH_OF(array) (sizeof(array) / sizeof(*(array)))
#define ONE_OF(...) ({					\
	const long choices_[] = { __VA_ARGS__ };	\
	choices_[pick(LENGTH_OF(choices_))];		\
})
#define ARGS(type, ...) (&(struct type){ .size = sizeof(struct type), __VA_ARGS__ })

/* Each object has a fixed fd, so a thread that uses one as it is closed can meet no other file. */
enum {
	CONTEXTS = 2,
	SOCKETS = 10,
	PIPES = 12,
	FIRST_CONTEXT = 100,
	FIRST_SOCKET = FIRST_CONTEXT + CONTEXTS,
	FIRST_PIPE = FIRST_SOCKET + SOCKETS,
	WATCH_FD = FIRST_PIPE + PIPES,
	EVENT_FD,
	BUFFER_SIZE = 128 << 10,
};

/* The mapping is always writable: plain memory stands in while there is no socket. */
struct socket {
	int fd;
	uint8_t *mapping;
	atomic_uint type, tx_offset, tx_size, map_size;
	atomic_bool hostile;	/* the second thread scribbles on it */
	bool has_keys;
	int context;
};

extern struct socket sockets[SOCKETS];

/* call.c. The random numbers and the buffer are each thread's own. */
extern _Thread_local uint8_t *buffer;
extern _Atomic unsigned long calls, successes;

void start_calling(unsigned int seed);
uint32_t pick(uint32_t bound);
bool one_in(uint32_t n);
uint32_t odd_number(void);
/* The buffer; or now and then its last bytes, or an address that faults. */
uint8_t *some_memory(void);
/* Counts a call, and checks that its errno is one that programs know. */
long checked(long result);
/* Now and then spoils the first @spoilable bytes of @args, the fd, or where @args lies. */
int call_with(int fd, unsigned long command, void *args, size_t size, size_t spoilable);
#define call(fd, command, args) call_with(fd, command, args, sizeof(*(args)), sizeof(*(args)))
/* Leaves @field, and all after it, unspoilt. */
#define call_sparing(fd, command, args, field) \
	call_with(fd, command, args, sizeof(*(args)), offsetof(typeof(*(args)), field))
/* Moves the result of a call that makes an fd to @slot, and so closes what was there. */
bool keep_fd(int fd, int slot);

/* objects.c */
void start_objects(void);
void open_socket_in(struct socket *socket, int type, int context);
void give_keys(struct socket *socket);
void close_somehow(struct socket *socket);
void renew_context(struct socket *socket);
void set_some_option(struct socket *socket);
void get_some_option(struct socket *socket);
void inspect(struct socket *socket);
void watch(struct socket *socket);

/* peers.c */
void start_peers(void);
void join_sockets(struct socket *listener, struct socket *dialler, int transport);
void add_some_endpoint(struct socket *socket);
void shut_down_some_endpoint(struct socket *socket);
void serve_orders(struct socket *socket);
void decide_on_peers(struct socket *socket);
void control_some_pipe(struct socket *socket);

/* traffic.c: either thread may call these. */
size_t write_topic(uint8_t *to);
void send_by_ioctl(struct socket *socket);
void receive_by_ioctl(struct socket *socket);
void use_rings(struct socket *socket);
void scribble(struct socket *socket);
void wait_briefly(struct socket *socket);
void use_some_pipe(struct socket *socket);

/* regions.c */
void send_large(struct socket *socket);
void tend_regions(struct socket *socket);
void note_region(void);
/* What no large part has done yet, or NULL. */
const char *unreached_by_regions(void);

/* reach.c: how deep the fuzzer has got. */
void note_reach(const struct socket *socket);
void note_verdict(void);
/* Words for something that a socket of @type has not done yet, or NULL. */
const char *unreached(int type);
/* A socket has received from a peer with a proven key, and a verdict on a key has counted. */
bool keys_are_reached(void);

#endif
