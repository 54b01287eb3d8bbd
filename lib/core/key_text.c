// SPDX-License-Identifier: MIT
/* Reading a key that a person has typed or saved. It may be a secret, so no error quotes it. */
#include <unistd.h>

#include "lib/base/cancel_state.h"
#include "lib/base/error.h"
#include "key_text.h"

#define FILE_MAX	4096
#define UTF8_MARK	"\xef\xbb\xbf"

static bool is_blank(char c)
{
	return c == ' ' || (c >= '\t' && c <= '\r');
}

static void trim(const char **text, size_t *len)
{
	if (*len >= strlen(UTF8_MARK) && !memcmp(*text, UTF8_MARK, strlen(UTF8_MARK))) {
		*text += strlen(UTF8_MARK);
		*len -= strlen(UTF8_MARK);
	}
	while (*len && is_blank(**text)) {
		++*text;
		--*len;
	}
	while (*len && is_blank((*text)[*len - 1]))
		--*len;
}

static const char *flaw_in(const char *text, size_t len)
{
	if (!len)
		return "The key is empty: kxskey makes one, as 40 characters of Z85";
	if (memchr(text, '\0', len))
		return "The key is binary or UTF-16: save its Z85 as ASCII or UTF-8";
	if (memchr(text, '\n', len) || memchr(text, '\r', len))
		return "The key has more than one line: keep only its 40 characters of Z85";
	for (size_t i = 0; i < len; i++) {
		if (is_blank(text[i]))
			return "The key has a space inside: keep only its 40 characters of Z85";
		if (text[i] == '"' || text[i] == '\'')
			return "The key has a quotation mark: keep only its 40 characters of Z85";
		if (!z85_is_digit(text[i]))
			return "The key has a character that is not Z85";
	}
	if (len < KXS_KEY_DIGITS)
		return "The key is too short: give 40 characters of Z85, quoted in a shell";
	if (len > KXS_KEY_DIGITS)
		return "The key is too long: it must have 40 characters of Z85, not hex or base64";
	return NULL;
}

int kxs_key_parse(const char *text, size_t len, uint8_t *key)
{
	const char *flaw;

	if (!key || (!text && len))
		return kxs_fail(EFAULT);
	trim(&text, &len);
	flaw = flaw_in(text, len);
	if (!flaw && !z85_decode(key, text, len))
		flaw = "The key is damaged: five of its characters are out of Z85's range";
	if (!flaw && !kxs_key_is_set(key))
		flaw = "The key is all zeros: kxskey makes a real one";
	if (!flaw)
		return 0;
	explicit_bzero(key, KXS_KEY_BYTES);
	return kxs_fail_because(EINVAL, flaw);
}

/* Not through stdio, whose buffer would keep a copy. */
static ssize_t read_all(int fd, char *text, size_t room)
{
	size_t len = 0;

	while (len < room) {
		ssize_t got = read(fd, text + len, room - len);

		if (!got)
			return len;
		if (got < 0 && errno != EINTR)
			return kxs_fail(errno);
		len += got > 0 ? got : 0;
	}
	return kxs_fail_because(EINVAL,
				"The file is too long for a key, which is 40 characters of Z85");
}

int kxs_key_read(int fd, uint8_t *key)
{
	int state = cancel_disable();
	char text[FILE_MAX];
	ssize_t len = read_all(fd, text, sizeof(text));
	int result = len < 0 ? -1 : kxs_key_parse(text, len, key);

	explicit_bzero(text, sizeof(text));
	cancel_restore(state);
	return result;
}
