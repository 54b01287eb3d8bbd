// SPDX-License-Identifier: GPL-2.0

#include "core/busy_poll.h"
#include "core/pipe.h"
#include "core/transport.h"

void kxs_busy_poll_begin(struct kxs_busy_poll *poll, struct kxs_socket *sock)
{
	int left = KXS_BUSY_POLL_PEERS;
	struct kxs_pipe *pipe;

	kxs_socket_assert_locked(sock);
	poll->count = 0;
	list_for_each_entry(pipe, &sock->pipes, sock_node) {
		if (pipe->link && pipe->link->transport->busy_poll) {
			kref_get(&pipe->link->refs);
			poll->links[poll->count++] = pipe->link;
		}
		if (!--left)
			break;
	}
}

void kxs_busy_poll_once(const struct kxs_busy_poll *poll)
{
	u32 i;

	for (i = 0; i < poll->count; i++)
		poll->links[i]->transport->busy_poll(poll->links[i], true);
}

void kxs_busy_poll_end(const struct kxs_busy_poll *poll, bool sleeps)
{
	u32 i;

	for (i = 0; i < poll->count; i++) {
		if (sleeps)
			poll->links[i]->transport->busy_poll(poll->links[i], false);
		kxs_link_put(poll->links[i]);
	}
}
