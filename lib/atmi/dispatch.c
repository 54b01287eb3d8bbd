// SPDX-License-Identifier: MIT
/* One request, from its arrival to tpreturn(). */
#include <setjmp.h>
#include <stdio.h>
#include <string.h>

#include "buffer.h"
#include "dispatch.h"
#include "error.h"
#include "loop.h"
#include "server.h"
#include "services.h"

static struct {
	struct caller caller;
	struct message request;
	bool in_service;	/* it has yet to call tpreturn() */
	bool tpreturn_returns;
	unsigned long dropped;
	jmp_buf back;
} current;

static int send_reply(struct header *reply, const void *body)
{
	const struct header *request = &current.request.header;

	if (!request->id)
		return 0;
	reply->kind = KIND_REPLY;
	reply->id = request->id;
	return listener_send(&current.caller, reply, body);
}

static void send_error(const char *what, const char *why)
{
	struct header reply = { .outcome = OUTCOME_ERROR, .type = TYPE_STRING };
	char text[256];

	snprintf(text, sizeof(text), "%s: %s", what, why);
	reply.len = strlen(text) + 1;
	send_reply(&reply, text);
}

static void answer(int rval, long rcode, char *data, long len)
{
	struct header reply = {
		.outcome = rval == TPSUCCESS ? OUTCOME_SUCCESS : OUTCOME_FAIL,
		.value = rcode,
	};

	if (buffer_describe(data, len, &reply))
		send_error("the service gave tpreturn() bad data", tpstrerror(tperrno));
	else if (send_reply(&reply, data))
		send_error("the reply could not be queued", errno == ENOBUFS ?
			   "too many bytes are waiting to be read" : xs_strerror(errno));
}

void tpreturn(int rval, long rcode, char *data, long len, long flags)
{
	clear_error();
	if (check_server())
		return;
	if (!current.in_service) {
		fail(TPEPROTO, "no service is waiting to return");
		return;
	}
	current.in_service = false;
	answer(rval, rcode, data, len);
	buffer_free(data);
	buffer_free_request();
	if (rval == TPEXIT) {
		complain("service %s returned TPEXIT", current.request.header.service);
		tpexit();
	}
	if (!current.tpreturn_returns)
		_longjmp(current.back, 1);
}

/* printf() would cost as much as all the rest of a call. */
static void name_client(CLIENTID *client, uint64_t session)
{
	for (int i = 15; i >= 0; i--, session >>= 4)
		client->clientdata[i] = "0123456789abcdef"[session & 15];
}

static void run_service(const struct service *service)
{
	const struct header *header = &current.request.header;
	TPSVCINFO info = {
		.data = current.request.body,
		.len = header->len,
		.flags = header->id ? 0 : TPNOREPLY,
		.cd = (uint16_t)header->id,
	};

	memcpy(info.name, service->name, sizeof(info.name));
	memcpy(info.fname, service->function_name, sizeof(info.fname));
	name_client(&info.cltid, header->session);
	buffer_track_request(current.request.body);
	current.request.body = NULL;
	current.in_service = true;
	if (!_setjmp(current.back))
		service->function(&info);
	if (!current.in_service)
		return;
	current.in_service = false;
	buffer_free_request();
	send_error("the service is at fault", "it did not call tpreturn()");
}

static void serve_call(const struct header *call, enum serving serving)
{
	bool may_run = serving == SERVE_ALL || (serving == SERVE_NOREPLY && !call->id);
	const struct service *service = services_find(call->service);

	/* Its client has reported such a call as failed, so it must not run after all. */
	if (call->session != listener_session(&current.caller))
		send_error("the call did not run", "it was meant for an earlier connection");
	else if (service && may_run)
		run_service(service);
	else if (service && !call->id)
		current.dropped++;
	else
		send_reply(&(struct header){ .outcome = OUTCOME_NO_SERVICE }, NULL);
}

enum verdict dispatch_one(enum serving serving)
{
	enum verdict verdict = listener_receive(&current.caller, &current.request);
	const struct header *header = &current.request.header;

	switch (verdict) {
	case MESSAGE_GOOD:
		if (header->kind == KIND_CALL)
			serve_call(header, serving);
		else if (header->kind == KIND_QUERY)
			services_tell(&current.caller, header->id);
		buffer_free(current.request.body);
		break;
	case MESSAGE_MALFORMED:
		send_error("the call did not run", "the request is malformed");
		break;
	case MESSAGE_OTHER_VERSION:
		send_error("the call did not run", "this server speaks only version 1");
		break;
	case MESSAGE_NO_MEMORY:
		send_error("the call did not run", "the server has no memory for it");
		break;
	case MESSAGE_NONE:
		break;
	case MESSAGE_FAILED:
		complain("the server's socket failed: %s", xs_strerror(errno));
		break;
	}
	return verdict;
}

unsigned long dispatch_dropped(void)
{
	return current.dropped;
}

static int on_request(int fd, uint32_t events, void *context)
{
	return dispatch_one(SERVE_ALL) == MESSAGE_FAILED ? -1 : 0;
}

int dispatch_start(bool tpreturn_returns)
{
	current.tpreturn_returns = tpreturn_returns;
	current.dropped = 0;
	return loop_watch(listener_fd(), on_request);
}
