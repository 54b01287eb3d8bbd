// SPDX-License-Identifier: MIT
/*
 * A call that is unread when the socket closes is TPESVCERR, "perhaps ran". So a server that stops
 * first withdraws its services, then turns calls away until no more come. A TPNOREPLY call has
 * nobody to be turned away to, so it runs.
 */
#include <poll.h>

#include "clock.h"
#include "dispatch.h"
#include "drain.h"
#include "error.h"
#include "listener.h"
#include "server.h"
#include "services.h"

#define FLUSH_MS	1000	/* for the empty directory to reach every client */
#define QUIET_MS	250	/* for the calls that crossed it */
#define RUN_MS		5000
#define LAST_MS		2000	/* for turning away what is left after RUN_MS */

static bool input_comes(void)
{
	int64_t deadline = clock_now() + (listener_has_clients() ? QUIET_MS * MILLISECOND : 0);
	struct pollfd input = { .fd = listener_fd(), .events = POLLIN };
	int ready;

	do
		ready = poll(&input, 1, ms_until(deadline));
	while (ready < 0 && errno == EINTR);
	return ready > 0;
}

/* False if the time ran out first. */
static bool take_until_quiet(int limit_ms, bool may_run)
{
	int64_t deadline = clock_now() + limit_ms * MILLISECOND;

	while (ms_until(deadline)) {
		enum serving serving = may_run && !exit_was_called() ? SERVE_NOREPLY : SERVE_NONE;
		enum verdict verdict = dispatch_one(serving);

		if (verdict == MESSAGE_FAILED || (verdict == MESSAGE_NONE && !input_comes()))
			return true;
	}
	return false;
}

void drain_calls(bool healthy)
{
	unsigned long dropped;

	listener_refuse_newcomers();
	services_withdraw();
	listener_flush(FLUSH_MS);
	if (!take_until_quiet(RUN_MS, healthy) && !take_until_quiet(LAST_MS, false))
		complain("the server stops with requests unread: its clients keep sending");
	dropped = dispatch_dropped();
	if (dropped)
		complain("TPNOREPLY calls that did not run before the server stopped: %lu",
			 dropped);
}
