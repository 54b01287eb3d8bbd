// SPDX-License-Identifier: MIT
#include <getopt.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tools/common/cli.h"

#include "options.h"

#define DEFAULT_SURVEY_TIME	1000

static const char help[] =
	"Usage: kxscat --TYPE (--bind|--connect) ENDPOINT... [OPTION...]\n"
	"Send the lines of standard input as messages, and print messages as lines.\n"
	"\n"
	"Types:\n"
	"  --push, --pub, --xpub       send; a publisher waits for a first subscriber\n"
	"  --pull, --sub, --xsub       receive\n"
	"  --req                       send, and print each reply\n"
	"  --surveyor, --xsurveyor     send, and print the answers\n"
	"  --rep, --xrep (--router), --respondent, --xrespondent\n"
	"                              print, and answer with --data or --file, or echo\n"
	"  --pair, --xreq (--dealer)   send and receive at once\n"
	"\n"
	"Endpoints: rdma://HOST:PORT, tcp://HOST:PORT, ipc://PATH, inproc://NAME,\n"
	"           pgm://INTERFACE;GROUP:PORT, epgm://INTERFACE;GROUP:PORT\n"
	"\n"
	"Options:\n"
	"  --bind ENDPOINT...      listen there; port 0 picks a free port\n"
	"  --connect ENDPOINT...   dial, and dial again whenever it fails\n"
	"  --data TEXT             send TEXT instead of standard input\n"
	"  --file PATH             send a file as one message; - is standard input\n"
	"  --subscribe PREFIX      take only such messages; may be repeated\n"
	"  --count N               exit after N messages\n"
	"  --timeout MS            give up when nothing has moved for this long\n"
	"  --survey-time MS        collect each survey's answers this long (1000)\n"
	"  --raw                   print each message's bytes alone\n"
	"  --zmtp                  on tcp:// and ipc://, speak to ZeroMQ peers\n"
	"  --refuse TEXT           turn every peer away for good, with TEXT\n"
	"  --token TEXT            present this token when dialling\n"
	"  --require-token TEXT    admit only peers that present this token\n"
	"  --secret-key FILE       encrypt, and prove the key that kxskey put in FILE\n"
	"  --server-key KEY        dial only the server that has this public key\n"
	"  --allow-key KEY         admit only peers with such a key; may be repeated\n"
	"  --max-peers N           admit at most N peers at a time\n"
	"  --session MS            lose nothing if an rdma:// connection breaks and is\n"
	"                          back within MS; the peer needs it too\n"
	"  --verbose               report events on standard error\n"
	"  --help, --version\n"
	"\n"
	"Exit status: 0 done, 1 failure, 2 usage, 3 refused for good, 4 timeout.\n"
	"\n"
	"Example:\n"
	"  kxscat --rep --bind 'rdma://*:5555'\n"
	"  kxscat --req --connect rdma://192.0.2.1:5555 --data hello\n";

enum {
	OPT_OPERAND = 1,
	OPT_HELP = 'h',
	OPT_BIND = 256,
	OPT_CONNECT,
	OPT_SUBSCRIBE,
	OPT_ALLOW_KEY,
	OPT_RAW,
	OPT_ZMTP,
	OPT_VERBOSE,
	OPT_VERSION,
	/* Each of these has one value, so a second would contradict the first. */
	OPT_DATA,
	OPT_FILE,
	OPT_COUNT,
	OPT_TIMEOUT,
	OPT_SURVEY_TIME,
	OPT_REFUSE,
	OPT_TOKEN,
	OPT_REQUIRE_TOKEN,
	OPT_SECRET_KEY,
	OPT_SERVER_KEY,
	OPT_MAX_PEERS,
	OPT_SESSION,
	OPT_TYPE		/* plus the socket type */
};

static const struct option named_options[] = {
	{ "bind", required_argument, NULL, OPT_BIND },
	{ "connect", required_argument, NULL, OPT_CONNECT },
	{ "subscribe", required_argument, NULL, OPT_SUBSCRIBE },
	{ "data", required_argument, NULL, OPT_DATA },
	{ "file", required_argument, NULL, OPT_FILE },
	{ "count", required_argument, NULL, OPT_COUNT },
	{ "timeout", required_argument, NULL, OPT_TIMEOUT },
	{ "survey-time", required_argument, NULL, OPT_SURVEY_TIME },
	{ "refuse", required_argument, NULL, OPT_REFUSE },
	{ "token", required_argument, NULL, OPT_TOKEN },
	{ "require-token", required_argument, NULL, OPT_REQUIRE_TOKEN },
	{ "secret-key", required_argument, NULL, OPT_SECRET_KEY },
	{ "server-key", required_argument, NULL, OPT_SERVER_KEY },
	{ "allow-key", required_argument, NULL, OPT_ALLOW_KEY },
	{ "max-peers", required_argument, NULL, OPT_MAX_PEERS },
	{ "session", required_argument, NULL, OPT_SESSION },
	{ "raw", no_argument, NULL, OPT_RAW },
	{ "zmtp", no_argument, NULL, OPT_ZMTP },
	{ "verbose", no_argument, NULL, OPT_VERBOSE },
	{ "help", no_argument, NULL, OPT_HELP },
	{ "version", no_argument, NULL, OPT_VERSION },
	{ "dealer", no_argument, NULL, OPT_TYPE + XS_DEALER },
	{ "router", no_argument, NULL, OPT_TYPE + XS_ROUTER },
};

static bool has_scheme(const char *endpoint, const char *scheme)
{
	return !strncmp(endpoint, scheme, strlen(scheme));
}

bool is_multicast(const char *endpoint)
{
	return has_scheme(endpoint, "pgm://") || has_scheme(endpoint, "epgm://");
}

static void add_endpoint(struct options *options, const char *text, bool bound)
{
	if (!strstr(text, "://"))
		usage_error("'%s' is not an endpoint, such as rdma://192.0.2.1:5555", text);
	options->endpoints[options->endpoint_count++] = (struct endpoint){ text, bound };
}

static void set_type(struct options *options, int type)
{
	if (options->role && options->type != type)
		usage_error("--%s and --%s: a socket has one type", kxs_type_name(options->type),
			    kxs_type_name(type));
	options->type = type;
	options->role = role_of(type);
}

static char *bounded(const char *option, char *text, size_t max)
{
	if (strlen(text) > max)
		usage_error("--%s takes at most %zu bytes, not %zu", option, max, strlen(text));
	return text;
}

/* Any user can read a process's arguments. */
static void take_token(char *token, const char *option, char *text)
{
	if (!*text)
		usage_error("--%s is empty", option);
	strcpy(token, bounded(option, text, KXS_TOKEN_MAX));
	memset(text, 0, strlen(text));
}

/* It may be a secret that was given by mistake, so it is not quoted. */
static const char *public_key(const char *option, const char *text)
{
	uint8_t key[KXS_KEY_BYTES];

	if (!kxs_key_parse(text, strlen(text), key))
		return text;
	if (!access(text, F_OK))
		usage_error("--%s takes the key itself, not a file: try \"$(cat FILE)\"", option);
	usage_error("--%s: %s", option, xs_strerror(EINVAL));
}

static void take_option(struct options *options, int code, const char *name, char *value)
{
	switch (code) {
	case OPT_BIND:
	case OPT_CONNECT:
		add_endpoint(options, value, code == OPT_BIND);
		break;
	case OPT_SUBSCRIBE:
		options->prefixes[options->prefix_count++] = bounded(name, value, KXS_TOPIC_MAX);
		break;
	case OPT_DATA:
		options->data = value;
		break;
	case OPT_FILE:
		options->file = value;
		break;
	case OPT_COUNT:
		options->count = number_argument(name, value, 0, INT64_MAX);
		break;
	case OPT_TIMEOUT:
		options->timeout = number_argument(name, value, 1, INT_MAX);
		break;
	case OPT_SURVEY_TIME:
		options->survey_time = number_argument(name, value, 1, INT_MAX);
		break;
	case OPT_MAX_PEERS:
		options->max_peers = number_argument(name, value, 1, INT_MAX);
		break;
	case OPT_SESSION:
		options->session = number_argument(name, value, 1, INT_MAX);
		break;
	case OPT_REFUSE:
		options->refusal = bounded(name, value, KXS_REFUSAL_MAX);
		break;
	case OPT_TOKEN:
		take_token(options->token, name, value);
		break;
	case OPT_REQUIRE_TOKEN:
		take_token(options->required_token, name, value);
		break;
	case OPT_SECRET_KEY:
		options->secret_key_file = value;
		break;
	case OPT_SERVER_KEY:
		options->server_key = public_key(name, value);
		break;
	case OPT_ALLOW_KEY:
		options->allowed_keys[options->allowed_key_count++] = public_key(name, value);
		break;
	case OPT_RAW:
		options->raw = true;
		break;
	case OPT_ZMTP:
		options->zmtp = true;
		break;
	case OPT_VERBOSE:
		options->verbose = true;
		break;
	case OPT_HELP:
		exit_with_text(help);
	case OPT_VERSION:
		exit_with_version();
	case '?':
		exit_with_usage_hint();
	default:
		set_type(options, code - OPT_TYPE);
	}
}

static void read_arguments(struct options *options, int argc, char **argv)
{
	struct option table[ARRAY_SIZE(named_options) + KXS_TYPE_COUNT + 1] = {};
	bool given[OPT_TYPE] = {};
	int code, previous = 0, index = 0;

	memcpy(table, named_options, sizeof(named_options));
	for (int type = 0; type < KXS_TYPE_COUNT; type++)
		table[ARRAY_SIZE(named_options) + type] =
			(struct option){ .name = kxs_type_name(type), .val = OPT_TYPE + type };

	/* The dash keeps operands in place: they belong to the --bind or --connect before them. */
	while ((code = getopt_long(argc, argv, "-h", table, &index)) != -1) {
		if (code == OPT_OPERAND) {
			if (previous != OPT_BIND && previous != OPT_CONNECT)
				usage_error("'%s' does not follow --bind or --connect", optarg);
			code = previous;
		}
		if (code >= OPT_DATA && code < OPT_TYPE) {
			if (given[code])
				usage_error("--%s is given twice", table[index].name);
			given[code] = true;
		}
		take_option(options, code, table[index].name, optarg);
		previous = code;
	}
	if (optind < argc)
		usage_error("'%s' does not follow --bind or --connect", argv[optind]);
}

static void check_against_type(const struct options *options)
{
	const struct role *role = options->role;
	const char *type = kxs_type_name(options->type);
	bool one_message = options->data || options->file;

	if (options->data && options->file)
		usage_error("give --data or --file, not both");
	if (one_message && !role_sends(role))
		usage_error("--%s only receives, so it takes no --data or --file", type);
	if (options->prefix_count && !role->subscribes)
		usage_error("--subscribe is for --sub and --xsub, not --%s", type);
	if (options->survey_time && role->mode != MODE_SURVEY)
		usage_error("--survey-time is for --surveyor and --xsurveyor, not --%s", type);
	if (options->raw && !role_receives(role) && !one_message)
		usage_error("--raw is for output; --file - sends standard input as it is");
}

static size_t count_endpoints(const struct options *options, bool bound)
{
	size_t count = 0;

	for (size_t i = 0; i < options->endpoint_count; i++)
		count += options->endpoints[i].bound == bound;
	return count;
}

/* Only a kxs handshake has room for a token or the words of a refusal. */
static void check_carried(const struct options *options, const char *option, bool bound)
{
	size_t candidates = count_endpoints(options, bound);

	if (!candidates)
		usage_error("--%s needs --%s", option, bound ? "bind" : "connect");
	for (size_t i = 0; i < options->endpoint_count; i++) {
		const char *text = options->endpoints[i].text;

		if (options->endpoints[i].bound != bound || has_scheme(text, "rdma://") ||
		    has_scheme(text, "inproc://") || (options->zmtp && !is_multicast(text)))
			continue;
		complain("%s cannot carry --%s%s", text, option,
			 bound ? ": its peers are all cut off, and not told why" : "");
		if (!--candidates)
			usage_error("--%s needs an rdma:// endpoint, or --zmtp", option);
	}
}

static void check_admission(const struct options *options)
{
	if (options->refusal) {
		if (count_endpoints(options, false))
			usage_error("--refuse turns every peer away, so it takes no --connect");
		check_carried(options, "refuse", true);
	}
	if (*options->token)
		check_carried(options, "token", false);
	if (*options->required_token)
		check_carried(options, "require-token", true);
	if (options->max_peers && !count_endpoints(options, true))
		usage_error("--max-peers needs --bind");
}

static void check_keys(const struct options *options)
{
	if (options->server_key && !count_endpoints(options, false))
		usage_error("--server-key needs --connect");
	if (options->allowed_key_count && !count_endpoints(options, true))
		usage_error("--allow-key needs --bind");
	if (!options->secret_key_file) {
		if (options->server_key || options->allowed_key_count)
			usage_error("--%s needs --secret-key FILE: kxskey makes one",
				    options->server_key ? "server-key" : "allow-key");
		return;
	}
	for (size_t i = 0; i < options->endpoint_count; i++) {
		const struct endpoint *endpoint = &options->endpoints[i];

		if (has_scheme(endpoint->text, "inproc://"))
			continue;
		if (!has_scheme(endpoint->text, "rdma://"))
			usage_error("%s cannot carry keys, and would talk in the clear: use rdma://",
				    endpoint->text);
		if (!endpoint->bound && !options->server_key)
			usage_error("--connect with --secret-key needs --server-key");
	}
}

static void check_session(const struct options *options)
{
	for (size_t i = 0; i < options->endpoint_count; i++)
		if (has_scheme(options->endpoints[i].text, "rdma://"))
			return;
	usage_error("--session needs an rdma:// endpoint");
}

void options_parse(struct options *options, int argc, char **argv)
{
	*options = (struct options){
		.endpoints = calloc(argc + 1, sizeof(*options->endpoints)),
		.prefixes = calloc(argc + 1, sizeof(*options->prefixes)),
		.allowed_keys = calloc(argc + 1, sizeof(*options->allowed_keys)),
		.count = NO_COUNT,
		.timeout = NO_TIMEOUT,
	};
	if (!options->endpoints || !options->prefixes || !options->allowed_keys) {
		complain("%s", strerror(ENOMEM));
		exit(EXIT_FAILURE);
	}

	read_arguments(options, argc, argv);
	if (!options->role)
		usage_error("name a socket type, such as --push or --pull");
	if (!options->endpoint_count)
		usage_error("name an endpoint with --bind or --connect");
	check_against_type(options);
	check_admission(options);
	check_keys(options);
	if (options->session)
		check_session(options);

	if (options->role->subscribes && !options->prefix_count)
		options->prefixes[options->prefix_count++] = "";
	if (!options->survey_time)
		options->survey_time = DEFAULT_SURVEY_TIME;
}

void options_free(struct options *options)
{
	free(options->endpoints);
	free(options->prefixes);
	free(options->allowed_keys);
}
