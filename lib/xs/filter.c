// SPDX-License-Identifier: MIT
#include <stdlib.h>

#include "lib/base/compiler.h"
#include "filter.h"

#define PLUGIN_VERSION 1

/* A context's list of these is its api_data. It only grows, at its head. */
struct plugin {
	struct plugin *next;
	const xs_filter_t *ops;
	int id;
};

/* One socket's use of one plug-in, and the "core" that the plug-in is given. */
struct filter {
	struct filter *next;
	const xs_filter_t *ops;
	void *state;
	/*
	 * Two counts of its subscriptions, as each may fall short: a plug-in need not
	 * announce any, and may accept the removal of one that it never had.
	 */
	size_t accepted;
	size_t announced;
};

/* All of a socket's filters, as the one that the core asks. */
struct filter_set {
	struct kxs_filter base;
	struct filter *first;
	bool pass_all;		/* KXS_OPT_PASS_ALL */
};

static void free_plugins(void *first)
{
	for (struct plugin *plugin = first, *next; plugin; plugin = next) {
		next = plugin->next;
		free(plugin);
	}
}

int plugin_add(struct kxs_context *context, const xs_filter_t *ops)
{
	struct plugin *plugin;
	void *first;

	if (!ops)
		return kxs_fail(EFAULT);
	if (ops->type != XS_PLUGIN_FILTER || ops->version != PLUGIN_VERSION)
		return kxs_fail_because(ENOTSUP, "The plug-in is not a filter of version 1");
	if (!ops->id || !ops->sf_create || !ops->sf_destroy || !ops->sf_subscribe ||
	    !ops->sf_unsubscribe || !ops->sf_match)
		return kxs_fail_because(EINVAL, "The plug-in lacks id or one of the sf_ functions");

	plugin = malloc(sizeof(*plugin));
	if (!plugin)
		return kxs_fail(ENOMEM);
	plugin->ops = ops;
	plugin->id = ops->id(NULL);

	store_release(&context->free_api_data, free_plugins);
	first = load_acquire(&context->api_data);
	do {
		plugin->next = first;
	} while (!__atomic_compare_exchange_n(&context->api_data, &first, plugin, true,
					      __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE));
	return 0;
}

int plugin_chosen(const struct kxs_socket *socket, const xs_filter_t **ops)
{
	const struct plugin *plugin = load_acquire(&socket->context->api_data);
	int id;

	if (plugin && kxs_get_int_option(socket->fd, XS_FILTER, &id))
		return -1;
	while (plugin && plugin->id != id)
		plugin = plugin->next;
	*ops = plugin ? plugin->ops : NULL;
	return 0;
}

static bool any_accepts(const struct kxs_filter *base, const void *data, size_t len)
{
	const struct filter_set *set = (const struct filter_set *)base;

	for (struct filter *filter = set->first; filter; filter = filter->next)
		if (filter->ops->sf_match(filter, filter->state, data, len))
			return true;
	return false;
}

static void free_set(struct kxs_filter *base)
{
	struct filter_set *set = (struct filter_set *)base;

	while (set->first) {
		struct filter *filter = set->first;

		set->first = filter->next;
		filter->ops->sf_destroy(filter, filter->state);
		free(filter);
	}
	free(set);
}

/* Made on first need; NULL if memory is out. */
static struct filter_set *filters_of(struct kxs_socket *socket)
{
	if (!socket->filter) {
		struct filter_set *set = calloc(1, sizeof(*set));

		if (!set)
			return NULL;
		set->base = (struct kxs_filter){ .accepts = any_accepts, .free = free_set };
		socket->filter = &set->base;
	}
	return (struct filter_set *)socket->filter;
}

static struct filter *filter_of(struct kxs_socket *socket, const xs_filter_t *ops)
{
	struct filter_set *set = filters_of(socket);
	struct filter *filter;

	for (filter = set ? set->first : NULL; filter; filter = filter->next)
		if (filter->ops == ops)
			return filter;

	filter = set ? calloc(1, sizeof(*filter)) : NULL;
	if (!filter) {
		kxs_fail(ENOMEM);
		return NULL;
	}
	filter->ops = ops;
	filter->state = ops->sf_create(filter);
	filter->next = set->first;
	set->first = filter;
	return filter;
}

static int set_pass_all(struct kxs_socket *socket, int on)
{
	struct filter_set *set = filters_of(socket);

	if (on != set->pass_all && kxs_set_option(socket->fd, KXS_OPT_PASS_ALL, &on, sizeof(on)))
		return -1;
	set->pass_all = on;
	return 0;
}

/* Ends a change of subscriptions, for which the plug-in has returned @result. */
static int finish_change(struct kxs_socket *socket, int result)
{
	int error = errno ?: EINVAL;
	bool in_use = false;

	for (const struct filter *filter = filters_of(socket)->first; filter; filter = filter->next)
		in_use |= filter->accepted || filter->announced;
	if (set_pass_all(socket, in_use))
		return -1;
	return result < 0 ? kxs_fail(error) : 0;
}

int filter_subscribe(struct kxs_socket *socket, const xs_filter_t *ops, const void *topic,
		     size_t len)
{
	struct filter *filter = filter_of(socket, ops);
	int result;

	/* The step that may fail comes first, so that the plug-in has nothing to undo. */
	if (!filter || set_pass_all(socket, true))
		return -1;
	errno = 0;
	result = ops->sf_subscribe(filter, filter->state, topic, len);
	if (result >= 0)
		filter->accepted++;
	return finish_change(socket, result);
}

int filter_unsubscribe(struct kxs_socket *socket, const xs_filter_t *ops, const void *topic,
		       size_t len)
{
	struct filter *filter = filter_of(socket, ops);
	int result;

	if (!filter)
		return -1;
	errno = 0;
	result = ops->sf_unsubscribe(filter, filter->state, topic, len);
	if (result >= 0 && filter->accepted)
		filter->accepted--;
	return finish_change(socket, result);
}

int xs_filter_subscribed(void *core, const unsigned char *data UNUSED, size_t size UNUSED)
{
	struct filter *filter = core;

	if (!filter)
		return kxs_fail(EFAULT);
	filter->announced++;
	return 0;
}

int xs_filter_unsubscribed(void *core, const unsigned char *data UNUSED, size_t size UNUSED)
{
	struct filter *filter = core;

	if (!filter)
		return kxs_fail(EFAULT);
	if (filter->announced)
		filter->announced--;
	return 0;
}

int xs_filter_matching(void *core UNUSED, void *subscriber UNUSED)
{
	return kxs_fail_because(ENOTSUP, "kxs runs filter plug-ins at the subscriber only");
}
