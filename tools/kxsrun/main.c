// SPDX-License-Identifier: MIT
/* kxsrun: starts a ZeroMQ program on kxs's libzmq. */

#include <dlfcn.h>
#include <errno.h>
#include <getopt.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <xs/kxs.h>

#include "lib/net/endpoint_parse.h"
#include "tools/common/cli.h"

/* As in env(1). */
enum { EXIT_OWN_FAILURE = 125, EXIT_CANNOT_RUN, EXIT_NOT_FOUND };

static const char help[] =
	"Usage: kxsrun [--rdma RANGE]... [OPTION]... PROGRAM [ARGUMENT]...\n"
	"Run a ZeroMQ program on kxs's libzmq, where rdma:// works as tcp:// does.\n"
	"\n"
	"  --rdma RANGE   move tcp:// to RDMA for these addresses, such as 192.0.2.0/24.\n"
	"                 Peers that cannot do RDMA still get TCP\n"
	"  --rdma-curve   let --rdma move sockets with CURVE too. One key pair then\n"
	"                 serves two protocols\n"
	"  --session MS   lose nothing if an RDMA connection breaks and is back within\n"
	"                 MS. The peer needs it too\n"
	"  --zero-copy    pass parts of 256 KiB or more without copying them. The peer\n"
	"                 needs it too\n"
	"  --help         show this text\n"
	"  --version      show the version\n"
	"\n"
	"A firewall's TCP rules do not cover RDMA. See kxsrun(1).\n";

static NORETURN void fail(const char *what)
{
	complain("%s: %m", what);
	exit(EXIT_OWN_FAILURE);
}

/* Puts @word at the front of the list in the environment's @name. */
static void prepend(const char *name, const char *word, char separator)
{
	const char *old = getenv(name);
	char *list = NULL;

	if (old && *old && asprintf(&list, "%s%c%s", word, separator, old) < 0)
		fail(name);
	if (setenv(name, list ?: word, true))
		fail(name);
	free(list);
}

static void add_ranges(const char *text)
{
	static struct kxs_range ranges[KXS_RANGES_MAX];
	static unsigned int count;
	unsigned int before = count;
	const struct parse_error *wrong = ranges_parse(text, ranges, &count);

	if (wrong || count == before)
		usage_error("--rdma %s: %s", text,
			    wrong ? wrong->text : "Give a range, such as 192.0.2.0/24");
	if (!before)
		unsetenv(RDMA_RANGES_VARIABLE);
	prepend(RDMA_RANGES_VARIABLE, text, ',');
}

static void switch_on(const char *name)
{
	if (setenv(name, "1", true))
		fail(name);
}

static void move_curve(void)
{
	if (!*(getenv(RDMA_RANGES_VARIABLE) ?: ""))
		usage_error("--rdma-curve needs --rdma: rdma:// endpoints have CURVE without it");
	switch_on(RDMA_CURVE_VARIABLE);
}

static void set_session(const char *text)
{
	char ms[16];

	snprintf(ms, sizeof(ms), "%d", (int)number_argument("session", text, 1, INT_MAX));
	if (setenv(SESSION_VARIABLE, ms, true))
		fail(SESSION_VARIABLE);
}

/* A preloaded library's functions come first, even before those of a libzmq with another name. */
static void preload(void)
{
	char beside[PATH_MAX], path[PATH_MAX];
	Dl_info libkxs;

	dladdr(kxs_cause_name(KXS_CAUSE_NONE), &libkxs);
	snprintf(beside, sizeof(beside), "%.*s/kxs/libzmq.so.5",
		 (int)(strrchr(libkxs.dli_fname, '/') - libkxs.dli_fname), libkxs.dli_fname);
	/* The loader would only warn, and run the program on the system's libzmq. */
	if (!realpath(beside, path) || access(path, R_OK))
		fail(beside);
	if (strpbrk(path, ": ")) {
		complain("%s: LD_PRELOAD cannot name a path with a space or a colon", path);
		exit(EXIT_OWN_FAILURE);
	}
	prepend("LD_PRELOAD", path, ':');
}

int main(int argc, char **argv)
{
	static const struct option options[] = {
		{ "rdma", required_argument, NULL, 'r' },
		{ "rdma-curve", no_argument, NULL, 'c' },
		{ "session", required_argument, NULL, 's' },
		{ "zero-copy", no_argument, NULL, 'z' },
		{ "help", no_argument, NULL, 'h' },
		{ "version", no_argument, NULL, 'V' },
		{}
	};
	bool moves_curve = false;
	int option, error;

	while ((option = getopt_long(argc, argv, "+h", options, NULL)) >= 0) {
		if (option == 'r')
			add_ranges(optarg);
		else if (option == 'c')
			moves_curve = true;
		else if (option == 's')
			set_session(optarg);
		else if (option == 'z')
			switch_on(ZERO_COPY_VARIABLE);
		else if (option == 'h')
			exit_with_text(help);
		else if (option == 'V')
			exit_with_version();
		else
			exit_with_usage_hint();
	}
	if (optind == argc)
		usage_error("name a program to run");
	if (moves_curve)
		move_curve();
	preload();
	execvp(argv[optind], argv + optind);
	error = errno;
	complain("%s: %m", argv[optind]);
	return error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}
