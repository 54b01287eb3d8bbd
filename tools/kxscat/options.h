/* SPDX-License-Identifier: MIT */
#ifndef KXSCAT_OPTIONS_H
#define KXSCAT_OPTIONS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <xs/kxs.h>

#include "role.h"

#define NO_COUNT	UINT64_MAX
#define NO_TIMEOUT	(-1)

struct endpoint {
	const char *text;
	bool bound;
};

struct options {
	int type;
	const struct role *role;
	struct endpoint *endpoints;
	size_t endpoint_count;
	const char **prefixes;
	size_t prefix_count;
	const char *data;
	const char *file;
	const char *refusal;
	char token[KXS_TOKEN_MAX + 1];
	char required_token[KXS_TOKEN_MAX + 1];
	const char *secret_key_file;
	const char *server_key;
	const char **allowed_keys;
	size_t allowed_key_count;
	uint64_t count;
	int timeout;
	int survey_time;
	int max_peers;
	int session;
	bool zmtp;
	bool raw;
	bool verbose;
};

/* Exits on --help, --version and usage errors. Blots the tokens out of @argv. */
void options_parse(struct options *options, int argc, char **argv);
void options_free(struct options *options);

bool is_multicast(const char *endpoint);

#endif
