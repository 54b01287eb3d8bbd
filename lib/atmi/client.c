// SPDX-License-Identifier: MIT
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <xatmi.h>

#include "client.h"
#include "clock.h"
#include "error.h"
#include "timeout.h"
#include "lib/base/cancel_state.h"

static pthread_key_t thread_key;
static int key_error;

static void client_free(void *pointer)
{
	struct client *client = pointer;
	int state = cancel_disable();

	calls_close_all(&client->calls);
	for (int i = 0; i < client->link_count; i++)
		link_close(&client->links[i]);
	while (client->context && xs_term(client->context) && errno == EINTR)
		;
	free(client->links);
	free(client->fds);
	free(client);
	cancel_restore(state);
}

/* The sockets are the parent's. A child that makes calls dials for itself. */
static void forget_in_child(void)
{
	pthread_setspecific(thread_key, NULL);
}

__attribute__((constructor)) static void make_thread_key(void)
{
	key_error = pthread_key_create(&thread_key, client_free) ?:
		    pthread_atfork(NULL, NULL, forget_in_child);
}

static int list_server(const char *endpoint, void *context)
{
	struct client *client = context;
	struct link *links;

	if (strlen(endpoint) >= KXS_ENDPOINT_MAX)
		return fail(TPESYSTEM, "KXS_ATMI_SERVERS: %.40s... is too long", endpoint);
	links = reallocarray(client->links, client->link_count + 1, sizeof(*links));
	if (!links)
		return fail(TPEOS, "no memory for the list of servers");
	client->links = links;
	links[client->link_count] = (struct link){};
	strcpy(links[client->link_count++].endpoint, endpoint);
	return 0;
}

static int dial_servers(struct client *client)
{
	int count = client->link_count, first;

	if (!count)
		return fail(TPENOENT, "KXS_ATMI_SERVERS names no server");
	client->fds = calloc(count, sizeof(*client->fds));
	client->context = client->fds ? xs_init() : NULL;
	if (!client->context)
		return fail(TPEOS, "no context for KXS_ATMI_SERVERS: %s", xs_strerror(errno));

	/* The first server to answer gets the first call, and many clients make only one. */
	first = fresh_number() % count;
	for (int i = 0; i < count; i++) {
		int index = (first + i) % count;
		struct link *link = &client->links[index];

		link->linger_ms = ms_until(clock_now() + client->default_timeout_s * SECOND);
		link->token = &client->token;
		if (link_open(link, client->context, &client->calls, index, count))
			return -1;
	}
	return 0;
}

static int remember(struct client *client)
{
	errno = key_error ?: pthread_setspecific(thread_key, client);
	return errno ? fail(TPEOS, "no room for this thread's client: %m") : 0;
}

struct client *client_if_any(void)
{
	return key_error ? NULL : pthread_getspecific(thread_key);
}

static int set_up(struct client *client, const TPINIT *info)
{
	calls_init(&client->calls);
	client->default_timeout_s = timeout_from_environment();
	if (client->default_timeout_s < 0 || token_choose(&client->token, info) ||
	    walk_endpoints(getenv("KXS_ATMI_SERVERS"), list_server, client))
		return -1;
	return dial_servers(client) ?: remember(client);
}

static struct client *client_new(const TPINIT *info)
{
	struct client *client = calloc(1, sizeof(*client));
	int state;

	if (!client) {
		fail(TPEOS, "no memory for a client");
		return NULL;
	}
	state = cancel_disable();
	if (set_up(client, info)) {
		client_free(client);
		client = NULL;
	}
	cancel_restore(state);
	return client;
}

struct client *client_get(void)
{
	return client_if_any() ?: client_new(NULL);
}

int tpinit(TPINIT *tpinfo)
{
	const struct client *client = client_if_any();

	clear_error();
	if (!client)
		return client_new(tpinfo) ? 0 : -1;
	if (tpinfo && tpinfo->passwd[0] &&
	    strncmp(tpinfo->passwd, client->token.text, sizeof(tpinfo->passwd)))
		return fail(TPEPROTO, "this thread has dialled without that passwd: call tpterm()");
	return 0;
}

int tpterm(void)
{
	struct client *client = client_if_any();

	clear_error();
	if (client) {
		pthread_setspecific(thread_key, NULL);
		client_free(client);
	}
	return 0;
}

int64_t client_start_timer(struct client *client, int chosen_s, long flags)
{
	client->timeout_chosen = chosen_s;
	client->timeout_s = chosen_s ?: client->default_timeout_s;
	return flags & TPNOTIME ? NEVER : clock_now() + client->timeout_s * SECOND;
}

/* With one server, whose answer is all that is wanted, the module has a cheaper wait. */
static int poll_links(struct client *client, int timeout_ms)
{
	struct pollfd *only = client->fds;

	if (client->link_count == 1 && only->fd >= 0 && !(only->events & POLLOUT)) {
		int ready = kxs_wait_input(client->links->socket, timeout_ms);

		only->revents = ready > 0 ? ready : 0;
		if (ready > 0 || errno == EAGAIN)
			return ready > 0;
		if (errno == EINTR)
			return -1;
	}
	return poll(client->fds, client->link_count, timeout_ms);
}

int client_wait(struct client *client, int timeout_ms, long flags)
{
	int ready;

	for (int i = 0; i < client->link_count; i++)
		client->fds[i] = link_interest(&client->links[i]);
	ready = poll_links(client, timeout_ms);
	if (ready < 0 && errno != EINTR)
		return fail(TPEOS, "poll: %m");
	if (ready < 0)
		return flags & TPSIGRSTRT || !timeout_ms ? 1 :
		       fail(TPGOTSIG, "a signal came, and TPSIGRSTRT was not given");

	for (int i = 0; i < client->link_count; i++) {
		if (client->fds[i].revents & POLLNVAL)
			return fail(TPEOS, "the program has closed fd %d, which leads to %s",
				    client->fds[i].fd, client->links[i].endpoint);
		link_serve(&client->links[i], client->fds[i].revents, &client->calls);
	}
	return ready > 0;
}
