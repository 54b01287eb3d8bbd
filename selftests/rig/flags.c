// SPDX-License-Identifier: MIT
/* The emulated CPU: an instruction that damages the flags makes the kernel die at random. */
#include <asm/processor-flags.h>
#include <cpuid.h>
#include <kselftest_harness.h>

static bool cpu_has_cmpxchg16b(void)
{
	unsigned int eax, ebx, ecx = 0, edx;

	__get_cpuid(1, &eax, &ebx, &ecx, &edx);
	return ecx & bit_CMPXCHG16B;
}

/* As the slab allocator does it: flags are restored, an address is added up, then the exchange. */
static unsigned long flags_after_cmpxchg16b(unsigned long addend)
{
	unsigned long low = 0, high = 0, flags;
	__uint128_t pair = 0;

	/* The stack is used below the compiler's red zone. */
	asm volatile("lea -128(%%rsp), %%rsp; pushf; popf;"
		     "add %[addend], %%rax; cmpxchg16b (%[pair]);"
		     "pushf; pop %[flags]; lea 128(%%rsp), %%rsp"
		     : [flags] "=r" (flags), "+&a" (low), "+&d" (high)
		     : [addend] "r" (addend), [pair] "r" (&pair), "b" (0L), "c" (0L)
		     : "cc", "memory");
	return flags;
}

/* The kernel uses this instruction only if the CPU offers it. */
TEST(cmpxchg16b_is_sound_or_not_offered)
{
	EXPECT_FALSE(cpu_has_cmpxchg16b() && flags_after_cmpxchg16b(X86_EFLAGS_ID) & X86_EFLAGS_ID);
}

TEST_HARNESS_MAIN
