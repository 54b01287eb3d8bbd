// SPDX-License-Identifier: GPL-2.0
/*
 * For emulated guests only. The kernel patches its own code by way of a passing int3. If one CPU
 * translates that int3 just as another overwrites it, QEMU keeps the stale translation, and the
 * kernel dies of a breakpoint that is not there. This has QEMU translate the instruction again.
 */

#include <linux/ftrace.h>
#include <linux/kdebug.h>
#include <linux/module.h>
#include <linux/notifier.h>
#include <linux/version.h>

#include <asm/text-patching.h>

/* A store drops the translations of its address. This one is atomic, and changes nothing. */
static void touch_code(u8 *code)
{
	unsigned long cr0 = read_cr0();

	/* Not write_cr0(), which will not let go of the write protection. */
	asm volatile("mov %1, %%cr0; lock orb $0, %0; mov %2, %%cr0"
		     : "+m" (*code) : "r" (cr0 & ~X86_CR0_WP), "r" (cr0));
}

/* Returns whether the int3 that trapped with @regs was stale. One that is really there is fatal. */
static bool mend(struct pt_regs *regs)
{
	u8 *code = (u8 *)regs->ip - INT3_INSN_SIZE;

	if (user_mode(regs) || READ_ONCE(*code) == INT3_INSN_OPCODE)
		return false;
	touch_code(code);
	pr_info("retranslate: QEMU ran a stale int3 at %pS\n", code);
	return true;
}

static int on_trap(struct notifier_block *block, unsigned long trap, void *data)
{
	struct pt_regs *regs = ((struct die_args *)data)->regs;

	if (trap != DIE_INT3 || !mend(regs))
		return NOTIFY_DONE;
	regs->ip -= INT3_INSN_SIZE;
	return NOTIFY_STOP;
}

static struct notifier_block notifier = { .notifier_call = on_trap };

/*
 * Linux 6.1 never gets as far as the notifier. Its kprobes see that the int3 has gone, and run the
 * instruction again, for ever.
 */
#if LINUX_VERSION_MAJOR == 6 && LINUX_VERSION_PATCHLEVEL < 12
static void before_kprobes(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *ops,
			   struct ftrace_regs *call)
{
	mend((struct pt_regs *)regs_get_kernel_argument(ftrace_get_regs(call), 0));
}

static int watch_kprobes(void)
{
	static struct ftrace_ops ops = { .func = before_kprobes, .flags = FTRACE_OPS_FL_SAVE_REGS };
	char name[] = "kprobe_int3_handler";

	return ftrace_set_filter(&ops, name, strlen(name), true) ?: register_ftrace_function(&ops);
}
#else
static int watch_kprobes(void)
{
	return 0;
}
#endif

static int __init retranslate_init(void)
{
	return watch_kprobes() ?: register_die_notifier(&notifier);
}
module_init(retranslate_init);

MODULE_DESCRIPTION("Mends QEMU's stale translations of patched kernel code");
MODULE_LICENSE("GPL");
