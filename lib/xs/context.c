// SPDX-License-Identifier: MIT
/* Contexts, and the calls that need none. */
#include <string.h>

#include "filter.h"

_Static_assert(EFSM == KXS_ERRNO_FSM && ENOCOMPATPROTO == KXS_ERRNO_INCOMPATIBLE &&
	       ETERM == KXS_ERRNO_TERM && EMTHREAD == KXS_ERRNO_NO_THREAD, "the core's errnos");

void xs_version(int *major, int *minor, int *patch)
{
	if (major)
		*major = XS_VERSION_MAJOR;
	if (minor)
		*minor = XS_VERSION_MINOR;
	if (patch)
		*patch = XS_VERSION_PATCH;
}

int xs_errno(void)
{
	return errno;
}

const char *xs_strerror(int error)
{
	return kxs_strerror(error);
}

void *xs_init(void)
{
	return kxs_context_new();
}

int xs_term(void *context)
{
	return kxs_context_term(context);
}

/* The module does the I/O, so a valid number changes nothing. */
static int check_io_threads(const void *value, size_t len)
{
	int threads;

	if (len != sizeof(threads))
		return kxs_fail(EINVAL);
	if (!value)
		return kxs_fail(EFAULT);
	memcpy(&threads, value, len);
	return threads < 1 ? kxs_fail(EINVAL) : 0;
}

int xs_setctxopt(void *handle, int option, const void *value, size_t len)
{
	struct kxs_context *context = kxs_context_get(handle);

	if (!context)
		return -1;

	switch (option) {
	case XS_IO_THREADS:
		return check_io_threads(value, len);
	case XS_PLUGIN:
		return plugin_add(context, value);
	default:
		return kxs_set_option(context->fd, option, value, len);
	}
}
