// SPDX-License-Identifier: MIT
/* Opening and calling /dev/kxs, and what its errnos mean to a program. */
#include <fcntl.h>
#include <pthread.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "compiler.h"
#include "device.h"

#define ANY_REQUEST 0

static const struct meaning {
	unsigned long request;
	int kernel_error;
	int error;
	const char *text;
} meanings[] = {
	{ ANY_REQUEST, KXS_EFSM, KXS_ERRNO_FSM, NULL },
	{ ANY_REQUEST, KXS_ETERM, KXS_ERRNO_TERM, NULL },
	{ KXS_IOC_SOCKET, EMFILE, EMFILE,
	  "The context has all the sockets it may have: close some, or raise XS_MAX_SOCKETS" },
	{ KXS_IOC_SOCKET, EINVAL, EINVAL, "There is no such type of socket" },
	{ ANY_REQUEST, EDQUOT, EMFILE,
	  "This user has too many sockets: close some, or raise the module's max_user_sockets" },
	{ ANY_REQUEST, EMSGSIZE, EMSGSIZE,
	  "The message is past the module's max_message_bytes or max_message_parts" },
	{ ANY_REQUEST, ENOBUFS, ENOBUFS,
	  "The memory allowance is used up: the module's max_user_bytes or max_host_bytes, or half the cgroup's memory.max"
	},
	{ ANY_REQUEST, ENOSPC, ENOSPC,
	  "Too many subscriptions: drop some, or raise the module's max_subscriptions" },
	{ ANY_REQUEST, ECONNREFUSED, ECONNREFUSED,
	  "Every endpoint has been refused for good: kxs_get_endpoint() or kxsstat tells why" },
	{ KXS_IOC_RECV, ECONNRESET, ECONNRESET,
	  "The peer was lost before it replied: send the request again" },
	{ KXS_IOC_WAIT, ECONNRESET, ECONNRESET,
	  "A connection ended with messages dropped or in doubt: kxs_get_socket() counts them" },
	{ KXS_IOC_SEND, EINVAL, EINVAL,
	  "XSUB sends only subscriptions, of one part: bytes 0 1 (or 0 2 to cancel), bytes 0 1 (prefix) or 0 2 (topic), the topic"
	},
	{ ANY_REQUEST, E2BIG, ENOTSUP,
	  "This call needs a newer kxs module: upgrade and reload it" },
	{ KXS_IOC_RECV, ENODATA, ENODATA,
	  "That is all: the socket is quiesced, and its peers have sent their last" },
	{ KXS_IOC_RECV, ETIMEDOUT, ETIMEDOUT, "The survey's deadline has passed" },
	{ KXS_IOC_EVENT, EINVAL, EINVAL,
	  "The socket keeps no events: set KXS_EVENT_QUEUE before binding or connecting" },
	{ KXS_IOC_DECIDE, ENOENT, ENOENT,
	  "No such request: it has timed out, or the dialler has given up" },
	{ KXS_IOC_SEND, EHOSTUNREACH, EHOSTUNREACH, "Host unreachable" },
	{ KXS_IOC_CONNECT, EEXIST, EINVAL,
	  "Another peer has the identity that was set for this connect" },
	{ KXS_IOC_DROP, ENOENT, ENOENT, "No such peer" },
	{ KXS_IOC_SETOPT, ENOPKG, ENOPKG,
	  "Keys need Curve25519, ChaCha20-Poly1305 and BLAKE2s, and the kxs module was built for a kernel without them"
	},
	{ KXS_IOC_SETOPT, EISCONN, EISCONN,
	  "The socket has an endpoint that these keys would not protect: set them before binding or connecting"
	},
};

static OUT_OF_LINE int explain(unsigned long request, int error)
{
	for (const struct meaning *m = meanings; m < meanings + LENGTH_OF(meanings); m++)
		if (m->kernel_error == error &&
		    (m->request == request || m->request == ANY_REQUEST))
			return kxs_fail_because(m->error, m->text);
	return kxs_fail(error);
}

int kxs_ioctl(int fd, unsigned long request, void *args)
{
	int result = ioctl(fd, request, args);

	return result < 0 ? explain(request, errno) : result;
}

int kxs_ioctl_blocking(int fd, unsigned long request, void *args)
{
	int type, result;

	/* libc makes no ioctl() a cancellation point. */
	pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, &type);
	result = ioctl(fd, request, args);
	pthread_setcanceltype(type, NULL);
	return result < 0 ? explain(request, errno) : result;
}

uint32_t kxs_device_features(int fd)
{
	int features = ioctl(fd, KXS_IOC_FEATURES, 0UL);

	return features < 0 ? 0 : features;
}

static const char *open_advice(int error)
{
	switch (error) {
	case ENOENT:
	case ENODEV:
	case ENXIO:
		return "The kxs module is not loaded (no " KXS_DEVICE "): run `modprobe kxs`";
	case EACCES:
	case EPERM:
		return "No permission to open " KXS_DEVICE ": join the group kxs, and log in again";
	default:
		return NULL;
	}
}

int kxs_device_open(void)
{
	int fd = open(KXS_DEVICE, O_RDWR | O_CLOEXEC);

	if (fd < 0)
		return kxs_fail_because(errno, open_advice(errno));
	if (ioctl(fd, KXS_IOC_VERSION, 0UL) == KXS_ABI_VERSION)
		return fd;

	close(fd);
	return kxs_fail_because(EPROTO,
		"libkxs and the kxs module differ in ABI: install matching versions");
}

int kxs_set_option(int fd, int name, const void *value, size_t len)
{
	struct kxs_option_args args = {
		.size = sizeof(args),
		.name = name,
		.len = len,
		.value = (uintptr_t)value,
	};

	if (args.len != len)
		return kxs_fail(EINVAL);
	return kxs_ioctl(fd, KXS_IOC_SETOPT, &args);
}

int kxs_get_option(int fd, int name, void *value, size_t *len)
{
	struct kxs_option_args args = {
		.size = sizeof(args),
		.name = name,
		.len = *len < INT32_MAX ? *len : INT32_MAX,
		.value = (uintptr_t)value,
	};

	if (kxs_ioctl(fd, KXS_IOC_GETOPT, &args) < 0)
		return -1;
	*len = args.len;
	return 0;
}

int kxs_get_int_option(int fd, int name, int *value)
{
	return kxs_get_option(fd, name, value, &(size_t){ sizeof(*value) });
}
