// SPDX-License-Identifier: MIT
/* Z85, and reading keys from text. */
#include <kselftest_harness.h>

#include "lib/core/key_text.h"

TEST(z85_gives_the_example_of_rfc_32)
{
	static const uint8_t bytes[] = { 0x86, 0x4f, 0xd2, 0x6f, 0xb5, 0x59, 0xf7, 0x5b };
	uint8_t decoded[sizeof(bytes)];
	char text[11];

	z85_encode(text, bytes, sizeof(bytes));
	EXPECT_STREQ(text, "HelloWorld");
	EXPECT_TRUE(z85_decode(decoded, text, 10));
	EXPECT_EQ(memcmp(decoded, bytes, sizeof(bytes)), 0);
	EXPECT_FALSE(z85_decode(decoded, text, 9));
	EXPECT_FALSE(z85_decode(decoded, "Hell\0", 5));
	EXPECT_TRUE(z85_decode(decoded, "%nSc0", 5));
	EXPECT_FALSE(z85_decode(decoded, "%nSc1", 5));
}

TEST(a_text_is_its_own_key_or_an_error_that_leaves_zeros)
{
	int accepted = 0;

	srand(1);
	for (int round = 0; round < 5000; round++) {
		char text[KXS_KEY_TEXT_SIZE], again[KXS_KEY_TEXT_SIZE], *exact;
		size_t len = round % 4 ? KXS_KEY_DIGITS : rand() % KXS_KEY_DIGITS;
		uint8_t key[KXS_KEY_BYTES];

		for (size_t i = 0; i < sizeof(key); i++)
			key[i] = rand();
		z85_encode(text, key, sizeof(key));
		text[rand() % KXS_KEY_DIGITS] = rand();
		/* With no NUL, so that a read past the end shows. */
		exact = memcpy(malloc(len), text, len);
		if (kxs_key_parse(exact, len, key)) {
			ASSERT_EQ(errno, EINVAL);
			ASSERT_FALSE(kxs_key_is_set(key));
		} else {
			z85_encode(again, key, sizeof(key));
			ASSERT_STREQ(again, text);
			accepted++;
		}
		free(exact);
	}
	EXPECT_GT(accepted, 1000);
}

TEST_HARNESS_MAIN
