/* SPDX-License-Identifier: MIT */
/* As xs_send() and xs_recv(). With @zero_copy, only the header of a large message is touched. */
#ifndef KXSBENCH_TRANSFER_H
#define KXSBENCH_TRANSFER_H

#include <stdbool.h>
#include <stddef.h>

#include "protocol.h"

int send_message(void *socket, const struct header *message, size_t len, bool zero_copy);
int receive_message(void *socket, struct header *message, size_t room, bool zero_copy);

#endif
