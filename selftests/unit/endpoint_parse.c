// SPDX-License-Identifier: MIT
/* Endpoint strings and address ranges: each form, each error, and any bytes at all. */
#include <arpa/inet.h>
#include <kselftest_harness.h>

#include "lib/base/compiler.h"
#include "lib/net/endpoint_parse.h"

enum { CONNECT, BIND };

static struct endpoint_spec spec;

static int error_of(const char *text, bool bind)
{
	const struct parse_error *wrong = endpoint_parse(text, bind, &spec);

	return wrong ? wrong->error : 0;
}

static void print_host(FILE *out, const struct host *host)
{
	char ip[INET6_ADDRSTRLEN];

	if (host->kind == HOST_NUMERIC)
		fprintf(out, "ip(%s%s%s) ",
			inet_ntop(host->addr.family, host->addr.bytes, ip, sizeof(ip)),
			host->name[0] ? " on " : "", host->name);
	else if (host->kind == HOST_NAMED)
		fprintf(out, "name(%s) ", host->name);
	else if (host->kind == HOST_ANY)
		fputs("any ", out);
}

static const char *parsed(const char *text, bool bind)
{
	static char words[1024];
	FILE *out;

	if (error_of(text, bind))
		return "error";
	out = fmemopen(words, sizeof(words), "w");
	print_host(out, &spec.source);
	print_host(out, &spec.host);
	fprintf(out, "%u", spec.port);
	fclose(out);
	return words;
}

TEST(each_form_gives_its_parts)
{
	EXPECT_STREQ(parsed("tcp://*:5555", BIND), "any 5555");
	EXPECT_STREQ(parsed("tcp://*:*", BIND), "any 0");
	EXPECT_STREQ(parsed("tcp://0:0", BIND), "ip(0.0.0.0) 0");
	EXPECT_STREQ(parsed("rdma://eth0:1:65535", BIND), "name(eth0:1) 65535");
	EXPECT_STREQ(parsed("rdma://::1:7", BIND), "ip(::1) 7");
	EXPECT_STREQ(parsed("rdma://[fe80::1%ib0]:7", CONNECT), "ip(fe80::1 on ib0) 7");
	EXPECT_STREQ(parsed("tcp://server-1.example:080", CONNECT), "name(server-1.example) 80");
	EXPECT_STREQ(parsed("tcp://eth0;10.0.0.1:1", CONNECT), "name(eth0) ip(10.0.0.1) 1");
	EXPECT_STREQ(parsed("tcp://[::2];[::1]:1", CONNECT), "ip(::2) ip(::1) 1");
	EXPECT_STREQ(parsed("epgm://eth0;239.1.1.1:9", CONNECT), "name(eth0;239.1.1.1) 9");
	EXPECT_STREQ(parsed("ipc://a://b:c", BIND), "0");
	EXPECT_STREQ(spec.address, "a://b:c");
	EXPECT_EQ(spec.scheme, SCHEME_IPC);
}

TEST(each_fault_has_its_errno)
{
	static const char *const invalid[] = {
		NULL, "", "tcp", "tcp:/a:1", "://a", "tcp://", "inproc://", "tcp://a", "tcp://a:",
		"tcp://a:80x", "tcp://a:89999", "tcp://a:-1", "tcp://a:+1", "tcp://a: 1",
		"tcp://a:4294967376", "tcp://[::1]", "pgm://a;b:0", "epgm://a;b:*", "epgm://:1",
		"ipc://@",
	};
	static const char *const not_dialled[] = {
		"tcp://a:0", "tcp://a:*", "tcp://*:1", "tcp://:1", "tcp://a b:1", "tcp://[a]:1",
		"tcp://256.0.0.1:1", "tcp://[::1:1", "tcp://[fe80::1%]:1", "tcp://a;:1",
		"tcp://a;b;c:1", "tcp://a\n:1", "ipc://*",
	};
	static const char *const unknown[] = { "TCP://a:1", "tc://a:1", "tcpx://a:1", "udp://a:1" };

	for (size_t i = 0; i < 2 * LENGTH_OF(invalid); i++) {
		EXPECT_EQ(error_of(invalid[i / 2], i % 2), EINVAL)
			TH_LOG("%zu", i / 2);
	}
	for (size_t i = 0; i < LENGTH_OF(not_dialled); i++) {
		EXPECT_EQ(error_of(not_dialled[i], CONNECT), EINVAL)
			TH_LOG("%s", not_dialled[i]);
	}
	for (size_t i = 0; i < LENGTH_OF(unknown); i++)
		EXPECT_EQ(error_of(unknown[i], BIND), EPROTONOSUPPORT);
	EXPECT_EQ(error_of("tcp://:1", BIND), ENODEV);
	EXPECT_EQ(error_of("tcp://;a:1", CONNECT), ENODEV);
}

static int error_at_length(const char *start, int letters, const char *end)
{
	char text[1024] = "";

	memset(stpcpy(text, start), 'a', letters);
	return error_of(strcat(text, end), CONNECT);
}

TEST(lengths_are_bounded_exactly)
{
	EXPECT_EQ(error_at_length("ipc://", 107, ""), 0);
	EXPECT_EQ(error_at_length("ipc://", 108, ""), ENAMETOOLONG);
	EXPECT_EQ(error_at_length("inproc://", 310, ""), 0);
	EXPECT_EQ(error_at_length("inproc://", 311, ""), ENAMETOOLONG);
	EXPECT_EQ(error_at_length("tcp://", 254, ":1"), 0);
	EXPECT_EQ(error_at_length("tcp://", 255, ":1"), EINVAL);
	EXPECT_EQ(error_at_length("pgm://", 255, ":1"), EINVAL);
}

TEST(any_printed_address_is_read_back)
{
	srand(1);
	for (int round = 0; round < 5000; round++) {
		struct kxs_addr addr = { .family = rand() % 2 ? AF_INET : AF_INET6 };
		bool brackets = addr.family == AF_INET6 && rand() % 2;
		int size = addr.family == AF_INET ? 4 : 16, bits = rand() % (8 * size + 1);
		char ip[INET6_ADDRSTRLEN], text[128];
		int port = 1 + rand() % UINT16_MAX;
		struct kxs_range range;

		for (int i = 0; i < size; i++)
			addr.bytes[i] = rand() % 3 ? 0 : rand();
		inet_ntop(addr.family, addr.bytes, ip, sizeof(ip));
		sprintf(text, brackets ? "rdma://[%s]:%d" : "rdma://%s:%d", ip, port);
		ASSERT_EQ(error_of(text, rand() % 2), 0)
			TH_LOG("%s", text);
		ASSERT_EQ(memcmp(&spec.host.addr, &addr, sizeof(addr)), 0);
		ASSERT_EQ(spec.port, port);

		sprintf(text, "%s/%d", ip, bits);
		ASSERT_EQ(range_parse(text, &range), NULL);
		ASSERT_EQ(memcmp(&range.addr, &addr, sizeof(addr)), 0);
		ASSERT_EQ(range.prefix_len, (uint32_t)bits);
	}
}

TEST(a_range_is_numeric_and_written_in_full)
{
	static const char *const bad[] = {
		NULL, "", "/8", "*", "host", "10.1/16", "10.0.0.0/", "10.0.0.0/33", "10.0.0.0/8/8",
		"::/129", "::/-1", "fe80::%lo/64", "010.0.0.1",
	};
	struct kxs_range range;

	for (size_t i = 0; i < LENGTH_OF(bad); i++) {
		EXPECT_NE(range_parse(bad[i], &range), NULL)
			TH_LOG("%zu", i);
	}
	ASSERT_EQ(range_parse("10.0.0.1", &range), NULL);
	EXPECT_EQ(range.prefix_len, 32U);
	ASSERT_EQ(range_parse("[::1]", &range), NULL);
	EXPECT_EQ(range.prefix_len, 128U);
}

/* On the heap and of the exact size, so that ASan sees a read past its end. */
static char *jumble(void)
{
	static const char *const starts[] = { "tcp://", "rdma://", "ipc://", "pgm://", "" };
	static const char *const pieces[] = {
		":", ":", ";", "[", "]", "%", "*", "/", ".", "::", "://", "0", "1", "65535", "a",
		"10.0.0.1", "fe80::1", "\xff", " ", "abcdefghijklmnopqrstuvwxyzabcdefghijklmnopqrs",
	};
	char text[4096];

	strcpy(text, starts[rand() % LENGTH_OF(starts)]);
	for (int n = rand() % (rand() % 8 ? 6 : 80); n; n--)
		strcat(text, pieces[rand() % LENGTH_OF(pieces)]);
	return strdup(rand() % 2 ? strcat(text, ":5") : text);
}

TEST(whatever_is_accepted_can_be_used)
{
	int accepted = 0;

	srand(2);
	for (int round = 0; round < 100000; round++) {
		char *text = jumble();
		struct kxs_range range;

		if (!error_of(text, round % 2)) {
			accepted++;
			ASSERT_LT(strlen(text), (size_t)KXS_ENDPOINT_MAX);
			ASSERT_LT(strlen(spec.host.name), sizeof(spec.host.name));
			ASSERT_EQ(spec.host.kind == HOST_NUMERIC, spec.host.addr.family != 0);
			ASSERT_TRUE(spec.bind || spec.scheme == SCHEME_IPC ||
				    (spec.port && spec.host.kind >= HOST_NUMERIC));
		}
		ASSERT_TRUE(range_parse(text, &range) ||
			    range.prefix_len <= (range.addr.family == AF_INET ? 32U : 128U));
		free(text);
	}
	EXPECT_GT(accepted, 10000);
}

TEST_HARNESS_MAIN
