// SPDX-License-Identifier: MIT
/* kxscat, the netcat of kxs. Documentation/man/kxscat.1 describes it. */
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "tools/common/cli.h"

#include "keys.h"
#include "relay.h"
#include "setup.h"
#include "signals.h"

/* Time for a goodbye, or for a reply that is on its way. */
#define GOODBYE_MS	500

/* A socket must not become fd 0, 1 or 2. These stand-ins fail as the closed ones would. */
static bool occupy_standard_fds(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
		if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", fd ? O_RDONLY : O_WRONLY) < 0)
			return false;
	}
	return true;
}

/* What a kxscat that gave up has queued must not turn up later, to everyone's surprise. */
static int goodbye_time(void *socket, enum status status)
{
	struct kxs_socket_info info;

	return status != STATUS_TIMEOUT && !kxs_get_socket(socket, &info) && info.peers ?
	       GOODBYE_MS : 0;
}

static void terminate(void *context)
{
	while (xs_term(context) && errno == EINTR && !signals_caught())
		;
}

static enum status run(const struct options *options, struct input *input)
{
	void *context = xs_init(), *socket;
	enum status status;
	int64_t closed_at;
	bool delivering;

	if (!context) {
		complain("%s", xs_strerror(errno));
		return STATUS_FAILED;
	}
	socket = setup_socket(context, options);
	if (!socket) {
		terminate(context);
		return STATUS_FAILED;
	}
	status = relay_run(socket, options, input);

	/* The end of what goes by ipc:// or multicast may still be inside this process. */
	delivering = status == STATUS_DONE && role_delivers(options->role);
	closed_at = monotonic_ms();
	close_socket(socket, delivering ? options->timeout : goodbye_time(socket, status));
	terminate(context);
	if (delivering && options->timeout != NO_TIMEOUT &&
	    monotonic_ms() - closed_at >= options->timeout) {
		complain("timed out: the peer did not take the last messages within %d ms",
			 options->timeout);
		return STATUS_TIMEOUT;
	}
	return status;
}

int main(int argc, char **argv)
{
	enum status status = STATUS_FAILED;
	struct options options;
	struct input input;

	if (!occupy_standard_fds() || !signals_catch()) {
		complain("%s", strerror(errno));
		return STATUS_FAILED;
	}
	options_parse(&options, argc, argv);
	if (keys_load(&options)) {
		if (input_open(&input, &options))
			status = run(&options, &input);
		input_close(&input);
	}
	keys_wipe();
	options_free(&options);
	signals_deliver();
	return status;
}
