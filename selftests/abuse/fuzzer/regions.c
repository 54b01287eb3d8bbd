// SPDX-License-Identifier: MIT
/* Large parts by reference. */
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "check.h"
#include "fuzzer.h"

#define LARGEST (KXS_ZERO_COPY_MIN + 8192)

static uint8_t pages[LARGEST + 4096];
static uint32_t held[4];
static atomic_bool lent, sent_region, got_region, reclaimed;

static uint32_t some_length(void)
{
	return KXS_ZERO_COPY_MIN + ONE_OF(0, 0, 0, 1, 2, -1, pick(8192));
}

static uint32_t some_region(void)
{
	return one_in(8) ? odd_number() : held[pick(LENGTH_OF(held))];
}

static void release(int context, uint32_t region)
{
	call(context, KXS_IOC_RELEASE, ARGS(kxs_release_args, .region = region));
}

static uint32_t allocate(struct socket *socket)
{
	struct kxs_alloc_args *args = ARGS(kxs_alloc_args, .len = some_length());

	if (call_sparing(socket->fd, KXS_IOC_ALLOC, args, len))
		return some_region();
	held[pick(LENGTH_OF(held))] = args->hold.region;
	/* Part of the mapping goes, or all but what was rounded up. */
	if (one_in(6) && args->hold.address)
		CHECK(!munmap((void *)(uintptr_t)args->hold.address, ONE_OF(1, args->len)));
	return args->hold.region;
}

void send_large(struct socket *socket)
{
	struct kxs_send_args *args = ARGS(kxs_send_args, .len = some_length(),
					  .data = (uintptr_t)pages + pick(4096));
	uint32_t kind = ONE_OF(0, KXS_SEND_LEND, KXS_SEND_LEND, KXS_SEND_REGION, KXS_SEND_REGION);

	args->flags = kind | KXS_IO_DONTWAIT | ONE_OF(0, 0, 0, KXS_SEND_MORE, KXS_SEND_CONTINUES);
	args->cookie = (kind == KXS_SEND_LEND) != one_in(30);
	if (kind == KXS_SEND_REGION)
		args->data = one_in(4) ? some_region() : allocate(socket);
	else if (one_in(10))
		args->data = (uintptr_t)some_memory();
	if (!call_sparing(socket->fd, KXS_IOC_SEND, args, head)) {
		lent |= kind == KXS_SEND_LEND && !args->cookie;
		sent_region |= kind == KXS_SEND_REGION;
	}
	if (kind == KXS_SEND_REGION && !one_in(8))
		release(socket->context, args->data);
}

void note_region(void)
{
	got_region = true;
}

/* The wait ends with the next signal. What it reports is left mapped. */
void tend_regions(struct socket *socket)
{
	release(socket->context, one_in(2) ? some_region() : pick(8));
	if (one_in(3))
		reclaimed |= !call(socket->context, KXS_IOC_RECLAIM, ARGS(kxs_reclaim_args));
}

const char *unreached_by_regions(void)
{
	return !lent ? "been lent" : !sent_region ? "been sent from a region" :
	       !got_region ? "been received in a region" : !reclaimed ? "been reclaimed" : NULL;
}
