/* SPDX-License-Identifier: MIT */
#ifndef KXS_BRIDGE_STALL_H
#define KXS_BRIDGE_STALL_H

#include "lib/bridge/internal.h"

/*
 * ZAP's status 300 leaves a peer with no answer at all. This keeps a copy of its socket open, and
 * ignores it, for a while. Returns false if it cannot.
 */
bool stall_peer(struct kxs_bridge *bridge, int fd);

#endif
