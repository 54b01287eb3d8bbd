// SPDX-License-Identifier: MIT
/* Contexts and sockets: their lives, options and listings. */
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include "check.h"
#include "fuzzer.h"

#define MAPPING_ROOM	(1 << 20)
#define LONGEST_LINGER	30

struct socket sockets[SOCKETS];

static void open_device_in(int slot)
{
	CHECK(keep_fd(open(KXS_DEVICE, O_RDWR), slot));
}

static void open_context_in(int slot)
{
	open_device_in(slot);
	CHECK(!ioctl(slot, KXS_IOC_CONTEXT, ARGS(kxs_context_args)));
}

static void unmap(struct socket *socket)
{
	socket->mapping = mmap(socket->mapping, MAPPING_ROOM, PROT_READ | PROT_WRITE,
			       MAP_PRIVATE | MAP_ANON | (socket->mapping ? MAP_FIXED : 0), -1, 0);
	CHECK(socket->mapping != MAP_FAILED);
}

static int set_plainly(int fd, uint32_t name, int value)
{
	return ioctl(fd, KXS_IOC_SETOPT, ARGS(kxs_option_args, .name = name, .len = sizeof(value),
					      .value = (uintptr_t)&value));
}

/* Each type takes only some of these. */
static void choose_policy(int fd)
{
	if (one_in(2))
		set_plainly(fd, KXS_OPT_ZEROMQ, 1);
	for (uint32_t name = KXS_REDIAL; name <= KXS_INVERT_MATCHING; name++)
		if (one_in(4))
			set_plainly(fd, name, pick(3));
	set_plainly(fd, KXS_REROUTE, pick(2));
	set_plainly(fd, KXS_GAP_EVENTS, pick(2));
}

void open_socket_in(struct socket *socket, int type, int context)
{
	struct kxs_socket_args *args = ARGS(kxs_socket_args, .context_fd = context, .type = type);

	note_reach(socket);
	unmap(socket);
	open_device_in(socket->fd);
	socket->context = context;
	socket->has_keys = false;
	/* A spoilt call may have made a socket of some other file. */
	if (call(socket->fd, KXS_IOC_SOCKET, args) || ioctl(socket->fd, KXS_IOC_KICK, 0))
		return;
	/* Else the check for leaks would have to wait out each orphan's 30 s. */
	set_plainly(socket->fd, KXS_OPT_LINGER, ONE_OF(0, 0, 1, LONGEST_LINGER));
	set_plainly(socket->fd, KXS_OPT_RECONNECT_IVL, slow(10));
	set_plainly(socket->fd, KXS_EVENT_QUEUE, ONE_OF(0, 2, 50));
	set_plainly(socket->fd, KXS_OPT_SNDHWM, ONE_OF(0, 1, 3, 1000));
	set_plainly(socket->fd, KXS_OPT_RCVHWM, ONE_OF(0, 1, 3, 1000));
	set_plainly(socket->fd, KXS_ASK, one_in(8));
	set_plainly(socket->fd, KXS_SESSION_TIMEOUT, ONE_OF(0, 1, 1000, 1000));
	set_plainly(socket->fd, KXS_ZERO_COPY, !one_in(3));
	if (one_in(2))
		choose_policy(socket->fd);
	socket->type = args->type;
	socket->tx_offset = args->tx_offset;
	socket->tx_size = args->tx_size;
	socket->map_size = args->map_size;
	socket->hostile = one_in(2);
	CHECK_RANGE(args->map_size, 1, MAPPING_ROOM);
	CHECK(mmap(socket->mapping, args->map_size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED,
		   socket->fd, 0) == socket->mapping);
}

static int pass_key(int fd, unsigned long command, uint32_t name, uint8_t *key)
{
	return ioctl(fd, command, ARGS(kxs_option_args, .name = name, .len = KXS_KEY_BYTES,
				       .value = (uintptr_t)key));
}

/* Most sockets get the same pair, so that they can meet. */
void give_keys(struct socket *socket)
{
	uint8_t key[KXS_KEY_BYTES] = { [1] = 1 + one_in(12) };

	pass_key(socket->fd, KXS_IOC_SETOPT, KXS_SECRET_KEY, key);
	CHECK(pass_key(socket->fd, KXS_IOC_GETOPT, KXS_SECRET_KEY, key));
	pass_key(socket->fd, KXS_IOC_GETOPT, KXS_PUBLIC_KEY, key);
	pass_key(socket->fd, KXS_IOC_SETOPT, KXS_SERVER_KEY, key);
	if (one_in(3))
		pass_key(socket->fd, KXS_IOC_SETOPT, KXS_ALLOW_KEYS, key);
	socket->has_keys = true;
}

void start_objects(void)
{
	CHECK(keep_fd(eventfd(0, EFD_NONBLOCK), EVENT_FD));
	for (int i = 0; i < CONTEXTS; i++)
		open_context_in(FIRST_CONTEXT + i);
	for (int i = 0; i < SOCKETS; i++) {
		sockets[i].fd = FIRST_SOCKET + i;
		open_socket_in(&sockets[i], pick(KXS_TYPE_COUNT), FIRST_CONTEXT);
	}
}

/* The file lasts until both its fd and its mapping have gone. */
void close_somehow(struct socket *socket)
{
	note_reach(socket);
	if (one_in(2))
		checked(ioctl(socket->fd, KXS_IOC_CLOSE));
	if (one_in(2))
		close(socket->fd);
	if (one_in(2))
		unmap(socket);
}

void renew_context(struct socket *socket)
{
	if (one_in(2))
		checked(ioctl(socket->context, ONE_OF(KXS_IOC_TERM, KXS_IOC_STOP)));
	open_context_in(socket->context);
	if (one_in(4))
		set_plainly(socket->context, KXS_CONTEXT_MAX_SOCKETS, ONE_OF(-1, 4, 100));
}

static uint32_t some_option(void)
{
	return ONE_OF(pick(KXS_OPT_SURVEY_TIMEOUT + 2), KXS_BURST_US + pick(20),
		      KXS_ZMTP + pick(26), KXS_ZERO_COPY, KXS_OPT_EVENTFD + pick(6), KXS_OPT_FILTER,
		      KXS_OPT_IDENTITY, KXS_OPT_SUBSCRIBE, KXS_OPT_UNSUBSCRIBE);
}

/* Returns its length. */
static size_t write_value(uint32_t name)
{
	switch (name) {
	case KXS_OPT_IDENTITY:
	case KXS_CONNECT_IDENTITY:
	case KXS_TOKEN:
	case KXS_REQUIRE_TOKEN:
		memset(buffer, 'a' + pick(2), KXS_IDENTITY_MAX + 1);
		return ONE_OF(0, 1, 1, 1, KXS_TOKEN_MAX, KXS_IDENTITY_MAX, KXS_IDENTITY_MAX + 1);
	case KXS_OPT_SUBSCRIBE:
	case KXS_OPT_UNSUBSCRIBE:
	case KXS_XPUB_WELCOME:
		return write_topic(buffer);
	case KXS_OPT_AFFINITY:
	case KXS_OPT_MAXMSGSIZE:
		*(uint64_t *)buffer = odd_number();
		return sizeof(uint64_t);
	case KXS_ALLOW:
	case KXS_OPT_BIND_ALLOW:
		for (int i = 0; i < KXS_RANGES_MAX; i++)
			((struct kxs_range *)buffer)[i] = (struct kxs_range){
				.addr.family = ONE_OF(AF_INET, AF_INET6),
				.prefix_len = one_in(100) ? odd_number() : pick(33),
			};
		return sizeof(struct kxs_range) * ONE_OF(0, 1, KXS_RANGES_MAX, KXS_RANGES_MAX + 1);
	case KXS_SECRET_KEY:
	case KXS_SERVER_KEY:
		memset(buffer, pick(3), KXS_KEY_BYTES + 1);
		return ONE_OF(0, KXS_KEY_BYTES, KXS_KEY_BYTES, KXS_KEY_BYTES + 1);
	case KXS_ALLOW_KEYS:
		memset(buffer, pick(3), KXS_KEY_BYTES * (KXS_KEYS_MAX + 1));
		return KXS_KEY_BYTES * ONE_OF(0, 1, KXS_KEYS_MAX, KXS_KEYS_MAX + 1) + one_in(8);
	case KXS_REFUSE:
		*(struct kxs_refusal *)buffer = (struct kxs_refusal){
			.retry_ms = odd_number(), .data_len = pick(KXS_REFUSAL_MAX + 9),
		};
		return one_in(2) ? sizeof(struct kxs_refusal) : 0;
	case KXS_OPT_EVENTFD:
		*(int *)buffer = EVENT_FD - one_in(4) * pick(20);
		break;
	default:
		*(int *)buffer = one_in(2) ? pick(3) : odd_number();
	}
	return sizeof(int);
}

void set_some_option(struct socket *socket)
{
	struct kxs_option_args *args = ARGS(kxs_option_args, .name = some_option());

	if ((socket->type == KXS_SUB || socket->type == KXS_XPUB) && one_in(2))
		args->name = KXS_OPT_SUBSCRIBE;
	args->len = one_in(20) ? odd_number() : write_value(args->name);
	args->value = (uintptr_t)some_memory();
	if (args->name == KXS_OPT_LINGER)
		set_plainly(socket->fd, KXS_OPT_LINGER, pick(LONGEST_LINGER));
	else
		call_sparing(socket->fd, KXS_IOC_SETOPT, args, name);
}

void get_some_option(struct socket *socket)
{
	struct kxs_option_args *args = ARGS(kxs_option_args, .name = some_option(),
					    .len = odd_number(), .value = (uintptr_t)some_memory());

	call_sparing(socket->fd, KXS_IOC_GETOPT, args, value);
}

static void read_fdinfo(int fd)
{
	char path[40];

	snprintf(path, sizeof(path), "/proc/self/fdinfo/%d", fd);
	fd = open(path, O_RDONLY);
	if (fd < 0)
		return;
	checked(read(fd, buffer, BUFFER_SIZE));
	close(fd);
}

static void map_oddly(const struct socket *socket)
{
	size_t size = socket->map_size + ONE_OF(0, 0, -4096, 4096);
	void *mapping = mmap(NULL, size, ONE_OF(PROT_READ, PROT_WRITE, PROT_NONE),
			     ONE_OF(MAP_SHARED, MAP_PRIVATE), socket->fd, ONE_OF(0, 0, 4096));

	if (mapping == MAP_FAILED)
		return;
	CHECK(!one_in(2) || mremap(mapping, size, 2 * size, MREMAP_MAYMOVE) == MAP_FAILED);
	madvise(mapping, size, MADV_DONTNEED);
	CHECK(!munmap(mapping, size));
}

void inspect(struct socket *socket)
{
	struct kxs_socket_info *info = ARGS(kxs_socket_info, .flags = pick(2), .id = odd_number());

	call(socket->fd, KXS_IOC_SOCKET_INFO, info);
	call(socket->fd, KXS_IOC_ENDPOINT_INFO,
	     ARGS(kxs_endpoint_info, .socket = info->id, .id = pick(3)));
	call(socket->fd, KXS_IOC_PEER_INFO, ARGS(kxs_peer_info, .socket = info->id, .id = pick(5)));
	checked(ioctl(socket->fd, _IO(KXS_IOC_TYPE, ONE_OF(0, 34 + pick(222))), NULL));
	if (one_in(4))
		read_fdinfo(socket->fd);
	if (one_in(4))
		map_oddly(socket);
}

/* The watch often outlives its socket. */
void watch(struct socket *socket)
{
	size_t len = one_in(10) ? pick(1000) : sizeof(struct kxs_notice);

	if (one_in(3))
		keep_fd(checked(ioctl(socket->fd, KXS_IOC_WATCH)), WATCH_FD);
	((struct kxs_notice *)buffer)->type = KXS_NOTICE_OWN - pick(2);
	checked(write(WATCH_FD, some_memory(), len));
	for (int count = pick(5); count; count--)
		checked(read(WATCH_FD, some_memory(), len));
}
