// SPDX-License-Identifier: MIT
/*
 * XREP and XREQ: a broker that deals REQ clients' requests to REP workers. XREP puts the client's
 * identity before each request. The worker returns it with the reply, and XREP routes by it.
 */
#include <stdbool.h>

#include "forward.h"

int main(int argc, char **argv)
{
	void *context, *clients, *workers;
	bool has_room = false;

	if (argc != 3)
		errx(2, "give two endpoints: one for clients, and one for workers");
	context = new_context();
	clients = new_socket(context, XS_XREP);
	workers = new_socket(context, XS_XREQ);
	check(xs_bind(clients, argv[1]), argv[1]);
	check(xs_bind(workers, argv[2]), argv[2]);

	/* XREQ blocks while no worker has room. Replies must flow meanwhile, so requests wait. */
	for (;;) {
		xs_pollitem_t items[] = {
			{ .socket = clients, .events = has_room ? XS_POLLIN : 0 },
			{ .socket = workers, .events = XS_POLLIN | (has_room ? 0 : XS_POLLOUT) },
		};

		check(xs_poll(items, 2, -1), "xs_poll");
		if (items[1].revents & XS_POLLIN)
			forward(workers, clients);
		if (items[1].revents & XS_POLLOUT)
			has_room = true;
		if (items[0].revents) {
			forward(clients, workers);
			has_room = false;
		}
	}
}
