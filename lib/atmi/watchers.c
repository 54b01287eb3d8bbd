// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <string.h>

#include "watchers.h"

/* In the order of their peer IDs. */
static struct caller *watchers;
static size_t count, capacity;

/* The server reads no events, so it looks for the departed only when it runs out of room. */
static bool make_room(void)
{
	size_t kept = 0, wanted;
	struct caller *resized;

	for (size_t i = 0; i < count; i++)
		if (listener_is_connected(&watchers[i]))
			watchers[kept++] = watchers[i];
	count = kept;
	wanted = 2 * count + 8;
	resized = reallocarray(watchers, wanted, sizeof(*watchers));
	if (resized) {
		watchers = resized;
		capacity = wanted;
	}
	return count < capacity;
}

bool watchers_add(const struct caller *caller)
{
	size_t at;

	if (count == capacity && !make_room())
		return false;
	/* A newcomer belongs at the end, or near it. */
	for (at = count; at && watchers[at - 1].peer >= caller->peer; at--)
		if (watchers[at - 1].peer == caller->peer)
			return true;
	memmove(&watchers[at + 1], &watchers[at], (count++ - at) * sizeof(*watchers));
	watchers[at] = *caller;
	return true;
}

void watchers_for_each(void (*visit)(const struct caller *caller))
{
	/* A named client's successor has its identity, and must not get its session. */
	for (size_t i = 0; i < count; i++)
		if (listener_is_connected(&watchers[i]))
			visit(&watchers[i]);
}

void watchers_clear(void)
{
	free(watchers);
	watchers = NULL;
	count = 0;
	capacity = 0;
}
