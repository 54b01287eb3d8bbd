/* SPDX-License-Identifier: GPL-2.0 */
/* Every difference between the supported kernels. probe.c finds them. */
#ifndef KXS_COMPAT_H
#define KXS_COMPAT_H

#include <linux/eventfd.h>
#include <linux/hrtimer.h>
#include <linux/mm.h>
#include <linux/timer.h>
#include <linux/version.h>

#include "probed.h"

#ifndef __uninitialized
#define __uninitialized
#endif

/* No header shows this. It is true of 6.1 and not of 6.12, and wrongly true only costs time. */
#define RXE_NOTIFIES_BY_TASKLET (LINUX_VERSION_MAJOR == 6 && LINUX_VERSION_PATCHLEVEL < 12)

#ifndef HAVE_BLAKE2S_CTX
#define blake2s_ctx blake2s_state
#endif

#ifndef HAVE_EVENTFD_SIGNAL_VOID
#define eventfd_signal(ctx) eventfd_signal(ctx, 1)
#endif

#ifndef HAVE_HRTIMER_SETUP
static inline void hrtimer_setup(struct hrtimer *timer,
				 enum hrtimer_restart (*function)(struct hrtimer *timer),
				 clockid_t clock, enum hrtimer_mode mode)
{
	hrtimer_init(timer, clock, mode);
	timer->function = function;
}
#endif

#ifndef HAVE_TIMER_DELETE_SYNC
#define timer_delete_sync(timer) del_timer_sync(timer)
#endif

#ifndef HAVE_VM_FLAGS_SET
static inline void vm_flags_set(struct vm_area_struct *vma, unsigned long flags)
{
	vma->vm_flags |= flags;
}
#endif

#endif
