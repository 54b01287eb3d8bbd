/* SPDX-License-Identifier: MIT */
/* --check: what stands between a newcomer and a first message, and the commands that mend it. */
#ifndef KXSSTAT_CHECK_H
#define KXSSTAT_CHECK_H

#include <stdbool.h>
#include <stddef.h>

#include "tools/common/cli.h"

bool check_all(void);

/* Whether this user can use the module. */
bool check_module(void);

/* Whether the kernel refused the module for its symbol versions. @path is NULL if not installed. */
bool check_explain_mismatch(const char *path);

/* Whether some RDMA port is up and has an address, which is then put in @host. */
bool check_fabric(char *host, size_t size);

/* Each prints one line. */
PRINTF_LIKE(2) void check_passed(const char *subject, const char *format, ...);
PRINTF_LIKE(2) void check_failed(const char *subject, const char *format, ...);
PRINTF_LIKE(1) void check_advice(const char *format, ...);
PRINTF_LIKE(1) void check_command(const char *format, ...);
PRINTF_LIKE(1) void check_root_command(const char *format, ...);

/* @name as one word that is safe to paste into a shell. It lasts for the next three calls. */
const char *shell_word(const char *name);

#endif
