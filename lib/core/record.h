/* SPDX-License-Identifier: MIT */
/* The records that the module fills in for a program, whose idea of their size may differ. */
#ifndef KXS_RECORD_H
#define KXS_RECORD_H

#include <string.h>

#include "objects.h"

#define KXS_RECORD_MAX 4096

/* Readies the @size bytes at @record. Fields that the module does not know stay zero. */
static inline int kxs_record_clear(void *record, size_t size, size_t first_size)
{
	uint32_t size_field = size;

	if (!record)
		return kxs_fail(EFAULT);
	if (size < first_size || size > KXS_RECORD_MAX)
		return kxs_fail_because(EINVAL, "That is not the size of the record");
	memset(record, 0, size);
	memcpy(record, &size_field, sizeof(size_field));
	return 0;
}

#endif
