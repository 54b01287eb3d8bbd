/* SPDX-License-Identifier: MIT */
#ifndef KXSCAT_KEYS_H
#define KXSCAT_KEYS_H

#include "options.h"

/* Reads the file of --secret-key, if there is one. False after a complaint. */
bool keys_load(const struct options *options);
/* Gives @socket all the keys, and wipes the secret. Returns 0, or -1 with errno set. */
int keys_hand_over(void *socket, const struct options *options);
void keys_wipe(void);

#endif
