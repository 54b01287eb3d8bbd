// SPDX-License-Identifier: MIT
#include <ctype.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>

#include "tools/common/cli.h"

#include "filter.h"

static int type_named(const char *name)
{
	if (!strcasecmp(name, "dealer"))
		return XS_DEALER;
	if (!strcasecmp(name, "router"))
		return XS_ROUTER;
	for (int type = 0; type < KXS_TYPE_COUNT; type++) {
		if (!strcasecmp(name, kxs_type_name(type)))
			return type;
	}
	usage_error("'%s' is not a socket type, such as push or rep", name);
}

static int state_named(const char *name)
{
	for (int state = KXS_ENDPOINT_LISTENING; state <= KXS_ENDPOINT_REFUSED; state++) {
		if (!strcasecmp(name, kxs_name_of_endpoint_state(state)))
			return state;
	}
	usage_error("'%s' is not listening, connecting, connected, waiting or refused", name);
}

void filter_add_types(struct filter *filter, char *names)
{
	while (names)
		filter->types |= 1U << type_named(strsep(&names, ","));
}

void filter_add_states(struct filter *filter, char *names)
{
	while (names)
		filter->states |= 1U << state_named(strsep(&names, ","));
}

void filter_set_user(struct filter *filter, const char *name_or_number)
{
	const struct passwd *user = getpwnam(name_or_number);

	if (user)
		filter->uid = user->pw_uid;
	else if (isdigit((unsigned char)*name_or_number))
		filter->uid = number_argument("user", name_or_number, 0, UINT32_MAX);
	else
		usage_error("there is no user '%s'", name_or_number);
}

static bool has_bit(uint32_t set, uint32_t bit)
{
	return bit < 32 && (set >> bit & 1);
}

/* A dial that got through in the end is fine. A listener has failed whomever it turned away. */
static bool is_failing(const struct kxs_endpoint_info *endpoint)
{
	return endpoint->state != KXS_ENDPOINT_CONNECTED && endpoint->last_failure.cause;
}

static bool endpoint_passes(const struct filter *filter, const struct kxs_endpoint_info *endpoint)
{
	bool in_state = has_bit(filter->states, endpoint->state) ||
			(endpoint->peers && has_bit(filter->states, KXS_ENDPOINT_CONNECTED));

	return (!filter->states || in_state) && (!filter->failing || is_failing(endpoint)) &&
	       (!filter->endpoint || strstr(endpoint->text, filter->endpoint));
}

static bool socket_passes(const struct filter *filter, const struct socket *socket)
{
	if ((filter->pid != ANY && socket->info.pid != filter->pid) ||
	    (filter->uid != ANY && socket->info.uid != filter->uid) ||
	    (filter->types && !has_bit(filter->types, socket->info.type)))
		return false;
	for_each_endpoint(endpoint, socket) {
		if (endpoint_passes(filter, endpoint))
			return true;
	}
	return !filter->states && !filter->failing && !filter->endpoint;
}

bool filter_apply(const struct filter *filter, const struct snapshot *snapshot,
		  struct snapshot *view)
{
	*view = (struct snapshot){
		.sockets = calloc(snapshot->socket_count + 1, sizeof(*view->sockets)),
	};
	if (!view->sockets)
		return false;
	for_each_socket(socket, snapshot) {
		if (socket_passes(filter, socket))
			view->sockets[view->socket_count++] = *socket;
	}
	return true;
}
