// SPDX-License-Identifier: MIT
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "error.h"
#include "token.h"

int token_choose(struct token *token, const TPINIT *info)
{
	const char *text = getenv("KXS_ATMI_TOKEN") ?: "";

	_Static_assert(sizeof(info->passwd) <= KXS_TOKEN_MAX, "any password is a token");

	if (info && info->passwd[0]) {
		*token = (struct token){ .source = "tpinit()'s passwd" };
		memcpy(token->text, info->passwd, strnlen(info->passwd, sizeof(info->passwd)));
		return 0;
	}
	if (strlen(text) > KXS_TOKEN_MAX)
		return fail(TPESYSTEM, "KXS_ATMI_TOKEN has %zu bytes; a token has at most %d",
			    strlen(text), KXS_TOKEN_MAX);
	*token = (struct token){ .source = "KXS_ATMI_TOKEN" };
	strcpy(token->text, text);
	return 0;
}

void token_explain(const struct token *token, const char *endpoint, int cause, char *text,
		   size_t size)
{
	size_t len = strlen(text);

	if (cause == KXS_CAUSE_BAD_TOKEN && token->text[0])
		snprintf(text + len, size - len, " (%s is not this server's token)", token->source);
	else if (cause == KXS_CAUSE_BAD_TOKEN)
		snprintf(text + len, size - len, " (this client has no token: set KXS_ATMI_TOKEN)");
	/* Elsewhere a server that wants a token just hangs up. */
	else if (token->text[0] && cause != KXS_CAUSE_NO_LISTENER && strncmp(endpoint, "rdma:", 5))
		snprintf(text + len, size - len, " (only rdma:// carries the token)");
}
