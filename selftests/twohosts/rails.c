// SPDX-License-Identifier: MIT
/* Failover between two guests with two cables. Guest a listens; b dials, and times it. */
#include <sys/param.h>

#include "kxs_test.h"
#include "promise.h"

#define MEET(step) shell("meet-peer %s", step)

enum { PORT = 5700, FAILOVER_MS = 1000 };

static const struct fault {
	const char *name;
	bool in_a;
	const char *start[2], *repair[2];	/* for each rail */
} faults[] = {
	{ "a cut near the dialler", false,
	  { NETEM("loss 100%"), NETEM_2("loss 100%") }, { NETEM(""), NETEM_2("") } },
	{ "a cut near the listener", true,
	  { NETEM("loss 100%"), NETEM_2("loss 100%") }, { NETEM(""), NETEM_2("") } },
	{ "the dialler's device", false,
	  { DELETE_DEVICE, DELETE_DEVICE_2 }, { ADD_DEVICE, ADD_DEVICE_2 } },
	{ "the listener's device", true,
	  { DELETE_DEVICE, DELETE_DEVICE_2 }, { ADD_DEVICE, ADD_DEVICE_2 } },
};

enum { FAULTS = ARRAY_SIZE(faults), WINDOW = 16 };

/* Guest a's: returns every message, until an empty one. */
static void *echo(void *socket)
{
	xs_msg_t message;
	int len;

	xs_msg_init(&message);
	do {
		len = xs_recvmsg(socket, &message, 0);
		CHECK(len >= 0 && xs_sendmsg(socket, &message, 0) == len);
	} while (len);
	return NULL;
}

static struct {
	_Atomic bool over;
	_Atomic long longest_pause;
	_Atomic uint32_t echoed;
} flow;

static void *stream(void *socket)
{
	uint32_t sent = 0;

	for (long last = now_ms(); !flow.over || flow.echoed != sent; last = now_ms()) {
		for (; !flow.over && sent - flow.echoed < WINDOW; sent++)
			put_numbered(socket, sent, stream_size(sent));
		CHECK_EQ(take_numbered(socket), flow.echoed++);
		flow.longest_pause = MAX(flow.longest_pause, now_ms() - last);
		sleep_ms(1);
	}
	put(socket, "");
	expect(socket, "");
	return NULL;
}

/* The stream's thread has the socket, so this asks from outside. */
static void await_rail(int rail, const char *state)
{
	shell("for i in $(seq %d); do kxsstat | grep -q 'rail %s.*: %s' && exit; sleep 0.1; done; "
	      "kxsstat; false", slow(150), rail ? "198" : "192", state);
}

static void inject(const struct fault *fault, int rail)
{
	bool here = fault->in_a == on_guest_a();

	if (!on_guest_a()) {
		await_rail(!rail, "standby");
		await_rail(rail, "active");
		flow.longest_pause = 0;
	}
	MEET(text_of("ready-%td", fault - faults));
	if (here)
		shell("%s", fault->start[rail]);
	if (!on_guest_a()) {
		uint32_t seen;

		await_rail(!rail, "active");
		seen = flow.echoed;
		EVENTUALLY(flow.echoed > seen + WINDOW);
		printf("# %s: the stream paused for %ld ms\n", fault->name, flow.longest_pause);
		/* The debug kernel's own slowness is no failover time. */
		CHECK_RANGE(flow.longest_pause, 0,
			    on_debug_kernel() ? slow(FAILOVER_MS) : FAILOVER_MS);
	}
	MEET(text_of("moved-%td", fault - faults));
	if (here)
		shell("%s", fault->repair[rail]);
}

FIXTURE(guests) {};
FIXTURE_SETUP(guests) {}
FIXTURE_TEARDOWN(guests) {}

TEST_F_TIMEOUT(guests, a_stream_moves_within_a_second_and_loses_nothing, 90)
{
	void *socket = with_session(open_socket(XS_PAIR));
	pthread_t thread;

	shell("second-rail && %s && %s", NETEM(""), NETEM_2(""));
	set_int(socket, XS_RCVTIMEO, -1);
	if (on_guest_a())
		bind_to(socket, text_of("rdma://*:%d", PORT));
	MEET("bound");
	if (!on_guest_a())
		connect_to(socket, rails_endpoint(setting("KXS_TEST_PEER"), PORT));
	thread = start_thread(on_guest_a() ? echo : stream, socket);
	for (int i = 0; i < FAULTS; i++)
		inject(&faults[i], i % 2);
	flow.over = true;
	await_thread(thread);
	await_event(socket, KXS_EVENT_RESUMED);
	CHECK_EQ(socket_info(socket).in_doubt, 0);
	MEET("done");
}

TEST_HARNESS_MAIN
