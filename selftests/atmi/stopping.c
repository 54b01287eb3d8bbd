// SPDX-License-Identifier: MIT
/* What becomes of the calls that are queued when a server ends. */
#include <signal.h>

#include "kxs_test.h"
#include "support/server.h"

#define QUEUED 5
#define ERRORS "/tmp/atmi-stopping.err"

static void capture_errors(void)
{
	CHECK(freopen(ERRORS, "w", stderr));
	setbuf(stderr, NULL);
}

static void expect_error(const char *pattern)
{
	shell("grep -q '%s' " ERRORS " && rm " ERRORS, pattern);
}

static void send_noreply(char *service, char *text)
{
	TP_OK(tpacall(service, string_of(text), 0, TPNOREPLY));
}

/* Returns a server that is inside a service, and will stop once that is released. */
static pid_t add_stopping_server(void)
{
	pid_t server = add_server();

	send_noreply("HOLD", "");
	await_held(1);
	CHECK_EQ(kill(server, SIGTERM), 0);
	return server;
}

static void expect_turned_away(int cd)
{
	TP_FAILS(get_reply(cd, 0), TPENOENT);
	expect_words("did not run");
}

TEST_F(remote, queued_calls_are_turned_away_and_those_with_no_reply_run)
{
	pid_t server = add_stopping_server();
	int queued[QUEUED];

	for (int i = 0; i < QUEUED; i++) {
		queued[i] = acall("COUNT", "");
		send_noreply("COUNT", "");
	}
	release();
	CHECK_EQ(exit_status(server), 0);
	for (int i = 0; i < QUEUED; i++)
		expect_turned_away(queued[i]);
	CHECK_EQ(board->runs, QUEUED);
}

TEST_F(remote, calls_that_had_yet_to_leave_the_client_are_turned_away)
{
	pid_t server = add_stopping_server();
	int sent = 0;

	while (tpacall("COUNT", NULL, 0, TPNOBLOCK) > 0)
		sent++;
	CHECK(sent > QUEUED);
	release();
	while (sent--)
		TP_FAILS(get_reply(0, TPGETANY), TPENOENT);
	CHECK_EQ(exit_status(server), 0);
	CHECK_EQ(board->runs, 0);
}

static void release_on_signal(int number)
{
	release();
}

TEST(tpcall_moves_to_another_server)
{
	const char *spare = fresh_endpoint();
	pid_t successor;

	add_endpoint(spare);
	add_stopping_server();
	successor = start_server(spare);
	signal(SIGALRM, release_on_signal);
	ualarm(300000, 0);
	/* This client has yet to hear from the successor, so the call is queued at the first. */
	TP_OK(call("COUNT", "", TPSIGRSTRT));
	CHECK_EQ(tpurcode, successor);
	CHECK_EQ(board->runs, 1);
}

TEST(a_stopping_server_offers_nothing_and_refuses_newcomers)
{
	pid_t server = add_stopping_server();

	send_noreply("OFFER", "LATE");
	send_noreply("HOLD", "");
	release();
	await_held(2);
	EVENTUALLY(tpacall("ECHO", NULL, 0, 0) < 0);
	expect_words("does not offer it");
	TP_FAILS(call("LATE", "", 0), TPENOENT);
	TP_OK(tpterm());
	TP_FAILS(call("ECHO", "", 0), TPENOENT);
	expect_words("draining");
	release();
	CHECK_EQ(exit_status(server), 0);
}

TEST(after_tpexit_nothing_runs_and_the_loss_is_reported)
{
	pid_t server;
	int queued;

	server_extra = capture_errors;
	server = add_server();
	send_noreply("HOLD", "");
	send_noreply("EXIT", "");
	send_noreply("COUNT", "");
	send_noreply("COUNT", "");
	queued = acall("COUNT", "");
	release();
	CHECK_EQ(exit_status(server), 255);
	expect_turned_away(queued);
	CHECK_EQ(board->runs, 0);
	expect_error("did not run before the server stopped: 2$");
}

TEST(calls_with_no_reply_run_for_five_seconds_at_most)
{
	pid_t server;
	int queued;

	server_extra = capture_errors;
	server = add_stopping_server();
	send_noreply("HOLD", "");
	send_noreply("COUNT", "");
	queued = acall("COUNT", "");
	release();
	await_held(2);
	sleep_ms(5000);
	release();
	CHECK_EQ(exit_status(server), 0);
	expect_turned_away(queued);
	CHECK_EQ(board->runs, 0);
	expect_error("did not run before the server stopped: 1$");
}

TEST_HARNESS_MAIN
