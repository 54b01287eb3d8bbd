// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "tools/common/cli.h"

#include "keys.h"

static uint8_t secret[KXS_KEY_BYTES];

void keys_wipe(void)
{
	explicit_bzero(secret, sizeof(secret));
}

static void explain_missing(const char *path, int error)
{
	bool is_key = !kxs_key_parse(path, strlen(path), secret);

	keys_wipe();
	/* A name that looks like a key is not quoted, as it may well be the secret. */
	if (is_key)
		complain("--secret-key takes a file, never the key itself: %s", strerror(error));
	else
		complain("%s: %s", path, strerror(error));
}

bool keys_load(const struct options *options)
{
	const char *path = options->secret_key_file;
	int fd, failed;

	if (!path)
		return true;
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0) {
		explain_missing(path, errno);
		return false;
	}
	failed = kxs_key_read(fd, secret);
	if (failed)
		complain("%s: %s", path, xs_strerror(errno));
	close(fd);
	return !failed;
}

int keys_hand_over(void *socket, const struct options *options)
{
	const char *server = options->server_key;
	uint8_t key[KXS_KEY_BYTES];
	int failed;

	if (!options->secret_key_file)
		return 0;
	failed = xs_setsockopt(socket, KXS_SECRET_KEY, secret, sizeof(secret));
	keys_wipe();
	if (!failed && server)
		failed = kxs_key_parse(server, strlen(server), key) ?:
			 xs_setsockopt(socket, KXS_SERVER_KEY, key, sizeof(key));
	for (size_t i = 0; !failed && i < options->allowed_key_count; i++)
		failed = kxs_allow_key(socket, options->allowed_keys[i]);
	return failed;
}
