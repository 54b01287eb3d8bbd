// SPDX-License-Identifier: MIT
/* Sessions and rails beside every way of leaving, in a seeded mix, while devices come and go. */
#include "kxs_test.h"

enum { LISTENERS = 4, SOCKETS = 3 * LISTENERS, STEPS = 1200, STEPS_A_DEVICE = 150 };

static const int types[LISTENERS][2] = {
	{ XS_PUSH, XS_PULL }, { XS_PULL, XS_PUSH }, { XS_PUB, XS_SUB }, { XS_PAIR, XS_PAIR },
};

static struct member {
	void *socket;
	int type, endpoint;
} members[SOCKETS];

static int ports[LISTENERS];
static unsigned long received, resumed;

static void open_member(int index)
{
	struct member *member = &members[index];
	int port = ports[index % LISTENERS];
	bool binds = index < LISTENERS;
	void *socket;

	member->type = types[index % LISTENERS][!binds];
	socket = with_short_queues(open_socket(member->type));
	set_int(socket, KXS_SESSION_TIMEOUT, random() % 4 ? slow(2000) : random() % 50);
	set_int(socket, XS_LINGER, random() % 2 * 200);
	if (member->type == XS_PUSH)
		set_int(socket, KXS_REROUTE, random() % 2);
	if (member->type == XS_SUB) {
		set_int(socket, KXS_GAP_EVENTS, 1);
		set_text(socket, XS_SUBSCRIBE, "");
	}
	/* A connection of the last listener may hold the port for a while. */
	if (binds)
		EVENTUALLY((member->endpoint = xs_bind(socket, text_of("rdma://*:%d", port))) > 0);
	else
		member->endpoint = connect_to(socket, rails_endpoint(NULL, port));
	member->socket = socket;
}

static void exchange(const struct member *member)
{
	struct kxs_event event;
	xs_msg_t message;

	for (int i = 0; member->type != XS_PULL && member->type != XS_SUB && i < 6; i++)
		try_numbered(member->socket, random(), 8 + random() % (i ? 300 : 90000));
	xs_msg_init(&message);
	for (int i = 0; i < 5 && xs_recvmsg(member->socket, &message, XS_DONTWAIT) >= 0; i++) {
		const uint32_t *words = xs_msg_data(&message);

		CHECK_EQ(xs_msg_size(&message), words[1]);
		check_pattern(words + 2, words[1] - 8, words[0]);
		received++;
	}
	xs_msg_close(&message);
	while (!kxs_next_event(member->socket, &event, 0)) {
		resumed += event.type == KXS_EVENT_RESUMED;
		if (event.reason.cause == KXS_CAUSE_PROTOCOL)
			die("%s", event_text(&event));
	}
}

static void step(int index)
{
	const struct member *member = &members[index];
	struct kxs_peer_info peer;

	switch (random() % 80) {
	case 0:
		xs_shutdown(member->socket, member->endpoint);
		exchange(member);
		/* fallthrough */
	case 1 ... 2:
		close_socket(member->socket);
		open_member(index);
		break;
	case 3:
		xs_setsockopt(member->socket, KXS_QUIESCE, &(int){ 1 }, sizeof(int));
		break;
	case 4 ... 5:
		set_int(member->socket, KXS_DRAIN, random() % 2 * 20);
		break;
	case 6:
		if (!kxs_next_peer(member->socket, 0, &peer))
			kxs_drop_peer(member->socket, peer.id, NULL);
		break;
	case 7:
		kxs_flush(member->socket, 5);
		break;
	default:
		exchange(member);
	}
}

TEST(nothing_is_torn_and_nothing_is_left)
{
	seed_random(0);
	shell("second-rail");
	for (int i = 0; i < LISTENERS; i++)
		ports[i] = fresh_port();
	for (int i = 0; i < SOCKETS; i++)
		open_member(i);
	for (int i = 1; i <= STEPS; i++) {
		step(random() % SOCKETS);
		sleep_ms(slow(1));
		if (i % (2 * STEPS_A_DEVICE) == 0)
			shell(DELETE_DEVICE_2 " && " ADD_DEVICE_2);
		else if (i % STEPS_A_DEVICE == 0)
			shell(DELETE_DEVICE " && " ADD_DEVICE);
	}
	printf("# %lu messages, %lu resumes\n", received, resumed);
	CHECK(received && resumed);
	for (int i = 0; i < SOCKETS; i++)
		close_socket(members[i].socket);
	end_context();
	await_idle_module();
}

TEST_HARNESS_MAIN
