// SPDX-License-Identifier: MIT
/* Each way that a call fails, and what its caller is told. */
#include <signal.h>

#include "kxs_test.h"
#include "support/server.h"

TEST(bad_settings_are_named)
{
	TP_FAILS(call("ECHO", "", 0), TPENOENT);
	expect_words("KXS_ATMI_SERVERS names no server");
	add_endpoint("pigeon://loft");
	TP_FAILS(call("ECHO", "", 0), TPESYSTEM);
	expect_words("KXS_ATMI_SERVERS: pigeon://loft");
	setenv("NDRX_TOUT", "1x", 1);
	TP_FAILS(call("ECHO", "", 0), TPESYSTEM);
	expect_words("NDRX_TOUT");
}

TEST_F(remote, an_unknown_service_is_enoent_with_each_servers_standing)
{
	const char *absent = fresh_endpoint();

	add_server();
	add_endpoint(absent);
	for (int i = 0; i < 2; i++) {
		CHECK_RANGE(TIMED(TP_FAILS(call("NOPE", "", 0), TPENOENT)), 0, PATIENCE);
		expect_words("no server offers NOPE");
		expect_words("does not offer it");
		expect_words(text_of("%s: nobody listens", absent));
	}
	expect_echo("ECHO", "");
}

TEST(an_unreachable_server_holds_up_no_call_to_another)
{
	add_endpoint(rdma_endpoint(DEAD_ADDRESS, 1));
	add_server();
	CHECK_RANGE(TIMED(expect_echo("ECHO", "")), 0, 2500);
	CHECK_RANGE(TIMED(TP_OK(tpterm())), 0, PATIENCE);
}

TEST(tpfail_brings_data_and_tpurcode_and_the_server_goes_on)
{
	add_server();
	TP_FAILS(call("FAIL", "why", 0), TPESVCFAIL);
	CHECK_EQ(tpurcode, -42);
	check_text(last_reply, "why");
	expect_echo("ECHO", "");
}

TEST(tpexit_fails_the_call_and_ends_the_server)
{
	pid_t server = add_server();

	TP_FAILS(call("EXIT", "bye", 0), TPESVCFAIL);
	check_text(last_reply, "bye");
	CHECK_EQ(exit_status(server), 255);
}

TEST(a_faulty_service_is_esvcerr_and_the_server_goes_on)
{
	add_server();
	TP_FAILS(call("FORGET", "", 0), TPESVCERR);
	expect_words("did not call tpreturn()");
	TP_FAILS(call("STRAY", "", 0), TPESVCERR);
	expect_words("not a buffer from tpalloc()");
	expect_echo("ECHO", "");
}

static void connect_with_a_timeout_of_one_second(void)
{
	set_timeout(1);
	add_server();
	EVENTUALLY(!call("ECHO", "", 0));
}

TEST(a_late_reply_is_not_taken_for_the_next_calls)
{
	connect_with_a_timeout_of_one_second();
	CHECK_RANGE(TIMED(TP_FAILS(call("HOLD", "late", 0), TPETIME)), 1000, 1000 + PATIENCE);
	release();
	expect_echo("ECHO", "in time");
	TP_FAILS(get_reply(0, TPGETANY | TPNOBLOCK), TPEBLOCK);
}

static void release_on_signal(int number)
{
	release();
}

TEST(a_descriptor_outlives_etime_and_tpnotime_waits_on)
{
	int cd;

	connect_with_a_timeout_of_one_second();
	cd = acall("HOLD", "at last");
	TP_FAILS(get_reply(cd, 0), TPETIME);
	signal(SIGALRM, release_on_signal);
	alarm(2);
	TP_OK(get_reply(cd, TPNOTIME | TPSIGRSTRT));
	check_text(last_reply, "at last");
}

static void ignore_signal(int number)
{
}

TEST(a_signal_is_tpgotsig_without_tpsigrstrt)
{
	int cd;

	add_server();
	cd = acall("HOLD", "text");
	signal(SIGALRM, ignore_signal);
	ualarm(20000, 20000);
	TP_FAILS(get_reply(cd, 0), TPGOTSIG);
	ualarm(0, 0);
	release();
	expect_reply(cd, "text");
}

TEST(a_cancelled_calls_reply_is_dropped)
{
	int waiting, answered;

	add_server();
	answered = acall("ECHO", "answered");
	expect_echo("ECHO", "");
	waiting = acall("HOLD", "waiting");
	TP_OK(tpcancel(answered));
	TP_OK(tpcancel(waiting));
	TP_FAILS(tpcancel(waiting), TPEBADDESC);
	TP_FAILS(get_reply(waiting, 0), TPEBADDESC);
	release();
	acall("ECHO", "mine");
	TP_OK(get_reply(0, TPGETANY));
	check_text(last_reply, "mine");
}

TEST_F(remote, a_death_is_esvcerr_at_once)
{
	set_timeout(1000);
	add_server();
	TP_FAILS(call("DIE", "", 0), TPESVCERR);
	expect_words("the server was lost");
	TP_FAILS(call("ECHO", "", 0), TPENOENT);
}

TEST(a_reply_sent_just_before_a_death_counts)
{
	int before, after;

	add_server();
	before = acall("HOLD", "before");
	acall("DIE", "");
	after = acall("ECHO", "");
	release();
	TP_FAILS(get_reply(after, 0), TPESVCERR);
	expect_reply(before, "before");
}

TEST_F(remote, sigterm_lets_the_running_service_answer)
{
	pid_t server = add_server();
	int running = acall("HOLD", "finished"), queued = acall("COUNT", "");

	await_held(1);
	CHECK_EQ(kill(server, SIGTERM), 0);
	release();
	CHECK_EQ(exit_status(server), 0);
	TP_FAILS(get_reply(queued, 0), TPENOENT);
	expect_reply(running, "finished");
	CHECK_EQ(board->runs, 0);
}

/* Without a look at the client's own sockets, which would take in the news. */
static void kill_and_await_absence(pid_t server, const char *endpoint)
{
	void *probe = dial(XS_XREQ, endpoint);

	await_event(probe, KXS_EVENT_CONNECTED);
	kill_child(server);
	await_event(probe, KXS_EVENT_DISCONNECTED);
	await_event(probe, KXS_EVENT_RETRYING);
	sleep_ms(QUIET);
	close_socket(probe);
}

TEST_F(remote, an_idle_client_outlives_a_restart)
{
	const char *endpoint = fresh_endpoint();
	pid_t server;

	add_endpoint(endpoint);
	TP_FAILS(call("ECHO", "", 0), TPENOENT);
	for (int run = 0; run < 3; run++) {
		server = start_server(endpoint);
		CHECK_EQ(expect_echo("ECHO", ""), server);
		kill_and_await_absence(server, endpoint);
	}
}

TEST(a_client_that_slept_through_many_events_recovers)
{
	pid_t server = add_server();
	const char *endpoint = getenv("KXS_ATMI_SERVERS");
	int cd = acall("HOLD", "");

	await_held(1);
	kill_child(server);
	sleep_ms(3500);
	server = start_server(endpoint);
	CHECK_EQ(expect_echo("ECHO", ""), server);
	TP_FAILS(get_reply(cd, TPNOBLOCK), TPESVCERR);
}

TEST(calls_go_on_with_the_surviving_server)
{
	pid_t doomed = add_server(), survivor;
	const char *endpoint = strdup(getenv("KXS_ATMI_SERVERS"));

	survivor = add_server();
	EVENTUALLY(expect_echo("ECHO", "") == doomed);
	kill_and_await_absence(doomed, endpoint);
	for (int i = 0; i < 4; i++)
		CHECK_EQ(expect_echo("ECHO", ""), survivor);
}

/* Stops at the first that would block, and gives the number sent. */
static int fill_the_queue(void)
{
	char *request = tpalloc("CARRAY", NULL, 64);
	int sent = 0;

	while (tpacall("COUNT", request, 64, TPNOBLOCK) > 0)
		sent++;
	CHECK_EQ(tperrno, TPEBLOCK);
	expect_words("its queue is full");
	return sent;
}

TEST(a_full_queue_is_eblock_or_a_wait)
{
	int sent;

	add_server();
	acall("HOLD", "");
	await_held(1);
	sent = fill_the_queue();
	release();
	expect_echo("COUNT", "");
	CHECK_EQ(board->runs, sent + 1);
}

TEST(calls_that_were_reported_failed_do_not_run_on_the_next_server)
{
	pid_t server = add_server();
	int sent;

	acall("HOLD", "");
	await_held(1);
	sent = fill_the_queue();
	sleep_ms(QUIET);
	sent += fill_the_queue();
	kill_child(server);
	for (int i = 0; i <= sent; i++)
		TP_FAILS(get_reply(0, TPGETANY), TPESVCERR);
	server = start_server(getenv("KXS_ATMI_SERVERS"));
	CHECK_EQ(expect_echo("ECHO", ""), server);
	CHECK_EQ(board->runs, 0);
}

static struct kxs_refusal refusal = { .data = "closed\033[2J today", .data_len = 16 };

static void refuse_everyone(void)
{
	CHECK(!xs_setsockopt(kxs_atmi_socket(), KXS_REFUSE, &refusal, sizeof(refusal)));
}

TEST(a_refusal_shows_the_servers_words_escaped)
{
	const uint32_t advice[] = { KXS_RETRY_NEVER, 60000, 0 };

	server_extra = refuse_everyone;
	for (int i = 0; i < 3; i++) {
		refusal.retry_ms = advice[i];
		unsetenv("KXS_ATMI_SERVERS");
		add_server();
		for (int attempt = 0; attempt < 2; attempt++) {
			TP_FAILS(call("ECHO", "", 0), TPENOENT);
			expect_words("closed");
			expect_words("[2J today");
			CHECK(!strchr(tpstrerror(tperrno), '\033'));
		}
		TP_OK(tpterm());
	}
}

TEST(waiting_beside_a_server_that_refused_for_good_takes_no_cpu)
{
	clock_t before;

	connect_with_a_timeout_of_one_second();
	TP_OK(tpterm());
	refusal.retry_ms = KXS_RETRY_NEVER;
	server_extra = refuse_everyone;
	add_server();
	EVENTUALLY(call("NOPE", "", 0) && tperrno == TPENOENT);
	before = clock();
	TP_FAILS(call("HOLD", "", 0), TPETIME);
	CHECK_RANGE(clock() - before, 0, CLOCKS_PER_SEC / 4);
}

TEST_HARNESS_MAIN
