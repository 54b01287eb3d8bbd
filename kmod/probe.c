// SPDX-License-Identifier: GPL-2.0
/* Kbuild compiles this once for each PROBE_X, and defines HAVE_X if that works. */

#ifdef PROBE_BLAKE2S_CTX
#include <crypto/blake2s.h>
#define PROBE ((void)sizeof(struct blake2s_ctx))
#endif

#ifdef PROBE_EVENTFD_SIGNAL_VOID
#include <linux/eventfd.h>
#define PROBE eventfd_signal(NULL)
#endif

#ifdef PROBE_HRTIMER_SETUP
#include <linux/hrtimer.h>
#define PROBE hrtimer_setup(NULL, NULL, CLOCK_MONOTONIC, HRTIMER_MODE_REL)
#endif

#ifdef PROBE_TIMER_DELETE_SYNC
#include <linux/timer.h>
#define PROBE timer_delete_sync(NULL)
#endif

#ifdef PROBE_VM_FLAGS_SET
#include <linux/mm.h>
#define PROBE vm_flags_set(NULL, 0)
#endif

static void __maybe_unused probe(void)
{
	PROBE;
}
