/* SPDX-License-Identifier: MIT */
/* The keys that the environment gives clients and servers. No error ever quotes one. */
#ifndef ATMI_KEYS_H
#define ATMI_KEYS_H

#include <stddef.h>

/* For a new socket, which dials server @index of @count. */
int keys_set_client(void *socket, int index, int count);
int keys_set_server(void *socket);
/* Adds to the words in @text which setting is behind a dial that failed for @cause. */
void keys_explain(int cause, char *text, size_t size);

#endif
