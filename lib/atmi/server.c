// SPDX-License-Identifier: MIT
/* The life of a server: start-up, the loop, and the way out. */
#include <stdatomic.h>
#include <stddef.h>
#include <xatmi.h>

#include "dispatch.h"
#include "drain.h"
#include "error.h"
#include "listener.h"
#include "loop.h"
#include "server.h"
#include "services.h"
#include "signals.h"

/* A client, or a server that passes its own hooks, has neither. */
#pragma weak tpsvrinit
#pragma weak tpsvrdone

static atomic_bool running, exit_called;
static __thread bool is_server_thread;

int check_server(void)
{
	return is_server_thread ? 0 : fail(TPEPROTO, "this is not a server's own thread");
}

bool exit_was_called(void)
{
	return exit_called;
}

void tpexit(void)
{
	clear_error();
	if (!running) {
		fail(TPEPROTO, "no server is running");
		return;
	}
	exit_called = true;
	request_stop();
}

/* The next turn sees the request. */
static int on_stop(int fd, uint32_t events, void *context)
{
	return 0;
}

static int start(long flags)
{
	int fd;

	clear_error();
	if (loop_open())
		return -1;
	fd = signals_open_fd();
	if (fd < 0 || loop_watch(fd, on_stop))
		return -1;
	if (listener_wanted())
		return listener_bind() ?: dispatch_start(flags & ATMI_SRVLIB_NOLONGJUMP);
	if (services_count())
		complain("KXS_ATMI_BIND is not set, so nobody can call this server's services");
	return 0;
}

static int serve(int argc, char **argv, int (*init)(int, char **), long flags)
{
	int result = init ? init(argc, argv) : 0;

	if (result) {
		clear_error();
		complain("tpsvrinit returned %d", result);
		return fail(TPINITFAIL, "tpsvrinit returned %d", result);
	}
	if (start(flags)) {
		complain("the server cannot start: %s", tpstrerror(tperrno));
		return -1;
	}
	result = loop_run();
	if (listener_fd() >= 0)
		drain_calls(!result);
	return result ?: exit_called ? -1 : 0;
}

int ndrx_main_integra(int argc, char **argv, int (*in_tpsvrinit)(int, char **),
		      void (*in_tpsvrdone)(void), long flags)
{
	int result;

	clear_error();
	if (flags & ~ATMI_SRVLIB_NOLONGJUMP)
		return fail(TPEINVAL, "unknown flags in %#lx", flags);
	if (atomic_exchange(&running, true))
		return fail(TPEPROTO, "this process is already running a server");
	is_server_thread = true;
	exit_called = false;
	signals_catch();

	result = serve(argc, argv, in_tpsvrinit, flags);

	/* Callers learn that the server is gone without waiting for tpsvrdone(). */
	listener_close();
	if (in_tpsvrdone)
		in_tpsvrdone();

	listener_finish();
	services_clear();
	loop_close();
	signals_restore();
	is_server_thread = false;
	running = false;
	return result;
}

int ndrx_main(int argc, char **argv)
{
	return ndrx_main_integra(argc, argv, tpsvrinit, tpsvrdone, 0);
}
