// SPDX-License-Identifier: MIT
/* kxsstat, the ss of kxs. Documentation/man/kxsstat.1 describes it. */
#include <getopt.h>
#include <inttypes.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tools/common/cli.h"

#include "check.h"
#include "filter.h"
#include "formats.h"

/* Rates need two snapshots. A single listing takes them this far apart. */
#define SAMPLE_MS	200
#define WATCH_MS	1000
#define CLEAR_SCREEN	"\033[H\033[2J"

static const char help[] =
	"Usage: kxsstat [OPTION...]\n"
	"Show kxs sockets with their endpoints, peers, queues and failures.\n"
	"\n"
	"  -j, --json              one JSON object on one line\n"
	"      --prometheus        Prometheus' text format\n"
	"  -w, --watch [SECONDS]   show them again every second, or every SECONDS\n"
	"  -c, --count N           stop watching after N listings\n"
	"  -e, --extended          add every counter to the table\n"
	"  -H, --no-header         leave out the table's first line\n"
	"      --check             say what stands between you and a first message\n"
	"  -h, --help\n"
	"  -V, --version\n"
	"\n"
	"Show only the sockets:\n"
	"  -p, --pid PID           of this process\n"
	"  -u, --user USER         of this user\n"
	"  -t, --type TYPE,...     of these types\n"
	"  -s, --state STATE,...   with an endpoint that is listening, connecting,\n"
	"                          connected, waiting or refused\n"
	"  -E, --endpoint TEXT     with an endpoint that contains TEXT\n"
	"  -f, --failing           with a dial that fails, or a listener that has refused\n"
	"\n"
	"You see your own sockets; root sees all in this network namespace.\n"
	"Exit status: 0 done, 1 failure (or --check found one), 2 usage.\n";

enum mode {
	MODE_TABLE,
	MODE_JSON = 'j',
	MODE_PROMETHEUS = 256,
	MODE_CHECK
};

static const char short_options[] = "+jw::c:eHp:u:t:s:E:fhV";

static const struct option long_options[] = {
	{ "json", no_argument, NULL, MODE_JSON },
	{ "prometheus", no_argument, NULL, MODE_PROMETHEUS },
	{ "check", no_argument, NULL, MODE_CHECK },
	{ "watch", optional_argument, NULL, 'w' },
	{ "count", required_argument, NULL, 'c' },
	{ "extended", no_argument, NULL, 'e' },
	{ "no-header", no_argument, NULL, 'H' },
	{ "pid", required_argument, NULL, 'p' },
	{ "user", required_argument, NULL, 'u' },
	{ "type", required_argument, NULL, 't' },
	{ "state", required_argument, NULL, 's' },
	{ "endpoint", required_argument, NULL, 'E' },
	{ "failing", no_argument, NULL, 'f' },
	{ "help", no_argument, NULL, 'h' },
	{ "version", no_argument, NULL, 'V' },
	{}
};

struct options {
	enum mode mode;
	struct table_style style;
	struct filter filter;
	int watch_ms;
	uint64_t count;		/* of listings; 0 for no end */
};

static int interval_argument(const char *text)
{
	char *end;
	double seconds = strtod(text, &end);

	if (*end || !(seconds >= 0.01 && seconds <= 86400))
		usage_error("--watch takes seconds from 0.01 to 86400, not '%s'", text);
	return seconds * 1000;
}

static void take_option(struct options *options, int code, char *value)
{
	switch (code) {
	case MODE_JSON:
	case MODE_PROMETHEUS:
	case MODE_CHECK:
		if (options->mode && options->mode != (enum mode)code)
			usage_error("give only one of --json, --prometheus and --check");
		options->mode = code;
		break;
	case 'w':
		options->watch_ms = value ? interval_argument(value) : WATCH_MS;
		break;
	case 'c':
		options->count = number_argument("count", value, 1, INT64_MAX);
		break;
	case 'e':
		options->style.extended = true;
		break;
	case 'H':
		options->style.header = false;
		break;
	case 'p':
		options->filter.pid = number_argument("pid", value, 0, INT_MAX);
		break;
	case 'u':
		filter_set_user(&options->filter, value);
		break;
	case 't':
		filter_add_types(&options->filter, value);
		break;
	case 's':
		filter_add_states(&options->filter, value);
		break;
	case 'E':
		options->filter.endpoint = value;
		break;
	case 'f':
		options->filter.failing = true;
		break;
	case 'h':
		exit_with_text(help);
	case 'V':
		exit_with_version();
	default:
		exit_with_usage_hint();
	}
}

static void parse(struct options *options, int argc, char **argv)
{
	int code;

	while ((code = getopt_long(argc, argv, short_options, long_options, NULL)) != -1) {
		/* There are no operands, so a word after --watch can only be its interval. */
		if (code == 'w' && !optarg && optind < argc && *argv[optind] != '-')
			optarg = argv[optind++];
		take_option(options, code, optarg);
	}
	if (optind < argc)
		usage_error("'%s' is not an option; --endpoint and others filter", argv[optind]);
	if (options->mode == MODE_CHECK && argc > 2)
		usage_error("--check takes no other option");
	if (options->count && !options->watch_ms)
		usage_error("--count is for --watch");
	if (options->mode && (options->style.extended || !options->style.header))
		usage_error("--extended and --no-header are for the table");
	if (!options->watch_ms)
		options->count = 1;
}

static void mention_hidden(const struct filter *filter, const struct snapshot *snapshot)
{
	uid_t self = geteuid();

	if (!snapshot->unlisted || !self || filter->uid == self)
		return;
	/* Whoever sees one socket of another user sees them all. */
	for_each_socket(socket, snapshot) {
		if (socket->info.uid != self)
			return;
	}
	complain("sockets of other users or network namespaces are hidden (%" PRIu64
		 "); root sees every user's", snapshot->unlisted);
}

static bool show(const struct options *options, const struct snapshot *snapshot, bool first)
{
	bool redraws = options->watch_ms && options->mode != MODE_JSON && isatty(STDOUT_FILENO);
	struct snapshot view;

	if (!filter_apply(&options->filter, snapshot, &view)) {
		complain("%s", strerror(errno));
		return false;
	}
	if (options->watch_ms && options->mode != MODE_JSON)
		fputs(redraws ? CLEAR_SCREEN : first ? "" : "\n", stdout);
	if (options->mode == MODE_JSON)
		print_json(&view);
	else if (options->mode == MODE_PROMETHEUS)
		print_prometheus(&view);
	else
		print_table(&view, &options->style);
	free(view.sockets);
	if (!stdout_is_written())
		return false;
	if (first || redraws)
		mention_hidden(&options->filter, snapshot);
	return true;
}

/* Replaces @snapshot with one taken @interval ms after it. */
static bool advance(struct snapshot *snapshot, int interval)
{
	struct snapshot before = *snapshot;
	int64_t left = before.time_ms + interval - monotonic_ms();
	bool taken;

	if (left > 0)
		poll(NULL, 0, left);
	taken = snapshot_take(snapshot);
	snapshot_set_rates(snapshot, &before);
	snapshot_free(&before);
	return taken;
}

static bool list(const struct options *options)
{
	struct snapshot snapshot;
	bool fine = snapshot_take(&snapshot);

	if (fine && snapshot.socket_count && options->mode != MODE_PROMETHEUS)
		fine = advance(&snapshot, SAMPLE_MS);
	fine = fine && show(options, &snapshot, true);
	for (uint64_t shown = 1; fine && shown != options->count; shown++)
		fine = advance(&snapshot, options->watch_ms) && show(options, &snapshot, false);
	snapshot_free(&snapshot);
	return fine;
}

int main(int argc, char **argv)
{
	struct options options = { .style.header = true, .filter = { .pid = ANY, .uid = ANY } };
	bool fine;

	parse(&options, argc, argv);
	fine = options.mode == MODE_CHECK ? check_all() : list(&options);
	return fine ? EXIT_SUCCESS : EXIT_FAILURE;
}
