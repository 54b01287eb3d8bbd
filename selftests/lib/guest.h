/* SPDX-License-Identifier: MIT */
/* Child processes, commands and the module's files. Every call checks its own result. */
#ifndef KXS_TEST_GUEST_H
#define KXS_TEST_GUEST_H

#include <pthread.h>
#include <stdbool.h>
#include <sys/types.h>

/* Runs @body in a child that has none of the caller's fds or sockets, and dies with the caller. */
pid_t spawn(void (*body)(const char *argument), const char *argument);
/* The child must return from its body. */
void await_exit(pid_t child);
/* A child calls halt() to say that it has got this far; it then waits to be killed. */
void halt(void);
void await_halt(pid_t child);
/* kill -9, and waits until the child is gone. */
void kill_child(pid_t child);

pthread_t start_thread(void *(*body)(void *argument), void *argument);
void await_thread(pthread_t thread);

/* Gives up root for an ordinary user who may open /dev/kxs. */
void become_user(uid_t uid);

/* A shell command, which must succeed. */
void shell(const char *format, ...) __attribute__((format(printf, 1, 2)));

#define DELETE_DEVICE "rdma link delete $KXS_TEST_RDMADEV"
#define ADD_DEVICE "rdma link add $KXS_TEST_RDMADEV type $KXS_TEST_PROVIDER netdev $KXS_TEST_NETDEV"
/*
 * Use NETEM("") before any traffic, and to end a fault. Adding or deleting a qdisc drops packets
 * with an error, and rxe then fails the sender's queue pair: for good, if it is the management one.
 */
#define NETEM(how) "tc qdisc replace dev $KXS_TEST_NETDEV root netem limit 100000 " how

/* The same for the interface that the command second-rail sets up. */
#define DELETE_DEVICE_2 "rdma link delete ${KXS_TEST_PROVIDER}1"
#define ADD_DEVICE_2 "rdma link add ${KXS_TEST_PROVIDER}1 type $KXS_TEST_PROVIDER netdev d1"
#define NETEM_2(how) "tc qdisc replace dev d1 root netem limit 100000 " how

bool on_guest_a(void);
bool on_siw(void);
bool on_debug_kernel(void);

/* Seeds random() from KXS_TEST_SEED, by default 1, plus @offset, and prints that seed. */
void seed_random(unsigned int offset);

long read_number(const char *path);
void write_file(const char *path, const char *text);

/* A file of /sys/class/misc/kxs. */
long module_counter(const char *name);
/* Waits until earlier cases' sockets, and all they held, are gone. */
void await_idle_module(void);

#endif
