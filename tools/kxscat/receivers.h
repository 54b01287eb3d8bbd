/* SPDX-License-Identifier: MIT */
/*
 * A socket that sends to all never blocks: what it sends too early or too fast is lost.
 * This holds it back until somebody listens, and then to the pace of the slowest listener.
 */
#ifndef KXSCAT_RECEIVERS_H
#define KXSCAT_RECEIVERS_H

#include <stdint.h>

#include "options.h"

struct receivers {
	enum receivers_kind kind;
	bool gathered;
	int64_t first_arrival;	/* 0 until then */
	int64_t gathered_at;
	size_t unflushed;	/* about how much of each peer's queue may be in use */
};

/* Somebody who types at a publisher gets no delay, subscribers or not. */
void receivers_init(struct receivers *receivers, enum receivers_kind kind, bool interactive);

void receivers_note_event(struct receivers *receivers, const struct kxs_event *event);

bool receivers_has_gathered(struct receivers *receivers);

/* When it will have gathered; 0 if it has, or if nobody has come yet. */
int64_t receivers_due(const struct receivers *receivers);

/* If false, flush the socket and call receivers_note_flushed(). */
bool receivers_has_room(const struct receivers *receivers, size_t len);
void receivers_note_sent(struct receivers *receivers, size_t len);
void receivers_note_flushed(struct receivers *receivers);

#endif
