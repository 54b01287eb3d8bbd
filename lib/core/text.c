// SPDX-License-Identifier: MIT
/* Events, reasons, addresses and a peer's bytes, each as one line of printable ASCII. */
#include <limits.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <xs/kxs_uapi.h>

#include "key_text.h"
#include "names.h"
#include "lib/base/error.h"
#include "lib/net/address.h"

/* A line that goes on counting when its buffer is full. */
struct line {
	char *text;
	size_t size;
	size_t len;
};

static struct line start(char *text, size_t size)
{
	return (struct line){ .text = text, .size = text ? size : 0 };
}

static int finish(const struct line *line)
{
	if (line->size)
		line->text[MIN(line->len, line->size - 1)] = '\0';
	return line->len > INT_MAX ? kxs_fail(EOVERFLOW) : (int)line->len;
}

static int finish_with_nothing(const struct line *line)
{
	finish(line);
	return kxs_fail(EFAULT);
}

static void put_char(struct line *line, char c)
{
	if (line->len < line->size)
		line->text[line->len] = c;
	line->len++;
}

static __attribute__((format(printf, 2, 3))) void put(struct line *line, const char *format, ...)
{
	size_t room = line->len < line->size ? line->size - line->len : 0;
	va_list args;

	va_start(args, format);
	line->len += vsnprintf(room ? line->text + line->len : NULL, room, format, args);
	va_end(args);
}

static void put_escaped(struct line *line, const void *data, size_t len)
{
	for (size_t i = 0; i < len; i++) {
		unsigned char c = ((const unsigned char *)data)[i];

		if (c < ' ' || c > '~')
			put(line, "\\x%02x", c);
		else if (c == '\\' || c == '"')
			put(line, "\\%c", c);
		else
			put_char(line, c);
	}
}

/* A record's string, which need not end within its @size. */
static void put_string(struct line *line, const char *string, size_t size)
{
	put_escaped(line, string, strnlen(string, size));
}

static void put_quoted(struct line *line, const char *label, const void *data, size_t len)
{
	put(line, "%s\"", label);
	put_escaped(line, data, len);
	put_char(line, '"');
}

static void put_addr(struct line *line, const struct kxs_addr *addr)
{
	char text[ADDR_TEXT_MAX];

	addr_format(addr, text, sizeof(text));
	put(line, "%s", text);
}

static void put_key(struct line *line, const uint8_t *key)
{
	char text[KXS_KEY_TEXT_SIZE];

	z85_encode(text, key, KXS_KEY_BYTES);
	put(line, "%s", text);
	/* kxskey shows secrets this way. */
	explicit_bzero(text, sizeof(text));
}

static bool is_decision(const struct kxs_reason *reason)
{
	return reason->cause && reason->cause <= KXS_CAUSE_LAST_DECISION;
}

static void put_system_details(struct line *line, const struct kxs_reason *reason)
{
	char buffer[128];

	if (reason->error) {
		put(line, "; ");
		put_string(line, strerror_r(reason->error, buffer, sizeof(buffer)), sizeof(buffer));
	}
	/* Of a kxs peer's refusal, the connection manager says only that it was one. */
	if (is_decision(reason) && (reason->flags & KXS_REASON_REMOTE))
		return;
	if (reason->status || reason->status_text[0])
		put(line, "; status %d", reason->status);
	if (reason->status_text[0]) {
		put(line, ", ");
		put_string(line, reason->status_text, sizeof(reason->status_text));
	}
}

static void put_data(struct line *line, const char *label, const struct kxs_reason *reason)
{
	put_quoted(line, label, reason->data, MIN(reason->data_len, sizeof(reason->data)));
}

static bool has_programs_words(const struct kxs_reason *reason)
{
	return reason->data_len &&
	       (reason->cause == KXS_CAUSE_APPLICATION || reason->cause == KXS_CAUSE_DROPPED);
}

static void put_cause(struct line *line, const struct kxs_reason *reason)
{
	if (reason->flags & KXS_REASON_REMOTE)
		put(line, "the peer says: ");
	else if (is_decision(reason))
		put(line, "this side says: ");

	put(line, "%s", kxs_cause_advice(reason->cause));
	if (!strcmp(kxs_cause_name(reason->cause), "unknown"))
		put(line, " (%u)", reason->cause);
	if (reason->cause == KXS_CAUSE_WRONG_TYPE)
		put(line, ": this %s cannot talk to the peer's %s",
		    kxs_type_name(reason->local_type), kxs_type_name(reason->peer_type));

	if (reason->data_len)
		put_data(line, ": ", reason);
}

static void put_code_and_retry(struct line *line, const struct kxs_reason *reason)
{
	if (reason->code)
		put(line, "; code %u", reason->code);
	if (reason->retry_ms == KXS_RETRY_NEVER)
		put(line, "; never retry");
	else if (reason->retry_ms)
		put(line, "; retry after %u ms", reason->retry_ms);
}

static void put_reason(struct line *line, const struct kxs_reason *reason)
{
	bool remote = reason->flags & KXS_REASON_REMOTE;
	bool own_words = has_programs_words(reason);

	if (own_words)
		put_data(line, "", reason);
	else
		put_cause(line, reason);
	put_code_and_retry(line, reason);
	if (own_words)
		put(line, " (from %s)", remote ? "the peer" : "this side");
	put_system_details(line, reason);
	if (reason->flags & KXS_REASON_UNPROVEN)
		put(line, " [unproven: it may be forged]");
}

static void put_what_happened(struct line *line, const struct kxs_event *event)
{
	size_t topic_len = MIN(event->data_len, sizeof(event->data));

	switch (event->type) {
	case KXS_EVENT_LISTENING:
		return put(line, "listening");
	case KXS_EVENT_CONNECTED:
		return put(line, "connected");
	case KXS_EVENT_REFUSED:
		return put(line, "refused");
	case KXS_EVENT_DISCONNECTED:
		return put(line, "disconnected");
	case KXS_EVENT_RETRYING:
		return put(line, "retrying in %u ms", event->delay_ms);
	case KXS_EVENT_SUBSCRIBED:
		return put_quoted(line, "subscribed to ", event->data, topic_len);
	case KXS_EVENT_UNSUBSCRIBED:
		return put_quoted(line, "unsubscribed from ", event->data, topic_len);
	case KXS_EVENT_REQUEST:
		/* These lines end up in logs, which are no place for a token. */
		return put(line, "request with %s token", event->data_len ? "a" : "no");
	case KXS_EVENT_GAP:
		return put(line, "missed %llu after message %llu: the publisher's queue was full",
			   (unsigned long long)event->missed, (unsigned long long)event->position);
	case KXS_EVENT_NO_SESSION:
		return put(line, "no session: that needs RDMA, and the option at both ends");
	case KXS_EVENT_SUSPENDED:
		return put(line, "session suspended");
	case KXS_EVENT_RESUMED:
		return put(line, "session resumed");
	case KXS_EVENT_STANDBY_UP:
		return put(line, "standby rail ready");
	case KXS_EVENT_STANDBY_DOWN:
		return put(line, "standby rail down");
	default:
		return put(line, "event %u", event->type);
	}
}

static void put_peer(struct line *line, const struct kxs_event *event)
{
	bool has_addr = event->addr.family == AF_INET || event->addr.family == AF_INET6;

	if (event->type == KXS_EVENT_LISTENING || (!event->peer && !has_addr))
		return;

	put(line, " (peer");
	if (event->peer)
		put(line, " %u", event->peer);
	if (has_addr) {
		put(line, " at ");
		put_addr(line, &event->addr);
	}
	if (event->peer && event->peer_type < KXS_TYPE_COUNT)
		put(line, ", %s", kxs_type_name(event->peer_type));
	if (event->identity_len)
		put_quoted(line, ", identity ", event->identity, event->identity_len);
	if (kxs_key_is_set(event->key)) {
		put(line, ", key \"");
		put_key(line, event->key);
		put_char(line, '"');
	}
	put_char(line, ')');
}

static void put_event(struct line *line, const struct kxs_event *event)
{
	put_string(line, event->text, sizeof(event->text));
	if (line->len)
		put(line, ": ");
	put_what_happened(line, event);
	put_peer(line, event);
	if (event->reason.cause) {
		put(line, ": ");
		put_reason(line, &event->reason);
	}
	if (event->in_doubt)
		put(line, " [messages in doubt: %u]", event->in_doubt);
	if (event->unread)
		put(line, " [messages that it left unread: %u]", event->unread);
	if (event->lost)
		put(line, " [events lost: %u]", event->lost);
}

int kxs_event_text(const struct kxs_event *event, char *text, size_t size)
{
	struct line line = start(text, size);
	struct kxs_event whole = {};

	if (!event)
		return finish_with_nothing(&line);
	/* An older program's record ends sooner. One that it made itself may not say its size. */
	memcpy(&whole, event, MIN(MAX(event->size, KXS_EVENT_SIZE_1), sizeof(whole)));
	put_event(&line, &whole);
	return finish(&line);
}

int kxs_reason_text(const struct kxs_reason *reason, char *text, size_t size)
{
	struct line line = start(text, size);

	if (!reason)
		return finish_with_nothing(&line);
	put_reason(&line, reason);
	return finish(&line);
}

int kxs_addr_text(const struct kxs_addr *addr, char *text, size_t size)
{
	struct line line = start(text, size);

	if (!addr)
		return finish_with_nothing(&line);
	put_addr(&line, addr);
	return finish(&line);
}

int kxs_escape(const void *data, size_t len, char *text, size_t size)
{
	struct line line = start(text, size);

	if (!data && len)
		return finish_with_nothing(&line);
	put_escaped(&line, data, len);
	return finish(&line);
}

int kxs_key_text(const uint8_t *key, char *text, size_t size)
{
	struct line line = start(text, size);

	if (!key)
		return finish_with_nothing(&line);
	if (kxs_key_is_set(key))
		put_key(&line, key);
	return finish(&line);
}
