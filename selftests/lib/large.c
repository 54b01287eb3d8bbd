// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "check.h"
#include "large.h"
#include "messages.h"

static void take_back(void *data, void *hint)
{
	struct loan *loan = hint;
	size_t offset = (uintptr_t)data % getpagesize();

	CHECK(data == loan->data && !loan->frees);
	memset(data, 0xdd, loan->size);
	CHECK_EQ(munmap(data - offset, offset + loan->size), 0);
	loan->frees++;
}

struct loan *new_loan(xs_msg_t *message, uint32_t number, size_t size, size_t offset)
{
	char *pages = mmap(NULL, offset + size, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANON | MAP_POPULATE, -1, 0);
	struct loan *loan = malloc(sizeof(*loan));

	CHECK(loan && pages != MAP_FAILED);
	*loan = (struct loan){ .data = pages + offset, .size = size };
	fill_numbered(loan->data, number, size);
	CHECK_EQ(xs_msg_init_data(message, loan->data, size, take_back, loan), 0);
	return loan;
}

struct loan *put_lent(void *socket, uint32_t number, size_t size, int flags)
{
	xs_msg_t message;
	struct loan *loan = new_loan(&message, number, size, number * 1021 % 4096);

	CHECK_EQ(xs_sendmsg(socket, &message, flags), size);
	return loan;
}

void await_return(struct loan *loan)
{
	EVENTUALLY(loan->frees);
	CHECK_EQ(loan->frees, 1);
}

void put_allocated(void *socket, uint32_t number, size_t size, int flags)
{
	xs_msg_t message;

	CHECK_EQ(kxs_msg_alloc(socket, &message, size), 0);
	fill_numbered(xs_msg_data(&message), number, size);
	CHECK_EQ(xs_sendmsg(socket, &message, flags), size);
}

void put_somehow(void *socket, uint32_t number, size_t size)
{
	if (number % 3 == 0)
		put_allocated(socket, number, size, 0);
	else if (number % 3 == 1)
		put_lent(socket, number, size, 0);
	else
		put_numbered(socket, number, size);
}
