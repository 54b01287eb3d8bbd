/* SPDX-License-Identifier: MIT */
/* Short names for what the library asks of the compiler. */
#ifndef KXS_COMPILER_H
#define KXS_COMPILER_H

#define likely(condition)	__builtin_expect(!!(condition), 1)
#define unlikely(condition)	__builtin_expect(!!(condition), 0)

/* For what a fast path calls: inlined, it would make that path save registers. */
#define OUT_OF_LINE		__attribute__((noinline))

/* In this model a thread's variable is one load away, with no call. */
#define FAST_TLS		__attribute__((tls_model("initial-exec")))

#define load_acquire(word)	__atomic_load_n(word, __ATOMIC_ACQUIRE)
#define store_release(word, v)	__atomic_store_n(word, v, __ATOMIC_RELEASE)

/* These two, in this order, have a full barrier between them. */
#define store_ordered(word, v)	__atomic_store_n(word, v, __ATOMIC_SEQ_CST)
#define load_ordered(word)	__atomic_load_n(word, __ATOMIC_SEQ_CST)

#define UNUSED			__attribute__((unused))

#define LENGTH_OF(array)	(sizeof(array) / sizeof((array)[0]))

#endif
