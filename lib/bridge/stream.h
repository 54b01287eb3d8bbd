/* SPDX-License-Identifier: MIT */
/* What the kernel knows of a connected tcp:// or ipc:// socket. */
#ifndef KXS_BRIDGE_STREAM_H
#define KXS_BRIDGE_STREAM_H

#include <stdbool.h>
#include <xs/kxs_uapi.h>

#define STREAM_ADDRESS_MAX 64

/* Bytes that TCP has taken, and the peer's host has not acknowledged. A FIN counts as one. */
int stream_unacked(int fd);

/* Several retransmissions or probes in a row have gone unanswered. */
bool stream_peer_is_silent(int fd);

bool stream_has_input(int fd);

/* Takes the error that the socket has not reported yet; or 0. */
int stream_take_error(int fd);
/* As ZeroMQ gives it: the IP address in @addr, or for none "localhost:UID:GID:PID". */
void stream_peer_address(int fd, const struct kxs_addr *addr, char text[STREAM_ADDRESS_MAX]);

#endif
