// SPDX-License-Identifier: MIT
/* tpcall() and its two halves. */
#include <string.h>
#include <xatmi.h>

#include "buffer.h"
#include "clock.h"
#include "error.h"
#include "route.h"
#include "timeout.h"

#define COMMON_FLAGS (TPNOBLOCK | TPSIGRSTRT | TPNOTRAN | TPNOTIME | TPNOCHANGE)

static int check_flags(long flags, long allowed)
{
	if (flags & ~allowed)
		return fail(TPEINVAL, "this call does not take the flags %#lx", flags & ~allowed);
	return 0;
}

static int check_output(char **data, const long *len)
{
	if (!data || !len)
		return fail(TPEINVAL, "there is no place for the reply or for its length");
	return buffer_check(*data);
}

static int describe_call(const char *service, char *data, long len, struct header *header)
{
	if (check_service_name(service))
		return -1;
	*header = (struct header){ .kind = KIND_CALL };
	strcpy(header->service, service);
	return buffer_describe(data, len, header);
}

/* @call if it has ended; for NULL, the call that ended first. */
static struct call *ended(struct client *client, struct call *call)
{
	if (!call)
		return TAILQ_FIRST(&client->calls.ended);
	return call->ended ? call : NULL;
}

static int fail_unanswered(const struct client *client, const struct call *call, long flags)
{
	const char *source = client->timeout_chosen ? "tpsblktime" : "NDRX_TOUT";

	if (flags & TPNOBLOCK)
		return fail(TPEBLOCK, "no reply has come yet");
	if (!call)
		return fail(TPETIME, "no reply within %d s (%s)", client->timeout_s, source);
	return fail(TPETIME, "%s at %s: no reply within %d s (%s)", call->service,
		    call->link->endpoint, client->timeout_s, source);
}

static struct call *await(struct client *client, struct call *call, long flags, int64_t deadline)
{
	while (!ended(client, call)) {
		int left = ms_until(deadline), timeout_ms = flags & TPNOBLOCK ? 0 : left;
		int busy = client_wait(client, timeout_ms, flags);

		if (busy < 0)
			return NULL;
		if (!timeout_ms && (!busy || !left) && !ended(client, call)) {
			fail_unanswered(client, call, flags);
			return NULL;
		}
	}
	return ended(client, call);
}

static int fail_in_server(const struct call *call)
{
	const char *why = call->reply.body ?: "no memory for the reason";
	char words[STATUS_MAX];

	/* A reply that a link made up has no kind, and is printable already. */
	if (call->reply.header.kind) {
		kxs_escape(why, strlen(why), words, sizeof(words));
		why = words;
	}
	return fail(TPESVCERR, "%s at %s: %s", call->service, call->link->endpoint, why);
}

static int deliver(struct call *call, char **data, long *len, long flags)
{
	const struct header *reply = &call->reply.header;
	char *body = call->reply.body;

	if (reply->outcome == OUTCOME_ERROR)
		return fail_in_server(call);
	if (reply->outcome == OUTCOME_NO_SERVICE)
		return fail(TPENOENT, "%s has withdrawn %s, or is stopping: the call did not run",
			    call->link->endpoint, call->service);

	tpurcode = reply->value;
	call->reply.body = NULL;
	if (body && buffer_deliver(body, reply->len, data, flags & TPNOCHANGE))
		return -1;
	*len = reply->len;
	if (reply->outcome == OUTCOME_FAIL)
		return fail(TPESVCFAIL, "%s at %s returned TPFAIL, tpurcode %ld", call->service,
			    call->link->endpoint, tpurcode);
	return 0;
}

/* The call did not run, because it crossed the news that its server withdrew the service. */
static bool was_withdrawn(const struct call *call)
{
	return call->reply.header.outcome == OUTCOME_NO_SERVICE &&
	       !link_offer(call->link, call->service);
}

int tpcall(char *svc, char *idata, long ilen, char **odata, long *olen, long flags)
{
	int chosen_s = timeout_take();
	struct client *client;
	struct header header;
	int64_t deadline;
	bool again;
	int result;

	clear_error();
	if (check_flags(flags, COMMON_FLAGS) || describe_call(svc, idata, ilen, &header) ||
	    check_output(odata, olen))
		return -1;
	client = client_get();
	if (!client)
		return -1;
	deadline = client_start_timer(client, chosen_s, flags);
	do {
		int descriptor = route_call(client, &header, idata, flags, deadline);
		struct call *call = calls_find(&client->calls, descriptor);

		if (!call)
			return -1;
		result = await(client, call, flags & ~TPNOBLOCK, deadline) ? 0 : -1;
		again = !result && was_withdrawn(call) && ms_until(deadline);
		if (!result && !again)
			result = deliver(call, odata, olen, flags);
		calls_close(&client->calls, call);
	} while (again);
	return result;
}

int tpacall(char *svc, char *data, long len, long flags)
{
	int chosen_s = timeout_take();
	struct client *client;
	struct header header;
	int64_t deadline;

	clear_error();
	if (check_flags(flags, COMMON_FLAGS | TPNOREPLY) || describe_call(svc, data, len, &header))
		return -1;
	client = client_get();
	if (!client)
		return -1;
	deadline = client_start_timer(client, chosen_s, flags);
	return route_call(client, &header, data, flags, deadline);
}

static struct call *open_call(struct client *client, int descriptor)
{
	struct call *call = client ? calls_find(&client->calls, descriptor) : NULL;

	if (!call)
		fail(TPEBADDESC, "this thread has no open call %d", descriptor);
	return call;
}

int tpgetrply(int *cd, char **data, long *len, long flags)
{
	struct client *client = client_if_any();
	int chosen_s = timeout_take();
	struct call *call = NULL;
	int result;

	clear_error();
	if (!cd)
		return fail(TPEINVAL, "the descriptor's address is NULL");
	if (check_flags(flags, COMMON_FLAGS | TPGETANY) || check_output(data, len))
		return -1;
	if (!(flags & TPGETANY)) {
		call = open_call(client, *cd);
		if (!call)
			return -1;
	} else if (!client || !client->calls.count) {
		return fail(flags & TPNOBLOCK ? TPEBLOCK : TPEBADDESC, "no call is open");
	}

	call = await(client, call, flags, client_start_timer(client, chosen_s, flags));
	if (!call)
		return -1;
	*cd = call_descriptor(call);
	result = deliver(call, data, len, flags);
	calls_close(&client->calls, call);
	return result;
}

int tpcancel(int cd)
{
	struct client *client = client_if_any();
	struct call *call;

	clear_error();
	call = open_call(client, cd);
	if (!call)
		return -1;
	calls_close(&client->calls, call);
	return 0;
}
