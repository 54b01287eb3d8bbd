// SPDX-License-Identifier: MIT
#include <string.h>

#include "compiler.h"
#include "error.h"

static __thread FAST_TLS struct {
	int error;
	const char *text;
} latest;

int kxs_fail_because(int error, const char *static_text)
{
	latest.error = error;
	latest.text = static_text;
	errno = error;
	return -1;
}

int kxs_fail(int error)
{
	return kxs_fail_because(error, NULL);
}

const char *kxs_strerror(int error)
{
	if (error == latest.error && latest.text)
		return latest.text;

	switch (error) {
	case KXS_ERRNO_FSM:
		return "Out of turn: the socket's pattern does not allow that call now";
	case KXS_ERRNO_INCOMPATIBLE:
		return "That transport does not carry this type of socket";
	case KXS_ERRNO_TERM:
		return "The context is terminating";
	case KXS_ERRNO_NO_THREAD:
		return "No thread is available";
	default:
		return strerror(error);
	}
}
