// SPDX-License-Identifier: MIT
/* Keys from the environment. */
#include "keys.h"
#include "kxs_test.h"
#include "support/server.h"

static void use_secret(const char *secret)
{
	const char *path = text_of("/tmp/atmi-key-%d", fresh_port());
	FILE *file = fopen(path, "w");

	CHECK(file && fprintf(file, "%s\r\n", secret) > 0 && !fclose(file));
	setenv("KXS_ATMI_SECRET_KEY_FILE", path, 1);
}

static void expect_failure(int error, const char *words)
{
	TP_FAILS(call("ECHO", "", 0), error);
	expect_words(words);
	CHECK(!strstr(tpstrerror(tperrno), text_of("%.10s", CLIENT_SECRET)));
	TP_OK(tpterm());
}

static void tell_key(TPSVCINFO *info)
{
	char text[KXS_KEY_TEXT_SIZE];
	uint8_t key[KXS_KEY_BYTES];

	CHECK_EQ(kxs_last_key(kxs_atmi_socket(), key), 0);
	kxs_key_text(key, text, sizeof(text));
	tpreturn(TPSUCCESS, 0, string_of(text), 0, 0);
}

static void offer_who(void)
{
	TP_OK(tpadvertise("WHO", tell_key));
}

TEST(a_server_admits_its_keys_and_a_service_knows_its_caller)
{
	use_secret(SERVER_SECRET);
	setenv("KXS_ATMI_ALLOW_KEYS", SERVER_PUBLIC ", " CLIENT_PUBLIC, 1);
	server_extra = offer_who;
	add_server();

	unsetenv("KXS_ATMI_SECRET_KEY_FILE");
	expect_failure(TPENOENT, "set KXS_ATMI_SECRET_KEY_FILE at both ends");
	use_secret(OTHER_SECRET);
	setenv("KXS_ATMI_SERVER_KEYS", OTHER_PUBLIC, 1);
	expect_failure(TPENOENT, "check KXS_ATMI_SERVER_KEYS");
	setenv("KXS_ATMI_SERVER_KEYS", SERVER_PUBLIC, 1);
	expect_failure(TPENOENT, "KXS_ATMI_ALLOW_KEYS");
	use_secret(CLIENT_SECRET);
	TP_OK(call("WHO", "", 0));
	check_text(last_reply, CLIENT_PUBLIC);
}

TEST(each_server_may_have_its_own_key)
{
	pid_t first, second;

	use_secret(SERVER_SECRET);
	first = add_server();
	use_secret(OTHER_SECRET);
	second = add_server();
	use_secret(CLIENT_SECRET);
	setenv("KXS_ATMI_SERVER_KEYS", SERVER_PUBLIC "," OTHER_PUBLIC, 1);
	EVENTUALLY(expect_echo("ECHO", "") == first);
	EVENTUALLY(expect_echo("ECHO", "") == second);
}

TEST(a_clients_bad_setting_is_named_and_never_ignored)
{
	add_endpoint(fresh_endpoint());
	use_secret(CLIENT_SECRET);
	expect_failure(TPESYSTEM, "needs both");
	setenv("KXS_ATMI_SERVER_KEYS", "", 1);
	expect_failure(TPESYSTEM, "KXS_ATMI_SERVER_KEYS, key 1: The key is empty");
	setenv("KXS_ATMI_SERVER_KEYS", SERVER_PUBLIC "," OTHER_PUBLIC, 1);
	expect_failure(TPESYSTEM, "has 2 keys");
	setenv("KXS_ATMI_SERVER_KEYS", SERVER_PUBLIC, 1);
	setenv("KXS_ATMI_SERVERS", "tcp://127.0.0.1:1", 1);
	expect_failure(TPESYSTEM, "in the clear");
	use_secret(CLIENT_SECRET "0");
	expect_failure(TPESYSTEM, "KXS_ATMI_SECRET_KEY_FILE: The key is too long");
	setenv("KXS_ATMI_SECRET_KEY_FILE", CLIENT_SECRET, 1);
	expect_failure(TPESYSTEM, "names no file");
}

static int ignore_the_failure(int argc, char **argv)
{
	CHECK(!kxs_atmi_socket());
	expect_words("KXS_ATMI_ALLOW_KEYS");
	return 0;
}

TEST(a_server_with_a_bad_setting_does_not_start)
{
	setenv("KXS_ATMI_BIND", fresh_endpoint(), 1);
	setenv("KXS_ATMI_ALLOW_KEYS", CLIENT_PUBLIC, 1);
	CHECK_EQ(ndrx_main_integra(0, NULL, ignore_the_failure, NULL, 0), -1);
	use_secret(SERVER_SECRET);
	setenv("KXS_ATMI_ALLOW_KEYS", "", 1);
	CHECK_EQ(ndrx_main_integra(0, NULL, ignore_the_failure, NULL, 0), -1);
}

TEST_HARNESS_MAIN
