// SPDX-License-Identifier: MIT
/*
 * XSUB and XPUB: a proxy between publishers and subscribers. Subscriptions travel upstream as
 * messages, so the same loop forwards both directions.
 */
#include "forward.h"

int main(int argc, char **argv)
{
	void *context, *publishers, *subscribers;

	if (argc != 3)
		errx(2, "give two endpoints: one for publishers, and one for subscribers");
	context = new_context();
	publishers = new_socket(context, XS_XSUB);
	subscribers = new_socket(context, XS_XPUB);
	check(xs_bind(publishers, argv[1]), argv[1]);
	check(xs_bind(subscribers, argv[2]), argv[2]);

	for (;;) {
		xs_pollitem_t items[] = {
			{ .socket = publishers, .events = XS_POLLIN },
			{ .socket = subscribers, .events = XS_POLLIN },
		};

		check(xs_poll(items, 2, -1), "xs_poll");
		if (items[0].revents)
			forward(publishers, subscribers);
		if (items[1].revents)
			forward(subscribers, publishers);
	}
}
