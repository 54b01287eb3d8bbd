// SPDX-License-Identifier: MIT
#include <sys/param.h>

#include "tools/common/cli.h"

#include "receivers.h"

/*
 * The first to arrive may have more topics, and others that were already dialling try again
 * within 200 ms. So wait for a lull of that length, though not for ever.
 */
#define LULL_MS			250
#define GATHER_MAX_MS		1000

/* Well within KXS_SNDBYTES, whatever the module adds to each message. */
#define WINDOW_BYTES		(4 << 20)
#define MESSAGE_OVERHEAD	256

void receivers_init(struct receivers *receivers, enum receivers_kind kind, bool interactive)
{
	*receivers = (struct receivers){
		.kind = kind,
		.gathered = kind == RECEIVERS_NONE ||
			    (kind == RECEIVERS_SUBSCRIBERS && interactive),
	};
}

static bool is_arrival(const struct receivers *receivers, const struct kxs_event *event)
{
	if (event->type != KXS_EVENT_CONNECTED)
		return event->type == KXS_EVENT_SUBSCRIBED;
	/* No subscription travels by multicast. */
	return receivers->kind == RECEIVERS_PEERS || receivers->first_arrival ||
	       is_multicast(event->text);
}

void receivers_note_event(struct receivers *receivers, const struct kxs_event *event)
{
	int64_t now = monotonic_ms();

	if (receivers->gathered || !is_arrival(receivers, event))
		return;
	if (!receivers->first_arrival)
		receivers->first_arrival = now;
	receivers->gathered_at = MIN(now + LULL_MS, receivers->first_arrival + GATHER_MAX_MS);
}

int64_t receivers_due(const struct receivers *receivers)
{
	return receivers->gathered ? 0 : receivers->gathered_at;
}

bool receivers_has_gathered(struct receivers *receivers)
{
	if (receivers_due(receivers) && monotonic_ms() >= receivers->gathered_at)
		receivers->gathered = true;
	return receivers->gathered;
}

bool receivers_has_room(const struct receivers *receivers, size_t len)
{
	/* A message of any size can enter an empty queue. */
	return !receivers->unflushed || receivers->unflushed + len <= WINDOW_BYTES;
}

void receivers_note_sent(struct receivers *receivers, size_t len)
{
	if (receivers->kind == RECEIVERS_SUBSCRIBERS)
		receivers->unflushed += len + MESSAGE_OVERHEAD;
}

void receivers_note_flushed(struct receivers *receivers)
{
	receivers->unflushed = 0;
}
