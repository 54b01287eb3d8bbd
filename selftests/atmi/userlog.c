// SPDX-License-Identifier: MIT
/* Where userlog() writes, and what. */
#include <userlog.h>

#include "kxs_test.h"
#include "support/loop.h"

static char *folder;

static void make_folder(void)
{
	folder = mkdtemp(text_of("/tmp/userlog-XXXXXX"));
	CHECK(folder);
}

/* @files hold one line with the usual prefix, and then @text. */
static void expect_line(const char *files, const char *text)
{
	shell("test $(cat %s/%s | grep -cE '^%05d:20[0-9]{6}:[0-9]{8}:userlog {5}:%s$') = 1",
	      folder, files, getpid(), text);
}

TEST(lines_are_appended_to_the_days_file)
{
	make_folder();
	setenv("NDRX_ULOG", folder, 1);
	TP_FAILS(tpcancel(1), TPEBADDESC);
	errno = ENOENT;
	CHECK_EQ(userlog("number %d: %m", 7), 0);
	CHECK_EQ(errno, ENOENT);
	CHECK_EQ(tperrno, TPEBADDESC);
	CHECK_EQ(userlog_const("100%s"), 0);
	CHECK_EQ(userlog("%020000d", 1), 0);
	FAILS(userlog(NULL), EINVAL);
	FAILS(userlog_const(NULL), EINVAL);
	expect_line("ULOG.20??????", "number 7: No such file or directory");
	expect_line("ULOG.20??????", "100%s");
	shell("test $(cat %s/ULOG.* | wc -L) -gt 20000 && rm -r %s", folder, folder);
}

TEST(without_a_file_lines_go_to_standard_error)
{
	int saved = dup(STDERR_FILENO), results;
	FILE *file;

	make_folder();
	file = fopen(text_of("%s/err", folder), "a");
	CHECK(file && dup2(fileno(file), STDERR_FILENO) >= 0);
	results = userlog("unset");
	setenv("NDRX_ULOG", text_of("%s/absent", folder), 1);
	results |= userlog("kept");
	dup2(saved, STDERR_FILENO);
	CHECK_EQ(results, 0);
	expect_line("err", "unset");
	expect_line("err", "kept");
	shell("grep -q 'NDRX_ULOG: .*/absent/ULOG.*No such file' %s/err", folder);
	shell("rm -r %s", folder);
}

TEST_HARNESS_MAIN
