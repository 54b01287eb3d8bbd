// SPDX-License-Identifier: MIT
/* The options that protect a socket. Each is enforced, or fails the option or the endpoint. */

#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>

#include "lib/base/z85.h"
#include "front.h"

#define NOT_OURS 1

static enum zmq_mechanism number_of(const struct mechanism *mechanism)
{
	return mechanism == &curve_mechanism ? ZMQ_CURVE :
	       mechanism == &plain_mechanism ? ZMQ_PLAIN : ZMQ_NULL;
}

static int take_flag(const void *value, size_t len, bool *flag)
{
	int number = 0;

	if (take_int(value, len, &number))
		return -1;
	if (number != 0 && number != 1)
		return kxs_fail_because(EINVAL, "Invalid argument: that option is 0 or 1");
	*flag = number;
	return 0;
}

static int set_server(struct security *security, const struct mechanism *mechanism,
		      const void *value, size_t len)
{
	if (take_flag(value, len, &security->as_server))
		return -1;
	security->mechanism = security->as_server ? mechanism : &null_mechanism;
	return 0;
}

static int set_string(struct short_string *string, const void *value, size_t len)
{
	if (len > sizeof(string->bytes) || (len && !value))
		return kxs_fail_because(EINVAL,
					"Invalid argument: that option has at most 255 bytes");
	string->len = len;
	if (len)
		memcpy(string->bytes, value, len);
	return 0;
}

static int set_credential(struct security *security, struct short_string *string, const void *value,
			  size_t len)
{
	if (set_string(string, value, len))
		return -1;
	security->mechanism = value ? &plain_mechanism : &null_mechanism;
	security->as_server = false;
	return 0;
}

static int set_key(struct security *security, uint8_t *key, const void *value, size_t len)
{
	bool is_text = value && (len == ZMQ_KEY_TEXT || len == ZMQ_KEY_TEXT + 1);
	uint8_t decoded[CURVE_KEY_SIZE];
	bool good = is_text ? z85_decode(decoded, value, ZMQ_KEY_TEXT) :
			      value && len == CURVE_KEY_SIZE;

	if (good)
		memcpy(key, is_text ? decoded : value, CURVE_KEY_SIZE);
	explicit_bzero(decoded, sizeof(decoded));
	if (!good)
		return kxs_fail_because(EINVAL,
			"Invalid argument: a key is 32 bytes, or 40 characters of Z85");
	security->mechanism = &curve_mechanism;
	return 0;
}

static int set_device(struct protection *protection, const char *value, size_t len)
{
	len = value ? strnlen(value, len) : 0;
	if (len >= sizeof(protection->device))
		return kxs_fail_because(EINVAL, "Invalid argument: that is no interface's name");
	memset(protection->device, 0, sizeof(protection->device));
	if (len)
		memcpy(protection->device, value, len);
	return 0;
}

static int add_ipc_filter(struct protection *protection, int kind, const void *value, size_t len)
{
	struct ipc_filter *filters = protection->ipc_filters;
	unsigned int count = 0;
	int id = 0;

	if (!value && !len) {
		for (unsigned int i = 0; i < protection->ipc_filter_count; i++)
			if ((int)filters[i].kind != kind)
				filters[count++] = filters[i];
		protection->ipc_filter_count = count;
		return 0;
	}
	if (take_int(value, len, &id))
		return -1;
	filters = reallocarray(filters, protection->ipc_filter_count + 1, sizeof(*filters));
	if (!filters)
		return kxs_fail(ENOMEM);
	filters[protection->ipc_filter_count++] = (struct ipc_filter){ kind, id };
	protection->ipc_filters = filters;
	return 0;
}

static int add_accept_filter(struct kxs_socket *socket, const void *value, size_t len)
{
	struct protection *protection = &front_of(socket)->protection;
	unsigned int count = value || len ? protection->accepted_count + 1 : 0;
	char text[HOST_NAME_SIZE] = "";

	if (count > KXS_RANGES_MAX)
		return kxs_fail_because(EINVAL,
					"Invalid argument: there may be at most 64 filters");
	if (!protection->accepted)
		protection->accepted = calloc(KXS_RANGES_MAX, sizeof(*protection->accepted));
	if (!protection->accepted)
		return kxs_fail(ENOMEM);
	if (value && len < sizeof(text))
		memcpy(text, value, len);
	if (count && range_parse(text, &protection->accepted[count - 1]))
		return kxs_fail_because(EINVAL,
					"Invalid argument: a filter is ADDRESS or ADDRESS/BITS");
	if (kxs_set_option(socket->fd, KXS_OPT_BIND_ALLOW, protection->accepted,
			   count * sizeof(*protection->accepted)))
		return -1;
	protection->accepted_count = count;
	return 0;
}

/* These are kept, as czmq aborts if they are not. It is the connect that fails. */
static int socks_index(int option)
{
	return option == ZMQ_SOCKS_PROXY ? 0 : 1 + option - ZMQ_SOCKS_USERNAME;
}

/* The module would take these, and tcp:// would know nothing of them. */
static int leave_keys_to_curve(void)
{
	return kxs_fail_because(EINVAL,
		"Invalid argument: a ZeroMQ socket's keys are ZMQ_CURVE_SECRETKEY and the like");
}

int protection_set(struct kxs_socket *socket, int option, const void *value, size_t len)
{
	struct protection *protection = &front_of(socket)->protection;
	struct security *security = &protection->security;

	switch (option) {
	case ZMQ_PLAIN_SERVER:
		return set_server(security, &plain_mechanism, value, len);
	case ZMQ_PLAIN_USERNAME:
		return set_credential(security, &security->user, value, len);
	case ZMQ_PLAIN_PASSWORD:
		return set_credential(security, &security->password, value, len);
	case ZMQ_CURVE_SERVER:
		return set_server(security, &curve_mechanism, value, len);
	case ZMQ_CURVE_PUBLICKEY:
		return set_key(security, security->public_key, value, len);
	case ZMQ_CURVE_SECRETKEY:
		if (set_key(security, security->secret_key, value, len))
			return -1;
		protection->has_secret_key = true;
		return 0;
	case ZMQ_CURVE_SERVERKEY:
		if (set_key(security, security->server_key, value, len))
			return -1;
		protection->has_server_key = true;
		security->as_server = false;
		return 0;
	case ZMQ_ZAP_DOMAIN:
		return set_string(&security->domain, value, len);
	case ZMQ_ZAP_ENFORCE_DOMAIN:
		return take_flag(value, len, &security->needs_handler);
	case ZMQ_BINDTODEVICE:
		return set_device(protection, value, len);
	case ZMQ_IPC_FILTER_PID ... ZMQ_IPC_FILTER_GID:
		return add_ipc_filter(protection, option, value, len);
	case ZMQ_TCP_ACCEPT_FILTER:
		return add_accept_filter(socket, value, len);
	case ZMQ_SOCKS_PROXY:
	case ZMQ_SOCKS_USERNAME:
	case ZMQ_SOCKS_PASSWORD:
		return set_string(&protection->socks[socks_index(option)], value, len);
	case KXS_SECRET_KEY ... KXS_SERVER_KEY:
		return leave_keys_to_curve();
	case KXS_ALLOW_KEYS:
		return kxs_keys_set(socket, option, value, len);
	case ZMQ_GSSAPI_SERVER ... ZMQ_GSSAPI_PLAINTEXT:
	case ZMQ_GSSAPI_PRINCIPAL_NAMETYPE:
	case ZMQ_GSSAPI_SERVICE_PRINCIPAL_NAMETYPE:
		return kxs_fail_because(EINVAL, "Invalid argument: kxs's libzmq has no GSSAPI");
	}
	return NOT_OURS;
}

static int give_key(void *value, size_t *room, const uint8_t *key)
{
	if (*room == ZMQ_KEY_TEXT + 1)
		return zmq_z85_encode(value, key, CURVE_KEY_SIZE) ? 0 : -1;
	if (*room != CURVE_KEY_SIZE)
		return kxs_fail_because(EINVAL,
					"Invalid argument: a key needs 32 bytes, or 41 for Z85");
	return give_bytes(value, room, key, CURVE_KEY_SIZE);
}

int protection_get(const struct protection *protection, int option, void *value, size_t *room)
{
	const struct security *security = &protection->security;
	enum zmq_mechanism mechanism = number_of(security->mechanism);

	switch (option) {
	case KXS_SECRET_KEY ... KXS_SERVER_KEY:
		return leave_keys_to_curve();
	case ZMQ_MECHANISM:
		return give_int(value, room, mechanism);
	case ZMQ_PLAIN_SERVER:
		return give_int(value, room, security->as_server && mechanism == ZMQ_PLAIN);
	case ZMQ_PLAIN_USERNAME:
		return give_string(value, room, security->user.bytes, security->user.len);
	case ZMQ_PLAIN_PASSWORD:
		return give_string(value, room, security->password.bytes, security->password.len);
	case ZMQ_CURVE_SERVER:
		return give_int(value, room, security->as_server && mechanism == ZMQ_CURVE);
	case ZMQ_CURVE_PUBLICKEY:
		return give_key(value, room, security->public_key);
	case ZMQ_CURVE_SECRETKEY:
		return give_key(value, room, security->secret_key);
	case ZMQ_CURVE_SERVERKEY:
		return give_key(value, room, security->server_key);
	case ZMQ_ZAP_DOMAIN:
		return give_string(value, room, security->domain.bytes, security->domain.len);
	case ZMQ_ZAP_ENFORCE_DOMAIN:
		return give_int(value, room, security->needs_handler);
	case ZMQ_BINDTODEVICE:
		return give_string(value, room, protection->device, strlen(protection->device));
	case ZMQ_SOCKS_PROXY:
	case ZMQ_SOCKS_USERNAME:
	case ZMQ_SOCKS_PASSWORD:
		return give_string(value, room, protection->socks[socks_index(option)].bytes,
				   protection->socks[socks_index(option)].len);
	}
	return NOT_OURS;
}

void protection_free(struct protection *protection)
{
	free(protection->ipc_filters);
	free(protection->accepted);
	explicit_bzero(protection, sizeof(*protection));
}

int protection_lend_keys(const struct kxs_socket *socket, bool bind)
{
	const struct security *security = &front_of(socket)->protection.security;

	if (!kxs_keys_set(socket, KXS_SECRET_KEY, security->secret_key, CURVE_KEY_SIZE) &&
	    (bind || !kxs_keys_set(socket, KXS_SERVER_KEY, security->server_key, CURVE_KEY_SIZE)))
		return 0;
	protection_withdraw_keys(socket);
	return -1;
}

/* It leaves errno and its words alone. It fails only if the socket can have no more endpoints. */
void protection_withdraw_keys(const struct kxs_socket *socket)
{
	static const int names[] = { KXS_SECRET_KEY, KXS_SERVER_KEY };
	int error = errno;

	for (size_t i = 0; i < LENGTH_OF(names); i++) {
		struct kxs_option_args args = { .size = sizeof(args), .name = names[i] };

		ioctl(socket->fd, KXS_IOC_SETOPT, &args);
	}
	errno = error;
}

static const char *gap_in_keys(const struct protection *protection)
{
	/* A key of zeros is one that everybody has. */
	if (!protection->has_secret_key)
		return "CURVE needs ZMQ_CURVE_SECRETKEY";
	if (!protection->security.as_server && !protection->has_server_key)
		return "CURVE needs ZMQ_CURVE_SERVER, or the server's key in ZMQ_CURVE_SERVERKEY";
	return NULL;
}

static const char *gap_in_stream(const struct front_socket *front)
{
	const struct security *security = &front->protection.security;

	if (is_raw(front) && (security->mechanism != &null_mechanism || security->domain.len))
		return "A raw socket has no handshake to enforce PLAIN, CURVE or a ZAP domain in";
	return uses_curve(front) ? gap_in_keys(&front->protection) : NULL;
}

/* For the transports that carry no ZMTP. */
static const char *gap_in_mechanism(const struct front_socket *front, enum scheme scheme, bool bind)
{
	const struct security *security = &front->protection.security;

	if (security->mechanism == &plain_mechanism)
		return "This transport cannot enforce PLAIN: use tcp:// or ipc://";
	if (!uses_curve(front) && security->domain.len)
		return "This transport cannot enforce a ZAP domain without CURVE: use tcp:// or ipc://";
	if (!uses_curve(front))
		return NULL;
	if (scheme != SCHEME_RDMA)
		return "This transport cannot enforce CURVE: use tcp://, ipc:// or rdma://";
	if (security->as_server != bind && !gap_in_keys(&front->protection))
		return "On rdma:// the CURVE server must bind, and its clients connect: swap them, or use tcp://";
	return gap_in_keys(&front->protection);
}

const char *protection_gap(const struct front_socket *front, enum scheme scheme, bool bind)
{
	const struct protection *protection = &front->protection;

	/* As in libzmq: such a peer is the program itself. */
	if (scheme == SCHEME_INPROC)
		return NULL;
	if (!bind && scheme != SCHEME_IPC && protection->socks[0].len)
		return "kxs's libzmq cannot connect through a SOCKS proxy";
	if (scheme == SCHEME_TCP || scheme == SCHEME_IPC)
		return gap_in_stream(front);
	if (protection->ipc_filter_count)
		return "This transport cannot enforce ZMQ_IPC_FILTER_PID, _UID or _GID: use ipc://";
	if (protection->device[0])
		return "This transport cannot enforce ZMQ_BINDTODEVICE: give the device's address";
	if (protection->accepted_count && scheme != SCHEME_RDMA)
		return "This transport cannot enforce ZMQ_TCP_ACCEPT_FILTER: use tcp:// or rdma://";
	return gap_in_mechanism(front, scheme, bind);
}
