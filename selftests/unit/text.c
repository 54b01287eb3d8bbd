// SPDX-License-Identifier: MIT
/* The library's words: exact, distinct, and safe to print whatever a peer sent. */
#include <arpa/inet.h>
#include <kselftest_harness.h>
#include <xs/kxs.h>

static char text[KXS_TEXT_MAX];

static const char *reason_text(struct kxs_reason reason)
{
	kxs_reason_text(&reason, text, sizeof(text));
	return text;
}

static bool is_printable(const char *line)
{
	while (*line >= ' ' && *line <= '~')
		line++;
	return !*line;
}

static void fill_randomly(void *data, size_t size)
{
	for (size_t i = 0; i < size; i++)
		((unsigned char *)data)[i] = rand();
}

TEST(escaping_leaves_printable_ascii)
{
	static const char raw[] = "a \"b\"\\\n\033[2J\0\x7f\xff%s";
	static const char escaped[] = "a \\\"b\\\"\\\\\\x0a\\x1b[2J\\x00\\x7f\\xff%s";

	EXPECT_EQ(kxs_escape(raw, sizeof(raw) - 1, text, sizeof(text)), (int)strlen(escaped));
	EXPECT_STREQ(text, escaped);
	EXPECT_EQ(kxs_escape(NULL, 0, text, sizeof(text)), 0);
	EXPECT_STREQ(text, "");
}

TEST(escaping_loses_nothing)
{
	srand(1);
	for (int round = 0; round < 200; round++) {
		unsigned char raw[64], byte;
		const char *at = text;

		fill_randomly(raw, sizeof(raw));
		kxs_escape(raw, sizeof(raw), text, sizeof(text));
		for (size_t i = 0; i < sizeof(raw); i++) {
			if (sscanf(at, "\\x%2hhx", &byte) == 1) {
				at += 4;
			} else {
				at += *at == '\\';
				byte = *at++;
			}
			ASSERT_EQ(byte, raw[i]);
		}
		ASSERT_EQ(*at, '\0');
	}
}

TEST(addresses_read_as_in_an_endpoint)
{
	struct kxs_addr addr = { .family = AF_INET, .port = 80, .bytes = { 192, 0, 2, 1 } };

	kxs_addr_text(&addr, text, sizeof(text));
	EXPECT_STREQ(text, "192.0.2.1:80");
	addr.family = AF_INET6;
	inet_pton(AF_INET6, "fe80::1", addr.bytes);
	kxs_addr_text(&addr, text, sizeof(text));
	EXPECT_STREQ(text, "[fe80::1]:80");
	addr.scope = 3;
	kxs_addr_text(&addr, text, sizeof(text));
	EXPECT_STREQ(text, "[fe80::1%3]:80");
	addr.family = 0;
	EXPECT_EQ(kxs_addr_text(&addr, text, sizeof(text)), 0);
	EXPECT_STREQ(text, "");
}

static int next_cause(int cause)
{
	return cause == KXS_CAUSE_KEY_DENIED ? KXS_CAUSE_FOREIGN : cause + 1;
}

TEST(each_cause_has_its_own_name_and_words)
{
	for (int a = 0; a <= KXS_CAUSE_TAMPERED; a = next_cause(a)) {
		char words[KXS_TEXT_MAX];

		strcpy(words, reason_text((struct kxs_reason){ .cause = a }));
		EXPECT_STRNE(kxs_cause_name(a), "unknown");
		for (int b = 0; b < a; b = next_cause(b)) {
			EXPECT_STRNE(kxs_cause_name(a), kxs_cause_name(b));
			EXPECT_STRNE(words, reason_text((struct kxs_reason){ .cause = b }));
		}
	}
}

TEST(unknown_numbers_are_called_unknown)
{
	EXPECT_STREQ(kxs_type_name(XS_XRESPONDENT), "xrespondent");
	EXPECT_STREQ(kxs_type_name(KXS_TYPE_COUNT), "unknown");
	EXPECT_STREQ(kxs_type_name(-1), "unknown");
	EXPECT_STREQ(kxs_cause_name(-1), "unknown");
	EXPECT_STREQ(kxs_cause_name(KXS_CAUSE_LAST_DECISION), "unknown");
	EXPECT_STREQ(reason_text((struct kxs_reason){ .cause = 999 }),
		     "a cause unknown to this version (999)");
}

TEST(a_reason_tells_who_decided_and_all_they_said)
{
	struct kxs_reason refusal = {
		.cause = KXS_CAUSE_APPLICATION, .flags = KXS_REASON_REMOTE, .code = 503,
		.retry_ms = 250, .data_len = 5, .data = "full",
	};
	struct kxs_reason mismatch = {
		.cause = KXS_CAUSE_WRONG_TYPE, .retry_ms = KXS_RETRY_NEVER,
		.local_type = KXS_REP, .peer_type = KXS_PAIR,
	};
	struct kxs_reason reject = {
		.cause = KXS_CAUSE_REJECTED, .error = EPIPE, .status = 10, .status_text = "stale",
	};

	EXPECT_STREQ(reason_text(refusal),
		     "\"full\\x00\"; code 503; retry after 250 ms (from the peer)");
	EXPECT_STREQ(reason_text(mismatch),
		     "this side says: wrong socket type: this rep cannot talk to the peer's pair; never retry");
	EXPECT_STREQ(reason_text(reject),
		     "rejected by the connection manager; Broken pipe; status 10, stale");
}

TEST(a_kxs_refusal_leaves_the_connection_managers_status_out)
{
	struct kxs_reason reason = {
		.cause = KXS_CAUSE_APPLICATION, .flags = KXS_REASON_REMOTE, .data_len = 4,
		.data = "full", .status = 28, .status_text = "consumer defined",
	};

	EXPECT_STREQ(reason_text(reason), "\"full\" (from the peer)");
	reason.data_len = 0;
	EXPECT_STREQ(reason_text(reason), "the peer says: the program refused");
	for (reason.cause = 1; reason.cause <= KXS_CAUSE_LAST_DECISION; reason.cause++)
		EXPECT_EQ(strstr(reason_text(reason), "status"), NULL);
	reason.cause = KXS_CAUSE_FOREIGN;
	EXPECT_NE(strstr(reason_text(reason), "; status 28, consumer defined"), NULL);

	reason = (struct kxs_reason){ .cause = KXS_CAUSE_DROPPED, .data_len = 3, .data = "bye" };
	EXPECT_STREQ(reason_text(reason), "\"bye\" (from this side)");
}

TEST(an_event_names_its_endpoint_and_peer)
{
	struct kxs_event event = {
		.type = KXS_EVENT_DISCONNECTED, .peer = 7, .peer_type = KXS_XREQ, .lost = 2,
		.addr = { .family = AF_INET, .port = 9, .bytes = { 192, 0, 2, 1 } },
		.reason.cause = KXS_CAUSE_CONNECTION_LOST,
		.identity_len = 3, .identity = "a\nb", .text = "rdma://*:1",
	};

	kxs_event_text(&event, text, sizeof(text));
	EXPECT_STREQ(text,
		     "rdma://*:1: disconnected (peer 7 at 192.0.2.1:9, xreq, identity \"a\\x0ab\"): connection lost, with no goodbye [events lost: 2]");
}

TEST(an_event_shows_a_key_only_if_its_record_has_room_for_one)
{
	struct kxs_event event = {
		.size = sizeof(event), .type = KXS_EVENT_CONNECTED, .peer = 7, .in_doubt = 1,
		.key = { 0x86, 0x4f, 0xd2, 0x6f },
	};

	kxs_event_text(&event, text, sizeof(text));
	EXPECT_STREQ(text,
		     "connected (peer 7, pair, key \"Hello00000000000000000000000000000000000\") [messages in doubt: 1]");
	event.size = offsetof(struct kxs_event, key);
	kxs_event_text(&event, text, sizeof(text));
	EXPECT_STREQ(text, "connected (peer 7, pair) [messages in doubt: 1]");
}

TEST(a_request_does_not_show_its_token)
{
	struct kxs_event event = { .type = KXS_EVENT_REQUEST, .data_len = 6, .data = "secret" };

	kxs_event_text(&event, text, sizeof(text));
	EXPECT_STREQ(text, "request with a token");
}

TEST(the_longest_event_fits)
{
	struct kxs_event event;

	memset(&event, 0xff, sizeof(event));
	event.addr.family = AF_INET6;
	event.peer_type = KXS_XRESPONDENT;
	event.reason.error = EILSEQ;
	for (event.type = 0; event.type <= KXS_EVENT_REQUEST; event.type++)
		for (event.reason.cause = 0; event.reason.cause < 100; event.reason.cause++)
			ASSERT_LT(kxs_event_text(&event, NULL, 0), KXS_TEXT_MAX);
}

TEST(any_event_is_one_printable_line_cut_as_snprintf_would)
{
	srand(2);
	for (int round = 0; round < 500; round++) {
		struct kxs_event event;
		size_t size;
		char *cut;
		int len;

		fill_randomly(&event, sizeof(event));
		event.type %= 10;
		event.reason.cause %= 80;
		event.addr.family %= 12;
		len = kxs_event_text(&event, text, sizeof(text));
		ASSERT_EQ(len, (int)strlen(text));
		ASSERT_TRUE(is_printable(text));

		size = 1 + rand() % (len + 1);
		cut = malloc(size);
		ASSERT_EQ(kxs_event_text(&event, cut, size), len);
		text[size - 1] = '\0';
		ASSERT_STREQ(cut, text);
		free(cut);
	}
}

TEST(null_records_are_an_error)
{
	strcpy(text, "stale");
	EXPECT_EQ(kxs_event_text(NULL, text, sizeof(text)), -1);
	EXPECT_EQ(kxs_reason_text(NULL, text, sizeof(text)), -1);
	EXPECT_EQ(kxs_addr_text(NULL, text, sizeof(text)), -1);
	EXPECT_EQ(kxs_escape(NULL, 1, text, sizeof(text)), -1);
	EXPECT_EQ(errno, EFAULT);
	EXPECT_STREQ(text, "");
}

TEST_HARNESS_MAIN
