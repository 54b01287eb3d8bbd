/* SPDX-License-Identifier: MIT */
/*
 * The memory behind contexts and sockets. It is never unmapped, and fork()
 * wipes it, so a stale handle can always be read and shows no magic.
 */
#ifndef KXS_HANDLE_H
#define KXS_HANDLE_H

#include "objects.h"

static inline bool kxs_handle_is(const void *handle, enum kxs_magic magic)
{
	return handle && __atomic_load_n((const enum kxs_magic *)handle, __ATOMIC_RELAXED) == magic;
}

/* Zeroed room for either kind; or NULL. It becomes valid when it is published. */
void *kxs_handle_alloc(void);
void kxs_handle_publish(void *handle, enum kxs_magic magic);

/* If @handle is valid, keeps any other thread from revoking it until it is unpinned. */
bool kxs_handle_pin(void *handle, enum kxs_magic magic);
void kxs_handle_unpin(void *handle);

/* Makes @handle invalid, if it was valid. The caller then tears it down and frees it. */
bool kxs_handle_revoke(void *handle, enum kxs_magic magic);
void kxs_handle_free(void *handle);

/* Fails as a call on an invalid handle of that kind must. */
int kxs_handle_fail(enum kxs_magic magic);

#endif
