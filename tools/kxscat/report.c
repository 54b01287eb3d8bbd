// SPDX-License-Identifier: MIT
#include <stdlib.h>

#include "tools/common/cli.h"

#include "report.h"

/* One failure may be a hiccup. */
#define FAILURES_WORTH_TELLING	2
/* A server that was started at the same time gets about three seconds. */
#define START_UP_FAILURES	20
#define TOLD_OF_REFUSAL		UINT32_MAX

#define for_each_endpoint(socket, info) \
	for ((info)->id = 0; !kxs_next_endpoint(socket, (info)->id, info);)

bool report_init(struct report *report, void *socket, const struct options *options)
{
	*report = (struct report){
		.socket = socket,
		.options = options,
		.told = calloc(options->endpoint_count, sizeof(*report->told)),
	};
	return report->told;
}

void report_free(struct report *report)
{
	free(report->told);
}

static const char *in_words(const struct kxs_reason *reason)
{
	static char text[KXS_TEXT_MAX];

	kxs_reason_text(reason, text, sizeof(text));
	return text;
}

/* What was in flight then has left the queues, so the socket does not count it as dropped. */
static bool loses_messages(const struct kxs_reason *reason)
{
	switch (reason->cause) {
	case KXS_CAUSE_TOO_BIG:
	case KXS_CAUSE_NO_MEMORY:
	case KXS_CAUSE_PROTOCOL:
		return reason->flags & KXS_REASON_REMOTE;
	case KXS_CAUSE_CONNECTION_LOST:
	case KXS_CAUSE_PEER_SILENT:
	case KXS_CAUSE_DEVICE_REMOVED:
	case KXS_CAUSE_TAMPERED:
	case KXS_CAUSE_SYSTEM:
		return true;
	default:
		return false;
	}
}

/* Messages were lost, or the protection that was asked for is lacking. */
static bool is_always_told(const struct kxs_event *event)
{
	return event->type == KXS_EVENT_GAP || event->type == KXS_EVENT_NO_SESSION || event->unread;
}

void report_event(struct report *report, const struct kxs_event *event)
{
	char text[KXS_TEXT_MAX];

	if (event->type == KXS_EVENT_DISCONNECTED && !report->broke_off) {
		report->has_lost_peer = true;
		report->broke_off = loses_messages(&event->reason);
		report->last_loss = event->reason;
	}
	if (!report->options->verbose && !is_always_told(event))
		return;
	kxs_event_text(event, text, sizeof(text));
	complain("%s", text);
}

/* A server that is full for now is part of a normal run. These are not, if they last. */
static bool needs_mending(const struct kxs_reason *reason)
{
	/* It would have been for good, had it been proved. */
	if (reason->flags & KXS_REASON_UNPROVEN)
		return reason->cause != KXS_CAUSE_BUSY;
	switch (reason->cause) {
	case KXS_CAUSE_NO_KEYS:
	case KXS_CAUSE_TAMPERED:
	case KXS_CAUSE_CONNECTION_LIMIT:
	case KXS_CAUSE_NO_LISTENER:
	case KXS_CAUSE_TIMEOUT:
	case KXS_CAUSE_UNREACHABLE:
	case KXS_CAUSE_NO_ROUTE:
	case KXS_CAUSE_NO_DEVICE:
	case KXS_CAUSE_LOOPBACK:
	case KXS_CAUSE_UNKNOWN_NAME:
	case KXS_CAUSE_SYSTEM:
		return true;
	default:
		return false;
	}
}

static bool keeps_failing(const struct kxs_endpoint_info *info)
{
	enum kxs_cause cause = info->last_failure.cause;

	return info->state != KXS_ENDPOINT_CONNECTED && info->state != KXS_ENDPOINT_LISTENING &&
	       info->failures >= (cause == KXS_CAUSE_NO_LISTENER ? START_UP_FAILURES :
								   FAILURES_WORTH_TELLING) &&
	       needs_mending(&info->last_failure);
}

/* It asks the endpoints, since events can be lost. */
void report_endpoints(struct report *report)
{
	uint32_t *told = report->told;
	struct kxs_endpoint_info info;

	for_each_endpoint(report->socket, &info) {
		if (info.state == KXS_ENDPOINT_REFUSED && *told != TOLD_OF_REFUSAL) {
			complain("%s: %s", info.text, in_words(&info.last_failure));
			*told = TOLD_OF_REFUSAL;
			report->refused++;
		} else if (!*told && !report->options->verbose && keeps_failing(&info)) {
			complain("%s: %s (still trying)", info.text, in_words(&info.last_failure));
			*told = info.last_failure.cause;
		}
		told++;
	}
}

static void describe_endpoint(const struct kxs_endpoint_info *info)
{
	const struct kxs_reason *failure = &info->last_failure;

	if (info->peers)
		complain("%s: connected to %u %s", info->text, info->peers,
			 info->peers == 1 ? "peer" : "peers");
	else if (info->state == KXS_ENDPOINT_LISTENING && failure->cause)
		complain("%s: no peer is connected; last: %s", info->text, in_words(failure));
	else if (info->state == KXS_ENDPOINT_LISTENING)
		complain("%s: no peer is connected", info->text);
	else if (failure->cause)
		complain("%s: %s", info->text, in_words(failure));
	else
		complain("%s: no answer yet", info->text);
}

void report_timeout(struct report *report, const char *awaited)
{
	struct kxs_endpoint_info info;

	complain("timed out: nothing moved for %d ms while waiting for %s",
		 report->options->timeout, awaited);
	for_each_endpoint(report->socket, &info)
		describe_endpoint(&info);
}

void report_loss(const struct report *report, const char *what)
{
	if (report->has_lost_peer)
		complain("%s: %s", what, in_words(&report->last_loss));
	else
		complain("%s", what);
}
