// SPDX-License-Identifier: MIT
#include <stdio.h>
#include <string.h>

#include "error.h"
#include "server.h"
#include "services.h"
#include "watchers.h"

static struct service table[SERVICES_MAX];
static int count;
static bool withdrawn;

struct service *services_find(const char *name)
{
	for (int i = 0; i < count; i++)
		if (!strcmp(table[i].name, name))
			return &table[i];
	return NULL;
}

int services_count(void)
{
	return count;
}

void services_clear(void)
{
	count = 0;
	withdrawn = false;
	watchers_clear();
}

static void send_directory(const struct caller *caller, uint64_t id)
{
	const struct header header = {
		.kind = KIND_DIRECTORY,
		.type = TYPE_CARRAY,
		.id = id,
		.session = listener_session(caller),
		.len = withdrawn ? 0 : count * NAME_SIZE,
	};
	char names[SERVICES_MAX][NAME_SIZE];

	for (int i = 0; i < count; i++)
		memcpy(names[i], table[i].name, NAME_SIZE);
	listener_send(caller, &header, names);
}

void services_tell(const struct caller *caller, uint64_t id)
{
	/* A client that would miss the changes had better connect again. */
	if (watchers_add(caller))
		send_directory(caller, id);
	else
		listener_drop(caller);
}

static void send_change(const struct caller *caller)
{
	send_directory(caller, 0);
}

void services_withdraw(void)
{
	withdrawn = true;
	watchers_for_each(send_change);
}

int tpadvertise_full(char *svc_nm, void (*p_func)(TPSVCINFO *), char *fn_nm)
{
	struct service *service;

	clear_error();
	if (check_service_name(svc_nm))
		return -1;
	if (!p_func)
		return fail(TPEINVAL, "the function is NULL");
	if (check_server())
		return -1;
	service = services_find(svc_nm);
	if (service && service->function != p_func)
		return fail(TPEMATCH, "%s is served by %s", svc_nm, service->function_name);
	if (service)
		return 0;
	if (count == SERVICES_MAX)
		return fail(TPELIMIT, "a server has at most %d services", SERVICES_MAX);

	service = &table[count++];
	*service = (struct service){ .function = p_func };
	strcpy(service->name, svc_nm);
	snprintf(service->function_name, sizeof(service->function_name), "%s", fn_nm ?: svc_nm);
	watchers_for_each(send_change);
	return 0;
}

int tpunadvertise(char *svcname)
{
	struct service *service;

	clear_error();
	if (check_service_name(svcname) || check_server())
		return -1;
	service = services_find(svcname);
	if (!service)
		return fail(TPENOENT, "%s is not advertised", svcname);
	*service = table[--count];
	watchers_for_each(send_change);
	return 0;
}
