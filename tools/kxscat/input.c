// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/common/cli.h"
#include "tools/common/setting.h"

#include "input.h"

/* The module enforces this. Knowing it keeps kxscat from reading an endless line into memory. */
static size_t largest_message(void)
{
	char text[32];
	size_t max;

	read_setting(text, sizeof(text), "/sys/module/kxs/parameters/max_message_bytes");
	return sscanf(text, "%zu", &max) == 1 && max < KXS_PART_LEN ? max : KXS_PART_LEN;
}

void input_fail(struct input *input, const char *why)
{
	if (input->one_message)
		complain("%s: %s", input->name, why);
	else
		complain("%s, line %" PRIu64 ": %s", input->name, input->taken + 1, why);
	input->state = INPUT_FAILED;
}

static void fail_as_too_long(struct input *input)
{
	char why[96];

	snprintf(why, sizeof(why), "longer than the largest message, %zu bytes (max_message_bytes)",
		 input->lines.max_len);
	input_fail(input, why);
}

/* A byte order mark, and then a character whose other half is NUL. */
static bool looks_like_utf16(const struct span *line)
{
	return line->len >= 4 && ((!memcmp(line->data, "\xff\xfe", 2) && !line->data[3]) ||
				  (!memcmp(line->data, "\xfe\xff", 2) && !line->data[2]));
}

/* Such input may be meant as it is, so it is sent all the same. */
static void warn_of_other_line_ends(const struct input *input)
{
	const struct span *first = &input->next;

	if (looks_like_utf16(first))
		complain("%s looks like UTF-16: pass it through iconv -f UTF-16", input->name);
	else if (input->lines.ended && memchr(first->data, '\r', first->len))
		complain("%s has CR but no LF, so it is one message: see tr '\\r' '\\n'",
			 input->name);
}

static void find_next(struct input *input)
{
	switch (lines_next(&input->lines, &input->next)) {
	case LINES_FOUND:
		input->state = INPUT_READY;
		if (!input->taken && !input->one_message)
			warn_of_other_line_ends(input);
		break;
	case LINES_NEED_MORE:
		input->state = INPUT_WAITING;
		break;
	case LINES_TOO_LONG:
		fail_as_too_long(input);
		break;
	case LINES_END:
		input->state = INPUT_ENDED;
	}
}

void input_read(struct input *input)
{
	size_t room;
	char *place = lines_room(&input->lines, &room);
	ssize_t len = place ? read(input->fd, place, room) : -1;

	if (len >= 0) {
		lines_filled(&input->lines, len);
		find_next(input);
	} else if (errno != EINTR && errno != EAGAIN) {
		input_fail(input, strerror(errno));
	}
}

void input_take(struct input *input)
{
	if (++input->taken == input->limit)
		input->state = INPUT_ENDED;
	else if (!input->one_message)
		find_next(input);
}

/* --count limits what is sent only where nothing else is counted, or each message has its reply. */
static uint64_t message_limit(const struct options *options, bool one_message)
{
	enum mode mode = options->role->mode;

	if (options->refusal || mode == MODE_RECEIVE)
		return 0;
	if (mode == MODE_ANSWER)
		return one_message ? NO_COUNT : 0;
	if (options->count != NO_COUNT && (mode == MODE_SEND || mode == MODE_ASK))
		return options->count;
	return one_message ? 1 : NO_COUNT;
}

static void open_file(struct input *input, const char *path)
{
	struct stat status;

	input->name = path;
	/* Opening a FIFO would otherwise wait for its writer, and heed no timeout. */
	input->fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	if (input->fd < 0 || fstat(input->fd, &status))
		input_fail(input, strerror(errno));
	else if (S_ISDIR(status.st_mode))
		input_fail(input, strerror(EISDIR));
	else if (S_ISREG(status.st_mode) && (uint64_t)status.st_size > input->lines.max_len)
		fail_as_too_long(input);
}

bool input_open(struct input *input, const struct options *options)
{
	*input = (struct input){
		.name = "standard input",
		.fd = STDIN_FILENO,
		.one_message = options->data || options->file,
	};
	input->limit = message_limit(options, input->one_message);
	input->interactive = !input->one_message && isatty(STDIN_FILENO);
	lines_init(&input->lines, largest_message(), input->one_message);

	if (!input->limit) {
		input->state = INPUT_ENDED;
	} else if (options->data) {
		input->name = "--data";
		input->next = (struct span){ options->data, strlen(options->data) };
		input->state = INPUT_READY;
	} else if (options->file && strcmp(options->file, "-")) {
		open_file(input, options->file);
	}
	return input->state != INPUT_FAILED;
}

void input_close(struct input *input)
{
	if (input->fd > STDIN_FILENO)
		close(input->fd);
	lines_free(&input->lines);
}
