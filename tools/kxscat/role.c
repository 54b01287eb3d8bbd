// SPDX-License-Identifier: MIT
#include <xs/kxs.h>

#include "role.h"

static const struct role roles[KXS_TYPE_COUNT] = {
	[XS_PAIR]	 = { .mode = MODE_BOTH },
	[XS_PUSH]	 = { .mode = MODE_SEND },
	[XS_PULL]	 = { .mode = MODE_RECEIVE },
	[XS_PUB]	 = { .mode = MODE_SEND, .receivers = RECEIVERS_SUBSCRIBERS },
	[XS_XPUB]	 = { .mode = MODE_BOTH, .receivers = RECEIVERS_SUBSCRIBERS },
	[XS_SUB]	 = { .mode = MODE_RECEIVE, .subscribes = true },
	[XS_XSUB]	 = { .mode = MODE_RECEIVE, .subscribes = true },
	[XS_REQ]	 = { .mode = MODE_ASK },
	[XS_XREQ]	 = { .mode = MODE_BOTH, .envelope = ENVELOPE_DELIMITER },
	[XS_REP]	 = { .mode = MODE_ANSWER },
	[XS_XREP]	 = { .mode = MODE_ANSWER, .envelope = ENVELOPE_ROUTE },
	[XS_SURVEYOR]	 = { .mode = MODE_SURVEY, .receivers = RECEIVERS_PEERS },
	[XS_XSURVEYOR]	 = { .mode = MODE_SURVEY, .receivers = RECEIVERS_PEERS,
			     .envelope = ENVELOPE_NUMBER },
	[XS_RESPONDENT]	 = { .mode = MODE_ANSWER },
	[XS_XRESPONDENT] = { .mode = MODE_ANSWER, .envelope = ENVELOPE_ALL_BUT_LAST },
};

const struct role *role_of(int type)
{
	return &roles[type];
}
