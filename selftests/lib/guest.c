// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <grp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "check.h"
#include "guest.h"
#include "sockets.h"

pid_t spawn(void (*body)(const char *argument), const char *argument)
{
	pid_t child = fork();

	CHECK(child >= 0);
	if (child)
		return child;
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	closefrom(STDERR_FILENO + 1);
	forget_context();
	body(argument);
	_exit(0);
}

static int next_status(pid_t child, int options)
{
	int status;

	CHECK_EQ(waitpid(child, &status, options), child);
	return status;
}

void await_exit(pid_t child)
{
	CHECK_EQ(next_status(child, 0), 0);
}

void halt(void)
{
	raise(SIGSTOP);
}

void await_halt(pid_t child)
{
	CHECK(WIFSTOPPED(next_status(child, WUNTRACED)));
}

void kill_child(pid_t child)
{
	CHECK_EQ(kill(child, SIGKILL), 0);
	CHECK_EQ(WTERMSIG(next_status(child, 0)), SIGKILL);
}

pthread_t start_thread(void *(*body)(void *argument), void *argument)
{
	pthread_t thread;

	CHECK_EQ(pthread_create(&thread, NULL, body, argument), 0);
	return thread;
}

void await_thread(pthread_t thread)
{
	CHECK_EQ(pthread_join(thread, NULL), 0);
}

void become_user(uid_t uid)
{
	gid_t group = atoi(setting("KXS_TEST_GID"));

	CHECK(!setgroups(0, NULL) && !setgid(group) && !setuid(uid));
	prctl(PR_SET_PDEATHSIG, SIGKILL);
}

void shell(const char *format, ...)
{
	char command[1024];
	va_list args;

	va_start(args, format);
	CHECK_RANGE(vsnprintf(command, sizeof(command), format, args), 1, sizeof(command) - 1);
	va_end(args);
	if (system(command))
		die("failed: %s", command);
}

bool on_guest_a(void)
{
	return !strcmp(setting("KXS_TEST_ROLE"), "a");
}

bool on_siw(void)
{
	return !strcmp(setting("KXS_TEST_PROVIDER"), "siw");
}

bool on_debug_kernel(void)
{
	return !strcmp(setting("KXS_TEST_KERNEL"), "debug");
}

long read_number(const char *path)
{
	FILE *file = fopen(path, "re");
	long number;

	if (!file || fscanf(file, "%ld", &number) != 1)
		die("no number in %s: %m", path);
	fclose(file);
	return number;
}

void write_file(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY | O_CLOEXEC);

	if (fd < 0 || write(fd, text, strlen(text)) < 0)
		die("writing %s to %s: %m", text, path);
	close(fd);
}

long module_counter(const char *name)
{
	return read_number(text_of("/sys/class/misc/kxs/%s", name));
}

void await_idle_module(void)
{
	static const char * const held[] = {
		"sockets", "endpoints", "pipes", "connections", "message_bytes", NULL
	};

	/* An orphan may keep sending for 30 s. */
	for (const char * const *name = held; *name; name++)
		WITHIN(30000 + PATIENCE, module_counter(*name) == 0);
}

void seed_random(unsigned int offset)
{
	unsigned int seed = atoi(getenv("KXS_TEST_SEED") ?: "1");

	dprintf(STDOUT_FILENO, "# seed %u\n", seed);
	srandom(seed + offset);
}
