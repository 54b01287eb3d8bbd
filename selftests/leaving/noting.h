/* SPDX-License-Identifier: MIT */
#ifndef LEAVING_NOTING_H
#define LEAVING_NOTING_H

#include "kxs_test.h"

/* The transports on which two kxs sockets can tell each other more than messages. */
FIXTURE(noting) {};
FIXTURE_VARIANT(noting) { const char *scheme; bool session; };
FIXTURE_VARIANT_ADD(noting, rdma) { "rdma", false };
FIXTURE_VARIANT_ADD(noting, session) { "rdma", true };
FIXTURE_VARIANT_ADD(noting, inproc) { "inproc", false };
FIXTURE_VARIANT_ADD(noting, ipc) { "ipc", false };

static bool uses_sessions;

FIXTURE_SETUP(noting)
{
	use_transport(variant->scheme);
	uses_sessions = variant->session;
}

FIXTURE_TEARDOWN(noting) {}

static inline void *new_socket(int type)
{
	return uses_sessions ? with_session(open_socket(type)) : open_socket(type);
}

/* Waits until @socket has heard this of some peer. */
static inline void await_intake(void *socket, enum kxs_intake intake)
{
	struct kxs_peer_info peer = {};

	EVENTUALLY(kxs_next_peer(socket, peer.id, &peer) ? peer.id = 0 : peer.intake == intake);
}

#endif
