// SPDX-License-Identifier: MIT
/* A row for each listener, each dial and each accepted peer, with indented notes below it. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "counters.h"
#include "formats.h"

/* A longer cell pushes its own row to the right, and not the whole table. */
#define WIDEST_COLUMN	56
#define NOTE		"       "

enum column {
	COL_SOCKET,
	COL_TYPE,
	COL_STATE,
	COL_RECV_QUEUE,
	COL_SEND_QUEUE,
	COL_RECV_RATE,
	COL_SEND_RATE,
	COL_DROPS,
	COL_ENDPOINT,
	COL_PEER,
	COL_PROCESS,
	COL_IDENTITY,
	COLUMNS
};

static const char * const titles[COLUMNS] = {
	"Socket", "Type", "State", "Recv-Q", "Send-Q", "Recv/s", "Send/s", "Drops", "Endpoint",
	"Peer", "Process", "Identity"
};

/* The rows are gone through twice: to measure them, then to print them. */
struct table {
	bool measuring;
	bool extended;
	int widths[COLUMNS];
};

static void put_cell(struct table *table, enum column column, const char *text)
{
	bool numeric = column >= COL_RECV_QUEUE && column <= COL_DROPS;
	int *width = &table->widths[column];

	if (table->measuring)
		*width = MAX(*width, (int)MIN(strlen(text), WIDEST_COLUMN));
	else if (column == COLUMNS - 1)
		puts(text);
	else
		printf("%*s ", numeric ? *width : -*width, text);
}

static void put_number(struct table *table, enum column column, uint64_t value)
{
	char text[24];

	snprintf(text, sizeof(text), "%" PRIu64, value);
	put_cell(table, column, text);
}

/* Blanks are escaped too, so that a row splits into its columns. */
static void escape_word(const void *word, size_t word_len, char *text, size_t size)
{
	char escaped[KXS_TEXT_MAX];
	size_t len = 0;

	kxs_escape(word, word_len, escaped, sizeof(escaped));
	for (const char *c = escaped; *c && len + sizeof("\\x20") < size; c++) {
		if (*c == ' ')
			len += sprintf(text + len, "\\x20");
		else
			text[len++] = *c;
	}
	text[len] = '\0';
}

static void put_traffic(struct table *table, const struct kxs_traffic *traffic,
			const struct rates *rates)
{
	if (!traffic) {
		for (enum column column = COL_RECV_QUEUE; column <= COL_DROPS; column++)
			put_cell(table, column, "-");
		return;
	}
	put_number(table, COL_RECV_QUEUE, traffic->rx_queued);
	put_number(table, COL_SEND_QUEUE, traffic->tx_queued);
	put_number(table, COL_RECV_RATE, rates->received + 0.5);
	put_number(table, COL_SEND_RATE, rates->sent + 0.5);
	put_number(table, COL_DROPS, traffic->dropped);
}

static const char *state_of(const struct kxs_endpoint_info *endpoint, const struct peer *peer)
{
	if (peer && peer->info.state == KXS_PEER_CONNECTED && peer->info.intake)
		return kxs_name_of_intake(peer->info.intake);
	if (peer && (!endpoint || peer->info.state != KXS_PEER_AWAITED))
		return kxs_name_of_peer_state(peer->info.state);
	return endpoint ? kxs_name_of_endpoint_state(endpoint->state) : "unused";
}

static void note_counters(const struct counter *counters, const void *record)
{
	for (; counters->name; counters++)
		printf(" %s:%" PRIu64, counters->name, counter_value(counters, record));
}

static void note_peer(const struct kxs_peer_info *peer)
{
	char identity[KXS_TEXT_MAX];

	kxs_escape(peer->identity, peer->identity_len, identity, sizeof(identity));
	printf(NOTE "peer %u: type:%s", peer->id, kxs_type_name(peer->type));
	note_counters(traffic_counters, &peer->traffic);
	note_counters(peer_counters, peer);
	printf(" session:%u", peer->session);
	printf(" identity:\"%s\"\n", identity);
}

static void note_key(const struct kxs_peer_info *peer)
{
	char key[KXS_KEY_TEXT_SIZE];

	if (kxs_key_text(peer->key, key, sizeof(key)))
		printf(NOTE "key %s\n", key);
}

static void put_identity(struct table *table, const struct peer *peer)
{
	char text[KXS_TEXT_MAX] = "-";

	if (peer && peer->info.identity_len) {
		escape_word(peer->info.identity, peer->info.identity_len, text, sizeof(text));
		/* A plain dash means none. */
		if (!strcmp(text, "-"))
			strcpy(text, "\\x2d");
	}
	put_cell(table, COL_IDENTITY, text);
}

/* Either of @endpoint and @peer may be NULL. */
static void put_row(struct table *table, const struct socket *socket,
		    const struct kxs_endpoint_info *endpoint, const struct peer *peer)
{
	const char *name = endpoint ? endpoint->text : "-";
	char text[KXS_TEXT_MAX];

	put_number(table, COL_SOCKET, socket->info.id);
	put_cell(table, COL_TYPE, kxs_type_name(socket->info.type));
	put_cell(table, COL_STATE, state_of(endpoint, peer));
	put_traffic(table, peer ? &peer->info.traffic : NULL, peer ? &peer->rates : NULL);

	escape_word(name, strlen(name), text, sizeof(text));
	put_cell(table, COL_ENDPOINT, text);

	strcpy(text, "-");
	if (peer && peer->info.state != KXS_PEER_AWAITED && peer->info.addr.family)
		kxs_addr_text(&peer->info.addr, text, sizeof(text));
	/* A tcp:// connect under kxsrun --rdma. */
	if (peer && peer->info.on_rdma && !strncmp(name, "tcp:", strlen("tcp:")))
		strcat(text, "/rdma");
	put_cell(table, COL_PEER, text);

	escape_word(socket->info.comm, strlen(socket->info.comm), text, sizeof(text) / 2);
	sprintf(text + strlen(text), "/%u", socket->info.pid);
	put_cell(table, COL_PROCESS, text);
	put_identity(table, peer);

	if (!peer || table->measuring)
		return;
	if (peer->info.state != KXS_PEER_AWAITED)
		note_key(&peer->info);
	if (table->extended)
		note_peer(&peer->info);
}

static void note_age(double seconds)
{
	enum { MINUTE = 60, HOUR = 60 * MINUTE, DAY = 24 * HOUR };

	if (seconds >= 2 * DAY)
		printf(", %ld days ago", (long)(seconds / DAY));
	else if (seconds >= 2 * HOUR)
		printf(", %d h ago", (int)seconds / HOUR);
	else if (seconds >= 2 * MINUTE)
		printf(", %d min ago", (int)seconds / MINUTE);
	else if (seconds >= 0)
		printf(", %d s ago", (int)seconds);
}

static void note_failure(const struct table *table, const struct kxs_endpoint_info *endpoint)
{
	char text[KXS_TEXT_MAX];

	if (table->measuring || !endpoint->last_failure.cause)
		return;
	printf(NOTE "last failure");
	if (endpoint->failures > 1)
		printf(" of %u", endpoint->failures);
	printf(" (%s)", kxs_cause_name(endpoint->last_failure.cause));
	note_age(failure_age(endpoint));
	if (endpoint->bound && endpoint->failed_peer.family) {
		kxs_addr_text(&endpoint->failed_peer, text, sizeof(text));
		printf(", from %s", text);
	}
	kxs_reason_text(&endpoint->last_failure, text, sizeof(text));
	printf(": %s\n", text);
}

static void note_rails(const struct table *table, const struct kxs_endpoint_info *endpoint)
{
	char text[KXS_TEXT_MAX];

	if (table->measuring)
		return;
	for_each_rail(rail, endpoint) {
		kxs_addr_text(&rail->addr, text, sizeof(text));
		printf(NOTE "rail %s: %s", text, kxs_name_of_rail_state(rail->state));
		if (rail->failures)
			printf("; last failure of %u: %s", rail->failures,
			       kxs_cause_name(rail->cause));
		putchar('\n');
	}
}

static void put_endpoint(struct table *table, const struct socket *socket,
			 const struct kxs_endpoint_info *endpoint)
{
	bool has_row = endpoint->bound;

	if (endpoint->bound) {
		put_row(table, socket, endpoint, NULL);
		note_failure(table, endpoint);
	}
	for_each_peer_at(peer, socket, endpoint) {
		put_row(table, socket, endpoint, peer);
		has_row = true;
	}
	if (!has_row)
		put_row(table, socket, endpoint, NULL);
	note_rails(table, endpoint);
	if (!endpoint->bound)
		note_failure(table, endpoint);
}

/* What no row shows. */
static void note_socket(const struct table *table, const struct socket *socket)
{
	const struct kxs_socket_info *info = &socket->info;
	uint64_t dropped = 0;

	for_each_peer(peer, socket)
		dropped += peer->info.traffic.dropped;
	if (info->closed)
		printf(NOTE "socket %u is closed; its output lingers\n", info->id);
	if (info->in_doubt)
		printf(NOTE "socket %u has %" PRIu64 " in doubt: sent, but never confirmed\n",
		       info->id, (uint64_t)info->in_doubt);
	if (info->missed)
		printf(NOTE "socket %u has missed %" PRIu64 ", which its publishers dropped\n",
		       info->id, (uint64_t)info->missed);
	if (table->extended) {
		printf(NOTE "socket %u: uid:%u", info->id, info->uid);
		note_counters(traffic_counters, &info->traffic);
		note_counters(socket_counters, info);
		putchar('\n');
	} else if (info->traffic.dropped > dropped) {
		printf(NOTE "socket %u has dropped %" PRIu64 " in all, for past peers too\n",
		       info->id, (uint64_t)info->traffic.dropped);
	}
}

static void put_socket(struct table *table, const struct socket *socket)
{
	for_each_endpoint(endpoint, socket)
		put_endpoint(table, socket, endpoint);
	for_each_peer(peer, socket) {
		if (!endpoint_of(socket, peer))
			put_row(table, socket, NULL, peer);
	}
	if (!socket->endpoint_count && !socket->peer_count)
		put_row(table, socket, NULL, NULL);
	if (!table->measuring)
		note_socket(table, socket);
}

static void put_all(struct table *table, const struct snapshot *snapshot, bool header)
{
	for (enum column column = 0; header && column < COLUMNS; column++)
		put_cell(table, column, titles[column]);
	for_each_socket(socket, snapshot)
		put_socket(table, socket);
}

void print_table(const struct snapshot *snapshot, const struct table_style *style)
{
	struct table table = { .measuring = true, .extended = style->extended };

	put_all(&table, snapshot, style->header);
	table.measuring = false;
	put_all(&table, snapshot, style->header);
}
