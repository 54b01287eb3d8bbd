/* SPDX-License-Identifier: MIT */
/* Endpoint strings and address ranges, as pure functions of their text. */
#ifndef KXS_ENDPOINT_PARSE_H
#define KXS_ENDPOINT_PARSE_H

#include <stdbool.h>
#include <stdint.h>

#include <xs/kxs_uapi.h>

#define HOST_NAME_SIZE	255	/* with its NUL */
#define IPC_PATH_SIZE	108
#define IPC_ANY_PATH	"*"
#define IPC_ABSTRACT	'@'	/* starts a name that is no file */

/* How kxsrun hands its --rdma ranges to the library. */
#define RDMA_RANGES_VARIABLE "KXS_RDMA"
/* And its --rdma-curve, --session and --zero-copy. */
#define RDMA_CURVE_VARIABLE "KXS_RDMA_CURVE"
#define SESSION_VARIABLE "KXS_SESSION"
#define ZERO_COPY_VARIABLE "KXS_ZERO_COPY"

enum scheme {
	SCHEME_INPROC,
	SCHEME_IPC,
	SCHEME_TCP,
	SCHEME_RDMA,
	SCHEME_PGM,
	SCHEME_EPGM,
	SCHEME_COUNT
};

enum host_kind {
	HOST_NONE,
	HOST_ANY,	/* "*" */
	HOST_NUMERIC,	/* name holds an IPv6 address's scope, if it has one */
	HOST_NAMED	/* a host, an interface, an RDMA device, or PGM's "INTERFACE;GROUP" */
};

struct host {
	enum host_kind kind;
	struct kxs_addr addr;
	char name[HOST_NAME_SIZE];
};

struct endpoint_spec {
	enum scheme scheme;
	bool bind;
	const char *address;	/* all that follows "://", within the parsed text */
	struct host host;
	struct host source;
	uint16_t port;		/* 0: any free one */
	const char *next_rail;	/* within the parsed text; or NULL */
};

struct parse_error {
	int error;
	const char *text;
};

/* Whether @name is fit to be looked up. */
bool is_host_name(const char *name);

/* Makes @spec, which has a next_rail, describe that one. */
void endpoint_next_rail(struct endpoint_spec *spec);

/* The decimal number that is all of @text, or -1 if there is none or it is above @max. */
int parse_number(const char *text, int max);

/* Both return NULL, or what is wrong with @text. */
const struct parse_error *endpoint_parse(const char *text, bool bind, struct endpoint_spec *spec);
const struct parse_error *range_parse(const char *text, struct kxs_range *range);
/* Adds a list, with commas or spaces between, to @ranges, which has room for KXS_RANGES_MAX. */
const struct parse_error *ranges_parse(const char *text, struct kxs_range *ranges,
				       unsigned int *count);

#endif
