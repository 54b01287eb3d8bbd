// SPDX-License-Identifier: MIT
/* Endpoint strings and address ranges. */
#include <string.h>
#include <sys/socket.h>

#include "lib/net/endpoint_parse.h"
#include "target.h"

static void check_host(const struct host *host, const char *text)
{
	assert(memchr(host->name, 0, sizeof(host->name)) && strstr(text, host->name));
	assert((host->kind == HOST_NUMERIC) == !!host->addr.family);
}

static void check_endpoint(const char *text, bool bind)
{
	struct endpoint_spec spec;
	const struct parse_error *error = endpoint_parse(text, bind, &spec);

	if (error) {
		assert(error->error > 0 && *error->text);
		return;
	}
	assert(strlen(text) < KXS_ENDPOINT_MAX && spec.scheme < SCHEME_COUNT && spec.bind == bind);
	assert(spec.address == strstr(text, "://") + 3 && *spec.address);
	for (int rails = 1; spec.next_rail; endpoint_next_rail(&spec)) {
		assert(++rails <= KXS_RAILS_MAX && spec.scheme == SCHEME_RDMA && !bind);
		assert(spec.port && spec.host.kind);
		check_host(&spec.host, text);
	}
	check_host(&spec.host, text);
	check_host(&spec.source, text);
	if (spec.scheme == SCHEME_IPC)
		assert(strlen(spec.address) < IPC_PATH_SIZE);
	else if (spec.scheme != SCHEME_INPROC)
		assert(spec.host.kind && (spec.port || bind) &&
		       spec.port == strtoul(strrchr(text, ':') + 1, NULL, 10));
}

static void fuzz(void)
{
	char *text = choose_bytes(choices_left() + 1);
	struct kxs_range range;

	check_endpoint(text, true);
	check_endpoint(text, false);
	if (!range_parse(text, &range))
		assert(range.addr.family == AF_INET ? range.prefix_len <= 32 :
		       range.addr.family == AF_INET6 && range.prefix_len <= 128);
	free(text);
}
