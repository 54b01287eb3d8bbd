// SPDX-License-Identifier: MIT
/* Each request has a REQ socket of its own, so a handler may answer them in any order. */

#include <sys/ioctl.h>
#include <unistd.h>

#include "lib/base/device.h"
#include "lib/base/part.h"
#include "lib/base/z85.h"
#include "zap.h"

#define HANDLER		"inproc://zeromq.zap.01"
#define VERSION		"1.0"
#define REQUEST_ID	"1"
/* Those sockets count against the user's, and a crowd must not use them up. */
#define REQUESTS_MAX	32
#define TURN_MS		10

enum reply_part { REPLY_VERSION, REPLY_ID, REPLY_STATUS, REPLY_TEXT, REPLY_USER, REPLY_METADATA,
		  REPLY_PARTS };

struct part {
	const uint8_t *data;
	size_t len;
};

static void add_part(struct zap_request *request, const void *data, size_t len)
{
	uint8_t *at = buffer_room(&request->parts, KXS_PART_SPACE(len));

	if (!at)
		return;
	kxs_part_write(at, data, len, KXS_PART_MORE);
	request->last_part = request->parts.len;
	request->parts.len += KXS_PART_SPACE(len);
}

static void add_text(struct zap_request *request, const char *text)
{
	add_part(request, text, strlen(text));
}

void zap_cancel(struct zap_request *request)
{
	if (!request->bridge)
		return;
	timer_stop(&request->turn);
	if (request->socket.fd >= 0) {
		ioctl(request->socket.fd, KXS_IOC_CLOSE, 0UL);
		watch_close(&request->bridge->loop, &request->socket);
		request->bridge->zap_requests--;
	}
	if (request->parts.len)
		explicit_bzero(request->parts.bytes, request->parts.len);
	buffer_free(&request->parts);
	request->bridge = NULL;
}

static void finish(struct zap_request *request, struct zap_answer *answer)
{
	zap_cancel(request);
	request->done(request, answer);
	buffer_free(&answer->properties);
}

static bool part_is(struct part part, const char *text)
{
	return part.len == strlen(text) && !memcmp(part.data, text, part.len);
}

static enum zmtp_fault read_reply(const struct part *parts, struct zap_answer *answer)
{
	struct part status = parts[REPLY_STATUS], user = parts[REPLY_USER];

	if (!part_is(parts[REPLY_VERSION], VERSION))
		return ZAP_BAD_VERSION;
	if (!part_is(parts[REPLY_ID], REQUEST_ID))
		return ZAP_BAD_REQUEST_ID;
	if (!part_is(status, "200") && !part_is(status, "300") && !part_is(status, "400") &&
	    !part_is(status, "500"))
		return ZAP_INVALID_STATUS;
	answer->status = 100 * (status.data[0] - '0');
	answer->text.len = MIN(parts[REPLY_TEXT].len, sizeof(answer->text.bytes));
	memcpy(answer->text.bytes, parts[REPLY_TEXT].data, answer->text.len);
	zmtp_add_property(&answer->properties, PROPERTY_USER, user.data, user.len);
	if (!zmtp_add_properties(&answer->properties, parts[REPLY_METADATA].data,
				 parts[REPLY_METADATA].len))
		return ZAP_INVALID_METADATA;
	return 0;
}

/* Into the bridge's input buffer. Returns 0 or an errno. */
static int receive_reply(struct zap_request *request, struct zap_answer *answer)
{
	uint8_t *at = request->bridge->input, *end = at + sizeof(request->bridge->input);
	struct part parts[REPLY_PARTS];

	for (int i = 0; i < REPLY_PARTS; i++) {
		struct kxs_recv_args args = {
			.size = sizeof(args),
			.flags = KXS_IO_DONTWAIT,
			.data = (uintptr_t)at,
			.len = end - at,
		};

		if (ioctl(request->socket.fd, KXS_IOC_RECV, &args))
			return errno;
		if (args.part_len > args.len ||
		    (args.result & KXS_RESULT_MORE ? i == REPLY_METADATA : i < REPLY_METADATA)) {
			answer->fault = ZAP_MALFORMED_REPLY;
			return 0;
		}
		parts[i] = (struct part){ at, args.part_len };
		at += args.part_len;
	}
	answer->fault = read_reply(parts, answer);
	return 0;
}

static void reply_ready(struct watch *socket, uint32_t events UNUSED)
{
	struct zap_request *request = container_of(socket, struct zap_request, socket);
	struct zap_answer answer = {};

	answer.error = receive_reply(request, &answer);
	if (answer.error != EAGAIN)
		finish(request, &answer);
}

static int connect_to_handler(struct zap_request *request, bool *no_handler)
{
	struct kxs_socket_args socket = {
		.size = sizeof(socket), .context_fd = request->bridge->orders.fd, .type = KXS_REQ,
	};
	struct kxs_endpoint_args endpoint = { .size = sizeof(endpoint), .text = HANDLER };
	struct kxs_endpoint_info info = { .size = sizeof(info), .flags = KXS_INFO_SELF };
	int fd = kxs_device_open();

	if (fd < 0)
		return errno;
	request->socket.fd = fd;
	request->bridge->zap_requests++;
	if (ioctl(fd, KXS_IOC_SOCKET, &socket) ||
	    kxs_set_option(fd, KXS_OPT_LINGER, &(int){ 0 }, sizeof(int)) ||
	    ioctl(fd, KXS_IOC_CONNECT, &endpoint) || ioctl(fd, KXS_IOC_ENDPOINT_INFO, &info))
		return errno;
	/* Any other failure must not pass for this one, which may let the peer in. */
	*no_handler = info.last_failure.cause == KXS_CAUSE_NO_LISTENER;
	return 0;
}

static int send_request(struct zap_request *request)
{
	const uint8_t *last = request->parts.bytes + request->last_part;
	struct kxs_send_args args = {
		.size = sizeof(args),
		.flags = KXS_IO_DONTWAIT,
		.head = (uintptr_t)request->parts.bytes,
		.head_len = request->last_part,
		.data = (uintptr_t)(last + KXS_PART_HEADER),
		.len = kxs_part_header(last) & KXS_PART_LEN,
	};

	if (ioctl(request->socket.fd, KXS_IOC_SEND, &args))
		return errno;
	return watch_set(&request->bridge->loop, &request->socket, EPOLLIN);
}

static void take_turn(struct timer *turn)
{
	struct zap_request *request = container_of(turn, struct zap_request, turn);
	struct zap_answer answer = {};

	if (request->bridge->zap_requests >= REQUESTS_MAX) {
		timer_start(&request->bridge->loop, turn, TURN_MS);
		return;
	}
	answer.error = request->parts.failed ? ENOMEM :
					       connect_to_handler(request, &answer.no_handler);
	if (!answer.error && !answer.no_handler)
		answer.error = send_request(request);
	if (answer.error || answer.no_handler)
		finish(request, &answer);
}

void zap_ask(struct zap_request *request, struct kxs_bridge *bridge,
	     const struct zap_question *question)
{
	request->bridge = bridge;
	request->socket = (struct watch){ .fd = -1, .ready = reply_ready };
	add_text(request, VERSION);
	add_text(request, REQUEST_ID);
	add_part(request, question->security->domain.bytes, question->security->domain.len);
	add_text(request, question->address);
	add_part(request, question->identity->bytes, question->identity->len);
	add_text(request, question->mechanism);
	for (unsigned int i = 0; i < question->credential_count; i++)
		add_part(request, question->credentials[i].bytes, question->credentials[i].len);
	timer_init(&request->turn, take_turn);
	timer_start(&bridge->loop, &request->turn, 0);
}

/* Only a handler can check a password. The other mechanisms mean something without one. */
static bool needs_handler(const struct security *security)
{
	return security->mechanism == &plain_mechanism ||
	       (security->needs_handler && security->domain.len);
}

bool zap_admits(const struct security *security, const struct zap_answer *answer)
{
	if (answer->no_handler)
		return !needs_handler(security);
	return !answer->error && !answer->fault && answer->status == ZAP_OK;
}

void zap_add_key(struct buffer *properties, const uint8_t *key)
{
	char text[Z85_LEN(CURVE_KEY_SIZE) + 1];

	z85_encode(text, key, CURVE_KEY_SIZE);
	zmtp_add_property(properties, PROPERTY_KEY, text, strlen(text));
}
