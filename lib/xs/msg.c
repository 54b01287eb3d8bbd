// SPDX-License-Identifier: MIT
/* An xs_msg_t is the core's struct kxs_msg. */
#include <xs/xs.h>

#include "lib/core/msg.h"
#include "int_option.h"

_Static_assert(sizeof(struct kxs_msg) == sizeof(xs_msg_t), "the size is part of the ABI");

int xs_msg_init(xs_msg_t *msg)
{
	return kxs_msg_init((struct kxs_msg *)msg);
}

int xs_msg_init_size(xs_msg_t *msg, size_t size)
{
	return kxs_msg_init_size((struct kxs_msg *)msg, size);
}

int xs_msg_init_data(xs_msg_t *msg, void *data, size_t size, xs_free_fn *release, void *hint)
{
	return kxs_msg_init_data((struct kxs_msg *)msg, data, size, release, hint);
}

int xs_msg_close(xs_msg_t *msg)
{
	return kxs_msg_close((struct kxs_msg *)msg);
}

int xs_msg_move(xs_msg_t *to, xs_msg_t *from)
{
	return kxs_msg_move((struct kxs_msg *)to, (struct kxs_msg *)from);
}

int xs_msg_copy(xs_msg_t *to, xs_msg_t *from)
{
	return kxs_msg_copy((struct kxs_msg *)to, (struct kxs_msg *)from);
}

void *xs_msg_data(xs_msg_t *handle)
{
	struct kxs_msg *msg = kxs_msg_get(handle);

	return msg ? kxs_msg_data(msg) : NULL;
}

size_t xs_msg_size(xs_msg_t *handle)
{
	const struct kxs_msg *msg = kxs_msg_get(handle);

	return msg ? kxs_msg_size(msg) : 0;
}

int xs_getmsgopt(xs_msg_t *handle, int option, void *value, size_t *len)
{
	const struct kxs_msg *msg = kxs_msg_get(handle);

	if (!msg)
		return -1;
	return option == XS_MORE ? kxs_return_int(msg->more, value, len) : kxs_fail(EINVAL);
}
