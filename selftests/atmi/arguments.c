// SPDX-License-Identifier: MIT
/* Typed buffers, and what calls refuse before they send anything. */
#include <limits.h>

#include "kxs_test.h"
#include "support/server.h"

#define NAME_OF_30 "abcdefghijklmnopqrstuvwxyz0123"

TEST(buffers_keep_their_type_size_and_bytes)
{
	static char names[][8] = { "STRING", "CARRAY", "JSON" };
	char type[8], subtype[16] = "x";

	for (int i = 0; i < 3; i++) {
		char *buffer = tpalloc(names[i], NULL, 10);

		check_text(buffer, "");
		CHECK_EQ(tptypes(buffer, NULL, NULL), 512);
		buffer = tprealloc(strcpy(buffer, "123456789"), MIB);
		check_text(buffer, "123456789");
		CHECK_EQ(tptypes(buffer, type, subtype), MIB);
		check_text(type, names[i]);
		check_text(subtype, "");
		tpfree(buffer);
		TP_FAILS(tptypes(buffer, NULL, NULL), TPEINVAL);
	}
	CHECK_EQ(tptypes(tpalloc("STRING", NULL, 0), NULL, NULL), 1024);
}

TEST(no_buffer_is_smaller_than_512_bytes)
{
	char *buffer = tpalloc("CARRAY", NULL, 513);

	CHECK_EQ(tptypes(buffer, NULL, NULL), 513);
	CHECK_EQ(tptypes(tprealloc(buffer, 1), NULL, NULL), 512);
}

TEST(x_octet_is_a_carray)
{
	char type[8];

	CHECK_EQ(tptypes(tpalloc(X_OCTET, NULL, 600), type, NULL), 600);
	check_text(type, "CARRAY");
}

TEST(tpalloc_refuses_bad_types_and_sizes)
{
	TP_NULL(tpalloc(NULL, NULL, 1), TPEINVAL);
	TP_NULL(tpalloc("STRING", NULL, -1), TPEINVAL);
	TP_NULL(tpalloc("UBF", NULL, 1), TPENOENT);
	TP_NULL(tpalloc("CARRAY", NULL, LONG_MAX), TPEOS);
}

TEST(a_failed_tprealloc_loses_nothing)
{
	char *buffer = string_of("kept");

	TP_NULL(tprealloc(buffer, LONG_MAX), TPEOS);
	TP_NULL(tprealloc(buffer, -1), TPEINVAL);
	CHECK_EQ(tptypes(buffer, NULL, NULL), 512);
	check_text(buffer, "kept");
}

TEST(other_pointers_are_refused_unread)
{
	char *stranger = (char *)16, *buffer = string_of("");
	long len;

	TP_NULL(tprealloc(stranger, 1), TPEINVAL);
	TP_NULL(tprealloc(NULL, 1), TPEINVAL);
	TP_FAILS(tpacall("ECHO", stranger, 1, 0), TPEINVAL);
	TP_FAILS(tpcall("ECHO", buffer, 0, &stranger, &len, 0), TPEINVAL);
	TP_OK(tpterm());
	tpfree(NULL);
	tpfree(buffer);
	CHECK_EQ(tperrno, 0);
	tpfree(buffer);
	CHECK_EQ(tperrno, TPEINVAL);
}

TEST(lengths_must_fit_the_buffer_and_the_limit)
{
	char *text = string_of("abc"), *bytes = tpalloc("CARRAY", NULL, 256 * MIB);

	memset(text, 'd', tptypes(text, NULL, NULL));
	TP_FAILS(tpacall("ECHO", text, 0, 0), TPEINVAL);
	TP_FAILS(tpacall("ECHO", bytes, -1, 0), TPEINVAL);
	TP_FAILS(tpacall("ECHO", bytes, 256 * MIB + 1, 0), TPEINVAL);
	TP_FAILS(tpacall("ECHO", bytes, 256 * MIB, 0), TPEINVAL);
	expect_words("the limit is");
}

TEST(calls_refuse_bad_names_flags_and_descriptors)
{
	char *reply = NULL;
	long len;

	TP_FAILS(call(NULL, "", 0), TPEINVAL);
	TP_FAILS(call("", "", 0), TPEINVAL);
	TP_FAILS(call(NAME_OF_30 "x", "", 0), TPEINVAL);
	TP_FAILS(call("ECHO", "", TPNOREPLY), TPEINVAL);
	TP_FAILS(call("ECHO", "", TPCONV), TPEINVAL);
	TP_FAILS(tpcall("ECHO", NULL, 0, NULL, &len, 0), TPEINVAL);
	TP_FAILS(tpcall("ECHO", NULL, 0, &reply, NULL, 0), TPEINVAL);
	TP_FAILS(tpgetrply(NULL, &reply, &len, 0), TPEINVAL);
	TP_FAILS(get_reply(1, 0), TPEBADDESC);
	TP_FAILS(get_reply(0, TPGETANY), TPEBADDESC);
	TP_FAILS(get_reply(0, TPGETANY | TPNOBLOCK), TPEBLOCK);
	TP_FAILS(tpcancel(1), TPEBADDESC);
}

static void one_service(TPSVCINFO *info)
{
}

static void other_service(TPSVCINFO *info)
{
}

static int fill_the_table(int argc, char **argv)
{
	TP_FAILS(tpadvertise("", one_service), TPEINVAL);
	TP_FAILS(tpadvertise(NAME_OF_30 "x", one_service), TPEINVAL);
	TP_FAILS(tpadvertise("A", NULL), TPEINVAL);
	TP_OK(tpadvertise(NAME_OF_30, one_service));
	TP_FAILS(tpadvertise(NAME_OF_30, other_service), TPEMATCH);
	for (int i = 1; i < 48; i++)
		TP_OK(tpadvertise(text_of("S%d", i), one_service));
	TP_OK(tpadvertise(NAME_OF_30, one_service));
	TP_FAILS(tpadvertise("A", one_service), TPELIMIT);
	TP_FAILS(tpunadvertise(""), TPEINVAL);
	TP_FAILS(tpunadvertise("A"), TPENOENT);
	TP_OK(tpunadvertise("S1"));
	TP_OK(tpadvertise("A", one_service));

	tpreturn(TPSUCCESS, 0, NULL, 0, 0);
	CHECK_EQ(tperrno, TPEPROTO);
	TP_NULL(kxs_atmi_socket(), TPEPROTO);
	return stop_loop();
}

TEST(tpadvertise_checks_names_duplicates_and_the_limit)
{
	TP_FAILS(tpadvertise("A", one_service), TPEPROTO);
	TP_FAILS(tpunadvertise("A"), TPEPROTO);
	CHECK_EQ(run_server(fill_the_table), 0);
}

TEST_HARNESS_MAIN
