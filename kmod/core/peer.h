/* SPDX-License-Identifier: GPL-2.0 */
/* What a link and a pipe both know of the other end. */
#ifndef KXS_PEER_H
#define KXS_PEER_H

#include "uapi/kxs.h"

struct kxs_peer {
	u32 id;
	u8 type;
	struct kxs_addr addr;
	u8 key[KXS_KEY_BYTES];	/* once it has proved one */
};

enum kxs_link_state {
	KXS_LINK_NEW,
	KXS_LINK_DIALLING,
	KXS_LINK_GREETING,	/* incoming, and has not yet said what it is */
	KXS_LINK_ASKING,	/* incoming, and the program is to decide */
	KXS_LINK_ADMITTED,	/* incoming, in its handshake */
	KXS_LINK_STANDBY,	/* connected, and waits to take over a session */
	KXS_LINK_UP,
	KXS_LINK_LEAVING,	/* has no pipe any more, and is saying goodbye */
	KXS_LINK_DEAD,
	KXS_LINK_STATES
};

#endif
