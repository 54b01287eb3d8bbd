// SPDX-License-Identifier: MIT
/* A zmq_msg_t is the core's message, and its sender. */

#include <string.h>

#include "peers.h"

_Static_assert(sizeof(struct message) <= ZMQ_MSG_SIZE, "the size is part of the ABI");

static int with_no_peer(struct message *message, int result)
{
	if (message)
		message->peer = NULL;
	return result;
}

int zmq_msg_init(struct message *message)
{
	return with_no_peer(message, kxs_msg_init((struct kxs_msg *)message));
}

int zmq_msg_init_size(struct message *message, size_t size)
{
	return with_no_peer(message, kxs_msg_init_size((struct kxs_msg *)message, size));
}

int kxs_msg_alloc(void *socket, void *message, size_t size)
{
	return with_no_peer(message, kxs_msg_init_for(socket, message, size));
}

int zmq_msg_init_data(struct message *message, void *data, size_t size, kxs_release_fn *release,
		      void *hint)
{
	return with_no_peer(message, kxs_msg_init_data((struct kxs_msg *)message, data, size,
						       release, hint));
}

/* Takes over the reference to @peer. */
static void set_peer(struct message *message, struct peer *peer)
{
	if (message->peer)
		peer_put(message->peer);
	message->peer = peer;
}

int zmq_msg_close(struct message *message)
{
	if (!kxs_msg_get(message))
		return -1;
	set_peer(message, NULL);
	return kxs_msg_close(&message->part);
}

int zmq_msg_copy(struct message *to, struct message *from)
{
	if (kxs_msg_copy((struct kxs_msg *)to, (struct kxs_msg *)from))
		return -1;
	set_peer(to, peer_get(from->peer));
	return 0;
}

int zmq_msg_move(struct message *to, struct message *from)
{
	struct peer *peer;

	if (kxs_msg_move((struct kxs_msg *)to, (struct kxs_msg *)from))
		return -1;
	peer = from->peer;
	from->peer = NULL;
	set_peer(to, peer);
	return 0;
}

void *zmq_msg_data(struct message *message)
{
	return kxs_msg_data(&message->part);
}

size_t zmq_msg_size(const struct message *message)
{
	return kxs_msg_size(&message->part);
}

int zmq_msg_more(const struct message *message)
{
	return message->part.more;
}

/* Constant data counts too: the program has it as well. */
static bool is_shared(const struct kxs_msg *part)
{
	return part->kind == KXS_MSG_BLOCK && (load_acquire(&part->block->references) > 1 ||
					       (!part->block->capacity && !part->block->release));
}

int zmq_msg_get(const struct message *message, int option)
{
	if (option == ZMQ_MORE)
		return message->part.more;
	if (option == ZMQ_SHARED)
		return is_shared(&message->part);
	if (option == ZMQ_SRCFD && message->peer && message->peer->fd != -1)
		return message->peer->fd;
	return kxs_fail(EINVAL);
}

int zmq_msg_set(struct message *message UNUSED, int option UNUSED, int value UNUSED)
{
	return kxs_fail(EINVAL);
}

const char *zmq_msg_gets(const struct message *message, const char *name)
{
	const char *value = NULL;

	if (message->peer && name)
		value = peer_property(message->peer,
				      strcmp(name, "Routing-Id") ? name : "Identity");
	if (!value)
		kxs_fail(EINVAL);
	return value;
}

int zmq_msg_send(struct message *message, void *socket, int flags)
{
	/* Afterwards the message may be gone: its release function may have freed it. */
	struct peer *peer = kxs_msg_get(message) ? message->peer : NULL;
	int len;

	if (!peer)
		return kxs_send_msg(socket, (struct kxs_msg *)message, flags);
	message->peer = NULL;
	len = kxs_send_msg(socket, &message->part, flags);
	if (len < 0)
		message->peer = peer;
	else
		peer_put(peer);
	return len;
}

static OUT_OF_LINE void note_sender(const struct kxs_socket *socket, struct message *message)
{
	struct front_socket *front = front_of(socket);

	if (!front->last_peer || front->last_peer->id != socket->rx.peer) {
		peer_put(front->last_peer);
		front->last_peer = socket->rx.peer ?
				   peer_table_find(front->peers, socket->rx.peer) : NULL;
	}
	set_peer(message, peer_get(front->last_peer));
}

int zmq_msg_recv(struct message *message, void *handle, int flags)
{
	int len = kxs_recv_msg(handle, (struct kxs_msg *)message, flags);
	const struct kxs_socket *socket = handle;

	if (len >= 0 && (!message->peer || message->peer != front_of(socket)->last_peer ||
			 message->peer->id != socket->rx.peer))
		note_sender(socket, message);
	return len;
}

int zmq_sendmsg(void *socket, struct message *message, int flags)
{
	return zmq_msg_send(message, socket, flags);
}

int zmq_recvmsg(void *socket, struct message *message, int flags)
{
	return zmq_msg_recv(message, socket, flags);
}
