// SPDX-License-Identifier: MIT
/* NDRX_TOUT, tpsblktime() and tpgblktime(). */
#include <limits.h>
#include <stdlib.h>
#include <xatmi.h>

#include "client.h"
#include "error.h"
#include "timeout.h"

#define DEFAULT_TIMEOUT_S 60

/* In seconds; 0 is not set. They outlast tpterm(). */
static __thread struct {
	int next;
	int all;
} chosen;

int timeout_from_environment(void)
{
	const char *text = getenv("NDRX_TOUT");
	long long seconds;
	char *end;

	if (!text || !*text)
		return DEFAULT_TIMEOUT_S;
	seconds = strtoll(text, &end, 10);
	if (*end || seconds < 1 || seconds > INT_MAX)
		return fail(TPESYSTEM, "NDRX_TOUT must be whole seconds above 0, not %.32s", text);
	return seconds;
}

int timeout_take(void)
{
	int seconds = chosen.next ?: chosen.all;

	chosen.next = 0;
	return seconds;
}

int tpsblktime(int tout, long flags)
{
	clear_error();
	if (flags & ~(TPBLK_NEXT | TPBLK_ALL))
		return fail(TPEINVAL, "the flags are TPBLK_NEXT and TPBLK_ALL, not %#lx", flags);
	if (tout < 0)
		return fail(TPEINVAL, "the timeout is %d s; give seconds, or 0 to unset it", tout);
	if (flags & TPBLK_NEXT)
		chosen.next = tout;
	if (flags & TPBLK_ALL)
		chosen.all = tout;
	return 0;
}

int tpgblktime(long flags)
{
	const struct client *client = client_if_any();

	clear_error();
	if (flags == TPBLK_NEXT)
		return chosen.next;
	if (flags == TPBLK_ALL)
		return chosen.all;
	if (flags)
		return fail(TPEINVAL, "give TPBLK_NEXT, TPBLK_ALL or 0, not %#lx", flags);
	if (chosen.next || chosen.all)
		return chosen.next ?: chosen.all;
	return client ? client->default_timeout_s : timeout_from_environment();
}
