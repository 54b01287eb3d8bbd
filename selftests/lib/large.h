/* SPDX-License-Identifier: MIT */
/* Numbered parts that can pass by reference. Every call checks its own result. */
#ifndef KXS_TEST_LARGE_H
#define KXS_TEST_LARGE_H

#include <stdatomic.h>
#include <xs/kxs.h>

/* A buffer of the program's. Its free function spoils it, so that a use after that shows. */
struct loan {
	char *data;
	size_t size;
	atomic_int frees;
};

/* Makes @message of a new buffer, which starts @offset bytes into a page. */
struct loan *new_loan(xs_msg_t *message, uint32_t number, size_t size, size_t offset);
struct loan *put_lent(void *socket, uint32_t number, size_t size, int flags);
/* Waits for its free function, which must have run only once. */
void await_return(struct loan *loan);

/* From kxs_msg_alloc(). */
void put_allocated(void *socket, uint32_t number, size_t size, int flags);
/* One of these two or put_numbered(), by @number. */
void put_somehow(void *socket, uint32_t number, size_t size);

#endif
