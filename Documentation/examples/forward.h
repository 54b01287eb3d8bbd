/* SPDX-License-Identifier: MIT */
/* What the proxy and the broker share. */
#ifndef FORWARD_H
#define FORWARD_H

#include "example.h"

/* Moves one message, with all its parts. Under KXS_ZERO_COPY, large ones go by reference. */
static inline void forward(void *from, void *to)
{
	size_t len = sizeof(int);
	xs_msg_t part;
	int more;

	xs_msg_init(&part);
	do {
		check(xs_recvmsg(from, &part, 0), "xs_recvmsg");
		check(xs_getmsgopt(&part, XS_MORE, &more, &len), "xs_getmsgopt");
		check(xs_sendmsg(to, &part, more ? XS_SNDMORE : 0), "xs_sendmsg");
	} while (more);
	xs_msg_close(&part);
}

#endif
