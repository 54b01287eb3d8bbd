// SPDX-License-Identifier: MIT
/* The bridge's life, and that of its endpoints: from the program's calls to the module's orders. */
#include <errno.h>
#include <stdlib.h>
#include <sys/ioctl.h>

#include "lib/base/device.h"
#include "internal.h"

struct addition {
	struct endpoint *endpoint;
	struct endpoint_request *request;
};

struct closure {
	struct kxs_bridge *bridge;
	const struct bridge_socket *socket;
	uint32_t id;	/* 0: every endpoint */
};

static void forget(struct task *task)
{
	struct endpoint *endpoint = container_of(task, struct endpoint, task);

	task_remove(task);
	list_remove(&endpoint->closable);
	endpoint->ops->free(endpoint);
}

static void run_order(const struct kxs_order *order)
{
	struct endpoint *endpoint = (struct endpoint *)(uintptr_t)order->cookie;

	if (order->type == KXS_ORDER_FORGET)
		forget(&endpoint->task);
	else if (order->type == KXS_ORDER_AUTHORIZE && endpoint->ops->authorize)
		endpoint->ops->authorize(endpoint);
	else if (order->type != KXS_ORDER_CANCEL && endpoint->ops->try)
		endpoint->ops->try(endpoint, order);
	else if (order->type == KXS_ORDER_CANCEL && endpoint->ops->cancel)
		endpoint->ops->cancel(endpoint);
}

static void take_orders(struct watch *orders, uint32_t events UNUSED)
{
	for (int i = 0; i < LOOP_BATCH; i++) {
		struct kxs_order order = { .size = sizeof(order) };

		if (ioctl(orders->fd, KXS_IOC_ORDER, &order))
			return;
		run_order(&order);
	}
}

static int watch_orders(void *arg)
{
	struct kxs_bridge *bridge = arg;

	return watch_set(&bridge->loop, &bridge->orders, EPOLLIN);
}

static int start_bridge(struct bridge_context *context)
{
	struct kxs_bridge *bridge = calloc(1, sizeof(*bridge));
	int error;

	if (!bridge)
		return ENOMEM;
	bridge->orders = (struct watch){ .fd = context->fd, .ready = take_orders };
	bridge->features = context->features;
	list_init(&bridge->closable);
	list_init(&bridge->lookups);

	error = loop_start(&bridge->loop);
	if (error)
		goto free_bridge;
	error = loop_call(&bridge->loop, watch_orders, bridge);
	if (error)
		goto stop_loop;
	context->bridge = bridge;
	return 0;

stop_loop:
	loop_stop(&bridge->loop);
free_bridge:
	free(bridge);
	return error;
}

struct kxs_bridge *bridge_get(const struct bridge_socket *socket)
{
	struct bridge_context *context = socket->context;
	int error;

	pthread_mutex_lock(&context->lock);
	error = context->bridge ? 0 : start_bridge(context);
	pthread_mutex_unlock(&context->lock);
	if (!error)
		return context->bridge;

	if (error == EAGAIN)
		kxs_fail_because(error, "This endpoint needs a thread, and none can be started");
	else
		kxs_fail(error);
	return NULL;
}

void bridge_init(struct bridge_context *context, int fd, uint32_t features)
{
	*context = (struct bridge_context){ .fd = fd, .features = features };
	pthread_mutex_init(&context->lock, NULL);
}

void bridge_stop(struct bridge_context *context)
{
	pthread_mutex_destroy(&context->lock);
	if (!context->bridge)
		return;
	loop_stop(&context->bridge->loop);
	buffer_free(&context->bridge->wire);
	buffer_free(&context->bridge->parts);
	free(context->bridge);
	context->bridge = NULL;
}

/* On the thread that also takes the orders, so that none can overtake this. */
static int add(void *arg)
{
	const struct addition *addition = arg;
	struct endpoint_request *request = addition->request;
	struct endpoint *endpoint = addition->endpoint;
	struct kxs_shutdown_args undo = { .size = sizeof(undo) };
	struct kxs_bridge *bridge = endpoint->bridge;
	int fd = request->socket->fd, error;

	request->args.cookie = (uintptr_t)endpoint;
	if (kxs_ioctl(fd, request->spec.bind ? KXS_IOC_BIND : KXS_IOC_CONNECT, &request->args)) {
		error = errno;
		endpoint->ops->free(endpoint);
		return error;
	}
	endpoint->socket = request->socket;
	endpoint->id = request->args.id;
	task_add(&bridge->loop, &endpoint->task, forget);
	list_init(&endpoint->closable);

	error = endpoint->ops->start ? endpoint->ops->start(endpoint) : 0;
	if (error) {
		undo.id = endpoint->id;
		ioctl(fd, KXS_IOC_SHUTDOWN, &undo);
		if (endpoint->ops->close)
			endpoint->ops->close(endpoint);
	} else if (endpoint->ops->close) {
		list_insert_before(&bridge->closable, &endpoint->closable);
	}
	return error;
}

int endpoint_add(struct endpoint *endpoint, struct endpoint_request *request)
{
	struct addition addition = { endpoint, request };
	int error = loop_call(&endpoint->bridge->loop, add, &addition);

	return error ? kxs_fail(error) : 0;
}

static int close_endpoints(void *arg)
{
	const struct closure *closure = arg;
	struct list *head = &closure->bridge->closable, *link, *next;

	for (link = head->next; link != head; link = next) {
		struct endpoint *endpoint = container_of(link, struct endpoint, closable);

		next = link->next;
		if (endpoint->socket != closure->socket ||
		    (closure->id && endpoint->id != closure->id))
			continue;
		list_remove(link);
		endpoint->ops->close(endpoint);
	}
	return 0;
}

void bridge_close_endpoint(const struct bridge_socket *socket, uint32_t id)
{
	struct closure closure = { .socket = socket, .id = id };

	pthread_mutex_lock(&socket->context->lock);
	closure.bridge = socket->context->bridge;
	pthread_mutex_unlock(&socket->context->lock);
	if (closure.bridge)
		loop_call(&closure.bridge->loop, close_endpoints, &closure);
}

void bridge_close_socket(const struct bridge_socket *socket)
{
	bridge_close_endpoint(socket, 0);
}
