// SPDX-License-Identifier: MIT
/* Many senders at once, whose messages together are more than the reader's cgroup allows. */
#include <sys/stat.h>

#include "kxs_test.h"
#include "streams.h"

#define CGROUP "/sys/fs/cgroup/kxs-soak/"

enum { SENDERS = 24, SIZE = 768 * KIB, CGROUP_BYTES = 32 * MIB, REMEMBERED = 4096 };

static void *open_quiet(int type)
{
	void *socket = open_socket(type);

	set_int(socket, KXS_EVENT_QUEUE, 0);
	set_int(socket, XS_RECONNECT_IVL, 500);
	set_int(socket, XS_SNDTIMEO, -1);
	set_int(socket, XS_RCVTIMEO, -1);
	return socket;
}

static void send_rounds(struct end *end)
{
	void *sockets[SENDERS];

	for (int i = 0; i < SENDERS; i++) {
		sockets[i] = open_quiet(XS_PUSH);
		connect_to(sockets[i], endpoint_of(end));
	}
	end->started = true;
	for (;; sleep_ms(2000)) {
		if (end->rests)
			continue;
		end->number++;
		for (int i = 0; i < SENDERS; i++)
			put_numbered(sockets[i], end->number, SIZE);
		for (int i = 0; i < SENDERS; i++)
			while (kxs_flush(sockets[i], -1))
				CHECK_EQ(errno, ECONNRESET);
	}
}

static void receive_rounds(struct end *end)
{
	static struct { uint32_t peer, number; } last[REMEMBERED];
	void *pull;

	write_file("/sys/fs/cgroup/cgroup.subtree_control", "+memory");
	CHECK(!mkdir(CGROUP, 0755) || errno == EEXIST);
	write_file(CGROUP "memory.max", text_of("%d", CGROUP_BYTES));
	write_file(CGROUP "cgroup.procs", "0");
	pull = open_quiet(XS_PULL);
	bind_to(pull, endpoint_of(end));
	end->started = true;
	for (;; end->messages++) {
		uint32_t number = take_numbered(pull), peer = kxs_last_peer(pull);

		if (last[peer % REMEMBERED].peer == peer)
			CHECK_EQ(number, last[peer % REMEMBERED].number + 1);
		else
			end->connections++;
		last[peer % REMEMBERED].peer = peer;
		last[peer % REMEMBERED].number = number;
		if (atomic_exchange(&end->drop_peer, false))
			kxs_drop_peer(pull, peer, NULL);
	}
}

void run_fan_in(struct end *end)
{
	(end->sends ? send_rounds : receive_rounds)(end);
}
