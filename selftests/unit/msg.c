// SPDX-License-Identifier: MIT
/* xs_msg_t, which needs no module. */
#include <kselftest_harness.h>
#include <pthread.h>
#include <sanitizer/lsan_interface.h>

#include <xs/xs.h>

#include "lib/core/msg.h"

static void count_release(void *data, void *released)
{
	free(data);
	__atomic_add_fetch((int *)released, 1, __ATOMIC_RELAXED);
}

TEST(a_closed_message_is_refused)
{
	xs_msg_t closed, open;
	size_t len = sizeof(int);
	int more;

	ASSERT_EQ(xs_msg_init_size(&open, 100), 0);
	ASSERT_EQ(xs_msg_init_size(&closed, 100), 0);
	ASSERT_EQ(xs_msg_close(&closed), 0);

	EXPECT_EQ(xs_msg_close(&closed), -1);
	EXPECT_EQ(errno, EFAULT);
	EXPECT_EQ(xs_msg_copy(&open, &closed), -1);
	EXPECT_EQ(xs_msg_move(&closed, &open), -1);
	EXPECT_EQ(xs_getmsgopt(&closed, XS_MORE, &more, &len), -1);
	EXPECT_EQ(xs_msg_data(&closed), NULL);
	EXPECT_EQ(xs_msg_size(NULL), 0U);
	EXPECT_EQ(xs_msg_init(NULL), -1);
	EXPECT_EQ(xs_msg_size(&open), 100U);
	EXPECT_EQ(xs_msg_close(&open), 0);
}

TEST(an_impossible_size_is_enomem)
{
	xs_msg_t msg;

	EXPECT_EQ(xs_msg_init_size(&msg, SIZE_MAX), -1);
	EXPECT_EQ(errno, ENOMEM);
}

TEST(a_message_may_lie_in_the_data_it_releases)
{
	xs_msg_t *msg = malloc(sizeof(*msg));
	int released = 0;

	ASSERT_EQ(xs_msg_init_data(msg, msg, sizeof(*msg), count_release, &released), 0);
	EXPECT_EQ(xs_msg_close(msg), 0);
	EXPECT_EQ(released, 1);
}

static void *close_copy(void *copy)
{
	xs_msg_close(copy);
	return NULL;
}

TEST(copies_closed_in_two_threads_release_once)
{
	int released = 0;

	for (int round = 1; round <= 100; round++) {
		xs_msg_t msg, copy;
		pthread_t thread;

		xs_msg_init_data(&msg, malloc(8), 8, count_release, &released);
		xs_msg_init(&copy);
		xs_msg_copy(&copy, &msg);
		ASSERT_EQ(pthread_create(&thread, NULL, close_copy, &copy), 0);
		xs_msg_close(&msg);
		pthread_join(thread, NULL);
		ASSERT_EQ(released, round);
	}
}

/* A message, at an odd address, beside what it should hold: @size bytes of @fill. */
struct modelled {
	char fill;
	xs_msg_t msg;
	size_t size;
};

static void change_randomly(struct modelled *to, struct modelled *from, int *borrowed,
			    int *released)
{
	size_t size = rand() % 200;

	switch (rand() % 4) {
	case 0:
		xs_msg_copy(&to->msg, &from->msg);
		to->fill = from->fill;
		to->size = from->size;
		return;
	case 1:
		xs_msg_move(&to->msg, &from->msg);
		size = from->size;
		from->size = 0;
		to->fill = from->fill;
		to->size = size;
		return;
	case 2:
		xs_msg_close(&to->msg);
		xs_msg_init_data(&to->msg, malloc(size), size, count_release, released);
		++*borrowed;
		break;
	default:
		kxs_msg_renew(kxs_msg_get(&to->msg), size);	/* as a receive does */
	}
	to->fill = rand();
	to->size = size;
	memset(xs_msg_data(&to->msg), to->fill, size);
}

TEST(random_use_keeps_each_content_and_leaks_nothing)
{
	enum { COUNT = 5 };
	struct modelled all[COUNT] = {};
	int borrowed = 0, released = 0;

	srand(1);
	for (int i = 0; i < COUNT; i++)
		xs_msg_init(&all[i].msg);
	for (int step = 0; step < 5000; step++) {
		change_randomly(&all[rand() % COUNT], &all[rand() % COUNT], &borrowed, &released);
		for (struct modelled *one = all; one < all + COUNT; one++) {
			const char *data = xs_msg_data(&one->msg);

			ASSERT_EQ(xs_msg_size(&one->msg), one->size);
			for (size_t at = 0; at < one->size; at++)
				ASSERT_EQ(data[at], one->fill);
		}
	}
	for (int i = 0; i < COUNT; i++)
		EXPECT_EQ(xs_msg_close(&all[i].msg), 0);
	EXPECT_EQ(released, borrowed);
	EXPECT_EQ(__lsan_do_recoverable_leak_check(), 0);
}

TEST_HARNESS_MAIN
