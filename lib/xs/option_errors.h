/* SPDX-License-Identifier: MIT */
/* Words for an option that was turned down. The module decides; these only explain its errno. */
#ifndef KXS_OPTION_ERRORS_H
#define KXS_OPTION_ERRORS_H

#include <stddef.h>

/* Call these after a failure. Both keep errno, and return -1. */
int explain_set_failure(int socket_type, int option, const void *value, size_t len);
int explain_get_failure(int option);

#endif
