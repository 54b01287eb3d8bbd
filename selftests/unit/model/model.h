/* SPDX-License-Identifier: MIT */
/* Each check runs some of the module's pure code beside a plain model of it. */
#ifndef MODEL_H
#define MODEL_H

#include "choices.h"
#include "core/pool.h"

/* Chunks are small, so that short messages cross many. */
struct kxs_pool {
	size_t bytes;		/* allocated now */
	u32 chunk_room;		/* the most that a chunk holds */
	unsigned int fail_in;	/* 1: the next allocation fails; 0: none will */
	unsigned int failures;
};

/* Limits and cuts are chosen. @len is a multiple of four. */
void check_stream(const u8 *data, u32 len);

/* These two choose operations until the choices run out. */
void check_queues(void);
void check_trie(void);

/* Each of these four returns whether its input is well-formed. */
bool check_offer(const u8 *data, size_t len);
bool check_reject(const u8 *data, size_t len);
bool check_record(const u8 *data, size_t len);
bool check_proof(const u8 *data, size_t len);

static inline u32 little_endian(const u8 *data, int width)
{
	u32 value = 0;

	while (width--)
		value = value << 8 | data[width];
	return value;
}

#endif
