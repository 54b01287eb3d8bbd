// SPDX-License-Identifier: GPL-2.0
/* debugfs and fdinfo: a line of key=value for each thing. Others' text is quoted and escaped. */

#include <linux/ctype.h>
#include <linux/debugfs.h>
#include <linux/pid.h>
#include <linux/slab.h>
#include <net/net_namespace.h>

#include "core/link.h"
#include "core/pattern.h"
#include "inspect/inspect.h"

#define KEPT_REFUSALS	64

struct refusal {
	time64_t time;
	u32 socket;
	struct kxs_addr peer;
	struct kxs_reason reason;
	char text[KXS_ENDPOINT_MAX];
};

static struct refusal refusals[KEPT_REFUSALS];
static unsigned long nr_refusals;
static DEFINE_SPINLOCK(refusals_lock);
static struct dentry *folder;

static void show_bytes(struct seq_file *out, const char *key, const void *data, size_t len)
{
	const u8 *byte;

	seq_printf(out, " %s=\"", key);
	for (byte = data; len; len--, byte++) {
		if (isascii(*byte) && isprint(*byte) && *byte != '"' && *byte != '\\')
			seq_putc(out, *byte);
		else
			seq_printf(out, "\\x%02x", *byte);
	}
	seq_putc(out, '"');
}

static void show_text(struct seq_file *out, const char *key, const char *text)
{
	show_bytes(out, key, text, strlen(text));
}

static void show_addr(struct seq_file *out, const char *key, const struct kxs_addr *addr)
{
	if (addr->family == AF_INET)
		seq_printf(out, " %s=%pI4:%u", key, addr->bytes, addr->port);
	else if (addr->family == AF_INET6)
		seq_printf(out, " %s=[%pI6c]:%u", key, addr->bytes, addr->port);
}

static void show_reason(struct seq_file *out, const struct kxs_reason *reason)
{
	if (!reason->cause)
		return;
	seq_printf(out, " cause=%s by=%s peer_type=%s code=%u", kxs_name_of_cause(reason->cause),
		   reason->flags & KXS_REASON_REMOTE ? "peer" : "us",
		   kxs_name_of_type(reason->peer_type), reason->code);
	if (reason->retry_ms == KXS_RETRY_NEVER)
		seq_puts(out, " retry=never");
	else if (reason->retry_ms)
		seq_printf(out, " retry=%ums", reason->retry_ms);
	if (reason->error)
		seq_printf(out, " errno=%d", reason->error);
	if (reason->status)
		show_text(out, "status", reason->status_text);
	if (reason->data_len)
		show_bytes(out, "data", reason->data, reason->data_len);
}

static void show_traffic(struct seq_file *out, const struct kxs_traffic *traffic)
{
	seq_printf(out, " tx_queued=%llu tx_bytes=%llu rx_queued=%llu rx_bytes=%llu",
		   traffic->tx_queued, traffic->tx_queued_bytes, traffic->rx_queued,
		   traffic->rx_queued_bytes);
	seq_printf(out, " sent=%llu received=%llu dropped=%llu", traffic->sent, traffic->received,
		   traffic->dropped);
}

static void show_socket(struct seq_file *out, struct kxs_socket *sock)
{
	struct kxs_socket_info info = {};

	kxs_list_socket(sock, &info);
	seq_printf(out, "socket=%u type=%s state=%s pid=%u uid=%u netns=%u", info.id,
		   kxs_name_of_type(info.type), info.closed ? "closed" : "open", info.pid, info.uid,
		   sock->net->ns.inum);
	show_text(out, "comm", info.comm);
	seq_printf(out, " endpoints=%u peers=%u refused=%u events_lost=%llu memory=%llu",
		   info.endpoints, info.peers, info.refused, info.events_lost, info.memory);
	show_traffic(out, &info.traffic);
	seq_putc(out, '\n');
}

static void show_endpoints_as(struct seq_file *out, struct kxs_socket *sock, const char *prefix)
{
	struct kxs_endpoint_info info = {};

	for (; !seq_has_overflowed(out) && !kxs_list_endpoint(sock, &info); info.id++) {
		seq_printf(out, "%ssocket=%u endpoint=%u %s state=%s peers=%u failures=%u", prefix,
			   info.socket, info.id, info.bound ? "role=bind" : "role=connect",
			   kxs_name_of_endpoint_state(info.state), info.peers, info.failures);
		show_text(out, "text", info.text);
		show_reason(out, &info.last_failure);
		seq_putc(out, '\n');
		cond_resched();
	}
}

static void show_endpoints(struct seq_file *out, struct kxs_socket *sock)
{
	show_endpoints_as(out, sock, "");
}

static void show_pipes(struct seq_file *out, struct kxs_socket *sock)
{
	struct kxs_peer_info info = {};

	while (!seq_has_overflowed(out) && !kxs_list_peer(sock, &info)) {
		seq_printf(out, "socket=%u endpoint=%u peer=%u state=%s type=%s", info.socket,
			   info.endpoint, info.id, kxs_name_of_peer_state(info.state),
			   kxs_name_of_type(info.type));
		show_addr(out, "addr", &info.addr);
		show_bytes(out, "identity", info.identity, info.identity_len);
		show_traffic(out, &info.traffic);
		seq_printf(out, " subscriptions=%u", info.subscriptions);
		seq_printf(out, " tx_credits=%u rx_credits=%u credit_stalls=%llu",
			   info.tx_credits, info.rx_credits, info.credit_stalls);
		if (kxs_key_is_set(info.key))
			seq_printf(out, " key=%*phN", KXS_KEY_BYTES, info.key);
		seq_putc(out, '\n');
		if (!++info.id)
			break;
		cond_resched();
	}
}

void kxs_show_fdinfo(struct seq_file *out, struct kxs_socket *sock)
{
	seq_puts(out, "kxs-socket:\t");
	show_socket(out, sock);
	show_endpoints_as(out, sock, "kxs-endpoint:\t");
}

/* Each of three files walks the sockets, with its own way to show one. */
struct listing {
	const char *name;
	void (*show)(struct seq_file *out, struct kxs_socket *sock);
};

static const struct listing listings[] = {
	{ "sockets", show_socket }, { "endpoints", show_endpoints }, { "pipes", show_pipes },
};

static void *walk_start(struct seq_file *out, loff_t *pos)
{
	struct kxs_socket *sock = *pos <= INT_MAX ? kxs_socket_next(*pos) : NULL;

	if (sock)
		*pos = sock->id;
	return sock;
}

static void walk_stop(struct seq_file *out, void *sock)
{
	if (sock)
		kxs_socket_put(sock);
}

static void *walk_next(struct seq_file *out, void *sock, loff_t *pos)
{
	walk_stop(out, sock);
	++*pos;
	return walk_start(out, pos);
}

static int walk_show(struct seq_file *out, void *sock)
{
	((const struct listing *)out->private)->show(out, sock);
	return 0;
}

static const struct seq_operations walk_sops = {
	.start = walk_start, .next = walk_next, .stop = walk_stop, .show = walk_show,
};
DEFINE_SEQ_ATTRIBUTE(walk);

void kxs_debugfs_note_refusal(const struct kxs_endpoint *ep)
{
	struct refusal *refusal;

	spin_lock_bh(&refusals_lock);
	refusal = &refusals[nr_refusals++ % KEPT_REFUSALS];
	refusal->time = ktime_get_real_seconds();
	refusal->socket = ep->sock->id;
	refusal->peer = ep->failed_peer;
	refusal->reason = ep->last_failure;
	strscpy(refusal->text, ep->text, sizeof(refusal->text));
	spin_unlock_bh(&refusals_lock);
}

static int refusals_show(struct seq_file *out, void *unused)
{
	unsigned long i;

	spin_lock_bh(&refusals_lock);
	for (i = nr_refusals - min_t(unsigned long, nr_refusals, KEPT_REFUSALS); i != nr_refusals;
	     i++) {
		const struct refusal *refusal = &refusals[i % KEPT_REFUSALS];

		seq_printf(out, "time=%lld socket=%u type=%s", refusal->time, refusal->socket,
			   kxs_name_of_type(refusal->reason.local_type));
		show_text(out, "text", refusal->text);
		show_addr(out, "addr", &refusal->peer);
		show_reason(out, &refusal->reason);
		seq_putc(out, '\n');
	}
	spin_unlock_bh(&refusals_lock);
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(refusals);

void kxs_debugfs_init(void)
{
	int i;

	folder = debugfs_create_dir("kxs", NULL);
	for (i = 0; i < ARRAY_SIZE(listings); i++)
		debugfs_create_file(listings[i].name, 0400, folder, (void *)&listings[i],
				    &walk_fops);
	debugfs_create_file("refusals", 0400, folder, NULL, &refusals_fops);
}

void kxs_debugfs_exit(void)
{
	debugfs_remove(folder);
}
