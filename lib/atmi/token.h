/* SPDX-License-Identifier: MIT */
/* What a client presents to servers that set KXS_REQUIRE_TOKEN. No error ever quotes it. */
#ifndef ATMI_TOKEN_H
#define ATMI_TOKEN_H

#include <xatmi.h>
#include <xs/kxs.h>

struct token {
	char text[KXS_TOKEN_MAX + 1];	/* empty: none */
	const char *source;
};

/* The password of @info, if there is one; or else KXS_ATMI_TOKEN. */
int token_choose(struct token *token, const TPINIT *info);
/* Adds to the words in @text what the token has to do with a dial that failed for @cause. */
void token_explain(const struct token *token, const char *endpoint, int cause, char *text,
		   size_t size);

#endif
