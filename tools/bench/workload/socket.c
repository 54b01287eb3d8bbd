// SPDX-License-Identifier: MIT
/* The options that the command line gives every socket. */
#include "work.h"

/* Both ends have the same pair, the first example of RFC 7748. */
static void set_keys(void *socket, bool listens)
{
	static const char secret[] =
		"\x77\x07\x6d\x0a\x73\x18\xa5\x7d\x3c\x16\xc1\x72\x51\xb2\x66\x45"
		"\xdf\x4c\x2f\x87\xeb\xc0\x99\x2a\xb1\x77\xfb\xa5\x1d\xb9\x2c\x2a";
	static const char public[] =
		"\x85\x20\xf0\x09\x89\x30\xa7\x54\x74\x8b\x7d\xdc\xb4\x3e\xf7\x5a"
		"\x0d\xbf\x3a\x0d\x26\x38\x1a\xf4\xeb\xa4\xa9\x8e\xaa\x9b\x4e\x6a";

	must(xs_setsockopt(socket, KXS_SECRET_KEY, secret, sizeof(secret) - 1));
	if (!listens)
		must(xs_setsockopt(socket, KXS_SERVER_KEY, public, sizeof(public) - 1));
#ifdef WITH_LIBZMQ
	must(zmq_setsockopt(socket, ZMQ_CURVE_PUBLICKEY, public, sizeof(public) - 1));
	if (listens)
		must(zmq_setsockopt(socket, ZMQ_CURVE_SERVER, &(int){ 1 }, sizeof(int)));
#endif
}

static void set_unless_zero(void *socket, int option, int value)
{
	if (value)
		must(xs_setsockopt(socket, option, &value, sizeof(value)));
}

void *open_socket(const struct job *job, void *context, int type, bool listens)
{
	void *socket = must_have(xs_socket(context, type));

	set_unless_zero(socket, KXS_BUSY_POLL_US, job->busy_poll_us);
	set_unless_zero(socket, KXS_SESSION_TIMEOUT, job->session_ms);
	set_unless_zero(socket, KXS_ZERO_COPY, job->zero_copy);
	set_unless_zero(socket, XS_SNDHWM, job->high_water);
	set_unless_zero(socket, XS_RCVHWM, job->high_water);
	if (job->has_keys)
		set_keys(socket, listens);
	return socket;
}
