// SPDX-License-Identifier: GPL-2.0
/* Every ioctl that is not on the data path: decoding, and the checks on what comes in. */

#include <linux/file.h>
#include <linux/nospec.h>
#include <linux/slab.h>

#include "core/admission.h"
#include "core/bridge.h"
#include "core/context.h"
#include "core/endpoint.h"
#include "core/event.h"
#include "dev/hold.h"
#include "inspect/inspect.h"

/* But for the list of keys, no option is longer than a subscription. */
#define OPTION_MAX	KXS_TOPIC_MAX

static_assert(KXS_RANGES_MAX * sizeof(struct kxs_range) <= OPTION_MAX);

static_assert(offsetof(struct kxs_send_args, deadline_ns) == KXS_SEND_ARGS_SIZE_1);
static_assert(offsetof(struct kxs_recv_args, deadline_ns) == KXS_RECV_ARGS_SIZE_1);
static_assert(offsetof(struct kxs_endpoint_args, buffer_bytes) == KXS_ENDPOINT_ARGS_SIZE_1);
static_assert(offsetof(struct kxs_wait_args, deadline_ns) == KXS_WAIT_ARGS_SIZE_1);
static_assert(offsetof(struct kxs_attach_args, tag) == KXS_ATTACH_ARGS_SIZE_1);
static_assert(offsetof(struct kxs_event, in_doubt) == KXS_EVENT_SIZE_1);
static_assert(offsetof(struct kxs_peer_info, on_rdma) == KXS_PEER_INFO_SIZE_1);
static_assert(offsetof(struct kxs_socket_info, in_doubt) == KXS_SOCKET_INFO_SIZE_1);
static_assert(offsetof(struct kxs_endpoint_info, failed_ns) == KXS_ENDPOINT_INFO_SIZE_1);

union args {
	struct kxs_context_args context;
	struct kxs_socket_args socket;
	struct kxs_option_args option;
	struct kxs_endpoint_args endpoint;
	struct kxs_shutdown_args shutdown;
	struct kxs_wait_args wait;
	struct kxs_event event;
	struct kxs_peer_args peer;
	struct kxs_socket_info socket_info;
	struct kxs_endpoint_info endpoint_info;
	struct kxs_peer_info peer_info;
	struct kxs_order order;
	struct kxs_answer_args answer;
	struct kxs_attach_args attach;
	struct kxs_candidate candidate;
	struct kxs_verdict_args verdict;
	struct kxs_alloc_args alloc;
	struct kxs_release_args release;
	struct kxs_reclaim_args reclaim;
};

struct call {
	struct kxs_file *file;
	struct kxs_context *context;
	struct kxs_sfile *sfile;
	struct kxs_socket *sock;
	void __user *user_args;
	size_t size;		/* that both the caller and the module know */
	union args args;
};

static int args_out(const struct call *call)
{
	return copy_to_user(call->user_args, &call->args, call->size) ? -EFAULT : 0;
}

static int get_version(struct call *call)
{
	return KXS_ABI_VERSION;
}

static int get_features(struct call *call)
{
	return KXS_FEATURES;
}

static struct kxs_socket *self(const struct call *call)
{
	return call->args.context.flags & KXS_INFO_SELF ? call->sock : NULL;
}

static int list_socket(struct call *call)
{
	return kxs_list_socket(self(call), &call->args.socket_info) ?: args_out(call);
}

static int list_endpoint(struct call *call)
{
	return kxs_list_endpoint(self(call), &call->args.endpoint_info) ?: args_out(call);
}

static int list_peer(struct call *call)
{
	return kxs_list_peer(self(call), &call->args.peer_info) ?: args_out(call);
}

static int become_context(struct call *call)
{
	struct kxs_context *context = kxs_context_create();

	if (IS_ERR(context))
		return PTR_ERR(context);
	/* Other threads may be using the file already. */
	smp_store_release(&call->file->context, context);
	return 0;
}

static int become_socket(struct call *call)
{
	struct file *context_file = fget(call->args.socket.context_fd);
	struct kxs_context *context;
	struct kxs_sfile *sfile;

	if (!context_file)
		return -EBADF;
	context = kxs_context_from_file(context_file);
	sfile = context ? kxs_sfile_create(context, &call->args.socket) : ERR_PTR(-EBADF);
	fput(context_file);
	if (IS_ERR(sfile))
		return PTR_ERR(sfile);
	if (args_out(call)) {
		kxs_sfile_free(sfile);
		return -EFAULT;
	}
	/* Other threads may be using the file already. */
	smp_store_release(&call->file->sfile, sfile);
	return 0;
}

static int set_eventfd(struct kxs_socket *sock, int fd)
{
	struct eventfd_ctx *eventfd = eventfd_ctx_fdget(fd);

	if (IS_ERR(eventfd))
		return PTR_ERR(eventfd);
	kxs_socket_lock(sock);
	swap(sock->eventfd, eventfd);
	sock->wake |= EPOLLIN;
	kxs_socket_unlock(sock);
	if (eventfd)
		eventfd_ctx_put(eventfd);
	return 0;
}

static u32 longest_value(u32 name)
{
	return name == KXS_ALLOW_KEYS ? KXS_KEYS_MAX * KXS_KEY_BYTES : OPTION_MAX;
}

static void show_zero_copy(struct kxs_sfile *sfile)
{
	kxs_socket_lock(sfile->sock);
	kxs_sfile_set_state(sfile, KXS_STATE_ZERO_COPY, sfile->sock->options.endpoint.zero_copy);
	kxs_socket_unlock(sfile->sock);
}

static int set_option(struct call *call)
{
	const struct kxs_option_args *args = &call->args.option;
	bool is_int = args->len == sizeof(int);
	void *value;
	int err;

	if (args->len > longest_value(args->name))
		return -EINVAL;
	value = memdup_user(u64_to_user_ptr(args->value), args->len);
	if (IS_ERR(value))
		return PTR_ERR(value);
	if (call->context && args->name == KXS_CONTEXT_MAX_SOCKETS && is_int)
		err = kxs_context_set_max_sockets(call->context, *(int *)value);
	else if (call->context)
		err = -EINVAL;
	else if (args->name == KXS_OPT_EVENTFD && is_int)
		err = set_eventfd(call->sock, *(int *)value);
	else
		err = kxs_option_set(call->sock, args->name, value, args->len);
	kfree_sensitive(value);
	if (!err && args->name == KXS_ZERO_COPY)
		show_zero_copy(call->sfile);
	return err;
}

static int read_option(struct call *call)
{
	struct kxs_option_args *args = &call->args.option;
	u32 room = min_t(u32, args->len, longest_value(args->name));
	void *value = kmalloc(room, GFP_KERNEL);
	int len;

	if (!value)
		return -ENOMEM;
	len = kxs_option_get(call->sock, args->name, value, room);
	if (len > 0 && copy_to_user(u64_to_user_ptr(args->value), value, len))
		len = -EFAULT;
	kfree(value);
	args->len = len;
	return len < 0 ? len : args_out(call);
}

static int terminate(struct call *call)
{
	int err = kxs_context_terminate(call->context);

	if (!err)
		kxs_regions_close(call->context, false);
	return err;
}

static int stop(struct call *call)
{
	kxs_context_stop(call->context);
	return 0;
}

static int take_order(struct call *call)
{
	/* An order cannot be put back, so first see that it can be handed over. */
	return args_out(call) ?: kxs_bridge_take_order(call->context, &call->args.order) ?:
	       args_out(call);
}

static int answer_order(struct call *call)
{
	struct kxs_answer_args *args = &call->args.answer;

	if (args->reserved || (!args->cause && !args->addr.family))
		return -EINVAL;
	return kxs_addr_in(&args->addr) ?: kxs_bridge_answer(call->context, args);
}

static int take_candidate(struct call *call)
{
	return kxs_bridge_candidate(call->context, &call->args.candidate) ?: args_out(call);
}

static int give_verdict(struct call *call)
{
	struct kxs_verdict_args *args = &call->args.verdict;

	if (args->reserved || !kxs_refusal_is_valid(&args->refusal))
		return -EINVAL;
	return kxs_bridge_verdict(call->context, args);
}

static int attach(struct call *call)
{
	struct kxs_attach_args *args = &call->args.attach;

	if (args->reserved || args->reserved2)
		return -EINVAL;
	return kxs_addr_in(&args->addr) ?: kxs_user_pipe_attach(call->context, args);
}

static int close_socket(struct call *call)
{
	return kxs_sfile_close(call->sfile, false);
}

static int add_endpoint(struct call *call, bool bind)
{
	struct kxs_endpoint_args *args = &call->args.endpoint;
	int err, i;

	if (args->reserved || args->reserved2 || args->reserved3 || !args->text[0] ||
	    !memchr(args->text, 0, sizeof(args->text)))
		return -EINVAL;
	args->cause = KXS_CAUSE_NONE;
	err = kxs_addr_in(&args->addr) ?: kxs_addr_in(&args->source);
	for (i = 0; i < ARRAY_SIZE(args->more_paths); i++)
		err = err ?: kxs_addr_in(&args->more_paths[i].addr) ?:
		      kxs_addr_in(&args->more_paths[i].source);
	err = err ?: kxs_endpoint_add(call->sock, args, bind);
	if (!args_out(call))
		return err;
	if (!err)
		kxs_endpoint_shutdown(call->sock, args->id, 0);
	return -EFAULT;
}

static int bind_endpoint(struct call *call)
{
	return add_endpoint(call, true);
}

static int connect_endpoint(struct call *call)
{
	return add_endpoint(call, false);
}

static int shut_down_endpoint(struct call *call)
{
	const struct kxs_shutdown_args *args = &call->args.shutdown;

	if (args->reserved)
		return -EINVAL;
	/* The grant may have counted on this endpoint. */
	kxs_socket_lock(call->sock);
	kxs_socket_withdraw_grant(call->sock);
	kxs_socket_unlock(call->sock);
	return kxs_endpoint_shutdown(call->sock, args->id, args->flags);
}

static int watch(struct call *call)
{
	return kxs_watch_open(call->sock);
}

static int wait_for(struct call *call)
{
	const struct kxs_wait_args *args = &call->args.wait;
	struct kxs_wait wait = { .timeout_ms = args->timeout_ms, .deadline = args->deadline_ns };
	struct kxs_wait_args __user *user_args = call->user_args;
	int result = kxs_wait_until(call->sfile, args->what, &wait);

	return kxs_wait_result(&wait, result, user_args, args->size);
}

static int next_event(struct call *call)
{
	struct kxs_wait wait = { .timeout_ms = call->args.event.timeout_ms };
	struct kxs_socket *sock = call->sock;
	u32 size = call->args.event.size;
	struct kxs_event *event;
	int err;

	kxs_socket_lock(sock);
	do {
		err = kxs_socket_error(sock) ?: sock->options.event_queue ? 0 : -EINVAL;
		if (!err && !sock->nr_events)
			err = -EAGAIN;
	} while (kxs_wait(sock, &wait, EPOLLPRI, &err));
	event = err ? NULL : kxs_event_take(sock);
	kxs_socket_unlock(sock);
	if (err)
		return err;

	memcpy_and_pad(&call->args.event, sizeof(*event), event, event->size, 0);
	call->args.event.size = size;
	call->args.event.timeout_ms = wait.timeout_ms;
	if (!args_out(call)) {
		kxs_event_free(sock, event);
		return 0;
	}
	kxs_socket_lock(sock);
	kxs_event_put_back(sock, event);
	kxs_events_trim(sock, sock->options.event_queue);
	kxs_socket_unlock(sock);
	return -EFAULT;
}

static int on_peer(struct call *call,
		   int (*action)(struct kxs_socket *sock, u32 peer, const struct kxs_refusal *why))
{
	const struct kxs_peer_args *args = &call->args.peer;
	int err;

	if (args->reserved || !kxs_refusal_is_valid(&args->refusal))
		return -EINVAL;
	kxs_socket_lock(call->sock);
	err = kxs_socket_error(call->sock) ?:
	      action(call->sock, args->peer, args->flags & KXS_PEER_ACCEPT ? NULL : &args->refusal);
	kxs_socket_unlock(call->sock);
	return err;
}

static int decide(struct call *call)
{
	return on_peer(call, kxs_admission_decide);
}

static int drop_peer(struct call *call)
{
	return on_peer(call, kxs_admission_drop);
}

static int alloc_region(struct call *call)
{
	struct kxs_alloc_args *args = &call->args.alloc;
	int err = kxs_region_alloc(call->sock, args);

	if (err || !args_out(call))
		return err;
	kxs_region_release(call->sock->arena, args->hold.region);
	return -EFAULT;
}

/* A child has the context's fd, but none of its regions. */
static struct kxs_arena *own_arena(const struct call *call)
{
	struct kxs_arena *arena = kxs_context_arena(call->context);

	return arena && arena->mm == current->mm ? arena : NULL;
}

static int release_hold(struct call *call)
{
	struct kxs_arena *arena = own_arena(call);

	if (!arena || call->args.release.reserved)
		return -EINVAL;
	return kxs_region_release(arena, call->args.release.region);
}

static int reclaim(struct call *call)
{
	struct kxs_arena *arena = own_arena(call);

	return arena ? kxs_arena_reclaim(arena, &call->args.reclaim) ?: args_out(call) : -EINVAL;
}

enum role {
	FRESH = BIT(0),
	CONTEXT = BIT(1),
	SOCKET = BIT(2),
	ANY = FRESH | CONTEXT | SOCKET,
};

struct command {
	int (*run)(struct call *call);
	u8 roles;
	u8 flags;
	u16 size;
	u16 first_size;		/* in the first release, if it has grown */
};

#define NR(name)	_IOC_NR(KXS_IOC_##name)
#define SIZE(member)	sizeof_field(union args, member)
#define EP_FLAGS	(KXS_ENDPOINT_LOOKUP | KXS_ENDPOINT_UNFILTERED | KXS_ENDPOINT_RDMA_FIRST | \
			 KXS_ENDPOINT_AUTHORIZE)
#define SHUTDOWN_FLAGS	(KXS_SHUTDOWN_DISCARD | KXS_SHUTDOWN_KEEP_PEERS)

static const struct command commands[] = {
	[NR(VERSION)]		= { get_version, ANY },
	[NR(FEATURES)]		= { get_features, ANY },
	[NR(SOCKET_INFO)]	= { list_socket, ANY, KXS_INFO_SELF, SIZE(socket_info),
				    KXS_SOCKET_INFO_SIZE_1 },
	[NR(ENDPOINT_INFO)]	= { list_endpoint, ANY, KXS_INFO_SELF, SIZE(endpoint_info),
				    KXS_ENDPOINT_INFO_SIZE_1 },
	[NR(PEER_INFO)]		= { list_peer, ANY, KXS_INFO_SELF, SIZE(peer_info),
				    KXS_PEER_INFO_SIZE_1 },
	[NR(CONTEXT)]		= { become_context, FRESH, 0, SIZE(context) },
	[NR(SOCKET)]		= { become_socket, FRESH, 0, SIZE(socket) },
	[NR(SETOPT)]		= { set_option, CONTEXT | SOCKET, 0, SIZE(option) },
	[NR(TERM)]		= { terminate, CONTEXT },
	[NR(STOP)]		= { stop, CONTEXT },
	[NR(ORDER)]		= { take_order, CONTEXT, 0, SIZE(order) },
	[NR(ANSWER)]		= { answer_order, CONTEXT, 0, SIZE(answer) },
	[NR(ATTACH)]		= { attach, CONTEXT, KXS_ATTACH_HANDSHAKE, SIZE(attach),
				    KXS_ATTACH_ARGS_SIZE_1 },
	[NR(CANDIDATE)]		= { take_candidate, CONTEXT, 0, SIZE(candidate) },
	[NR(VERDICT)]		= { give_verdict, CONTEXT, KXS_PEER_ACCEPT, SIZE(verdict) },
	[NR(RELEASE)]		= { release_hold, CONTEXT, 0, SIZE(release) },
	[NR(RECLAIM)]		= { reclaim, CONTEXT, 0, SIZE(reclaim) },
	[NR(CLOSE)]		= { close_socket, SOCKET },
	[NR(GETOPT)]		= { read_option, SOCKET, 0, SIZE(option) },
	[NR(BIND)]		= { bind_endpoint, SOCKET, EP_FLAGS, SIZE(endpoint),
				    KXS_ENDPOINT_ARGS_SIZE_1 },
	[NR(CONNECT)]		= { connect_endpoint, SOCKET, EP_FLAGS, SIZE(endpoint),
				    KXS_ENDPOINT_ARGS_SIZE_1 },
	[NR(SHUTDOWN)]		= { shut_down_endpoint, SOCKET, SHUTDOWN_FLAGS, SIZE(shutdown) },
	[NR(WAIT)]		= { wait_for, SOCKET, 0, SIZE(wait), KXS_WAIT_ARGS_SIZE_1 },
	[NR(EVENT)]		= { next_event, SOCKET, 0, SIZE(event), KXS_EVENT_SIZE_1 },
	[NR(DECIDE)]		= { decide, SOCKET, KXS_PEER_ACCEPT, SIZE(peer) },
	[NR(DROP)]		= { drop_peer, SOCKET, 0, SIZE(peer) },
	[NR(WATCH)]		= { watch, SOCKET },
	[NR(ALLOC)]		= { alloc_region, SOCKET, 0, SIZE(alloc) },
};

static int run(const struct command *command, struct call *call)
{
	int err = 0;

	call->context = kxs_file_context(call->file);
	call->sfile = kxs_file_sfile(call->file);
	if (!(command->roles & (call->sfile ? SOCKET : call->context ? CONTEXT : FRESH)))
		return -ENOTTY;
	call->sock = call->sfile ? call->sfile->sock : NULL;
	if (call->sock) {
		kxs_socket_lock(call->sock);
		err = kxs_sfile_enter(call->sfile) ?: kxs_socket_catch_up(call->sock);
		kxs_socket_unlock(call->sock);
	}
	/* A terminating socket can still be closed, and looked at. */
	if (err && command->run != close_socket && command->roles != ANY)
		return err;
	return command->run(call);
}

long kxs_control_ioctl(struct kxs_file *file, unsigned int cmd, void __user *user_args)
{
	/* Its arguments are long, and each command's are filled in whole below. */
	struct call call __uninitialized;
	const struct command *command;
	int result;

	if (cmd != _IO(KXS_IOC_TYPE, _IOC_NR(cmd)) || _IOC_NR(cmd) >= ARRAY_SIZE(commands))
		return -ENOTTY;
	command = &commands[array_index_nospec(_IOC_NR(cmd), ARRAY_SIZE(commands))];
	call.file = file;
	call.user_args = user_args;
	call.size = min_t(size_t, command->size, sizeof(call.args));
	if (call.size) {
		result = kxs_args_in(&call.args, call.size, command->first_size ?: call.size,
				     user_args, command->flags);
		if (result)
			return result;
		call.size = min_t(size_t, call.size, call.args.context.size);
	}
	if (command->roles != FRESH)
		return run(command, &call);
	if (mutex_lock_killable(&file->setup))
		return -EINTR;
	result = run(command, &call);
	mutex_unlock(&file->setup);
	return result;
}
