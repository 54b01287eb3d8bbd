// SPDX-License-Identifier: MIT
#include <getopt.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "tools/common/cli.h"

#include "options.h"
#include "protocol.h"

#define DEFAULT_SIZES "64,256,1K,4K,16K,64K,256K,1M"

static const char help[] =
	"Usage: kxsbench --bind ENDPOINT\n"
	"       kxsbench --connect ENDPOINT [OPTION...]\n"
	"Measure latency, message rate and bandwidth between two kxs sockets. Start the\n"
	"server with --bind, then the client; with both options, one process is both.\n"
	"\n"
	"  -s, --sizes LIST     bytes, with K or M for KiB or MiB; " DEFAULT_SIZES "\n"
	"  -T, --test NAME      latency or stream; by default both\n"
	"  -d, --duration MS    of each test at each size; 1000\n"
	"  -n, --count N        messages in each test, in place of a duration\n"
	"  -p, --busy-poll US   spin this long before sleeping; for the server too\n"
	"  -z, --zero-copy      copy no message of 256K or more; for the server too\n"
	"  -t, --timeout MS     give up when nothing moves for this long; 10000\n"
	"  -j, --json           print JSON in place of a table\n"
	"  -h, --help           show this text\n"
	"  -V, --version        show the version\n"
	"\n"
	"Exit status: 0 done, 1 failure, 2 usage, 3 refused for good, 4 timed out.\n";

static const char short_options[] = "b:c:s:T:d:n:p:zt:jhV";
static const struct option long_options[] = {
	{ "bind", required_argument, NULL, 'b' },
	{ "connect", required_argument, NULL, 'c' },
	{ "sizes", required_argument, NULL, 's' },
	{ "test", required_argument, NULL, 'T' },
	{ "duration", required_argument, NULL, 'd' },
	{ "count", required_argument, NULL, 'n' },
	{ "busy-poll", required_argument, NULL, 'p' },
	{ "zero-copy", no_argument, NULL, 'z' },
	{ "timeout", required_argument, NULL, 't' },
	{ "json", no_argument, NULL, 'j' },
	{ "help", no_argument, NULL, 'h' },
	{ "version", no_argument, NULL, 'V' },
	{}
};

/* Moves @text past one size. Returns 0 if there is none, or it is out of range. */
static size_t take_size(const char **text)
{
	const size_t digits = strspn(*text, "0123456789");
	uint64_t size = digits && digits <= 10 ? strtoull(*text, NULL, 10) : 0;

	*text += digits;
	if (**text && strchr("kKmM", **text))
		size <<= strchr("kK", *(*text)++) ? 10 : 20;
	return size >= MESSAGE_MIN && size <= MESSAGE_MAX ? size : 0;
}

static void parse_sizes(struct options *options, const char *list)
{
	const char *rest = list;

	options->size_count = 0;
	do {
		const size_t size = take_size(&rest);

		if (!size || (*rest && *rest != ','))
			usage_error("--sizes takes sizes from %zu to %dM between commas, not '%s'",
				    MESSAGE_MIN, MESSAGE_MAX >> 20, list);
		if (options->size_count == SIZES_MAX)
			usage_error("--sizes takes at most %d sizes", SIZES_MAX);
		options->sizes[options->size_count++] = size;
	} while (*rest++);
}

static void parse_test(struct options *options, const char *name)
{
	options->latency = !strcmp(name, "latency");
	options->stream = !strcmp(name, "stream");
	if (!options->latency && !options->stream)
		usage_error("--test takes latency or stream, not '%s'", name);
}

static void set_endpoint(const char **endpoint, const char *option)
{
	if (*endpoint)
		usage_error("--%s may be given only once", option);
	*endpoint = optarg;
}

static void take_option(struct options *options, int letter)
{
	switch (letter) {
	case 'b':
		set_endpoint(&options->bind, "bind");
		break;
	case 'c':
		set_endpoint(&options->connect, "connect");
		break;
	case 's':
		parse_sizes(options, optarg);
		break;
	case 'T':
		parse_test(options, optarg);
		break;
	case 'd':
		options->duration_ms = number_argument("duration", optarg, 1, INT_MAX);
		break;
	case 'n':
		options->count = number_argument("count", optarg, 1, SAMPLES_MAX);
		break;
	case 'p':
		options->busy_poll_us = number_argument("busy-poll", optarg, 0, INT_MAX);
		break;
	case 'z':
		options->zero_copy = true;
		break;
	case 't':
		options->timeout_ms = number_argument("timeout", optarg, 1, INT_MAX);
		break;
	case 'j':
		options->json = true;
		break;
	case 'h':
		exit_with_text(help);
	case 'V':
		exit_with_version();
	default:
		exit_with_usage_hint();
	}
}

static bool is_inproc(const char *endpoint)
{
	return endpoint && !strncmp(endpoint, "inproc://", strlen("inproc://"));
}

void parse_options(struct options *options, int argc, char **argv)
{
	bool client_options = false;
	int letter;

	*options = (struct options){ .latency = true, .stream = true, .timeout_ms = 10000 };
	parse_sizes(options, DEFAULT_SIZES);
	while ((letter = getopt_long(argc, argv, short_options, long_options, NULL)) >= 0) {
		take_option(options, letter);
		client_options |= !strchr("bpz", letter);
	}
	if (optind < argc)
		usage_error("unexpected argument '%s'", argv[optind]);
	if (!options->bind && !options->connect)
		usage_error("give --bind for the server, or --connect for the client");
	if (client_options && !options->connect)
		usage_error("the client chooses the tests: a server takes only %s",
			    "--busy-poll and --zero-copy");
	if (is_inproc(options->bind) != is_inproc(options->connect))
		usage_error("inproc:// stays in one process: give it to both --bind and --connect");
	if (options->count && options->duration_ms)
		usage_error("give --count or --duration, not both");
	options->duration_ms = options->duration_ms ?: 1000;
}
