// SPDX-License-Identifier: MIT
/* tpinit(), tokens and a thread's timeouts. */
#include "kxs_test.h"
#include "support/server.h"

/* As long as a token, and a password with no NUL, can be. */
#define TOKEN "sesame-0123456789-0123456789-012"

static void require_token(void)
{
	set_text(kxs_atmi_socket(), KXS_REQUIRE_TOKEN, TOKEN);
}

static void add_guarded_server(void)
{
	server_extra = require_token;
	add_server();
}

static void expect_refusal(const char *words)
{
	TP_FAILS(call("ECHO", "", 0), TPENOENT);
	expect_words(words);
	CHECK(!strstr(tpstrerror(tperrno), "sesame"));
	TP_OK(tpterm());
}

TEST(numbers_and_layouts_are_those_of_endurox)
{
	CHECK_EQ(offsetof(TPINIT, passwd), 64);
	CHECK_EQ(offsetof(TPINIT, flags), 128);
	CHECK_EQ(TPINITNEED(0), 128 + 3 * sizeof(long));
	CHECK_EQ(TPBLK_NEXT, 2);
	CHECK_EQ(TPBLK_ALL, 4);
}

TEST(tpinit_reads_the_settings_once)
{
	TP_FAILS(tpinit(NULL), TPENOENT);
	expect_words("KXS_ATMI_SERVERS");
	add_server();
	TP_OK(tpinit(NULL));
	unsetenv("KXS_ATMI_SERVERS");
	TP_OK(tpinit(NULL));
	expect_echo("ECHO", "");
}

TEST(the_environment_gives_a_token)
{
	add_guarded_server();
	expect_refusal("set KXS_ATMI_TOKEN");
	setenv("KXS_ATMI_TOKEN", "sesame", 1);
	expect_refusal("KXS_ATMI_TOKEN is not this server's token");
	setenv("KXS_ATMI_TOKEN", TOKEN "x", 1);
	TP_FAILS(call("ECHO", "", 0), TPESYSTEM);
	expect_words("KXS_ATMI_TOKEN has 33 bytes; a token has at most 32");
	setenv("KXS_ATMI_TOKEN", TOKEN, 1);
	TP_OK(tpinit(&(struct tpinfo_t){}));
	expect_echo("ECHO", "");
}

TEST(tpinits_password_overrides_the_environment)
{
	TPINIT *info = (TPINIT *)tpalloc("TPINIT", NULL, TPINITNEED(0));

	add_guarded_server();
	setenv("KXS_ATMI_TOKEN", TOKEN, 1);
	strcpy(info->passwd, "sesame");
	TP_OK(tpinit(info));
	expect_refusal("passwd is not this server's token");

	setenv("KXS_ATMI_TOKEN", "other", 1);
	memcpy(info->passwd, TOKEN, sizeof(info->passwd));
	strcpy(info->grpname, "group");
	TP_OK(tpinit(info));
	TP_OK(tpinit(info));
	info->passwd[0] = 'S';
	TP_FAILS(tpinit(info), TPEPROTO);
	expect_echo("ECHO", "");
	TP_FAILS(tpacall("ECHO", (char *)info, sizeof(*info), 0), TPEINVAL);
}

TEST(tcp_serves_a_client_with_a_token_but_cannot_carry_it)
{
	use_transport("tcp");
	setenv("KXS_ATMI_TOKEN", TOKEN, 1);
	add_guarded_server();
	expect_refusal("only rdma:// carries the token");
	server_extra = NULL;
	add_server();
	expect_echo("ECHO", "");
}

TEST(the_next_calls_timeout_comes_before_the_threads_and_that_before_ndrx_tout)
{
	CHECK_EQ(tpgblktime(0), 60);
	set_timeout(7);
	CHECK_EQ(tpgblktime(0), 7);
	CHECK_EQ(tpgblktime(TPBLK_ALL), 0);
	TP_OK(tpsblktime(8, TPBLK_ALL));
	TP_OK(tpsblktime(9, TPBLK_NEXT));
	CHECK_EQ(tpgblktime(TPBLK_ALL), 8);
	CHECK_EQ(tpgblktime(TPBLK_NEXT), 9);
	CHECK_EQ(tpgblktime(0), 9);
	TP_FAILS(tpacall("", NULL, 0, 0), TPEINVAL);
	CHECK_EQ(tpgblktime(0), 8);
	TP_OK(tpsblktime(0, TPBLK_ALL));
	CHECK_EQ(tpgblktime(0), 7);

	TP_FAILS(tpsblktime(-1, TPBLK_ALL), TPEINVAL);
	TP_FAILS(tpsblktime(1, 1), TPEINVAL);
	TP_FAILS(tpgblktime(TPBLK_ALL | TPBLK_NEXT), TPEINVAL);
}

static void *expect_no_timeout(void *unused)
{
	CHECK_EQ(tpgblktime(TPBLK_ALL), 0);
	return NULL;
}

TEST(tpsblktime_ends_this_threads_waits)
{
	int cd;

	add_server();
	expect_echo("ECHO", "");
	TP_OK(tpsblktime(1, TPBLK_NEXT));
	CHECK_RANGE(TIMED(TP_FAILS(call("HOLD", "", 0), TPETIME)), 1000, 1000 + PATIENCE);
	expect_words("within 1 s (tpsblktime)");
	CHECK_EQ(tpgblktime(0), 60);

	TP_OK(tpsblktime(1, TPBLK_ALL));
	await_thread(start_thread(expect_no_timeout, NULL));
	cd = acall("ECHO", "");
	CHECK_RANGE(TIMED(TP_FAILS(get_reply(cd, 0), TPETIME)), 1000, 1000 + PATIENCE);
}

TEST_HARNESS_MAIN
