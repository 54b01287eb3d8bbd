/* SPDX-License-Identifier: MIT */
/* Checks of the ZMTP state machine, driven by choices.h. */
#ifndef ZMTP_MODEL_H
#define ZMTP_MODEL_H

/* Two ends talk, with every cut and delay: all arrives whole, and heartbeats disturb nothing. */
void check_conversation(void);
/* A peer turns to any bytes at some point: they decode in bounds, and alike however cut. */
void check_hostile_peer(void);

#endif
