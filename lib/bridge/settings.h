/* SPDX-License-Identifier: MIT */
/* A socket's options, as they stood when an endpoint was made. */
#ifndef KXS_BRIDGE_SETTINGS_H
#define KXS_BRIDGE_SETTINGS_H

#include "buffers.h"
#include "framing.h"
#include "profile.h"

struct endpoint_request;

/* For tcp:// and ipc://. */
struct stream_settings {
	const struct protocol *protocol;
	struct stream_profile *profile;	/* a reference; NULL for Crossroads' framing */
	uint32_t max_part;
	enum kxs_type type;
	bool tcp;
	struct buffers buffers;
	int backlog, tos;
	int keepalive, heartbeat_ivl, heartbeat_timeout;
	struct identity identity;
};

/* Returns 0, or -1 with errno set. */
int read_stream_settings(const struct endpoint_request *request, struct stream_settings *settings);

/* A new non-blocking socket that has the settings; or -1 with errno set. */
int open_stream(const struct stream_settings *settings, int family);
void tune_tcp(const struct stream_settings *settings, int fd, int family);

#endif
