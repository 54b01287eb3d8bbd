/* SPDX-License-Identifier: MIT */
/* What the examples share, so that each shows only its own point. */
#ifndef EXAMPLE_H
#define EXAMPLE_H

#include <err.h>
#include <stdio.h>
#include <string.h>
#include <xs/kxs.h>

static inline int check(int result, const char *what)
{
	if (result < 0)
		errx(1, "%s: %s", what, xs_strerror(errno));
	return result;
}

static inline void *new_context(void)
{
	void *context = xs_init();

	check(context ? 0 : -1, "xs_init");
	return context;
}

/* Makes the context of a program whose one argument is an endpoint. */
static inline void *start(int argc)
{
	if (argc != 2)
		errx(2, "give one endpoint, such as rdma://192.0.2.1:5555");
	return new_context();
}

static inline void *new_socket(void *context, int type)
{
	void *socket = xs_socket(context, type);

	check(socket ? 0 : -1, "xs_socket");
	return socket;
}

static inline void set_option(void *socket, int option, int value)
{
	check(xs_setsockopt(socket, option, &value, sizeof(value)), "xs_setsockopt");
}

/* Waits for an event of this type, on a socket that has a KXS_EVENT_QUEUE. */
static inline struct kxs_event await_event(void *socket, enum kxs_event_type type)
{
	struct kxs_event event;

	do
		check(kxs_next_event(socket, &event, -1), "kxs_next_event");
	while (event.type != type);
	return event;
}

static inline void send_text(void *socket, const char *text)
{
	check(xs_send(socket, text, strlen(text), 0), "xs_send");
}

/* The start of the next part, fit to print; or NULL. It lasts until the next call. */
static inline const char *try_text(void *socket, int flags)
{
	static char text[KXS_TEXT_MAX];
	char bytes[256];
	int len = xs_recv(socket, bytes, sizeof(bytes), flags);

	if (len < 0)
		return NULL;
	/* The result is the part's whole length, even if that did not fit. */
	kxs_escape(bytes, len < (int)sizeof(bytes) ? len : (int)sizeof(bytes), text, sizeof(text));
	return text;
}

static inline const char *receive_text(void *socket)
{
	const char *text = try_text(socket, 0);

	check(text ? 0 : -1, "xs_recv");
	return text;
}

#endif
