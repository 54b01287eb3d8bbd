/* SPDX-License-Identifier: MIT */
/* What this server offers. */
#ifndef ATMI_SERVICES_H
#define ATMI_SERVICES_H

#include <xatmi.h>

#include "listener.h"

struct service {
	char name[NAME_SIZE];
	char function_name[XATMI_SERVICE_NAME_LENGTH + 1];
	void (*function)(TPSVCINFO *info);
};

/* The result lasts until the next change to the table. */
struct service *services_find(const char *name);
int services_count(void);
void services_clear(void);

/* Sends the directory, in answer to the query @id. */
void services_tell(const struct caller *caller, uint64_t id);
/* Tells every client, now and until services_clear(), that there are none. The table stays. */
void services_withdraw(void);

#endif
