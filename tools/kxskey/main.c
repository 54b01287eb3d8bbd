// SPDX-License-Identifier: MIT
/* kxskey: makes secret keys, and tells their public ones. */

#include <getopt.h>
#include <sodium.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xs/kxs.h>

#include "tools/common/cli.h"

static const char help[] =
	"Usage: kxskey [--public]\n"
	"Print a new secret key, as 40 characters of Z85.\n"
	"\n"
	"  --public    read a secret key from standard input, and print its public key\n"
	"  --help      show this text\n"
	"  --version   show the version\n"
	"\n"
	"Example:\n"
	"  (umask 077; kxskey >server.key)\n"
	"  kxskey --public <server.key >server.pub\n";

static bool print_key(const uint8_t *key)
{
	char line[KXS_KEY_TEXT_SIZE];
	bool written;

	line[kxs_key_text(key, line, sizeof(line))] = '\n';
	/* A buffer would keep a copy. */
	setbuf(stdout, NULL);
	fwrite(line, sizeof(line), 1, stdout);
	written = stdout_is_written();
	sodium_memzero(line, sizeof(line));
	return written;
}

static bool print_new(uint8_t *secret)
{
	struct stat output;

	if (!fstat(STDOUT_FILENO, &output) && S_ISREG(output.st_mode) && (output.st_mode & 0004))
		complain("warning: every user may read this file: run `chmod 600` on it");
	randombytes_buf(secret, KXS_KEY_BYTES);
	return print_key(secret);
}

static bool print_public(uint8_t *secret)
{
	uint8_t public_key[KXS_KEY_BYTES];

	if (isatty(STDIN_FILENO))
		complain("reading a secret key from the terminal: end it with Ctrl-D");
	if (kxs_key_read(STDIN_FILENO, secret)) {
		complain("standard input: %s", xs_strerror(errno));
		return false;
	}
	crypto_scalarmult_base(public_key, secret);
	return print_key(public_key);
}

static bool asks_for_public(int argc, char **argv)
{
	static const struct option options[] = {
		{ "public", no_argument, NULL, 'p' },
		{ "help", no_argument, NULL, 'h' },
		{ "version", no_argument, NULL, 'V' },
		{}
	};
	bool asks = false;
	int option;

	/* A stray argument may be a secret, so it is never quoted. */
	opterr = 0;
	while ((option = getopt_long(argc, argv, "", options, NULL)) >= 0 && option != '?') {
		if (option == 'h')
			exit_with_text(help);
		if (option == 'V')
			exit_with_version();
		asks = true;
	}
	if (option == '?' || optind < argc)
		usage_error("it takes no argument but --public, which reads standard input");
	return asks;
}

int main(int argc, char **argv)
{
	bool wants_public = asks_for_public(argc, argv), done;
	uint8_t secret[KXS_KEY_BYTES];

	if (sodium_init() < 0) {
		complain("libsodium cannot start");
		return EXIT_FAILURE;
	}
	done = wants_public ? print_public(secret) : print_new(secret);
	sodium_memzero(secret, sizeof(secret));
	return done ? EXIT_SUCCESS : EXIT_FAILURE;
}
