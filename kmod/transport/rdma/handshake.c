// SPDX-License-Identifier: GPL-2.0
/* The Noise handshake of a connection, from its records to the admission of its peer. */

#include <linux/random.h>

#include "transport/rdma/seal.h"

#define PROOF_HEAD	sizeof(struct kxs_wire_proof)

static void start(struct kxs_rdma_conn *conn)
{
	const struct kxs_keys *keys = &conn->link.ep->options.keys;
	struct kxs_noise_pair own;
	u8 random[KXS_NOISE_KEY];

	memcpy(own.secret, keys->secret, sizeof(own.secret));
	memcpy(own.public, keys->public, sizeof(own.public));
	get_random_bytes_wait(random, sizeof(random));
	kxs_noise_start(&conn->seal->handshake.noise, &own,
			conn->link.incoming ? NULL : keys->server, random, conn->offers,
			sizeof(conn->offers));
	memzero_explicit(&own, sizeof(own));
	memzero_explicit(random, sizeof(random));
}

static bool read_message(struct kxs_handshake *handshake)
{
	int len = kxs_noise_read(&handshake->noise, handshake->message, handshake->message_len,
				 handshake->payload);

	handshake->payload_len = max(len, 0);
	return len >= 0;
}

static bool write_message(struct kxs_handshake *handshake)
{
	int len = kxs_noise_write(&handshake->noise, handshake->payload, handshake->payload_len,
				  handshake->message);

	handshake->message_len = max(len, 0);
	memzero_explicit(handshake->payload, handshake->payload_len);
	return len >= 0;
}

static void split(struct kxs_rdma_seal *seal)
{
	kxs_noise_split(&seal->handshake.noise, &seal->send, &seal->receive);
	/* Pairs with kxs_rdma_open_records(). */
	smp_store_release(&seal->opens, true);
}

/* The listener has proved its key, and may learn who this is. False if the link has ended. */
static bool write_proof(struct kxs_rdma_conn *conn)
{
	struct kxs_handshake *handshake = &conn->seal->handshake;
	struct kxs_wire_proof *proof = (void *)handshake->payload;
	struct kxs_link *link = &conn->link;
	const struct kxs_endpoint_options *options = &link->ep->options;
	bool dialling;

	*proof = (struct kxs_wire_proof){ .token_len = options->token.len };
	memcpy(proof->token, options->token.bytes, sizeof(proof->token));

	kxs_socket_lock(link->sock);
	dialling = link->state == KXS_LINK_DIALLING;
	if (dialling) {
		memcpy(link->peer.key, options->keys.server, sizeof(link->peer.key));
		handshake->payload_len = PROOF_HEAD +
					 kxs_rdma_write_greeting(conn, (u8 *)(proof + 1));
	}
	kxs_socket_unlock(link->sock);
	return dialling;
}

static enum kxs_cause step_as_dialler(struct kxs_rdma_conn *conn)
{
	struct kxs_handshake *handshake = &conn->seal->handshake;

	if (!handshake->noise.messages) {
		start(conn);
		return write_message(handshake) ? KXS_CAUSE_NONE : KXS_CAUSE_WRONG_SERVER_KEY;
	}
	if (!read_message(handshake))
		return KXS_CAUSE_TAMPERED;
	if (!write_proof(conn) || !write_message(handshake))
		return KXS_CAUSE_CLOSED;
	split(conn->seal);
	return KXS_CAUSE_NONE;
}

static enum kxs_cause step_as_listener(struct kxs_rdma_conn *conn)
{
	struct kxs_handshake *handshake = &conn->seal->handshake;

	if (!handshake->noise.messages) {
		start(conn);
		return read_message(handshake) && write_message(handshake) ?
		       KXS_CAUSE_NONE : KXS_CAUSE_WRONG_SERVER_KEY;
	}
	if (!read_message(handshake))
		return KXS_CAUSE_TAMPERED;
	memcpy(handshake->request.key, handshake->noise.peer_static, KXS_KEY_BYTES);
	split(conn->seal);
	return KXS_CAUSE_NONE;
}

/* The offer is proven now, as it was the prologue. */
static void judge(struct kxs_rdma_conn *conn)
{
	struct kxs_handshake *handshake = &conn->seal->handshake;
	struct kxs_request *request = &handshake->request;
	struct kxs_link *link = &conn->link;
	struct kxs_offer offer;

	conn->got_first = true;
	handshake->step = KXS_HANDSHAKE_PROVED;
	kxs_wire_read_offer(conn->offers[0], sizeof(conn->offers[0]), &offer);
	offer.features = conn->features;
	if (!kxs_wire_read_proof(handshake->payload, handshake->payload_len, &offer))
		request->fault = KXS_CAUSE_PROTOCOL;
	request->addr = link->peer.addr;
	kxs_rdma_read_request(link->ep, &offer, request);
	if (link->state == KXS_LINK_GREETING)
		kxs_admit_proved(link, request);
}

void kxs_rdma_handshake_compute(struct kxs_rdma_conn *conn)
{
	struct kxs_handshake *handshake = &conn->seal->handshake;
	struct kxs_link *link = &conn->link;
	enum kxs_cause cause;
	bool due;

	kxs_socket_lock(link->sock);
	due = handshake->step == KXS_HANDSHAKE_COMPUTING && link->state < KXS_LINK_UP;
	kxs_socket_unlock(link->sock);
	if (!due)
		return;

	cause = link->incoming ? step_as_listener(conn) : step_as_dialler(conn);

	kxs_socket_lock(link->sock);
	handshake->step = cause ? KXS_HANDSHAKE_OVER : KXS_HANDSHAKE_TO_SEND;
	if (cause == KXS_CAUSE_WRONG_SERVER_KEY)
		kxs_link_leave(link, &(struct kxs_reason){ cause, .retry_ms = KXS_RETRY_NEVER });
	else if (cause)
		kxs_link_fail(link, cause, 0);
	else if (link->incoming && conn->seal->opens)
		judge(conn);
	kxs_link_wake(link);
	kxs_socket_unlock(link->sock);
}

/* Acts on a record that came before there were keys. Returns false if it breaks the rules. */
bool kxs_rdma_handshake_take(struct kxs_rdma_conn *conn, const u8 *data, u32 len)
{
	struct kxs_handshake *handshake = &conn->seal->handshake;
	struct kxs_link *link = &conn->link;
	struct kxs_record record;
	struct kxs_reason reason;

	if (!kxs_wire_read_record(data, len, &record) || record.credits || conn->got_first)
		return false;
	data += sizeof(struct kxs_wire_record);
	len -= sizeof(struct kxs_wire_record);

	if (record.type == KXS_RECORD_PING)
		return link->incoming;
	if (handshake->step != KXS_HANDSHAKE_AWAITED)
		return false;
	if (record.type == KXS_RECORD_FIN && !link->incoming &&
	    kxs_wire_read_refusal(data, len, &reason)) {
		kxs_link_end(link, &reason);
		return true;
	}
	if (record.type != KXS_RECORD_HANDSHAKE ||
	    (handshake->noise.messages < 2 && len != KXS_NOISE_EPHEMERAL))
		return false;
	memcpy(handshake->message, data, len);
	handshake->message_len = len;
	handshake->step = KXS_HANDSHAKE_COMPUTING;
	kxs_link_schedule(link);
	return true;
}

/* Once the dialler is admitted, its greeting counts as its first record. */
void kxs_rdma_handshake_conclude(struct kxs_rdma_conn *conn)
{
	struct kxs_handshake *handshake = &conn->seal->handshake;

	if (handshake->step != KXS_HANDSHAKE_PROVED || conn->link.state != KXS_LINK_ADMITTED)
		return;
	handshake->step = KXS_HANDSHAKE_OVER;
	kxs_rdma_take_hello(conn, handshake->payload + PROOF_HEAD,
			    handshake->payload_len - PROOF_HEAD);
	memzero_explicit(handshake->payload, sizeof(handshake->payload));
}
