// SPDX-License-Identifier: MIT
/* A setting that is empty is an error: were it taken as unset, a slip would drop the protection. */
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <xatmi.h>
#include <xs/kxs.h>

#include "error.h"
#include "keys.h"

#define SECRET_FILE	"KXS_ATMI_SECRET_KEY_FILE"
#define SERVER_KEYS	"KXS_ATMI_SERVER_KEYS"
#define ALLOW_KEYS	"KXS_ATMI_ALLOW_KEYS"

static int fail_for(const char *variable)
{
	return fail(TPESYSTEM, "%s: %s", variable, xs_strerror(errno));
}

static int set_secret(void *socket, const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC), result = 0;
	uint8_t secret[KXS_KEY_BYTES];

	/* The name is not quoted, in case it is the secret itself. */
	if (fd < 0)
		return fail(TPESYSTEM, SECRET_FILE " names no file that can be read: %m");
	if (kxs_key_read(fd, secret) ||
	    xs_setsockopt(socket, KXS_SECRET_KEY, secret, sizeof(secret)))
		result = fail_for(SECRET_FILE);
	explicit_bzero(secret, sizeof(secret));
	close(fd);
	return result;
}

/* Returns how many keys the variable lists, and those in @keys, which the caller frees. */
static int read_list(const char *variable, uint8_t **keys)
{
	const char *text = getenv(variable);
	int count = 1;

	for (const char *at = text; *at; at++)
		count += *at == ',';
	*keys = calloc(count, KXS_KEY_BYTES);
	if (!*keys)
		return fail(TPEOS, "no memory for %s", variable);
	for (int i = 0; i < count; i++) {
		size_t len = strcspn(text, ",");

		if (kxs_key_parse(text, len, *keys + i * KXS_KEY_BYTES))
			return fail(TPESYSTEM, "%s, key %d: %s", variable, i + 1,
				    xs_strerror(errno));
		text += len + 1;
	}
	return count;
}

static int set_server_key(void *socket, int index, int servers)
{
	uint8_t *keys;
	int count = read_list(SERVER_KEYS, &keys), result = 0;

	if (count < 0)
		result = -1;
	else if (count != 1 && count != servers)
		result = fail(TPESYSTEM, SERVER_KEYS " has %d keys: give one, or %d for one each",
			      count, servers);
	else if (xs_setsockopt(socket, KXS_SERVER_KEY, keys + index % count * KXS_KEY_BYTES,
			       KXS_KEY_BYTES))
		result = fail_for(SERVER_KEYS);
	free(keys);
	return result;
}

static int set_allowed(void *socket)
{
	uint8_t *keys;
	int count = read_list(ALLOW_KEYS, &keys), result = count < 0 ? -1 : 0;

	if (!result && xs_setsockopt(socket, KXS_ALLOW_KEYS, keys, count * KXS_KEY_BYTES))
		result = fail_for(ALLOW_KEYS);
	free(keys);
	return result;
}

int keys_set_client(void *socket, int index, int count)
{
	const char *path = getenv(SECRET_FILE);

	if (!path != !getenv(SERVER_KEYS))
		return fail(TPESYSTEM, "a client with keys needs both %s and %s", SECRET_FILE,
			    SERVER_KEYS);
	return path ? set_secret(socket, path) ?: set_server_key(socket, index, count) : 0;
}

int keys_set_server(void *socket)
{
	const char *path = getenv(SECRET_FILE);
	bool restricts = getenv(ALLOW_KEYS);

	if (!path)
		return restricts ? fail(TPESYSTEM, ALLOW_KEYS " needs " SECRET_FILE) : 0;
	return set_secret(socket, path) ?: restricts ? set_allowed(socket) : 0;
}

void keys_explain(int cause, char *text, size_t size)
{
	size_t len = strlen(text);

	if (cause == KXS_CAUSE_NO_KEYS)
		snprintf(text + len, size - len, " (set " SECRET_FILE " at both ends)");
	else if (cause == KXS_CAUSE_WRONG_SERVER_KEY)
		snprintf(text + len, size - len, " (check " SERVER_KEYS ")");
	else if (cause == KXS_CAUSE_KEY_DENIED)
		snprintf(text + len, size - len, " (check the server's " ALLOW_KEYS ")");
}
