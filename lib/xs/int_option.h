/* SPDX-License-Identifier: MIT */
/* The int options that the library answers itself, of sockets and of messages. */
#ifndef KXS_INT_OPTION_H
#define KXS_INT_OPTION_H

#include <string.h>

#include "lib/base/error.h"

/* *@len is the room at @value on the way in, and the size on the way out. */
static inline int kxs_return_int(int number, void *value, size_t *len)
{
	if (!value || !len)
		return kxs_fail(EFAULT);
	if (*len < sizeof(number))
		return kxs_fail(EINVAL);
	memcpy(value, &number, sizeof(number));
	*len = sizeof(number);
	return 0;
}

#endif
