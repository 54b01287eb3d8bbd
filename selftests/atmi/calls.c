// SPDX-License-Identifier: MIT
/* Calls that reach a service. */
#include <pthread.h>

#include "kxs_test.h"
#include "support/server.h"

static void expect_round_trip(char *type, long len)
{
	char *request = tpalloc(type, NULL, len), *reply = tpalloc("STRING", NULL, 8), got[8];
	long reply_len = -1;

	if (!strcmp(type, "CARRAY"))
		fill_pattern(request, len, len);
	else
		memset(request, 'x', len - 1);
	TP_OK(tpcall("ECHO", request, len, &reply, &reply_len, 0));
	CHECK_EQ(reply_len, len);
	CHECK(!memcmp(request, reply, len));
	CHECK_EQ(tptypes(reply, got, NULL), len > 512 ? len : 512);
	check_text(got, type);
	tpfree(request);
	tpfree(reply);
}

TEST_F(remote, each_type_and_size_makes_the_round_trip)
{
	pid_t server = add_server();

	expect_round_trip("CARRAY", 0);
	expect_round_trip("CARRAY", 3);
	expect_round_trip("STRING", 1);
	expect_round_trip("JSON", 100);
	expect_round_trip("CARRAY", 512);
	expect_round_trip("CARRAY", 513);
	expect_round_trip("STRING", 5000);
	expect_round_trip("CARRAY", MIB + 1);
	CHECK_EQ(tpurcode, server);
	CHECK_EQ(board->returned, 0);
	stop_server(server);
}

static void fill_in_place(TPSVCINFO *info)
{
	CHECK_EQ(tptypes(info->data, NULL, NULL), 512);
	memset(info->data, 'x', 511);
	info->data[511] = '\0';
	tpreturn(TPSUCCESS, 0, info->data, 512, 0);
}

static void offer_fill(void)
{
	TP_OK(tpadvertise("FILL", fill_in_place));
}

TEST(short_requests_and_replies_have_room_for_512_bytes)
{
	static char types[][8] = { "STRING", "CARRAY", "JSON" };
	long len;

	server_extra = offer_fill;
	add_server();
	for (int i = 0; i < 3; i++) {
		char *request = tpalloc(types[i], NULL, 1), *reply = NULL, *first;

		TP_OK(tpcall("ECHO", request, 1, &reply, &len, 0));
		CHECK_EQ(len, 1);
		CHECK_EQ(tptypes(reply, NULL, NULL), 512);
		first = reply;
		TP_OK(tpcall("FILL", request, 0, &reply, &len, 0));
		CHECK(reply == first);
		CHECK_EQ(len, 512);
		CHECK_EQ(strspn(reply, "x"), 511);
	}
}

TEST(a_server_binds_every_endpoint_of_its_list)
{
	const char *ipv4 = fresh_endpoint();
	const char *ipv6 = rdma_endpoint(setting("KXS_TEST_ADDR6"), fresh_port());

	start_server(text_of(" %s, ,%s,", ipv4, ipv6));
	add_endpoint(ipv4);
	expect_echo("ECHO", "four");
	TP_OK(tpterm());
	setenv("KXS_ATMI_SERVERS", ipv6, 1);
	expect_echo("ECHO", "six");
}

TEST(a_service_learns_about_its_call)
{
	int cd;

	add_server();
	cd = acall("DESCRIBE", "abc");
	expect_reply(cd, text_of("DESCRIBE describe STRING len=4 flags=0 cd=%d", cd));
	cd = tpacall("DESCRIBE", NULL, 7, 0);
	expect_reply(cd, text_of("DESCRIBE describe none len=0 flags=0 cd=%d", cd));
}

TEST(a_reply_without_data_leaves_the_buffer_alone)
{
	char *reply = string_of("mine");
	long len = 5;

	add_server();
	TP_OK(tpcall("ECHO", NULL, 0, &reply, &len, 0));
	CHECK_EQ(len, 0);
	check_text(reply, "mine");
}

TEST(tpnochange_refuses_a_reply_of_another_type)
{
	add_server();
	last_reply = string_of("mine");
	TP_FAILS(call("GROW", "2", TPNOCHANGE), TPEOTYPE);
	check_text(last_reply, "mine");
	TP_OK(call("ECHO", "a longer text", TPNOCHANGE));
	check_text(last_reply, "a longer text");
}

TEST(tpreturn_comes_back_under_nolongjump)
{
	server_flags = ATMI_SRVLIB_NOLONGJUMP;
	add_server();
	expect_echo("ECHO", "text");
	EVENTUALLY(board->returned == 1);
	TP_FAILS(get_reply(0, TPGETANY | TPNOBLOCK), TPEBLOCK);
}

TEST(a_server_frees_every_request_and_reply)
{
	static const char * const services[] = { "ECHO", "FAIL", "GROW", "FORGET", "STRAY" };
	const char *padded = text_of("%1000d", 1000);
	long before = 0;

	add_server();
	for (int round = 0; round < 30; round++) {
		for (int i = 0; i < 5; i++)
			call(services[i], padded, 0);
		TP_OK(call("HEAP", padded, 0));
		if (round == 10)
			before = tpurcode;
	}
	CHECK_RANGE(tpurcode - before, -5000, 5000);
}

TEST(replies_are_taken_in_any_order)
{
	int first, second, third, any;
	long len;

	add_server();
	first = acall("HOLD", "1");
	second = acall("FAIL", "2");
	third = acall("ECHO", "3");
	TP_FAILS(get_reply(first, TPNOBLOCK), TPEBLOCK);
	TP_FAILS(get_reply(0, TPGETANY | TPNOBLOCK), TPEBLOCK);
	release();
	expect_echo("ECHO", "between");
	expect_reply(third, "3");
	TP_FAILS(get_reply(third, 0), TPEBADDESC);
	TP_OK(tpgetrply(&any, &last_reply, &len, TPGETANY | TPNOBLOCK));
	CHECK_EQ(any, first);
	TP_FAILS(tpgetrply(&any, &last_reply, &len, TPGETANY), TPESVCFAIL);
	CHECK_EQ(any, second);
}

TEST(tpnoblock_finds_a_reply_that_has_arrived)
{
	int cd;

	add_server();
	cd = tpacall("ECHO", string_of("polled"), 0, TPNOBLOCK);
	TP_OK(cd);
	EVENTUALLY(!get_reply(cd, TPNOBLOCK));
	check_text(last_reply, "polled");
}

TEST_F(remote, tpnoreply_calls_run_even_after_tpterm)
{
	add_server();
	for (int i = 0; i < 50; i++)
		CHECK_EQ(tpacall("COUNT", NULL, 0, TPNOREPLY), 0);
	TP_FAILS(get_reply(0, TPGETANY), TPEBADDESC);
	TP_OK(tpterm());
	EVENTUALLY(board->runs == 50);
}

TEST(every_call_up_to_the_limit_is_answered_though_none_is_read)
{
	add_server();
	for (int i = 0; i < 16384; i++)
		TP_OK(tpacall("COUNT", NULL, 0, 0));
	TP_FAILS(tpacall("COUNT", NULL, 0, 0), TPELIMIT);
	WITHIN(4 * PATIENCE, board->runs == 16384);
	for (int i = 0; i < 16384; i++)
		TP_OK(get_reply(0, TPGETANY));
}

static void await_both(pid_t one, pid_t other)
{
	EVENTUALLY(expect_echo("ECHO", "") == one);
	EVENTUALLY(expect_echo("ECHO", "") == other);
}

TEST(each_service_alternates_between_its_servers)
{
	pid_t one = add_server(), other = add_server();
	int echoes = 0, counts = 0;

	await_both(one, other);
	for (int i = 0; i < 20; i++) {
		echoes += expect_echo("ECHO", "") == one;
		counts += expect_echo("COUNT", "") == one;
	}
	CHECK_EQ(echoes, 10);
	CHECK_EQ(counts, 10);
}

TEST(calls_avoid_a_server_that_owes_a_reply)
{
	pid_t one = add_server(), other = add_server(), idle;
	int held;

	await_both(one, other);
	held = acall("HOLD", "");
	idle = expect_echo("ECHO", "");
	for (int i = 0; i < 4; i++)
		CHECK_EQ(expect_echo("ECHO", ""), idle);
	release();
	expect_reply(held, "");
	CHECK(tpurcode != idle);
}

TEST(clients_follow_what_is_advertised_and_withdrawn)
{
	pid_t one = add_server(), other = add_server(), offering;

	await_both(one, other);
	TP_FAILS(call("NEW", "", 0), TPENOENT);
	offering = expect_echo("OFFER", "NEW");
	for (int i = 0; i < 4; i++)
		CHECK_EQ(expect_echo("NEW", ""), offering);

	offering = one + other - expect_echo("WITHDRAW", "COUNT");
	for (int i = 0; i < 4; i++)
		CHECK_EQ(expect_echo("COUNT", ""), offering);
}

TEST(a_service_calls_another_server)
{
	pid_t far = add_server();
	const char *near = fresh_endpoint();

	expect_echo("OFFER", "FAR");
	TP_OK(tpterm());
	start_server(near);
	setenv("KXS_ATMI_SERVERS", near, 1);
	CHECK_EQ(expect_echo("RELAY", "passed on"), far);
}

static int add_busy_fd(void)
{
	board->started++;
	return tpext_addpollerfd(busy_fd(), EPOLLIN, NULL, ignore_fd) ?: tpext_delb4pollcb();
}

static void keep_the_loop_busy(void)
{
	TP_OK(tpext_addb4pollcb(add_busy_fd));
}

TEST(a_busy_fd_starves_no_service)
{
	server_extra = keep_the_loop_busy;
	add_server();
	for (int i = 0; i < 10; i++)
		expect_echo("ECHO", "served");
}

static int give_the_count(int fd, uint32_t events, void *context)
{
	return board->runs;
}

static int watch_the_count(void)
{
	board->started++;
	return tpext_addpollerfd(busy_fd(), EPOLLIN, NULL, give_the_count) ?: tpext_delb4pollcb();
}

static void end_with_the_count(void)
{
	TP_OK(tpext_addb4pollcb(watch_the_count));
}

TEST(a_queue_of_calls_starves_no_fd)
{
	pid_t server;

	server_extra = end_with_the_count;
	server = add_server();
	acall("HOLD", "");
	for (int i = 0; i < 50; i++)
		acall("COUNT", "");
	sleep_ms(QUIET);
	release();
	CHECK_EQ(exit_status(server), 1);
}

static void *call_many_times(void *name)
{
	for (int i = 0; i < 25; i++) {
		const char *text = text_of("%s %d", (char *)name, i);
		int cd = acall("COUNT", text);

		expect_echo("COUNT", name);
		expect_reply(cd, text);
	}
	/* Its descriptors and connections end with the thread. */
	acall("ECHO", "");
	return NULL;
}

TEST(threads_get_their_own_replies_and_leave_nothing)
{
	pthread_t threads[6];
	int lowest_free;

	add_server();
	add_server();
	lowest_free = dup(0);
	close(lowest_free);
	for (int i = 0; i < 6; i++)
		CHECK(!pthread_create(&threads[i], NULL, call_many_times, text_of("thread %d", i)));
	for (int i = 0; i < 6; i++)
		CHECK(!pthread_join(threads[i], NULL));
	CHECK_EQ(board->runs, 6 * 50);
	CHECK_EQ(dup(0), lowest_free);
}

static void call_as_a_child(const char *text)
{
	TP_FAILS(get_reply(0, TPGETANY), TPEBADDESC);
	expect_echo("ECHO", text);
	TP_OK(tpterm());
}

TEST(a_forked_child_calls_without_disturbing_its_parent)
{
	int cd;

	add_server();
	cd = acall("ECHO", "parent");
	await_exit(spawn(call_as_a_child, "child"));
	expect_reply(cd, "parent");
}

TEST_HARNESS_MAIN
