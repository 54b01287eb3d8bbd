// SPDX-License-Identifier: MIT
/* siw runs over TCP, so a packet socket sees all that two sockets of this guest exchange. */
#include <arpa/inet.h>
#include <linux/if_ether.h>
#include <sys/socket.h>

#include "kxs_test.h"

#define TOKEN		"the dialler's token"
#define DIALLER		"the dialler's identity"
#define LISTENER	"the listener's identity"
#define REQUEST		"a short request"
#define REPLY		"a line of a long reply"

enum { LINES = 5000 };

static const char * const secrets[] = { TOKEN, DIALLER, LISTENER, REQUEST, REPLY };
static char captured[4 * MIB];
static size_t captured_len;

static bool shows(const char *text)
{
	return memmem(captured, captured_len, text, strlen(text));
}

static void converse(void *listener, void *dialler)
{
	static char reply[LINES][sizeof(REPLY)], heard[sizeof(reply)];

	set_text(listener, KXS_REQUIRE_TOKEN, TOKEN);
	set_text(listener, XS_IDENTITY, LISTENER);
	set_text(dialler, KXS_TOKEN, TOKEN);
	set_text(dialler, XS_IDENTITY, DIALLER);
	join(listener, dialler);
	put(dialler, REQUEST);
	expect(listener, REQUEST);
	for (int i = 0; i < LINES; i++)
		strcpy(reply[i], REPLY);
	CHECK_EQ(xs_send(listener, reply, sizeof(reply), 0), sizeof(reply));
	CHECK_EQ(xs_recv(dialler, heard, sizeof(heard), 0), sizeof(heard));
	CHECK(!memcmp(heard, reply, sizeof(reply)));
}

static void capture(void (*talk)(void *listener, void *dialler), void *listener, void *dialler)
{
	int tap = socket(AF_PACKET, SOCK_RAW | SOCK_NONBLOCK, htons(ETH_P_ALL));
	int room = sizeof(captured);
	ssize_t len;

	CHECK(on_siw() && tap >= 0);
	CHECK_EQ(setsockopt(tap, SOL_SOCKET, SO_RCVBUFFORCE, &room, sizeof(room)), 0);
	talk(listener, dialler);
	while ((len = read(tap, captured + captured_len, room - captured_len)) > 0)
		captured_len += len;
	FAILS(len, EAGAIN);
	/* The capture has the whole conversation, from the offer on. */
	CHECK(shows("KXSC") && captured_len > LINES * sizeof(REPLY));
}

TEST(without_keys_a_capture_shows_everything)
{
	capture(converse, open_socket(XS_PAIR), open_socket(XS_PAIR));
	for (size_t i = 0; i < ARRAY_SIZE(secrets); i++)
		if (!shows(secrets[i]))
			die("the capture lacks %s", secrets[i]);
}

TEST(with_keys_it_shows_nothing)
{
	void *dialler = with_common_key(open_socket(XS_PAIR));
	char key[KXS_KEY_BYTES];
	size_t len = sizeof(key);

	capture(converse, with_common_key(open_socket(XS_PAIR)), dialler);
	for (size_t i = 0; i < ARRAY_SIZE(secrets); i++)
		if (shows(secrets[i]))
			die("the capture shows %s", secrets[i]);
	CHECK_EQ(xs_getsockopt(dialler, KXS_PUBLIC_KEY, key, &len), 0);
	CHECK(!memmem(captured, captured_len, key, len));
}

static void pass_slice(void *listener, void *dialler)
{
	join(listener, dialler);
	put_lent(dialler, 1, KXS_ZERO_COPY_MIN, 0);
	CHECK_EQ(take_numbered(listener), 1);
}

TEST(a_read_names_no_kernel_address)
{
	/* An RDMA Read Request, from MPA's length to DDP's queue number; see RFC 5040. */
	static const char request[12] = { 0, 46, 0x41, 0x41, [11] = 1 };
	enum { SINK_AT = 24, SOURCE_AT = 40 };
	const char *at = captured;
	uint64_t sink, source;
	int reads = 0;

	capture(pass_slice, with_zero_copy(open_socket(XS_PAIR)),
		with_zero_copy(open_socket(XS_PAIR)));
	for (; (at = memmem(at, captured + captured_len - at, request, sizeof(request))); at++) {
		memcpy(&sink, at + SINK_AT, sizeof(sink));
		memcpy(&source, at + SOURCE_AT, sizeof(source));
		CHECK_RANGE(be64toh(sink), 0, getpagesize() - 1);
		CHECK_RANGE(be64toh(source), 0, getpagesize() - 1);
		reads++;
	}
	CHECK(reads);
}

TEST_HARNESS_MAIN
