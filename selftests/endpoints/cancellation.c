// SPDX-License-Identifier: MIT
/* pthread_cancel() does not act inside the calls that change endpoints or read options. */
#include "kxs_test.h"

struct job {
	void *pull, *push;
	const char *endpoint;
	int first, second, dialled, shut, fd, events;
};

/* The checks come afterwards, as they may be cancellation points themselves. */
static void *work_while_cancelled(void *argument)
{
	struct job *job = argument;
	int value;

	pthread_cancel(pthread_self());
	job->first = xs_bind(job->pull, job->endpoint);
	job->shut = xs_shutdown(job->pull, job->first);
	job->second = xs_bind(job->pull, job->endpoint);
	job->dialled = xs_connect(job->push, job->endpoint);
	job->fd = xs_getsockopt(job->pull, XS_FD, &value, &(size_t){ sizeof(value) });
	job->events = xs_getsockopt(job->pull, XS_EVENTS, &value, &(size_t){ sizeof(value) });
	pthread_testcancel();
	return NULL;
}

TEST_F(remote, a_cancelled_thread_finishes_its_calls)
{
	struct job job = {
		.pull = open_socket(XS_PULL), .push = open_socket(XS_PUSH),
		.endpoint = fresh_endpoint(), .shut = -1, .fd = -1, .events = -1,
	};
	void *result;

	CHECK(!pthread_join(start_thread(work_while_cancelled, &job), &result));
	CHECK(result == PTHREAD_CANCELED);
	CHECK(job.first == 1 && job.second == 1 && job.dialled == 1);
	CHECK(!job.shut && !job.fd && !job.events);
	put(job.push, "hello");
	expect(job.pull, "hello");
}

TEST_HARNESS_MAIN
