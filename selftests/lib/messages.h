/* SPDX-License-Identifier: MIT */
/* Sending and receiving. Every call checks its own result. */
#ifndef KXS_TEST_MESSAGES_H
#define KXS_TEST_MESSAGES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A message as text: "a||b%00" has the parts "a", "" and "b\0". */
void put(void *socket, const char *message);
const char *take(void *socket);
void expect(void *socket, const char *message);
/* Nothing arrives for QUIET ms. */
void expect_nothing(void *socket);

/* The errno of sending or receiving one small part, which must fail. */
int send_error(void *socket, int flags);
int receive_error(void *socket, int flags);

/* Bytes that depend on @seed and on their place, so that a torn or mixed message shows. */
void fill_pattern(void *data, size_t size, uint32_t seed);
void check_pattern(const void *data, size_t size, uint32_t seed);

/* One part of @size bytes, at least 8, that holds its number, its size and a pattern. */
void put_numbered(void *socket, uint32_t number, size_t size);
/* Such a part in memory. The second checks it, and returns its number. */
void fill_numbered(void *data, uint32_t number, size_t size);
uint32_t check_numbered(const void *data, size_t size);
/* With XS_DONTWAIT. False for EAGAIN. */
bool try_numbered(void *socket, uint32_t number, size_t size);
/* Checks that the message is whole, and returns its number. */
uint32_t take_numbered(void *socket);

/* The numbers from @first up to, but without, @end. */
void put_sequence(void *socket, uint32_t first, uint32_t end, size_t size);
void expect_sequence(void *socket, uint32_t first, uint32_t end);
/* Sends numbers from @first until the socket has stayed full for QUIET ms. Returns the next. */
uint32_t put_until_full(void *socket, uint32_t first, size_t size);

#endif
