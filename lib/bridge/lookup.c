// SPDX-License-Identifier: MIT
#include <errno.h>
#include <netdb.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "lib/net/address.h"
#include "lookup.h"

/* For each context. Clients of one name share a thread, and further names wait their turn. */
#define LOOKUP_THREADS_MAX 32

struct lookup {
	/* The bridge's. */
	struct kxs_bridge *bridge;
	struct task task;
	struct list link;	/* in bridge->lookups, where those that run come first */
	struct list clients;

	/* Shared with the thread, which may outlive the bridge. */
	atomic_int holders;
	struct watch finished;	/* an eventfd; -1 until the thread runs */
	int family;
	char name[HOST_NAME_SIZE];
	struct lookup_result result;
};

static void release(struct lookup *lookup)
{
	if (atomic_fetch_sub(&lookup->holders, 1) > 1)
		return;
	if (lookup->finished.fd >= 0)
		close(lookup->finished.fd);
	free(lookup);
}

static void *resolve(void *arg)
{
	struct lookup *lookup = arg;
	struct addrinfo hints = { .ai_family = lookup->family, .ai_socktype = SOCK_STREAM };
	struct address_set *found = &lookup->result.found;
	struct addrinfo *list, *entry;
	int status;

	pthread_setname_np(pthread_self(), "kxs-lookup");
	status = getaddrinfo(lookup->name, NULL, &hints, &list);
	if (!status) {
		for (entry = list; entry && found->count < LOOKUP_ADDRESSES_MAX;
		     entry = entry->ai_next)
			found->addrs[found->count++] = addr_from_sockaddr(entry->ai_addr);
		freeaddrinfo(list);
	} else if (status == EAI_SYSTEM || status == EAI_MEMORY) {
		lookup->result.error = status == EAI_SYSTEM ? errno : ENOMEM;
	}
	eventfd_write(lookup->finished.fd, 1);
	release(lookup);
	return NULL;
}

static struct lookup_client *take_client(struct lookup *lookup)
{
	struct list *link = lookup->clients.next;

	if (list_empty(&lookup->clients))
		return NULL;
	list_remove(link);
	return container_of(link, struct lookup_client, link);
}

static void abandon(struct task *task)
{
	struct lookup *lookup = container_of(task, struct lookup, task);

	while (take_client(lookup))
		;
	watch_set(&lookup->bridge->loop, &lookup->finished, 0);
	list_remove(&lookup->link);
	task_remove(task);
	release(lookup);
}

static void complete(struct lookup *lookup)
{
	struct lookup_client *client;

	while ((client = take_client(lookup)))
		client->done(client, &lookup->result);
	abandon(&lookup->task);
}

static int start_thread(struct lookup *lookup)
{
	pthread_t thread;
	int error;

	lookup->finished.fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (lookup->finished.fd < 0)
		return errno;
	error = watch_set(&lookup->bridge->loop, &lookup->finished, EPOLLIN);
	if (error)
		return error;
	lookup->holders = 2;
	error = pthread_create(&thread, NULL, resolve, lookup);
	if (error)
		lookup->holders = 1;
	else
		pthread_detach(thread);
	return error;
}

static void start_waiting(struct kxs_bridge *bridge)
{
	struct list *link = bridge->lookups.next;
	int running = 0;

	while (link != &bridge->lookups && running < LOOKUP_THREADS_MAX) {
		struct lookup *lookup = container_of(link, struct lookup, link);
		int error = 0;

		link = link->next;
		if (lookup->finished.fd < 0)
			error = list_empty(&lookup->clients) ? ECANCELED : start_thread(lookup);
		if (error) {
			lookup->result.error = error;
			complete(lookup);
		} else {
			running++;
		}
	}
}

static void thread_finished(struct watch *finished, uint32_t events UNUSED)
{
	struct lookup *lookup = container_of(finished, struct lookup, finished);
	struct kxs_bridge *bridge = lookup->bridge;

	complete(lookup);
	start_waiting(bridge);
}

static struct lookup *find_or_add(struct kxs_bridge *bridge, const char *name, int family)
{
	struct lookup *lookup;

	for (struct list *at = bridge->lookups.next; at != &bridge->lookups; at = at->next) {
		lookup = container_of(at, struct lookup, link);
		if (lookup->family == family && !strcmp(lookup->name, name))
			return lookup;
	}

	lookup = calloc(1, sizeof(*lookup));
	if (!lookup)
		return NULL;
	lookup->bridge = bridge;
	lookup->holders = 1;
	lookup->finished = (struct watch){ .fd = -1, .ready = thread_finished };
	lookup->family = family;
	strcpy(lookup->name, name);
	list_init(&lookup->clients);
	list_insert_before(&bridge->lookups, &lookup->link);
	task_add(&bridge->loop, &lookup->task, abandon);
	return lookup;
}

void lookup_start(struct kxs_bridge *bridge, struct lookup_client *client, const char *name,
		  int family)
{
	struct lookup *lookup = find_or_add(bridge, name, family);

	if (!lookup) {
		client->done(client, &(struct lookup_result){ .error = ENOMEM });
		return;
	}
	list_insert_before(&lookup->clients, &client->link);
	start_waiting(bridge);
}
