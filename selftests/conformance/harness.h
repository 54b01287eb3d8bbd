/* SPDX-License-Identifier: MIT */
/* Runner and vocabulary of the Crossroads I/O conformance suite. Include it first. */
#ifndef HARNESS_H
#define HARNESS_H

#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <arpa/inet.h>
#include <dirent.h>
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
#include <xs/xs.h>

struct test {
	const char *name;
	void (*run)(void);
};

#define CASE(fn)	{ #fn, fn }
#define COUNT(a)	((int)(sizeof(a) / sizeof(*(a))))

#define PATIENCE	(5000 * slow)	/* ms allowed for what must happen */
#define SETTLE		(100 * slow)	/* ms spent watching for what must not */
#define CASE_SECONDS	(40 * slow)
#define CASE_PORTS	24
#define BULK		16384		/* size of the messages that fill a queue */
#define BULK_MAX	3000		/* more of them than small marks and any buffers hold */

static const char *transport, *host;
static int slow, next_port, last_port;
static char ipc_dir[80], *skip_reason;
static void *ctx;			/* fresh in every case, terminated after it */
static void *owned[128];		/* sockets to close after the case */

/* Verdicts */

static inline _Noreturn void fail(const char *file, int line, const char *what)
{
	printf("# %s:%d: %s (errno %d: %s)\n", file, line, what, errno, xs_strerror(errno));
	_exit(1);
}

#define CHECK(c)	((c) ? (void)0 : fail(__FILE__, __LINE__, #c))
#define FAILS(call, e)	(errno = 0, (call) == -1 && errno == (e) ? (void)0 : \
			 fail(__FILE__, __LINE__, #call " should fail with " #e))

static inline int over(const char *name)
{
	return !strcmp(transport, name);
}

static inline int over_ip(void)
{
	return over("tcp") || over("rdma");
}

static inline void skip_if(int condition, const char *why)
{
	if (condition) {
		snprintf(skip_reason, 128, "%s", why);
		_exit(0);
	}
}

/* For a case that libxs cannot pass over this transport, and kxs can. */
#define SKIP_ON_LIBXS(condition, why) skip_if((condition) && !getenv("XS_TEST_KXS"), why)

#define NEEDS_CONNECTIONS() SKIP_ON_LIBXS(over("inproc"), "inproc has no connections to make")

/* Time */

static inline long long now(void)
{
	struct timespec t;

	clock_gettime(CLOCK_MONOTONIC, &t);
	return t.tv_sec * 1000LL + t.tv_nsec / 1000000;
}

static inline void nap(int ms)
{
	for (long long left, end = now() + ms; (left = end - now()) > 0;)
		poll(NULL, 0, left);
}

/* Was the time since @start about @ms? Strict about early, lenient about late. */
static inline int took(long long start, int ms)
{
	return now() - start >= ms * 9 / 10 && now() - start < ms + PATIENCE / 2;
}

/* Repeat the statement that follows until @c holds; fail when patience runs out. */
#define UNTIL(c) \
	for (long long end_ = now() + PATIENCE; !(c); \
	     now() < end_ ? nap(2 * slow) : fail(__FILE__, __LINE__, "never came true: " #c))
#define EVENTUALLY(c)	do { UNTIL(c) {} } while (0)

/* Sockets and endpoints */

#define set(s, name, v)		CHECK(xs_setsockopt(s, name, &(int){ v }, sizeof(int)) == 0)
#define set_text(s, name, t)	CHECK(xs_setsockopt(s, name, t, strlen(t)) == 0)

static inline int option(void *s, int name)
{
	int value = -12345;
	size_t size = sizeof(value);

	CHECK(xs_getsockopt(s, name, &value, &size) == 0 && size == sizeof(value));
	return value;
}

/* A socket whose calls give up instead of hanging. The caller closes it. */
static inline void *sock_in(void *context, int type)
{
	void *s = xs_socket(context, type);

	CHECK(s);
	set(s, XS_RCVTIMEO, PATIENCE);
	set(s, XS_SNDTIMEO, PATIENCE);
	return s;
}

static inline void replace_owned(void *old, void *s)
{
	int i = 0;

	while (owned[i] != old)
		CHECK(++i < COUNT(owned));
	owned[i] = s;
}

/* The same in the case's own context. It is closed by drop(), or else after the case. */
static inline void *sock(int type)
{
	void *s = sock_in(ctx, type);

	replace_owned(NULL, s);
	return s;
}

static inline void drop(void *s)
{
	replace_owned(s, NULL);
	CHECK(xs_close(s) == 0);
}

static inline void *small_marks(void *s)
{
	set(s, XS_SNDHWM, 4);
	set(s, XS_RCVHWM, 4);
	return s;
}

static inline int fresh_port(void)
{
	CHECK(next_port <= last_port);
	return next_port++;
}

/* Formatted text. The last 64 results stay valid. */
static inline __attribute__((format(printf, 1, 2), returns_nonnull))
const char *text(const char *format, ...)
{
	static _Thread_local char ring[64][512];
	static _Thread_local unsigned int next;
	char *buf = ring[next++ % 64];
	va_list args;

	va_start(args, format);
	vsnprintf(buf, sizeof(*ring), format, args);
	va_end(args);
	return buf;
}

static inline const char *endpoint_on(const char *scheme)
{
	static char names[CASE_PORTS][160];
	int port = fresh_port();
	char *name = names[last_port - port];

	if (!strcmp(scheme, "inproc"))
		snprintf(name, sizeof(*names), "inproc://%d", port);
	else if (!strcmp(scheme, "ipc"))
		snprintf(name, sizeof(*names), "ipc://%s/%d", ipc_dir, port);
	else
		snprintf(name, sizeof(*names), "%s://%s:%d", scheme, host, port);
	return name;
}

static inline const char *endpoint(void)
{
	return endpoint_on(transport);
}

/* Bind to a fresh endpoint and return it. */
static inline const char *serve(void *s)
{
	const char *where = endpoint();

	CHECK(xs_bind(s, where) >= 0);
	return where;
}

static inline void *dial(void *s, const char *where)
{
	CHECK(xs_connect(s, where) >= 0);
	return s;
}

/* A plain TCP connection to a tcp:// endpoint. */
static inline int dial_raw(const char *where)
{
	struct sockaddr_in to = { .sin_family = AF_INET };
	struct timeval limit = { .tv_sec = PATIENCE / 1000 };
	int fd = socket(AF_INET, SOCK_STREAM, 0);

	skip_if(inet_pton(AF_INET, host, &to.sin_addr) != 1, "needs a numeric IPv4 host");
	to.sin_port = htons(atoi(strrchr(where, ':') + 1));
	CHECK(fd >= 0 && !setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof(limit)));
	CHECK(connect(fd, (struct sockaddr *)&to, sizeof(to)) == 0);
	return fd;
}

static inline int ready(void *s, int events, int ms)
{
	xs_pollitem_t item = { .socket = s, .events = events };

	CHECK(xs_poll(&item, 1, ms) >= 0);
	return item.revents;
}

/*
 * Text messages. "a|b" stands for a message of two parts. A message that starts with '~' is a
 * probe, sent to learn that a connection is up; get() and its relatives pass over probes.
 */

static inline void put(void *s, const char *message)
{
	for (int more = 1; more; message++) {
		int size = strcspn(message, "|");

		more = message[size];
		CHECK(xs_send(s, message, size, more ? XS_SNDMORE : 0) == size);
		message += size;
	}
}

/* One whole message, even a probe, or NULL with errno set. */
static inline const char *get_any(void *s, int flags)
{
	static _Thread_local char buf[1024];

	for (int at = 0;; buf[at++] = '|') {
		int room = sizeof(buf) - 1 - at, size = xs_recv(s, buf + at, room, flags);

		if (size < 0 && !at)
			return NULL;
		CHECK(size >= 0 && size < room);
		at += size;
		buf[at] = 0;
		if (!option(s, XS_RCVMORE))
			return buf;
	}
}

static inline const char *get(void *s)
{
	const char *got;

	while ((got = get_any(s, 0)) && *got == '~')
		;
	return got;
}

/* Like get(), but by non-blocking calls for up to @ms. */
static inline const char *get_within(void *s, int ms)
{
	for (long long end = now() + ms;;) {
		const char *got = get_any(s, XS_DONTWAIT);

		if (got && *got != '~')
			return got;
		if (got)
			continue;
		CHECK(errno == EAGAIN);
		if (now() >= end)
			return NULL;
		nap(slow);
	}
}

static inline void same(const char *file, int line, const char *got, const char *want)
{
	if (got && want ? strcmp(got, want) != 0 : got != want)
		fail(file, line, text("got \"%.200s\", wanted \"%.200s\"",
				      got ? got : "(nothing)", want ? want : "(nothing)"));
}

#define SAME(got, want)		same(__FILE__, __LINE__, got, want)
#define EXPECT(s, want)		SAME(get(s), want)
#define QUIET(s)		SAME(get_within(s, SETTLE), NULL)

/* Read what has arrived; was @probe among it? */
static inline int heard(void *s, const char *probe)
{
	for (const char *got; (got = get_any(s, XS_DONTWAIT));) {
		if (!strcmp(got, probe))
			return 1;
		CHECK(*got == '~');
	}
	return 0;
}

/*
 * Return once @pub acts on every subscription change made so far on @sub. The first round
 * finds the connection; the second one's subscription travels behind all earlier ones.
 */
static inline void sync_sub(void *pub, void *sub)
{
	static int serial;

	for (int round = 0; round < 2; round++) {
		char probe[16];

		snprintf(probe, sizeof(probe), "~%04d", serial++);
		set_text(sub, XS_SUBSCRIBE, probe);
		UNTIL(heard(sub, probe))
			put(pub, probe);
	}
}

/* Return once @surveyor reaches all @n XS_RESPONDENT sockets and they are ready to receive. */
static inline void sync_survey(void *surveyor, void **respondents, int n)
{
	for (int i = 0; i < n; i++)
		UNTIL(ready(respondents[i], XS_POLLIN, 10 * slow))
			put(surveyor, "~");
	put(surveyor, "~last");
	for (int i = 0; i < n; i++)
		for (int last = 0; !last; put(respondents[i], "~")) {
			const char *got = get_any(respondents[i], 0);

			CHECK(got);
			last = !strcmp(got, "~last");
		}
}

/* Numbered messages of at least 4 bytes, in which every byte depends on the number. */

static inline unsigned char filler(int number, int at)
{
	return number * 29 + at * 7 + (at >> 8) + (at >> 16);
}

static inline int put_number(void *s, int number, int size, int flags)
{
	unsigned char *buf = malloc(size);
	int sent, error;

	CHECK(buf);
	memcpy(buf, &number, 4);
	for (int at = 4; at < size; at++)
		buf[at] = filler(number, at);
	sent = xs_send(s, buf, size, flags);
	error = errno;
	free(buf);
	errno = error;
	CHECK(sent == size || sent == -1);
	return sent < 0 ? -1 : 0;
}

/* The number, or -1 with errno set. */
static inline int get_number(void *s, int size, int flags)
{
	int number = -1, got, error;
	xs_msg_t msg;

	CHECK(xs_msg_init(&msg) == 0);
	got = xs_recvmsg(s, &msg, flags);
	error = errno;
	if (got >= 0) {
		const unsigned char *data = xs_msg_data(&msg);

		CHECK(got == size && xs_msg_size(&msg) == (size_t)size);
		memcpy(&number, data, 4);
		for (int at = 4; at < size; at++)
			CHECK(data[at] == filler(number, at));
	}
	CHECK(xs_msg_close(&msg) == 0);
	errno = error;
	return number;
}

/* Send bulk messages 0, 1, ... until the socket stays full; return how many it took. */
static inline int fill(void *s)
{
	int n = 0;

	do {
		while (!put_number(s, n, BULK, XS_DONTWAIT))
			CHECK(++n < BULK_MAX);
		CHECK(errno == EAGAIN);
	} while (ready(s, XS_POLLOUT, 2 * SETTLE));
	return n;
}

/* Move one whole message across, untouched. 0, or -1 with errno set. */
static inline int relay(void *from, void *to)
{
	int more = 1, rc = 0, error;
	xs_msg_t part;

	CHECK(xs_msg_init(&part) == 0);
	while (more && rc >= 0 && (rc = xs_recvmsg(from, &part, 0)) >= 0) {
		CHECK(xs_getmsgopt(&part, XS_MORE, &more, &(size_t){ sizeof(more) }) == 0);
		rc = xs_sendmsg(to, &part, more ? XS_SNDMORE : 0);
	}
	error = errno;
	CHECK(xs_msg_close(&part) == 0);
	errno = error;
	return rc < 0 ? -1 : 0;
}

/* Threads and signals */

static inline pthread_t spawn(void *(*fn)(void *), void *arg)
{
	pthread_t thread;

	CHECK(pthread_create(&thread, NULL, fn, arg) == 0);
	return thread;
}

static pthread_t pestered, pesterer;
static atomic_int pestering;

static inline void ignore_signal(int number)
{
	(void)number;
}

static inline void *pester_loop(void *unused)
{
	for (nap(20 * slow); pestering; nap(20 * slow))
		pthread_kill(pestered, SIGUSR1);
	return unused;
}

/* Start or stop a stream of signals at the calling thread, handled without SA_RESTART. */
static inline void pester(int on)
{
	struct sigaction action = { .sa_handler = ignore_signal };

	pestering = on;
	if (on) {
		CHECK(sigaction(SIGUSR1, &action, NULL) == 0);
		pestered = pthread_self();
		pesterer = spawn(pester_loop, NULL);
	} else {
		pthread_join(pesterer, NULL);
	}
}

/* The runner */

static inline const char *setting(const char *name, const char *otherwise)
{
	const char *value = getenv(name);

	return value && *value ? value : otherwise;
}

static inline _Noreturn void run_child(const struct test *test)
{
	alarm(CASE_SECONDS);
	ctx = xs_init();
	CHECK(ctx);
	test->run();
	for (int i = 0; i < COUNT(owned); i++)
		if (owned[i]) {
			set(owned[i], XS_LINGER, 0);
			drop(owned[i]);
		}
	CHECK(!ctx || xs_term(ctx) == 0);
	_exit(0);
}

static inline int run_case(const struct test *test, int number)
{
	int status;
	pid_t pid;

	*skip_reason = 0;
	pid = fork();
	if (!pid)
		run_child(test);
	CHECK(pid > 0 && waitpid(pid, &status, 0) == pid);
	if (WIFSIGNALED(status))
		printf("# %s\n",
		       WTERMSIG(status) == SIGALRM ? "timed out" : strsignal(WTERMSIG(status)));
	printf("%sok %d %s%s%s\n", status ? "not " : "", number, test->name,
	       *skip_reason ? " # SKIP " : "", skip_reason);
	return status != 0;
}

static inline void remove_ipc_dir(void)
{
	DIR *dir = opendir(ipc_dir);

	for (struct dirent *entry; dir && (entry = readdir(dir));)
		unlinkat(dirfd(dir), entry->d_name, 0);
	if (dir)
		closedir(dir);
	rmdir(ipc_dir);
}

static inline int run_suite(const struct test *tests, int count, int argc, char **argv)
{
	int first = 0, failed = 0;

	setvbuf(stdout, NULL, _IOLBF, 0);
	transport = setting("XS_TEST_TRANSPORT", "tcp");
	host = setting("XS_TEST_HOST", "127.0.0.1");
	slow = atoi(setting("XS_TEST_SLOWDOWN", "1"));
	CHECK((over_ip() || over("ipc") || over("inproc")) && slow >= 1 && count <= 64);
	if (argc > 1) {
		while (first < count && strcmp(tests[first].name, argv[1]))
			first++;
		if (first == count) {
			printf("Bail out! no case named %s\n", argv[1]);
			return 2;
		}
		count = 1;
	}
	skip_reason = mmap(NULL, 128, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	snprintf(ipc_dir, sizeof(ipc_dir), "%s/xs-XXXXXX", setting("TMPDIR", "/tmp"));
	CHECK(skip_reason != MAP_FAILED && mkdtemp(ipc_dir));

	printf("1..%d\n# transport %s, slowdown %d\n", count, transport, slow);
	for (int i = 0; i < count; i++) {
		/* One of 8 blocks per run and one range per case, all below the ephemeral ports. */
		next_port = 20000 + (getpid() % 8 * 64 + first + i) * CASE_PORTS;
		last_port = next_port + CASE_PORTS - 1;
		failed |= run_case(&tests[first + i], i + 1);
	}
	remove_ipc_dir();
	return failed;
}

#endif
