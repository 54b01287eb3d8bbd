// SPDX-License-Identifier: MIT
/*
 * The rest of the draft API. These exist so that no call falls through to another libzmq in the
 * process, which would be handed our objects.
 */

#include "front.h"

static int no_drafts(void)
{
	return kxs_fail_because(ENOTSUP, "Of libzmq's draft API, kxs has only zmq_poller_*()");
}

#define REFUSED(name) int name(void) __attribute__((alias("no_drafts")))

REFUSED(zmq_connect_peer);
REFUSED(zmq_ctx_get_ext);
REFUSED(zmq_ctx_set_ext);
REFUSED(zmq_disconnect_peer);
REFUSED(zmq_join);
REFUSED(zmq_leave);
REFUSED(zmq_msg_init_buffer);
REFUSED(zmq_msg_set_group);
REFUSED(zmq_msg_set_routing_id);
REFUSED(zmq_ppoll);
REFUSED(zmq_socket_get_peer_state);
REFUSED(zmq_socket_monitor_pipes_stats);
REFUSED(zmq_socket_monitor_versioned);

const char *zmq_msg_group(const struct message *message UNUSED)
{
	no_drafts();
	return NULL;
}

uint32_t zmq_msg_routing_id(const struct message *message UNUSED)
{
	no_drafts();
	return 0;
}
