/* SPDX-License-Identifier: MIT */
/* TEST_F(limited, NAME) starts on an idle module, and may change parameters and join a cgroup. */
#ifndef KXS_TEST_LIMITED_H
#define KXS_TEST_LIMITED_H

#include <sys/stat.h>

#include "kxs_test.h"

#define PARAMETERS	"/sys/module/kxs/parameters/"
#define CGROUP		"/sys/fs/cgroup/kxs-test/"

enum { USER = 1000, OTHER_USER };

static const char * const parameters[] = {
	"max_message_bytes", "max_message_parts", "max_subscriptions", "max_pending_requests",
	"max_socket_bytes", "max_user_bytes", "max_user_sockets", "max_user_connections",
	"max_host_bytes",
};

static inline long parameter(const char *name)
{
	return read_number(text_of(PARAMETERS "%s", name));
}

static inline void set_parameter(const char *name, long value)
{
	write_file(text_of(PARAMETERS "%s", name), text_of("%ld", value));
}

/* Moves the caller into a memory cgroup, and makes it an ordinary user. */
static inline void confine(long bytes)
{
	write_file(CGROUP "memory.max", text_of("%ld", bytes));
	write_file(CGROUP "cgroup.procs", "0");
	become_user(USER);
}

/* A socket counts against whoever opened it, so one process can play several users. */
static inline void *socket_of(uid_t user, int type)
{
	void *socket;

	test_context();
	CHECK(!setegid(atoi(setting("KXS_TEST_GID"))) && !seteuid(user));
	socket = open_socket(type);
	CHECK(!seteuid(0));
	return socket;
}

/* Lifts every bound on its queues that a program can lift. Returns @socket. */
static inline void *with_endless_queues(void *socket)
{
	set_int(socket, XS_SNDHWM, 0);
	set_int(socket, XS_RCVHWM, 0);
	set_int(socket, KXS_SNDBYTES, INT32_MAX);
	set_int(socket, KXS_RCVBYTES, INT32_MAX);
	return socket;
}

static inline void check_nobody_was_killed(void)
{
	shell("grep -qx 'oom_kill 0' " CGROUP "memory.events");
}

static inline void another_user_is_served(void)
{
	void *rep = socket_of(OTHER_USER, XS_REP), *req = socket_of(OTHER_USER, XS_REQ);

	join(rep, req);
	put_numbered(req, 1, 200 * KIB);
	CHECK_EQ(take_numbered(rep), 1);
	put(rep, "served");
	expect(req, "served");
}

static inline void make_cgroup(void)
{
	await_idle_module();
	write_file("/sys/fs/cgroup/cgroup.subtree_control", "+memory");
	CHECK(!mkdir(CGROUP, 0755));
}

static inline void remove_cgroup(void)
{
	write_file(CGROUP "cgroup.kill", "1");
	EVENTUALLY(!rmdir(CGROUP));
}

FIXTURE(limited) {
	long saved[ARRAY_SIZE(parameters)];
};

FIXTURE_SETUP(limited)
{
	make_cgroup();
	for (size_t i = 0; i < ARRAY_SIZE(parameters); i++)
		self->saved[i] = parameter(parameters[i]);
}

FIXTURE_TEARDOWN_PARENT(limited)
{
	for (size_t i = 0; i < ARRAY_SIZE(parameters); i++)
		set_parameter(parameters[i], self->saved[i]);
	remove_cgroup();
}

#endif
