// SPDX-License-Identifier: MIT
/* Callers whose structs are shorter or longer than today's. */
#include <sys/ioctl.h>

#include "kxs_test.h"

enum { ROOM = 2048, UNTOUCHED = 0xa5 };

static unsigned char record[ROOM] __attribute__((aligned(8)));

static void *fresh_record(void)
{
	return memset(record, UNTOUCHED, sizeof(record));
}

static void check_written(size_t size)
{
	CHECK_EQ(*(uint32_t *)record, size);
	for (size_t at = size; at < ROOM; at++)
		CHECK_EQ(record[at], UNTOUCHED);
}

TEST(the_first_releases_calls_write_only_its_sizes)
{
	void *pull = open_socket(XS_PULL);

	join(pull, open_socket(XS_PUSH));
	CHECK_EQ((kxs_get_socket)(pull, fresh_record()), 0);
	check_written(144);
	CHECK_EQ((kxs_get_endpoint)(pull, 1, fresh_record()), 0);
	check_written(616);
	CHECK_EQ((kxs_next_endpoint)(pull, 0, fresh_record()), 0);
	check_written(616);
	CHECK_EQ((kxs_next_peer)(pull, 0, fresh_record()), 0);
	check_written(KXS_PEER_INFO_SIZE_1);
	CHECK_EQ((kxs_next_event)(pull, fresh_record(), 0), 0);
	check_written(KXS_EVENT_SIZE_1);
}

TEST(a_later_callers_new_fields_are_zero)
{
	const size_t size = sizeof(struct kxs_event) + 32;
	void *pull = listen_at(XS_PULL, "inproc://sizes");

	CHECK_EQ(kxs_next_event_sized(pull, fresh_record(), size, 0), 0);
	CHECK_EQ(((struct kxs_event *)record)->type, KXS_EVENT_LISTENING);
	check_written(size);
	for (size_t at = sizeof(struct kxs_event); at < size; at++)
		CHECK_EQ(record[at], 0);
	FAILS(kxs_get_socket_sized(pull, fresh_record(), 8), EINVAL);
}

static int call_with_size(void *socket, unsigned long request, uint32_t size, uint32_t flags)
{
	uint32_t *words = memset(fresh_record(), 0, size);

	words[0] = size;
	words[1] = flags;
	return ioctl(xs_fd(socket), request, record);
}

TEST(the_module_takes_any_size_from_the_first_up)
{
	void *pair = open_socket(XS_PAIR);

	for (uint32_t size = 144; size <= 200; size += 4) {
		CHECK_EQ(call_with_size(pair, KXS_IOC_SOCKET_INFO, size, KXS_INFO_SELF), 0);
		check_written(size);
	}
	FAILS(call_with_size(pair, KXS_IOC_SOCKET_INFO, 140, KXS_INFO_SELF), EINVAL);
	FAILS(call_with_size(pair, KXS_IOC_SEND, 32, KXS_IO_DONTWAIT), EAGAIN);
	FAILS(call_with_size(pair, KXS_IOC_RECV, 32, KXS_IO_DONTWAIT), EAGAIN);
	FAILS(call_with_size(pair, KXS_IOC_WAIT, 16, 0), EAGAIN);
}

TEST(a_missing_feature_is_named)
{
	const uint32_t all = KXS_FEATURE_IN_DOUBT | KXS_FEATURE_DEADLINE | KXS_FEATURE_PIPE_REPORT;

	CHECK_EQ(kxs_require(test_context(), all), 0);
	FAILS(kxs_require(test_context(), 1U << 30), ENOTSUP);
	check_contains(xs_strerror(errno), "upgrade");
}

TEST(a_bad_subscription_on_xsub_is_explained)
{
	FAILS(xs_send(open_socket(XS_XSUB), "\1AAPL", 5, 0), EINVAL);
	check_contains(xs_strerror(errno), "XSUB sends only subscriptions");
}

TEST_HARNESS_MAIN
