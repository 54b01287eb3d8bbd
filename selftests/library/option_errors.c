// SPDX-License-Identifier: MIT
/* An option that is turned down says why, and what would do. */
#include <limits.h>
#include <sys/socket.h>

#include "kxs_test.h"

static void expect_invalid(void *socket, int option, const void *value, size_t len,
			   const char *words)
{
	FAILS(xs_setsockopt(socket, option, value, len), EINVAL);
	check_contains(xs_strerror(EINVAL), words);
}

TEST(tokens_and_identities)
{
	static const char uuid[] = "123e4567-e89b-12d3-a456-426614174000", zeros[8192];
	void *req = open_socket(XS_REQ);

	expect_invalid(req, KXS_TOKEN, uuid, strlen(uuid), "at most 32 bytes");
	expect_invalid(req, KXS_REQUIRE_TOKEN, zeros, sizeof(zeros), "at most 32 bytes");
	expect_invalid(req, XS_IDENTITY, "", 0, "empty");
	expect_invalid(req, XS_IDENTITY, zeros, 256, "at most 255 bytes");
	expect_invalid(req, XS_IDENTITY, zeros, 255, "zero byte");
}

TEST(subscriptions)
{
	void *sub = open_socket(XS_SUB), *xsub = open_socket(XS_XSUB), *pub = open_socket(XS_PUB);

	expect_invalid(pub, XS_UNSUBSCRIBE, "a", 1, "use XS_SUB");
	set_int(sub, XS_FILTER, 77);
	expect_invalid(sub, XS_SUBSCRIBE, "a", 1, "XS_FILTER");

	/* The remedy works. */
	expect_invalid(xsub, XS_SUBSCRIBE, "a", 1, "send the bytes 0 1 0 1 and the topic");
	join(pub, xsub);
	put(xsub, "%00%01%00%01a");
	await_event(pub, KXS_EVENT_SUBSCRIBED);
	put(xsub, "%00%02%00%01a");
	await_event(pub, KXS_EVENT_UNSUBSCRIBED);
}

TEST(refusals_and_ranges)
{
	struct kxs_range ranges[KXS_RANGES_MAX + 1] = {
		{ .addr.family = AF_INET, .prefix_len = 33 },
	};
	struct kxs_refusal refusal = { .data_len = KXS_REFUSAL_MAX + 1 };
	void *rep = open_socket(XS_REP);

	expect_invalid(rep, KXS_REFUSE, "full", 4, "struct kxs_refusal");
	expect_invalid(rep, KXS_REFUSE, &refusal, sizeof(refusal), "at most 128 bytes");
	refusal = (struct kxs_refusal){ .reserved = 1 };
	expect_invalid(rep, KXS_REFUSE, &refusal, sizeof(refusal), "reserved");
	expect_invalid(rep, KXS_ALLOW, "10.0.0.0/8", 10, "kxs_allow()");
	expect_invalid(rep, KXS_ALLOW, ranges, sizeof(ranges), "at most 64");
	expect_invalid(rep, KXS_ALLOW, ranges, sizeof(*ranges), "prefix_len");
}

TEST(numbers_and_other_names)
{
	void *push = open_socket(XS_PUSH);
	int value = 256;

	expect_invalid(push, KXS_TOS, &value, sizeof(value), "KXS_TOS must be from 0 to 255");
	expect_invalid(push, XS_SNDHWM, &(uint64_t){ 1 }, 8, "XS_SNDHWM is an int");
	expect_invalid(push, XS_MAXMSGSIZE, &value, sizeof(value), "uint64_t");
	expect_invalid(push, XS_TYPE, &value, sizeof(value), "cannot be set");
	expect_invalid(push, 999, &value, sizeof(value), "Unknown option");

	FAILS(xs_getsockopt(push, XS_RCVMORE, &value, &(size_t){ 1 }), EINVAL);
	check_contains(xs_strerror(EINVAL), "sizeof(int)");
	FAILS(xs_getsockopt(push, KXS_TOKEN, &value, &(size_t){ sizeof(value) }), EINVAL);
	check_contains(xs_strerror(EINVAL), "cannot be read");
}

/* This one is for the first release's module too. */
TEST(zero_copy_takes_effect_or_is_refused)
{
	void *push = open_socket(XS_PUSH);
	size_t len = sizeof(int);
	int value = 2;

	if (kxs_require(test_context(), KXS_FEATURE_ZERO_COPY)) {
		FAILS(xs_setsockopt(push, KXS_ZERO_COPY, &(int){ 1 }, len), ENOTSUP);
		check_contains(xs_strerror(ENOTSUP), "upgrade");
		FAILS(xs_getsockopt(push, KXS_ZERO_COPY, &value, &len), ENOTSUP);
		return;
	}
	expect_invalid(push, KXS_ZERO_COPY, &value, len, "KXS_ZERO_COPY must be 0 or 1");
	set_int(push, KXS_ZERO_COPY, 1);
	CHECK_EQ(xs_getsockopt(push, KXS_ZERO_COPY, &value, &len), 0);
	CHECK_EQ(value, 1);
}

/* The module has the rules and the library the words, so a new option must be added to both. */
TEST(every_int_option_of_the_module_has_words)
{
	void *surveyor = open_socket(XS_SURVEYOR);
	int count = 0;

	for (int option = 0; option < KXS_OPT_EVENTFD; option++) {
		size_t len = sizeof(uint64_t);
		int value[2];

		if (xs_getsockopt(surveyor, option, value, &len) || len != sizeof(int) ||
		    xs_setsockopt(surveyor, option, value, len))
			continue;
		count++;
		expect_invalid(surveyor, option, value, sizeof(value), "is an int");
		if (xs_setsockopt(surveyor, option, &(int){ INT_MIN }, sizeof(int)))
			check_contains(xs_strerror(EINVAL), "Out of range");
	}
	CHECK_RANGE(count, 32, 100);
}

TEST_HARNESS_MAIN
