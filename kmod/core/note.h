/* SPDX-License-Identifier: GPL-2.0 */
/* What two sockets tell each other beside their messages. Documentation/wire.md has the rules. */
#ifndef KXS_NOTE_H
#define KXS_NOTE_H

#include "pure.h"

#define KXS_SECRET_BYTES	16

enum kxs_note_kind {
	KXS_NOTE_INTAKE = 1,	/* an enum kxs_intake, and the advice for when it closes */
	KXS_NOTE_STOPPED,	/* the answer to a quiesced peer: no more messages follow */
	KXS_NOTE_GAP,		/* messages dropped so far, and messages sent before the last */
	KXS_NOTE_UNREAD,	/* messages that its program will never read */
};

struct kxs_note {
	u32 kind;
	u64 value;
	u64 detail;
};

/* The dialler chooses it, so that even a first handshake can be cut and taken up again. */
struct kxs_session_key {
	u64 handle;
	u8 secret[KXS_SECRET_BYTES];
};

/* A session's part of a handshake. */
struct kxs_hello {
	struct kxs_session_key key;
	u64 offset;		/* bytes of the stream that the sender's socket has */
	bool standby;
};

#endif
