// SPDX-License-Identifier: MIT
/* Regions without the library: bad arguments, and a program that unmaps them itself. */
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <xs/kxs_uapi.h>

#include "counting.h"

#define ARGS(type, ...) (&(struct type){ .size = sizeof(struct type), __VA_ARGS__ })

/* Two sockets, joined on inproc://. */
FIXTURE(raw) {
	int context, push, pull;
};

static int set_raw(int fd, uint32_t name, int value)
{
	return ioctl(fd, KXS_IOC_SETOPT, ARGS(kxs_option_args, .name = name, .len = sizeof(value),
					      .value = (uintptr_t)&value));
}

static int open_raw(int context, int type)
{
	int fd = open(KXS_DEVICE, O_RDWR);

	CHECK(!ioctl(fd, KXS_IOC_SOCKET,
		     ARGS(kxs_socket_args, .context_fd = context, .type = type)));
	CHECK(!set_raw(fd, KXS_OPT_LINGER, 0) && !set_raw(fd, KXS_OPT_RCVTIMEO, PATIENCE));
	return fd;
}

static int add_inproc(int fd, unsigned long command)
{
	return ioctl(fd, command, ARGS(kxs_endpoint_args, .transport = KXS_TRANSPORT_INPROC,
				       .text = "inproc://raw"));
}

static struct kxs_hold hold_new(int fd)
{
	struct kxs_alloc_args *args = ARGS(kxs_alloc_args, .len = LARGE);

	CHECK_EQ(ioctl(fd, KXS_IOC_ALLOC, args), 0);
	fill_numbered((void *)(uintptr_t)args->hold.address, 1, LARGE);
	return args->hold;
}

static int release(int context, uint32_t region)
{
	return ioctl(context, KXS_IOC_RELEASE, ARGS(kxs_release_args, .region = region));
}

static int send_raw(int fd, uint32_t flags, uint64_t data, uint32_t len, uint64_t cookie)
{
	return ioctl(fd, KXS_IOC_SEND, ARGS(kxs_send_args, .flags = flags, .data = data, .len = len,
					    .cookie = cookie));
}

static int receive_raw(int fd, uint32_t flags, void *data, uint32_t len)
{
	struct kxs_recv_args *args = ARGS(kxs_recv_args, .flags = flags, .data = (uintptr_t)data,
					  .len = len);

	return ioctl(fd, KXS_IOC_RECV, args) ?: (int)args->result;
}

FIXTURE_SETUP(raw)
{
	await_no_regions();
	self->context = open(KXS_DEVICE, O_RDWR);
	CHECK_EQ(ioctl(self->context, KXS_IOC_CONTEXT, ARGS(kxs_context_args)), 0);
	self->push = open_raw(self->context, KXS_PUSH);
	self->pull = open_raw(self->context, KXS_PULL);
	CHECK(!set_raw(self->push, KXS_ZERO_COPY, 1) && !set_raw(self->pull, KXS_ZERO_COPY, 1));
	CHECK(add_inproc(self->pull, KXS_IOC_BIND) >= 0);
	CHECK(add_inproc(self->push, KXS_IOC_CONNECT) >= 0);
}

FIXTURE_TEARDOWN_PARENT(raw)
{
	await_no_regions();
}

TEST_F(raw, bad_allocations_and_releases_fail)
{
	int plain = open_raw(self->context, KXS_PUSH), push = self->push;
	struct kxs_hold hold = hold_new(push);

	FAILS(set_raw(plain, KXS_ZERO_COPY, 2), EINVAL);
	FAILS(ioctl(plain, KXS_IOC_ALLOC, ARGS(kxs_alloc_args, .len = LARGE)), EINVAL);
	FAILS(ioctl(push, KXS_IOC_ALLOC, ARGS(kxs_alloc_args, .len = LARGE - 1)), EINVAL);
	FAILS(ioctl(push, KXS_IOC_ALLOC, ARGS(kxs_alloc_args, .len = UINT32_MAX)), EMSGSIZE);
	FAILS(ioctl(push, KXS_IOC_ALLOC, ARGS(kxs_alloc_args, .len = LARGE, .flags = 1)), EINVAL);
	FAILS(ioctl(push, KXS_IOC_ALLOC, ARGS(kxs_alloc_args, .len = LARGE, .reserved = 1)),
	      EINVAL);
	FAILS(release(self->context, 0), ENOENT);
	FAILS(release(self->context, hold.region + 1), ENOENT);
	CHECK_EQ(release(self->context, hold.region), 0);
	FAILS(release(self->context, hold.region), ENOENT);
	FAILS(send_raw(push, KXS_SEND_REGION, hold.region, LARGE, 0), EINVAL);
}

TEST_F(raw, bad_sends_fail_and_send_nothing)
{
	struct kxs_hold hold = hold_new(self->push);
	int push = self->push;

	FAILS(send_raw(push, KXS_SEND_REGION, hold.region, LARGE + 1, 0), EINVAL);
	FAILS(send_raw(push, KXS_SEND_REGION, hold.region, LARGE - 1, 0), EINVAL);
	FAILS(send_raw(push, KXS_SEND_REGION, hold.region + (1ULL << 32), LARGE, 0), EINVAL);
	FAILS(send_raw(push, KXS_SEND_REGION, hold.region, LARGE, 1), EINVAL);
	FAILS(send_raw(push, KXS_SEND_REGION | KXS_SEND_LEND, hold.region, LARGE, 1), EINVAL);
	FAILS(send_raw(push, KXS_SEND_LEND, hold.address, LARGE, 0), EINVAL);
	FAILS(send_raw(push, KXS_SEND_LEND, 0, LARGE, 1), EFAULT);
	FAILS(send_raw(push, KXS_SEND_LEND, -4096, LARGE, 1), EFAULT);
	/* Some pages can be pinned, but not all. */
	CHECK_EQ(mprotect((void *)(uintptr_t)hold.address + LARGE / 2, 1, PROT_NONE), 0);
	FAILS(send_raw(push, KXS_SEND_LEND, hold.address, LARGE, 1), EFAULT);
	CHECK_EQ(module_counter("lent_bytes"), 0);
	FAILS(receive_raw(self->pull, KXS_IO_DONTWAIT, NULL, 0), EAGAIN);
}

TEST_F(raw, a_child_cannot_use_its_parents_regions)
{
	struct kxs_hold hold = hold_new(self->push);
	pid_t child = fork();

	if (!child) {
		FAILS(ioctl(self->push, KXS_IOC_ALLOC, ARGS(kxs_alloc_args, .len = LARGE)), EINVAL);
		FAILS(send_raw(self->push, KXS_SEND_REGION, hold.region, LARGE, 0), EINVAL);
		FAILS(release(self->context, hold.region), EINVAL);
		FAILS(ioctl(self->context, KXS_IOC_RECLAIM, ARGS(kxs_reclaim_args)), EINVAL);
		_exit(0);
	}
	await_exit(child);
	CHECK_EQ(release(self->context, hold.region), 0);
}

TEST_F(raw, unmapping_undoes_a_hold_but_not_a_send)
{
	struct kxs_hold hold = hold_new(self->push);
	void *address = (void *)(uintptr_t)hold.address;

	CHECK(mremap(address, LARGE, 2 * LARGE, MREMAP_MAYMOVE) == MAP_FAILED);
	CHECK_EQ(send_raw(self->push, KXS_SEND_REGION, hold.region, LARGE, 0), 0);
	CHECK_EQ(munmap(address, LARGE / 2), 0);
	CHECK_EQ(munmap(address, LARGE), 0);
	FAILS(release(self->context, hold.region), ENOENT);
	FAILS(receive_raw(self->pull, KXS_RECV_REGION, NULL, sizeof(hold)), EFAULT);
	CHECK_EQ(receive_raw(self->pull, KXS_RECV_REGION, &hold, sizeof(hold)), KXS_RESULT_REGION);
	CHECK_EQ(check_numbered((void *)(uintptr_t)hold.address, LARGE), 1);
	CHECK_EQ(release(self->context, hold.region), 0);
	FAILS(release(self->context, hold.region), ENOENT);
}

TEST_F(raw, a_cookie_comes_back_once_its_pages_are_not_held)
{
	void *pages = mmap(NULL, LARGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
	struct kxs_reclaim_args *reclaimed = ARGS(kxs_reclaim_args);
	static char copy[LARGE];
	struct kxs_hold hold;

	fill_numbered(pages, 1, LARGE);
	CHECK_EQ(send_raw(self->push, KXS_SEND_LEND, (uintptr_t)pages, LARGE, 7), 0);
	CHECK_EQ(send_raw(self->push, KXS_SEND_LEND, (uintptr_t)pages, LARGE, 8), 0);
	CHECK_EQ(munmap(pages, LARGE), 0);
	CHECK_EQ(receive_raw(self->pull, KXS_RECV_REGION, &hold, sizeof(hold)), KXS_RESULT_REGION);
	CHECK(hold.cookie == 7 && !hold.address);
	CHECK_EQ(receive_raw(self->pull, 0, copy, LARGE), 0);
	CHECK_EQ(check_numbered(copy, LARGE), 1);
	CHECK(!ioctl(self->context, KXS_IOC_RECLAIM, reclaimed) && reclaimed->cookie == 8);
	CHECK_EQ(release(self->context, hold.region), 0);
	CHECK(!ioctl(self->context, KXS_IOC_RECLAIM, reclaimed) && reclaimed->cookie == 7);
}

TEST_F(raw, a_mapping_is_charged_until_it_is_unmapped)
{
	struct kxs_reclaim_args *reclaimed = ARGS(kxs_reclaim_args);
	struct kxs_hold hold = hold_new(self->push);

	CHECK(!ioctl(self->push, KXS_IOC_CLOSE) && !ioctl(self->pull, KXS_IOC_CLOSE));
	CHECK_EQ(ioctl(self->context, KXS_IOC_TERM), 0);
	FAILS(ioctl(self->context, KXS_IOC_RECLAIM, reclaimed), KXS_ETERM);
	CHECK_EQ(release(self->context, hold.region), 0);
	CHECK_EQ(ioctl(self->context, KXS_IOC_RECLAIM, reclaimed), 0);
	CHECK(!reclaimed->cookie && reclaimed->address == hold.address && reclaimed->len == LARGE);
	close(self->context);
	CHECK_EQ(module_counter("region_bytes"), LARGE);
	CHECK_EQ(munmap((void *)(uintptr_t)hold.address, LARGE), 0);
	EVENTUALLY(!module_counter("region_bytes"));
}

TEST_HARNESS_MAIN
