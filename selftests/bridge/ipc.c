// SPDX-License-Identifier: MIT
/* The file behind an ipc:// endpoint; abstract names; picked paths. */
#include <stddef.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "kxs_test.h"
#include "support/raw.h"

#define ENDPOINT "ipc://socket"

FIXTURE(folder) {
	char *path;
};

FIXTURE_SETUP(folder)
{
	self->path = mkdtemp(text_of("/tmp/kxs-ipc-XXXXXX"));
	CHECK(self->path && !chdir(self->path));
}

FIXTURE_TEARDOWN(folder) {}

static void expect_served_by(void *pull)
{
	put(dial(XS_PUSH, ENDPOINT), "hello");
	expect(pull, "hello");
}

TEST_F(folder, a_stale_socket_is_replaced)
{
	close(raw_listen(ENDPOINT));
	expect_served_by(listen_at(XS_PULL, ENDPOINT));
}

TEST_F(folder, a_live_socket_is_neither_replaced_nor_disturbed)
{
	void *owner = listen_at(XS_PULL, ENDPOINT), *late = open_socket(XS_PULL);

	FAILS(xs_bind(late, ENDPOINT), EADDRINUSE);
	close_socket(late);
	expect_no_event(owner, KXS_EVENT_CONNECTED);
	expect_served_by(owner);
}

TEST_F(folder, no_other_file_is_deleted)
{
	void *pull = open_socket(XS_PULL);

	close(raw_listen(ENDPOINT));
	shell("echo 7 >file && mkdir folder && mkfifo fifo && ln -s socket link");
	FAILS(xs_bind(pull, "ipc://folder"), EADDRINUSE);
	FAILS(xs_bind(pull, "ipc://fifo"), EADDRINUSE);
	FAILS(xs_bind(pull, "ipc://link"), EADDRINUSE);
	FAILS(xs_bind(pull, "ipc://file"), EADDRINUSE);
	check_contains(xs_strerror(EADDRINUSE), "not a socket");
	FAILS(xs_bind(pull, "ipc://missing/socket"), ENOENT);
	close_socket(pull);
	CHECK_EQ(count_entries("."), 5);
	CHECK_EQ(read_number("file"), 7);
}

TEST_F(folder, closing_removes_the_file_from_any_directory)
{
	void *pull = listen_at(XS_PULL, ENDPOINT);

	CHECK_EQ(count_entries(self->path), 1);
	CHECK(!chdir("/"));
	close_socket(pull);
	CHECK_EQ(count_entries(self->path), 0);
}

TEST_F(folder, closing_spares_a_successors_file)
{
	void *first = listen_at(XS_PULL, ENDPOINT), *second;

	CHECK(!unlink("socket"));
	second = listen_at(XS_PULL, ENDPOINT);
	close_socket(first);
	expect_served_by(second);
}

TEST_F(folder, the_longest_path_works)
{
	const char *endpoint = text_of("ipc://%0107d", 0);
	void *pull = listen_at(XS_PULL, endpoint);

	put(dial(XS_PUSH, endpoint), "hello");
	expect(pull, "hello");
}

TEST_F(folder, an_abstract_name_is_no_file)
{
	const char *longest = text_of("ipc://@%0106d", getpid());
	void *pull = listen_at(XS_PULL, longest);

	CHECK_EQ(count_entries("."), 0);
	FAILS(xs_bind(pull, longest), EADDRINUSE);
	CHECK_EQ(xs_shutdown(pull, 1), 0);
	bind_to(pull, longest);
	CHECK(!chdir("/"));
	put(dial(XS_PUSH, longest), "hello");
	expect(pull, "hello");
	FAILS(xs_bind(pull, "ipc://@"), EINVAL);
}

TEST_F(folder, an_abstract_name_is_the_one_other_programs_use)
{
	const struct sockaddr_un address = { AF_UNIX, "\0kxs-service" };
	void *pull = listen_at(XS_PULL, "ipc://@kxs-service");
	int fd = socket(AF_UNIX, SOCK_STREAM, 0);

	CHECK(!connect(fd, (const struct sockaddr *)&address,
		       offsetof(struct sockaddr_un, sun_path) + strlen("@kxs-service")));
	raw_send(fd, BYTES("\3\0hi"));
	expect(pull, "hi");
}

TEST_F(folder, a_directory_before_the_name_makes_it_a_file)
{
	void *pull = listen_at(XS_PULL, "ipc://./@name");

	bind_to(pull, "ipc://./*");
	CHECK(!access("@name", F_OK) && !access("*", F_OK));
	put(dial(XS_PUSH, "ipc://./@name"), "hello");
	expect(pull, "hello");
	put(dial(XS_PUSH, "ipc://./*"), "again");
	expect(pull, "again");
}

static const char *pick_path(void *socket, const char *tmpdir)
{
	struct kxs_endpoint_info info;

	CHECK(tmpdir ? !setenv("TMPDIR", tmpdir, 1) : !unsetenv("TMPDIR"));
	info = endpoint_info(socket, bind_to(socket, "ipc://*"));
	return text_of("%s", info.text);
}

TEST_F(folder, a_picked_path_is_under_tmpdir_and_goes_with_its_socket)
{
	const char *inside = text_of("ipc://%s/kxs-", self->path);
	void *pull = open_socket(XS_PULL);

	check_contains(pick_path(pull, NULL), "ipc:///tmp/kxs-");
	check_contains(pick_path(pull, ""), "ipc:///tmp/kxs-");
	check_contains(pick_path(pull, self->path), inside);
	check_contains(pick_path(pull, "."), inside);
	CHECK_EQ(count_entries("."), 2);
	close_socket(pull);
	CHECK_EQ(count_entries("."), 0);
}

TEST_F(folder, a_path_that_cannot_be_picked_says_why)
{
	char *longest = text_of("%s/%0*d", self->path, 85 - (int)strlen(self->path), 0);
	void *pull = open_socket(XS_PULL);

	FAILS(xs_connect(pull, "ipc://*"), EINVAL);
	check_contains(xs_strerror(EINVAL), "Only a bind");
	setenv("TMPDIR", longest, 1);
	FAILS(xs_bind(pull, "ipc://*"), ENOENT);
	check_contains(xs_strerror(ENOENT), "TMPDIR");

	shell("mkdir %s %s0", longest, longest);
	CHECK_EQ(strlen(pick_path(pull, longest)), strlen("ipc://") + 107);
	setenv("TMPDIR", text_of("%s0", longest), 1);
	FAILS(xs_bind(pull, "ipc://*"), ENAMETOOLONG);
	check_contains(xs_strerror(ENAMETOOLONG), "TMPDIR");
}

TEST_HARNESS_MAIN
