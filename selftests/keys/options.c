// SPDX-License-Identifier: MIT
/* Setting keys, and the rule that no endpoint offers a way round them. */
#include "support.h"

static int set_key(void *socket, int option, const char *text)
{
	return xs_setsockopt(socket, option, text, strlen(text));
}

static void check_option(void *socket, int option, const char *wanted)
{
	uint8_t key[2 * KXS_KEY_BYTES] = {};
	size_t len = sizeof(key);

	CHECK_EQ(xs_getsockopt(socket, option, key, &len), 0);
	CHECK_EQ(len, *wanted ? KXS_KEY_BYTES : 0);
	check_key(key, wanted);
}

TEST(a_key_is_raw_or_z85_and_gives_the_public_key_of_rfc_26)
{
	void *socket = open_socket(XS_PUSH);
	uint8_t raw[KXS_KEY_BYTES];

	check_option(socket, KXS_PUBLIC_KEY, "");
	set_text(socket, KXS_SECRET_KEY, SERVER_SECRET);
	check_option(socket, KXS_PUBLIC_KEY, SERVER_PUBLIC);
	CHECK_EQ(xs_setsockopt(socket, KXS_SECRET_KEY, CLIENT_SECRET, sizeof(CLIENT_SECRET)), 0);
	check_option(socket, KXS_PUBLIC_KEY, CLIENT_PUBLIC);
	CHECK_EQ(kxs_key_parse(OTHER_SECRET, strlen(OTHER_SECRET), raw), 0);
	CHECK_EQ(xs_setsockopt(socket, KXS_SECRET_KEY, raw, sizeof(raw)), 0);
	check_option(socket, KXS_PUBLIC_KEY, OTHER_PUBLIC);
	set_text(socket, KXS_SERVER_KEY, SERVER_PUBLIC);
	check_option(socket, KXS_SERVER_KEY, SERVER_PUBLIC);
	set_text(socket, KXS_ALLOW_KEYS, CLIENT_PUBLIC);
	check_option(socket, KXS_ALLOW_KEYS, CLIENT_PUBLIC);
}

/* This one is for the first release's module too. */
TEST(keys_take_effect_or_are_refused)
{
	void *socket = open_socket(XS_PUSH);
	uint8_t key[KXS_KEY_BYTES];

	if (!kxs_require(test_context(), KXS_FEATURE_KEYS)) {
		check_option(as_client(socket), KXS_PUBLIC_KEY, CLIENT_PUBLIC);
		return;
	}
	FAILS_WITH_WORDS(set_key(socket, KXS_SECRET_KEY, CLIENT_SECRET), ENOTSUP, "upgrade");
	FAILS_WITH_WORDS(set_key(socket, KXS_SERVER_KEY, SERVER_PUBLIC), ENOTSUP, "upgrade");
	FAILS_WITH_WORDS(kxs_allow_key(socket, CLIENT_PUBLIC), ENOTSUP, "upgrade");
	FAILS(xs_getsockopt(socket, KXS_PUBLIC_KEY, key, &(size_t){ sizeof(key) }), ENOTSUP);
}

TEST(a_bad_key_is_named_and_changes_nothing)
{
	static const int options[] = { KXS_SECRET_KEY, KXS_SERVER_KEY, KXS_ALLOW_KEYS };
	const uint8_t zeros[KXS_KEY_BYTES] = {};
	void *socket = client(XS_PUSH);

	for (size_t i = 0; i < ARRAY_SIZE(options); i++) {
		FAILS_WITH_WORDS(set_key(socket, options[i], "short"), EINVAL, "Wrong length");
		FAILS_WITH_WORDS(set_key(socket, options[i], OTHER_SECRET "x"), EINVAL, "length");
		FAILS_WITH_WORDS(set_key(socket, options[i], text_of("~%.39s", OTHER_SECRET)),
				 EINVAL, "not Z85");
		FAILS_WITH_WORDS(xs_setsockopt(socket, options[i], zeros, sizeof(zeros)), EINVAL,
				 "zeros");
		FAILS(xs_setsockopt(socket, options[i], NULL, 40), EFAULT);
	}
	FAILS_WITH_WORDS(set_key(socket, KXS_SECRET_KEY, ""), EINVAL, "cannot be cleared");
	FAILS_WITH_WORDS(set_key(socket, KXS_PUBLIC_KEY, OTHER_PUBLIC), EINVAL, "cannot be set");
	FAILS_WITH_WORDS(kxs_allow_key(socket, NULL), EINVAL, "empty");
	check_option(socket, KXS_PUBLIC_KEY, CLIENT_PUBLIC);
	check_option(socket, KXS_SERVER_KEY, SERVER_PUBLIC);
	check_option(socket, KXS_ALLOW_KEYS, "");
}

TEST(no_option_gives_the_secret_back)
{
	static uint8_t value[4 * KIB];
	void *socket = client(XS_PUSH);
	uint8_t secret[KXS_KEY_BYTES];
	size_t len = sizeof(value);

	CHECK_EQ(kxs_key_parse(CLIENT_SECRET, strlen(CLIENT_SECRET), secret), 0);
	FAILS_WITH_WORDS(xs_getsockopt(socket, KXS_SECRET_KEY, value, &len), EINVAL, "read back");
	for (int option = 0; option < KXS_OPT_EVENTFD + 100; option++) {
		len = sizeof(value);
		xs_getsockopt(socket, option, value, &len);
		/* Curve25519 clamps the first byte and the last. */
		CHECK(!memmem(value, sizeof(value), secret + 1, sizeof(secret) - 2));
	}
}

TEST(the_list_holds_each_key_once_and_is_bounded)
{
	static uint8_t keys[KXS_KEYS_MAX + 1][KXS_KEY_BYTES];
	void *pull = server(XS_PULL), *push = client(XS_PUSH);

	memset(keys, 1, sizeof(keys));
	FAILS_WITH_WORDS(xs_setsockopt(pull, KXS_ALLOW_KEYS, keys, sizeof(keys)), EINVAL, "1024");
	CHECK_EQ(xs_setsockopt(pull, KXS_ALLOW_KEYS, keys, sizeof(keys) - 2 * KXS_KEY_BYTES), 0);
	CHECK_EQ(kxs_allow_key(pull, CLIENT_PUBLIC), 0);
	CHECK_EQ(kxs_allow_key(pull, CLIENT_PUBLIC "\n"), 0);
	FAILS_WITH_WORDS(kxs_allow_key(pull, OTHER_PUBLIC), ENOSPC, "1024");
	join(pull, push);
}

TEST(an_endpoint_needs_all_its_keys)
{
	void *no_server = server(XS_PUSH), *no_secret = open_socket(XS_PUSH);
	void *only_a_list = open_socket(XS_PULL);

	FAILS_WITH_WORDS(xs_connect(no_server, fresh_endpoint()), ENOKEY, "KXS_SERVER_KEY");
	set_text(no_secret, KXS_SERVER_KEY, SERVER_PUBLIC);
	FAILS_WITH_WORDS(xs_connect(no_secret, fresh_endpoint()), ENOKEY, "KXS_SECRET_KEY");
	FAILS_WITH_WORDS(xs_connect(no_secret, "rdma://localhost:1"), ENOKEY, "KXS_SECRET_KEY");
	CHECK_EQ(kxs_allow_key(only_a_list, CLIENT_PUBLIC), 0);
	FAILS_WITH_WORDS(xs_bind(only_a_list, fresh_endpoint()), ENOKEY, "KXS_SECRET_KEY");
}

TEST(transports_that_cannot_encrypt_are_refused)
{
	const char *endpoints[3] = {
		text_of("tcp://127.0.0.1:%d", fresh_port()), "ipc:///tmp/keys-refused",
		"epgm://d0;239.192.0.1:7600",
	};

	for (size_t i = 0; i < 2 * ARRAY_SIZE(endpoints); i++) {
		void *pub = client(XS_PUB);

		set_int(pub, KXS_ZMTP, i % 2);
		FAILS_WITH_WORDS(xs_bind(pub, endpoints[i / 2]), EPROTONOSUPPORT, "in the clear");
		FAILS_WITH_WORDS(xs_connect(pub, endpoints[i / 2]), EPROTONOSUPPORT, "rdma://");
		CHECK_EQ(socket_info(pub).endpoints, 0);
	}
	FAILS(access("/tmp/keys-refused", F_OK), ENOENT);
}

TEST_F(remote, keys_cannot_follow_a_plain_endpoint)
{
	void *pull = open_socket(XS_PULL);
	int id = bind_to(pull, fresh_endpoint());

	FAILS_WITH_WORDS(set_key(pull, KXS_SECRET_KEY, SERVER_SECRET), EISCONN, "before binding");
	FAILS_WITH_WORDS(kxs_allow_key(pull, CLIENT_PUBLIC), EISCONN, "before binding");
	CHECK_EQ(xs_shutdown(pull, id), 0);
	as_server(pull);
}

TEST(inproc_needs_no_keys_and_proves_none)
{
	void *pull = server(XS_PULL), *push = open_socket(XS_PUSH);
	uint8_t key[KXS_KEY_BYTES];

	use_transport("inproc");
	CHECK_EQ(kxs_allow_key(pull, CLIENT_PUBLIC), 0);
	join(pull, push);
	FAILS(kxs_last_key(pull, key), ENOENT);
	put(push, "near");
	expect(pull, "near");
	FAILS_WITH_WORDS(kxs_last_key(pull, key), ENOKEY, "proved no key");
}

TEST_HARNESS_MAIN
