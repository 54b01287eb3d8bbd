// SPDX-License-Identifier: MIT
#include <arpa/inet.h>
#include <errno.h>
#include <string.h>

#include "endpoint_parse.h"

#define DIGITS		"0123456789"
#define NAME_LETTERS	DIGITS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ-._"

static const char *const scheme_names[SCHEME_COUNT] = {
	[SCHEME_INPROC] = "inproc",
	[SCHEME_IPC] = "ipc",
	[SCHEME_TCP] = "tcp",
	[SCHEME_RDMA] = "rdma",
	[SCHEME_PGM] = "pgm",
	[SCHEME_EPGM] = "epgm",
};

static const struct parse_error bad_form = {
	EINVAL, "An endpoint has the form TRANSPORT://ADDRESS"
}, bad_scheme = {
	EPROTONOSUPPORT, "Unknown transport: use rdma, inproc, tcp, ipc, pgm or epgm"
}, long_endpoint = {
	ENAMETOOLONG, "An endpoint may have at most 319 characters"
}, long_path = {
	ENAMETOOLONG, "An ipc:// path may have at most 107 bytes"
}, dialled_any_path = {
	EINVAL, "Only a bind takes ipc://*: connect to the path that kxs_get_endpoint() gives for it"
}, no_abstract_name = {
	EINVAL, "An abstract socket needs a name: ipc://@NAME"
}, dialled_wildcard = {
	EINVAL, "Only a bind takes *: connect to the listener's IP address or host name"
}, bad_port = {
	EINVAL, "The endpoint must end in :PORT, from 1 to 65535 (a bind also takes 0 or *)"
}, bad_host = {
	EINVAL, "The part before the port must be an IP address or a host name"
}, bad_local = {
	ENODEV, "A local address must be *, an IP address, or an interface's or RDMA device's name"
}, bad_group = {
	EINVAL, "A multicast endpoint has the form INTERFACE;GROUP:PORT"
}, bad_rail = {
	EINVAL, "Rails have the form rdma://HOST:PORT,HOST:PORT; connect again for another peer"
}, many_rails = {
	EINVAL, "A peer may have at most 4 rails"
}, bound_rails = {
	EINVAL, "Only a connect takes several rails: bind to *, or to each address in turn"
}, foreign_rails = {
	EINVAL, "Only rdma:// takes several rails; connect again for another peer"
}, bad_range = {
	EINVAL, "A range has the form ADDRESS or ADDRESS/BITS, with a numeric address"
}, many_ranges = {
	ENOSPC, "There may be at most 64 ranges"
};

static bool made_of(const char *text, const char *letters)
{
	return *text && !text[strspn(text, letters)];
}

int parse_number(const char *text, int max)
{
	long long value = 0;

	if (!made_of(text, DIGITS))
		return -1;
	for (; *text; text++) {
		value = value * 10 + *text - '0';
		if (value > max)
			return -1;
	}
	return value;
}

static bool copy_name(struct host *host, const char *start, const char *end)
{
	size_t len = end - start;

	if (!len || len >= sizeof(host->name))
		return false;
	memcpy(host->name, start, len);
	host->name[len] = '\0';
	host->kind = HOST_NAMED;
	return true;
}

/* Each of these two turns a named host into a numeric one, if it can. */
static bool parse_ipv4(struct host *host)
{
	struct in_addr ip;

	/* Like libxs, take the short forms too: 0 and 127.1. */
	if (!made_of(host->name, DIGITS ".") || !inet_aton(host->name, &ip))
		return false;
	host->kind = HOST_NUMERIC;
	host->addr.family = AF_INET;
	memcpy(host->addr.bytes, &ip, sizeof(ip));
	host->name[0] = '\0';
	return true;
}

static bool parse_ipv6(struct host *host)
{
	size_t len = strcspn(host->name, "%");
	const char *scope = host->name + len;
	char literal[INET6_ADDRSTRLEN] = "";

	if (len >= sizeof(literal) || (*scope && !*++scope))
		return false;
	memcpy(literal, host->name, len);
	if (inet_pton(AF_INET6, literal, host->addr.bytes) != 1)
		return false;
	host->kind = HOST_NUMERIC;
	host->addr.family = AF_INET6;
	memmove(host->name, scope, strlen(scope) + 1);
	return true;
}

static bool parse_host(struct host *host, const char *start, const char *end)
{
	bool brackets = end - start >= 2 && start[0] == '[' && end[-1] == ']';

	if (!copy_name(host, start + brackets, end - brackets))
		return false;
	if (!strcmp(host->name, "*"))
		host->kind = HOST_ANY;
	else if (parse_ipv4(host) || parse_ipv6(host))
		return true;
	return !brackets;
}

bool is_host_name(const char *name)
{
	return made_of(name, NAME_LETTERS) && !made_of(name, DIGITS ".");
}

static const struct parse_error *check_target(const struct host *host)
{
	if (host->kind == HOST_ANY)
		return &dialled_wildcard;
	return host->kind == HOST_NUMERIC || is_host_name(host->name) ? NULL : &bad_host;
}

static const struct parse_error *check_ipc_path(const struct endpoint_spec *spec)
{
	if (!spec->bind && !strcmp(spec->address, IPC_ANY_PATH))
		return &dialled_any_path;
	if (spec->address[0] == IPC_ABSTRACT && !spec->address[1])
		return &no_abstract_name;
	return strlen(spec->address) < IPC_PATH_SIZE ? NULL : &long_path;
}

static const struct parse_error *parse_network_address(struct endpoint_spec *spec,
						       const char *start)
{
	bool multicast = spec->scheme == SCHEME_PGM || spec->scheme == SCHEME_EPGM;
	const char *colon = strrchr(start, ':'), *semicolon;
	int port;

	if (!colon)
		return &bad_port;
	port = strcmp(colon + 1, "*") ? parse_number(colon + 1, UINT16_MAX) : 0;
	if (port < 0 || (!port && (multicast || !spec->bind)))
		return &bad_port;
	spec->port = port;

	if (multicast)
		return copy_name(&spec->host, start, colon) ? NULL : &bad_group;
	if (spec->bind)
		return parse_host(&spec->host, start, colon) ? NULL : &bad_local;

	semicolon = memchr(start, ';', colon - start);
	if (semicolon) {
		if (!parse_host(&spec->source, start, semicolon))
			return &bad_local;
		start = semicolon + 1;
	}
	return parse_host(&spec->host, start, colon) ? check_target(&spec->host) : &bad_host;
}

static const struct parse_error *parse_rail(struct endpoint_spec *spec, const char *start)
{
	const char *comma = strchr(start, ','), *end = comma ?: strchr(start, '\0');
	char rail[KXS_ENDPOINT_MAX] = "";

	start += strspn(start, " ");
	while (end > start && end[-1] == ' ')
		end--;
	memcpy(rail, start, end - start);
	spec->host = (struct host){};
	spec->source = (struct host){};
	spec->next_rail = comma ? comma + 1 : NULL;
	return !*rail || strstr(rail, "://") ? &bad_rail : parse_network_address(spec, rail);
}

void endpoint_next_rail(struct endpoint_spec *spec)
{
	parse_rail(spec, spec->next_rail);
}

/* Checks them all, and describes the first. */
static const struct parse_error *parse_rails(struct endpoint_spec *spec)
{
	const struct parse_error *wrong;
	struct endpoint_spec rest;

	if (spec->scheme != SCHEME_RDMA)
		return &foreign_rails;
	if (spec->bind)
		return &bound_rails;
	wrong = parse_rail(spec, spec->address);
	rest = *spec;
	for (int count = 1; !wrong && rest.next_rail; count++)
		wrong = count < KXS_RAILS_MAX ? parse_rail(&rest, rest.next_rail) : &many_rails;
	return wrong;
}

const struct parse_error *endpoint_parse(const char *text, bool bind, struct endpoint_spec *spec)
{
	const char *mark = text ? strstr(text, "://") : NULL;
	size_t len;

	if (!mark || mark == text || !mark[3])
		return &bad_form;
	*spec = (struct endpoint_spec){ .bind = bind, .address = mark + 3 };
	len = mark - text;
	while (strncmp(text, scheme_names[spec->scheme], len) || scheme_names[spec->scheme][len])
		if (++spec->scheme == SCHEME_COUNT)
			return &bad_scheme;

	if (spec->scheme == SCHEME_IPC)
		return check_ipc_path(spec);
	if (strlen(text) >= KXS_ENDPOINT_MAX)
		return &long_endpoint;
	if (spec->scheme == SCHEME_INPROC)
		return NULL;
	if (strchr(spec->address, ',') &&
	    (spec->scheme == SCHEME_RDMA || (spec->scheme == SCHEME_TCP && !bind)))
		return parse_rails(spec);
	return parse_network_address(spec, spec->address);
}

const struct parse_error *range_parse(const char *text, struct kxs_range *range)
{
	struct host host = {};
	const char *slash;
	int bits;

	if (!text)
		return &bad_range;
	slash = strchrnul(text, '/');
	if (!parse_host(&host, text, slash) || host.kind != HOST_NUMERIC || host.name[0])
		return &bad_range;
	/* No short forms here: 10.1/16 would quietly mean 10.0.0.1/16. */
	if (host.addr.family == AF_INET &&
	    (!copy_name(&host, text, slash) || inet_pton(AF_INET, host.name, host.addr.bytes) != 1))
		return &bad_range;

	bits = host.addr.family == AF_INET ? 32 : 128;
	if (*slash)
		bits = parse_number(slash + 1, bits);
	if (bits < 0)
		return &bad_range;
	*range = (struct kxs_range){ .addr = host.addr, .prefix_len = bits };
	return NULL;
}

const struct parse_error *ranges_parse(const char *text, struct kxs_range *ranges,
				       unsigned int *count)
{
	static const char separators[] = ", \t\r\n";

	for (text += strspn(text, separators); *text; text += strspn(text, separators)) {
		size_t len = strcspn(text, separators);
		char word[HOST_NAME_SIZE] = "";

		if (*count == KXS_RANGES_MAX)
			return &many_ranges;
		if (len >= sizeof(word) || range_parse(memcpy(word, text, len), &ranges[*count]))
			return &bad_range;
		++*count;
		text += len;
	}
	return NULL;
}
