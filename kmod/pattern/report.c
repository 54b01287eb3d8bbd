// SPDX-License-Identifier: GPL-2.0
/* What an XPUB's program reads: changes of subscriptions, and for ZeroMQ other messages too. */

#include "pattern/subscription.h"

/* Reports that an XPUB leaves unread before it turns busy subscribers away. */
#define REPORT_BYTES	SZ_32M

/* Goes in front where the program needs to know who sent it. Any other report has one part. */
struct envelope {
	__le32 header;
	u32 peer;
};

static struct envelope envelope_of(u32 peer)
{
	return (struct envelope){ cpu_to_le32(sizeof(peer) | KXS_PART_MORE), peer };
}

bool kxs_reports_flooded(const struct kxs_pipe *reports, const struct kxs_pipe *from)
{
	return reports && from->traffic.received_bytes > KXS_OUTPUT_FLOOR &&
	       reports->rx.len > min_t(unsigned long, REPORT_BYTES,
				       kxs_account_allowance(&from->sock->pool->account) / 4);
}

/* As kxs_subscription_build(), in the form that ZeroMQ's programs use. */
static size_t build_for_zeromq(u8 *scratch, const struct kxs_subscription *change)
{
	u8 *topic = scratch + KXS_PART_HEADER + 1;
	u32 space = KXS_PART_SPACE(1 + change->len);

	if (change->len)
		memmove(topic, change->topic, change->len);
	memset(topic + change->len, 0, space - KXS_PART_HEADER - 1 - change->len);
	*(__le32 *)scratch = cpu_to_le32(1 + change->len);
	scratch[KXS_PART_HEADER] = change->on;
	return space;
}

/* This overwrites the socket's scratch. */
void kxs_report_change(struct kxs_pipe *reports, u32 peer, const struct kxs_subscription *change)
{
	struct kxs_socket *sock = reports->sock;
	size_t len;

	if (sock->closed)
		return;
	len = sock->options.zeromq ? build_for_zeromq(sock->scratch, change) :
				     kxs_subscription_build(sock, change).len;
	if (sock->options.zeromq || sock->options.manual) {
		memmove(sock->scratch + sizeof(struct envelope), sock->scratch, len);
		*(struct envelope *)sock->scratch = envelope_of(peer);
		len += sizeof(struct envelope);
	}
	if (kxs_pipe_post(reports, sock->scratch, len))
		kxs_note_drops(sock, NULL, 1);
}

/* Copies the first message of @from, or says why its peer must go. */
enum kxs_cause kxs_report_message(struct kxs_pipe *reports, struct kxs_pipe *from)
{
	size_t len = kxs_pipe_message_len(from, KXS_UPSTREAM_MAX);
	const struct envelope envelope = envelope_of(from->peer.id);

	if (len > KXS_UPSTREAM_MAX)
		return KXS_CAUSE_TOO_BIG;
	kxs_spend(from->sock, kxs_topic_cost(0) + len);
	if (kxs_reports_flooded(reports, from) ||
	    kxs_pipe_post_from(reports, (const u8 *)&envelope, sizeof(envelope), &from->rx, len))
		return KXS_CAUSE_NO_MEMORY;
	return KXS_CAUSE_NONE;
}

int kxs_report_peek(struct kxs_pipe *reports, struct kxs_delivery *delivery)
{
	struct envelope envelope;

	if (!reports->rx_messages)
		return -EAGAIN;
	delivery->pipe = reports;
	if (kxs_part_header(reports->rx.first->head) & KXS_PART_MORE) {
		kxs_queue_copy(&reports->rx, (u8 *)&envelope, sizeof(envelope));
		delivery->skip = sizeof(envelope);
		delivery->peer = envelope.peer;
	} else {
		delivery->whole_pipe = true;
	}
	return 0;
}
