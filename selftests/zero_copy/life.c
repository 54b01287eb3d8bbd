// SPDX-License-Identifier: MIT
/* Parts in flight and messages in hand, as sockets, programs and devices end. */
#include <sys/mman.h>
#include <sys/wait.h>

#include "counting.h"

#define SECOND_ADDRESS "198.51.100.1"

/* Several slices, so that a stream of these is nearly always in mid-part. */
enum { LONG_PART = 3 * MIB + 1 };

static bool is_mapped(void *page)
{
	return !msync(page, 1, MS_ASYNC);
}

static void send_and_leave(const char *endpoint)
{
	void *push = open_zero(XS_PUSH);

	set_int(push, XS_LINGER, -1);
	connect_to(push, endpoint);
	for (int i = 0; i < 6; i++)
		put_somehow(push, i, MIB + i);
	close_socket(push);
	end_context();
}

TEST_F(remote, linger_delivers_all)
{
	void *pull = open_zero(XS_PULL);

	await_exit(spawn(send_and_leave, bind_fresh(pull)));
	expect_sequence(pull, 0, 6);
}

TEST(a_flush_waits_for_the_last_slice)
{
	void *push = open_zero(XS_PUSH), *pull = open_zero(XS_PULL);

	join(pull, push);
	put_allocated(push, 1, LONG_PART - 1, 0);
	CHECK_EQ(kxs_flush(push, PATIENCE), 0);
	close_socket(push);
	CHECK_EQ(take_numbered(pull), 1);
}

static void queue_and_halt(const char *endpoint)
{
	void *push = open_zero(XS_PUSH);

	set_int(push, XS_LINGER, -1);
	connect_to(push, endpoint);
	for (int i = 0; i < 3; i++)
		put_somehow(push, i, LARGE + i);
	halt();
}

TEST(a_dead_programs_loans_still_leave)
{
	const char *endpoint = fresh_endpoint();
	pid_t sender = spawn(queue_and_halt, endpoint);
	void *pull = open_zero(XS_PULL);

	await_halt(sender);
	kill_child(sender);
	bind_to(pull, endpoint);
	expect_sequence(pull, 0, 3);
	EVENTUALLY(!module_counter("lent_bytes"));
}

TEST_F(kernel, messages_outlive_their_socket_and_context)
{
	void *push = open_zero(XS_PUSH), *pull = open_zero(XS_PULL), *region;
	xs_msg_t held[3];
	struct loan *loan;

	join(pull, push);
	put_allocated(push, 0, LARGE, 0);
	loan = put_lent(push, 1, LARGE, 0);
	for (int i = 0; i < 2; i++) {
		xs_msg_init(&held[i]);
		CHECK_EQ(xs_recvmsg(pull, &held[i], 0), LARGE);
	}
	CHECK_EQ(kxs_msg_alloc(push, &held[2], LARGE), 0);
	close_socket(push);
	close_socket(pull);
	end_context();
	region = xs_msg_data(&held[2]);
	fill_numbered(region, 2, LARGE);

	/* To another context they are the program's own pages. */
	push = open_zero(XS_PUSH);
	pull = open_zero(XS_PULL);
	join(pull, push);
	for (int i = 0; i < 3; i++)
		CHECK_EQ(xs_sendmsg(push, &held[i], 0), LARGE);
	expect_sequence(pull, 0, 3);
	close_socket(push);
	close_socket(pull);
	end_context();
	CHECK_EQ(loan->frees, 1);
	CHECK(!is_mapped(region));
	await_no_regions();
}

TEST_F(kernel, a_child_has_no_regions_and_cannot_release_them)
{
	void *push = open_zero(XS_PUSH), *pull = open_zero(XS_PULL);
	xs_msg_t held;
	pid_t child;

	join(pull, push);
	put_allocated(push, 1, LARGE, 0);
	xs_msg_init(&held);
	CHECK_EQ(xs_recvmsg(pull, &held, 0), LARGE);
	put_lent(push, 2, LONG_PART, 0);
	child = fork();
	if (!child) {
		CHECK(!is_mapped(xs_msg_data(&held)));
		_exit(xs_msg_close(&held));
	}
	await_exit(child);
	put_sequence(push, 3, 7, LARGE);
	expect_sequence(pull, 2, 7);
	CHECK_EQ(check_numbered(xs_msg_data(&held), LARGE), 1);
}

static void send_for_ever(const char *endpoint)
{
	void *push = open_zero(XS_PUSH);

	set_int(push, XS_SNDHWM, 2);
	set_int(push, XS_SNDTIMEO, -1);
	connect_to(push, endpoint);
	for (uint32_t n = 0;; n++)
		put_somehow(push, n, LONG_PART);
}

static void receive_for_ever(const char *endpoint)
{
	void *pull = open_zero(XS_PULL);

	set_int(pull, XS_RCVTIMEO, -1);
	bind_to(pull, endpoint);
	for (;;)
		take_numbered(pull);
}

static void await_slices(int count)
{
	long before = module_counter("fetched_bytes");

	WITHIN(2 * PATIENCE, module_counter("fetched_bytes") >= before + count * MIB);
}

TEST(either_side_may_be_killed_and_the_device_removed_in_mid_transfer)
{
	const char *endpoint = fresh_endpoint();
	pid_t sender = spawn(send_for_ever, endpoint), reader = spawn(receive_for_ever, endpoint);

	await_slices(4);
	kill_child(sender);
	sender = spawn(send_for_ever, endpoint);
	await_slices(7);
	kill_child(reader);
	EVENTUALLY(module_counter("sockets") == 1);
	reader = spawn(receive_for_ever, endpoint);
	await_slices(4);
	shell(DELETE_DEVICE " && " ADD_DEVICE);
	await_slices(7);
	kill_child(sender);
	kill_child(reader);
	await_no_regions();
}

static void run_command(const char *command)
{
	shell("%s", command);
}

/* Each side is always a part ahead, for as long as @command runs. */
static void stream_during(void *a, void *b, const char *command)
{
	bool done = false;
	int status = 0;
	pid_t child;

	put_lent(a, 0, LONG_PART, 0);
	put_allocated(b, 0, LONG_PART, 0);
	child = spawn(run_command, command);
	for (uint32_t n = 0; !done; n++) {
		done = waitpid(child, &status, WNOHANG);
		if (!done) {
			put_somehow(a, n + 1, LONG_PART);
			put_somehow(b, n + 1, LONG_PART);
		}
		CHECK_EQ(take_numbered(a), n);
		CHECK_EQ(take_numbered(b), n);
	}
	CHECK_EQ(status, 0);
}

TEST(a_session_changes_rails_in_mid_part)
{
	void *a = with_session(open_zero(XS_PAIR)), *b = with_session(open_zero(XS_PAIR));
	static const char * const cuts[] = {
		DELETE_DEVICE " && " ADD_DEVICE, DELETE_DEVICE_2 " && " ADD_DEVICE_2
	};
	int port = fresh_port(), id;

	shell("second-rail");
	bind_to(a, rdma_endpoint(NULL, port));
	bind_to(a, rdma_endpoint(SECOND_ADDRESS, port));
	id = connect_to(b, rails_endpoint(NULL, port));
	await_rails(b, id, KXS_RAIL_ACTIVE, KXS_RAIL_STANDBY);
	for (int cut = 0; cut < 2; cut++) {
		stream_during(a, b, cuts[cut]);
		await_rails(b, id, cut ? KXS_RAIL_ACTIVE : KXS_RAIL_STANDBY,
			    cut ? KXS_RAIL_STANDBY : KXS_RAIL_ACTIVE);
	}
	expect_no_event(b, KXS_EVENT_DISCONNECTED);
	EVENTUALLY(!module_counter("lent_bytes"));
}

TEST_HARNESS_MAIN
